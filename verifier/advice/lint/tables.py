"""Sorts rules into the tables that a compiler tries them from, each in its order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...compiler import admission
from ...compiler.matching import Rewrite
from ...ir.rule import Kind, Rule, Unsupported
from ...ir.types import Type
from ...support import shipped
from ...support.targets import TARGETS

_INDEX = Type("i", 32)


class RuleTable(NamedTuple):
    rules: list[Rule]
    # Whether the result of a rule goes back to the same table.
    repeats: bool


def tables(rules: Sequence[Rule]) -> list[RuleTable]:
    """Imported selection rules are in none, and nor are rules that are never loaded."""
    selection = [
        shipped.RULES / "select" / f"{name}.rules"
        for target in TARGETS.values()
        for name in (*target.files, target.halves)
        if name
    ]
    paths = {file: Path(file).resolve() for file in {rule.file for rule in rules}}
    found: dict[object, RuleTable] = {}
    for rule in sorted(
        rules, key=lambda r: selection.index(paths[r.file]) if paths[r.file] in selection else -1
    ):
        path = paths[rule.file]
        if entry := rule.meaning.in_table():
            table = found.setdefault((entry.table, path.parent), RuleTable([], entry.repeats))
        elif not admission.is_loadable(rule) or rule.waiver is not None or rule.has_poison:
            continue
        elif path.parent == shipped.RULES / "lower":
            # Each of these files is a pass of its own, which rewrites a node once.
            table = found.setdefault(path, RuleTable([], False))
        else:
            table = found.setdefault(rule.target, RuleTable([], True))
        table.rules.append(rule)
    return list(found.values())


def rewrites(rule: Rule, name: str) -> Iterator[Rewrite]:
    """Of an imported rule, those that are sure to fire: on scalars, at the index type or at bool."""
    if not (entry := rule.meaning.in_table()):
        yield from (replace(rewrite, rule=name) for rewrite in admission.rewrites(rule, None))
        return
    if rule.kind != Kind.TABLE:
        # The code around a hand-written rewrite decides what becomes of its result.
        return
    try:
        instances = entry.certain_instances(_INDEX)
    except Unsupported:
        return
    for instance in instances:
        if instance.lhs.args and not instance.lane_symbols:
            yield Rewrite(name, instance.lhs, instance.rhs, instance.when, rule.constants, (), None)
