"""What `import ruleproof` gives."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .compiler import loader, simplifier
from .compiler.backend.kernel import Buffer, CannotCompile
from .compiler.errors import RulesRefused, StepLimit
from .compiler.loader import RuleSet
from .compiler.program import Program, parse_program
from .compiler.text import full_text
from .ir.printer import show
from .ir.source import InputError
from .prover.outcome import ACCEPTABLE, DEFAULT_TIMEOUT
from .support import targets
from .support.limits import lifted_limits

if TYPE_CHECKING:
    from .report import record
    from .verification.results import ProofOptions

__all__ = [
    "TARGETS",
    "CannotCompile",
    "ExampleResult",
    "InputError",
    "Kernel",
    "Parameter",
    "Report",
    "RuleResult",
    "RuleSet",
    "RulesRefused",
    "Simplified",
    "Step",
    "StepLimit",
    "compile",
    "load",
    "simplify",
    "validate",
    "verify",
]

TARGETS = tuple(targets.TARGETS)
_Variables = Mapping[str, str] | Iterable[str] | str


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
    reason: str = ""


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
def load(*paths: str | os.PathLike[str]) -> RuleSet:
    """The rules of `.rules` files and folders, ahead of the shipped ones. Waived rules are left out.

    Raises RulesRefused, which shows the counterexamples, unless every other rule has a proof.
    """
    return loader.load([Path(path) for path in paths])


@lifted_limits()
def verify(
    *paths: str | os.PathLike[str],
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    accept: Iterable[str] = (),
) -> Report:
    """Judges the rules under the paths, or the shipped ones, and runs their examples.

    It takes what `ruleproof verify` takes, and reads no configuration or baseline.
    """
    from .gate.config import Config
    from .gate.judging import Request, judge
    from .ir.rule import ReadOptions
    from .verification.run import Run

    proving = _proof_options(timeout, jobs)
    accepted = (accept,) if isinstance(accept, str) else tuple(accept)
    if not all(name in ACCEPTABLE for name in accepted):
        raise InputError(f"`accept` may hold only {', '.join(ACCEPTABLE)}")
    run = Run([Path(path) for path in paths], ReadOptions(), proving)
    return _report(judge(run, Config(accept=accepted), Request()))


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

    return _report(validate_module(module, target, code, _proof_options(timeout, jobs)))


def _proof_options(timeout: float, jobs: int | None) -> ProofOptions:
    from .gate.config import MAX_TIMEOUT
    from .verification.results import ProofOptions

    if not 0 < timeout < float("inf") or (jobs is not None and jobs < 1):
        raise InputError("`timeout` and `jobs` must be positive numbers")
    return ProofOptions(min(timeout, MAX_TIMEOUT), jobs)


def _report(report: record.Report) -> Report:
    rules = [
        RuleResult(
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
        for site, result, *_ in report.records
    ]
    examples = [ExampleResult(e.rule, e.file, e.line, e.failure) for e in report.examples]
    return Report(report.passes, tuple(rules), tuple(examples))


@lifted_limits()
def simplify(expression: str, variables: _Variables = (), *, rules: RuleSet | None = None) -> Simplified:
    """`variables` is like `{"tx": "int in [0, 64]"}` or `["tx: int in [0, 64]"]`.

    Raises StepLimit if the rules do not settle.
    """
    rules = rules or load()
    program, steps = simplifier.simplify(_program(expression, variables, rules), rules)
    shown = tuple(Step(step.rule, show(step.before), show(step.after)) for step in steps)
    return Simplified(full_text(program.expr), str(program.expr.type), shown)


@lifted_limits()
def compile(
    expression: str, variables: _Variables = (), *, target: str, rules: RuleSet | None = None
) -> Kernel:
    """Simplifies `expression` and makes a kernel of it. Raises CannotCompile if an `int` needs bounds."""
    from .compiler.backend.compiling import compile_program

    rules = rules or load()
    kernel = compile_program(_program(expression, variables, rules), rules, target)
    inputs = tuple(map(_parameter, kernel.inputs))
    return Kernel(target, kernel.source, inputs, _parameter(kernel.output), kernel.rules)


def _program(expression: str, variables: _Variables, rules: RuleSet) -> Program:
    if not isinstance(rules, RuleSet):
        raise TypeError(f"`rules` must come from ruleproof.load, and is a {type(rules).__name__}")
    if isinstance(variables, Mapping):
        variables = [f"{name}: {declared}" for name, declared in variables.items()]
    elif isinstance(variables, str):
        variables = [variables] if variables.strip() else []
    return parse_program(expression, variables, rules.module)


def _parameter(buffer: Buffer) -> Parameter:
    return Parameter(buffer.name, str(buffer.type), str(buffer.stored))
