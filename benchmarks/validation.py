"""The share of random functions that `validate` decides, its time beside llc's, and what spoiled code gets.

python -m benchmarks.validation [--target ptx|xtensa] [--count N] [--spoil N] [--timeout S] [--llc PROGRAM]

It fails if a refutation is not borne out by running, or if spoiled code is proved and gives another value.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.ir_functions import Function, functions, module_text
from benchmarks.ir_running import Lanes, Runner, defined_rows
from benchmarks.ir_spoiling import applied, spoil
from benchmarks.measuring import Run, children_cpu, measure
from ruleproof.adapters.llvm.programs import find_llc, llc_options
from ruleproof.executors import in_batches
from ruleproof.executors.interface import DEFAULT_SECONDS
from ruleproof.prover.outcome import DEFAULT_TIMEOUT
from ruleproof.support.limits import lifted_limits
from ruleproof.support.processes import ExecutionError, run_program

DECIDED = ("proved", "refuted", "vacuous")
_ROWS, _BATCH = 24, 25


def validate(some: list[Function], *options: str, code: str = "") -> Run:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "functions.ll").write_text(module_text(some))
        (folder / "code").write_text(code)
        given = ["--code", str(folder / "code")] if code else []
        return measure(
            "validate", folder / "functions.ll", "--jobs", "1", *given, *options, cache=folder / "cache"
        )


def llc_seconds(llc: str, target: str, some: list[Function]) -> float:
    before = children_cpu()
    run_program([llc, *llc_options((target,))], DEFAULT_SECONDS, given=module_text(some).encode())
    return children_cpu() - before


def is_crash(record: dict[str, Any]) -> bool:
    return record["verdict"] == "refuted" and "llc crashes" in (record["reason"] or "")


def is_borne_out(runner: Runner, function: Function, counterexample: dict[str, Any]) -> bool:
    """Whether the code gives another value than lli, in a lane where lli gives the one that we report."""
    row: Lanes = ()
    for type, name in function.parameters:
        row += _lanes(counterexample["values"].get(name[1:], [0] * (type.lanes or 1)))
    right = runner.on_lli(function, row)
    try:
        (wrong,) = runner.results(runner.code([function]), [(function, row)])
    except ExecutionError as error:
        print(f"  {function.name}: at {row} lli gives {right}, and the code fails: {error}")
        return False
    print(f"  {function.name}: at {row} lli gives {right}, and the code {wrong}")
    return any(ours == a != b for ours, a, b in zip(_lanes(counterexample["lhs"]), right, wrong, strict=True))


def _lanes(value: Any) -> Lanes:
    return tuple(value) if isinstance(value, list) else (value,)


def measure_share(runner: Runner, llc: str, target: str, some: list[Function], run: Run) -> bool:
    """Whether every refutation is borne out."""
    records = {record["id"]: record for record in run.report["rules"]}
    decided = sum(record["verdict"] in DECIDED for record in records.values())
    own = llc_seconds(llc, target, [each for each in some if not is_crash(records[each.name])])
    print(f"{target}: {decided} of {len(some)} decided ({decided / len(some):.1%}): {run.verdicts()}")
    print(f"  {run.cpu:.1f} s CPU, {len(some) / run.cpu:.1f} functions a second; llc alone takes {own:.1f} s")
    reasons = Counter(r["reason"] for r in records.values() if r["verdict"] not in DECIDED or is_crash(r))
    for reason, count in reasons.most_common():
        print(f"  {count}: {reason}")
    doubtful = [
        each.name
        for each in some
        if (record := records[each.name])["verdict"] == "refuted" and not is_crash(record)
        if not is_borne_out(runner, each, record["counterexample"])
    ]
    print(f"  refutations that running does not bear out: {' '.join(doubtful) or 'none'}")
    return not doubtful


def measure_spoiling(runner: Runner, target: str, right: list[Function], seed: int, timeout: str) -> bool:
    """Whether no spoiled function is proved that gives a wrong value, or fails, when it runs."""
    code = runner.code(right)
    changes = spoil(code, {each.name for each in right}, random.Random(seed))
    run = validate(right, "--target", target, "--timeout", timeout, code=applied(code, changes))
    proved = {record["id"] for record in run.report["rules"] if record["verdict"] == "proved"}
    survivors = [each for each in right if each.name in proved]
    rows = {each.name: defined_rows(each, _ROWS) for each in survivors}

    def faults(some: Sequence[Function]) -> list[str]:
        runs = [(each, row) for each in some for row in rows[each.name]]
        results = runner.results(applied(code, {each.name: changes[each.name] for each in some}), runs)
        wrong = {
            each.name: f"at {row} it gives {result}, not {rows[each.name][row]}"
            for (each, row), result in zip(runs, results, strict=True)
            if result != rows[each.name][row]
        }
        return [wrong.get(each.name, "") for each in some]

    outcomes = in_batches(faults, survivors, _BATCH, (ExecutionError,), str)
    missed = {each.name: fault for each, fault in zip(survivors, outcomes, strict=True) if fault}
    print(f"{target}, spoiled: {run.verdicts()}")
    print(f"  of those proved, {len(missed)} go wrong in {sum(map(len, rows.values()))} runs")
    for name, fault in missed.items():
        print(f"  {name}, with `{changes[name].now.strip()}` for `{changes[name].was.strip()}`: {fault}")
    return not missed


@click.command()
@click.option("--target", "targets", multiple=True, default=("ptx", "xtensa"))
@click.option("--count", default=1500, help="Functions for each target. Only those for PTX have vectors.")
@click.option("--spoil", "spoiled", default=300, help="How many of the proved functions to spoil.")
@click.option("--seed", default=1)
@click.option("--timeout", default=str(DEFAULT_TIMEOUT), help="Seconds for each function.")
@click.option("--llc", "program", help="22 or later.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for the functions and the reports.")
@lifted_limits()
def main(
    targets: tuple[str, ...],
    count: int,
    spoiled: int,
    seed: int,
    timeout: str,
    program: str | None,
    keep: Path | None,
) -> None:
    llc, passes = find_llc(program)[0], []
    for target in targets:
        runner, some = Runner(llc, target), functions(count, seed, with_vectors=target == "ptx")
        run = validate(some, "--target", target, "--llc", llc, "--timeout", timeout)
        if keep:
            (keep / f"{target}.ll").write_text(module_text(some))
            (keep / f"{target}.json").write_text(json.dumps(run.report))
        passes.append(measure_share(runner, llc, target, some, run))
        proved = {record["id"] for record in run.report["rules"] if record["verdict"] == "proved"}
        if right := [each for each in some if each.name in proved][:spoiled]:
            passes.append(measure_spoiling(runner, target, right, seed, timeout))
    sys.exit(not all(passes))


if __name__ == "__main__":
    main()
