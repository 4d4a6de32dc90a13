"""The PTX that llc selects for an operation, run by our reader, gives what LLVM folds the operation to.

This reaches instructions that ptxas does not fold. It is LLVM's belief about them, and not NVIDIA's.
"""

import re
from collections import ChainMap
from itertools import product

import pytest

from ruleproof.adapters.llvm.inference import value_type
from ruleproof.adapters.llvm.programs import llvm_program
from ruleproof.ir.expr import variable
from ruleproof.readers.machines.ptx.machine import Machine
from ruleproof.readers.machines.ptx.syntax import read_body
from ruleproof.readers.machines.ptx.values import total_bits
from tests.conformance.ptx_cases import U64, alike_nans, evaluations, random_bits
from tests.support.command_line import run_program

ROWS = 16
ROUNDINGS = ("rn", "rz", "rm", "rp")
HALVES = ("f16", "bf16", "v2f16", "v2bf16")
FLOATS = (*HALVES, "f32", "f64")


def spelled(name):
    type = value_type(name)
    element = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}.get(
        str(type.element), f"i{type.bits}"
    )
    return f"<{type.lanes} x {element}>" if type.lanes else element


def binary(opcode, operator, type):
    return opcode, f"%r = {operator} {spelled(type)} %a0, %a1", type, [type, type]


def call(opcode, name, result, *operands):
    arguments = ", ".join(f"{spelled(type)} %a{k}" for k, type in enumerate(operands))
    return opcode, f"%r = call {spelled(result)} @llvm.{name}({arguments})", result, operands


def conversion(opcode, operator, result, source):
    return opcode, f"%r = {operator} {spelled(source)} %a0 to {spelled(result)}", result, [source]


def high_product(sign, extend):
    text = f"""%x = {extend} i64 %a0 to i128\n%y = {extend} i64 %a1 to i128\n%p = mul i128 %x, %y
        %h = lshr i128 %p, 64\n%r = trunc i128 %h to i64"""
    return f"mul.hi.{sign}64", text, "i64", ["i64", "i64"]


def carried(operator):
    text = f"""%x = bitcast <2 x i64> %u to i128\n%y = bitcast <2 x i64> %v to i128
        %s = {operator} i128 %x, %y
        %h = lshr i128 %s, 64\n%r = trunc i128 %h to i64"""
    pairs = [
        f"""%{v}0 = insertelement <2 x i64> poison, i64 %a{k}, i32 0
        %{v} = insertelement <2 x i64> %{v}0, i64 %a{k + 1}, i32 1"""
        for v, k in (("u", 0), ("v", 2))
    ]
    return f"{operator}c", "\n".join([*pairs, text]), "i64", ["i64"] * 4


def rectified(name, type):
    t = spelled(type)
    text = f"""%m = call {t} @llvm.s{name}({t} %a0, {t} %a1)
        %r = call {t} @llvm.smax({t} %m, {t} zeroinitializer)"""
    return f"{name}.relu", text, type, [type, type]


def widening(name, half):
    """The last operand and the result are f32."""
    halves = [half] * (2 if name == "fma" else 1)
    lines = [f"%w{k} = fpext {spelled(half)} %a{k} to float" for k in range(len(halves))]
    last = (
        "call float @llvm.fma(float %w0, float %w1, float %a2)"
        if name == "fma"
        else f"f{name} float %w0, %a1"
    )
    return f"{name}.rn.f32.{half}", "\n".join([*lines, f"%r = {last}"]), "f32", [*halves, "f32"]


def comparison(condition, type):
    lanes = value_type(type).lanes
    truth, result = ("<2 x i1>", "v2i16") if lanes else ("i1", "i16")
    text = f"%c = fcmp {condition} {spelled(type)} %a0, %a1\n%r = sext {truth} %c to {spelled(result)}"
    return "setp", text, result, [type, type]


def integer_operations():
    for bits, sign, name in product((16, 32, 64), "su", ("div", "rem")):
        yield binary(f"{name}.{sign}{bits}", f"{sign}{name}", f"i{bits}")
    yield from (high_product("s", "sext"), high_product("u", "zext"), carried("add"), carried("sub"))
    yield binary("add.s16x2", "add", "v2i16")
    for name in ("min", "max"):
        yield from (call(f"{name}.{sign}16x2", f"{sign}{name}", "v2i16", "v2i16", "v2i16") for sign in "su")
        yield from (rectified(name, type) for type in ("i32", "v2i16"))
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        count = 3 if mode in ("", ".f4e", ".b4e") else 2
        yield call(f"prmt.b32{mode}", f"nvvm.prmt{mode}", "i32", *["i32"] * count)


def float_operations():
    for type in FLOATS:
        yield from (binary(name, f"f{name}", type) for name in ("add", "sub", "mul"))
        yield call("fma.rn", "fma", type, type, type, type)
        yield from (call(name, f"{name}imumnum", type, type, type) for name in ("min", "max"))
    yield from (binary(f"{name}.rn.f32x2", f"f{name}", "v2f32") for name in ("add", "sub", "mul"))
    yield call("fma.rn.f32x2", "fma", *["v2f32"] * 4)
    yield from (widening(name, half) for name in ("add", "sub", "fma") for half in ("f16", "bf16"))
    for type in HALVES:
        yield from (call(f"{name}.NaN", f"{name}imum", type, type, type) for name in ("min", "max"))
        tests = [f"{nan}{test}" for nan in "ou" for test in ("eq", "ne", "lt", "le", "gt", "ge")]
        yield from (comparison(test, type) for test in (*tests, "ord", "uno"))
    for type in ("f32", "f64"):
        yield call("copysign", "copysign", type, type, type)
    for rounding, (suffix, type) in product(ROUNDINGS, (("f", "f32"), ("ftz.f", "f32"), ("d", "f64"))):
        for name, count in (("add", 2), ("mul", 2), ("div", 2), ("fma", 3), ("rcp", 1)):
            yield call(f"{name}.{rounding}", f"nvvm.{name}.{rounding}.{suffix}", type, *[type] * count)
        if rounding == "rn":
            yield call("sqrt.rn", f"nvvm.sqrt.rn.{suffix}", type, type)
    for name, ftz, nan, sign in product(("min", "max"), ("", ".ftz"), ("", ".nan"), ("", ".xorsign.abs")):
        yield call(
            f"{name}{ftz}{nan.replace('nan', 'NaN')}{sign}",
            f"nvvm.f{name}{ftz}{nan}{sign}.f",
            "f32",
            "f32",
            "f32",
        )


def conversions():
    integers = {"i": "i32", "ui": "i32", "ll": "i64", "ull": "i64"}
    for rounding, (name, result) in product(ROUNDINGS, integers.items()):
        for source, suffix, type in (("f", "", "f32"), ("f", ".ftz", "f32"), ("d", "", "f64")):
            yield call(f"cvt.{rounding}i", f"nvvm.{source}2{name}.{rounding}{suffix}", result, type)
    for type in ("f16", "bf16", "f32", "f64"):
        for name, rounding in (("floor", "rmi"), ("ceil", "rpi"), ("trunc", "rzi"), ("rint", "rni")):
            # LLVM does not fold this one.
            if (name, type) != ("rint", "bf16"):
                yield call(f"cvt.{rounding}", name, type, type)
        for sign, source in product("su", ("i16", "i32", "i64")):
            yield conversion("cvt.rn", f"{sign}itofp", type, source)
    for narrow, wide in (*product(("f16", "bf16"), ("f32", "f64")), ("f32", "f64")):
        yield from (conversion("cvt.rn", "fptrunc", narrow, wide), conversion("cvt", "fpext", wide, narrow))
    for suffix, type in (("f", "f32"), ("ftz.f", "f32"), ("d", "f64")):
        yield call("cvt", f"nvvm.saturate.{suffix}", type, type)


OPERATIONS = [*integer_operations(), *float_operations(), *conversions()]


def function(name, operation, inputs):
    """`inputs` define the i64 values %i0, %i1 and so on. The result is returned as an i64."""
    _, text, result, operands = operation
    lines = list(inputs)
    for k, type in enumerate(operands):
        bits = total_bits(value_type(type))
        lines.append(f"%n{k} = {'trunc' if bits < 64 else 'bitcast'} i64 %i{k} to i{bits}")
        lines.append(f"%a{k} = bitcast i{bits} %n{k} to {spelled(type)}")
    bits = total_bits(value_type(result))
    lines += [text, f"%b = bitcast {spelled(result)} %r to i{bits}"]
    lines.append(f"%o = {'zext' if bits < 64 else 'bitcast'} i{bits} %b to i64")
    return f"define i64 @{name}() {{\n" + "\n".join(lines) + "\nret i64 %o\n}\n"


def bodies(ptx):
    return dict(re.findall(r"\) (\w+)\(\)[^{]*{(.*?)\tret;", ptx, flags=re.DOTALL))


def rows_of(operation):
    return random_bits(operation[1], [value_type(type) for type in operation[3]], ROWS)


@pytest.fixture(scope="module")
def compiled(toolchain):
    opt, llc = (toolchain(llvm_program(name, 22), "Debian's llvm-22") for name in ("opt", "llc"))
    # CodeGenPrepare would put a branch around a 64-bit division.
    llc_command = [llc, "-mtriple=nvptx64", "-mcpu=sm_100", "-mattr=+ptx88", "-disable-cgp"]
    general, constant = [], []
    for number, operation in enumerate(OPERATIONS):
        inputs = [f'%i{k} = call i64 asm "mov.b64 $0, %s{k};", "=l"()' for k in range(len(operation[3]))]
        general.append(function(f"f{number}", operation, inputs))
        for position, row in enumerate(rows_of(operation)):
            inputs = [f"%i{k} = add i64 0, {bits - (bits >> 63 << 64)}" for k, bits in enumerate(row)]
            constant.append(function(f"f{number}_{position}", operation, inputs))
    folded = run_program(opt, "-S", "-mtriple=nvptx64", "-passes=instsimplify", input="".join(constant))
    selected, known = (run_program(*llc_command, input=text) for text in ("".join(general), folded.stdout))
    return bodies(selected.stdout) | bodies(known.stdout)


@pytest.mark.parametrize(
    "number", range(len(OPERATIONS)), ids=lambda k: f"{OPERATIONS[k][0]}-{OPERATIONS[k][2]}"
)
def test_selected_code_gives_the_folded_value(compiled, number):
    opcode, _, result, operands = operation = OPERATIONS[number]
    text = re.sub(r"st\.param\.b64\s+\[func_retval0\]", "mov.b64 %out", compiled[f"f{number}"])
    assert any(s.opcode.startswith(opcode) for s, _ in read_body(text, ChainMap())[0].operations), text
    machine = Machine()
    machine.declare("%out", 64)
    for k in range(len(operands)):
        machine.bind(f"%s{k}", variable(f"%s{k}", U64))
    machine.run(text)
    compared = 0
    for position, row in enumerate(rows_of(operation)):
        folded = re.search(r"\[func_retval0\], (-?\d+);", compiled[f"f{number}_{position}"])
        ours = {
            out and alike_nans(out, value_type(result))
            for (out,) in evaluations([machine.read("%out", U64)], row)
        }
        if folded and len(ours) == 1 and None not in ours:
            compared += 1
            assert {alike_nans(int(folded[1]) % 2**64, value_type(result))} == ours, [*map(hex, row)]
    assert compared >= ROWS // 4
