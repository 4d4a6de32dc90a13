"""A program with the inputs at which it is tried, and what a check makes of it."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

from ..compiler.program import Program, Range
from ..compiler.terms import is_nan_choice, value_at
from ..ir.expr import Expr, nodes, variables
from ..semantics.evaluate import evaluate, lanes_of
from .numbers import number_within

Row = Mapping[str, Any]
ROWS = 16


class Probe(NamedTuple):
    program: Program
    rows: Sequence[Row]


class Fault(NamedTuple):
    # simplifier, a target, or another compiler with or without a target.
    where: str
    # Faults with one `where` and `cause` are one finding.
    cause: str
    # What must stay the same while the fault is shrunk.
    family: str
    program: Program
    inputs: Row
    right: Any
    # What came out instead: a value, None for an undefined one, or an error.
    wrong: Any = None
    error: str | None = None
    # The rule of the first bad step, where there is a trace.
    rule: str | None = None
    # That step, or what the compiler made of the expression.
    detail: str = ""
    # The pass or the target of another compiler that shows it.
    stage: str = ""
    # The function that was validated, in that compiler's own language.
    source: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.where, self.cause


class Outcome(NamedTuple):
    # False if the compiler does not take the program, or none of the inputs is in its domain.
    compared: bool = False
    fault: Fault | None = None
    fired: Sequence[str] = ()
    # Whether Z3 showed that the two sides agree at all inputs.
    solved: bool = False


class Check(Protocol):
    """Compares one compiler with the evaluator."""

    @property
    def where(self) -> str: ...

    @property
    def batch(self) -> int:
        """How many probes are best examined together."""

    def cost(self, probe: Probe) -> int:
        """Roughly how many ordinary probes could be examined in the time that this one takes."""

    def examine(self, probes: Sequence[Probe]) -> list[Outcome]: ...


def program_of(expr: Expr, ranges: Mapping[Expr, Range]) -> Program:
    """It declares just the variables that it uses."""
    used = tuple(v for v in variables(expr) if not is_nan_choice(v))
    return Program(expr, used, {v: ranges[v] for v in used if v in ranges})


def sample_rows(program: Program, random: Random, tame_wide: bool = False, count: int = ROWS) -> list[Row]:
    rows: list[Row] = []
    for position in range(count if program.variables else 1):
        row = {}
        for v in program.variables:
            tame = position < count // 4 or (tame_wide and v.type.is_wide_signed)
            lanes = [
                number_within(random.randrange, v.type.element, program.ranges.get(v), tame)
                for _ in range(v.type.lane_count.factor)
            ]
            row[v.value] = tuple(lanes) if v.type.lanes else lanes[0]
        rows.append(row)
    return rows


def row_size(row: Row) -> float:
    """NaN counts as the largest value."""
    lanes = [lane for value in row.values() for lane in lanes_of(value)]
    return float(sum(min(1e300, abs(lane)) + (lane < 0) / 2 for lane in lanes))


def defined_rows(e: Expr, rows: Iterable[Row]) -> list[tuple[Row, Any]]:
    """Each row at which `e` has one right value, with that value. The smallest come first."""
    # The bits of a NaN are the target's choice.
    as_bits = [node.args[0] for node in nodes(e) if node.op == "float_bits"]
    value = value_at if as_bits else evaluate
    return [
        (row, right)
        for row in sorted(rows, key=row_size)
        if (right := value(e, row)) is not None
        and not any(lane != lane for x in as_bits for lane in lanes_of(value(x, row)))
    ]


def head(e: Expr) -> str:
    """The operator at the root, in a cause."""
    return str(e.value if e.op == "call" else e.op)
