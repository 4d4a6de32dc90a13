"""Turns the patterns of a target into rules."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...ir.rule import Reading, ReadOptions, Rule
from ...ir.source import InputError, Source, read_source
from ...support.store import Store, digest
from .checkout import TargetFolder
from .extraction import FoundPattern, extract
from .meaning import Patterns
from .printer import crashes_printer
from .targets import NVPTX, Target
from .tblgen import dump_records, find_tblgen

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|\[\{.*?\}\]|[(){};]', re.DOTALL)


def read_target(target: TargetFolder, names: Sequence[str], options: ReadOptions) -> Reading:
    """The patterns that are written in the files with these names. The root file stands for all."""
    title, root = target.target.name, target.target.root_file
    sources = {name: read_source(path, errors="replace") for name, path in target.files.items()}
    own = {
        path.name: sources[name] for name, path in target.files.items() if path.is_relative_to(target.folder)
    }
    chosen = {name: source for name, source in own.items() if name in names or root in names}
    sites: dict[tuple[str, int], list[FoundPattern]] = {}
    skipped: Counter[str] = Counter()
    for found in _extracted(target, sources, options):
        places = [place.rpartition(":") for place in found.places]
        file, line = next(((file, int(line)) for file, _, line in places if file in own), ("", 0))
        if file in chosen and found.out_of_scope:
            skipped[found.out_of_scope] += 1
        elif file in chosen:
            sites.setdefault((file, line), []).append(found)
    reading = Reading(
        notes=[f"{title} patterns out of scope, {kind}: {count}" for kind, count in skipped.most_common()]
    )
    for (file, line), records in sorted(sites.items()):
        reading.rules += _rules(target.target, chosen[file], line, records, options)
    if merged := sum(map(len, sites.values())) - len(reading.rules):
        reading.notes.append(
            f"{title} patterns that crash LLVM's printer, reported with another of their def: {merged}"
        )
    return reading


def _extracted(
    target: TargetFolder, sources: Mapping[str, Source], options: ReadOptions
) -> list[FoundPattern]:
    program, store = find_tblgen(dict(options.programs).get("llvm")), Store(enabled=options.use_cache)
    key = digest("tblgen", *(text for name, source in sources.items() for text in (name, source.text)))
    if (stored := store.get([key]).get(key)) is not None:
        return [FoundPattern(*fields) for fields in stored]
    records = dump_records(program, target, sources)
    try:
        found = extract(records)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        message = f"{target.folder}: the TableGen classes are not those of a known LLVM ({error!r})"
        raise InputError(message, hint="LLVM 18 to 21 can be read") from None
    store.put({key: found})
    return found


def _rules(
    target: Target, source: Source, line: int, records: list[FoundPattern], options: ReadOptions
) -> list[Rule]:
    # One fault in an assembly string would otherwise be reported for every instance of a multiclass.
    broken = [found for found in records if crashes_printer(found.pattern)]
    groups = [[found] for found in records if found not in broken] + ([broken] if broken else [])
    site, last_line = f"{Path(source.path).name}:{line}", _last_line(source, line)
    return [
        Rule(
            id=f"{site}#{group[0].name or number}" if len(groups) > 1 else site,
            file=source.path,
            line=line,
            last_line=last_line,
            text=group[0].text,
            meaning=Patterns(tuple(found.pattern for found in group), options.types, target),
            target=target.code,
            stage="" if target == NVPTX else target.code,
        )
        for number, group in enumerate(groups, 1)
    ]


def _last_line(source: Source, line: int) -> int:
    """Where the `def` that starts on `line` ends."""
    rest, depth = source.text.split("\n", line - 1)[-1], 0
    for token in _TOKEN.finditer(rest):
        depth += {"(": 1, "{": 1, ")": -1, "}": -1}.get(token[0], 0)
        if depth <= 0 and token[0] in (";", "}"):
            return line + rest.count("\n", 0, token.start())
    return line
