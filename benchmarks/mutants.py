"""Small changes to a Python file, one at a time."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple


def _both_ways(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    return {a: b for pair in pairs for a, b in (pair, pair[::-1])}


_OPERATORS = _both_ways(
    *((ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn)),
    *((ast.Add, ast.Sub), (ast.And, ast.Or), (ast.FloorDiv, ast.Mod)),
) | {ast.Not: ast.UAdd, ast.USub: ast.UAdd, ast.Mult: ast.Add}
# In names, and at the start of strings, which hold operators' names and SMT-LIB.
_WORDS = _both_ways(
    *(("min", "max"), ("any", "all"), ("any_of", "all_of"), ("TRUE", "FALSE"), ("lt", "le"), ("gt", "ge")),
    *(("eq", "ne"), ("add", "sub"), ("and", "or"), ("lowest", "highest"), ("positive", "non_negative")),
    *(("bvslt", "bvult"), ("bvsle", "bvule"), ("bvashr", "bvlshr"), ("bvadd", "bvsub"), ("<", "<=")),
)


class Mutant(NamedTuple):
    path: str
    line: int
    change: str
    source: str


def _changes(node: ast.AST) -> Iterator[tuple[str, Any]]:
    """A field of the node, and another value for it."""
    for field, value in ast.iter_fields(node):
        if field == "op" and type(value) in _OPERATORS:
            yield field, _OPERATORS[type(value)]()
        elif field == "ops" and type(value[-1]) in _OPERATORS:
            yield field, [*value[:-1], _OPERATORS[type(value[-1])]()]
        elif field == "value" and isinstance(value, int) and value < 3:
            yield field, not value if isinstance(value, bool) else value + 1
        elif field in ("id", "attr", "value") and isinstance(value, str):
            word = value.removeprefix("(").partition(" ")[0]
            if word in _WORDS:
                yield field, value.replace(word, _WORDS[word], 1)


def mutants(path: str, skipped_functions: frozenset[str]) -> Iterator[Mutant]:
    tree = ast.parse(Path(path).read_text(encoding="utf-8"))
    skipped = {
        inner
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and node.name in skipped_functions
        for inner in ast.walk(node)
    }
    for node in ast.walk(tree):
        for field, value in list(_changes(node)) if node not in skipped else ():
            before, old = ast.unparse(node), getattr(node, field)
            setattr(node, field, value)
            change = f"{getattr(node, 'col_offset', 0) + 1}: {before} -> {ast.unparse(node)}"
            yield Mutant(path, getattr(node, "lineno", 0), change, ast.unparse(tree))
            setattr(node, field, old)
