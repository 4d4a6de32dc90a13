"""The installed halide. Its Python bindings have no `simplify`, but its JIT compiler runs the simplifier."""

from collections.abc import Iterator

from ...ir.expr import Expr, apply, bottom_up, literal, rebuilder
from ...ir.rule import Unsupported
from ...ir.types import Lanes
from ...replay.trials.trial import Answer, Run, Trial, agree
from ...replay.trials.worker import Worker
from . import TOOLCHAIN

_LANES = Lanes(16)
_LOWEST = -(2**63)


class HalideDriver:
    keeps_zero_sign = False

    def __init__(self) -> None:
        self.version = TOOLCHAIN.require()
        self._worker = Worker(f"{__package__}.in_process")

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

    def answer(self, trial: Trial) -> Answer:
        value = self._worker.call("run", trial, False)
        if not agree(value, trial.right) and not agree(self._worker.call("run", trial, True), trial.right):
            raise Unsupported("an expression whose value, node by node, is not the same in Halide as here")
        return Answer(value)

    def generates(self, trial: Trial) -> bool:
        return True

    def runs(self, trial: Trial) -> list[Run]:
        return []

    def close(self) -> None:
        self._worker.close()


def _clamped(v: Expr, low: int, high: int) -> Expr:
    return apply("min", apply("max", v, literal(low, v.type)), literal(high, v.type))


def _as_vector(e: Expr) -> Expr:
    type = e.type.with_lanes(_LANES)
    return literal(e.value, type) if e.op == "lit" else Expr(e.op, type, e.args, e.value)
