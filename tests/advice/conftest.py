import textwrap

import pytest
from click.testing import CliRunner

from ruleproof.commands import main


@pytest.fixture
def ruleproof(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def rules(tmp_path):
    """Writes a `.rules` file. A `;` stands for a new line."""

    def write(text, name="my.rules"):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n").replace("; ", "\n  "))
        return name

    return write


@pytest.fixture
def tvm(tmp_path):
    def write(node, *lines):
        head = f"PrimExpr RewriteSimplifier::Impl::VisitExpr_(const {node}* op) {{\n"
        head += "  PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);\n"
        head += f"  op = ret.as<{node}>();\n  PVar<PrimExpr> x, y, z;\n  PVar<IntImm> c1, c2;\n"
        (tmp_path / "rewrite_simplify.cc").write_text(head + "\n".join([*lines, "return ret;\n}\n"]))
        return "rewrite_simplify.cc"

    return write


@pytest.fixture
def halide(tmp_path):
    def write(node, *lines):
        head = f"Expr Simplify::visit(const {node} *op, ExprInfo *info) {{\n"
        head += "  Expr a = mutate(op->a, nullptr), b = mutate(op->b, nullptr);\n"
        head += f"  auto rewrite = IRMatcher::rewriter(IRMatcher::{node.lower()}(a, b), op->type);\n  if (\n"
        tail = "false) {\n return mutate(rewrite.result, info);\n}\nreturn op;\n}\n"
        (tmp_path / f"Simplify_{node}.cpp").write_text(head + " ||\n".join([*lines, tail]))
        return f"Simplify_{node}.cpp"

    return write
