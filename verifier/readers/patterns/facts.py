"""What a simplifier takes to be true where it stands, and what its analyses are trusted to say."""

from itertools import count
from typing import ClassVar, NamedTuple

from ...ir.expr import FALSE, TRUE, Expr
from ...ir.types import BOOL, Type
from ..cpp.library import Library
from ..cpp.logic import both
from ..cpp.syntax import Function, Node, TypeName
from ..cpp.values import Cell, Choice, Value, unknown
from .trees import TREE, node

SCOPED_FACT = Type("scoped fact")
_LOOKS = frozenset({"begin", "contains", "count", "empty", "end", "find", "get", "size"})


class StandIn(NamedTuple):
    """An event: a built-in definition ran, since the checkout has none."""

    name: str
    guards: tuple[Expr, ...]
    jumps: int
    # What it gave, if that is a condition.
    answer: Expr | None


class Facts(Library):
    # The members in which the simplifier keeps what it takes to be true.
    FACTS: ClassVar[frozenset[str]]

    def __init__(self) -> None:
        self._serials = count()
        self._facts = Cell("", initial=TRUE)

    @property
    def context(self) -> Expr:
        return _as_tree(self.executor.flow.get(self._facts))

    @staticmethod
    def flag(label: str, *about: Expr, type: Type = BOOL) -> Expr:
        """Something that may be either way, and is the same whenever it is asked of the same values."""
        return Expr("circumstance", type, about, label)

    def stand_in(self, name: str, answer: Expr | None = None) -> None:
        flow = self.executor.flow
        flow.events.append(StandIn(name, tuple(flow.guards), len(flow.jumps), answer))

    def simplified(self, e: Expr) -> Expr:
        return Expr("simplified", TREE, (e, self.context), (next(self._serials),))

    def equal_to(self, e: Expr, helper: Function | None) -> Expr:
        """What a helper gives that keeps a value under any context."""
        return Expr("simplified", TREE, (e, TRUE), (next(self._serials), helper))

    def in_context(self, e: Expr) -> Expr:
        """What an analysis sees of a value."""
        return e if self.context is TRUE else self.simplified(e)

    def proves(self, condition: Expr) -> Expr:
        context = self.context
        claim = condition if context is TRUE else node("if_then_else", context, condition, TRUE)
        return Expr("proves", BOOL, (claim,), next(self._serials))

    def assume(self, fact: Expr) -> Expr:
        """The analyses may use the fact until the object that this gives is destroyed."""
        flow = self.executor.flow
        outer = self.context
        inner = flow.store[self._facts] = fact if outer is TRUE else node("if_then_else", outer, fact, FALSE)
        return node("scope", outer, inner, type=SCOPED_FACT)

    def assume_anything(self, at: Node) -> None:
        self.executor.flow.store[self._facts] = unknown(at, type=TREE)

    def _end_with_scope(self, name: str, fact: Expr) -> None:
        """To keep a fact too long is safe, so it ends only with a variable that is never handed on."""
        flow, function = self.executor.flow, self.executor.frame.function

        def end() -> None:
            if self.context is fact.args[1]:
                flow.store[self._facts] = fact.args[0]

        tokens = function.span.tokens if function else ()
        uses = [k for k, token in enumerate(tokens) if token.text == name]
        if not any(tokens[k - 1].text in ("return", "(", ",", "=") for k in uses):
            flow.cleanups.append(end)

    def name(self, name: TypeName, at: Node) -> Value:
        """Code that does more than look at the simplifier's facts may add any."""
        if name.name in self.FACTS:
            before, (_, dot, method) = at.everything[at.start - 1], at.everything[at.stop - 1 : at.stop + 2]
            if before.text != ":" and not (dot.text == "." and method.text in _LOOKS):
                self.assume_anything(at)
        return None

    def is_same(self, a: Expr, b: Expr) -> Expr:
        if a is b:
            return TRUE
        return both(self.flag("is the same", a, b), Expr("proves", BOOL, (node("same", a, b),), (a, b)))


def _as_tree(facts: Value) -> Expr:
    """No facts are the condition TRUE, which a branch does not merge with an expression."""
    if isinstance(facts, Choice):
        return Expr("either", TREE, (facts.condition, _as_tree(facts.then), _as_tree(facts.otherwise)))
    found: Expr = facts
    return found
