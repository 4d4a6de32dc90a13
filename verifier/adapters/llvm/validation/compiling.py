"""Has llc compile the functions of a module. One on which it fails spoils no other."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from ....executors import in_batches
from ....executors.interface import DEFAULT_SECONDS
from ....ir.rule import Unsupported
from ....ir.source import InputError
from ....support.processes import ExecutionError, ProgramFailed, run_program
from ..programs import llc_options, llvm_release
from .conventions import CONVENTIONS
from .meaning import Validation
from .module import Definition, Module

_CRASH_LINE = re.compile(r"LLVM ERROR: .*|Assertion .* failed|UNREACHABLE executed")
_PASS = re.compile(r"Running pass '([^']*)' on function")


def with_code(
    definitions: Sequence[Definition], text: str, stage: tuple[str, ...], release: int = 0
) -> list[Validation]:
    functions = CONVENTIONS[stage[0]].read_functions(text)
    unnamed = [each.name for each in definitions if each.name.isdecimal()]
    numbered = [name for name in functions if re.fullmatch(r"__unnamed_\d+", name)]

    def code_of(name: str) -> Any:
        # PTX has no dot in a name, so llc respells those of local functions. Private ones get a prefix.
        spellings = [name.removeprefix("\x01"), re.sub(r"[^\w$]", "_$_", name), f".L{name}"]
        # The number that llc gives a function without a name is sure only if there is one such.
        if unnamed == [name] and len(numbered) == 1:
            spellings += numbered
        return next(filter(None, map(functions.get, spellings)), None)

    return [
        Validation(
            each.source,
            stage,
            code,
            "" if code else f"a function that the {stage[0]} code lacks",
            release=release,
        )
        for each in definitions
        for code in [code_of(each.name)]
    ]


def run_llc(program: str, text: str, stage: tuple[str, ...], seconds: float) -> str:
    """Raises ExecutionError."""
    # Naming the frames of a crash takes longer than compiling.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    command = [program, *llc_options(stage), "-o", "-"]
    return run_program(command, seconds, given=text.encode(), environment=environment).decode(
        errors="replace"
    )


@cache
def check_stage(program: str, stage: tuple[str, ...]) -> None:
    """Raises InputError if llc lacks the target, so that no function is blamed for that."""
    try:
        run_llc(program, "define i32 @f(i32 %a) { ret i32 %a }", stage, DEFAULT_SECONDS)
    except Unsupported as error:
        raise InputError(
            f"llc is not given {error}", hint="it may get -mcpu, -mattr and -O0 to -O3"
        ) from None
    except ExecutionError as error:
        said = str(error).partition("\n")[0]
        raise InputError(f"{program} cannot compile for {' '.join(stage)}: {said}") from None


def compiled(module: Module, program: str, stage: tuple[str, ...], seconds: float) -> list[Validation]:
    """One for each definition. `stage` is a target, and then options for llc."""

    def run(some: Sequence[Definition]) -> list[Validation | Exception]:
        text = (
            module.text if len(some) == len(module.definitions) else module.only({each.name for each in some})
        )
        return [*with_code(some, run_llc(program, text, stage, seconds), stage, llvm_release(program) or 0)]

    outcomes = in_batches(
        run, module.definitions, len(module.definitions) or 1, (ExecutionError,), lambda e: e
    )
    return [
        _failed(each.source, stage, outcome) if isinstance(outcome, Exception) else outcome
        for each, outcome in zip(module.definitions, outcomes, strict=True)
    ]


def _failed(source: str, stage: tuple[str, ...], error: Exception) -> Validation:
    """A crash is a finding. An ordinary error, such as a flag that this release lacks, is not."""
    if not isinstance(error, ProgramFailed):
        return Validation(source, stage, refusal=f"a function for which {error}")
    fatal, passes = _CRASH_LINE.search(error.said), _PASS.findall(error.said)
    if error.status == 1 and not fatal:
        said = error.said.partition("\n")[0].rpartition("error: ")[2]
        return Validation(source, stage, refusal=f"IR that llc refuses: {said}")
    # Addresses differ from run to run.
    what = re.sub(r"0x[0-9a-f]{8,}", "_", fatal[0]) if fatal else error.fate
    return Validation(source, stage, crash=f"llc crashes: {what}{f', in {passes[-1]}' if passes else ''}")
