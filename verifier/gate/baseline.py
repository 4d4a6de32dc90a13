"""The findings that a project has accepted for now."""

import json
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from ..ir.source import InputError, Place, read_source
from ..report.as_json import line_by_line
from ..report.items import FAILED_EXAMPLE
from ..report.record import BaselineEntry, ExampleResult, Record
from ..support import shipped
from ..support.files import write_atomically
from ..support.store import digest

# It is JSON, but TVM's .gitignore has *.json.
FILE_NAME = "ruleproof.baseline"
VERSION = 1
_MAX_LABEL = 160
_REWRITE = "restore it, or remove it and record today's findings with `ruleproof baseline`"
# From the closest likeness of a finding and an entry to the least that will do.
KEYS: tuple[Callable[[BaselineEntry], Hashable], ...] = (
    lambda entry: (entry.file, entry.rule, entry.verdict, entry.fingerprint),
    lambda entry: (entry.file, entry.verdict, entry.fingerprint),
    lambda entry: (entry.rule, entry.verdict, entry.fingerprint),
    lambda entry: (entry.verdict, entry.fingerprint),
)


class CaseEntry(NamedTuple):
    """Whether a case is expected to fail on a compiler. `case` is for people."""

    case: str
    identity: str
    against: str
    target: str
    fails: bool


class Baseline(NamedTuple):
    entries: list[BaselineEntry]
    # What `tool` gave when it was written.
    tool: str | None
    cases: Sequence[CaseEntry] = ()


def tool() -> str:
    """The inputs of every verdict that are installed, and that git therefore knows nothing of."""
    texts = [read_source(path).text for path in sorted(shipped.RULES.glob("isa/**/*.rules"))]
    return f"{version('ruleproof')} {digest(*texts)[:8]}"


def read_baseline(path: Path) -> Baseline:
    if not os.path.exists(path):
        raise InputError(
            f"{path}: the configured baseline is missing", hint="write it with `ruleproof baseline`"
        )
    source = read_source(path)
    try:
        data = json.loads(source.text)
        if data["version"] != VERSION:
            raise InputError(f"{path}: a baseline of version {data['version']!r}", hint="upgrade ruleproof")
        cases = list(map(_case_entry, data.get("cases", ())))
        return Baseline(list(map(_entry, data["findings"])), data.get("tool"), cases)
    except json.JSONDecodeError as error:
        place = Place(source, error.lineno, error.colno)
        raise InputError(f"not a baseline: {error.msg}", place, _REWRITE) from None
    except RecursionError:
        raise InputError(f"{path}: not a baseline: it is nested too deeply", hint=_REWRITE) from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a baseline: {error!r}", hint=_REWRITE) from None


def _entry(fields: dict[str, Any]) -> BaselineEntry:
    entry = BaselineEntry(*(str(fields[name]) for name in ("file", "rule", "verdict", "fingerprint")))
    return entry._replace(extent=str(fields["extent"])) if "extent" in fields else entry


def _case_entry(fields: dict[str, Any]) -> CaseEntry:
    case, identity, against, target = (str(fields[name]) for name in CaseEntry._fields[:-1])
    return CaseEntry(case, identity, against, target, fields["fails"] is True)


def write_baseline(path: Path, baseline: Baseline) -> None:
    def listed(entries: Iterable[BaselineEntry | CaseEntry]) -> str:
        return line_by_line({k: v for k, v in e._asdict().items() if v is not None} for e in sorted(entries))

    cases = f', "cases": {listed(baseline.cases)}' if baseline.cases else ""
    head = f'"version": {VERSION}, "tool": {json.dumps(baseline.tool)}'
    write_atomically(path, f'{{{head}, "findings": {listed(baseline.entries)}{cases}}}\n')


def file_within(root: Path, file: str) -> str:
    return Path(os.path.relpath(file, root)).as_posix()


def entry_of(finding: Record | ExampleResult, root: Path) -> BaselineEntry:
    """It has no line number, so that edits elsewhere leave the baseline file alone."""
    if isinstance(finding, ExampleResult):
        return BaselineEntry(
            file_within(root, finding.file), finding.rule, FAILED_EXAMPLE, finding.fingerprint
        )
    site = finding.site
    label = site.name or " ".join(site.text.split())[:_MAX_LABEL]
    return BaselineEntry(file_within(root, site.file), label, str(finding.result.verdict), site.fingerprint)
