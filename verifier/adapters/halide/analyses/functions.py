"""The questions about one function on abstract values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ....ir.expr import TRUE, Expr, all_of, apply, cast, implies, literal, negation, nodes, variable
from ....ir.printer import show
from ....ir.rule import Unsupported
from ....ir.types import BOOL, INT, Type
from ....readers.analyses.claim import Fact, Question
from ....readers.analyses.domains import Abstract, Bounds, whole
from ....readers.analyses.tracing import Trace
from ....readers.cpp import scalars
from ....readers.cpp.executor import Executor
from ....readers.cpp.flow import Gone
from ....readers.cpp.program import Program
from ....readers.cpp.results import first_unknown
from ....readers.cpp.scalars import I64, U64
from ....readers.cpp.syntax import Function, TypeName
from ....readers.cpp.values import Cell, Location, Pointer, Value
from .arithmetic import is_at
from .domains import (
    WIDE,
    Alignment,
    Holds,
    OnBits,
    Part,
    has_no_top_one,
    is_about_low_bits,
    only_if,
    parts_of,
)
from .library import Analysis, Summaries
from .operators import Operator, Role, kind_of, powers_of, spelled
from .promises import Promises, promised
from .questions import Asked, remarks_on, with_faults_apart
from .types import INTEGERS, ONE_LANE, OpenType

_TYPE = OpenType.named("T")


@dataclass
class Run:
    library: Analysis
    # For each operand, its parts or its number.
    operands: list[list[Part] | Expr] = field(default_factory=list)
    result: Value = None
    returns: bool = False


def run(program: Program, function: Function, operator: Operator, library: Analysis) -> Run:
    """Raises Unsupported."""
    executor, found = Executor(program, library), Run(library)
    executor.frame.scope = function.scope
    names, this, place = iter("xy"), None, None
    if operator.owner:
        type = executor.resolve(TypeName((operator.owner,)))
        this = place = Location(Cell("this", type, library.fresh(type, next(names))), (), type)
        found.operands.append(parts_of(this.cell.initial) or [])
    arguments: list[Value] = []
    for parameter in function.parameters:
        assert parameter.type
        kind, type = kind_of(parameter.type), executor.resolve(parameter.type._replace(pointers=0))
        if kind == "Type":
            arguments.append(_TYPE)
        elif kind == "place":
            place = Location(Cell("info", type, library.fresh(type, "earlier")), (), type)
            arguments.append(Pointer(place))
        else:
            arguments.append(
                variable(next(names), type.number) if type.number else library.fresh(type, next(names))
            )
            found.operands.append(parts_of(arguments[-1]) or arguments[-1])
    with suppress(Gone):
        found.result = executor.result(function, arguments, this)
        is_update = operator.op == "literal" or (function.result and function.result.name == "void")
        found.result, found.returns = executor.read(place) if is_update else found.result, True
    return found


def questions(
    program: Program, function: Function, operator: Operator, summaries: Summaries
) -> Iterator[tuple[str, str, Asked]]:
    """Raises Unsupported."""
    first = run(program, function, operator, Analysis(not operator.is_on_bits, summaries))
    exact = run(program, function, operator, Analysis(False, summaries)) if first.library.uses else first
    asked = Asked(visited=list(exact.library.executor.visited))
    types = [type for type in (*INTEGERS, BOOL) if type.kind != "i" or not operator.is_unsigned]
    for type in types if operator.has_type else [None]:
        for is_sketch in (False, True) if first is not exact or operator.op == "to_bits" else [False]:
            asking = _Asking(first if is_sketch else exact, operator, type, is_sketch)
            for question in asking.questions():
                asked.add(with_faults_apart(question, asking.given_parts), [type] if type else [])
    yield spelled(operator.op), "", asked


class _Asking:
    def __init__(self, found: Run, operator: Operator, type: Type | None, is_sketch: bool) -> None:
        self._run, self._operator, self._type, self._is_sketch = found, operator, type, is_sketch
        self._names = ["x" if operator.role is Role.MEETS else name for name in "xy"[: len(found.operands)]]
        self._values = [self._value(*each) for each in zip(self._names, found.operands, strict=True)]
        self.given_parts = [part for each in found.operands if isinstance(each, list) for part in each]

    def _value(self, name: str, operand: list[Part] | Expr) -> Expr:
        if self._operator.is_on_bits:
            return cast(
                WIDE, operand if isinstance(operand, Expr) else variable(name, self._type or scalars.U64)
            )
        return whole(operand) if isinstance(operand, Expr) else variable(name, INT)

    def _abstract(self, part: Part, is_claim: bool) -> Abstract:
        if not self._operator.is_on_bits:
            return part
        return OnBits(tuple(part), type(part).__name__, self._is_sketch or is_claim)

    def _invariant(self, part: Part) -> Expr:
        is_unsigned = negation(_TYPE.is_signed) if self._type else has_no_top_one(self.given_parts)
        return implies(is_unsigned, has_no_top_one([part]))

    def _kept(self, part: Part) -> Expr:
        return all_of([self._invariant(part), is_about_low_bits(part)]) if self._operator.is_on_bits else TRUE

    def _operand(self, name: str) -> Expr:
        """Only at `u64` has an expression no upper bound, and is never negative."""
        return variable(name, U64 if self._operator.op in ("shl", "shr") else I64)

    def _subject(self) -> Expr | None:
        """An expression that the simplifier takes to this function."""
        operator, operands = self._operator, [self._operand(name) for name in self._names]
        if operator.role is Role.JOINS:
            return apply("select", variable("c", BOOL), *operands)
        if operator.role is not Role.COMPUTES or operator.is_on_bits:
            return None
        if operator.op == "cast" and self._type:
            return cast(self._type, operands[0])
        return None if self._type else apply(operator.op, *operands)

    def _results(self) -> Iterator[tuple[str, Expr, Expr]]:
        operator, names = self._operator, self._names
        results = operator.results(self._values, _TYPE if self._type else None)
        if operator.op == "literal" and self._type:
            bits = cast(Type("u", 1) if self._type == BOOL else self._type, self._values[0])
            results = [(TRUE, cast(WIDE, bits))]
        symbol = spelled(operator.op)
        if operator.role is Role.COMPUTES:
            symbol = str(self._type) if operator.op in ("cast", "literal") else symbol
            is_infix = len(names) == 2 and not symbol.isidentifier()
            names = [f" {symbol} ".join(names) if is_infix else f"{symbol}({', '.join(names)})"]
        yield from ((name, *result) for name, result in zip(names, results, strict=False))

    def _claims(self) -> list[Fact]:
        """Raises Unsupported."""
        found, operator = self._run, self._operator
        if not found.returns:
            return []
        if operator.role is Role.TESTS and scalars.is_scalar(found.result):
            is_of_number = any(isinstance(each, Expr) for each in found.operands)
            when, truth = operator.tested(self._values, scalars.convert(BOOL, found.result), is_of_number)
            return [Fact(show(truth), cast(INT, truth), only_if(when))]
        if (parts := parts_of(found.result)) is None:
            raise Unsupported(f"cannot read `{first_unknown(found.result) or 'its result'}`")
        return [
            Fact(name, x, self._abstract(part, True), self._kept(part), condition, self._subject())
            for name, condition, x in self._results()
            for part in parts
        ]

    def _given(self, trace: Trace) -> Iterator[Fact]:
        results = (field for part in parts_of(self._run.result) or () for field in part)
        used = set(nodes(*results, *(fault.condition for fault in trace.faults)))
        on_bits = self._operator.is_on_bits
        for name, x, operand in zip(self._names, self._values, self._run.operands, strict=True):
            if isinstance(operand, Expr):
                point = Bounds(x, x)
                yield Fact(name, x, self._abstract(point, False), subject=self._operand(name))
                continue
            for part in operand:
                # One that is only overwritten would cost the solver a division.
                if not (on_bits and isinstance(part, Alignment) and used.isdisjoint(part)):
                    invariant = self._invariant(part) if self._type else TRUE
                    yield Fact(name, x, self._abstract(part, False), invariant, subject=self._operand(name))

    def questions(self) -> list[Question]:
        """A shift by a count that is not negative comes first."""
        question = self._question()
        if self._operator.op not in ("shl", "shr") or self._is_sketch:
            return [question]
        is_usual = apply("ge", self._values[1], literal(0))
        return [question._replace(when=(*question.when, each)) for each in (is_usual, negation(is_usual))]

    def _question(self) -> Question:
        library, type, trace = self._run.library, self._type, self._run.library.trace()
        given, claimed = list(self._given(trace)), self._claims()
        when = [fact.when for fact in claimed] if self._operator.role is not Role.TESTS else []
        if self._operator.op == "totaldiv" and not any(isinstance(p, Bounds) for p in self.given_parts):
            # At this one point the quotient itself overflows, whereas an interval has other values.
            when.append(negation(is_at((I64.lowest, -1), self._values)))
        if self._is_sketch and library.uses:
            given, claimed, when = [], *self._sketched(claimed, when)
        operands = zip(self._names, self._run.operands, strict=True)
        return Question(
            (("T", str(type)),) if type else (),
            tuple(given),
            tuple(claimed),
            trace,
            tuple(dict.fromkeys(when)),
            (*_TYPE.chosen(type), (_TYPE.lanes, ONE_LANE)) if type else (),
            tuple(library.assumes),
            tuple(remarks_on(claimed)),
            on_bits=self._operator.is_on_bits,
            is_sketch=self._is_sketch,
            literals=tuple(name for name, each in operands if isinstance(each, Expr)),
        )

    def _sketched(self, claimed: list[Fact], when: list[Expr]) -> tuple[list[Fact], list[Expr]]:
        found, values = self._run, self._values
        subject = list(dict.fromkeys(fact.value for fact in claimed))
        # A shift is made of two powers, and a division may start from the opposite quotient.
        hints = {"shl": powers_of(values[-1]), "totaldiv": [apply("neg", x) for x in subject]}
        # A cast adds some multiple of a power of two.
        hints["cast"] = [apply("sub", x, values[0]) for x in subject] * (self._operator.owner == "ExprInfo")

        def build(promises: Promises) -> list[Fact]:
            for x, operand in zip(values, found.operands, strict=True):
                if isinstance(operand, list):
                    promises.give(operand, [x])
            for use in found.library.uses:
                promises.take(use)
            return [
                fact._replace(abstract=Holds(promises.contains([fact.abstract], fact.value)))
                for fact in claimed
            ]

        said, facts = promised(subject, hints.get(self._operator.op, []), build)
        return said, [*when, *facts]
