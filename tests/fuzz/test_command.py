"""`ruleproof fuzz`, as a user runs it."""

import json
import re
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import Future
from pathlib import Path
from random import Random

import pytest

from ruleproof.adapters.tvm import TOOLCHAIN as TVM
from ruleproof.compiler.loader import load
from ruleproof.fuzz.bench import FuzzPlan, RuleName
from ruleproof.fuzz.campaign import Campaign, Limits, steered
from ruleproof.fuzz.checks.simplifier import SimplifierCheck
from ruleproof.fuzz.generators import draw_each, instances_of
from ruleproof.fuzz.generators.vocabulary import OURS
from ruleproof.fuzz.report import text_lines
from ruleproof.fuzz.rounds import Tally
from ruleproof.prover.workers import Pool
from ruleproof.support.toolchains import DASK
from tests.support.command_line import ruleproof
from tests.support.files import REPOSITORY

pytestmark = pytest.mark.slow

WRONG = {
    found[1]: found[0]
    for found in re.finditer(
        r"^rule (\w+)\n(?:.+\n)+", (REPOSITORY / "tests/cases/wrong.rules").read_text(), re.M
    )
}


def fuzz(*arguments, rounds=1, jobs=1):
    limits = ["--seed", "1", "--rounds", str(rounds), "--jobs", str(jobs)]
    result = ruleproof("fuzz", *limits, "--corpus", "no cases", "--format", "json", *arguments)
    return result.exit_code, json.loads(result.stdout)


def forced(name):
    Path("wrong.rules").write_text(WRONG[name])
    return ["--rules", "wrong.rules", "--load-unproved"]


def without_times(report):
    findings = [finding | {"seconds": 0, "case": None} for finding in report["findings"]]
    # What Z3 decides within its budget can depend on what the process asked it before.
    return report | {"seconds": 0, "compared_at_all_inputs": 0, "findings": findings}


@pytest.mark.parametrize("name", WRONG)
def test_the_instances_that_one_round_makes_catch_a_wrong_rule(name):
    rules = load([Path(forced(name)[1])], unproved=True, shipped=False)
    probes = filter(None, draw_each([instances_of(OURS, rules.added[None])] * 40, Random(1)))
    faults = (SimplifierCheck(rules).examine([probe])[0].fault for probe in probes)
    assert any(fault and fault.rule == name for fault in faults)


def test_a_finding_is_small_and_its_case_fails_only_with_the_wrong_rule():
    status, report = fuzz(*forced("truncdiv_power_of_two"))
    (finding,) = report["findings"]
    assert (status, finding["rule"], finding["expr"]) == (1, "truncdiv_power_of_two", "truncdiv(x, 2)")
    assert (finding["inputs"], finding["right"], finding["wrong"]) == ({"x": -1}, 0, -1)
    assert ruleproof("replay", finding["case"], *forced("truncdiv_power_of_two")).exit_code == 1
    assert ruleproof("replay", finding["case"]).exit_code == 0


def test_an_unproved_rule_is_refused_unless_it_is_forced():
    result = ruleproof("fuzz", *forced("max_of_offset")[:2])
    assert result.exit_code == 1
    assert "the rules were not loaded" in result.stderr


def test_a_run_on_the_shipped_rules_and_corpus_passes_and_ends_with_coverage():
    result = ruleproof("fuzz", "--seed", "1", "--rounds", "1")
    assert result.exit_code == 0, result.stdout
    assert re.fullmatch(r"rule coverage: \d+ of \d+ \([\d.]+%\)", result.stdout.splitlines()[-1])
    assert not Path("findings").exists()


def test_a_selection_rule_brings_its_target_and_the_shortest_run_still_tries_it():
    Path("a.rules").write_text("use ptx\nrule slip\ntarget ptx\nvar a, b: i32\nmin(a, b) => ptx_max(a, b)")
    status, report = fuzz("--rules", "a.rules", "--load-unproved", "--seconds", "0.001", rounds=9)
    assert (status, report["rounds"]) == (1, 1)
    assert [(finding["where"], finding["rule"]) for finding in report["findings"]] == [("ptx", "slip")]
    assert 0 < report["compared"]["ptx"] <= report["compared"]["simplifier"] < 40
    assert list(report["coverage"]) == ["simplifier", "lowering", "ptx"]


def test_a_seed_gives_one_run_on_two_cores_and_on_a_cluster(toolchain):
    toolchain(DASK.find(), DASK.package)
    from distributed import LocalCluster

    rules = forced("max_of_offset")
    reports = [fuzz(*rules, rounds=2, jobs=2)[1]]
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        reports.append(fuzz(*rules, "--scheduler", cluster.scheduler_address, rounds=2)[1])
    assert without_times(reports[0]) == without_times(reports[1])
    assert len(list(Path("findings").iterdir())) == 1


def test_ctrl_c_keeps_the_findings_and_still_reports():
    command = [
        sys.executable,
        REPOSITORY / "cli.py",
        "fuzz",
        "-j1",
        "--seconds",
        "120",
        *forced("max_of_offset"),
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        assert any("found simplifier: rule max_of_offset" in line for line in child.stderr)
        child.send_signal(signal.SIGINT)
        output = child.communicate()[0]
    assert child.returncode == 130
    assert Path(re.search(r"case +(.*)", output)[1]).is_file()
    assert "rule coverage" in output


def test_added_rules_suggest_shapes_to_tvm_and_its_wrong_value_becomes_a_case(toolchain):
    toolchain(TVM.find(), TVM.package)
    shape = "x < c && floormod(x, d) < 0 => false"
    Path("a.rules").write_text(f"rule shape\nvar x: i32\nconst c, d: i32\nwhen d < -1\n{shape}")
    status, report = fuzz("--against", "tvm", "--rules", "a.rules", "--load-unproved")
    wrong = [finding for finding in report["findings"] if finding["error"] is None]
    assert (status, report["coverage"]) == (1, {})
    assert wrong
    assert ruleproof("replay", wrong[0]["case"]).exit_code == 0


class Scripted:
    """A pool whose rounds end as they are told to."""

    def __init__(self, ending):
        self.rounds, self._ending = [], ending

    def submit(self, round):
        self.rounds.append(round)
        future, ending = Future(), self._ending(round)
        (future.set_exception if isinstance(ending, Exception) else future.set_result)(ending)
        return future

    def run(self, rounds, width=1):
        campaign = Campaign(FuzzPlan(load()), Limits(1, 600, rounds), Path("findings"))
        campaign.run(Pool(self.submit, (TimeoutError,), 1, 1, width), lambda: None)
        return campaign


def test_steering_does_not_depend_on_the_number_of_workers():
    pools = [Scripted(lambda round: Tally(fired=Counter(round.aims[1:]))) for _ in range(2)]
    pools[0].run(30)
    pools[1].run(30, width=16)
    assert [round.aims for round in pools[0].rounds] == [round.aims for round in pools[1].rounds]


def test_rules_that_have_not_fired_come_first_and_then_the_rarest():
    rules = [RuleName("simplifier", str(k)) for k in range(200)]
    fired = Counter({rule: 200 - k for k, rule in enumerate(rules) if k not in (7, 8)})
    aims = steered(rules, fired, aimed=Counter([rules[7]]), count=12)
    assert aims == [rules[8], rules[7]] * 5 + [rules[199], rules[198]]


def test_a_lost_round_or_an_empty_run_is_no_pass():
    lost = Scripted(lambda round: TimeoutError() if round.number else Tally(compared=Counter(["simplifier"])))
    for campaign, line in [(lost.run(2), "LOST round 1"), (Scripted(lambda _: Tally()).run(1), "NOT TESTED")]:
        assert not campaign.passes
        assert line in "\n".join(text_lines(campaign))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--seconds", "0"], "positive"),
        (["--seconds", "nan"], "positive"),
        (["--pass", "canonical"], "needs --against"),
        (["--corpus", "missing"], "does not exist"),
        (["--corpus", "broken.case"], "broken.case:1:1"),
        (["--save-cases", "broken.case"], "is a file"),
        (["--save-cases", "broken.case/below"], "cannot save"),
    ],
)
def test_bad_usage(arguments, message):
    Path("broken.case").write_text("expr x")
    result = ruleproof("fuzz", "--rounds", "1", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
