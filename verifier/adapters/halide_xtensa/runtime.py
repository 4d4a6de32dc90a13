"""The C++ that Halide puts ahead of generated code, where most intrinsics are defined."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...ir.expr import Expr
from ...ir.paths import NoFit
from ...ir.rule import Unsupported
from ...ir.source import InputError, Source
from ...readers.cpp.executor import Executor
from ...readers.cpp.flow import FAULT, STOP
from ...readers.cpp.macros import Expansion
from ...readers.cpp.parser import Parser
from ...readers.cpp.program import Program
from ...readers.cpp.results import first_unknown, where_taken
from ...readers.cpp.syntax import Function
from ...readers.cpp.tokens import tokenize
from ...readers.cpp.values import Value
from .compiler_library import cannot_read
from .registers import Registers
from .vision import Vision


class UndefinedUse(NamedTuple):
    """Where a definition does something undefined."""

    condition: Expr
    # Each of them follows from the condition.
    guards: tuple[Expr, ...]
    why: str


class Computed(NamedTuple):
    # A scalar, a Register, or a choice among them.
    value: Value
    faults: tuple[UndefinedUse, ...]


def generated_file(templates: Sequence[Path], vision: Vision) -> Source:
    """The start of a generated file, as Cadence's compiler sees it."""
    lines = ["#define __XTENSA__ 1", f"#define XCHAL_VISION_TYPE {vision.generation}"]
    lines += [f'#include "{template.name}"' for template in templates]
    return Source(os.path.join(templates[0].parent, f"<{vision}>"), "\n".join(lines))


class Runtime:
    def __init__(self, program: Program, vision: Vision) -> None:
        self.program, self.vision = program, vision
        self._templates = {f.name for f in program.own.functions() if f.template is not None}
        self._function = cache(self._parsed)
        self._computed: dict[tuple[str, tuple[Expr, ...]], Computed | str] = {}

    def compute(self, text: str, operands: tuple[Expr, ...]) -> Computed:
        """The value of an expression that the code generator prints. Raises NoFit if it would not compile."""
        if (text, operands) not in self._computed:
            try:
                self._computed[text, operands] = self._run(self._function(text, len(operands)), operands)
            except NoFit as misfit:
                self._computed[text, operands] = str(misfit)
        found = self._computed[text, operands]
        if isinstance(found, str):
            raise NoFit(found)
        return found

    def _parsed(self, text: str, count: int) -> Function:
        parameters = ", ".join(f"const auto &operand{k}" for k in range(count))
        source = Source("<generated>", f"auto generated({parameters}) {{ return ({text}); }}")
        try:
            tokens = Expansion(self.program.file.macros, lambda first, last: None).of(tokenize(source))
            return next(Parser(tokens, self._templates).file().functions())
        except InputError:
            raise Unsupported(f"cannot read `{text}`, which the code generator prints") from None

    def _run(self, function: Function, operands: tuple[Expr, ...]) -> Computed:
        library = Registers(self.vision)
        executor = Executor(self.program, library)
        faults, values = [], []
        for jump, condition in where_taken(executor.outcomes(function, list(map(library.held, operands)))):
            if origin := first_unknown(*jump.guards):
                raise cannot_read(origin)
            if jump.target is STOP:
                raise Unsupported(f"the generated code may stop at `{jump.node}`")
            if jump.target is FAULT:
                faults.append(UndefinedUse(condition, jump.guards, f"`{jump.node}` {jump.value}"))
            else:
                values.append(library.whole(jump.value, jump.node))
        if len(values) != 1:
            raise Unsupported(faults[-1].why) if faults else cannot_read(function.body)
        return Computed(values[0], tuple(faults))
