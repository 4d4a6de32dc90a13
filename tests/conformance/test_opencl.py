"""The definitions of `use opencl` against a real OpenCL compiler, which is PoCL in CI."""

import re
import struct
from typing import NamedTuple

import pytest

from ruleproof.ir.expr import Expr, variable
from ruleproof.ir.types import Lanes, Type, scalar_type
from ruleproof.readers.definitions import call_definition, instruction_set
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.evaluate import evaluate, lanes_of
from ruleproof.support.toolchains import OPENCL_DEVICE
from tests.conformance.operands import operand_rows

LANES = 4
C_TYPES = {
    **{"i8": "char", "u8": "uchar", "i16": "short", "u16": "ushort", "i32": "int", "u32": "uint"},
    **{"i64": "long", "u64": "ulong", "f32": "float", "f64": "double", "bool": "uchar"},
}
STRUCT_CODES = dict(zip(C_TYPES, "bBhHiIqQfd?", strict=True))
INTEGERS = [scalar_type(name) for name in C_TYPES if name[0] in "iu"]
FLOATS = [scalar_type("f32"), scalar_type("f64")]
# Parts of other definitions, and the two that only name a representation.
NOT_OPENCL = {
    "lanes",
    "integer",
    "number",
    "exact",
    "checked",
    "unpromoted",
    "product",
    "fits_24",
    "mask",
    "bools",
}

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATORS = {"add": "+", "sub": "-", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^"}
PROMOTING = {"mul": "*", "shl": "<<", "shr": ">>"}
LOGIC = {"logical_and": "&&", "logical_or": "||"}
BUILT_INS = {
    "abs clz popcount": "a",
    "abs_diff add_sat sub_sat hadd rhadd min max mul_hi rotate": "a, b",
    "clamp mad_hi mad_sat bitselect": "a, b, c",
}


class Form(NamedTuple):
    name: str
    # OpenCL C over the operands a, b and c.
    code: str
    operands: tuple[Type, ...]

    def modelled(self) -> Expr:
        return call_definition("opencl", self.name, *map(variable, "abc", self.operands))


def vector(type):
    return type.with_lanes(Lanes(LANES))


def c_type(type):
    return C_TYPES[str(type.element)] + (str(LANES) if type.lanes else "")


def forms_of(t):
    """Every way to use a definition on the scalar or vector type `t`."""
    v = "v" if t.lanes else ""

    def alike(name, code):
        return Form(name, code, (t,) * len(set(re.findall(r"\b[abc]\b", code))))

    for target in [*INTEGERS, *FLOATS]:
        for saturation in ("",) if target.is_float else ("", "_sat"):
            name = f"convert_{c_type(target)}{'n' if t.lanes else ''}{saturation}"
            yield alike(name, f"convert_{c_type(target.with_lanes(t.lanes))}{saturation}(a)")
    if t.is_float:
        suffix = "_float" if t.lanes else ""
        if not t.lanes or t.bits == 32:
            yield from (alike(f"cl_{v}{name}{suffix}", f"a {op} b") for name, op in COMPARISONS.items())
        return
    operators = COMPARISONS | LOGIC | (PROMOTING if t.lanes or t.bits >= 32 else {})
    yield from (alike(f"cl_{v}{name}", f"a {op} b") for name, op in operators.items())
    yield from (alike(f"cl_{name}", f"a {op} b") for name, op in OPERATORS.items())
    yield from (alike("cl_neg", "-a"), alike("cl_not", "~a"), alike(f"cl_{v}logical_not", "!a"))
    for names, operands in BUILT_INS.items():
        yield from (alike(f"cl_{name}", f"{name}({operands})") for name in names.split())
    yield Form(f"cl_{v}select", "select(a, b, c)", (t, t, t._replace(kind="i")))
    if t.bits == 32:
        yield from (alike("cl_mul24", "mul24(a, b)"), alike("cl_mad24", "mad24(a, b, c)"))
    if t.bits < 64:
        yield Form("cl_upsample", "upsample(a, b)", (t, t._replace(kind="u")))
    if t.lanes and t.kind == "i":
        yield from (alike("cl_any", "any(a)"), alike("cl_all", "all(a)"))
    if not t.lanes:
        yield Form("cl_conditional", "a ? b : c", (scalar_type("bool"), t, t))
    if str(t) == "i32":
        yield from (alike("cl_bool", "(bool)a"), Form("cl_int", "(int)(bool)a", (scalar_type("bool"),)))


def defined_cases(form):
    """Operands at which the definition has a value, each with that value."""
    e, lanes = form.modelled(), form.operands[0].lanes
    rows = operand_rows([type.element for type in form.operands], boundary=160, randoms=60)

    def value(operands):
        return evaluate(e, dict(zip("abc", operands, strict=False)))

    if lanes:
        # One undefined lane would spoil a whole vector.
        rows = [row for row in rows if value([(x,) * LANES for x in row]) is not None]
        groups = [(rows * 2)[k : k + LANES] for k in range(0, len(rows), LANES)]
        rows = [tuple(zip(*group, strict=True)) for group in groups]
    return [(row, result) for row in rows if (result := value(row)) is not None]


def layout(type):
    """Each value has 32 bytes to itself, which keeps every vector aligned."""
    codes = "<" + STRUCT_CODES[str(type.element)] * type.lane_count.factor
    return struct.Struct(codes + f"{32 - struct.calcsize(codes)}x")


def branch(number, form):
    loads = [
        f"{c_type(type)} {name} = *(global {c_type(type)} *)(row + {k + 1});"
        for k, (name, type) in enumerate(zip("abc", form.operands, strict=False))
    ]
    store = f"*(global {c_type(form.modelled().type)} *)row = {form.code};"
    return f"case {number}: {{ {' '.join(loads)} {store} break; }}"


@pytest.fixture(scope="module")
def queue(toolchain):
    toolchain(OPENCL_DEVICE.find(), OPENCL_DEVICE.package)
    import pyopencl as cl

    return cl.CommandQueue(cl.create_some_context(interactive=False))


def run(queue, forms, cases):
    """One kernel for all the forms. A row holds its form's number and three operands, and gets the result."""
    import pyopencl as cl

    branches = "\n".join(branch(number, form) for number, form in enumerate(forms))
    source = f"""kernel void run(global long4 *rows) {{
        global long4 *row = rows + 4 * get_global_id(0);
        switch (row->x) {{ {branches} }}
    }}"""
    data = bytearray()
    for number, operands, _ in cases:
        fields = [layout(t).pack(*lanes_of(x)) for t, x in zip(forms[number].operands, operands, strict=True)]
        data += b"".join([struct.pack("<q24x", number), *fields]).ljust(128, b"\0")
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    cl.Program(queue.context, source).build(["-w"]).run(queue, (len(cases),), (1,), buffer)
    cl.enqueue_copy(queue, data, buffer)
    layouts = [layout(form.modelled().type) for form in forms]
    return [layouts[number].unpack_from(data, 128 * k) for k, (number, _, _) in enumerate(cases)]


TYPES = [type for element in [*INTEGERS, *FLOATS] for type in (element, vector(element))]


@pytest.mark.slow
@pytest.mark.parametrize("type", TYPES, ids=str)
def test_definitions_agree_with_opencl(queue, type):
    forms = list(forms_of(type))
    cases = [(number, *case) for number, form in enumerate(forms) for case in defined_cases(form)]
    assert {number for number, _, _ in cases} == set(range(len(forms)))
    wrong = {
        forms[number].code: (operands, expected, got)
        for (number, operands, expected), got in zip(cases, run(queue, forms, cases), strict=True)
        if not same_value(lanes_of(expected), got)
    }
    assert wrong == {}


def test_every_definition_is_run():
    run_names = {form.name for type in TYPES for form in forms_of(type)}
    assert set(instruction_set("opencl").definitions) == run_names | {f"cl_{name}" for name in NOT_OPENCL}
