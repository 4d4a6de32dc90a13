"""Finds the functions of an analysis, and accounts for each with a record or as unread."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ....ir.printer import BINARY_LEVELS, UNARY
from ....ir.rule import Kind, Meaning, Reading, ReadOptions, Rule, Unread, Unreadable, Unsupported
from ....ir.source import Lines, Source
from ....readers.analyses.claim import Question, Transfer
from ....readers.cpp.checkout import Checkout
from ....readers.cpp.program import Program
from ....readers.cpp.syntax import Class, Function, Node
from ....readers.patterns.digests import digest_of_code, digest_of_text
from ..nodes import NODES
from .domains import DOMAINS, Domain
from .operands import CALLS, LITERALS
from .questions import questions
from .runs import ROLES, VISITORS, Run, node_kind, runs_of

_SYMBOLS = {op: symbol for level in (*BINARY_LEVELS, UNARY) for symbol, op in level.items()}
_COPIES = re.compile(r"\{(?: (\w+) = \w+ \. \1 ;)* \}")


@dataclass
class Record:
    function: Function
    questions: list[Question] = field(default_factory=list)
    admitted: list[bool] = field(default_factory=list)
    why_not: str = ""

    def meaning(self, source: Source) -> Meaning:
        if self.why_not:
            return Unreadable(self.why_not, digest_of_text(source.text.encode()))
        return Transfer.of(self.questions, self.admitted)


# By file, offset and operator.
Records = dict[tuple[str, int, str], Record]


def read_analysis(checkout: Checkout, path: Path, options: ReadOptions, found: Reading) -> None:
    source = checkout.source(path)
    reader = _Reader(options)
    if isinstance(why := checkout.configurations(source, reader.read), str):
        for record in reader.records.values():
            record.why_not = why
    found.unread += reader.unread.values()
    for own, line in sorted(reader.lost) or [(source, 1)] * (not reader.records):
        lost = Unreadable("cannot read this as a function of an analysis", digest_of_text(own.text.encode()))
        name, text = f"{Path(own.path).name}:{line}", Lines(own).text(line, line)
        found.rules.append(Rule(name, own.path, line, line, text, lost, kind=Kind.ANALYSIS, operator="other"))
    found.rules += place_records(reader.records, source)


def place_records(records: Records, source: Source) -> Iterator[Rule]:
    placed = sorted(records.items(), key=lambda item: item[0][:2])
    starts = [_lines(record.function)[0] for _, record in placed]
    seen = Counter[int]()
    for ((_, _, operator), record), line in zip(placed, starts, strict=True):
        seen[line] += 1
        own, last = record.function.span.first.source, _lines(record.function)[1]
        name = f"{Path(own.path).name}:{line}" + (f"#{seen[line]}" if starts.count(line) > 1 else "")
        text, meaning = Lines(own).text(line, last), record.meaning(source)
        yield Rule(name, own.path, line, last, text, meaning, kind=Kind.ANALYSIS, operator=operator)


def spelled(op: str) -> str:
    return _SYMBOLS.get(op, op)


def _lines(function: Function) -> tuple[int, int]:
    first, last = function.span.first, function.span.last
    start = first.source.place(first.offset).line
    return start, last.source.place(last.end - 1).line if last.source is first.source else start


class _Reader:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.records: Records = {}
        self.unread: dict[int, Unread] = {}
        self.lost: set[tuple[Source, int]] = set()

    def read(self, program: Program) -> None:
        classes = [each for each in program.own.named.get("Impl", ()) if isinstance(each, Class)]
        for domain in DOMAINS:
            for owner in classes:
                if owner.scope[-1:] == (f"{domain.result}Analyzer",):
                    self._read_class(program, domain, owner)

    def _read_class(self, program: Program, domain: Domain, owner: Class) -> None:
        scopes = (owner.scope[-1:], owner.path[-2:])
        own = [
            f
            for f in program.own.functions()
            if f.is_defined and any(f.scope[-len(s) :] == s for s in scopes)
        ]
        has_run: set[Function] = set()
        reached: set[Node] = set()
        for function in own:
            if function.name in (*VISITORS, *ROLES) and not _only_forwards(function):
                has_run.add(function)
                try:
                    for run in runs_of(program, function, domain, owner):
                        self._add(run)
                        has_run.update(run.library.executor.visited)
                        reached |= run.library.executor.has_run
                except Unsupported as error:
                    self._record(function, _operator(function)).why_not = str(error)
        for function in own:
            returns = (node for node in function.body.walk() if node.kind == "return")
            if function.body in reached and (lost := next((r for r in returns if r not in reached), None)):
                self._record(function, "other").why_not = f"no run comes to `{lost}`"
            if function not in has_run and not _is_harmless(function):
                self._leave(function, "it may change what the analysis knows, and no record runs it")
        for made in program.own.functions():
            if made.is_defined and made.result is None and made.name == domain.result:
                why = "it is taken to keep the two numbers that it is given"
                self._leave(made, why)
        self._sweep(program)

    def _leave(self, function: Function, why: str) -> None:
        span, name = function.span, f"{function.scope[-1]}::{function.name}()"
        self.unread[span.first.offset] = Unread(span.first.source.path, name, why, digest_of_code(span))

    def _sweep(self, program: Program) -> None:
        """A visitor that did not parse as one is a record too."""
        spans = [f.span for f in program.own.functions()]
        inside = {id(token) for span in spans for token in span.tokens}
        for token in program.file.tokens:
            if token.text in (*VISITORS, *ROLES) and id(token) not in inside:
                self.lost.add((token.source, token.source.place(token.offset).line))

    def _record(self, function: Function, operator: str) -> Record:
        first = function.span.first
        return self.records.setdefault((first.source.path, first.offset, operator), Record(function))

    def _add(self, run: Run) -> None:
        function, callee = run.function, run.library.shapes.callee(run.root)
        operator = _operator(function)
        if callee and operator == "call":
            op = CALLS.get(callee, callee)
            operator = callee if op == "select" else spelled(op)
            function = next(_helpers(run), function)
        elif other := next(_other_callees(run), None):
            # What it does with such a call must not hide the verdict on all other operands.
            operator = f"{operator} of {other}"
        record = self._record(function, operator)
        for question, types in questions(run, self._options):
            # A form of which nothing is said needs no proof.
            is_idle = not (question.claimed or question.trace.faults or question.unread)
            if not is_idle or run.library.shapes.forms.keys() <= {"var", run.root.name}:
                record.questions.append(question)
                record.admitted.append(all(map(self._options.admits, types)))


def _other_callees(run: Run) -> Iterator[str]:
    forms = run.library.shapes.forms
    return (callee for name, callee in forms.items() if name.endswith("()") and callee not in CALLS)


def _helpers(run: Run) -> Iterator[Function]:
    """Those to which a visitor hands its node."""
    return (
        f
        for f in run.library.executor.visited
        if f is not run.function and f.signature[1] == run.function.signature[1]
    )


def _operator(function: Function) -> str:
    kind = node_kind(function)
    if kind is None:
        return ROLES.get(function.name, "other")
    op = "literal" if kind in LITERALS else NODES.get(kind, kind.lower())
    return spelled(op)


def _body(function: Function) -> str:
    return " ".join(token.text for token in function.body.tokens)


def _only_forwards(function: Function) -> bool:
    call = f"impl_ -> {function.name} ( {' , '.join(p.text for p in function.parameters)} ) ; }}"
    return _body(function) in (f"{{ {call}", f"{{ return {call}")


def _is_harmless(function: Function) -> bool:
    """Whether it cannot add a fact: it has no object to change, makes or ends one, or copies whole tables."""
    if function.result is None or not function.marks.isdisjoint({"static", "const"}):
        return True
    body = _body(function)
    if function.scope[-1] != "Impl":
        return "impl_" not in body or _only_forwards(function)
    return bool(_COPIES.fullmatch(body))
