"""How many refuted rules `repair` mends, and what each costs.

python -m benchmarks.repair tests/cases/wrong.rules path/to/tvm path/to/Halide
"""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import click

from ruleproof.advice.repair import Repair, repair
from ruleproof.advice.repair.proposals import Proposal
from ruleproof.ir.rule import ReadOptions
from ruleproof.prover.outcome import Verdict
from ruleproof.support.limits import lifted_limits
from ruleproof.verification.results import ProofOptions
from ruleproof.verification.run import Run


def timed_proposals(path: Path) -> Iterator[tuple[Proposal, float]]:
    """With the CPU seconds of each search, which include the proof of its repair."""
    run = Run([path], ReadOptions(), ProofOptions())
    for record in run.report(run.matching(())).records:
        if record.result.verdict == Verdict.REFUTED:
            rule, start = run.rule(record.site), time.process_time()
            yield Proposal(record.site, repair(rule, record.result)), time.process_time() - start


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@lifted_limits()
def main(paths: tuple[Path, ...]) -> None:
    click.echo(
        "| Source | Refuted | Proved | Conditional | Median | Longest | Over 10 s |\n" + "|---" * 7 + "|"
    )
    for path in paths:
        timed = list(timed_proposals(path))
        verdicts = [found.repair.verdict for found, _ in timed if isinstance(found.repair, Repair)]
        seconds = [spent for _, spent in timed] or [0]
        counts = [len(timed), verdicts.count(Verdict.PROVED), verdicts.count(Verdict.CONDITIONAL)]
        times = [f"{statistics.median(seconds):.1f} s", f"{max(seconds):.1f} s", sum(s > 10 for s in seconds)]
        click.echo(f"| {' | '.join(map(str, [path.name, *counts, *times]))} |")


if __name__ == "__main__":
    main()
