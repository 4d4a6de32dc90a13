"""`ruleproof explain`."""

import re
from pathlib import Path
from typing import Any

import click

from ..ir.source import InputError
from ..prover.outcome import Verdict
from ..prover.result import OUTSIDE_TYPES
from ..report.record import Record, Site
from ..support.store import Store
from ..verification.lookup import rules_at
from ..verification.results import ProofOptions, results_of
from .options import configured, project, read_options, rule_options


@click.command()
@click.argument("place", metavar="FILE:LINE")
@click.option("--smt", "--smtlib", is_flag=True, help="Print the rule as an SMT-LIB script instead.")
@rule_options
def explain(place: str, smt: bool, timeout: float, **reading: Any) -> None:
    """Shows a rule as understood, what was assumed, and each value in its counterexample.

    \b
    Example:
      ruleproof explain tvm/src/arith/rewrite_simplify.cc:820
    """
    from ..report.explanation import explanation_lines, smtlib_lines
    from ..report.terminal import print_lines

    found = re.fullmatch(r"(.+):([0-9]{1,9})", place, re.DOTALL)
    if not found:
        raise click.BadParameter("write a file and a line, such as my.rules:12.", param_hint="FILE:LINE")
    options, timeout = configured(project([Path(found[1])]), read_options(**reading), timeout)
    rules = rules_at(Path(found[1]), int(found[2]), options)
    results, _ = results_of(
        [(r.id, r.meaning) for r in rules], ProofOptions(timeout), Store(options.use_cache)
    )
    admitted = [pair for pair in zip(rules, results, strict=True) if pair[1].verdict != OUTSIDE_TYPES]
    if not admitted:
        raise InputError(f"{place}: the rule admits none of the types in --types")
    for rule, result in admitted:
        instances = () if result.verdict == Verdict.UNSUPPORTED else rule.meaning.instances()
        if smt and instances:
            click.echo("\n".join(smtlib_lines(instances)))
        else:
            print_lines(explanation_lines(Record(Site.of(rule), result), instances))
