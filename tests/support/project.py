"""A user's project in a temporary folder, and rules to put in it."""

import json
import re

from tests.support.command_line import ruleproof, run_program
from tests.support.files import REPOSITORY

RIGHT = "rule add_zero\n  var x: i8\n  x + 0 => x\n"
WRONG = "rule halve\n  var x: i8\n  truncdiv(x, 2) => x >> 1\n"
OTHER_WRONG = "rule grow\n  var x: u8\n  x < x + 1 => true\n"
WRONG_IN_LANE_2 = "rule steps\n  var x: i8\n  min(ramp(x, 1, 4), broadcast(x + 1, 4)) => ramp(x, 1, 4)\n"
# True, and beyond a budget of a hundredth of a second.
HARD = (
    "rule hard\n  var x, y, z: int\n  when x > 0 && y > 0 && z > 0\n"
    "  x * x * x + y * y * y == z * z * z => false\n"
)

HOSTILE = "</script><img src=x> ]]> ``` [a](b) {0} %0A $script & é"
HOSTILE_FILE = '<i>"0", a|b:`c` %25 \n::error::.rules'

TVM = """\
PrimExpr RewriteSimplifier::Impl::VisitExpr_(const SubNode* op) {
  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);
  PVar<PrimExpr> x, y, z;
  PVar<IntImm> c1, c2;
  if (IsIndexType(op->dtype)) {
    TVM_TRY_REWRITE((x + y) - y, x);
    TVM_TRY_REWRITE_IF(x * c1 - x, x, c1.Eval()->value > 2);
    TVM_TRY_REWRITE(x - (x - y), y);
    TVM_TRY_REWRITE((x + z) - (y + z), x - y);
  }
  return ret;
}
"""


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, name, *parts):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(parts), encoding="utf-8")
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def run(self, *arguments, status):
        result = ruleproof(*arguments)
        assert result.exit_code in ((0, 1) if status is None else (status,)), result.output
        return result.stderr if status == 2 else result.stdout

    def report(self, *arguments, status):
        return json.loads(self.run("verify", "--format", "json", *arguments, status=status))

    def failing(self, *arguments):
        return [
            rule["id"] for rule in self.report(*arguments, status=1)["rules"] if rule["status"] == "failed"
        ]

    def git(self, *arguments):
        return run_program("git", *arguments, cwd=self.root).stdout.strip()

    def commit(self):
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change")


def guide_block(language, containing):
    """A code block of the guide, so that what users copy is what is tested."""
    blocks = re.findall(f"```{language}\n(.*?)```", (REPOSITORY / "docs/gate.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if containing in block]
    return block
