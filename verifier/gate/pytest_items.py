"""Rules and cases as pytest tests, judged as `verify` and `replay` judge them."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..compiler.errors import RuleFailure
from ..ir.rule import ReadOptions
from ..ir.source import InputError, is_rule_file
from ..readers.language.files import units
from ..replay.cases import run as replaying
from ..replay.cases.corpus import is_case_file, read_corpus
from ..report.items import Item, items
from ..report.record import BaselineEntry, Status
from ..report.wording import printable
from ..support.files import files_under
from ..support.limits import lifted_limits
from ..verification.results import ProofOptions
from ..verification.run import Run
from .config import Config, find_config
from .judging import Request, baseline_of, judge, known_findings
from .known_cases import KnownCases
from .project_cases import Replayer
from .project_rules import project_rules

_Name = tuple[Path, str]


class Collection:
    """Proves the selected rules together when the first of them runs, so that all cores are used."""

    def __init__(self) -> None:
        self._configs: dict[Path, Config] = {}
        self._outcomes: dict[tuple[Path, ...], dict[_Name, list[Item]]] = {}
        self._replayers: dict[Config, Replayer] = {}
        self._listings: dict[tuple[Path, ...], set[Path]] = {}
        # They are errors of their own, and must not fail the rules of every other file.
        self.broken: list[Path] = []

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        kind = CaseFile if is_case_file(file_path) else RuleFile if units([file_path]) else None
        if kind is RuleFile and not parent.session.isinitpath(file_path):
            # A mistake in the configuration is for the tests to report.
            with suppress(InputError):
                config = self.config(file_path)
                if config.file and file_path.resolve() not in self._listing((config.root,), config):
                    return None
        return kind.from_parent(parent, path=file_path, collection=self) if kind else None

    def config(self, file: Path) -> Config:
        if file.parent not in self._configs:
            self._configs[file.parent] = find_config([file.parent]) or Config()
        config = self._configs[file.parent]
        return config._replace(exclude=(*config.exclude, *(glob.escape(str(path)) for path in self.broken)))

    def _listing(self, paths: tuple[Path, ...], config: Config) -> set[Path]:
        """Without what is excluded, or ignored by git."""
        if paths not in self._listings:
            files = [f for p in paths for f in (files_under(p, config.exclude) if p.is_dir() else [p])]
            self._listings[paths] = {file.resolve() for file in files if is_rule_file(file)}
        return self._listings[paths]

    def outcomes(self, test: "RuleTest") -> list[Item]:
        """The rule's verdict and its examples. Nothing if the configured types leave it out."""
        config, file = self.config(test.path), test.path.resolve()
        # An example may need the rules of other files.
        in_sources = file in self._listing(config.paths, config)
        paths = config.paths if in_sources else (Path(os.path.relpath(file)),)
        if paths not in self._outcomes:
            selected = {(t.path.resolve(), t.name) for t in test.session.items if isinstance(t, RuleTest)}
            run = Run(paths, config.reading, ProofOptions(config.timeout, config.jobs))
            among = [site for site in run.sites if (Path(site.file).resolve(), site.id) in selected]
            found: dict[_Name, list[Item]] = defaultdict(list)
            report = judge(run, config, Request(known=known_findings(config)), among)
            for item in items(report):
                found[Path(item.file).resolve(), item.id].append(item)
            for entry in report.failing_entries:
                # The test of the mended rule fails, or this one if the rule is gone.
                name = ((config.root / entry.file).resolve(), entry.rule)
                found[name if name in selected else (file, test.name)].append(_stale(entry))
            self._outcomes[paths] = found
        return self._outcomes[paths][file, test.name]

    def replayer(self, config: Config) -> Replayer:
        if config not in self._replayers:
            self._replayers[config] = Replayer(config, partial(project_rules, config))
        return self._replayers[config]

    def pytest_sessionfinish(self) -> None:
        for replayer in self._replayers.values():
            replayer.close()


def _stale(entry: BaselineEntry) -> Item:
    advice = [("hint", "ruleproof baseline --prune")]
    return Item(entry.rule, entry.file, 1, 1, "stale baseline entry", Status.FAILED, None, "", [], [], advice)


class _File(pytest.File):
    def __init__(self, *, collection: Collection, **fields: Any) -> None:
        super().__init__(**fields)
        self.collection = collection


class RuleFile(_File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            with lifted_limits():
                rules = units([self.path])[0].read(ReadOptions()).rules
        except InputError as error:
            self.collection.broken.append(self.path)
            raise self.CollectError(printable(str(error))) from None
        for rule in rules:
            yield RuleTest.from_parent(self, name=rule.id, collection=self.collection, line=rule.line)


class CaseFile(_File):
    def collect(self) -> Iterator[pytest.Item]:
        yield CaseTest.from_parent(self, name=self.path.stem, collection=self.collection, line=1)


class _Test(pytest.Item):
    def __init__(self, *, collection: Collection, line: int, **fields: Any) -> None:
        super().__init__(**fields)
        self.collection, self._line = collection, line

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, InputError | RuleFailure | pytest.fail.Exception):
            return printable(str(excinfo.value))
        return super().repr_failure(excinfo, style)


class RuleTest(_Test):
    @lifted_limits()
    def runtest(self) -> None:
        outcomes = self.collection.outcomes(self)
        if not outcomes:
            pytest.skip("it admits none of the configured types")
        if failed := [item for item in outcomes if item.status is Status.FAILED]:
            pytest.fail("\n\n".join(f"{i.file}:{i.line}: {i.title}\n{i.body}" for i in failed))
        if excused := [item.title for item in outcomes if item.status is not Status.PASSED]:
            pytest.xfail(printable("; ".join(excused)))


class CaseTest(_Test):
    @lifted_limits()
    def runtest(self) -> None:
        config = self.collection.config(self.path)
        cases = read_corpus(self.path)
        known = KnownCases(baseline_of(config), cases)
        results = list(map(known.judged, self.collection.replayer(config).replay(cases)))
        text = "\n".join(f"{r.status} on {r.target or r.compiler}: {r.message}" for r in results if r.message)
        if any(result.status in (replaying.FAILED, replaying.FIXED) for result in results):
            pytest.fail(text)
        if any(result.status == replaying.KNOWN for result in results):
            pytest.xfail(printable(text))
        if all(result.status == replaying.SKIPPED for result in results):
            pytest.skip(printable(text))
