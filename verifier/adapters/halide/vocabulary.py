"""The types and operators that the fuzzer gives Halide."""

from collections.abc import Sequence

from ...fuzz.generators.vocabulary import LOGIC, RING, Vocabulary, operator_lists, types_named


def vocabulary(stages: Sequence[str]) -> Vocabulary:
    return Vocabulary(
        types_named("i32 i32 i32 i64 i8 i8 u8 u8 i16 u16 u32 u64 bool"),
        operator_lists(
            bool=LOGIC,
            wrapping=f"{RING} {RING} cast satcast eucdiv eucmod eucdiv eucmod bitand bitor bitxor shl shr",
        ),
        lanes=(2, 4, 8, 16),
        synonyms={
            f"{rounding}{part}": f"euc{part}" for rounding in ("floor", "trunc") for part in ("div", "mod")
        },
        wide_overflow_undefined=True,
    )
