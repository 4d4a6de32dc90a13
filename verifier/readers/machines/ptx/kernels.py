"""That a PTX kernel does what its source does, in every thread of its launch."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod

from ....ir.expr import FALSE, Expr, nodes
from ....ir.rule import Instance, Meaning, Unsupported, structure
from ...definitions import assumptions
from ..kernels.claims import Comparison
from ..kernels.source import AXES, MAX_STATEMENTS, Array, KernelSource, counter
from ..kernels.traces import ArrayRegion, Trace, element_bits
from ..words import word
from .functions import Function, pass_arguments
from .syntax import number
from .thread import Thread

CONTRACTION = "contraction to fma: a product and a sum may be rounded once"
# Every CUDA device has these limits.
_MAX_THREADS = 1024
_MAX_EXTENTS = dict(zip(AXES, (2**31 - 1, 65535, 65535, 1024, 1024, 64), strict=True))


@dataclass(frozen=True)
class CompiledKernel(Meaning):
    source: KernelSource
    code: Function
    assumes: tuple[str, ...] = ()

    def key(self) -> str:
        source = self.source._replace(launch={}), tuple(self.source.launch.items())
        return structure((source, self.code, self.assumes))

    def instances(self) -> tuple[Instance, ...]:
        return tuple(claim.instance for claim in self.comparison(is_exact=True).claims())

    def sketch(self) -> tuple[Instance, ...]:
        try:
            return tuple(claim.instance for claim in self.comparison(is_exact=False).claims())
        except Unsupported:
            return ()

    def comparison(self, is_exact: bool) -> Comparison:
        return Comparison(self.source, self._trace(is_exact), is_exact)

    def _trace(self, is_exact: bool) -> Trace:
        function, trace = self.code.parsed(), Trace("the code")
        thread = Thread(function, self._special_registers())
        thread.is_exact = is_exact
        arguments = []
        for position, argument in enumerate(self.source.arguments):
            if isinstance(argument, Array):
                thread.add(region := ArrayRegion(argument, position, trace), "global")
                arguments.append(region.address)
            else:
                arguments.append(element_bits(argument, f"argument {position}"))
        pass_arguments(thread, function, arguments)
        trace.conditions = thread.run(trips=MAX_STATEMENTS).execution.demands
        if obstacle := next(_obstacles(function.header, self.source.launch), ""):
            trace.conditions[FALSE] = f"the launch fails: {obstacle}"
        computed = [e for each in trace.accesses for e in (each.condition, each.offset, each.bits)]
        trace.assumes = [*self.assumes, *assumptions("ptx", *computed)]
        if any(e.op == "fma" for e in nodes(*computed)):
            trace.assumes.append(CONTRACTION)
        return trace

    def _special_registers(self) -> dict[str, Expr]:
        special: dict[str, Expr] = {}
        for axis in AXES:
            name, extent = (
                axis.replace("blockIdx", "ctaid").replace("threadIdx", "tid"),
                self.source.launch.get(axis, 1),
            )
            special |= {f"%{name}": counter(axis, extent).value, f"%n{name}": word(extent, 32)}
        return special


def _obstacles(header: str, launch: Mapping[str, int]) -> Iterator[str]:
    """Why a device would not run a function that has this header."""
    if not re.search(r"\.entry\b", header):
        yield "the function is no `.entry`"
    for axis, extent in launch.items():
        if not 0 < extent <= _MAX_EXTENTS[axis]:
            yield f"{axis} has {extent} values, and may have 1 to {_MAX_EXTENTS[axis]}"
    block = [launch.get(axis, 1) for axis in AXES[3:]]
    if prod(block) > _MAX_THREADS:
        yield f"a block has {prod(block)} threads, and may have {_MAX_THREADS}"
    for name, listed in re.findall(r"\.(maxntid|reqntid)\b([^.{]*)", header):
        numbers = [number(text.strip()) for text in listed.split(",")]
        if not all(numbers):
            raise Unsupported(f"`.{name} {listed.strip()}`")
        stated = [*(each.value for each in numbers if each), 1, 1][:3]
        if prod(block) > prod(stated) if name == "maxntid" else block != stated:
            yield f"a block of {prod(block)} threads breaks `.{name} {listed.strip()}`"
