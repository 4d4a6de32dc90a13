"""Restates an expression in the vocabulary of another compiler. Its value may change; its shape stays."""

from hypothesis import assume

from ...ir.expr import Expr, apply, cast, literal, variables
from ...ir.printer import shown_nodes, shown_operands
from ...ir.types import BOOL, INT, Type
from ..editing import built_in_call
from .builder import RandomBuilder


def translated(builder: RandomBuilder, root: Expr) -> Expr:
    """Rejects the draw if the compiler has no words for `root`."""
    vocabulary = builder.vocabulary
    if INT in vocabulary.types:
        return root
    # An index rule at a type that wraps is just where a simplifier goes wrong.
    machines = [type for type in vocabulary.types if type.wraps]
    assume(machines)
    machine = builder.pick(machines)
    done: dict[Expr, Expr] = {}
    for e in shown_nodes(root):
        # A condition stays a `bool`, even if --types leaves that out.
        is_kept = e.type.element in (BOOL, *vocabulary.types)
        type = (e.type if is_kept else machine).with_lanes(e.type.lanes)
        assume(not e.type.is_float)
        done[e] = _node(builder, e, type, [done[operand] for operand in shown_operands(e)])
    return done[root]


def _node(builder: RandomBuilder, e: Expr, type: Type, operands: list[Expr]) -> Expr:
    if e.op == "lit":
        return literal(type.wrap(e.value) if type.wraps else e.value, type)
    if e.op == "var":
        return e if type == e.type else _retyped(builder, e, type)
    if e.op == "neg":
        return apply("sub", literal(0, type), *operands)
    op = e.value if e.op == "call" else builder.vocabulary.synonyms.get(e.op, e.op)
    assume(op in builder.vocabulary.operators_for(type))
    if op == "cast":
        return cast(type.element, *operands)
    if op in ("lane", "slice", "shuffle"):
        # A position stays an `int`.
        positions = shown_operands(e)[1:]
        assume(not variables(*positions))
        operands = [operands[0], *positions]
    assume(op != "bitcast" or (type, operands[0].type) == (e.type, e.args[1].type))
    return built_in_call(op, type, operands) if e.op == "call" else Expr(op, type, tuple(operands), e.value)


def _retyped(builder: RandomBuilder, v: Expr, type: Type) -> Expr:
    ends = builder.ranges.get(v)
    return builder.variable(type, ends if ends and all(type.wrap(end) == end for end in ends) else None)
