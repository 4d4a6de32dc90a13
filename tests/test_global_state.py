"""ruleproof leaves its host's Python as it found it. Each test starts a Python with the usual limits."""

import subprocess
import sys
from contextlib import closing
from functools import reduce
from pathlib import Path

import pytest

from ruleproof.ir.expr import MAX_DEPTH, apply, negation, variable
from ruleproof.ir.types import BOOL
from ruleproof.replay.trials.worker import Worker
from ruleproof.support.processes import call_as_program

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_cache")]

DEEP = "min(x, " * (MAX_DEPTH - 2) + "x" + ")" * (MAX_DEPTH - 2)
WATCHED = """
import gc, os, signal, sys

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    limits = sys.getrecursionlimit(), sys.get_int_max_str_digits(), gc.get_threshold()
    return limits, handlers, dict(os.environ), list(sys.path)

before = state()
{}
assert state() == before
"""
ENTRIES = {
    "imports": """
import importlib, pkgutil, ruleproof
for module in pkgutil.walk_packages(ruleproof.__path__, "ruleproof."):
    # Those of other compilers load the compiler, and are only for its own process.
    if not module.name.endswith((".in_process", ".harness")):
        importlib.import_module(module.name)
""",
    "api": f"""
import ruleproof
assert ruleproof.verify("deep.rules").passed
rules = ruleproof.load("deep.rules")
assert ruleproof.simplify("{DEEP}", "x: int", rules=rules).result == "x"
assert ruleproof.compile("{DEEP}", "x: i32", target="ptx").source
""",
    "command line": """
from ruleproof.commands import main
assert not main(["verify", "deep.rules", "--no-cache"], standalone_mode=False)
""",
    "pytest": """
import pytest
assert pytest.main(["-p", "ruleproof.gate.pytest_plugin", "--ruleproof", "deep.rules"]) == 0
""",
    "threads": """
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from ruleproof.support.limits import lifted_limits
entered, left = Event(), Event()

@lifted_limits()
def outlast():
    entered.set()
    left.wait()
    return sys.getrecursionlimit()

with ThreadPoolExecutor() as threads:
    with lifted_limits(), lifted_limits():
        lifted, later = sys.getrecursionlimit(), threads.submit(outlast)
        entered.wait()
    left.set()
assert later.result() == lifted > sys.getrecursionlimit()
""",
}


@pytest.fixture(autouse=True)
def deep_rule(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("deep.rules").write_text(f"rule deep\n    var x: int\n    {DEEP} => x\n")


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_entry_takes_the_deepest_rule_and_changes_nothing(entry, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    Path("script.py").write_text(WATCHED.format(ENTRIES[entry]))
    subprocess.run([sys.executable, "script.py"], check=True)


def test_fresh_processes_take_the_deepest_expression():
    deep = reduce(lambda e, _: apply("not", e), range(MAX_DEPTH), variable("x", BOOL))
    assert call_as_program(negation, [deep], 60) is deep.args[0]
    with closing(Worker(negation.__module__)) as worker:
        assert worker.call("negation", deep) is deep.args[0]


def test_a_cluster_takes_the_deepest_rule_and_keeps_its_limits():
    from distributed import Client, LocalCluster

    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        before = client.run(sys.getrecursionlimit)
        arguments = ["verify", "deep.rules", "--no-cache", "--scheduler", cluster.scheduler_address]
        subprocess.run(
            [sys.executable, "-c", "from ruleproof.commands import main; main()", *arguments], check=True
        )
        assert client.run(sys.getrecursionlimit) == before
