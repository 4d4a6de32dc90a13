"""ptxas may round a product and a sum once, if neither instruction names a rounding."""

import re
from collections.abc import Iterable
from functools import partial

from ....ir.expr import Expr, apply, nodes, rebuilder, variable
from ....ir.types import BOOL
from ..words import convert, unsigned

_UNROUNDED = re.compile(r"(mul|add|sub)(?:\.ftz|\.sat)*\.b?f\d+(?:x2)?")


class Fusion:
    def __init__(self) -> None:
        self._products: set[Expr] = set()
        self._choices: dict[tuple[Expr, int], Expr] = {}

    def result(self, opcode: str, plain: Expr, operands: Iterable[Expr]) -> Expr:
        """What an instruction gives, with a variable for each choice that it leaves to ptxas."""
        if not (found := _UNROUNDED.fullmatch(opcode)):
            return plain
        given = {e: e for e in nodes(*operands)}
        if found[1] != "mul":
            return rebuilder(self._sum, given)(plain)
        self._products |= {e for e in nodes(plain) if e.op == "mul" and e.type.is_float} - given.keys()
        return plain

    def _sum(self, e: Expr) -> Expr:
        if e.op not in ("add", "sub") or not e.type.is_float:
            return e
        result, a, b = e, e.args[0], e.args[1] if e.op == "add" else apply("neg", e.args[1])
        for side, (term, other) in enumerate(((a, b), (b, a))):
            if fused := self._fused(term, other, e, ()):
                fresh = variable(f"ptxas makes fma {len(self._choices) + 1}", unsigned(1))
                choice = self._choices.setdefault((e, side), fresh)
                result = apply("select", convert(BOOL, choice), fused, result)
        return result

    def _fused(self, term: Expr, other: Expr, plain: Expr, signs: tuple[str, ...]) -> Expr | None:
        """None if no product reaches the term. `signs` are the `neg` and `abs` above it, innermost first."""
        if term in self._products:
            a, b = term.args
            for op in signs:
                a, b = apply(op, a), apply(op, b) if op == "abs" else b
            return apply("fma", a, b, other)
        if term.op in ("neg", "abs"):
            return self._fused(term.args[0], other, plain, (term.op, *signs))
        if term.op == "select":
            arms = list(map(partial(self._fused, other=other, plain=plain, signs=signs), term.args[1:]))
            return apply("select", term.args[0], *(arm or plain for arm in arms)) if any(arms) else None
        return None
