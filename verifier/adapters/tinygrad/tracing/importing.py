"""Imports a checkout so that what Python would decide about a symbolic value is asked of us."""

import ast
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

from ..sources import MATCHER, is_matcher_call, is_pair

_TESTS = {ast.Is: "identical", ast.IsNot: "identical", ast.In: "within", ast.NotIn: "within"}


def hook_name(name: str) -> str:
    return f"_ruleproof_{name}_"


def _hook(name: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
    function = ast.copy_location(ast.Name(hook_name(name), ast.Load()), at)
    return ast.copy_location(ast.Call(function, list(arguments), []), at)


def _constant(value: Any, at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Constant(value), at)


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, module: str, has_rules: bool) -> None:
        self._module, self._has_rules = module, has_rules

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_matcher = is_matcher_call(node)
        self.generic_visit(node)
        node.func = _hook("callee", node.func, at=node.func)
        return _hook("matcher", node, self._place(node), at=node) if is_matcher else node

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        self.generic_visit(node)
        return _hook("pair", node, self._place(node), at=node) if self._has_rules and is_pair(node) else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(type(op) in _TESTS for op in node.ops):
            return node
        if len(node.ops) > 1:
            node.left = _hook("chained", node.left, at=node)
            return node
        op, right = node.ops[0], node.comparators[0]
        test = _hook(_TESTS[type(op)], node.left, right, at=node)
        is_negated = isinstance(op, ast.IsNot | ast.NotIn)
        return ast.copy_location(ast.UnaryOp(ast.Not(), test), node) if is_negated else test

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.copy_location(ast.Expr(_hook("caught", at=node)), node))
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.copy_location(ast.Expr(_hook("looping", at=node)), node))
        return node

    def visit_Global(self, node: ast.Global) -> list[ast.AST]:
        return [node, ast.copy_location(ast.Expr(_hook("stateful", at=node)), node)]

    def visit_MatchSingleton(self, node: ast.MatchSingleton) -> ast.AST:
        """`case True` and `case None` test with `is`."""
        return ast.copy_location(ast.MatchValue(_attribute_of_hook(str(node.value), node)), node)

    def _place(self, node: ast.expr) -> ast.expr:
        return _constant((self._module, node.lineno, node.col_offset), node)


def _attribute_of_hook(name: str, at: ast.AST) -> ast.expr:
    holder = ast.copy_location(ast.Name(hook_name("exactly"), ast.Load()), at)
    return ast.copy_location(ast.Attribute(holder, name.lower(), ast.Load()), at)


class _Loader(SourceFileLoader):
    has_rules = False

    def get_code(self, fullname: str) -> CodeType:
        text = self.get_data(self.path)
        # Its matchers may be joined to one that is read. The file of `UOp` makes too many other pairs.
        has_rules = self.has_rules or (MATCHER.encode() in text and b"class UPat" not in text)
        tree = _Instrumenter(fullname, has_rules).visit(ast.parse(text, self.path))
        return compile(tree, self.path, "exec", dont_inherit=True)


class _Finder(MetaPathFinder):
    def __init__(self, package: Path, with_rules: Sequence[str]) -> None:
        self._package, self._with_rules = package, with_rules

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name == "tinygrad":
            spec = spec_from_file_location(name, self._package / "__init__.py")
        else:
            spec = PathFinder.find_spec(name, path) if name.startswith("tinygrad.") else None
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = loader = _Loader(name, spec.origin)
            loader.has_rules = name in self._with_rules
        return spec


def install(package: Path, with_rules: Sequence[str]) -> None:
    """`tinygrad` is then this folder, whatever its name and whatever is installed."""
    sys.meta_path.insert(0, _Finder(package, with_rules))
