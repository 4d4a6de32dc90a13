"""Turns a function whose code was refuted into a case, which holds the function's own source."""

from contextlib import suppress

from ...compiler.program import Program
from ...compiler.terms import constant, is_nan_choice
from ...ir.expr import Expr, literal, rebuilder, variables
from ...ir.rule import Compiled, Unsupported
from ...ir.source import InputError, Source
from ...prover.outcome import from_json
from ...prover.problem import zero_of
from ...prover.result import Result, evaluator_at
from ...semantics.arithmetic import same_value
from ..reproduce import Reproducer, not_reproduced
from .against import replay_against
from .case import REPRODUCED, UNDEFINED, Case
from .reader import parse_case
from .run import FAILED
from .writer import case_text


def function_case(function: Compiled, result: Result) -> Case:
    """Its expression is what the function computes, or else just the value that it has at these inputs."""
    assert result.refuted and result.counterexample
    instance, values = function.instances()[result.refuted[0]], result.counterexample["values"]
    arguments, evaluator = tuple(function.arguments()), evaluator_at(instance, values)
    inputs = {
        v.value: from_json(values[v.value], v.type) if v.value in values else _zero(v) for v in arguments
    }
    right, wrong = evaluator.value(instance.lhs), evaluator.value(instance.rhs)
    wrong = None if instance.fault else UNDEFINED if wrong is None else wrong
    program = Program(constant(right, instance.lhs.type), arguments, {})
    case = Case(program, inputs, right, wrong, stage=function.stage, source=function.source)
    with suppress(Unsupported, InputError):
        expr = _plain(instance.lhs)
        whole = parse_case(Source("", case_text(case._replace(program=program._replace(expr=expr)))))
        if same_value(whole.program.value(inputs), right):
            return whole
    return case


def _zero(v: Expr) -> object:
    return (zero_of(v.type),) * v.type.lanes.factor if v.type.lanes else zero_of(v.type)


def _plain(root: Expr) -> Expr:
    """The inputs of a counterexample meet every `require`."""
    hidden = {v: literal(0, v.type) for v in variables(root) if is_nan_choice(v)}
    return rebuilder(lambda e: e.args[1] if e.op == "require" else e, hidden)(root)


def with_status(case: Case, reproducer: Reproducer) -> Case:
    """The code that was refuted may have come from a file, and not from the compiler."""
    assert case.adapter
    try:
        compiler = reproducer.compiler(case.adapter)
        (result,) = replay_against({"": case}, (), case.adapter, compiler)
    except InputError as error:
        return case._replace(status=not_reproduced(None, 0, error.message)["text"])
    if result.status == FAILED:
        return case._replace(status=f"{REPRODUCED} on {compiler.version}")
    return case._replace(status=not_reproduced(compiler.version, 1, result.message or "")["text"])
