"""Joins the JSON reports of a run's shards."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from operator import or_
from pathlib import Path

from ..ir.source import InputError
from . import as_json, terminal
from .formats import FORMATS, render
from .record import Report

_MAX_NAMED = 10


def read_report(path: Path, thoroughly: bool = True) -> Report:
    hint = "write it with `ruleproof verify --format json`"
    try:
        data = json.loads(path.read_bytes())
        if data["version"] != as_json.VERSION:
            raise InputError(f"{path}: a report of version {data['version']}", hint="upgrade ruleproof")
        report = as_json.parse(data)
        # A field of the wrong shape shows only when it is written out.
        if thoroughly:
            terminal.render(report, verbose=True)
            for form in FORMATS:
                render(report, form)
        return report
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except KeyError as error:
        raise InputError(f"{path}: not a report: it lacks {error}", hint=hint) from None
    except RecursionError:
        raise InputError(f"{path}: not a report: it is nested too deeply", hint=hint) from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a report: {error}", hint=hint) from None


def merge(paths: Sequence[Path]) -> Report:
    """Raises InputError unless these are all the shards of one run, each once."""
    reports = [read_report(path) for path in paths]
    first, count = reports[0], reports[0].shard[1]
    given: dict[int, Path] = {}
    for path, report in zip(paths, reports, strict=True):
        number = report.shard[0]
        if (report.run, report.shard[1]) != (first.run, count):
            hint = "all shards need the same rules, options, waivers, baseline and N in --shard I/N"
            raise InputError(f"{path} and {paths[0]} are from different runs", hint=hint)
        if number in given:
            raise InputError(f"{path} and {given[number]} are both shard {number}/{count}")
        given[number] = path
    if missing := list(islice((f"{n}/{count}" for n in range(1, count + 1) if n not in given), _MAX_NAMED)):
        raise InputError(
            f"no report of shard {', '.join(missing)}", hint="a part of the rules was not judged"
        )
    reports.sort(key=lambda report: report.shard)
    records = sorted((r for report in reports for r in report.records), key=lambda r: r.site[1:3])
    if not records and not first.since:
        raise InputError("no rule admits any of the types in --types")
    return first._replace(
        records=records,
        notes=list(dict.fromkeys(note for report in reports for note in report.notes)),
        unread=list(dict.fromkeys(each for report in reports for each in report.unread)),
        outside_types=sum(report.outside_types for report in reports),
        proved_now=sum(report.proved_now for report in reports),
        examples=sorted((e for report in reports for e in report.examples), key=lambda e: (e.file, e.line)),
        # Every shard sees that a rule is gone.
        stale=sorted(reduce(or_, (Counter(report.stale) for report in reports)).elements()),
        shard=(1, 1),
    )
