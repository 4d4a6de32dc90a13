"""Runs `verify` on a file before and after a real fix, and counts a catch only when a refutation goes away.

python -m benchmarks.history FIXES.tsv NAME=CLONE...

The clones of a compiler in Python are imported.

The table has the columns `repo`, `fix` and `file`. A row whose repository has no clone is left out.
"""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from ruleproof.gate.git import Commit
from ruleproof.gate.old_tree import old_tree
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import InputError
from ruleproof.ir.types import Type
from ruleproof.support.limits import lifted_limits
from ruleproof.verification.results import ProofOptions
from ruleproof.verification.run import Run

# At all types a record may stay refuted for another reason, such as wrapping.
_TYPES = {"all types": None, "i32": frozenset([Type("i", 32)])}
HOLDS = ("proved", "bounded", "conditional", "vacuous")


class Judged(NamedTuple):
    # Its operator or its text, and no line, which a fix moves.
    name: str
    verdict: str


def gone(before: Sequence[Judged], after: Sequence[Judged]) -> list[str]:
    """A refutation that was only reworded, or that became undecided, has not gone."""
    old, new = (Counter(r.name for r in records if r.verdict == "refuted") for records in (before, after))
    failing = [sum(record.verdict not in HOLDS for record in records) for records in (before, after)]
    return list(old - new) if failing[1] < failing[0] and new.total() < old.total() else []


def changed(run: Run, other: Run) -> list[Judged]:
    """A record that both have, with one meaning, has one verdict, so it need not be proved."""
    shared = {other.rule(site).meaning.key() for site in other.sites}
    records = run.report([site for site in run.sites if run.rule(site).meaning.key() not in shared]).records
    return [Judged(r.site.operator or " ".join(r.site.text.split()), r.result.verdict) for r in records]


def outcome(clone: Path, fix: str, file: str, jobs: int | None) -> str:
    with old_tree(Commit(f"{fix}^", clone), set()) as old, old_tree(Commit(fix, clone), set()) as new:
        for name, types in _TYPES.items():
            try:
                runs = [
                    Run([tree / file], ReadOptions(types, run_python=True), ProofOptions(jobs=jobs))
                    for tree in (old, new)
                ]
            except InputError as error:
                return f"missed: {error.message.rpartition(': ')[2]}"
            before, after = changed(*runs), changed(*reversed(runs))
            if mended := gone(before, after):
                return f"caught at {name}: {'; '.join(mended)[-100:]}"
            if not any(record.verdict == "refuted" for record in before):
                break
    counts = (dict(Counter(str(record.verdict) for record in records)) for records in (before, after))
    return "missed: the records that change go from {} to {}".format(*counts)


@click.command()
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("clones", metavar="NAME=CLONE...", nargs=-1, required=True)
@click.option("--jobs", type=int)
@lifted_limits()
def main(table: Path, clones: tuple[str, ...], jobs: int | None) -> None:
    folders = {name: Path(folder) for name, _, folder in (clone.partition("=") for clone in clones)}
    with table.open(encoding="utf-8", newline="") as lines:
        rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["repo"] in folders]
    caught = 0
    for row in rows:
        found = outcome(folders[row["repo"]], row["fix"], row["file"], jobs)
        caught += found.startswith("caught")
        click.echo(f"{row['fix'][:10]} {Path(row['file']).name}: {found}")
    click.echo(f"{caught} of {len(rows)} caught")


if __name__ == "__main__":
    main()
