"""Reads the functions of `int_set.cc` that combine two intervals for one operator."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from ....ir.expr import TRUE, Expr, apply, between, cast, literal, negation, variable
from ....ir.printer import show
from ....ir.rule import Reading, ReadOptions, Unread, Unsupported
from ....ir.types import BOOL, INT, Type
from ....readers.analyses.claim import Fact, Question
from ....readers.analyses.domains import Bounds
from ....readers.cpp.checkout import Checkout
from ....readers.cpp.executor import Executor
from ....readers.cpp.flow import Gone
from ....readers.cpp.logic import both
from ....readers.cpp.program import Program
from ....readers.cpp.syntax import Function
from ....readers.cpp.values import Choice, Pointer, Value, constant
from ....readers.patterns.digests import digest_of_code, digest_of_text
from ....semantics.division import OPERATORS as DIVISIONS
from ..nodes import NODES
from .domains import MODULAR
from .expressions import Word
from .intervals import ABOVE, BELOW, Interval, Intervals, Term, as_set, ends_of
from .operands import kind_of
from .reader import Record, Records, place_records, spelled

_TYPES = (Type("i", 32), Type("i", 64))
_ASSUMES = (
    "no overflow: intervals are of signed indices, and neither the result nor its ends overflow",
    "built-in meaning: the operators on expressions and the analyzer's answers were not read",
)


def read_intervals(checkout: Checkout, path: Path, options: ReadOptions, found: Reading) -> None:
    source = checkout.source(path)
    records: Records = {}
    type = next(filter(options.admits, _TYPES), None)

    def read(program: Program) -> None:
        for function in program.own.functions():
            if function.is_defined and (op := _operator(function)):
                first = function.span.first
                record = records.setdefault((first.source.path, first.offset, spelled(op)), Record(function))
                try:
                    record.questions += _questions(program, function, op, type or _TYPES[0])
                except Unsupported as error:
                    record.why_not = str(error)
                record.admitted = [type is not None] * len(record.questions)

    if isinstance(why := checkout.configurations(source, read), str):
        for record in records.values():
            record.why_not = why
    found.rules += place_records(records, source)
    why = "only the functions that combine intervals for one operator are read"
    found.unread.append(
        Unread(source.path, "all else" if records else None, why, digest_of_text(source.text.encode()))
    )


def _operator(function: Function) -> str | None:
    """That of a specialisation such as `Combine<Add>`."""
    words = [token.text for token in function.span.tokens]
    if function.name != "Combine" or words[words.index("Combine") + 1] != "<":
        return None
    return NODES.get(kind_of(words[words.index(">", words.index("Combine")) - 1]))


def _intervals(name: str, type: Type) -> Iterator[Interval]:
    """Every form that holds a number."""
    low, high = (
        Term(cast(INT, variable(f"{name}.{end}", type)), variable(f"{name}.{end} is a literal", BOOL))
        for end in Interval._fields
    )
    yield from map(Interval._make, [(low, high), (low, low), (low, ABOVE), (BELOW, high), (BELOW, ABOVE)])


def _bounds(ends: Interval) -> Bounds:
    low, high = ends
    is_empty = literal(low == ABOVE or high == BELOW, BOOL)
    return Bounds(low.value, high.value, literal(low != BELOW, BOOL), literal(high != ABOVE, BOOL), is_empty)


def _questions(program: Program, function: Function, op: str, type: Type) -> Iterator[Question]:
    operands = {name: variable(name, type) for name in "ab"}
    a, b = (cast(INT, operand) for operand in operands.values())
    subject, value = apply(op, *operands.values()), apply(op, a, b)
    defined = [apply("ne", b, literal(0))] * (op in DIVISIONS)
    for intervals in product(*(_intervals(name, type) for name in operands)):
        library, result = _run(program, function, intervals)
        given = [
            Fact(n, v, _bounds(ends), subject=v)
            for (n, v), ends in zip(operands.items(), intervals, strict=True)
        ]
        for name, (coeff, base) in library.congruences.items():
            fact = MODULAR.fact(name, operands[name], type, {"coeff": coeff, "base": base})
            given.append(fact._replace(subject=operands[name]))
        results = list(_results(result))
        claimed = [
            Fact(show(subject), value, _bounds(ends), when=when, subject=subject)
            for when, ends in results
            if ends
        ]
        code = library.unread or (function.span if len(claimed) < len(results) else None)
        visited = digest_of_code(*(each.span for each in library.executor.visited))
        yield Question(
            (("T", str(type)),),
            tuple(given),
            tuple(claimed),
            library.trace(),
            when=(*defined, between(type.lowest, value, type.highest), *library.premises),
            assumes=_ASSUMES,
            unread=(f"cannot read `{code}`", visited) if code else None,
            analysis="int_set",
        )


def _run(program: Program, function: Function, intervals: tuple[Interval, ...]) -> tuple[Intervals, Value]:
    """The result is None if it never returns."""
    library = Intervals()
    executor = Executor(program, library)
    executor.frame.scope = function.scope
    operands = [Pointer(constant(Word("analyzer"))), *map(as_set, intervals)]
    for parameter in function.parameters[len(operands) :]:
        is_node = parameter.type and parameter.type.pointers
        operands.append(Pointer(constant(Word("node"))) if is_node else Word("type"))
    with suppress(Gone):
        return library, executor.result(function, operands)
    return library, None


def _results(value: Value, when: Expr = TRUE) -> Iterator[tuple[Expr, Interval | None]]:
    if isinstance(value, Choice):
        yield from _results(value.then, both(when, value.condition))
        yield from _results(value.otherwise, both(when, negation(value.condition)))
    elif value is not None:
        yield when, ends_of(value)
