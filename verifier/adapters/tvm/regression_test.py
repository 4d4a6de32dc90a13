"""A pytest file for TVM."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from string import Template
from typing import Any

from ...ir.expr import Expr, nodes
from ...ir.rule import Unsupported
from ...replay.cases.against import case_trial
from ...replay.cases.case import Case
from ...replay.export.text import heading, identifier, named, written
from ...semantics.evaluate import lanes_of
from .constructors import dtype, spell
from .driver import ANALYSES, ITER_MAP, PASSES, TARGETS, for_stage, in_tvm_words

_TEST = Template("""\
${marks}def $name():
$heading
$body
    inputs = {$inputs}
    expected = np.array($expected, "$dtype")
    np.testing.assert_array_equal(evaluate(expr, inputs), expected)
$checks
""")
_FILE = Template('''\
"""Regression tests for TVM."""

import multiprocessing
import unittest
from typing import Any

import numpy as np
import tvm
from tvm import tirx

$harness

def in_own_process(test):
    """For a fault that may end the process, and with it the other tests."""

    def run():
        child = multiprocessing.get_context("fork").Process(target=test)
        child.start()
        child.join()
        assert child.exitcode == 0, f"it ended with status {child.exitcode}"

    return run


$tests

def check_pass(name, expr, ranges, inputs, expected):
    result = simplified(name, expr, ranges)
    np.testing.assert_array_equal(evaluate(result, inputs), expected, f"{name} made {result} of {expr}")


def check_analysis(name, expr, ranges, inputs, expected):
    said = analysed(name, expr, ranges)
    numbers = {k: n if isinstance(n, int) else int(evaluate(n, inputs)[0]) for k, n in said.items()}
    for value in map(int, expected):
        rest, step = value - numbers.get("base", 0), numbers.get("coeff", 1)
        is_within = numbers.get("low", value) <= value <= numbers.get("high", value)
        is_congruent = not (rest % step if step else rest)
        assert is_within and is_congruent, f"{name} says {said} of {expr}, which is {value}"


def check_code(target, expr, ranges, inputs, expected):
    built = tirx.build(kernel("main", expr, list(inputs), ranges), target=TARGETS[target])
    device = tvm.device(target)
    if not device.exist:
        raise unittest.SkipTest(f"no {target} device")
    arrays = [*(evaluate(var, inputs) for var in inputs), np.zeros_like(expected)]
    tensors = [tvm.runtime.tensor(array, device) for array in arrays]
    built(*tensors)
    np.testing.assert_array_equal(tensors[-1].numpy(), expected, f"the {target} code of {expr}")


@np.errstate(all="ignore")
def evaluate(node, inputs):
    """The lanes of a node, computed without TVM's help."""

    def operands(*fields):
        return [evaluate(getattr(node, field), inputs) for field in fields]

    def divide(a, b):
        return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b

    binary = dict(
        Add=np.add, Sub=np.subtract, Mul=np.multiply, Div=divide, Mod=np.fmod, FloorDiv=np.floor_divide,
        FloorMod=np.mod, Min=np.minimum, Max=np.maximum, And=np.logical_and, Or=np.logical_or, EQ=np.equal,
        NE=np.not_equal, LT=np.less, LE=np.less_equal, GT=np.greater, GE=np.greater_equal,
    )  # fmt: skip
    kind, dtype = type(node).__name__, str(node.ty.dtype).partition("x")[0]
    if kind in binary:
        return binary[kind](*operands("a", "b"))
    match kind:
        case "Var":
            return np.array(inputs[node], dtype)
        case "IntImm" | "FloatImm":
            return np.array([node.value]).astype(dtype)
        case "Cast":
            return evaluate(node.value, inputs).astype(dtype)
        case "Not":
            return np.logical_not(*operands("a"))
        case "Select":
            return np.where(*operands("condition", "true_value", "false_value"))
        case "Broadcast":
            return np.tile(*operands("value"), int(node.lanes))
        case "Ramp":
            base, stride = operands("base", "stride")
            return base + stride * np.arange(int(node.lanes)).astype(dtype)
        case "Shuffle":
            lanes = np.concatenate([evaluate(vector, inputs) for vector in node.vectors])
            return lanes[[int(index) for index in node.indices]]
        case "Call" if node.op.name.endswith("large_uint_imm"):
            return np.array([int(node.args[0]) + (int(node.args[1]) << 32)], dtype)
        case "Call":
            name = node.op.name.rpartition(".")[2]
            others = {"shift_left": "left_shift", "shift_right": "right_shift", "if_then_else": "where"}
            name = others.get(name, name)
            return getattr(np, name)(*(evaluate(argument, inputs) for argument in node.args))
    raise NotImplementedError(kind)


if __name__ == "__main__":
$calls
''')


def write_tests(cases: Mapping[str, Case]) -> str:
    tests = {name: _test(name, case) for name, case in named(cases).items()}
    harness = Path(__file__).with_name("harness.py").read_text(encoding="utf-8")
    return _FILE.substitute(
        harness=harness.partition("import tirx\n\n")[2],
        tests="\n\n".join(tests.values()),
        calls="\n".join(f"    {name}()" for name in tests),
    )


def _test(name: str, case: Case) -> str:
    trial = in_tvm_words(case_trial(case, "tvm"))
    if trial.stage not in ("", *PASSES, ITER_MAP, *ANALYSES, *TARGETS):
        raise Unsupported(f"the pass {trial.stage}")
    if any(e.type.kind == "bf" for e in nodes(trial.expr)):
        raise Unsupported("the type bf16")
    trial = for_stage(trial, trial.stage)
    parts, root = written(trial.expr, _node)
    names = {v: identifier(v) for v in trial.variables}
    ranges = [f"{name}: {trial.ranges[v.value]}" for v, name in names.items() if v.value in trial.ranges]
    body = [f'{name} = tirx.Var("{name}", "{dtype(v.type)}")' for v, name in names.items()]
    body += [
        f"{k} = {text}" for k, text in {**parts, "expr": root, "ranges": f"{{{', '.join(ranges)}}}"}.items()
    ]
    check = (
        "check_code"
        if trial.stage in TARGETS
        else "check_analysis"
        if trial.stage in ANALYSES
        else "check_pass"
    )
    checks = [
        f'{check}("{stage}", expr, ranges, inputs, expected)'
        for stage in ([trial.stage] if trial.stage else PASSES)
    ]
    return _TEST.substitute(
        name=name,
        marks="@in_own_process\n" * (case.wrong is None and bool(case.status) and check == "check_pass"),
        heading=heading(case, "    #"),
        body="\n".join(f"    {line}" for line in body),
        inputs=", ".join(f"{name}: {_lanes(trial.inputs[v.value])}" for v, name in names.items()),
        expected=_lanes(case.right),
        dtype=dtype(trial.expr.type.element),
        checks="\n".join(f"    {line}" for line in checks),
    )


def _node(e: Expr, text: Callable[[Expr], str]) -> str:
    def argument(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(argument, item))}]"
        return text(item) if isinstance(item, Expr) else _value(item)

    name, arguments = spell(e)
    return f"tirx.{name}({', '.join(map(argument, arguments))})"


def _value(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _lanes(value: Any) -> str:
    return f"[{', '.join(map(_value, lanes_of(value)))}]"
