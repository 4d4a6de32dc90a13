"""Turns rules into rewrites, if they have a proof."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..ir.expr import variables
from ..ir.rule import ReadOptions, Rule
from ..ir.source import InputError, Source, is_rule_file
from ..prover.outcome import Verdict
from ..readers.discovery import discover, no_rules
from ..report.record import Record, Site
from ..support.store import Store
from ..verification.results import ProofOptions, results_of
from .errors import RulesRefused
from .matching import Rewrite, Shape
from .terms import without_definitions


def rules_under(path: Path | Source) -> list[Rule]:
    return [rule for unit in discover(path) for rule in unit.read(ReadOptions()).rules]


def read(paths: Sequence[Path | Source]) -> list[Rule]:
    """The rules under the paths, in order."""
    rules: dict[tuple[Path, int], Rule] = {}
    for path in paths:
        if not (found := rules_under(path)):
            raise no_rules(path)
        for rule in found:
            if not is_loadable(rule):
                hint = "an imported rule holds only in its own compiler; restate it in a .rules file"
                raise InputError(f"{rule.file}: only .rules files can be loaded", hint=hint)
            rules.setdefault((Path(rule.file).resolve(), rule.line), rule)
    return list(rules.values())


def is_loadable(rule: Rule) -> bool:
    return is_rule_file(rule.file)


def judge(rules: Sequence[Rule], proving: ProofOptions, store: Store) -> list[Record]:
    results, _ = results_of([(rule.id, rule.meaning) for rule in rules], proving, store)
    return [Record(Site.of(rule), result, rule) for rule, result in zip(rules, results, strict=True)]


def prove(rules: Sequence[Rule]) -> list[Record]:
    """The verdicts of the rules that have no waiver. Raises RulesRefused unless they all hold."""
    records = judge([rule for rule in rules if rule.waiver is None], ProofOptions(), Store())
    if failed := [record for record in records if not record.holds]:
        from ..report.terminal import in_full

        blocks = ["\n".join(line.plain for line in in_full(record)) for record in failed]
        count = "1 rule has" if len(failed) == 1 else f"{len(failed)} rules have"
        raise RulesRefused("\n\n".join([*blocks, f"error: the rules were not loaded: {count} no proof"]))
    return records


def by_target(rules: Iterable[tuple[Rule, Iterable[Rewrite]]]) -> dict[str | None, list[Rewrite]]:
    groups: dict[str | None, list[Rewrite]] = defaultdict(list)
    for rule, its_rewrites in rules:
        groups[rule.target] += its_rewrites
    return groups


def proved_by_target(records: Iterable[Record]) -> dict[str | None, list[Rewrite]]:
    return by_target((record.rule, proved_rewrites(record)) for record in records if record.rule)


def proved_rewrites(record: Record) -> Iterator[Rewrite]:
    """Nothing for a rule that does not hold, or has a waiver or poison."""
    if record.rule and record.holds:
        shapes = tuple(record.result.lanes) if record.result.verdict == Verdict.BOUNDED else None
        yield from rewrites(record.rule, shapes)


def rewrites(rule: Rule, shapes: tuple[Shape, ...] | None) -> Iterator[Rewrite]:
    if rule.waiver is not None or rule.has_poison:
        return
    for instance in rule.meaning.instances():
        forms = [instance.lhs]
        # A simplifier rule about a `def` also matches the body written out.
        written_out = instance.lhs if rule.target else without_definitions(instance.lhs)
        if written_out is not instance.lhs and set(variables(written_out)) == set(variables(instance.lhs)):
            forms.append(written_out)
        for lhs in forms:
            yield Rewrite(
                rule.id, lhs, instance.rhs, instance.when, rule.constants, instance.lane_symbols, shapes
            )
