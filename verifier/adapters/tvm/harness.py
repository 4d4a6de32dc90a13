"""Calls TVM's passes. Exported tests hold this code, so it imports nothing of ours."""

from typing import Any

import tvm
from tvm import tirx

TARGETS = {"cuda": {"kind": "cuda", "arch": "sm_75"}, "opencl": {"kind": "opencl"}}
# The lowest and the highest value of some variables.
Ranges = dict[Any, tuple[int, int]]


def constant(number: int, like: Any) -> Any:
    element, _, lanes = str(like.ty.dtype).partition("x")
    scalar = tirx.const(number, element)
    return tirx.Broadcast(scalar, int(lanes)) if lanes else scalar


def analyzer_with(ranges: Ranges) -> Any:
    analyzer = tvm.arith.Analyzer()
    for var, (low, high) in ranges.items():
        bound = tvm.arith.ConstIntBound
        if low < bound.POS_INF:
            analyzer.update(var, bound(max(low, bound.NEG_INF), min(high, bound.POS_INF)))
    return analyzer


def simplified(name: str, expr: Any, ranges: Ranges) -> Any:
    if name != "iter_map_simplify":
        return getattr(analyzer_with(ranges), name)(expr)
    iterators = {
        var: tvm.ir.Range.from_min_extent(constant(low, var), constant(high - low + 1, var))
        for var, (low, high) in ranges.items()
    }
    return tvm.arith.iter_map_simplify([expr], iterators, check_level="nocheck")[0]


def analysed(name: str, expr: Any, ranges: Ranges, constraint: Any = None) -> dict[str, Any]:
    """What an analysis says: `low` and `high`, each a number or an expression, or `coeff` and `base`."""
    analyzer = analyzer_with(ranges)
    with analyzer.constraint_scope(tirx.const(True) if constraint is None else constraint):
        return _said(analyzer, name, expr, ranges)


def _said(analyzer: Any, name: str, expr: Any, ranges: Ranges) -> dict[str, Any]:
    if name == "modular_set":
        modular = analyzer.modular_set(expr)
        return {"coeff": int(modular.coeff), "base": int(modular.base)}
    if name == "const_int_bound":
        bound = analyzer.const_int_bound(expr)
        limits = [("low", bound.min_value, bound.NEG_INF), ("high", bound.max_value, bound.POS_INF)]
        return {key: int(end) for key, end, infinity in limits if end != infinity}
    domains = {
        var: tvm.arith.IntervalSet(first := constant(low, var), first if low == high else constant(high, var))
        for var, (low, high) in ranges.items()
    }
    found = analyzer.int_set(expr, domains)
    if found.is_nothing():
        return {"low": 1, "high": 0}
    ends = {"low": found.min_value, "high": found.max_value}
    return {key: end for key, end in ends.items() if str(end) not in ("neg_inf", "pos_inf")}


def kernel(name: str, expr: Any, variables: list[Any], ranges: Ranges) -> Any:
    """A function that takes a buffer for each variable, and then one for the result."""
    buffers, places = [], []
    for k, node in enumerate([*variables, expr]):
        element, _, lanes = str(node.ty.dtype).partition("x")
        buffers.append(tirx.decl_buffer((int(lanes or 1),), element, name=f"buffer{k}"))
        places.append([tirx.Ramp(tirx.const(0), tirx.const(1), int(lanes)) if lanes else tirx.const(0)])
    body = []
    for var, buffer, place in zip(variables, buffers, places, strict=False):
        value = tirx.BufferLoad(buffer, place)
        if var in ranges:
            low, high = (constant(end, var) for end in ranges[var])
            value = tirx.Max(tirx.Min(value, high), low)
        body.append(tirx.Bind(var, value))
    body.append(tirx.BufferStore(buffers[-1], expr, places[-1]))
    thread = tirx.Var("thread", "int32")
    binding = tirx.IterVar(None, thread, tirx.IterVar.ThreadIndex, "threadIdx.x")
    statement = tirx.SeqStmt(body) if variables else body[0]
    loop = tirx.For(thread, 0, 1, tirx.ForKind.THREAD_BINDING, statement, binding)
    return tirx.PrimFunc(buffers, loop).with_attr("global_symbol", name)
