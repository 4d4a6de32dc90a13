"""Writes trials as kernels in LLVM IR."""

import re
import struct
from collections.abc import Mapping

from ...ir.expr import COMPARISONS, Expr, apply, cast, literal
from ...ir.rule import Unsupported
from ...ir.types import Type
from ...replay.trials.generated import stored_type
from ...replay.trials.trial import Trial
from ...semantics.evaluate import evaluate
from .validation.module import renamed

_FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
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


def module_text(trials: Mapping[str, Trial], target: str = "ptx") -> str:
    """A function for each name. It takes a buffer for each variable, and then one for the result.

    A trial that brings its own source keeps that.
    """
    convention, pointer = ("ptx_kernel ", "ptr addrspace(1)") if target == "ptx" else ("", "ptr")
    declarations: dict[str, None] = {}
    lines = []
    for name, trial in trials.items():
        if trial.source:
            declared, definition = renamed(trial.source, name)
            lines += [definition, ""]
            declarations |= dict.fromkeys(declared)
            continue
        writer = _Writer(trial.variables, pointer)
        body = [*writer.body(cast(stored_type(trial.expr.type), trial.expr)), "ret void"]
        parameters = [*(f"%in{k}" for k in range(len(trial.variables))), "%out"]
        header = f"define {convention}void @{name}({', '.join(f'{pointer} {p}' for p in parameters)}) {{"
        lines += [header, *(f"  {line}" for line in body), "}", ""]
        declarations |= writer.declarations
    if target != "ptx" and (foreign := next((line for line in declarations if "@llvm.nvvm." in line), None)):
        raise Unsupported(f"`{foreign}` for {target}")
    # Two functions may spell the declaration of one name differently.
    once = {re.split(r"[(=]", line[line.find("@") + 1 :])[0]: line for line in declarations}
    return "\n".join([*once.values(), *lines])


def _type(type: Type) -> str:
    if type.kind in ("int", "real"):
        raise Unsupported(f"the type {type}")
    element = _FLOATS.get(str(type.element), f"i{type.bits}")
    return f"<{type.lanes} x {element}>" if type.lanes else element


def _conversion(source: Type, target: Type) -> str:
    sign = "s" if (target if source.is_float else source).kind == "i" else "u"
    if source.is_float and target.is_float:
        if source.bits == target.bits:
            raise Unsupported(f"a cast from {source} to {target}")
        return "fpext" if source.bits < target.bits else "fptrunc"
    if source.is_float or target.is_float:
        return f"fpto{sign}i" if source.is_float else f"{sign}itofp"
    return "trunc" if source.bits > target.bits else "sext" if sign == "s" else "zext"


class _Writer:
    def __init__(self, inputs: list[Expr], pointer: str) -> None:
        self._inputs, self._pointer = inputs, pointer
        self._lines: list[str] = []
        self._names: dict[Expr, str] = {}
        self.declarations: dict[str, None] = {}

    def body(self, result: Expr) -> list[str]:
        self._lines.append(f"store {self._typed(result)}, {self._memory(result.type, '%out')}")
        return self._lines

    def _memory(self, type: Type, name: str) -> str:
        return f"{self._pointer} {name}, align {type.bits // 8}"

    def _emit(self, text: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {text}")
        return name

    def _typed(self, *operands: Expr) -> str:
        return ", ".join(f"{_type(e.type)} {self._name(e)}" for e in operands)

    def _name(self, e: Expr) -> str:
        if e not in self._names:
            self._names[e] = self._value(e)
        return self._names[e]

    def _value(self, e: Expr) -> str:
        type, args = e.type, e.args
        match e.op:
            case "lit" if type.lanes:
                return f"<{', '.join([self._typed(literal(e.value, type.element))] * type.lanes.factor)}>"
            case "lit" if type.is_float:
                return f"0x{struct.pack('>d', e.value).hex().upper()}"
            case "lit":
                return str(Type("i", type.bits).wrap(e.value))
            case "var":
                return self._load(e)
            case "call":
                return self._call(e)
            case "require":
                return self._name(args[1])
            case "cast":
                return self._cast(type, args[0])
            case "float_bits" | "bits_float":
                return self._emit(f"bitcast {self._typed(args[0])} to {_type(type)}")
            case "select":
                return self._emit(f"select {self._typed(*args)}")
            case "not" | "bitnot":
                return self._name(apply("bitxor", *args, literal(type.wrap(-1), type)))
            case "neg" if type.wraps:
                return self._name(apply("sub", literal(0, type), *args))
            case "lane" if args[1].op == "lit":
                return self._emit(f"extractelement {self._typed(args[0])}, i32 {args[1].value}")
            case "concat" | "broadcast" | "ramp" if not args[0].type.lanes:
                return self._vector(e)
        return self._lane_wise(e)

    def _load(self, v: Expr) -> str:
        # Volatile, or llc would load only the bits that are used, and so hide a pattern's fault.
        stored = stored_type(v.type).with_lanes(v.type.lanes)
        name = self._emit(
            f"load volatile {_type(stored)}, {self._memory(stored, f'%in{self._inputs.index(v)}')}"
        )
        return name if stored == v.type else self._emit(f"trunc {_type(stored)} {name} to {_type(v.type)}")

    def _cast(self, type: Type, x: Expr) -> str:
        if type.kind == "bool":
            return self._name(apply("ne", x, literal(0, x.type)))
        if x.op == "lit" and (value := evaluate(cast(type, x), {})) is not None:
            return self._name(literal(value, type))
        if _type(type) == _type(x.type):
            return self._name(x)
        return self._emit(f"{_conversion(x.type, type)} {self._typed(x)} to {_type(type)}")

    def _vector(self, e: Expr) -> str:
        name, first = "poison", e.args[0]
        for k in range(e.type.lane_count.factor):
            lane = e.args[k] if e.op == "concat" else first
            if e.op == "ramp" and k:
                lane = apply("add", first, apply("mul", literal(k, first.type), e.args[1]))
            name = self._emit(f"insertelement {_type(e.type)} {name}, {self._typed(lane)}, i32 {k}")
        return name

    def _call(self, e: Expr) -> str:
        body, *args = e.args
        if e.value in _ROTATES:
            return self._intrinsic(_ROTATES[e.value], args[0], args[0], cast(args[0].type, args[1]))
        if e.value.startswith("int_nvvm_"):
            return self._invoke(e.value.removeprefix("int_").replace("_", "."), e.type, args)
        if e.value == "ptx_prmt":
            # Its definition, written out, would not come back to the PRMT node.
            return self._invoke("nvvm.prmt", e.type, args)
        return self._name(body)

    def _intrinsic(self, name: str, *args: Expr) -> str:
        type = args[0].type
        element = str(type.element) if type.is_float else f"i{type.bits}"
        return self._invoke(f"{name}.{f'v{type.lanes}' if type.lanes else ''}{element}", type, list(args))

    def _invoke(self, name: str, type: Type, args: list[Expr]) -> str:
        self.declarations[f"declare {_type(type)} @llvm.{name}({', '.join(_type(a.type) for a in args)})"] = (
            None
        )
        return self._emit(f"call {_type(type)} @llvm.{name}({self._typed(*args)})")

    def _lane_wise(self, e: Expr) -> str:
        first, *rest = e.args
        type = first.type
        sign = "s" if type.kind == "i" else "u"
        instructions = (
            _ON_FLOATS if type.is_float else {**_ON_INTEGERS, "shr": "ashr" if sign == "s" else "lshr"}
        )
        if e.op in instructions:
            operands = ", ".join([self._typed(first), *map(self._name, rest)])
            return self._emit(f"{instructions[e.op].replace('S', sign)} {operands}")
        if e.op == "abs" and type.kind == "u":
            return self._name(first)
        name = (_FLOAT_INTRINSICS if type.is_float else _INTEGER_INTRINSICS).get(e.op)
        if name is None:
            raise Unsupported(f"`{e.op}` of {type}")
        # These ask whether their extreme operand is poison.
        flag = [literal(0, Type("u", 1))] if name in ("abs", "ctlz", "cttz") else []
        return self._intrinsic(name.replace("S", sign), *e.args, *flag)
