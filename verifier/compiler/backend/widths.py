"""Computes the integer types that no register has: odd widths in a wider type, and 128 bits in two halves."""

from ...ir.expr import Expr, literal
from ...ir.printer import shown_operands
from ...ir.types import Type
from .context import Pass
from .guards import body_of
from .program import holder, is_machine_type
from .templates import templates


def pair(type: Type, high: Expr, low: Expr) -> Expr:
    return templates("wide").call("pair", literal(type.lowest, type), high, low)


class Widths(Pass):
    """A value of an odd type ends as a cast from its holder, and one of 128 bits as a `pair`.

    The rules for their users then remove those too.
    """

    def _rewrite(self, e: Expr) -> Expr:
        # Those of operands come first, since a cast takes its operand apart before it builds its result.
        types = [arg.type for arg in (*shown_operands(e), e)]
        unheld = [type for type in types if type.wraps and not type.lanes and not is_machine_type(type)]
        if not unheld:
            return self._operands(e)
        if e.op == "call" and e.value == "satcast":
            return self(body_of(e, self._context))
        odd = [type for type in unheld if type != holder(type)]
        if odd:
            return self._odd(self._operands(e), odd[0])
        return self._wide(e, unheld[0])

    def _other(self, e: Expr, type: Type) -> Type:
        """The second type of a cast."""
        return e.args[0].type if e.type == type else e.type

    def _odd(self, e: Expr, type: Type) -> Expr:
        if e.op == "lit" or (e.op == "cast" and e.type == type and e.args[0].type == holder(type)):
            return e
        result = self._context.lower("odd_widths", e, T=type, W=holder(type), S=self._other(e, type))
        return self._lowered(e, result)

    def _wide(self, e: Expr, type: Type) -> Expr:
        if e.op == "call" and e.value == "pair":
            return self._operands(e)
        # Rules look at the operands as they are. Lowering them ahead only keeps the recursion shallow.
        for operand in shown_operands(e):
            self(operand)
        result = self._context.lower("wide", e, T=type, S=self._other(e, type))
        if result is None and (node := self._operands(e)) is not e:
            result = node
        if result is None and e.op == "call":
            result = e.args[0]
        return self._lowered(e, result)

    def _lowered(self, e: Expr, result: Expr | None) -> Expr:
        if result is None:
            raise self._context.missing(e)
        return self(result)
