"""The meaning of NVVM's intrinsics. Most are defined as the PTX instruction that their name spells."""

import re

from ...ir.expr import Expr, literal
from ...ir.rule import Unsupported
from ...ir.types import Lanes, Type
from ...readers.machines.ptx.instructions import instruction
from ...readers.machines.ptx.values import Bits, lanes

_SUFFIX_TYPES = {
    **{"s": "s16", "us": "u16", "i": "s32", "ui": "u32", "ll": "s64", "ull": "u64"},
    **{"h": "f16", "f": "f32", "ff": "f32", "d": "f64"},
}
_WHOLE_ROUNDINGS = {"floor": "rmi", "ceil": "rpi", "round": "rni", "trunc": "rzi"}
_NAMES = {"fmin": "min", "fmax": "max", "fabs": "abs", "mulhi": "mul.hi", "mul24": "mul24.lo"}
_ARITHMETIC = (*_NAMES, "abs", "neg", "add", "mul", "div", "rcp", "sqrt", "fma", "sad")
_MODIFIERS = ("rn", "rz", "rm", "rp", "ftz", "sat", "relu", "nan", "xorsign", "abs")


def spelled_instruction(name: str, operands: list[Expr], bits: Bits) -> tuple[str, Expr]:
    """The opcode that `name` spells, and its result."""
    opcode, operands = _spelling(name.removeprefix("int_nvvm_").split("_"), operands)
    known = instruction(opcode) if opcode else None
    if known is None or len(known.operands) != len(operands):
        raise Unsupported(f"the intrinsic {name}")
    return opcode, known.compute(*map(bits.view, operands, known.operands))[0]


def reinterpretation(name: str, operands: list[Expr], bits: Bits) -> Expr | None:
    """The result of an intrinsic that only moves bits."""
    if len(operands) == 1 and name.startswith(("int_nvvm_bitcast_", "int_nvvm_move_")):
        return operands[0]
    if len(operands) == 1 and name in ("int_nvvm_d2i_lo", "int_nvvm_d2i_hi"):
        return lanes(bits.view(operands[0], Type("u", 32, Lanes(2))))[name.endswith("hi")]
    return None


def _is_set(flag: Expr) -> bool:
    if flag.op != "lit":
        raise Unsupported("an intrinsic whose mode is not a literal")
    return bool(flag.value)


def _type_name(type: Type) -> str:
    return f"{type.element}{'x2' if type.lanes else ''}"


def _spelling(words: list[str], operands: list[Expr]) -> tuple[str, list[Expr]]:
    size = operands[0].type.bits
    match words, operands:
        case ["prmt", *mode], [a, selector]:
            return ".".join(["prmt.b32", *mode]), [a, literal(0, a.type), selector]
        case ["prmt" | "fns" | "bmsk" as name, *mode], _:
            return ".".join([name, *mode, "b32"]), operands
        case ["sext" | "zext" as kind, mode], _:
            return f"szext.{mode}.{'s' if kind == 'sext' else 'u'}32", operands
        case ["flo", sign], [a, shift]:
            return f"bfind{'.shiftamt' if _is_set(shift) else ''}.{sign}{size}", [a]
        case ["idp4a", first, second], _:
            return f"dp4a.{first}32.{second}32", operands
        case ["idp2a", first, second], [a, b, high, c]:
            return f"dp2a.{'hi' if _is_set(high) else 'lo'}.{first}32.{second}32", [a, b, c]
    return _float_spelling(words, operands[0].type), operands


def _float_spelling(words: list[str], operand: Type) -> str:
    """Names of the form operation, modifiers, type. Empty for any other."""
    first, *rest = words
    typed = bool(rest) and rest[-1] not in _MODIFIERS
    type = _SUFFIX_TYPES.get(rest[-1], rest[-1]) if typed else _type_name(operand)
    modifiers = [word.replace("nan", "NaN") for word in (rest[:-1] if typed else rest)]
    if conversion := re.fullmatch(r"(u?i|u?ll|ff?|d)2(\w+)", first):
        source, target = (_SUFFIX_TYPES.get(name, name) for name in conversion.groups())
        if target[0] in "su":
            modifiers = [f"{word}i" if word[0] == "r" else word for word in modifiers]
        return "" if typed else ".".join(["cvt", *modifiers, target, source])
    if first in _WHOLE_ROUNDINGS or first == "saturate":
        return ".".join(["cvt", _WHOLE_ROUNDINGS.get(first, "sat"), *modifiers, type, type])
    return ".".join([_NAMES.get(first, first), *modifiers, type]) if first in _ARITHMETIC else ""
