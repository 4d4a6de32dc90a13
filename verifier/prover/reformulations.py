"""The forms in which a query is put to a solver, in the order in which they are tried."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..ir.expr import FALSE, Expr, nodes, variables
from ..ir.types import INT
from ..semantics.bits import is_on_unbounded_bits
from ..semantics.division import OPERATORS as DIVISIONS
from .passes import Query
from .passes.abstraction import is_costly, without_products
from .passes.algebra import Algebra
from .passes.cases import is_nonlinear
from .passes.choices import choices, chosen_cases, conditions, with_equal_operands
from .passes.equalities import solve_equalities
from .passes.integers import as_integers
from .passes.lemmas import product_lemmas
from .passes.polynomial import TooLarge
from .passes.quotients import few_open_cases
from .passes.unbounded_bits import as_arithmetic
from .passes.words import as_bits, within_words

_BITWISE = frozenset({"bitand", "bitor", "bitxor", "popcount", "clz", "ctz", "shl", "shr"})


class Reformulation(NamedTuple):
    """Queries in place of one.

    If `complete`, one of them can be satisfied if the original can. If `exact`, the converse holds.
    """

    strategy: str
    cases: list[Query]
    exact: bool
    complete: bool = True


def reformulations(query: Query, effort: int, bits_first: bool = True) -> Iterator[Reformulation]:
    parts, is_quick = nodes(*query), effort == 0
    if any(map(is_on_unbounded_bits, parts)):
        yield from _as_arithmetic(query, is_quick, bits_first)
        if not is_quick and all(e.type.kind != "real" for e in parts):
            yield from _over_bits(query, floats=False)
        # Z3 unfolds these operators a bit at a time, which finds only what is near.
        if effort == 1:
            yield Reformulation("direct", [query], exact=False)
        return
    yield from _by_cases(query, parts, is_quick, bits_first)
    if not is_quick and any(e.op == "gcd" for e in parts):
        yield from _as_arithmetic(query, is_quick, bits_first)


def _as_arithmetic(query: Query, is_quick: bool, bits_first: bool) -> Iterator[Reformulation]:
    with suppress(TooLarge):
        arithmetic, exact = as_arithmetic(query)
        for each in _by_cases(arithmetic, nodes(*arithmetic), is_quick, bits_first):
            strategy = "algebra" if each.strategy in ("direct", "abstraction") else each.strategy
            yield each._replace(strategy=strategy, exact=exact and each.exact)


def _by_cases(
    query: Query, parts: Sequence[Expr], is_quick: bool, bits_first: bool
) -> Iterator[Reformulation]:
    floats = any(e.type.is_float for e in parts)
    if flags := choices(parts):
        cases = chosen_cases(query, flags)
        if floats or all(FALSE in case for case in cases):
            yield Reformulation("case split", cases, exact=True)
    if (is_quick and not floats) or not any(map(is_costly, parts)):
        yield from _whole(query, parts, is_quick, bits_first)
        return
    tests = conditions(parts)
    cases = [each for case in chosen_cases(query, tests) for each in with_equal_operands(case)]
    split = Reformulation("case split" if tests else "algebra", cases, exact=True)
    if not cases:
        yield split
    elif floats and len(cases) == 1:
        yield from _whole(cases[0], nodes(*cases[0]), is_quick, bits_first)
    else:
        yield from _whole(query, parts, is_quick, bits_first)
        if (tests or with_equal_operands(query) != [query]) and not is_quick:
            yield split


def _whole(query: Query, parts: Sequence[Expr], is_quick: bool, bits_first: bool) -> Iterator[Reformulation]:
    kinds = {e.type.kind for e in parts}
    wraps, floats = "i" in kinds or "u" in kinds, "f" in kinds or "bf" in kinds
    direct = Reformulation("direct", [query], exact=True)
    if "f" in kinds and not is_quick and sum(e.op in ("mul", "div") for e in parts) == 1:
        yield Reformulation("abstraction", [without_products(query)], exact=False)
    on_bits = floats or any(e.op in _BITWISE for e in parts)
    is_mixed = "int" in kinds and "real" not in kinds and (wraps or floats) and not is_quick
    if is_mixed and on_bits and bits_first:
        yield from _over_bits(query, floats)
    if wraps and "real" in kinds and not floats:
        with suppress(TooLarge):
            integers, exact = as_integers(query)
            yield Reformulation("algebra", [integers], exact)
    if floats or "real" in kinds or not (wraps or any(map(is_nonlinear, parts))):
        yield direct
    else:
        direct_first = bits_first and on_bits
        if direct_first:
            if (looser := without_products(query)) != query:
                yield Reformulation("abstraction", [looser], exact=False)
            yield direct
        with suppress(TooLarge):
            yield from _over_integers(*(as_integers(query) if wraps else (query, True)), is_quick)
        if not direct_first and not (is_quick and bits_first):
            yield direct
    if is_mixed and not on_bits and all(v.type != INT for v in variables(*query)):
        yield from _over_bits(query, floats)


def _over_bits(query: Query, floats: bool) -> Iterator[Reformulation]:
    yield Reformulation("bit widths", as_bits(query), exact=False)
    if floats and (narrow := within_words(query)) != query:
        yield Reformulation("bit widths", as_bits(narrow)[:1], exact=False, complete=False)


def _over_integers(query: Query, exact: bool, is_quick: bool) -> Iterator[Reformulation]:
    cases = solve_equalities(query)
    algebras = [Algebra(case) for case in cases]
    linear = not any(algebra.forms.products() for algebra in algebras)
    yield Reformulation("algebra", [algebra.linear for algebra in algebras], exact and linear)
    if linear:
        return
    near = _with_lemmas(algebras, new_products=0)
    yield Reformulation("product lemmas", near, exact=False)
    if is_quick:
        return
    nonlinear = [(*case, *a.forms.products()) for case, a in zip(near, algebras, strict=True)]
    yield Reformulation("product lemmas", _with_lemmas(algebras, new_products=2), exact=False)
    nested = [Algebra(case, nested=True) for case in cases]
    if any(len(a.quotients) > len(b.quotients) for a, b in zip(nested, algebras, strict=True)):
        yield Reformulation("nested quotients", _with_lemmas(nested, new_products=0), exact=False)
    yield Reformulation("nonlinear algebra", nonlinear, exact)
    if any(map(_is_nested_quotient, nodes(*query))):
        flat = [Algebra(case) for case in few_open_cases(query)]
        for new_products in (0, 2):
            yield Reformulation("normal forms", _with_lemmas(flat, new_products), exact=False)


def _with_lemmas(algebras: Sequence[Algebra], new_products: int) -> list[Query]:
    return [(*algebra.linear, *product_lemmas(algebra, new_products)) for algebra in algebras]


def _is_nested_quotient(e: Expr) -> bool:
    return e.op in DIVISIONS and is_nonlinear(e) and any(x.op in DIVISIONS for x in nodes(e.args[0]))
