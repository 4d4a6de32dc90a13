"""Gives each wide product or quotient of bit-vectors or floats an arbitrary value.

Bit-blasting them is what stalls Z3, and a rule that only moves them about holds whatever they are.
"""

from ...ir.expr import Expr, nodes, variable
from ...semantics.division import OPERATORS as DIVISIONS
from . import Query, substituted

_CHEAP_BITS = 8


def without_products(query: Query) -> Query:
    hard = [e for e in nodes(*query) if _is_hard(e)]
    return (
        substituted(query, {e: variable(f"arbitrary {k}", e.type) for k, e in enumerate(hard)})
        if hard
        else query
    )


def _is_hard(e: Expr) -> bool:
    wide = (e.type.wraps or e.type.is_float) and e.type.bits > _CHEAP_BITS
    return wide and (e.op in ("mul", "div") or e.op in DIVISIONS) and all(arg.op != "lit" for arg in e.args)


def is_costly(e: Expr) -> bool:
    """Whether its circuit is large, also with a literal for an operand."""
    if e.type.is_float:
        return e.op.partition("_")[0] in ("add", "sub", "mul", "div", "fma", "sqrt")
    return e.type.wraps and e.type.bits > _CHEAP_BITS and (e.op == "mul" or e.op in DIVISIONS)
