"""Runs code that another compiler generated for trials on our executors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...compiler.backend.kernel import Buffer
from ...executors import executor_for
from ...executors.interface import Launch
from ...ir.expr import Expr
from ...ir.types import Type
from .compiler import Answer, Task


def stored_type(type: Type) -> Type:
    """What a lane is in memory."""
    return Type("u" if type.kind == "bool" else type.kind, max(8, 1 << (type.bits - 1).bit_length()))


class Entry(NamedTuple):
    """A kernel that takes a buffer of one row for each of its operands."""

    name: str
    # Variables, and None for the result.
    operands: Sequence[Expr | None]
    # Whether it also takes the number of rows, as our own kernels do.
    is_counted: bool = False


def run_generated(
    tasks: Sequence[Task],
    entries: Sequence[Entry],
    target: str,
    source: str | bytes,
    seconds: float,
    stored: Callable[[Type], Type] = stored_type,
) -> list[Answer]:
    def buffer(e: Expr) -> Buffer:
        return Buffer(str(e.value), e.type, stored(e.type))

    executor, launches = executor_for(target), []
    for (trial, rows), (name, operands, is_counted) in zip(tasks, entries, strict=True):
        # Not zeros, so that a result that was never stored does not look right by chance.
        unset = b"\xa5" * buffer(trial.expr).row_bytes
        for row in rows:
            buffers = [buffer(v).pack([row[v.value]]) if v else unset for v in operands]
            launches.append(Launch(name, (*buffers, *[1] * is_counted), 1, operands.index(None)))
    outputs = iter(executor.execute(source, launches, seconds))
    return [
        Answer(tuple(buffer(trial.expr).unpack(next(outputs))[0] for _ in rows), executor.name)
        for trial, rows in tasks
    ]
