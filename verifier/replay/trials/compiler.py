"""Another compiler, as `--reproduce`, `replay` and `fuzz` drive it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...executors import in_batches
from ...executors.interface import DEFAULT_SECONDS, CannotRun
from ...ir.expr import Expr, apply, literal, variable
from ...ir.printer import show_value
from ...ir.rule import Unsupported
from ...ir.source import InputError
from ...ir.types import Type
from ...semantics.arithmetic import same_value
from ...semantics.evaluate import evaluate
from ...support.processes import ExecutionError
from ...support.registry import adapter_named
from .trial import Trial, agree

_I32 = Type("i", 32)
_SUM = Trial(apply("add", variable("x", _I32), literal(1, _I32)), {"x": 2}, {})


class Task(NamedTuple):
    trial: Trial
    # The inputs to run it at, in place of the trial's own.
    rows: Sequence[Mapping[str, Any]]


class Answer(NamedTuple):
    """It has a value for each row, or an error, or a reason why there is neither."""

    values: tuple[Any, ...] = ()
    executor: str | None = None
    # What the compiler made of the expression, and its own text for that, if it shows any.
    expr: Expr | None = None
    form: str | None = None
    error: str | None = None
    skipped: str | None = None

    @property
    def value(self) -> Any:
        return self.values[0] if self.values else None


def rewritten(task: Task, expr: Expr, form: str) -> Answer:
    return Answer(tuple(evaluate(expr, row) for row in task.rows), "evaluator", expr, form)


class Compiler:
    """A driver is made from the program that the user chose, if any, and its limit in seconds on one step."""

    # Its name too, as every summary and record gives it.
    version: str
    # A stage is one of these three. The first are those that run unless others are asked for.
    passes: tuple[str, ...] = ()
    other_passes: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    # Those of the other passes that only state a fact. They answer `require(fact, expression)`.
    analyses: tuple[str, ...] = ()
    # The analyses that its usual passes ask.
    relies_on: tuple[str, ...] = ()
    # Whether it keeps infinities, NaN and the sign of a zero.
    keeps_floats = True
    # Whether it may compute an arm that is not chosen.
    is_eager = True
    wide_overflow_undefined = False
    # How many trials `--reproduce` can afford for one rule.
    tries = 24

    def __init__(self, program: str | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        self.program, self.seconds = program, seconds

    def restated(self, trial: Trial) -> Trial:
        """With only the types and operators that it has. Raises Unsupported."""
        return trial

    def variants(self, trial: Trial) -> Iterable[Trial]:
        """The trial, and others around it that may reach a rule which it does not."""
        return [trial]

    def generates(self, trial: Trial) -> bool:
        """Whether its targets can be expected to have code for the trial."""
        return True

    def batch(self, stage: str) -> int:
        """How many tasks `run` takes at once."""
        return 1

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        """May raise Unsupported for what the compiler has no words for, and ExecutionError if it fails."""
        raise NotImplementedError

    def check(self) -> None:
        """Raises InputError unless it can add two numbers."""
        try:
            if (value := self.answer(_SUM).value) != _SUM.right:
                raise ExecutionError(f"it makes 2 + 1 {show_value(value)}")
        except (ExecutionError, Unsupported) as error:
            raise InputError(f"{self.version} does not work: {error}") from None

    def close(self) -> None:
        """Ends what it keeps running."""

    @property
    def usual_stages(self) -> tuple[str, ...]:
        return self.passes or self.targets[:1]

    @property
    def stages(self) -> tuple[str, ...]:
        return *self.passes, *self.other_passes, *self.targets

    def pass_named(self, start: str) -> str:
        """The start of a name will do, as in `iter-map`. Raises InputError."""
        names = *self.passes, *self.other_passes
        fitting = [name for name in names if name.startswith(start.replace("-", "_"))]
        if len(fitting) != 1:
            hint = f"its passes are {', '.join(names)}" if names else "leave out --pass"
            raise InputError(f"--pass {start}: it names no one pass of {self.version}", hint=hint)
        return fitting[0]

    def answers(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        """One for each task. A task on which the compiler fails does not spoil the others."""
        losses = (ExecutionError, Unsupported)
        return in_batches(lambda some: self.run(some, stage), tasks, self.batch(stage), losses, failure)

    def answer(self, trial: Trial) -> Answer:
        """Raises as `run` does."""
        return self.run([Task(trial, [trial.inputs])], trial.stage or self.usual_stages[0])[0]

    def agrees(self, a: Any, b: Any) -> bool:
        return same_value(a, b) if self.keeps_floats else agree(a, b)


def failure(error: Exception) -> Answer:
    message = " ".join(str(error).split())
    if isinstance(error, Unsupported):
        return Answer(skipped=f"it cannot be given {message}")
    return Answer(skipped=message) if isinstance(error, CannotRun) else Answer(error=message)


def open_compiler(name: str, program: str | None = None, seconds: float | None = None) -> Compiler:
    """`name` is its adapter's. Raises InputError if it is missing or does not work."""
    compiler: Compiler = adapter_named(name).part("driver")(program, *filter(None, [seconds]))
    try:
        compiler.check()
    except BaseException:
        compiler.close()
        raise
    return compiler
