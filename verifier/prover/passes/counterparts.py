"""Lemmas that tie a product or a quotient to other arithmetic that computes it: in halves, by shifts, or by
a reciprocal. With them a solver may take both for arbitrary values.

Simulation suggests a lemma, and `word_algebra` proves it.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ...ir.expr import Expr, all_of, cast, implies, nodes
from ...ir.types import Type
from .floors import Floors, Span, is_multiple, times
from .polynomial import Polynomial, TooLarge
from .views import LIMB, Simulation, View
from .word_algebra import DIVISIONS, WordAlgebra, is_arithmetic

_LINEAR = ("add", "sub", "neg", "shl", "shr", "bitand", "bitnot", "bitxor")
_MAX_TARGETS, _MAX_OPERANDS = 10, 4
_DEPTHS = (0, 1, 2)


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


def _limb_spans(bits: int) -> list[Span]:
    return [(0, (1 << min(LIMB, bits - low)) - 1) for low in range(0, bits, LIMB)]


def _sign_cases(bits: int) -> list[list[Span]]:
    """The limbs of a negative number, of a positive one by its highest limb that is set, and of zero."""
    *lower, (_, top) = _limb_spans(bits)
    spans, zeros = [*lower, (0, top // 2)], [(0, 0)] * (len(lower) + 1)
    positive = [[*spans[:k], (1, high), *zeros[k + 1 :]] for k, (_, high) in enumerate(spans) if high]
    return [[*lower, (top // 2 + 1, top)], *positive, zeros]


def _proved(target: View, cuts: Mapping[Expr, View], splits_signs: bool) -> Expr | None:
    """The lemma that the claim of `target` follows from those of `cuts`, if it does."""
    wholes = list(dict.fromkeys(cut.whole for cut in cuts.values()))
    cases = [_sign_cases(x.type.bits) if splits_signs else [_limb_spans(x.type.bits)] for x in wholes]
    used: dict[Expr, None] = {}
    for case in itertools.product(*cases):
        floors, given, values = Floors(), {}, {}
        algebra = WordAlgebra(floors, given)

        for whole, spans in zip(wholes, case, strict=True):
            limbs = [times(floors.atom(*span), 1 << LIMB * k) for k, span in enumerate(spans)]
            values[whole] = sum(limbs, Polynomial())
        for node, cut in cuts.items():
            above = floors.atom(0, (1 << node.type.bits - cut.width) - 1)
            given[node] = _seen(algebra, floors, values[cut.whole], cut) + times(above, 1 << cut.width)
        # First, so that its divisions are expected.
        wanted = _seen(algebra, floors, algebra.congruent(target.whole), target)
        if not is_multiple(algebra.congruent(target.node) - wanted, 1 << target.width):
            return None
        used |= dict.fromkeys(algebra.used())
    return implies(all_of(cuts[node].claim() for node in used), target.claim())


def _seen(algebra: WordAlgebra, floors: Floors, whole: Polynomial, view: View) -> Polynomial:
    return algebra.wrapped(floors.floor(whole, 1 << view.low), Type(view.extension or "u", view.bits))


class Counterparts:
    """`parts` are the nodes of a query about bit-vectors, operands first."""

    def __init__(self, parts: Sequence[Expr]) -> None:
        self._parts, self._simulation = parts, Simulation(parts)
        self._users: dict[Expr, list[Expr]] = {}
        for e in parts:
            for arg in e.args:
                self._users.setdefault(arg, []).append(e)
        # The nodes whose part in some lemma is known.
        self._explained: set[Expr] = set()

    def lemmas(self) -> Iterator[Expr]:
        cores = [e for e in self._parts if is_product_or_quotient(e) and is_arithmetic(e)]
        cores.sort(key=lambda e: (e.op == "mul", -e.type.bits))
        for core in cores:
            yield from self._about(core, core, _DEPTHS[:1])
        for core in cores:
            for anchor in [] if core in self._explained else self._around(core):
                yield from self._about(anchor, core, _DEPTHS)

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
        related = set(nodes(core))
        users = {core}
        for e in self._parts:
            if not users.isdisjoint(e.args):
                users.add(e)
        views = [
            (view, count)
            for view, count in self._simulation.views_of(anchor)
            if view.node not in related and view.node not in users and is_arithmetic(view.node)
            if view.bits > 1 or anchor.type.bits == 1
        ]
        # A cast says no more than its operand, unless it drops what does not match.
        matched = {(view.node, view.low) for view, _ in views}
        views = [v for v in views if v[0].node.op != "cast" or (v[0].node.args[0], v[0].low) not in matched]
        return [view for view, _ in sorted(views, key=lambda pair: -pair[1])[:_MAX_TARGETS]]

    def _about(self, anchor: Expr, core: Expr, depths: Sequence[int]) -> Iterator[Expr]:
        readings = {tuple(_operands(anchor, core, depth)): None for depth in depths}
        is_signed = core.op in DIVISIONS and core.type.kind == "i"
        for target in self._targets(anchor, core):
            attempts = (
                (claim, cuts)
                for operands in readings
                if len(operands) <= (2 if is_signed else _MAX_OPERANDS)
                for cuts in self._cuts(operands, target)
                for claim in dict.fromkeys((target, target._replace(extension="") if target.width > target.bits else target))
            )
            with suppress(TooLarge, RecursionError):
                for claim, cuts in attempts:
                    if lemma := _proved(claim, cuts, is_signed):
                        inside = nodes(target.node, outside=cuts)
                        self._explained.update((core, *inside))
                        yield lemma
                        break

    def _cuts(self, operands: Sequence[Expr], target: View) -> Iterator[dict[Expr, View]]:
        """The nodes that seem to hold parts of the operands. The compiler may know them to be narrow."""
        reached = set(nodes(target.node)) - {target.node}
        narrowest = list(map(self._simulation.narrowest, operands))
        choices = (
            tuple(
                type._replace(bits=type.bits + spare) if type.bits + spare < x.type.bits else Type("u", x.type.bits)
                for x, type in zip(operands, narrowest, strict=True)
            )
            for spare in (1 << 10, 1, 0)
        )
        for types in dict.fromkeys(choices):
            best: dict[Expr, tuple[int, View]] = {}
            own = {}
            for x, type in zip(operands, types, strict=True):
                whole = cast(Type("u", type.bits), x)
                own[x] = View(x, whole, 0, type.bits, type.kind)
                views = [pair for pair in self._simulation.views_of(whole) if pair[0].node in reached]
                for view, count in views:
                    is_best = count == max(n for v, n in views if (v.low, v.bits) == (view.low, view.bits))
                    if is_best and count > best.get(view.node, (0,))[0]:
                        best[view.node] = count, view
            yield {node: view for node, (_, view) in best.items()} | own
