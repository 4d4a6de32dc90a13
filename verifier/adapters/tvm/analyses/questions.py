"""Makes the questions about one run of an analysis, at each choice of types."""

from collections.abc import Iterator, Sequence
from itertools import product

from ....ir.expr import TRUE, Expr, all_of, any_of, apply, cast, implies, literal, negation
from ....ir.rule import Line, ReadOptions
from ....ir.types import BOOL, INT, Type, scalar_type
from ....readers.analyses.claim import Fact, Question
from ....readers.cpp.logic import both
from ....readers.cpp.scalars import I32
from ....readers.patterns.digests import digest_of_code
from ..expressions import CODE_NAMES
from .domains import is_crossed
from .expressions import type_part
from .library import BOUND, Told
from .operands import LITERALS, Operand, Values
from .runs import VARIABLE, Run

# A counterexample is reported at the first type that has one. At 64 bits it tends to be huge.
TYPES = tuple(Type(name[0], int(name[1:])) for name in ["i32", "i8", "i16", "u8", "u16", "u32", "i64", "u64"])
_CROSSED = "an end is at the other end's infinity, so the bounds that are claimed hold no number"
_OUTLASTS = "it leaves a fact in a table, which may rest on a constraint whose scope will end"
_SAME_BINDING = "lets: a variable that is bound already is bound to the same value"


def questions(run: Run, options: ReadOptions) -> Iterator[tuple[Question, Sequence[Type]]]:
    """Each with the types that it needs."""
    library = run.library
    told = [*library.given.values(), *run.result, *run.kept, *run.afterwards]
    names = [
        *library.types,
        *(name for e in (run.root, *(t.operand for t in told)) for name in _types(run, e)),
    ]
    letters = sorted({"T", *(name for name in names if name and not scalar_type(name))})
    # Comparisons have no visitor of their own, and may be cast.
    with_bool = run.function.name == "VisitExprDefault_"
    choices = [(*TYPES, *[BOOL] * (with_bool or letter != "T")) for letter in letters]
    if library.shapes.kind(run.root) == "Let":
        chosen: list[tuple[Type, ...]] = [(type,) * len(letters) for type in TYPES]
    else:
        chosen = list(product(*choices))
    trace = library.trace()
    for types in chosen:
        asking = _Asking(run, dict(zip(letters, types, strict=True)), options)
        yield from ((question._replace(trace=trace), types) for question in asking.questions())


def _types(run: Run, e: Operand) -> Iterator[str]:
    yield e.type
    for part in run.library.shapes.operands(e):
        yield from _types(run, part)


class _Asking:
    def __init__(self, run: Run, types: dict[str, Type], options: ReadOptions) -> None:
        self._run, self._types, self._library = run, types, run.library
        self._values = Values(run.library.shapes, types, options.strict_overflow)
        self._is_reproducible = (
            run.role in (None, "constraint") and run.library.shapes.kind(run.root) != "Let"
        )

    def _number(self, e: Operand) -> Expr:
        return cast(INT, self._values.value(e))

    def _fact(self, told: Told, scope: Expr = TRUE) -> Fact:
        values, e = self._values, told.operand
        fact = told.domain.fact(values.name(e), self._number(e), values.type(e), told.fields)
        when = all_of([scope, told.when, values.value(told.scope) if told.scope else TRUE])
        return fact._replace(when=when, subject=values.written(e) if self._is_reproducible else None)

    def _scope_of(self, visited: Operand) -> Expr:
        """What holds while an operand is visited."""
        shapes, root = self._library.shapes, self._run.root
        if shapes.kind(root) != "Let" or visited != shapes.part(root, "body"):
            return TRUE
        var, value, _ = shapes.operands(root)
        return apply("eq", self._number(var), self._number(value))

    def _premises(self) -> Iterator[tuple[Expr, Line | None]]:
        run, library, values = self._run, self._library, self._values
        for (a, b), same in library.same.items():
            yield (
                implies(same, apply("eq", self._number(a), self._number(b))),
                Line("given", f"{a.name} is {b.name}", when=same),
            )
        for proved, op, e, number in library.answers:
            text = f"the analyzer proves {values.name(e)} {'>=' if op == 'ge' else '<'} {{}}"
            yield (
                implies(proved, apply(op, self._number(e), cast(INT, number))),
                Line("given", text, (number,), proved),
            )
        if run.role in ("bind", "update"):
            # To bind a variable twice is the caller's fault.
            yield from (
                (any_of([negation(has.initial), *run.flags]), None) for has, _ in library.bindings.values()
            )
        if run.role == "bind":
            var, start, extent = (
                self._number(e) for e in (VARIABLE, Operand("min", "T"), Operand("extent", "T"))
            )
            yield both(apply("le", start, var), apply("lt", var, apply("add", start, extent))), None

    def questions(self) -> Iterator[Question]:
        run, library, values = self._run, self._library, self._values
        root = values.value(run.root)
        given = [self._fact(told) for told in library.given.values()]
        claims = [(told, TRUE) for told in (*run.result, *run.kept)]
        claims += [(told, self._scope_of(visited)) for visited, told in library.at_visits]
        claimed = [self._fact(*claim) for claim in claims]
        afterwards = [self._fact(told) for told in run.afterwards]
        premises = list(self._premises())
        lines = [line for _, line in premises if line]
        shown = {fact.name for fact in given}
        leaves = [e for e in self._leaves(run.root) if e.name not in shown and e != run.root]
        lines += [Line("given", f"{e.name} = {{}}", (values.value(e),)) for e in leaves]
        lines += [Line("because", _CROSSED, when=both(t.when, is_crossed(t.fields))) for t, _ in claims]
        is_let = library.shapes.kind(run.root) == "Let"
        visited = [function.span for function in library.executor.visited]
        question = Question(
            tuple((letter, str(type)) for letter, type in self._types.items()),
            tuple(given),
            tuple(claimed),
            when=(*values.when, *(premise for premise, _ in premises)),
            chosen=(*values.numbers.items(), *self._type_parts()),
            assumes=(*values.assumes, *library.assumes, *[_SAME_BINDING] * is_let),
            lines=tuple(lines),
            doubt=values.doubt,
            unread=(f"cannot read `{library.unread}`", digest_of_code(*visited)) if library.unread else None,
            literals=tuple(e.name for e in self._leaves(run.root) if library.shapes.kind(e) in LITERALS),
        )
        if run.role != "constraint":
            yield question
            if run.kept and run.role in (None, "any"):
                yield self._outlasting(question)
            return
        holds = Line("given", f"the constraint {values.name(run.root)}")
        yield question._replace(
            when=(*question.when, root), lines=(holds, *lines), constraint=values.tree(run.root)
        )
        if afterwards:
            ended = holds._replace(text=f"{holds.text}, whose scope has ended")
            # What a visit gave within the scope need not hold outside it.
            given = [
                self._fact(told, root if told in library.under_new_facts else TRUE)
                for told in library.given.values()
            ]
            yield question._replace(
                given=tuple(given), claimed=tuple(afterwards), lines=(ended, *lines), asks_faults=False
            )

    def _outlasting(self, question: Question) -> Question:
        """What a visit leaves in a table outlasts the constraints in force, so it may not rest on them."""
        bindings = [told for (_, _, label), told in self._library.given.items() if label == BOUND]
        return question._replace(
            given=tuple(map(self._fact, bindings)),
            claimed=tuple(map(self._fact, self._run.kept)),
            when=tuple(self._values.when),
            asks_faults=False,
            doubt=_OUTLASTS,
        )

    def _leaves(self, e: Operand) -> list[Operand]:
        parts = self._library.shapes.operands(e)
        return [leaf for part in parts for leaf in self._leaves(part)] if parts else [e]

    def _type_parts(self) -> Iterator[tuple[Expr, Expr]]:
        # `bool` was once an unsigned type of one bit.
        has_own_code = "kDLBool" in self._run.function.span.first.source.text
        for name in self._library.types:
            type = scalar_type(name) or self._types[name]
            code = "kDLInt" if type.kind == "i" else "kDLBool" if type == BOOL and has_own_code else "kDLUInt"
            yield type_part(name, "code"), literal(CODE_NAMES[code], I32)
            yield type_part(name, "bits"), literal(8 if code == "kDLBool" else type.bits, I32)
