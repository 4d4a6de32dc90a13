"""What a report is made from."""

from collections import Counter
from typing import NamedTuple

from verifier.ir.rule import Rule
from verifier.prover.outcome import Verdict
from verifier.prover.result import Result


class Site(NamedTuple):
    id: str
    file: str
    line: int
    text: str
    waiver: str | None

    @staticmethod
    def of(rule: Rule) -> "Site":
        return Site(rule.id, rule.file, rule.line, rule.text, rule.waiver)


class Record(NamedTuple):
    site: Site
    result: Result
    # None if the run took the rule's whole unit from the cache.
    rule: Rule | None = None

    @property
    def holds(self) -> bool:
        return Verdict(self.result.verdict).passes

    @property
    def waived(self) -> bool:
        return not self.holds and self.site.waiver is not None


class ExampleResult(NamedTuple):
    # The id of the rule that carries the example.
    rule: str
    file: str
    line: int
    text: str
    # What happened instead. None if the example holds.
    failure: str | None = None


class Report(NamedTuple):
    records: list[Record]
    notes: list[str]
    outside_types: int
    # The other rules' results came from the cache.
    proved_now: int

    @property
    def passes(self) -> bool:
        return all(record.holds or record.waived for record in self.records)

    def counts(self) -> dict[str, int]:
        found = Counter(record.result.verdict for record in self.records)
        return {verdict.value: found[verdict] for verdict in Verdict}
