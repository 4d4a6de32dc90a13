"""`ruleproof lint`."""

import sys
from pathlib import Path
from typing import Any

import click

from ..advice.lint.finding import LintKind
from ..verification.results import ProofOptions
from ..verification.run import Selection, need_rules
from .options import config_option, configured, jobs_option, open_run, project, read_options, rule_options

_KINDS = [kind.value for kind in LintKind if kind is not LintKind.UNREAD]


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--only", metavar="GLOB", multiple=True, help="Start only from the rules whose id matches.")
@click.option("--check", "kinds", type=click.Choice(_KINDS), multiple=True, help="Look only for these.")
@config_option
@rule_options
@jobs_option
def lint(
    paths: tuple[Path, ...],
    form: str,
    only: tuple[str, ...],
    kinds: tuple[str, ...],
    config_file: Path | None,
    timeout: float,
    jobs: int | None,
    **fields: Any,
) -> None:
    """Finds loops, rules that never fire, duplicates, and conditions that the proof does not need.

    PATH is as for `verify`. Rules are tried in the order of the PATHs. Exits 0 if there is no finding,
    1 if there is one, and 2 on bad input.

    \b
    Example:
      ruleproof lint my.rules --check loop --check dead
    """
    from ..advice.lint import checks
    from ..report.terminal import print_lines

    config = project(paths, config_file)
    reading, timeout = configured(config, read_options(**fields), timeout)
    run = open_run(paths, config, reading, ProofOptions(timeout, jobs or config.jobs))
    report = run.report(run.matching(only))
    need_rules(report, Selection())
    outcome = checks.lint(run, report.records, [LintKind(kind) for kind in kinds or _KINDS])
    if form == "json":
        click.echo(checks.as_json(outcome))
    else:
        print_lines(checks.as_lines(outcome))
    sys.exit(1 if outcome.findings else 0)
