"""An llc, whose PTX and Xtensa code run on our executors."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...executors import KERNELS_PER_BUILD
from ...executors.interface import DEFAULT_SECONDS
from ...ir.expr import nodes
from ...replay.trials.compiler import Answer, Compiler, Task
from ...replay.trials.generated import Entry, run_generated
from ...replay.trials.plain import plain
from ...replay.trials.trial import Trial
from ...support.processes import run_program
from .kernels import module_text
from .programs import PROCESSORS, TRIPLE, find_llc, llc_options

# The options that QEMU's core has. It traps on the instructions of `mul32high`.
_XTENSA = ("-mtriple=xtensa", "-mattr=+mul16,+mul32,+div32,+minmax,+sext,+nsa,+density", "-filetype=obj")
_XTENSA_FLOATS = ("-mattr=+fp,+bool",)


class Llc(Compiler):
    targets = ("ptx", "xtensa")

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        found, release = find_llc(program)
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
        for (options, has_source), group in groupby(tasks, _manner):
            alike = list(group)
            if has_source:
                answers += [self._validated(task.trial, stage) for task in alike]
                continue
            trials = {f"compute_{k}": task.trial for k, task in enumerate(alike)}
            code = self.code(trials, stage, options)
            entries = [Entry(name, [*trial.variables, None]) for name, trial in trials.items()]
            source = code.decode(errors="replace") if stage == "ptx" else code
            answers += run_generated(alike, entries, stage, source, self.seconds)
        return answers

    def _validated(self, trial: Trial, target: str) -> Answer:
        from .validation.replaying import answer_at

        options = trial.options if trial.stage in ("", target) else ()
        return answer_at(trial, str(self.program), (target, *options), self.seconds)


def _manner(task: Task) -> tuple[tuple[str, ...], bool]:
    return task.trial.options or PROCESSORS[0], bool(task.trial.source)


def in_llvm_words(trial: Trial) -> Trial:
    llc_options(("ptx", *trial.options))
    trial = trial if trial.source else plain(trial, ("trunc",))
    module_text({"compute": trial})
    return trial
