"""Linear facts about products, which let a linear solver finish most nonlinear proofs.

Each lemma multiplies a comparison by a factor: from d >= 1 and t >= 1 follows d * t >= d + t - 1.
"""

from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

from ...ir.expr import FALSE, Expr, all_of, implies
from .algebra import Algebra
from .linear import LinearForms
from .polynomial import ONE, Polynomial, TooLarge

_MAX_LEMMAS = 300
_MAX_MULTIPLES = 8
# The lanes of a long vector make millions, and no budget counts this work.
_MAX_CANDIDATES = 200_000


def product_lemmas(algebra: Algebra, new_products: int) -> list[Expr]:
    """The lemmas that each bring in at most `new_products` products that the query lacks."""
    forms = algebra.forms
    present = set(forms.monomials)
    products = [monomial for monomial in forms.monomials if len(monomial) > 1]
    factors = dict.fromkeys(divisor for _, divisor in algebra.quotients if divisor.degree)
    factors.update(dict.fromkeys(Polynomial([((atom,), 1)]) for monomial in products for atom in monomial))
    if len(factors) * (len(forms.compared) + len(algebra.quotients) ** 2) > _MAX_CANDIDATES:
        raise TooLarge
    terms = dict(forms.compared)
    terms.update(
        dict.fromkeys(Polynomial([(m[:k] + m[k + 1 :], 1)]) for m in products for k in range(len(m)))
    )
    for ((_, d), p), ((_, e), q) in combinations(algebra.quotients.items(), 2):
        if d == e:
            terms.update(dict.fromkeys([p - q, p + q, p + q + ONE]))
    if new_products:
        for d in list(factors):
            multiples = dict.fromkeys(t for p in forms.compared if (t := p.divide(d)[0]).degree)
            for p, q in combinations(list(multiples)[:_MAX_MULTIPLES], 2):
                terms.update(dict.fromkeys(t for t in (p - q, p + q) if t.degree))

    chosen: dict[frozenset[Polynomial], tuple[int, Polynomial, Polynomial]] = {}
    for d in factors:
        for t in terms:
            missing = {tuple(sorted(m + n)) for m, _ in d.terms for n, _ in t.terms if m or n} - present
            if len(missing) <= new_products and len(missing) < len(d.terms) * len(t.terms):
                chosen.setdefault(frozenset((d, t)), (len(missing), d, t))
    ranked = sorted(chosen.values(), key=lambda entry: entry[0])[:_MAX_LEMMAS]
    compared = dict(forms.compared)
    # Each factor meets many others.
    signs = cache(partial(_signs, forms))
    lemmas = [lemma for _, d, t in ranked for lemma in _lemmas(forms, d * t, signs(d), signs(t))]
    # The lemmas' own comparisons would swamp a later round.
    forms.compared = compared
    return lemmas


class _Signs(NamedTuple):
    zero: Expr
    # Each sign that it may have, with the polynomial times that sign, and the test that this is positive.
    others: list[tuple[int, Polynomial, Expr]]


def _signs(forms: LinearForms, p: Polynomial) -> _Signs:
    zero = forms.zero(p)
    tests = [(sign, signed, forms.positive(signed)) for sign, signed in ((1, p), (-1, -p))]
    return _Signs(zero, [each for each in tests if each[2] is not FALSE])


def _lemmas(forms: LinearForms, product: Polynomial, d: _Signs, t: _Signs) -> list[Expr]:
    lemmas = [implies(zero, forms.zero(product)) for zero in (d.zero, t.zero) if zero is not FALSE]
    signed = {1: product, -1: -product}
    for a_sign, a, a_positive in d.others:
        for b_sign, b, b_positive in t.others:
            excess = (signed[a_sign * b_sign] - (a + b)).plus(1)
            lemmas.append(implies(all_of([a_positive, b_positive]), forms.non_negative(excess)))
    return lemmas
