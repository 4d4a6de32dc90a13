"""The Vision model has no simulator, so these hold it to what docs/instructions.md says of it."""

import pytest

from ruleproof.adapters.halide_xtensa.vision import Vision
from ruleproof.ir.expr import variable
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import Source
from ruleproof.readers.definitions import assumptions, call_definition, instruction_set
from ruleproof.readers.language.files import read_rules
from ruleproof.semantics.evaluate import evaluate

OPERATIONS = [name for name in instruction_set("xtensa").definitions if name.startswith("IVP_")]


@pytest.mark.parametrize("name", OPERATIONS)
def test_operation_takes_registers_and_says_that_it_is_a_model(name):
    operands = [variable(f"x{k}", type) for k, type in enumerate(Vision(7, n=32).parameters(name))]
    (assumed,) = assumptions("xtensa", call_definition("xtensa", name, *operands))
    assert "Vision" in assumed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "value"),
    [
        ("IVP_ADDSNX16([32767, -32768], [1, -1])", (32767, -32768)),
        ("IVP_AVGNX16([-1, 32767], [0, 32767])", (-1, 32767)),
        ("IVP_AVGRU2NX8([255, 0], [255, 1])", (255, 1)),
        ("IVP_ABSSUBNX16([32767, 1], [-32768, 4])", (-1, 3)),
        ("IVP_SLSNX16([1, -1, 8, -8], [15, 40, -2, -40])", (32767, -32768, 2, -1)),
        ("IVP_SLLNX16([1, 1, 1], [15, 16, -1])", (32768, 0, 0)),
        ("IVP_RADD2NX8([127, 127, 127])", 381),
        ("IVP_MULA2NX8([8388607, 0], [1, -128], [1, -128])", (-8388608, 16384)),
        ("IVP_MULUSNX16([65535], [-1])", (-65535,)),
        ("IVP_MULUUPDA2NX8([1], [2], [3], [4], [5])", (-13,)),
        ("IVP_MULQA2N8XR8([0], [100], [10], [1], [0], 0x030201ff)", (321,)),
        ("IVP_CVT48SNX32([3, 4], [1, -2])", (1, -2, 3, 4)),
        ("IVP_CVT32SNX48H([0, 0, 0x100000000, -5])", (2147483647, -5)),
        ("IVP_PACKVRNX48([1, 3, -1, -3, 100000], 1)", (1, 2, 0, -1, 32767)),
        ("IVP_PACKVRNRNX48([1, 3, -1, 80000], 1)", (0, 1, -1, -25536)),
        ("IVP_PACKVRNRNX48([0x300000000], 0xffffffff)", (3,)),
        ("IVP_PACKVRU2NX24([300, -1, 100], 0)", (255, 0, 100)),
        ("IVP_PACKVRNRNX48_1([0, 2, 4, 6], 1)", (1, 3)),
        ("IVP_MOVNX16_FROM2NX8([1, 2])", (0x0201,)),
        ("IVP_SELI_16B_INTERLEAVE_1_HI([4, 5, 6, 7], [0, 1, 2, 3])", (2, 6, 3, 7)),
        ("IVP_SELI_8B_EXTRACT_1_OF_2_OFF_1([4, 5, 6, 7], [0, 1, 2, 3])", (1, 3, 5, 7)),
        ("IVP_DIVN_2X32X16([-7, 7], [0, 2, 0, 3], 1)", (-1, 1, -3, 2)),
    ],
)
def test_value(call, value):
    (rule,) = read_rules(Source("t.rules", f"use xtensa\nrule r\n{call} => {call}"), ReadOptions()).rules
    (instance,) = rule.meaning.instances()
    assert evaluate(instance.lhs, {}) == value
    assert "Vision" in instance.assumes[0]
