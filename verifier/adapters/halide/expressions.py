"""What Halide's expressions and types mean to the executor."""

import re
from collections.abc import Callable
from functools import reduce
from typing import ClassVar

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation, nodes
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import Call
from ...readers.cpp.logic import both, choose, either
from ...readers.cpp.scalars import DOUBLE, I32, I64, OPERATOR_OF, U64
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.values import CType, Items, Maybe, Pointer, Value, concrete, constant, unknown
from ...readers.patterns import trees
from ...readers.patterns.rewriting import UNDEFINED, Rewriting
from ...readers.patterns.terms import kinds_of_code
from ...readers.patterns.trees import (
    TREE,
    TYPE,
    WORD,
    fixed_type,
    form,
    is_tree,
    is_type,
    lanes_of,
    node,
    test,
    word,
)
from . import intrinsics

SYMBOLS = OPERATOR_OF | {"/": "totaldiv", "%": "totalmod"}
UNARY = {"!": "not", "-": "neg", "~": "bitnot"}
# A bool is an unsigned integer of one bit.
KINDS = {"is_int": "i", "is_uint": "u bool", "is_int_or_uint": "i u bool", "is_bool": "bool"}
KINDS |= {"is_float": "f bf", "is_bfloat": "bf", "is_handle": "handle"}
MARKS = ("likely", "likely_if_innermost")
SHIFTS = {"shl": "shift_left", "shr": "shift_right"}
_CODES = "i,u bool,f,handle,bf"
_CODE_NAMES = ("int", "uint", "float", "handle", "bfloat")
_PLAIN = ("Add", "Sub", "Mul", "Min", "Max", "And", "Or", "Not", "Select", "Ramp", "Broadcast", "Cast")
_LITERAL_KINDS = {"IntImm": "i", "UIntImm": "u bool", "FloatImm": "f bf"}
_AS_CONSTANT = {"as_const_int": "IntImm", "as_const_uint": "UIntImm", "as_const_float": "FloatImm"}
_EQUALS = {"is_const_zero": 0, "is_zero": 0, "is_const_one": 1, "is_one": 1, "is_two": 2}
_CALLEE, _NODE_TYPE = Type("callee"), Type("node type")


def named_type(name: str) -> Expr | None:
    """For a C++ type."""
    found = re.fullmatch(r"([iuf])(8|16|32|64)|bool", name)
    return found and (fixed_type(found[1], int(found[2])) if found[1] else fixed_type("bool", 1))


def intrinsic(name: str, operands: list[Expr], type: Type = TREE) -> Expr | None:
    if name in trees.ON_BITS and len(operands) == 2 - (name == "bitwise_not"):
        return node(trees.ON_BITS[name], *operands, type=type)
    if name in MARKS and len(operands) == 1:
        return node("marked", name, *operands, type=type)
    is_known = name in intrinsics.NAMES and len(operands) == intrinsics.arity(name)
    return node("intrinsic", name, *operands, type=type) if is_known else None


def _type_with_code(code: Expr) -> Expr | None:
    if code.op == "cast" and code.type.bits >= 8:
        return _type_with_code(code.args[0])
    return code.args[0] if code.op == "code" else None


class HalideExpressions(Rewriting):
    NODES: ClassVar = {name: name.lower() for name in (*_PLAIN, "EQ", "NE", "LT", "LE", "GT", "GE")} | {
        "Div": "totaldiv",
        "Mod": "totalmod",
        "Reinterpret": "reinterpret",
        "VectorReduce": "reduce",
    }
    LITERALS: ClassVar = {"IntImm": ("const", I64), "UIntImm": ("const", U64), "FloatImm": ("const", DOUBLE)}
    OTHER_NODES = frozenset({"Call", "Let", "Load", "Shuffle", "StringImm"})
    VARIABLE_NODES = frozenset({"Variable"})
    EXPRESSIONS = frozenset({"Expr", "BaseExprNode"})
    TYPES = frozenset({"Type", "halide_type_t"})

    def name(self, name: TypeName, at: Node) -> Value:
        owner, own = name.parts[-2:-1], name.name
        if owner == ("Call",):
            return (
                node("built in", own, type=_CALLEE)
                if own not in ("make", "as_intrinsic", "get_intrinsic_name", "as_tag")
                else None
            )
        if owner == ("VectorReduce",) and own != "make":
            return word(own.lower())
        if owner == ("IRNodeType",):
            return node("kind of node", own, type=_NODE_TYPE)
        code = (
            own.lower()
            if owner == ("Type",)
            else own.removeprefix("halide_type_")
            if own.startswith("halide_type_")
            else ""
        )
        return literal(_CODE_NAMES.index(code), I32) if code in _CODE_NAMES else super().name(name, at)

    def count(self, part: Callable[..., Expr]) -> Expr:
        return part("lanes", "const", I32)

    def is_literal(self, subject: Expr, kind: str, in_vectors: bool = False) -> Expr:
        type = self.type_of(subject)
        is_of_kind = both(
            test("is", _LITERAL_KINDS[kind], type), TRUE if in_vectors else test("scalar", type)
        )
        return both(is_of_kind, test("is constant", subject, "const"))

    def made(self, type: Expr, number: Value) -> Value:
        if not scalars.is_scalar(number):
            return None
        number = scalars.convert(I32, number) if number.type == BOOL else number
        is_truth = type.op == "type" or (type.op == "with" and type.args[1].op == "type")
        return Expr(
            "as", TREE, (number if is_truth else node("cast", type, number), node("made", type, number))
        )

    def as_expression(self, value: Value, at: Node) -> Expr | None:
        if not scalars.is_scalar(value):
            return super().as_expression(value, at)
        type = I32 if value.type == BOOL else value.type
        made: Expr = self.made(fixed_type(type.kind, type.bits), value)
        return made

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        if type.pointers:
            return None
        if type.name in self.TYPES and is_type(value):
            return value
        if isinstance(value, Expr) and value.type in (_CALLEE, _NODE_TYPE, WORD) and type.scalar != BOOL:
            return value if type.definition or not type.scalar else None
        return self.as_expression(value, at) if type.name in self.EXPRESSIONS else None

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        if type.name in self.EXPRESSIONS and not type.pointers and not values:
            return UNDEFINED
        return self.convert(type, values[0], at) if len(values) == 1 else None

    def member(self, owner: Value, name: str, at: Node) -> Value:
        if not is_tree(owner) or owner.op == "unknown":
            return None
        if name == "type":
            return self.type_of(owner)
        if name == "name" and owner.op == "call node":
            return node("callee", owner.args[0], type=_CALLEE)
        if name == "name" and owner.op == "other node" and owner.args[1].value in self.VARIABLE_NODES:
            return node("name of", owner.args[0], type=Type("name"))
        return self.part(owner, name)

    def on_expressions(self, symbol: str, values: list[Value], at: Node) -> Value:
        first = values[0]
        if found := self.indexed(symbol, values):
            return found
        if symbol in ("==", "!=") and (same := self._equal(first, values[1], at)):
            return same if symbol == "==" else negation(same)
        if symbol in ("<", ">") and all(isinstance(v, Expr) and v.type == _NODE_TYPE for v in values):
            return self.flag("comes first", *(values if symbol == "<" else values[::-1]))
        op = UNARY.get(symbol) if len(values) == 1 else SYMBOLS.get(symbol)
        return self.operated(op, values, at) if op and any(map(is_tree, values)) else None

    def _equal(self, a: Value, b: Value, at: Node) -> Expr | None:
        if not (isinstance(a, Expr) and isinstance(b, Expr) and a.type == b.type):
            return None
        if a.type is TYPE:
            usual = both(both(test("holds", a, b), test("holds", b, a)), self.flag("has those lanes", a, b))
            return trees.as_written(usual, test("same type", a, b))
        if "either" in (a.op, b.op) and a.type == _CALLEE:
            whole, other = (a, b) if a.op == "either" else (b, a)
            arms = [self._equal(arm, other, at) for arm in whole.args[1:]]
            return choose(whole.args[0], arms[0], arms[1]) if arms[0] and arms[1] else None
        a, b = (b, a) if a.op in ("word", "built in", "kind of node") else (a, b)
        if a is b or a.op == b.op in ("word", "built in", "kind of node"):
            return TRUE if a is b else FALSE
        match a.op, b.op:
            case "var", "word":
                return test("match", a, b)
            case "callee", "built in":
                return self._calls(a.args[0], b, at)
            case "node type of", "kind of node" if self.is_node_type(kind := CType(b.args[0].value)):
                return self.executor.truth(self.narrowed(a.args[0], kind, at), at)
        return None

    def operated(self, op: str, values: list[Value], at: Node) -> Value:
        """As the operator functions build it. They take an `int`, and give it the other operand's type."""
        is_whole = [scalars.is_scalar(value) and not value.type.is_float for value in values]
        if op == "select":
            is_whole[1:] = [whole and not all(is_whole[1:]) for whole in is_whole[1:]]
        operands = [
            scalars.convert(I32, value) if whole else self.as_expression(value, at)
            for value, whole in zip(values, is_whole, strict=True)
        ]
        if not all(operands):
            return None
        return (
            node("intrinsic", SHIFTS[op], *operands) if op in SHIFTS else node("loosely", node(op, *operands))
        )

    def method(self, call: Call) -> Value:
        owner, name, values, at = call.owner, call.name, call.values, call.node
        if is_type(owner):
            return self._type_method(owner, name, values)
        if isinstance(owner, Expr) and owner.op == "name of" and name == "compare":
            return self.flag(
                "order of names", owner, *filter(lambda v: isinstance(v, Expr), values), type=I32
            )
        if not is_tree(owner) or owner.op == "unknown" or not (subject := self.tree(owner)):
            return None
        match form(name, values):
            case ("as",) if call.arguments and isinstance(call.arguments[0], CType):
                return self.narrowed(subject, call.arguments[0], at)
            case ("type",):
                return self.type_of(subject)
            case ("defined",):
                return self.is_defined(subject, at)
            case ("node_type",):
                return node("node type of", subject, type=_NODE_TYPE)
            case ("get",):
                return Pointer(constant(subject, CType("BaseExprNode")))
            case ("same_as", other) if (tree := self.tree(other)) and tree.op != "unknown":
                return self.is_same(subject, tree)
            case ("is_intrinsic", which) if owner.op == "call node":
                return self._calls(subject, which, at)
        return None

    def _calls(self, subject: Expr, which: Value, at: Node) -> Expr:
        if isinstance(which, Items):
            return reduce(either, (self._calls(subject, each, at) for each in which.items), FALSE)
        name = which.args[0].value if isinstance(which, Expr) and which.op == "built in" else ""
        count = 1 if name in (*MARKS, "bitwise_not") else intrinsics.arity(name)
        shape = intrinsic(name, [self.call_operand(subject, k) for k in range(count)])
        shape = node("overflow") if name == "signed_integer_overflow" else shape
        if name == "saturating_cast" and trees.bare(subject) is self.root:
            shape = node("satcast", trees.ROOT_TYPE, self.call_operand(subject, 0))
        if shape:
            return test("match", subject, shape)
        return self.is_other(subject, f"a call of {name}") if name else unknown(at, subject, type=BOOL)

    def _type_method(self, type: Expr, name: str, values: list[Value]) -> Value:
        match form(name, values):
            case ("min" | "max",):
                return node("host", node("limit", "lowest" if name == "min" else "highest", type))
            case ("widen" | "narrow",):
                return node("with", "bits", type, 2.0 if name == "widen" else 0.5, type=TYPE)
            case ("with_code", code) if (number := concrete(code)) in (0, 1, 2):
                return node("with", "kind", type, kinds_of_code(_CODES)[number or 0][0], type=TYPE)
            case ("with_code", Expr() as code) if other := _type_with_code(code):
                return node("with", "kind of", type, other, type=TYPE)
            case ("with_lanes", count) if scalars.is_scalar(count):
                return trees.with_lanes(type, scalars.convert(I32, count))
            case ("can_represent", other) if is_type(other) or (
                scalars.is_scalar(other) and not other.type.is_float
            ):
                return test("holds", type, other)
            case ("is_max" | "is_min", number) if scalars.is_scalar(number):
                limit = node("limit", "lowest" if name == "is_min" else "highest", type)
                return test("eq", node("number", limit), number)
        return None if values else trees.about_type(type, name, KINDS, _CODES)

    def builder(self, call: Call) -> Value:
        """A function that makes or tests an expression, or makes a type."""
        name, values, at = call.name, call.values, call.node
        owner = call.qualifier[-1] if call.qualifier else ""
        if name == "make" and self.is_node_type(CType(owner)):
            return self._make(owner, values, at)
        tree = self.tree(values[0]) if values else None
        if tree and tree.op != "unknown" and (found := self._test(name, tree, values[1:], at)) is not None:
            return found
        match form(name, values):
            case ("make_const", type, number) if is_type(type):
                return self.made(type, number)
            case ("make_zero" | "make_one" | "make_two", type) if is_type(type):
                return self.made(type, literal(("zero", "one", "two").index(name[5:]), I32))
            case ("const_true" | "const_false", *lanes) if all(map(scalars.is_scalar, lanes)):
                return self.made(fixed_type("bool", 1, *lanes[:1]), TRUE if name == "const_true" else FALSE)
            case ("make_signed_integer_overflow", _):
                return node("overflow")
            case ("get_intrinsic_name", which):
                return which
            case ("Bool", *lanes) if all(map(scalars.is_scalar, lanes)):
                return fixed_type("bool", 1, *lanes[:1])
            case (kind, bits, *lanes) if (
                kind in trees.KINDS_OF_TYPES
                and (width := concrete(bits))
                and all(map(scalars.is_scalar, lanes))
            ):
                return fixed_type("bool" if width == 1 else trees.KINDS_OF_TYPES[kind], width, *lanes[:1])
            case ("Int" | "UInt" as kind, Expr(op="bits") as bits):
                return trees.with_lanes(node("with", "kind", bits.args[0], kind[0].lower(), type=TYPE))
            case ("cast", type, value) if is_type(type) and scalars.is_scalar(value) and value.type == I32:
                return self.made(type, value)
            case ("cast", type, value) if is_type(type) and is_tree(value):
                is_limit = value.op == "host" and value.args[0].op == "limit"
                return node("host" if is_limit else "loosely", node("cast", type, value))
            case ("cast", value) if (
                call.arguments and (type := named_type(call.arguments[0].name)) and is_tree(value)
            ):
                vector = trees.with_lanes(type, lanes_of(self.type_of(value)))
                return node("loosely", node("cast", vector, value))
            case ("reinterpret", type, value) if is_type(type) and is_tree(value):
                return node("reinterpret", type, value)
            case ("saturating_cast", type, value) if is_type(type) and is_tree(value):
                return node("satcast", type, value)
            case ("min" | "max", _, _) | ("select", _, _, _) if any(map(is_tree, values)):
                return self.operated(name, values, at)
        return intrinsic(name, values) if values and all(map(is_tree, values)) else None

    def _test(self, name: str, tree: Expr, rest: list[Value], at: Node) -> Value:
        is_constant = test("is constant", tree)
        match form(name, rest):
            case ("is_const",):
                return is_constant
            case ("is_const", number) if scalars.is_scalar(number):
                return both(is_constant, test("equal", tree, scalars.convert(I64, number)))
            case (known,) if known in _EQUALS:
                return both(is_constant, test("equal", tree, literal(_EQUALS[known], I32)))
            case ("is_positive_const" | "is_negative_const",):
                return both(is_constant, test("gt" if "positive" in name else "lt", tree, literal(0, I32)))
            case (known,) if known in _AS_CONSTANT:
                kind = _AS_CONSTANT[known]
                return Maybe(
                    self.is_literal(tree, kind, True), node("number", tree, type=self.LITERALS[kind][1])
                )
            case ("is_const_power_of_two_integer", *out) if all(isinstance(each, Pointer) for each in out):
                return self._power_of_two(tree, out, at)
            case ("equal" | "graph_equal", other) if (second := self.tree(other)) and second.op != "unknown":
                return self.is_same(tree, second)
            case ("as_intrinsic", which):
                return Pointer(
                    constant(node("call node", tree, "Call"), CType("Call")), self._calls(tree, which, at)
                )
        return None

    def _power_of_two(self, tree: Expr, out: list[Pointer], at: Node) -> Value:
        """Older versions give the exponent through a pointer."""
        self.stand_in("is_const_power_of_two_integer")
        number, type = node("number", tree, type=U64), self.type_of(tree)
        is_integer = both(test("is", "i u bool", type), test("is constant", tree, "const"))
        has_one_bit = apply(
            "eq", apply("bitand", number, apply("sub", number, literal(1, U64))), literal(0, U64)
        )
        is_power = both(is_integer, both(apply("gt", number, literal(0, U64)), has_one_bit))
        exponent = scalars.convert(I32, apply("ctz", number))
        for pointer in out:
            self.executor.write(pointer.target, choose(is_power, exponent, unknown(at, type=I32)), at)
        return is_power if out else Maybe(is_power, exponent)

    def _make(self, kind: str, values: list[Value], at: Node) -> Value:
        match form(kind, values):
            case (_, type, number) if kind in self.LITERALS and is_type(type):
                return self.made(trees.with_lanes(type), number)
            case ("Call", type, Expr() as callee, Items(_, operands), *_) if is_type(type):
                return self._call_of(callee, [self.as_expression(each, at) for each in operands], at)
        if kind not in self.NODES or len(values) != len(self.shape(self.NODES[kind], None).args):
            return None
        wanted = self.shape(self.NODES[kind], None).args
        parts = [
            self.as_expression(v, at) if like.type is TREE else v
            for v, like in zip(values, wanted, strict=True)
        ]
        fits = all(
            isinstance(part, Expr) and part.type == like.type
            for part, like in zip(parts, wanted, strict=True)
        )
        return node(self.NODES[kind], *parts) if fits else None

    def _call_of(self, callee: Expr, operands: list[Expr | None], at: Node) -> Value:
        """Its name is one that is written, or that of a call whose name is known."""
        given, flow = [each for each in operands if each], self.executor.flow
        if len(given) < len(operands):
            return None
        if callee.op == "either":
            return flow.split(callee, lambda arm: self._call_of(arm, operands, at) or unknown(at, type=TREE))
        if callee.op == "built in":
            return intrinsic(callee.args[0].value, given)
        asked, found = set(nodes(*flow.guards)), unknown(at, callee, *given, type=TREE)
        for name in (*sorted(intrinsics.NAMES), *trees.ON_BITS, *MARKS) if callee.op == "callee" else ():
            is_it = self._calls(callee.args[0], node("built in", name, type=_CALLEE), at)
            if (truth := flow.known.truth(is_it)) is True:
                return intrinsic(name, given)
            if truth is None and is_it in asked and (built := intrinsic(name, given)):
                found = choose(is_it, built, found)
        return None if found.op == "unknown" else found
