"""Register instructions as functions on bits. Each gets its meaning once for each form."""

from functools import cache
from typing import NamedTuple

from ....ir.expr import Expr, variable, variables
from ....ir.types import Type
from ....semantics.evaluate import Evaluator
from .instructions import instruction
from .machine import FLAG, Machine
from .syntax import Operation

# The width of an operand that is a number or an address, which fits any width.
IMMEDIATE = 0
_I64 = Type("i", 64)
# These only move bits, so a NaN keeps its own.
_ON_BITS = {f"selp.f{bits}": f"selp.b{bits}" for bits in (32, 64)}


class InstructionForm(NamedTuple):
    """An operation whose registers are named %d0, %d1, ... where written and %s0, %s1, ... where read."""

    opcode: str
    operands: tuple[str, ...]
    written: tuple[int, ...]
    read: tuple[int, ...]


class InstructionEffect(NamedTuple):
    # The destinations in order, then the carry flag if the instruction writes it.
    results: tuple[Expr, ...]
    sources: tuple[Expr, ...]
    reads_flag: bool
    # A NaN that an instruction makes has every bit but the sign set.
    nans: dict[str, int | tuple[int, ...]]

    def compute(self, operands: list[int]) -> list[int | None]:
        """The flag comes last in `operands`. A result is None where PTX does not specify it."""
        values = {v.value: v.type.wrap(bits) for v, bits in zip(self.sources, operands, strict=True)}
        evaluator = Evaluator(values | self.nans)
        return [evaluator.value(result) for result in self.results]


def _canonical_nan(type: Type) -> int | tuple[int, ...]:
    return (type.highest >> 1,) * type.lanes.factor if type.lanes else type.highest >> 1


@cache
def meaning_of(form: InstructionForm) -> InstructionEffect:
    if form.opcode in _ON_BITS and IMMEDIATE not in form.read:
        return meaning_of(form._replace(opcode=_ON_BITS[form.opcode]))
    machine = Machine()
    sources = [variable(f"%s{k}", Type("u", bits) if bits else _I64) for k, bits in enumerate(form.read)]
    for source, bits in zip(sources, form.read, strict=True):
        (machine.bind_immediate if bits == IMMEDIATE else machine.bind)(source.value, source)
    written = {f"%d{k}": bits for k, bits in enumerate(form.written)}
    for name, bits in written.items():
        machine.declare(name, bits)
    known = None if form.opcode.startswith("mov.") else instruction(form.opcode)
    reads_flag = bool(known and known.reads_flag)
    if reads_flag:
        sources.append(variable(FLAG, Type("u", 1)))
        machine.bind(FLAG, sources[-1])
    if known and "cc" in known.modifiers:
        written[FLAG] = 1
    machine.execute(Operation(form.opcode, form.operands))
    results = tuple(machine.read(name, Type("u", bits)) for name, bits in written.items())
    nans = {v.value: _canonical_nan(v.type) for v in variables(*results) if v not in sources}
    return InstructionEffect(results, tuple(sources), reads_flag, nans)
