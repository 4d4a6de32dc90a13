"""The installed apache-tvm."""

import re
from collections.abc import Iterator

from ...compiler.bounds import Bounds
from ...ir.expr import Expr, cast, nodes, rebuilder, variable
from ...ir.rule import Unsupported
from ...ir.source import InputError
from ...ir.types import Type
from ...replay.trials.analyses import Claim
from ...replay.trials.generated import run_generated
from ...replay.trials.trial import Answer, Run, Trial
from ...replay.trials.worker import Worker
from ...semantics.evaluate import evaluate, lanes_of
from ...support.processes import ExecutionError
from . import TOOLCHAIN

_ENTRY = "main_kernel"
_I32 = Type("i", 32)
# The vectors that TVM can write in both CUDA C and OpenCL C.
_USUAL_LANES = (1, 2, 4)


class TvmDriver:
    keeps_zero_sign = False

    def __init__(self) -> None:
        self.version = TOOLCHAIN.require()
        self._worker = Worker(f"{__package__}.in_process")

    def variants(self, trial: Trial) -> Iterator[Trial]:
        yield trial

    def simplified(self, trial: Trial) -> tuple[Expr, str]:
        """TVM's result as our expression, and as its own text."""
        result, text = self._worker.call("simplify", trial, "rewrite_simplify")
        return result, text

    def answer(self, trial: Trial) -> Answer:
        result, text = self.simplified(trial)
        return Answer(evaluate(result, trial.inputs), text)

    def says(self, claim: Claim) -> Bounds:
        trial, analysis = claim.trial, "modular_set" if claim.is_congruence else "const_int_bound"
        (facts,) = self._worker.call("facts", trial, [trial.expr], claim.constraint)
        return Bounds(*facts[analysis])

    def generates(self, trial: Trial) -> bool:
        return all(e.type.lane_count.factor in _USUAL_LANES for e in nodes(trial.expr))

    def runs(self, trial: Trial) -> list[Run]:
        return [self._run(trial, target) for target in ("cuda", "opencl")]

    def _run(self, trial: Trial, target: str) -> Run:
        stored = _without_bools(trial)
        try:
            source = self._worker.call("generate", stored, target)
            # TVM sorts a kernel's parameters, and drops those that it no longer reads.
            signature = source.rpartition(f"{_ENTRY}(")[2].partition(")")[0]
            order = [int(number) for number in re.findall(r"\bbuffer(\d+)", signature)]
            run = run_generated(stored, target, source, _ENTRY, order)
        except InputError as error:
            return Run(target, None, error=f"{error.message}; {error.hint}")
        except (ExecutionError, Unsupported) as error:
            return Run(target, None, error=str(error))
        if trial.expr.type.kind != "bool":
            return run
        truths = tuple(map(bool, lanes_of(run.value)))
        return run._replace(value=truths if trial.expr.type.lanes else truths[0])

    def close(self) -> None:
        self._worker.close()


def _without_bools(trial: Trial) -> Trial:
    """Bools travel as integers: the targets disagree on how a vector of them is stored."""
    bools = [v for v in trial.variables if v.type.kind == "bool"]
    numbers = {v: cast(v.type.element, variable(v.value, _I32.with_lanes(v.type.lanes))) for v in bools}
    expr = rebuilder(lambda e: e, numbers)(trial.expr)
    return trial._replace(expr=cast(_I32, expr) if expr.type.kind == "bool" else expr)
