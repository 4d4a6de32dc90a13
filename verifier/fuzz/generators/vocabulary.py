"""The types and operators that a compiler under test understands."""

from collections.abc import Mapping
from typing import NamedTuple

from ...ir.source import InputError
from ...ir.types import Type, scalar_type


class Vocabulary(NamedTuple):
    """An entry that is listed twice is drawn twice as often."""

    types: tuple[Type, ...]
    # For the kinds of result `bool`, `int`, `wrapping` and `float`.
    operators: Mapping[str, tuple[str, ...]]
    lanes: tuple[int, ...]
    # What stands in for an operator that the compiler lacks.
    synonyms: Mapping[str, str] = {}
    # Whether every `int` variable gets a range, as a kernel needs.
    bounded: bool = False
    # Whether overflow is undefined in i32 and i64, so that large values of them are of no use.
    wide_overflow_undefined: bool = False
    # Whether variables are scalars with short ranges, as the counters of loops are.
    iterators: bool = False

    def only(self, types: frozenset[Type]) -> "Vocabulary":
        """Raises InputError for a type that it has no operators for."""
        for type in sorted(types):
            if _kind(type) not in self.operators:
                raise InputError(
                    f"the fuzzer cannot give this compiler the type {type}", hint="leave it out of --types"
                )
        return self._replace(types=tuple(sorted(types)))

    def operators_for(self, type: Type) -> tuple[str, ...]:
        return self.operators[_kind(type)]


def _kind(type: Type) -> str:
    return "wrapping" if type.wraps else "float" if type.is_float else type.kind


def types_named(names: str) -> tuple[Type, ...]:
    return tuple(filter(None, map(scalar_type, names.split())))


def operator_lists(**lists: str) -> dict[str, tuple[str, ...]]:
    return {kind: tuple(names.split()) for kind, names in lists.items()}


LOGIC = "lt le gt ge eq ne lt le eq and or not select broadcast"
RING = "add add add sub sub mul mul min max select cast ramp broadcast"
_LANES = "lane reduce shuffle concat interleave slice"
FLOORS = "floordiv floordiv floormod floormod truncdiv truncmod"
_INTEGER = f"{RING} {RING} {FLOORS} {FLOORS} eucdiv eucmod ceildiv neg abs {_LANES}"
_BITS = "bitand bitor bitxor bitnot shl shr"

OURS = Vocabulary(
    types_named(
        "int int int int i8 u8 i16 u16 i32 i32 u32 i64 u64 bool f32 f32 f16 bf16 f64 i24 i48 u5 u128"
    ),
    operator_lists(
        bool=f"{LOGIC} {LOGIC} bitand bitor bitxor cast lane reduce",
        int=_INTEGER,
        wrapping=f"{_INTEGER} {_BITS} {_BITS} popcount clz ctz cast satcast satcast bitcast",
        float=f"{RING} div neg abs floor sqrt fma satcast bitcast {_LANES}",
    ),
    lanes=(2, 2, 3, 4, 4, 4, 8, 16),
)
