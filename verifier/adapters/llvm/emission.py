"""The meaning of a right side: its instructions' assembly strings, run as PTX."""

from collections.abc import Mapping

from ...ir.expr import Expr, cast, literal, variables
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...readers.machines.ptx.machine import FLAG, Machine
from ...readers.machines.ptx.values import Bits, total_bits, undefined
from ...semantics.evaluate import evaluate
from .code import CppSnippets, UndefinedCpp
from .inference import value_type
from .matching import CARRY_IN, Binding
from .modes import Modes
from .pattern import DagNode, Operand
from .printer import PLAIN_PRINTERS, fill, mode_text, unprintable
from .selection_dag import MatchedNode


class Emission:
    def __init__(self, bindings: Mapping[str, Binding], modes: Modes, bits: Bits) -> None:
        self.bindings, self.modes, self.bits = bindings, modes, bits
        # The carry flag after the last instruction.
        self.carry = CARRY_IN
        self.faults: list[UndefinedCpp] = []

    def value(self, node: DagNode) -> Expr:
        value = self._operand(node, None).value
        if not isinstance(value, Expr):
            raise Unsupported("a condition code as a value")
        return value

    def _operand(self, node: DagNode, types: tuple[str, ...] | None) -> Binding:
        match node.kind:
            case "integer":
                fitting = [type for type in map(value_type, node.types or types or ()) if type.kind == "u"]
                type = next((type for type in fitting if not type.lanes), Type("u", 64))
                return Binding(literal(type.wrap(int(node.text)), type), True)
            case "transform":
                code = CppSnippets(MatchedNode(*self._operand(node.children[0], None)), self.modes)
                value = code.transform(node.text)
                self.faults += code.faults
                return Binding(value, True)
            case "instruction":
                return Binding(self._run(node), False)
        if node.name not in self.bindings:
            raise Unsupported(f"${node.name} on the right side, which the left side does not bind")
        return self.bindings[node.name]

    def _run(self, node: DagNode) -> Expr:
        output, *inputs = node.operands
        width = _width(output)
        if unprintable(node):
            return undefined(f"crash printing `{' '.join(node.text.split())}`", Type("u", width))
        given = {
            o.name: (o, self._operand(child, o.types)) for o, child in zip(inputs, node.children, strict=True)
        }
        machine = Machine(self.bits)
        machine.declare(f"${output.name}", width)
        machine.bind(FLAG, self.carry)

        def operand_text(name: str, modifier: str) -> str:
            if name == output.name:
                return f"${name}"
            if name not in given:
                raise Unsupported(f"an assembly string that prints ${name}, which is not an operand")
            operand, (value, is_constant) = given[name]
            if not isinstance(value, Expr):
                raise Unsupported("a condition code as an instruction's operand")
            if operand.printer not in PLAIN_PRINTERS or modifier:
                mode = None if variables(value) else evaluate(value, {})
                if mode is None:
                    raise Unsupported(f"${name}, which {operand.printer} prints, is not a known number")
                return mode_text(operand.printer, modifier, mode)
            if is_constant and value.type.wraps:
                # LLVM keeps an immediate sign-extended, whatever the width of the instruction.
                machine.bind_immediate(f"${name}", cast(Type("i", value.type.bits), value))
            else:
                machine.bind(f"${name}", value)
            return f"${name}"

        machine.run(fill(node.text, operand_text))
        self.carry = machine.read(FLAG, BOOL)
        return machine.read(f"${output.name}")


def _width(operand: Operand) -> int:
    widths = {total_bits(value_type(name)) for name in operand.types or ()}
    if len(widths) != 1 or 0 in widths:
        raise Unsupported(f"the output ${operand.name}, which is not a register of one width")
    return widths.pop()
