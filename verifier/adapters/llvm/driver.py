"""An llc, whose PTX and Xtensa code run on our executors."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...executors import KERNELS_PER_BUILD
from ...executors.interface import DEFAULT_SECONDS
from ...ir.expr import nodes
from ...ir.rule import Unsupported
from ...ir.source import InputError
from ...replay.trials.compiler import Answer, Compiler, Task
from ...replay.trials.generated import Entry, run_generated
from ...replay.trials.plain import plain
from ...replay.trials.trial import Trial
from ...support.processes import run_program
from .kernels import module_text
from .programs import LLC, llvm_release

TRIPLE = "-mtriple=nvptx64-nvidia-cuda"
# Some patterns are only for processors that lack an instruction, or only for those that have it.
PROCESSORS = (("-mcpu=sm_80", "-mattr=+ptx70"), ("-mcpu=sm_20",), ("-mcpu=sm_90", "-mattr=+ptx78"))
# The options that QEMU's core has. It traps on the instructions of `mul32high`.
_XTENSA = ("-mtriple=xtensa", "-mattr=+mul16,+mul32,+div32,+minmax,+sext,+nsa,+density", "-filetype=obj")
_XTENSA_FLOATS = ("-mattr=+fp,+bool",)


class Llc(Compiler):
    targets = ("ptx", "xtensa")

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        found = shutil.which(program) if program else LLC.require()
        release = found and llvm_release(found)
        if not found or not release:
            raise InputError(f"--llc {program}: not an llc that runs", hint=f"install {LLC.package}")
        super().__init__(found, seconds)
        self.version = f"llc {release}"

    def restated(self, trial: Trial) -> Trial:
        return in_llvm_words(trial)

    def variants(self, trial: Trial) -> Iterator[Trial]:
        has_floats = any(e.type.is_float for e in nodes(trial.expr))
        choices = [_XTENSA_FLOATS * has_floats] if trial.stage == "xtensa" else PROCESSORS
        return (trial._replace(options=options) for options in choices)

    def batch(self, stage: str) -> int:
        return KERNELS_PER_BUILD

    def code(self, trials: dict[str, Trial], target: str, options: Sequence[str]) -> bytes:
        for_xtensa = _XTENSA + _XTENSA_FLOATS * (options == _XTENSA_FLOATS)
        command = [str(self.program), *((TRIPLE, *options) if target == "ptx" else for_xtensa), "-o", "-"]
        return run_program(command, self.seconds, given=module_text(trials, target).encode())

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        answers = []
        for options, group in groupby(tasks, lambda task: task.trial.options or PROCESSORS[0]):
            alike = list(group)
            trials = {f"compute_{k}": task.trial for k, task in enumerate(alike)}
            code = self.code(trials, stage, options)
            entries = [Entry(name, [*trial.variables, None]) for name, trial in trials.items()]
            source = code.decode(errors="replace") if stage == "ptx" else code
            answers += run_generated(alike, entries, stage, source, self.seconds)
        return answers


def in_llvm_words(trial: Trial) -> Trial:
    # A case may come from anyone, and llc has options that write files and load code.
    if trial.options not in ((), _XTENSA_FLOATS, *PROCESSORS):
        raise Unsupported(f"the options {' '.join(trial.options)}")
    trial = plain(trial, ("trunc",))
    module_text({"compute": trial})
    return trial
