"""Makes records of what the child process finds."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from ...ir.rule import Kind, Reading, ReadOptions, Rule, Unread
from ...ir.source import InputError
from ...readers.sources import raw_text
from ...support.processes import ExecutionError, call_as_program
from ...support.store import digest
from .checkout import Checkout
from .meaning import Found, Paths, Place, Request, Traced
from .operators import current_name, spelled
from .passes import DECOMPOSE, PTX
from .sources import BOUNDS, MATCHER, Module, code_digest, is_matcher_call, is_pair, name_of

_SECONDS = 900
_OTHERS = "other"
# The pass of the driver that holds a file's rules, unless it is the first.
_STAGES = {"op.py": DECOMPOSE, "decompositions.py": DECOMPOSE, "ptx.py": PTX}


def read(checkout: Checkout, options: ReadOptions) -> Reading:
    parse = cache(Module)
    modules = {checkout.module(file): parse(file) for file in checkout.rule_files}
    ops = parse(checkout.ops) if checkout.has_bounds else None
    function = ops and ops.bounds_function()
    if ops and not function:
        raise InputError(f"{checkout.ops}: found no `{BOUNDS}`, which gives the bounds of a node")
    reading = Reading(unread=list(_unread(checkout, parse)))
    if not (modules or function):
        return reading
    lines = _operations(function) if function else {}
    builders = {
        name: [each.name for each in module.matchers() if isinstance(each, ast.FunctionDef)]
        for name, module in modules.items()
    }
    request = Request(checkout.package.resolve(), checkout.module(checkout.ops), builders, list(lines))
    try:
        found = call_as_program(_trace, (request, options), _SECONDS)
    except ExecutionError as error:
        hint = "its rules are read by running it, so mend it or leave it out with --exclude"
        raise InputError(f"{checkout.package}: tinygrad does not import: {error}", hint=hint) from None
    for name, module in modules.items():
        own = [each for each in found.rules if each[0][0] == name]
        reading.rules += _rules(module, _imported(checkout, module, parse) | module.definitions, own, options)
    if ops and function:
        reading.rules += _transfers(ops, function, lines, found, options)
    return reading


def _trace(request: Request, options: ReadOptions) -> Found:
    from .tracing.child import trace

    return trace(request, options)


def _rules(
    module: Module,
    definitions: dict[str, ast.stmt],
    found: list[tuple[Place, str, Traced]],
    options: ReadOptions,
) -> Iterator[Rule]:
    candidates = (n for n in ast.walk(module.tree) if is_pair(n) or is_matcher_call(n))
    nodes = {(n.lineno, n.col_offset): n for n in candidates if isinstance(n, ast.expr)}
    traced = [(place[1:], variant, each) for place, variant, each in found]
    built = {place for place, _, _ in traced}
    never = Traced(unread="importing its module and calling its builders never makes this rule")
    apparent = ((node.lineno, node.col_offset) for node in module.apparent_rules())
    traced += [(place, "", never) for place in apparent if place not in built]
    on_line, at_place = Counter(place[0] for place, _, _ in traced), Counter(place for place, _, _ in traced)
    numbers = Counter[int]()
    for place, variant, each in sorted(traced, key=lambda entry: entry[:2]):
        node, line = nodes[place], place[0]
        numbers[line] += 1
        code = digest(code_digest(node, definitions), variant if at_place[place] > 1 else "")
        yield Rule(
            f"{module.path.name}:{line}" + (f"#{numbers[line]}" if on_line[line] > 1 else ""),
            str(module.path),
            line,
            node.end_lineno or line,
            module.written(node),
            Paths(each, code, options.strict_float),
            stage=_STAGES.get(module.path.name, ""),
        )


def _imported(checkout: Checkout, module: Module, parse: Callable[[Path], Module]) -> dict[str, ast.stmt]:
    """The functions that it takes from other modules of the package, and the helpers beside those."""
    found: dict[str, ast.stmt] = {}
    for statement in module.tree.body:
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("tinygrad."):
            file = checkout.package.joinpath(*(statement.module or "").split(".")[1:]).with_suffix(".py")
            if file.is_file():
                found |= {
                    each.name: each for each in parse(file).tree.body if isinstance(each, ast.FunctionDef)
                }
    return found


def _operations(function: ast.FunctionDef) -> dict[str, int]:
    """Those that it names, each with the first line that does."""
    lines: dict[str, int] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "Ops":
            name = current_name(node.attr)
            lines[name] = min(lines.get(name, node.lineno), node.lineno)
    return dict(sorted(lines.items(), key=lambda entry: (entry[1], entry[0])))


def _transfers(
    module: Module, function: ast.FunctionDef, lines: dict[str, int], found: Found, options: ReadOptions
) -> Iterator[Rule]:
    last = function.body[-1].lineno
    on_line, numbers = Counter([*lines.values(), last]), Counter[int]()
    for name, traced in found.transfers:
        line = lines.get(name, last)
        numbers[line] += 1
        code = digest(name, code_digest(_for_operation(function, name), module.definitions))
        yield Rule(
            f"{module.path.name}:{line}" + (f"#{numbers[line]}" if on_line[line] > 1 else ""),
            str(module.path),
            line,
            line,
            module.line(line),
            Paths(traced, code, options.strict_float),
            kind=Kind.ANALYSIS,
            operator=spelled(name) or _OTHERS,
        )


def _for_operation(function: ast.FunctionDef, name: str) -> ast.Module:
    """Without the branches for other operations, so that a change to one leaves the rest as known."""

    def kept(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        for statement in statements:
            if not isinstance(statement, ast.If):
                yield statement
            elif not (named := _named(statement.test)) or name in named or statement.orelse:
                body = [*kept(statement.body), ast.Pass()]
                yield ast.If(statement.test, body, list(kept(statement.orelse)))

    return ast.Module(list(kept(function.body)), [])


def _named(test: ast.expr) -> set[str]:
    """The operations to which a test limits its branch, or none."""
    first = test.values[0] if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else test
    if not (isinstance(first, ast.Compare) and isinstance(first.ops[0], ast.Is | ast.In)):
        return set()
    attributes = (node for node in ast.walk(first.comparators[0]) if isinstance(node, ast.Attribute))
    return {current_name(node.attr) for node in attributes if getattr(node.value, "id", "") == "Ops"}


def _unread(checkout: Checkout, parse: Callable[[Path], Module]) -> Iterator[Unread]:
    why = "a pattern matcher outside the files of value rules"
    for file in checkout.asked:
        if file not in checkout.rule_files and f"{MATCHER}(".encode() in raw_text(file):
            for statement in parse(file).matchers():
                name = name_of(statement) or f"line {statement.lineno}"
                yield Unread(str(file), name, why, digest(ast.unparse(statement)))
