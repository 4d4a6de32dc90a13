import ast
import pickle
from pathlib import Path
from typing import get_args

import pytest

from ruleproof.ir.rule import ReadOptions
from ruleproof.readers.discovery import discover
from ruleproof.readers.patterns import terms
from ruleproof.readers.patterns.case import RuleCase
from ruleproof.readers.patterns.fingerprints import case_text
from ruleproof.readers.patterns.terms import ROOT, TRUE, Term, make
from ruleproof.verification.fingerprint import fingerprint


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (
            "rewrite(min(x, c0) + c1, min(x + c1, fold(c0 + c1)), c0 > 0 && !overflows(c0 + c1))",
            "a13791a5c7422106",
        ),
        ("rewrite(x * 1.5, x + x * 0.5, is_float(x))", "0f33f0b2b473f473"),
        ("rewrite(x < y, true, can_prove(x + 1 <= y, this) || is_const(y))", "ac3c9d201f7bb355"),
        ("rewrite(h_add(broadcast(x, c0), 1), x * c0)", "33edf48d4bf47bf9"),
        ("rewrite(max(x, c0), c0, is_max_value(c0))", "66f32dcc15607e57"),
        ("rewrite(saturating_add(x, 0), likely(x))", "7af4401df46d61ee"),
        ("rewrite(x + Overflow(), Overflow())", "08a47d449d766546"),
    ],
)
def test_a_fingerprint_is_the_one_that_baselines_hold(tmp_path, text, stored):
    path = tmp_path / "rules.txt"
    path.write_text(text)
    [rule] = [rule for unit in discover(path) for rule in unit.read(ReadOptions()).rules]
    assert fingerprint(rule) == fingerprint(pickle.loads(pickle.dumps(rule))) == stored


BYTE = Term("type", (), "u", 8)


@pytest.mark.parametrize(
    ("term", "stored"),
    [
        (ROOT, ("root",)),
        (Term("operand", number=0), ("operand", 0)),
        (Term("lit", number=-0.0), ("lit", -0.0)),
        (Term("maybe", name="a flag"), ("maybe",)),
        (Term("is", (BYTE,), ""), ("is", "", ("type", "u", 8))),
        (Term("code", (BYTE,), "i,u"), ("code", ("type", "u", 8), "i,u")),
        (Term("with kind", (BYTE,), "i"), ("with", "kind", ("type", "u", 8), "i")),
        (Term("with bits", (BYTE,), number=2.0), ("with", "bits", ("type", "u", 8), 2.0)),
        (make("with lanes", BYTE, TRUE), ("with", "lanes", ("type", "u", 8), ("lit", 1))),
        (Term("anything", (ROOT,), "elsewhere'"), ("anything", "elsewhere'", ("root",))),
    ],
)
def test_a_term_is_written_as_the_first_release_wrote_its_tuple(term, stored):
    assert case_text(RuleCase(term, TRUE, (term,), ())) == repr((stored, ("lit", 1), [repr(stored)]))


def test_each_operator_in_a_pattern_of_terms_exists():
    """mypy checks the operators that are built or compared, but not those of a class pattern."""
    sources = (ast.parse(path.read_text()) for path in Path(terms.__file__).parent.glob("*.py"))
    named = {
        part.value
        for source in sources
        for node in ast.walk(source)
        if isinstance(node, ast.MatchClass) and ast.unparse(node.cls) == "Term"
        for part in ast.walk(node.patterns[0])
        if isinstance(part, ast.Constant)
    }
    assert named and named <= set(get_args(terms.Op))
