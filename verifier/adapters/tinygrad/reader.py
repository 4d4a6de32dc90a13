"""Makes records of what the child process finds."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from ...ir.rule import Kind, Reading, ReadOptions, Rule, Unread
from ...ir.source import InputError
from ...readers.sources import raw_text
from ...support.processes import ExecutionError, call_as_program
from ...support.store import digest
from .checkout import Checkout
from .meaning import Found, Paths, Request, Traced
from .operators import current_name, spelled
from .passes import DECOMPOSE, PTX
from .sources import (
    BOUNDS,
    MATCHER,
    Module,
    code_digest,
    is_matcher_call,
    is_pair,
    name_of,
    reached,
    settings_in,
)

_SECONDS = 900
_OTHERS = "other"
# The pass of the driver that holds a file's rules, unless it is the first.
_STAGES = {"op.py": DECOMPOSE, "decompositions.py": DECOMPOSE, "ptx.py": PTX}
# A line and a column, text that tells apart the rules there, and the rule.
_Entry = tuple[tuple[int, int], str, Traced]


def read(checkout: Checkout, options: ReadOptions) -> Reading:
    parse = cache(Module)
    modules = {checkout.module(file): parse(file) for file in checkout.rule_files}
    ops = parse(checkout.ops) if checkout.has_bounds else None
    function = ops and ops.bounds_function()
    if ops and not function:
        raise InputError(f"{checkout.ops}: found no `{BOUNDS}`, which gives the bounds of a node")
    if not (modules or function):
        return Reading(unread=list(_unread(checkout, parse, [])))
    lines = _operations(function) if function else {}
    builders = {
        name: [each.name for each in module.matchers() if isinstance(each, ast.FunctionDef)]
        for name, module in modules.items()
    }
    asked = {checkout.module(file): file for file in checkout.asked}
    request = Request(
        checkout.package.resolve(), checkout.module(checkout.ops), builders, list(lines), list(asked)
    )
    try:
        found = call_as_program(_trace, (request, options), _SECONDS)
    except ExecutionError as error:
        hint = "its rules are read by running it, so mend it or leave it out with --exclude"
        raise InputError(f"{checkout.package}: tinygrad does not import: {error}", hint=hint) from None
    reading = Reading()
    for name in dict.fromkeys([*modules, *(place[0] for place, _, _ in found.rules)]):
        module = modules.get(name) or parse(asked[name])
        own = [(place[1:], variant, each) for place, variant, each in found.rules if place[0] == name]
        if name in modules:
            own += _never_made(module, name, found)
        reading.rules += _rules(module, _imported(checkout, module, parse) | module.definitions, own, options)
    reading.unread += _unread(checkout, parse, reading.rules)
    if ops and function:
        reading.rules += _transfers(ops, function, lines, found, options)
    return reading


def _trace(request: Request, options: ReadOptions) -> Found:
    from .tracing.child import trace

    return trace(request, options)


def _never_made(module: Module, name: str, found: Found) -> Iterator[_Entry]:
    made = {*found.matchers, *(place for place, _, _ in found.rules)}
    calls = (node for node in ast.walk(module.tree) if isinstance(node, ast.Call) and is_matcher_call(node))
    written: dict[str, Sequence[ast.expr]] = {
        "rule": module.apparent_rules(module.tree),
        "matcher": [call for call in calls if not module.apparent_rules(call)],
    }
    for what, nodes in written.items():
        never = Traced(unread=f"importing its module and calling its builders never makes this {what}")
        places = ((node.lineno, node.col_offset) for node in nodes)
        yield from ((place, "", never) for place in places if (name, *place) not in made)


def _with_settings(
    traced: Traced, node: ast.expr, module: Module, definitions: dict[str, ast.stmt]
) -> Traced:
    """What is read as the rule is made leaves no trace in a run of its function."""
    if traced.unread:
        return traced
    if name := module.untried_argument(node):
        return Traced(unread=f"its builder has `{name}`, of which not every value is tried")
    if means := settings_in([node, *reached(node, definitions)]):
        return traced._replace(unread=f"it depends on a setting, through `{means[0]}`")
    return traced


def _rules(
    module: Module,
    definitions: dict[str, ast.stmt],
    traced: list[_Entry],
    options: ReadOptions,
) -> Iterator[Rule]:
    candidates = (n for n in ast.walk(module.tree) if is_pair(n) or is_matcher_call(n))
    nodes = {(n.lineno, n.col_offset): n for n in candidates if isinstance(n, ast.expr)}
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
            Paths(_with_settings(each, node, module, definitions), code, options.strict_float),
            stage=_STAGES.get(module.path.name, ""),
        )


def _imported(checkout: Checkout, module: Module, parse: Callable[[Path], Module]) -> dict[str, ast.stmt]:
    """What it takes from other modules of the package, but for classes, and the helpers beside that."""
    found: dict[str, ast.stmt] = {}
    for statement in module.tree.body:
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("tinygrad."):
            file = checkout.package.joinpath(*(statement.module or "").split(".")[1:]).with_suffix(".py")
            if file.is_file():
                other = parse(file)
                found |= {each.name: each for each in other.tree.body if isinstance(each, ast.FunctionDef)}
                taken = (
                    (each.asname or each.name, other.definitions.get(each.name))
                    for each in statement.names
                    if each.name != MATCHER
                )
                found |= {name: each for name, each in taken if each and not isinstance(each, ast.ClassDef)}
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


def _unread(checkout: Checkout, parse: Callable[[Path], Module], rules: Sequence[Rule]) -> Iterator[Unread]:
    why = "a pattern matcher outside the files of value rules"
    for file in checkout.asked:
        if file not in checkout.rule_files and f"{MATCHER}(".encode() in raw_text(file):
            lines = {rule.line for rule in rules if rule.file == str(file)}
            for statement in parse(file).matchers():
                if isinstance(statement, ast.Assign) and lines & {
                    *range(statement.lineno, (statement.end_lineno or 0) + 1)
                }:
                    continue
                name = name_of(statement) or f"line {statement.lineno}"
                yield Unread(str(file), name, why, digest(ast.unparse(statement)))
