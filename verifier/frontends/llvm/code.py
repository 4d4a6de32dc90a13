"""Gives a meaning to the C++ of predicates and transforms."""

from typing import Any, NamedTuple

from verifier.frontends.cpp.statements import Parser
from verifier.frontends.cpp.syntax import Node, last_part, number_value
from verifier.frontends.cpp.tokens import tokenize
from verifier.frontends.llvm.choices import Choices
from verifier.frontends.llvm.conditions import comparison_mode, is_signed
from verifier.frontends.llvm.constants import APFloat, APInt, binary, method, unary
from verifier.frontends.llvm.inference import value_type
from verifier.frontends.ptx.values import lanes
from verifier.ir.expr import Expr, all_of, apply, cast, literal
from verifier.ir.rule import Unsupported
from verifier.ir.types import BOOL, Type

_I32, _I64 = Type("i", 32), Type("i", 64)
_C_TYPES = {
    "bool": BOOL,
    "int": _I32,
    "unsigned": Type("u", 32),
    "unsigned int": Type("u", 32),
    "float": Type("f", 32),
    "double": Type("f", 64),
    **{f"{kind.strip('i')}int{bits}_t": Type(kind, bits) for kind in "iu" for bits in (32, 64)},
}
_SEMANTICS = {"IEEEhalf": "f16", "BFloat": "bf16", "IEEEsingle": "f32", "IEEEdouble": "f64"}
# What holds of a node or of the compilation, whatever the values.
_CIRCUMSTANCES = ("hasOneUse", "allowFMA", "hasAllowContract")
_NO_NANS = ("hasNoNaNs", "NoNaNsFPMath")
_NO_SIGNED_ZEROS = ("hasNoSignedZeros", "NoSignedZerosFPMath")


class Subject(NamedTuple):
    """The node `N` that the code is about. Its value is an expression or a condition code."""

    value: Expr | str
    is_constant: bool = False
    operands: tuple[Expr, ...] = ()


class Code:
    def __init__(self, subject: Subject, choices: Choices) -> None:
        self.subject = subject
        self.choices = choices
        # Where one of these holds, the sign of a zero result does not matter.
        self.ignores_zero_sign: list[Expr] = []
        self._names: dict[str, Any] = {"N": subject}
        self._text = ""

    def predicate(self, text: str, immediate: str) -> Expr:
        """`immediate` is the C++ type of `Imm`, if the code has it."""
        if immediate:
            constant = self._constant()
            self._names["Imm"] = method(constant, "getSExtValue") if immediate == "int64_t" else constant
        return cast(BOOL, self._run(text))

    def transform(self, text: str) -> Expr:
        return self._run(text)

    def _run(self, text: str) -> Expr:
        self._text = f"{{{text}\n}}"
        tokens = tokenize(self._text)
        parser = Parser(tokens)
        if parser.partners.get(0) != len(tokens) - 1:
            raise Unsupported(f"the C++ `{' '.join(text.split())}`")
        for statement in parser.block().children:
            if statement.kind == "return" and statement.children:
                return self._scalar(statement.children[0])
            if statement.kind == "declaration" and all(name.children for name in statement.children):
                for name in statement.children:
                    self._names[name.text] = self._converted(statement.text, name.children[0])
            elif [(part.kind, part.text) for part in statement.walk()][1:] != [
                ("cast", "void"),
                ("name", "N"),
            ]:
                raise self._unsupported(statement)
        raise Unsupported("C++ that returns nothing")

    def _unsupported(self, node: Node) -> Unsupported:
        return Unsupported(f"the C++ `{' '.join(self._text[node.offset : node.end].split())}`")

    def _scalar(self, node: Node) -> Expr:
        value = self._value(node)
        if not isinstance(value, Expr):
            raise self._unsupported(node)
        return value

    def _converted(self, type_name: str, node: Node) -> Any:
        if type_name in _C_TYPES:
            return cast(_C_TYPES[type_name], self._scalar(node))
        value = self._value(node)
        if last_part(type_name) not in ("auto", type(value).__name__):
            raise self._unsupported(node)
        return value

    def _value(self, node: Node) -> Any:
        value = self._compute(node)
        if value is None:
            raise self._unsupported(node)
        return value

    def _compute(self, node: Node) -> Any:
        parts = node.children
        match node.kind:
            case "number":
                return _number(node.text)
            case "name" if node.text in ("true", "false"):
                return literal(node.text == "true", BOOL)
            case "name":
                return self._names.get(node.text)
            case "cast":
                return self._converted(node.text, parts[0])
            case "unary" if node.text in ("&", "*"):
                return self._value(parts[0])
            case "unary":
                return unary(node.text, self._value(parts[0]))
            case "binary" if _callee(parts[0]) == "getDivF32Level":
                return self._circumstance(self._text[node.offset : node.end])
            case "binary":
                return binary(node.text, self._value(parts[0]), self._value(parts[1]))
            case "chain":
                first, *rest = (cast(BOOL, self._scalar(part)) for part in parts)
                for other in rest:
                    first = apply("and" if node.text == "&&" else "or", first, other)
                return first
            case "ternary":
                return self._ternary(*map(self._scalar, parts))
            case "braces" if last_part(node.text) == "APInt":
                return self._function("APInt", parts)
            case "member":
                return self._flag(node.text)
            case "call":
                return self._call(parts[0], parts[1:])
        return None

    def _ternary(self, condition: Expr, a: Expr, b: Expr) -> Expr | None:
        return apply("select", cast(BOOL, condition), a, b) if a.type == b.type else None

    def _circumstance(self, name: str) -> Expr:
        return self.choices.unknown(name, BOOL)

    def _flag(self, name: str) -> Expr | None:
        value = self.subject.value
        if name in _CIRCUMSTANCES:
            return self._circumstance(name)
        if name in _NO_NANS and isinstance(value, Expr):
            values = [x for v in (value, *self.subject.operands) for x in (lanes(v) if v.type.lanes else [v])]
            return all_of([self._circumstance(name), *(apply("eq", x, x) for x in values)])
        if name in _NO_SIGNED_ZEROS:
            self.ignores_zero_sign.append(self._circumstance(name))
            return self.ignores_zero_sign[-1]
        return None

    def _constant(self) -> APInt | APFloat:
        value = self.subject.value
        if not self.subject.is_constant or not isinstance(value, Expr):
            raise Unsupported("C++ that takes the value of a node that is not a constant")
        return APFloat(value) if value.type.is_float else APInt(value)

    def _call(self, callee: Node, arguments: tuple[Node, ...]) -> Any:
        name = last_part(callee.text)
        receiver = callee.children[0] if callee.kind == "member" else None
        if receiver is None or receiver.text == "CurDAG":
            return self._function(name, arguments)
        if [part.text for part in receiver.walk()] == ["", "getFlags", "N"]:
            return self._flag(name)
        target = self._value(receiver)
        if not isinstance(target, Subject):
            return method(target, name, *map(self._value, arguments))
        if name == "get" and isinstance(target.value, str):
            return target.value
        if name in ("getAPIntValue", "getValueAPF"):
            return self._constant()
        return self._flag(name) or method(self._constant(), name, *map(self._value, arguments))

    def _function(self, name: str, arguments: tuple[Node, ...]) -> Any:
        if name in _SEMANTICS:
            return value_type(_SEMANTICS[name])
        if name == "useF32FTZ":
            return literal(self.choices.flushes_to_zero(), BOOL)
        if not arguments:
            return self._flag(name)
        first = self._value(arguments[0])
        match name, first, arguments[1:]:
            case "getTargetConstant" | "getSignedTargetConstant", Expr() | APInt(), (_, Node("name", text)):
                type = value_type(last_part(text))
                return cast(type, first.bits if isinstance(first, APInt) else first) if type.wraps else None
            case "getTargetConstantFP", APFloat(), (_, Node("name", text)):
                return first.value if first.value.type == value_type(last_part(text)) else None
            case "getI32Imm", Expr(), (_,):
                return cast(Type("u", 32), first)
            case "APInt", Expr(op="lit"), (value,):
                return (
                    APInt(cast(Type("u", first.value), self._scalar(value)))
                    if 0 < first.value <= 128
                    else None
                )
            case "isSignedIntSetCC", str(), ():
                return literal(is_signed(first), BOOL)
            case "getPTXCmpMode", Subject(str() as condition), ():
                return literal(comparison_mode(condition), Type("u", 32))
        return None


def _callee(node: Node) -> str:
    return node.children[0].text if node.kind == "call" else ""


def _number(text: str) -> Expr | None:
    value, lower = number_value(text), text.lower()
    if isinstance(value, float):
        double = literal(value, _C_TYPES["double"])
        return cast(_C_TYPES["float"], double) if lower.endswith("f") else double
    if value is None:
        return None
    # The first of these that holds it. Only a decimal stays signed.
    kinds = "u" if "u" in lower else "iu" if lower.startswith("0") else "i"
    types = [Type(kind, bits) for bits in ((64,) if "l" in lower else (32, 64)) for kind in kinds]
    return next((literal(value, type) for type in types if value <= type.highest), None)
