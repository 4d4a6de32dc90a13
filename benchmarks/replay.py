"""Times `replay` of 200 cases on each target, and `simplify`, from an empty cache and again.

python -m benchmarks.replay [TARGET...]
"""

import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import click

from benchmarks.measuring import Run, measure, verify
from ruleproof.replay.cases.corpus import read_corpus
from ruleproof.support import shipped
from ruleproof.support.limits import lifted_limits
from ruleproof.support.targets import TARGETS

CASES = 200
_SIMPLIFY = ("floormod(ramp(tx*4, 1, 4), broadcast(64, 4))", "--var", "tx: int in [0, 64]")
_REPEATS = 9


def make_corpus(scratch: Path) -> Path:
    """The shipped corpus, and a sample of the edge cases of the simplifier's integer rules."""
    folder, edges = shutil.copytree(shipped.CORPUS, scratch / "corpus"), scratch / "edges"
    files = [path for path in sorted(shipped.RULES.glob("*.rules")) if path.stem != "floats"]
    verify(*files, "--save-cases", edges, cache=scratch / "making")
    for path in random.Random(0).sample(sorted(edges.iterdir()), CASES - len(read_corpus(folder))):
        shutil.copy(path, folder)
    return folder


def times(run: Run) -> str:
    return f"{run.wall:5.2f} s wall {run.cpu:5.2f} s CPU"


@click.command()
@click.argument("targets", nargs=-1, type=click.Choice(TARGETS))
@lifted_limits()
def main(targets: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cold, *again = (
            measure("simplify", *_SIMPLIFY, cache=scratch / "simplify") for _ in range(1 + _REPEATS)
        )
        warm = sorted(again, key=lambda run: run.wall)[_REPEATS // 2]
        print(f"simplify cold {times(cold)}, warm {times(warm)} ({cold.wall / warm.wall:.0f}x)")
        folder = make_corpus(scratch)
        for target in targets or TARGETS:
            cold, warm = (
                measure("replay", folder, "--target", target, cache=scratch / target) for _ in range(2)
            )
            cases = warm.report["cases"]
            counts = ", ".join(f"{n} {status}" for status, n in Counter(c["status"] for c in cases).items())
            spent = f"cold {times(cold)}, warm {times(warm)} ({cold.wall / warm.wall:.0f}x)"
            print(f"{target:8} {spent} {counts} on {cases[0]['executor']}")


if __name__ == "__main__":
    main()
