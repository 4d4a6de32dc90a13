"""Asks Z3 directly, so that a test of a meaning or a pass does not rest on the prover."""

from functools import cache

import z3

from ruleproof.ir.expr import all_of, apply, literal, negation
from ruleproof.ir.printer import show
from ruleproof.semantics.smtlib import script

_context = cache(z3.Context)


def run(commands):
    return z3.Z3_eval_smtlib2_string(_context().ref(), f"(push){commands}(pop)").strip()


def satisfiable(facts, check="(check-sat)"):
    answer = run(script(facts).text + check)
    assert answer in ("sat", "unsat")
    return answer == "sat"


def equals(e, value):
    return apply("same", e, literal(value, e.type))


def false_claims(claims):
    """The claims that Z3 can break, as text. One query serves when there are none."""
    if not satisfiable([negation(all_of(claims))]):
        return []
    return [show(claim) for claim in claims if satisfiable([negation(claim)])]
