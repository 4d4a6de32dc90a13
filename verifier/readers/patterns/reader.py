"""Finds the functions that rewrite, runs each, and accounts for every rule that is written."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ...ir.expr import Expr
from ...ir.rule import Kind, Reading, ReadOptions, Unread
from ...ir.source import Source
from ..cpp.checkout import Checkout
from ..cpp.program import Program
from ..cpp.syntax import Function, Node, Scope
from ..cpp.tokens import Token
from ..sources import SOURCES
from . import terms
from .case import RuleCase
from .dialect import Dialect
from .digests import digest_of_code, digest_of_text
from .exits import EarlyExit, Exits, removed_operands, simplified_operands
from .results import Results
from .rewriting import Rewriting
from .runs import FunctionRun, run
from .sites import RuleSite, Sites, unreadable
from .terms import Term
from .trees import Contents, MatchAttempt


@dataclass
class _File:
    source: Source
    # False if it is read only for what it says about the others.
    is_reported: bool
    programs: list[Program] = field(default_factory=list)
    runs: list[FunctionRun] = field(default_factory=list)
    why_not: str = ""


class Reader(ABC):
    LIBRARY: ClassVar[type[Rewriting]]
    STAND_INS: ClassVar[str]
    # Macros whose meaning the library knows.
    RESERVED: ClassVar[Container[str]]
    # What a file that rewrites or analyses expressions has in it.
    LOOKS_LIKE_REWRITING: ClassVar[re.Pattern[bytes]]
    # Whether a constant in a pattern also matches a broadcast of one.
    SEES_THROUGH_BROADCASTS: ClassVar[bool]

    def __init__(self, files: Sequence[Path]) -> None:
        self.checkout = Checkout(files, self.STAND_INS, self.RESERVED)
        self._sites, self._unread = Sites(), list[Unread]()
        self._contents, self._fixed = Contents(), dict[Expr, Term]()
        # The cases whose operands the simplifier has visited.
        self._simplified: set[RuleSite] = set()
        self._attempted: set[tuple[Source, int]] = set()
        self._has_run: set[tuple[Source, int]] = set()

    @abstractmethod
    def written_rules(self, tokens: Sequence[Token]) -> Iterator[Token]:
        """A token that spans each rule of a table, or at least its start."""

    @abstractmethod
    def is_visitor(self, function: Function) -> bool:
        """Whether it gives a value that must equal the node that it is given."""

    @abstractmethod
    def is_simplifier(self, scope: Scope, source: Source) -> bool:
        """Whether this is the class of the compiler's own simplifier."""

    @abstractmethod
    def dialect_of(self, site: RuleSite, cases: Sequence[RuleCase], all_cases: Sequence[RuleCase]) -> Dialect:
        """For one rule's cases, given those of all the tables in its file."""

    @abstractmethod
    def removals(
        self, simplifier: Sequence[tuple[FunctionRun, Results]], programs: Sequence[Program]
    ) -> Iterable[EarlyExit]:
        """The exits that keep some operands from ever arriving."""

    def stands_alone(self, function: Function) -> bool:
        """Whether its results are claims of their own, although it is no visitor."""
        return False

    def analysis_in(self, function: Function) -> list[Node]:
        """The code in a visitor that gives facts to its caller."""
        return []

    def read(
        self, paths: Sequence[Path], context: Sequence[Path], left_out: Sequence[Path], options: ReadOptions
    ) -> Reading:
        """The rules in `paths`. Those of `left_out` that look like rewriting are named as unread."""
        ordered = sorted([*paths, *context], key=lambda path: path.suffix not in SOURCES)
        files: list[_File] = []
        for path in ordered:
            source = self.checkout.source(path)
            if not any(source in program.file.spliced for file in files for program in file.programs):
                files.append(self._visit(_File(source, path in paths)))
        for file in files:
            self._run_the_rest(file)
        built = [(file, each, self.results(each, file.is_reported)) for file in files for each in file.runs]
        for file, each, results in built:
            if file.is_reported:
                self._record(each, results, [(r, found) for other, r, found in built if other is file])
        for file in files:
            if file.is_reported:
                self._sweep(file)
        simplifier = [
            (r, found) for file, r, found in built if self.is_simplifier(r.function.scope, file.source)
        ]
        programs = [program for file in files for program in file.programs[:1]]
        self._add_operand_facts(removed_operands(self.removals(simplifier, programs)))
        self._name_files([path for path in left_out if path not in ordered])
        return Reading(list(self._sites.rules(self.dialect_of, options)), unread=self._unread)

    def _visit(self, file: _File) -> _File:
        def visit(program: Program) -> None:
            functions = [f for f in program.own.functions() if f.is_defined]
            holders = {f.scope[-1:] for f in functions if any(self.written_rules(f.span.tokens))}
            visitors = [
                f
                for f in functions
                if self.stands_alone(f)
                or (
                    self.is_visitor(f)
                    and (f.scope[-1:] in holders or self.is_simplifier(f.scope, file.source))
                )
            ]
            if not file.is_reported:
                visitors = [f for f in visitors if any(self.written_rules(f.span.tokens))]
            file.programs.append(program)
            self._add_runs(file, self._with_helpers(program, visitors))

        found = self.checkout.configurations(file.source, visit)
        if isinstance(found, str):
            file.runs, file.why_not = [], found
        return file

    def _with_helpers(self, program: Program, entries: Sequence[Function]) -> list[FunctionRun]:
        """A helper that is ever given anything but the node is proved alone, and no caller runs it."""
        summarised: set[Function] = set()
        runs: dict[Function, FunctionRun] = {}
        while stale := [
            f
            for f in dict.fromkeys([*entries, *sorted(summarised, key=lambda f: f.span.start)])
            if f not in runs or runs[f].library.inlined & summarised
        ]:
            for function in stale:
                runs[function] = run(program, self.LIBRARY(function, summarised), is_alone=False)
                summarised |= runs[function].library.relied_on
        return list(runs.values())

    def _add_runs(self, file: _File, runs: list[FunctionRun]) -> None:
        file.runs += runs
        for each in runs:
            self._attempted.update(a.rule[:2] for a in each.library.attempts if a.rule)
            self._has_run.update((f.span.first.source, f.span.first.offset) for f in each.visited)

    def _run_the_rest(self, file: _File) -> None:
        """A function with rules that no visitor calls stands alone."""
        if not file.is_reported or file.why_not:
            return
        has_run = set(self._has_run)
        for program in file.programs:
            for function in program.own.functions():
                first = function.span.first
                if (first.source, first.offset) in has_run or not any(
                    self.written_rules(function.span.tokens)
                ):
                    continue
                library = self.LIBRARY(function, set())
                if why := library.why_it_rewrites_nothing():
                    self._name(function, why)
                    self._attempted.update(
                        (t.source, t.offset) for t in self.written_rules(function.span.tokens)
                    )
                else:
                    self._add_runs(file, [run(program, library, is_alone=True)])

    def results(self, each: FunctionRun, makes_cases: bool) -> Results:
        library = each.library
        results = Results(
            self._contents,
            self._fixed,
            self.SEES_THROUGH_BROADCASTS,
            library.given,
            library.root,
            makes_cases,
        )
        for outcome in each.outcomes:
            results.add(outcome)
        return results

    def _record(self, each: FunctionRun, results: Results, others: list[tuple[FunctionRun, Results]]) -> None:
        function, library = each.function, each.library
        found = list(results.found)
        if each.why_not:
            first = function.span.first
            site = RuleSite(first.source, first.offset, first.end, kind=Kind.CODE)
            found.append((site, unreadable(each.why_not, digest_of_code(function.span))))
        if not library.claims_its_results and any(site.kind is Kind.CODE for site, _ in found):
            self._name(
                function, "only its rules are read: it is given no node that its other results must equal"
            )
            found = [(site, case) for site, case in found if site.kind is Kind.TABLE]
        if parts := self.analysis_in(function):
            self._name(function, "what it tells of its result's bounds and alignment is not checked", parts)
        for site, case in found:
            self._sites.add(site, case)
            self._simplified.update([site] * self.is_simplifier(function.scope, function.span.first.source))
            for helper, proved in others:
                if helper.function in results.rests_on.get(site, ()) and helper.function is not function:
                    why = f"it rests on `{helper.function.name}`, which is not proved to keep a value"
                    for _, own in proved.found:
                        self._sites.add(site, own._replace(doubt=why, is_borrowed=True))
        placed = {site for site, _ in found}
        followed = {tried.node for tried in results.splitter.tried if isinstance(tried, MatchAttempt)}
        for attempt in library.attempts:
            if attempt.rule and (site := RuleSite.of_rule(attempt)) not in placed:
                code = digest_of_code(attempt.node)
                if attempt in results.splitter.tried - results.splitter.possible:
                    # Its pattern is not of the node's operator.
                    case = RuleCase(terms.TRUE, terms.TRUE, (terms.FALSE,), (), code=code)
                else:
                    case = unreadable("its result is not what the function returns", code)
                self._sites.add_unless_found(site, case)
            elif not attempt.rule and attempt.node not in followed and library.is_in_entry(attempt.node):
                first = attempt.node.first
                site = RuleSite(first.source, first.offset, first.end, kind=Kind.CODE)
                self._sites.add(
                    site, unreadable("cannot follow this match to a result", digest_of_code(function.span))
                )

    def _sweep(self, file: _File) -> None:
        """Whatever is written as a rule is a record, even if no path came to it."""
        why = file.why_not or "cannot read this rule, or no path that can be followed comes to it"
        for program in file.programs:
            functions = [f for f in program.own.functions() if f.is_defined]
            for token in self.written_rules(program.file.tokens):
                if (token.source, token.offset) in self._attempted and not file.why_not:
                    continue
                around = [
                    f.span
                    for f in functions
                    if f.span.first.source is token.source
                    and f.span.first.offset <= token.offset < f.span.last.end
                ]
                code = digest_of_code(*around) if around else digest_of_text(token.source.text.encode())
                self._sites.add_unless_found(
                    RuleSite(token.source, token.offset, token.end), unreadable(why, code)
                )
            for function in functions:
                first = function.span.first
                text = first.source.text[first.offset : function.span.last.end].encode()
                has_run = (first.source, first.offset) in self._has_run and not file.why_not
                if not has_run and self.LOOKS_LIKE_REWRITING.search(text):
                    if file.why_not and (self.is_visitor(function) or self.stands_alone(function)):
                        site = RuleSite(first.source, first.offset, first.end, kind=Kind.CODE)
                        self._sites.add(site, unreadable(why, digest_of_code(function.span)))
                    else:
                        self._name(
                            function,
                            "it is no expression visitor of a class that has rules, and none calls it",
                        )

    def _add_operand_facts(self, removed: Exits) -> None:
        for site in self._simplified:
            cases = self._sites.found[site.source][site]
            facts = [tuple(simplified_operands(removed, case.lhs)) for case in cases]
            changed = (
                case._replace(excluded=(*case.excluded, *more))
                for case, more in zip(cases, facts, strict=True)
            )
            self._sites.found[site.source][site] = dict.fromkeys(changed)

    def _name(self, function: Function, why: str, parts: Sequence[Node] = ()) -> None:
        span, program_scope = function.span, function.scope[-1:]
        first = function.parameters[0].type if function.parameters else None
        name = "::".join((*program_scope, function.name)) + (f"({first.name})" if first else "()")
        if all((each.file, each.function) != (span.first.source.path, name) for each in self._unread):
            self._unread.append(Unread(span.first.source.path, name, why, digest_of_code(*(parts or [span]))))

    def _name_files(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if self.LOOKS_LIKE_REWRITING.search(raw := self.checkout.raw(path)):
                why = "it matches or visits expressions, and has no table of rules that can be read"
                self._unread.append(Unread(str(path), None, why, digest_of_text(raw)))
