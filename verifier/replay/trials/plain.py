"""Restates an expression with the few types and operators that every compiler has."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

from ...compiler.program import Program
from ...compiler.terms import is_nan_choice
from ...ir.expr import Expr, apply, bottom_up, cast, literal, nodes, rebuilder, variables
from ...ir.rule import Unsupported
from ...ir.types import INT, Type
from ...semantics.derived import concat, lane
from ...semantics.evaluate import Evaluator, evaluate, lanes_of
from .trial import Trial

_ROUNDINGS = ("trunc", "floor", "euc", "ceil")


def trial_of(program: Program, inputs: Mapping[str, Any]) -> Trial:
    """With a machine type for `int`. Raises Unsupported."""
    nan_bits = {v: literal(0, v.type) for v in variables(program.expr) if is_nan_choice(v)}
    expr = rebuilder(lambda e: e, nan_bits)(program.expr)
    used = variables(expr)
    ranges = {v.value: ends for v, ends in program.ranges.items() if v in used and v.type.is_integer}
    trial = Trial(expr, inputs, ranges)
    if trial.right is None:
        raise Unsupported("an expression that is undefined at the case's inputs")
    return trial._replace(expr=_with_machine_integers(expr, _index_type(trial)))


def plain(trial: Trial, roundings: Sequence[str], reductions: Sequence[str] = ()) -> Trial:
    """Its shuffles are `lane` and a `concat` of scalars, and its divisions have one of the `roundings`."""
    return trial._replace(expr=rebuilder(partial(_plain, roundings, reductions), {})(trial.expr))


def _with_machine_integers(root: Expr, index: Type) -> Expr:
    """The position of a lane stays an `int`, as the language wants."""

    def step(e: Expr, operands: list[Expr]) -> Expr:
        type = index.with_lanes(e.type.lanes) if e.type.kind == "int" else e.type
        if e.op in ("lane", "slice") or (e.op == "call" and e.value in ("lane", "slice", "shuffle")):
            first = 2 if e.op == "call" else 1
            pairs = zip(e.args[first:], operands[first:], strict=True)
            operands[first:] = [cast(INT, new) if variables(old) else old for old, new in pairs]
        return (
            cast(type.element, operands[0]) if e.op == "cast" else Expr(e.op, type, tuple(operands), e.value)
        )

    return bottom_up(root, step)


def _index_type(trial: Trial) -> Type:
    """The narrower of the two index types that holds every `int` of the trial."""
    evaluator = Evaluator(trial.inputs)
    parts = [e for e in nodes(trial.expr) if e.type.kind == "int"]
    numbers = [number for e in parts for number in lanes_of(evaluator.value(e)) if number is not None]
    numbers += [end for e in parts if e.op == "var" for end in trial.ranges.get(e.value, ())]
    for type in Type("i", 32), Type("i", 64):
        if all(type.lowest <= number <= type.highest for number in numbers):
            return type
    raise Unsupported("an `int` beyond 64 bits")


def _plain(roundings: Sequence[str], reductions: Sequence[str], e: Expr) -> Expr:
    match e.op:
        case "call":
            return e.args[0]
        case "abs" if e.type.is_integer:
            (x,), zero = e.args, literal(0, e.type)
            return apply("select", apply("lt", x, zero), apply("sub", zero, x), x)
        case "neg" if e.type.is_float:
            return apply("mul", *e.args, literal(-1, e.type))
        case "bitnot":
            return apply("bitxor", *e.args, literal(e.type.wrap(-1), e.type))
        case "reduce" if e.value not in reductions:
            groups = _groups(_lanes(e.args[0]), e.type.lane_count.factor)
            return _vector([reduce(partial(apply, e.value), group) for group in groups], e.type)
        case "ramp" if e.args[0].type.lanes:
            steps = range(e.type.lane_count.factor // e.args[0].type.lane_count.factor)
            pairs = list(zip(*map(_lanes, e.args), strict=True))
            return concat(
                [apply("add", b, apply("mul", literal(k, s.type), s)) for k in steps for b, s in pairs]
            )
        case "lane" | "slice" | "transpose" | "concat" | "broadcast" if any(a.type.lanes for a in e.args):
            return _shuffled(e)
    rounding = e.op[:-3]
    return _division(e, roundings[0]) if rounding in _ROUNDINGS and rounding not in roundings else e


def _lanes(x: Expr) -> list[Expr]:
    if x.op == "concat" or not x.type.lanes:
        return list(x.args) if x.type.lanes else [x]
    return [lane(x, literal(k)) for k in range(x.type.lanes.factor)]


def _groups(lanes: list[Expr], count: int) -> list[list[Expr]]:
    size = len(lanes) // count
    return [lanes[k : k + size] for k in range(0, len(lanes), size)]


def _vector(lanes: list[Expr], type: Type) -> Expr:
    return concat(lanes) if type.lanes else lanes[0]


def _shuffled(e: Expr) -> Expr:
    """The same shuffle of the lanes' positions says where each lane comes from."""
    if e.op == "concat":
        return concat([x for arg in e.args for x in _lanes(arg)])
    sources, rest = _lanes(e.args[0]), e.args[1:]
    positions = concat([literal(k) for k in range(len(sources))])
    shuffle = Expr(e.op, INT.with_lanes(e.type.lanes), (positions, *rest), e.value)
    taken = None if variables(*rest) else evaluate(shuffle, {})
    if taken is None:
        raise Unsupported(f"a `{e.op}` whose position is not a constant inside the vector")
    return _vector([sources[k] for k in lanes_of(taken)], e.type)


def _division(e: Expr, base: str) -> Expr:
    """One rounding from another: where the remainder has the wrong sign, the quotient moves by one."""
    (a, b), zero = e.args, literal(0, e.type)
    quotient, remainder = apply(f"{base}div", a, b), apply(f"{base}mod", a, b)
    positive = not variables(b) and all(divisor and divisor > 0 for divisor in lanes_of(evaluate(b, {})))
    if (e.type.kind == "u" and e.op != "ceildiv") or (positive and {base, e.op[:-3]} == {"floor", "euc"}):
        return quotient if e.op.endswith("div") else remainder
    below = partial(apply, "gt", zero)
    wanted = {"trunc": below(a), "floor": below(b), "euc": below(zero), "ceil": apply("lt", zero, b)}[
        e.op[:-3]
    ]
    moves = apply("and", apply("ne", remainder, zero), apply("ne", below(remainder), wanted))
    down, one = apply("ne", below(remainder), below(b)), literal(1, e.type)
    if e.op.endswith("div"):
        moved = apply("select", down, apply("sub", quotient, one), apply("add", quotient, one))
        return apply("select", moves, moved, quotient)
    moved = apply("select", down, apply("add", remainder, b), apply("sub", remainder, b))
    return apply("select", moves, moved, remainder)
