"""One thread of a PTX function, run on expressions."""

import re
from collections.abc import Mapping
from functools import cache

from ....ir.expr import FALSE, Expr, NanBits, call, negation, nodes, variable, variables
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Type
from ....semantics.scalarize import Scalarizer
from ...definitions import assumptions
from ..flow import Edges, branch, follow
from ..memory import Memory, Pointer, Region, load_from, store_to
from ..state import TRAP, Execution, State
from ..words import build, convert, extract, join, simplified, unsigned, word
from .decoding import (
    Action,
    Address,
    Call,
    Compute,
    ConvertAddress,
    Jump,
    Load,
    Source,
    Special,
    Stop,
    Store,
    decode,
)
from .forms import InstructionForm, meaning_of
from .fusion import Fusion
from .syntax import Number, PtxFunction, PtxVariable, Register

ADDRESS_BITS = 64
_DIVISION = re.compile(r"(div|rem)\.[su]\d+")


@cache
def _template(form: InstructionForm) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """The operands and the results of an instruction, with no vector, and no call but to name an `assume`."""
    meaning = meaning_of(form)
    results = []
    for result in meaning.results:
        plain = simplified(Scalarizer().lane(result))
        for e in nodes(result):
            if e.op == "call" and assumptions("ptx", call(e.value, FALSE)):
                plain = call(e.value, plain)
        results.append(plain)
    return meaning.sources, tuple(results)


class Thread:
    def __init__(
        self, function: PtxFunction, special: Mapping[str, Expr] | None = None, run: Execution | None = None
    ) -> None:
        """`special` holds `%tid.x` and the like, if the function is a kernel."""
        self.start = State(run)
        self._function, self._special = function, special
        self._operations = decode(function)
        self._memory = Memory()
        self._regions: dict[PtxVariable, Region] = {}
        self._spaces: dict[Region, str] = {}
        self._read_only: set[Region] = set()
        self._nan_bits: dict[tuple[Expr, ...], Expr] = {}
        self._fusion = Fusion()
        # Without this, a quotient by zero is undefined. A proof is then as good, and quicker.
        self.is_exact = True

    def region(self, declared: PtxVariable) -> Region:
        if declared not in self._regions:
            region = Region(declared.name, declared.size, declared.alignment, ADDRESS_BITS)
            self._regions[declared] = region
            self.add(region, declared.space)
            if declared.space in ("global", "const"):
                if declared.initial is None:
                    raise Unsupported(f"`{declared.name}`, which is defined elsewhere")
                contents = int.from_bytes(declared.initial[: declared.size], "little")
                region.fill(self.start, word(contents, 8 * declared.size))
            if declared.initial is not None or declared in self._function.parameters:
                self._read_only.add(region)
        return self._regions[declared]

    def add(self, region: Region, space: str) -> None:
        self._memory.add(region)
        self._spaces[region] = space

    def run(self, trips: int = 0) -> State:
        """The state in which it returns. Loops may take `trips` trips in all."""
        successors = []
        for position, (action, guard) in enumerate(self._operations):
            straight_on = len(self._operations) if isinstance(action, Stop) else position + 1
            target = action.target if isinstance(action, Jump) else straight_on
            successors.append([target, position + 1] if guard else [target])
        return follow(successors, self._step, self.start, trips)

    def _step(self, position: int, state: State) -> Edges:
        action, guard = self._operations[position]
        if guard is None:
            return [(self._perform(action, state, position + 1), state)]
        holds = convert(BOOL, state.read(guard[0]))
        taken = holds if guard[1] else negation(holds)
        return [
            (self._perform(action, arm, position + 1) if is_taken else position + 1, arm)
            for is_taken, arm in branch(state, taken, True, False)
        ]

    def _perform(self, action: Action, state: State, following: int) -> int:
        """Gives the position that comes next."""
        match action:
            case Jump(target):
                return target
            case Stop(is_trap):
                if is_trap or self._special is None:
                    state.demand(FALSE, TRAP if is_trap else "it ends the thread")
                return len(self._operations)
            case Call(name):
                raise Unsupported(f"a call of `{name}`")
            case Load():
                self._load(action, state)
            case Store():
                self._store(action, state)
            case ConvertAddress():
                self._convert_address(action, state)
            case Compute():
                self._compute(action, state)
        return following

    def _value(self, source: Source, state: State, bits: int) -> Expr:
        """Its low bits, or with zeros above."""
        match source:
            case Register():
                value = state.read(source)
            case Number():
                value = word(source.value, bits)
            case Special(name):
                if self._special is None:
                    raise Unsupported(f"`{name}` outside a kernel")
                value = self._special[name]
            case Address(base, offset):
                start = state.read(base) if isinstance(base, Register) else self.region(base).address
                value = build("add", start, word(offset, start.type.bits))
        return convert(unsigned(bits), value)

    def _compute(self, action: Compute, state: State) -> None:
        opcode, (operands, results) = action.form.opcode, _template(action.form)
        if not opcode.startswith("mov.") and any(isinstance(each, Address) for each in action.sources):
            raise Unsupported(f"a variable's name as an operand of `{opcode}`, which ptxas refuses")
        known = {
            operand: convert(operand.type, self._value(source, state, operand.type.bits))
            for operand, source in zip(operands, action.sources, strict=True)
        }
        # The same instruction on the same operands makes the same NaN.
        for choice in variables(*results):
            if choice not in known:
                fresh = variable(NanBits(f"bits of NaN {len(self._nan_bits) + 1}"), choice.type)
                key = (choice, *results, *(known[operand] for operand in operands))
                known[choice] = self._nan_bits.setdefault(key, fresh)
        for target, result in zip(action.targets, results, strict=True):
            value = self._fusion.result(opcode, simplified(result, known), known.values())
            if self.is_exact and _DIVISION.fullmatch(opcode):
                # It does not trap.
                by_zero = build("eq", convert(value.type, known[operands[1]]), word(0, target.bits))
                value = build("select", by_zero, state.execution.arbitrary(target.bits), value)
            state.write(target, value)

    def _generic_base(self, region: Region) -> Expr:
        """Only global memory has the same addresses in its own space as in the generic one."""
        if self._spaces[region] == "global":
            return region.address
        return self._memory.add(region, variable(f"generic address of {region.name}", region.address.type))

    def _pointers(self, source: Source, space: str | None, state: State) -> list[Pointer]:
        pointers = self._memory.pointers(state, self._value(source, state, ADDRESS_BITS))
        for condition, region, _, base in pointers:
            expected = self._generic_base(region) if space is None else region.address
            if base is not expected or space not in (None, self._spaces[region]):
                if self._spaces[region] == "param":
                    # ptxas moves a parameter whose address is taken.
                    raise Unsupported(f"an address of the parameter `{region.name}` in another space")
                state.demand(negation(condition), f"an address of `{region.name}` is used in another space")
        return pointers

    def _accessed(self, source: Source, space: str | None, size: int, state: State) -> list[Pointer]:
        pointers = self._pointers(source, space, state)
        for _, region, offset, _ in pointers:
            if self._spaces[region] != "param" or offset.op != "lit":
                continue
            # ptxas keeps parameters in registers, where such an access may well work.
            if offset.value + size > region.size or offset.value % size or region.alignment < size:
                raise Unsupported(
                    f"an access of {size} bytes that does not fit the parameter `{region.name}`"
                )
        return pointers

    def _convert_address(self, action: ConvertAddress, state: State) -> None:
        if action.target.bits != ADDRESS_BITS:
            raise Unsupported(f"an address of {action.target.bits} bits")
        result = None
        for condition, region, offset, _ in self._pointers(
            action.source, action.space if action.to_generic else None, state
        ):
            if self._spaces[region] != action.space:
                state.demand(negation(condition), f"`{region.name}` is not in .{action.space}")
            address = build(
                "add", self._generic_base(region) if action.to_generic else region.address, offset
            )
            result = build("select", condition, address, result) if result else address
        assert result
        state.write(action.target, result)

    def _load(self, action: Load, state: State) -> None:
        whole = load_from(
            state, self._accessed(action.address, action.space, action.size, state), action.size
        )
        bits = action.type.bits
        for k, target in enumerate(action.targets):
            if target:
                element = convert(action.type, extract(whole, k * bits, bits))
                state.write(target, convert(Type("u", target.bits), element))

    def _store(self, action: Store, state: State) -> None:
        value = join([self._value(each, state, action.type.bits) for each in action.sources])
        pointers = self._accessed(action.address, action.space, value.type.bits // 8, state)
        for pointer in pointers:
            if pointer.region in self._read_only:
                raise Unsupported(f"a store to `{pointer.region.name}`")
        store_to(state, pointers, value)
