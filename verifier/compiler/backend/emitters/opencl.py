"""Prints OpenCL C."""

import math
import re
from collections.abc import Sequence

from ....ir.expr import Expr, nodes
from ....ir.types import Type
from ..program import INSTRUCTION, SelectedProgram, Word, is_half, is_machine_type, whole_vector
from . import c_syntax, opencl_halves
from .c_syntax import Statements

_LANE_COUNTS = (1, 2, 3, 4, 8, 16)
_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_DOUBLES = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable"
_NO_FUSING = "// Build with -cl-fp32-correctly-rounded-divide-sqrt.\n#pragma OPENCL FP_CONTRACT OFF"

_ON_BOTH = {"add": "+", "sub": "-", "div": "/", "rem": "%", **c_syntax.BITWISE_SYMBOLS}
_WITH_VECTOR_FORM = {"mul": "*", "shl": "<<", "shr": ">>", "logical_and": "&&", "logical_or": "||"}
_INFIX = {
    **_ON_BOTH,
    **{f"{v}{name}": symbol for name, symbol in _WITH_VECTOR_FORM.items() for v in ("", "v")},
    **{f"{v}{name}": symbol for name, symbol in c_syntax.COMPARISON_SYMBOLS.items() for v in ("", "v")},
    **{f"v{name}_float": symbol for name, symbol in c_syntax.COMPARISON_SYMBOLS.items()},
    **{"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"},
}
_FUNCTIONS = {
    1: "abs clz popcount any all fabs floor sqrt",
    2: "abs_diff add_sat sub_sat hadd rhadd min max mul_hi mul24 rotate upsample",
    3: "select bitselect clamp mad_hi mad_sat mad24 fma",
}
# By the name of a `def`, less its `cl_`. The assignment of a scalar result converts it back to its type.
TEMPLATES = {
    **{name: f"{{0}} {symbol} {{1}}" for name, symbol in _INFIX.items()},
    **{
        name: f"{name}({', '.join(f'{{{k}}}' for k in range(count))})"
        for count, names in _FUNCTIONS.items()
        for name in names.split()
    },
    **{"neg": "-{0}", "fneg": "-{0}", "not": "~{0}", "logical_not": "!{0}", "vlogical_not": "!{0}"},
    "vselect": "select({0}, {1}, {2})",
    "conditional": "{0} ? {1} : {2}",
    **dict.fromkeys(("bool", "int", "mask", "bools"), "{0}"),
}


def type_name(type: Type) -> str:
    count = type.lane_count.factor
    if type.kind == "bool":
        return f"char{count}" if type.lanes else "bool"
    if is_half(type):
        return "ushort"
    name = c_syntax.c_type(type) if type.is_float else "u" * (type.kind == "u") + _INTEGERS[type.bits]
    return f"{name}{count}" if type.lanes else name


def _template(e: Expr) -> str | None:
    if e.value.startswith("convert_"):
        return f"convert_{type_name(e.type)}{'_sat' * e.value.endswith('_sat')}({{0}})"
    return TEMPLATES.get(e.value.removeprefix("cl_"))


def lacks(call: Expr) -> bool:
    vectors = [e.type for e in call.args if e.type.lanes]
    return any(type.lane_count.factor not in _LANE_COUNTS[1:] or is_half(type) for type in vectors)


def prints(call: Expr) -> bool:
    types = [e.type for e in call.args]
    is_held = all(is_machine_type(type.element) for type in types)
    # A vector of bool is held as a mask of 0 and -1, which only these keep so.
    keeps_masks = call.value in ("cl_mask", "cl_and", "cl_or", "cl_xor")
    takes_mask = any(type.kind == "bool" and type.lanes for type in types[1:])
    return is_held and _template(call) is not None and (keeps_masks or not takes_mask)


def _literal(e: Expr) -> str:
    if e.type.kind == "bool":
        return str(e.value).lower()
    if e.type.is_float:
        special = "NAN" if math.isnan(e.value) else "INFINITY" if e.value > 0 else "-INFINITY"
        return c_syntax.float_literal(e.value, e.type) or f"({type_name(e.type)}){special}"
    # The built-ins are overloaded, so a literal needs its exact type.
    return f"({type_name(e.type)})" * (e.type.bits < 32) + c_syntax.integer_literal(e.value, e.type, "l")


class _Body(Statements):
    def __init__(self, program: SelectedProgram) -> None:
        super().__init__(program, type_name)
        self._values: dict[Expr, str] = {}

    def value(self, e: Expr) -> str:
        """A scalar input is loaded where it is first used, since it may be loaded only within its vector."""
        if e not in self._values:
            text = _literal(e) if e.op == "lit" else self._expression(e)
            is_plain = e.op in ("lit", "lane") or (e.args and e.type.lanes and re.fullmatch(r"t\d+", text))
            self._values[e] = text if is_plain else self.define(e.type, text)
        return self._values[e]

    def _expression(self, e: Expr) -> str:
        if e.op == "var":
            return self.place(self.program.words[e.value])
        if e.op == "concat":
            return self._vector(e)
        if e.op == "lane":
            lane = f"{self.value(e.args[0])}.s{e.args[1].value:x}"
            return f"(bool){lane}" if e.type.kind == "bool" else lane
        operands = [self.value(arg) for arg in e.args]
        if e.op == INSTRUCTION:
            if any(is_half(part.type) for part in (e, *e.args)):
                return opencl_halves.through_float(e, str(_template(e)), operands)
            return str(_template(e)).format(*operands)
        return operands[0] if e.type.bits == 16 else f"as_{type_name(e.type)}({operands[0]})"

    def _vector(self, e: Expr) -> str:
        if buffer := self.program.whole_row(e):
            return f"vload{len(e.args)}(i, {self.program.parameter(buffer)})"
        lanes = [self.value(lane) for lane in (e.args if len(set(e.args)) > 1 else e.args[:1])]
        if e.type.kind == "bool":
            lanes = [f"(char)({lane} ? -1 : 0)" for lane in lanes]
        return f"({type_name(e.type)})({', '.join(lanes)})"


def emit(program: SelectedProgram) -> tuple[Sequence[str], str]:
    body, ordered = _Body(program), nodes(*program.results)
    for e in ordered:
        if e.op == INSTRUCTION:
            body.value(e)
    if vector := whole_vector(program.results):
        stores = [f"vstore{len(program.results)}({body.value(vector)}, i, out);"]
    else:
        stores = [
            f"{body.place(Word(program.output, k))} = {body.value(e)};" for k, e in enumerate(program.results)
        ]
    types = {e.type.element for e in ordered} | {buffer.stored for buffer in program.inputs}
    prelude = [_DOUBLES] * (Type("f", 64) in types) + [_NO_FUSING] * any(type.is_float for type in types)
    prelude += [opencl_halves.FUNCTIONS] * any(map(is_half, types))
    start = ["size_t i = get_global_id(0);", "if (i >= count) return;"]
    return prelude, body.function("__kernel void", [*start, *body.lines, *stores], "__global ")
