"""What the writers of tests share."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import count

from ...ir.expr import Expr, nodes
from ...ir.printer import show, show_value
from ..cases.case import NOT_REPRODUCED, Case

# A longer part gets a name, so that lines stay readable and shared parts are written once.
_LONGEST_PART = 60
# A backslash would continue a C++ comment, and lit runs whatever follows `RUN:`.
_UNSAFE = re.compile(r"[^\w .,()/#:-]|(?<![a-z]):|:(?![0-9])")


def heading(case: Case, marker: str) -> str:
    """Comment lines that say what the test is about."""
    program = case.program
    inputs = ", ".join(f"{v.value} = {show_value(case.inputs[v.value])}" for v in program.variables)
    lines = [
        f"The value of {show(program.expr)}",
        f"{f'at {inputs} ' if inputs else ''}is {show_value(case.right)}.",
    ]
    if case.status.startswith(NOT_REPRODUCED):
        lines.append("The fault was not reproduced, so this test may pass while it is there.")
    elif case.wrong is not None:
        lines.append(f"The fault makes it {show_value(case.wrong)}.")
    if case.origin:
        lines.append(f"Origin: {_UNSAFE.sub('_', ' '.join(case.origin))}")
    return "\n".join(f"{marker} {line}".rstrip() for line in lines)


def named(cases: Mapping[str, Case]) -> dict[str, Case]:
    """Under distinct names of ASCII letters, digits and underscores."""
    found: dict[str, Case] = {}
    for id, case in cases.items():
        stem = "_".join(["test", *re.findall(r"[A-Za-z0-9]+", id)])
        found[next(name for n in count(1) if (name := stem + f"_{n}" * (n > 1)) not in found)] = case
    return found


def identifier(v: Expr) -> str:
    """A name for the variable that is no keyword, and none of a test's own."""
    name: str = v.value
    if re.fullmatch(r"[a-z][0-9]*", name):
        return name
    return "var_" + re.sub(r"[^A-Za-z0-9_]", lambda letter: f"u{ord(letter[0]):x}", name)


def written(root: Expr, write: Callable[[Expr, Callable[[Expr], str]], str]) -> tuple[dict[str, str], str]:
    """Named parts in order, and the root's text. `write` takes a node and a way to write its operands."""
    uses = Counter(arg for e in nodes(root) for arg in e.args)
    parts: dict[str, str] = {}
    texts: dict[Expr, str] = {}

    def text(e: Expr) -> str:
        if e not in texts:
            texts[e] = identifier(e) if e.op == "var" else write(e, text)
            if e is not root and e.args and len(texts[e]) * max(uses[e], 1) > _LONGEST_PART:
                name = f"part{len(parts) + 1}"
                parts[name], texts[e] = texts[e], name
        return texts[e]

    return parts, text(root)
