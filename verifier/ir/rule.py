"""Rules, as every front end hands them to the prover."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Any, ClassVar, NamedTuple, Protocol

from .expr import TRUE, Expr, nodes
from .source import bare_text
from .types import Type

FINITE_FLOATS = "finite floats: no value on the left side is infinite or NaN"


class Basis(Enum):
    """Why a fact of the context holds. The prover draws on them in this order."""

    EARLIER_RULE = "earlier rule"
    NO_OVERFLOW = "no overflow"
    SIMPLIFIED_OPERANDS = "simplified operands"
    OTHER_CHOICE = "other choice"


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


class Line(NamedTuple):
    """A line of a counterexample: `text` with the value of each part in place of a `{}`."""

    label: str
    text: str
    parts: tuple[Expr, ...] = ()
    when: Expr = TRUE


class Said(NamedTuple):
    """What an analysis says of an expression of a machine type. A part that is undefined says nothing."""

    subject: Expr
    value: Expr
    when: Expr = TRUE
    low: Expr | None = None
    high: Expr | None = None
    modulus: Expr | None = None
    remainder: Expr | None = None


class Setting(NamedTuple):
    """What it takes to ask a real analysis what a transfer function was asked."""

    given: tuple[Said, ...]
    claimed: tuple[Said, ...]
    # The variables that stand for literals.
    literals: tuple[str, ...] = ()
    constraint: Expr | None = None
    # The compiler's name for it, unless the kind of fact tells.
    analysis: str = ""


class Poisonable(NamedTuple):
    """An expression that may be poison, as ordinary ones. `value` is undefined just where it traps."""

    value: Expr
    # The lanes that are poison. None if none can be.
    poison: Expr | None = None


class Refinement(NamedTuple):
    """The claim with poison or choices that an ordinary instance is a part of."""

    lhs: Expr
    rhs: Expr
    when: tuple[Expr, ...]
    # The two sides, the left at one of its choices.
    left: Poisonable
    right: Poisonable
    # Variables for what the left side may choose. A counterexample must make `wrong` hold for all of them.
    choices: tuple[Expr, ...]
    wrong: Expr
    # Expressions that are always defined, and that may be good choices.
    terms: tuple[Expr, ...] = ()
    # Whether this part compares the values, and so need not be able to fire. The other is about traps.
    of_values: bool = False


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
    # For a transfer function: how a counterexample is told, in place of its two sides.
    lines: tuple[Line, ...] = ()
    # Whether it is one of many paths through some code, so that it need not be able to fire.
    is_path: bool = False
    # The length up to which lists were followed, if any were. A proof is then only `bounded`.
    longest_list: int = 0
    setting: Setting | None = None
    refinement: Refinement | None = None
    # What a machine needs for `rhs` to be defined, in order, each with what happens otherwise.
    demands: tuple[tuple[Expr, str], ...] = ()

    @property
    def is_rare(self) -> bool:
        """Whether it is about a corner or a fault of the compiler, and so need not be able to fire."""
        return bool(self.fault or self.is_corner)

    def as_written(self) -> "Instance":
        """With its poison and choices, if it has any. That form can be shown, and not evaluated."""
        claim = self.refinement
        return self._replace(lhs=claim.lhs, rhs=claim.rhs, when=claim.when) if claim else self


class Example(NamedTuple):
    line: int
    given: Expr
    expected: Expr
    ranges: tuple[tuple[Expr, Expr, Expr], ...]


class Unsupported(Exception):
    """A construct that was found in a source and is not understood. The message names it."""


class Form(NamedTuple):
    """One way in which a rule fires, with its variables numbered, so that rules can be compared."""

    sides: Hashable
    guards: frozenset[Hashable]
    # The left side, as the context of a later rule names it.
    pattern: str
    # Whether the guards are all that it asks.
    is_certain: bool


class TableEntry(Protocol):
    """A rule in a table of another compiler's simplifier, as lint and repair see it."""

    @property
    def table(self) -> str: ...

    @property
    def repeats(self) -> bool:
        """Whether the result of a rule goes back to the same table."""

    @property
    def types(self) -> tuple[Type, ...]: ...

    def forms(self) -> list[Form]: ...

    def names(self) -> list[str]:
        """The variables that a guard may mention."""

    def certain_instances(self, type: Type) -> tuple[Instance, ...]:
        """Those that fire wherever their conditions hold."""

    def folds_first(self, e: Expr) -> bool:
        """Whether the compiler folds this node before it tries the table."""

    def own_guards(self, text: str) -> list[str]:
        """The conditions on values that are written in the rule, whose source is `text`."""

    def without(self, text: str, guards: Collection[int]) -> "Meaning":
        """The rule without those of `own_guards`."""

    def guarded(self, guard: str) -> "Meaning":
        """The rule with one more guard, which is written in the compiler's own words."""


class Meaning(ABC):
    """What a rule says, apart from where it says it. It is sent to the process that proves it."""

    # Whether its fingerprint is made from all its instances, and not from `identity`.
    is_listed: ClassVar[bool] = False

    @abstractmethod
    def instances(self) -> tuple[Instance, ...]:
        """None at all if the rule admits none of the types that were asked for. Raises Unsupported."""

    @abstractmethod
    def key(self) -> str:
        """Text that differs whenever `instances` would."""

    def sketch(self) -> tuple[Instance, ...]:
        """Easier instances, whose proof is one of the rule. A counterexample to them shows nothing."""
        return ()

    def identity(self, text: str) -> Iterable[str]:
        """What baselines know the rule by. It has no layout, and stays the same from release to release."""
        return [bare_text(text, is_cpp=True)]

    def former_identity(self, text: str) -> Iterable[str] | None:
        """What baselines of 0.1.0 know it by, if that may differ."""
        return None

    def constants(self, instance: Instance) -> frozenset[str]:
        """The variables that match only literals in this instance, besides those of the whole rule."""
        return frozenset()

    def as_given(self, expr: Expr, values: Mapping[str, Any]) -> tuple[Expr, dict[str, tuple[int, int]]]:
        """What brings the real compiler to this rule at a counterexample: an expression, and ranges."""
        return expr, {}

    def in_table(self) -> TableEntry | None:
        return None


@dataclass(frozen=True)
class Instances(Meaning):
    listed: tuple[Instance, ...]
    is_listed: ClassVar[bool] = True

    def instances(self) -> tuple[Instance, ...]:
        return self.listed

    def key(self) -> str:
        return structure(self.listed)


@dataclass(frozen=True)
class Compiled(Meaning):
    """A function in another compiler's own language, against the code that was made of it."""

    # It stands alone, so that a case can hold it.
    source: str
    # The target, and then any options for the compiler.
    stage: tuple[str, ...]

    @abstractmethod
    def arguments(self) -> list[Expr]:
        """The variables that a counterexample gives values to."""


@dataclass(frozen=True)
class Unreadable(Meaning):
    reason: str
    # The tokens of all the code that decides the verdict, or their digest.
    code: str = ""

    def instances(self) -> tuple[Instance, ...]:
        raise Unsupported(self.reason)

    def key(self) -> str:
        return repr(self)

    def identity(self, text: str) -> Iterable[str]:
        return [*super().identity(text), *filter(None, [self.code])]

    def former_identity(self, text: str) -> Iterable[str]:
        return super().identity(text)


def structure(data: object) -> str:
    """Nested tuples and expressions as text, with each distinct expression written once."""
    numbers: dict[Expr, str] = {}
    table: list[str] = []
    shared: dict[int, str] = {}

    def write(item: object) -> str:
        if isinstance(item, tuple):
            if id(item) not in shared:
                shared[id(item)] = f"({','.join(map(write, item))})"
            return shared[id(item)]
        if not isinstance(item, Expr):
            return repr(item)
        for e in nodes(item, outside=numbers):
            table.append(f"{e.op} {e.type} {e.value!r} ({','.join([numbers[arg] for arg in e.args])})")
            numbers[e] = f"#{len(table)}"
        return numbers[item]

    text = "\n".join([write(data), *table])
    # `write` refers to itself, so megabytes of text would wait for the collector.
    shared.clear()
    table.clear()
    return text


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
    # The name of the adapter that read it, if one did.
    origin: str = ""
    kind: str = Kind.TABLE
    # What an analysis is the transfer function of.
    operator: str | None = None
    # The pass of its compiler that holds it, as the driver names it. Empty for the first.
    stage: str = ""
    # For a rule of a C++ simplifier: where in its file's text the macro, the call or the result starts.
    offset: int = 0
    # Whether it is a `.rules` rule with poison or choices, which is proved and never applied.
    has_poison: bool = False

    def constants_in(self, instance: Instance) -> frozenset[str]:
        return self.constants | self.meaning.constants(instance)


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
    # Whether a compiler that is written in Python may be imported, which runs its code.
    run_python: bool = False
    # For an adapter that reads with a program, the one that the user chose.
    programs: tuple[tuple[str, str], ...] = ()
    use_cache: bool = True
    # Globs over absolute paths, for what a folder's listing leaves out.
    exclude: tuple[str, ...] = ()
    # For functions: the compiler that each adapter is to run, its options, and the targets to choose from.
    compilers: tuple[tuple[str, str], ...] = ()
    compiler_options: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    # A file that holds their code, so that no compiler is run.
    code: str | None = None

    def admits(self, type: Type) -> bool:
        return self.types is None or type.element in self.types


@dataclass
class Reading:
    """What a front end found."""

    rules: list[Rule] = field(default_factory=list)
    # What was seen and is not a rule, for the summary.
    notes: list[str] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
