"""What the compiler's passes ask of an expression."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..ir.expr import Expr, NanBits, bottom_up, literal, rebuilder, variables
from ..ir.printer import shown_operands
from ..ir.types import Type
from ..semantics.arithmetic import same_value
from ..semantics.derived import concat
from ..semantics.evaluate import evaluate

# The calls that the language itself makes. Any other is of a `def`.
BUILT_IN_CALLS = frozenset({"satcast", "bitcast", "shuffle", "interleave"})
# A larger number could not be read back, and rules that square a constant would fill the memory.
_MAX_LITERAL_BITS = 1300


def is_nan_choice(e: Expr) -> bool:
    return isinstance(e.value, NanBits)


def value_at(e: Expr, values: Mapping[str, Any]) -> Any:
    """The evaluator's value, or None where `e` is undefined."""
    hidden = {v: literal(0, v.type) for v in variables(e) if is_nan_choice(v)}
    return evaluate(rebuilder(lambda node: node, hidden)(e) if hidden else e, values)


def is_literal(e: Expr) -> bool:
    """Whether a `const` matches `e`: a number, a broadcast of one, or a list of them."""
    return e.op == "lit" or (e.op in ("broadcast", "concat") and all(map(is_literal, e.args)))


def is_constant(e: Expr) -> bool:
    return is_literal(e) or (e.op == "ramp" and all(map(is_literal, e.args)))


def constant(value: Any, type: Type) -> Expr:
    if not isinstance(value, tuple):
        return literal(value, type)
    if all(same_value(lane, value[0]) for lane in value):
        return literal(value[0], type)
    return concat([literal(lane, type.element) for lane in value])


def folded(e: Expr) -> Expr:
    """`e` as a literal, if its operands are constants and it is defined. A ramp stays a ramp."""
    if not e.args or is_constant(e) or not all(map(is_constant, shown_operands(e))):
        return e
    value = value_at(e, {})
    lanes = value if isinstance(value, tuple) else (value,)
    if value is None or any(isinstance(n, int) and n.bit_length() > _MAX_LITERAL_BITS for n in lanes):
        return e
    return constant(value, e.type)


def with_operands(e: Expr, operands: Iterable[Expr]) -> Expr:
    """`e` with other `shown_operands`, which must have the values of the old. A call's body follows."""
    new = tuple(operands)
    if e.op != "call" or new == e.args[1:]:
        return e if e.op == "call" else e.with_args(new)
    body = rebuilder(lambda node: node, dict(zip(e.args[1:], new, strict=True)))(e.args[0])
    return e.with_args((body, *new))


def without_definitions(e: Expr) -> Expr:
    """`e` with each call of a `def` replaced by its body."""
    expand = rebuilder(lambda n: n.args[0] if n.op == "call" and n.value not in BUILT_IN_CALLS else n, {})
    return expand(e)


def is_lazy(e: Expr) -> bool:
    """Whether `e` needs only its first operand, and the one that this chooses."""
    return e.op in ("select", "and", "or") and not e.type.lanes


def always_needed(root: Expr) -> frozenset[Expr]:
    """The variables without whose value `root` is undefined, whatever the others are."""

    def needed(e: Expr, parts: list[frozenset[Expr]]) -> frozenset[Expr]:
        if e.op == "var":
            return frozenset({e})
        if e.op == "select" and is_lazy(e):
            return parts[0] | (parts[1] & parts[2])
        return parts[0] if e.op == "call" or is_lazy(e) else frozenset().union(*parts)

    return bottom_up(root, needed)
