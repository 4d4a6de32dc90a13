"""LLVM IR as a graph of expressions, and its text.

A term is a variable, a constant, `poison`, or an instruction on terms. Its integers are unsigned.
"""

import struct
from collections.abc import Mapping

from ...ir.expr import Expr, nodes, variables
from ...ir.rule import Unsupported
from ...ir.types import Type
from .validation.parser import BINARY, CASTS
from .validation.syntax import BIT, type_text

# On an argument or on the result, these are written as attributes. Anywhere else they do nothing.
EXTENSIONS = ("signext", "zeroext")


def instruction(spelling: str, type: Type, *operands: Expr) -> Expr:
    """`spelling` is an opcode with its flags and predicate, or `@` and an intrinsic without its types.

    A `phi` takes a condition as `select` does, and a `.with.overflow` gives the field that has this type.
    """
    return Expr("instruction", type, operands, spelling)


def term_type(type: Type) -> Type:
    if type.kind in ("int", "real"):
        raise Unsupported(f"the type {type}")
    return type if type.is_float else Type("u", type.bits, type.lanes)


def is_instruction(e: Expr) -> bool:
    return e.op == "instruction"


def _suffix(type: Type) -> str:
    return f"{f'v{type.lanes}' if type.lanes else ''}{type.element if type.is_float else f'i{type.bits}'}"


class Writer:
    def __init__(self, names: Mapping[Expr, str]) -> None:
        """`names` are those of the variables."""
        self._names = dict(names)
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}

    def emit(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def define(self, e: Expr, name: str) -> None:
        self._names[e] = name

    def typed(self, *terms: Expr) -> str:
        """Writes the instructions that they need."""
        for e in nodes(*terms, outside=self._names):
            self._names[e] = self._instruction(e) if is_instruction(e) else self._constant(e)
        return ", ".join(f"{type_text(e.type)} {self._names[e]}" for e in terms)

    def _constant(self, e: Expr) -> str:
        if e.op == "poison":
            return e.op
        if e.type.lanes:
            return f"<{self.typed(*e.args * (e.type.lanes.factor // len(e.args)))}>"
        if e.type.is_float:
            return f"0x{struct.pack('>d', e.value).hex().upper()}"
        return str(Type("i", e.type.bits).wrap(e.value))

    def _instruction(self, e: Expr) -> str:
        spelling, opcode, first = e.value, e.value.split()[0], e.args[0]
        if opcode in EXTENSIONS:
            return self._names[first]
        if opcode.startswith("@"):
            return self._call(e)
        if opcode == "phi":
            return self._phi(e)
        if opcode in (*BINARY, "icmp", "fcmp"):
            return self.emit(f"{spelling} {self.typed(first)}, {self._names[e.args[1]]}")
        return self.emit(f"{spelling} {self.typed(*e.args)}{f' to {type_text(e.type)}' * (opcode in CASTS)}")

    def _call(self, e: Expr) -> str:
        name, first, result = e.value[1:], e.args[0].type, type_text(e.type)
        overloads = [e.type, first] if name.endswith(("cmp", "i.sat")) else [first]
        callee = ".".join(["@llvm", name, *map(_suffix, overloads * (not name.startswith("nvvm.")))])
        if has_fields := name.endswith(".with.overflow"):
            result = f"{{{type_text(first)}, {type_text(BIT.with_lanes(first.lanes))}}}"
        self.declarations[f"declare {result} {callee}({', '.join(type_text(a.type) for a in e.args)})"] = None
        value = self.emit(f"call {result} {callee}({self.typed(*e.args)})")
        return self.emit(f"extractvalue {result} {value}, {int(e.type != first)}") if has_fields else value

    def _phi(self, e: Expr) -> str:
        then, otherwise, end = (f"{word}{len(self.lines)}" for word in ("then", "else", "end"))
        self.lines.append(f"  br {self.typed(e.args[0])}, label %{then}, label %{otherwise}")
        self.lines += [f"{then}:", f"  br label %{end}", f"{otherwise}:", f"  br label %{end}", f"{end}:"]
        a, b = (self._names[arm] for arm in e.args[1:])
        return self.emit(f"phi {type_text(e.type)} [{a}, %{then}], [{b}, %{otherwise}]")


def functions_text(functions: Mapping[str, Expr]) -> str:
    """A module in which each function takes the variables of its term, and returns the term."""
    lines: list[str] = []
    declarations: dict[str, None] = {}
    for name, root in functions.items():
        writer = Writer({v: f"%{v.value}" for v in variables(root)})
        extended = {
            e.args[0]: f" {e.value}" for e in nodes(root) if is_instruction(e) and e.value in EXTENSIONS
        }
        parameters = [f"{type_text(v.type)}{extended.get(v, '')} %{v.value}" for v in variables(root)]
        attribute, result = (
            f"{root.value} " * (is_instruction(root) and root.value in EXTENSIONS),
            writer.typed(root),
        )
        lines.append(f"define {attribute}{type_text(root.type)} @{name}({', '.join(parameters)}) {{")
        lines += [*writer.lines, f"  ret {result}", "}"]
        declarations |= writer.declarations
    return "\n".join([*declarations, *lines, ""])
