"""What the text of a Python file says: where rules and matchers are written, and what code they name."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...ir.source import InputError, read_source
from ...support.store import digest

MATCHER = "PatternMatcher"
BOUNDS = "_min_max"


class Module:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, read_source(path).text
        self._lines = self.text.split("\n")
        try:
            self.tree = ast.parse(self.text)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: it is not valid Python: {error}") from None

    @cached_property
    def definitions(self) -> dict[str, ast.stmt]:
        """Its functions and tables. A matcher is left out, since each of its rules has a record."""
        return {name: s for s in self.tree.body if not self._makes_matcher(s) and (name := name_of(s))}

    def written(self, node: ast.expr) -> str:
        lines = [line.encode() for line in self._lines[node.lineno - 1 : node.end_lineno]]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return b"\n".join(lines).decode()

    def line(self, number: int) -> str:
        return self._lines[number - 1].strip()

    def apparent_rules(self) -> Iterator[ast.Tuple]:
        """Pairs that look like rules. Running the module shows which others are."""
        for node in ast.walk(self.tree):
            if is_pair(node):
                assert isinstance(node, ast.Tuple)
                pattern, function = node.elts
                if isinstance(function, ast.Lambda):
                    is_rule = "UPat" in names_in(pattern) or self._names_pattern(pattern)
                else:
                    is_function = isinstance(function, ast.Name) and function.id != "Callable"
                    is_rule = (
                        is_function and "UPat" in names_in(pattern) and not self._names_pattern(function)
                    )
                if is_rule:
                    yield node

    def _names_pattern(self, node: ast.expr) -> bool:
        return any("UPat" in names_in(self.definitions[n]) for n in names_in(node) if n in self.definitions)

    def matchers(self) -> Iterator[ast.stmt]:
        return filter(self._makes_matcher, self.tree.body)

    def _makes_matcher(self, statement: ast.stmt) -> bool:
        return any(f"{MATCHER}(" in line for line in self._lines[statement.lineno - 1 : statement.end_lineno])

    def bounds_function(self) -> ast.FunctionDef | None:
        found = (n for n in ast.walk(self.tree) if isinstance(n, ast.FunctionDef) and n.name == BOUNDS)
        return next(found, None)


def is_pair(node: ast.AST) -> bool:
    return isinstance(node, ast.Tuple) and len(node.elts) == 2 and isinstance(node.ctx, ast.Load)


def is_matcher_call(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    return MATCHER in (getattr(node.func, "id", None), getattr(node.func, "attr", None))


def name_of(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def code_digest(node: ast.AST, definitions: dict[str, ast.stmt]) -> str:
    """Of the code and all the definitions that it names, without their layout."""
    reached: dict[str, str] = {}
    waiting = names_in(node)
    while waiting:
        if (name := waiting.pop()) in definitions and name not in reached:
            reached[name] = ast.unparse(definitions[name])
            waiting |= names_in(definitions[name])
    return digest(ast.unparse(node), *sorted(reached.values()))
