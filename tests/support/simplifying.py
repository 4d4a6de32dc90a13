"""Loads rules, and simplifies with them."""

from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from ruleproof.compiler.text import full_text
from tests.support.files import rule_file


def alone(folder, text, **options):
    """The rules of `text`, without the shipped ones."""
    return load([rule_file(folder, text)], shipped=False, **options)


def simplified(text, variables, rules=None):
    rules = rules or load()
    return full_text(
        simplify(parse_program(text, [variables] if variables else [], rules.module), rules).program.expr
    )
