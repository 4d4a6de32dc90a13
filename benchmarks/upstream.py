"""Compares checkouts with the verdicts that are recorded for each pinned commit.

A checkout in Python is imported.

python -m benchmarks.upstream CHECKOUT...
python -m benchmarks.upstream --record NAME CHECKOUT
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click

from benchmarks.measuring import verify
from ruleproof.support.store import digest

RECORDS = Path(__file__).with_name("verdicts")


def summary(rules: list[dict[str, Any]]) -> dict[str, Any]:
    """A checkout is known by the text of its files that have rules, so it needs no history."""
    texts = (Path(file).read_text(errors="replace") for file in {rule["file"] for rule in rules})
    counts = Counter(f"{rule['kind']} {rule['verdict']}" for rule in rules)
    others: dict[str, list[str]] = {}
    for rule in rules:
        if rule["verdict"] != "proved":
            others.setdefault(rule["verdict"], []).append(rule["id"])
    return {
        "sources": digest(*sorted(texts))[:16],
        "counts": dict(sorted(counts.items())),
        "not proved": {verdict: " ".join(ids) for verdict, ids in sorted(others.items())},
    }


def differences(recorded: dict[str, Any], found: dict[str, Any]) -> list[str]:
    def by_id(record: dict[str, Any]) -> dict[str, str]:
        return {id: verdict for verdict, ids in record["not proved"].items() for id in ids.split()}

    before, after, absent = by_id(recorded), by_id(found), "proved, or no record"
    counts = Counter(recorded["counts"]), Counter(found["counts"])
    return [
        *(
            f"{id}: {before.get(id, absent)} -> {after.get(id, absent)}"
            for id in sorted(before | after)
            if before.get(id) != after.get(id)
        ),
        *(
            f"{what}: {counts[0][what]} -> {counts[1][what]} rules"
            for what in sorted(counts[0] | counts[1])
            if counts[0][what] != counts[1][what]
        ),
    ]


def compare(found: dict[str, Any], records: Path = RECORDS) -> tuple[str, list[str]]:
    """The name of the record for these sources, and how they differ from it."""
    for path in sorted(records.glob("*.json")):
        if (recorded := json.loads(path.read_text()))["sources"] == found["sources"]:
            return path.stem, differences(recorded, found)
    pinned = ", ".join(sorted(path.stem for path in records.glob("*.json")))
    return "no record", [f"its files with rules are not those of {pinned}, or some are no longer found"]


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--record", metavar="NAME", help="Write the verdicts of one checkout under this name.")
def main(checkouts: tuple[Path, ...], record: str | None) -> None:
    if record and len(checkouts) > 1:
        raise click.UsageError("--record takes one checkout")
    differs = False
    for checkout in checkouts:
        with tempfile.TemporaryDirectory() as cache:
            run = verify(checkout, "--run-python", cache=Path(cache))
        found = summary(run.report["rules"])
        if record:
            (RECORDS / f"{record}.json").write_text(json.dumps(found, indent=1) + "\n")
        name, changes = compare(found)
        print(f"{checkout} ({name}): {run}", *changes, sep="\n  ")
        differs = differs or bool(changes)
    sys.exit(differs)


if __name__ == "__main__":
    main()
