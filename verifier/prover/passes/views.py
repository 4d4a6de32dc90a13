"""Guesses, from their values at some inputs, which nodes hold parts of which others. Nothing here is trusted."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.expr import Expr, apply, cast, literal
from ...ir.types import Type
from ...semantics.evaluate import Evaluator

LIMB = 32
_SAMPLES = 28

# The unsigned bits at each input. None is undefined.
Trace = list[int | None]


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

    def value(self) -> Expr:
        whole = cast(Type("u", self.whole.type.bits), self.whole)
        part = apply("shr", whole, literal(self.low, whole.type)) if self.low else whole
        return cast(Type("u", self.width), cast(Type(self.extension or "u", self.bits), part))

    def claim(self) -> Expr:
        return apply("eq", cast(Type("u", self.width), self.node), self.value())


def _number(chance: random.Random, bits: int, kind: int) -> int:
    """Shifts and divisions tell little unless some numbers are small."""
    size = chance.choice(((bits,), (bits, 3), (3, 5), (bits, chance.randint(1, bits), 0))[kind])
    value = chance.getrandbits(min(size, bits))
    return ~value if kind == 3 and chance.random() < 0.5 else value


class Simulation:
    def __init__(self, parts: Sequence[Expr]) -> None:
        chance, unknowns = random.Random(0), [e for e in parts if e.op == "var"]
        self._evaluators = []
        for k in range(_SAMPLES):
            numbers = {v: v.type.wrap(_number(chance, v.type.bits, k % 4)) for v in unknowns}
            values = {v.value: x if v.type.wraps else bool(x) for v, x in numbers.items()}
            self._evaluators.append(Evaluator(values))
        self._traces: dict[Expr, Trace] = {}
        self._words = [e for e in parts if e.type.wraps and e.op != "lit" and self.trace(e)]
        self._views: dict[Expr, list[tuple[View, int]]] = {}

    def trace(self, e: Expr) -> Trace:
        if e not in self._traces:
            mask = (1 << e.type.bits) - 1
            self._traces[e] = [None if (x := at.value(e)) is None else x & mask for at in self._evaluators]
        return self._traces[e]

    def narrowest(self, e: Expr) -> Type:
        """A type from which `e` seems to be extended."""
        values, signed = [x for x in self.trace(e) if x is not None], Type("i", e.type.bits)
        plain = max((x.bit_length() for x in values), default=1)
        with_sign = 1 + max((max(n := signed.wrap(x), ~n).bit_length() for x in values), default=0)
        return Type("u", max(plain, 1)) if plain <= with_sign else Type("i", with_sign)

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
                if len(agreed) < _SAMPLES // 5:
                    continue
                seen = len({x & mask for x in agreed})
                if seen < 4 and seen < len({y & mask for y in parts if y is not None}):
                    continue
                extension = _extension(agreed, bits, node.type.bits)
                if bits > 1 or (extension and len(agreed) > _SAMPLES * 3 // 4):
                    yield View(node, whole, low, bits, extension), len(agreed)


def _extension(values: list[int], bits: int, width: int) -> str:
    for kind in "ui":
        if all(Type(kind, bits).wrap(x) % (1 << width) == x for x in values):
            return kind
    return ""
