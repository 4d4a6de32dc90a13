"""The opcodes that are understood, each with its operand types and the `def`s that give its meaning."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from ....ir.expr import FALSE, Expr, negation
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Type
from ....semantics import derived
from ...definitions import call_definition
from .values import lane_by_lane, lanes, ptx_type

_INT, _WORD, _BITS = "{s,u}{16,32,64}", "{s,u}{32,64}", "b{16,32,64}"
_ANY_INT, _ANY_FLOAT = "{s,u}{8,16,32,64}", "{f16,bf16,f32,f64}"
_ROUND, _WHOLE = "{rn,rz,rm,rp}", "{rni,rzi,rmi,rpi}"
_HALF, _BFLOAT = "f16{,x2}", "bf16{,x2}"
_FLOAT_TEST = "{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}"
_COMBINED = "{,.and,.or,.xor}"


def _comparisons(name: str, result: str) -> str:
    return f"""
        {name}.{{eq,ne}}{_COMBINED}{result}.{_BITS} {name}.{{eq,ne,lt,le,gt,ge}}{_COMBINED}{result}.{_INT}
        {name}.{{lo,ls,hi,hs}}{_COMBINED}{result}.u{{16,32,64}}
        {name}.{_FLOAT_TEST}{_COMBINED}{{{result}.f64,{result}.f32,.ftz{result}.f32}}"""


# The result and then the operands. T and S are the first and the last type of the opcode, and W is twice T.
_SIGNATURES = {
    "T T": f"""
        {{abs,neg}}.s{{16,32,64}} {{not,cnot}}.{_BITS} not.pred brev.b{{32,64}}
        mov.{{pred,{_BITS},{_INT},f32,f64}}
        {{abs,neg}}{{,.ftz}}.{{f32,{_HALF}}} {{abs,neg}}.{{f64,{_BFLOAT}}}
        {{rcp,sqrt}}.{_ROUND}{{.f32,.ftz.f32,.f64}}""",
    "T T T": f"""
        {{add,sub,mul.lo,mul.hi,div,rem,min,max}}.{_INT} {{add.sat,sub.sat,min.relu,max.relu}}.s32
        mul24.{{lo,hi}}.{{s,u}}32 {{and,or,xor}}.{{pred,{_BITS}}} bmsk.{{clamp,wrap}}.b32
        {{add,min,max}}.{{s,u}}16x2 {{min,max}}.relu.s16x2 {{add.cc,sub.cc,addc{{,.cc}},subc{{,.cc}}}}.{_WORD}
        {{add,sub,mul}}{{,.{_ROUND}}}{{{{,.ftz}}{{.f32,.sat.f32,.f32x2}},.f64}}
        {{add,sub,mul}}{{,.rn}}{{{{,.ftz}}{{,.sat}}.{_HALF},.{_BFLOAT}}} div.{_ROUND}{{.f32,.ftz.f32,.f64}}
        {{min,max}}{{,.NaN}}{{,.xorsign.abs}}{{{{,.ftz}}.{{f32,{_HALF}}},.{_BFLOAT}}} {{min,max}}.f64
        copysign.f{{32,64}}""",
    "T T T T": f"""
        {{mad.lo,mad.hi,sad}}.{_INT} mad24.{{lo,hi}}.{{s,u}}32 {{mad,mad24}}.hi.sat.s32
        shf.{{l,r}}.{{clamp,wrap}}.b32 prmt.b32{{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}}
        fma.{_ROUND}{{{{,.ftz}}{{.f32,.sat.f32,.f32x2}},.f64}}
        fma.rn{{{{,.ftz}}{{,.sat,.relu}}.{_HALF},{{,.relu}}.{_BFLOAT}}}""",
    "T T T T T": "lop3.b32",
    "T S T": f"{{add,sub}}{{,.{_ROUND}}}{{,.sat}}.f32.{{f16,bf16}}",
    "T S S T": f"fma.{_ROUND}{{,.sat}}.f32.{{f16,bf16}}",
    "W T T": "mul.wide.{s,u}{16,32}",
    "W T T W": "mad.wide.{s,u}{16,32}",
    "T T u32": f"shl.{_BITS} shr.{{{_BITS},{_INT}}} szext.{{clamp,wrap}}.{{s,u}}32",
    "T T u32 u32": f"bfe.{_WORD}",
    "T T T u32 u32": "bfi.b{32,64}",
    "T T u32 s32": "fns.b32",
    "u32 T": f"{{popc,clz}}.b{{32,64}} bfind{{,.shiftamt}}.{_WORD}",
    "u32 T S u32": "{dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32",
    "T T T pred": f"selp.{{{_BITS},{_INT},f32,f64}}",
    "T T T S": f"slct.{{{_BITS},{_INT},f32,f64}}.{{s32,f32}}",
    "pred T": "testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}",
    "pred T T": _comparisons("setp", "") + f" setp.{_FLOAT_TEST}{_COMBINED}{{{{,.ftz}}.{_HALF},.{_BFLOAT}}}",
    "T S S": _comparisons("set", ".{u32,s32,f32}") + " cvt.{rn,rz}{,.relu}.{f16x2,bf16x2}.f32",
    "T S": f"""
        cvt{{,.sat}}.{_ANY_INT}.{_ANY_INT} cvt.{_WHOLE}{{,.ftz}}{{,.sat}}.{_ANY_INT}.{_ANY_FLOAT}
        cvt.{_ROUND}{{,.ftz}}{{,.sat}}.{_ANY_FLOAT}.{_ANY_INT}
        cvt{{,.{_ROUND},.{_WHOLE}}}{{,.ftz}}{{,.sat}}.{_ANY_FLOAT}.{_ANY_FLOAT}
        cvt.{{rn,rz}}.relu.{{f16,bf16}}.f32""",
}
_CONNECTIVES = ("and", "or", "xor")


class Instruction(NamedTuple):
    opcode: str
    name: str
    modifiers: tuple[str, ...]
    types: tuple[str, ...]
    result: Type
    operands: tuple[Type, ...]

    @property
    def reads_flag(self) -> bool:
        return self.name in ("addc", "subc")

    def compute(self, *operands: Expr) -> tuple[Expr, ...]:
        """The result, then the second predicate of a setp or the flag of a .cc.

        The flag that addc and subc read is their last operand. As ptxas has it, a borrow clears it.
        """
        if self.name in ("set", "setp"):
            return _compare(self, *operands)
        if self.reads_flag or "cc" in self.modifiers:
            name, (a, b, *flag) = f"{self.name[:3]}c", operands
            sense = negation if name == "subc" else lambda carry: carry
            inputs = a, b, sense(*flag) if flag else FALSE
            return ptx(name, *inputs), sense(ptx(f"{name}_flag", *inputs))
        if self.name == "cvt":
            # The first operand of a packing cvt goes to the upper half.
            halves = [_convert(self, operand) for operand in reversed(operands)]
            return (derived.concat(halves) if self.result.lanes else halves[0],)
        if self.operands[0].is_float:
            return (lane_by_lane(partial(_float_arithmetic, self), *operands),)
        suffix = ["x2"] if self.result.lanes else ["pred"] if self.opcode == "not.pred" else []
        return (ptx("_".join([self.name, *self.modifiers, *suffix]), *operands),)


def ptx(name: str, *operands: Expr) -> Expr:
    return call_definition("ptx", f"ptx_{name}", *operands)


def _modifier(instruction: Instruction, name: str) -> Callable[[Expr], Expr]:
    def modified(x: Expr) -> Expr:
        # The .ftz of a cvt leaves halves alone.
        exempt = name == "ftz" and instruction.name == "cvt" and x.type.bits != 32
        return ptx(name, x) if name in instruction.modifiers and x.type.is_float and not exempt else x

    return modified


def _finish(instruction: Instruction, result: Expr, flushed: bool = False) -> Expr:
    for name in ("sat", "relu") if flushed else ("ftz", "sat", "relu"):
        result = _modifier(instruction, name)(result)
    return result


def _float_arithmetic(instruction: Instruction, *operands: Expr) -> Expr:
    words = [word for word in instruction.modifiers if word not in ("ftz", "sat", "relu")]
    if instruction.name in ("add", "sub", "mul"):
        words = words or ["rn"]
    if instruction.name in ("add", "sub", "fma") and instruction.types[1:]:
        operands = tuple(ptx("cvt_rn_f32", x) if x.type.bits == 16 else x for x in operands)
    flushed = map(_modifier(instruction, "ftz"), operands)
    if "ftz" in instruction.modifiers and instruction.name in ("mul", "div", "rcp", "fma"):
        return _finish(instruction, ptx("_".join([instruction.name, *words, "ftz"]), *flushed), flushed=True)
    return _finish(instruction, ptx("_".join([instruction.name, *words]), *flushed))


def _compare(instruction: Instruction, a: Expr, b: Expr, *other: Expr) -> tuple[Expr, ...]:
    flush = _modifier(instruction, "ftz")
    outcome = lane_by_lane(lambda x, y: ptx(f"setp_{instruction.modifiers[0]}", flush(x), flush(y)), a, b)
    outcomes = lanes(outcome) if a.type.lanes else [outcome, negation(outcome)]
    if other:
        outcomes = [ptx(instruction.modifiers[1], holds, *other) for holds in outcomes]
    return (ptx(f"set_{instruction.types[0]}", outcomes[0]),) if instruction.name == "set" else (*outcomes,)


def _convert(instruction: Instruction, x: Expr) -> Expr:
    target = instruction.types[0].removesuffix("x2")
    rounding = next(
        (word for word in instruction.modifiers if word in _expand(f"{{{_ROUND},{_WHOLE}}}")), "rn"
    )
    x = _modifier(instruction, "ftz")(x)
    if not instruction.result.is_float:
        if not x.type.is_float:
            return ptx("_".join(["cvt", *instruction.modifiers, target]), x)
        return ptx(f"cvt_rzi_{target}", x if rounding == "rzi" else ptx(f"cvt_{rounding}", x))
    if "ftz" in instruction.modifiers and instruction.types == ("f32", "f64"):
        return _finish(instruction, ptx(f"cvt_{rounding}_f32_ftz", x), flushed=True)
    return _finish(
        instruction, ptx(f"cvt_{rounding}" if rounding[-1] == "i" else f"cvt_{rounding}_{target}", x)
    )


def _is_legal_conversion(instruction: Instruction) -> bool:
    target, source, modifiers = instruction.result.element, instruction.operands[0], instruction.modifiers
    if "ftz" in modifiers and "f32" not in instruction.types:
        return False
    if "bf16" in instruction.types and ("sat" in modifiers or 8 in (target.bits, source.bits)):
        return False
    if not (target.is_float or source.is_float):
        return "sat" not in modifiers or target.lowest > source.lowest or target.highest < source.highest
    if not (target.is_float and source.is_float):
        return True
    if set(modifiers).intersection(_expand(_WHOLE)):
        return target == source
    rounds = bool(set(modifiers).intersection(_expand(_ROUND)))
    return rounds == (target != source and target.bits <= source.bits)


@cache
def _expand(text: str) -> tuple[str, ...]:
    """Braces, as in a shell."""
    match = re.search(r"{([^{}]*)}", text)
    if not match:
        return (text,)
    choices = [text[: match.start()] + choice + text[match.end() :] for choice in match[1].split(",")]
    return tuple(dict.fromkeys(word for choice in choices for word in _expand(choice)))


def _split(opcode: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    name, *words = opcode.split(".")
    return name, tuple(w for w in words if not ptx_type(w)), tuple(w for w in words if ptx_type(w))


def _instruction(opcode: str, signature: str) -> Instruction:
    name, modifiers, types = _split(opcode)
    first = types[0]
    names = {"T": first, "S": types[-1], "W": re.sub(r"\d+", lambda bits: str(2 * int(bits[0])), first)}
    result, *operands = filter(None, (ptx_type(names.get(word, word)) for word in signature.split()))
    if set(modifiers).intersection(_CONNECTIVES):
        operands.append(BOOL)
    return Instruction(opcode, name, modifiers, types, result, tuple(operands))


def all_instructions() -> list[Instruction]:
    found = [
        _instruction(opcode, signature)
        for signature, texts in _SIGNATURES.items()
        for text in texts.split()
        for opcode in _expand(text)
    ]
    return [each for each in found if each.name != "cvt" or _is_legal_conversion(each)]


@cache
def _table() -> dict[tuple[str, tuple[str, ...], tuple[str, ...]], Instruction]:
    return {(each.name, tuple(sorted(each.modifiers)), each.types): each for each in all_instructions()}


def instruction(opcode: str) -> Instruction:
    """Modifiers may come in any order."""
    name, modifiers, types = _split(opcode)
    found = _table().get((name, tuple(sorted(modifiers)), types))
    if found is None:
        raise Unsupported(f"`{opcode}`, which is not among the PTX instructions that are defined")
    return found
