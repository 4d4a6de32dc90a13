"""Sorts rules into the tables that a compiler tries them from, each in its order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...compiler import admission as gate
from ...compiler.backend.targets import BY_NAME
from ...compiler.matching import Rewrite
from ...ir.rule import Kind, Rule, Unsupported
from ...ir.types import Type
from ...readers.patterns import terms
from ...readers.patterns.case import Case
from ...readers.patterns.recipe import Recipe
from ...support import shipped

# What a pattern or a guard may ask that an instance does not record.
_UNRECORDED = frozenset[terms.Op](
    {"maybe", "is constant", "marked", "overflow", "analysis", "no wrap", "fconst"}
)
_INDEX = frozenset({Type("i", 32)})


class Table(NamedTuple):
    rules: list[Rule]
    # Whether the result of a rule goes back to the same table.
    repeats: bool


def is_certain(case: Case) -> bool:
    written = terms.as_written(terms.make("and", case.lhs, case.rhs, *case.guards))
    return not (case.doubt or case.fault) and all(
        part.op not in _UNRECORDED for part in terms.subterms(written)
    )


def tables(rules: Sequence[Rule]) -> list[Table]:
    """LLVM's and Xtensa's rules are in none, and nor are waived rules, which are never loaded."""
    selection = [
        shipped.RULES / "select" / f"{name}.rules" for target in BY_NAME.values() for name in target.files
    ]
    paths = {file: Path(file).resolve() for file in {rule.file for rule in rules}}
    found: dict[object, Table] = {}
    for rule in sorted(
        rules, key=lambda r: selection.index(paths[r.file]) if paths[r.file] in selection else -1
    ):
        path = paths[rule.file]
        if isinstance(rule.meaning, Recipe):
            dialect = rule.meaning.dialect
            table = found.setdefault((dialect.name, path.parent), Table([], not dialect.intrinsics))
        elif not gate.is_loadable(rule) or rule.waiver is not None:
            continue
        elif path.parent == shipped.RULES / "lower":
            # Each of these files is a pass of its own, which rewrites a node once.
            table = found.setdefault(path, Table([], False))
        else:
            table = found.setdefault(rule.target, Table([], True))
        table.rules.append(rule)
    return list(found.values())


def rewrites(rule: Rule, name: str) -> Iterator[Rewrite]:
    """Of an imported rule, those that are sure to fire: on scalars, at the index type or at bool."""
    if not isinstance(recipe := rule.meaning, Recipe):
        yield from (replace(rewrite, rule=name) for rewrite in gate.rewrites(rule, None))
        return
    if rule.kind != Kind.TABLE:
        # The code around a hand-written rewrite decides what becomes of its result.
        return
    # Our simplifier has its own analysis, so it takes a guard for what it asks, and not how TVM answers.
    cases = tuple(
        case._replace(guards=tuple(map(terms.as_written, case.guards)))
        for case in filter(is_certain, recipe.cases)
    )
    try:
        instances = Recipe(recipe.dialect, cases, replace(recipe.options, types=_INDEX)).instances()
    except Unsupported:
        return
    for instance in instances:
        if instance.lhs.args and not instance.lane_symbols:
            yield Rewrite(name, instance.lhs, instance.rhs, instance.when, rule.constants, (), None)
