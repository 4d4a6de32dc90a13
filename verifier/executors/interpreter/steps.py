"""Decodes each operation of a function, once, into a Python function of a thread's state."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ...ir.rule import Unsupported
from ...ir.types import Type
from ...readers.ptx.syntax import (
    NAME,
    Operation,
    PtxFunction,
    PtxVariable,
    Register,
    Scope,
    number,
    register_named,
    type_bits,
)
from .arithmetic import IMMEDIATE, InstructionForm, meaning_of
from .memory import DeviceMemory, KernelFault

_FLAG = Register(1)
_ATOM = re.compile(r"[^\s{},|!][^{},|]*")
_SPECIAL = re.compile(r"%n?(tid|ctaid)\.[xyz]")
_ADDRESS = re.compile(rf"({NAME})\s*(?:\+\s*(\S+))?")
_SPACES = "global|const|local|param"
# Threads run one after another, so caches and ordering change nothing.
_ORDERING = r"(?:\.(?:weak|volatile|relaxed|acquire|release|cta|gpu|sys))*"
_CACHING = r"(?:\.(?:ca|cg|cs|lu|cv|wb|wt|nc))*"
_ACCESS = re.compile(rf"(ld|ldu|st){_ORDERING}(?:\.({_SPACES}))?{_CACHING}(?:\.v([248]))?\.([bsuf]\d+)")
_TO_GENERIC = re.compile(rf"cvta(?:\.to)?\.(?:{_SPACES})\.(u32|u64)")
_CALL = re.compile(rf"(?:\(([^()]*)\)\s*,)?\s*({NAME})\s*(?:,\s*\(([^()]*)\))?")


@dataclass
class ThreadFrame:
    """One thread in one function."""

    memory: DeviceMemory
    # Values of %tid.x and the like.
    special: dict[str, int]
    addresses: dict[PtxVariable, int]
    # Runs a function on the addresses of its results and parameters.
    call: Callable[[str, list[int], "ThreadFrame"], None]
    registers: dict[Register, int] = field(default_factory=dict)


class ThreadExit(Exception):
    """The thread ends."""


# It returns the number of the next step, unless that is the one after it.
Step = Callable[[ThreadFrame], int | None]
_Source = Callable[[ThreadFrame], int]


def steps_of(function: PtxFunction) -> list[Step]:
    return [_Decoder(function, scope).guarded(operation) for operation, scope in function.operations]


def _reader(register: Register) -> _Source:
    def read(frame: ThreadFrame) -> int:
        value = frame.registers.get(register)
        return frame.memory.unspecified(register.bits) if value is None else value

    return read


def _items(text: str | None) -> list[str]:
    return [item.strip() for item in _ATOM.findall(text or "")]


def _trap(frame: ThreadFrame) -> None:
    raise KernelFault("a trap")


def _exit(frame: ThreadFrame) -> None:
    raise ThreadExit


class _Decoder:
    def __init__(self, function: PtxFunction, scope: Scope) -> None:
        self._function, self._scope = function, scope

    def guarded(self, operation: Operation) -> Step:
        step = self._step(operation)
        if operation.guard is None:
            return step
        holds, wanted = _reader(self._register(operation.guard.lstrip("!"))), operation.guard[0] != "!"
        return lambda frame: step(frame) if holds(frame) == wanted else None

    def _step(self, operation: Operation) -> Step:
        opcode, operands, _ = operation
        match opcode.removesuffix(".uni"), operands:
            case "bra", (label,) if label in self._function.labels:
                return lambda frame: self._function.labels[label]
            case "ret", ():
                return lambda frame: len(self._function.operations)
            case "exit" | "trap", ():
                return _exit if opcode == "exit" else _trap
            case "call", _ if call := _CALL.fullmatch(",".join(operands)):
                return self._call(call[2], [*_items(call[1]), *_items(call[3])])
            case _, (_, _) if access := _ACCESS.fullmatch(opcode):
                return self._access(access, *operands)
        if conversion := _TO_GENERIC.fullmatch(opcode):
            opcode = f"mov.{conversion[1]}"
        return self._arithmetic(opcode, operands)

    def _register(self, name: str) -> Register:
        return register_named(name, self._scope)

    def _source(self, text: str) -> tuple[_Source, int]:
        """With its width."""
        found = self._scope.get(text)
        if isinstance(found, Register):
            return _reader(found), found.bits
        if written := number(text):
            return lambda frame: written.value, written.bits or IMMEDIATE
        if _SPECIAL.fullmatch(text):
            return lambda frame: frame.special[text], IMMEDIATE
        return self._address(text), IMMEDIATE

    def _address(self, text: str) -> _Source:
        match = _ADDRESS.fullmatch(text.strip())
        base, offset = (self._scope.get(match[1]), number(match[2] or "0")) if match else (None, None)
        if base is None or offset is None:
            raise Unsupported(f"the PTX operand `{text}`")
        if isinstance(base, PtxVariable):
            return lambda frame: frame.addresses[base] + offset.value
        read = _reader(base)
        return lambda frame: (read(frame) + offset.value) % (1 << base.bits)

    def _call(self, name: str, arguments: list[str]) -> Step:
        if not all(isinstance(self._scope.get(argument), PtxVariable) for argument in arguments):
            raise Unsupported(f"a call of `{name}` with arguments that are not .param variables")
        places = list(map(self._address, arguments))
        return lambda frame: frame.call(name, [place(frame) for place in places], frame)

    def _access(self, access: re.Match[str], first: str, second: str) -> Step:
        name, space, count, type_name = access.groups()
        place, listed = (first, _items(second)) if name == "st" else (second, _items(first))
        if len(listed) != int(count or 1) or not (place.startswith("[") and place.endswith("]")):
            raise Unsupported(f"the operands of `{access[0]} {first}, {second}`")
        address = self._address(place[1:-1])
        type = Type("i" if type_name[0] == "s" else "u", type_bits(type_name))
        size = len(listed) * type.bits // 8
        if any(isinstance(r, Register) and r.bits < type.bits for r in map(self._scope.get, listed)):
            raise Unsupported(f"`{access[0]}` with a register of fewer than {type.bits} bits")
        if name == "st":
            sources = [self._source(text)[0] for text in listed]

            def store(frame: ThreadFrame) -> None:
                parts = (read(frame) % (1 << type.bits) << k * type.bits for k, read in enumerate(sources))
                frame.memory.store(space, address(frame), size, sum(parts))

            return store
        targets = {k: self._register(text) for k, text in enumerate(listed) if text != "_"}

        def load(frame: ThreadFrame) -> None:
            whole = frame.memory.load(space, address(frame), size)
            for k, target in targets.items():
                frame.registers[target] = type.wrap(whole >> k * type.bits) % (1 << target.bits)

        return load

    def _arithmetic(self, opcode: str, operands: tuple[str, ...]) -> Step:
        targets: list[Register] = []
        sources: list[tuple[_Source, int]] = []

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
        widths = tuple(target.bits for target in targets), tuple(bits for _, bits in sources)
        meaning = meaning_of(InstructionForm(opcode, named, *widths))
        readers = [reader for reader, _ in sources] + [_reader(_FLAG)] * meaning.reads_flag

        def compute(frame: ThreadFrame) -> None:
            results = meaning.compute([reader(frame) for reader in readers])
            for target, value in zip((*targets, _FLAG), results, strict=False):
                frame.registers[target] = frame.memory.unspecified(target.bits) if value is None else value

        return compute
