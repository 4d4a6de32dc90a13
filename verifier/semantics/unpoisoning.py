"""Rewrites an expression that may be poison as two ordinary ones: its value, and its lanes that are poison.

Whether the value is defined never depends on what lies under a poison lane.
"""

from collections.abc import Sequence
from functools import reduce

from ..ir.expr import Expr, apply, broadcast, literal, negation, nodes, variable, variables
from ..ir.rule import Poisonable
from ..ir.types import BOOL, Type
from . import division
from .evaluate import Evaluator
from .table import OPERATORS

POISON_OPERATORS = frozenset({"poison", "poison_if", "is_poison", "freeze", "either"})


def flag_type(e: Expr) -> Type:
    return BOOL.with_lanes(e.type.lanes)


def body_operands(e: Expr) -> tuple[Expr, ...]:
    return e.args[:1] if e.op == "call" else e.args


def is_defined(x: Expr) -> Expr:
    """True in each lane, and undefined where `x` is."""
    return apply("same", x, x)


def _any(*flags: Expr | None) -> Expr | None:
    present = [flag for flag in dict.fromkeys(flags) if flag]
    return reduce(lambda a, b: apply("or", a, b), present) if present else None


def _flags(x: Poisonable) -> Expr:
    return x.poison or literal(False, flag_type(x.value))


def _is_partial(e: Expr) -> bool:
    """Whether the node itself may be undefined."""
    if e.op in ("lane", "slice"):
        size, count = e.args[0].type.lane_count, e.type.lane_count
        if size.symbols or count.symbols or any(arg.op != "lit" for arg in e.args[1:]):
            return True
        first = e.args[1].value
        last = first + e.args[-1].value * (count.factor - 1)
        return not (0 <= first < size.factor and 0 <= last < size.factor)
    if e.op not in OPERATORS or not (domain := OPERATORS[e.op].domain):
        return False
    scalars = [arg.args[0] if arg.op == "broadcast" else arg for arg in e.args]
    operands = tuple(x if x.op == "lit" else variable("operand", x.type.element) for x in scalars)
    condition = domain(Expr(e.op, e.type.element, operands))
    return bool(variables(condition)) or not Evaluator({}).holds(condition)


class Unpoisoner:
    """Each choice becomes a variable, whose name ends in `suffix`.

    Unless it `chooses`, `freeze` keeps what lies under the poison, and `either` takes its first operand.
    """

    def __init__(self, suffix: str = "", chooses: bool = True) -> None:
        self._suffix, self._chooses = suffix, chooses
        # Each variable, with the `freeze` or `either` that it serves.
        self.choices: dict[Expr, Expr] = {}
        self._done: dict[Expr, Poisonable] = {}
        self._traps: dict[Expr, bool] = {}

    def __call__(self, root: Expr) -> Poisonable:
        for e in nodes(root, operands=body_operands, outside=self._done):
            self._done[e] = self._step(e, [self._done[arg] for arg in body_operands(e)])
        return self._done[root]

    def may_trap(self, value: Expr) -> bool:
        for e in nodes(value, outside=self._traps):
            self._traps[e] = any(self._traps[arg] for arg in e.args) or _is_partial(e)
        return self._traps[value]

    def _after(self, first: Expr, x: Expr) -> Expr:
        """`x`, which also traps if `first` does."""
        return apply("require", is_defined(first), x) if self.may_trap(first) else x

    def _harmless(self, x: Poisonable, number: int = 0) -> Expr:
        """With a number in the poison lanes that its user does not trap on. It still traps where `x` does."""
        if not x.poison:
            return x.value
        return self._after(x.value, apply("select", x.poison, literal(number, x.value.type), x.value))

    def _choice(self, e: Expr, type: Type) -> Expr:
        name = f"choice of {e.value}{self._suffix}"
        while any(taken.value == name for taken in self.choices):
            name += "'"
        choice = variable(name, type)
        self.choices[choice] = e
        return choice

    def _step(self, e: Expr, operands: Sequence[Poisonable]) -> Poisonable:
        if e.op == "call":
            return operands[0]
        if e.op in POISON_OPERATORS:
            return self._special(e, operands)
        value = e.with_args(tuple(x.value for x in operands))
        if not any(x.poison for x in operands):
            return Poisonable(value)
        if e.op in ("select", "and", "or"):
            return self._selected(value, operands)
        if e.op in OPERATORS:
            return self._lane_wise(value, operands)
        return self._across_lanes(value, operands)

    def _special(self, e: Expr, operands: Sequence[Poisonable]) -> Poisonable:
        match e.op, operands:
            case "poison_if", (condition, x):
                return Poisonable(
                    self._after(condition.value, x.value), _any(x.poison, condition.poison, condition.value)
                )
            case "is_poison", (x,):
                return Poisonable(self._after(x.value, _flags(x)))
            case "freeze", (x,):
                if not (x.poison and self._chooses):
                    return Poisonable(x.value)
                return Poisonable(
                    self._after(x.value, apply("select", x.poison, self._choice(e, e.type), x.value))
                )
            case "either", (a, b):
                if not self._chooses:
                    return Poisonable(self._after(b.value, a.value), a.poison)
                choice = self._choice(e, flag_type(e))
                value = apply("select", choice, a.value, b.value)
                poison = (
                    apply("select", choice, _flags(a), _flags(b)) if a.poison is not b.poison else a.poison
                )
                return Poisonable(self._after(a.value, self._after(b.value, value)), poison)
        return Poisonable(literal(0, e.type), literal(True, flag_type(e)))

    def _selected(self, value: Expr, operands: Sequence[Poisonable]) -> Poisonable:
        """Only the chosen arm passes its poison on. A poison condition needs both arms."""
        condition, *arms = operands
        if value.op != "select":
            decided = Poisonable(literal(value.op == "or", value.type))
            arms.insert(value.op == "and", decided)
        if condition.poison and not value.type.lanes:
            for arm in arms:
                if self.may_trap(arm.value):
                    value = apply(
                        "require", apply("or", negation(condition.poison), is_defined(arm.value)), value
                    )
        if not any(arm.poison for arm in arms):
            return Poisonable(value, condition.poison)
        return Poisonable(value, _any(condition.poison, apply("select", condition.value, *map(_flags, arms))))

    def _lane_wise(self, value: Expr, operands: Sequence[Poisonable]) -> Poisonable:
        first, last = operands[0], operands[-1]
        if value.op == "require":
            trap, poison = first.poison, last.poison
        elif value.op in division.OPERATORS and OPERATORS[value.op].domain:
            trap, poison = last.poison, first.poison
            if first.poison and value.type.kind == "i":
                # The dividend might be the lowest value.
                trap = _any(
                    trap, apply("and", first.poison, apply("eq", last.value, literal(-1, value.type)))
                )
        else:
            trap, poison = None, _any(*(x.poison for x in operands))
            # The last operand decides whether a shift or a cast is defined.
            if last.poison and _is_partial(value):
                safe = self._harmless(last, int(value.op == "div"))
                value = value.with_args((*value.args[:-1], safe))
        return Poisonable(apply("require", negation(trap), value) if trap else value, poison)

    def _across_lanes(self, value: Expr, operands: Sequence[Poisonable]) -> Poisonable:
        type, first = flag_type(value), operands[0]
        if value.op in ("lane", "slice"):
            positions = tuple(map(self._harmless, operands[1:]))
            anywhere = _any(*(x.poison for x in operands[1:]))
            if anywhere and type.lanes:
                anywhere = broadcast(anywhere, type.lanes)
            picked = first.poison and Expr(value.op, type, (first.poison, *positions))
            return Poisonable(value.with_args((first.value, *positions)), _any(picked, anywhere))
        if value.op == "ramp":
            spoiled = _any(*(x.poison for x in operands))
            assert spoiled
            return Poisonable(value, Expr("broadcast", type, (spoiled,)))
        how = "or" if value.op == "reduce" else value.value
        return Poisonable(value, Expr(value.op, type, tuple(map(_flags, operands)), how))
