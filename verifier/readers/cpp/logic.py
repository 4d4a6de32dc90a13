"""Conditions, and what the path so far says about them."""

from ...ir.expr import FALSE, TRUE, Expr, negation
from ...ir.types import BOOL

# How far into a condition to look for parts that are known. To miss one only leaves a choice open.
_REACH = 6


def both(a: Expr, b: Expr) -> Expr:
    if a.op == "lit" or b.op == "lit" or a is b:
        return FALSE if FALSE in (a, b) else b if a is TRUE else a
    return Expr("and", BOOL, (a, b))


def either(a: Expr, b: Expr) -> Expr:
    if a.op == "lit" or b.op == "lit" or a is b:
        return TRUE if TRUE in (a, b) else b if a is FALSE else a
    return Expr("or", BOOL, (a, b))


def choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    """One of two expressions of one type. Between C++ numbers it is a `select`, and else an `either`."""
    if condition.op == "lit":
        return then if condition.value else otherwise
    if then is otherwise:
        return then
    if then.type == BOOL:
        if then is TRUE or then is condition:
            return either(condition, otherwise)
        if otherwise is FALSE or otherwise is condition:
            return both(condition, then)
        if then is FALSE:
            return both(negation(condition), otherwise)
        if otherwise is TRUE:
            return either(negation(condition), then)
    return Expr("select" if then.type.bits else "either", then.type, (condition, then, otherwise))


def is_choice(e: Expr) -> bool:
    return e.op == "either" or (e.op == "select" and e.args[0].type == BOOL)


class Known:
    """The conditions that are known to hold or to fail, with a way back to an earlier moment."""

    def __init__(self) -> None:
        self._truths: dict[Expr, bool] = {}

    def mark(self) -> int:
        return len(self._truths)

    def undo(self, mark: int) -> list[tuple[Expr, bool]]:
        """Forgets what was learnt since the mark, and returns it."""
        return [self._truths.popitem() for _ in range(len(self._truths) - mark)]

    def since(self, mark: int) -> list[tuple[Expr, bool]]:
        learnt = self.undo(mark)[::-1]
        self.redo(learnt)
        return learnt

    def redo(self, learnt: list[tuple[Expr, bool]]) -> None:
        self._truths.update(learnt)

    def learn(self, condition: Expr, truth: bool = True) -> None:
        if condition.op == "not":
            self.learn(condition.args[0], not truth)
        elif condition not in self._truths and condition.op != "lit":
            self._truths[condition] = truth
            if condition.op == ("and" if truth else "or"):
                for part in condition.args:
                    self.learn(part, truth)

    def truth(self, condition: Expr, reach: int = _REACH) -> bool | None:
        op = condition.op
        if op == "lit":
            return bool(condition.value)
        if (known := self._truths.get(condition)) is not None:
            return known
        if op == "not":
            known = self.truth(condition.args[0], reach)
            return None if known is None else not known
        if op not in ("and", "or") or not reach:
            return None
        decisive = op == "or"
        if (first := self.truth(condition.args[0], reach - 1)) is decisive:
            return decisive
        second = self.truth(condition.args[1], reach - 1)
        return second if second is decisive or first is not None else None
