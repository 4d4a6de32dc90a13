import json
import re

from benchmarks.upstream import RECORDS, compare, summary
from tests.support.files import REPOSITORY


def test_a_changed_verdict_a_lost_rule_and_other_sources_are_told(tmp_path):
    source = tmp_path / "a.cc"
    source.write_text("rules")

    def found(*verdicts):
        return summary(
            [{"id": f"a:{k}", "file": source, "kind": "table", "verdict": v} for k, v in enumerate(verdicts)]
        )

    (tmp_path / "pinned.json").write_text(json.dumps(found("refuted", "proved")))
    assert compare(found("refuted", "proved"), tmp_path) == ("pinned", [])
    assert "a:0: refuted -> proved, or no record" in compare(found("proved", "refuted"), tmp_path)[1]
    assert compare(found("refuted"), tmp_path)[1] == ["table proved: 1 -> 0 rules"]
    source.write_text("other rules")
    assert compare(found("refuted", "proved"), tmp_path)[0] == "no record"


def test_the_readme_gives_the_recorded_counts():
    readme = (REPOSITORY / "README.md").read_text()
    rows = re.findall(r"(?m)^\| [^|]+ \| `(\w+)` \| ([\d,]+) \| (\d+) \| (\d+) \| (\d+) \|", readme)
    assert len(rows) == len(list(RECORDS.glob("*.json")))
    for commit, *figures in rows:
        (path,) = RECORDS.glob(f"*-{commit}.json")
        counts = json.loads(path.read_text())["counts"]
        wanted = [
            sum(count for what, count in counts.items() if what.endswith(endings))
            for endings in ("", "refuted", "conditional", ("unsupported", "unknown"))
        ]
        assert [int(figure.replace(",", "")) for figure in figures] == wanted
