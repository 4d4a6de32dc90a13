"""A compiler behind a command."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from typing import Any

from ...compiler.backend.program import holder
from ...compiler.program import parse_program
from ...compiler.text import full_text, in_the_language
from ...executors.interface import CannotRun
from ...fuzz.generators.vocabulary import OURS, Vocabulary, types_named
from ...ir.expr import Expr, bottom_up
from ...ir.printer import shown_operands
from ...ir.source import InputError
from ...prover.outcome import to_json
from ...replay.trials.compiler import Answer, Compiler, Task, rewritten
from ...replay.trials.generated import Entry, run_generated
from ...replay.trials.trial import Trial
from ...support.processes import Conversation, ExecutionError
from ...support.targets import TARGETS

PROTOCOL = 1
_SECONDS = 20
_SHOWN = 200
_KINDS = ("expression", "source", "skip")
_SIGNATURE = re.compile(r"\bcompute\s*\(([^)]*)\)")


class Nonsense(ExecutionError):
    pass


class Command(Compiler):
    targets = ("ptx", *(name for name in TARGETS if name != "ptx"))
    is_eager = False

    def __init__(self, program: str | None = None, seconds: float = _SECONDS) -> None:
        super().__init__(program, seconds)
        try:
            words = shlex.split(program or "")
        except ValueError as error:
            raise InputError(f"--compiler {program}: {str(error).lower()}") from None
        if not words or not shutil.which(words[0]):
            raise InputError(
                f"--compiler {program}: no such program", hint="give its path, and any arguments"
            )
        self.version, self._asked = shlex.join(words), 0
        self._conversation = Conversation(words, seconds)

    def check(self) -> None:
        """It is asked nothing but the cases."""

    def close(self) -> None:
        self._conversation.close()

    def restated(self, trial: Trial) -> Trial:
        return trial._replace(expr=in_the_language(trial.expr))

    def run(self, tasks: Sequence[Task], stage: str) -> list[Answer]:
        (task,) = tasks
        try:
            kind, text = self._ask(task.trial, stage)
        except Nonsense:
            # Its next line may be the answer that was meant for this question.
            self.close()
            raise
        if kind == "skip":
            raise CannotRun(text)
        if kind == "expression":
            return [rewritten(task, _expression(text, task.trial), text)]
        try:
            return run_generated(tasks, [_entry(text, task.trial)], stage, text, self.seconds, holder)
        except CannotRun as error:
            # Nothing tells code that the executor lacks from nonsense.
            raise ExecutionError(str(error)) from None

    def _ask(self, trial: Trial, target: str) -> tuple[str, str]:
        self._asked += 1
        question = {
            "version": PROTOCOL,
            "id": self._asked,
            "expression": full_text(trial.expr, typed=True),
            "variables": {v.value: str(v.type) for v in trial.variables},
            "ranges": {name: list(ends) for name, ends in trial.ranges.items()},
            "type": str(trial.expr.type),
            "tree": bottom_up(trial.expr, _node, shown_operands),
            "target": target,
        }
        line = self._conversation.ask(json.dumps(question).encode())
        shown = line.decode(errors="replace").strip()[:_SHOWN]
        try:
            answer = json.loads(line)
        except (ValueError, RecursionError):
            raise Nonsense(f"its answer is not JSON: {shown}") from None
        given = [kind for kind in _KINDS if isinstance(answer, dict) and answer.get(kind) is not None]
        if len(given) != 1 or not isinstance(answer[given[0]], str):
            raise Nonsense(
                f"its answer needs one text, under {', '.join(_KINDS[:-1])} or {_KINDS[-1]}: {shown}"
            )
        if answer.get("id", self._asked) != self._asked:
            raise Nonsense(f"it answers another question than {self._asked}: {shown}")
        if isinstance(name := answer.get("compiler"), str) and name.strip():
            self.version = " ".join(name.split())[:_SHOWN]
        return given[0], answer[given[0]]


def _node(e: Expr, operands: list[dict[str, Any]]) -> dict[str, Any]:
    if e.op in ("var", "lit"):
        return {"op": e.op, "type": str(e.type), "name" if e.op == "var" else "value": to_json(e.value)}
    name = e.value if e.op == "call" else f"reduce_{e.value}" if e.op == "reduce" else e.op
    return {"op": name, "type": str(e.type), "operands": operands}


def _expression(text: str, trial: Trial) -> Expr:
    try:
        return parse_program(
            text, [f"{v.value}: {v.type}" for v in trial.variables], type=trial.expr.type
        ).expr
    except InputError as error:
        raise ExecutionError(
            f"its answer `{text[:_SHOWN]}` is no {trial.expr.type}: {error.message}"
        ) from None


def _entry(source: str, trial: Trial) -> Entry:
    """`compile` calls an input `in_NAME`, and leaves out one that is not read. Other names go by order."""
    signatures = _SIGNATURE.findall(re.sub(r"//.*", "", source))
    if not signatures:
        raise ExecutionError("its source has no kernel called compute")
    names = ["".join(re.findall(r"\w+", parameter)[-1:]) for parameter in signatures[0].split(",")][:-2]
    by_name = {f"in_{v.value}": v for v in trial.variables}
    if all(name in by_name for name in names):
        return Entry("compute", [*map(by_name.get, names), None], True)
    if len(names) != len(by_name):
        raise ExecutionError(f"its kernel takes {len(names)} inputs, and the expression has {len(by_name)}")
    return Entry("compute", [*trial.variables, None], True)


def vocabulary(stages: Sequence[str]) -> Vocabulary:
    return OURS._replace(types=types_named("i8 u8 i16 u16 i32 i32 u32 i64 u64 bool f32"))
