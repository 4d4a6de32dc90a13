"""Changes parts of an expression for others that may have other values."""

from collections.abc import Callable, Mapping, Sequence

from ..ir.expr import Expr, NanBits, call, variable
from ..ir.printer import shown_operands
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

    def visit(e: Expr) -> Expr:
        if e not in done:
            done[e] = step(with_parts(e, [visit(operand) for operand in shown_operands(e)]))
        return done[e]

    return visit(root)


def parts(root: Expr) -> list[Expr]:
    """The distinct sub-expressions that the text of `root` shows, operands first."""
    seen: list[Expr] = []

    def note(e: Expr) -> Expr:
        seen.append(e)
        return e

    edited(root, {}, note)
    return seen


def size(root: Expr) -> int:
    """The operators and leaves in the text of `root`."""
    sizes: dict[Expr, int] = {}
    for e in parts(root):
        sizes[e] = 1 + sum(sizes[operand] for operand in shown_operands(e))
    return sizes[root]
