"""Gathers what was found at each place in a source into rules, so that no place is dropped."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from verifier.frontends.patterns import terms
from verifier.frontends.patterns.dialect import Dialect
from verifier.frontends.patterns.elements import unsupported
from verifier.frontends.patterns.exits import Exits, simplified_operands
from verifier.frontends.patterns.recipe import Case, Recipe
from verifier.ir.rule import Meaning, ReadOptions, Rule, Unreadable
from verifier.ir.source import Lines, Source


class Site(NamedTuple):
    offset: int
    end: int
    # Tells apart the alternatives that one place lists.
    alternative: int = 0
    # Where the text to show begins, if it is above the place itself.
    shown_from: int | None = None


class Sites:
    def __init__(self, source: Source) -> None:
        self.source = source
        # A string says why the site cannot be read.
        self._found: dict[Site, dict[Case | str, None]] = {}

    def add(self, site: Site, case: Case | str) -> None:
        self._found.setdefault(site, {})[case] = None

    def offsets(self) -> set[int]:
        return {site.offset for site in self._found}

    def rules(self, dialect: Dialect, options: ReadOptions, folded: Exits) -> list[Rule]:
        lines, name = Lines(self.source), Path(self.source.path).name
        sites = sorted(self._found, key=lambda site: (site.offset, site.alternative))
        on_line, seen = Counter(lines.number(site.offset) for site in sites), Counter[int]()
        rules = []
        for site in sites:
            line, last = lines.number(site.offset), lines.number(site.end - 1)
            seen[line] += 1
            cases = [case for case in self._found[site] if isinstance(case, Case)]
            rules.append(
                Rule(
                    id=f"{name}:{line}#{seen[line]}" if on_line[line] > 1 else f"{name}:{line}",
                    file=self.source.path,
                    line=line,
                    last_line=last,
                    text=lines.text(lines.number(min(site.shown_from or site.offset, site.offset)), last),
                    origin=dialect.name.split()[0],
                    meaning=_meaning(list(self._found[site]), dialect, options, folded),
                    constants=frozenset(
                        v[1] for case in cases for v in terms.variables(case.lhs) if v[0] != "var"
                    ),
                )
            )
        return rules


def _meaning(found: list[Case | str], dialect: Dialect, options: ReadOptions, folded: Exits) -> Meaning:
    cases = []
    for case in found:
        if isinstance(case, str):
            return Unreadable(case)
        whole = ("and", case.lhs, case.rhs, *case.guards)
        if terms.contains(whole, "opaque"):
            return Unreadable(str(unsupported(whole)))
        cases.append(case._replace(excluded=(*case.excluded, *simplified_operands(folded, case.lhs))))
    return Recipe(dialect, tuple(cases), options)
