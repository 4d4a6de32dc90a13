"""What the text of a Python file says: where rules and matchers are written, and what code they name."""

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ...ir.source import InputError, read_source
from ...support.store import digest

MATCHER = "PatternMatcher"
BOUNDS = "_min_max"
_SETTINGS = frozenset({"getenv", "environ", "ContextVar"})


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
        return {name: s for s in self.tree.body if not self._makes_matcher(s) for name in _defined(s)}

    def written(self, node: ast.expr) -> str:
        lines = [line.encode() for line in self._lines[node.lineno - 1 : node.end_lineno]]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return b"\n".join(lines).decode()

    def line(self, number: int) -> str:
        return self._lines[number - 1].strip()

    def apparent_rules(self, node: ast.AST) -> list[ast.Tuple]:
        """Pairs that look like rules. Running the module shows which others are."""
        pairs = (each for each in ast.walk(node) if isinstance(each, ast.Tuple) and is_pair(each))
        return [
            pair for pair in pairs if self._is_function(pair.elts[1]) and self._names_pattern(pair.elts[0])
        ]

    def _is_function(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Name):
            return isinstance(node, ast.Lambda)
        is_defined = isinstance(self.definitions.get(node.id), ast.FunctionDef)
        return is_defined or not (node.id == "Callable" or self._names_pattern(node))

    def _names_pattern(self, node: ast.expr) -> bool:
        definitions = (self.definitions[name] for name in names_in(node) if name in self.definitions)
        return any("UPat" in names_in(each) for each in (node, *definitions))

    def untried_argument(self, node: ast.expr) -> str | None:
        """One that may shape this rule, and of which the rule's builder is not given every value."""
        for builder in self.matchers():
            if isinstance(builder, ast.FunctionDef) and builder.lineno <= node.lineno <= (
                builder.end_lineno or 0
            ):
                untried = [*_untried(builder.args), *settings_in([builder])]
                local = {*untried, *(name for each in builder.body for name in _defined(each))}
                if untried and local & names_in(node):
                    return untried[0]
        return None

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


def _defined(statement: ast.AST) -> Iterator[str]:
    """The names that it binds, also in its branches."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
            yield name
        case ast.Lambda() | ast.comprehension():
            pass
        case _:
            for child in ast.iter_child_nodes(statement):
                yield from _defined(child)


def is_target(name: str, annotation: str) -> bool:
    """Whether a parameter of a builder is the set of operations that a target has."""
    return "Ops" in annotation or name == "ops"


def _untried(parameters: ast.arguments) -> Iterator[str]:
    positional = [*parameters.posonlyargs, *parameters.args]
    defaults = [*[None] * (len(positional) - len(parameters.defaults)), *parameters.defaults]
    for each, default in zip(positional, defaults, strict=True):
        annotation = ast.unparse(each.annotation) if each.annotation else ""
        is_flag = annotation == "bool" if annotation else isinstance(getattr(default, "value", None), bool)
        if not (is_flag or is_target(each.arg, annotation)):
            yield each.arg
    yield from (each.arg for each in (*parameters.kwonlyargs, parameters.vararg, parameters.kwarg) if each)


def settings_in(code: Iterable[ast.AST]) -> list[str]:
    """The means by which it reads a setting."""
    parts = (part for each in code for part in ast.walk(each))
    return sorted(_SETTINGS & {getattr(part, "id", None) or getattr(part, "attr", None) for part in parts})


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def reached(node: ast.AST, definitions: dict[str, ast.stmt]) -> list[ast.stmt]:
    """The definitions that it names, and those that they name."""
    found: dict[str, ast.stmt] = {}
    waiting = names_in(node)
    while waiting:
        if (name := waiting.pop()) in definitions and name not in found:
            found[name] = definitions[name]
            waiting |= names_in(definitions[name])
    return list(found.values())


def code_digest(node: ast.AST, definitions: dict[str, ast.stmt]) -> str:
    """Of the code and all the definitions that it names, without their layout."""
    return digest(ast.unparse(node), *sorted(map(ast.unparse, reached(node, definitions))))
