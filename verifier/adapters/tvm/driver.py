"""The `tvm` that Python imports."""

import re
from collections.abc import Sequence

from ...executors.interface import DEFAULT_SECONDS, CannotRun
from ...ir.expr import Expr, cast, nodes, rebuilder, variable
from ...ir.rule import Unsupported
from ...ir.types import Type
from ...replay.trials.compiler import Answer, Task, rewritten
from ...replay.trials.generated import Entry, run_generated
from ...replay.trials.plain import plain
from ...replay.trials.trial import Trial
from ...replay.trials.worker import HostedCompiler
from ...semantics.evaluate import lanes_of
from ...support.processes import ExecutionError
from . import TOOLCHAIN
from .constructors import dtype, spell

PASSES = ("rewrite_simplify", "canonical_simplify", "simplify")
ANALYSES = ("const_int_bound", "modular_set", "int_set")
TARGETS = ("cuda", "opencl")
ITER_MAP = "iter_map_simplify"
_I32 = Type("i", 32)
# The vectors that TVM can write in both CUDA C and OpenCL C.
_USUAL_LANES = (1, 2, 4)
_KERNELS_PER_BUILD = 16
_REFUSAL = re.compile(r"Cannot convert type|not (?:yet )?support|[Uu]nsupported|[Oo]nly support|only works")


class TvmDriver(HostedCompiler):
    passes, other_passes, analyses, targets = PASSES, (ITER_MAP, *ANALYSES), ANALYSES, TARGETS
    keeps_floats, wide_overflow_undefined = False, True
    tries = 200

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        super().__init__(TOOLCHAIN, f"{__package__}.in_process", seconds)

    def restated(self, trial: Trial) -> Trial:
        return in_tvm_words(trial)

    def says(self, claim: Claim) -> Bounds:
        trial, analysis = claim.trial, "modular_set" if claim.is_congruence else "const_int_bound"
        (facts,) = self._worker.call("facts", trial, [trial.expr], claim.constraint)
        return Bounds(*facts[analysis])

    def generates(self, trial: Trial) -> bool:
        return all(e.type.lane_count.factor in _USUAL_LANES for e in nodes(trial.expr))

    def batch(self, stage: str) -> int:
        return _KERNELS_PER_BUILD if stage in TARGETS else 1

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        if stage in TARGETS:
            return self._run_code(tasks, stage)
        (task,) = tasks
        call = "analyse" if stage in ANALYSES else "simplify"
        return [rewritten(task, *self.worker.call(call, for_stage(task.trial, stage), stage))]

    def _run_code(self, tasks: Sequence[Task], target: str) -> list[Answer]:
        stored = [task._replace(trial=for_stage(task.trial, target)) for task in tasks]
        try:
            source = self.worker.call("generate", [task.trial for task in stored], target)
        except ExecutionError as error:
            raise CannotRun(f"it has no code for this: {error}") if _REFUSAL.search(str(error)) else error from None
        entries = [_entry(source, f"test{k}_kernel", task.trial) for k, task in enumerate(stored)]
        answers = run_generated(stored, entries, target, source, self.seconds)
        return [_as_bools(a) if t.trial.expr.type.kind == "bool" else a for t, a in zip(tasks, answers, strict=True)]


def in_tvm_words(trial: Trial) -> Trial:
    trial = plain(trial, ("floor", "trunc"))
    for e in nodes(trial.expr):
        dtype(e.type) if e.op == "var" else spell(e)
    # Its bounds are 64-bit numbers, whose ends stand for the infinities.
    return trial._replace(ranges={k: ends for k, ends in trial.ranges.items() if max(map(abs, ends)) < 2**63 - 1})


def for_stage(trial: Trial, stage: str) -> Trial:
    """Raises Unsupported if the stage does not take it."""
    if stage in TARGETS:
        return _without_bools(trial)
    if stage in ANALYSES and not trial.expr.type.wraps:
        raise Unsupported(f"a {trial.expr.type} for {stage}")
    if stage in (ITER_MAP, "int_set") and any(v.type.lanes for v in trial.variables):
        raise Unsupported(f"a vector variable for {stage}")
    if stage != ITER_MAP:
        return trial
    if trial.expr.has_vectors or not trial.expr.type.wraps:
        raise Unsupported(f"anything but a scalar index for {stage}")
    # An iterator's extent is a number of its type.
    highest = {v.value: v.type.highest for v in trial.variables}
    return trial._replace(ranges={k: (a, b) for k, (a, b) in trial.ranges.items() if b - a < highest.get(k, 0)})


def _entry(source: str, name: str, trial: Trial) -> Entry:
    """TVM sorts a kernel's parameters, and drops those that it no longer reads."""
    signature = source.rpartition(f"{name}(")[2].partition(")")[0]
    operands: list[Expr | None] = [*trial.variables, None]
    return Entry(name, [operands[int(number)] for number in re.findall(r"\bbuffer(\d+)", signature)])


def _without_bools(trial: Trial) -> Trial:
    """Bools travel as integers: the targets disagree on how a vector of them is stored."""
    bools = [v for v in trial.variables if v.type.kind == "bool"]
    numbers = {v: cast(v.type.element, variable(v.value, _I32.with_lanes(v.type.lanes))) for v in bools}
    expr = rebuilder(lambda e: e, numbers)(trial.expr)
    return trial._replace(expr=cast(_I32, expr) if expr.type.kind == "bool" else expr)


def _as_bools(answer: Answer) -> Answer:
    values = [tuple(map(bool, lanes_of(v))) if isinstance(v, tuple) else bool(v) for v in answer.values]
    return answer._replace(values=tuple(values))
