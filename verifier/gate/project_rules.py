"""The rules that a project's corpus is replayed with."""

from verifier.compiler import gate
from verifier.compiler.loader import RuleSet, is_shipped
from verifier.frontends.discovery import discover
from verifier.frontends.language.scope import Module
from verifier.gate.config import Config
from verifier.ir.rule import ReadOptions
from verifier.store import Store
from verifier.verification.results import ProofOptions


def project_rules(config: Config) -> RuleSet:
    """The proved rules of its .rules files, ahead of the shipped ones. `verify` reports the others."""
    own = [path for path in config.paths if not is_shipped(str(path))]
    # Only the units of imported rules know their inputs.
    units = [unit for path in own for unit in discover(path) if unit.inputs is None]
    rules = [rule for unit in units for rule in unit.read(ReadOptions()).rules if not is_shipped(rule.file)]
    records = gate.judge(rules, ProofOptions(config.timeout, config.jobs), Store())
    return RuleSet(gate.proved_by_target(records), Module(), shipped=True)
