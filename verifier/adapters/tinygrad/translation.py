"""From a graph of `UOp`s to an expression."""

from collections.abc import Sequence
from typing import NamedTuple

from ...ir.expr import FALSE, TRUE, Expr, NanBits, all_of, implies, literal, variable
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...semantics.derived import bitcast
from .library import Library, UOp
from .operators import ARITIES, COMPARISONS, COUNTERS, OPAQUE, meaning, yields
from .terms import convert, make, number


class Value(NamedTuple):
    expr: Expr
    # False where it is tinygrad's `Invalid`.
    is_valid: Expr = TRUE


def _nan_bits(x: Expr, type: Type) -> Expr:
    return variable(NanBits(f"NaN bits of {x.type}"), type)


class Translator:
    """Raises Unsupported for what is not a scalar operation on values."""

    def __init__(self, library: Library) -> None:
        self.library = library
        # Each node is kept, so that its id stays its own.
        self._done: dict[int, tuple[UOp, Value]] = {}
        # A variable for each use of an operation that has no meaning here.
        self.opaque: dict[tuple[str, tuple[Expr, ...]], Expr] = {}
        # What holds of those variables.
        self.facts: list[Expr] = []

    def value(self, node: UOp) -> Value:
        if id(node) not in self._done:
            self._done[id(node)] = node, self.translate(node)
        return self._done[id(node)][1]

    def translate(self, node: UOp) -> Value:
        name, type = self.library.names[node.op], self.library.type_of(node)
        if name == "CONST":
            if node.arg is self.library.invalid:
                return Value(literal(0, type), FALSE)
            return Value(convert(type, self.constant(node.arg)))
        if ARITIES.get(name) != len(node.src) or name in COUNTERS:
            raise Unsupported(f"Ops.{node.op.name}, which is no operation on scalar values")
        operands = [self.value(each) for each in node.src]
        is_valid = all_of(each.is_valid for each in operands)
        if name == "WHERE" and is_valid is not TRUE:
            chosen = make("select", operands[0].expr, operands[1].is_valid, operands[2].is_valid)
            is_valid = all_of([operands[0].is_valid, chosen])
        if is_valid is FALSE:
            return Value(literal(0, type), FALSE)
        if not yields(name, type):
            raise Unsupported(f"Ops.{node.op.name} at {node.dtype}")
        return Value(self._operation(name, type, node.src, [each.expr for each in operands]), is_valid)

    def constant(self, argument: object) -> Expr:
        if not isinstance(argument, int | float):
            raise Unsupported(f"a constant that is a {type(argument).__name__}")
        return number(argument)

    def _operation(self, name: str, type: Type, nodes: Sequence[UOp], operands: list[Expr]) -> Expr:
        if name in OPAQUE:
            return self._opaque(name, type, tuple(convert(type, each) for each in operands))
        if name == "BITCAST":
            if operands[0].type.bits != type.bits:
                raise Unsupported("a bitcast to another width")
            # A register keeps its bits, even those of a NaN.
            x = operands[0].args[0] if operands[0].op == "bits_float" else operands[0]
            return x if x.type == type else bitcast(type, x, _nan_bits)
        if name in COMPARISONS:
            ranked = sorted(nodes, key=self._rank)
            operands = [convert(self.library.type_of(ranked[-1]), each) for each in operands]
        return meaning(name, type, operands)

    def _rank(self, node: UOp) -> tuple[bool, ...]:
        """The operand that ranks highest gives a comparison its type."""
        type = self.library.type_of(node)
        return type.is_float, type != BOOL, not self.library.is_weak(node.dtype)

    def _opaque(self, name: str, type: Type, operands: tuple[Expr, ...]) -> Expr:
        if (name, operands) not in self.opaque:
            result = variable(f"{name.lower()}_{len(self.opaque)}", type)
            for (other_name, others), other in self.opaque.items():
                if other_name == name and other.type == type:
                    alike = all_of(make("same", *pair) for pair in zip(operands, others, strict=True))
                    self.facts.append(implies(alike, make("same", result, other)))
            self.opaque[name, operands] = result
        return self.opaque[name, operands]
