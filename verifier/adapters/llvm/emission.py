"""The meaning of a right side: its instructions' assembly strings, run on the target's machine."""

import re
from collections.abc import Mapping

from ...ir.expr import Expr, cast, literal, variable, variables
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...readers.definitions import call_definition
from ...readers.machines.ptx.machine import FLAG, Machine
from ...readers.machines.ptx.values import Bits, total_bits, undefined
from ...readers.machines.xtensa.instructions import Register, decode, immediate, parameter_types
from ...readers.machines.xtensa.syntax import Operation, statements
from ...semantics.evaluate import evaluate
from .code import CppSnippets, UndefinedCpp
from .inference import value_type
from .matching import CARRY_IN, Binding
from .modes import Modes
from .pattern import DagNode, Operand
from .printer import PLAIN_PRINTERS, fill, mode_text, unprintable
from .selection_dag import MatchedNode
from .targets import XTENSA, Target

_XTENSA_FILES = {("i32",): "a", ("f32",): "f", ("v1i1",): "b"}
# Each of these checks the range of a number, and prints it.
_XTENSA_PRINTERS = re.compile(r"printOperand|print\w+_AsmOperand")

Given = Mapping[str, tuple[Operand, Binding]]


class Emission:
    def __init__(self, target: Target, bindings: Mapping[str, Binding], modes: Modes, bits: Bits) -> None:
        self.target, self.bindings, self.modes, self.bits = target, bindings, modes, bits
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
        if unprintable(node):
            return undefined(f"crash printing `{' '.join(node.text.split())}`", Type("u", _width(output)))
        given = {
            o.name: (o, self._operand(child, o.types)) for o, child in zip(inputs, node.children, strict=True)
        }
        return (self._run_xtensa if self.target == XTENSA else self._run_ptx)(node.text, output, given)

    def _run_xtensa(self, assembly: str, output: Operand, given: Given) -> Expr:
        if assembly.startswith(("!", "#")):
            raise Unsupported(f"the pseudo-instruction `{assembly[1:].split()[0]}`, which C++ expands")
        names = {output.name: _xtensa_register(output, 2)}
        values: dict[str, Expr] = {}
        for number, (name, (operand, (value, is_constant))) in enumerate(given.items(), 3):
            if not isinstance(value, Expr) or not _XTENSA_PRINTERS.fullmatch(operand.printer):
                raise Unsupported(f"${name}, which {operand.printer} prints")
            names.setdefault(name, f"${name}" if is_constant else _xtensa_register(operand, number))
            values[names[name]] = value

        def operand_text(name: str, modifier: str) -> str:
            if name not in names or modifier:
                raise Unsupported(f"an assembly string that prints ${name}, which is not a plain operand")
            return names[name]

        def source(operand: Register | str) -> Expr:
            if isinstance(operand, str):
                return values.get(operand) or immediate(operand)
            return values.get(operand.name) or variable(f"{operand.name} before", Type("u", operand.bits))

        for statement in statements(fill(assembly, operand_text)):
            instruction = decode(statement) if isinstance(statement, Operation) else None
            if not instruction or not instruction.destination:
                raise Unsupported("a branch or a label in an assembly string")
            operands = map(
                self.bits.view, map(source, instruction.sources), parameter_types(instruction.definition)
            )
            values[instruction.destination.name] = call_definition(
                "xtensa", instruction.definition, *operands
            )
        return source(Register(names[output.name], _width(output)))

    def _run_ptx(self, assembly: str, output: Operand, given: Given) -> Expr:
        if output.name in given:
            raise Unsupported(f"an operand that is tied to ${output.name}")
        machine = Machine(self.bits)
        machine.declare(f"${output.name}", _width(output))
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

        machine.run(fill(assembly, operand_text))
        self.carry = machine.read(FLAG, BOOL)
        return machine.read(f"${output.name}")


def _xtensa_register(operand: Operand, number: int) -> str:
    if operand.types not in _XTENSA_FILES:
        raise Unsupported(f"${operand.name}, which is in no register file that is known")
    return f"{_XTENSA_FILES[operand.types]}{number}"


def _width(operand: Operand) -> int:
    widths = {total_bits(value_type(name)) for name in operand.types or ()}
    if len(widths) != 1 or 0 in widths:
        raise Unsupported(f"the output ${operand.name}, which is not a register of one width")
    return widths.pop()
