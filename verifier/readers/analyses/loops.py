"""Loops in an analysis. One that keeps a contract is replaced by it, and any other is unrolled.

A contract is chosen by trying it on numbers. It is then proved by induction on the loop's own round.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from typing import NamedTuple, NoReturn

from ...ir.expr import TRUE, Expr, all_of, any_of, apply, implies, negation, nodes, rebuilder, variable
from ...ir.types import BOOL
from ...semantics.division import OPERATORS as DIVISIONS
from ...semantics.evaluate import Evaluator
from ..cpp import scalars
from ..cpp.executor import Executor
from ..cpp.flow import FAULT, STOP, Gone
from ..cpp.logic import both, choose, either
from ..cpp.loops import MAX_ITERATIONS
from ..cpp.syntax import Node
from ..cpp.values import Cell, circumstance, unknown
from .contracts import Contract, contracts, trials
from .domains import whole
from .integers import EXACT, AsIntegers

# Enough to shift every bit out of a number.
_ROUNDS = 66
# A round that divides or multiplies is far dearer.
_DEAR_ROUNDS = 4


class Doubt(str):
    """The value of a jump that stands for a path which was not followed."""


class Lemma(NamedTuple):
    claim: Expr
    # What is not known if it fails.
    doubt: str


class _Round(NamedTuple):
    """One round from any state, which is a variable for each cell that the loop changes."""

    cells: dict[Expr, Cell]
    leaves: Expr
    goes_wrong: Expr
    at_exit: dict[Expr, Expr]
    following: dict[Expr, Expr]

    def parts(self) -> list[Expr]:
        return nodes(self.leaves, self.goes_wrong, *self.at_exit.values(), *self.following.values())


def run_loop(
    executor: Executor, once: Callable[[], None], node: Node, lemmas: list[Lemma], of_any_sign: bool
) -> NoReturn:
    flow = executor.flow
    step = _any_round(executor, once)
    if step and (found := next(_kept(step, of_any_sign), None)):
        contract, claim = found
        lemmas.append(Lemma(claim, f"the loop `{node}` is not proved to compute {contract.name}"))
        at_entry = rebuilder(lambda e: e, {v: flow.get(cell) for v, cell in step.cells.items()})
        why = Doubt(f"may enter a loop with numbers for which it is not known to compute {contract.name}")
        flow.fault(negation(at_entry(both(contract.first, contract.invariant))), why, node)
        for v, cell in step.cells.items():
            result = contract.results.get(v)
            if result and contract.is_positive is not TRUE:
                is_positive = either(contract.is_positive, circumstance(node, BOOL))
                result = choose(is_positive, result, Expr(EXACT, v.type, (apply("neg", result),)))
            flow.store[cell] = at_entry(result) if result else unknown(node, type=v.type)
        flow.jump(executor.frame.targets["break"], node)
    rounds = _DEAR_ROUNDS if step and any(map(_is_dear, step.parts())) else _ROUNDS
    for _ in range(MAX_ITERATIONS):
        pending = len(flow.jumps)
        once()
        rounds -= any(jump.target not in (STOP, FAULT) for jump in flow.jumps[pending:])
        if not rounds:
            break
    flow.jump(FAULT, node, Doubt("may go round a loop more often than was followed"))


def _is_dear(e: Expr) -> bool:
    return (e.op == "mul" or e.op in DIVISIONS) and all(arg.op != "lit" for arg in e.args)


def _any_round(executor: Executor, once: Callable[[], None], also: Collection[Cell] = ()) -> _Round | None:
    """None unless it only changes integers, depends on nothing else, and leaves only at its end."""
    flow, end = executor.flow, executor.frame.targets["break"]
    with executor.unevaluated(probing=False), flow.trial() as changed:
        once()
    changed |= {cell: [] for cell in also}
    if not all(scalars.is_scalar(flow.get(cell)) and flow.get(cell).type.wraps for cell in changed):
        return None
    ordered = sorted(changed, key=lambda cell: cell.age)
    cells = {variable(f"state {k}", flow.get(cell).type): cell for k, cell in enumerate(ordered)}
    found, effects = None, executor.unknown_effects
    with executor.unevaluated(probing=False), flow.trial() as again:
        flow.store = {**flow.store, **{cell: v for v, cell in cells.items()}}
        # What the path has learnt would hold only of the first round, but it names none of these variables.
        start, depth = len(flow.jumps), len(flow.guards)
        with suppress(Gone):
            once()
            jumps = [(reduce(both, jump.guards[depth:], TRUE), jump) for jump in flow.jumps[start:]]
            exits = [(guard, jump) for guard, jump in jumps if jump.target is end]
            wrong, passed = [], TRUE
            for guard, jump in jumps:
                wrong += [both(passed, guard)] * (jump.target is not end)
                passed = both(passed, negation(guard)) if jump.target is end else passed
            if exits and effects == executor.unknown_effects:
                at_exit = {v: v for v in cells}
                for guard, jump in reversed(exits):
                    at_exit = {v: choose(guard, jump.store[cell], at_exit[v]) for v, cell in cells.items()}
                following = {v: flow.get(cell) for v, cell in cells.items()}
                found = _Round(cells, any_of(g for g, _ in exits), any_of(wrong), at_exit, following)
    if again.keys() - changed.keys():
        # The first round happened to leave a variable as it was.
        return _any_round(executor, once, changed.keys() | again.keys())
    if not found:
        return None
    values = (*found.at_exit.values(), *found.following.values())
    is_closed = all(map(scalars.is_scalar, values)) and all(
        e in cells or e.op not in ("var", "unknown", "circumstance") for e in found.parts()
    )
    return found if is_closed else None


def _kept(step: _Round, of_any_sign: bool) -> Iterator[tuple[Contract, Expr]]:
    for contract in contracts(list(step.cells), of_any_sign):
        claim = _induction(step, contract)
        test = AsIntegers({})(claim)
        if all(Evaluator(values).holds(test) for values in trials(list(step.cells))):
            yield contract, claim


def _is_result(x: Expr, result: Expr, contract: Contract) -> Expr:
    is_opposite = both(negation(contract.is_positive), apply("eq", apply("neg", whole(x)), whole(result)))
    return either(apply("eq", x, result), is_opposite)


def _induction(step: _Round, contract: Contract) -> Expr:
    def moved(state: Mapping[Expr, Expr], e: Expr) -> Expr:
        return rebuilder(lambda each: each, state)(e)

    if contract.following:
        ends_well = all_of([contract.last, *(apply("eq", step.at_exit[v], v) for v in contract.results)])
        same = [apply("eq", whole(step.following[v]), e) for v, e in contract.following.items()]
        same.insert(0, negation(contract.last))
    else:
        ends_well = all_of(
            _is_result(step.at_exit[v], each, contract) for v, each in contract.results.items()
        )
        same = [apply("eq", moved(step.following, result), result) for result in contract.results.values()]
    goes_on_well = [
        *same,
        implies(contract.is_positive, moved(step.following, contract.is_positive)),
        moved(step.following, contract.invariant),
        apply("lt", moved(step.following, contract.measure), contract.measure),
    ]
    kept = all_of([negation(step.goes_wrong), choose(step.leaves, ends_well, all_of(goes_on_well))])
    return implies(contract.invariant, kept)
