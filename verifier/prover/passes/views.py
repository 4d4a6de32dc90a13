"""Guesses from their values at some inputs which nodes hold parts of which others. No guess is trusted."""

import random
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...ir.expr import Expr, all_of, apply, cast, literal
from ...ir.types import Type
from ...semantics.evaluate import Evaluator

LIMB = 32
SAMPLES, _DRAWS = 28, 5

# The unsigned bits at each input. None is undefined.
Trace = list[int | None]


class Claim(NamedTuple):
    """That the unsigned `value` is the low bits of `node`."""

    node: Expr
    value: Expr

    def holds(self) -> Expr:
        return apply("eq", cast(self.value.type, self.node), self.value)


class Lemma(NamedTuple):
    premises: tuple[Claim, ...]
    conclusion: Claim


class View(NamedTuple):
    """The claim that `node` starts with `bits` bits of `whole`, from bit `low` up."""

    node: Expr
    whole: Expr
    low: int
    bits: int
    # `u` or `i` if the rest of `node` extends them in that way. Empty if it may hold anything.
    extension: str

    @property
    def width(self) -> int:
        """Of what is claimed."""
        return self.node.type.bits if self.extension else self.bits

    def claim(self) -> Claim:
        part = cast(Type(self.extension or "u", self.bits), field(self.whole, self.low, self.bits))
        return Claim(self.node, cast(Type("u", self.width), part))


def field(x: Expr, low: int, bits: int) -> Expr:
    whole = cast(Type("u", x.type.bits), x)
    return cast(Type("u", bits), apply("shr", whole, literal(low, whole.type)) if low else whole)


def _number(chance: random.Random, bits: int, kind: int) -> int:
    """Shifts and divisions tell little unless some numbers are small."""
    size = chance.choice(((bits,), (bits, 3), (3, 5), (bits, chance.randint(1, bits), 0))[kind])
    value = chance.getrandbits(min(size, bits))
    return ~value if kind == 3 and chance.random() < 0.5 else value


def _count(shift: Expr) -> Expr:
    """A count that would be poison has been replaced by a number."""
    count = shift.args[1]
    return count.args[2] if count.op == "select" and count.args[1].op == "lit" else count


class Simulation:
    def __init__(self, parts: Sequence[Expr], samples: int = SAMPLES) -> None:
        self._samples = samples
        chance, unknowns = random.Random(0), [e for e in parts if e.op == "var"]
        counts = [_count(e) for e in parts if e.op in ("shl", "shr") and e.args[1].op != "lit"]

        def draw(kind: int) -> Evaluator:
            numbers = {v: v.type.wrap(_number(chance, v.type.bits, kind)) for v in unknowns}
            return Evaluator({v.value: x if v.type.wraps else bool(x) for v, x in numbers.items()})

        def wild_shifts(at: Evaluator) -> int:
            return sum(not 0 <= (at.value(count) or 0) < count.type.bits for count in counts)

        self._evaluators = []
        for k in range(samples):
            best = draw(k % 4)
            for _ in range(_DRAWS if k % 4 else 0):
                if wild_shifts(best):
                    best = min(best, draw(1), key=wild_shifts)
            self._evaluators.append(best)
        self._tame = [k for k, at in enumerate(self._evaluators) if not wild_shifts(at)]
        self._traces: dict[Expr, Trace] = {}
        self._words = [e for e in parts if e.type.wraps and e.op != "lit" and self.trace(e)]
        self._views: dict[Expr, list[tuple[View, int]]] = {}

    def trace(self, e: Expr) -> Trace:
        if e not in self._traces:
            mask = (1 << e.type.bits) - 1
            self._traces[e] = [None if (x := at.value(e)) is None else x & mask for at in self._evaluators]
        return self._traces[e]

    def ever_holds(self, condition: Expr) -> bool:
        return any(at.holds(condition) for at in self._evaluators)

    def mostly_holds(self, condition: Expr) -> bool:
        values = [at.value(condition) for at in self._evaluators]
        return values.count(True) >= values.count(False) // 3

    def refutes(self, conclusion: View, premises: Iterable[View]) -> bool:
        concluded, given = conclusion.claim().holds(), all_of(p.claim().holds() for p in premises)
        return any(at.value(concluded) is False and at.holds(given) for at in self._evaluators)

    def are_alike(self, a: Expr, b: Expr) -> bool:
        return a.type == b.type and self.trace(a) == self.trace(b) and len(set(self.trace(a))) > 2

    def narrowest(self, e: Expr) -> Type:
        """A type from which `e` seems to be extended."""
        values = {x for x in self.trace(e) if x is not None} or {0}
        plain = max(values).bit_length()
        with_sign = 1 + _size(values, e.type.bits)
        return Type("u", max(plain, 1)) if plain <= with_sign else Type("i", with_sign)

    def twins(self, left: Container[Expr]) -> Iterator[View]:
        """The nodes that are not on the left, and always hold a part of one that is."""

        def fingerprint(e: Expr, low: int, bits: int) -> tuple[int | None, ...]:
            values = (self._traces[e][k] for k in self._tame)
            return tuple(None if x is None else x >> low & (1 << bits) - 1 for x in values)

        known: dict[int, dict[tuple[int | None, ...], tuple[Expr, int]]] = {}
        for e in (e for e in self._words if e in left and e.args):
            for size in LIMB, 2 * LIMB:
                for low in range(0, e.type.bits, size):
                    bits = min(size, e.type.bits - low)
                    known.setdefault(bits, {}).setdefault(fingerprint(e, low, bits), (e, low))
        for e in (e for e in self._words if e not in left and e.args and e.op != "cast"):
            for bits in sorted(
                (bits for bits in known if e.type.bits // 4 <= bits <= e.type.bits), reverse=True
            ):
                if (key := fingerprint(e, 0, bits)) in known[bits] and len(set(key)) > self._samples // 6:
                    values = [x for k in self._tame if (x := self._traces[e][k]) is not None]
                    yield View(e, *known[bits][key], bits, _extension(values, bits, e.type.bits))
                    break

    def views_of(self, whole: Expr) -> list[tuple[View, int]]:
        """Each with the number of inputs at which it holds. Poison may spoil a true one at many."""
        if whole not in self._views:
            self._views[whole] = list(self._matches(whole))
        return self._views[whole]

    def _matches(self, whole: Expr) -> Iterator[tuple[View, int]]:
        size = whole.type.bits
        for low in dict.fromkeys((*range(0, size, LIMB), size - 1)):
            parts = [None if x is None else x >> low for x in self.trace(whole)]
            for node in self._words:
                bits = min(node.type.bits, size - low)
                mask = (1 << bits) - 1
                pairs = zip(self._traces[node], parts, strict=True)
                agreed = [x for x, y in pairs if x is not None and y is not None and not (x ^ y) & mask]
                if len(agreed) < self._samples // 5:
                    continue
                seen, every = ({x & mask for x in trace if x is not None} for trace in (agreed, parts))
                # Much agrees where the numbers are few or small.
                if len(seen) < min(4, len(every)) or _size(seen, bits) < _size(every, bits) * 3 // 4:
                    continue
                extension = _extension(agreed, bits, node.type.bits)
                if bits > 1 or (extension and len(agreed) > self._samples * 3 // 4):
                    yield View(node, whole, low, bits, extension), len(agreed)


def _size(values: set[int], bits: int) -> int:
    """The most bits that one of them has, apart from copies of its sign."""
    return max(min(x, (1 << bits) - 1 - x) for x in values).bit_length()


def _extension(values: list[int], bits: int, width: int) -> str:
    for kind in "ui":
        if all(Type(kind, bits).wrap(x) % (1 << width) == x for x in values):
            return kind
    return ""
