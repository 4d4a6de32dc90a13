"""Runs one function of an analysis on each form of its arguments that it can tell apart."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ....ir.expr import Expr, variable
from ....ir.rule import Unsupported
from ....ir.types import BOOL
from ....readers.cpp.executor import Executor
from ....readers.cpp.flow import Gone
from ....readers.cpp.library import Call
from ....readers.cpp.program import Program
from ....readers.cpp.syntax import Class, Function
from ....readers.cpp.values import NULL, Pointer, Value, constant, unknown
from .domains import Domain
from .expressions import Word, is_expression_type
from .library import Analysis, Told
from .operands import ROOT, TRUTHS, Forms, Operand, Shapes, kind_of

MAX_FORMS = 120
VARIABLE = Operand("var", "T")
VISITORS = ("VisitExpr_", "VisitExprDefault_")
# What each other function does, as a record names it.
ROLES = {
    "VisitExpr": "any",
    "operator()": "any",
    "EnterConstraint": "constraint",
    "Bind": "bind",
    "Update": "update",
}


@dataclass
class Run:
    function: Function
    library: Analysis
    root: Operand
    # What it returns, and what its tables hold when it does.
    result: list[Told] = field(default_factory=list)
    kept: list[Told] = field(default_factory=list)
    # For a constraint, what they hold when its scope has ended.
    afterwards: list[Told] = field(default_factory=list)
    flags: list[Expr] = field(default_factory=list)

    @property
    def role(self) -> str | None:
        return ROLES.get(self.function.name)


def node_kind(function: Function) -> str | None:
    first = function.parameters[0].type if function.parameters else None
    return kind_of(first.name) if first and function.name == "VisitExpr_" else None


def runs_of(program: Program, function: Function, domain: Domain, owner: Class) -> Iterator[Run]:
    """Raises Unsupported."""
    kind = node_kind(function)
    first: Forms = {VARIABLE.name: "Var", **({ROOT: kind} if kind else {})}
    waiting, seen = [first], {frozenset(first.items())}
    for forms in waiting:
        run = _run(program, function, Analysis(Shapes(forms), domain, owner))
        yield run
        for name, form in run.library.shapes.asked:
            if (other := frozenset({*forms.items(), (name, form)})) not in seen:
                seen.add(other)
                waiting.append({**forms, name: form})
        if len(waiting) > MAX_FORMS:
            raise Unsupported(f"it tells apart more than the limit of {MAX_FORMS} forms of expression")


def _run(program: Program, function: Function, library: Analysis) -> Run:
    executor = Executor(program, library)
    library.start()
    is_truth = function.name == "EnterConstraint" or node_kind(function) in TRUTHS
    run = Run(function, library, Operand(ROOT, "bool" if is_truth else "T"))
    with suppress(Gone):
        result = executor.result(function, [_argument(run, k) for k in range(len(function.parameters))])
        run.kept += library.kept()
        if run.role == "constraint":
            leave = Call("operator()", [], [], function.span)
            executor.flow.split(result, lambda each: each is NULL or executor.dispatch(leave, each))
            run.afterwards += library.kept()
        elif run.role in (None, "any"):
            run.result += library.told(run.root, result)
    return run


def _argument(run: Run, position: int) -> Value:
    library, parameter = run.library, run.function.parameters[position]
    type = parameter.type
    if type is None:
        return unknown(parameter)
    if type.name == "bool":
        run.flags.append(variable(f"flag {position}", BOOL))
        return run.flags[-1]
    if position == 0 and run.role in ("bind", "update"):
        return VARIABLE
    if position == 0 and (is_expression_type(type.name) or type.pointers):
        return Pointer(constant(run.root)) if type.pointers else run.root
    if type.name == library.domain.result:
        return library.asked(VARIABLE, library.domain)
    if type.name == "Entry":
        return library.fresh(VARIABLE)
    return {"Range": Word("range"), "BoundMapType": NULL}.get(type.name) or unknown(parameter)
