"""What TVM's expressions and types mean to the executor."""

from collections.abc import Callable
from typing import ClassVar

from ...ir.expr import FALSE, TRUE, Expr, literal, negation
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import Call
from ...readers.cpp.logic import both
from ...readers.cpp.scalars import DOUBLE, I32, I64, OPERATOR_OF
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.values import CType, Items, Maybe, Pointer, Value, concrete, constant, is_unknown
from ...readers.patterns import trees
from ...readers.patterns.rewriting import UNDEFINED, Rewriting
from ...readers.patterns.terms import kinds_of_code
from ...readers.patterns.trees import fixed_type, form, is_tree, is_type, node, test
from .nodes import NODES

_CODES = "i,u,f,handle,bf,,bool"
CODE_NAMES = {"kDLInt": 0, "kDLUInt": 1, "kDLFloat": 2, "kDLOpaqueHandle": 3, "kDLBfloat": 4, "kDLBool": 6}
CODE_NAMES |= {"kInt": 0, "kUInt": 1, "kFloat": 2, "kHandle": 3, "kBFloat": 4}
_KINDS = {"is_int": "i", "is_uint": "u", "is_float": "f", "is_bfloat16": "bf"}
_KINDS |= {"is_bool": "bool", "is_handle": "handle"}
SYMBOLS = OPERATOR_OF | {"/": "truncdiv", "%": "truncmod"}
FUNCTIONS = {
    name: name for name in ("min", "max", "floordiv", "floormod", "truncdiv", "truncmod", "if_then_else")
}
FUNCTIONS |= {"div": "truncdiv", "indexdiv": "floordiv", "indexmod": "floormod", "abs": "abs"}
FUNCTIONS |= {f"logical_{op}": op for op in ("and", "or", "not")} | {
    "left_shift": "shl",
    "right_shift": "shr",
}
_BUILT_INS = {"shift_left": "shl", "shift_right": "shr", "if_then_else": "if_then_else", "likely": "marked"}
_BUILT_INS |= trees.ON_BITS | {"ceil": "ceil"}
ARITY = {"not": 1, "bitnot": 1, "abs": 1, "marked": 1, "select": 3, "if_then_else": 3, "ramp": 3}
ARITY["ceil"] = 1


class TvmExpressions(Rewriting):
    NODES: ClassVar = {**NODES, "Ramp": "ramp", "Broadcast": "broadcast", "Cast": "cast"}
    LITERALS: ClassVar = {"IntImm": ("const", I64), "FloatImm": ("fconst", DOUBLE)}
    OTHER_NODES = frozenset(
        ["Call", "Let", "BufferLoad", "ProducerLoad", "Load", "Shuffle", "Reduce", "StringImm", "Any"]
    )
    VARIABLE_NODES = frozenset({"Var", "SizeVar", "PrimVar"})
    EXPRESSIONS = frozenset({"PrimExpr", "Expr", "Integer", "Bool", "PrimExprNode", "ExprNode", "ObjectRef"})
    TYPES = frozenset({"DataType", "PrimType", "DLDataType", "PrimTypeNode", "Type"})

    def __init__(self, *arguments: Value) -> None:
        super().__init__(*arguments)
        # The pattern variables that stand for lane counts.
        self.counts: set[Expr] = set()

    def name(self, name: TypeName, at: Node) -> Value:
        return literal(CODE_NAMES[name.name], I32) if name.name in CODE_NAMES else super().name(name, at)

    def count(self, part: Callable[..., Expr]) -> Expr:
        self.counts.add(found := part("lanes"))
        return found

    def is_literal(self, subject: Expr, kind: str) -> Expr:
        if subject in self.counts:
            return self.flag("is a fixed count", subject)
        is_constant = test("is constant", subject, self.LITERALS[kind][0])
        if trees.can_be_bound(subject):
            return is_constant
        is_float = test("is", "f bf", self.type_of(subject))
        return both(is_float if kind == "FloatImm" else negation(is_float), is_constant)

    def made(self, type: Expr, number: Value, is_scalar: bool = False) -> Value:
        """A literal. Only `make_const` gives one for a vector type."""
        if not scalars.is_scalar(number):
            return None
        number = scalars.convert(I32, number) if number.type == BOOL else number
        usual = node("like", number, type.args[0]) if type.op == "typeof" else number
        type = trees.with_lanes(type) if is_scalar and type.op != "type" else type
        return Expr("as", trees.TREE, (usual, node("made", type, number)))

    def as_expression(self, value: Value, at: Node) -> Expr | None:
        if not scalars.is_scalar(value):
            return super().as_expression(value, at)
        # PrimExpr has a constructor for `int32_t` and one for `float`.
        type = scalars.FLOAT if value.type.is_float else I32
        made: Expr = self.made(fixed_type(type.kind, 32), self.executor.convert(CType("", type), value, at))
        return made

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        if type.name in self.TYPES and is_type(value) and not type.pointers:
            return value
        if type.name in self.EXPRESSIONS or self.is_node_type(type):
            if type.pointers:
                return self._downcast(type, value, at)
            found = self.as_expression(value, at)
            if found and self.kind_of(type) in self.NODES and not is_unknown(value):
                self.executor.flow.require(self.executor.truth(self.narrowed(found, type, at), at), at)
            return found
        return None

    def _downcast(self, type: CType, value: Value, at: Node) -> Value:
        is_general = (
            isinstance(value, Pointer) and value.target and value.target.type.name in self.EXPRESSIONS
        )
        subject = self.tree(value) if is_general and self.is_node_type(type) else None
        return subject and self.narrowed(subject, type, at)

    def truth(self, value: Value, at: Node) -> Expr | None:
        return None

    def member(self, owner: Value, name: str, at: Node) -> Value:
        if is_type(owner):
            is_field = name in ("code", "bits", "lanes")
            return owner if name == "dtype" else self._type_method(owner, name, []) if is_field else None
        if not is_tree(owner) or owner.op == "unknown":
            return None
        if name in ("dtype", "ty"):
            return self.type_of(owner)
        if name == "op" and owner.op == "call node":
            return node("callee", owner.args[0], type=Type("callee"))
        if name == "value" and (kind := _literal_kind(owner)):
            return node("number", owner, type=kind)
        return self.part(self._as_known_node(owner, at), name)

    def _as_known_node(self, e: Expr, at: Node) -> Expr:
        """A cast to a class of node leaves the expression as it is, and it is then known to be one."""
        for kind in (*self.NODES, *self.LITERALS) if e.op in ("var", "simplified") else ():
            found = self.narrowed(e, CType(kind), at)
            if isinstance(found, Pointer) and found.target and self.executor.flow.known.truth(found.present):
                viewed: Expr = self.executor.read(found.target)
                return viewed
        return e

    def on_expressions(self, symbol: str, values: list[Value], at: Node) -> Value:
        first = values[0]
        if symbol == "->" and (is_tree(first) or is_type(first)):
            return first
        if found := self.indexed(symbol, values):
            return found
        if symbol in ("==", "!=") and all(map(is_type, values)):
            same = test("same type", *values)
            return same if symbol == "==" else negation(same)
        if symbol in ("==", "!=") and all(isinstance(value, Pointer) for value in values):
            a, b = map(self.tree, values)
            if a and b and all(value.present is TRUE for value in values):
                return self.is_same(a, b) if symbol == "==" else negation(self.is_same(a, b))
        op = {"!": "not", "-": "neg", "~": "bitnot"}.get(symbol) if len(values) == 1 else SYMBOLS.get(symbol)
        return self.operated(op, values, at) if op and any(map(is_tree, values)) else None

    def operated(self, op: str, values: list[Value], at: Node) -> Value:
        """As the operator functions build it. They take an `int`, and give it the other operand's type."""
        operands: list[Value] = []
        for value in values:
            is_whole = scalars.is_scalar(value) and not value.type.is_float and op != "if_then_else"
            is_double = scalars.is_scalar(value) and value.type == DOUBLE
            if is_whole:
                operands.append(scalars.convert(I32, value))
            else:
                operands.append(
                    self.made(fixed_type("f", 64), value) if is_double else self.as_expression(value, at)
                )
        return node("loosely", node(op, *operands)) if all(operands) else None

    def method(self, call: Call) -> Value:
        owner, name, values = call.owner, call.name, call.values
        wanted = call.arguments[0] if call.arguments and isinstance(call.arguments[0], CType) else None
        if is_type(owner):
            if name == "as":
                return Pointer(constant(owner))
            return owner if name == "as_or_throw" else self._type_method(owner, name, values)
        if isinstance(owner, Expr) and owner.op == "callee" and name == "same_as":
            return self._calls(owner.args[0], values[0])
        if not is_tree(owner) or owner.op == "unknown" or not (subject := self.tree(owner)):
            return None
        match form(name, values):
            case ("as",) if wanted and wanted.name.endswith("Node") and wanted.name not in self.EXPRESSIONS:
                return self.narrowed(subject, wanted, call.node)
            case ("as",) if wanted:
                is_any = wanted.name in ("PrimExpr", "Expr")
                return Maybe(
                    TRUE
                    if is_any
                    else self.executor.truth(self.narrowed(subject, wanted, call.node), call.node),
                    subject,
                )
            case ("IsInstance",) if wanted:
                return self.executor.truth(self.narrowed(subject, wanted, call.node), call.node)
            case ("as_or_throw",) if wanted:
                return self.convert(wanted, subject, call.node)
            case ("dtype" | "ty",):
                return self.type_of(subject)
            case ("get",):
                return Pointer(constant(subject, CType("ExprNode")))
            case ("defined",):
                return self.is_defined(subject, call.node)
            case ("same_as", other) if (tree := self.tree(other)) and tree.op != "unknown":
                return self.is_same(subject, tree)
        return None

    def _calls(self, subject: Expr, callee: Value) -> Value:
        if not (isinstance(callee, Expr) and callee.op == "built in"):
            return None
        name = callee.args[0].value
        if name == "clz" and trees.bare(subject) is self.root:
            # Its type is its own.
            count = node("leading zeros", self.call_operand(subject, 0))
            return test("match", subject, node("cast", trees.ROOT_TYPE, count))
        if name not in _BUILT_INS:
            return self.is_other(subject, f"a call of {name}")
        op = _BUILT_INS[name]
        operands = [self.call_operand(subject, k) for k in range(ARITY.get(op, 2))]
        return test("match", subject, node(op, *[name] * (op == "marked"), *operands))

    def _type_method(self, type: Expr, name: str, values: list[Value]) -> Value:
        scalar, scalable = test("scalar", type), self.flag("is scalable", type)
        kinds = [
            kinds_of_code(_CODES).get(code, "other") for code in map(concrete, values) if code is not None
        ]
        match form(name, values):
            case ("IsScalar",):
                return scalar
            case ("is_scalable_or_fixed_length_vector",):
                return negation(scalar)
            case ("is_scalable_vector" | "IsScalableVector",):
                return both(negation(scalar), scalable)
            case ("is_fixed_length_vector" | "IsFixedLengthVector",):
                return both(negation(scalar), negation(scalable))
            case ("IsMissing" | "IsVoid" | "is_void",):
                return FALSE
            case ("MatchesCode", *_) if len(kinds) == len(values):
                return test("is", " ".join(kinds), type)
            case ("MatchesElementType", _, bits) if kinds and scalars.is_scalar(bits):
                width = scalars.binary("==", node("bits", type, type=I32), bits) or FALSE
                return both(test("is", kinds[0], type), TRUE if kinds[0] == "bool" else width)
            case ("with_lanes" | "WithLanes", lanes) if scalars.is_scalar(lanes):
                return trees.with_lanes(type, lanes)
        return None if values else trees.about_type(type, name, _KINDS, _CODES)

    def builder(self, call: Call) -> Value:
        """A function or a constructor that makes an expression or a type."""
        name, at = call.name, call.node
        values = [value for value in call.values if not (isinstance(value, Expr) and value.op == "span")]
        if call.qualifier[-1:] == ("builtin",) and not values:
            return node("built in", name, type=Type("callee"))
        if name == "make" and call.qualifier:
            name = call.qualifier[-1].removesuffix("Node")
        if call.qualifier[-1:] and call.qualifier[-1] in self.TYPES:
            return _type_named(name, values)
        if name in FUNCTIONS and len(values) == ARITY.get(FUNCTIONS[name], 2) and any(map(is_tree, values)):
            return self.operated(FUNCTIONS[name], values, at)
        match form(name, values):
            case ("Downcast", value) if (
                is_tree(value)
                and call.arguments[:1]
                and isinstance(call.arguments[0], CType)
                and self.kind_of(call.arguments[0]) in self.NODES
            ):
                return self.convert(call.arguments[0], value, at)
            case ("GetRef" | "Downcast", value) if call.arguments and (found := self.tree(value)):
                return found
            case ("make_const" | "MakeConst", type, number) if is_type(type):
                return self.made(type, number)
            case ("make_zero", type) if is_type(type):
                return self.made(type, literal(0, I32))
            case ("const_true" | "const_false", *lanes) if all(map(scalars.is_scalar, lanes)):
                return self.made(fixed_type("bool", 1, *lanes), TRUE if name == "const_true" else FALSE)
            case ("Int32" | "Int64" | "Bool", number) if call.qualifier == ("IntImm",) and scalars.is_scalar(
                number
            ):
                type = BOOL if name == "Bool" else Type("i", int(name[3:]))
                return self.made(
                    fixed_type(type.kind, type.bits),
                    number if name != "Bool" else scalars.convert(BOOL, number),
                )
            case ("cast", type, value) if is_type(type) and (found := self.as_expression(value, at)):
                return node("loosely", node("cast", type, found))
            case ("likely", value) if is_tree(value):
                return node("marked", "likely", value)
        return self.construct(CType(name), values, at, "") if self.is_node_type(CType(name)) else None

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        kind = self.kind_of(type)
        if type.pointers or not (type.name in self.EXPRESSIONS | self.TYPES or self.is_node_type(type)):
            return None
        match form(kind, values):
            case (_,) if type.name not in self.TYPES:
                return UNDEFINED
            case ("Bool", number) if scalars.is_scalar(number):
                return self.made(fixed_type("bool", 1), scalars.convert(BOOL, number))
            case ("IntImm" | "FloatImm", element, number) if is_type(element) and scalars.is_scalar(number):
                return self.made(
                    element, self.executor.convert(CType("", self.LITERALS[kind][1]), number, at), True
                )
            case ("Cast", element, value) if is_type(element) and is_tree(value):
                return node("cast", element, value)
            case ("Call", _, Expr(op="callee" | "built in") as callee, Items(_, operands), *_):
                return self._call_of(callee, operands, at)
        if kind in self.NODES and kind != "Cast" and len(values) == ARITY.get(self.NODES[kind], 2):
            is_count = [kind in ("Ramp", "Broadcast") and k == len(values) - 1 for k in range(len(values))]
            parts = [
                v if count and scalars.is_scalar(v) else self.as_expression(v, at)
                for v, count in zip(values, is_count, strict=True)
            ]
            return node(self.NODES[kind], *parts) if all(parts) else None
        return self.convert(type, values[0], at) if len(values) == 1 else None

    def _call_of(self, callee: Expr, operands: tuple[Value, ...], at: Node) -> Value:
        """Its operator is one that is named, or that of a call whose operator is known."""
        known = self.executor.flow.known
        for name, op in _BUILT_INS.items():
            named = node("built in", name, type=callee.type)
            if callee is named or (callee.op == "callee" and known.truth(self._calls(callee.args[0], named))):
                given = [self.as_expression(operand, at) for operand in operands]
                fits = all(given) and len(given) == ARITY.get(op, 2)
                return node(op, *[name] * (op == "marked"), *given) if fits else None
        return None


def _literal_kind(e: Expr) -> Type | None:
    if e.op == "either":
        return _literal_kind(e.args[1]) or _literal_kind(e.args[2])
    if e.op == "as" and e.args[1].op == "made":
        return DOUBLE if e.args[1].args[1].type.is_float else I64
    return {"const": I64, "fconst": DOUBLE}.get(e.op)


def _type_named(name: str, values: list[Value]) -> Value:
    if not all(map(scalars.is_scalar, values)):
        return None
    if name == "Bool":
        return fixed_type("bool", 1, *values[:1])
    bits = concrete(values[0]) if values else None
    return (
        fixed_type(trees.KINDS_OF_TYPES[name], bits, *values[1:2])
        if name in trees.KINDS_OF_TYPES and bits
        else None
    )
