"""What a run tests, and the checks and rules that a process builds from that."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..compiler import admission
from ..compiler.loader import RuleSet
from ..compiler.matching import Rewrite
from ..compiler.program import Program
from ..ir.rule import Rule
from ..ir.types import Type
from ..replay.cases.run import OUR_VERSION
from ..replay.trials.compiler import Compiler, open_compiler
from ..support import shipped
from ..support.registry import Adapter, adapter_named
from ..support.targets import TARGETS
from .checks.functions import FunctionCheck
from .checks.simplifier import SIMPLIFIER, SimplifierCheck
from .checks.suspects import Suspects
from .checks.target import TargetCheck
from .checks.upstream import UpstreamCheck
from .generators.vocabulary import OURS, Vocabulary
from .probe import Check


class FuzzPlan(NamedTuple):
    rules: RuleSet
    targets: tuple[str, ...] = ()
    # The adapter whose compiler is tested in place of ours. The rules then only suggest shapes.
    against: str | None = None
    corpus: tuple[Program, ...] = ()

    # The program that the adapter is to run, and its limit in seconds on one step.
    program: str | None = None
    seconds: float | None = None
    passes: tuple[str, ...] = ()
    types: frozenset[Type] | None = None
    wrong_only: bool = False
    suspects: Suspects = Suspects()
    version: str = OUR_VERSION
    # Rules whose left sides suggest functions to validate, besides our own.
    patterns: tuple[Rule, ...] = ()

    @property
    def places(self) -> tuple[str, ...]:
        if not self.against:
            return SIMPLIFIER, *self.targets
        name = adapter_named(self.against).compiler or self.against
        return *[name] * bool(self.passes), *(f"{name} {target}" for target in self.targets)


class RuleName(NamedTuple):
    # `simplifier`, `lowering`, or the instruction set that it selects from.
    stage: str
    id: str


class Catalog:
    """The rules that a run can fire."""

    def __init__(self, subject: FuzzPlan) -> None:
        self.rewrites: dict[RuleName, list[Rewrite]] = defaultdict(list)
        # The simplifier, or the targets, where each can fire.
        self.places: dict[RuleName, list[str]] = defaultdict(list)
        self._names: dict[tuple[str, str], RuleName] = {}
        self._add(SIMPLIFIER, SIMPLIFIER, subject.rules.simplifier_passes()[-1].rewrites())
        targets = () if subject.against else subject.targets
        lowering = _lowering_rules() if targets else []
        for name in targets:
            target = TARGETS[name]
            self._add("lowering", name, lowering)
            rules = subject.rules
            for index in (*rules.selection(target), rules.halves(target), rules.tidying(target)):
                self._add(target.library, name, index.rewrites())
        added = {id(rewrite) for rewrites in subject.rules.added.values() for rewrite in rewrites}
        # The user's own rules, which get more attention than the shipped ones.
        self.added = {
            name: own
            for name, rewrites in self.rewrites.items()
            if (own := [rewrite for rewrite in rewrites if id(rewrite) in added])
        }

    def _add(self, stage: str, where: str, rewrites: Iterable[Rewrite]) -> None:
        for rewrite in rewrites:
            name = self._names.setdefault((where, rewrite.rule), RuleName(stage, rewrite.rule))
            if where not in self.places[name]:
                self.places[name].append(where)
            if self.places[name][0] == where:
                self.rewrites[name].append(rewrite)

    def named(self, where: str, ids: Iterable[str]) -> list[RuleName]:
        return [self._names[where, id] for id in ids if (where, id) in self._names]


def _lowering_rules() -> list[Rewrite]:
    """Only to aim at. The compiler builds and proves its own, at the types that it meets."""
    return [
        rewrite
        for rule in admission.read([shipped.RULES / "lower"])
        for rewrite in admission.rewrites(rule, None)
    ]


def _function_checks(
    subject: FuzzPlan, adapter: Adapter, compiler: Compiler
) -> Iterator[tuple[FunctionCheck, list[list[Rule]]]]:
    for where, target in zip(subject.places[bool(subject.passes) :], subject.targets, strict=True):
        if "functions" in adapter.parts and target in adapter.validated_targets:
            ours = admission.read(
                [shipped.RULES / "select" / f"{name}.rules" for name in TARGETS[target].files]
            )
            theirs = [rule for rule in subject.patterns if rule.target in (None, target)]
            functions = adapter.part("functions")(compiler, target, subject.types)
            yield FunctionCheck(where, target, functions), [rules for rules in (ours, theirs) if rules]


class Bench:
    def __init__(self, subject: FuzzPlan, compiler: Compiler | None = None) -> None:
        self.corpus, self.catalog = subject.corpus, Catalog(subject)
        # The first sees every expression, and the others those that it found right.
        self.checks: list[Check]
        # Each with the rules whose left sides its compiler is likely to match.
        self.function_checks: list[tuple[FunctionCheck, list[list[Rule]]]] = []
        if subject.against:
            compiler = compiler or open_compiler(subject.against, subject.program, subject.seconds)
            stages = [*[subject.passes] * bool(subject.passes), *((target,) for target in subject.targets)]
            self.checks = [
                UpstreamCheck(where, compiler, own, subject.suspects, subject.wrong_only)
                for where, own in zip(subject.places, stages, strict=True)
            ]
            vocabulary = adapter_named(subject.against).part("vocabulary")(
                (*subject.passes, *subject.targets)
            )
            self.function_checks = list(_function_checks(subject, adapter_named(subject.against), compiler))
        else:
            self.checks = [
                SimplifierCheck(subject.rules),
                *(TargetCheck(subject.rules, t) for t in subject.targets),
            ]
            vocabulary = OURS._replace(bounded=bool(subject.targets))
        self.vocabulary: Vocabulary = vocabulary.only(subject.types) if subject.types else vocabulary
        self.types, self.wrong_only = subject.types, subject.wrong_only


@lru_cache(maxsize=1)
def bench_for(subject: bytes) -> Bench:
    """A worker keeps its bench from round to round, and with it the compiler under test."""
    return Bench(pickle.loads(subject))
