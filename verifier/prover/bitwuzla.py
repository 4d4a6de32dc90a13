"""Bitwuzla, which is far quicker than Z3 on circuits that multiply, divide or round. It is optional."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from ..ir.expr import Expr, nodes
from ..semantics.division import OPERATORS as DIVISIONS
from ..semantics.floats import format_of
from ..semantics.smtlib import Script, read_value, script
from .outcome import InternalError
from .solver import BIT_KINDS, UNKNOWN, Budget, SolverAnswer

# It has no count of work, but it asks whether to stop at fixed points of its search, some 100,000 times
# a second. The larger the circuit, the more it does between two of them.
_WORK_PER_POLL = 16
_CELLS_PER_WORK = 500
_POLLS_PER_LOOK_AT_CLOCK = 64
# Nothing can stop it while it builds a circuit, and this many cells take about 300 MB.
_MAX_CELLS = 50_000
_WORK_PER_CELL = 25


@cache
def _library() -> Any:
    try:
        return import_module("bitwuzla")
    except ImportError:
        return None


def takes(facts: Sequence[Expr]) -> bool:
    """Whether it is installed, and the facts are about bits alone and fit in memory."""
    parts = nodes(*facts)
    return (
        all(e.type.kind in BIT_KINDS for e in parts)
        and circuit_size(parts) <= _MAX_CELLS
        and bool(_library())
    )


def circuit_size(parts: Sequence[Expr]) -> int:
    return sum(map(_cells, parts))


def _cells(e: Expr) -> int:
    """About how many one-bit adders the operator's circuit is worth."""
    if e.op in ("lit", "require", "bitnot", "not"):
        return 0
    bits = max(part.type.bits or 1 for part in (e, *e.args))
    name = e.op.partition("_")[0]
    if any(part.type.is_float for part in (e, *e.args)):
        if name in ("mul", "div", "fma", "sqrt"):
            return 24 * bits + format_of(e.type).precision ** 2 * (1 if name in ("mul", "fma") else 5)
        return bits * (24 if name in ("add", "sub") else 8 if name in ("cast", "floor", "var", "bits") else 1)
    if name == "mul":
        factors = [abs(arg.value).bit_count() for arg in e.args if arg.op == "lit" and arg.value >= 0]
        return bits * min(factors, default=bits) // 2
    if name in DIVISIONS:
        return bits * bits
    if name in ("popcount", "clz", "ctz") or (name in ("shl", "shr") and e.args[1].op != "lit"):
        return bits * bits.bit_length() // 2
    return bits if name in ("add", "sub", "neg", "abs", "min", "max") else bits // 4


class _Meter:
    """Stops a search after some work, and so at the same point on any machine."""

    def __init__(self, cells: int, work: int, budget: Budget) -> None:
        self.work = cells * _WORK_PER_CELL
        self._step = _WORK_PER_POLL + cells // _CELLS_PER_WORK
        self._limit, self._budget = min(work, budget.work), budget
        self._polls = 0

    def __call__(self) -> bool:
        self.work += self._step
        self._polls += 1
        if self._polls % _POLLS_PER_LOOK_AT_CLOCK == 0 and self._budget.spent:
            self._limit = 0
        return self.work > self._limit


def check(facts: Sequence[Expr], work: int, budget: Budget) -> SolverAnswer:
    """A check in a new solver, whose result depends on nothing but its arguments."""
    meter = _Meter(circuit_size(nodes(*facts)), work, budget)
    if budget.spent or meter():
        return UNKNOWN
    answer = _solve(script(facts, standard=True), meter)
    budget.work -= meter.work
    return answer


def _solve(query: Script, meter: _Meter) -> SolverAnswer:
    library = _library()
    options = library.Options()
    options.set(library.Option.PRODUCE_MODELS, True)
    parser = library.Parser(library.TermManager(), options)
    parser.configure_terminator(meter)
    try:
        parser.parse(f"(set-logic ALL){query.text}", True, False)
        solver = parser.bitwuzla()
        status = str(solver.check_sat())
    except library.BitwuzlaException as error:
        raise InternalError(f"Bitwuzla rejected a query: {error}\n{query.text}") from None
    if status != "sat":
        return SolverAnswer(status)
    texts = {term.symbol(): str(solver.get_value(term)) for term in parser.get_declared_funs()}
    model = {v.value: read_value(texts[f"v{k}"], v.type) for k, v in enumerate(query.variables)}
    return SolverAnswer(status, model)
