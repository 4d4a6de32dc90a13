"""The command that makes the tables of docs/findings.md."""

import pytest

from benchmarks.findings import MARKER, main
from ruleproof.adapters.halide import TOOLCHAIN as HALIDE
from tests.support.command_line import ruleproof
from tests.support.files import REPOSITORY

RULES = """\
rewrite((int8)x - min((int8)x - (int8)y, 0), max(x, y))
rewrite((int8)x < 0 || (int8)x > 0, true)
rewrite((int8)x + 0, x)
"""


@pytest.mark.slow
def test_the_page_keeps_its_prose_and_gets_a_row_for_each_refutation(toolchain, tmp_path):
    toolchain(HALIDE.find(), HALIDE.package)
    (rules := tmp_path / "rules.txt").write_text(RULES)
    (page := tmp_path / "page.md").write_text(f"Prose.\n\n{MARKER}\nOld tables.\n")
    ruleproof(rules, "--page", page, "--jobs", 1, command=main, status=0)
    prose, counts, reproduced, as_written = page.read_text().split("\n## ")
    assert prose == f"Prose.\n\n{MARKER}\n"
    assert "| Halide | 3 | 2 | 1 | 1 |" in counts
    assert "### rules.txt\n\n- **1** `x - min(x - y, 0)` at " in reproduced
    assert "### rules.txt\n\n- **2** `x < 0 || x > 0` at " in as_written
    assert "x=0`: false → true" in as_written


def test_a_page_without_the_marker_is_left_alone(tmp_path):
    (page := tmp_path / "page.md").write_text("Prose.\n")
    assert ruleproof(tmp_path, "--page", page, command=main).exit_code == 2
    assert page.read_text() == "Prose.\n"


def test_the_manual_has_the_marker():
    assert MARKER in (REPOSITORY / "docs/findings.md").read_text(encoding="utf-8")
