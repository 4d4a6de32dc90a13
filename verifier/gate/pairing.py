"""Pairs the items of two lists."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def pair_up(
    new: Sequence[Item],
    old: Sequence[Item],
    keys: Iterable[Callable[[Item], Hashable]],
    fits: Callable[[int, int], bool] = lambda new, old: True,
    pairs: Mapping[int, int] = {},
) -> dict[int, int]:
    """Positions in `new` to positions in `old`, by each key in turn. A key of None matches nothing.

    `fits` may refuse two positions. `pairs` are made already.
    """
    pairs = dict(pairs)
    for key in keys:
        taken = set(pairs.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in enumerate(old):
            if position not in taken and (value := key(item)) is not None:
                waiting[value].append(position)
        for position, item in enumerate(new):
            if position not in pairs and (candidates := waiting.get(key(item))):
                chosen = next((each for each in candidates if fits(position, each)), None)
                if chosen is not None:
                    candidates.remove(chosen)
                    pairs[position] = chosen
    return pairs
