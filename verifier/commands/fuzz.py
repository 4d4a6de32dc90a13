"""`ruleproof fuzz`."""

import json
import math
import os
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ir.source import InputError
from ..support.targets import TARGETS
from .adapters import AdapterChoice
from .compiling import CompilerCommand, format_option, load_rules, loader_options, printable

if TYPE_CHECKING:
    from ..compiler.program import Program
    from ..fuzz.campaign import Campaign

_DEFAULT_SECONDS = 60
_FOLDER = click.Path(path_type=Path, file_okay=False)


def _seconds(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise click.BadParameter("it must be a positive number of seconds.")
    return value


@click.command(cls=CompilerCommand)
@loader_options
@click.option(
    "--target",
    "targets",
    multiple=True,
    type=click.Choice(TARGETS),
    help="Run the generated code there too. It may be repeated. [default: the targets of --rules]",
)
@click.option("--against", type=AdapterChoice("fuzzing"), help="Test that simplifier instead of ours.")
@click.option("--seed", metavar="N", type=int, help="Repeats a run. [default: a random one]")
@click.option(
    "--seconds",
    metavar="N",
    type=float,
    callback=_seconds,
    help=f"Stop after this long. [default: {_DEFAULT_SECONDS}, unless --rounds is given]",
)
@click.option("--rounds", metavar="N", type=click.IntRange(min=1), help="Stop after this many rounds.")
@click.option(
    "--corpus",
    metavar="DIR",
    type=click.Path(path_type=Path, exists=True),
    help="The cases to mutate. It may be empty. [default: the configured corpus, else the shipped one]",
)
@click.option(
    "--save-cases",
    metavar="DIR",
    type=_FOLDER,
    default="findings",
    show_default=True,
    help="Where findings go.",
)
@click.option(
    "--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Worker processes. [default: all cores]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@format_option
def fuzz(
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
    targets: tuple[str, ...],
    against: str | None,
    seed: int | None,
    seconds: float | None,
    rounds: int | None,
    corpus: Path | None,
    save_cases: Path,
    jobs: int | None,
    scheduler: str | None,
    form: str,
) -> None:
    """Compares the evaluator with the simplifier, and with generated code, on random expressions.

    Each finding is shrunk, blamed and saved as a case. Exits 0 if there is none, and 1 if there is one.

    \b
    Example:
      ruleproof fuzz --rules my.rules --target ptx --seed 1 --seconds 30
      ruleproof fuzz --against tvm
    """
    from ..fuzz.bench import FuzzPlan
    from ..fuzz.campaign import Campaign, Limits
    from ..fuzz.progress import progress
    from ..verification.results import ProofOptions, open_pool

    if against and targets:
        raise click.UsageError("--against tests another compiler's simplifier, so it takes no --target.")
    _need_writable(save_cases)
    programs, rules = _programs(corpus), load_rules(rule_paths, load_unproved)
    chosen = targets or (() if against else filter(None, rules.added))
    limits = Limits(
        secrets.randbelow(10**6) if seed is None else seed,
        seconds or (math.inf if rounds else _DEFAULT_SECONDS),
        rounds or sys.maxsize,
    )
    campaign = Campaign(FuzzPlan(rules, tuple(dict.fromkeys(chosen)), against, programs), limits, save_cases)
    try:
        with (
            open_pool(ProofOptions(jobs=jobs, scheduler=scheduler), limits.rounds) as pool,
            progress(campaign) as update,
        ):
            campaign.run(pool, update)
    except KeyboardInterrupt:
        _print(campaign, form)
        raise
    _print(campaign, form)
    sys.exit(0 if campaign.passes else 1)


def _need_writable(folder: Path) -> None:
    """A long run must not learn it from its first finding."""
    nearest = next(filter(os.path.exists, (folder, *folder.absolute().parents)))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot save cases there", hint="choose a folder with --save-cases")


def _programs(corpus: Path | None) -> tuple["Program", ...]:
    from ..gate.config import find_config
    from ..replay.cases.corpus import case_files, read_corpus
    from ..support import shipped

    if corpus is None:
        config = find_config()
        corpus = (config and config.corpus) or shipped.CORPUS
    # The fuzzer needs no case to start from.
    if not corpus.is_file() and not (corpus.is_dir() and case_files(corpus)):
        return ()
    return tuple(case.program for case in read_corpus(corpus).values())


def _print(campaign: "Campaign", form: str) -> None:
    from ..fuzz.report import as_json, text_lines

    click.echo(
        json.dumps(as_json(campaign)) if form == "json" else printable("\n".join(text_lines(campaign)))
    )
