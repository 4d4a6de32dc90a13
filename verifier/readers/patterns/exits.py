"""The ways in which control has left a function before it reaches a rule, and what their failing shows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.expr import TRUE, Expr, all_of, negation
from ...ir.rule import Basis
from ..cpp.logic import Known
from . import terms
from .terms import CONSTANTS, ROOT, TYPE_QUERIES, VARIABLES, Op, Term, make

# The leaves that stand for one literal.
_NUMBERS = frozenset[Op]({*CONSTANTS, "lit", "host"})
_UNCERTAIN = frozenset[Op]({"opaque", "maybe", "any number", "proves", "analysis", "common divisor"})


class MatchedNode(NamedTuple):
    """The node whose form a left side gives."""

    operator: str
    operands: tuple[Expr, ...]
    # For each operand, the C++ value whose form was tested, if any. It may be a simplified one.
    forms: tuple[Expr | None, ...]


class EarlyExit(NamedTuple):
    """Control leaves if the subject matches the pattern and the conditions hold. There may be no pattern."""

    # Each as the executor has it, and as a term.
    conditions: tuple[tuple[Expr, Term], ...]
    pattern: Term | None
    subject: MatchedNode | None = None


class Excluded(NamedTuple):
    """A condition that is false wherever a rule is reached."""

    basis: Basis
    text: str
    condition: Term
    # That of the earlier rule, as it is shown. An exit that has none keeps whole types from the rule.
    pattern: str = ""


@dataclass(slots=True)
class _Index:
    """One step along the operators of patterns, and the positions of the exits whose pattern ends there."""

    following: dict[Op, "_Index"] = field(default_factory=dict)
    exits: list[int] = field(default_factory=list)


class Exits:
    """Indexed by the shape of their patterns, so that a lookup does not visit them all."""

    def __init__(self, exits: Iterable[EarlyExit] = (), sees_through_broadcasts: bool = False) -> None:
        # Whether a literal or a constant in a pattern also matches a broadcast of one.
        self._sees_through_broadcasts = sees_through_broadcasts
        self.stack: list[EarlyExit] = []
        self._index = _Index()
        for exit in exits:
            self.add(exit)

    def add(self, exit: EarlyExit) -> None:
        level = self._index
        for part in terms.subterms(exit.pattern, _NUMBERS) if exit.pattern else ():
            op = "number" if part.op in _NUMBERS else part.op
            level = level.following.get(op) or level.following.setdefault(op, _Index())
        level.exits.append(len(self.stack))
        self.stack.append(exit)

    def candidates(self, lhs: Term) -> list[EarlyExit]:
        found, is_seen_through = list(self._index.exits), self._sees_through_broadcasts

        def follow(index: _Index, waiting: tuple[Term, ...]) -> None:
            if not waiting:
                found.extend(index.exits)
                return
            level, first, rest = index.following, waiting[0], waiting[1:]
            if "var" in level:
                follow(level["var"], rest)
            if "number" in level and (_scalar(first) if is_seen_through else first).op in _NUMBERS:
                follow(level["number"], rest)
            if first.op != "var" and first.op in level:
                follow(level[first.op], first.args + rest)

        follow(self._index, (lhs,))
        return [self.stack[position] for position in sorted(found)]


def _scalar(term: Term) -> Term:
    return term.args[0] if term.op == "broadcast" else term


def _match(pattern: Term, term: Term, bound: dict[Term, Term], equal: list[Term]) -> bool:
    """Whether `pattern` matches all that `term` does, given that the literals in `equal` agree."""
    op = pattern.op
    if op in _NUMBERS:
        # Only an index that sees through broadcasts offers such a pair.
        term = _scalar(term)
    if op in VARIABLES:
        if op != "var" and term.op != op and (op == "fconst" or term.op not in ("lit", "host")):
            return False
        return _same(bound.setdefault(pattern, term), term, equal)
    if op in _NUMBERS:
        return _same(pattern, term, equal)
    return _is_like(pattern, term) and all(
        _match(p, t, bound, equal) for p, t in zip(pattern.args, term.args, strict=True)
    )


def _is_like(a: Term, b: Term) -> bool:
    return a.op == b.op and a.name == b.name and a.number == b.number and len(a.args) == len(b.args)


def _same(a: Term, b: Term, equal: list[Term]) -> bool:
    if a == b:
        return True
    if a.op in _NUMBERS and b.op in _NUMBERS:
        equal.append(make("equal", a, b))
        return (a.op, b.op) != ("lit", "lit") and (a.op == "fconst") == (b.op == "fconst")
    return _is_like(a, b) and all(_same(p, q, equal) for p, q in zip(a.args, b.args, strict=True))


def _is_about(exit: EarlyExit, subject: MatchedNode) -> bool:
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
    return set(earlier.operands) == set(subject.operands) and all(part.op != "operand" for part in tested)


def _takes_any(pattern: Term, position: int) -> bool:
    """Whether it asks nothing of the form of that operand of a binary operator."""
    if len(pattern.args) != 2 or pattern.name or pattern.args[position].op != "var":
        return False
    return list(terms.subterms(pattern)).count(pattern.args[position]) == 1


def earlier_rules(exits: Exits, subject: MatchedNode, lhs: Term, known: Known) -> Iterator[Excluded]:
    """What is `known` on the way to this rule held for the earlier ones too."""
    for exit in exits.candidates(lhs):
        if not _is_about(exit, subject):
            continue
        bound: dict[Term, Term] = {}
        equal: list[Term] = []
        if exit.pattern and not _match(exit.pattern, lhs, bound, equal):
            continue
        truths = [known.truth(condition) for condition, _ in exit.conditions]
        open_ = [term for (_, term), truth in zip(exit.conditions, truths, strict=True) if not truth]
        if False not in truths and _over_constants(make("and", *open_), bound):
            shown = terms.show(exit.pattern) if exit.pattern else ""
            text = f"{shown} did not fire" if shown else "a return above was not taken"
            condition = make("and", *(terms.replaced(term, bound) for term in open_), *equal)
            yield Excluded(Basis.EARLIER_RULE, f"earlier rule: {text}", condition, shown)


def _over_constants(condition: Term, bound: dict[Term, Term]) -> bool:
    """The builder refuses what is left: a test of the value of something that is not a literal."""
    return not any(
        part.op in ("opaque", "analysis") or (part.op in VARIABLES and part not in bound)
        for part in terms.subterms(condition, ("holds",))
    ) and not any(part.op in ("proves", "maybe") for part in terms.conjuncts(condition))


def removed_operands(exits: Iterable[EarlyExit]) -> Exits:
    """Those that take an operation on a literal, such as `x * 0`, whatever the other operand is."""
    flags: dict[EarlyExit, set[Expr]] = {}
    for exit in filter(None, map(_on_literal, exits)):
        open_ = [source for source, term in exit.conditions if _is_uncertain(term)]
        rest = tuple((TRUE, term) for _, term in exit.conditions if not _is_uncertain(term))
        flags.setdefault(exit._replace(conditions=rest), set()).update([all_of(open_)])
    # A flag does not matter if the exit is taken either way, as when operands may be swapped.
    return Exits(
        exit for exit, found in flags.items() if any(e is TRUE or negation(e) in found for e in found)
    )


def _is_uncertain(condition: Term) -> bool:
    return any(part.op in _UNCERTAIN or part.op == "var" for part in terms.subterms(condition, TYPE_QUERIES))


def _on_literal(exit: EarlyExit) -> EarlyExit | None:
    if exit.pattern is None:
        return None
    pattern, conditions = exit.pattern, []
    for source, term in exit.conditions:
        match term:
            case Term(
                "eq", (Term("number", (Term("operand", number=k),)), Term("lit", number=int()) as lit)
            ) if (operand := pattern.args[int(k)]).op == "const":
                pattern = terms.replaced(pattern, {operand: lit})
            case _:
                conditions.append((source, term))
    kinds = [part.op for part in pattern.args]
    if len(kinds) != 2 or kinds.count("var") != 1 or not any(kind in (*CONSTANTS, "lit") for kind in kinds):
        return None
    names = {v: v._replace(name="x" if v.op == "var" else "c0") for v in terms.variables(pattern)}
    renamed = tuple((source, terms.replaced(term, names)) for source, term in conditions)
    return EarlyExit(renamed, terms.replaced(pattern, names))


def simplified_operands(folded: Exits, lhs: Term) -> Iterator[Excluded]:
    """`folded` holds what `removed_operands` gives, for the visitors of all operators."""
    for operand in dict.fromkeys(terms.subterms(lhs, _NUMBERS)):
        if operand is lhs or not any(part.op in CONSTANTS for part in operand.args):
            continue
        for exit in folded.candidates(operand):
            assert exit.pattern
            equal: list[Term] = []
            bound: dict[Term, Term] = {}
            if _match(exit.pattern, operand, bound, equal):
                bound |= {ROOT: operand, **terms.by_operand(operand.args)}
                conditions = (terms.replaced(term, bound) for _, term in exit.conditions)
                text = f"simplified operands: no operand is {terms.show(exit.pattern)}"
                yield Excluded(Basis.SIMPLIFIED_OPERANDS, text, make("and", *conditions, *equal))
