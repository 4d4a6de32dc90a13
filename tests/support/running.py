"""Runs the command line, and the simplifier, in this process."""

from click.testing import CliRunner

from ruleproof.commands import main
from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from ruleproof.compiler.text import full_text


def ruleproof(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rule_file(folder, text, name="my.rules"):
    """In `text`, `;` ends a line."""
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.replace(";", "\n"))
    return path


def simplified(text, variables, rules=None):
    rules = rules or load()
    return full_text(
        simplify(parse_program(text, [variables] if variables else [], rules.module), rules).program.expr
    )
