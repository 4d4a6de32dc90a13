"""Writes trials as kernels in LLVM IR."""

import re
from collections.abc import Mapping

from ...ir.expr import cast
from ...ir.rule import Unsupported
from ...ir.types import Type
from ...replay.trials.generated import stored_type
from ...replay.trials.trial import Trial
from .lowering import lowered
from .terms import Writer, term_type
from .validation.module import renamed
from .validation.syntax import type_text


def module_text(trials: Mapping[str, Trial], target: str = "ptx") -> str:
    """A function for each name. It takes a buffer for each variable, and then one for the result.

    A trial that brings its own source keeps that.
    """
    convention, pointer = ("ptx_kernel ", "ptr addrspace(1)") if target == "ptx" else ("", "ptr")
    declarations: dict[str, None] = {}
    lines = []
    for name, trial in trials.items():
        if trial.source:
            declared, definition = renamed(trial.source, name)
            lines += [definition, ""]
            declarations |= dict.fromkeys(declared)
            continue
        writer = _body(trial, pointer)
        parameters = [*(f"%in{k}" for k in range(len(trial.variables))), "%out"]
        header = f"define {convention}void @{name}({', '.join(f'{pointer} {p}' for p in parameters)}) {{"
        lines += [header, *writer.lines, "}", ""]
        declarations |= writer.declarations
    if target != "ptx" and (foreign := next((line for line in declarations if "@llvm.nvvm." in line), None)):
        raise Unsupported(f"`{foreign}` for {target}")
    # Two functions may spell the declaration of one name differently.
    once = {re.split(r"[(=]", line[line.find("@") + 1 :])[0]: line for line in declarations}
    return "\n".join([*once.values(), *lines])


def _body(trial: Trial, pointer: str) -> Writer:
    def memory(type: Type, name: str) -> str:
        return f"{pointer} {name}, align {type.bits // 8}"

    writer, result = Writer({}), lowered(cast(stored_type(trial.expr.type), trial.expr))
    for k, v in enumerate(map(lowered, trial.variables)):
        stored = term_type(stored_type(v.type).with_lanes(v.type.lanes))
        # Volatile, or llc would load only the bits that are used, and so hide a pattern's fault.
        name = writer.emit(f"load volatile {type_text(stored)}, {memory(stored, f'%in{k}')}")
        narrowed = f"trunc {type_text(stored)} {name} to {type_text(v.type)}"
        writer.define(v, name if stored == v.type else writer.emit(narrowed))
    value = writer.typed(result)
    writer.lines += [f"  store {value}, {memory(result.type, '%out')}", "  ret void"]
    return writer
