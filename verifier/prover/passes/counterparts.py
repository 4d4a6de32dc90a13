"""Lemmas that tie a product or a quotient to other arithmetic that computes it: in halves, by shifts, or by
a reciprocal. With them a solver may take both for arbitrary values.

Simulation suggests a lemma, and `word_algebra` proves it.
"""

import itertools
import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from ...ir.expr import Expr, all_of, apply, cast, implies, literal, nodes
from ...ir.types import Type
from .floors import Floors, Span, is_multiple, times
from .polynomial import Polynomial, TooLarge
from .views import LIMB, SAMPLES, Claim, Lemma, Simulation, View, field
from .word_algebra import DIVISIONS, WordAlgebra, is_arithmetic

_LINEAR = ("add", "sub", "neg", "shl", "shr", "bitand", "bitnot", "bitxor")
_MAX_TARGETS, _MAX_OPERANDS = 10, 4
# For all the proofs about one query, and for each.
_MAX_STEPS, _MAX_STEPS_EACH = 12_000, 3_000
_DEPTHS = (0, 1, 2)

# From a width to the spans of the limbs, in cases that together hold every number modulo 2 to that width.
Cases = Callable[[int], list[list[Span]]]


def is_product_or_quotient(e: Expr) -> bool:
    return e.type.wraps and (e.op == "mul" or e.op in DIVISIONS)


def _operands(anchor: Expr, core: Expr, depth: int) -> list[Expr]:
    """Where to stop reading `anchor`: at the operands of `core`, or `depth` operations below them."""

    def below(e: Expr, depth: int) -> list[Expr]:
        if e.op == "lit":
            return []
        if e.op == "cast" and e.args[0].type.wraps and (depth or e.args[0].type.bits <= e.type.bits):
            return below(e.args[0], depth)
        if core in nodes(e):
            return [x for arg in e.args for x in below(arg, depth)]
        if depth and is_arithmetic(e) and e.op in (*_LINEAR, "mul"):
            return [x for arg in e.args for x in below(arg, depth - 1)]
        return [e]

    return list(dict.fromkeys(below(anchor, depth)))


def _unsigned(bits: int) -> list[list[Span]]:
    return [[(0, (1 << min(LIMB, bits - low)) - 1) for low in range(0, bits, LIMB)]]


def _signed(bits: int) -> list[list[Span]]:
    *lower, (_, top) = _unsigned(bits)[0]
    return [[*lower, (-(top // 2) - 1, top // 2)]]


def _by_sign(bits: int) -> list[list[Span]]:
    """A negative number, a positive one by its highest limb that is set, and zero."""
    *lower, (bottom, top) = _signed(bits)[0]
    spans, zeros = [*lower, (0, top)], [(0, 0)] * (len(lower) + 1)
    positive = [[*spans[:k], (1, high), *zeros[k + 1 :]] for k, (_, high) in enumerate(spans) if high]
    return [[*lower, (bottom, -1)], *positive, zeros]


def _proved(
    target: View, cuts: Mapping[Expr, View], cases_of: Cases, seen: Simulation, allowance: Iterator[object]
) -> Lemma | None:
    """The lemma that the claim of `target` follows from those of `cuts`, if it does."""
    wholes = list(dict.fromkeys(cut.whole for cut in cuts.values()))
    cases = [cases_of(x.type.bits) for x in wholes]
    premises: dict[Claim, None] = {}
    for case in itertools.product(*cases):
        floors = Floors(allowance)
        limbs: dict[Expr, Polynomial] = {}
        values = dict.fromkeys(wholes, Polynomial())
        for whole, spans in zip(wholes, case, strict=True):
            for k, span in enumerate(spans):
                # One register may be a half of two operands.
                limb = field(whole, LIMB * k, min(LIMB, whole.type.bits - LIMB * k))
                twin = next(
                    (other for other in limbs if cases_of is _unsigned and seen.are_alike(limb, other)), None
                )
                premises |= dict.fromkeys([Claim(limb, twin)] if twin else [])
                limbs[limb] = limbs[twin] if twin else floors.atom(*span)
                values[whole] += times(limbs[limb], 1 << LIMB * k)
        algebra = WordAlgebra(floors)
        for node, cut in cuts.items():
            above = floors.atom(0, (1 << node.type.bits - cut.width) - 1)
            algebra.given[node] = _seen(algebra, floors, values[cut.whole], cut) + times(
                above, 1 << cut.width
            )
        # First, so that its divisions are expected.
        wanted = _seen(algebra, floors, algebra.congruent(target.whole), target)
        if not is_multiple(algebra.congruent(target.node) - wanted, 1 << target.width):
            return None
        premises |= dict.fromkeys(cuts[node].claim() for node in algebra.used())
    return Lemma(tuple(premises), target.claim())


def _seen(algebra: WordAlgebra, floors: Floors, whole: Polynomial, view: View) -> Polynomial:
    return algebra.wrapped(floors.floor(whole, 1 << view.low), Type(view.extension or "u", view.bits))


class Counterparts:
    """`parts` are the nodes of a query, operands first. Those not on the `left` are to be explained."""

    def __init__(self, parts: Sequence[Expr], left: Container[Expr], samples: int = SAMPLES) -> None:
        self._parts, self._left, self._samples = parts, left, samples
        self._users: dict[Expr, list[Expr]] = {}
        for e in parts:
            for arg in e.args if e in left else ():
                self._users.setdefault(arg, []).append(e)
        # For each node, the lemma that says most of it.
        self._found: dict[Expr, Lemma] = {}
        # The products that such lemmas are about, and the nodes that they cover.
        self._explained: set[Expr] = set()
        self._inside: set[Expr] = set()
        self._allowance = iter(range(_MAX_STEPS))

    @cached_property
    def _simulation(self) -> Simulation:
        return Simulation(self._parts, self._samples)

    def may_apply(self, lemma: Lemma) -> bool:
        return self._simulation.ever_holds(all_of(premise.holds() for premise in lemma.premises))

    def size_of(self, product: Expr) -> Expr:
        """What a compiler knows of its first and last bits."""
        type, one = Type("u", product.type.bits), literal(1, Type("u", product.type.bits))
        factors = [cast(type, x) for x in product.args]
        zeros = [apply("bitand", apply("sub", x, one), apply("bitnot", x)) for x in factors]
        is_even = apply("eq", apply("bitand", cast(type, product), apply("bitor", *zeros)), literal(0, type))
        narrow = list(map(self._simulation.narrowest, product.args))
        kind = "i" if any(each.kind == "i" for each in narrow) else "u"
        if (bits := sum(each.bits for each in narrow)) >= type.bits:
            return is_even
        pairs = [*zip(product.args, narrow, strict=True), (product, Type(kind, bits))]
        *premises, fits = (View(x, x, 0, each.bits, each.kind).claim().holds() for x, each in pairs)
        return all_of([is_even, implies(all_of(premises), fits)])

    def guesses(self) -> Iterator[Claim]:
        """A choice between a short division and a long one is a division whichever way it goes."""
        divisions = [e for e in self._parts if e.op in DIVISIONS and e in self._left]
        for e in self._parts:
            is_choice = e.op == "select" and all(_uncast(arm).op in DIVISIONS for arm in e.args[1:])
            for division in divisions if is_choice and e not in self._left else ():
                claim = View(e, division, 0, min(e.type.bits, division.type.bits), division.type.kind).claim()
                if division.op == _uncast(e.args[1]).op and self._simulation.mostly_holds(claim.holds()):
                    yield claim

    def twins(self) -> list[Claim]:
        return [view.claim() for view in self._simulation.twins(self._left) if view.node not in self._inside]

    def lemmas(self) -> list[Lemma]:
        cores = [e for e in self._parts if is_product_or_quotient(e) and is_arithmetic(e) and e in self._left]
        shared = {arg for e in self._parts if e not in self._left for arg in e.args}
        for core in sorted(cores, key=lambda e: e.type.bits):
            is_repeated = (
                core in self._found and self._found[core].conclusion.value.type.bits == core.type.bits
            )
            if is_repeated or self._explain(core, core, _DEPTHS[:1]) or core in shared:
                continue
            for anchor in self._around(core):
                self._explain(anchor, core, _DEPTHS)
        return [*self._found.values(), *self._plain_products(cores)]

    def _plain_products(self, cores: Sequence[Expr]) -> Iterator[Lemma]:
        """For a product that varies too little to be recognised: its low bits follow from its factors'."""
        for e in self._parts:
            for core in cores if e.op == "mul" and e not in self._left and e not in self._inside else ():
                low = Type("u", min(e.type.bits, core.type.bits))
                for factors in (core.args, core.args[::-1]) if core.op == "mul" else ():
                    premises = tuple(Claim(a, cast(low, b)) for a, b in zip(e.args, factors, strict=True))
                    if core not in self._explained and all(
                        self._simulation.mostly_holds(p.holds()) for p in premises
                    ):
                        yield Lemma(premises, Claim(e, cast(low, core)))

    def _around(self, core: Expr) -> list[Expr]:
        """A compiler may have merged it with the arithmetic that uses it."""
        found = {core: 0}
        for e in (waiting := [core]):
            for user in self._users.get(e, ()):
                steps = found[e] + (user.op != "cast")
                is_linear = user.op in (*_LINEAR, "mul", "cast") and user.type.wraps and is_arithmetic(user)
                if is_linear and steps <= 2 and user not in found:
                    found[user] = steps
                    waiting.append(user)
        return [e for e in waiting if e.op != "cast" or e.type.bits < e.args[0].type.bits]

    def _targets(self, anchor: Expr, core: Expr) -> list[View]:
        def is_open(view: View) -> bool:
            known = self._found.get(view.node)
            if known and known.conclusion.value.type.bits >= view.width:
                return False
            if view.node not in self._left:
                return is_arithmetic(view.node) and view.bits > 1
            # The left side multiplies again, to see whether a product overflows.
            is_again = anchor is core and view.node is not core and view.node.op == core.op == "mul"
            return is_again and view.bits == core.type.bits

        views = _without_casts([pair for pair in self._simulation.views_of(anchor) if is_open(pair[0])])
        return [view for view, _ in sorted(views, key=lambda pair: -pair[1])[:_MAX_TARGETS]]

    def _explain(self, anchor: Expr, core: Expr, depths: Sequence[int]) -> bool:
        """Whether it was found to be computed by something that is not on the left."""
        is_signed = core.op in DIVISIONS and core.type.kind == "i"
        readings = dict.fromkeys(tuple(_operands(anchor, core, depth)) for depth in depths)
        readings = {each: None for each in readings if len(each) <= (2 if is_signed else _MAX_OPERANDS)}
        is_found = False
        for target in self._targets(anchor, core) if readings else ():
            with suppress(TooLarge, RecursionError):
                if lemma := next(filter(None, self._attempts(target, list(readings), is_signed)), None):
                    self._found[target.node] = lemma
                    self._inside.update(nodes(target.node, outside={p.node for p in lemma.premises}))
                    is_found = is_found or target.node not in self._left
        self._explained.update([core] * is_found)
        return is_found

    def _attempts(
        self, target: View, readings: list[tuple[Expr, ...]], is_signed: bool
    ) -> Iterator[Lemma | None]:
        for claim in [target, target._replace(extension="")] if target.width > target.bits else [target]:
            for cuts in (cuts for operands in readings for cuts in self._cuts(operands, target)):
                if self._simulation.refutes(claim, cuts.values()):
                    continue
                for cases_of in [_by_sign] if is_signed else [_unsigned, _signed]:
                    allowance = itertools.islice(self._allowance, _MAX_STEPS_EACH)
                    yield _proved(claim, cuts, cases_of, self._simulation, allowance)

    def _cuts(self, operands: Sequence[Expr], target: View) -> Iterator[dict[Expr, View]]:
        """The nodes that seem to hold parts of the operands. The compiler may know them to be narrow."""
        reached = set(nodes(target.node)) - {target.node}
        narrowest = list(map(self._simulation.narrowest, operands))
        tried = []
        for spare, with_signs in ((math.inf, False), (math.inf, True), (1, False), (0, False)):
            best: dict[Expr, tuple[int, View]] = {}
            own = {}
            for x, narrow in zip(operands, narrowest, strict=True):
                is_narrow = narrow.bits + spare < x.type.bits
                type = Type(narrow.kind, int(narrow.bits + spare)) if is_narrow else Type("u", x.type.bits)
                whole = cast(Type("u", type.bits), x)
                own[x] = View(x, whole, 0, type.bits, type.kind)
                views = [
                    (view, count)
                    for view, count in self._simulation.views_of(whole)
                    if view.node in reached and (with_signs or view.low % LIMB == 0)
                ]
                for view, count in _without_casts(views):
                    is_best = count == max(n for other, n in views if other.low == view.low)
                    if is_best and count > best.get(view.node, (0,))[0]:
                        best[view.node] = count, view
            if (cuts := {node: view for node, (_, view) in best.items()} | own) not in tried:
                tried.append(cuts)
                yield cuts


def _uncast(e: Expr) -> Expr:
    return _uncast(e.args[0]) if e.op == "cast" else e


def _without_casts(views: list[tuple[View, int]]) -> list[tuple[View, int]]:
    """A cast says no more than an operand that matches as far."""
    widths = {(view.node, view.low): view.width for view, _ in views}
    return [
        (view, count)
        for view, count in views
        if view.node.op != "cast"
        or widths.get((view.node.args[0], view.low), 0) < min(view.width, view.node.args[0].type.bits)
    ]
