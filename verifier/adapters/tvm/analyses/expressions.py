"""What TVM's expressions, types and patterns mean to the executor, while it runs an analysis."""

from dataclasses import dataclass

from ....ir.expr import FALSE, TRUE, Expr, any_of, apply, between, literal, variable
from ....ir.types import BOOL, scalar_type
from ....readers.analyses.tracing import Tracing
from ....readers.cpp import scalars
from ....readers.cpp.library import Call, Fit, Remark
from ....readers.cpp.logic import both
from ....readers.cpp.scalars import I32, I64, U64
from ....readers.cpp.syntax import Node, TypeName
from ....readers.cpp.values import (
    ABSENT,
    NULL,
    Cell,
    CType,
    Maybe,
    Pointer,
    Struct,
    Value,
    concrete,
    constant,
    type_argument,
    unknown,
)
from ....readers.patterns.trees import form
from ..expressions import CODE_NAMES, FUNCTIONS, SYMBOLS
from ..library import remark_of
from ..nodes import NODES
from .operands import LITERALS, PARTS, Operand, Shapes, kind_of, number_of

_ANY = frozenset({"PrimExpr", "Expr", "BaseExpr", "Object", "ObjectRef", "NodeRef", ""})
_KINDS = frozenset({*PARTS, *LITERALS, "Var", "SizeVar", "Call", "FloatImm"})
_TYPES = frozenset({"DataType", "PrimType", "Type"})
_CLASS_OF = {op: name for name, op in NODES.items()}
_TESTS = {"is_int": "kDLInt", "is_uint": "kDLUInt", "is_float": "kDLFloat", "is_bfloat16": "kDLBfloat"}


@dataclass(frozen=True)
class Word:
    """Something that is known by a name alone: a type, a built-in operator, or a call's parts."""

    kind: str
    name: str = ""
    of: Operand | None = None


@dataclass(frozen=True)
class Pattern:
    """A variable, which has a cell, or a class of node with a pattern or a number for each operand."""

    kind: str
    parts: tuple[Value, ...] = ()
    cell: Cell | None = None


def type_part(name: str, part: str) -> Expr:
    """The `code` or the `bits` of a type. A number takes its place when the type is chosen."""
    return variable(f"{part} of {name}", I32)


def is_expression_type(name: str) -> bool:
    return kind_of(name) in _ANY | _KINDS


class Expressions(Tracing):
    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.shapes = shapes
        # For two operands, a truth which implies that their values are equal.
        self.same: dict[tuple[Operand, Operand], Expr] = {}
        self.types: dict[str, None] = {}

    def owns(self, type: TypeName) -> bool:
        others = ("PVar", "PMatchesOneOf", "ExprDeepEqual", "StructuralEqual", "Op")
        return is_expression_type(type.name) or type.name in (*_TYPES, *others)

    def remark(self, name: str, node: Node) -> tuple[Remark, str] | None:
        return remark_of(name, node)

    def name(self, name: TypeName, node: Node) -> Value:
        if name.name in CODE_NAMES:
            return literal(CODE_NAMES[name.name], I32)
        is_intrinsic = len(name.parts) > 1 and kind_of(name.parts[-2]) == "Call"
        return Word("built in", name.name) if is_intrinsic else None

    def operand(self, value: Value) -> Operand | None:
        if isinstance(value, Pointer) and value.target and value.present is TRUE:
            value = self.executor.read(value.target)
        return value if isinstance(value, Operand) else None

    def fit(self, type: CType, value: Value) -> Fit | None:
        if not type.definition and is_expression_type(type.name):
            if scalars.is_scalar(value):
                return Fit.CONSTRUCTED
            if self.operand(value):
                return Fit.EXACT if isinstance(value, Pointer) == bool(type.pointers) else Fit.NONE
            return Fit.NONE if isinstance(value, Struct | Word) else None
        return Fit.NONE if isinstance(value, Operand) and (type.scalar or type.definition) else None

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        if isinstance(value, Word | Pattern) and not (type.scalar or type.definition):
            return value
        if is_expression_type(type.name) and not type.scalar and (e := self.operand(value)):
            kind = kind_of(type.name)
            return value if kind in _ANY or self.shapes.kind(e) in (kind, "SizeVar") else None
        return None

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        kind = kind_of(type.name)
        match form(type.name, values):
            case ("PVar",):
                return Pattern(kind_of(type_argument(type).name), cell=Cell(name))
            case ("PMatchesOneOf", *patterns) if all(isinstance(each, Pattern) for each in patterns):
                return Pattern("one of", tuple(patterns))
            case ("ExprDeepEqual" | "StructuralEqual",):
                return Word("equality")
            case ("Integer", number) if scalars.is_scalar(number):
                return self._literal(scalars.convert(I32, number), "i32", node)
            case (_, value) if type.name in _TYPES or is_expression_type(type.name):
                return self.convert(type, value, node)
            case (_,) if kind in _ANY and not type.scalar and not type.pointers:
                return Word("no expression")
        return self._made(NODES[kind], values, node) if kind in NODES else None

    def _literal(self, number: Expr, type: str, node: Node) -> Operand:
        """`IntImm` checks that its number fits."""
        own, number = scalar_type(type), scalars.convert(I64, number)
        assert own
        if concrete(number) is None or own.wrap(number.value) != number.value:
            self.executor.flow.require(between(own.lowest, number, own.highest), node)
        return Operand("literal", type, ("IntImm", (number,)))

    def _made(self, op: str, values: list[Value], node: Node) -> Operand | None:
        kind = _CLASS_OF.get(op)
        if kind not in ("Add", "Sub", "Mul") or len(values) != 2:
            return None
        parts = [self._literal(v, "i32", node) if concrete(v) is not None else v for v in values]
        if not all(isinstance(part, Operand) for part in parts) or all(map(scalars.is_scalar, values)):
            return None
        return Operand(f"({parts[0].name} {op} {parts[1].name})", "", (kind, tuple(parts)))

    def overloads_logic(self, value: Value) -> bool:
        return isinstance(value, Pattern)

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        match form(symbol, values):
            case ("->", Operand() | Word() as owner):
                return owner
            case ("[]", Word("arguments", _, Operand() as call), index) if concrete(index) is not None:
                return self.shapes.argument(call, index.value)
            case ("!", Pattern()):
                return Pattern("Not", tuple(values))
        if len(values) == 2 and any(isinstance(value, Pattern) for value in values):
            return _pattern(SYMBOLS.get(symbol, ""), values)
        return self._made(SYMBOLS.get(symbol, ""), values, node)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        if not isinstance(owner, Operand):
            return None
        kind = self.shapes.kind(owner)
        if name in ("ty", "dtype", "type"):
            return Word("type", owner.type) if owner.type else None
        if name == "value" and kind in LITERALS:
            return owner.made[1][0] if owner.made else number_of(owner, U64 if kind == "UIntImm" else I64)
        if kind == "Call" and name in ("op", "args"):
            return Word("callee" if name == "op" else "arguments", of=owner)
        return self.shapes.part(owner, name)

    def is_same(self, a: Operand, b: Operand) -> Expr:
        return TRUE if a == b else self.same.setdefault((a, b), variable(f"{a.name} is {b.name}", BOOL))

    def primitive(self, call: Call) -> Value:
        owner, name = call.owner, call.name
        if isinstance(owner, Operand):
            return self._on_operand(owner, call)
        match (owner, *form(name, call.values)):
            case (Word("type", type), _, *_):
                return self._on_type(type, call)
            case (Word("callee", _, Operand() as e), "same_as", Word("built in", builtin)):
                return literal(self.shapes.calls(e, builtin), BOOL)
            case (Word("equality"), "operator()", Operand() as a, Operand() as b):
                return self.is_same(a, b)
            case (None, "Equal", Operand() as a, Operand() as b):
                return self.is_same(a, b)
            case (Pattern(), "Match", Operand() as e):
                return self._match_whole(owner, e, call.node)
            case (Pattern(_, _, Cell() as cell), "Eval"):
                return self.executor.flow.get(cell) or unknown(call.node)
            case (None, "GetRef" | "Downcast", value) if call.arguments and self.operand(value):
                return self.convert(
                    type_argument(CType("", arguments=call.arguments)), self.operand(value), call.node
                )
            case (None, "Get", str(text)) if call.qualifier[-1:] == ("Op",):
                return Word("built in", text.rpartition(".")[2])
            case (None, _) if call.qualifier[-1:] == ("builtin",):
                return Word("built in", name)
            case (None, "Int32" | "Int64", n) if call.qualifier[-1:] == ("IntImm",) and scalars.is_scalar(n):
                return self._literal(n, f"i{name[3:]}", call.node)
            case (None, "matches_one_of", *_):
                return self.construct(CType("PMatchesOneOf"), call.values, call.node, "")
        if owner is None and any(isinstance(value, Pattern) for value in call.values):
            return _pattern(FUNCTIONS.get(name, ""), call.values)
        return None

    def _on_operand(self, e: Operand, call: Call) -> Value:
        wanted = call.arguments[0].name if call.arguments and isinstance(call.arguments[0], CType) else None
        match form(call.name, call.values):
            case ("as" | "IsInstance" | "is_type",) if wanted:
                is_one = kind_of(wanted) in _ANY or self.shapes.is_a(e, kind_of(wanted))
                if call.name != "as":
                    return literal(is_one, BOOL)
                if wanted in ("PrimExpr", "Var"):
                    return Maybe(TRUE, e) if is_one else ABSENT
                return Pointer(constant(e)) if is_one else NULL
            case ("as_or_throw",) if wanted:
                return self.convert(CType(wanted), e, call.node)
            case ("ty" | "dtype" | "type",):
                return self.member(e, call.name, call.node)
            case ("is_intrinsic", Word("built in", name)) if self.shapes.kind(e) == "Call":
                return literal(self.shapes.calls(e, name), BOOL)
            case ("same_as", Operand() as other):
                return self.is_same(e, other)
            case ("get",):
                return Pointer(constant(e))
        return None

    def _on_type(self, type: str, call: Call) -> Value:
        self.types[type] = None
        code, bits = type_part(type, "code"), type_part(type, "bits")
        match form(call.name, call.values):
            case ("as_or_throw" | "element_of",):
                return call.owner
            case ("code" | "bits",):
                return type_part(type, call.name)
            case (test,) if test in _TESTS:
                return apply("eq", code, literal(CODE_NAMES[_TESTS[test]], I32))
            case ("is_bool",):
                return any_of(
                    [
                        apply("eq", code, literal(CODE_NAMES["kDLBool"], I32)),
                        apply("eq", bits, literal(1, I32)),
                    ]
                )
            case ("MatchesCode", *codes) if all(map(scalars.is_scalar, codes)):
                return any_of(apply("eq", code, scalars.convert(I32, each)) for each in codes)
        return None

    def _match_whole(self, pattern: Pattern, e: Operand, node: Node) -> Expr:
        flow = self.executor.flow
        if pattern.kind == "one of":
            if not pattern.parts:
                return FALSE
            rest = Pattern("one of", pattern.parts[1:])
            first = self._match_whole(pattern.parts[0], e, node)
            found: Expr = flow.branch(first, lambda: TRUE, lambda: self._match_whole(rest, e, node))
            return found
        bound: dict[Cell, Operand] = {}
        matches = self._match(pattern, e, bound)
        for cell in _cells(pattern):
            flow.store[cell] = bound.get(cell) if matches is not FALSE else unknown(node)
        return matches

    def _match(self, pattern: Value, e: Operand, bound: dict[Cell, Operand]) -> Expr:
        if not isinstance(pattern, Pattern):
            is_literal = self.shapes.is_a(e, "IntImm")
            return (
                apply("eq", self.member(e, "value", self.executor.current_code()), pattern)
                if is_literal
                else FALSE
            )
        if pattern.kind not in _ANY and not self.shapes.is_a(e, pattern.kind):
            return FALSE
        if pattern.cell:
            return self.is_same(bound.setdefault(pattern.cell, e), e)
        matches = TRUE
        for part, operand in zip(pattern.parts, self.shapes.operands(e), strict=True):
            matches = matches if matches is FALSE else both(matches, self._match(part, operand, bound))
        return matches


def _pattern(op: str, values: list[Value]) -> Pattern | None:
    kind = _CLASS_OF.get(op)
    if kind is None or len(values) != len(PARTS[kind]):
        return None
    parts = [scalars.convert(I64, value) if scalars.is_scalar(value) else value for value in values]
    fits = all((isinstance(p, Pattern) and p.kind != "one of") or scalars.is_scalar(p) for p in parts)
    return Pattern(kind, tuple(parts)) if fits else None


def _cells(pattern: Value) -> list[Cell]:
    if not isinstance(pattern, Pattern):
        return []
    return [pattern.cell] if pattern.cell else [cell for part in pattern.parts for cell in _cells(part)]
