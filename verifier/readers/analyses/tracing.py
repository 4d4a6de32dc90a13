"""Runs a transfer function, and keeps each way in which it may misbehave."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from ...ir.expr import TRUE, Expr, apply, between, negation
from ...ir.types import INT
from ...semantics.evaluate import fold
from ..cpp import scalars
from ..cpp.flow import FAULT, STOP
from ..cpp.library import Call, Library
from ..cpp.logic import both
from ..cpp.syntax import Node
from ..cpp.values import Value
from .integers import EXACT, UNWRAPPED, AsIntegers
from .loops import Doubt, Lemma, run_loop

OVERFLOWS, FAILS_A_CHECK = "overflows a signed integer", "fails a check"
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "<<": "shl"}


class Fault(NamedTuple):
    """What the analysis does, the code that does it, and when, if no earlier fault has come first."""

    what: str
    code: str
    condition: Expr
    # Whether it is our reading that fails there, and not the analysis.
    is_doubt: bool = False


class Trace(NamedTuple):
    faults: tuple[Fault, ...] = ()
    # That each loop keeps the contract which stands in for it.
    lemmas: tuple[Lemma, ...] = ()


class Tracing(Library):
    """Signed overflow is a fault, and a loop is unrolled to its end or has a contract."""

    # Whether Euclid's algorithm may be given negative numbers. The sign of its result is then left open.
    has_negative_divisors = False

    def __init__(self) -> None:
        self.lemmas: list[Lemma] = []

    def computed(self, symbol: str, values: list[Expr], result: Expr, node: Node) -> Expr:
        if result.type.kind != "i":
            return result
        op = "neg" if len(values) == 1 and symbol == "-" else _OPERATORS[symbol]
        return result if len(values) == 1 and op == "add" else self._checked(op, values, result, node)

    def _checked(self, op: str, values: Sequence[Expr], result: Expr, node: Node) -> Expr:
        type = result.type
        operation = apply(op, *(scalars.convert(type, value) for value in values))
        # A shift may move a bit into the sign.
        highest = (1 << type.bits) - 1 if op == "shl" else type.highest
        fits = between(type.lowest, Expr(UNWRAPPED, INT, (operation,)), highest)
        if all(value.op == "lit" for value in values):
            fits = AsIntegers({})(fits)
        self.executor.flow.fault(negation(fits), OVERFLOWS, node)
        return Expr(EXACT, type, (operation,)) if result is operation else result

    def intercept(self, call: Call) -> Value:
        """A subclass must call this for what it does not know."""
        if call.qualifier[-1:] == ("std",) and call.name in ("abs", "llabs", "gcd"):
            if not all(scalars.is_scalar(value) and value.type.kind == "i" for value in call.values):
                return None
            type = scalars.I64 if call.name == "llabs" else scalars.promoted(call.values[0]).type
            type = reduce(scalars.common_type, (value.type for value in call.values), type)
            given = [scalars.convert(type, value) for value in call.values]
            sizes = [self._checked("abs", [x], fold(apply("abs", x)), call.node) for x in given]
            return apply("gcd", *sizes) if call.name == "gcd" else sizes[0]
        return None

    def repeat(self, once: Callable[[], None], node: Node) -> None:
        run_loop(self.executor, once, node, self.lemmas, self.has_negative_divisors)

    def here(self) -> Expr:
        """When control is at this point."""
        flow = self.executor.flow
        passed = (negation(reduce(both, jump.guards, TRUE)) for jump in flow.jumps)
        return reduce(both, (*passed, *flow.guards), TRUE)

    def trace(self) -> Trace:
        """Of the calls that `Executor.result` has made."""
        faults = []
        for jump in self.executor.flow.jumps:
            assert jump.target in (STOP, FAULT)
            what = FAILS_A_CHECK if jump.target is STOP else jump.value
            guard = reduce(both, jump.guards, TRUE)
            faults.append(Fault(str(what), str(jump.node), guard, isinstance(what, Doubt)))
        return Trace(tuple(faults), tuple(dict.fromkeys(self.lemmas)))
