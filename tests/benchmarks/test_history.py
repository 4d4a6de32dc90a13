"""What counts as catching a real fix."""

import pytest

from benchmarks.history import Judged, gone, main
from tests.support.command_line import ruleproof
from tests.support.project import TVM


def rules(**verdicts):
    return [Judged(text, verdict) for text, verdict in verdicts.items()]


def test_only_a_refutation_that_goes_away_counts():
    before = rules(a="refuted", b="refuted")
    assert gone(before, rules(c="proved", b="refuted")) == gone(before, rules(b="refuted")) == ["a"]
    assert gone(before, rules(c="refuted", b="refuted")) == []
    assert gone(before, rules(a="unsupported", b="refuted")) == []


@pytest.mark.slow
def test_each_fix_is_judged_against_its_parent(project):
    project.write("src/rewrite_simplify.cc", TVM)
    project.commit()
    rows = ["repo\tfix\tfile"]
    for old, new in ("> 2", "> 3"), ("> 3", "== 2"):
        project.edit("src/rewrite_simplify.cc", old, new)
        project.commit()
        rows.append(f"own\t{project.git('rev-parse', 'HEAD')}\tsrc/rewrite_simplify.cc")
    output = ruleproof(
        project.write("fixes.tsv", *rows), f"own={project.root}", command=main, status=0
    ).output
    assert [line.partition(": ")[2][:6] for line in output.splitlines()[:2]] == ["missed", "caught"]
    assert output.endswith("1 of 2 caught\n")
