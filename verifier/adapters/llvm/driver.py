"""An installed llc, whose PTX runs on our executor."""

import shutil
from collections.abc import Iterator

from ...executors.interface import DEFAULT_SECONDS
from ...ir.source import InputError
from ...replay.trials.generated import run_generated
from ...replay.trials.trial import Answer, Run, Trial
from ...support.processes import run_program
from .kernels import ENTRY, kernel_text
from .programs import LLC, llvm_release

TRIPLE = "-mtriple=nvptx64-nvidia-cuda"
# Some patterns are only for processors that lack an instruction, or only for those that have it.
PROCESSORS = (("-mcpu=sm_80", "-mattr=+ptx70"), ("-mcpu=sm_20",), ("-mcpu=sm_90", "-mattr=+ptx78"))


class Llc:
    keeps_zero_sign = True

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
