"""One PTX instruction on given operands, as text for NVIDIA's tools and as a value from our reader."""

import math
import random
from functools import cache

from ruleproof.ir.expr import literal, variable, variables
from ruleproof.ir.types import BOOL, Type
from ruleproof.readers.machines.ptx.instructions import instruction
from ruleproof.readers.machines.ptx.machine import Machine
from ruleproof.readers.machines.ptx.values import total_bits
from ruleproof.semantics.evaluate import evaluate, lanes_of
from ruleproof.semantics.floats import format_of
from tests.conformance.operands import boundary_values, random_scalar

U64 = Type("u", 64)
# Operands that are only defined, or only interesting, when they are small: their positions and limit.
SMALL = {
    **dict.fromkeys(("shl", "shr", "szext", "bfe", "fns"), ((1, 2), 70)),
    "bmsk": ((0, 1), 40),
    "shf": ((2,), 70),
    "bfi": ((2, 3), 70),
}


def operand_types(known):
    return [*known.operands, *[BOOL] * known.reads_flag]


def to_bits(value, type):
    lanes = [format_of(type).to_bits(v) if type.is_float else v % (1 << type.bits) for v in lanes_of(value)]
    return sum(bits << k * type.bits for k, bits in enumerate(lanes))


def _scalar(generator, type):
    if generator.random() < 0.45:
        return generator.choice(boundary_values(type))
    if type.is_float and generator.random() < 0.5:
        return format_of(type).round(math.ldexp(generator.randint(-4096, 4096), generator.randint(-12, 0)))
    return (
        type.wrap(generator.getrandbits(64))
        if type.wraps and generator.random() < 0.5
        else random_scalar(generator, type)
    )


def random_bits(seed, types, count):
    """Rows of operands as bits: a mix of boundary and random values."""
    generator = random.Random(seed)

    def bits(type):
        return to_bits(tuple(_scalar(generator, type.element) for _ in range(type.lane_count.factor)), type)

    return [list(map(bits, types)) for _ in range(count)]


def rows_for(known, count):
    generator, types = random.Random(known.opcode), operand_types(known)
    positions, limit = SMALL.get(known.name, ((), 0))
    rows = random_bits(known.opcode, types, count)
    for number, row in enumerate(rows):
        for position, type in enumerate(types):
            if position in positions and number % 4:
                row[position] = to_bits(
                    generator.randint(-8 * (type.kind == "i"), limit // (number % 4)), type
                )
        if known.name in ("set", "setp", "subc") and number % 4 == 3:
            row[1] = row[0]
    return rows + _next_to_the_smallest_normal(known)


def _next_to_the_smallest_normal(known):
    """Operands whose exact result is just below it, where the moment of flushing shows."""
    type, source = known.result, known.operands[0]
    if "ftz" not in known.modifiers or not (type.is_float and source.is_float) or type.lanes:
        return []
    normal = 2.0 ** {16: -14, 32: -126, 64: -1022}[type.bits]
    low, one = to_bits(normal, type), to_bits(1.0, type)
    if known.name == "cvt" and (type.bits, source.bits) == (32, 64):
        return [
            [to_bits(sign * normal * (1 - 2.0**-k), source)] for k in (23, 24, 25, 26) for sign in (1, -1)
        ]
    # The product is the smallest normal times 1 - step * step * epsilon * epsilon.
    steps = (1, 1448, 1449, 2047, 2049) if type.bits == 32 else (1, 16, 17, 22, 23)
    products = [[low, one - 1], *([low + step, one - 2 * step] for step in steps)]
    rows = {
        "mul": products,
        "fma": [[*row, 0] for row in products],
        "div": [[2 * low - 1, to_bits(2.0, type)], [low, one + 1]],
        "rcp": [[to_bits(1 / normal, type) + 1]],
    }.get(known.name, [])
    return rows + [[first | 1 << type.bits - 1, *rest] for first, *rest in rows]


def _register(name, type):
    return f".reg .{'pred' if type == BOOL else f'b{max(total_bits(type), 16)}'} {name};"


def body(known, sources, table="0x96"):
    """Statements that take the operands from 64-bit `sources`, and leave the result in the 64-bit %out.

    A second predicate or a carry flag goes to %flag. `table` is the immediate of a lop3.
    """
    types = operand_types(known)
    names = [f"%a{k}" for k in range(len(types))]
    lines = [
        ".reg .b64 %in; .reg .pred %second;",
        *map(_register, names, types),
        _register("%d", known.result),
    ]
    for name, type, source in zip(names, types, sources, strict=True):
        lines.append(f"mov.b64 %in, {source};")
        narrow = f"cvt.u{max(total_bits(type), 16)}.u64 {name}, %in;"
        lines.append(f"setp.ne.b64 {name}, %in, 0;" if type == BOOL else narrow)
    if known.reads_flag:
        lines.append(f"selp.u32 %flag, 1, 0, {names.pop()};")
        lines.append(
            "add.cc.u32 %flag, %flag, -1;" if known.name == "addc" else "sub.cc.u32 %flag, 0, %flag;"
        )
    operands = [*names[:3], table] if known.name == "lop3" else names
    pair = known.name == "setp" and (known.operands[0].lanes or not known.types[0].endswith("f16"))
    lines.append(f"{known.opcode} {'%d|%second' if pair else '%d'}, {', '.join(operands)};")
    if "cc" in known.modifiers:
        lines.append(f"{known.name[:3]}c.u32 %flag, 0, 0;")
    else:
        lines.append("selp.u32 %flag, 1, 0, %second;" if pair else "mov.u32 %flag, 0;")
    wide = f"cvt.u64.u{max(total_bits(known.result), 16)} %out, %d;"
    lines.append("selp.u64 %out, 1, 0, %d;" if known.result == BOOL else wide)
    return "{ " + "\n".join(lines) + " }"


@cache
def _outputs(opcode, table):
    known, machine = instruction(opcode), Machine()
    sources = [f"%s{k}" for k in range(len(operand_types(known)))]
    for name in sources:
        machine.bind(name, variable(name, U64))
    machine.declare("%out", 64)
    machine.declare("%flag", 32)
    machine.run(body(known, sources, table))
    return machine.read("%out", U64), machine.read("%flag", Type("u", 32))


def table_of(known, row):
    return str(row[3] % 256) if known.name == "lop3" else ""


def alike_nans(bits, type):
    if not type.is_float:
        return bits
    parts = [bits >> k * type.bits & (1 << type.bits) - 1 for k in range(type.lane_count.factor)]
    return to_bits(tuple(map(format_of(type).from_bits, parts)), type)


def canonical(known, out, flag):
    """With all NaNs alike."""
    return alike_nans(out, known.result), flag


@cache
def _nan_choices(*outputs):
    return [v for v in variables(*outputs) if not v.value.startswith("%")]


def evaluations(outputs, row):
    """The values of the outputs, given %s0, %s1 and so on. They differ where the bits of a NaN matter."""
    choices = _nan_choices(*outputs)
    for nan_bits in (0, -1) if choices else (0,):
        values = {v.value: evaluate(literal(v.type.wrap(nan_bits), v.type), {}) for v in choices}
        values |= {f"%s{k}": bits for k, bits in enumerate(row)}
        yield [evaluate(output, values) for output in outputs]


def expected(known, row):
    """What our definitions give, or None where they leave it open."""
    found = evaluations(_outputs(known.opcode, table_of(known, row)), row)
    results = {None if None in result else canonical(known, *result) for result in found}
    return results.pop() if len(results) == 1 else None


def mismatches(known, rows, results):
    """`results` has a pair of %out and %flag for each row, or None. Also counts those compared."""
    compared, wrong = 0, []
    for row, result in zip(rows, results, strict=True):
        if result is not None and (ours := expected(known, row)) is not None:
            compared += 1
            if canonical(known, *result) != ours:
                wrong.append(
                    f"{known.opcode} {[*map(hex, row)]}: {[*map(hex, result)]}, ours {[*map(hex, ours)]}"
                )
    return compared, wrong
