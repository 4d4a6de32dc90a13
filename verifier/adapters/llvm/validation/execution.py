"""Runs a function of LLVM IR on expressions. Both ways of each branch are taken, and merged."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ....ir.expr import FALSE, TRUE, Expr, all_of, any_of, apply, implies, literal, negation
from ....ir.rule import Unsupported
from ....ir.types import Type
from ....semantics.evaluate import fold
from ....semantics.poison import freeze, has_poison, is_poison, poison, poison_if
from . import floats, integers
from .instructions import Computer
from .intrinsics import intrinsic_name
from .syntax import POINTER, VOID, Function, Instruction, IrType, Operand, Promises, lane_types, type_text
from .values import Value, ill_typed

_UNDEF = "undef "
_WITHOUT_EFFECT = ("donothing", "lifetime.start", "lifetime.end", "sideeffect", "noalias.scope.decl")
# The contents of each stack slot, by the name of its `alloca`.
Slots = dict[str, Value]


class Behaviour(NamedTuple):
    lanes: Value
    # Where it is false or poison, the behaviour is undefined.
    is_defined: Expr
    # The flags that allow values which `lanes` does not cover.
    approximations: tuple[str, ...]
    # Where it calls `llvm.trap`, and so has no value.
    traps: Expr


class _Edge(NamedTuple):
    taken: Expr
    slots: Slots


def is_undef(e: Expr) -> bool:
    return e.op == "freeze" and e.value.startswith(_UNDEF)


def behaviour(function: Function, arguments: Sequence[Value]) -> Behaviour:
    """Raises Unsupported."""
    return _Execution(function).run(arguments)


def _in_order(function: Function) -> list[str]:
    """The blocks that the entry reaches, each after all that lead to it."""
    labels, before = [next(iter(function.blocks))], defaultdict(list)
    for label in labels:
        for successor in function.blocks[label][-1].labels:
            if successor not in function.blocks:
                raise Unsupported(f"a branch to %{successor}, which is no block")
            before[successor].append(label)
            labels += [successor] * (successor not in labels)
    try:
        return list(TopologicalSorter({label: before[label] for label in labels}).static_order())
    except CycleError as error:
        raise Unsupported(f"the loop at %{error.args[1][0]}") from None


def _merged(ways: Sequence[tuple[Expr, Value]]) -> Value:
    """One of the ways is taken."""
    lanes = ways[-1][1]
    for taken, others in reversed(ways[:-1]):
        lanes = [
            a if a is b else fold(apply("select", taken, a, b)) for a, b in zip(others, lanes, strict=True)
        ]
    return lanes


class _Execution:
    def __init__(self, function: Function) -> None:
        self._function, self._computer = function, Computer()
        self._values: dict[str, tuple[IrType, Value]] = {}
        # For each block, the ways into it by the block that they come from.
        self._edges: dict[str, dict[str, _Edge]] = defaultdict(dict)
        self._needs: list[Expr] = []
        self._traps: list[Expr] = []
        self._returns: list[tuple[Expr, Value]] = []
        self._reached: Expr = TRUE
        self._slots: Slots = {}
        self._undefs = 0

    def run(self, arguments: Sequence[Value]) -> Behaviour:
        function = self._function
        for parameter, lanes in zip(function.parameters, arguments, strict=True):
            self._values[str(parameter.value)] = parameter.type, self._promised(lanes, parameter.promises)
        for label in _in_order(function):
            self._block(label)
        lanes = _merged(self._returns) if self._returns else list(map(poison, lane_types(function.type)))
        return Behaviour(lanes, all_of(self._needs), (*self._computer.approximations,), any_of(self._traps))

    def _need(self, condition: Expr) -> None:
        self._needs.append(implies(self._reached, condition))

    def _promised(self, lanes: Value, promises: Promises) -> Value:
        kept = []
        for x in lanes:
            broken = [negation(any_of(_is_within(x, *ends) for ends in each)) for each in promises.ranges]
            if promises.excluded and x.type.is_float:
                broken.append(floats.is_in_classes(x, promises.excluded, "nofpclass"))
            kept.append(poison_if(any_of(broken), x) if broken else x)
            if promises.noundef and has_poison(kept[-1]):
                self._need(FALSE if is_undef(x) else negation(is_poison(kept[-1])))
        return kept

    def _operand(self, operand: Operand) -> Value:
        if not isinstance(operand.value, str):
            lanes: Value = list(map(self._constant, lane_types(operand.type), operand.value))
        elif operand.type == POINTER:
            raise Unsupported("the address of a stack slot, as a value")
        else:
            type, lanes = self._values.get(operand.value, (None, ()))
            if type != operand.type:
                raise Unsupported(f"%{operand.value}, which is no {type_text(operand.type)} there")
        return self._promised(lanes, operand.promises)

    def _constant(self, type: Type, bits: int | str) -> Expr:
        if isinstance(bits, int):
            return floats.from_bits(type, literal(bits, Type("u", type.bits)))
        self._undefs += 1
        return poison(type) if bits == "poison" else freeze(poison(type), f"{_UNDEF}{self._undefs}")

    def _block(self, label: str) -> None:
        edges, instructions = self._edges[label], self._function.blocks[label]
        if ways := list(edges.values()):
            self._reached = any_of(edge.taken for edge in ways)
            shared = [name for name in ways[0].slots if all(name in edge.slots for edge in ways)]
            self._slots = {name: _merged([(e.taken, e.slots[name]) for e in ways]) for name in shared}
        for instruction in instructions[:-1]:
            lanes = self._phi(instruction, edges) if instruction.opcode == "phi" else self._step(instruction)
            self._values[instruction.name] = instruction.type, self._promised(lanes, instruction.promises)
        self._leave(label, instructions[-1])

    def _phi(self, phi: Instruction, edges: dict[str, _Edge]) -> Value:
        incoming = dict(zip(phi.labels, phi.operands, strict=True))
        if not edges or not edges.keys() <= incoming.keys():
            raise Unsupported(f"%{phi.name}, which lacks a value for a way into its block")
        lanes = _merged([(edge.taken, self._operand(incoming[label])) for label, edge in edges.items()])
        return [floats.under_flags(phi.flags, x, ()) for x in lanes]

    def _step(self, instruction: Instruction) -> Value:
        opcode = instruction.opcode
        name = intrinsic_name(opcode) if opcode.startswith("@") else ""
        if name in _WITHOUT_EFFECT:
            return ()
        if name == "trap":
            self._traps.append(self._reached)
            self._reached = FALSE
            return ()
        if opcode in ("alloca", "load", "store"):
            return self._access(instruction)
        operands = list(map(self._operand, instruction.operands))
        if name == "assume" and [len(lanes) for lanes in operands] == [1]:
            self._need(integers.is_set(operands[0][0]))
            return ()
        lanes = self._computer.value(instruction, operands)
        if opcode in ("add", "sub", "xor"):
            # One `undef` operand lets these give any value, and a solver is slow to find which it needs.
            lanes = [next(filter(is_undef, pair), x) for x, *pair in zip(lanes, *operands, strict=True)]
        for a, b in zip(*operands, strict=True) if opcode in integers.DIVISIONS else ():
            self._need(integers.can_divide(opcode, a, b))
        return lanes

    def _access(self, instruction: Instruction) -> Value:
        """A slot is read and written whole, as clang does without optimization."""
        first, name = instruction.operands[0], str(instruction.operands[-1].value)
        if instruction.opcode == "alloca":
            self._slots = {**self._slots, instruction.name: self._operand(first)}
            return ()
        type = first.type if instruction.type == VOID else instruction.type
        if [x.type for x in self._slots.get(name, ())] != lane_types(type):
            raise Unsupported(f"a `{instruction.opcode}` that is not of one whole stack slot")
        if instruction.opcode == "load":
            return self._slots[name]
        self._slots = {**self._slots, name: self._operand(first)}
        return ()

    def _leave(self, label: str, terminator: Instruction) -> None:
        operands = list(map(self._operand, terminator.operands))
        if terminator.opcode == "unreachable":
            self._need(FALSE)
        elif terminator.opcode == "ret":
            if [operand.type for operand in terminator.operands] != [self._function.type]:
                raise ill_typed(terminator)
            self._returns.append((self._reached, self._promised(operands[0], self._function.promises)))
        else:
            tests = self._cases(terminator, operands)
            ways = list(zip(terminator.labels, [negation(any_of(tests)), *tests], strict=True))
            for successor in terminator.labels:
                taken = all_of([self._reached, any_of(test for to, test in ways if to == successor)])
                self._edges[successor][label] = _Edge(taken, self._slots)

    def _cases(self, switch: Instruction, operands: Sequence[Value]) -> list[Expr]:
        if not operands:
            return []
        types = {operand.type for operand in switch.operands}
        if types != {operands[0][0].type} or not operands[0][0].type.wraps:
            raise ill_typed(switch)
        x, *cases = (lanes[0] for lanes in operands)
        self._promised([x], Promises(noundef=True))
        return [integers.is_set(x) if switch.opcode == "br" else fold(apply("eq", x, case)) for case in cases]


def _is_within(x: Expr, low: int, high: int) -> Expr:
    if not x.type.wraps:
        raise Unsupported("a range of a float")
    offset = apply("sub", x, literal(x.type.wrap(low), x.type))
    return apply("lt", offset, literal(x.type.wrap(high - low), x.type))
