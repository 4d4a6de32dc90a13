"""The types and operators that the fuzzer gives TVM."""

from collections.abc import Sequence

from ...fuzz.generators.vocabulary import FLOORS, LOGIC, RING, Vocabulary, operator_lists, types_named
from .driver import ITER_MAP, TARGETS

_USUAL = Vocabulary(
    types_named("i32 i32 i32 i32 i32 i32 i64 i64 i8 u8 u8 i16 u16 u32 u64 bool"),
    operator_lists(bool=LOGIC, wrapping=f"{RING} cast {FLOORS}"),
    lanes=(2, 4, 4, 8),
    synonyms={"eucdiv": "floordiv", "eucmod": "floormod", "ceildiv": "floordiv"},
    wide_overflow_undefined=True,
)


def vocabulary(stages: Sequence[str]) -> Vocabulary:
    if any(stage in TARGETS for stage in stages):
        # C promotes narrow types, and has few vectors.
        return _USUAL._replace(
            types=types_named("i32 i32 i64 i8 i8 u8 u8 i16 u16 u32 u64 bool"),
            operators=operator_lists(
                bool=LOGIC, wrapping=f"{RING} {RING} {FLOORS} bitand bitor bitxor shl shr"
            ),
            lanes=(2, 4),
        )
    if set(stages) <= {ITER_MAP, "int_set"}:
        indices = "add add add sub mul mul floordiv floordiv floormod floormod min max"
        return _USUAL._replace(
            types=types_named("i32 i32 i32 i64"),
            operators=operator_lists(bool=LOGIC, wrapping=indices),
            iterators=True,
        )
    return _USUAL
