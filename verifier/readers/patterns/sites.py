"""Gathers what was found at each place in the sources into rules, so that no place is dropped."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...ir.rule import Kind, ReadOptions, Rule
from ...ir.source import Lines, Source
from . import terms
from .case import RuleCase
from .dialect import Dialect
from .recipe import Recipe
from .terms import opaque
from .trees import MatchAttempt


@dataclass(frozen=True, slots=True)
class RuleSite:
    source: Source
    offset: int
    end: int = field(compare=False)
    # Tells apart the alternatives that one place lists.
    alternative: int = 0
    kind: Kind = Kind.TABLE
    # Where the text to show begins, if it is above the place itself.
    shown_from: int | None = field(default=None, compare=False)

    @staticmethod
    def of_rule(attempt: MatchAttempt) -> "RuleSite":
        assert attempt.rule
        return RuleSite(*attempt.rule, attempt.alternative)


def unreadable(why: str, code: str) -> RuleCase:
    return RuleCase(terms.ROOT, opaque(""), (), (), why, code)


class Sites:
    def __init__(self) -> None:
        self.found: dict[Source, dict[RuleSite, dict[RuleCase, None]]] = {}

    def add(self, site: RuleSite, case: RuleCase) -> None:
        self.found.setdefault(site.source, {}).setdefault(site, {})[case] = None

    def add_unless_found(self, site: RuleSite, case: RuleCase) -> None:
        """One record is enough for what was not understood at a place."""
        found = self.found.get(site.source, {})
        if site not in found and replace(site, kind=Kind.CODE) not in found:
            self.add(site, case)

    def rules(
        self, dialect_of: Callable[[RuleSite, list[RuleCase], list[RuleCase]], Dialect], options: ReadOptions
    ) -> Iterator[Rule]:
        for source in sorted(self.found):
            found, lines, name = self.found[source], Lines(source), Path(source.path).name
            sites = sorted(found, key=lambda site: (site.offset, site.kind != Kind.TABLE, site.alternative))
            on_line, seen = Counter(lines.number(site.offset) for site in sites), Counter[int]()
            in_tables = [case for site in sites if site.kind is Kind.TABLE for case in found[site]]
            for site in sites:
                line, last, cases = lines.number(site.offset), lines.number(site.end - 1), list(found[site])
                seen[line] += 1
                dialect = dialect_of(site, cases, in_tables)
                yield Rule(
                    id=f"{name}:{line}#{seen[line]}" if on_line[line] > 1 else f"{name}:{line}",
                    file=source.path,
                    line=line,
                    last_line=last,
                    text=lines.text(lines.number(min(site.shown_from or site.offset, site.offset)), last),
                    kind=site.kind,
                    offset=site.offset,
                    meaning=Recipe(dialect, tuple(cases), options),
                    constants=frozenset(
                        v.name for case in cases for v in terms.variables(case.lhs) if v.op != "var"
                    ),
                )
