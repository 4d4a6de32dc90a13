"""Rules, as every front end hands them to the prover."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NamedTuple, Protocol

from .expr import Expr
from .types import Type

FINITE_FLOATS = "finite floats: no value on the left side is infinite or NaN"


class Basis(Enum):
    """Why a fact of the context holds. The prover draws on them in this order."""

    EARLIER_RULE = "earlier rule"
    NO_OVERFLOW = "no overflow"
    SIMPLIFIED_OPERANDS = "simplified operands"


class Kind(StrEnum):
    """What a record is made from."""

    # A `.rules` rule, a rule macro, a `rewrite` call or a pattern.
    TABLE = "table"
    # Any other rewrite or fold.
    CODE = "code"
    # A transfer function.
    ANALYSIS = "analysis"
    # A compiled function, against its source.
    FUNCTION = "function"


class Assumption(NamedTuple):
    basis: Basis
    text: str
    condition: Expr
    # The pattern, as it is shown, of the earlier rule that did not fire.
    pattern: str = ""


class MachineValue(NamedTuple):
    """An `int` or `real` expression that stands for a value of a machine type."""

    expr: Expr
    type: Type


class Instance(NamedTuple):
    """A rule at one choice of types."""

    lhs: Expr
    rhs: Expr
    when: tuple[Expr, ...] = ()
    # The types and numbers that were chosen, such as ("T", "i8").
    bindings: tuple[tuple[str, str | int], ...] = ()
    # The `int` variables that are lane counts. Each is at least 1; `when` says the rest.
    lane_symbols: tuple[str, ...] = ()
    # Names of the source whose values follow from the variables.
    aliases: tuple[tuple[str, Expr], ...] = ()
    # What the reading of the rule takes for granted.
    assumes: tuple[str, ...] = ()
    # Facts that a proof may use, ordered by basis. It reports those that it does use.
    context: tuple[Assumption, ...] = ()
    # Values that are taken to fit their machine type. A counterexample must respect that.
    machine_values: tuple[MachineValue, ...] = ()
    # Constants that the right side computes, and at which the compiler stops if they do not fit.
    folds: tuple[MachineValue, ...] = ()
    # Values that the rule brings in, on the right or in its guard, and that wrap if they do not fit.
    computed: tuple[MachineValue, ...] = ()
    # The same over IEEE floats, if this one is over the reals and its compiler does not state fast maths.
    on_floats: "Instance | None" = None
    # What was not understood, if the instance over-approximates it. A proof counts, but a
    # counterexample may be spurious, and makes the rule unsupported.
    doubt: str = ""
    # How the compiler misbehaves wherever this instance fires. `rhs` is then only shown.
    fault: str = ""
    # Whether it only covers a corner of another instance, so that it need not be able to fire.
    is_corner: bool = False


class Example(NamedTuple):
    line: int
    given: Expr
    expected: Expr
    ranges: tuple[tuple[Expr, Expr, Expr], ...]


class Unsupported(Exception):
    """A construct that was found in a source and is not understood. The message names it."""


class Meaning(Protocol):
    """What a rule says, apart from where it says it. It is sent to the process that proves it."""

    def instances(self) -> tuple[Instance, ...]:
        """None at all if the rule admits none of the types that were asked for. Raises Unsupported."""

    def key(self) -> str:
        """Text that differs whenever `instances` would."""


class Instances(NamedTuple):
    listed: tuple[Instance, ...]

    def instances(self) -> tuple[Instance, ...]:
        return self.listed

    def key(self) -> str:
        return structure(self.listed)


class Unreadable(NamedTuple):
    reason: str
    # The tokens of all the code that decides the verdict, or their digest.
    code: str = ""

    def instances(self) -> tuple[Instance, ...]:
        raise Unsupported(self.reason)

    def key(self) -> str:
        return repr(self)


def structure(data: object) -> str:
    """Nested tuples and expressions as text, with each distinct expression written once."""
    numbers: dict[Expr, str] = {}
    table: list[str] = []

    def write(item: object) -> str:
        if not isinstance(item, Expr):
            return f"({','.join(map(write, item))})" if isinstance(item, tuple) else repr(item)
        if item not in numbers:
            table.append(f"{item.op} {item.type} {item.value!r} {write(item.args)}")
            numbers[item] = f"#{len(table)}"
        return numbers[item]

    return "\n".join([write(data), *table])


@dataclass(frozen=True)
class Rule:
    id: str
    file: str
    line: int
    last_line: int
    text: str
    meaning: Meaning
    # The variables that match only literals.
    constants: frozenset[str] = frozenset()
    waiver: str | None = None
    target: str | None = None
    examples: tuple[Example, ...] = ()
    # Where an imported rule comes from: tvm, halide, xtensa or llvm.
    origin: str = ""
    kind: str = Kind.TABLE


class Unread(NamedTuple):
    """Code that looks like rewriting, and that no rule stands for."""

    file: str
    # None for a whole file.
    function: str | None
    why: str
    # Changes when the code does.
    digest: str = ""


@dataclass(frozen=True)
class ReadOptions:
    types: frozenset[Type] | None = None
    strict_overflow: bool = False
    strict_float: bool = False
    strict_context: bool = False
    tblgen: str | None = None
    use_cache: bool = True
    # Globs over absolute paths, for what a folder's listing leaves out.
    exclude: tuple[str, ...] = ()

    def admits(self, type: Type) -> bool:
        return self.types is None or type.element in self.types


@dataclass
class Reading:
    """What a front end found."""

    rules: list[Rule] = field(default_factory=list)
    # What was seen and is not a rule, for the summary.
    notes: list[str] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
