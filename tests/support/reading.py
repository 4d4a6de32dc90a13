"""Reads rules and expressions from text."""

from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import Source, read_source
from ruleproof.readers.language.files import read_rules
from ruleproof.semantics.evaluate import evaluate


def rules_in(path):
    return read_rules(read_source(path), ReadOptions()).rules


def rules_of(text, **options):
    return read_rules(Source("a.rules", text), ReadOptions(**options)).rules


def instances_of(body, definitions=""):
    """The instances of a rule given without its first line. In both texts `;` ends a line."""
    (rule,) = rules_of(f"{definitions}\nrule r\n{body}".replace(";", "\n"))
    return rule.meaning.instances()


def expression(text, definitions="", **types):
    """The keywords give the types of the variables, which `text` need not all use."""
    where = ", ".join(f"{name}: {type}" for name, type in types.items())
    example = f"example {text} => {text} {where and 'where'} {where}"
    (rule,) = rules_of(f"{definitions}\nrule r\n0 => 0\n{example}".replace(";", "\n"))
    return rule.examples[0].given


def value_of(text, definitions=""):
    return evaluate(expression(text, definitions), {})
