"""The shipped corpus passes on every target, and each of its counterexamples catches its fault."""

import json
from pathlib import Path

import pytest

from ruleproof.executors import executor_for
from ruleproof.ir.source import InputError
from ruleproof.prover.outcome import to_json
from ruleproof.replay.cases.case import UNDEFINED
from ruleproof.replay.cases.corpus import read_corpus
from ruleproof.support import shipped
from ruleproof.support.targets import TARGETS
from tests.support.command_line import ruleproof
from tests.support.reading import rules_in

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("shared_cache")]

CORPUS = read_corpus(shipped.CORPUS)
FAULTS = Path(__file__).with_name("faults.rules")
WRONG = {
    rule.id: rule for path in (FAULTS, FAULTS.parent.parent / "cases/wrong.rules") for rule in rules_in(path)
}
COUNTEREXAMPLES = {Path(id).name: id for id, case in CORPUS.items() if case.wrong is not None}


@pytest.fixture
def need(toolchain):
    def check(target):
        try:
            executor_for(target)
        except InputError as error:
            toolchain(None, str(error))

    return check


@pytest.mark.parametrize("target", TARGETS)
def test_corpus_passes(target, need):
    need(target)
    result = ruleproof("replay", shipped.CORPUS, "--target", target, "--format", "json")
    records = json.loads(result.stdout)["cases"]
    lacks_floats = {
        "upstream/halide_float_remainder_below_one",
        "upstream/xtensa_float_of_narrowed",
        "upstream/tvm_floordiv_of_float_by_one",
        "upstream/halide_narrowed_cast_of_float",
    }
    skipped = lacks_floats if target == "xtensa" else set()
    expected = {id: "skipped" if id in skipped else "passed" for id in CORPUS}
    assert {record["id"]: record["status"] for record in records} == expected, result.stdout
    assert result.exit_code == 0


def test_right_values_are_the_evaluators():
    assert {id: case.program.value(case.inputs) for id, case in CORPUS.items()} == {
        id: case.right for id, case in CORPUS.items()
    }


def test_every_fault_has_a_case_and_every_counterexample_a_fault():
    assert set(COUNTEREXAMPLES) == set(WRONG)


@pytest.mark.parametrize("name", COUNTEREXAMPLES)
def test_counterexample_fails_once_its_rule_is_forced_in(name, need, tmp_path):
    rule, case = WRONG[name], CORPUS[COUNTEREXAMPLES[name]]
    need(target := rule.target or "ptx")
    path = tmp_path / "fault.rules"
    path.write_text(f"use {rule.target}\n{rule.text}" if rule.target else rule.text)
    command = [
        "replay",
        shipped.CORPUS / f"{COUNTEREXAMPLES[name]}.case",
        "--target",
        target,
        "--rules",
        path,
    ]

    refused = ruleproof(*command)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert f"refuted {name}" in refused.stderr

    forced = ruleproof(*command, "--load-unproved", "--format", "json")
    (record,) = json.loads(forced.stdout)["cases"]
    assert (forced.exit_code, record["status"]) == (1, "failed")
    if case.wrong == UNDEFINED:
        assert name in record["message"]
    else:
        assert record["value"] == to_json(case.wrong)
