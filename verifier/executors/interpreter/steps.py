"""Turns each operation of a function, once, into a Python function of a thread's state."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ...readers.machines.ptx import decoding
from ...readers.machines.ptx.forms import meaning_of
from ...readers.machines.ptx.syntax import Number, PtxFunction, PtxVariable, Register
from .memory import DeviceMemory, KernelFault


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
    return [_guarded(_step(action), guard) for action, guard in decoding.decode(function)]


def _guarded(step: Step, guard: tuple[Register, bool] | None) -> Step:
    if guard is None:
        return step
    holds, wanted = _reader(guard[0]), guard[1]
    return lambda frame: step(frame) if holds(frame) == wanted else None


def _step(action: decoding.Action) -> Step:
    match action:
        case decoding.Jump(target):
            return lambda frame: target
        case decoding.Stop(is_trap):
            return _trap if is_trap else _exit
        case decoding.Call(name, passed):
            places = list(map(_reader, passed))
            return lambda frame: frame.call(name, [place(frame) for place in places], frame)
        case decoding.Load():
            return _load(action)
        case decoding.Store():
            return _store(action)
        case decoding.ConvertAddress(_, _, register, source):
            # Every space has the same addresses here.
            read = _reader(source)
            return lambda frame: frame.registers.update({register: read(frame) % (1 << register.bits)})
        case decoding.Compute():
            return _compute(action)


def _reader(source: decoding.Source) -> _Source:
    match source:
        case Number(value):
            return lambda frame: value
        case decoding.Special(name):
            return lambda frame: frame.special[name]
        case decoding.Address(base, offset):
            if isinstance(base, PtxVariable):
                return lambda frame: frame.addresses[base] + offset
            start = _reader(base)
            return lambda frame: (start(frame) + offset) % (1 << base.bits)

    def read(frame: ThreadFrame) -> int:
        value = frame.registers.get(source)
        return frame.memory.unspecified(source.bits) if value is None else value

    return read


def _trap(frame: ThreadFrame) -> None:
    raise KernelFault("a trap")


def _exit(frame: ThreadFrame) -> None:
    raise ThreadExit


def _load(action: decoding.Load) -> Step:
    address, type = _reader(action.address), action.type

    def load(frame: ThreadFrame) -> None:
        whole = frame.memory.load(action.space, address(frame), action.size)
        for k, target in enumerate(action.targets):
            if target:
                frame.registers[target] = type.wrap(whole >> k * type.bits) % (1 << target.bits)

    return load


def _store(action: decoding.Store) -> Step:
    address, sources, bits = _reader(action.address), list(map(_reader, action.sources)), action.type.bits

    def store(frame: ThreadFrame) -> None:
        parts = (read(frame) % (1 << bits) << k * bits for k, read in enumerate(sources))
        frame.memory.store(action.space, address(frame), len(sources) * bits // 8, sum(parts))

    return store


def _compute(action: decoding.Compute) -> Step:
    meaning, readers = meaning_of(action.form), list(map(_reader, action.sources))

    def compute(frame: ThreadFrame) -> None:
        results = meaning.compute([reader(frame) for reader in readers])
        for target, value in zip(action.targets, results, strict=True):
            frame.registers[target] = frame.memory.unspecified(target.bits) if value is None else value

    return compute
