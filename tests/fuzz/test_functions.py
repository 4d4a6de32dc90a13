"""`fuzz --against llc` validates functions."""

import json
from pathlib import Path

import pytest

from ruleproof.adapters.llvm.fuzzing.generator import Generator
from ruleproof.adapters.llvm.terms import instruction
from ruleproof.fuzz import rounds
from ruleproof.ir.expr import literal, variable
from ruleproof.ir.types import Type
from tests.support.command_line import ruleproof

U64 = Type("u", 64)


@pytest.mark.slow
def test_a_miscompile_is_shrunk_saved_and_then_known(llc_18, llc_19, monkeypatch):
    x, n = (instruction("xor", U64, variable(name, U64), variable("z", U64)) for name in "xy")
    rotated = instruction("add nuw", U64, instruction("@fshl", U64, x, x, n), literal(7, U64))
    # The workers are forked, so they draw this and little else.
    monkeypatch.setattr(Generator, "composition", lambda self: rotated)
    monkeypatch.setattr(rounds._Run, "_probes", lambda self: [])
    monkeypatch.setattr(rounds, "_SELECTED", 3)

    def fuzzed(llc, status):
        options = "--seed", 1, "--rounds", 1, "--jobs", 1, "--corpus", "no cases", "--format", "json"
        return json.loads(ruleproof("fuzz", "--llc", llc, *options, status=status).stdout)

    (finding,) = fuzzed(llc_18, 1)["findings"]
    assert (finding["where"], finding["cause"]) == ("llc ptx", "the code of `fshl`")
    assert finding["source"].count(" = ") == 1 and finding["right"] != finding["wrong"]
    assert "source define" in Path(finding["case"]).read_text()
    ruleproof("replay", "findings", "--llc", llc_18, status=1)
    ruleproof("replay", "findings", "--llc", llc_19, status=0)
    assert [known["cause"] for known in fuzzed(llc_18, 0)["known"]] == [finding["cause"]]
