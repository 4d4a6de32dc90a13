"""An installed llc, whose PTX runs on our executor."""

import json
import shutil
from collections.abc import Iterator

from ...executors.interface import DEFAULT_SECONDS
from ...ir.expr import variables
from ...ir.rule import Instance
from ...ir.source import InputError
from ...replay.trials.generated import run_generated
from ...replay.trials.trial import Answer, Run, Trial
from ...support.processes import run_program
from ...support.toolchains import LLC, llvm_release
from .inference import is_constant
from .kernels import ENTRY, kernel_text
from .meaning import Patterns
from .pattern import pattern_from_json

TRIPLE = "-mtriple=nvptx64-nvidia-cuda"
# Some patterns are only for processors that lack an instruction, or only for those that have it.
PROCESSORS = (("-mcpu=sm_80", "-mattr=+ptx70"), ("-mcpu=sm_20",), ("-mcpu=sm_90", "-mattr=+ptx78"))


class Llc:
    def __init__(self, program: str | None = None) -> None:
        found = shutil.which(program) if program else LLC.require()
        release = found and llvm_release(found)
        if not found or not release:
            raise InputError(f"--llc {program}: not an llc that runs", hint=f"install {LLC.package}")
        self.program, self.version = found, f"llc {release}"

    def variants(self, trial: Trial) -> Iterator[Trial]:
        return (trial._replace(options=options) for options in PROCESSORS)

    def ptx(self, trial: Trial) -> str:
        command = [self.program, TRIPLE, *trial.options]
        return run_program(command, DEFAULT_SECONDS, given=kernel_text(trial).encode()).decode(
            errors="replace"
        )

    def answer(self, trial: Trial) -> Answer:
        return Answer(self.runs(trial)[0].value)

    def generates(self, trial: Trial) -> bool:
        return True

    def runs(self, trial: Trial) -> list[Run]:
        return [run_generated(trial, "ptx", self.ptx(trial), ENTRY)]

    def close(self) -> None:
        """Nothing stays running."""


def immediates(patterns: Patterns, instance: Instance) -> frozenset[str]:
    """The variables that match only constants. One that a pattern does not name is such a constant."""
    sources = [source for text in patterns.texts for source in pattern_from_json(json.loads(text)).sources]
    registers = {node.name for source in sources for node in source.walk() if not is_constant(node)}
    return frozenset(v.value for v in variables(instance.lhs)) - registers
