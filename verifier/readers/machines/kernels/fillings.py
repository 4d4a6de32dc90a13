"""Data that meets an assumption. Where a thread has none, a proof under it would say nothing."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ....ir.expr import TRUE, Expr, any_of, literal, nodes, variables
from ....ir.types import BOOL, Type
from ....semantics.evaluate import Evaluator
from ..words import simplified
from .contents import Element
from .source import AXES

_TRIES, _KEPT = 1000, 3


def satisfiable(fact: Expr, elements: Sequence[Element], launch: Mapping[str, int]) -> Expr:
    """Threads in which some data meets it. An array gets one number throughout, as elements may alias."""
    arrays: dict[Expr, object] = {each.variable: each.array for each in elements}
    homes = {v: arrays.get(v, v) for v in variables(fact) if v.value not in AXES}
    if not homes:
        return fact
    threads = [{axis: (size - 1) * k // 2 for axis, size in launch.items()} for k in range(3)]
    ways: list[Expr] = []
    for numbers in _fillings(fact, list(dict.fromkeys(homes.values()))):
        data = {v.value: _as_value(numbers[home], v.type) for v, home in homes.items()}
        if all(Evaluator(data | thread).holds(fact) for thread in threads):
            ways.append(simplified(fact, {v: literal(data[v.value], v.type) for v in homes}))
            if ways[-1] is TRUE or len(ways) == _KEPT:
                break
    return any_of(ways)


def _fillings(fact: Expr, homes: Sequence[object]) -> Iterator[dict[object, int]]:
    """The likeliest first, and then numbers near the fact's own."""
    yield from (dict.fromkeys(homes, number) for number in (1, 0))
    constants = [0, *(e.value for e in nodes(fact) if e.op == "lit" and isinstance(e.value, int))]
    pool, choose = sorted({n + step for n in constants for step in (-1, 0, 1)}), random.Random(0).choice
    yield from ({home: choose(pool) for home in homes} for _ in range(_TRIES))


def _as_value(number: int, type: Type) -> Any:
    if type.is_float:
        return float(max(-256, min(number, 256)))
    return number > 0 if type == BOOL else type.wrap(number) if type.wraps else number
