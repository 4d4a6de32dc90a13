"""`ruleproof replay`."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ir.source import InputError
from ..report.wording import counted
from ..support.registry import OURS, compiler_names
from ..support.targets import TARGETS
from .adapters import compiler_options, with_compiler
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
    help="Where to run the cases. It may be repeated. [default: the configured targets; for ours, else ptx]",
)
@compiler_options
@loader_options
@click.option("--record", is_flag=True, help="Have the baseline expect today's failures, and no others.")
@click.option("--prune", is_flag=True, help="Have the baseline stop expecting failures that are gone.")
@click.option("--no-baseline", is_flag=True, help="Fail on the expected failures too.")
@click.option("--verbose", "-v", is_flag=True, help="List the cases that pass, or are known to fail, too.")
@format_option
def replay(
    folder: Path | None,
    targets: tuple[str, ...],
    against: str | None,
    programs: tuple[tuple[str, str], ...],
    timeout: float | None,
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
    record: bool,
    prune: bool,
    no_baseline: bool,
    verbose: bool,
    form: str,
) -> None:
    """Puts each case under DIR through a compiler, and checks its value.

    DIR is a folder of .case files or one of them. Without it, the corpus is the project's configured
    one, else the shipped one.

    \b
    Example:
      ruleproof replay cases/ --target ptx --target opencl
      ruleproof replay cases/ --against tvm --target cuda
    """
    from ..gate.baseline import write_baseline
    from ..gate.config import Config, find_config
    from ..gate.judging import baseline_of
    from ..gate.known_cases import KnownCases
    from ..gate.project_cases import Replayer
    from ..gate.project_rules import has_corpus, project_rules
    from ..replay.cases import run
    from ..replay.cases.corpus import read_corpus
    from ..support import shipped

    config = find_config() or (folder and find_config([folder])) or Config()
    config = with_compiler(config, against, programs, bool(rule_paths))
    if rule_paths and config.against != OURS:
        raise click.UsageError("--rules are for ruleproof's own compiler.")
    if (record or prune) and (no_baseline or not config.baseline):
        raise InputError("--record and --prune need the project's baseline", hint="run `ruleproof init`")
    if not folder and config.corpus and not has_corpus(config):
        click.echo(f"note: {config.corpus} does not exist yet, so these are the shipped cases", err=True)
        config = config._replace(corpus=None)
    cases = read_corpus(folder or config.corpus or shipped.CORPUS)
    baseline = baseline_of(Config() if no_baseline else config)
    is_projects = config.corpus and not folder and not rule_paths
    rules = partial(project_rules, config) if is_projects else partial(load_rules, rule_paths, load_unproved)
    with closing(Replayer(config, rules, timeout)) as replayer:
        outcomes = replayer.replay(cases, list(dict.fromkeys(targets)))
    known = KnownCases(baseline, cases)
    if config.baseline and (record or prune):
        baseline = baseline._replace(cases=known.updated(map(known.judged, outcomes), prune))
        write_baseline(config.baseline, baseline)
        click.echo(f"wrote {config.baseline}", err=True)
        known = KnownCases(baseline, cases)
    results = list(map(known.judged, outcomes))
    if form == "json":
        records = ",\n".join(json.dumps(result.as_json()) for result in results)
        click.echo(f'{{"version": 1, "cases": [\n{records}\n]}}')
    else:
        _print(results, verbose)
    if replayer.names == [OURS] and not config.against and (folder or config.corpus):
        for name, adapter in compiler_names().items():
            if count := sum(case.adapter == adapter and bool(case.status) for case in cases.values()):
                click.echo(
                    f"note: {name} was not tested; for its {counted(count, 'case')}, add --against {name}",
                    err=True,
                )
    if not rule_paths and any(result.unfired for result in results):
        click.echo("hint: a rule that is not shipped fires only if --rules loads it", err=True)
    if any(result.status == run.FIXED for result in results):
        click.echo("hint: run it again with --prune, and the fixed cases will guard their fixes", err=True)
    if any(result.status in (run.FAILED, run.FIXED) for result in results):
        sys.exit(1)
    for group in _grouped(results):
        if all(result.status == run.SKIPPED for result in group):
            raise InputError(f"none of the cases can run on {group[0].target or group[0].compiler}")


def _grouped(results: Sequence["Replayed"]) -> list[list["Replayed"]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.compiler, result.target].append(result)
    return list(groups.values())


def _print(results: Sequence["Replayed"], verbose: bool) -> None:
    for result in results:
        if verbose or (result.message and result.status != "known"):
            line = f"{result.status} {result.id} on {result.target or result.compiler}"
            click.echo(printable(f"{line}: {result.message}" if result.message else line))
    for group in _grouped(results):
        counts = Counter(result.status for result in group)
        parts = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        executors = ", ".join(sorted({result.executor for result in group if result.executor}))
        place = f", {group[0].target}{executors and f' ({executors})'}" if group[0].target else ""
        click.echo(printable(f"{group[0].compiler}{place}: {parts}"))
