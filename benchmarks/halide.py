"""Times `verify` on Halide's simplifier against the usual way: one `z3` process for each rule.

python -m benchmarks.halide HALIDE_CHECKOUT
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.measuring import children_cpu, verify
from ruleproof.ir.rule import Kind, ReadOptions
from ruleproof.ir.types import Type
from ruleproof.prover.problem import FixedLanes, Problem
from ruleproof.readers.discovery import discover
from ruleproof.semantics.smtlib import script
from ruleproof.support.limits import lifted_limits

BASELINE_SECONDS = 5
WARM_RUNS = 9


def direct_encodings(sources: Path) -> Iterator[str]:
    """Each rule without vectors at int32, with its predicate and guards and no other context."""
    options = ReadOptions(types=frozenset({Type("i", 32)}))
    for unit in discover(sources):
        for rule in (rule for rule in unit.read(options).rules if rule.kind == Kind.TABLE):
            for instance in rule.meaning.instances()[:1]:
                if not instance.lane_symbols and not instance.lhs.has_vectors:
                    lanes = FixedLanes(Problem(instance.when, instance.lhs, instance.rhs, ()), {})
                    yield script([*lanes.facts, *lanes.goals()]).text + "(check-sat)\n"


def baseline(sources: Path) -> tuple[float, float]:
    """The CPU and wall time of the solver's processes alone."""
    scripts = list(direct_encodings(sources))
    command = [str(Path(sys.executable).with_name("z3")), "-in", f"-T:{BASELINE_SECONDS}"]
    cpu, wall = children_cpu(), time.perf_counter()
    answers = Counter(
        subprocess.run(command, input=text, capture_output=True, text=True).stdout.strip() for text in scripts
    )
    cpu, wall = children_cpu() - cpu, time.perf_counter() - wall
    print(f"{'baseline':<16}{cpu:6.1f} s CPU {wall:6.2f} s wall  {len(scripts)} rules: {dict(answers)}")
    return cpu, wall


@click.command()
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@lifted_limits()
def main(checkout: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A copy, to leave out FindIntrinsics.cpp, and to edit.
        copy = folder / "src"
        copy.mkdir()
        for path in (checkout / "src").glob("Simplify_*"):
            (copy / path.name).write_bytes(path.read_bytes())
        cpu, wall = baseline(copy)
        narrow = verify(copy, "--kind", "table", "--types", "i32", cache=folder / "narrow")
        print(f"{'i32, cold':<16}{narrow}\n{'':<16}{cpu / narrow.cpu:.1f}x faster in CPU time")
        whole = verify(copy, "--kind", "table", cache=folder / "whole")
        print(f"{'all types, cold':<16}{whole}\n{'':<16}{cpu / whole.cpu:.1f}x faster in CPU time")
        # One run is too short to average out a busy moment.
        runs = [verify(copy, "--kind", "table", cache=folder / "whole") for _ in range(WARM_RUNS)]
        warm = sorted(runs, key=lambda run: run.wall)[WARM_RUNS // 2]
        walls = ", ".join(f"{run.wall:.2f}" for run in runs)
        print(f"{'nothing changed':<16}{warm}")
        print(f"{'':<16}{wall / warm.wall:.0f}x faster in wall time, at the median of {walls} s")

        edited = copy / "Simplify_Sub.cpp"
        before, _, after = edited.read_text().rpartition("rewrite(")
        edited.write_text(f"{before}rewrite(x - (x - y) * 7, y * 7 - x * 6) || rewrite({after}")
        again = verify(copy, "--kind", "table", cache=folder / "whole")
        proved = len(again.report["rules"]) - again.report["summary"]["from_cache"]
        print(f"{'one rule added':<16}{again}\n{'':<16}{proved} proved again")


if __name__ == "__main__":
    main()
