"""The types and operators that the fuzzer gives tinygrad."""

from collections.abc import Sequence

from ...fuzz.generators.vocabulary import FLOORS, Vocabulary, operator_lists, types_named
from .passes import INDEX

_LOGIC = "lt lt le gt ge eq ne and or not select"
_RING = "add add add sub mul mul min max select"
_USUAL = Vocabulary(
    types_named("i32 i32 i32 i64 i64 i8 u8 u8 i16 u16 u32 u32 u64 bool"),
    operator_lists(bool=_LOGIC, wrapping=f"{_RING} cast cast {FLOORS} bitand bitor bitxor shl shr"),
    # The driver skips the few programs that have vectors.
    lanes=(2,),
    synonyms={"eucdiv": "floordiv", "eucmod": "floormod", "ceildiv": "floordiv"},
)


def vocabulary(stages: Sequence[str]) -> Vocabulary:
    if set(stages) != {INDEX}:
        return _USUAL
    indices = operator_lists(bool=_LOGIC, wrapping=f"{_RING} floordiv floordiv floormod floormod")
    return _USUAL._replace(types=types_named("i32"), operators=indices, iterators=True)
