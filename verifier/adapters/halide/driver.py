"""The `halide` that Python imports. Its bindings have no `simplify`, but its JIT runs the simplifier."""

from collections.abc import Iterator, Sequence

from ...executors.interface import DEFAULT_SECONDS
from ...ir.expr import Expr, apply, bottom_up, literal, rebuilder
from ...ir.rule import Unsupported
from ...ir.types import Lanes
from ...replay.trials.compiler import Answer, Task
from ...replay.trials.plain import plain
from ...replay.trials.trial import Trial, agree
from ...replay.trials.worker import HostedCompiler
from ...semantics.evaluate import evaluate
from . import TOOLCHAIN
from .constructors import REDUCTIONS

_LANES = Lanes(16)
_LOWEST = -(2**63)


class HalideDriver(HostedCompiler):
    passes = ("compilation",)
    keeps_floats, wide_overflow_undefined = False, True

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        super().__init__(TOOLCHAIN, f"{__package__}.in_process", seconds)

    def restated(self, trial: Trial) -> Trial:
        return plain(trial, ("euc",), REDUCTIONS)

    def variants(self, trial: Trial) -> Iterator[Trial]:
        yield trial
        # A range that starts at the lowest value tells Halide less than a clamp does.
        if any(trial.ranges.get(v.value, (0,))[0] == _LOWEST for v in trial.variables):
            clamps = {
                v: _clamped(v, *trial.ranges[v.value]) for v in trial.variables if v.value in trial.ranges
            }
            yield Trial(
                bottom_up(trial.expr, lambda e, args: clamps.get(e) or e.with_args(tuple(args))),
                trial.inputs,
                {},
            )
        # Intrinsics are sought in vector code alone.
        if not trial.expr.has_vectors and not trial.ranges:
            inputs = {name: (value,) * _LANES.factor for name, value in trial.inputs.items()}
            yield Trial(rebuilder(_as_vector, {})(trial.expr), inputs, {})

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        ((trial, rows),) = tasks
        values = self.worker.call("run", trial, rows, False)
        for row, value in zip(rows, values, strict=True):
            if not agree(value, right := evaluate(trial.expr, row)):
                # Node by node no rule can fire. If that differs too, Halide means something else by it.
                if not agree(self.worker.call("run", trial, [row], True)[0], right):
                    raise Unsupported(
                        "an expression whose value, node by node, is not the same in Halide as here"
                    )
                break
        return [Answer(tuple(values), "JIT")]


def _clamped(v: Expr, low: int, high: int) -> Expr:
    return apply("min", apply("max", v, literal(low, v.type)), literal(high, v.type))


def _as_vector(e: Expr) -> Expr:
    type = e.type.with_lanes(_LANES)
    return literal(e.value, type) if e.op == "lit" else Expr(e.op, type, e.args, e.value)
