"""What a C++ expression stands for, before it has types.

Below, a term's `name` and `number` are in brackets, and its `args` in parentheses.

Patterns    var[name], const[name], fconst[name], lit[number], overflow, the IR's lane-wise operators, and:
            ramp(base, stride, count), broadcast(x, count), reduce[operator](x, count),
            slice(x, start, stride, count), transpose(x, count), cast(type, x), satcast(type, x),
            reinterpret(type, x), ceil(x), leading zeros(x),
            intrinsic[name](*operands), marked[name](x), host(number), fold(x),
            if_then_else(condition, a, b), which evaluates only one arm
Results     made(type, number), like(number, x), loosely(x), which promotes x's operands,
            anything[name](x) of x's type, undefined, lossless(type, x), which is x if the type holds it
The node    root, operand[position], and chosen[n] for the n-th free choice of a type
Types       type[kind, bits], typeof(x), with kind[kind](type), with bits[factor](type),
            with kind of(type, other), with lanes(type, count),
            and as an x, type of[name]: that of a cast inside the node
About types is[kinds](type), bits(type), lanes(type), scalar(type), code[table](type),
            limit[lowest or highest](type), holds(type, type or x), same type(a, b)
C++ numbers number(x), wrapped[kind, bits](number), choice(condition, a, b), any number[name](type),
            floor(x), popcount(x), clz(x), ctz(x)
Analyses    proves(condition), analysis[field, which of those of x](x), common divisor(a, b), same(a, b)
Conditions  equal(a, b) for literals that must match, is constant(x), at limit[lowest or highest](x),
            predicate(condition), overflows(x), maybe[name], which can go either way, no wrap
The rest    as(written, meant): a helper's usual meaning, and what its definition makes of it
            opaque[text]: not understood
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeVar

from ...ir.printer import BINARY_LEVELS, UNARY
from ...ir.types import Type

Op = Literal[
    "var", "const", "fconst", "lit", "overflow", "add", "sub", "mul", "div", "neg", "abs", "min", "max",
    "floordiv", "floormod", "truncdiv", "truncmod", "totaldiv", "totalmod", "shl", "shr",
    "bitand", "bitor", "bitxor", "bitnot", "eq", "ne", "lt", "le", "gt", "ge", "and", "or", "not", "select",
    "ramp", "broadcast", "reduce", "slice", "transpose", "cast", "satcast", "intrinsic", "marked", "host",
    "fold", "if_then_else", "made", "like", "loosely", "anything", "undefined", "root", "operand", "chosen",
    "type", "typeof", "with kind", "with bits", "with lanes", "type of",
    "is", "bits", "lanes", "scalar", "code", "limit", "holds", "same type",
    "floor", "popcount", "clz", "ctz", "with kind of", "lossless",
    "ceil", "leading zeros", "reinterpret",
    "number", "wrapped", "choice", "any number", "proves", "analysis", "common divisor", "same",
    "equal", "is constant", "at limit", "predicate", "overflows", "maybe", "no wrap", "as", "opaque",
]  # fmt: skip
_T = TypeVar("_T")


class Term(NamedTuple):
    op: Op
    args: tuple["Term", ...] = ()
    name: str = ""
    number: int | float = 0

    @property
    def type(self) -> Type:
        """The one that a `type` or a `wrapped` names."""
        return Type(self.name, int(self.number))

    @property
    def operands(self) -> tuple["Term", ...]:
        """Its `args`, without the type of a cast."""
        return self.args[self.op in CONVERSIONS :]

    def with_args(self, args: Iterable["Term"]) -> "Term":
        new = tuple(args)
        return self if new == self.args else Term(self.op, new, self.name, self.number)


TRUE, FALSE = Term("lit", number=1), Term("lit", number=0)
ROOT, MAYBE, NO_WRAP = Term("root"), Term("maybe"), Term("no wrap")

CONSTANTS = frozenset[Op]({"const", "fconst"})
VARIABLES = frozenset[Op]({*CONSTANTS, "var"})
CONVERSIONS = frozenset[Op]({"cast", "satcast", "reinterpret"})
VECTOR_OPS = frozenset[Op]({"ramp", "broadcast", "reduce", "slice", "transpose"})
TYPES = frozenset[Op]({"type", "typeof", "with kind", "with kind of", "with bits", "with lanes"})
TYPE_QUERIES = frozenset[Op]({"is", "bits", "lanes", "scalar", "limit", "code", "same type"})
_INFIX = {op: symbol for level in BINARY_LEVELS for symbol, op in level.items()}
_INFIX |= {"totaldiv": "/", "totalmod": "%"}
_PREFIX = {op: symbol for symbol, op in UNARY.items()}


def make(op: Op, *args: Term) -> Term:
    return Term(op, args)


def opaque(text: str) -> Term:
    return Term("opaque", name=text)


def by_operand(values: Iterable[_T]) -> dict[Term, _T]:
    """One value for each operand of the node."""
    return {Term("operand", number=position): value for position, value in enumerate(values)}


def subterms(term: Term, closed: Container[str] = ()) -> Iterator[Term]:
    """Outermost first, and left to right. It does not look inside the `closed` operators."""
    waiting = [term]
    while waiting:
        term = waiting.pop()
        yield term
        if term.op not in closed:
            waiting += term.args[::-1]


def contains(term: Term, op: Op) -> bool:
    return any(part.op == op for part in subterms(term))


def variables(term: Term) -> list[Term]:
    return list(dict.fromkeys([part for part in subterms(term) if part.op in VARIABLES]))


def replaced(term: Term, mapping: Mapping[Term, Term]) -> Term:
    return mapping.get(term) or term.with_args([replaced(arg, mapping) for arg in term.args])


def conjuncts(term: Term) -> list[Term]:
    if term.op == "and":
        return [part for operand in term.args for part in conjuncts(operand)]
    return [] if term == TRUE else [term]


def as_meant(term: Term) -> Term:
    if term.op == "as":
        return as_meant(term.args[1])
    return term.with_args(map(as_meant, term.args)) if term.args else term


def as_written(term: Term) -> Term:
    """What the source says, apart from how its helpers are defined and how C++ converts its numbers."""
    op = term.op
    if op == "as":
        usual = as_written(term.args[0])
        return make("and", *conjuncts(usual)) if usual.op == "and" else usual
    if op in ("loosely", "wrapped"):
        return as_written(term.args[0])
    if op in ("maybe", "any number", "opaque"):
        return opaque("") if op == "opaque" else MAYBE
    if op in ("is constant", "choice"):
        return make("select" if op == "choice" else op, *map(as_written, term.args))
    return term.with_args(map(as_written, term.args))


def kinds_of_code(table: str) -> dict[int, str]:
    """The table of a "code" term lists the kinds of type that each code stands for, in order."""
    return dict(enumerate(table.split(",")))


def show(term: Term, nested: bool = False) -> str:
    op, args, name, number = term
    if op in VARIABLES or op == "lit":
        return name if op != "lit" else str(number)
    if op in ("host", "as", "loosely", "wrapped"):
        return show(args[0], nested)
    if op in _INFIX:
        text = f" {_INFIX[op]} ".join(show(operand, nested=True) for operand in args)
        return f"({text})" if nested else text
    if op in _PREFIX:
        return _PREFIX[op] + show(args[0], nested=True)
    if op == "lanes":
        return "lanes"
    name = name if op in ("intrinsic", "marked", "limit") else f"reduce_{name}" if op == "reduce" else op
    shown = [show(operand) for operand in args if operand.op not in TYPES]
    return f"{name}({', '.join(shown)})" if shown else name
