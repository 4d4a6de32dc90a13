"""Whether some equations between integers make one term a multiple of another."""

from collections.abc import Iterable
from itertools import combinations

from .polynomial import ZERO, Monomial, Polynomial

_MAX_PAIRS = 40
_MAX_REDUCTIONS = 200


def is_combination(p: Polynomial, zeros: Iterable[Polynomial]) -> bool:
    """Whether p is found to be a sum of multiples of the zeros. Raises TooLarge."""
    left = [each for each in zeros if each.terms]
    while p.terms and (solution := _solution(left)):
        p, *left = (_substituted(each, *solution) for each in (p, *left))
        left = [each for each in left if each.terms]
    basis = [each for each in map(_monic, left) if each]
    pairs = list(combinations(basis, 2))
    for a, b in (pairs[k] for k in range(_MAX_PAIRS) if k < len(pairs)):
        if not _reduced(p, basis).terms:
            break
        if new := _monic(_reduced(_without_leads(a, b), basis)):
            pairs += [(old, new) for old in basis]
            basis.append(new)
    return not _reduced(p, basis).terms


def _solution(zeros: list[Polynomial]) -> tuple[int, Polynomial] | None:
    """An atom that one of them gives. The shortest comes first, since it makes the others no longer."""
    for zero in sorted(zeros, key=lambda each: (len(each.terms), each.degree)):
        for monomial, size in zero.terms:
            if len(monomial) == abs(size) == 1 and sum(monomial[0] in m for m, _ in zero.terms) == 1:
                return monomial[0], Polynomial([(m, -c * size) for m, c in zero.terms if m != monomial])
    return None


def _substituted(p: Polynomial, atom: int, value: Polynomial) -> Polynomial:
    found = Polynomial([term for term in p.terms if atom not in term[0]])
    for monomial, size in p.terms:
        if atom in monomial:
            term = Polynomial([(tuple(each for each in monomial if each != atom), size)])
            for _ in range(monomial.count(atom)):
                term = term * value
            found = found + term
    return found


def _monic(p: Polynomial) -> Polynomial | None:
    return None if not p.terms or abs(p.leading) != 1 else p if p.leading == 1 else -p


def _lacking(wanted: Monomial, had: Monomial) -> Monomial:
    rest = list(wanted)
    for atom in had:
        if atom in rest:
            rest.remove(atom)
    return tuple(rest)


def _without_leads(a: Polynomial, b: Polynomial) -> Polynomial:
    m, n = a.terms[-1][0], b.terms[-1][0]
    if _lacking(m, n) == m:
        return ZERO
    return a * Polynomial([(_lacking(n, m), 1)]) - b * Polynomial([(_lacking(m, n), 1)])


def _reduced(p: Polynomial, basis: list[Polynomial]) -> Polynomial:
    for _ in range(_MAX_REDUCTIONS):
        before = p
        for each in basis:
            p = p.divide(each)[1]
        if p == before:
            break
    return p
