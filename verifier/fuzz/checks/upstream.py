"""Compares another compiler with the evaluator: what its passes give, and the code that it generates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...compiler.program import Program
from ...compiler.terms import value_at
from ...ir.expr import Expr, bottom_up, cast, nodes
from ...ir.rule import Unsupported
from ...ir.types import Type
from ...replay.trials.compiler import Answer, Compiler, Task
from ...replay.trials.plain import trial_of
from ...replay.trials.wrapping import Wrapping
from ...semantics.evaluate import Evaluator
from ..probe import Fault, Outcome, Probe, Row, defined_rows, head, program_of
from ..solving import difference
from .blame import without_numbers
from .suspects import Suspects

# What a build for a target costs, beside one call of a pass.
_BUILD_COST = 4
_C_INT = Type("i", 32)
_UNWRAPPED = "the code does not wrap a narrow value"


class Sample(NamedTuple):
    row: Row
    right: Any
    wraps: bool


def promised_rows(compiler: Compiler, probe: Probe) -> list[Sample]:
    """Those where nothing wraps come first."""
    wrapping, samples = Wrapping(probe.program.expr), []
    for row, right in defined_rows(wrapping.root, probe.rows):
        if not wrapping.unpromised(compiler, evaluator := Evaluator(row)):
            samples.append(Sample(row, right, bool(wrapping.wrapped(evaluator))))
    return sorted(samples, key=lambda sample: sample.wraps)


class UpstreamCheck:
    """Tries the stages in turn, and blames the first that goes wrong."""

    def __init__(
        self,
        where: str,
        compiler: Compiler,
        stages: Sequence[str],
        suspects: Suspects,
        wrong_only: bool = False,
    ) -> None:
        self.where, self.batch = where, compiler.batch(stages[0])
        self._compiler, self._stages, self._suspects, self._wrong_only = (
            compiler,
            stages,
            suspects,
            wrong_only,
        )

    def cost(self, probe: Probe) -> int:
        return _BUILD_COST if self.batch > 1 else 1

    def examine(self, probes: Sequence[Probe]) -> list[Outcome]:
        samples = [promised_rows(self._compiler, probe) for probe in probes]
        tasks = {k: task for k, probe in enumerate(probes) if (task := self._task(probe.program, samples[k]))}
        outcomes = [Outcome()] * len(probes)
        # Each result that was found right already, and whether at all inputs.
        seen: list[dict[Expr | None, bool]] = [{} for _ in probes]
        for stage in self._stages:
            waiting = {k: task for k, task in tasks.items() if not outcomes[k].fault}
            for k, answer in zip(waiting, self._compiler.answers(list(waiting.values()), stage), strict=True):
                if (
                    answer.skipped
                    or (answer.error and self._wrong_only)
                    or (answer.expr and answer.expr in seen[k])
                ):
                    continue
                fault, seen[k][answer.expr] = self._judged(probes[k].program, samples[k], stage, answer)
                outcomes[k] = Outcome(True, fault, solved=not fault and all(seen[k].values()))
        return outcomes

    def _task(self, program: Program, samples: Sequence[Sample]) -> Task | None:
        try:
            trial = samples and self._compiler.restated(trial_of(program, samples[0].row))
        except Unsupported:
            return None
        return Task(trial, [sample.row for sample in samples]) if trial else None

    def _judged(
        self, program: Program, samples: Sequence[Sample], stage: str, answer: Answer
    ) -> tuple[Fault | None, bool]:
        if answer.error:
            cause = without_numbers(answer.error)
            return Fault(
                self.where, cause, cause, program, *samples[0][:2], error=answer.error, stage=stage
            ), False
        for sample, value in zip(samples, answer.values, strict=True):
            if not self._compiler.agrees(value, sample.right):
                return self._blamed(program, sample, stage, answer, value), False
        if not answer.expr or any(e.type.kind == "int" and e.op != "lit" for e in nodes(program.expr)):
            return None, False
        found = difference(program, answer.expr, Wrapping(program.expr).promises(self._compiler))
        rows = (
            [{v.value: found.values[v.value] for v in program.variables}] if found.values is not None else []
        )
        for sample in promised_rows(self._compiler, Probe(program, rows)):
            if not self._compiler.agrees(value := Evaluator(sample.row).value(answer.expr), sample.right):
                return self._blamed(program, sample, stage, answer, value), False
        return None, found.impossible

    def _blamed(self, program: Program, sample: Sample, stage: str, answer: Answer, wrong: Any) -> Fault:
        compiler, (row, right, wraps) = self._compiler, sample
        detail = (
            f"{stage} {'says' if stage in compiler.analyses else 'gives'} {answer.form}"
            if answer.form
            else ""
        )
        fault = Fault(
            self.where, "", f"{stage} {wraps}", program, row, right, wrong, detail=detail, stage=stage
        )
        if rule := self._suspects.guilty(program, row, wrong):
            return fault._replace(cause=f"rule {rule}", rule=rule)
        if (
            answer.expr
            and compiler.wide_overflow_undefined
            and Wrapping(answer.expr).overflows(Evaluator(row))
        ):
            return fault._replace(cause=f"{stage} introduces an overflow")
        if stage in compiler.targets and wraps and value_at(_promoted(program.expr), row) == wrong:
            return fault._replace(cause=_UNWRAPPED, family=_UNWRAPPED)
        maker = "the code" if stage in compiler.targets else stage
        false_fact = stage not in compiler.targets and self._false_fact(program, row)
        return fault._replace(cause=false_fact or cause_at(maker, program.expr, wraps))

    def _false_fact(self, program: Program, row: Row) -> str | None:
        """Names the innermost part whose value is not where an analysis says that it is."""
        evaluator = Evaluator(row)
        wrapped = Wrapping(program.expr).wrapped(evaluator)
        # An analysis that no usual pass relies on is to blame only when it is itself under test.
        asked = [
            name for name in self._compiler.analyses if name in (*self._compiler.relies_on, *self._stages)
        ]
        for e in (e for e in nodes(program.expr) if asked and e.args and e.type.wraps):
            if task := self._task(program_of(e, program.ranges), [Sample(row, None, False)]):
                for name in asked:
                    if self._compiler.answers([task], name)[0].values == (None,):
                        kind = "a cast" if e.op == "cast" else "arithmetic"
                        return f"{name} of {kind} that wraps" if e in wrapped else cause_at(name, e, False)
        return None


def _promoted(root: Expr) -> Expr:
    """As C computes it if nothing says otherwise: a narrow scalar is an `int` until it is cast or stored."""

    def step(e: Expr, operands: list[Expr]) -> Expr:
        is_narrow = e.type.wraps and e.type.bits < _C_INT.bits and not e.type.lanes
        if e.op in ("var", "lit", "cast", "call", "lane", "reduce") or e.type.lanes:
            own = e.with_args(
                tuple(
                    a if e.op == "cast" else cast(b.type.element, a)
                    for a, b in zip(operands, e.args, strict=True)
                )
            )
            return cast(_C_INT, own) if is_narrow else own
        return Expr(e.op, _C_INT if is_narrow else e.type, tuple(operands), e.value)

    return cast(root.type.element, bottom_up(root, step))


def cause_at(stage: str, e: Expr, wraps: bool) -> str:
    return f"{stage} of `{head(e)}`{', where a value wraps' if wraps else ''}"
