import textwrap

import pytest

from tests.support.files import tvm_visitor


@pytest.fixture
def rules(tmp_path):
    """Writes a `.rules` file. A `;` stands for a new line."""

    def write(text, name="my.rules"):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n").replace("; ", "\n  "))
        return name

    return write


@pytest.fixture
def tvm(tmp_path):
    return lambda node, *lines: tvm_visitor(tmp_path, node, "\n".join(lines)).name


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
