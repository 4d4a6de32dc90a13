"""What a report is made from."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from ..ir.rule import Kind, Rule, Unread
from ..ir.source import is_rule_file
from ..prover.outcome import Verdict
from ..prover.result import Result


class Status(StrEnum):
    """What the gate makes of a verdict."""

    PASSED = "passed"
    FAILED = "failed"
    WAIVED = "waived"
    BASELINE = "baseline"

    @staticmethod
    def of(holds: bool, waiver: str | None, in_baseline: bool) -> "Status":
        if holds:
            return Status.PASSED
        return Status.WAIVED if waiver is not None else Status.BASELINE if in_baseline else Status.FAILED


class Site(NamedTuple):
    id: str
    file: str
    line: int
    text: str
    waiver: str | None
    last_line: int = 0
    # A digest of what the rule says, wherever it stands and however it is laid out.
    fingerprint: str = ""
    # A digest of all that the outcome depends on: the context, the options and the waiver too.
    state: str = ""
    kind: str = Kind.TABLE
    # The fingerprint that 0.1.0 gave the rule, if that differs.
    former: str | None = None
    operator: str | None = None

    @staticmethod
    def of(rule: Rule) -> "Site":
        place = rule.id, rule.file, rule.line, rule.text, rule.waiver, rule.last_line
        return Site(*place, kind=rule.kind, operator=rule.operator)

    @property
    def name(self) -> str | None:
        """An imported rule has none: its id only gives its place."""
        return self.id if is_rule_file(self.file) else None


class Diagnosis(NamedTuple):
    """Why a rule is refuted."""

    # The first is that of the reported counterexample. Empty if none was found.
    causes: tuple[str, ...]
    # Whether the rule was proved without them. Otherwise no further counterexample was found.
    proved: bool
    # Those at which a counterexample was found.
    types: tuple[str, ...]
    at_index_types: bool

    @staticmethod
    def of(fields: dict[str, Any]) -> "Diagnosis":
        causes, types = (tuple(map(str, fields[name])) for name in ("causes", "types"))
        return Diagnosis(causes, bool(fields["proved"]), types, bool(fields["at_index_types"]))


class Record(NamedTuple):
    site: Site
    result: Result
    # None if the run took the rule's whole unit from the cache.
    rule: Rule | None = None
    in_baseline: bool = False
    # Under --since: added, changed or affected.
    change: str | None = None
    # The counterexample's intermediate values, as `tree.value_tree` gives them.
    tree: dict[str, Any] | None = None
    # What the real compiler made of the counterexample.
    reproduction: dict[str, Any] | None = None
    # Whether the project accepts all that a conditional or bounded rule needs.
    accepted: bool = False
    diagnosis: Diagnosis | None = None

    def accepting(self, accept: Collection[str]) -> "Record":
        return self._replace(accepted=self.result.is_accepted_by(accept))

    @property
    def former(self) -> str | None:
        return self.site.former

    @property
    def holds(self) -> bool:
        return Verdict(self.result.verdict).holds

    @property
    def status(self) -> Status:
        return Status.of(
            self.result.verdict == Verdict.PROVED or self.accepted, self.site.waiver, self.in_baseline
        )


class ExampleResult(NamedTuple):
    # The id of the rule that carries the example.
    rule: str
    file: str
    line: int
    text: str
    # What happened instead. None if the example holds.
    failure: str | None = None
    waiver: str | None = None
    in_baseline: bool = False
    fingerprint: str = ""

    @property
    def status(self) -> Status:
        return Status.of(self.failure is None, self.waiver, self.in_baseline)


class BaselineEntry(NamedTuple):
    """A finding in a baseline. `file` and `rule` are for people, and tell copies of one rule apart."""

    file: str
    rule: str
    verdict: str
    fingerprint: str
    # How far the fault reached, as `gate.extent` writes it.
    extent: str | None = None


class Removed(NamedTuple):
    """A rule that is gone, at the place where it was."""

    id: str
    file: str
    line: int
    text: str


class Report(NamedTuple):
    records: list[Record]
    notes: list[str]
    outside_types: int
    # The other rules' results came from the cache.
    proved_now: int
    examples: Sequence[ExampleResult] = ()
    stale: Sequence[BaselineEntry] = ()
    # The commit that --since named.
    since: str | None = None
    removed: Sequence[Removed] = ()
    # The options that change verdicts, as they are written on the command line.
    options: Sequence[str] = ()
    shard: tuple[int, int] = (1, 1)
    # A digest that all the shards of one run share.
    run: str = ""
    unread: Sequence[Unread] = ()
    # A stale entry would let its fault return. A report of 0.1.0 passes with one.
    stale_fails: bool = False
    # Whether many findings are each shown in full, and not one for each cause.
    shows_all: bool = False

    @property
    def failures(self) -> int:
        outcomes: list[Record | ExampleResult] = [*self.records, *self.examples]
        return sum(outcome.status is Status.FAILED for outcome in outcomes) + len(self.failing_entries)

    @property
    def failing_entries(self) -> Sequence[BaselineEntry]:
        return self.stale if self.stale_fails else ()

    @property
    def passes(self) -> bool:
        return not self.failures

    def counts(self) -> dict[str, int]:
        found = Counter(record.result.verdict for record in self.records)
        return {verdict.value: found[verdict] for verdict in Verdict}

    def by_kind(self) -> dict[str, "Report"]:
        """The report narrowed to the records of each kind that it has."""
        records = {kind.value: [r for r in self.records if r.site.kind == kind] for kind in Kind}
        return {kind: self._replace(records=some) for kind, some in records.items() if some}
