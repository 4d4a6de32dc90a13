"""What runs inside the process that holds TVM."""

from collections.abc import Sequence
from typing import Any

import tvm
from tvm import tirx

from ...ir.expr import Expr, variables
from ...replay.trials.trial import Trial
from . import harness
from .constructors import dtype, spell
from .objects import read_node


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


def _read(node: Any) -> Expr:
    return read_node(node, _read)
