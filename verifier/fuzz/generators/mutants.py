"""Mutates a program, and splices parts of others into it."""

from collections.abc import Sequence

from ...compiler.program import Program
from ...compiler.terms import without_definitions
from ...ir.expr import COMPARISONS, Expr, apply, cast, literal
from ...ir.printer import shown_nodes, shown_operands
from ...ir.types import INT
from ..editing import edited, with_parts
from .builder import DIVISIONS, RandomBuilder
from .translation import translated

_SIBLINGS = (
    DIVISIONS,
    tuple(sorted(COMPARISONS - {"eq", "ne"})),
    ("eq", "ne"),
    ("add", "sub", "mul", "min", "max"),
    ("and", "or"),
    ("bitand", "bitor", "bitxor"),
    ("shl", "shr"),
)


def mutant(builder: RandomBuilder, parents: Sequence[Program]) -> Expr:
    root = _adopted(builder, builder.pick(parents))
    for _ in range(1 + builder.below(3)):
        # The position of a lane is an `int`, for which another compiler has no operators.
        parts = [e for e in shown_nodes(root) if e.type != INT or "int" in builder.vocabulary.operators]
        victim = builder.pick(parts)
        if builder.one_in(8):
            root = builder.around(root)
        elif builder.one_in(4):
            root = edited(root, {victim: builder.through_another_type(victim)})
        elif builder.one_in(4):
            root = edited(root, {victim: _graft(builder, victim, builder.pick(parents))})
        else:
            root = edited(root, {victim: _changed(builder, victim)})
    return root


def _adopted(builder: RandomBuilder, program: Program) -> Expr:
    """The program's expression over variables of this builder."""
    renamed = {}
    for v in program.variables:
        ends = program.ranges.get(v)
        renamed[v] = builder.variable(
            v.type, ends or (builder.any_range(v.type) if builder.needs_range(v.type) else None)
        )
    return translated(builder, edited(without_definitions(program.expr), renamed))


def _graft(builder: RandomBuilder, victim: Expr, donor: Program) -> Expr:
    offered = [e for e in shown_nodes(_adopted(builder, donor)) if e.type.lanes == victim.type.lanes]
    fitting = [e for e in offered if e.type == victim.type] or [e for e in offered if not e.type.is_float]
    return cast(victim.type.element, builder.pick(fitting)) if fitting else victim


def _changed(builder: RandomBuilder, e: Expr) -> Expr:
    type, operands = e.type, shown_operands(e)
    if e.op == "lit" and type.is_integer and not builder.one_in(4):
        value = builder.pick((e.value + 1, e.value - 1, -e.value, e.value * 2, e.value // 2))
        return literal(type.wrap(value) if type.wraps else value, type)
    if e.op == "var" and builder.one_in(2):
        return builder.variable(type, builder.any_range(type))
    siblings = next((group for group in _SIBLINGS if e.op in group), None)
    if siblings and builder.one_in(3):
        return with_parts(e, operands[::-1])
    if siblings and not builder.one_in(3):
        known = builder.vocabulary.operators_for(type)
        return apply(builder.pick([op for op in siblings if op in known] or [e.op]), *operands)
    return builder.expression(type, builder.below(3))
