"""The ways in which control has left a function before it reaches a rule, and what their failing shows."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...ir.expr import TRUE, Expr, all_of, negation
from ...ir.rule import Basis
from ..cpp.logic import Known
from . import terms
from .terms import CONSTANTS, ROOT, TYPE_QUERIES, VARIABLES, Term

# The leaves that stand for one literal.
_NUMBERS = CONSTANTS | {"lit", "host"}
_UNCERTAIN = frozenset({"opaque", "maybe", "any number", "proves", "analysis", "common divisor"})


class Subject(NamedTuple):
    """The node whose form a left side gives."""

    operator: str
    operands: tuple[Expr, ...]
    # For each operand, the C++ value whose form was tested, if any. It may be a simplified one.
    forms: tuple[Expr | None, ...]


class Exit(NamedTuple):
    """Control leaves if the subject matches the pattern and the conditions hold. There may be no pattern."""

    # Each as the executor has it, and as a term.
    conditions: tuple[tuple[Expr, Term], ...]
    pattern: Term | None
    subject: Subject | None = None


class Excluded(NamedTuple):
    """A condition that is false wherever a rule is reached."""

    basis: Basis
    text: str
    condition: Term
    # True if no pattern is involved, so that it keeps whole types from the rule.
    gate: bool = False


class Exits:
    """Indexed by the shape of their patterns, so that a lookup does not visit them all."""

    def __init__(self, exits: Iterable[Exit] = ()) -> None:
        # Whether a literal or a constant in a pattern also matches a broadcast of one.
        self.sees_through_broadcasts = False
        self.stack: list[Exit] = []
        self._gates: list[int] = []
        self._index: dict[Any, Any] = {}
        for exit in exits:
            self.add(exit)

    def add(self, exit: Exit) -> None:
        home = self._gates
        if exit.pattern:
            level = self._index
            for part in terms.subterms(exit.pattern, _NUMBERS):
                level = level.setdefault("number" if part[0] in _NUMBERS else part[0], {})
            home = level.setdefault(None, [])
        home.append(len(self.stack))
        self.stack.append(exit)

    def candidates(self, lhs: Term) -> list[Exit]:
        found = list(self._gates)

        def follow(level: dict[Any, Any], waiting: list[Term]) -> None:
            if not waiting:
                found.extend(level.get(None, ()))
                return
            first, *rest = waiting
            if "var" in level:
                follow(level["var"], rest)
            if (
                "number" in level
                and (_scalar(first) if self.sees_through_broadcasts else first)[0] in _NUMBERS
            ):
                follow(level["number"], rest)
            if first[0] != "var" and first[0] in level:
                follow(level[first[0]], terms.parts(first) + rest)

        follow(self._index, [lhs])
        return [self.stack[position] for position in sorted(found)]


def _scalar(term: Term) -> Term:
    return tuple(term[1]) if term[0] == "broadcast" else term


def _match(pattern: Term, term: Term, bound: dict[Term, Term], equal: list[Term]) -> bool:
    """Whether `pattern` matches all that `term` does, given that the literals in `equal` agree."""
    op = pattern[0]
    if op in _NUMBERS:
        # Only an index that sees through broadcasts offers such a pair.
        term = _scalar(term)
    if op in VARIABLES:
        if op != "var" and term[0] != op and (op == "fconst" or term[0] not in ("lit", "host")):
            return False
        return _same(bound.setdefault(pattern, term), term, equal)
    if op in _NUMBERS:
        return _same(pattern, term, equal)
    return len(pattern) == len(term) and all(
        _match(p, t, bound, equal) if p.__class__ is t.__class__ is tuple else p == t
        for p, t in zip(pattern, term, strict=True)
    )


def _same(a: Term, b: Term, equal: list[Term]) -> bool:
    if a == b:
        return True
    if a[0] in _NUMBERS and b[0] in _NUMBERS:
        equal.append(("equal", a, b))
        return (a[0], b[0]) != ("lit", "lit") and (a[0] == "fconst") == (b[0] == "fconst")
    return len(a) == len(b) and all(
        _same(p, q, equal) if p.__class__ is q.__class__ is tuple else p == q
        for p, q in zip(a, b, strict=True)
    )


def _is_about(exit: Exit, subject: Subject) -> bool:
    earlier = exit.subject
    if earlier is None or not earlier.operator or earlier.operator != subject.operator:
        return False
    if exit.pattern:
        pairs = zip(earlier.forms, subject.forms, strict=False)
        return earlier.operands == subject.operands and all(
            a is None or a is b or _takes_any(exit.pattern, position) for position, (a, b) in enumerate(pairs)
        )
    if earlier.operands == subject.operands:
        return True
    # Swapped operands have one type.
    tested = (part for _, term in exit.conditions for part in terms.subterms(term, TYPE_QUERIES))
    return set(earlier.operands) == set(subject.operands) and all(part[0] != "operand" for part in tested)


def _takes_any(pattern: Term, position: int) -> bool:
    """Whether it asks nothing of the form of that operand of a binary operator."""
    if len(pattern) != 3 or terms.parts(pattern) != list(pattern[1:]) or pattern[1 + position][0] != "var":
        return False
    return list(terms.subterms(pattern)).count(pattern[1 + position]) == 1


def earlier_rules(exits: Exits, subject: Subject, lhs: Term, known: Known) -> Iterator[Excluded]:
    """What is `known` on the way to this rule held for the earlier ones too."""
    for exit in exits.candidates(lhs):
        if not _is_about(exit, subject):
            continue
        bound: dict[Term, Term] = {}
        equal: list[Term] = []
        if exit.pattern and not _match(exit.pattern, lhs, bound, equal):
            continue
        truths = [known.truth(condition) for condition, _ in exit.conditions]
        conditions = (
            "and",
            *(term for (_, term), truth in zip(exit.conditions, truths, strict=True) if not truth),
        )
        if False not in truths and _over_constants(conditions, bound):
            text = (
                f"{terms.show(exit.pattern)} did not fire" if exit.pattern else "a return above was not taken"
            )
            condition = (*terms.replaced(conditions, bound), *equal)
            yield Excluded(Basis.EARLIER_RULE, f"earlier rule: {text}", condition, exit.pattern is None)


def _over_constants(condition: Term, bound: dict[Term, Term]) -> bool:
    """The builder refuses what is left: a test of the value of something that is not a literal."""
    return not any(
        part[0] in ("opaque", "analysis") or (part[0] in VARIABLES and part not in bound)
        for part in terms.subterms(condition, frozenset({"holds"}))
    ) and not any(part[0] in ("proves", "maybe") for part in terms.conjuncts(condition))


def removed_operands(exits: Iterable[Exit]) -> Exits:
    """Those that take an operation on a literal, such as `x * 0`, whatever the other operand is."""
    flags: dict[Exit, set[Expr]] = {}
    for exit in filter(None, map(_on_literal, exits)):
        open_ = [source for source, term in exit.conditions if _is_uncertain(term)]
        rest = tuple((TRUE, term) for _, term in exit.conditions if not _is_uncertain(term))
        flags.setdefault(exit._replace(conditions=rest), set()).update([all_of(open_)])
    # A flag does not matter if the exit is taken either way, as when operands may be swapped.
    return Exits(
        exit for exit, found in flags.items() if any(e is TRUE or negation(e) in found for e in found)
    )


def _is_uncertain(condition: Term) -> bool:
    return any(part[0] in _UNCERTAIN or part[0] == "var" for part in terms.subterms(condition, TYPE_QUERIES))


def _on_literal(exit: Exit) -> Exit | None:
    if exit.pattern is None:
        return None
    pattern, conditions = exit.pattern, []
    for source, term in exit.conditions:
        match term:
            case ("eq", ("number", ("operand", position)), ("lit", int()) as number) if (
                terms.parts(pattern)[position][0] == "const"
            ):
                operand = terms.parts(pattern)[position]
                pattern = terms.replaced(pattern, {operand: number})
            case _:
                conditions.append((source, term))
    kinds = [part[0] for part in terms.parts(pattern)]
    if len(kinds) != 2 or kinds.count("var") != 1 or not any(kind in (*CONSTANTS, "lit") for kind in kinds):
        return None
    names = {v: (v[0], "x" if v[0] == "var" else "c0") for v in terms.variables(pattern)}
    renamed = tuple((source, terms.replaced(term, names)) for source, term in conditions)
    return Exit(renamed, terms.replaced(pattern, names))


def simplified_operands(folded: Exits, lhs: Term) -> Iterator[Excluded]:
    """`folded` holds what `removed_operands` gives, for the visitors of all operators."""
    for operand in dict.fromkeys(terms.subterms(lhs, _NUMBERS)):
        if operand is lhs or not any(part[0] in CONSTANTS for part in terms.parts(operand)):
            continue
        for exit in folded.candidates(operand):
            assert exit.pattern
            equal: list[Term] = []
            bound: dict[Term, Term] = {}
            if _match(exit.pattern, operand, bound, equal):
                node = {
                    ROOT: operand,
                    **{("operand", k): part for k, part in enumerate(terms.parts(operand))},
                }
                conditions = ("and", *(term for _, term in exit.conditions))
                text = f"simplified operands: no operand is {terms.show(exit.pattern)}"
                yield Excluded(
                    Basis.SIMPLIFIED_OPERANDS, text, (*terms.replaced(conditions, node | bound), *equal)
                )
