"""Changes parts of an expression for others that may have other values."""

from collections.abc import Callable, Mapping, Sequence

from ..ir.expr import Expr, NanBits, bottom_up, call, variable
from ..ir.printer import shown_nodes, shown_operands
from ..ir.types import Type
from ..semantics import derived


def built_in_call(name: str, type: Type, operands: Sequence[Expr]) -> Expr:
    first, *rest = operands
    match name:
        case "satcast":
            body = derived.saturating_cast(type.element, first)
        case "bitcast":
            body = derived.bitcast(type, first, lambda _, bits: variable(NanBits("NaN bits 1"), bits))
        case "shuffle":
            body = derived.concat([derived.lane(first, index) for index in rest])
        case _:
            body = derived.interleave(operands)
    return call(name, body, *operands)


def with_parts(e: Expr, operands: Sequence[Expr]) -> Expr:
    """`e` must hold no call of a `def`."""
    if tuple(operands) == shown_operands(e):
        return e
    return built_in_call(e.value, e.type, operands) if e.op == "call" else e.with_args(tuple(operands))


def edited(root: Expr, known: Mapping[Expr, Expr], step: Callable[[Expr], Expr] = lambda e: e) -> Expr:
    """`root` with what is in `known` replaced, and all other parts passed to `step`, operands first."""
    done = dict(known)
    for e in shown_nodes(root, outside=known):
        done[e] = step(with_parts(e, [done[operand] for operand in shown_operands(e)]))
    return done[root]


def size(root: Expr) -> int:
    """The operators and leaves in the text of `root`."""
    return bottom_up(root, lambda _, sizes: 1 + sum(sizes), shown_operands)
