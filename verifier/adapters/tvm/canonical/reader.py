"""Accounts for each function of the canonical simplifier, with records or as unread."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from ....ir.expr import Expr, nodes, variable, variables
from ....ir.rule import (
    Instance,
    Instances,
    Kind,
    MachineValue,
    Meaning,
    Reading,
    ReadOptions,
    Rule,
    Unread,
    Unreadable,
    Unsupported,
    structure,
)
from ....ir.source import Lines, Source
from ....ir.types import INT
from ....prover.outcome import Verdict
from ....prover.prove import prove
from ....readers.cpp.checkout import Checkout
from ....readers.cpp.program import Program
from ....readers.cpp.scalars import I64
from ....readers.cpp.syntax import Function, Node
from ....readers.patterns.digests import digest_of_code, digest_of_text
from .cases import CANDIDATES, Case, as_written, instance, is_operand
from .contracts import CommonDivisor
from .divisors import divisor_instances
from .iterator_runs import IteratorRunner
from .iterators import size_name
from .library import VISITORS
from .path import INDEX_TYPES, MAX_LENGTH
from .runs import Found, Results, Runner, returns_of, visited_kind

_NO_OVERFLOW = "no overflow: in the expression, in its canonical form or in a factor"
_FORWARDS = re.compile(r"\{ (return )?impl_ -> \w+ \([\w ,*.]*\) ; \}")
_REWRITES = re.compile("Expr|Iter|Optional|Array|Map")
_SECONDS_FOR_INVARIANT = 5.0


@dataclass(frozen=True)
class Paths(Meaning):
    listed: tuple[Instance, ...]
    # The code of the function, which tells apart results that read alike.
    code: str

    def instances(self) -> tuple[Instance, ...]:
        return self.listed

    def key(self) -> str:
        return structure(self.listed)

    def identity(self, text: str) -> list[str]:
        return [*super().identity(text), self.code]

    def constants(self, instance: Instance) -> frozenset[str]:
        return frozenset(v.value for v in variables(instance.lhs) if not is_operand(v))

    def as_given(self, expr: Expr, values: Mapping[str, Any]) -> tuple[Expr, dict[str, tuple[int, int]]]:
        sizes = {v.value: values.get(size_name(v)) for v in variables(expr)}
        return as_written(expr), {name: (0, size - 1) for name, size in sizes.items() if size}


@dataclass
class _Record:
    node: Node
    function: Function
    instances: list[Instance] = field(default_factory=list)
    why_not: str = ""


def read_canonical(checkout: Checkout, path: Path, options: ReadOptions, found: Reading) -> None:
    source = checkout.source(path)
    runner = Runner if "CanonicalSimplifier::Impl" in source.text else IteratorRunner
    reader = _Reader(partial(runner, admits_i64=options.admits(I64)))
    why = checkout.configurations(source, reader.read)
    why = why if isinstance(why, str) else ""
    if options.strict_overflow:
        why = "canonical forms are judged only where nothing overflows"
    found.unread += reader.unread.values()
    for own, line in sorted(reader.lost) or [(source, 1)] * (not reader.records):
        lost = Unreadable("cannot read this as a visitor", digest_of_text(own.text.encode()))
        name, text = f"{Path(own.path).name}:{line}", Lines(own).text(line, line)
        found.rules.append(Rule(name, own.path, line, line, text, lost, kind=Kind.CODE))
    records = [reader.records[place] for place in sorted(reader.records)]
    places = [(each.node.first.source, _lines(each.node)[0]) for each in records]
    seen = Counter[tuple[Source, int]]()
    for record, place in zip(records, places, strict=True):
        seen[place] += 1
        own, (line, last) = place[0], _lines(record.node)
        name = f"{Path(own.path).name}:{line}" + (f"#{seen[place]}" if places.count(place) > 1 else "")
        is_admitted = any(map(options.admits, INDEX_TYPES))
        meaning = _meaning(record, why or record.why_not, bool(why)) if is_admitted else Instances(())
        text = Lines(own).text(line, last)
        found.rules.append(
            Rule(name, own.path, line, last, text, meaning, kind=Kind.CODE, stage=runner.STAGE)
        )


def _lines(node: Node) -> tuple[int, int]:
    first, last = node.first, node.last
    start = first.source.place(first.offset).line
    return start, last.source.place(last.end - 1).line if last.source is first.source else start


def _meaning(record: _Record, why_not: str, is_void: bool) -> Meaning:
    code = digest_of_code(record.function.span)
    if is_void or not record.instances:
        return Unreadable(why_not or "no path that can be followed comes to it", code)
    listed = list(dict.fromkeys(record.instances))
    if why_not:
        # The paths that were read may still refute it.
        listed.append(Instance(variable("x", INT), variable("y", INT), doubt=why_not, is_path=True))
    return Paths(tuple(listed), code)


class _Reader:
    def __init__(self, runner: Callable[[Program], Runner]) -> None:
        self._runner = runner
        self.records: dict[tuple[str, int], _Record] = {}
        self.unread: dict[int, Unread] = {}
        self.lost: set[tuple[Source, int]] = set()

    def read(self, program: Program) -> None:
        runner = self._runner(program)
        own = [f for f in program.own.functions() if f.is_defined]
        entries = [f for f in own if runner.is_entry(f)]
        results: dict[Function, Results] = {}
        try:
            runner.learn_model()
        except Unsupported as error:
            results = {function: Results(why_not=str(error)) for function in entries}
        while waiting := [f for f in dict.fromkeys([*entries, *runner.relied_on]) if f not in results]:
            for function in waiting:
                is_loop = isinstance(runner.contract(function), CommonDivisor)
                results[function] = Results() if is_loop else runner.results(function)
        kept = _kept(runner, [found for each in results.values() for found in each.found.values()])
        for function, each in results.items():
            if isinstance(runner.contract(function), CommonDivisor):
                self._record(returns_of(function)[-1], function).instances += divisor_instances(
                    program, function
                )
            else:
                self._add(function, each, runner, kept)
        for function in own:
            if function not in results and function not in runner.executor.visited and _may_rewrite(function):
                self._name(function, runner.WHY_UNREAD)
        self._add_unreached(runner, results)
        self._sweep(program)

    def _add_unreached(self, runner: Runner, results: Mapping[Function, Results]) -> None:
        """Longer lists and deeper expressions than are followed may come to such a statement."""
        for function in runner.executor.visited:
            is_failed = function in results and results[function].why_not
            if not is_failed and function.body in runner.executor.has_run:
                for node in runner.executor.unreached(function):
                    self._record(node, function)

    def _record(self, node: Node, function: Function) -> _Record:
        place = node.first.source.path, node.first.offset
        return self.records.setdefault(place, _Record(node, function))

    def _add(self, function: Function, results: Results, runner: Runner, kept: Sequence[str]) -> None:
        if function.name in VISITORS and visited_kind(function) == "Reduce":
            self._name(function, "reductions are not modelled")
            return
        exits = [*returns_of(function), *results.found]
        for node in dict.fromkeys(exits or [function.span]):
            found = results.found.get(node)
            if found and not found.rewrites and not results.why_not:
                continue
            record = self._record(_last_statement(function) if node is function.span else node, function)
            record.why_not = record.why_not or results.why_not or (found.doubt if found else "")
            if found:
                record.instances += _instances(found, runner, kept)

    def _name(self, function: Function, why: str) -> None:
        span, kind = function.span, visited_kind(function) if function.name in VISITORS else ""
        name = "::".join((*function.scope[-1:], function.name)) + f"({kind and kind + 'Node'})"
        self.unread[span.first.offset] = Unread(span.first.source.path, name, why, digest_of_code(span))

    def _sweep(self, program: Program) -> None:
        """A visitor that did not parse as one is a record too."""
        tokens = program.file.tokens
        inside = {id(token) for f in program.own.functions() for token in f.span.tokens}
        for token, after in pairwise(tokens):
            if token.text in VISITORS and after.text == "(" and id(token) not in inside:
                self.lost.add((token.source, token.source.place(token.offset).line))


def _last_statement(function: Function) -> Node:
    return function.body.children[-1] if function.body.children else function.span


def _may_rewrite(function: Function) -> bool:
    body = " ".join(token.text for token in function.body.tokens)
    if function.result is None or _FORWARDS.fullmatch(body):
        return False
    given = (parameter.type for parameter in function.parameters)
    changed = [type for type in given if type and (type.pointers or type.reference) and not type.const]
    return any(_REWRITES.search(type.name) for type in (function.result, *changed))


def _instances(found: Found, runner: Runner, kept: Sequence[str]) -> Iterator[Instance]:
    made = filter(None, (instance(case, runner.model, kept) for case in found.cases))
    assumes = (_NO_OVERFLOW, runner.invariant(kept), *found.assumes)
    for each in sorted(made, key=_plainness):
        narrowed = [e.args[0] for e in nodes(each.lhs, each.rhs) if e.op == "cast" and e.type.wraps]
        numbers = [v for v in variables(each.lhs, each.rhs) if v.type == INT] if narrowed else []
        wide = tuple(MachineValue(e, I64) for e in dict.fromkeys((*narrowed, *numbers)))
        yield each._replace(
            assumes=assumes, is_path=True, longest_list=MAX_LENGTH * found.is_bounded, machine_values=wide
        )


def _plainness(each: Instance) -> tuple[bool, bool, int]:
    """A wrong value comes before a broken invariant, and an expression of literals comes late."""
    return bool(each.fault), not any(map(is_operand, variables(each.lhs))), len(nodes(each.lhs, *each.when))


def _kept(runner: Runner, results: Sequence[Found]) -> list[str]:
    """The most candidates that no result is found to break. The records then prove that none does."""
    owed = list(dict.fromkeys(case for found in results for case in found.cases if case.owed))
    kept = list(CANDIDATES)
    while broken := [name for name in kept if _is_broken(name, kept, owed, runner)][:1]:
        kept.remove(broken[0])
    return kept


def _is_broken(name: str, kept: Sequence[str], owed: Sequence[Case], runner: Runner) -> bool:
    made = (instance(case, runner.model, kept, name) for case in owed)
    instances = [each._replace(is_path=True) for each in dict.fromkeys(made) if each]
    return bool(instances) and prove(instances, _SECONDS_FOR_INVARIANT).verdict == Verdict.REFUTED
