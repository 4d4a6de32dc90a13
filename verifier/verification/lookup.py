"""Finds the rules at a line of a file."""

from pathlib import Path

from ..ir.rule import ReadOptions, Rule
from ..ir.source import InputError
from ..readers.discovery import discover, no_rules


def rules_at(path: Path, line: int, options: ReadOptions) -> list[Rule]:
    """The rules that start on the line, or else those that span it."""
    found = [rule for unit in discover(path) for rule in unit.read(options).rules]
    rules = [rule for rule in found if Path(rule.file).resolve() == path.resolve()]
    if not rules:
        raise no_rules(path)
    here = [r for r in rules if r.line == line] or [r for r in rules if r.line <= line <= r.last_line]
    if not here:
        nearest = min(rules, key=lambda rule: abs(rule.line - line))
        raise InputError(
            f"{path}:{line}: no rule is on this line", hint=f"the nearest starts on line {nearest.line}"
        )
    return here
