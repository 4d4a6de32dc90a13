"""Reads a source and proves its rules in this process."""

from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.types import scalar_type
from ruleproof.prover.result import decide
from ruleproof.readers.discovery import discover


def results(path, types=None, **strict):
    options = ReadOptions(types=types and frozenset(map(scalar_type, types.split(","))), **strict)
    rules = [rule for unit in discover(path) for rule in unit.read(options).rules]
    return [(rule, decide(rule.meaning, 10)) for rule in rules]


def verdicts_by_line(path, **options):
    found = {}
    for rule, result in results(path, **options):
        found.setdefault(rule.line, []).append("shadowed" if result.shadowed else str(result.verdict))
    return {line: " ".join(verdicts) for line, verdicts in found.items()}


def marked_verdicts(path):
    """A fixture says `//= proved` on each line that has a rule, with one word for each of its rules."""
    lines = enumerate(path.read_text().splitlines(), 1)
    return {number: line.partition("//= ")[2] for number, line in lines if "//= " in line}
