"""What lets one thread stand for a whole launch: threads keep apart, and together reach every element."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, all_of, any_of, apply, between, cast, literal, nodes, variable, variables
from ....ir.rule import Instance
from ..words import build, convert, simplified, simplifier
from .source import Array, KernelSource, Loop, Read, Visit, Write, axis_variable, counter, nested


class Witness(NamedTuple):
    """For any point of a visit's domain, a guess at the trip of each loop that reaches it."""

    visit: Visit
    loops: tuple[Loop, ...]
    point: tuple[Expr, ...]
    trips: dict[Expr, Expr]


def witnesses(source: KernelSource) -> Iterator[Witness]:
    for visit, loops in nested(source.body):
        if isinstance(visit, Visit) and any(map(source.is_shared, visit.arrays)):
            values = [coordinate.value for coordinate in visit.coordinates]
            point = tuple(variable(f"coordinate {k}", value.type) for k, value in enumerate(values))
            found = _solved(values, point)
            trips = {
                each.variable: found.get(each.variable, literal(0, each.variable.type)) for each in loops
            }
            yield Witness(visit, loops, point, trips)


def _solved(values: Sequence[Expr], wanted: Sequence[Expr]) -> dict[Expr, Expr]:
    """Undoes splitting and fusing: a sum is taken apart as digits, which quotients and remainders restore."""
    shares: dict[Expr, list[Expr]] = defaultdict(list)
    for value, goal in zip(values, wanted, strict=True):
        shares[value].append(goal)
    found = {}
    for e in reversed(nodes(*values)):
        if e not in shares:
            continue
        goal = reduce(partial(apply, "add"), shares[e])
        if e.op == "var":
            found[e] = goal
        elif e.op == "cast":
            shares[e.args[0]].append(cast(e.args[0].type, goal))
        elif e.op in ("floordiv", "floormod"):
            shares[e.args[0]].append(goal if e.op == "floormod" else apply("mul", goal, e.args[1]))
        else:
            terms = sorted(_terms(e, 1), key=lambda term: -abs(term[1]))
            constant = sum(term.value * scale for term, scale in terms if term.op == "lit")
            goal = apply("sub", goal, literal(e.type.wrap(constant), e.type))
            for term, scale in terms:
                if term.op != "lit" and term is not e and scale:
                    unit = literal(e.type.wrap(scale), e.type)
                    shares[term].append(goal if scale == 1 else apply("floordiv", goal, unit))
                    goal = literal(0, e.type) if scale == 1 else apply("floormod", goal, unit)
    return found


def _terms(e: Expr, scale: int) -> list[tuple[Expr, int]]:
    if e.op in ("add", "sub"):
        return _terms(e.args[0], scale) + _terms(e.args[1], scale if e.op == "add" else -scale)
    if e.op == "mul" and e.args[1].op == "lit":
        return _terms(e.args[0], scale * e.args[1].value)
    return [(e, scale)]


def coverage(witness: Witness) -> Instance:
    visit, loops, point, trips = witness
    counters = [counter(x.value, each.extent) for x, each in zip(point, visit.coordinates, strict=True)]
    at_point = simplifier({x: convert(x.type, each.value) for x, each in zip(point, counters, strict=True)})
    at_trips = simplifier({index: at_point(trip) for index, trip in trips.items()})
    claims = [
        *(at_trips(between(0, loop.variable, loop.extent - 1)) for loop in loops),
        at_trips(visit.condition),
        *(
            build("eq", at_trips(each.value), at_point(x))
            for x, each in zip(point, visit.coordinates, strict=True)
        ),
    ]
    doubt = f"a schedule that was not shown to reach every element of `{visit.arrays[0].name}`"
    return Instance(TRUE, all_of(claims), tuple(each.in_range for each in counters), doubt=doubt)


class _Use(NamedTuple):
    """An access by some thread, on some trip of the loops around it."""

    happens: Expr
    position: Expr
    thread: dict[str, Expr]


def _use(source: KernelSource, access: Read | Write, loops: Sequence[Loop], who: str) -> _Use:
    extents = {axis_variable(axis): extent for axis, extent in source.launch.items()}
    extents |= {loop.variable: loop.extent for loop in loops}
    counters = {index: counter(f"{index.value} of {who}", extent) for index, extent in extents.items()}
    loaded = [v for v in variables(access.condition, access.position) if v not in source.arguments]
    known = {v: variable(f"{v.value} of {who}", v.type) for v in loaded}
    known |= {index: convert(index.type, each.value) for index, each in counters.items()}
    happens = all_of([*(each.in_range for each in counters.values()), simplified(access.condition, known)])
    thread = {axis: known[axis_variable(axis)] for axis in source.launch}
    return _Use(happens, simplified(access.position, known), thread)


def races(source: KernelSource) -> Iterator[Instance]:
    """Threads may share an element only if they all just read it, or all repeat one write."""
    uses: dict[Array, list[tuple[Read | Write, tuple[Loop, ...]]]] = defaultdict(list)
    for access, loops in nested(source.body):
        if isinstance(access, Read | Write) and source.is_shared(access.array):
            uses[access.array].append((access, loops))
    for array, listed in uses.items():
        bound = [loop.variable.value for loop in listed[0][1]]
        axes = [axis for axis in source.launch if len(listed) > 1 or axis in bound]
        doubt = f"threads that may share an element of `{array.name}`, which one of them writes"
        for first, second in combinations_with_replacement(listed, 2):
            if isinstance(first[0], Write) or isinstance(second[0], Write):
                a, b = _use(source, *first, "one thread"), _use(source, *second, "another")
                same_thread = all_of(build("eq", a.thread[axis], b.thread[axis]) for axis in axes)
                apart = any_of([build("ne", a.position, b.position), same_thread])
                yield Instance(TRUE, apart, (a.happens, b.happens), doubt=doubt)
