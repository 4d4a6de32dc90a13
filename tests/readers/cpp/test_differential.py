"""The executor agrees with g++ on generated functions. RULEPROOF_SEEDS=N tries N seeds instead of one."""

import os
import random
import shutil
from collections import Counter

import pytest

from tests.readers.cpp.generator import PRELUDE, Generator
from tests.readers.cpp.runs import FAULTS, UNDECIDED, Run, by_compiler, program_of

FUNCTIONS, POINTS, CONCRETE_POINTS = 80, 8, 2
EDGES = [sign * 2**bits + offset for bits in (7, 8, 15, 31, 32, 62) for sign in (1, -1) for offset in (-1, 0)]


def argument(rng):
    return rng.choice([*EDGES, -(2**63), 2**63 - 1]) if rng.random() < 0.25 else rng.randint(-4, 9)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("RULEPROOF_SEEDS", "1"))))
def test_the_executor_agrees_with_the_compiler(seed, tmp_path, toolchain):
    compiler, rng = toolchain(shutil.which("g++"), "g++"), random.Random(seed)
    generator = Generator(rng)
    functions = {f"f{k}": generator.function(f"f{k}") for k in range(FUNCTIONS)}
    text = PRELUDE + "".join(functions.values())
    calls = [(name, argument(rng), argument(rng)) for name in functions for _ in range(POINTS)]
    expected = by_compiler(compiler, tmp_path, text, calls)
    program = program_of(tmp_path, text)
    symbolic = {name: Run(program, name) for name in functions}
    seen = Counter()
    for position, ((name, x, y), real) in enumerate(zip(calls, expected, strict=True)):
        is_concrete = position % POINTS < CONCRETE_POINTS
        runs = [symbolic[name], Run(program, name, x, y)] if is_concrete else [symbolic[name]]
        for run in runs:
            outcome = run.outcome(x, y)
            assert outcome in (real, UNDECIDED), f"at x = {x}, y = {y}:\n{functions[name]}"
            seen[outcome if isinstance(outcome, str) else "number"] += 1
    assert seen[UNDECIDED] <= 0.02 * seen.total(), seen
    assert 0 < seen[FAULTS] < 0.4 * seen.total(), seen
