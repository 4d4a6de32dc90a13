"""One round of a run. What it does follows from its fields, whichever process runs it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from ..ir.expr import Expr
from ..ir.printer import shown_nodes
from ..ir.rule import Rule
from ..ir.types import BOOL, INT
from ..prover.outcome import Verdict
from .bench import Bench, RuleName, bench_for
from .checks.functions import BATCH, FunctionCheck
from .checks.simplifier import SIMPLIFIER
from .checks.suspects import rewrites_of
from .editing import size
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
# The functions of one round, on each target: compositions, and rules from each table of selection rules.
_COMPOSED, _SELECTED = 400, 20
# A larger expression is seldom proved in the time that a function gets.
_SMALL = 12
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
        shapes = [probe.program.expr for probe, _ in probes]
        # However short the run is, it tries a few expressions everywhere.
        if self._round.number == 0:
            spread = slice(None, None, max(1, len(probes) // _AT_LEAST))
            self._try(probes[spread], stop=lambda: False)
            del probes[spread]
        for check, tables in self._bench.function_checks:
            self._validate(check, self._functions(check, tables, shapes))
        self._try(probes, self._out_of_time)
        return self._tally

    def _functions(
        self, check: FunctionCheck, tables: Sequence[Sequence[Rule]], shapes: list[Expr]
    ) -> list[Expr]:
        """Short compositions, the left sides of selection rules, and this round's small expressions."""
        random, vocabulary = self._random, self._bench.vocabulary
        rules = [list(rewrites_of(rule)) for table in tables for rule in random.choices(table, k=_SELECTED)]
        made = draw_each([instances_of(vocabulary, rule) for rule in rules if rule], random)
        small = [shape for shape in shapes if size(shape) <= _SMALL]
        chosen = [probe.program.expr for probe in made if probe and self._admits(probe)] * 2 + small
        functions = [check.functions.spelled(shape, random) for shape in chosen]
        functions += [check.functions.composed(random) for _ in range(_COMPOSED)]
        random.shuffle(functions)
        return list(dict.fromkeys(filter(None, functions)))

    def _validate(self, check: FunctionCheck, functions: Sequence[Expr]) -> None:
        tally = self._tally
        for first in range(0, len(functions), BATCH):
            if self._out_of_time():
                break
            for found in check.examine(functions[first : first + BATCH]):
                is_proved = found.result.verdict == Verdict.PROVED
                tally.expressions += 1
                tally.solved += is_proved
                tally.compared.update([check.where] * (is_proved or found.is_refuted))
                if found.is_refuted and not (found.crash and self._bench.wrong_only):
                    # A wrong value is named after what is left of its function.
                    if not found.crash or self._is_new((check.where, found.crash)):
                        found = check.shrunk(found, self._out_of_time)
                    if self._is_new(key := (check.where, check.cause(found))):
                        tally.faults[key] = check.fault(found)
                    tally.hits[key] += 1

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
        if self._is_new(fault.key) and self._is_new((fault := shrinker.shrink()).key):
            self._tally.faults[fault.key] = fault
        self._tally.hits[fault.key] += 1

    def _is_new(self, key: Key) -> bool:
        return key not in self._round.known and key not in self._tally.faults
