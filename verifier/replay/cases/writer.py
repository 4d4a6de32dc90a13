"""Writes a case as text that `reader` takes back."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

from ...compiler.terms import with_operands
from ...compiler.text import full_text, in_the_language
from ...ir.expr import Expr, nodes, rebuilder, variable
from ...ir.printer import show_value, shown_operands
from ...readers.language.parser import is_name
from .case import Case
from .reader import VERSION

# A part gets a `let` if it has this many nodes, or is repeated and has that many.
_LARGE, _LARGE_IF_REPEATED = 150, 12


def case_text(case: Case) -> str:
    """Raises Unsupported if the rule language has no words for the expression."""
    return "".join(f"{line}\n" for line in _lines(_with_plain_names(case)))


def _lines(case: Case) -> Iterator[str]:
    program = case.program
    yield f"version {VERSION}"
    if case.origin:
        yield f"origin {_one_line(' '.join(case.origin))}"
    yield from (f"fault {fingerprint}" for fingerprint in case.faults)
    yield from (
        f"{key} {_one_line(text)}"
        for key, text in (("status", case.status), ("pass", " ".join(case.stage)))
        if text
    )
    yield from (f"var {program.declaration(v)}" for v in program.variables)
    lets, expr = _named_parts(in_the_language(program.expr), {v.value for v in program.variables})
    yield from (f"let {name} = {full_text(part, typed=True)}" for name, part in lets)
    yield f"expr {full_text(expr, typed=True)}"
    yield from (f"input {v.value} = {show_value(case.inputs[v.value])}" for v in program.variables)
    yield f"right {show_value(case.right)}"
    if case.wrong is not None:
        yield f"wrong {show_value(case.wrong)}"
    yield from (f"fires {rule} on {target}" if target else f"fires {rule}" for rule, target in case.fires)
    if case.simplified:
        yield f"simplified {full_text(in_the_language(case.simplified))}"
    yield from (f"source {line}".rstrip() for line in case.source.splitlines())


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))


def _with_plain_names(case: Case) -> Case:
    """Another compiler's rule may have a variable called `in`, or `undef (1)`."""
    program = case.program
    taken = {v.value for v in program.variables}
    renamed = {v: v for v in program.variables}
    for v in program.variables:
        if not is_name(v.value):
            stem = "_".join(re.findall(r"\w+", v.value, re.ASCII))
            names = (name for n in count() for name in (stem, f"v_{stem}{n or ''}"))
            renamed[v] = variable(next(n for n in names if n not in taken and is_name(n)), v.type)
            taken.add(renamed[v].value)
    rename = rebuilder(lambda e: e, renamed)
    ranges = {renamed[v]: ends for v, ends in program.ranges.items()}
    return case._replace(
        program=program._replace(expr=rename(program.expr), variables=(*renamed.values(),), ranges=ranges),
        inputs={new.value: case.inputs[old.value] for old, new in renamed.items()},
        simplified=case.simplified and rename(case.simplified),
    )


def _named_parts(root: Expr, taken: set[str]) -> tuple[list[tuple[str, Expr]], Expr]:
    """Written out in full, an expression with shared parts can be exponentially long."""
    shown = {root}
    for e in reversed(nodes(root)):
        shown.update(shown_operands(e) if e in shown else ())
    uses = Counter(operand for e in shown for operand in shown_operands(e))
    names = (f"t{n}" for n in count(1) if f"t{n}" not in taken)
    lets: list[tuple[str, Expr]] = []
    short: dict[Expr, Expr] = {}
    sizes: dict[Expr, int] = {}
    for e in filter(shown.__contains__, nodes(root)):
        short[e] = with_operands(e, [short[operand] for operand in shown_operands(e)])
        sizes[e] = 1 + sum(sizes[operand] for operand in shown_operands(e))
        if e is not root and sizes[e] >= (_LARGE_IF_REPEATED if uses[e] > 1 else _LARGE):
            lets.append((next(names), short[e]))
            short[e], sizes[e] = variable(lets[-1][0], e.type), 1
    return lets, short[root]
