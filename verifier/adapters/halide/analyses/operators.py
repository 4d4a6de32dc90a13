"""Which functions are transfer functions, and what each promises of the values in its arguments."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, apply, between, cast, literal, negation
from ....ir.types import INT
from ....readers.cpp import scalars
from ....readers.cpp.program import Program
from ....readers.cpp.syntax import Function, TypeName
from .domains import STRUCTS, WIDE
from .types import OpenType

_ZERO = literal(0)
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "totaldiv", "%": "totalmod", "<<": "shl", ">>": "shr"}
ON_BITS = {"&": "bitand", "|": "bitor", "^": "bitxor"}
_TESTS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
# A shift by more is undefined at every type.
_MAX_SHIFT = 63


class Role(Enum):
    # The result contains what an operator makes of the values.
    COMPUTES = auto()
    # It contains each of them.
    JOINS = auto()
    # It contains a value that lies in all the arguments.
    MEETS = auto()
    # If it is true, so is a comparison of the values.
    TESTS = auto()


_NAMED = {
    **{f"operator{s}{more}": (Role.COMPUTES, op) for s, op in _ARITHMETIC.items() for more in ("", "=")},
    **{f"operator{symbol}": (Role.COMPUTES, op) for symbol, op in ON_BITS.items()},
    **{f"operator{symbol}": (Role.TESTS, op) for symbol, op in _TESTS.items()},
    **{name: (Role.COMPUTES, name) for name in ("min", "max", "abs", "cast", "saturating_cast")},
    **dict.fromkeys(("include", "make_union", "unify"), (Role.JOINS, "union")),
    **dict.fromkeys(("intersect", "make_intersection"), (Role.MEETS, "intersect")),
    "cast_to": (Role.COMPUTES, "cast"),
    "make_const": (Role.COMPUTES, "literal"),
    "trim_bounds_using_alignment": (Role.MEETS, "trim"),
    "to_bits_known": (Role.MEETS, "to_bits"),
    "from_bits_known": (Role.MEETS, "from_bits"),
    "contains": (Role.TESTS, "contains"),
    "is_single_point": (Role.TESTS, "is_single_point"),
}
_WITH_TYPE = ("cast", "saturating_cast", "literal", "to_bits", "from_bits")
_UNARY = ("neg", "abs", "cast", "saturating_cast", "literal", "trim", "to_bits")
_SPELLED = {op: s for s, op in (_ARITHMETIC | ON_BITS | _TESTS).items()}
_SPELLED |= {"neg": "-", "totaldiv": "eucdiv", "totalmod": "eucmod"}


def spelled(op: str) -> str:
    return _SPELLED.get(op, op)


def powers_of(count: Expr) -> list[Expr]:
    """A shift left multiplies by the first, and divides by the second."""
    return [apply("pow2", apply("max", each, _ZERO)) for each in (count, apply("neg", count))]


def computed(op: str, xs: Sequence[Expr]) -> tuple[Expr, Expr]:
    """Where an operator on unbounded integers is defined, and its value."""
    if op == "shr":
        return computed("shl", [xs[0], apply("neg", xs[1])])
    if op == "shl":
        factor, divisor = powers_of(xs[1])
        return between(-_MAX_SHIFT, xs[1], _MAX_SHIFT), apply(
            "totaldiv", apply("mul", xs[0], factor), divisor
        )
    if op in ON_BITS.values() and xs[0].type == INT:
        return TRUE, cast(INT, apply(op, *(cast(WIDE, x) for x in xs)))
    return TRUE, apply(op, *xs)


class Operator(NamedTuple):
    role: Role
    op: str
    # The struct of which it is a method, which is then its first argument.
    owner: str
    # Whether it takes a `uint64_t` for a value of the type, which must then be unsigned.
    is_unsigned: bool = False
    needs_divisor: bool = False

    @property
    def has_type(self) -> bool:
        return self.op in _WITH_TYPE

    @property
    def is_on_bits(self) -> bool:
        return self.op in ("to_bits", "from_bits", "literal", *ON_BITS.values())

    def results(self, xs: Sequence[Expr], type: OpenType | None) -> list[tuple[Expr, Expr]]:
        """The values that its result contains, each under a condition."""
        if self.role is Role.JOINS:
            return [(TRUE, x) for x in xs]
        if self.role is Role.MEETS:
            return [(type.holds(xs[0]) if type and xs[0].type == INT else TRUE, xs[0])]
        if self.needs_divisor:
            return [(apply("ne", xs[1], _ZERO), apply(self.op, *xs))]
        if type is None:
            return [computed(self.op, xs)]
        if self.is_unsigned:
            return [(negation(type.is_signed), type.wrapped(xs[0]))]
        if self.op == "saturating_cast":
            return [(TRUE, type.clamped(xs[0]))]
        return [type.stored(xs[0]) if self.owner == "ExprInfo" else (TRUE, type.wrapped(xs[0]))]

    def tested(self, xs: Sequence[Expr], answer: Expr, is_of_number: bool) -> tuple[Expr, Expr]:
        """When a test promises something, and what."""
        if self.op == "contains":
            return negation(answer) if is_of_number else answer, apply("ne", *xs)
        return answer, apply("eq" if self.op == "is_single_point" else self.op, *xs)


def kind_of(type: TypeName | None) -> str:
    if type is None:
        return ""
    if type.pointers:
        return "place" if (type.name, type.pointers) == ("ExprInfo", 1) else ""
    number = scalars.named_type(type.name)
    return "number" if number and number.wraps else "abstract" if type.name in STRUCTS else type.name


def needs_divisors(program: Program) -> bool:
    """Until the end of 2019, a division by zero gave an indeterminate expression, and not zero."""
    return bool(program.named("indeterminate_expression"))


def operator_of(function: Function, program: Program) -> Operator | None:
    if function.name not in _NAMED or function.template is not None:
        return None
    role, op = _NAMED[function.name]
    kinds = [kind_of(parameter.type) for parameter in function.parameters]
    is_static = role is not Role.COMPUTES and kinds == ["abstract", "abstract"]
    owner = function.scope[-1] if function.scope and function.scope[-1] in STRUCTS and not is_static else ""
    operands = ["abstract"] * bool(owner) + [kind for kind in kinds if kind in ("abstract", "number")]
    op = "neg" if op == "sub" and len(operands) == 1 else op
    others = sorted(kind for kind in kinds if kind not in ("abstract", "number"))
    if others != ["Type"] * (op in _WITH_TYPE) + ["place"] * (op == "literal"):
        return None
    if len(operands) != 2 - (op in _UNARY) or ("abstract" in operands) == (op == "literal"):
        return None
    is_unsigned = op == "literal" and any(p.type and p.type.name == "uint64_t" for p in function.parameters)
    if op == "contains" and "number" not in operands:
        return None
    return Operator(role, op, owner, is_unsigned, op.startswith("total") and needs_divisors(program))
