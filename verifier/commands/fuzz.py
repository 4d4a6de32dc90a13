"""`ruleproof fuzz`."""

import json
import math
import os
import secrets
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ir.source import InputError
from ..ir.types import Type
from ..support.registry import OURS, adapter_named
from ..support.targets import TARGETS
from .adapters import compiler_options, with_compiler
from .compiling import CompilerCommand, format_option, load_rules, loader_options, printable
from .options import types_option

if TYPE_CHECKING:
    from ..fuzz.bench import FuzzPlan
    from ..fuzz.campaign import Campaign
    from ..fuzz.rounds import Key
    from ..gate.config import Config
    from ..replay.cases.case import Case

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
@compiler_options
@click.option(
    "--pass",
    "passes",
    metavar="NAME",
    multiple=True,
    help="Test this pass of another compiler. It may be repeated. [default: its simplifiers]",
)
@types_option
@click.option("--wrong-only", is_flag=True, help="Report wrong values, and no crash, hang or refused code.")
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
    "--patterns",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path, exists=True),
    help="A checkout whose patterns suggest functions to validate. [default: the project's sources]",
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
    programs: tuple[tuple[str, str], ...],
    timeout: float | None,
    passes: tuple[str, ...],
    types: frozenset[Type] | None,
    wrong_only: bool,
    seed: int | None,
    seconds: float | None,
    rounds: int | None,
    corpus: Path | None,
    patterns: tuple[Path, ...],
    save_cases: Path,
    jobs: int | None,
    scheduler: str | None,
    form: str,
) -> None:
    """Compares the evaluator with the simplifier, and with generated code, on random expressions.

    Each finding is shrunk, blamed and saved as a case. Exits 1 if there is one that is not known.

    \b
    Example:
      ruleproof fuzz --rules my.rules --target ptx --seed 1 --seconds 30
      ruleproof fuzz --against tvm --target cuda
    """
    from ..fuzz.bench import FuzzPlan
    from ..fuzz.campaign import Campaign, Limits
    from ..fuzz.progress import progress
    from ..gate.config import Config, find_config
    from ..gate.project_cases import gated_compilers, table_rules
    from ..support import shipped
    from ..verification.results import ProofOptions, open_pool

    config = with_compiler(find_config() or Config(), against, programs, bool(rule_paths))
    name = next((name for name in gated_compilers(config) if name != OURS), None)
    if passes and not name:
        raise click.UsageError("--pass is for another compiler, so it needs --against.")
    _need_writable(save_cases)
    corpus = corpus or config.corpus
    cases, rules = _cases(corpus or shipped.CORPUS), load_rules(rule_paths, load_unproved)
    chosen = tuple(dict.fromkeys(targets or (() if name else filter(None, rules.added))))
    plan = FuzzPlan(rules, chosen, name, tuple(case.program for case in cases.values()))
    plan = plan._replace(seconds=timeout, passes=passes, types=types, wrong_only=wrong_only)
    known: dict[Key, str] = {}
    if name:
        if "functions" in adapter_named(name).parts:
            plan = plan._replace(patterns=tuple(table_rules(config, name, patterns)))
        # The shipped cases are not the project's, so they make nothing known.
        plan, known = _against(plan, name, config, (cases if corpus else {}) | _cases(save_cases))
    limits = Limits(
        secrets.randbelow(10**6) if seed is None else seed,
        seconds or (math.inf if rounds else _DEFAULT_SECONDS),
        rounds or sys.maxsize,
    )
    campaign = Campaign(plan, limits, save_cases, known)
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


def _cases(path: Path) -> dict[str, "Case"]:
    """By file. The fuzzer needs no case to start from."""
    from ..replay.cases.corpus import case_files
    from ..replay.cases.reader import read_case

    files = case_files(path) if path.is_dir() else [path] * path.is_file()
    return {str(file): read_case(file) for file in files}


def _against(
    plan: "FuzzPlan", name: str, config: "Config", cases: dict[str, "Case"]
) -> tuple["FuzzPlan", dict["Key", str]]:
    from ..fuzz.bench import Bench
    from ..fuzz.checks.suspects import suspects
    from ..fuzz.known import known_causes
    from ..gate.project_cases import check_targets, recorded_rules
    from ..replay.trials.compiler import open_compiler

    program = dict(config.programs).get(name)
    with closing(open_compiler(name, program, plan.seconds)) as compiler:
        check_targets(compiler, plan.targets)
        passes = tuple(dict.fromkeys(map(compiler.pass_named, plan.passes))) or compiler.passes
        targets = plan.targets or (() if passes else compiler.usual_stages)
        plan = plan._replace(program=program, passes=passes, targets=targets)
        plan = plan._replace(suspects=suspects(recorded_rules(config, name)))
        known = known_causes(plan, Bench(plan, compiler), cases)
        return plan._replace(version=compiler.version), known


def _print(campaign: "Campaign", form: str) -> None:
    from ..fuzz.report import as_json, text_lines

    click.echo(
        json.dumps(as_json(campaign)) if form == "json" else printable("\n".join(text_lines(campaign)))
    )
