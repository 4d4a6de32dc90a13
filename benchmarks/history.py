"""Runs `verify` on a file before and after a real fix, and counts a catch only when a refutation goes away.

python -m benchmarks.history FIXES.tsv NAME=CLONE...

The table has the columns `repo`, `fix` and `file`. A row whose repository has no clone is left out.
"""

import csv
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click

from benchmarks.measuring import verify
from ruleproof.gate.git import Commit
from ruleproof.gate.old_tree import old_tree

# At all types a record may stay refuted for another reason, such as wrapping.
_TYPES = ("i32", "all")
_HOLDS = ("proved", "bounded", "conditional", "vacuous")


def refutations(rules: list[dict[str, Any]]) -> Counter[str]:
    """Without lines, which a fix moves."""
    refuted = [rule for rule in rules if rule["verdict"] == "refuted"]
    return Counter(rule.get("operator") or " ".join(rule["text"].split()) for rule in refuted)


def gone(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[str]:
    """A refutation that was only reworded, or that became undecided, has not gone."""
    failing = [sum(rule["verdict"] not in _HOLDS for rule in rules) for rules in (before, after)]
    is_mended = failing[1] < failing[0] and refutations(after).total() < refutations(before).total()
    return list(refutations(before) - refutations(after)) if is_mended else []


def outcome(clone: Path, fix: str, file: str, cache: Path) -> str:
    with (
        old_tree(Commit(f"{fix}^", clone), set()) as old,
        old_tree(Commit(fix, clone), set()) as new,
    ):
        for types in _TYPES:
            before, after = (
                verify(t / file, "--types", types, cache=cache).report.get("rules") for t in (old, new)
            )
            if before and after and (mended := gone(before, after)):
                return f"caught at {types}: {'; '.join(mended)[:100]}"
    return "missed" if before else "missed: the file is not read"


@click.command()
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("clones", metavar="NAME=CLONE...", nargs=-1, required=True)
def main(table: Path, clones: tuple[str, ...]) -> None:
    folders = {name: Path(folder) for name, _, folder in (clone.partition("=") for clone in clones)}
    with table.open(encoding="utf-8", newline="") as lines:
        rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["repo"] in folders]
    caught = 0
    with tempfile.TemporaryDirectory() as cache:
        for row in rows:
            found = outcome(folders[row["repo"]], row["fix"], row["file"], Path(cache))
            caught += found.startswith("caught")
            click.echo(f"{row['fix'][:10]} {Path(row['file']).name}: {found}")
    click.echo(f"{caught} of {len(rows)} caught")


if __name__ == "__main__":
    main()
