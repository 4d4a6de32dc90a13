"""What the rest of TVM promises the canonical simplifier: its base class, the folds and the analyses."""

from collections.abc import Callable
from dataclasses import dataclass

from ....ir.expr import FALSE, TRUE, Expr, all_of, any_of, apply, literal, variable
from ....ir.types import BOOL, Type
from ....readers.cpp import scalars
from ....readers.cpp.library import Call
from ....readers.cpp.syntax import Function, Node, TypeName
from ....readers.cpp.values import ABSENT, Ambient, CType, Maybe, Pointer, Value, constant, type_argument
from ....semantics.evaluate import fold
from .forms import Forms
from .path import INFINITY, Dtype, Path, as_int64, compared, exact, fixed
from .terms import BINARY, LITERAL, Term, kind_of

VISITS = ("VisitExpr", "Mutate")
VISITORS = ("VisitExpr_", "Mutate_")
_QUERIES = {"CanProveGreaterEqual": "ge", "CanProveLess": "lt", "CanProveEqual": "eq"}
_RESULTS = {"kEQ": "eq", "kLT": "lt", "kLE": "le", "kGT": "gt", "kGE": "ge", "kNE": "ne"}
_EQUALITIES = ("ExprDeepEqual", "PEqualChecker")
_INFINITIES = {"min_value": literal(-INFINITY.value), "max_value": INFINITY}
_OVERFLOWING = {"+": "add", "-": "sub", "*": "mul"}
_ANALYZERS = ("analyzer_", "parent_")
_OWNED = ("Analyzer", "AnalyzerObj", "ConstIntBound", "PVar", *_EQUALITIES)


@dataclass(frozen=True)
class Word:
    text: str


@dataclass(frozen=True)
class _Bound:
    min_value: Expr
    max_value: Expr

    def end(self, name: str, path: Path) -> Expr:
        """Either may be infinite instead."""
        finite: Expr = getattr(self, name)
        is_infinite = path.decide(variable(f"{finite.value} is infinite", BOOL))
        return _INFINITIES[name] if is_infinite else finite


@dataclass(eq=False)
class _Wildcard:
    """A `PVar` that matches a literal."""

    matched: Term | None = None


ANALYZER = Pointer(constant(Word("analyzer")))


class Simplifier(Forms):
    def __init__(self) -> None:
        super().__init__()
        # Stands in for a function, or gives None to have it run.
        self.replacement: Callable[[Function], Value] = lambda function: None
        self._is_index: dict[tuple[Function, Type], Expr] = {}

    def start(self, path: Path) -> None:
        super().start(path)
        # What the base class made of a node.
        self.delegated: dict[Term, Term] = {}
        self.not_understood: Node | None = None

    def reached(self, value: Value, node: Node) -> None:
        self.not_understood = self.not_understood or node

    def promise(self, text: str) -> None:
        self.path.assumes[text] = None

    def summary(self, function: Function) -> Value:
        if function.name == "IsIndexType" and len(function.parameters) == 1:
            type = self.executor.read(self.executor.frame.names[function.parameters[0].text])
            if isinstance(type, Dtype) and type.among[1:]:
                return self.path.ask(type, lambda each: self._at_type(function, each))
        return self.replacement(function)

    def _at_type(self, function: Function, type: Type) -> Expr:
        """To ask for the width would split the path, where the answer is the same."""
        if (function, type) not in self._is_index:
            call = Call(function.name, [fixed(type)], [fixed(type)], function.span)
            answer = self.executor.truth(self.executor.call_best([function], call, None), function.span)
            if answer.op != "lit":
                return answer
            self._is_index[function, type] = answer
        return self._is_index[function, type]

    def owns(self, type: TypeName) -> bool:
        return type.name in _OWNED or super().owns(type)

    def name(self, name: TypeName, node: Node) -> Value:
        return ANALYZER if name.name in _ANALYZERS else super().name(name, node)

    def lasting(self, type: CType, declarator: Node) -> Value:
        return ANALYZER if declarator.text in _ANALYZERS else None

    def undeclared(self, name: TypeName, node: Node) -> Value:
        return literal(scalars.I64.highest, scalars.I64) if name.name == "kPosInf" else None

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        is_own = isinstance(value, _Bound | Word) or value is ANALYZER
        return value if is_own and not type.scalar else super().convert(type, value, node)

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        if type.name in _EQUALITIES and not values:
            return Word("equal")
        if type.name == "PVar" and kind_of(type_argument(type).name) == LITERAL and not values:
            return _Wildcard()
        return super().construct(type, values, node, name)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        if isinstance(owner, _Bound) and name in _INFINITIES:
            return as_int64(owner.end(name, self.path))
        return super().member(owner, name, node)

    def computed(self, symbol: str, values: list[Expr], result: Expr, node: Node) -> Expr:
        """Finite numbers are taken not to overflow, but an infinity is at the very end of its type."""
        is_infinite = any(x.op == "lit" and abs(x.value) == INFINITY.value for x in values)
        if is_infinite and symbol in _OVERFLOWING and values[1:] and result.type == scalars.I64:
            whole = fold(apply(_OVERFLOWING[symbol], *map(exact, values)))
            above = compared("gt", fold(apply("sub", whole, INFINITY)), literal(0))
            below = compared("lt", fold(apply("add", whole, INFINITY)), literal(-1))
            self.executor.flow.fault(any_of([above, below]), "overflows at an infinity", node)
        return result

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        if symbol == "->" and isinstance(values[0], _Bound):
            return values[0]
        return super().operator(symbol, values, node)

    def intercept(self, call: Call) -> Value:
        """A visit of the base class is right by induction."""
        if not call.qualifier or not isinstance(call.owner, Ambient | None):
            return None
        match call.name, *call.values:
            case (name, Term() as term) if name in VISITS:
                return self._visited(term, may_be_canonical=True)
            case (name, Pointer(target), *_) if name in VISITORS and isinstance(
                own := self.executor.read(target), Term
            ):
                self.delegated[result := self._visited(own)] = own
                return result
            case ("Enabled",) if call.qualifier[-1] == "uint_as_index":
                self.promise("uint_as_index is off: unsigned values are not taken for indices")
                return FALSE
        return None

    def _visited(self, term: Term, may_be_canonical: bool = False) -> Term:
        self.promise("a visit keeps the value of its operand")
        return Term(self.plain(term).value, term.type, may_be_canonical=may_be_canonical)

    def primitive(self, call: Call) -> Value:
        owner: Value = None if isinstance(call.owner, Ambient) else call.owner
        parts: list[Value] = [owner, call.name, *call.values]
        match parts:
            case (None, "VisitPrimExpr" | "operator()", Term() as term):
                return self._visited(term)
            case (None, "TryConstFold", Term() as a, Term() as b):
                return self._folded(kind_of(call.arguments[0].name), a, b)
            case (None, "TryCompare", Term() as term, number) if scalars.is_scalar(number):
                return self._comparison(self.plain(term).value, exact(number), call)
            case (Word("equal"), "operator()", Term() as a, Term() as b) | (
                None,
                "Equal",
                Term() as a,
                Term() as b,
            ):
                return literal(self.are_equal(self.plain(a), self.plain(b), "deep"), BOOL)
            case (_Wildcard(), "Match", Term() as term):
                owner.matched = term if self.is_a(term, LITERAL) else None
                return TRUE if owner.matched else FALSE
            case (_Wildcard(), "Eval"):
                return owner.matched
            case (Word("analyzer"), name, Term() as term, *others):
                return self._analysis(name, self.plain(term), others)
        return super().primitive(call)

    def _folded(self, kind: str, a: Term, b: Term) -> Value:
        if kind not in BINARY:
            return None
        self.promise("TryConstFold keeps the value")
        if not self.path.pick((False, True)):
            return ABSENT
        value = apply(BINARY[kind], self.value_of(a), self.value_of(b))
        return Maybe(TRUE, Term(value, self.type_of(a), may_be_canonical=True))

    def _comparison(self, value: Expr, number: Expr, call: Call) -> Value:
        self.promise("what TryCompare says is true")
        result = self.path.constant("comparison")
        for word, op in _RESULTS.items():
            names = (TypeName(("CompareResult", word)), TypeName((word,)))
            found = next(filter(None, (self.executor.variable(name, call.node) for name in names)), None)
            if found:
                test = compared("eq", result, exact(self.executor.read(found)))
                self.path.consequences[test] = compared(op, value, number)
        return as_int64(result)

    def _analysis(self, name: str, term: Term, others: list[Value]) -> Value:
        path, value = self.path, term.value
        self.promise(f"what {name} says is true")
        parts: list[Value] = [name, *others]
        match parts:
            case ("const_int_bound",):
                bound = _Bound(path.constant("min"), path.constant("max"))
                path.facts.append(
                    all_of([compared("le", bound.min_value, value), compared("le", value, bound.max_value)])
                )
                return bound
            case ("Simplify", *_):
                return self._visited(term)
            case ("CanProve",) if value.type == BOOL:
                claim = value
            case (_, number) if name in _QUERIES and scalars.is_scalar(number):
                claim = compared(_QUERIES[name], value, exact(number))
            case _:
                return None
        is_proved = path.pick((False, True))
        path.facts += [claim] * is_proved
        return literal(is_proved, BOOL)
