"""What `import ruleproof` gives."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .compiler import loader, simplifier, trees
from .compiler.backend.kernel import Buffer, CannotCompile
from .compiler.errors import RulesRefused, StepLimit
from .compiler.given import (
    Expression,
    Rule,
    Rules,
    RuleText,
    Variables,
    several,
    sources_of,
    with_own_variables,
)
from .compiler.loader import RuleSet
from .compiler.program import Program, parse_program
from .compiler.text import full_text
from .compiler.trees import Rewrite, Tree
from .ir.printer import show
from .ir.source import InputError
from .prover.outcome import ACCEPTABLE, DEFAULT_TIMEOUT, Verdict
from .support import targets
from .support.limits import lifted_limits

if TYPE_CHECKING:
    from .report.record import Record
    from .verification.results import ProofOptions

__all__ = [
    "TARGETS",
    "CannotCompile",
    "Equality",
    "ExampleResult",
    "InputError",
    "Kernel",
    "Loaded",
    "Parameter",
    "Report",
    "Rewrite",
    "Rule",
    "RuleResult",
    "RuleSet",
    "RuleText",
    "RulesRefused",
    "Simplified",
    "Step",
    "StepLimit",
    "Tree",
    "compile",
    "equal",
    "load",
    "load_proved",
    "rewrites",
    "simplify",
    "validate",
    "verify",
]

TARGETS = tuple(targets.TARGETS)


@dataclass(frozen=True)
class RuleResult:
    """The fields mean what they do in `ruleproof verify --format json`."""

    id: str
    file: str
    line: int
    verdict: str
    assumes: tuple[str, ...]
    hazards: tuple[str, ...]
    counterexample: dict[str, Any] | None
    waiver: str | None
    kind: str
    cause: str | None
    # Why it has no verdict, or was not loaded. Empty if the verdict says all.
    reason: str = ""


@dataclass(frozen=True)
class Loaded:
    rules: RuleSet
    refused: tuple[RuleResult, ...]


@dataclass(frozen=True)
class Equality:
    """It is true only if it is proved."""

    verdict: str
    # Where they differ, and their values there. None is undefined.
    values: dict[str, Any] | None = None
    left: Any = None
    right: Any = None
    assumes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PROVED


@dataclass(frozen=True)
class ExampleResult:
    rule: str
    file: str
    line: int
    # What happened instead, or None if the example holds.
    failure: str | None


@dataclass(frozen=True)
class Report:
    passed: bool
    rules: tuple[RuleResult, ...]
    examples: tuple[ExampleResult, ...]


@dataclass(frozen=True)
class Step:
    rule: str
    before: str
    after: str


@dataclass(frozen=True)
class Simplified:
    # In the rule language, as are `type` and the two sides of each step.
    result: str
    type: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Parameter:
    """An array with one row for each result. A row is the lanes of a `type`, each held as a `stored`."""

    name: str
    type: str
    stored: str


@dataclass(frozen=True)
class Kernel:
    target: str
    # A complete file. Its entry is `compute(input..., output, u32 count)`.
    source: str
    inputs: tuple[Parameter, ...]
    output: Parameter
    # The rules that fired, in the order in which they first did.
    rules: tuple[str, ...]


@lifted_limits()
def load(*paths: Rules, shipped: bool = True) -> RuleSet:
    """The rules of files, folders and texts, ahead of the shipped ones, but those with a waiver or poison.

    Raises RulesRefused, which shows the counterexamples, unless every other rule has a proof.
    """
    return loader.load(sources_of(paths), shipped=shipped)


@lifted_limits()
def load_proved(
    *paths: Rules, shipped: bool = True, timeout: float = DEFAULT_TIMEOUT, jobs: int | None = None
) -> Loaded:
    """As `load`, but it leaves out each rule that has no proof, and says which."""
    rules, records = loader.load_proved(sources_of(paths), _proving(timeout, jobs), shipped)
    refused = []
    for record in records:
        if not record.holds:
            refused.append(_rule_result(record))
        elif record.site.waiver is not None:
            refused.append(replace(_rule_result(record), reason="it is waived"))
        elif record.rule and record.rule.has_poison:
            refused.append(replace(_rule_result(record), reason="it has poison or choices"))
    return Loaded(rules, tuple(refused))


@lifted_limits()
def rewrites(rules: RuleSet) -> tuple[Rewrite, ...]:
    """The simplifier's rules in the order in which it tries them, and then the added selection rules."""
    simplifying = _rule_set(rules).simplifier_passes()[-1].rewrites()
    by_target = [(None, simplifying), *(pair for pair in rules.added.items() if pair[0])]
    return tuple(tree for target, some in by_target for each in some for tree in trees.as_trees(each, target))


@lifted_limits()
def equal(
    left: Expression,
    right: Expression,
    variables: Variables = (),
    *,
    when: Expression | Iterable[Expression] = (),
    rules: RuleSet | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Equality:
    """Whether the two are equal, or both undefined, at all values that the ranges and `when` allow.

    They may call the definitions of `rules`.
    """
    from .compiler.equality import equality
    from .support.store import Store
    from .verification.results import results_of

    given = several(when)
    declared = with_own_variables(variables, left, right, *given)
    module = _rule_set(rules or load()).module
    claim = equality(trees.written(left), trees.written(right), declared, map(trees.written, given), module)
    (result,), _ = results_of([("equal", claim)], _proving(timeout, 1), Store())
    if not (result.refuted and (found := result.counterexample)):
        return Equality(str(result.verdict), assumes=tuple(result.assumes))
    sides = (found["rhs"], found["lhs"]) if result.refuted[0] else (found["lhs"], found["rhs"])
    return Equality(str(result.verdict), found["values"], *sides)


@lifted_limits()
def verify(
    *paths: Rules,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    accept: Iterable[str] = (),
    run_python: bool = False,
) -> Report:
    """Judges the rules under the paths, or the shipped ones, and runs their examples.

    It takes what `ruleproof verify` takes, and reads no configuration or baseline.
    """
    from .gate.config import Config
    from .gate.judging import Request, judge
    from .ir.rule import ReadOptions
    from .verification.run import Run

    accepted = (accept,) if isinstance(accept, str) else tuple(accept)
    if not all(name in ACCEPTABLE for name in accepted):
        raise InputError(f"`accept` may hold only {', '.join(ACCEPTABLE)}")
    run = Run(sources_of(paths), ReadOptions(run_python=run_python), _proving(timeout, jobs))
    report = judge(run, Config(accept=accepted), Request())
    examples = [ExampleResult(e.rule, e.file, e.line, e.failure) for e in report.examples]
    return Report(report.passes, tuple(map(_rule_result, report.records)), tuple(examples))


@lifted_limits()
def validate(
    module: object,
    target: object = "cuda",
    *,
    code: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
) -> Report:
    """Proves that each kernel of a scheduled TVM module does what its TIR says.

    The PTX is what NVRTC makes of TVM's CUDA, unless `code` gives it.
    """
    from .verification.kernels import validate_module

    report = validate_module(module, target, code, _proving(timeout, jobs))
    return Report(report.passes, tuple(map(_rule_result, report.records)), ())


@lifted_limits()
def simplify(
    expression: Expression, variables: Variables = (), *, rules: RuleSet | None = None
) -> Simplified:
    """`variables` is like `{"tx": "int in [0, 64]"}` or `["tx: int in [0, 64]"]`.

    Raises StepLimit if the rules do not settle.
    """
    rules = rules or load()
    program, steps = simplifier.simplify(_program(expression, variables, rules), rules)
    shown = tuple(Step(step.rule, show(step.before), show(step.after)) for step in steps)
    return Simplified(full_text(program.expr), str(program.expr.type), shown)


@lifted_limits()
def compile(
    expression: Expression, variables: Variables = (), *, target: str, rules: RuleSet | None = None
) -> Kernel:
    """Simplifies `expression` and makes a kernel of it. Raises CannotCompile if an `int` needs bounds."""
    from .compiler.backend.compiling import compile_program

    rules = rules or load()
    kernel = compile_program(_program(expression, variables, rules), rules, target)
    inputs = tuple(map(_parameter, kernel.inputs))
    return Kernel(target, kernel.source, inputs, _parameter(kernel.output), kernel.rules)


def _program(expression: Expression, variables: Variables, rules: RuleSet) -> Program:
    return parse_program(
        trees.written(expression), with_own_variables(variables, expression), _rule_set(rules).module
    )


def _rule_set(rules: object) -> RuleSet:
    if not isinstance(rules, RuleSet):
        raise TypeError(f"`rules` must come from ruleproof.load, and is a {type(rules).__name__}")
    return rules


def _proving(timeout: float, jobs: int | None) -> ProofOptions:
    from .gate.config import MAX_TIMEOUT
    from .verification.results import ProofOptions

    if not 0 < timeout < float("inf") or (jobs is not None and jobs < 1):
        raise InputError("`timeout` and `jobs` must be positive numbers")
    return ProofOptions(min(timeout, MAX_TIMEOUT), jobs)


def _rule_result(record: Record) -> RuleResult:
    site, result = record.site, record.result
    return RuleResult(
        site.id,
        site.file,
        site.line,
        str(result.verdict),
        tuple(result.assumes),
        tuple(result.hazards),
        result.counterexample,
        site.waiver,
        str(site.kind),
        result.cause and str(result.cause),
        result.reason,
    )


def _parameter(buffer: Buffer) -> Parameter:
    return Parameter(buffer.name, str(buffer.type), str(buffer.stored))
