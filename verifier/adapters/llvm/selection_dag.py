"""What the C++ of a predicate or a transform can see: its node, the DAG and the options."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from ...ir.expr import Expr, all_of, apply, cast, literal
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...readers.cpp.library import Call, Fit, Library
from ...readers.cpp.scalars import U32, U64
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.values import CType, Pointer, Value, concrete, constant
from ...readers.machines.ptx.values import lanes
from .conditions import comparison_mode, is_signed
from .constants import APFloat, APInt, is_integer, method, operator
from .inference import value_type
from .modes import Modes

_SEMANTICS = {"IEEEhalf": "f16", "BFloat": "bf16", "IEEEsingle": "f32", "IEEEdouble": "f64"}
_MAX_APINT_BITS = 128


class MatchedNode(NamedTuple):
    """The node `N` that the code is about. Its value is an expression or a condition code."""

    value: Expr | str
    is_constant: bool = False
    operands: tuple[Expr, ...] = ()


class TargetConstant(NamedTuple):
    """The SDValue that a transform returns."""

    value: Expr


class _Object(Enum):
    """One that has no value of its own."""

    DAG = "CurDAG"
    MACHINE = "TM"
    OPTIONS = "Options"
    FLAGS = "getFlags"
    PLACE = "SDLoc"
    DIVISION = "getDivF32Level"


class _Enumerator(NamedTuple):
    name: str


_CLASSES: dict[str, object] = {"APInt": APInt, "APFloat": APFloat, "SDValue": TargetConstant}
_OBJECTS = {"SDLoc": _Object.PLACE, "SDNodeFlags": _Object.FLAGS}


class SelectionDag(Library):
    def __init__(self, subject: MatchedNode, modes: Modes) -> None:
        self.subject, self._modes = subject, modes
        # Where one of these holds, the sign of a zero result does not matter.
        self.ignores_zero_sign: list[Expr] = []

    def constant(self) -> APInt | APFloat:
        value = self.subject.value
        if not self.subject.is_constant or not isinstance(value, Expr):
            raise Unsupported("C++ that takes the value of a node that is not a constant")
        return APFloat(value) if value.type.is_float else APInt(value)

    def owns(self, type: TypeName) -> bool:
        return type.name in _CLASSES or type.name in _OBJECTS

    def undeclared(self, name: TypeName, node: Node) -> Value:
        match name.parts:
            case ("CurDAG",):
                return Pointer(constant(_Object.DAG))
            case ("TM",):
                return _Object.MACHINE
            case (*_, "MVT", type):
                return value_type(type)
            case (*_, "DivPrecisionLevel", level):
                return _Enumerator(level)
        return None

    def fit(self, type: CType, value: Value) -> Fit | None:
        is_own = _CLASSES.get(type.name) is value.__class__ or _OBJECTS.get(type.name, Fit) is value
        return Fit.EXACT if is_own and not type.pointers else None

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        return value if self.fit(type, value) is Fit.EXACT else None

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        match type.name, values:
            case "SDLoc", _:
                return _Object.PLACE
            case "APInt", [width, x] if is_integer(x) and 0 < (concrete(width) or 0) <= _MAX_APINT_BITS:
                return APInt(cast(Type("u", width.value), cast(U64, x) if width.value > 64 else x))
        return self.convert(type, values[0], node) if len(values) == 1 else None

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        if values[0] is _Object.DIVISION and symbol in ("==", "!="):
            return self._circumstance(str(node))
        return operator(symbol, values)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        if owner is _Object.MACHINE and name == "Options":
            return _Object.OPTIONS
        return self._flag(name) if owner is _Object.OPTIONS else None

    def primitive(self, call: Call) -> Value:
        owner, name, values = call.owner, call.name, call.values
        if owner is None:
            return _fits(name, *call.arguments, *values) or self._function(name, values)
        if owner is _Object.DAG:
            return _target_constant(name, values)
        if owner is _Object.FLAGS:
            return None if values else self._flag(name)
        return self._of_node(name, values) if owner is self.subject else method(owner, name, *values)

    def _circumstance(self, name: str) -> Expr:
        """What holds of a node or of the compilation, whatever the values."""
        return self._modes.unknown(name, BOOL)

    def _flag(self, name: str) -> Expr | None:
        value = self.subject.value
        if name == "hasAllowContract":
            return self._circumstance(name)
        if name in ("hasNoNaNs", "NoNaNsFPMath") and isinstance(value, Expr):
            values = [x for v in (value, *self.subject.operands) for x in (lanes(v) if v.type.lanes else [v])]
            return all_of([self._circumstance(name), *(apply("eq", x, x) for x in values)])
        if name in ("hasNoSignedZeros", "NoSignedZerosFPMath"):
            self.ignores_zero_sign.append(self._circumstance(name))
            return self.ignores_zero_sign[-1]
        return None

    def _of_node(self, name: str, values: Sequence[Value]) -> Value:
        match name, values:
            case "get", [] if isinstance(self.subject.value, str):
                return _Enumerator(self.subject.value)
            case "getFlags", []:
                return _Object.FLAGS
            case "hasOneUse", []:
                return self._circumstance(name)
            case "getAPIntValue" | "getValueAPF", []:
                return self.constant()
        return method(self.constant(), name, *values)

    def _function(self, name: str, values: Sequence[Value]) -> Value:
        match name, values:
            case _, [] if name in _SEMANTICS:
                return value_type(_SEMANTICS[name])
            case "useF32FTZ", []:
                return literal(self._modes.flushes_to_zero(), BOOL)
            case "allowFMA", []:
                return self._circumstance(name)
            case "getDivF32Level", _:
                return _Object.DIVISION
            case "getI32Imm", [x, _Object.PLACE] if is_integer(x):
                return TargetConstant(cast(U32, x))
            case "isSignedIntSetCC", [_Enumerator(condition)]:
                return literal(is_signed(condition), BOOL)
            case "getPTXCmpMode", [MatchedNode(str() as condition)]:
                return TargetConstant(literal(comparison_mode(condition), U32))
        return None


def _fits(name: str, *arguments: Value) -> Value:
    """`isInt<N>(x)` and `isIntN(N, x)`, and their unsigned forms. Each takes `x` at 64 bits."""
    match name.removesuffix("N"), arguments:
        case "isInt" | "isUInt" as test, [Expr() as width, Expr() as x] if is_integer(x):
            return method(APInt(cast(U64, x)), "isSignedIntN" if test == "isInt" else "isIntN", width)
    return None


def _target_constant(name: str, values: Sequence[Value]) -> TargetConstant | None:
    match name, values:
        case "getTargetConstant" | "getSignedTargetConstant", [x, _Object.PLACE, Type(wraps=True) as type]:
            if isinstance(x, APInt):
                return TargetConstant(cast(type, x.bits))
            return TargetConstant(cast(type, x)) if is_integer(x) else None
        case "getTargetConstantFP", [APFloat(x), _Object.PLACE, type] if x.type == type:
            return TargetConstant(x)
    return None
