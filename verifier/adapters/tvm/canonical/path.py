"""What one path has decided, as facts over unbounded integers."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple, TypeVar

from ....ir.expr import COMPARISONS, FALSE, Expr, apply, cast, literal, negation, variable
from ....ir.paths import Choices
from ....ir.rule import Unsupported
from ....ir.types import BOOL, INT, Lanes, Type
from ....readers.cpp.scalars import I32, I64, holds_all
from ....semantics.evaluate import fold

T = TypeVar("T")

INFINITY = literal(I64.highest)
_ZERO, _LOWEST = literal(0), literal(I64.lowest)
MAX_LENGTH = 2
INDEX_TYPES = (I32, I64)
# One of each sort that a guard may tell apart.
ALL_TYPES = (
    *INDEX_TYPES,
    *(Type("i", bits) for bits in (8, 16)),
    *(Type("u", bits) for bits in (8, 16, 32, 64)),
    *(Type("f", bits) for bits in (16, 32, 64)),
    BOOL,
    *(type.with_lanes(Lanes(4)) for type in INDEX_TYPES),
)
_ANY = -inf, inf
_MAX_DECISIONS = 120
_EXACT = frozenset({"add", "sub", "mul", "neg", "abs", "min", "max", "truncdiv", "truncmod"})


class Dtype(NamedTuple):
    """A type of which the path knows only what has been asked."""

    name: str
    among: tuple[Type, ...]


class Part(NamedTuple):
    """A term that may be any number. If nothing else looks at its `own` variables, one stands for it."""

    term: Expr
    own: frozenset[Expr]
    stand_in: Expr


def fixed(type: Type) -> Dtype:
    return Dtype(str(type), (type,))


def as_int64(value: Expr) -> Expr:
    return fold(cast(I64, value))


def wrapped(type: Type, value: Expr) -> Expr:
    return fold(cast(INT, fold(cast(type, value))))


def exact(e: Expr) -> Expr:
    """A C++ number or condition over `int`. An `int64_t` is taken not to overflow."""
    if e.op in ("unknown", "circumstance"):
        raise Unsupported(f"cannot read `{e.value.node}`")
    if e.type == INT or e.op == "var":
        return e
    if e.op == "lit" and not e.type.is_float:
        return e if e.type == BOOL else literal(e.value)
    args = [exact(arg) for arg in e.args]
    if e.op == "cast" and e.type.wraps and e.args[0].type != BOOL:
        source = I64 if e.args[0].type == INT else e.args[0].type
        return args[0] if holds_all(e.type, source) else wrapped(e.type, args[0])
    if e.op == "cast" and e.type.wraps:
        return fold(apply("select", args[0], literal(1), literal(0)))
    if e.op in COMPARISONS and args[0].type == INT:
        return compared(e.op, *args)
    if e.op == "not":
        return negation(args[0])
    if e.op in ("truncdiv", "truncmod") and args[0] is _ZERO:
        return _ZERO
    if e.op in ("and", "or", "select") or (e.op in _EXACT and e.type == I64):
        return fold(apply(e.op, *args))
    if e.op in _EXACT and e.type.wraps:
        return wrapped(e.type, fold(apply(e.op, *args)))
    raise Unsupported(f"cannot follow `{e.op}` at {e.type} on numbers that are not known")


def compared(op: str, a: Expr, b: Expr) -> Expr:
    """With only `eq` and `lt`, so that a test is known again. No number reaches a limit of `int64_t`."""
    if op in ("ne", "ge", "le"):
        return negation(compared({"ne": "eq", "ge": "lt", "le": "gt"}[op], a, b))
    if op == "gt":
        return compared("lt", b, a)
    if a is b:
        return literal(op == "eq", BOOL)
    if INFINITY in (a, b) and "select" not in (a.op, b.op):
        return literal(op == "lt" and b is INFINITY, BOOL)
    return FALSE if op == "eq" and _LOWEST in (a, b) else fold(apply(op, a, b))


def _bound(test: Expr, truth: bool) -> tuple[Expr, float, float] | None:
    """The term that a `<` compares with a number, and the range in which it then lies."""
    a, b = test.args
    if b.op == "lit":
        return (a, -inf, b.value - 1) if truth else (a, b.value, inf)
    if a.op == "lit":
        return (b, a.value + 1, inf) if truth else (b, -inf, a.value)
    return None


class Path:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.facts: list[Expr] = []
        self.truths: dict[Expr, bool] = {}
        # What holds once a condition is found to be true.
        self.consequences: dict[Expr, Expr] = {}
        self.parts: list[Part] = []
        self.constants: set[Expr] = set()
        # Why a proof of this path does not count for its result.
        self.doubt = ""
        self.assumes: dict[str, None] = {}
        # Whether it has met a sum or a product, of which only short ones are followed.
        self.is_bounded = False
        self.types: dict[Dtype, tuple[Type, ...]] = {}
        # The numbers that each common divisor is known to divide.
        self.multiples: dict[Expr, list[Expr]] = {}
        self._ranges: dict[Expr, tuple[float, float]] = {}
        self._names = Counter[str]()

    def pick(self, options: Sequence[T]) -> T:
        if len(self._choices.made) > _MAX_DECISIONS:
            raise Unsupported(f"a path has more than the limit of {_MAX_DECISIONS} branches")
        return self._choices.pick(options) if options[1:] else options[0]

    def fresh(self, stem: str, type: Type = INT) -> Expr:
        self._names[stem] += 1
        return variable(f"{stem}{self._names[stem]}", type)

    def constant(self, stem: str, type: Type = INT) -> Expr:
        self.constants.add(made := self.fresh(stem, type))
        return made

    def decide(self, condition: Expr) -> bool:
        if condition.op == "lit":
            return bool(condition.value)
        if condition.op == "not":
            return not self.decide(condition.args[0])
        if condition.op in ("and", "or"):
            return (all if condition.op == "and" else any)(map(self.decide, condition.args))
        if condition.op != "circumstance" and (test := exact(condition)) is not condition:
            return self.decide(test)
        if condition not in self.truths:
            if (truth := self._implied(condition)) is not None:
                return truth
            self.assume(condition if self.pick((False, True)) else negation(condition))
        return self.truths[condition]

    def assume(self, fact: Expr) -> None:
        test, truth = (fact.args[0], False) if fact.op == "not" else (fact, True)
        if test.op == "lit":
            self.facts.append(fact)
            return
        self.truths[test] = truth
        self.facts += [fact] * (test.op != "circumstance")
        if truth and test in self.consequences:
            self.facts.append(self.consequences[test])
        if test.op == "lt" and (bound := _bound(test, truth)):
            low, high = self._ranges.get(bound[0], _ANY)
            self._ranges[bound[0]] = max(low, bound[1]), min(high, bound[2])

    def _implied(self, test: Expr) -> bool | None:
        """By comparisons with numbers. The prover rules out the other paths that cannot be."""
        if test.op == "eq" and test.args[1].op == "lit" and test.args[0] in self._ranges:
            low, high = self._ranges[test.args[0]]
            return None if low <= test.args[1].value <= high else False
        for truth in (True, False) if test.op == "lt" else ():
            if bound := _bound(test, truth):
                low, high = self._ranges.get(bound[0], _ANY)
                if bound[1] <= low and high <= bound[2]:
                    return truth
        return None

    def equate(self, a: Expr, b: Expr) -> None:
        """If the first is a variable, the second will take its place."""
        if a is not b:
            self.facts.append(apply("eq", a, b))

    def ask(self, type: Dtype, question: Callable[[Type], T]) -> T:
        answers = {each: question(each) for each in self.among(type)}
        answer = self.pick(list(dict.fromkeys(answers.values())))
        self.types[type] = tuple(each for each, own in answers.items() if own == answer)
        return answer

    def among(self, type: Dtype) -> tuple[Type, ...]:
        return self.types.get(type, type.among)

    def type(self, type: Dtype) -> Type:
        return self.ask(type, lambda each: each)

    def is_index(self, type: Dtype) -> bool:
        return self.ask(type, INDEX_TYPES.__contains__)

    def are_alike(self, a: Dtype, b: Dtype) -> bool:
        return a == b or self.type(a) == self.type(b)
