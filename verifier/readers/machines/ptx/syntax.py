"""Reads PTX: a module's variables, and each function's parameters, labels and operations.

What it does not understand raises Unsupported.
"""

import re
from collections import ChainMap
from dataclasses import dataclass
from typing import NamedTuple

from ....ir.rule import Unsupported
from .values import ptx_type, total_bits

NAME = r"[A-Za-z_$%][\w$]*"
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
_PIECE = re.compile(rf"\s*([{{}}]|{NAME}\s*:(?!:)|[^;]*;|\S.*)", re.DOTALL)
_REGISTERS = re.compile(r"\.reg\s+\.(\w+)\s+(.+);", re.DOTALL)
_DECLARED = re.compile(rf"({NAME})\s*(?:<(\d{{1,6}})>)?")
_OPERATION = re.compile(rf"(?:@(!?{NAME})\s+)?([a-z][\w.]*)(?:\s+(.*))?;", re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r",(?![^{]*})")
_INTEGER = re.compile(r"(-?)(?:(0[0-7]*)|(0[xX][\da-fA-F]+|0[bB][01]+|[1-9]\d{0,20}))U?", re.ASCII)
_FLOAT = re.compile(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")
# No register of the text can have this name.
_IS_INDEX = "index?"


class Number(NamedTuple):
    value: int
    # The width of a float, whose bits `value` is. 0 for an integer, which fits any width.
    bits: int = 0


# Each declaration makes another, since blocks may use one name for different things.
@dataclass(frozen=True, eq=False)
class Register:
    bits: int


@dataclass(frozen=True, eq=False)
class PtxVariable:
    name: str
    space: str
    size: int
    # None if nothing is known of its first contents.
    initial: bytes | None
    alignment: int


class Operation(NamedTuple):
    opcode: str
    # As written: a register, a number, `!p`, `p|q` or `{a, b}`.
    operands: tuple[str, ...]
    # `p` or `!p`.
    guard: str | None = None


Scope = ChainMap[str, Register | PtxVariable]


class PtxFunction(NamedTuple):
    results: list[PtxVariable]
    parameters: list[PtxVariable]
    variables: list[PtxVariable]
    operations: list[tuple[Operation, Scope]]
    labels: dict[str, int]
    # From its linkage to its opening brace.
    header: str = ""


class PtxModule(NamedTuple):
    functions: dict[str, PtxFunction]
    variables: list[PtxVariable]


def read_module(text: str) -> PtxModule:
    return _Parser(text, ChainMap()).module()


def split_module(text: str) -> dict[str, str]:
    """For each function, a module that holds it alone, with the variables that it names."""
    text, at, found = _IGNORED.sub(" ", text), 0, dict[str, str]()
    declarations: dict[str, str] = {}
    while header := _HEADER.search(text, at):
        for piece in text[at : header.start()].split(";"):
            if named := re.match(rf"[^=]*?\s({NAME})\s*(?:[\[=]|$)", piece):
                declarations[named[1]] = piece
        at = header.end()
        if header[4] == "{":
            following = _HEADER.search(text, at)
            at = _end_of_block(text, at, following.start() if following else len(text))
            own = text[header.start() : at].strip()
            used = [
                declarations[name] for name in dict.fromkeys(re.findall(NAME, own)) if name in declarations
            ]
            # Kept twice, so that reading it fails.
            found[header[2]] = found.get(header[2], "") + ";\n".join([*used, own])
    return found


def _end_of_block(text: str, start: int, limit: int) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start, limit):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return limit


def read_body(text: str, scope: Scope) -> tuple[PtxFunction, Scope]:
    """A function without its header and braces, such as an assembly string, and the scope at its end."""
    parser = _Parser(text, scope)
    return parser.body([], [], has_braces=False), parser.scope


def number(text: str) -> Number | None:
    if _FLOAT.fullmatch(text):
        return Number(int(text[2:], 16), 4 * len(text[2:]))
    match = _INTEGER.fullmatch(text)
    return match and Number(int(match[1] + (match[2] or match[3]), 8 if match[2] else 0))


def register_named(name: str, scope: Scope) -> Register:
    found = scope.get(name)
    if not isinstance(found, Register):
        raise Unsupported(f"the PTX operand `{name}`, which is not a declared register")
    return found


def type_bits(name: str) -> int:
    type = ptx_type(name)
    if type is None:
        raise Unsupported(f"the PTX type `.{name}`")
    return total_bits(type)


class _Parser:
    def __init__(self, text: str, scope: Scope) -> None:
        self._text, self._at, self.scope = _IGNORED.sub(" ", text).rstrip(), 0, scope
        self._targets: dict[str, list[str]] = {}

    def module(self) -> PtxModule:
        module = PtxModule({}, [])
        while self._at < len(self._text):
            if header := _HEADER.match(self._text, self._at):
                self._at = header.end()
                if header[4] == "{":
                    if header[2] in module.functions:
                        raise Unsupported(f"the PTX function `{header[2]}`, which is defined twice")
                    self.scope = self.scope.new_child()
                    function = self.body(self._listed(header[1]), self._listed(header[3]))
                    module.functions[header[2]] = function._replace(header=header[0])
            else:
                module.variables.append(self._variable(self._piece().removesuffix(";")))
        return module

    def body(
        self, results: list[PtxVariable], parameters: list[PtxVariable], has_braces: bool = True
    ) -> PtxFunction:
        function, outside = PtxFunction(results, parameters, [], [], {}), len(self.scope.maps) - has_braces
        while piece := self._piece():
            if piece == "{":
                self.scope = self.scope.new_child()
            elif piece == "}":
                if len(self.scope.maps) == outside:
                    raise Unsupported("PTX with a `}` that closes nothing")
                self.scope = self.scope.parents
                if has_braces and len(self.scope.maps) == outside:
                    break
            else:
                self._statement(piece, function)
        if len(self.scope.maps) > outside:
            raise Unsupported("PTX with a `{` that is never closed")
        return function

    def _piece(self) -> str:
        match = _PIECE.match(self._text, self._at)
        self._at = match.end() if match else self._at
        return match[1] if match else ""

    def _statement(self, piece: str, function: PtxFunction) -> None:
        if match := re.fullmatch(rf"brx\.idx(?:\.uni)?\s+({NAME})\s*,\s*({NAME})\s*;", piece):
            self._branch_by_index(match[1], match[2], function)
        elif piece.startswith(".branchtargets") and function.labels:
            self._targets[list(function.labels)[-1]] = re.findall(NAME, piece.removeprefix(".branchtargets"))
        elif match := _OPERATION.fullmatch(piece):
            operands = map(str.strip, _TOP_LEVEL_COMMA.split(match[3]) if match[3] else [])
            function.operations.append((Operation(match[2], tuple(operands), match[1]), self.scope))
        elif match := _REGISTERS.fullmatch(piece):
            names, bits = [name for item in match[2].split(",") for name in _names(item)], type_bits(match[1])
            self._declare({name: Register(bits) for name in names})
        elif match := re.fullmatch(rf"({NAME})\s*:", piece):
            if match[1] in function.labels:
                raise Unsupported(f"the PTX label `{match[1]}`, which one function has twice")
            function.labels[match[1]] = len(function.operations)
        elif piece.startswith(".") and piece.endswith(";"):
            function.variables.append(self._variable(piece[:-1]))
        else:
            raise Unsupported(f"the PTX statement `{' '.join(piece.split())}`")

    def _branch_by_index(self, index: str, table: str, function: PtxFunction) -> None:
        """As a test for each target. An index beyond them is undefined."""
        if table not in self._targets:
            raise Unsupported(f"`brx.idx` by `{table}`, which is no list of targets")
        scope = self.scope.new_child({_IS_INDEX: Register(1)})
        for k, label in enumerate(self._targets[table]):
            function.operations.append((Operation("setp.eq.u32", (_IS_INDEX, index, str(k))), scope))
            function.operations.append((Operation("bra", (label,), _IS_INDEX), scope))
        function.operations.append((Operation("trap", ()), scope))

    def _declare(self, names: dict[str, Register | PtxVariable]) -> None:
        """In a copy, so that the operations before it do not see them."""
        self.scope = self.scope.copy()
        self.scope.maps[0].update(names)

    def _listed(self, text: str | None) -> list[PtxVariable]:
        return [self._variable(item) for item in (text or "").split(",") if item.strip()]

    def _variable(self, text: str) -> PtxVariable:
        match = _VARIABLE.fullmatch(text)
        words = re.findall(r"\.(\w+)", match[2]) if match else []
        types = [word for word in words if word not in ("align", "ptr", "global", "const", "shared", "local")]
        if not match or len(types) != 1:
            raise Unsupported(f"the PTX declaration `{' '.join(text.split())[:80]}`")
        space, _, name, count, listed = match.groups()
        width = max(type_bits(types[0]) // 8, 1)
        initial = b"" if space in ("global", "const") and ".extern" not in text.split() else None
        # What follows `.ptr` describes the memory that it points to.
        stated = re.search(r"\.align\s+(\d{1,9})", match[2].partition(".ptr")[0])
        for item in listed.split(",") if listed else ():
            value = number(item.strip())
            is_float = types[0].startswith("f")
            if value is None or initial is None or value.bits != 8 * width * is_float:
                raise Unsupported(f"`{item.strip()}` as the first value of `{name}`")
            initial += (value.value % (1 << 8 * width)).to_bytes(width, "little")
        variable = PtxVariable(
            name, space, width * int(count or 1), initial, int(stated[1]) if stated else width
        )
        self._declare({name: variable})
        return variable


def _names(item: str) -> list[str]:
    """`%r<3>` declares %r0, %r1 and %r2."""
    match = _DECLARED.fullmatch(item.strip())
    if not match:
        raise Unsupported(f"the PTX register name `{item.strip()}`")
    return [f"{match[1]}{k}" for k in range(int(match[2]))] if match[2] else [match[1]]
