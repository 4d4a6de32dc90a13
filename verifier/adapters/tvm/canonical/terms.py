"""TVM's ordinary expressions and types, of which a path knows the value and only some of the form."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ....ir.expr import FALSE, TRUE, Expr, apply, literal, negation, variables
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Type
from ....readers.cpp import scalars
from ....readers.cpp.library import Call, Fit, Library, Remark
from ....readers.cpp.scalars import I32, holds_all
from ....readers.cpp.syntax import Node, TypeName
from ....readers.cpp.values import (
    ABSENT,
    NULL,
    CType,
    Location,
    Maybe,
    Pointer,
    Value,
    constant,
    type_argument,
)
from ....semantics.evaluate import fold
from ..library import CHECK, remark_of
from ..nodes import NODES
from .path import Dtype, Path, as_int64, exact, fixed, wrapped

EXPRESSIONS = ("PrimExpr", "Expr")
TYPES = ("PrimType", "DataType", "DLDataType", "Type")
TYPE_FIELDS = ("ty", "dtype", "type")
LITERAL = "IntImm"
ARITHMETIC = {
    kind: op for kind, op in NODES.items() if kind in ("Add", "Sub", "Mul") or kind[-3:] in "DivMod"
}
COMPARED = {kind: NODES[kind] for kind in ("EQ", "NE", "LT", "LE", "GT", "GE")}
BINARY = ARITHMETIC | COMPARED | {"Min": "min", "Max": "max"}
_OWNED = frozenset({*EXPRESSIONS, *TYPES, *BINARY, LITERAL, "Integer", "ObjectRef", "NodeRef"})
_FUNCTIONS = {op: op for op in ("truncdiv", "truncmod", "floordiv", "floormod", "min", "max")}
_FUNCTIONS |= {"div": "truncdiv", "indexdiv": "floordiv", "indexmod": "floormod"}
_SYMBOLS = {**scalars.OPERATOR_OF, "/": "truncdiv", "%": "truncmod"}
_CODES = {"kDLInt": "i", "kDLUInt": "u", "kDLFloat": "f", "kDLBool": "bool"}
_OF_TYPE: dict[str, Callable[[Type], int]] = {
    "bits": lambda type: type.bits,
    "lanes": lambda type: type.lane_count.factor,
    "code": lambda type: list(_CODES.values()).index(type.kind),
    "is_int": lambda type: type.kind == "i",
    "is_uint": lambda type: type.kind == "u",
    "is_float": lambda type: type.is_float,
    "is_scalar": lambda type: not type.lanes,
}
_LOW = {"min_value": True, "max_value": False}


@dataclass(eq=False)
class Term:
    """A reference to a node."""

    value: Expr
    type: Dtype
    # None until the path has asked.
    kind: str | None = None
    is_not: set[str] = field(default_factory=set)
    operands: dict[str, Term] = field(default_factory=dict)
    # Whether it is an operand whose own operands are not followed.
    is_leaf: bool = False
    may_be_canonical: bool = False
    # Where the fields of a canonical form are. They give its value.
    node: Location | None = None


UNDEFINED = Term(FALSE, fixed(BOOL), "undefined")


def kind_of(class_name: str) -> str:
    return LITERAL if class_name == "Integer" else class_name.removesuffix("Node")


class Terms(Library):
    path: Path

    def start(self, path: Path) -> None:
        self.path = path
        self._equal: dict[tuple[str, frozenset[Term]], bool] = {}
        # The values that are known to fit a type.
        self.fitting: set[tuple[Type, Expr]] = set()

    def plain(self, value: Value, like: Dtype | None = None) -> Term:
        """As an operand of a node or of an analysis, which knows no canonical form."""
        if scalars.is_scalar(value):
            number = exact(value)
            # A C++ number becomes an `int` first. At that type, each constant is taken to fit.
            if number.op != "lit" and not (like and self.path.type(like) == I32):
                number = exact(scalars.convert(I32, value))
            return Term(number, like or fixed(I32), LITERAL)
        if not isinstance(value, Term) or value is UNDEFINED:
            raise Unsupported("it uses an expression that is not understood")
        if self.is_canonical(value):
            raise Unsupported("it uses a canonical form as an ordinary expression")
        return value

    def is_canonical(self, term: Term) -> bool:
        raise NotImplementedError

    def value_of(self, term: Term) -> Expr:
        return term.value

    def is_a(self, term: Term, kind: str) -> bool:
        if kind not in (LITERAL, *ARITHMETIC):
            raise Unsupported(f"it looks for a `{kind}` node")
        if term.kind is None and kind not in term.is_not:
            if (term.is_leaf and kind != LITERAL) or not self.path.pick((False, True)):
                term.is_not.add(kind)
            else:
                self._become(term, kind)
        return term.kind == kind

    def _become(self, term: Term, kind: str) -> None:
        term.kind, term.may_be_canonical = kind, False
        if kind == LITERAL:
            self.path.constants.update(variables(term.value))
            return
        self.path.is_bounded = True
        term.operands = {name: Term(self.path.fresh("x"), term.type, is_leaf=True) for name in "ab"}
        self.path.equate(term.value, apply(ARITHMETIC[kind], *(x.value for x in term.operands.values())))

    def are_equal(self, a: Term, b: Term, how: str) -> bool:
        key = how, frozenset((a, b))
        if a is not b and key not in self._equal:
            self._equal[key] = self.path.pick((False, True))
            if self._equal[key]:
                self.path.equate(self.value_of(b), self.value_of(a))
        return a is b or self._equal[key]

    def built(self, op: str, a: Value, b: Value) -> Term:
        """An operator folds what it builds, so the form is open."""
        x = self.plain(a, b.type if isinstance(b, Term) else None)
        y = self.plain(b, x.type)
        type = x.type if x.type == y.type else max(x.type, y.type, key=lambda t: self.path.type(t).bits)
        value = fold(apply(op, x.value, y.value))
        return Term(value, fixed(BOOL) if value.type == BOOL else type)

    def converted(self, type: Dtype, term: Term) -> Term:
        source, target = self.path.type(term.type), self.path.type(type)
        is_kept = holds_all(target, source) or (target, term.value) in self.fitting
        return Term(term.value if is_kept else wrapped(target, term.value), type)

    def owns(self, type: TypeName) -> bool:
        return type.name in _OWNED

    def remark(self, name: str, node: Node) -> tuple[Remark, str] | None:
        return remark_of(name, node)

    def is_primitive(self, name: str) -> bool:
        return name in COMPARED or bool(CHECK.fullmatch(name))

    def name(self, name: TypeName, node: Node) -> Value:
        return literal(list(_CODES).index(name.name), I32) if name.name in _CODES else None

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, Dtype):
            return Fit.EXACT if type.name in TYPES and not type.pointers else Fit.NONE
        if isinstance(value, Term):
            if type.pointers or type.scalar or type.name in TYPES:
                return Fit.NONE
            return Fit.EXACT if type.name == "PrimExpr" else Fit.CONVERTED
        if isinstance(value, Pointer) and value.target and isinstance(self.executor.read(value.target), Term):
            return Fit.EXACT if type.pointers else Fit.NONE
        return Fit.CONSTRUCTED if type.name in EXPRESSIONS and scalars.is_scalar(value) else None

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        if type.scalar or type.name in ("Optional", "optional"):
            return None
        if isinstance(value, Term | Dtype) or (isinstance(value, Pointer) and type.name.endswith("Node")):
            return value
        if type.name in EXPRESSIONS and isinstance(value, Maybe):
            return value.value if self.path.decide(value.present) else UNDEFINED
        return self.plain(value) if type.name in EXPRESSIONS and scalars.is_scalar(value) else None

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        if type.name in EXPRESSIONS and len(values) < 2:
            return self.convert(type, values[0], node) if values else UNDEFINED
        return self._node(type.name, values)

    def _node(self, kind: str, values: list[Value]) -> Value:
        match values:
            case [Dtype() as type, number] if kind == LITERAL and scalars.is_scalar(number):
                return Term(exact(number), type, LITERAL)
            case [Term() as a, Term() as b] if kind in BINARY:
                made = self.built(BINARY[kind], a, b)
                made.kind, made.operands = kind, {"a": a, "b": b}
                return made
        return None

    def truth(self, value: Value, node: Node) -> Expr | None:
        return literal(value is not UNDEFINED, BOOL) if isinstance(value, Term) else None

    def member(self, owner: Value, name: str, node: Node) -> Value:
        match owner:
            case Term() if name in TYPE_FIELDS:
                return owner.type
            case Term() if name == "value" and owner.kind == LITERAL:
                return as_int64(owner.value)
            case Term():
                return owner.operands.get(name)
            case Dtype() if name in _OF_TYPE:
                return self._of_type(owner, name)
        return owner if isinstance(owner, Dtype) and name == "dtype" else None

    def _of_type(self, type: Dtype, question: str) -> Expr:
        answer = self.path.ask(type, _OF_TYPE[question])
        return literal(answer, BOOL if isinstance(answer, bool) else I32)

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        match symbol, *values:
            case ("->", Term() | Dtype() as owner):
                return self.pointer_to(owner).target
            case ("==" | "!=", Dtype() as a, Dtype() as b):
                return literal(self.path.are_alike(a, b) == (symbol == "=="), BOOL)
            case ("-", Term() as a):
                return self.built("sub", literal(0, I32), a)
            case ("!", Term() as a) if a.value.type == BOOL:
                return Term(negation(a.value), a.type)
            case (_, Term(), _) | (_, _, Term()) if _SYMBOLS.get(symbol) in BINARY.values():
                return self.built(_SYMBOLS[symbol], *values)
        return None

    def pointer_to(self, owner: Term | Dtype) -> Pointer:
        if owner is UNDEFINED:
            raise Unsupported("it follows an expression that is not defined")
        return Pointer(owner.node if isinstance(owner, Term) and owner.node else constant(owner))

    def primitive(self, call: Call) -> Value:
        if call.owner is not None:
            return self._method(call)
        match call.name, *call.values:
            case ("make_const" | "MakeConst", Dtype(), _):
                return self._node(LITERAL, call.values)
            case ("make_zero", Dtype() as type):
                return Term(literal(0), type, LITERAL)
            case ("make", *values) if call.qualifier:
                return self._node(kind_of(call.qualifier[-1]), values)
            case ("cast", Dtype() as type, Term() as term):
                return self.converted(type, self.plain(term))
            case (name, Dtype() as type) if name in _LOW and self.path.type(type).wraps:
                own = self.path.type(type)
                return Term(literal(own.lowest if _LOW[name] else own.highest), type, LITERAL)
            case (name, Term(), _) | (name, _, Term()) if name in _FUNCTIONS:
                return self.built(_FUNCTIONS[name], *call.values)
            case ("GetRef", Pointer(Location() as target)) if isinstance(
                own := self.executor.read(target), Term
            ):
                return own
            case ("Downcast", Term() as term):
                return self._narrowed(term, call)
            case ("IsIndexType" | "IsIndexTypedExpr", Dtype() | Term() as own) if call.qualifier == (
                "usual",
            ):
                self.path.assumes[f"built-in meaning: the checkout has no {call.name}"] = None
                return literal(self.path.is_index(own if isinstance(own, Dtype) else own.type), BOOL)
        return None

    def _method(self, call: Call) -> Value:
        match call.owner, call.name, *call.values:
            case (Dtype() as type, name) if name in _OF_TYPE:
                return self._of_type(type, name)
            case (Dtype() as type, "as_or_throw"):
                return type
            case (Dtype(), "IsMissing"):
                return FALSE
            case (Dtype() as type, "as"):
                return self.pointer_to(type)
            case (Term() as term, name) if name in TYPE_FIELDS:
                return self.type_of(term)
            case (Term() as term, "defined"):
                return self.truth(term, call.node)
            case (Term() as term, "get"):
                return self.pointer_to(term)
            case (Term() as term, "same_as", Term() as other):
                return literal(self.are_equal(term, other, "same"), BOOL)
            case (Term() as term, "as_or_throw"):
                return self._narrowed(term, call)
            case (Term() as term, "as" | "as_derived"):
                name = _class_asked(call)
                is_found = self._is_primitive(term) if name in EXPRESSIONS else self.is_a(term, kind_of(name))
                # Nodes once had no suffix.
                if name not in EXPRESSIONS and not self.executor.frame.program.named(f"{name}Node"):
                    return self.pointer_to(term) if is_found else NULL
                return Maybe(TRUE, term) if is_found else ABSENT
        return None

    def _is_primitive(self, term: Term) -> bool:
        """An `Expr` need not be a `PrimExpr`, but a canonical form is."""
        return self.is_canonical(term) or term.kind is not None or self.path.pick((True, False))

    def type_of(self, term: Term) -> Dtype:
        return term.type

    def _narrowed(self, term: Term, call: Call) -> Term:
        name = _class_asked(call)
        if name not in EXPRESSIONS and not self.is_a(term, kind_of(name)):
            self.executor.flow.require(FALSE, call.node)
        return term


def _class_asked(call: Call) -> str:
    return type_argument(CType("", arguments=call.arguments)).name
