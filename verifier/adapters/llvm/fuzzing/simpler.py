"""The terms that are one step simpler than a given one."""

from collections.abc import Iterator
from itertools import count

from ....fuzz.editing import edited
from ....fuzz.generators.builder import variable_name
from ....ir.expr import Expr, bottom_up, literal, nodes, variable, variables
from ..terms import instruction, is_instruction
from ..validation.parser import FLOAT_TESTS, INTEGER_TESTS

_ACROSS_LANES = ("bitcast", "extractelement", "insertelement", "shufflevector", "@vector.")


def simpler_terms(root: Expr) -> Iterator[Expr]:
    """Those that remove most come first."""
    instructions = list(filter(is_instruction, nodes(root)))
    yield from instructions[:-1]
    if root.has_vectors and not any(e.value.startswith(_ACROSS_LANES) for e in instructions):
        yield bottom_up(root, _first_lane)
    taken = {v.value for v in variables(root)}
    fresh = next(name for name in map(variable_name, count()) if name not in taken)
    for e in reversed(instructions[:-1]):
        yield edited(root, {e: variable(fresh, e.type)})
    for e in reversed(instructions):
        yield from (edited(root, {e: other}) for other in _in_place_of(e))


def _first_lane(e: Expr, operands: list[Expr]) -> Expr:
    return (
        operands[0]
        if e.op in ("broadcast", "concat")
        else Expr(e.op, e.type.element, tuple(operands), e.value)
    )


def _in_place_of(e: Expr) -> Iterator[Expr]:
    yield from (operand for operand in dict.fromkeys(e.args) if operand.type == e.type)
    opcode, *flags = e.value.split()
    if opcode == "phi":
        yield instruction("select", e.type, *e.args)
    for flag in (flag for flag in flags if flag not in (*INTEGER_TESTS, *FLOAT_TESTS)):
        yield instruction(" ".join(word for word in e.value.split() if word != flag), e.type, *e.args)
    for k, operand in enumerate(e.args):
        for constant in _plainer(operand):
            yield e.with_args((*e.args[:k], constant, *e.args[k + 1 :]))


def _plainer(constant: Expr) -> list[Expr]:
    if constant.op == "concat":
        return [literal(value, constant.type) for value in dict.fromkeys(x.value for x in constant.args)]
    lane = constant.args[0] if constant.op == "broadcast" else constant
    return [literal(n, constant.type) for n in (0, 1) if lane.op == "lit" and lane.value not in (0, n)]
