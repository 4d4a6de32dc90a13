"""Untyped terms: what a C++ expression stands for. A term is a tuple of an operator and its parts.

Patterns    ("var", name), ("const", name), ("fconst", name), ("lit", number), ("overflow",),
            the IR's lane-wise operators, and:
            ("ramp", base, stride, count), ("broadcast", x, count), ("reduce", operator, x, count),
            ("slice", x, start, stride, count), ("transpose", x, count), ("cast", type, x),
            ("satcast", type, x), ("intrinsic", name, *operands), ("marked", name, x), ("host", number),
            ("if_then_else", condition, a, b), which evaluates only one arm
Results     ("made", type, number), ("like", number, x), ("loosely", x), which promotes x's operands,
            ("anything", name, x) of x's type, ("undefined",)
The node    ("root",), ("operand", position)
Types       ("type", kind, bits), ("typeof", x), ("with", "kind" | "bits" | "lanes", type, new),
            and as an x, ("type of", name): that of a cast inside the node
About types ("is", kinds, type), ("bits", type), ("lanes", type), ("scalar", type), ("code", type, table),
            ("limit", "lowest" | "highest", type), ("holds", type, type or x), ("same type", a, b)
C++ numbers ("number", x), ("wrapped", kind, bits, number), ("choice", condition, a, b),
            ("any number", name, lowest, highest)
Analyses    ("proves", condition), ("analysis", field, x), ("common divisor", a, b), ("same", a, b)
Conditions  ("equal", a, b) for literals that must match, ("is constant", x), ("predicate", condition),
            ("overflows", x), ("maybe", name), which can go either way, ("no wrap",)
The rest    ("as", written, meant): a helper's usual meaning, and what its definition makes of it
            ("opaque", text): not understood
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...ir.printer import BINARY_LEVELS, UNARY

Term = tuple[Any, ...]

TRUE: Term = ("lit", 1)
FALSE: Term = ("lit", 0)
ROOT: Term = ("root",)
MAYBE: Term = ("maybe",)
NO_WRAP: Term = ("no wrap",)

CONSTANTS = frozenset({"const", "fconst"})
VARIABLES = CONSTANTS | {"var"}
VECTOR_OPS = frozenset({"ramp", "broadcast", "reduce", "slice", "transpose"})
TYPE_QUERIES = frozenset({"is", "bits", "lanes", "scalar", "limit", "code", "same type"})
_INFIX = {op: symbol for level in BINARY_LEVELS for symbol, op in level.items()}
_INFIX |= {"totaldiv": "/", "totalmod": "%"}
_PREFIX = {op: symbol for symbol, op in UNARY.items()}


def parts(term: Term) -> list[Term]:
    return [part for part in term if part.__class__ is tuple]


def operands(term: Term) -> list[Term]:
    """Its parts, without the type of a cast."""
    return parts(term)[term[0] in ("cast", "satcast") :]


def subterms(term: Term, opaque: frozenset[str] = frozenset()) -> Iterator[Term]:
    """Outermost first, and left to right. It does not look inside the operators in `opaque`."""
    waiting = [term]
    while waiting:
        term = waiting.pop()
        yield term
        if term[0] not in opaque:
            waiting += [part for part in reversed(term) if part.__class__ is tuple]


def contains(term: Term, op: str) -> bool:
    return any(part[0] == op for part in subterms(term))


def variables(term: Term) -> list[Term]:
    return list(dict.fromkeys([part for part in subterms(term) if part[0] in VARIABLES]))


def rewritten(term: Term, step: Callable[[Term], Term]) -> Term:
    """Bottom-up."""
    return step(tuple([rewritten(part, step) if part.__class__ is tuple else part for part in term]))


def replaced(term: Term, mapping: Mapping[Term, Term]) -> Term:
    if term in mapping:
        return mapping[term]
    return tuple([replaced(part, mapping) if part.__class__ is tuple else part for part in term])


def conjuncts(term: Term) -> list[Term]:
    if term[0] == "and":
        return [part for operand in term[1:] for part in conjuncts(operand)]
    return [] if term == TRUE else [term]


def as_meant(term: Term) -> Term:
    if term[0] == "as":
        return as_meant(term[2])
    return tuple([as_meant(part) if part.__class__ is tuple else part for part in term])


def as_written(term: Term) -> Term:
    """What the source says, apart from how its helpers are defined and how C++ converts its numbers."""
    op = term[0]
    if op == "as":
        usual = as_written(term[1])
        return ("and", *conjuncts(usual)) if usual[0] == "and" else usual
    if op in ("loosely", "wrapped"):
        return as_written(term[-1])
    if op in ("maybe", "any number", "opaque"):
        return ("opaque",) if op == "opaque" else MAYBE
    written = [as_written(part) if part.__class__ is tuple else part for part in term]
    if op == "is constant":
        return (op, written[1])
    return ("select", *written[1:]) if op == "choice" else tuple(written)


def kinds_of_code(table: str) -> dict[int, str]:
    """The table of a "code" term lists the kinds of type that each code stands for, in order."""
    return dict(enumerate(table.split(",")))


def show(term: Term, nested: bool = False) -> str:
    op, given = term[0], parts(term)
    if op in VARIABLES or op == "lit":
        return str(term[1])
    if op in ("host", "as", "loosely", "wrapped"):
        return show(term[-1 if op == "wrapped" else 1], nested)
    if op in _INFIX:
        text = f" {_INFIX[op]} ".join(show(operand, nested=True) for operand in given)
        return f"({text})" if nested else text
    if op in _PREFIX:
        return _PREFIX[op] + show(given[0], nested=True)
    if op == "lanes":
        return "lanes"
    name = (
        term[1] if op in ("intrinsic", "marked", "limit") else f"reduce_{term[1]}" if op == "reduce" else op
    )
    shown = [show(operand) for operand in given if operand[0] not in ("type", "typeof", "with")]
    return f"{name}({', '.join(shown)})" if shown else str(name)
