"""How many refuted rules hold once the patch of `repair` is applied, by `git apply`, to a copy of the source.

python -m benchmarks.repair tests/cases/wrong.rules path/to/tvm path/to/Halide

A rule is mended if `verify` then finds it proved, or conditional on overflow alone, and not shadowed.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchmarks.measuring import measure, verify
from ruleproof.readers.sources import root_above

Rule = dict[str, Any]


def copied(path: Path, folder: Path) -> tuple[Path, Path]:
    """The root of a copy of the checkout or the file, and the path within it."""
    path = path.resolve()
    root = root_above(path.parent if path.is_file() else path) or path
    if root.is_file():
        return folder, Path(shutil.copy(path, folder))
    copy = shutil.copytree(root, folder / "copy", ignore=shutil.ignore_patterns(".git"))
    return copy, copy / path.relative_to(root)


def outcome(rule: Rule) -> str:
    if rule["verdict"] == "proved" and not rule["shadowed"]:
        return "proved"
    return "overflow" if rule["needs"] == ["overflow"] else "left"


def is_spoiled(before: Rule, after: Rule) -> bool:
    if before["verdict"] not in ("proved", "bounded", "conditional"):
        return False
    holds = after["verdict"] == "proved" or (
        bool(after["needs"]) and set(after["needs"]) <= set(before["needs"])
    )
    return not holds or after["shadowed"] > before["shadowed"]


def rows(path: Path, options: tuple[str, ...], folder: Path) -> Iterator[list[Any]]:
    root, copy = copied(path, folder)
    cache, patch = folder / "cache", folder / "repairs.patch"
    before = verify(copy, *options, cache=cache).report["rules"]
    seconds = measure("repair", copy, *options, "--patch", patch, cache=cache).cpu
    if patch.exists():
        subprocess.run(["git", "apply", patch], cwd=root, check=True)
    after = verify(copy, *options, cache=cache).report["rules"]
    # Lines move, but no rule may come or go.
    pairs = list(zip(before, after, strict=True))
    for kind in dict.fromkeys(old["kind"] for old, _ in pairs if old["verdict"] == "refuted"):
        own = [(old, new) for old, new in pairs if old["kind"] == kind]
        mended = {old["id"]: outcome(new) for old, new in own if old["verdict"] == "refuted"}
        counts = [list(mended.values()).count(name) for name in ("proved", "overflow")]
        left = ", ".join(name for name, result in mended.items() if result == "left")
        spoiled = sum(is_spoiled(*pair) for pair in own)
        yield [path.name, kind, len(mended), *counts, spoiled, f"{seconds:.0f} s", left]


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--kind", default="table,code", show_default=True)
@click.option("--jobs", default=1, show_default=True)
def main(paths: tuple[Path, ...], kind: str, jobs: int) -> None:
    header = (
        "Source",
        "Kind",
        "Refuted",
        "Then proved",
        "Overflow alone",
        "Spoiled",
        "CPU of repair",
        "Left",
    )
    click.echo(f"| {' | '.join(header)} |\n" + "|---" * len(header) + "|")
    for path in paths:
        with tempfile.TemporaryDirectory() as folder:
            for row in rows(path, ("--kind", kind, "--jobs", str(jobs)), Path(folder)):
                click.echo(f"| {' | '.join(map(str, row))} |")


if __name__ == "__main__":
    main()
