"""`ruleproof replay`."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ir.source import InputError
from ..support.targets import TARGETS
from .compiling import CompilerCommand, format_option, load_rules, loader_options, printable

if TYPE_CHECKING:
    from ..replay.cases.run import Replayed


@click.command(cls=CompilerCommand)
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--target",
    "targets",
    multiple=True,
    type=click.Choice(TARGETS),
    help="Where to run the cases. It may be repeated. [default: the configured targets, else ptx]",
)
@loader_options
@click.option("--verbose", "-v", is_flag=True, help="List the cases that pass too.")
@format_option
def replay(
    folder: Path | None,
    targets: tuple[str, ...],
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
    verbose: bool,
    form: str,
) -> None:
    """Compiles and runs each case under DIR, and checks its value and the rules that it must reach.

    DIR is a folder of .case files or one of them. Without it, the corpus is the project's configured
    one, with the project's proved rules, else the shipped one.

    \b
    Example:
      ruleproof replay cases/ --target ptx --target opencl
    """
    from ..gate.config import Config, find_config
    from ..gate.project_rules import has_corpus, project_rules
    from ..replay.cases import run
    from ..replay.cases.corpus import read_corpus
    from ..support import shipped

    config = (None if folder and targets else find_config()) or Config()
    if not folder and config.corpus and not has_corpus(config):
        click.echo(f"note: {config.corpus} does not exist yet, so these are the shipped cases", err=True)
        config = config._replace(corpus=None)
    cases = read_corpus(folder or config.corpus or shipped.CORPUS)
    if config.corpus and not folder and not rule_paths:
        rules = project_rules(config)
    else:
        rules = load_rules(rule_paths, load_unproved)
    results = run.replay(cases, list(dict.fromkeys(targets or config.targets or ["ptx"])), rules)
    if form == "json":
        records = ",\n".join(json.dumps(result.as_json()) for result in results)
        click.echo(f'{{"version": 1, "cases": [\n{records}\n]}}')
    else:
        _print(results, verbose)
    if any(result.status == run.FAILED for result in results):
        if not rule_paths and any(result.unfired for result in results):
            click.echo("hint: a rule that is not shipped fires only if --rules loads it", err=True)
        sys.exit(1)
    for target in dict.fromkeys(result.target for result in results):
        if all(result.status == run.SKIPPED for result in results if result.target == target):
            raise InputError(f"none of the cases can run on {target}")


def _print(results: Sequence["Replayed"], verbose: bool) -> None:
    for result in results:
        if verbose or result.message:
            line = f"{result.status} {result.id} on {result.target}"
            click.echo(printable(f"{line}: {result.message}" if result.message else line))
    for target, executor in dict.fromkeys((result.target, result.executor) for result in results):
        counts = Counter(result.status for result in results if result.target == target)
        parts = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        click.echo(f"{target} ({executor}): {parts}")
