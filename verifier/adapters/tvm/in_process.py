"""What runs inside the process that holds TVM."""

import re
from collections.abc import Sequence
from typing import Any

import tvm
from tvm import tirx

from ...ir.expr import Expr, apply, broadcast, cast, literal, ramp, variable, variables
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from ...replay.trials.trial import Trial
from ...semantics.derived import concat, lane
from . import harness
from .constructors import KINDS, dtype, spell
from .nodes import NODES, ON_BITS

_FIELDS = {"not": ("a",), "select": ("condition", "true_value", "false_value")}
_CALLS = ON_BITS | {"floor": "floor", "if_then_else": "select"}


def identity() -> str:
    return str(tvm.__version__)


def simplify(trial: Trial, name: str) -> tuple[Expr, str]:
    """What the pass makes of the expression, and TVM's text for that."""
    expr, _, ranges = _built(trial)
    result = harness.simplified(name, expr, ranges)
    return _read(result), str(result)


def analyse(trial: Trial, name: str, constraint: Expr | None) -> dict[str, int | Expr]:
    names = _variables(trial.expr, *filter(None, [constraint]))
    built = [_build(e, names) for e in (trial.expr, constraint)]
    said = harness.analysed(name, built[0], _ranges(trial, names), built[1])
    return {key: item if isinstance(item, int) else _read(item) for key, item in said.items()}


def generate(trials: Sequence[Trial], target: str) -> str:
    """One source with `test0_kernel`, `test1_kernel` and so on."""
    functions = {f"test{k}": harness.kernel(f"test{k}", *_built(trial)) for k, trial in enumerate(trials)}
    module = tirx.build(tvm.IRModule(functions), target=harness.TARGETS[target])
    return str(module.imports[0].inspect_source())


def _variables(*roots: Expr) -> dict[str, Any]:
    return {v.value: tirx.Var(v.value, dtype(v.type)) for v in variables(*roots)}


def _ranges(trial: Trial, names: dict[str, Any]) -> harness.Ranges:
    return {names[name]: ends for name, ends in trial.ranges.items() if name in names}


def _built(trial: Trial) -> tuple[Any, list[Any], harness.Ranges]:
    names = _variables(trial.expr)
    return _build(trial.expr, names), list(names.values()), _ranges(trial, names)


def _build(item: Any, names: dict[str, Any]) -> Any:
    if not isinstance(item, Expr):
        return [_build(each, names) for each in item] if isinstance(item, list) else item
    if item.op in ("var", "call"):
        return _build(item.args[0], names) if item.args else names[item.value]
    name, arguments = spell(item)
    return getattr(tirx, name)(*(_build(argument, names) for argument in arguments))


def _type(name: str) -> Type:
    match = re.fullmatch(r"([a-z]+?)(\d*)(?:x(\d+))?", name)
    kinds = {long: short for short, long in KINDS.items()}
    if not match or match[1] not in (*kinds, "bool"):
        raise Unsupported(f"TVM's type {name}")
    element = BOOL if match[1] == "bool" else Type(kinds[match[1]], int(match[2]))
    return element.with_lanes(Lanes(int(match[3])) if match[3] else None)


def _read(node: Any) -> Expr:
    kind, type = node.__class__.__name__, _type(str(node.ty.dtype))
    match kind:
        case "Var":
            return variable(str(node.name), type)
        case "IntImm" | "FloatImm":
            return literal(type.wrap(node.value) if type.wraps else node.value, type)
        case "Cast":
            return cast(type.element, _read(node.value))
        case "Broadcast":
            return broadcast(_read(node.value), type.lane_count)
        case "Ramp":
            return ramp(_read(node.base), _read(node.stride), type.lane_count)
        case "Shuffle":
            vectors = [_read(vector) for vector in node.vectors]
            lanes = [
                lane(v, literal(k)) if v.type.lanes else v
                for v in vectors
                for k in range(v.type.lane_count.factor)
            ]
            chosen = [lanes[int(index)] for index in node.indices]
            return concat(chosen) if type.lanes else chosen[0]
        case "Call" if node.op.name.endswith("large_uint_imm"):
            return literal(int(node.args[0]) + (int(node.args[1]) << 32), type)
        case "Call" if name := _CALLS.get(node.op.name.rpartition(".")[2]):
            op, operands = name, [_read(argument) for argument in node.args]
        case _ if kind in NODES:
            op = "div" if kind == "Div" and type.is_float else NODES[kind]
            operands = [_read(getattr(node, field)) for field in _FIELDS.get(op, ("a", "b"))]
        case _:
            raise Unsupported(f"an expression whose result has TVM's node {kind}")
    if op == "floordiv" and type.is_float:
        return apply("floor", apply("div", *operands))
    if op == "select" and type.lanes and not operands[0].type.lanes:
        operands[0] = broadcast(operands[0], type.lanes)
    return apply(op, *operands)
