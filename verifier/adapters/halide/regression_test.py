"""C++ tests for Halide's simplifier, as in its test/correctness."""

import math
from collections.abc import Callable, Mapping
from string import Template
from typing import Any

from ...compiler.backend.emitters.c_syntax import integer_literal
from ...ir.expr import Expr, literal
from ...ir.types import Type
from ...replay.cases.against import case_trial
from ...replay.cases.case import Case
from ...replay.export.text import heading, identifier, named, written
from ...replay.trials.plain import plain
from ...semantics.derived import concat
from ...semantics.evaluate import lanes_of
from .constructors import REDUCTIONS, spell, type_name

_FILE = Template("""\
// Regression tests for Halide's simplifier.

#include "Halide.h"

#include <cmath>
#include <iostream>

using namespace Halide;
using namespace Halide::Internal;

// Up to release 21, simplify takes a flag before the bounds.
template<typename Bounds>
auto simplify_within(const Expr &e, const Bounds &bounds) -> decltype(simplify(e, bounds)) {
    return simplify(e, bounds);
}
template<typename Bounds>
auto simplify_within(const Expr &e, const Bounds &bounds) -> decltype(simplify(e, true, bounds)) {
    return simplify(e, true, bounds);
}

$tests
int main() {
    int failures = 0;
$calls
    if (failures) return 1;
    std::cout << "Success!\\n";
    return 0;
}
""")
_TEST = Template("""\
$heading
int $name() {
$body
    Scope<Interval> bounds;$bounds
    Expr simplified = simplify_within(expr, bounds);

    std::map<std::string, Expr> inputs;$inputs
    const $c_type expected[] = {$expected};
    Expr values = substitute(inputs, simplified);
    for (int lane = 0; lane < values.type().lanes(); lane++) {
        Expr value = values.type().is_scalar() ? values : extract_lane(values, lane);
        $c_type actual = evaluate<$c_type>(cast<$c_type>(value));
        if ($differs) {
            std::cerr << "$name: " << expr << " became " << simplified << "\\n"
                      << "lane " << lane << " is " << actual << " instead of " << expected[lane] << "\\n";
            return 1;
        }
    }
    return 0;
}
""")
_NODES = {
    **{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "%": "Mod", "==": "EQ", "!=": "NE", "<": "LT"},
    **{"<=": "LE", ">": "GT", ">=": "GE", "&&": "And", "||": "Or", "!": "Not"},
    **{name: name.capitalize() for name in ("min", "max", "select")},
}


def write_tests(cases: Mapping[str, Case]) -> str:
    tests = {name: _test(name, case) for name, case in named(cases).items()}
    calls = "\n".join(f"    failures += {name}();" for name in tests)
    return _FILE.substitute(tests="\n".join(tests.values()), calls=calls)


def _test(function: str, case: Case) -> str:
    trial = plain(case_trial(case, "halide"), ("euc",), REDUCTIONS)
    parts, root = written(trial.expr, _node)
    names = {v: identifier(v) for v in trial.variables}
    body = [f'Expr {name} = Variable::make({_type(v.type)}, "{name}");' for v, name in names.items()]
    body += [f"Expr {name} = {text};" for name, text in {**parts, "expr": root}.items()]
    bounds, inputs = [], []
    for v, name in names.items():
        inputs.append(f'\n    inputs["{name}"] = {_constant(trial.inputs[v.value], v.type)};')
        if v.value in trial.ranges:
            low, high = (_constant(end, v.type.element) for end in trial.ranges[v.value])
            bounds.append(f'\n    bounds.push("{name}", Interval({low}, {high}));')
    type = trial.expr.type
    both_nan = " && !(std::isnan(actual) && std::isnan(expected[lane]))" * type.is_float
    return _TEST.substitute(
        name=function,
        heading=heading(case, "//"),
        body="\n".join(f"    {line}" for line in body),
        bounds="".join(bounds),
        inputs="".join(inputs),
        c_type=_c_type(type),
        expected=", ".join(_number(lane, type) for lane in lanes_of(case.right)),
        differs=f"actual != expected[lane]{both_nan}",
    )


def _type(type: Type) -> str:
    name, bits = type_name(type)
    return f"{name}({bits}{f', {type.lanes}' if type.lanes else ''})"


def _c_type(type: Type) -> str:
    return "double" if type.is_float else "int64_t" if type.kind == "i" else "uint64_t"


def _number(value: Any, type: Type) -> str:
    if type.is_float:
        return repr(value) if math.isfinite(value) else str(value).upper().replace("INF", "INFINITY")
    if -(2**31) < value < 2**31:
        return str(int(value))
    return f"{_c_type(type)}({integer_literal(value, Type(type.kind, 64))})"


def _constant(value: Any, type: Type) -> str:
    lanes = [literal(lane, type.element) for lane in lanes_of(value)]
    return _node(concat(lanes) if type.lanes else lanes[0], lambda e: _constant(e.value, e.type))


def _node(e: Expr, text: Callable[[Expr], str]) -> str:
    """Halide's operators fold constants as they build, so a node is made directly wherever it can be."""
    if e.op == "lit":
        return f"make_const({_type(e.type)}, {_number(e.value, e.type)})"
    if e.op == "lane":
        return f"Shuffle::make_extract_element({text(e.args[0])}, {e.args[1].value})"
    if e.op == "concat":
        return f"Shuffle::make_concat({{{', '.join(map(text, e.args))}}})"
    name, operands = spell(e)
    listed, lanes = ", ".join(map(text, operands)), e.type.lane_count.factor
    match name:
        case "cast":
            return f"Cast::make({_type(e.type)}, {listed})"
        case "ramp" | "broadcast":
            return f"{name.capitalize()}::make({listed}, {lanes})"
        case "reduce":
            return f"VectorReduce::make(VectorReduce::{e.value.capitalize()}, {listed}, {lanes})"
    if name in _NODES:
        return f"{_NODES[name]}::make({listed})"
    return f"{name}({listed})" if name.isidentifier() else f"({f' {name} '.join(map(text, operands))})"
