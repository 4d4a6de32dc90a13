"""Where the repository's files are, and writers of the files that tests give to ruleproof."""

from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
CASES = REPOSITORY / "tests" / "cases"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def rule_file(folder, text, name="my.rules"):
    """In `text`, `;` ends a line."""
    return write_files(folder, {name: text.replace(";", "\n")}) / name


def tvm_visitor(folder, node, body, above=""):
    """`body` starts on line 6, if `above` is one line."""
    path = folder / "rewrite_simplify.cc"
    path.write_text(
        f"{above}\nPrimExpr RewriteSimplifier::Impl::VisitExpr_(const {node}Node* op) {{\n"
        f"PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);\nop = ret.as<{node}Node>();\n"
        f"PVar<PrimExpr> x, y, z; PVar<IntImm> c1, c2;\n{body}\nreturn ret;\n}}\n"
    )
    return path


def fake_program(folder, name, output):
    path = folder / name
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)
    return str(path)
