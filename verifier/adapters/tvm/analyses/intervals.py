"""What an `IntervalSet` means to the executor. Its ends are expressions, and each stands for its value."""

from dataclasses import dataclass
from typing import NamedTuple

from ....ir.expr import COMPARISONS, FALSE, TRUE, Expr, apply, cast, implies, literal, variable
from ....ir.types import BOOL, INT
from ....readers.analyses.tracing import Tracing
from ....readers.cpp import scalars
from ....readers.cpp.library import Call, Fit, Remark
from ....readers.cpp.logic import both
from ....readers.cpp.scalars import I64
from ....readers.cpp.syntax import Node, TypeName
from ....readers.cpp.values import NULL, CType, Pointer, Struct, Value, constant
from ....readers.patterns.trees import form
from ..expressions import FUNCTIONS, SYMBOLS
from ..library import remark_of
from .expressions import Word, is_expression_type
from .operands import kind_of

_ARITHMETIC = frozenset({"add", "sub", "mul", "min", "max", "truncdiv", "truncmod", "floordiv", "floormod"})
_SETS = ("IntervalSet", "IntSet")
_QUERIES = {"CanProveGreaterEqual": "ge", "CanProveLess": "lt"}
_NUMBERS = {"is_zero": 0, "is_one": 1}


@dataclass(frozen=True)
class Term:
    """Two that are equal are the same object to TVM."""

    value: Expr
    is_literal: Expr = FALSE


class Interval(NamedTuple):
    min_value: Term
    max_value: Term


@dataclass(frozen=True)
class _Set:
    ends: Interval


# To TVM they are two variables of which nothing is known.
ABOVE, BELOW = Term(variable("pos_inf", INT)), Term(variable("neg_inf", INT))
_INFINITIES = {"pos_inf": ABOVE, "neg_inf": BELOW}


def as_set(ends: Interval) -> Value:
    return _Set(ends)


def ends_of(value: Value) -> Interval | None:
    return value.ends if isinstance(value, _Set) else None


class Intervals(Tracing):
    def __init__(self) -> None:
        super().__init__()
        # What the answers of the analyzer imply.
        self.premises: list[Expr] = []
        # The modulus and the remainder of each operand of the node that was asked about.
        self.congruences: dict[str, tuple[Expr, Expr]] = {}
        self.unread: Node | None = None

    def owns(self, type: TypeName) -> bool:
        others = ("Analyzer", "AnalyzerObj", "ModularSet", "PrimType", "DataType", *_SETS)
        return is_expression_type(type.name) or type.name in others

    def remark(self, name: str, node: Node) -> tuple[Remark, str] | None:
        return remark_of(name, node)

    def reached(self, value: Value, node: Node) -> None:
        # A set can be changed through a copy of it.
        self.unread = self.unread or (node if isinstance(value, _Set) else None)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, Term | _Set):
            return Fit.NONE if self.convert(type, value, self.executor.current_code()) is None else Fit.EXACT
        return None

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        if type.scalar or type.definition:
            return None
        if isinstance(value, _Set):
            return value if type.name in _SETS else None
        if is_expression_type(type.name) and not type.pointers:
            return _term(value)
        return value if isinstance(value, Word) else None

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        match form(kind_of(type.name), values):
            case ("IntervalSet", Term() as low, Term() as high):
                return _Set(Interval(low, high))
            case ("IntImm", Word("type"), number):
                return _term(number)
            case ("Select", Term(condition), Term(a), Term(b)) if condition.type == BOOL:
                return Term(apply("select", condition, a, b))
            case (_, value):
                return self.convert(type, value, node)
        return None

    def member(self, owner: Value, name: str, node: Node) -> Value:
        match owner, name:
            case (Term() | Word("node"), "ty" | "dtype" | "type"):
                return Word("type")
            case (Term(value), "value"):
                return cast(I64, value) if value.op != "cast" else cast(I64, value.args[0])
            case (Word("node"), "a" | "b"):
                return Word("operand", name)
            case (Word("congruence", operand), "coeff" | "base"):
                fields = variable(f"{operand}.coeff", I64), variable(f"{operand}.base", I64)
                return self.congruences.setdefault(operand, fields)[name == "base"]
        return None

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        match form(symbol, values):
            case ("->", _Set(ends)):
                return Struct(self.executor.resolve(TypeName(("IntervalSetNode",))), ends._asdict())
            case ("->", Term() | Word() as owner):
                return owner
            case ("-", Term(value)):
                return Term(apply("neg", value))
        return self._applied(SYMBOLS.get(symbol, ""), values)

    def _applied(self, op: str, values: list[Value]) -> Term | None:
        terms = [term for term in map(_term, values) if term]
        if len(terms) != len(values) or all(map(scalars.is_scalar, values)):
            return None
        if op == "abs" and len(terms) == 1:
            return Term(apply("abs", terms[0].value))
        if len(terms) != 2 or op not in _ARITHMETIC | COMPARISONS or any(t.value.type != INT for t in terms):
            return None
        for infinity, other in (terms, terms[::-1]) if op in ("min", "max") else ():
            if infinity in (ABOVE, BELOW):
                return infinity if (infinity is ABOVE) == (op == "max") else other
        return Term(apply(op, terms[0].value, terms[1].value), both(terms[0].is_literal, terms[1].is_literal))

    def intercept(self, call: Call) -> Value:
        match (call.owner, *form(call.name, call.values)):
            case (None, name) if name in _INFINITIES:
                return _INFINITIES[name]
            case (None, "is_pos_inf" | "is_neg_inf", Term() as term):
                return literal(term == _INFINITIES[call.name.removeprefix("is_")], BOOL)
            case (None, name, Term(value, is_literal)) if name in _NUMBERS:
                return both(is_literal, apply("eq", value, literal(_NUMBERS[name])))
            case (None, "make_zero", Word("type")):
                return Term(literal(0), TRUE)
            case (None, "make_const" | "MakeConst", Word("type"), number):
                return _term(number)
            case (None, name, *_) if name in FUNCTIONS and (
                made := self._applied(FUNCTIONS[name], call.values)
            ):
                return made
            case (Term() as term, "same_as", Term() as other):
                return literal(term == other, BOOL)
            case (Term() as term, "as") if [kind_of(getattr(a, "name", "")) for a in call.arguments] == [
                "IntImm"
            ]:
                return self.executor.flow.branch(
                    term.is_literal, lambda: Pointer(constant(term)), lambda: NULL
                )
            case (Term(), "ty" | "dtype" | "type") | (
                Word("type"),
                "as_or_throw" | "WithLanes" | "element_of",
                *_,
            ):
                return Word("type")
            case (Word("congruence"), "defined"):
                return TRUE
            case (Word("analyzer"), "modular_set", Word("operand", operand)):
                return Word("congruence", operand)
            case (Word("analyzer"), "CanProve", Term(condition)) if condition.type == BOOL:
                return self._proves(condition)
            case (Word("analyzer"), name, Term() as term, number) if name in _QUERIES and _term(number):
                return self._proves(apply(_QUERIES[name], term.value, cast(INT, number)), term.is_literal)
        return super().intercept(call)

    def _proves(self, condition: Expr, is_literal: Expr = FALSE) -> Expr:
        """It may fail to prove what is true, but not of a literal. It proves nothing of an infinity."""
        if (
            sum(any(e is each.value for e in condition.args) for each in (ABOVE, BELOW))
            and len(set(condition.args)) > 1
        ):
            return FALSE
        answer = variable(f"answer {len(self.premises) + 1}", BOOL)
        self.premises.append(both(implies(answer, condition), implies(both(is_literal, condition), answer)))
        return answer


def _term(value: Value) -> Term | None:
    if scalars.is_scalar(value) and value.type.wraps:
        return Term(literal(value.value) if value.op == "lit" else cast(INT, value), TRUE)
    return value if isinstance(value, Term) else None
