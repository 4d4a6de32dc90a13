"""The findings that a project has accepted for now."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from verifier.files import write_atomically
from verifier.gate.pairing import pair_up
from verifier.ir.source import InputError, Place, read_source
from verifier.report.as_json import line_by_line
from verifier.report.items import FAILED_EXAMPLE
from verifier.report.record import Entry, ExampleResult, Record

# It is JSON, but TVM's .gitignore has *.json.
FILE_NAME = "ruleproof.baseline"
VERSION = 1
_MAX_LABEL = 160
_REWRITE = "restore it, or remove it and record today's findings with `ruleproof baseline`"


def read_baseline(path: Path) -> list[Entry]:
    if not os.path.exists(path):
        raise InputError(
            f"{path}: the configured baseline is missing", hint="write it with `ruleproof baseline`"
        )
    source = read_source(path)
    try:
        data = json.loads(source.text)
        if data["version"] != VERSION:
            raise InputError(f"{path}: a baseline of version {data['version']!r}", hint="upgrade ruleproof")
        return [Entry(*(str(fields[name]) for name in Entry._fields)) for fields in data["findings"]]
    except json.JSONDecodeError as error:
        place = Place(source, error.lineno, error.colno)
        raise InputError(f"not a baseline: {error.msg}", place, _REWRITE) from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a baseline: {error!r}", hint=_REWRITE) from None


def write_baseline(path: Path, entries: Iterable[Entry]) -> None:
    findings = line_by_line(entry._asdict() for entry in sorted(entries))
    write_atomically(path, f'{{"version": {VERSION}, "findings": {findings}}}\n')


def file_within(root: Path, file: str) -> str:
    return Path(os.path.relpath(file, root)).as_posix()


def entry_of(finding: Record | ExampleResult, root: Path) -> Entry:
    """It has no line number, so that edits elsewhere leave the baseline file alone."""
    if isinstance(finding, ExampleResult):
        return Entry(file_within(root, finding.file), finding.rule, FAILED_EXAMPLE, finding.fingerprint)
    site = finding.site
    label = site.name or " ".join(site.text.split())[:_MAX_LABEL]
    return Entry(file_within(root, site.file), label, str(finding.result.verdict), site.fingerprint)


def match(found: Sequence[Entry], recorded: Sequence[Entry]) -> tuple[set[int], list[Entry]]:
    """The positions of the findings that are known, and the entries that are left over.

    An entry excuses one finding, so a copy of a known fault is new. So is another verdict on the same rule.
    """
    pairs = pair_up(
        found,
        recorded,
        [
            lambda entry: entry,
            lambda entry: (entry.file, entry.verdict, entry.fingerprint),
            lambda entry: (entry.rule, entry.verdict, entry.fingerprint),
            lambda entry: (entry.verdict, entry.fingerprint),
        ],
    )
    used = set(pairs.values())
    return set(pairs), [entry for position, entry in enumerate(recorded) if position not in used]
