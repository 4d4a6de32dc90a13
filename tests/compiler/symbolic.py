"""Runs plain integer code on symbolic numbers, down every path, and has each path proved."""

import operator

from ruleproof.ir.expr import FALSE, TRUE, Expr, apply, literal, negation, variable
from ruleproof.ir.rule import Instance
from ruleproof.ir.types import INT
from ruleproof.prover.prove import prove


class Path:
    """One run of a function. It takes the given branches, and after those the true one."""

    current = None

    def __init__(self, decisions, waiting):
        self._decisions, self._waiting = decisions, waiting
        self._taken = {}
        self.facts, self._count = [], 0

    def assume(self, *conditions):
        self.facts += map(term, conditions)

    def fresh(self, type=INT):
        self._count += 1
        return Number(variable(f"n{self._count}", type))

    def branch(self, condition):
        if condition not in self._taken:
            if len(self._taken) >= len(self._decisions):
                self._waiting.append([*self._taken.values(), False])
            choice = self._taken[condition] = [*self._decisions[len(self._taken) :], True][0]
            self.assume(condition if choice else negation(condition))
        return self._taken[condition]

    def gcd(self, *numbers):
        """Any common divisor stands for the greatest."""
        type = next(n.term.type for n in numbers if isinstance(n, Number))
        divisor = self.fresh(type)
        self.assume(divisor >= 0, *(n == divisor * self.fresh(type) for n in numbers))
        return divisor


def verdicts(claim):
    """`claim(path)` runs the code, and gives what must then hold. A path that no input takes is vacuous."""
    waiting = [[]]
    while waiting:
        path = Path.current = Path(waiting.pop(), waiting)
        try:
            goal = term(claim(path))
        except ZeroDivisionError:
            goal = FALSE
        yield prove([Instance(TRUE, goal, tuple(path.facts))]).verdict


def term(value, type=INT):
    if isinstance(value, bool):
        return TRUE if value else FALSE
    return (
        value.term
        if isinstance(value, Number)
        else value
        if isinstance(value, Expr)
        else literal(value, type)
    )


def operate(op, *operands):
    type = next((n.term.type for n in operands[::-1] if isinstance(n, Number)), INT)
    return Number(apply(op, *(term(n, type) for n in operands)))


def _is_positive(e):
    """By its form alone. It spares most of the paths that no input takes."""
    return e.value > 0 if e.op == "lit" else e.op == "max" and any(map(_is_positive, e.args))


def _methods(op, concrete):
    def compute(a, b):
        # Beside an infinity, any integer acts as zero does.
        if isinstance(a, float) or isinstance(b, float):
            assert op not in ("mul", "floordiv", "floormod")
            return concrete(*(n if isinstance(n, float) else 0 for n in (a, b)))
        if op in ("floordiv", "floormod") and not _is_positive(term(b)) and b == 0:
            raise ZeroDivisionError
        return operate(op, a, b)

    return compute, lambda a, b: compute(b, a)


class Number:
    """A Python integer or bool. Its type is `int`, or has bits enough that nothing overflows."""

    def __init__(self, term):
        self.term = term

    __add__, __radd__ = _methods("add", operator.add)
    __sub__, __rsub__ = _methods("sub", operator.sub)
    __mul__, __rmul__ = _methods("mul", operator.mul)
    __floordiv__, __rfloordiv__ = _methods("floordiv", operator.floordiv)
    __mod__, __rmod__ = _methods("floormod", operator.mod)
    __and__, __rand__ = _methods("bitand", operator.and_)
    __lshift__, __rlshift__ = _methods("shl", operator.lshift)
    __lt__, __gt__ = _methods("lt", operator.lt)
    __le__, __ge__ = _methods("le", operator.le)

    def __eq__(self, other):
        if self.term.type.kind == "bool":
            return bool(self) == bool(other)
        return not isinstance(other, float) and operate("eq", self, other)

    def __ne__(self, other):
        return isinstance(other, float) or operate("ne", self, other)

    def __neg__(self):
        return operate("neg", self)

    def __abs__(self):
        return operate("abs", self)

    def __bool__(self):
        return Path.current.branch(self.term if self.term.type.kind == "bool" else (self != 0).term)

    def bit_length(self):
        """Of a value that is not negative."""
        return self.term.type.bits - operate("clz", self)
