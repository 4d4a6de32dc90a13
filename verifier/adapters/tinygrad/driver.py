"""The `tinygrad` that Python imports."""

import re
from collections.abc import Iterator, Sequence

from ...compiler.bounds import Analysis, Bounds
from ...executors.interface import DEFAULT_SECONDS
from ...ir.expr import Expr, cast, nodes, rebuilder, variable
from ...ir.rule import Unsupported
from ...ir.types import BOOL, INT
from ...replay.trials.analyses import Claim
from ...replay.trials.compiler import Answer, Task, rewritten
from ...replay.trials.generated import Entry, run_generated
from ...replay.trials.trial import Trial, on_machine
from ...replay.trials.worker import HostedCompiler
from . import TOOLCHAIN
from .constructors import helpful_options, in_tinygrad_words
from .passes import DECOMPOSE, INDEX, PTX, SYMBOLIC

_INDEX_BITS = (32, 64)
# How far the range of an index reaches around its value, if a trial gives it none.
_REACH = 64


class TinygradDriver(HostedCompiler):
    passes, other_passes, targets = (SYMBOLIC, INDEX), (DECOMPOSE,), (PTX,)
    tries = 80

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        super().__init__(TOOLCHAIN, f"{__package__}.in_process", seconds)

    def restated(self, trial: Trial) -> Trial:
        return in_tinygrad_words(trial)

    def variants(self, trial: Trial) -> Iterator[Trial]:
        yield trial
        yield from (trial._replace(options=(option,)) for option in helpful_options(trial))
        if trial.stage == DECOMPOSE:
            # That pass is given every operation, and a real target lacks some.
            yield trial._replace(stage=PTX)
        if not trial.stage and _has_only_indices(trial):
            near = {k: (x - _REACH, x + _REACH) for k, x in trial.inputs.items() if not isinstance(x, bool)}
            yield trial._replace(stage=INDEX, ranges={**near, **trial.ranges})

    def says(self, claim: Claim) -> Bounds:
        return Bounds(*self.worker.call("bounds", claim.trial))

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        (task,) = tasks
        if stage == PTX:
            return [self._run_code(task)]
        result, form = self.worker.call("rewrite", for_stage(task.trial, stage), stage)
        if stage == INDEX:
            # No index of the original overflows, and tinygrad widens one of its own that would.
            result = on_indices(result, task.trial)
        return [rewritten(task, result, form)]

    def _run_code(self, task: Task) -> Answer:
        if any(e.type.kind == "bf" for e in nodes(task.trial.expr)):
            raise Unsupported("a bf16 for PTX")
        source = self.worker.call("generate", task.trial)
        # It drops the parameters that it no longer reads.
        operands = [None, *task.trial.variables]
        used = [operands[int(number)] for number in re.findall(r"\.param \.u64 data(\d+)", source)]
        (name,) = re.findall(r"\.entry (\w+)", source)
        return run_generated([task], [Entry(name, used)], PTX, source, self.seconds)[0]


def _has_only_indices(trial: Trial) -> bool:
    types = {e.type for e in nodes(trial.expr)} - {BOOL}
    return len(types) == 1 and all(type.kind == "i" and type.bits in _INDEX_BITS for type in types)


def for_stage(trial: Trial, stage: str) -> Trial:
    """Raises Unsupported if the stage does not take it."""
    if stage != INDEX:
        return trial
    if not _has_only_indices(trial):
        raise Unsupported(f"anything but indices of one type for {stage}")
    (type,) = {e.type for e in nodes(trial.expr)} - {BOOL}
    exact = trial._replace(expr=on_machine(trial.expr, {"i": INT}, None))
    ranges = {
        v: trial.ranges.get(v.value, (type.lowest, type.highest)) for v in exact.variables if v.type == INT
    }
    analysis = Analysis(ranges)
    for bounds in (analysis.bounds(e) for e in nodes(exact.expr) if e.type == INT):
        if bounds.low < type.lowest or bounds.high > type.highest:
            raise Unsupported(f"an index that may overflow for {stage}")
    return exact._replace(ranges={v.value: ends for v, ends in ranges.items()})


def on_indices(exact: Expr, trial: Trial) -> Expr:
    """With the variables and the type of the trial, and exact in between."""
    widened = {variable(v.value, INT): cast(INT, v) for v in trial.variables if v.type.wraps}
    return cast(trial.expr.type, rebuilder(lambda e: e, widened)(exact))
