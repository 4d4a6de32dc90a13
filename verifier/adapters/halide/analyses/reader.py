"""Finds Halide's transfer functions, and accounts for each with a record or as unread."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

from ....ir.rule import Kind, Meaning, Reading, ReadOptions, Rule, Unread, Unreadable, Unsupported
from ....ir.source import Lines
from ....readers.analyses.claim import Transfer
from ....readers.cpp.checkout import Checkout
from ....readers.cpp.program import Program
from ....readers.cpp.syntax import Class, Function
from ....readers.patterns.digests import digest_of_code, digest_of_text
from . import functions, visitors
from .domains import STRUCTS
from .library import Summaries
from .operators import operator_of, spelled
from .questions import Asked

_TABLES = ("bounds_and_alignment_info", "bounds_info", "alignment_info")
_WHY_NO_RECORD = "it makes or keeps bounds or alignments, and no record runs it"


@dataclass
class _Record:
    function: Function
    asked: Asked = field(default_factory=Asked)
    why_not: str = ""

    def meaning(self, options: ReadOptions) -> Meaning:
        if self.why_not:
            return Unreadable(self.why_not, digest_of_code(self.function.span))
        return Transfer.of(
            self.asked.questions, [all(map(options.admits, each)) for each in self.asked.types]
        )


class AnalysisReader:
    def __init__(self, checkout: Checkout, options: ReadOptions) -> None:
        self._checkout, self._options = checkout, options
        self._summaries: Summaries = {}
        # By file, offset, operator and what the record is about.
        self._records: dict[tuple[str, int, str, str], _Record] = {}
        self._left_out: dict[tuple[str, int], Function] = {}
        self._has_run: set[tuple[str, int]] = set()
        self._unparsed: dict[tuple[str, int], Rule] = {}

    def read(self, paths: Sequence[Path]) -> Reading:
        for path in paths:
            source = self._checkout.source(path)
            if isinstance(why := self._checkout.configurations(source, self._read), str):
                for key, record in self._records.items():
                    record.why_not = why if key[0] == source.path else record.why_not
        unread = [
            Unread(place[0], _name(function), _WHY_NO_RECORD, digest_of_code(function.span))
            for place, function in self._left_out.items()
            if place not in self._has_run
        ]
        return Reading([*self._rules(), *self._unparsed.values()], unread=unread)

    def _read(self, program: Program) -> None:
        self._sweep(program)
        has_info = any(isinstance(each, Class) for each in program.named("ExprInfo"))
        for function in program.own.functions():
            words = {token.text for token in function.span.tokens} | set(function.scope[-1:])
            keeps_result = visitors.keeps_result(program, function)
            if not function.is_defined or (words.isdisjoint((*STRUCTS, *_TABLES)) and not keeps_result):
                continue
            tells = keeps_result or (has_info and visitors.has_info(function))
            if tells and (name := visitors.operator_of(function)):
                self._add(function, name, partial(visitors.questions, program, function, self._summaries))
            elif operator := operator_of(function, program):
                ask = partial(functions.questions, program, function, operator, self._summaries)
                self._add(function, spelled(operator.op), ask)
            elif tells or (not _only_reads(function) and not visitors.has_info(function)):
                self._left_out[_place(function)] = function

    def _sweep(self, program: Program) -> None:
        """An operator that did not parse as a function is a record too."""
        inside = {id(token) for function in program.own.functions() for token in function.span.tokens}
        for before, token in pairwise(program.file.tokens):
            is_own = before.text in STRUCTS or before.text == "::"
            if token.text == "operator" and is_own and id(token) not in inside:
                source, line = token.source, token.source.place(token.offset).line
                lost = Unreadable("cannot read this as a function", digest_of_text(source.text.encode()))
                name, text = f"{Path(source.path).name}:{line}", Lines(source).text(line, line)
                self._unparsed[source.path, line] = Rule(
                    name, source.path, line, line, text, lost, kind=Kind.ANALYSIS, operator="other"
                )

    def _add(
        self, function: Function, operator: str, ask: Callable[[], Iterable[tuple[str, str, Asked]]]
    ) -> None:
        place = _place(function)
        try:
            for own, about, asked in ask():
                record = self._records.setdefault((*place, own, about), _Record(function))
                record.asked.questions += asked.questions
                record.asked.types += asked.types
                self._has_run.update(map(_place, asked.visited))
        except Unsupported as error:
            self._records.setdefault((*place, operator, ""), _Record(function)).why_not = str(error)

    def _rules(self) -> Iterator[Rule]:
        for (path, offset, operator, about), record in sorted(self._records.items(), key=lambda r: r[0][:2]):
            first, last = record.function.span.first, record.function.span.last
            source = first.source
            line = source.place(offset).line
            end = source.place(last.end - 1).line if last.source is source else line
            name = f"{Path(path).name}:{line}" + f"#{about}" * bool(about)
            meaning = record.meaning(self._options)
            text = Lines(source).text(line, end)
            yield Rule(name, path, line, end, text, meaning, kind=Kind.ANALYSIS, operator=operator)


def _place(function: Function) -> tuple[str, int]:
    return function.span.first.source.path, function.span.first.offset


def _name(function: Function) -> str:
    first = function.parameters[0].type if function.parameters else None
    return "::".join((*function.scope[-1:], function.name)) + f"({first.name if first else ''})"


def _only_reads(function: Function) -> bool:
    """Whether it can neither give an abstract value, or a number from one, nor put one in a table."""
    words = [token.text for token in function.span.tokens]
    if any(word in _TABLES and "push" in words[k : k + 3] for k, word in enumerate(words)):
        return False
    given = [
        p.type
        for p in function.parameters
        if p.type and not p.type.const and (p.type.pointers or p.type.reference)
    ]
    if any(type.name == "int64_t" for type in given):
        return False
    is_method = bool(function.scope) and function.scope[-1] in STRUCTS
    return not is_method and all(type.name not in STRUCTS for type in (*given, function.result) if type)
