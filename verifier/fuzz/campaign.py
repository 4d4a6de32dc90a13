"""Hands out rounds, steers them toward the rules that have not fired, and saves what they find."""

import pickle
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import NamedTuple

from ..prover.workers import Pool
from ..replay.cases.case import REPRODUCED, UNDEFINED, Case, CaseOrigin
from ..replay.cases.corpus import add_cases
from .bench import Catalog, FuzzPlan, RuleName
from .probe import Fault
from .rounds import Key, Round, Tally

_LONGEST_ROUND = 300
_TICK_SECONDS = 0.5
# The steered expressions of one round, for the simplifier and for each target.
_STEERED = 70
# How often one round may aim at one rule.
_MAX_REPEATS = 5


class Limits(NamedTuple):
    seed: int
    seconds: float
    rounds: int


class SavedFault(NamedTuple):
    fault: Fault
    # Since the start of the run.
    seconds: float
    # None if the folder held the case already.
    file: Path | None


def basis(number: int) -> int:
    """How many of the first rounds steer this one.

    That does not depend on which have finished, so a seed gives one run on any number of workers.
    """
    return max(0, 3 * number // 4 - 1)


class Campaign:
    def __init__(
        self, subject: FuzzPlan, limits: Limits, folder: Path, known: Mapping[Key, str] = {}
    ) -> None:
        # Where each cause that is no news is known from.
        self.known = known
        self.subject, self.limits, self._folder = subject, limits, folder
        self.rules = list(Catalog(subject).rewrites)
        self.tally = Tally()
        self.findings: list[SavedFault] = []
        self.rounds = 0
        # The rounds whose process died or hung.
        self.lost: list[int] = []
        self.seconds = 0.0
        self._pickled = pickle.dumps(subject)
        # Rounds that wait for an earlier one to finish, and then for their turn to steer.
        self._finished: dict[int, Tally] = {}
        self._counted: dict[int, Tally] = {}
        self._steering, self._steered = Tally(), 0
        self._aimed: Counter[RuleName] = Counter()

    @property
    def passes(self) -> bool:
        tested = all(self.tally.compared[place] for place in self.subject.places)
        return tested and not self.findings and not self.lost

    def run(self, pool: Pool, on_progress: Callable[[], None]) -> None:
        """On Ctrl-C, all that the finished rounds found is saved and counted."""
        start, running, started = time.monotonic(), dict[Future[Tally], int](), 0
        try:
            while True:
                self.seconds = time.monotonic() - start
                left = self.limits.seconds - self.seconds
                while len(running) < pool.width and self._may_start(started, left):
                    running[pool.submit(self._round(started, left))] = started
                    started += 1
                if not running:
                    break
                for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                    self._collect(running.pop(future), future, pool)
                self.seconds = time.monotonic() - start
                while self.rounds in self._finished:
                    self._count(self.rounds)
                on_progress()
        finally:
            for number in sorted(self._finished):
                self._count(number)

    def _may_start(self, number: int, seconds_left: float) -> bool:
        return number == 0 or (
            seconds_left > 0 and number < self.limits.rounds and basis(number) <= self.rounds
        )

    def _collect(self, number: int, future: Future[Tally], pool: Pool) -> None:
        try:
            self._finished[number] = future.result()
        except pool.losses:
            self.lost.append(number)
            self._finished[number] = Tally()

    def _count(self, number: int) -> None:
        tally = self._counted[number] = self._finished.pop(number)
        self.rounds += 1
        for fault in self.tally.add(tally):
            written = add_cases(self._folder, [(f"{fault.where} {fault.cause}", self._case(fault))])
            self.findings.append(SavedFault(fault, self.seconds, next(iter(written), None)))

    def _case(self, fault: Fault) -> Case:
        wrong = UNDEFINED if fault.wrong is None and fault.error is None else fault.wrong
        origin = CaseOrigin("fuzz", f"{fault.where}: {fault.cause}, with seed {self.limits.seed}")
        case = Case(fault.program, fault.inputs, fault.right, wrong, origin, source=fault.source)
        return (
            case._replace(stage=(fault.stage,), status=f"{REPRODUCED} on {self.subject.version}")
            if fault.stage
            else case
        )

    def _round(self, number: int, seconds_left: float) -> Round:
        while self._steered < basis(number):
            self._steering.add(self._counted.pop(self._steered))
            self._steered += 1
        known: frozenset[Key] = frozenset([*self._steering.faults, *self.known])
        aims = steered(self.rules, self._steering.fired, self._aimed, _STEERED * len(self.subject.places))
        self._aimed.update(aims)
        return Round(self._pickled, self.limits.seed, number, aims, known, min(seconds_left, _LONGEST_ROUND))


def steered(
    rules: list[RuleName], fired: Counter[RuleName], aimed: Counter[RuleName], count: int
) -> list[RuleName]:
    """The rules that have not fired, those tried least first. What room is left goes to the rarest."""
    unfired = sorted((rule for rule in rules if not fired[rule]), key=aimed.__getitem__)
    rarest = sorted(filter(fired.__getitem__, rules), key=lambda rule: fired[rule] + aimed[rule])
    return [*unfired * _MAX_REPEATS, *rarest][:count]
