"""Runs PTX statements on registers that hold expressions."""

import re
from dataclasses import dataclass

from ...ir.expr import Expr, apply, cast, literal, negation
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from ...semantics import derived
from ...semantics.evaluate import fold
from .instructions import Instruction, instruction
from .syntax import Brace, Declaration, Operation, Statement, statements
from .values import Bits, lanes, ptx_type, total_bits, undefined

# The name under which `read` and `bind` reach the carry flag.
FLAG = "CC.CF"
_I64 = Type("i", 64)
_SINK = "_"
_INTEGER = re.compile(r"(-?)(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9][0-9]{0,20})U?")
_FLOAT_BITS = re.compile(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})")


@dataclass
class _Register:
    bits: int
    value: Expr | None = None


class Machine:
    """Anything but register arithmetic, such as a load or a branch, raises Unsupported."""

    def __init__(self, bits: Bits | None = None) -> None:
        self._bits = bits or Bits()
        self._scopes = [{FLAG: _Register(1)}]
        self._immediates: dict[str, Expr] = {}

    def declare(self, name: str, bits: int) -> None:
        self._scopes[-1][name] = _Register(bits)

    def bind(self, name: str, value: Expr) -> None:
        """Declares a register that holds `value`."""
        self._scopes[-1][name] = _Register(total_bits(value.type), value)

    def bind_immediate(self, name: str, value: Expr) -> None:
        """Lets `name` stand for an integer in the text, which fits an operand of any width."""
        self._immediates[name] = value

    def read(self, name: str, type: Type | None = None) -> Expr:
        """A register that was never written is undefined."""
        register = self._register(name)
        value = register.value or undefined(f"unwritten {name}", Type("u", register.bits))
        return self._bits.view(value, type) if type else value

    def run(self, text: str) -> None:
        depth = len(self._scopes)
        for statement in statements(text):
            self.execute(statement)
        if len(self._scopes) != depth:
            raise Unsupported("PTX with a `{` that is never closed")

    def execute(self, statement: Statement) -> None:
        match statement:
            case Brace(opens=True):
                self._scopes.append({})
            case Brace():
                if len(self._scopes) == 1:
                    raise Unsupported("PTX with a `}` that closes nothing")
                self._scopes.pop()
            case Declaration(type_name, names):
                type = ptx_type(type_name)
                if type is None:
                    raise Unsupported(f"the PTX type `.{type_name}`")
                for name in names:
                    self.declare(name, total_bits(type))
            case Operation(opcode, operands, guard):
                packs = re.fullmatch(r"mov\.b(16|32|64|128)", opcode) and "{" in "".join(operands)
                results = self._move_parts(statement) if packs else self._compute(statement)
                condition = self._source(guard, BOOL) if guard else None
                for name, value in results:
                    self._write(name, value, condition)

    def _register(self, name: str) -> _Register:
        for scope in reversed(self._scopes):
            if name in scope:
                return scope[name]
        raise Unsupported(f"the PTX operand `{name}`, which is not a declared register")

    def _write(self, name: str, value: Expr, condition: Expr | None) -> None:
        if name == _SINK:
            return
        register = self._register(name)
        if total_bits(value.type) != register.bits:
            raise Unsupported(f"{value.type} written to the {register.bits}-bit register `{name}`")
        if condition:
            value = self._bits.view(value, Type("u", register.bits)) if value.type.lanes else value
            value = apply("select", condition, value, self.read(name, value.type))
        register.value = value

    def _source(self, text: str, type: Type) -> Expr:
        if text.startswith("!") and type == BOOL:
            return negation(self.read(text[1:], BOOL))
        if match := _FLOAT_BITS.fullmatch(text):
            digits = match[1] or match[2]
            return self._bits.view(literal(int(digits, 16), Type("u", 4 * len(digits))), type)
        number = self._immediates.get(text) or _integer(text)
        if number is None:
            return self.read(text, type)
        if type.is_float or type.lanes:
            raise Unsupported(f"the integer `{text}` as a PTX operand of type {type}")
        return number if number.type == type else fold(cast(type, number))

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
            bits = next((scope[text].bits for scope in reversed(self._scopes) if text in scope), 0)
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


def _integer(text: str) -> Expr | None:
    match = _INTEGER.fullmatch(text)
    if not match:
        return None
    value = int(match[2], 8) if re.fullmatch("0[0-7]+", match[2]) else int(match[2], 0)
    return literal(_I64.wrap(-value if match[1] else value), _I64)
