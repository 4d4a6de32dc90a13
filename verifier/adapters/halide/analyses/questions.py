"""What the questions about functions and about visitors have in common."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import cast

from ....ir.expr import Expr, apply, literal, negation, nodes, variable
from ....ir.rule import Line
from ....ir.types import BOOL, Type
from ....readers.analyses.claim import Fact, Question
from ....readers.cpp.logic import both
from ....readers.cpp.scalars import I64
from ....readers.cpp.syntax import Function
from .domains import Alignment, Part

_USUAL_MODULI = "moduli: what goes wrong inside the analysis is not sought at a modulus of -2**63"


@dataclass
class Asked:
    """The questions of one record."""

    questions: list[Question] = field(default_factory=list)
    # For each, the types that it needs.
    types: list[Sequence[Type]] = field(default_factory=list)
    visited: list[Function] = field(default_factory=list)

    def add(self, questions: Iterable[Question], types: Sequence[Type]) -> None:
        for question in questions:
            self.questions.append(question)
            self.types.append(types)


def remarks_on(claimed: Iterable[Fact]) -> list[Line]:
    text = "a remainder other than 0 is taken to rule out 0, so it must be smaller than the modulus"
    alignments = [(fact.when, fact.abstract) for fact in claimed if isinstance(fact.abstract, Alignment)]
    return [Line("note", text, when=both(when, negation(each.is_reduced()))) for when, each in alignments[:1]]


def with_faults_apart(question: Question, given: Sequence[Part]) -> Iterator[Question]:
    lowest = literal(I64.lowest, I64)
    usual: list[Expr] = [apply("ne", part.modulus, lowest) for part in given if isinstance(part, Alignment)]
    if not (usual and question.trace.faults and question.asks_faults):
        yield question
        return
    yield question._replace(asks_faults=False)
    yield question._replace(
        claimed=(), when=(*question.when, *usual), assumes=(*question.assumes, _USUAL_MODULI)
    )


def with_forms_free(question: Question, known: Set[Expr]) -> Question:
    """A test that is not understood may really go either way, if no abstract value or type went into it."""
    free: dict[Expr, Expr] = {}
    is_tainted: dict[Expr, bool] = {}

    def step(e: Expr, parts: list[Expr]) -> Expr:
        is_tainted[e] = e in known or any(is_tainted[arg] for arg in e.args)
        if e.op == "circumstance" or (e.op == "unknown" and e.type == BOOL and not is_tainted[e]):
            return variable(f"test {len(free)}", e.type)
        return e if e.op == "unknown" else e.with_args(tuple(parts))

    def rebuilt(data: object) -> object:
        if isinstance(data, Expr):
            for e in nodes(data, outside=free):
                free[e] = step(e, [free[arg] for arg in e.args])
            return free[data]
        return getattr(data, "_make", tuple)(map(rebuilt, data)) if isinstance(data, tuple) else data

    return cast(Question, rebuilt(question))
