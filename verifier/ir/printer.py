"""Prints expressions and values in the syntax of the rule language."""

from collections.abc import Container
from fractions import Fraction
from typing import Any

from .expr import Expr, PoisonFlag, nodes

# Symbol to operator, loosest first.
BINARY_LEVELS = (
    {"||": "or"},
    {"&&": "and"},
    {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"},
    {"|": "bitor"},
    {"^": "bitxor"},
    {"&": "bitand"},
    {"<<": "shl", ">>": "shr"},
    {"+": "add", "-": "sub"},
    {"*": "mul", "/": "div"},
)
COMPARISON_LEVEL = 2
UNARY = {"-": "neg", "!": "not", "~": "bitnot"}

_INFIX = {op: (symbol, level) for level, ops in enumerate(BINARY_LEVELS) for symbol, op in ops.items()}
_PREFIX = {op: symbol for symbol, op in UNARY.items()}
_TIGHTEST = len(BINARY_LEVELS)
# Shared sub-expressions can make the text exponentially longer than the rule.
_MAX_LENGTH = 2000


def show_value(value: Any) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(show_value, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Fraction) and value.denominator.bit_count() == 1:
        return str(float(value))
    return str(value)


def shown_operands(e: Expr) -> tuple[Expr, ...]:
    if e.op == "call":
        return e.args[1:]
    return () if e.op == "poison_if" and isinstance(e.args[0].value, PoisonFlag) else e.args


def shown_nodes(*roots: Expr, outside: Container[Expr] = ()) -> list[Expr]:
    """As `nodes`, without the bodies of calls."""
    return nodes(*roots, operands=shown_operands, outside=outside)


def show(root: Expr, limit: int = _MAX_LENGTH) -> str:
    texts: dict[Expr, str] = {}

    def operand(e: Expr, level: int = 0) -> str:
        if e not in texts:
            text = bare(e)
            texts[e] = text if len(text) <= limit else text[:limit] + "..."
        return f"({texts[e]})" if e.op in _INFIX and _INFIX[e.op][1] < level else texts[e]

    def bare(e: Expr) -> str:
        if e.op == "var":
            return str(e.value)
        if e.op == "poison":
            return "poison"
        if e.op == "poison_if" and not shown_operands(e):
            return operand(e.args[1])
        if e.op == "lit":
            return show_value(e.value)
        if e.op in _INFIX:
            symbol, level = _INFIX[e.op]
            left = operand(e.args[0], level + (level == COMPARISON_LEVEL))
            return f"{left} {symbol} {operand(e.args[1], level + 1)}"
        if e.op in _PREFIX:
            return _PREFIX[e.op] + operand(e.args[0], _TIGHTEST)
        name, parts = e.op, [operand(arg) for arg in shown_operands(e)]
        if e.op == "call":
            name = e.value
        if name in ("cast", "satcast", "bitcast"):
            parts.insert(0, str(e.type))
        elif e.op in ("ramp", "broadcast"):
            parts.append(str(e.type.lane_count.over(e.args[0].type.lane_count)))
        elif e.op == "transpose":
            parts.append(str(e.value))
        elif e.op in ("slice", "reduce") and e.type.lanes:
            parts.append(str(e.type.lanes))
        if e.op == "reduce":
            name = f"reduce_{e.value.removeprefix('bit')}"
        if e.op == "concat" and (len(parts) == 1 or not e.args[0].type.lanes):
            return f"[{', '.join(parts)}]"
        return f"{name}({', '.join(parts)})"

    return operand(root)
