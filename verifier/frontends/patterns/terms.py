"""Untyped terms: what a C++ expression stands for. A term is a tuple of an operator and its parts.

Patterns    ("var", name), ("const", name), ("fconst", name), ("lit", number), ("overflow",),
            the IR's lane-wise operators, and:
            ("ramp", base, stride, count), ("broadcast", x, count), ("reduce", operator, x, count),
            ("slice", x, start, stride, count), ("transpose", x, count), ("cast", type, x),
            ("satcast", type, x), ("intrinsic", name, *operands), ("marked", name, x), ("host", number)
The node    ("root",), ("operand", position)
Types       ("type", kind, bits), ("typeof", x), ("with", "kind" | "bits" | "lanes", type, new)
About types ("is", kinds, type), ("bits", type), ("lanes", type), ("scalar", type),
            ("limit", "lowest" | "highest", type), ("holds", type, type or x)
Analyses    ("proves", condition), ("analysis", field, x), ("common divisor", a, b)
Conditions  ("match", subject, pattern, offset, label), ("equal", a, b) for literals that must match,
            ("predicate", condition), ("overflows", x), ("maybe",), ("no wrap",)
The rest    ("opaque", text, serial): not understood
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from verifier.ir.printer import BINARY_LEVELS, UNARY

Term = tuple[Any, ...]

TRUE: Term = ("lit", 1)
FALSE: Term = ("lit", 0)
ROOT: Term = ("root",)
# A condition that can go either way, whatever the values are.
MAYBE: Term = ("maybe",)
NO_WRAP: Term = ("no wrap",)
NOTHING: Term = ("nothing",)

CONSTANTS = frozenset({"const", "fconst"})
VARIABLES = CONSTANTS | {"var"}
VECTOR_OPS = frozenset({"ramp", "broadcast", "reduce", "slice", "transpose"})
TYPE_QUERIES = frozenset({"is", "bits", "lanes", "scalar", "limit"})
_INFIX = {op: symbol for level in BINARY_LEVELS for symbol, op in level.items()}
_INFIX |= {"totaldiv": "/", "totalmod": "%"}
_PREFIX = {op: symbol for symbol, op in UNARY.items()}


def parts(term: Term) -> list[Term]:
    return [part for part in term if part.__class__ is tuple]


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


def simplified(term: Term) -> Term:
    """Decides the conditions that literals decide. Not for patterns, whose syntax matters."""

    def step(t: Term) -> Term:
        if t[0] == "select" and t[1][0] == "lit":
            return tuple(t[2] if t[1][1] else t[3])
        if t[0] == "not" and t[1][0] == "lit":
            return FALSE if t[1][1] else TRUE
        if t[0] in ("and", "or"):
            neutral, decisive = (TRUE, FALSE) if t[0] == "and" else (FALSE, TRUE)
            rest: list[Term] = [operand for operand in t[1:] if operand != neutral]
            return decisive if decisive in rest else (t[0], *rest) if rest[1:] else (*rest, neutral)[0]
        return t

    return (
        term
        if term[0] == "match"
        else step(tuple([simplified(part) if part.__class__ is tuple else part for part in term]))
    )


def show(term: Term, nested: bool = False) -> str:
    op, operands = term[0], parts(term)
    if op in VARIABLES or op == "lit":
        return str(term[1])
    if op == "host":
        return show(term[1], nested)
    if op in _INFIX:
        text = f" {_INFIX[op]} ".join(show(operand, nested=True) for operand in operands)
        return f"({text})" if nested else text
    if op in _PREFIX:
        return _PREFIX[op] + show(operands[0], nested=True)
    if op == "lanes":
        return "lanes"
    name = (
        term[1] if op in ("intrinsic", "marked", "limit") else f"reduce_{term[1]}" if op == "reduce" else op
    )
    shown = [show(operand) for operand in operands if operand[0] not in ("type", "typeof", "with")]
    return f"{name}({', '.join(shown)})" if shown else str(name)
