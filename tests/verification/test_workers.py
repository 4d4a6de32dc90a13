import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from typing import NamedTuple

import pytest

from ruleproof.ir.rule import Instances
from ruleproof.prover import workers
from ruleproof.prover.outcome import InternalError
from ruleproof.prover.workers import Task, local_pool, prove_all
from tests.support.command_line import ruleproof, settled_fields
from tests.support.files import CASES
from tests.support.reading import instances_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]


class Trouble(NamedTuple):
    kind: str

    def sketch(self):
        return ()

    def instances(self):
        if self.kind == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.kind == "hang":
            time.sleep(600)
        raise ValueError("a bug")


def results_beside(kind):
    fine = Instances(tuple(instances_of("var x: int; x + 0 => x")))
    tasks = [Task(str(k), str(k), Trouble(kind) if k == 3 else fine) for k in range(12)]
    with local_pool(1, len(tasks)) as pool:
        return {key: result for found in prove_all(tasks, 0.5, pool) for key, result in found.items()}


@pytest.mark.parametrize(("kind", "reason"), [("crash", "crashed"), ("hang", "did not stop")])
def test_a_lost_worker_costs_one_unknown(monkeypatch, kind, reason):
    monkeypatch.setattr(workers, "_GRACE_SECONDS", 1)
    results = results_beside(kind)
    lost = results.pop("3")
    assert (lost.verdict, reason in lost.reason) == ("unknown", True)
    assert [result.verdict for result in results.values()] == ["proved"] * 11


def test_a_bug_of_ours_stops_the_run():
    with pytest.raises(InternalError, match=r"in rule 3.*a bug"):
        results_beside("bug")


def test_a_cluster_that_loses_a_worker_gives_the_same_verdicts(monkeypatch):
    from distributed import LocalCluster

    from ruleproof.verification import results

    given = CASES / "right.rules", CASES / "wrong.rules", "--no-cache"
    expected = settled_fields(*given)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        victim = cluster.workers[0].pid

        def killing_midway(*arguments):
            found = prove_all(*arguments)
            yield next(found)
            os.kill(victim, signal.SIGKILL)
            yield from found

        monkeypatch.setattr(results, "prove_all", killing_midway)
        assert settled_fields(*given, "--scheduler", cluster.scheduler_address) == expected
        assert cluster.workers[0].pid != victim


def test_a_scheduler_that_makes_no_sense_is_bad_input():
    result = ruleproof("verify", CASES, "--scheduler", "nonsense://")
    assert (result.exit_code, "cannot reach" in result.stderr) == (2, True)


@pytest.mark.parametrize("lacking", ["scheduler", "worker", "late worker"])
def test_a_cluster_without_ruleproof_is_bad_input(monkeypatch, lacking):
    from distributed import Client

    from ruleproof.verification import results

    def start(role, *arguments):
        hide = "sys.modules['ruleproof'] = None" if role in lacking else ""
        code = f"import sys; from distributed.cli.dask_{role} import main; {hide}\nmain()"
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        if role == "worker" and lacking == "late worker":
            code = code.replace(hide, "")
        child = subprocess.Popen(
            [sys.executable, "-c", code, *arguments, *options], stderr=subprocess.DEVNULL
        )
        stack.enter_context(child)
        stack.callback(child.kill)

    with ExitStack() as stack:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        start("worker", "--no-nanny", "--nthreads", "1", "--scheduler-file", "scheduler.json")
        client = stack.enter_context(Client(scheduler_file="scheduler.json"))

        def after_the_check(*arguments):
            client.run(exec, "import sys; sys.modules['ruleproof.prover.cluster'] = None")
            return prove_all(*arguments)

        monkeypatch.setattr(results, "prove_all", after_the_check)
        result = ruleproof("verify", CASES, "--no-cache", "--scheduler", client.scheduler.address)
    assert result.exit_code == 2
    assert re.search(f"Dask {lacking.split()[-1]}.* lacks ruleproof", result.stderr)
