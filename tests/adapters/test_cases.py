"""C++ that a careless reader gets wrong. `expected.tsv` gives the verdict that each marked line must have."""

import csv
from pathlib import Path

import pytest

from tests.support.verdicts import results

CASES = Path(__file__).parents[1] / "cases" / "reading"
ROWS = list(csv.DictReader((CASES / "expected.tsv").open(), delimiter="\t", quoting=csv.QUOTE_NONE))
# Nothing is wrong with its rule but that the result is dropped.
NOT_JUDGED = "halide_result_negated_if.cpp"


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_case(row):
    found = results(CASES / row["file"].split("/")[0])
    name, line = Path(row["file"]).name, int(row["line"])
    verdicts = {result.verdict for rule, result in found if (Path(rule.file).name, rule.line) == (name, line)}
    wrong = {"unsupported"} if name == NOT_JUDGED else {"refuted", "conditional"}
    assert verdicts & (wrong if row["wanted"] == "wrong" else {row["wanted"]})
    assert row["wanted"] == "wrong" or len(verdicts) == 1
