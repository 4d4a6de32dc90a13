"""Validates the code that another compiler makes of functions in its own language, at all inputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from typing import NamedTuple, Protocol

from ...ir.expr import Expr, nodes
from ...ir.rule import Compiled, Instances, Unsupported
from ...prover.bitwuzla import circuit_size
from ...prover.outcome import Verdict
from ...prover.result import Result, decide
from ...replay.cases.case import UNDEFINED, Case
from ...replay.cases.functions import function_case
from ..probe import Fault
from .blame import without_numbers

BATCH = 40
# For one function. A wrong one seldom needs more, and a right one may need far more.
_SECONDS, _SECONDS_FOR_A_CASE = 0.06, 2
# A larger one takes the time of a hundred, and Z3 ends the whole process if it runs out of memory.
_MAX_NODES, _MAX_CELLS = 500, 16_000
# How many simpler functions are tried for one fault, and how many of them are compiled together.
_TRIES, _TRIED_TOGETHER = 300, 12


class Functions(Protocol):
    """An adapter's part, made from its compiler, a target, and the types that were asked for, if any.

    A function is an expression over its arguments that only the adapter understands.
    """

    def composed(self, random: Random) -> Expr:
        """One of a few operations."""

    def spelled(self, shape: Expr, random: Random) -> Expr | None:
        """One that computes much what this expression does. None if the language has no words for it."""

    def compiled(self, functions: Sequence[Expr]) -> list[Compiled]: ...

    def recompiled(self, source: str) -> Compiled:
        """The function of a case. Raises Unsupported."""

    def simpler(self, function: Expr) -> Iterator[Expr]:
        """Taking one of these again and again comes to an end."""

    def cause(self, source: str) -> str:
        """A guess from a shrunk function. Raises Unsupported."""


class Validated(NamedTuple):
    function: Expr
    compiled: Compiled
    result: Result

    @property
    def is_refuted(self) -> bool:
        return self.result.verdict == Verdict.REFUTED

    @property
    def crash(self) -> str:
        """The same wherever one check of the compiler fails. Empty for a wrong value."""
        return without_numbers(self.result.reason) if self.is_refuted else ""


def _verdict(compiled: Compiled) -> Result:
    try:
        instances = compiled.instances()
    except Unsupported as error:
        return Result(Verdict.UNSUPPORTED, reason=str(error))
    parts = nodes(*(side for instance in instances for side in (instance.lhs, instance.rhs)))
    if len(parts) > _MAX_NODES or circuit_size(parts) > _MAX_CELLS:
        return Result(Verdict.UNKNOWN)
    return decide(Instances(instances), _SECONDS)


class FunctionCheck:
    def __init__(self, where: str, target: str, functions: Functions) -> None:
        self.where, self.target, self.functions = where, target, functions

    def examine(self, functions: Sequence[Expr]) -> Iterator[Validated]:
        """All are compiled at once, and each is proved when it is asked for."""
        for function, compiled in zip(functions, self.functions.compiled(functions), strict=True):
            yield Validated(function, compiled, _verdict(compiled))

    def cause(self, found: Validated) -> str:
        return found.crash or self.functions.cause(found.compiled.source)

    def cause_in(self, case: Case) -> str | None:
        """None unless the code of the case's source is still refuted."""
        with suppress(Unsupported):
            compiled = self.functions.recompiled(case.source)
            found = Validated(case.program.expr, compiled, decide(compiled, _SECONDS_FOR_A_CASE))
            return self.cause(found) if found.is_refuted else None
        return None

    def shrunk(self, found: Validated, out_of_time: Callable[[], bool]) -> Validated:
        tried, waiting = {found.function}, self.functions.simpler(found.function)
        while len(tried) < _TRIES and not out_of_time():
            if not (some := list(islice((each for each in waiting if each not in tried), _TRIED_TOGETHER))):
                break
            for other in self.examine(some):
                tried.add(other.function)
                if other.is_refuted and other.crash == found.crash:
                    found, waiting = other, self.functions.simpler(other.function)
                    break
        return found

    def fault(self, found: Validated) -> Fault:
        case, cause = function_case(found.compiled, found.result), self.cause(found)
        wrong, error = None if case.wrong == UNDEFINED else case.wrong, found.result.reason or None
        fault = Fault(self.where, cause, cause, case.program, case.inputs, case.right, wrong, error)
        return fault._replace(stage=self.target, source=case.source)
