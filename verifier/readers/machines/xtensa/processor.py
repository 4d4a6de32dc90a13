"""One call of an Xtensa function, run on expressions. It may use the call0 or the windowed convention."""

import re
from collections.abc import Sequence

from ....ir.expr import FALSE, Expr, any_of, implies
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Type
from ..flow import Edges, branch, follow
from ..memory import Memory, Region, load_from, store_to
from ..state import TRAP, Execution, State
from ..words import build, convert, extract, join, unsigned, word
from .arithmetic import Arithmetic, is_routine
from .instructions import BRANCHES, SAR, check_count, decode, immediate, parameter_types, register
from .stack import TOP, Stack
from .syntax import PAST_THE_END, Operation, XtensaFunction, symbol

A = [register(f"a{k}") for k in range(16)]
_ARGUMENT_REGISTERS = 6
_SCRATCH = [SAR, *(register(f"{file}{k}", file) for file in "fb" for k in range(16))]
_RETURNS = ("ret", "ret.n", "retw", "retw.n")
_NO_EFFECT = ("nop", "nop.n", "memw", "extw")
_TRAPS = ("ill", "ill.n", "break", "break.n")
_CALL = re.compile(r"call(x?)(0|4|8|12)")
# The type in memory, the register file and the largest offset.
_LOADS = {
    **{
        "l8ui": (Type("u", 8), "a", 255),
        "l16ui": (Type("u", 16), "a", 510),
        "l16si": (Type("i", 16), "a", 510),
    },
    **{
        "l32i": (Type("u", 32), "a", 1020),
        "l32i.n": (Type("u", 32), "a", 60),
        "lsi": (Type("u", 32), "f", 1020),
    },
}
_STORES = {
    store: _LOADS[load]
    for store, load in {
        "s8i": "l8ui",
        "s16i": "l16ui",
        "s32i": "l32i",
        "s32i.n": "l32i.n",
        "ssi": "lsi",
    }.items()
}


class Processor:
    def __init__(self, function: XtensaFunction, run: Execution | None = None) -> None:
        if function.unreadable:
            raise Unsupported(function.unreadable)
        if not function.operations:
            raise Unsupported("a function without instructions")
        self.start, self.memory = State(run), Memory()
        self._function, self._operations = function, function.operations
        self._arithmetic = Arithmetic()
        self._symbols: dict[str, Region] = {}
        self._is_windowed = self._operations[0].opcode == "entry"
        turns = [int(match[2]) for each in self._operations if (match := _CALL.fullmatch(each.opcode))]
        # The top of a windowed frame is where registers are spilled when the windows overflow.
        self._reserved = 4 * max(4, *turns, 0) if self._is_windowed else 0

    def run(self, arguments: Sequence[Expr]) -> State:
        """The state in which it returns."""
        in_memory = arguments[_ARGUMENT_REGISTERS:]
        self._stack = Stack(4 * len(in_memory))
        self.memory.add(self._stack)
        for k, argument in enumerate(in_memory):
            self._stack.fill(self.start, argument, TOP + 4 * k)
        self.start.execution.first.update(zip(A[2 : 2 + _ARGUMENT_REGISTERS], arguments, strict=False))
        self.start.write(A[1], self._stack.pointer(TOP))
        self._kept = {each: self.start.read(each) for each in A[:2] + ([] if self._is_windowed else A[12:])}
        return follow(list(map(self._successors, range(len(self._operations)))), self._step, self.start)

    def _successors(self, position: int) -> list[int]:
        (opcode, operands), labels = self._operations[position], self._function.labels
        if opcode in _RETURNS or opcode in _TRAPS:
            return [len(self._operations)]
        if opcode == "jx":
            tables = filter(None, self._function.constants.values())
            return sorted({labels[datum] for table in tables for datum in table.data if datum in labels})
        is_jump = opcode == "j" or opcode in BRANCHES
        targets = [labels[text] for text in operands[-1:] if is_jump and text in labels]
        return targets if opcode == "j" else [*targets, position + 1]

    def _step(self, position: int, state: State) -> Edges:
        operation, end = self._operations[position], len(self._operations)
        if operation.opcode in _RETURNS:
            self._return(operation, state)
            return [(end, state)]
        if operation.opcode in _TRAPS:
            state.demand(FALSE, "it runs past its end" if operation == PAST_THE_END else TRAP)
            return [(end, state)]
        edges = list(self._edges(position, operation, state))
        if any(target == end for target, _ in edges):
            raise Unsupported("code that runs past the end of its function")
        return edges

    def _edges(self, position: int, operation: Operation, state: State) -> Edges:
        opcode, operands = operation
        if opcode in BRANCHES:
            taken = convert(BOOL, self._arithmetic.value(decode(operation), state))
            return branch(state, taken, self._label(operands[-1]), position + 1)
        if opcode == "j":
            check_count(operation, 1)
            return [(self._label(operands[0]), state)]
        if opcode == "jx":
            return [(self._label(name), arm) for name, arm in self._by_address(operation, state)]
        if call := _CALL.fullmatch(opcode):
            check_count(operation, 1)
            arms = self._by_address(operation, state) if call[1] else [(operands[0], state)]
            for name, arm in arms:
                self._call(name, int(call[2]), arm)
            return [(position + 1, arm) for _, arm in arms]
        if opcode == "entry" and position == 0:
            self._enter(operation, state)
        elif opcode in _LOADS or opcode in _STORES:
            self._access(operation, state)
        elif opcode == "l32r":
            check_count(operation, 2)
            pool = self._symbol(operands[1])
            if not pool.size:
                raise Unsupported(f"the literal `{pool.name}`")
            state.write(register(operands[0]), self.memory.load(state, pool.address, 4))
        elif opcode not in _NO_EFFECT:
            instruction = decode(operation)
            assert instruction.destination
            value = self._arithmetic.value(instruction, state)
            if instruction.destination != A[1]:
                state.write(instruction.destination, value)
            elif self._is_windowed:
                raise Unsupported("a windowed function that moves its stack pointer")
            else:
                self._move_stack_pointer(value, state)
        return [(position + 1, state)]

    def _label(self, text: str) -> int:
        if text not in self._function.labels:
            raise Unsupported(f"a jump to `{text}`, which is not a label of the function")
        return self._function.labels[text]

    def _symbol(self, text: str) -> Region:
        """Only a constant has bytes. Any other symbol is just an address."""
        name = symbol(text)
        if name is None:
            raise Unsupported(f"the address `{text}`")
        if name not in self._symbols:
            constant = self._function.constants.get(name)
            data = constant.data if constant else ()
            size = sum(4 if isinstance(datum, str) else len(datum) for datum in data)
            region = self._symbols[name] = Region(name, size, constant.alignment if constant else 1, 32)
            self.memory.add(region)
            offset = 0
            for datum in filter(None, data):
                if isinstance(datum, str):
                    value = self._symbol(f'"{datum}"').address
                else:
                    value = word(int.from_bytes(datum, "little"), 8 * len(datum))
                region.fill(self.start, value, offset)
                offset += value.type.bits // 8
        return self._symbols[name]

    def _by_address(self, operation: Operation, state: State) -> list[tuple[str, State]]:
        """Each symbol that its register may hold, with the paths on which it does."""
        check_count(operation, 1)
        try:
            pointers = self.memory.pointers(state, state.read(register(operation.operands[0])))
        except Unsupported:
            pointers = []
        if not pointers or any(pointer.offset is not word(0, 32) for pointer in pointers):
            raise Unsupported(f"`{operation}`, to a computed address")
        conditions: dict[str, list[Expr]] = {}
        for pointer in pointers:
            conditions.setdefault(pointer.region.name, []).append(pointer.condition)
        return [(name, arm) for name, each in conditions.items() if (arm := state.where(any_of(each)))]

    def _stack_offset(self, state: State) -> int:
        pointer = state.read(A[1])
        offset = pointer.args[1].value if pointer.op == "add" and pointer.args[1].op == "lit" else -1
        if pointer is not self._stack.pointer(offset) or offset > TOP:
            raise Unsupported("a stack pointer that is not a fixed distance below the first")
        return int(offset)

    def _move_stack_pointer(self, pointer: Expr, state: State) -> None:
        old = self._stack_offset(state)
        state.write(A[1], pointer)
        self._stack.move(state, old, self._stack_offset(state))

    def _enter(self, operation: Operation, state: State) -> None:
        check_count(operation, 2)
        size = immediate(operation.operands[1]).value
        if register(operation.operands[0]) != A[1] or size % 8 or not self._reserved <= size <= 32760:
            raise Unsupported(f"`{operation}`, which makes no frame that the convention allows")
        self._kept[A[1]] = self._stack.pointer(TOP - size)
        self._move_stack_pointer(self._kept[A[1]], state)

    def _return(self, operation: Operation, state: State) -> None:
        if operation.opcode.startswith("retw") != self._is_windowed:
            raise Unsupported(f"`{operation}` in a function of the other calling convention")
        for each, value in self._kept.items():
            state.demand(build("eq", state.read(each), value), f"it does not restore {each.name}")

    def _access(self, operation: Operation, state: State) -> None:
        check_count(operation, 3)
        opcode, (name, base, displacement) = operation
        type, file, largest = _LOADS.get(opcode) or _STORES[opcode]
        size, step = type.bits // 8, immediate(displacement)
        if step.value % size or step.value > largest:
            raise Unsupported(f"`{operation}`, whose offset has no encoding")
        pointers = self.memory.pointers(state, build("add", state.read(register(base)), step))
        for condition, region, offset, _ in pointers:
            if region is self._stack:
                self._stack.check(state, offset, condition, self._stack_offset(state))
                if opcode in _STORES and self._reserved:
                    is_spared = build("le", word(self._reserved, 32), build("sub", word(TOP - 1, 32), offset))
                    state.demand(implies(condition, is_spared), "it stores where registers are spilled")
            elif region.name in self._symbols and (opcode in _STORES or not region.size):
                raise Unsupported(f"an access to `{region.name}`, which is not a read of a constant")
        if opcode in _STORES:
            store_to(state, pointers, extract(state.read(register(name, file)), 0, type.bits))
        else:
            loaded = convert(type, load_from(state, pointers, size))
            state.write(register(name, file), convert(unsigned(32), loaded))

    def _passed(self, number: int, turn: int, state: State) -> Expr:
        if number < _ARGUMENT_REGISTERS:
            return state.read(A[turn + 2 + number])
        address = build("add", state.read(A[1]), word(4 * (number - _ARGUMENT_REGISTERS), 32))
        value = self.memory.load(state, address, 4)
        # The callee owns it.
        self.memory.store(state, address, state.execution.arbitrary(32))
        return value

    def _call(self, routine: str, turn: int, state: State) -> None:
        """The callee sees the registers from `turn` up as its own."""
        # The text may have its own routine of that name.
        if routine in self._function.constants or routine in self._function.labels or not is_routine(routine):
            raise Unsupported(f"a call of `{routine}`")
        if bool(turn) != self._is_windowed or turn > 8:
            raise Unsupported(f"a call{turn} in a function of this calling convention")
        operands, taken = [], 0
        for type in parameter_types(routine):
            words = type.bits // 32
            taken += taken % min(words, 2)
            operands.append(join([self._passed(k, turn, state) for k in range(taken, taken + words)]))
            taken += words
        result = self._arithmetic.apply(routine, operands, state)
        for each in (A[turn:] if turn else [A[0], *A[2:12]]) + _SCRATCH:
            state.write(each, state.execution.arbitrary(each.bits))
        for k in range(result.type.bits // 32):
            state.write(A[turn + 2 + k], extract(result, 32 * k, 32))
