"""Computes `int` in 32 or 64 bits, where the bounds show that every intermediate value fits."""

from ...ir.expr import Expr, cast, literal, variables
from ...ir.printer import show, shown_nodes, shown_operands
from ...ir.types import INT, Type
from ...semantics.division import OPERATORS as DIVISIONS
from ..bounds import Bounds
from ..terms import with_operands
from .context import Context, Pass
from .guards import body_of
from .kernel import CannotCompile

_MACHINE_TYPES = (Type("i", 32), Type("i", 64))
_SHOWN_CHARACTERS = 200


def machine_type(e: Expr, context: Context) -> Type:
    """The narrowest type that holds the value of `e`. Raises CannotCompile, which asks for bounds."""
    bounds = context.analysis.bounds(e)
    if e.op in DIVISIONS and context.analysis.bounds(e.args[1]).contains(-1):
        # The machine finds the quotient even for a remainder.
        bounds = bounds._replace(high=max(bounds.high, -context.analysis.bounds(e.args[0]).low))
    for type in _MACHINE_TYPES:
        if bounds.fits(type):
            return type
    raise _needs_bounds(e, bounds, context)


def check_bounds(root: Expr, context: Context) -> None:
    """Finds a value that does not fit while the expression still reads as the user wrote it."""
    for e in shown_nodes(root):
        if e.type.kind == "int" and e.op != "lit":
            machine_type(e, context)


def _needs_bounds(e: Expr, bounds: Bounds, context: Context) -> CannotCompile:
    if e.op == "var" and e not in context.ranges:
        hint = f"give it a range, as in '{e.value}: {e.type} in [0, 1023]', or a type such as i32"
        return CannotCompile(f"`{e.value}` is an int with no bounds, so no register can hold it", hint=hint)
    text = show(e)
    shown = text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
    if e.op in DIVISIONS and context.analysis.bounds(e.args[1]).interval == (0, 0):
        return CannotCompile(f"`{shown}` always divides by zero")
    names = ", ".join(v.value for v in variables(e))
    hint = f"give {names} tighter bounds, or " * bool(names) + "compute it in a type that wraps, such as i128"
    if any(arg.type.is_float for arg in e.args):
        hint = "the bounds of floats are not followed, so cast to i32 or i64"
    return CannotCompile(
        f"`{shown}` may not fit 64 bits: its bounds are [{bounds.low}, {bounds.high}]", hint=hint
    )


class Integers(Pass):
    """Moves a cast to a machine type from each use of an `int` down to its variables."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._widths: dict[Expr, Type] = {}

    def _width(self, e: Expr) -> Type:
        """The type that holds `e`, and every `int` that it is computed from."""
        if e not in self._widths:
            operands = [self._width(arg) for arg in shown_operands(e) if arg.type == INT]
            self._widths[e] = max([machine_type(e, self._context), *operands])
        return self._widths[e]

    def _rewrite(self, e: Expr) -> Expr:
        context, operands = self._context, shown_operands(e)
        if e.op == "lane" or not any(arg.type == INT for arg in operands):
            return self._operands(e)
        if e.op == "call" and not e.type.wraps:
            return self(body_of(e, context))
        if any(arg.op == "call" for arg in operands):
            bodies = [body_of(arg, context) if arg.op == "call" else arg for arg in operands]
            return self(with_operands(e, bodies))
        width, first = max(map(self._width, operands)), operands[0]
        is_pushed = e.op == "cast" and e.type == width
        source = first.args[0].type if is_pushed and first.op == "cast" else INT
        if is_pushed and (result := context.lower("index", e, W=width, S=source)):
            return self(result)
        node = e.with_args((self._narrowed(first, width),)) if is_pushed else self._narrowed(e, width)
        result = context.lower("index", node, W=width, T=e.type)
        if result is None:
            raise context.missing(first if is_pushed else e)
        return self(result)

    def _narrowed(self, e: Expr, width: Type) -> Expr:
        """`e` with each operand written as a cast from `width`."""

        def narrowed(x: Expr) -> Expr:
            if x.op == "lit":
                return cast(INT, literal(x.value, width))
            return (x.type == INT and self._context.lower("index", x, W=width)) or x

        return with_operands(e, map(narrowed, shown_operands(e)))
