"""Pairs the items of two lists."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def pair_up(
    new: Sequence[Item], old: Sequence[Item], keys: Iterable[Callable[[Item], Hashable]]
) -> dict[int, int]:
    """Positions in `new` to positions in `old`, by each key in turn. A key of None matches nothing."""
    pairs: dict[int, int] = {}
    for key in keys:
        taken = set(pairs.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in enumerate(old):
            if position not in taken and (value := key(item)) is not None:
                waiting[value].append(position)
        for position, item in enumerate(new):
            if position not in pairs and (candidates := waiting.get(key(item))):
                pairs[position] = candidates.popleft()
    return pairs
