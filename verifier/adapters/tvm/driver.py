"""The `tvm` that Python imports."""

import re
from collections.abc import Sequence
from math import inf
from typing import Any

from ...compiler.bounds import Bounds
from ...executors import KERNELS_PER_BUILD, in_batches
from ...executors.interface import DEFAULT_SECONDS, BuildFailed, CannotRun
from ...ir.expr import Expr, all_of, apply, broadcast, cast, literal, nodes, rebuilder, variable
from ...ir.printer import show
from ...ir.rule import Unsupported
from ...ir.types import INT, Type
from ...replay.trials.analyses import Claim
from ...replay.trials.compiler import Answer, Task, failure, rewritten
from ...replay.trials.generated import Entry, run_generated
from ...replay.trials.plain import plain
from ...replay.trials.trial import Trial
from ...replay.trials.worker import HostedCompiler
from ...replay.trials.wrapping import in_every_lane
from ...semantics.evaluate import evaluate, lanes_of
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
_TRAITS = re.compile(r"#include <cuda/std/type_traits>\s*namespace std \{[^{}]*\}")
_DEFINITION = re.compile(r"test(\d+)_kernel\(.*\{")
_REFUSAL = re.compile(r"Cannot convert type|not (?:yet )?support|[Uu]nsupported|[Oo]nly support|only works")


class TvmDriver(HostedCompiler):
    passes, other_passes, analyses, targets = PASSES, (ITER_MAP, *ANALYSES), ANALYSES, TARGETS
    keeps_floats, wide_overflow_undefined = False, True
    relies_on = ANALYSES[:2]
    tries = 200

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        super().__init__(TOOLCHAIN, f"{__package__}.in_process", seconds)

    def restated(self, trial: Trial) -> Trial:
        return in_tvm_words(trial)

    def says(self, claim: Claim) -> Bounds:
        name = claim.analysis or ("modular_set" if claim.is_congruence else "const_int_bound")
        said = self.worker.call("analyse", claim.trial, name, claim.constraint)
        said = {key: evaluate(e, claim.trial.inputs) if isinstance(e, Expr) else e for key, e in said.items()}
        return Bounds(said.get("low", -inf), said.get("high", inf), said.get("coeff", 1), said.get("base", 0))

    def generates(self, trial: Trial) -> bool:
        return all(e.type.lane_count.factor in _USUAL_LANES for e in nodes(trial.expr))

    def batch(self, stage: str) -> int:
        return KERNELS_PER_BUILD if stage in TARGETS else 1

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        if stage in TARGETS:
            return self._run_code(tasks, stage)
        (task,) = tasks
        trial = for_stage(task.trial, stage)
        if stage in ANALYSES:
            return [rewritten(task, *_requiring(self.worker.call("analyse", trial, stage, None), trial.expr))]
        return [rewritten(task, *self.worker.call("simplify", trial, stage))]

    def _run_code(self, tasks: Sequence[Task], target: str) -> list[Answer]:
        """A build is slow, so what TVM or one build refuses is left out of the next."""
        stored = [task._replace(trial=for_stage(task.trial, target)) for task in tasks]

        def accepted(some: Sequence[Task]) -> list[Answer | None]:
            self._source(some, target)
            return [None] * len(some)

        answers = in_batches(accepted, stored, len(stored), (ExecutionError,), failure)
        while left := [k for k, answer in enumerate(answers) if answer is None]:
            for position, answer in self._built([stored[k] for k in left], target).items():
                k = left[position]
                answers[k] = _as_bools(answer) if tasks[k].trial.expr.type.kind == "bool" else answer
        return list(filter(None, answers))

    def _source(self, tasks: Sequence[Task], target: str) -> str:
        try:
            return str(self.worker.call("generate", [task.trial for task in tasks], target))
        except ExecutionError as error:
            if _REFUSAL.search(str(error)):
                raise CannotRun(f"it has no code for this: {error}") from None
            raise

    def _built(self, tasks: Sequence[Task], target: str) -> dict[int, Answer]:
        """By position: all the answers, or the errors of the kernels that do not build."""
        source = _without_unused_traits(self._source(tasks, target))
        entries = [_entry(source, f"test{k}_kernel", task.trial) for k, task in enumerate(tasks)]
        try:
            return dict(enumerate(run_generated(tasks, entries, target, source, self.seconds)))
        except BuildFailed as error:
            lines, refused = source.splitlines(), dict[int, Answer]()
            for line, message in error.errors.items():
                if line <= len(lines) and (opened := _DEFINITION.findall("\n".join(lines[:line]))):
                    refused.setdefault(int(opened[-1]), Answer(error=message))
            if not refused:
                raise
            return refused


def in_tvm_words(trial: Trial) -> Trial:
    trial = plain(trial, ("floor", "trunc"))
    for e in nodes(trial.expr):
        if e.type != INT:
            dtype(e.type) if e.op == "var" else spell(e)
    return trial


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
    return trial._replace(
        ranges={k: (a, b) for k, (a, b) in trial.ranges.items() if b - a < highest.get(k, 0)}
    )


def _requiring(said: dict[str, Any], e: Expr) -> tuple[Expr, str]:
    """`require(fact, e)`, and the fact in words."""
    value = cast(INT, e)

    def number(item: int | Expr) -> Expr:
        found = literal(item) if isinstance(item, int) else cast(INT, item)
        return broadcast(found, e.type.lanes) if e.type.lanes and not found.type.lanes else found

    if "coeff" in said:
        rest, step = apply("sub", value, number(said["base"])), said["coeff"]
        facts = [apply("eq", apply("floormod", rest, number(step)) if step else rest, number(0))]
        words = f"{step} * k + {said['base']}"
    else:
        facts = [
            apply(op, value, number(said[end])) for end, op in (("low", "ge"), ("high", "le")) if end in said
        ]
        ends = said.get("low", "-inf"), said.get("high", "inf")
        words = f"[{', '.join(show(end) if isinstance(end, Expr) else str(end) for end in ends)}]"
    return apply("require", all_of(map(in_every_lane, facts)), e), words


def _without_unused_traits(source: str) -> str:
    """NVRTC takes forty times as long over that header as over a kernel."""
    rest = _TRAITS.sub("", source)
    return source if re.search(r"std::(?!u?int\d)", rest) else rest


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
