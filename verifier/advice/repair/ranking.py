"""Picks the conditions that shut out every known counterexample and the fewest inputs that were right.

Sets of samples are the bits of an integer, so that a combination costs a few machine operations to judge.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from .subjects import Narrowing

_MAX_TESTS = 4
# A condition on a variable holds only where an analysis can show it, and one on constants is free.
_ON_VARIABLES = 0.62
_FOR_EACH_COST = 0.988
# `a || b` must keep a good deal more than `a` to be worth reading.
_ALTERNATIVE_COST = 70
# A repair that keeps less of where the rule was right is no repair.
_LEAST_SHARE = 0.04
_MAX_VISITS = 60_000
_MAX_ALTERNATIVES = 60


class Test(NamedTuple):
    """A candidate, over all the instances of a rule."""

    text: str
    cost: float
    constant: bool
    # The samples at which it holds.
    passes: int
    # The instances in which it can be said, as bits too.
    instances: int


class Ground(NamedTuple):
    """The instances that a repair may keep, and their samples."""

    worth: float
    instances: int
    wrong: int
    # The right samples that were drawn without regard to any counterexample.
    right: int


class RankedNarrowing(NamedTuple):
    score: float
    narrowing: Narrowing
    tests: tuple[Test, ...]
    # Whether one of the tests suffices.
    any: bool = False

    @property
    def key(self) -> tuple[Narrowing, frozenset[str], bool]:
        return self.narrowing, frozenset(test.text for test in self.tests), self.any


# Takes a ground and the right samples that a choice keeps there. 0 forbids it, and 1 has no objection.
Merit = Callable[[Ground, int], float]


def best(
    tests: Sequence[Test], grounds: Mapping[Narrowing, Ground], merit: Merit, tried: Collection[object]
) -> RankedNarrowing | None:
    search = _Search(merit, tried)
    for narrowing, ground in sorted(grounds.items(), key=lambda pair: -pair[1].worth):
        if ground.right and ground.worth > search.floor:
            search.within(narrowing, ground, _distinct(tests, ground))
    return search.found


def _distinct(tests: Sequence[Test], ground: Ground) -> list[Test]:
    """Of those that the samples cannot tell apart, the two plainest."""
    known = ground.wrong | ground.right
    alike: dict[int, list[Test]] = {}
    for test in sorted(tests, key=lambda test: (not test.constant, test.cost)):
        if (
            not ground.instances & ~test.instances
            and test.passes & ground.right
            and ground.wrong & ~test.passes
        ):
            alike.setdefault(test.passes & known, []).append(test)
    return [test for group in alike.values() for test in group[:2]]


def _ease(tests: Sequence[Test], alternatives: bool) -> float:
    # An analysis that works with ranges seldom shows that one of two things holds.
    on_variables = 1 if all(test.constant for test in tests) else _ON_VARIABLES ** (1 + alternatives)
    cost = sum(test.cost for test in tests) + alternatives * _ALTERNATIVE_COST
    return float(on_variables * _FOR_EACH_COST**cost)


class _Search:
    def __init__(self, merit: Merit, tried: Collection[object]) -> None:
        self._merit, self._tried = merit, tried
        self.found: RankedNarrowing | None = None
        self._visits = 0

    @property
    def floor(self) -> float:
        return self.found.score if self.found else 0

    def within(self, narrowing: Narrowing, ground: Ground, tests: list[Test]) -> None:
        self._merits: dict[int, float] = {}
        self._narrowing, self._ground, self._total = narrowing, ground, ground.right.bit_count()
        tests.sort(key=lambda test: -self._score((test,), test.passes & ground.right))
        # Short ones first, so that their score cuts the search for long ones short.
        for length in range(_MAX_TESTS + 1):
            self._visits = 0
            self._extend((), tests, ground.wrong, ground.right, length)
        for pair, kept in self._alternatives(tests):
            self._offer(RankedNarrowing(self._score(pair, kept, True), narrowing, pair, any=True), kept)

    def _score(self, tests: Sequence[Test], kept: int, alternatives: bool = False) -> float:
        share = kept.bit_count() / self._total
        return self._ground.worth * share * _ease(tests, alternatives) if share >= _LEAST_SHARE else 0

    def _extend(self, chosen: tuple[Test, ...], tests: list[Test], wrong: int, right: int, room: int) -> None:
        if not wrong:
            self._offer(RankedNarrowing(self._score(chosen, right), self._narrowing, chosen), right)
            return
        if not room:
            return
        # One of the tests has to shut out the latest counterexample, and the last test all of them.
        target = wrong if room == 1 else 1 << wrong.bit_length() - 1
        self._visits += len(tests) // 16
        for test in tests:
            if not test.passes & target and self._visits < _MAX_VISITS:
                self._visits += 1
                longer, kept = (*chosen, test), right & test.passes
                if self._score(longer, kept) > self.floor:
                    self._extend(longer, tests, wrong & test.passes, kept, room - 1)

    def _alternatives(self, tests: list[Test]) -> Iterator[tuple[tuple[Test, ...], int]]:
        enough = [test for test in tests if not test.passes & self._ground.wrong][:_MAX_ALTERNATIVES]
        for position, first in enumerate(enough):
            for second in enough[position + 1 :]:
                yield (first, second), (first.passes | second.passes) & self._ground.right

    def _offer(self, choice: RankedNarrowing, kept: int) -> None:
        if choice.score > self.floor and choice.key not in self._tried:
            score = choice.score * self._merit_of(kept)
            if choice.any:
                # Two special cases together look varied, so each must stand on its own.
                score *= min(self._merit_of(kept & test.passes) for test in choice.tests)
            if score > self.floor:
                self.found = choice._replace(score=score)

    def _merit_of(self, kept: int) -> float:
        if kept not in self._merits:
            self._merits[kept] = self._merit(self._ground, kept)
        return self._merits[kept]
