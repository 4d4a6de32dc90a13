"""Reads a PTX module: its variables, and each function's parameters, labels and operations."""

import re
from collections import ChainMap
from typing import NamedTuple

from ...ir.rule import Unsupported
from ...readers.ptx.syntax import NAME, Declaration, Operation, statements
from ...readers.ptx.values import ptx_type, total_bits

_IGNORED = re.compile(
    r'//[^\n]*|/\*.*?\*/|\.pragma\s+"[^"]*"\s*;|\.(?:file|loc)\s[^\n]*'
    r"|\.version\s+[\d.]+|\.target\s+\w+(?:\s*,\s*\w+)*|\.address_size\s+64\b",
    re.DOTALL,
)
_LINKAGE = r"(?:\.(?:visible|weak|extern|common)\s+)*"
_HEADER = re.compile(
    rf"\s*{_LINKAGE}\.(?:entry|func)\s*(?:\(([^()]*)\))?\s*({NAME})\s*(?:\(([^()]*)\))?[^{{;]*([{{;])"
)
_VARIABLE = re.compile(
    rf"\s*{_LINKAGE}\.(global|const|local|param)((?:\s*\.\w+(?:\s+\d+)?)+)\s+({NAME})"
    r"\s*(?:\[(\d{1,9})\])?\s*(?:=\s*{?([^;{}]*)}?\s*)?"
)
_PIECE = re.compile(rf"\s*([{{}}]|{NAME}\s*:(?!:)|[^;]*;)")
_NUMBER = re.compile(
    r"(-?)(?:0[xX]([\da-fA-F]+)|0[fFdD]([\da-fA-F]+)|0[bB]([01]+)|(0[0-7]*)|([1-9]\d{0,20}))U?"
)
_BASES = (16, 16, 2, 8, 10)


class Register(NamedTuple):
    # Tells it from a register of the same name in another block.
    slot: int
    bits: int


class Variable(NamedTuple):
    name: str
    space: str
    size: int
    # None if nothing is known of its first contents.
    initial: bytes | None
    slot: int


Scope = ChainMap[str, Register | Variable]


class Function(NamedTuple):
    results: list[Variable]
    parameters: list[Variable]
    variables: list[Variable]
    operations: list[tuple[Operation, Scope]]
    labels: dict[str, int]


def number(text: str) -> int | None:
    """An integer, or the bits of a float such as 0f3F800000."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    digits, base = next(pair for pair in zip(match.groups()[1:], _BASES, strict=True) if pair[0])
    return int(match[1] + digits, base)


def type_bits(name: str) -> int:
    type = ptx_type(name)
    if type is None:
        raise Unsupported(f"the PTX type `.{name}`")
    return total_bits(type)


class Module:
    """Raises Unsupported for text that it does not understand."""

    def __init__(self, text: str) -> None:
        self.functions: dict[str, Function] = {}
        self.variables: list[Variable] = []
        self._text, self._at, self._slots = _IGNORED.sub(" ", text).rstrip(), 0, 0
        scope: Scope = ChainMap()
        while self._at < len(self._text):
            if header := _HEADER.match(self._text, self._at):
                self._at = header.end()
                if header[4] == "{":
                    self.functions[header[2]] = self._function(header[1], header[3], scope.new_child())
            else:
                self.variables.append(self._variable(self._piece().removesuffix(";"), scope))

    def _piece(self) -> str:
        match = _PIECE.match(self._text, self._at)
        if not match:
            raise Unsupported("PTX that ends inside a function or a statement")
        self._at = match.end()
        return match[1]

    def _slot(self) -> int:
        self._slots += 1
        return self._slots

    def _variable(self, text: str, scope: Scope) -> Variable:
        match = _VARIABLE.fullmatch(text)
        words = re.findall(r"\.(\w+)", match[2]) if match else []
        types = [word for word in words if word not in ("align", "ptr", "global", "const", "shared", "local")]
        if not match or len(types) != 1:
            raise Unsupported(f"the PTX declaration `{' '.join(text.split())[:80]}`")
        space, _, name, count, listed = match.groups()
        width = max(type_bits(types[0]) // 8, 1)
        initial = b"" if space in ("global", "const") else None
        for item in listed.split(",") if listed else ():
            value = number(item.strip())
            if value is None or initial is None:
                raise Unsupported(f"`{item.strip()}` as the first value of `{name}`")
            initial += (value % (1 << 8 * width)).to_bytes(width, "little")
        variable = scope[name] = Variable(name, space, width * int(count or 1), initial, self._slot())
        return variable

    def _function(self, results: str | None, parameters: str | None, scope: Scope) -> Function:
        outputs, inputs = (
            [self._variable(item, scope) for item in (listed or "").split(",") if item.strip()]
            for listed in (results, parameters)
        )
        function, depth = Function(outputs, inputs, [], [], {}), len(scope.maps)
        while len(scope.maps) >= depth:
            piece = self._piece()
            if piece in ("{", "}"):
                scope = scope.new_child() if piece == "{" else scope.parents
            elif piece.endswith(":"):
                if (label := piece[:-1].strip()) in function.labels:
                    raise Unsupported(f"the PTX label `{label}`, which one function has twice")
                function.labels[label] = len(function.operations)
            elif piece.startswith(".") and not piece.startswith(".reg"):
                function.variables.append(self._variable(piece[:-1], scope))
            else:
                self._statement(piece, function, scope)
        return function

    def _statement(self, piece: str, function: Function, scope: Scope) -> None:
        for statement in statements(piece):
            if isinstance(statement, Declaration):
                bits = type_bits(statement.type)
                scope.update({name: Register(self._slot(), bits) for name in statement.names})
            elif isinstance(statement, Operation):
                function.operations.append((statement, scope))
