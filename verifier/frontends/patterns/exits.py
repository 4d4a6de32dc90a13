"""The ways in which control has left a function before it reaches a rule, and what their failing shows."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from verifier.frontends.patterns import terms
from verifier.frontends.patterns.terms import CONSTANTS, ROOT, TYPE_QUERIES, VARIABLES, Term
from verifier.ir.rule import Basis

# The leaves that stand for one literal.
_NUMBERS = CONSTANTS | {"lit", "host"}
_UNCERTAIN = frozenset({"opaque", "maybe", "proves", "analysis", "common divisor", "match"})


class Exit(NamedTuple):
    """Control leaves if `subject` matches `pattern` and the conditions hold. There may be no pattern."""

    conditions: tuple[Term, ...] = ()
    pattern: Term | None = None
    subject: Term = ROOT


class Excluded(NamedTuple):
    """A condition that is false wherever a rule is reached."""

    basis: Basis
    text: str
    condition: Term
    # True if no pattern is involved, so that it keeps whole types from the rule.
    gate: bool = False


def ways(condition: Term) -> list[Exit]:
    """Each implies the condition."""
    if condition[0] == "match":
        return [Exit((), condition[2], condition[1])]
    if condition[0] == "or":
        return [way for operand in condition[1:] for way in ways(operand)]
    if condition[0] == "and":
        found = [Exit()]
        for operand in condition[1:]:
            found = both(found, ways(operand))
        return found
    return [] if condition[0] in _UNCERTAIN or condition == terms.FALSE else [Exit((condition,))]


def both(outer: Iterable[Exit], inner: list[Exit]) -> list[Exit]:
    """Leaving some out only loses facts, so the product is cut short."""
    pairs = ((a, b) for a in outer for b in inner if not (a.pattern and b.pattern))
    limit = 4 * len(inner) + 64 if len(inner) > 1 else 1 << 20
    chosen = (pair for pair, _ in zip(pairs, range(limit), strict=False))
    return [(a if a.pattern else b)._replace(conditions=a.conditions + b.conditions) for a, b in chosen]


class Exits:
    """A stack of exits, indexed by the shape of their patterns so that a lookup does not visit them all."""

    def __init__(self, exits: Iterable[Exit] = ()) -> None:
        # Whether a literal or a constant in a pattern also matches a broadcast of one.
        self.sees_through_broadcasts = False
        self.stack: list[Exit] = []
        self._homes: list[list[int]] = []
        self._gates: list[int] = []
        self._index: dict[Any, Any] = {}
        self.extend(exits)

    def extend(self, exits: Iterable[Exit]) -> None:
        for exit in exits:
            home = self._gates
            if exit.pattern:
                level = self._index
                for part in terms.subterms(exit.pattern, _NUMBERS):
                    level = level.setdefault("number" if part[0] in _NUMBERS else part[0], {})
                home = level.setdefault(None, [])
            home.append(len(self.stack))
            self._homes.append(home)
            self.stack.append(exit)

    def cut(self, size: int) -> list[Exit]:
        """Removes and returns all but the first `size`."""
        removed = self.stack[size:]
        for home in self._homes[size:]:
            home.pop()
        del self.stack[size:], self._homes[size:]
        return removed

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
        if op != "var" and term[0] not in (op, "lit", "host"):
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
        return (a[0], b[0]) != ("lit", "lit")
    return len(a) == len(b) and all(
        _same(p, q, equal) if p.__class__ is q.__class__ is tuple else p == q
        for p, q in zip(a, b, strict=True)
    )


def with_defaults(term: Term, bound: Iterable[Term]) -> Term:
    """Settles each ("or else", variable, default) by whether the pattern binds the variable."""
    known = set(bound)
    return terms.rewritten(term, lambda t: (t[1] if t[1] in known else t[2]) if t[0] == "or else" else t)


def earlier_rules(
    exits: Iterable[Exit], subject: Term, lhs: Term, operands: dict[Term, Term]
) -> Iterator[Excluded]:
    """`operands` says which operand of the node each C++ value is."""
    for exit in exits:
        bound: dict[Term, Term] = {}
        equal: list[Term] = []
        if exit.pattern is None:
            bound = {v: v for v in terms.variables(lhs)} if exit.conditions else {}
        elif exit.subject != subject or not _match(exit.pattern, lhs, bound, equal):
            continue
        conditions = terms.replaced(with_defaults(("and", *exit.conditions), bound), operands)
        if _over_constants(conditions, bound):
            text = (
                f"earlier rule: {terms.show(exit.pattern)} did not fire"
                if exit.pattern
                else "earlier rule: a return above was not taken"
            )
            yield Excluded(
                Basis.EARLIER_RULE, text, (*terms.replaced(conditions, bound), *equal), exit.pattern is None
            )


def _over_constants(condition: Term, bound: dict[Term, Term]) -> bool:
    """The builder refuses what is left: a test of the value of something that is not a literal."""
    return not any(
        part[0] in ("opaque", "analysis", "match") or (part[0] in VARIABLES and part not in bound)
        for part in terms.subterms(condition, frozenset({"holds"}))
    )


def excludes_literal(exit: Exit) -> bool:
    """Whether the exit takes an operation on a literal, such as `x * 0`, whatever the other values are."""
    if exit.pattern is None or all(part[0] != "lit" for part in terms.parts(exit.pattern)):
        return False
    tested = terms.subterms(("and", *exit.conditions), TYPE_QUERIES)
    return not any(part[0] in _UNCERTAIN or part[0] in VARIABLES for part in tested)


def simplified_operands(folded: Exits, lhs: Term) -> Iterator[Excluded]:
    """`folded` holds the exits that `excludes_literal` accepts, from the visitors of all operators."""
    for operand in dict.fromkeys(terms.subterms(lhs, _NUMBERS)):
        if operand is lhs or not any(part[0] in CONSTANTS for part in terms.parts(operand)):
            continue
        for exit in folded.candidates(operand):
            assert exit.pattern
            equal: list[Term] = []
            if _match(exit.pattern, operand, {}, equal) and len(equal) == 1 and equal[0][1][0] == "lit":
                node = {
                    ROOT: operand,
                    **{("operand", k): part for k, part in enumerate(terms.parts(operand))},
                }
                condition = (*terms.replaced(("and", *exit.conditions), node), *equal)
                text = f"simplified operands: no operand is {terms.show(exit.pattern)}"
                yield Excluded(Basis.SIMPLIFIED_OPERANDS, text, condition)
