"""How a compiler's patterns are typed, and what its arithmetic means."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...ir.expr import Expr
from ...ir.types import Type
from .terms import Term

# A counterexample is reported at the first type that has one, so the commonest come first.
INTEGERS = tuple(
    Type(kind, bits)
    for kind, bits in (("i", 32), ("i", 64), ("i", 8), ("i", 16), ("u", 8), ("u", 16), ("u", 32), ("u", 64))
)
FLOATS = (Type("f", 32), Type("f", 64), Type("f", 16), Type("bf", 16))


class Intrinsics(NamedTuple):
    # The operand types at which the intrinsic has the given type.
    signatures: Callable[[str, Type], Sequence[tuple[Type, ...]]]
    meaning: Callable[[str, Sequence[Expr]], Expr]
    # Its type, given that of a float operand.
    float_type: Callable[[str, Type], Type]
    # Whether they are sought only in vectors.
    in_vectors: bool = False


class Dialect(NamedTuple):
    name: str
    types: tuple[Type, ...]
    # Whether a ramp or a broadcast may take vectors, and a constant stand for a vector.
    nested_vectors: bool
    # Whether bool is a 1-bit number, and a constant may be a float.
    untyped_constants: bool
    # What the reader makes of a guard over these pattern variables.
    read_guard: Callable[[str, Mapping[str, Term]], list[Term]]
    # Whether the guard stands in the rule that has this text, and not in the code around it.
    is_own_guard: Callable[[Term, str], bool]
    # The operator, position and value of each literal operand that is folded away before a rule is tried.
    folded: tuple[tuple[str, int, int], ...] = ()
    intrinsics: Intrinsics | None = None
    # The types to check when none are asked for, if not all.
    usual_types: tuple[Type, ...] | None = None
    # Whether the compiler states that it treats floats as reals.
    fast_maths: bool = False
    # Whether a constant fold that overflows is a compile error. Otherwise it wraps.
    checks_folds: bool = False
    # Whether a pattern broadcasts a scalar operand that meets a vector.
    broadcasts: bool = False
    # Whether `select`, `&&` and `||` may evaluate every operand.
    is_strict: bool = False
    # Whether it is for hand-written code, which may compute with the bits and the floats of C++.
    is_by_hand: bool = False
