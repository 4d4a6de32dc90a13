"""Mutation testing of the semantics and the prover. Prints each mutant that the tests let through.

python -m benchmarks.trusted_base [--seconds N] [FILE[:LINE[:COLUMN]]...]
"""

import importlib.machinery
import os
import resource
import time
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import click
import coverage
import pytest
import z3  # noqa: F401 (imported once here, and not again for each mutant)
from pebble import ProcessExpired, concurrent

from benchmarks.mutants import Mutant, mutants

FILES = sorted(
    [
        *map(str, Path("verifier/semantics").glob("*.py")),
        *map(str, Path("verifier/prover/passes").glob("*.py")),
        *(
            f"verifier/prover/{name}.py"
            for name in ("prove", "instance", "problem", "search", "strategies", "solver", "machine")
        ),
    ]
)
# They choose what to try, or build a counterexample that the evaluator then checks.
HEURISTICS = frozenset(
    {"_likely_values", "is_nonlinear", "shifts_by_variable", "product_lemmas", "_is_hard"}
    | {"read_value", "on_grid", "_satisfies", "_share", "_tactic", "sample"}
)
TESTS = ["tests/semantics", "tests/prover", "tests/adapters/tvm", "tests/adapters/halide"]
_HANG_SECONDS = 20


def _pytest(files: list[str], plugin: object) -> int:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    return pytest.main(["-x", "--tb=no", *files], [plugin])


class _Survey:
    def __init__(self) -> None:
        self.coverage = coverage.Coverage(data_file=None, include=FILES)
        self.seconds: dict[str, float] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.coverage.switch_context(item.nodeid)
        start = time.process_time()
        result = yield
        self.seconds[item.nodeid] = time.process_time() - start
        return result


@concurrent.process(daemon=False)
def tests_by_line() -> dict[tuple[str, int], list[str]]:
    """The tests that run each line, the quickest first. Line 0 has all that run the file."""
    survey = _Survey()
    with survey.coverage.collect():
        assert _pytest(TESTS, survey) == 0, "the tests fail without any mutant"
    found = {}
    for path in FILES:
        lines = survey.coverage.get_data().contexts_by_lineno(os.path.realpath(path))
        lines[0] = [test for tests in lines.values() for test in tests]
        for line, tests in lines.items():
            found[path, line] = sorted(set(tests) - {""}, key=survey.seconds.__getitem__)
    return found


class _Trial:
    def __init__(self, tests: list[str], seconds: float) -> None:
        self.order, self.seconds = {test: k for k, test in enumerate(tests)}, seconds
        self.killer: str | None = None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = sorted((i for i in items if i.nodeid in self.order), key=lambda i: self.order[i.nodeid])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.killer = report.nodeid
        elif time.process_time() > self.seconds:
            pytest.exit("out of time", 0)


@concurrent.process(daemon=False)
def killer(mutant: Mutant, tests: list[str], seconds: float) -> str | None:
    """A test that fails when the mutant is imported in place of its file."""
    limit = int(seconds) + _HANG_SECONDS
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    loader: Any = importlib.machinery.SourceFileLoader
    original, real = loader.get_code, os.path.realpath(mutant.path)
    loader.get_code = lambda self, name: (
        compile(mutant.source, real, "exec") if os.path.realpath(self.path) == real else original(self, name)
    )
    trial = _Trial(tests, seconds)
    status = _pytest(list(dict.fromkeys(test.partition("::")[0] for test in tests)), trial)
    return (trial.killer or "import") if status else None


@click.command()
@click.argument("places", nargs=-1)
@click.option("--seconds", default=60.0, help="A mutant that lasts this much CPU time counts as a survivor.")
def main(places: tuple[str, ...], seconds: float) -> None:
    running = tests_by_line().result()
    outcomes = Counter[str]()
    for path in FILES:
        kills: dict[str, int] = {}
        for mutant in sorted(mutants(path, HEURISTICS)):
            name = f"{path}:{mutant.line}:{mutant.change}"
            if places and not name.startswith(tuple(f"{place}:" for place in places)):
                continue
            # What killed the last mutant is likely to kill its neighbour.
            tests = sorted(
                running.get((path, mutant.line)) or running[path, 0], key=lambda t: -kills.get(t, 0)
            )
            try:
                test = killer(mutant, tests, seconds).result() if tests else None
            except ProcessExpired:
                test = "hang"
            outcomes["killed" if test else "survived"] += 1
            if test:
                kills[test] = outcomes.total()
            else:
                print(name, flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    main()
