"""The most general lane counts at which a pattern can match."""

import math
from collections.abc import Sequence

from ...ir.rule import Unsupported
from ...ir.types import ONE_LANE, Lanes
from . import terms
from .elements import unsupported
from .terms import ROOT, VARIABLES, Op, Term

_MAX_STEPS = 200


class NoMatch(Exception):
    """Nothing of these types or lane counts can match."""


class LaneMismatch(Exception):
    """The right side is well-formed only if `a` equals `b`, or is a multiple of it if `multiple`."""

    def __init__(self, a: Lanes, b: Lanes, multiple: bool = False) -> None:
        self.a, self.b, self.multiple = a, b, multiple


class LaneCounts:
    """Solves equations between products of lane counts. `nested` lets a ramp or broadcast take vectors."""

    def __init__(self, lhs: Term, guards: Sequence[Term], nested: bool) -> None:
        self._nested = nested
        self._solved: dict[str, Lanes] = {}
        self._fresh = 0
        self._steps = 0
        # The lane counts of the variables, the root and its operands.
        self._of: dict[Term, Lanes] = {ROOT: Lanes.symbol("L")}
        # The symbols that stand for the lanes of a variable.
        self._own: set[str] = set()
        # The variables that are themselves lane counts.
        self._counts: dict[Term, Lanes] = {}
        # The counts of the pattern's ramps and broadcasts, which are never 1.
        self._repeats: list[Lanes] = []
        # For each constant and operation, the lanes of each place in which it stands.
        self._places: dict[Term, list[Lanes]] = {}
        self._assign(lhs, self._of[ROOT], at_root=True)
        for guard in guards:
            for test in terms.conjuncts(guard.args[0] if guard.op == "predicate" else guard):
                self._learn(test)

    def of(self, term: Term) -> Lanes | None:
        return self._resolve(self._of[term]) if term in self._of else None

    def matched_by(self, term: Term) -> Lanes | None:
        """None unless all its places have the same lanes."""
        found = set(map(self._resolve, self._places.get(term, ())))
        return found.pop() if len(found) == 1 else None

    def counts(self) -> dict[Term, Lanes]:
        return {name: self._resolve(count) for name, count in self._counts.items()}

    def repeats(self) -> list[Lanes]:
        return list(dict.fromkeys(map(self._resolve, self._repeats)))

    def symbols(self) -> tuple[str, ...]:
        every = [*self._counts.values(), *self._of.values(), *self._repeats]
        return tuple(dict.fromkeys(name for lanes in every for name in self._resolve(lanes).symbols))

    def count(self, term: Term) -> Lanes | None:
        """The term as a product of lane counts, if it is one. Raises LaneMismatch for an inexact quotient."""
        op = term.op
        if op == "lit":
            return Lanes(term.number) if isinstance(term.number, int) and term.number > 0 else None
        if op in ("host", "fold", "wrapped", "as", "number"):
            return self.count(term.args[-1])
        if op == "lanes":
            return self.of_type(term.args[0])
        if op not in ("mul", "totaldiv", "truncdiv"):
            return self._resolve(self._counts[term]) if term in self._counts else None
        a, b = self.count(term.args[0]), self.count(term.args[1])
        if a is None or b is None:
            return None
        if op != "mul" and a.over(b) is None:
            raise LaneMismatch(a, b, multiple=True)
        return a.times(b) if op == "mul" else a.over(b)

    def of_type(self, type: Term) -> Lanes | None:
        if type.op in ("with kind", "with kind of", "with bits", "with lanes"):
            return self.count(type.args[1]) if type.op == "with lanes" else self.of_type(type.args[0])
        if type.op == "typeof":
            return self.of(*type.args) or self.matched_by(*type.args)
        return ONE_LANE if type.op == "type" else None

    def _new(self) -> Lanes:
        self._fresh += 1
        return Lanes.symbol(f"L{self._fresh}")

    def _assign(self, term: Term, lanes: Lanes, at_root: bool = False) -> None:
        op = term.op
        operands = term.operands
        if op == "var":
            self._own.add(name := f"lanes_of({term.name})")
            self.equate(self._of.setdefault(term, Lanes.symbol(name)), lanes)
            return
        if op == "reinterpret":
            raise unsupported(term)
        if op == "cast" and term.args[0].op == "typeof" and term.args[0].args[0].op == "type of":
            self._of[term.args[0].args[0]] = lanes
        if op in ("made", "like"):
            return
        self._places.setdefault(term, []).append(lanes)
        if op in VARIABLES or op in ("lit", "host"):
            if not self._nested:
                self.equate(lanes, ONE_LANE)
            return
        each = [lanes] * len(operands)
        if op in terms.VECTOR_OPS:
            inner = self._new() if self._nested else ONE_LANE
            each = [inner] * (2 if op == "ramp" else 1)
        if at_root:
            self._of.update(terms.by_operand(each))
        if op in terms.VECTOR_OPS:
            self._relate(op, lanes, inner, self._count_of(operands[-1]))
        for operand, count in zip(operands, each, strict=False):
            # A select may have one condition for all lanes, which is a special case of one for each.
            self._assign(operand, count)

    def _count_of(self, term: Term) -> Lanes:
        if term.op in VARIABLES and term not in self._counts:
            self._counts[term] = Lanes.symbol(term.name)
        if count := self.count(term):
            return count
        raise unsupported(term)

    def _relate(self, op: Op, lanes: Lanes, inner: Lanes, count: Lanes) -> None:
        if op in ("ramp", "broadcast"):
            self.equate(lanes, inner.times(count))
            self._repeats.append(count)
        elif op == "transpose":
            self.equate(inner, lanes)
            self.equate(lanes, count.times(self._new()))
        else:
            self.equate(lanes, count)
            if op == "reduce":
                self.equate(inner, count.times(self._new()))

    def _learn(self, test: Term) -> None:
        if test.op == "scalar" and (lanes := self.of_type(test.args[0])):
            self.equate(lanes, ONE_LANE)
        if test.op != "eq":
            return
        remainder = test.args[0].op in ("totalmod", "truncmod") and test.args[1] == terms.FALSE
        try:
            a, b = map(self.count, test.args[0].args if remainder else test.args)
        except LaneMismatch:
            return
        if a and b:
            self.require(LaneMismatch(a, b, remainder))

    def require(self, need: LaneMismatch) -> None:
        if not need.multiple:
            self.equate(need.a, need.b)
        elif self._resolve(need.a).over(self._resolve(need.b)) is None:
            self.equate(need.a, need.b.times(self._new()))

    def _resolve(self, lanes: Lanes) -> Lanes:
        result = Lanes(lanes.factor)
        for name in lanes.symbols:
            result = result.times(
                self._resolve(self._solved[name]) if name in self._solved else Lanes.symbol(name)
            )
        return result

    def equate(self, a: Lanes, b: Lanes) -> None:
        while True:
            a, b = _cancel(self._resolve(a), self._resolve(b))
            if a == b:
                return
            self._steps += 1
            if self._steps > _MAX_STEPS:
                raise Unsupported("its lane counts are too entangled")
            a, b = sorted((a, b), key=self._reluctance)
            if a == ONE_LANE or not (a.symbols or b.symbols):
                if b.factor != 1:
                    raise NoMatch
                self._solved.update(dict.fromkeys(b.symbols, ONE_LANE))
            elif a.factor == 1 and len(a.symbols) == 1:
                self._solved[a.symbols[0]] = b
            else:
                self._refine(a, b)

    def _reluctance(self, lanes: Lanes) -> tuple[int, bool, bool]:
        """Which side to solve for. The names that the source uses should be the last to go."""
        name = "".join(lanes.symbols)
        is_own = name == "L" or not self._own.isdisjoint(lanes.symbols[:1])
        named = is_own or any(name == count.name for count in self._counts)
        return len(lanes.symbols) + 9 * (lanes.factor != 1), named, not is_own

    def _refine(self, a: Lanes, b: Lanes) -> None:
        """Two products are equal just if they group the same factors in two ways."""
        if a.factor != 1 or b.factor != 1:
            side, factor = (a, b.factor) if b.factor != 1 else (b, a.factor)
            if len(side.symbols) != 1:
                raise Unsupported("its lane counts are too entangled")
            self._solved[side.symbols[0]] = Lanes(factor).times(self._new())
            return
        if len({*a.symbols, *b.symbols}) < len(a.symbols + b.symbols):
            raise Unsupported("its lane counts are too entangled")
        shared = {(p, q): self._new().symbols[0] for p in a.symbols for q in b.symbols}
        for name in a.symbols + b.symbols:
            self._solved[name] = Lanes(
                1, tuple(sorted(piece for pair, piece in shared.items() if name in pair))
            )


def _cancel(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    left, right = [], list(b.symbols)
    for name in a.symbols:
        if name in right:
            right.remove(name)
        else:
            left.append(name)
    common = math.gcd(a.factor, b.factor)
    return Lanes(a.factor // common, tuple(left)), Lanes(b.factor // common, tuple(right))
