"""Spells an expression with LLVM's instructions."""

from ...ir.expr import COMPARISONS, Expr, apply, cast, literal, variable
from ...ir.rule import Unsupported
from ...ir.types import Type
from ...semantics.evaluate import evaluate
from ...semantics.poison import poison
from .terms import instruction, term_type
from .validation.syntax import BIT

LANE_NUMBER = Type("u", 32)
# S is `s` or `u`, as the operands are signed or not.
_ON_INTEGERS = {
    **{name: name for name in ("add", "sub", "mul", "and", "or", "shl")},
    **{"bitand": "and", "bitor": "or", "bitxor": "xor", "truncdiv": "Sdiv", "truncmod": "Srem"},
    **{op: f"icmp {'' if op in ('eq', 'ne') else 'S'}{op}" for op in COMPARISONS},
}
_ON_FLOATS = {
    **{name: f"f{name}" for name in ("add", "sub", "mul", "div", "neg")},
    **{op: f"fcmp {'u' if op == 'ne' else 'o'}{op}" for op in COMPARISONS},
}
_INTEGER_INTRINSICS = {
    "min": "Smin",
    "max": "Smax",
    "popcount": "ctpop",
    "abs": "abs",
    "clz": "ctlz",
    "ctz": "cttz",
}
_FLOAT_INTRINSICS = {"abs": "fabs", "floor": "floor", "sqrt": "sqrt", "fma": "fma"}
_ROTATES = {"ISD_ROTL": "fshl", "ISD_ROTR": "fshr"}


def lowered(root: Expr) -> Expr:
    """Its term, whose variables keep their names. Raises Unsupported."""
    return _Lowering().term(root)


def conversion(source: Type, target: Type) -> str:
    sign = "s" if (target if source.is_float else source).kind == "i" else "u"
    if source.is_float and target.is_float:
        if source.bits == target.bits:
            raise Unsupported(f"a cast from {source} to {target}")
        return "fpext" if source.bits < target.bits else "fptrunc"
    if source.is_float or target.is_float:
        return f"fpto{sign}i" if source.is_float else f"{sign}itofp"
    return "trunc" if source.bits > target.bits else "sext" if sign == "s" else "zext"


class _Lowering:
    def __init__(self) -> None:
        self._terms: dict[Expr, Expr] = {}

    def term(self, e: Expr) -> Expr:
        if e not in self._terms:
            self._terms[e] = self._value(e)
        return self._terms[e]

    def _emit(self, spelling: str, type: Type, *operands: Expr) -> Expr:
        return instruction(spelling, term_type(type), *map(self.term, operands))

    def _value(self, e: Expr) -> Expr:
        type, args = e.type, e.args
        match e.op:
            case "lit":
                return literal(e.value if type.is_float else term_type(type).wrap(e.value), term_type(type))
            case "broadcast" if args[0].op == "lit":
                return literal(self.term(args[0]).value, term_type(type))
            case "var":
                return variable(e.value, term_type(type))
            case "call":
                return self._call(e)
            case "require":
                return self.term(args[1])
            case "cast":
                return self._cast(type, args[0])
            case "float_bits" | "bits_float":
                return self._emit("bitcast", type, args[0])
            case "select":
                return self._emit("select", type, *args)
            case "not" | "bitnot":
                return self.term(apply("bitxor", *args, literal(type.wrap(-1), type)))
            case "neg" if type.wraps:
                return self.term(apply("sub", literal(0, type), *args))
            case "lane" if args[1].op == "lit":
                return self._emit("extractelement", type, args[0], literal(args[1].value, LANE_NUMBER))
            case "concat" | "broadcast" | "ramp" if not args[0].type.lanes:
                return self._vector(e)
        return self._lane_wise(e)

    def _cast(self, type: Type, x: Expr) -> Expr:
        if type.kind == "bool":
            return self.term(apply("ne", x, literal(0, x.type)))
        if x.op == "lit" and (value := evaluate(cast(type, x), {})) is not None:
            return self.term(literal(value, type))
        if term_type(type) == term_type(x.type):
            return self.term(x)
        return self._emit(conversion(x.type, type), type, x)

    def _vector(self, e: Expr) -> Expr:
        vector, first = poison(term_type(e.type)), e.args[0]
        for k in range(e.type.lane_count.factor):
            lane = e.args[k] if e.op == "concat" else first
            if e.op == "ramp" and k:
                lane = apply("add", first, apply("mul", literal(k, first.type), e.args[1]))
            vector = instruction(
                "insertelement", vector.type, vector, self.term(lane), literal(k, LANE_NUMBER)
            )
        return vector

    def _call(self, e: Expr) -> Expr:
        body, *args = e.args
        if e.value in _ROTATES:
            return self._emit(f"@{_ROTATES[e.value]}", e.type, args[0], args[0], cast(args[0].type, args[1]))
        if e.value.startswith("int_nvvm_"):
            return self._emit("@" + e.value.removeprefix("int_").replace("_", "."), e.type, *args)
        if e.value == "ptx_prmt":
            # Its definition, written out, would not come back to the PRMT node.
            return self._emit("@nvvm.prmt", e.type, *args)
        return self.term(body)

    def _lane_wise(self, e: Expr) -> Expr:
        type = e.args[0].type
        sign = "s" if type.kind == "i" else "u"
        instructions = (
            _ON_FLOATS if type.is_float else {**_ON_INTEGERS, "shr": "ashr" if sign == "s" else "lshr"}
        )
        if e.op in instructions:
            return self._emit(instructions[e.op].replace("S", sign), e.type, *e.args)
        if e.op == "abs" and type.kind == "u":
            return self.term(e.args[0])
        name = (_FLOAT_INTRINSICS if type.is_float else _INTEGER_INTRINSICS).get(e.op)
        if name is None:
            raise Unsupported(f"`{e.op}` of {type}")
        # These ask whether their extreme operand is poison.
        flag = [literal(0, BIT)] if name in ("abs", "ctlz", "cttz") else []
        return self._emit(f"@{name.replace('S', sign)}", e.type, *e.args, *flag)
