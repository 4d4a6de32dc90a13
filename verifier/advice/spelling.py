"""Prints a rule in a compiler's pattern language: C++ operators, and the shape of a guard.

Nothing here is trusted. Whoever prints a text reads it back with the front end, and proves what that gives.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import ClassVar, NamedTuple

from ..ir.expr import Expr, apply, conjuncts, literal, nodes, rebuilder, variables
from ..ir.printer import show
from ..ir.rule import Unsupported
from ..ir.types import Lanes, Type
from ..readers.patterns.dialect import Dialect
from ..semantics.division import OPERATORS as DIVISIONS
from ..semantics.division import REMAINDERS

_LEVELS = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_LEVEL = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_TIGHTEST = len(_LEVELS)
SYMBOLS = {"or": "||", "and": "&&", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
SYMBOLS |= {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_MIRRORED = {"gt": "lt", "ge": "le"}
_MAX_LENGTH = 4000


class Code(NamedTuple):
    """A C++ expression, with how tightly it binds."""

    text: str
    level: int = _TIGHTEST

    def inside(self, level: int = _TIGHTEST) -> str:
        return self.text if self.level >= level else f"({self.text})"


def _checked(text: str, level: int = _TIGHTEST) -> Code:
    if len(text) > _MAX_LENGTH:
        raise Unsupported(f"it is longer than the limit of {_MAX_LENGTH} characters")
    return Code(text, level)


def infix(symbol: str, a: Code, b: Code) -> Code:
    level = _LEVEL[symbol]
    # Compilers warn of `&&` inside `||`, and of a comparison inside another.
    left = level + (level == _LEVEL["<"] or (symbol == "||" and a.level == _LEVEL["&&"]))
    return _checked(f"{a.inside(left)} {symbol} {b.inside(level + 1 + (symbol == '||'))}", level)


def joined(symbol: str, parts: Iterable[Code]) -> Code:
    return reduce(lambda a, b: infix(symbol, a, b), parts)


def in_conjunction(code: Code) -> str:
    return code.inside(_LEVEL["&&"])


def function(name: str, *arguments: Code) -> Code:
    return _checked(f"{name}({', '.join(argument.text for argument in arguments)})")


def negated(code: Code) -> Code:
    return Code(f"!{code.inside()}")


def whole_number(e: Expr, bits: int) -> Code:
    """A literal, as a C++ integer of that many bits."""
    if e.type.is_float and e.value == 0:
        raise Unsupported("a literal zero there does not tell 0.0 from -0.0")
    if not abs(e.value) < 1 << bits - 1 or e.value != int(e.value):
        raise Unsupported(f"the literal {show(e)} is no {bits}-bit C++ integer")
    return Code(str(int(e.value)))


class Spelling(ABC):
    """The words for one instance of a rule. Each method raises Unsupported where the compiler has none."""

    COMPILER: ClassVar[str]
    DIALECT: ClassVar[Dialect]
    # The operators whose operand cannot be a literal on the left side.
    NO_LITERAL_UNDER: ClassVar[tuple[str, ...]] = ()
    # For each of our divisions, the compiler's nearest. It may round differently.
    NEAREST_DIVISION: ClassVar[dict[str, str]]

    def __init__(self, lhs: Expr, constants: Collection[str], names: Mapping[str, str]) -> None:
        """`names` gives the C++ name of each variable and lane count that may be mentioned."""
        self.lhs, self.constants, self.names = lhs, constants, names

    @classmethod
    @abstractmethod
    def usual_names(
        cls, expressions: Sequence[str], constants: Sequence[str], counts: Sequence[str]
    ) -> dict[str, str]:
        """Gives pattern variables the names that the compiler's own rules have."""

    @abstractmethod
    def side(self, e: Expr, is_result: bool) -> Code:
        """The pattern to match, or the one to build."""

    @abstractmethod
    def type_test(self, v: Expr, types: Collection[Type]) -> Code:
        """Whether the element type of what `v` matched is one of `types`."""

    @abstractmethod
    def rule(self, name: str, lhs: Code, rhs: Code, guard: Code | None) -> str:
        """The rule as source text that the front end reads."""

    @abstractmethod
    def _computed(self, condition: Expr) -> Code:
        """A condition over constants."""

    @abstractmethod
    def _established(self, condition: Expr) -> Code:
        """A question to the compiler's analysis."""

    def lane_tests(self) -> list[Code]:
        """What the pattern itself cannot say of lane counts."""
        return []

    def guard(self, conditions: Iterable[Expr]) -> list[Code]:
        """Tests that all hold just where the conditions do, apart from what an analysis fails to prove."""
        tests: dict[Expr, Code] = {}
        for condition in (part for whole in conditions for part in conjuncts(whole)):
            for test in (*_nonzero_divisors(condition, tests), condition):
                spell = self._computed if self.is_constant(test) else self._established
                tests[test] = spell(self.translated(test))
        return list(tests.values())

    def is_constant(self, e: Expr) -> bool:
        return all(v.value in self.constants for v in variables(e))

    def translated(self, root: Expr) -> Expr:
        """`root` with the compiler's divisions in place of ours."""

        def step(e: Expr) -> Expr:
            return apply(self.NEAREST_DIVISION[e.op], *e.args) if e.op in self.NEAREST_DIVISION else e

        return rebuilder(step, {})(root)

    def name(self, name: str) -> Code:
        if name not in self.names:
            raise Unsupported(f"{self.COMPILER} has no name for {name}")
        return Code(self.names[name])

    def lacks(self, e: Expr) -> Unsupported:
        operator = e.value if e.op == "call" else show(e.with_args(tuple(map(_blank, e.args))))
        return Unsupported(f"{self.COMPILER}'s patterns have no `{operator}`")

    def operation(self, e: Expr, operands: Sequence[Code]) -> Code:
        """The operators that every compiler writes alike."""
        if e.op in SYMBOLS:
            return infix(SYMBOLS[e.op], *operands)
        if e.op == "not":
            return negated(operands[0])
        if e.op in ("min", "max") and e.type.is_float:
            raise Unsupported(f"{self.COMPILER} does not say what `{e.op}` makes of NaN and of -0.0")
        if e.op in ("min", "max", "select"):
            return function(e.op, *operands)
        raise self.lacks(e)


def _blank(e: Expr) -> Expr:
    return Expr("var", e.type, (), "_")


def repeats(e: Expr) -> Lanes:
    """The last argument of a ramp or a broadcast."""
    count = e.type.lane_count.over(e.args[0].type.lane_count)
    assert count
    return count


def as_simplified(e: Expr) -> Expr:
    """The node as a simplifier has it by the time that its rules are tried."""
    if e.op in _MIRRORED:
        return apply(_MIRRORED[e.op], *reversed(e.args))
    return apply("sub", literal(0, e.type), *e.args) if e.op == "neg" and not e.type.is_float else e


def widths(types: Iterable[Type], kind: str) -> list[int]:
    return sorted(type.bits for type in types if type.kind == kind)


def _nonzero_divisors(condition: Expr, known: Collection[Expr]) -> Iterator[Expr]:
    """A zero divisor makes our condition fail. In a compiler it would crash, or give 0."""
    for e in nodes(condition):
        if e.op in DIVISIONS and not e.op.startswith("total") and variables(divisor := e.args[1]):
            zero = literal(0, divisor.type)
            if not any(apply(op, divisor, zero) in known for op in ("gt", "lt")):
                yield apply("ne", divisor, zero)


def is_divisibility(e: Expr) -> bool:
    return e.op in ("eq", "ne") and e.args[0].op in REMAINDERS and e.args[1] is literal(0, e.args[1].type)
