"""Follows every path through a function at once, and merges paths where they meet."""

from collections.abc import Callable, Iterable, Sequence

from ...ir.expr import Expr, negation
from ...ir.rule import Unsupported
from .state import State, merged

# Where each state goes next. The position after the last instruction is the function's end.
Edges = Iterable[tuple[int, State]]


def branch(state: State, condition: Expr, target: int, otherwise: int) -> Edges:
    arms = (target, state.where(condition)), (otherwise, state.where(negation(condition)))
    return [(position, arm) for position, arm in arms if arm]


def follow(
    successors: Sequence[Sequence[int]], step: Callable[[int, State], Edges], start: State, trips: int = 0
) -> State:
    """The state at the end. `step` runs one instruction, and may change the state that it is given.

    `successors` lists where each instruction may go. A jump backwards need not close a loop. Loops are
    unrolled, for `trips` trips in all.
    """
    end, rank = len(successors), _ranks(successors)
    waiting, trips_left = {0: [start]}, trips
    while waiting:
        position = min(waiting, key=rank.__getitem__)
        state = merged(waiting.pop(position))
        if position == end:
            return state
        for target, following in step(position, state):
            trips_left -= rank[target] <= rank[position]
            if trips_left < 0:
                raise Unsupported(f"a loop that may take over {trips} trips" if trips else "a loop")
            waiting.setdefault(target, []).append(following)
    raise Unsupported("a function that never returns")


def _ranks(successors: Sequence[Sequence[int]]) -> dict[int, int]:
    """An order in which only the edges that close loops go backwards, and the end comes last."""
    end = len(successors)
    ranks, seen = {end: 0}, {0, end}
    path = [(0, iter(sorted(successors[0], reverse=True)))] if successors else []
    while path:
        position, targets = path[-1]
        target = next((target for target in targets if target not in seen), None)
        if target is None:
            ranks[position] = -len(ranks)
            path.pop()
        else:
            seen.add(target)
            path.append((target, iter(sorted(successors[target], reverse=True))))
    return ranks
