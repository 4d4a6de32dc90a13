"""Makes one circuit of two that multiply or divide in different ways, from the inputs up.

Costly products and quotients become arbitrary values. Where the solver shows that the premises of a lemma
hold, the nodes that it equates become one. Any other lemma is kept as a fact.
"""

from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import combinations
from operator import itemgetter

from ..ir.expr import (
    TRUE,
    Expr,
    all_of,
    apply,
    cast,
    implies,
    literal,
    negation,
    nodes,
    rebuilder,
    variable,
)
from ..ir.types import Type
from ..semantics.evaluate import fold
from .passes import Query, query_of
from .passes.counterparts import Counterparts, is_product_or_quotient
from .passes.divisions import exact_quotients, folded, same_division, size_of, total
from .passes.views import LIMB, SAMPLES, Claim, Lemma
from .passes.word_algebra import DIVISIONS

_CHEAP_BITS, _CHEAP_TERMS = 8, 4
_MAX_PRODUCTS = 200

# Whether it finds that a query has no solution.
Refuter = Callable[[Query], bool]


def _is_costly(e: Expr) -> bool:
    if not is_product_or_quotient(e) or e.type.bits <= _CHEAP_BITS:
        return False
    if e.op in DIVISIONS:
        return e.args[1].op != "lit" or abs(e.args[1].value).bit_count() > 1
    factors = [abs(Type("i", e.type.bits).wrap(arg.value)) for arg in e.args if arg.op == "lit"]
    return all(factor.bit_count() > _CHEAP_TERMS for factor in factors)


def swept(
    query: Query, is_impossible: Refuter, with_twins: Refuter | None = None, samples: int = SAMPLES
) -> Query | None:
    """A query that has a solution if this one has. None unless it is about bit-vectors, and may gain.

    `with_twins` judges whether any other nodes that look alike can differ.
    """
    parts = nodes(*query)
    count = sum(is_product_or_quotient(e) and e.type.bits > _CHEAP_BITS for e in parts)
    if count > _MAX_PRODUCTS or any(not e.type.wraps and e.type.kind != "bool" for e in parts):
        return None
    if not count and not with_twins:
        return None
    plain, steps, counterparts = _prepared(query, samples)
    twins = counterparts.twins() if with_twins else []
    if not count and not twins:
        return None
    sweep = _Sweep(plain)
    for _, step in sorted([*steps, *((claim.node.depth, claim) for claim in twins)], key=itemgetter(0)):
        if isinstance(step, Lemma):
            sweep.apply(step, is_impossible)
        else:
            sweep.attempt(step, with_twins or is_impossible)
    return sweep.rebuilt(*sweep.facts)


def _plain(e: Expr) -> Expr:
    if e.op == "same" and e.args[0] is e.args[1]:
        return TRUE
    return e.args[1] if e.op == "require" else fold(e)


def _left_side(query: Query) -> list[Expr]:
    """A guess at it: what is given, and the first side of each comparison of the two."""
    roots = []
    for fact in query:
        sides = [e.args[0] for e in nodes(fact) if e.op == "same"]
        roots += sides if sides or fact is query[-1] else [fact]
    return nodes(*roots)


@lru_cache(maxsize=16)
def _prepared(query: Query, samples: int) -> tuple[Query, list[tuple[int, Lemma | Claim]], Counterparts]:
    """The query without `require`, and lemmas and guesses about it, each with its depth."""
    query = query_of(map(rebuilder(_plain, {}), query))
    left = set(_left_side(query))
    divisions = [e for e in nodes(*query) if e.op in DIVISIONS]
    restated = list(exact_quotients(divisions))
    if not any(e.op == "mul" and e.type.bits > 2 * LIMB and e not in left for e in nodes(*query)):
        restated += filter(None, (folded(e) for e in divisions if e in left))
    added = [lemma.conclusion.value for lemma in restated]
    counterparts = Counterparts(nodes(*query, *added), left.union(nodes(*added)), samples)
    in_order = sorted(divisions, key=lambda e: e not in left)
    pairs = [same_division(a, b) for a, b in combinations(in_order, 2) if a.op == b.op and a in left]
    steps: list[Lemma | Claim] = [*restated, *filter(counterparts.may_apply, pairs), *counterparts.lemmas()]
    steps += counterparts.guesses()

    def depth(step: Lemma | Claim) -> int:
        node = (step.conclusion if isinstance(step, Lemma) else step).node
        return 0 if node in left and node.op == "mul" else node.depth

    costly = [e for e in nodes(*query) if _is_costly(e) and e in left]
    sizes = [counterparts.size_of(e) if e.op == "mul" else size_of(e) for e in costly]
    return query_of([*sizes, *query]), [(depth(step), step) for step in steps], counterparts


class _Sweep:
    """Facts and claims are about the nodes of the query. `rebuilt` puts in what stands for them."""

    def __init__(self, query: Query) -> None:
        self.facts = list(query)
        # These compare the two sides, and so are large.
        self._goals = {*query[-1:], *(fact for fact in query if any(e.op == "same" for e in nodes(fact)))}
        # The value of the low bits of some nodes.
        self._merged: dict[Expr, Expr] = {}
        self._arbitrary: dict[tuple[str, Type, Collection[Expr]], Expr] = {}
        self._rebuilt: dict[Expr, Expr] = {}
        self._tried: dict[Claim, bool] = {}
        self._products: dict[Expr, list[Expr]] = {}

    def _operands(self, e: Expr) -> tuple[Expr, ...]:
        value = self._merged.get(e)
        if value is None:
            return e.args
        return (value,) if value.type.bits == e.type.bits else (*e.args, value)

    def _current(self, root: Expr) -> Expr:
        done = self._rebuilt
        for e in nodes(root, operands=self._operands, outside=done):
            low = done[self._merged[e]] if e in self._merged else None
            if low and low.type.bits == e.type.bits:
                done[e] = _converted(e.type, low)
                continue
            done[e] = self._abstracted(e.with_args(tuple([done[arg] for arg in e.args])))
            if low:
                high = apply("bitand", done[e], literal(e.type.wrap(-1 << low.type.bits), e.type))
                done[e] = apply("bitor", high, cast(e.type, low))
        return done[root]

    def _abstracted(self, e: Expr) -> Expr:
        if e.op == "cast" and e.type.wraps:
            return _converted(e.type, e.args[0])
        if e.op in ("eq", "same") and e.args[0] is e.args[1]:
            return TRUE
        if not _is_costly(e):
            return fold(total(e) if e.op in DIVISIONS else e)
        key = e.op, e.type, frozenset(e.args) if e.op == "mul" else e.args
        return self._arbitrary.setdefault(key, variable(f"arbitrary {len(self._arbitrary)}", e.type))

    def rebuilt(self, *facts: Expr) -> Query:
        return query_of(map(self._current, facts))

    def apply(self, lemma: Lemma, is_impossible: Refuter) -> None:
        if all(self.attempt(premise, is_impossible) for premise in lemma.premises):
            self._merge(lemma.conclusion)
        else:
            self.facts.append(implies(all_of(p.holds() for p in lemma.premises), lemma.conclusion.holds()))

    def attempt(self, claim: Claim, is_impossible: Refuter) -> bool:
        """Merges its two sides, if it holds in every solution."""
        if claim not in self._tried:
            is_plain = self._current(claim.holds()) is TRUE
            self._tried[claim] = is_plain or is_impossible(self._denial(claim))
            if self._tried[claim] and not is_plain:
                self._merge(claim)
        return self._tried[claim]

    def _denial(self, claim: Claim) -> Query:
        # Facts about later products seldom help, and are the largest.
        earlier = set(nodes(*claim))
        given = [fact for fact in self.facts if fact not in self._goals]
        near = [fact for fact in given if earlier.issuperset(self._last_products(fact))]
        return self.rebuilt(*near, negation(claim.holds()))

    def _last_products(self, fact: Expr) -> list[Expr]:
        if fact not in self._products:
            parts = nodes(fact, operands=lambda e: () if _is_costly(e) else e.args)
            self._products[fact] = list(filter(_is_costly, parts))
        return self._products[fact]

    def _merge(self, claim: Claim) -> None:
        node, value = claim
        if not node.args or node in self._merged or node in nodes(value, operands=self._operands):
            self.facts.append(claim.holds())
        else:
            self._merged[node] = value
            self._rebuilt.clear()


def _converted(type: Type, x: Expr) -> Expr:
    """Without the casts in between that change nothing."""
    while x.op == "cast" and x.type.wraps and x.args[0].type.wraps and x.type.bits >= type.bits:
        x = x.args[0]
    return fold(cast(type, x))
