"""Runs one function on any node, and lists what it may do with the node."""

from dataclasses import dataclass, field

from ...ir.expr import Expr
from ...ir.rule import Unsupported
from ..cpp.executor import Executor
from ..cpp.flow import FAULT, STOP, Jump
from ..cpp.program import Program
from ..cpp.syntax import Function, Node
from ..cpp.values import AUTO, unknown
from .facts import StandIn
from .results import WayOut
from .rewriting import Reassignment, Rewriting
from .trees import TREE


@dataclass
class FunctionRun:
    function: Function
    library: Rewriting
    outcomes: list[WayOut] = field(default_factory=list)
    visited: list[Function] = field(default_factory=list)
    why_not: str = ""


def run(
    program: Program, library: Rewriting, is_alone: bool, names: dict[str, object] | None = None
) -> FunctionRun:
    """`names` binds template parameters."""
    function, executor = library.entry, Executor(program, library)
    found = FunctionRun(function, library, visited=[function])
    try:
        executor.frame.scope = function.scope
        executor.frame.names.update(names or {})
        types = [executor.resolve(p.type) if p.type else AUTO for p in function.parameters]
        jumps = executor.outcomes(function, library.arguments(types, is_alone), names)
    except Unsupported as error:
        found.why_not = str(error)
        library.attempts.clear()
        return found
    found.visited += executor.visited
    found.outcomes = _outcomes(jumps, library)
    return found


def _returns(jumps: tuple[Jump, ...] | list[Jump], last: Jump | None) -> int:
    return sum(last is not None and jump.target is last.target for jump in jumps)


def _outcomes(jumps: list[Jump], library: Rewriting) -> list[WayOut]:
    events = library.executor.flow.events
    stand_ins = [event for event in events if isinstance(event, StandIn)]
    steps = [event for event in events if isinstance(event, Reassignment)]
    some_return = next((jump for jump in jumps if jump.target not in (STOP, FAULT)), None)
    found: list[WayOut] = []

    def add(jump: Jump, current: Expr | None, result: Expr | None, at: Node, leaves: bool = True) -> None:
        if current:
            assumes = _assumed(stand_ins, jump, since=found[-1].jump if found else None)
            found.append(WayOut(jump, current, result, at, leaves, assumes))

    for position, jump in enumerate(jumps):
        # An assignment comes before all the exits that may have followed it.
        while steps and _returns(steps[0].jump.earlier, some_return) <= _returns(
            jumps[:position], some_return
        ):
            step = steps.pop(0)
            add(step.jump, step.current, step.jump.value, step.statement, False)
        current = jump.store.get(library.current, library.current.initial)
        if jump.target is STOP or jump.target is FAULT:
            following = next((each for each in jumps[position:] if each.target not in (STOP, FAULT)), None)
            add(jump, current, None, following.node if following else library.entry.span)
        elif jump.node is not library.entry.span:
            add(jump, current, library.returned(jump) or unknown(jump.node, jump.value, type=TREE), jump.node)
    for step in steps:
        add(step.jump, step.current, step.jump.value, step.statement, False)
    return found


def _assumed(stand_ins: list[StandIn], jump: Jump, since: Jump | None) -> tuple[tuple[str, Expr | None], ...]:
    """Those that ran on the way here: in an enclosing block, or since the last exit."""
    start = len(since.earlier) if since else -1
    return tuple(
        (f"built-in meaning: the checkout's own {each.name} was not read", each.answer)
        for each in stand_ins
        if each.jumps <= len(jump.earlier)
        and (each.jumps > start or jump.guards[: len(each.guards)] == each.guards)
    )
