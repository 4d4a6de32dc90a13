"""One round of a run. What it does follows from its fields, whichever process runs it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from ..ir.printer import shown_nodes
from ..ir.types import BOOL, INT
from .bench import Bench, RuleName, bench_for
from .checks.simplifier import SIMPLIFIER
from .generators import draw_each, free, instances_of, mutants_of
from .probe import Check, Fault, Outcome, Probe
from .shrinking import Shrinker

# The expressions of one round besides the steered ones, by how they are made.
_ADDED, _ANY_RULE, _FREE, _MUTANTS = 40, 20, 50, 40
# For starting a process, and for the build that is under way when the time is up.
_GRACE_SECONDS = 150
# A probe that costs more than this is dear. The dear ones of one round share a budget on each target.
_DEAR, _BUDGET = 8, 300
_AT_LEAST = 24
Key = tuple[str, str]


@dataclass
class Tally:
    """What some rounds did."""

    expressions: int = 0
    # Those whose simplified form Z3 showed equal at all inputs.
    solved: int = 0
    # By simplifier or target, the expressions that it took and that were compared.
    compared: Counter[str] = field(default_factory=Counter)
    fired: Counter[RuleName] = field(default_factory=Counter)
    # The first fault of each cause, shrunk, and how many expressions showed that cause.
    faults: dict[Key, Fault] = field(default_factory=dict)
    hits: Counter[Key] = field(default_factory=Counter)

    def add(self, other: "Tally") -> list[Fault]:
        """Returns the faults that are new."""
        self.expressions += other.expressions
        self.solved += other.solved
        self.compared += other.compared
        self.fired += other.fired
        self.hits += other.hits
        new = {key: fault for key, fault in other.faults.items() if key not in self.faults}
        self.faults |= new
        return list(new.values())


class Round(NamedTuple):
    # A pickled Subject.
    subject: bytes
    seed: int
    number: int
    aims: Sequence[RuleName]
    # Faults with these keys have been shrunk already.
    known: frozenset[Key]
    seconds: float

    @property
    def time_limit(self) -> float:
        return self.seconds + _GRACE_SECONDS

    def run(self) -> Tally:
        return _Run(self).everything()


def _affordable(check: Check, probes: Sequence[Probe]) -> list[Probe]:
    """Those that aim at a rule come first, and so have first call on the budget."""
    taken, left = [], _BUDGET
    for probe in probes:
        cost = check.cost(probe)
        if cost <= max(_DEAR, left):
            taken.append(probe)
            left -= cost if cost > _DEAR else 0
    return taken


class _Run:
    def __init__(self, round: Round) -> None:
        self._round, self._end = round, time.monotonic() + round.seconds
        self._bench: Bench = bench_for(round.subject)
        self._random = Random(f"{round.seed} {round.number}")
        self._tally = Tally()

    def _out_of_time(self) -> bool:
        return time.monotonic() > self._end

    def everything(self) -> Tally:
        probes = self._probes()
        # However short the run is, it tries a few expressions everywhere.
        if self._round.number == 0:
            spread = slice(None, None, max(1, len(probes) // _AT_LEAST))
            self._try(probes[spread], stop=lambda: False)
            del probes[spread]
        self._try(probes, self._out_of_time)
        return self._tally

    def _try(self, probes: Sequence[tuple[Probe, str | None]], stop: Callable[[], bool]) -> None:
        first, *others = self._bench.checks
        outcomes = self._examine(first, [probe for probe, _ in probes], stop)
        self._tally.expressions += len(outcomes)
        # A target would only show a fault of the simplifier again.
        sound = [
            entry
            for entry, o in zip(probes, outcomes, strict=False)
            if (o.compared or first.where != SIMPLIFIER) and not o.fault
        ]
        for check in others:
            wanted = [probe for probe, only in sound if only in (None, check.where)]
            self._examine(check, _affordable(check, wanted), stop)

    def _probes(self) -> list[tuple[Probe, str | None]]:
        """Each with its one target, if it aims at a rule of that target."""
        bench, catalog, random = self._bench, self._bench.catalog, self._random
        added = random.choices(list(catalog.added), k=_ADDED) if catalog.added else []
        others = [*self._round.aims, *random.choices(list(catalog.rewrites), k=_ANY_RULE)]
        rules = [*(catalog.added[name] for name in added), *(catalog.rewrites[name] for name in others)]
        places: list[str | None] = [random.choice(catalog.places[name]) for name in (*added, *others)]
        places = [None if place == SIMPLIFIER else place for place in places]
        instances = [instances_of(bench.vocabulary, rule) for rule in rules]
        made = draw_each([*instances, *[free(bench.vocabulary)] * _FREE], random)
        # Half of the mutants come from this round, so that there are some without a corpus too.
        recent = [probe.program for probe in made if probe]
        mutants = [mutants_of(bench.vocabulary, parents) for parents in (bench.corpus or recent, recent)]
        made += draw_each(mutants * (_MUTANTS // 2), random)
        places += [None] * (len(made) - len(places))
        return [
            (probe, place) for probe, place in zip(made, places, strict=True) if probe and self._admits(probe)
        ]

    def _admits(self, probe: Probe) -> bool:
        types = self._bench.types
        # Comparisons give bools, and a lane's position is an `int`.
        parts = [e for e in shown_nodes(probe.program.expr) if e.type != INT or e.op != "lit"]
        return not types or all(e.type.element in (*types, BOOL) for e in parts)

    def _examine(self, check: Check, probes: Sequence[Probe], stop: Callable[[], bool]) -> list[Outcome]:
        """The outcomes of as many as there is time for."""
        tally, outcomes = self._tally, list[Outcome]()
        for first in range(0, len(probes), check.batch):
            if stop():
                break
            for outcome in check.examine(probes[first : first + check.batch]):
                outcomes.append(outcome)
                tally.compared.update([check.where] * outcome.compared)
                tally.solved += outcome.solved
                tally.fired.update(self._bench.catalog.named(check.where, outcome.fired))
                if outcome.fault and not (outcome.fault.error and self._bench.wrong_only):
                    self._record(check, outcome.fault)
        return outcomes

    def _record(self, check: Check, fault: Fault) -> None:
        shrinker = Shrinker(check, fault, self._out_of_time)
        # Without a trace, the cause is named after the part that goes wrong.
        if fault.cause != fault.family:
            fault = shrinker.localize()
        if self._is_new(fault) and self._is_new(fault := shrinker.shrink()):
            self._tally.faults[fault.key] = fault
        self._tally.hits[fault.key] += 1

    def _is_new(self, fault: Fault) -> bool:
        return fault.key not in self._round.known and fault.key not in self._tally.faults
