"""Looks for a repair: the samples choose a candidate, and the prover proves it or adds a counterexample."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from math import prod

from ...ir.expr import TRUE, Expr
from ...ir.rule import Instance, Instances, Meaning, ReadOptions, Rule, Unsupported
from ...prover.outcome import DEFAULT_TIMEOUT, Verdict, clock_limit
from ...prover.result import Result, decide
from . import ranking
from .proposal import Repair, is_no_worse
from .ranking import RankedNarrowing
from .subjects import BrokenRule, Condition, subject_of
from .table import SampleTable

# Counts, not seconds, so that a slow machine finds the same repairs.
_MAX_CANDIDATES = 40
_MAX_UNDECIDED = 4
_IMPLICATION_SECONDS = 0.2
_SHARE_IF_EASY = 1 / 4
# A compiler may trap on what its analysis says, which no guard on operands can name.
_MAX_TRAPS = 2
_SHARE_OF_TIMEOUT = 1 / 6
# Instances at which candidates keep failing become less worth keeping.
_HOPE_WHEN_REFUTED, _HOPE_WHEN_UNDECIDED = 0.92, 0.75
UNDECIDED = "the prover could not decide the likeliest conditions: try a larger --timeout"
_NONE = "no short condition makes it right and leaves it useful"


def time_limit(timeout: float) -> float:
    """The seconds after which a search must have hung."""
    return 2 * _MAX_UNDECIDED * clock_limit(timeout * _SHARE_OF_TIMEOUT) + 2 * _MAX_CANDIDATES


def repair(
    rules: Sequence[Rule],
    results: Sequence[Result],
    timeout: float = DEFAULT_TIMEOUT,
    options: ReadOptions | None = None,
) -> list[Repair | str]:
    """One repair for rules that must share a guard. For each, that with its verdict, or why it is not mended.

    Some of their `results` are refutations. `options` are those that they were read with.
    """
    return _Search(subject_of(rules, options or ReadOptions()), results, timeout * _SHARE_OF_TIMEOUT).run()


class _Search:
    def __init__(self, subject: BrokenRule, results: Sequence[Result], timeout: float) -> None:
        self._subject, self._before, self._timeout = subject, results, timeout
        self._table = SampleTable(subject)
        self._refuted = [k for k, result in enumerate(results) if result.verdict == Verdict.REFUTED]
        for k in self._refuted:
            refuted, counterexample = results[k].refuted, results[k].counterexample
            assert refuted and counterexample
            self._table.learn(subject.numbers[k][refuted[0]], counterexample)
        self._tried: set[object] = set()
        self._attempts = 0
        self._setbacks: list[tuple[set[int], float]] = []
        self._undecided: list[str] = []
        # The positions of the rules that are not mended, so that the others can be, and why.
        self._given_up: dict[int, str] = {}
        self._failures = Counter[int]()
        # How many lists of the subject's safeguards are in force.
        self._caution = 0

    def run(self) -> list[Repair | str]:
        while self._attempts < _MAX_CANDIDATES and len(self._undecided) < _MAX_UNDECIDED:
            if not (choice := self._best(self._hopeless) or self._best_for_fewer()):
                break
            self._tried.add(choice.key)
            self._attempts += 1
            with suppress(Unsupported):
                if mended := self._proved(choice):
                    return mended
        return [UNDECIDED if Verdict.UNKNOWN in self._undecided else _NONE] * len(self._before)

    @property
    def _hopeless(self) -> list[int]:
        """The rules whose counterexamples a guard need not shut out."""
        return [position for position, why in self._given_up.items() if why == _NONE]

    def _best(self, given_up: Collection[int]) -> RankedNarrowing | None:
        grounds = {}
        for narrowing in self._subject.narrowings(self._table.refuted_instances()):
            hope = prod(hope for hard, hope in self._setbacks if hard.issubset(narrowing.instances))
            ground = self._table.ground(narrowing, hope, given_up)
            for test in self._table.safeguards(ground, self._caution):
                ground = ground._replace(wrong=ground.wrong & test.passes, right=ground.right & test.passes)
            grounds[narrowing] = ground
        return ranking.best(self._table.tests(), grounds, self._table.merit, self._tried)

    def _best_for_fewer(self) -> RankedNarrowing | None:
        for k in self._refuted:
            if (
                k not in self._given_up
                and self._can_spare(k)
                and (choice := self._best({*self._hopeless, k}))
            ):
                self._give_up(k)
                return choice
        return None

    def _safeguards(self, choice: RankedNarrowing, caution: int) -> list[str]:
        ground = self._table.ground(choice.narrowing, 1, self._hopeless)
        return [test.text for test in self._table.safeguards(ground, caution)]

    def _condition(self, choice: RankedNarrowing) -> Condition:
        tests = sorted(choice.tests, key=lambda test: (not test.constant, test.cost, test.text))
        own = [self._table.expressions[test.text] for test in tests]
        besides = [self._table.expressions[text] for text in self._safeguards(choice, self._caution)]
        for test in list(besides):
            others = [other for other in (besides if choice.any else [*own, *besides]) if other is not test]
            if _is_implied(test, others):
                besides.remove(test)
        return Condition(own, choice.any, besides)

    def _proved(self, choice: RankedNarrowing) -> list[Repair | str] | None:
        """Raises Unsupported."""
        condition = self._condition(choice)
        meanings, proposal = self._subject.mended(choice.narrowing, condition)
        mended: dict[int, Repair | str] = {}
        # Those that have failed are the likeliest to fail again.
        for position in sorted(range(len(meanings)), key=lambda k: -self._failures[k]):
            if position in self._given_up:
                continue
            result = decide(meanings[position], self._timeout)
            if is_no_worse(result, self._before[position]):
                mended[position] = proposal._replace(verdict=result.verdict)
            elif _is_undecided(result) and self._can_spare(position):
                # To mend the others is worth more than a long search for a guard that eases this proof.
                self._given_up[position] = UNDECIDED
            else:
                self._failures[position] += 1
                self._learn(choice, meanings[position], result, self._subject.numbers[position])
                is_trap = result.verdict == Verdict.REFUTED and bool(result.reason)
                if is_trap and self._failures[position] >= _MAX_TRAPS and self._can_spare(position):
                    self._give_up(position)
                return None
        for test in condition.safeguards if self._caution > 1 else ():
            shorter = condition._replace(safeguards=[t for t in condition.safeguards if t is not test])
            if also := self._easily_proved(choice, shorter, mended):
                condition, mended = shorter, also
        return [mended.get(k) or self._given_up[k] for k in range(len(meanings))]

    def _easily_proved(
        self, choice: RankedNarrowing, condition: Condition, positions: Collection[int]
    ) -> dict[int, Repair | str]:
        """Empty unless all those rules are. It finds out which safeguards were not needed."""
        meanings, proposal = self._subject.mended(choice.narrowing, condition)
        mended: dict[int, Repair | str] = {}
        for k in positions:
            if not is_no_worse(
                result := decide(meanings[k], self._timeout * _SHARE_IF_EASY), self._before[k]
            ):
                return {}
            mended[k] = proposal._replace(verdict=result.verdict)
        return mended

    def _can_spare(self, position: int) -> bool:
        return position in self._refuted and len(self._refuted) - len(self._given_up) > 1

    def _give_up(self, position: int) -> None:
        """What only this rule spoiled is worth another try."""
        self._given_up[position] = _NONE
        self._tried.clear()
        self._setbacks.clear()

    def _learn(self, choice: RankedNarrowing, meaning: Meaning, result: Result, numbers: range) -> None:
        if result.verdict == Verdict.REFUTED and result.counterexample and result.refuted:
            wrong = _form(meaning.instances()[result.refuted[0]])
            originals = [n for n in numbers if _form(self._subject.instances[n]) == wrong]
            taken = self._safeguards(choice, self._caution)
            for number in originals:
                self._table.learn(number, result.counterexample)
            if self._safeguards(choice, self._caution) != taken:
                self._tried.discard(choice.key)
            else:
                self._setbacks += [({number}, _HOPE_WHEN_REFUTED) for number in originals[:1]]
        elif _is_undecided(result):
            self._undecided.append(result.verdict)
            if not self._grows_cautious(choice):
                self._setbacks.append((set(choice.narrowing.instances), _HOPE_WHEN_UNDECIDED))

    def _grows_cautious(self, choice: RankedNarrowing) -> bool:
        """Takes a list of safeguards for each undecided choice. With new ones all are worth another try."""
        for caution in range(self._caution + 1, len(self._undecided) + 1):
            if self._safeguards(choice, caution) != self._safeguards(choice, self._caution):
                self._caution = caution
                self._tried.clear()
                return True
        return False


def _is_undecided(result: Result) -> bool:
    return result.verdict == Verdict.UNKNOWN or bool(result.lanes)


def _form(instance: Instance) -> tuple[object, ...]:
    """What a guard leaves as it is."""
    return instance.bindings, instance.lhs, instance.fault, instance.is_corner


def _is_implied(test: Mapping[int, Expr], others: Sequence[Mapping[int, Expr]]) -> bool:
    """At one instance, which is enough to choose what is then proved."""
    for number in (n for n in test if all(n in other for other in others)):
        given = tuple(other[number] for other in others if not other[number].has_vectors)
        claim = Instances((Instance(TRUE, test[number], given),))
        return bool(given) and decide(claim, _IMPLICATION_SECONDS).verdict == Verdict.PROVED
    return False
