"""Runs in the process that holds the `tinygrad` that Python imports."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module, metadata
from typing import Any

from ...ir.expr import Expr
from ...ir.printer import show
from ...ir.types import Type
from ...replay.export.text import identifier
from ...replay.trials.trial import Trial
from .constructors import IMPORTS, building, variable
from .library import Library, UOp
from .operators import required
from .passes import PASSES
from .terms import convert
from .translation import Translator, Value

_ARCHITECTURE = "sm_80"


@cache
def _library() -> Library:
    return Library()


def identity() -> str:
    _library()
    return next((each.version for each in metadata.distributions(name="tinygrad")), "")


def _built(trial: Trial, operands: Mapping[str, UOp] | None = None) -> dict[str, Any]:
    """The names that the constructors define, among them `expr`."""
    declared = (
        [] if operands is not None else [f"{identifier(v)} = {variable(v, trial)}" for v in trial.variables]
    )
    names = dict(operands or {})
    exec("\n".join([IMPORTS, *declared, *building(trial)]), names)
    return names


class _Back(Translator):
    def __init__(self, trial: Trial, names: Mapping[str, Any]) -> None:
        super().__init__(_library())
        self._variables = {id(names[identifier(v)]): v for v in trial.variables}

    def translate(self, node: UOp) -> Value:
        return Value(self._variables[id(node)]) if id(node) in self._variables else super().translate(node)


def rewrite(trial: Trial, stage: str) -> tuple[Expr, str]:
    names = _built(trial)
    exec(PASSES[stage], names)
    value = _Back(trial, names).value(names["rewritten"])
    result = required(value.is_valid, convert(trial.expr.type, value.expr))
    return result, show(result)


def bounds(trial: Trial) -> tuple[Any, Any]:
    node = _built(trial)["expr"]
    return node.vmin, node.vmax


def generate(trial: Trial) -> str:
    """PTX whose parameter `data0` is the result and `dataN` the Nth variable."""
    target = import_module("tinygrad.helpers").Target("CUDA", arch=_ARCHITECTURE)
    renderer = import_module("tinygrad.renderer.ptx").PTXRenderer(target)
    to_program, library = import_module("tinygrad.codegen").to_program, _library()

    def element(slot: int, type: Type) -> UOp:
        return library.UOp.param(slot, library.dtypes[type], (1,)).index(0)

    loaded = {identifier(v): element(k, v.type).load() for k, v in enumerate(trial.variables, 1)}
    stored = element(0, trial.expr.type).store(_built(trial, loaded)["expr"])
    kernel = stored.sink(arg=library.module.KernelInfo(opts_to_apply=()))
    return bytes(to_program(kernel, renderer).src[-1].arg).decode()
