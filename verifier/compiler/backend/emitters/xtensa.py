"""Prints Xtensa code: C in which each statement is one selected instruction."""

from collections.abc import Sequence

from ....ir.expr import Expr, nodes
from ....ir.printer import shown_operands
from ....ir.types import Type
from ..program import INSTRUCTION, SelectedProgram, Word, holder, row_words
from . import vision, xtensa_assembly
from .c_syntax import Statements, c_type, indented, integer_literal

_REGISTER = Type("u", 32)
_RENAMINGS = ("xt_register", "xt_bool", "xt_i8", "xt_u8", "xt_i16", "xt_u16", "xt_i32", "xt_i64", "xt_u64")
_HALVES = {"xt_low": 0, "xt_high": 1}
# Called by name: GCC would narrow a `/` of small operands to a routine that its libgcc may lack.
_RUNTIME = ("__divdi3", "__udivdi3", "__moddi3", "__umoddi3")
_PAIR = "#define PAIR(high, low) ((unsigned long long)(high) << 32 | (low))"


def _model(e: Expr) -> vision.VectorFunction | None:
    return vision.model(e.value, tuple(operand.type for operand in shown_operands(e)))


def lacks(call: Expr) -> bool:
    return call.value.startswith("IVP_") and _model(call) is None


def prints(call: Expr) -> bool:
    return call.value in (*xtensa_assembly.INSTRUCTIONS, *_RENAMINGS, *_HALVES, *_RUNTIME) or bool(
        _model(call)
    )


class _Body(Statements):
    def __init__(self, program: SelectedProgram) -> None:
        super().__init__(program)
        self.prelude: list[str] = []
        # A scalar's registers, the low one first, or a vector's address.
        self._places: dict[Expr, tuple[str, ...]] = {}

    def registers(self, e: Expr) -> tuple[str, ...]:
        if e not in self._places:
            self._places[e] = self._compute(e)
        return self._places[e]

    def in_memory(self, e: Expr) -> str | None:
        if e.op == "var":
            return self.place(self.program.words[e.value])
        return f"{self.value(e.args[0])}[{e.args[1].value}]" if e.op == "lane" else None

    def value(self, e: Expr) -> str:
        """As an expression of C."""
        if e.op == "lit":
            return integer_literal(int(e.value), holder(e.type))
        if text := self.in_memory(e):
            return text
        low, *high = self.registers(e)
        self.prelude += [_PAIR] * len(high)
        return f"PAIR({high[0]}, {low})" if high else low

    def _loaded(self, type: Type, value: str) -> tuple[str, ...]:
        halves = [value, f"{value} >> 32"] if type.bits == 64 else [value]
        return tuple(self.define(_REGISTER, half) for half in halves)

    def _compute(self, e: Expr) -> tuple[str, ...]:
        if e.op == "lit":
            halves = [int(e.value) >> shift for shift in range(0, e.type.bits, 32)]
            return tuple(integer_literal(Type("i", 32).wrap(half), Type("i", 32)) for half in halves)
        if e.op == "concat":
            return (self._vector(e),)
        if text := self.in_memory(e):
            return self._loaded(e.type, text)
        if e.value in _HALVES:
            return (self.registers(e.args[0])[_HALVES[e.value]],)
        if e.value in _RUNTIME:
            type, (a, b) = c_type(e.type), map(self.value, e.args)
            self.prelude.append(f"{type} {e.value}({type}, {type});")
            return self._loaded(e.type, self.define(e.type, f"{e.value}({a}, {b})"))
        if model := _model(e):
            return self._vision(e, model)
        operands = [self.registers(arg)[0] for arg in e.args]
        if e.value in _RENAMINGS:
            return tuple(reversed(operands))
        self.prelude += xtensa_assembly.definition(e.value)
        return (self.define(_REGISTER, f"{e.value}({', '.join(operands)})"),)

    def _vector(self, e: Expr) -> str:
        if buffer := self.program.whole_row(e):
            return f"{self.program.parameter(buffer)} + {row_words(buffer)} * i"
        lanes, name = ", ".join(map(self.value, e.args)), self.fresh()
        self.lines.append(f"{c_type(holder(e.type))} {name}[] = {{{lanes}}};")
        return name

    def _vision(self, e: Expr, model: vision.VectorFunction) -> tuple[str, ...]:
        self.prelude += model.prelude
        operands, name = ", ".join(map(self.value, e.args)), self.fresh()
        self.lines.append(f"{c_type(holder(e.type))} {name}[{e.type.lane_count}];")
        self.lines.append(f"{model.name}({name}, {operands});")
        return (name,) if e.type.lanes else self._loaded(e.type, f"{name}[0]")


def emit(program: SelectedProgram) -> tuple[Sequence[str], str]:
    body = _Body(program)
    for e in nodes(*program.results):
        if e.op == INSTRUCTION:
            body.registers(e)
    stores = [
        f"{body.place(Word(program.output, k))} = {body.value(e)};" for k, e in enumerate(program.results)
    ]
    loop = ["for (unsigned i = 0; i < count; i++) {", *indented([*body.lines, *stores]), "}"]
    return list(dict.fromkeys(body.prelude)), body.function("void", loop)
