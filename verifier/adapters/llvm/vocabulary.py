"""The types and operators that the fuzzer gives llc."""

from collections.abc import Sequence

from ...fuzz.generators.vocabulary import LOGIC, RING, Vocabulary, operator_lists, types_named


def vocabulary(stages: Sequence[str]) -> Vocabulary:
    bits = "bitand bitor bitxor bitnot shl shr popcount clz ctz"
    return Vocabulary(
        types_named("i32 i32 u32 i64 u64 i8 i8 u8 i16 u16 bool"),
        operator_lists(bool=LOGIC, wrapping=f"{RING} cast cast truncdiv truncmod neg abs lane concat {bits}"),
        lanes=(2, 2, 4, 4),
    )
