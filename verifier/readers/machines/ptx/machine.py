"""Runs PTX statements on registers that hold expressions."""

import re
from collections import ChainMap

from ....ir.expr import Expr, apply, cast, literal, negation
from ....ir.rule import Unsupported
from ....ir.types import BOOL, Lanes, Type
from ....semantics import derived
from ....semantics.evaluate import fold
from .instructions import Instruction, instruction
from .syntax import Operation, Register, Scope, number, read_body, register_named
from .values import Bits, lanes, total_bits, undefined

# The name under which `read` and `bind` reach the carry flag.
FLAG = "CC.CF"
_I64 = Type("i", 64)
_SINK = "_"


class Machine:
    """Anything but register arithmetic, such as a load or a branch, raises Unsupported."""

    def __init__(self, bits: Bits | None = None) -> None:
        self._bits = bits or Bits()
        self._scope: Scope = ChainMap({FLAG: Register(1)})
        self._values: dict[Register, Expr] = {}
        self._immediates: dict[str, Expr] = {}

    def declare(self, name: str, bits: int) -> None:
        self._scope[name] = Register(bits)

    def bind(self, name: str, value: Expr) -> None:
        """Declares a register that holds `value`."""
        self.declare(name, total_bits(value.type))
        self._values[self._register(name)] = value

    def bind_immediate(self, name: str, value: Expr) -> None:
        """Lets `name` stand for an integer in the text, which fits an operand of any width."""
        self._immediates[name] = value

    def read(self, name: str, type: Type | None = None) -> Expr:
        """A register that was never written is undefined."""
        register = self._register(name)
        value = self._values.get(register) or undefined(f"unwritten {name}", Type("u", register.bits))
        return self._bits.view(value, type) if type else value

    def run(self, text: str) -> None:
        function, last_scope = read_body(text, self._scope)
        for operation, scope in function.operations:
            self._scope = scope
            self.execute(operation)
        self._scope = last_scope

    def execute(self, operation: Operation) -> None:
        opcode, operands, guard = operation
        packs = re.fullmatch(r"mov\.b(16|32|64|128)", opcode) and "{" in "".join(operands)
        results = self._move_parts(operation) if packs else self._compute(operation)
        condition = self._source(guard, BOOL) if guard else None
        for name, value in results:
            self._write(name, value, condition)

    def _register(self, name: str) -> Register:
        return register_named(name, self._scope)

    def _write(self, name: str, value: Expr, condition: Expr | None) -> None:
        if name == _SINK:
            return
        register = self._register(name)
        if total_bits(value.type) != register.bits:
            raise Unsupported(f"{value.type} written to the {register.bits}-bit register `{name}`")
        if condition:
            value = self._bits.view(value, Type("u", register.bits)) if value.type.lanes else value
            value = apply("select", condition, value, self.read(name, value.type))
        self._values[register] = value

    def _source(self, text: str, type: Type) -> Expr:
        if text.startswith("!") and type == BOOL:
            return negation(self.read(text[1:], BOOL))
        written = number(text)
        if written and written.bits:
            return self._bits.view(literal(written.value, Type("u", written.bits)), type)
        integer = literal(_I64.wrap(written.value), _I64) if written else self._immediates.get(text)
        if integer is None:
            return self.read(text, type)
        if type.is_float or type.lanes:
            raise Unsupported(f"the integer `{text}` as a PTX operand of type {type}")
        return integer if integer.type == type else fold(cast(type, integer))

    def _compute(self, operation: Operation) -> list[tuple[str, Expr]]:
        known = instruction(operation.opcode)
        _check_count(operation, 1 + len(known.operands))
        destination, *sources = operation.operands
        names = [name.strip() for name in destination.split("|")] if known.name == "setp" else [destination]
        if known.name == "cvt":
            return [(destination, self._convert(known, destination, sources))]
        if known.name == "mov":
            # Not through its `def`, so that a copy of a NaN keeps its bits.
            return [(destination, self._source(sources[0], known.result))]
        operands = [self._source(text, type) for text, type in zip(sources, known.operands, strict=True)]
        results = known.compute(*operands, *([self.read(FLAG, BOOL)] if known.reads_flag else []))
        if "cc" in known.modifiers:
            names.append(FLAG)
        if len(names) > len(results):
            raise Unsupported(f"the PTX destination `{destination}`")
        return list(zip(names, results, strict=False))

    def _convert(self, known: Instruction, destination: str, sources: list[str]) -> Expr:
        """The registers of a cvt may be wider than its integer types."""
        type = known.operands[0]
        operands = []
        for text in sources:
            bits = self._register(text).bits if text in self._scope else 0
            chopped = type.wraps and bits > type.bits
            operands.append(
                cast(type, self.read(text, Type("u", bits))) if chopped else self._source(text, type)
            )
        (result,) = known.compute(*operands)
        bits = self._register(destination).bits
        return (
            cast(Type(result.type.kind, bits), result)
            if result.type.wraps and bits > result.type.bits
            else result
        )

    def _move_parts(self, operation: Operation) -> list[tuple[str, Expr]]:
        """A mov that packs `{a, b}` into a register, or unpacks one. The first part is the low bits."""
        _check_count(operation, 2)
        destination, source = operation.operands
        whole = Type("u", int(operation.opcode.removeprefix("mov.b")))
        vector = destination if destination.startswith("{") else source
        names = [name.strip() for name in vector.removeprefix("{").removesuffix("}").split(",")]
        if len(names) not in (2, 4):
            raise Unsupported(f"the PTX vector `{vector}`")
        part = Type("u", whole.bits // len(names))
        if vector is source:
            packed = derived.concat([self._source(name, part) for name in names])
            return [(destination, self._bits.view(packed, whole))]
        parts = self._bits.view(self._source(source, whole), part.with_lanes(Lanes(len(names))))
        return list(zip(names, lanes(parts), strict=True))


def _check_count(operation: Operation, count: int) -> None:
    if len(operation.operands) != count:
        raise Unsupported(f"`{operation.opcode}` with {len(operation.operands)} operands; it takes {count}")
