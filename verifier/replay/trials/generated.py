"""Runs code that another compiler generated for a trial on our executors."""

from collections.abc import Sequence

from ...compiler.backend.kernel import Buffer
from ...executors import executor_for
from ...executors.interface import DEFAULT_SECONDS, Launch
from ...ir.expr import Expr
from ...ir.types import Type
from .trial import Run, Trial


def stored_type(type: Type) -> Type:
    """What a lane is in memory."""
    return Type("u" if type.kind == "bool" else type.kind, max(8, 1 << (type.bits - 1).bit_length()))


def _buffer(e: Expr) -> Buffer:
    return Buffer(str(e.value), e.type, stored_type(e.type))


def run_generated(
    trial: Trial, target: str, source: str, entry: str, order: Sequence[int] | None = None
) -> Run:
    """The entry takes a buffer for each variable and then one for the result, or those at `order`."""
    executor, output = executor_for(target), _buffer(trial.expr)
    buffers = [_buffer(v).pack([trial.inputs[v.value]]) for v in trial.variables]
    # Not zeros, so that a result that was never stored does not look right by chance.
    buffers.append(b"\xa5" * output.row_bytes)
    order = order or range(len(buffers))
    launch = Launch(entry, tuple(buffers[k] for k in order), 1, order.index(len(buffers) - 1))
    (data,) = executor.execute(source, [launch], DEFAULT_SECONDS)
    return Run(target, executor.name, output.unpack(data)[0])
