"""What runs inside the process that holds TVM."""

import re
from math import inf
from typing import Any

import tvm
from tvm import tirx

from ...ir.expr import TRUE, Expr, apply, broadcast, cast, literal, ramp, variable
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from ...replay.trials.trial import Trial
from .constructors import KINDS, dtype, spell
from .nodes import NODES, ON_BITS

_TARGETS = {"cuda": {"kind": "cuda", "arch": "sm_75"}, "opencl": {"kind": "opencl"}}
_FIELDS = {"not": ("a",), "select": ("condition", "true_value", "false_value")}


def simplify(trial: Trial, method: str) -> tuple[Expr, str]:
    """What `Analyzer.<method>` makes of the expression, and TVM's text for that."""
    names = _variables(trial)
    result = getattr(_analyzer(trial, names), method)(_build(trial.expr, names))
    return _read(result), str(result)


def facts(
    trial: Trial, parts: list[Expr], constraint: Expr | None = None
) -> list[dict[str, tuple[float, float, int, int]]]:
    """What each analysis says of each part: its lowest and highest value, a modulus and a residue."""
    names = _variables(trial) | (_variables(trial._replace(expr=constraint)) if constraint else {})
    analyzer, found = _analyzer(trial, names), []
    for part in parts:
        node = _build(part, names)
        with analyzer.constraint_scope(_build(constraint or TRUE, names)):
            bound, modular = analyzer.const_int_bound(node), analyzer.modular_set(node)
        infinities = {bound.NEG_INF: -inf, bound.POS_INF: inf}
        low, high = (infinities.get(end, end) for end in (bound.min_value, bound.max_value))
        found.append(
            {"const_int_bound": (low, high, 1, 0), "modular_set": (-inf, inf, modular.coeff, modular.base)}
        )
    return found


def _analyzer(trial: Trial, names: dict[str, Any]) -> Any:
    analyzer = tvm.arith.Analyzer()
    for name, (low, high) in trial.ranges.items():
        bound = tvm.arith.ConstIntBound
        if name in names:
            analyzer.update(names[name], bound(max(low, bound.NEG_INF), min(high, bound.POS_INF)))
    return analyzer


def generate(trial: Trial, target: str) -> str:
    """The source of `main_kernel`, which takes a buffer for each variable and then one for the result."""
    names = _variables(trial)
    types = [e.type for e in (*trial.variables, trial.expr)]
    if any(type.kind == "bool" for type in types):
        raise Unsupported("a buffer of bools")
    *inputs, output = buffers = [
        tirx.decl_buffer((type.lane_count.factor,), dtype(type.element), name=f"buffer{k}")
        for k, type in enumerate(types)
    ]
    body = []
    for v, buffer in zip(trial.variables, inputs, strict=True):
        value = tirx.BufferLoad(buffer, [_every_lane(v.type)])
        if v.value in trial.ranges:
            low, high = (tirx.const(end, dtype(v.type)) for end in trial.ranges[v.value])
            value = tirx.Max(tirx.Min(value, high), low)
        body.append(tirx.Bind(names[v.value], value))
    body.append(tirx.BufferStore(output, _build(trial.expr, names), [_every_lane(trial.expr.type)]))
    thread = tirx.Var("thread", "int32")
    binding = tirx.IterVar(None, thread, tirx.IterVar.ThreadIndex, "threadIdx.x")
    loop = tirx.For(
        thread, 0, 1, tirx.ForKind.THREAD_BINDING, tirx.SeqStmt(body) if inputs else body[0], binding
    )
    function = tirx.PrimFunc(buffers, loop).with_attr("global_symbol", "main")
    return str(tirx.build(function, target=_TARGETS[target]).imports[0].inspect_source())


def _every_lane(type: Type) -> Any:
    return tirx.Ramp(tirx.const(0), tirx.const(1), type.lanes.factor) if type.lanes else tirx.const(0)


def _variables(trial: Trial) -> dict[str, Any]:
    return {v.value: tirx.Var(v.value, dtype(v.type)) for v in trial.variables}


def _build(e: Expr, names: dict[str, Any]) -> Any:
    if e.op in ("var", "call"):
        return _build(e.args[0], names) if e.args else names[e.value]
    name, arguments = spell(e)
    return getattr(tirx, name)(*(_build(a, names) if isinstance(a, Expr) else a for a in arguments))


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
        case "Call" if (name := str(node.op.name).rpartition(".")[2]) in ON_BITS:
            return apply(ON_BITS[name], *map(_read, node.args))
    if kind not in NODES:
        raise Unsupported(f"TVM's node {kind}")
    op = "div" if kind == "Div" and type.is_float else NODES[kind]
    operands = [_read(getattr(node, field)) for field in _FIELDS.get(op, ("a", "b"))]
    if op == "floordiv" and type.is_float:
        return apply("floor", apply("div", *operands))
    if op == "select" and type.lanes and not operands[0].type.lanes:
        operands[0] = broadcast(operands[0], type.lanes)
    return apply(op, *operands)
