"""What Halide's names mean: the patterns of IRMatch.h, its types, and what is known of an operand."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from verifier.frontends.cpp.statements import Function
from verifier.frontends.cpp.syntax import Node, last_part, template_argument
from verifier.frontends.halide import intrinsics
from verifier.frontends.patterns.execution import Execution
from verifier.frontends.patterns.terms import FALSE, MAYBE, ROOT, TRUE, Term

_CONSTRUCTORS = {
    **{
        name: name
        for name in ("add", "sub", "mul", "min", "max", "lt", "le", "gt", "ge", "eq", "ne", "select")
    },
    **{
        "div": "totaldiv",
        "mod": "totalmod",
        "and_op": "and",
        "or_op": "or",
        "not_op": "not",
        "negate": "neg",
    },
    **{name: name for name in ("slice", "transpose", "fold", "overflows")},
}
_ARITY = {"select": 3, "slice": 4, "not": 1, "neg": 1, "fold": 1, "overflows": 1}
_MARKS = ("likely", "likely_if_innermost")
_OPERANDS = {
    "a": 0,
    "b": 1,
    "value": 0,
    "base": 0,
    "stride": 1,
    "condition": 0,
    "true_value": 1,
    "false_value": 2,
}
# A bool is an unsigned integer of one bit.
_KINDS = {
    **{"is_int": "i", "is_uint": "u bool", "is_int_or_uint": "i u bool", "is_bool": "bool"},
    **{"is_float": "f bf", "is_bfloat": "bf", "is_handle": "handle"},
}
_CODES = {"halide_type_int": "i", "halide_type_uint": "u", "Type::Int": "i", "Type::UInt": "u"}
_TYPES = {"Int": "i", "UInt": "u", "Float": "f"}
_TYPE_OPS = ("typeof", "type", "with")
_NUMBERS = frozenset({"lit", "host", "lanes", "bits", "analysis"})
_HOST_ARITHMETIC = frozenset({"add", "sub", "mul", "totaldiv", "totalmod"})
_CONSTANT = re.compile(r"c\d+")
# A type that a function is given, and that has nothing to do with the node.
SOME_TYPE: Term = ("some type",)
_ROOT_TYPE: Term = ("typeof", ROOT)
# The `lanes` of a Ramp or a Broadcast node count its repeats of the operand, which may be a vector.
_REPEATS: Term = ("const", "lanes")


def _is_type(term: Sequence[Any]) -> bool:
    return term[0] in _TYPE_OPS or (term[0] == "select" and _is_type(term[2]))


class Vocabulary(Execution):
    DIVISION: ClassVar[dict[str, str]] = {"/": "totaldiv", "%": "totalmod"}
    # The lane count of a ramp or a broadcast that gives none, as in Halide 10.
    usual_lanes: Term = ("lanes", _ROOT_TYPE)

    def __init__(self, text: str, functions: Mapping[str, Function]) -> None:
        super().__init__(text, functions)
        self.exits.sees_through_broadcasts = True
        # The type of each simplified operand.
        self._types: dict[Term, Term] = {}

    def unbound(self, name: str, node: Node) -> Term | None:
        if name in _CODES:
            return ("code", _CODES[name])
        if name.startswith(("VectorReduce::", "Call::")):
            return ("enumerator", last_part(name))
        if name == "no_float_simplify":
            return MAYBE
        if _CONSTANT.fullmatch(name):
            return ("const", name)
        return ("var", name) if name in ("x", "y", "z", "w", "u", "v") else None

    def uninitialised(self, type: str, name: str) -> Term | None:
        kind = {"Wild": "var", "WildConst": "const"}.get(last_part(type))
        return (kind, name) if kind else None

    def binary(self, op: str, a: Term, b: Term) -> Term:
        if a[0] in _NUMBERS and b[0] in _NUMBERS and op in _HOST_ARITHMETIC:
            # C++ computes it, so a pattern sees one literal.
            return ("host", (op.replace("total", "trunc"), a, b))
        if a[0] == "bounds" and b[0] in _NUMBERS and op in ("lt", "le", "gt", "ge"):
            return ("proves", (op, ("number", a[1]), b))
        if op in ("eq", "ne") and _is_type(a) and _is_type(b):
            # Their lane counts are not compared.
            same = ("and", ("holds", a, b), ("holds", b, a), MAYBE)
            return same if op == "eq" else ("not", same)
        return super().binary(op, a, b)

    def truth(self, term: Term) -> Term:
        return MAYBE if term[0] in ("info", "root") else super().truth(term)

    def member(self, owner: Term, name: str) -> Term | None:
        if owner == ROOT:
            if name in _OPERANDS:
                return ("child", _OPERANDS[name])
            return {"type": _ROOT_TYPE, "op": MAYBE, "lanes": _REPEATS}.get(name)
        match owner, name:
            case ("info", x), "bounds" | "alignment":
                return (name, x)
            case ("alignment", x), "modulus" | "remainder":
                return ("analysis", "coeff" if name == "modulus" else "base", x)
            case ("info" | "bounds", x), "min" | "max":
                return ("analysis", name, x)
            case ("info" | "bounds", _), "min_defined" | "max_defined":
                return MAYBE
        return None

    def method(self, owner: Term, name: str, node: Node) -> Term | None:
        arguments = self.arguments(node)
        if _is_type(owner):
            return _about_type(owner, name, arguments)
        if owner == ROOT and last_part(name) == "as":
            return ROOT
        if owner == SOME_TYPE and name == "bits":
            return MAYBE
        if name == "type":
            return (
                ("typeof", ("operand", owner[1]))
                if owner[0] == "child"
                else self._types.get(owner, ("typeof", owner))
            )
        if owner[0] == "bounds" and name == "contains" and len(arguments) == 1:
            return ("not", ("proves", ("ne", ("number", owner[1]), arguments[0])))
        return None

    def call(self, name: str, node: Node) -> Term | None:
        short = last_part(name)
        if short in self.functions and short.startswith("no_overflow"):
            return None
        if short == "mutate":
            return self._mutate(node)
        arguments = self.arguments(node)
        op = _CONSTRUCTORS.get(short)
        if op and len(arguments) == _ARITY.get(op, 2):
            return self.binary(op, *arguments) if op in _HOST_ARITHMETIC else (op, *arguments)
        if short in intrinsics.NAMES:
            return ("intrinsic", short, *arguments)
        return self._vector(short, arguments) or _predicate(short, arguments) or _typed(name, arguments)

    def _mutate(self, node: Node) -> Term:
        result = self.opaque(node)
        first, *rest = node.children[1:] or [node.children[0]]
        if (given := self.value(first))[0] == "child":
            self._types[result] = ("typeof", ("operand", given[1]))
        for argument in rest:
            if (argument.kind, argument.text) == ("unary", "&") and argument.children[0].kind == "name":
                self.names[argument.children[0].text] = ("info", result)
        return result

    def _vector(self, name: str, arguments: list[Term]) -> Term | None:
        if name in ("ramp", "broadcast"):
            needed = 3 if name == "ramp" else 2
            return (
                (name, *[*arguments, self.usual_lanes][:needed])
                if needed - 1 <= len(arguments) <= needed
                else None
            )
        if name in ("h_add", "h_mul", "h_min", "h_max", "h_and", "h_or") and 1 <= len(arguments) <= 2:
            return ("reduce", name[2:], *[*arguments, ("lanes", _ROOT_TYPE)][:2])
        return None


def _about_type(type: Term, name: str, arguments: list[Term]) -> Term | None:
    match name, *arguments:
        case (kind,) if kind in _KINDS:
            return ("is", _KINDS[kind], type)
        case ("bits" | "lanes",):
            return (name, type)
        case ("is_scalar",):
            return ("scalar", type)
        case ("is_vector",):
            return ("not", ("scalar", type))
        case ("min" | "max",):
            return ("host", ("limit", "lowest" if name == "min" else "highest", type))
        case ("widen" | "narrow",):
            return ("with", "bits", type, 2 if name == "widen" else 0.5)
        case ("with_code", ("code", kind)):
            return ("with", "kind", type, kind)
        case ("with_lanes", count):
            return ("with", "lanes", type, count)
        case ("element_of",):
            return ("with", "lanes", type, TRUE)
        case ("can_represent", ("bounds", x)):
            return ("proves", ("holds", type, x))
        case ("can_represent", other) if _is_type(other):
            return ("holds", type, other)
    return None


def _predicate(name: str, arguments: list[Term]) -> Term | None:
    match name, *arguments:
        case ("can_prove", condition, *_):
            return ("proves", condition)
        case ("is_const", x):
            return ("is constant", x)
        case ("is_const", x, value):
            return ("proves", ("eq", x, value))
        case ("is_max_value" | "is_min_value", x):
            return ("at limit", "highest" if name == "is_max_value" else "lowest", x)
        case ("is_int" | "is_uint" | "is_float", x, *sizes) if len(sizes) <= 2:
            type = ("typeof", x)
            tests = [
                ("eq", (query, type), size)
                for query, size in zip(("bits", "lanes"), sizes, strict=False)
                if size != FALSE
            ]
            return ("and", ("is", _KINDS[name], type), *tests)
        case ("is_scalar", x):
            return ("scalar", ("typeof", x))
        case ("lanes_of", x):
            return ("lanes", ("typeof", x))
        case ("may_simplify", type):
            return ("or", ("not", ("is", _KINDS["is_float"], type)), MAYBE)
        case ("constant_integer_bounds", x):
            return ("bounds", x)
    return None


def _typed(name: str, arguments: list[Term]) -> Term | None:
    short = last_part(name)
    match short, *arguments:
        case ("neg", x):
            return ("marked", "neg", ("not", x))
        case (mark, x) | ("intrin", ("enumerator", mark), x) if mark in _MARKS:
            return ("marked", mark, x)
        case ("Overflow",) | ("Indeterminate",):
            return ("overflow",)
        case ("const_true" | "const_false", *_):
            return TRUE if short == "const_true" else FALSE
        case ("make_zero" | "make_one", type):
            return ("cast", type, FALSE if short == "make_zero" else TRUE)
        case ("cast" | "make_const", type, x) if _is_type(type):
            return ("host", ("cast", type, x)) if x[0] == "host" and x[1][0] == "limit" else ("cast", type, x)
        case ("saturating_cast", type, x):
            return ("satcast", type, x)
        case (kind, ("lit", bits)) if kind in _TYPES:
            return ("type", _TYPES[kind], bits)
        case (kind, ("lit", bits), lanes) if kind in _TYPES:
            return ("with", "lanes", ("type", _TYPES[kind], bits), lanes)
        case (_, x) if found := re.fullmatch(
            r"(u?)int(8|16|32|64)(?:_t)?", template_argument(name) if short == "cast" else short
        ):
            return ("cast", ("type", found[1] or "i", int(found[2])), x)
    return None
