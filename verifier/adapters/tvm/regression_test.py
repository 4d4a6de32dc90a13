"""A pytest for TVM's rewrite simplifier."""

import math
from collections.abc import Callable
from string import Template
from typing import Any

from ...ir.expr import Expr, nodes
from ...ir.rule import Unsupported
from ...replay.cases.case import Case
from ...replay.export.plain import plain_trial
from ...replay.export.text import heading, identifier, written
from ...semantics.evaluate import lanes_of
from .constructors import dtype, spell

_TEST = Template('''\
"""A regression test for TVM's rewrite simplifier."""

$heading

import numpy as np
import tvm
from tvm import tirx


def test_rewrite_simplify_keeps_the_value():
$body
    analyzer = tvm.arith.Analyzer()$bounds
    simplified = analyzer.rewrite_simplify(expr)

    inputs = $inputs
    expected = np.array($expected, "$dtype")
    np.testing.assert_array_equal(evaluate(expr, inputs), expected)
    np.testing.assert_array_equal(evaluate(simplified, inputs), expected, f"{expr} became {simplified}")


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
            return np.array(inputs[node.name], dtype)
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
            name = {"shift_left": "left_shift", "shift_right": "right_shift"}.get(name, name)
            return getattr(np, name)(*(evaluate(argument, inputs) for argument in node.args))
    raise NotImplementedError(kind)


if __name__ == "__main__":
    test_rewrite_simplify_keeps_the_value()
''')
_FUNCTIONS = {
    **{"bitand": "bitwise_and", "bitor": "bitwise_or", "bitxor": "bitwise_xor"},
    **{"shl": "shift_left", "shr": "shift_right", "floor": "floor"},
}


def write_test(case: Case) -> str:
    trial = plain_trial(case, ("floor", "trunc"))
    if any(e.type.kind == "bf" for e in nodes(trial.expr)):
        raise Unsupported("the type bf16")
    parts, root = written(trial.expr, _node)
    names = {v: identifier(v) for v in trial.variables}
    body = [f'{name} = tirx.Var("{name}", "{dtype(v.type)}")' for v, name in names.items()]
    body += [f"{name} = {text}" for name, text in {**parts, "expr": root}.items()]
    bounds = [
        f"\n    analyzer.update({name}, tvm.arith.ConstIntBound{trial.ranges[v.value]})"
        for v, name in names.items()
        if v.value in trial.ranges and trial.ranges[v.value][1] < 2**63
    ]
    inputs = [f'"{name}": {_lanes(trial.inputs[v.value])}' for v, name in names.items()]
    return _TEST.substitute(
        heading=heading(case, "#"),
        body="\n".join(f"    {line}" for line in body),
        bounds="".join(bounds),
        inputs=f"{{{', '.join(inputs)}}}",
        expected=_lanes(case.right),
        dtype=dtype(trial.expr.type.element),
    )


def _node(e: Expr, text: Callable[[Expr], str]) -> str:
    if e.op == "lane":
        return f"tirx.Shuffle([{text(e.args[0])}], [{e.args[1].value}])"
    if e.op == "concat":
        return f"tirx.Shuffle([{', '.join(map(text, e.args))}], {list(range(len(e.args)))})"
    if e.op in _FUNCTIONS:
        return f"tirx.{_FUNCTIONS[e.op]}({', '.join(map(text, e.args))})"
    name, arguments = spell(e)
    return f"tirx.{name}({', '.join(text(a) if isinstance(a, Expr) else _value(a) for a in arguments)})"


def _value(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _lanes(value: Any) -> str:
    return f"[{', '.join(map(_value, lanes_of(value)))}]"
