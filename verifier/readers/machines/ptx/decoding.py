"""Says what each operation of a function does, for the interpreter and for proofs alike."""

import re
from typing import NamedTuple

from ....ir.rule import Unsupported
from ....ir.types import Type
from .forms import IMMEDIATE, InstructionForm, meaning_of
from .syntax import (
    NAME,
    Number,
    Operation,
    PtxFunction,
    PtxVariable,
    Register,
    Scope,
    number,
    register_named,
    type_bits,
)

CARRY = Register(1)
_ATOM = re.compile(r"[^\s{},|!][^{},|]*")
_SPECIAL = re.compile(r"%n?(tid|ctaid)\.[xyz]")
_ADDRESS = re.compile(rf"({NAME})\s*(?:\+\s*(\S+))?")
_SPACES = "global|const|local|param"
# One thread is followed at a time, so caches and ordering change nothing.
_ORDERING = r"(?:\.(?:weak|volatile|relaxed|acquire|release|cta|gpu|sys))*"
_CACHING = r"(?:\.(?:ca|cg|cs|lu|cv|wb|wt|nc))*"
_ACCESS = re.compile(rf"(ld|ldu|st){_ORDERING}(?:\.({_SPACES}))?{_CACHING}(?:\.v([248]))?\.([bsuf]\d+)")
_CONVERSION = re.compile(rf"cvta(\.to)?\.({_SPACES})\.u(32|64)")
_CALL = re.compile(rf"(?:\(([^()]*)\)\s*,)?\s*({NAME})\s*(?:,\s*\(([^()]*)\))?")


class Special(NamedTuple):
    """`%tid.x` and the like."""

    name: str


class Address(NamedTuple):
    base: Register | PtxVariable
    offset: int


Source = Register | Number | Special | Address


class Jump(NamedTuple):
    """A `ret` jumps past the last operation."""

    target: int


class Stop(NamedTuple):
    is_trap: bool


class Call(NamedTuple):
    name: str
    # The results, then the arguments.
    places: tuple[Address, ...]


class Load(NamedTuple):
    # None for a generic address.
    space: str | None
    address: Address
    # Of one element, which is extended to the width of its register.
    type: Type
    targets: tuple[Register | None, ...]

    @property
    def size(self) -> int:
        return len(self.targets) * self.type.bits // 8


class Store(NamedTuple):
    space: str | None
    address: Address
    type: Type
    sources: tuple[Source, ...]


class ConvertAddress(NamedTuple):
    space: str
    to_generic: bool
    target: Register
    source: Source


class Compute(NamedTuple):
    """The carry flag comes last, where it is read or written."""

    form: InstructionForm
    targets: tuple[Register, ...]
    sources: tuple[Source, ...]


Action = Jump | Stop | Call | Load | Store | ConvertAddress | Compute


class Decoded(NamedTuple):
    action: Action
    # A predicate, and the value at which the action is taken.
    guard: tuple[Register, bool] | None


def decode(function: PtxFunction) -> list[Decoded]:
    return [_Decoder(function, scope).guarded(operation) for operation, scope in function.operations]


def _items(text: str | None) -> list[str]:
    return [item.strip() for item in _ATOM.findall(text or "")]


def _width(source: Source) -> int:
    return source.bits if isinstance(source, Register | Number) else IMMEDIATE


class _Decoder:
    def __init__(self, function: PtxFunction, scope: Scope) -> None:
        self._function, self._scope = function, scope

    def guarded(self, operation: Operation) -> Decoded:
        action, guard = self._action(operation), operation.guard
        if guard is None:
            return Decoded(action, None)
        predicate = self._register(guard.lstrip("!"))
        if predicate.bits != 1:
            raise Unsupported(f"the guard `{guard}`, which is not a predicate")
        return Decoded(action, (predicate, guard[0] != "!"))

    def _action(self, operation: Operation) -> Action:
        opcode, operands, _ = operation
        match opcode.removesuffix(".uni"), operands:
            case "bra", (label,) if label in self._function.labels:
                return Jump(self._function.labels[label])
            case "ret", ():
                return Jump(len(self._function.operations))
            case "exit" | "trap", ():
                return Stop(opcode == "trap")
            case "call", _ if call := _CALL.fullmatch(",".join(operands)):
                return self._call(call[2], [*_items(call[1]), *_items(call[3])])
            case _, (_, _) if access := _ACCESS.fullmatch(opcode):
                return self._access(access, *operands)
            case _, (target, source) if conversion := _CONVERSION.fullmatch(opcode):
                converted = ConvertAddress(
                    conversion[2], not conversion[1], self._register(target), self._source(source)
                )
                if {converted.target.bits, _width(converted.source)} <= {int(conversion[3]), IMMEDIATE}:
                    return converted
        return self._compute(opcode, operands)

    def _register(self, name: str) -> Register:
        return register_named(name, self._scope)

    def _source(self, text: str) -> Source:
        found = self._scope.get(text)
        if isinstance(found, Register):
            return found
        return number(text) or (Special(text) if _SPECIAL.fullmatch(text) else self._address(text))

    def _address(self, text: str) -> Address:
        match = _ADDRESS.fullmatch(text.strip())
        base, offset = (self._scope.get(match[1]), number(match[2] or "0")) if match else (None, None)
        if base is None or offset is None:
            raise Unsupported(f"the PTX operand `{text}`")
        return Address(base, offset.value)

    def _call(self, name: str, arguments: list[str]) -> Call:
        if not all(isinstance(self._scope.get(argument), PtxVariable) for argument in arguments):
            raise Unsupported(f"a call of `{name}` with arguments that are not .param variables")
        return Call(name, tuple(map(self._address, arguments)))

    def _access(self, access: re.Match[str], first: str, second: str) -> Load | Store:
        name, space, count, type_name = access.groups()
        place, listed = (first, _items(second)) if name == "st" else (second, _items(first))
        if len(listed) != int(count or 1) or not (place.startswith("[") and place.endswith("]")):
            raise Unsupported(f"the operands of `{access[0]} {first}, {second}`")
        address = self._address(place[1:-1])
        type = Type("i" if type_name[0] == "s" else "u", type_bits(type_name))
        if any(isinstance(r, Register) and r.bits < type.bits for r in map(self._scope.get, listed)):
            raise Unsupported(f"`{access[0]}` with a register of fewer than {type.bits} bits")
        if name != "st":
            return Load(space, address, type, tuple(None if t == "_" else self._register(t) for t in listed))
        sources = tuple(map(self._source, listed))
        # The assembler converts a number of another kind or width, and does not copy its bits.
        allowed = {"f": [type.bits], "b": [type.bits, IMMEDIATE]}.get(type_name[0], [IMMEDIATE])
        if any(isinstance(source, Number) and source.bits not in allowed for source in sources):
            raise Unsupported(f"`{access[0]}` of `{second}`, a number of another type")
        return Store(space, address, type, sources)

    def _compute(self, opcode: str, operands: tuple[str, ...]) -> Compute:
        targets: list[Register] = []
        sources: list[Source] = []

        def written(match: re.Match[str]) -> str:
            if match[0].strip() == "_":
                return "_"
            targets.append(self._register(match[0].strip()))
            return f"%d{len(targets) - 1}"

        def read(match: re.Match[str]) -> str:
            sources.append(self._source(match[0].strip()))
            return f"%s{len(sources) - 1}"

        try:
            named = tuple(_ATOM.sub(read if k else written, text) for k, text in enumerate(operands))
        except Unsupported as error:
            raise Unsupported(f"{error}, in `{opcode}`") from None
        form = InstructionForm(opcode, named, tuple(t.bits for t in targets), tuple(map(_width, sources)))
        meaning = meaning_of(form)
        targets += [CARRY] * (len(meaning.results) - len(targets))
        return Compute(form, tuple(targets), (*sources, *[CARRY] * meaning.reads_flag))
