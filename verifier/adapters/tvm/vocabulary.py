"""The types and operators that the fuzzer gives TVM."""

from ...fuzz.generators.vocabulary import FLOORS, LOGIC, RING, Vocabulary, operator_lists, types_named

VOCABULARY = Vocabulary(
    types_named("i32 i32 i32 i32 i32 i32 i64 i64 i8 u8 u8 i16 u16 u32 u64 bool"),
    operator_lists(bool=LOGIC, wrapping=f"{RING} cast {FLOORS}"),
    lanes=(2, 4, 4, 8),
    synonyms={"eucdiv": "floordiv", "eucmod": "floormod", "ceildiv": "floordiv"},
    wide_overflow_undefined=True,
)
