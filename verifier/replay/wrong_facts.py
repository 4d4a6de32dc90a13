"""Tries the refutation of a transfer function on the analysis of the real compiler."""

from itertools import islice
from typing import NamedTuple

from ..compiler.bounds import Bounds
from ..ir.printer import show, show_value
from ..ir.rule import Rule, Unsupported
from ..prover.result import Result
from ..readers.analyses.tracing import FAILS_A_CHECK
from ..support.processes import ExecutionError
from .trials.analyses import Analyzer, Claim, claims
from .trials.compiler import Answer, Compiler
from .trials.trial import Trial, agree

_MAX_CLAIMS = 40


class WrongFact(NamedTuple):
    trial: Trial
    # None if the compiler gets no value wrong.
    answer: Answer | None
    # What its analysis does, if it can be asked.
    text: str = ""


def wrong_fact(compiler: Compiler, rule: Rule, result: Result) -> tuple[WrongFact | None, int, str]:
    """With the number of tries, and a remark on one that failed. A wrong value is the best evidence."""
    found, tried, remark = None, 0, ""
    for instance, claim in islice(claims(rule, result), _MAX_CLAIMS):
        try:
            each = _asked(compiler, claim) if isinstance(compiler, Analyzer) else _tested(compiler, claim)
        except Unsupported as error:
            remark = f"it cannot be given {error}"
            continue
        except ExecutionError as error:
            remark = f"it failed on {show(claim.trial.expr)}: {' '.join(str(error).split())}"
            each = WrongFact(claim.trial, None, remark) if instance.fault.endswith(FAILS_A_CHECK) else None
        tried += 1
        if each and each.answer:
            return each, tried, ""
        found = found or each
    return found, tried, remark if tried or remark else "no expression asks its analysis the same"


def _tested(compiler: Compiler, claim: Claim) -> WrongFact | None:
    if not (broken := claim.broken_at()):
        return None
    for trial in compiler.variants(claim._replace(trial=broken).test()):
        if not agree((answer := compiler.answer(trial)).value, trial.right):
            return WrongFact(trial, answer)
    return None


def _asked(compiler: Compiler, claim: Claim) -> WrongFact | None:
    assert isinstance(compiler, Analyzer)
    claim = claim._replace(said=compiler.says(claim))
    if not (broken := claim.broken_at()):
        return None
    under = f" where {show(claim.constraint)}" if claim.constraint else ""
    text = f"its analysis puts {show(broken.expr)}{under} in {_text(claim.said, claim.is_congruence)}"
    if tested := _tested(compiler, claim):
        return tested._replace(text=text)
    return WrongFact(broken, None, f"{text}, but it is {show_value(broken.right)}")


def _text(said: Bounds, is_congruence: bool) -> str:
    return f"{said.modulus} * k + {said.residue}" if is_congruence else f"[{said.low}, {said.high}]"
