"""Our selection rules for Xtensa and OpenCL are proved, and between them select every integer operator."""

import re
from functools import cache

import pytest

from verifier.frontends.definitions import instruction_set
from verifier.frontends.language.files import read_rules, shipped_rules
from verifier.frontends.language.parser import DIVISIONS
from verifier.ir.expr import rebuilder, variables
from verifier.ir.printer import show
from verifier.ir.rule import ReadOptions
from verifier.ir.source import Source, read_source
from verifier.prover.prove import prove
from verifier.semantics.evaluate import Evaluator, evaluate

# In the order in which their rules are tried.
FILES = {
    "xtensa": ("xtensa_vision", "xtensa_fusions", "xtensa_pairs", "xtensa"),
    "opencl": ("opencl_fusions", "opencl_conversions", "opencl"),
}
INTEGERS = "i8, u8, i16, u16, i32, u32, i64, u64"


@cache
def rules_of(target):
    paths = [shipped_rules() / "select" / f"{name}.rules" for name in FILES[target]]
    return [rule for path in paths for rule in read_rules(read_source(path), ReadOptions()).rules]


def instances(text):
    return read_rules(Source("test.rules", text), ReadOptions()).rules[0].meaning.instances()


@pytest.mark.parametrize("rule", [rule for target in FILES for rule in rules_of(target)], ids=lambda r: r.id)
def test_rule_is_proved(rule):
    assert rule.id.startswith(f"{rule.target}_")
    assert prove(rule.meaning.instances()).verdict == "proved"


def matches(pattern, e, constants, bound):
    if pattern.op == "var":
        fits = pattern.type == e.type and (pattern.value not in constants or e.op == "lit")
        return fits and bound.setdefault(pattern, e) is e
    skip = pattern.op == "call"
    operands = zip(pattern.args[skip:], e.args[skip:], strict=True)
    alike = (pattern.op, pattern.type, pattern.value) == (e.op, e.type, e.value)
    return alike and all(matches(p, arg, constants, bound) for p, arg in operands)


@cache
def candidates(target, op, type):
    pairs = [(rule, instance) for rule in rules_of(target) for instance in rule.meaning.instances()]
    return [
        (rule, instance) for rule, instance in pairs if (instance.lhs.op, instance.lhs.type) == (op, type)
    ]


@cache
def instructions(target, e):
    """The instructions that a first-match selector chooses for `e`. It fails on an operator with no rule."""
    if e.op == "var" or not variables(e):
        return frozenset()
    if e.op == "call" and e.value in instruction_set(target).definitions:
        return frozenset({e.value}).union(*(instructions(target, arg) for arg in e.args[1:]))
    for rule, instance in candidates(target, e.op, e.type):
        bound = {}
        if matches(instance.lhs, e, rule.constants, bound):
            values = {v.value: evaluate(x, {}) for v, x in bound.items() if v.value in rule.constants}
            if all(map(Evaluator(values).holds, instance.when)):
                return instructions(target, rebuilder(lambda node: node, bound)(instance.rhs))
    raise AssertionError(f"no rule selects {show(e)} at {e.type}")


def expressions(text, types, more_types="u8"):
    """`text` over x and y of each of `types`, c: bool and every type S of `more_types`."""
    names = [name for name in "xy" if re.search(rf"\b{name}\b", text)]
    declarations = f"var {', '.join(names)}: T\n" + "var c: bool\n" * text.startswith("select")
    return [
        i.lhs
        for i in instances(f"rule r\nfor T in {types}\nfor S in {more_types}\n{declarations}{text} => {text}")
    ]


OPERATIONS = [
    *((f"x {op} y", INTEGERS) for op in ["+", "-", "*", "<<", ">>", "<", "<=", ">", ">="]),
    *((f"x {op} y", f"bool, {INTEGERS}") for op in ["&", "|", "^", "==", "!="]),
    *((f"{name}(x, y)", INTEGERS) for name in f"min max {DIVISIONS}".split()),
    *((f"{name}(x)", INTEGERS) for name in ["-", "~", "abs", "clz", "ctz", "popcount"]),
    *((text, "bool") for text in ("x && y", "x || y", "!x")),
    ("select(c, x, y)", f"bool, {INTEGERS}"),
    ("cast(S, x)", f"bool, {INTEGERS}", f"bool, {INTEGERS}"),
    ("satcast(S, x)", INTEGERS, INTEGERS),
]


@pytest.mark.parametrize("target", FILES)
@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation[0])
def test_every_scalar_operator_is_selected(target, operation):
    chosen = [instructions(target, e) for e in expressions(*operation)]
    assert any(chosen)


@pytest.mark.parametrize(
    ("target", "text", "type", "instruction"),
    [
        ("xtensa", "x * 4 + y", "i32", "ADDX4"),
        ("xtensa", "(x << 3) - y", "u16", "SUBX8"),
        ("xtensa", "x << 20 >> 20", "i32", "SEXT"),
        ("xtensa", "x >> 4 & 0xfff", "u32", "EXTUI"),
        ("xtensa", "min(max(x, -2048), 2047)", "i32", "CLAMPS"),
        ("xtensa", "satcast(i16, x)", "i32", "CLAMPS"),
        ("xtensa", "cast(i32, x) * cast(i32, y)", "i16", "MUL16S"),
        ("opencl", "cast(u8, cast(u16, x) + cast(u16, y) + 1 >> 1)", "u8", "cl_rhadd"),
        ("opencl", "satcast(u8, cast(i16, x) - cast(i16, y))", "u8", "cl_sub_sat"),
        ("opencl", "x << 7 | x >> 25", "u32", "cl_rotate"),
    ],
)
def test_fusion_is_chosen(target, text, type, instruction):
    assert instruction in instructions(target, *expressions(text, type))


def test_a_result_that_is_not_extended_is_refuted():
    text = "use xtensa\nrule r\nvar x, y: u8\nx + y => xt_u8(ADD(xt_register(x), xt_register(y)))"
    assert prove(instances(text)).verdict == "refuted"


def test_a_scalar_truth_value_does_not_drive_a_vector_select():
    rewrite = "select(c, x, y) => cl_vselect(y, x, cast(i32[4], c))"
    text = f"use opencl\nrule r\nvar c: bool[4]\nvar x, y: i32[4]\n{rewrite}"
    assert prove(instances(text)).verdict == "refuted"


def test_only_vision_and_runtime_rules_assume_anything():
    for rule in rules_of("xtensa"):
        assumed = " ".join(rule.meaning.instances()[0].assumes)
        assert ("Vision" in assumed) == ("IVP_" in rule.text), rule.id
        assert ("runtime" in assumed) == ("di3" in rule.text), rule.id
