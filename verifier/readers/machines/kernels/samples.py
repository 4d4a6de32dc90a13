"""Some threads of a launch. They only suggest what to prove."""

import random
from collections.abc import Sequence
from typing import Any

from ....ir.expr import Expr, variables
from ....semantics.evaluate import Evaluator
from .schedule import Witness
from .source import KernelSource, axis_variable

_AT_RANDOM = 24
_NEAR_EDGES = 60


class Samples:
    def __init__(self, source: KernelSource, witnesses: Sequence[Witness]) -> None:
        self._random = random.Random(0)
        launch = source.launch
        threads = [{axis: self._near_edge(n) for axis, n in launch.items()} for _ in range(_AT_RANDOM)]
        threads += [
            {axis: self._random.randrange(n) for axis, n in launch.items()} for _ in range(_AT_RANDOM)
        ]
        for visit, _, point, trips in [*witnesses] * _NEAR_EDGES:
            pairs = zip(point, visit.coordinates, strict=True)
            at = Evaluator({x.value: self._near_edge(each.extent) for x, each in pairs})
            found = {axis: trips.get(axis_variable(axis)) for axis in launch}
            threads.append({axis: ((e and at.value(e)) or 0) % launch[axis] for axis, e in found.items()})
        distinct = {tuple(thread.values()): thread for thread in threads}
        self._values: list[dict[str, Any]] = list(distinct.values())
        self._evaluators = list(map(Evaluator, self._values))

    def _near_edge(self, extent: int) -> int:
        return self._random.choice((0, 0, 1, 2, -1, -1, -2, -3, self._random.randrange(extent))) % extent

    def of(self, e: Expr) -> list[Any]:
        """Its value in each thread. What a thread loads is some small number."""
        for v in variables(e):
            for values in self._values if v.value not in self._values[0] else ():
                number = self._random.randrange(min(1 << v.type.bits - 1, 5) + (v.type.bits == 1))
                values[v.value] = float(number) if v.type.is_float else number
        return [evaluator.value(e) for evaluator in self._evaluators]
