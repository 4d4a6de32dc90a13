"""Z3, under a budget that counts its work and not the clock."""

import re
import time
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ..ir.expr import Expr
from ..semantics.smtlib import Script, read_value, script
from ..support.toolchains import Z3
from .ledger import note_unsat
from .outcome import InternalError, clock_limit

# About what Z3's resource counter reaches in a second on one core.
WORK_PER_SECOND = 2_000_000
_MEMORY_MEGABYTES = 400
_LARGEST_LIMIT = 2**32 - 1
BIT_KINDS = frozenset({"bool", "i", "u", "f", "bf"})


class SolverAnswer(NamedTuple):
    """`status` is sat, unsat or unknown. A sat answer to a quick check has no model."""

    status: str
    model: dict[str, Any] | None = None


UNKNOWN = SolverAnswer("unknown")
UNSAT = SolverAnswer("unsat")


class Budget:
    """What one rule may spend. The clock only catches the parts of Z3 that count no work."""

    def __init__(self, seconds: float) -> None:
        self.work = int(seconds * WORK_PER_SECOND)
        self._deadline = time.monotonic() + clock_limit(seconds)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def spent(self) -> bool:
        return self.work <= 0 or self.seconds_left <= 0


class _Context:
    def __init__(self) -> None:
        import z3

        z3.set_param("memory_max_size", _MEMORY_MEGABYTES)
        self._z3 = z3
        self._context = z3.Context()

    def run(self, commands: str) -> str:
        try:
            return str(self._z3.Z3_eval_smtlib2_string(self._context.ref(), commands))
        except self._z3.Z3Exception as error:
            if re.search("memory|resource|cancel|timeout|Overflow", str(error)):
                return "unknown"
            raise InternalError(f"Z3 rejected a query: {error}\n{commands}") from None


_shared_context = cache(_Context)


def _limit(amount: int) -> int:
    """Z3's limits have 32 bits. Zero lifts one, which leaves the clock."""
    return amount if amount <= _LARGEST_LIMIT else 0


def quick_check(script: Script, work: int, budget: Budget) -> SolverAnswer:
    """A check in a context that rules share, which is several times cheaper than a new one.

    What Z3 did before can sway its search, so the caller must repeat with `full_check` what this
    leaves open, and it gets no model.
    """
    if budget.spent:
        return UNKNOWN
    # The limit is lifted afterwards because it would also cut `push` and `assert` short.
    check = f"(set-option :rlimit {_limit(min(work, budget.work))})(check-sat)(set-option :rlimit 0)"
    status = _shared_context().run(f"(push){script.text}{check}(pop)").strip()
    if status not in ("sat", "unsat"):
        _shared_context.cache_clear()
    return SolverAnswer(status)


def _tactic(kinds: set[str]) -> str:
    if kinds <= {"bool", "i", "u"}:
        return "qfbv"
    if kinds <= BIT_KINDS:
        return "qffpbv"
    return "(then simplify propagate-values solve-eqs smt)"


def full_check(script: Script, kinds: set[str], work: int, budget: Budget) -> SolverAnswer:
    """A check in a new context, whose result depends on nothing but its arguments."""
    if budget.spent:
        return UNKNOWN
    context = _Context()
    milliseconds = int(budget.seconds_left * 1000) + 1
    limits = (
        f"(set-option :rlimit {_limit(min(work, budget.work))})(set-option :timeout {_limit(milliseconds)})"
    )
    status = context.run(f"{script.text}{limits}(check-sat-using {_tactic(kinds)})").strip()
    if status not in ("sat", "unsat"):
        budget.work -= work
        return UNKNOWN
    budget.work -= int(re.sub(r"\D", "", context.run("(set-option :rlimit 0)(get-info :rlimit)")))
    return SolverAnswer(status, _model(context, script.variables) if status == "sat" else None)


def _model(context: _Context, variables: tuple[Expr, ...]) -> dict[str, Any]:
    return {
        v.value: read_value(context.run(f"(eval v{k} :completion true)").strip(), v.type)
        for k, v in enumerate(variables)
    }


class Session:
    """Checks of integer facts that grow. Its context serves one rule, so no other can sway an answer."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._context: _Context | None = None
        self._facts: list[Expr] = []
        self._variables: tuple[Expr, ...] = ()
        self._work = 0

    def start(self, facts: Sequence[Expr]) -> None:
        """Forgets the earlier facts."""
        if self._context:
            self._context.run("(pop)")
        else:
            self._context, self._work = _Context(), 0
        self._context.run("(push)")
        self._facts, self._variables = [], ()
        self.add(facts)

    def add(self, facts: Sequence[Expr]) -> None:
        assert self._context
        text, self._variables = script(facts, self._variables)
        self._facts += facts
        self._context.run(text)

    def check(self, work: int, wants_model: bool = True) -> SolverAnswer:
        """After an unknown, it must be started again."""
        context, budget = self._context, self._budget
        if budget.spent or not context:
            return UNKNOWN
        milliseconds = _limit(int(budget.seconds_left * 1000) + 1)
        limits = f"(set-option :rlimit {_limit(min(work, budget.work))})(set-option :timeout {milliseconds})"
        status = context.run(f"{limits}(check-sat)(set-option :rlimit 0)").strip()
        if status not in ("sat", "unsat"):
            budget.work -= work
            self._context = None
            return UNKNOWN
        before, self._work = self._work, int(re.sub(r"\D", "", context.run("(get-info :rlimit)")))
        budget.work -= self._work - before
        if status == "unsat":
            note_unsat(self._facts, Z3.name)
        return SolverAnswer(
            status, _model(context, self._variables) if status == "sat" and wants_model else None
        )
