"""Launches kernels, one thread after another."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

from ...ir.rule import Unsupported
from ...readers.machines.ptx.syntax import PtxFunction, PtxVariable, read_module
from .memory import DeviceMemory, KernelFault
from .steps import Step, ThreadExit, ThreadFrame, steps_of

MAX_STEPS_PER_THREAD = 100_000
_MAX_CALL_DEPTH = 64
# Compilers do compute with unspecified values, and then discard them. A run that meets one is repeated
# with others, and has a result only if that does not change.
_FILLERS = (0x00, 0xFF, 0x5B)


class LoadedModule:
    """Raises Unsupported for PTX that it does not understand, and KernelFault for a run that goes wrong."""

    def __init__(self, text: str, deadline: float = math.inf) -> None:
        self.module, self.deadline = read_module(text), deadline
        self._steps: dict[str, list[Step]] = {}

    def launch(
        self,
        entry: str,
        arguments: Sequence[bytearray | int],
        blocks: int = 1,
        threads: int = 1,
        only: Sequence[int] | None = None,
    ) -> None:
        """A bytearray is passed as a pointer to global memory, and holds the kernel's writes afterwards.

        `only` picks threads by their place in the grid, which may be too large to run whole.
        """
        indexes = range(blocks * threads) if only is None else only
        first = None
        for filler in _FILLERS:
            memory = DeviceMemory(filler)
            outcome = _Launch(self, memory).run(entry, arguments, blocks, threads, indexes)
            if first not in (None, outcome):
                raise KernelFault("a result that depends on an unwritten register or an undefined operation")
            first = outcome
            if not memory.met_unspecified:
                break
        buffers = [argument for argument in arguments if isinstance(argument, bytearray)]
        for buffer, contents in zip(buffers, outcome, strict=True):
            buffer[:] = contents

    def decoded(self, name: str) -> tuple[PtxFunction, list[Step]]:
        function = self.module.functions.get(name)
        if function is None:
            raise Unsupported(f"the function `{name}`, which the PTX does not define")
        if name not in self._steps:
            self._steps[name] = steps_of(function)
        return function, self._steps[name]


class _Launch:
    def __init__(self, program: LoadedModule, memory: DeviceMemory) -> None:
        self._program, self._memory = program, memory
        self._globals = self._allocate(program.module.variables)
        self._steps_left = self._depth = 0

    def _allocate(self, variables: list[PtxVariable]) -> dict[PtxVariable, int]:
        return {v: self._memory.allocate(v.name, v.space, v.size, v.initial) for v in variables}

    def run(
        self,
        entry: str,
        arguments: Sequence[bytearray | int],
        blocks: int,
        threads: int,
        indexes: Sequence[int],
    ) -> list[bytes]:
        memory, parameters = self._memory, self._program.decoded(entry)[0].parameters
        if len(parameters) != len(arguments):
            raise KernelFault(f"`{entry}` takes {len(parameters)} arguments, and is given {len(arguments)}")
        buffers, places = [], []
        for parameter, argument in zip(parameters, arguments, strict=True):
            name, space, size = parameter.name, parameter.space, parameter.size
            if isinstance(argument, bytearray):
                buffers.append(memory.allocate(name, "global", len(argument), bytes(argument)))
            value = argument if isinstance(argument, int) else buffers[-1]
            places.append(
                memory.allocate(name, space, size, (value % (1 << 8 * size)).to_bytes(size, "little"))
            )
        special = {
            f"%{n}{name}.{axis}": len(n) for n in ("", "n") for name in ("tid", "ctaid") for axis in "yz"
        }
        special |= {"%ntid.x": threads, "%nctaid.x": blocks}
        for index in indexes:
            if time.monotonic() > self._program.deadline:
                raise KernelFault("its time limit")
            special["%ctaid.x"], special["%tid.x"] = divmod(index, threads)
            self._steps_left, self._depth = MAX_STEPS_PER_THREAD, 0
            with suppress(ThreadExit):
                self._call(entry, places, ThreadFrame(memory, special, {}, self._call))
        return list(map(memory.contents, buffers))

    def _call(self, name: str, places: list[int], caller: ThreadFrame) -> None:
        function, steps = self._program.decoded(name)
        passed = [*function.results, *function.parameters]
        if len(passed) != len(places):
            raise KernelFault(
                f"`{name}` has {len(passed)} results and parameters, and is given {len(places)}"
            )
        self._depth += 1
        if self._depth > _MAX_CALL_DEPTH:
            raise KernelFault(f"calls nested deeper than the limit of {_MAX_CALL_DEPTH}")
        addresses = (
            self._globals | self._allocate(function.variables) | dict(zip(passed, places, strict=True))
        )
        frame, at = ThreadFrame(self._memory, caller.special, addresses, self._call), 0
        while at < len(steps):
            self._steps_left -= 1
            if self._steps_left < 0:
                raise KernelFault(f"a thread that runs past the limit of {MAX_STEPS_PER_THREAD} instructions")
            target = steps[at](frame)
            at = at + 1 if target is None else target
        self._depth -= 1
