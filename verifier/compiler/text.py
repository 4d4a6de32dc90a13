"""Writes an expression so that reading it back gives the same types and values."""

from verifier.compiler.terms import with_operands
from verifier.ir.expr import COMPARISONS, Expr
from verifier.ir.printer import show, shown_operands
from verifier.ir.source import InputError
from verifier.ir.types import BOOL, INT, Type

MAX_LENGTH = 10**6
# What a literal is where its context asks for nothing.
_DEFAULT_TYPES = (INT, BOOL, Type("f", 64))
# These do not hand the type of their context on to their operands.
_CLOSED = frozenset({"var", "call", "lane", "slice", "reduce", "transpose", *COMPARISONS})


def full_text(root: Expr, typed: bool = False) -> str:
    """A literal gets a cast where nothing else gives its type. With `typed`, so does a result of literals."""
    marked: dict[Expr, Expr] = {}
    untyped: set[Expr] = set()

    def mark(e: Expr) -> Expr:
        if e not in marked:
            operands = [mark(arg) for arg in shown_operands(e)]
            shared = range(e.op in ("select", "require"), len(operands))
            closed = e.op in _CLOSED or e.op.startswith("cast")
            all_untyped = all(operands[k] in untyped for k in shared)
            if e.op == "call" or (all_untyped and closed) or (e.op == "neg" and e.args[0].op == "lit"):
                operands = [_pinned(arg) if arg in untyped else arg for arg in operands]
            elif e.op in ("lane", "slice") and operands[0] in untyped:
                operands[0] = _pinned(operands[0])
            marked[e] = with_operands(e, operands)
            if not closed and all(operands[k] in untyped for k in shared):
                untyped.add(marked[e])
        return marked[e]

    result = mark(root)
    text = show(_pinned(result) if typed and result in untyped else result)
    if len(text) > MAX_LENGTH:
        raise InputError(f"the expression is longer than the limit of {MAX_LENGTH} characters")
    return text


def _pinned(e: Expr) -> Expr:
    """An expression of literals, with a cast on the last of them."""
    if e.type.element in _DEFAULT_TYPES:
        return e
    return Expr("cast", e.type, (e,)) if e.op == "lit" else e.with_args((*e.args[:-1], _pinned(e.args[-1])))
