"""Prints PTX instructions as CUDA C: as an operator where C has one, and otherwise as inline PTX."""

from collections.abc import Sequence

from ....ir.expr import Expr, nodes
from ....ir.printer import shown_operands
from ....ir.types import Type
from ....semantics.floats import format_of
from ..program import REINTERPRETATIONS, SelectedProgram, Word, is_half, word_type
from . import architectures, c_syntax
from .c_syntax import Statements, c_type
from .opcodes import opcode
from .ptx import immediate, is_immediate

# {T} is the result's type, and {wrap} a cast to a type in which its arithmetic may overflow. The
# assignment of the result narrows it.
_ON_ANY_TYPE = {
    **{f"setp_{name}": f"{{0}} {s} {{1}}" for name, s in c_syntax.COMPARISON_SYMBOLS.items() if name != "ne"},
    "setp_neu": "{0} != {1}",
    "selp": "{2} ? {0} : {1}",
}
_ON_INTEGERS = {
    **_ON_ANY_TYPE,
    **{name: f"{{0}} {symbol} {{1}}" for name, symbol in c_syntax.BITWISE_SYMBOLS.items()},
    **{f"cvt_{sign}{bits}": "({T}){0}" for sign in "su" for bits in (8, 16, 32, 64)},
    "setp_ne": "{0} != {1}",
    "add": "{wrap}{0} + {1}",
    "sub": "{wrap}{0} - {1}",
    "neg": "-{wrap}{0}",
    "mul_lo": "{wrap}{0} * {1}",
    "mad_lo": "{wrap}{0} * {1} + {2}",
    "mul_wide": "({T}){0} * {1}",
    "mad_wide": "{wrap}(({T}){0} * {1}) + {2}",
    "div": "{0} / {1}",
    "rem": "{0} % {1}",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "not": "~{0}",
    "not_pred": "!{0}",
    "shl": "{1} < {bits} ? {wrap}{0} << {1} : 0",
    "shr": "{1} < {bits} ? {0} >> {1} : {0} >> ({bits} - 1) >> 1",
    "popc": "__popc{long}({0})",
    "clz": "__clz{long}({0})",
    "brev": "__brev{long}({0})",
}
_SHIFTS_IN_RANGE = {"shl": "{wrap}{0} << {1}", "shr": "{0} >> {1}"}
# Unlike the operators, these are never fused into a multiply-add.
_ON_FLOATS = {
    **_ON_ANY_TYPE,
    **{f"{name}_rn": f"__{{float}}{name}_rn({{0}}, {{1}})" for name in ("add", "sub", "mul", "div")},
}
_REINTERPRET = {
    **dict.fromkeys(("u16", "f16", "bf16"), ""),
    "u32": "__float_as_uint",
    "f32": "__uint_as_float",
    "u64": "__double_as_longlong",
    "f64": "__longlong_as_double",
}
_CONSTRAINTS = {
    "short": "h",
    "unsigned short": "h",
    "int": "r",
    "long long": "l",
    "float": "f",
    "double": "d",
}

lacks = architectures.has_newer_modifier


def _template(e: Expr) -> str | None:
    name, operands = e.value.removeprefix("ptx_"), shown_operands(e)
    if name in _SHIFTS_IN_RANGE and operands[1].op == "lit" and operands[1].value < e.type.bits:
        return _SHIFTS_IN_RANGE[name]
    if is_half(operands[0].type):
        return _ON_FLOATS[name] if name == "selp" else None
    return (_ON_FLOATS if operands[0].type.is_float else _ON_INTEGERS).get(name)


def prints(call: Expr) -> bool:
    # Inline PTX cannot take or give a predicate.
    has_predicate = any(e.type.kind == "bool" for e in call.args)
    return opcode(call) is not None and (_template(call) is not None or not has_predicate)


def _literal(e: Expr) -> str:
    if e.type.kind == "bool":
        return str(e.value).lower()
    if not e.type.is_float:
        return c_syntax.integer_literal(e.value, e.type)
    bits = c_syntax.integer_literal(format_of(e.type).to_bits(e.value), Type("u", e.type.bits))
    return c_syntax.float_literal(e.value, e.type) or f"{_REINTERPRET[str(e.type)]}({bits})"


def _register_type(type: Type) -> str:
    return c_type(type if type.is_float else Type("i", max(type.bits, 16)))


def _inline_ptx(body: Statements, e: Expr, operands: list[str]) -> str:
    result, kind = body.fresh(), _register_type(e.type)
    fields, inputs = ["%0"], []
    for arg, text in zip(e.args, operands, strict=True):
        if not is_immediate(arg):
            held = _register_type(arg.type)
            needs_cast = arg.op == "lit" or held != c_type(arg.type)
            inputs.append(f'"{_CONSTRAINTS[held]}"({f"({held})" * needs_cast}{text})')
        fields.append(immediate(arg) if is_immediate(arg) else f"%{len(inputs)}")
    statement = f'"{opcode(e)} {", ".join(fields)};" : "={_CONSTRAINTS[kind]}"({result})'
    body.lines += [f"{kind} {result};", f"asm({statement} : {', '.join(inputs)});"]
    return result if kind == c_type(e.type) else body.define(e.type, result)


def _value(body: Statements, e: Expr, operands: list[str]) -> str:
    if e.op == "lit":
        return _literal(e)
    if e.op == "var":
        word = body.program.words[e.value]
        whole_row = f"((const {c_type(e.type)} *){body.program.parameter(word.buffer)})[i]"
        return body.define(e.type, body.place(word) if e.type == word_type(word.buffer) else whole_row)
    if e.op in REINTERPRETATIONS:
        return body.define(e.type, f"{_REINTERPRET[str(e.type)]}({operands[0]})")
    template = _template(e)
    if template is None:
        return _inline_ptx(body, e, operands)
    wrapping, is_long = Type("u", max(e.type.bits, 32)), e.args[0].type.bits == 64
    fields = {"T": c_type(e.type), "bits": e.type.bits, "long": "ll" * is_long, "float": "fd"[is_long]}
    wrap = f"({c_type(wrapping)})" * (e.type != wrapping)
    return body.define(e.type, template.format(*operands, wrap=wrap, **fields))


def emit(program: SelectedProgram) -> tuple[Sequence[str], str]:
    body, values = Statements(program), dict[Expr, str]()
    for e in nodes(*program.results):
        values[e] = _value(body, e, [values[arg] for arg in e.args])
    stores = [f"{body.place(Word(program.output, k))} = {values[e]};" for k, e in enumerate(program.results)]
    start = ["size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;", "if (i >= count) return;"]
    needed = architectures.needed_by(program)
    prelude = [architectures.cuda_guard(needed)] * (needed > architectures.OLDEST)
    return prelude, body.function('extern "C" __global__ void', [*start, *body.lines, *stores])
