"""Reads C++ conditions in which an analysis may have failed, or a flag may be set either way."""

from collections.abc import Sequence
from contextlib import suppress

from ...ir.expr import COMPARISONS, FALSE, TRUE, Expr, all_of, any_of, negation
from ...ir.rule import Unsupported
from ...semantics.evaluate import fold
from ...semantics.scalarize import Scalarizer
from . import terms
from .builder import ExprBuilder
from .lanes import LaneMismatch, NoMatch
from .terms import Op, Term, make

_UNDECIDED = frozenset[Op]({"maybe", "no wrap", "is constant", "opaque"})
_SHOWS: dict[str, dict[Op, Op]] = {
    "min": {"ge": "ge", "gt": "gt", "eq": "ge"},
    "max": {"le": "le", "lt": "lt", "eq": "le"},
}


def _as_branches(term: Term) -> Term:
    test, then, otherwise = term.args
    return make("or", make("and", test, then), make("and", make("not", test), otherwise))


def _without_bounds(term: Term) -> Term:
    """A helper's test that `min(x) >= n` shows that `x >= n`, and no more, which is easier to use."""
    match term:
        case Term("and"):
            parts = [_without_bounds(part) for part in terms.conjuncts(term)]
            claims = [part.args[0] for part in parts if part.op == "proves"]
            equal = [claim.args for claim in claims if claim.op == "ge" and Term("le", claim.args) in claims]
            rest = [part for part in parts if part.op != "proves" or part.args[0].args not in equal]
            return make("and", *rest, *(make("proves", Term("eq", pair)) for pair in equal))
        case Term("or"):
            return term.with_args(map(_without_bounds, term.args))
        case Term(op, (Term("analysis", subject, field), bound)) if op in _SHOWS.get(field, ()):
            return make("proves", make(_SHOWS[field][op], Term("number", subject), bound))
        case Term("not", (failed,)) if terms.contains(failed, "analysis"):
            return term if terms.contains(failed, "not") else terms.MAYBE
    return term


def known_of_all(builder: ExprBuilder, guards: Sequence[Term]) -> list[Expr]:
    """Hand-written code may only later test what makes sense of a guard, so one that fails comes first."""
    try:
        return known(builder, make("and", *guards))
    except Unsupported:
        for guard in guards if builder.is_by_hand else ():
            with suppress(Unsupported):
                if FALSE in map(fold, known(builder, guard)):
                    return [FALSE]
        raise


def known(builder: ExprBuilder, term: Term, truth: bool = True) -> list[Expr]:
    """What is known, in every lane, where the condition came out as `truth`."""
    op = term.op
    if op == "not":
        return known(builder, term.args[0], not truth)
    if op == "as":
        return known(builder, _without_bounds(term.args[1]) if truth else term.args[1], truth)
    if op in ("select", "choice"):
        return known(builder, _as_branches(term), truth)
    if op in ("and", "or"):
        conjunction = (op == "and") == truth
        parts = []
        for operand in term.args:
            parts.append(known(builder, operand, truth))
            # As in C++, what follows is not looked at: it may make no sense at this type.
            if (FALSE in parts[-1]) if conjunction else not parts[-1]:
                return parts[-1]
        if conjunction:
            return [fact for part in parts for fact in part]
        possible = [part for part in parts if FALSE not in part]
        if len(set(map(tuple, possible))) == 1:
            return possible[0]
        scalar = [[fact for fact in part if not fact.type.lanes] for part in possible]
        return [any_of(map(all_of, scalar))]
    if op == "predicate":
        # A predicate whose constants overflow is false. Over the integers, they are taken to fit.
        overflow = [] if builder.model.exact_signed else [negation(_overflow(builder, term.args[0], FALSE))]
        with builder.within(folds=True):
            facts = known(builder, term.args[0]) if truth else []
        return [fact for fact in [*facts, *overflow] if fact is not TRUE] if truth else []
    if op == "proves":
        with builder.within(folds=False):
            return [builder.claim(term.args[0])] if truth else []
    if op == "overflows" and not truth and builder.model.exact_signed:
        builder.value(term.args[0])
        return []
    # Hand-written code may choose a value by the same flag.
    if op in _UNDECIDED and not (op == "maybe" and term.name and builder.is_by_hand):
        return []
    fact = builder.truth(term).expr
    fact = fact if truth else negation(fact)
    return [] if fact is TRUE else [fact]


def _overflow(builder: ExprBuilder, predicate: Term, if_unknown: Expr) -> Expr:
    if terms.contains(predicate, "intrinsic"):
        return if_unknown
    tests = terms.subterms(predicate, COMPARISONS | {"overflows", "proves"})
    return any_of(
        builder.overflows(test) for test in tests if test.op in COMPARISONS and not terms.contains(test, "is")
    )


def certain(builder: ExprBuilder, term: Term, truth: bool = True) -> Expr:
    """An always defined condition on constants, under which the C++ condition comes out as `truth`."""
    op = term.op
    if op == "not":
        return certain(builder, term.args[0], not truth)
    if op in ("and", "or"):
        conjunction = (op == "and") == truth
        parts = []
        for operand in term.args:
            parts.append(certain(builder, operand, truth))
            if parts[-1] is (FALSE if conjunction else TRUE):
                break
        return all_of(parts) if conjunction else any_of(parts)
    if op == "is constant":
        return TRUE if truth and builder.is_literal(term.args[0]) else FALSE
    if op in _UNDECIDED or op == "proves" or (op == "predicate" and not truth):
        return FALSE
    try:
        if op == "predicate":
            with builder.within(folds=True):
                holds = certain(builder, term.args[0])
            return (
                holds if holds is FALSE else all_of([holds, negation(_overflow(builder, term.args[0], TRUE))])
            )
        value = builder.truth(term)
    except (Unsupported, LaneMismatch, NoMatch):
        return FALSE
    if not value.constant or value.expr.has_vectors:
        return FALSE
    return Scalarizer().holds(value.expr if truth else fold(negation(value.expr)))
