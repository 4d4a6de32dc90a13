"""Prints the model of a Vision operation as a portable C function, from its `def`."""

from functools import cache
from typing import NamedTuple

from ....ir.expr import Expr, nodes, variable
from ....ir.types import INT, Type
from ....readers.definitions import call_definition, instruction_set
from ....semantics import derived
from ....semantics.scalarize import Index, Scalarizer
from ..program import holder
from . import c_syntax
from .c_syntax import c_type, indented

_I64 = Type("i", 64)
_WRAPPING = "(unsigned long long)"
# Every value is a long long. Only lane numbers, which are not negative, meet floordiv and floormod.
_EXACT = {
    **{op: f"{{0}} {symbol} {{1}}" for op, symbol in c_syntax.COMPARISON_SYMBOLS.items()},
    **{f"bit{op}": f"{{0}} {symbol} {{1}}" for op, symbol in c_syntax.BITWISE_SYMBOLS.items()},
    **{"and": "{0} && {1}", "or": "{0} || {1}", "not": "!{0}", "select": "{0} ? {1} : {2}", "require": "{1}"},
    **{"min": "{0} < {1} ? {0} : {1}", "max": "{0} > {1} ? {0} : {1}", "shr": "{0} >> ({1} & 63)"},
    **{"floordiv": "{0} / {1}", "floormod": "{0} % {1}", "truncdiv": "{0} / {1}", "truncmod": "{0} % {1}"},
}
_TO_BE_WRAPPED = {
    **{op: f"{_WRAPPING}{{0}} {symbol} {{1}}" for op, symbol in {"add": "+", "sub": "-", "mul": "*"}.items()},
    **{"neg": f"-{_WRAPPING}{{0}}", "abs": f"{{0}} < 0 ? -{_WRAPPING}{{0}} : {{0}}", "bitnot": "~{0}"},
    **{"shl": f"{_WRAPPING}{{0}} << ({{1}} & 63)", "cast": "{0}"},
}
_HELPERS = """#define WRAP_I(bits, x) ((long long)((unsigned long long)(x) << (64 - bits)) >> (64 - bits))
#define WRAP_U(bits, x) ((long long)((unsigned long long)(x) << (64 - bits) >> (64 - bits)))"""


class VectorFunction(NamedTuple):
    """A function that writes the lanes of its result through its first parameter."""

    name: str
    prelude: tuple[str, ...]


class _Lanes(Scalarizer):
    def _read(self, vector: Expr, index: Expr) -> Expr:
        return derived.lane(variable(vector.value, vector.type.element), index)


def _statement(e: Expr, operands: list[str]) -> str:
    if e.op == "lane":
        return f"{operands[0]}[{operands[1]}]"
    if e.op in _EXACT:
        return _EXACT[e.op].format(*operands)
    text = _TO_BE_WRAPPED[e.op].format(*operands)
    if e.type.kind == "bool":
        return f"{text} != 0"
    return f"WRAP_{e.type.kind.upper()}({e.type.bits}, {text})" if 0 < e.type.bits < 64 else text


def _is_printable(e: Expr) -> bool:
    fits = e.type.kind in ("bool", "int") or (e.type.wraps and e.type.bits <= 63 + (e.type.kind == "i"))
    return fits and (e.op in ("var", "lit", "lane") or e.op in _EXACT or e.op in _TO_BE_WRAPPED)


@cache
def model(name: str, operand_types: tuple[Type, ...]) -> VectorFunction | None:
    """None for a `def` that is no Vision operation, or that needs floats or more than 64 bits."""
    if not name.startswith("IVP_"):
        return None
    declared = instruction_set("xtensa").definitions[name][0].parameters
    operands = [variable(f"{p.name.text}_", type) for p, type in zip(declared, operand_types, strict=True)]
    call = call_definition("xtensa", name, *operands)
    ordered = nodes(_Lanes().lane(call, Index(variable("k", INT), call.type.lanes)))
    if not all(map(_is_printable, ordered)):
        return None
    sizes = {operand.value: operand.type.lane_count.factor for operand in operands}
    values, lines = dict[Expr, str](), list[str]()
    for e in ordered:
        if not e.args:
            values[e] = e.value if e.op == "var" else c_syntax.integer_literal(int(e.value), _I64)
            continue
        texts = [values[arg] for arg in e.args]
        if e.op == "lane" and e.args[1].args:
            # A `select` between two vectors reads both, so a computed lane number may be outside one.
            texts[1] = f"(unsigned){texts[1]} < {sizes[texts[0]]} ? {texts[1]} : 0"
        values[e] = f"t{len(lines) + 1}"
        lines.append(f"long long {values[e]} = {_statement(e, texts)};")
    parameters = [f"{c_type(holder(call.type))} *result"] + [
        f"const {c_type(holder(x.type))} *{x.value}"
        if x.type.lanes
        else f"{c_type(holder(x.type))} {x.value}"
        for x in operands
    ]
    loop = f"for (long long k = 0; k < {call.type.lane_count}; k++) {{"
    body = [loop, *indented([*lines, f"result[k] = {values[ordered[-1]]};"]), "}"]
    function = f"{name}_x{next(type.lanes for type in operand_types if type.lanes)}"
    head = f"// Our model of {name}.\nstatic void {function}({', '.join(parameters)}) {{"
    return VectorFunction(function, (_HELPERS, "\n".join([head, *indented(body), "}"])))
