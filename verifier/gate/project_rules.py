"""A project's own .rules files, which its examples and its corpus are run with."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..compiler import admission
from ..compiler.loader import RuleSet, is_shipped
from ..ir.rule import ReadOptions, Rule
from ..readers.discovery import discover
from ..readers.language.scope import Module
from ..support.store import Store
from ..verification.results import ProofOptions
from .config import CORPUS, Config


def own_rules(config: Config, named: Sequence[Path] = ()) -> list[Rule]:
    """`named` are paths to read even if they are excluded, or ignored by git."""
    paths = [path for path in (*config.paths, *named) if not is_shipped(str(path))]
    # Only the units of imported rules know their inputs.
    units = [unit for path in paths for unit in discover(path, config.reading.exclude) if unit.inputs is None]
    rules = [rule for unit in units for rule in unit.read(ReadOptions()).rules if not is_shipped(rule.file)]
    return list({(Path(rule.file).resolve(), rule.line): rule for rule in rules}.values())


def project_rules(config: Config) -> RuleSet:
    """Those that are proved, ahead of the shipped ones. `verify` reports the others."""
    records = admission.judge(own_rules(config), ProofOptions(config.timeout, config.jobs), Store())
    return RuleSet(admission.proved_by_target(records), Module(), shipped=True)


def has_corpus(config: Config | None) -> bool:
    """`init` names a folder that comes later. Any other that is missing is for `replay` to report."""
    corpus = config and config.corpus
    return bool(config and corpus and (corpus != config.root / CORPUS or os.path.lexists(corpus)))
