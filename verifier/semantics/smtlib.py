"""Scalar formulas as SMT-LIB text, and models back as values."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from ..ir.expr import Expr, nodes
from ..ir.types import Type
from .floats import format_of
from .operator import smt_literal, to_fp
from .table import OPERATORS

# Longer terms get a name, so that the text grows with the number of distinct nodes.
_INLINE_LENGTH = 24
_RECURSIVE = {
    "gcd": "(define-fun-rec euclid ((a Int) (b Int)) Int (ite (= b 0) a (euclid b (mod a b))))\n",
    "bezout": "(define-fun-rec cofactor ((a Int) (b Int) (u Int) (v Int)) Int"
    " (ite (= b 0) u (cofactor b (mod a b) v (- u (* (div a b) v)))))\n",
    **dict.fromkeys(
        ("bitand", "bitor", "bitxor"),
        "(define-fun-rec int_and ((a Int) (b Int)) Int (ite (or (= a 0) (= b (- 1))) a"
        " (ite (or (= b 0) (= a (- 1))) b"
        " (+ (* 2 (int_and (div a 2) (div b 2))) (ite (= (mod a 2) 0) 0 (mod b 2))))))\n",
    ),
    "shl": "(define-fun-rec int_shl ((a Int) (k Int)) Int"
    " (ite (or (<= k 0) (= a 0)) a (int_shl (* 2 a) (- k 1))))\n",
    "shr": "(define-fun-rec int_shr ((a Int) (k Int)) Int"
    " (ite (or (<= k 0) (= a 0) (= a (- 1))) a (int_shr (div a 2) (- k 1))))\n",
}


class Script(NamedTuple):
    text: str
    # The variable that `v0`, `v1`, ... stand for. Users' names never reach the solver.
    variables: tuple[Expr, ...]


def _sort(type: Type) -> str:
    return {"bool": "Bool", "int": "Int", "real": "Real"}.get(type.kind) or f"(_ BitVec {type.bits})"


def script(facts: Sequence[Expr], declared: Sequence[Expr] = (), standard: bool = False) -> Script:
    """`declared` are the variables of an earlier script, to which this one adds.

    A `standard` script does without what only Z3 reads.
    """
    terms: dict[Expr, str] = {}
    variables = list(declared)
    lets: list[str] = []
    # The bits of a float have no standard name, so each is a constant with an equation.
    patterns: list[tuple[Type, str]] = []
    for e in nodes(*facts):
        if e.op == "var":
            is_new = e not in declared
            text = f"v{len(variables) if is_new else declared.index(e)}"
            variables += [e] * is_new
            if e.type.is_float:
                text = f"({to_fp(e.type)} {text})"
        elif e.op == "lit":
            text = smt_literal(e.value, e.type)
        else:
            operands = [terms[arg] for arg in e.args]
            if standard and e.op == "float_bits":
                operands.append(name := f"b{len(patterns)}")
                patterns.append((e.type, f"(= ({to_fp(e.args[0].type)} {name}) {operands[0]})"))
            text = OPERATORS[e.op].smt(e, *operands)
            if len(text) > _INLINE_LENGTH:
                lets.append(f"(let ((t{len(lets)} {text}))\n")
                text = f"t{len(lets) - 1}"
        terms[e] = text
    body = " ".join([terms[fact] for fact in facts] + [equation for _, equation in patterns]) or "true"
    declarations = "".join(
        f"(declare-const v{k} {_sort(v.type)})\n" for k, v in enumerate(variables) if k >= len(declared)
    )
    declarations += "".join(f"(declare-const b{k} {_sort(type)})\n" for k, (type, _) in enumerate(patterns))
    declarations += "".join(dict.fromkeys(_RECURSIVE.get(e.op, "") for e in terms if e.type.kind == "int"))
    return Script(
        f"{declarations}(assert\n{''.join(lets)}(and true {body}){')' * len(lets)})\n", tuple(variables)
    )


def read_value(text: str, type: Type) -> Any:
    """A value as a solver prints it. None for an irrational number."""
    if type.kind == "bool":
        return text == "true"
    if text.startswith("#"):
        bits = int("0" + text[1:], 0)
        return format_of(type).from_bits(bits) if type.is_float else type.wrap(bits)
    if "root-obj" in text:
        return None
    numerator, *denominator = map(Fraction, re.findall(r"[\d.]+", text))
    value = (-numerator if "-" in text else numerator) / (denominator[0] if denominator else 1)
    return value if type.kind == "real" else int(value)
