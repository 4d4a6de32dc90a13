"""That a PTX kernel does what its source does, in every thread of its launch."""

import re
from dataclasses import dataclass

from ....ir.expr import Expr, nodes
from ....ir.rule import Instance, Meaning, Unsupported, structure
from ...definitions import assumptions
from ..kernels.claims import Comparison
from ..kernels.source import AXES, MAX_STATEMENTS, Array, KernelSource, counter
from ..kernels.traces import ArrayRegion, Trace, element_bits
from ..words import word
from .functions import Function, pass_arguments
from .thread import Thread

CONTRACTION = "contraction to fma: a product and a sum may be rounded once"
# ptxas may fuse these, since they name no rounding.
_UNROUNDED = re.compile(r"(mul|add|sub)(?:\.ftz|\.sat)*\.b?f\d+(?:x2)?")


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
        return Comparison(self.source, self._trace(), is_exact)

    def _trace(self) -> Trace:
        function, trace = self.code.parsed(), Trace("the code")
        thread = Thread(function, self._special_registers())
        arguments = []
        for position, argument in enumerate(self.source.arguments):
            if isinstance(argument, Array):
                thread.add(region := ArrayRegion(argument, position, trace), "global")
                arguments.append(region.address)
            else:
                arguments.append(element_bits(argument, f"argument {position}"))
        pass_arguments(thread, function, arguments)
        trace.conditions = thread.run(trips=MAX_STATEMENTS).execution.demands
        computed = [e for each in trace.accesses for e in (each.condition, each.offset, each.bits)]
        trace.assumes = [*self.assumes, *assumptions("ptx", *computed)]
        unrounded = {
            found[1] for each, _ in function.operations if (found := _UNROUNDED.fullmatch(each.opcode))
        }
        if unrounded > {"mul"} or any(e.op == "fma" for e in nodes(*computed)):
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
