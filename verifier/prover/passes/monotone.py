"""Makes a query linear: each product, quotient and other hard operation becomes a variable with lemmas.

The lemmas give its sign and size, and order it against other operations of its kind.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise, permutations, product

from ...ir.expr import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    apply,
    between,
    implies,
    literal,
    negation,
    variable,
    variables,
)
from ...ir.types import BOOL, INT, MAX_BITS
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.division import REMAINDERS
from ...semantics.evaluate import fold
from . import Query, query_of

_ZERO, _ONE = literal(0), literal(1)
_MAX_PAIRS = 150
EUCLIDEAN = ("gcd", "bezout")


def _apply(op: str, *args: Expr) -> Expr:
    return fold(apply(op, *args))


def _le(*chain: Expr) -> Expr:
    return all_of(_apply("le", a, b) for a, b in pairwise(chain))


def _eq(a: Expr, b: Expr) -> Expr:
    return _apply("eq", a, b)


def _neg(x: Expr) -> Expr:
    return _apply("neg", x)


def _if(premises: list[Expr], *conclusions: Expr) -> Expr:
    return implies(all_of(premises), all_of(conclusions))


def is_hard(e: Expr) -> bool:
    """Whether a linear solver cannot take the node, whatever its operands are."""
    if e.op == "mul":
        return all(arg.op != "lit" for arg in e.args)
    if e.op == "cast":
        return e.args[0].op != "var" or not e.args[0].type.wraps
    return e.op in EUCLIDEAN or (e.op in DIVISIONS and (e.args[1].op != "lit" or not e.args[1].value))


def product_lemmas(a: Expr, b: Expr, p: Expr) -> Iterator[Expr]:
    for x, y in ((a, b), (b, a)):
        yield _if([_eq(x, _ZERO)], _eq(p, _ZERO))
        for size, signed in ((x, p), (_neg(x), _neg(p))):
            yield _if([_eq(size, _ONE)], _eq(signed, y))
            yield _if(
                [_le(_ONE, size), _le(_ONE, y)], _le(_apply("add", size, y), _apply("add", signed, _ONE))
            )
    yield _if([_le(a, _ZERO), _le(b, _ZERO)], _le(_ZERO, p))
    minus = _neg(_ONE)
    yield _if([_le(a, minus), _le(b, minus)], _le(_neg(_apply("add", a, b)), _apply("add", p, _ONE)))


def product_order(first: tuple[Expr, ...], second: tuple[Expr, ...]) -> Iterator[Expr]:
    (x, y, p), (a, b, q) = first, second
    ways = (
        [_le(_ZERO, x, a), _le(_ZERO, y, b)],
        [_le(a, x, _ZERO), _le(b, y, _ZERO)],
        [_le(_ZERO, a, x), _le(y, b, _ZERO)],
        [_le(x, a, _ZERO), _le(_ZERO, b, y)],
    )
    yield implies(any_of(map(all_of, ways)), _le(p, q))


def _ceiling(quotient: Expr, remainder: Expr) -> Expr:
    return apply("select", _eq(remainder, _ZERO), quotient, apply("add", quotient, _ONE))


def division_lemmas(a: Expr, b: Expr, q: Expr, r: Expr) -> Iterator[Expr]:
    """`q` is rounded down, and `r` is its remainder."""
    for n, d, rest in ((a, b, r), (_neg(a), _neg(b), _neg(r))):
        positive = _le(_ONE, d)
        yield _if([positive], _le(_ZERO, rest, _apply("sub", d, _ONE)))
        yield _if([_eq(d, _ONE)], _eq(q, n))
        yield _if([positive, _le(_ZERO, n), _apply("lt", n, d)], _eq(q, _ZERO), _eq(rest, n))
        wraps = [positive, _le(_neg(d), n), _apply("lt", n, _ZERO)]
        yield _if(wraps, _eq(q, _neg(_ONE)), _eq(rest, _apply("add", n, d)))
        # The quotient times the divisor is n - rest.
        multiple, more = _apply("sub", n, rest), _apply("sub", d, _ONE)
        yield _if([positive, _le(d, n)], _le(_ONE, q, _apply("sub", multiple, more)))
        yield _if([positive, _apply("lt", n, _neg(d))], _le(_apply("add", multiple, more), q, literal(-2)))
        yield _if([positive, _le(n, _ZERO)], _le(n, q))
        yield _if([_le(literal(2), d), _le(_ZERO, n)], _le(apply("add", q, q), n))


def division_order(first: tuple[Expr, ...], second: tuple[Expr, ...]) -> Iterator[Expr]:
    (x, y, p, r), (a, b, q, s) = first, second

    def is_below(x: Expr, y: Expr, a: Expr, b: Expr) -> Expr:
        ways = all_of([_le(_ZERO, a), _le(_ONE, b, y)]), all_of([_le(x, _ZERO), _le(_ONE, y, b)])
        return all_of([_le(x, a), any_of(ways)])

    below = any_of([is_below(x, y, a, b), is_below(*map(_neg, (x, y, a, b)))])
    yield _if([below], _le(p, q), _le(_ceiling(p, r), _ceiling(q, s)))
    same = [_eq(y, b), negation(_eq(y, _ZERO)), _eq(p, q)]
    yield _if(same, _eq(_apply("sub", x, r), _apply("sub", a, s)))


def product_and_division(u: Expr, p: Expr, n: Expr, d: Expr, q: Expr, r: Expr) -> Iterator[Expr]:
    """`p` is u * d. Code tests whether it would overflow by comparing u with n / d."""
    yield _if([negation(_eq(d, _ZERO)), _eq(u, q)], _eq(p, _apply("sub", n, r)))
    for sign, low, high in ((_le(_ONE, d), p, n), (_le(d, _neg(_ONE)), n, p)):
        yield _if([sign], _eq(_le(u, q), _le(low, high)), _eq(_le(_ceiling(q, r), u), _le(high, low)))


def gcd_lemmas(a: Expr, b: Expr, g: Expr) -> Iterator[Expr]:
    yield _le(_ZERO, g)
    for x, y in ((a, b), (b, a)):
        yield _if([_eq(x, _ZERO)], _eq(g, _apply("abs", y)))
        yield _if([negation(_eq(x, _ZERO))], _le(_ONE, g, _apply("abs", x)))


def bezout_lemmas(a: Expr, b: Expr, u: Expr) -> Iterator[Expr]:
    most = _apply("max", _apply("abs", b), _ONE)
    yield _le(_neg(most), u, most)
    yield _if([_eq(b, _ZERO), _le(_ZERO, a)], _eq(u, _ONE))


def bit_lemmas(op: str, a: Expr, b: Expr, r: Expr) -> Iterator[Expr]:
    a_up, b_up = _le(_ZERO, a), _le(_ZERO, b)
    if op == "bitxor":
        yield _eq(_le(_ZERO, r), _eq(a_up, b_up))
        yield _if([a_up, b_up], _le(r, _apply("add", a, b)))
        return
    if op == "bitor":
        # The sum of the two is that of their `&` and their `|`.
        r = _apply("sub", _apply("add", a, b), r)
    for x, x_up, y_up in ((a, a_up, b_up), (b, b_up, a_up)):
        yield _if([x_up], _le(_ZERO, r, x))
        yield _if([negation(y_up)], _le(r, x))
    yield _if([negation(a_up), negation(b_up)], _le(_apply("add", _apply("add", a, b), _ONE), r))


class Monotone:
    """Names stay the same from one query to the next, so that what is learnt of one serves the others."""

    def __init__(self) -> None:
        self._done: dict[Expr, Expr] = {}
        self._names: dict[object, Expr] = {}
        # The lemmas of each variable that stands for an operation.
        self._lemmas: dict[Expr, list[Expr]] = {}
        self._products: dict[Expr, tuple[Expr, ...]] = {}
        self._divisions: dict[Expr, tuple[Expr, ...]] = {}
        self._gcds: dict[Expr, tuple[Expr, Expr]] = {}
        self._sources: dict[Expr, frozenset[str]] = {}

    def __call__(self, e: Expr) -> Expr:
        if e not in self._done:
            self._done[e] = self._linear(e)
        return self._done[e]

    def _name(self, key: object, e: Expr) -> Expr:
        if key not in self._names:
            name = self._names[key] = variable(
                f"operation {len(self._names)}", BOOL if e.type == BOOL else INT
            )
            self._sources[name] = frozenset(v.value for v in variables(e))
            self._lemmas[name] = []
        return self._names[key]

    def _linear(self, e: Expr) -> Expr:
        if e.op == "cast" and not is_hard(e) and e.type == INT:
            return variable(e.args[0].value, INT)
        if any(x.type not in (INT, BOOL) for x in (e, *e.args)) or e.op == "cast":
            return self._opaque(e)
        args = tuple([self(arg) for arg in e.args])
        if e.op == "require":
            return args[1]
        if e.op == "pow2":
            return _apply("select", between(0, args[0], MAX_BITS), _apply("pow2", *args), _ONE)
        if not is_hard(e.with_args(args)):
            return fold(e.with_args(args))
        if e.op in DIVISIONS:
            return self._divided(e, *args)
        name = self._name((e.op, args if e.op == "bezout" else frozenset(args)), e)
        a, b = args
        if not self._lemmas[name]:
            self._lemmas[name] += {"gcd": gcd_lemmas, "bezout": bezout_lemmas, "mul": product_lemmas}[e.op](
                a, b, name
            )
            if e.op == "gcd":
                self._gcds[name] = a, b
            elif e.op == "mul":
                self._products[name] = a, b, name
        return name

    def _opaque(self, e: Expr) -> Expr:
        name = self._name(e, e)
        inner = e.args[0] if e.op == "cast" else e
        if e.type == INT and inner.type.wraps:
            self._lemmas[name].append(between(inner.type.lowest, name, inner.type.highest))
            if inner.op in ("bitand", "bitor", "bitxor"):
                a, b = (self(fold(Expr("cast", INT, (arg,)))) for arg in inner.args)
                self._lemmas[name] += bit_lemmas(inner.op, a, b, name)
        return name

    def _divided(self, e: Expr, a: Expr, b: Expr) -> Expr:
        q, r = self._name(("quotient", a, b), e), self._name(("remainder", a, b), e)
        if q not in self._divisions:
            self._divisions[q] = a, b, q, r
            self._lemmas[q] = self._lemmas[r] = list(division_lemmas(a, b, q, r))
        is_negative = _apply("lt", b, _ZERO)
        rounds_up = {
            "floor": FALSE,
            "ceil": TRUE,
            "trunc": _apply("ne", _apply("lt", a, _ZERO), is_negative),
        }.get(e.op[:-3], is_negative)
        rounds_up = all_of([rounds_up, negation(_eq(r, _ZERO))])
        floor, other = (r, apply("sub", r, b)) if e.op in REMAINDERS else (q, apply("add", q, _ONE))
        result = _apply("select", rounds_up, other, floor)
        return _apply("select", _eq(b, _ZERO), _ZERO, result) if e.op.startswith("total") else result

    def lemmas_of(self, linear: Expr) -> list[Expr]:
        return [lemma for v in variables(linear) for lemma in self._lemmas.get(v, ())]

    def query(self, query: Query) -> Query:
        """It has a solution if the query has."""
        facts = [self(fact) for fact in query]
        typed = [v for v in variables(*query) if v.type.wraps]
        facts += [between(v.type.lowest, variable(v.value, INT), v.type.highest) for v in typed]
        names: dict[Expr, None] = {}
        while new := [v for v in variables(*facts) if v in self._lemmas and v not in names]:
            names |= dict.fromkeys(new)
            facts += [lemma for name in new for lemma in self._lemmas[name]]
        return query_of([*facts, *self._relations(list(names))])

    def _relations(self, names: list[Expr]) -> Iterator[Expr]:
        products = [self._products[name] for name in names if name in self._products]
        divisions = [self._divisions[name] for name in names if name in self._divisions]
        for listed, order in ((products, product_order), (divisions, division_order)):
            # An operation on values is compared with those on bounds, and they share no variable.
            pairs = [
                (a, b)
                for a, b in permutations(listed, 2)
                if len(listed) <= 3 or self._sources[a[2]].isdisjoint(self._sources[b[2]])
            ]
            yield from (lemma for pair in pairs[:_MAX_PAIRS] for lemma in order(*pair))
        for (a, b, p), division in product(products, divisions):
            for u, d in ((a, b), (b, a)):
                if d is division[1]:
                    yield from product_and_division(u, p, *division)
        gcds = [(*self._gcds[name], name) for name in names if name in self._gcds]
        for (a, b, g), (x, y, h) in combinations(gcds, 2):
            sizes = [_apply("abs", each) for each in (a, b, x, y)]
            for other in (sizes[2:], sizes[:1:-1]):
                yield _if([_eq(sizes[0], other[0]), _eq(sizes[1], other[1])], _eq(g, h))
        for (a, b, g), (n, d, _, r) in product(gcds, divisions):
            if {a, b} == {n, d}:
                divides = [negation(_eq(d, _ZERO)), _eq(r, _ZERO)]
                yield _if(divides, _eq(g, _apply("abs", d)))
                for x, y, h in gcds:
                    for same, rest in ((x, y), (y, x)) if h is not g else ():
                        is_remainder = any_of([_eq(rest, r), _eq(rest, _apply("sub", r, d))])
                        yield _if([divides[0], _eq(same, d), is_remainder], _eq(g, h))
