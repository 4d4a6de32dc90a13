"""Which candidate holds at which sample. The evaluator fills it in, so the prover sees only finalists."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from itertools import combinations, islice
from operator import and_
from typing import Any

from ...ir.expr import Expr, nodes, variables
from ...ir.printer import show
from ...ir.rule import Instance
from ...prover.outcome import Verdict
from ...prover.result import Result, as_judged, evaluator_at
from ...semantics.evaluate import lanes_of
from ..evidence import Sample, Sampler
from .candidates import CandidateGuard, Candidates
from .ranking import Ground, Test
from .subjects import BrokenRule, Narrowing
from .wording import wording

_SAMPLES = 900
_LEAST_SAMPLES = 90
_MAX_INSTANCES = 16
_WALK = 120
_WATCHED_PARTS = 6
# Samples crowd around zero. So a condition loses merit if a variable keeps less than this of its values.
_AMPLE_VARIETY = 0.2


class SampleTable:
    def __init__(self, subject: BrokenRule) -> None:
        self._subject, self._instances = subject, subject.instances
        self._judged: dict[int, Instance] = {}
        self._samples: list[Sample] = []
        self._samplers: dict[int, Sampler] = {}
        self._candidates: dict[int, Candidates] = {}
        self._members: dict[int, list[int]] = {}
        self._wrong = self._right = 0
        self._by_rule = [0] * len(subject.numbers)
        # By text: the test, and its expression in each instance that has it.
        self._tests: dict[str, Test] = {}
        self.expressions: dict[str, dict[int, Expr]] = {}
        self._by_instance: dict[int, list[tuple[str, Expr]]] = {}
        # For each variable, each sum or product on the left, and the right side (None):
        # the samples that have each value.
        self._values: dict[str | None, dict[str, int]] = {}
        self._must_vary: set[str | None] = {None}
        self._equal: dict[tuple[str, str], int] = {}
        self._variety: dict[tuple[int, str | None], int] = {}
        # A compiler may do arithmetic on bools. No test can be said of those, so they are left to the prover.
        numeric = [
            k
            for k, i in enumerate(self._instances)
            if not i.doubt and any(v.type.kind != "bool" for v in variables(i.lhs))
        ]
        numbers = numeric or list(range(len(self._instances)))
        if len(numbers) > _MAX_INSTANCES:
            numbers = [k for k in numbers if not self._instances[k].is_rare] or numbers
        usual = sum(not self._instances[k].is_rare for k in numbers)
        self._share = max(_LEAST_SAMPLES, _SAMPLES // min(usual or 1, _MAX_INSTANCES))
        for position in sorted({k * len(numbers) // _MAX_INSTANCES for k in range(_MAX_INSTANCES)}):
            self._open(numbers[position])

    def tests(self) -> list[Test]:
        return list(self._tests.values())

    def ground(self, narrowing: Narrowing, hope: float, given_up: Collection[int] = ()) -> Ground:
        """Without the instances of the rules at the positions `given_up`."""
        opened = [number for number in narrowing.instances if number in self._members]
        members = _bits(position for number in opened for position in self._members[number])
        lost = (number for rule in given_up for number in self._subject.numbers[rule])
        wrong = self._wrong & ~_bits(k for number in lost for k in self._members.get(number, ()))
        return Ground(narrowing.worth * hope, _bits(opened), wrong & members, self._right & members)

    def safeguards(self, ground: Ground, count: int) -> list[Test]:
        """The first `count` lists of the subject's, and the very first in any case if it is of use."""
        number = ground.instances.bit_length() - 1
        if number < 0:
            return []
        words, taken = wording(self._subject.type_names(number)), list[Test]()
        for position, listed in enumerate(self._subject.safeguards(number)):
            known = filter(None, (self._tests.get(words(e)) for e in listed))
            tests = [test for test in known if not ground.instances & ~test.instances]
            if not position:
                # The rule's own guard may say so already.
                tests = [test for test in tests if (ground.right | ground.wrong) & ~test.passes]
            taken += tests if position < count else [] if position else _of_use(tests, ground.wrong)
        return taken

    def refuted_instances(self) -> set[int]:
        return {sample.instance for sample in self._samples if not sample.right}

    def learn(self, number: int, found: Mapping[str, Any]) -> None:
        """Takes a counterexample of the prover's, and looks for more around it."""
        if number not in self._samplers:
            self._open(number)
        sampler = self._samplers[number]
        try:
            start = sampler.at(evaluator_at(self._judged[number], found["with"] | found["values"]).values)
        except KeyError:
            # The mended rule has other variables, so this says nothing of ours.
            return
        if start is None or start.right:
            return
        self._add(
            [*(sample for sample in sampler.around(start, _WALK) if not sample.right), start], fair=False
        )
        bounds = self._clear_spans()
        for opened, candidates in self._candidates.items():
            self._offer(opened, candidates.bounded(bounds))

    def merit(self, ground: Ground, kept: int) -> float:
        """That of the rule which fares worst."""
        owned = [own for own in self._by_rule if ground.right & own]
        return min(self._merit((ground.right | ground.wrong) & own, kept & own) for own in owned)

    def _merit(self, fired: int, kept: int) -> float:
        """0 for a rule left with nothing, a variable of one value, two that are equal, or one result."""
        merit = 1.0
        if not kept:
            return 0
        if any(not kept & ~equal and fired & ~equal for equal in self._equal.values()):
            return 0
        for name, groups in self._values.items():
            if (fired, name) not in self._variety:
                self._variety[fired, name] = _count_values(groups, fired, len(groups))
            ample = self._variety[fired, name] * _AMPLE_VARIETY
            left = _count_values(groups, kept, max(2, int(ample) + 1))
            if left == 1 < self._variety[fired, name] and name in self._must_vary:
                return 0
            merit = min(merit, left / ample) if name and left else merit
        return merit

    def _open(self, number: int) -> None:
        instance = self._instances[number]
        self._judged[number] = as_judged(instance, Result(Verdict.REFUTED))
        self._samplers[number] = Sampler(number, self._judged[number])
        self._members[number], self._by_instance[number] = [], []
        self._candidates[number] = Candidates(instance, self._subject.constants, self._subject.names(number))
        self._offer(number, self._candidates[number].all())
        if not instance.is_rare:
            self._add(self._samplers[number].spread(self._share), fair=True)

    def _offer(self, number: int, candidates: Iterable[CandidateGuard]) -> None:
        words = wording(self._subject.type_names(number))
        for test, cost in candidates:
            text = words(test)
            if number in self.expressions.get(text, ()) or not self._subject.can_say(number, test):
                continue
            self.expressions.setdefault(text, {})[number] = test
            self._by_instance[number].append((text, test))
            known = self._tests.get(text) or Test(
                text, cost + self._subject.oddity(test), self._candidates[number].is_constant(test), 0, 0
            )
            self._tests[text] = known._replace(instances=known.instances | 1 << number)
            self._fill(text, test, self._members[number])

    def _add(self, samples: Sequence[Sample], fair: bool) -> None:
        """All are of one instance. Only fair ones count for how much a condition keeps."""
        if not samples:
            return
        number, positions = samples[0].instance, range(len(self._samples), len(self._samples) + len(samples))
        self._samples += samples
        self._members[number] += positions
        self._wrong |= _bits(k for k in positions if not self._samples[k].right)
        self._right |= _bits(k for k in positions if self._samples[k].right and fair)
        owner = next(k for k, numbers in enumerate(self._subject.numbers) if number in numbers)
        self._by_rule[owner] |= _bits(positions)
        for text, test in self._by_instance[number]:
            self._fill(text, test, positions)
        instance = self._instances[number]
        bound = [v for v in variables(instance.lhs) if v.value in self._subject.names(number)]
        free = [v for v in bound if v.value not in self._subject.free_to_pin]
        parts = [e for e in nodes(*instance.lhs.args) if e.op in ("add", "sub", "mul") and variables(e)]
        watched = [*((show(e), e) for e in (*bound, *parts[:_WATCHED_PARTS])), (None, instance.rhs)]
        self._must_vary |= {v.value for v in free}
        for k in positions:
            at = self._samples[k].at
            for name, e in watched:
                if (value := at.value(e)) is not None:
                    groups = self._values.setdefault(name, {})
                    # Lanes and types aside, so that [0, 0] and 0.0 are the one value 0.
                    key = repr(sorted({str(lane).removesuffix(".0") for lane in lanes_of(value)}))
                    groups[key] = groups.get(key, 0) | 1 << k
            for a, b in combinations(free, 2):
                if at.value(a) == at.value(b):
                    self._equal[a.value, b.value] = self._equal.get((a.value, b.value), 0) | 1 << k

    def _fill(self, text: str, test: Expr, positions: Sequence[int]) -> None:
        samples, known = self._samples, self._tests[text]
        passes = _bits([k for k in positions if samples[k].at.holds(test)])
        self._tests[text] = known._replace(passes=known.passes | passes)

    def _clear_spans(self) -> dict[str, tuple[int | None, int | None]]:
        """For each integer variable, the values around zero that no counterexample has."""
        seen: dict[str, set[int]] = {}
        for sample in self._samples:
            for name, value in sample.at.values.items() if not sample.right else ():
                if type(value) is int:
                    seen.setdefault(name, set()).add(value)
        return {
            name: (
                max((n + 1 for n in values if n < 0), default=None),
                min((n - 1 for n in values if n > 0), default=None),
            )
            for name, values in seen.items()
            if 0 not in values
        }


def _of_use(tests: Sequence[Test], wrong: int) -> list[Test]:
    """Without each that shuts out only wrong samples which the others do."""
    kept = list(tests)
    for test in tests:
        left = reduce(and_, (other.passes for other in kept if other is not test), wrong)
        if not left & ~test.passes:
            kept.remove(test)
    return kept


def _bits(positions: Iterable[int]) -> int:
    return sum([1 << position for position in positions])


def _count_values(groups: Mapping[str, int], samples: int, most: int) -> int:
    return sum(1 for _ in islice(filter(samples.__and__, groups.values()), most))
