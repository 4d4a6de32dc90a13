"""What tinygrad's operations mean, by their names in `Ops`. It is what `exec_alu` computes."""

from collections.abc import Callable, Sequence
from functools import partial

from ...ir.expr import Expr, all_of, apply, literal, negation
from ...ir.types import BOOL, INT, Type
from ...semantics.scalarize import Scalarizer
from .terms import F64, MAX_SHIFT, bare, compare, convert, make

# By tinygrad's names. A fault is shown at the first type that has it, and an unsigned one wraps everywhere.
TYPES = {
    "weakint": INT,
    **{f"{sign}int{bits}": Type(sign or "i", bits) for bits in (32, 8, 16, 64) for sign in ("u", "")},
    "bool": BOOL,
    "float32": Type("f", 32),
    "float16": Type("f", 16),
    "bfloat16": Type("bf", 16),
    "float64": F64,
}
# Earlier names.
_RENAMED = {"IDIV": "CDIV", "MOD": "CMOD", "RECIP": "RECIPROCAL"}

COMPARISONS = {"CMPLT": "lt", "CMPNE": "ne", "CMPEQ": "eq"}
SHIFTS = {"SHL": "shl", "SHR": "shr"}
DIVISIONS = {"CDIV": "truncdiv", "CMOD": "truncmod", "FLOORDIV": "floordiv", "FLOORMOD": "floormod"}
BITS = {"AND": "bitand", "OR": "bitor", "XOR": "bitxor"}
CASTS = ("CAST", "BITCAST")
# Any value from 0 up to their operand.
COUNTERS = ("RANGE", "SPECIAL")
# Of these it is known only that they are functions.
OPAQUE = {"EXP2": 1, "LOG2": 1, "SIN": 1, "SQRT": 1, "POW": 2, "THREEFRY": 2}
ARITIES = {
    **dict.fromkeys(("NEG", "RECIPROCAL", "TRUNC", *CASTS, *COUNTERS), 1),
    **dict.fromkeys(("ADD", "SUB", "MUL", "MAX", "FDIV", *COMPARISONS, *SHIFTS, *DIVISIONS, *BITS), 2),
    "WHERE": 3,
    "MULACC": 3,
    **OPAQUE,
}
# They make or move vectors and tensors.
SHAPED = frozenset(
    {"STACK", "VECTORIZE", "VCONST", "GEP", "RESHAPE", "EXPAND", "PERMUTE", "PAD", "SHRINK", "FLIP", "DETACH"}
)
_SYMBOLS = {"ADD": "+", "SUB": "-", "MUL": "*", "AND": "&", "OR": "|", "XOR": "^", "SHL": "<<", "SHR": ">>"}
_SYMBOLS |= {"CMPLT": "<", "CMPNE": "!=", "CMPEQ": "==", "WHERE": "select", "FDIV": "/", **DIVISIONS}


def current_name(name: str) -> str:
    return _RENAMED.get(name, name)


def spelled(name: str) -> str:
    """As the rule language has it."""
    return _SYMBOLS.get(name, name.lower())


def yields(name: str, type: Type) -> bool:
    """Whether tinygrad builds the operation with a result of this type."""
    if name in COMPARISONS:
        return type == BOOL
    if name in (*SHIFTS, *DIVISIONS, *COUNTERS):
        return type.is_integer
    if name == "THREEFRY":
        return type == TYPES["uint64"]
    if name in (*OPAQUE, "RECIPROCAL", "FDIV"):
        return type.is_float
    if name == "BITCAST":
        return type not in (BOOL, INT)
    return not type.is_float if name in BITS else type != BOOL or name not in ("NEG", "SUB")


def meaning(name: str, type: Type, operands: Sequence[Expr]) -> Expr:
    """A weak operand takes the type of the operation. Those of a comparison must have one type already."""
    if name in COMPARISONS:
        result = compare(COMPARISONS[name], *operands)
        return result if result.args else required(all_of(map(Scalarizer().defined, operands)), result)
    if name == "WHERE":
        return make("select", convert(BOOL, operands[0]), *(convert(type, x) for x in operands[1:]))
    if name in SHIFTS:
        return _shift(SHIFTS[name], convert(type, operands[0]), operands[1])
    own = [convert(type, x) for x in operands]
    if name in ("CAST", "TRUNC") and not (name == "TRUNC" and type.is_float):
        return own[0]
    return (_ON_BOOLEANS if type == BOOL else _ON_NUMBERS)[name](*own)


def _shift(op: str, x: Expr, count: Expr) -> Expr:
    count = bare(count)
    if x.type == INT:
        shifted = make("mul" if op == "shl" else "floordiv", x, make("pow2", convert(INT, count)))
        return required(compare("lt", count, literal(MAX_SHIFT)), shifted)
    shifted = make(op, x, convert(x.type, count))
    if count.type == x.type:
        return shifted
    inside = [compare("le", literal(0), count), compare("lt", count, literal(x.type.bits))]
    return required(all_of(inside), shifted)


def required(condition: Expr, x: Expr) -> Expr:
    return x if condition.op == "lit" and condition.value else apply("require", condition, x)


def _larger(a: Expr, b: Expr) -> Expr:
    return make("select", make("lt", a, b), b, a) if a.type.is_float else make("max", a, b)


def truncated(x: Expr) -> Expr:
    down = make("neg", make("floor", make("neg", x)))
    return make("select", negation(make("lt", x, literal(0, x.type))), make("floor", x), down)


def _multiply_add(a: Expr, b: Expr, c: Expr) -> Expr:
    wide = F64 if a.type.is_float else a.type
    return convert(a.type, make("add", make("mul", convert(wide, a), convert(wide, b)), convert(wide, c)))


_ON_NUMBERS: dict[str, Callable[..., Expr]] = {
    **{name: partial(make, op) for name, op in (BITS | DIVISIONS | {"FDIV": "div"}).items()},
    **{name: partial(make, name.lower()) for name in ("ADD", "SUB", "MUL", "NEG")},
    "MAX": _larger,
    "MULACC": _multiply_add,
    "RECIPROCAL": lambda x: make("div", literal(1, x.type), x),
    "TRUNC": truncated,
}
_ON_BOOLEANS: dict[str, Callable[..., Expr]] = {
    **{
        name: partial(make, op)
        for name, op in (BITS | {"ADD": "bitor", "MAX": "bitor", "MUL": "bitand"}).items()
    },
    "MULACC": lambda a, b, c: make("bitor", make("bitand", a, b), c),
}
