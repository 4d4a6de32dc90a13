"""Digests of what a rule says. Baselines store them, so a change here makes every known fault new."""

import json
import re
from collections.abc import Iterable

from ..adapters.llvm.meaning import Patterns
from ..ir.expr import Expr, conjuncts
from ..ir.rule import Instance, Instances, Rule, Unreadable
from ..readers.patterns.case import Case
from ..readers.patterns.recipe import Recipe
from ..readers.patterns.stored_text import stored_text
from ..readers.patterns.terms import MAYBE, as_written, make
from ..support.store import digest

_LENGTH = 16
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# A rule in a chain of `||` shares its lines with the pieces of the `if` around it.
_SURROUNDINGS = re.compile(r"^(?:[}(|&]|else|if)+|[(){|&;]+$")


def short_digest(parts: Iterable[str]) -> str:
    return digest(*sorted(set(parts)))[:_LENGTH]


def fingerprint(rule: Rule) -> str:
    """Leaves out the rule's name, place and layout, its variables' names, and the rules before it.

    The rule must have been read without --types if its meaning is a list of instances.
    """
    meaning = rule.meaning
    if isinstance(meaning, Instances):
        return short_digest(instance_digest(instance, rule.constants) for instance in meaning.listed)
    if isinstance(meaning, Recipe):
        return short_digest(map(stored_text, _rewrites(meaning)))
    if isinstance(meaning, Patterns):
        # Both sides and the conditions, without the layout of the C++ in them.
        sides = (json.dumps(json.loads(text)[:3]) for text in meaning.texts)
        return short_digest(re.sub(r"\s|\\[nt]", "", text) for text in sides)
    code = [meaning.code] if isinstance(meaning, Unreadable) and meaning.code else []
    return short_digest([bare_text(rule.text, is_cpp=True), *code])


def former(rule: Rule) -> str | None:
    """The fingerprint under which a baseline of 0.1.0 knows the rule, if it had another."""
    meaning = rule.meaning
    cases = _rewrites(meaning) if isinstance(meaning, Recipe) else []
    if any(case.code for case in cases) or (isinstance(meaning, Unreadable) and meaning.code):
        return short_digest([bare_text(rule.text, is_cpp=True)])
    if not cases:
        return None
    older = short_digest(stored_text(_as_first_released(case)) for case in cases)
    return None if older == fingerprint(rule) else older


def _as_first_released(case: Case) -> Case:
    """It had a guard for the `case` of a reduction, and two negations in the `else` of `if (!flag)`."""
    guards = [
        make("not", make("not", MAYBE)) if as_written(guard) == MAYBE else guard for guard in case.guards
    ]
    return case._replace(guards=(*guards, *[make("or", MAYBE)] * (case.lhs.op == "reduce")))


def _rewrites(recipe: Recipe) -> list[Case]:
    return [case for case in recipe.cases if not (case.fault or case.is_borrowed)] or list(recipe.cases)


def bare_text(text: str, is_cpp: bool) -> str:
    """Source text without its comments and layout."""
    if not is_cpp:
        return re.sub(r"#.*|\s", "", text)
    return _SURROUNDINGS.sub("", "".join(_COMMENT.sub("", text).split()))


def instance_digest(instance: Instance, constants: frozenset[str]) -> str:
    numbers: dict[str, int] = {}
    digests: dict[Expr, str] = {}

    def number(name: str) -> int:
        return numbers.setdefault(name, len(numbers))

    def visit(e: Expr) -> str:
        if e.op == "call":
            return visit(e.args[0])
        if e not in digests:
            lanes = e.type.lanes and (e.type.lanes.factor, sorted(map(number, e.type.lanes.symbols)))
            value = (number(e.value), e.value in constants) if e.op == "var" else e.value
            digests[e] = digest(f"{e.op} {e.type.element} {lanes} {value}", *map(visit, e.args))
        return digests[e]

    sides = visit(instance.lhs), visit(instance.rhs)
    return digest(*sides, *sorted({visit(part) for c in instance.when for part in conjuncts(c)}))
