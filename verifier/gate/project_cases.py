"""Replays a project's cases on the compilers that it gates."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..compiler.loader import RuleSet
from ..ir.rule import Kind, Rule
from ..ir.source import InputError
from ..prover.outcome import Verdict
from ..readers.discovery import NoRules, discover, no_rules
from ..replay.cases.against import replay_against
from ..replay.cases.case import Case
from ..replay.cases.run import Replayed, replay
from ..replay.trials.compiler import Compiler, open_compiler
from ..support.registry import OURS, compiler_names
from ..verification.results import ProofOptions
from ..verification.run import Run
from .config import Config
from .judging import known_findings


def gated_compilers(config: Config) -> list[str]:
    """The adapters that drive them, and OURS if the project has rule files or no other compiler."""
    if config.against:
        return [config.against]
    origins: dict[str, None] = {}
    for path in config.paths:
        with suppress(NoRules):
            origins |= {unit.origin or OURS: None for unit in discover(path, config.exclude)}
    return [name for name in origins if name in (OURS, *compiler_names().values())] or [OURS]


def recorded_rules(config: Config, adapter: str) -> list[Rule]:
    """The rules of that compiler that the baseline holds to be wrong."""
    wrong = {
        e.fingerprint for e in known_findings(config) if e.verdict in (Verdict.REFUTED, Verdict.CONDITIONAL)
    }
    if not wrong:
        return []
    run = Run(config.paths, config.reading, ProofOptions(config.timeout))
    rules = [run.rule(site) for site in run.sites if site.fingerprint in wrong]
    return [rule for rule in rules if rule.origin == adapter]


def table_rules(config: Config, adapter: str, paths: Sequence[Path] = ()) -> list[Rule]:
    """Those of that compiler under the paths, or else in the project. A path that has none is an error."""
    found = []
    for path in paths or config.paths:
        rules = []
        with suppress(NoRules):
            units = [
                unit for unit in discover(path, config.exclude) if unit.origin == adapter and unit.inputs
            ]
            rules = [
                rule for unit in units for rule in unit.read(config.reading).rules if rule.kind == Kind.TABLE
            ]
        if paths and not rules:
            raise no_rules(path)
        found += rules
    return found


def check_targets(compiler: Compiler, targets: Sequence[str]) -> None:
    if foreign := [target for target in targets if target not in compiler.targets]:
        hint = f"its targets are {', '.join(compiler.targets)}" if compiler.targets else "leave out --target"
        raise InputError(
            f"{compiler.version} has no code for {foreign[0]} that ruleproof can run",
            hint=f"{hint}; --against {OURS} tests our own compiler",
        )


class Replayer:
    """Keeps each compiler running until it is closed."""

    def __init__(self, config: Config, rules: Callable[[], RuleSet], seconds: float | None = None) -> None:
        self._config, self._rules, self._seconds = config, cache(rules), seconds
        self.names = gated_compilers(config)
        self._compilers: dict[str, Compiler] = {}

    def replay(self, cases: Mapping[str, Case], targets: Sequence[str] = ()) -> list[Replayed]:
        """Without `targets`, on those of the configured ones that each compiler has."""
        results = []
        for name in self.names:
            if not (own := {id: case for id, case in cases.items() if name in self._testers(case)}):
                continue
            if name == OURS:
                results += replay(own, targets or self._config.targets or ["ptx"], self._rules())
                continue
            compiler = self._compiler(name)
            check_targets(compiler, targets)
            chosen = targets or [target for target in self._config.targets if target in compiler.targets]
            results += replay_against(own, chosen, name, compiler)
        return results

    def _testers(self, case: Case) -> list[str]:
        """Where there are several, a case goes to the one that it came from."""
        is_ours = case.origin is not None and case.adapter not in compiler_names().values()
        origin = OURS if is_ours or case.fires or case.simplified else None
        return [name for name in self.names if name in (case.adapter, origin)] or self.names

    def _compiler(self, name: str) -> Compiler:
        if name not in self._compilers:
            self._compilers[name] = open_compiler(name, dict(self._config.programs).get(name), self._seconds)
        return self._compilers[name]

    def close(self) -> None:
        for compiler in self._compilers.values():
            compiler.close()
