"""Finds the conditions without which a proved rule is still proved."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ...compiler.admission import is_loadable
from ...ir.expr import Expr
from ...ir.rule import Instance, Instances, Meaning, Rule, Unsupported
from ...ir.source import Source, read_source
from ...prover.outcome import Verdict
from ...prover.result import Result
from ...readers.language.parser import parse
from ...readers.language.syntax import RuleSyntax
from ...readers.language.tokens import Token, tokenize
from ..evidence import Sampler
from ..parts import statement_at
from .finding import LintFinding, LintKind
from .overlaps import Prove

# Says that a `when` line decides where the rule pays, and not where it is right.
_KEEP = re.compile(r"#\s*keep\b")
_SAMPLES = 60

_File = tuple[Source, list[Token], dict[str, RuleSyntax]]


class _Conditions(NamedTuple):
    # The text and the line of each that may go, by its position among all of them.
    optional: Mapping[int, tuple[str, int | None]]
    without: Callable[[Sequence[int]], Meaning]


def needless(proved: Sequence[tuple[Rule, Result]], prove: Prove) -> Iterator[LintFinding]:
    """All that are named for one rule can go together."""
    read = cache(_read)
    waiting = []
    for rule, result in proved:
        if conditions := _written(rule, read) if is_loadable(rule) else _guards(rule):
            doubtful = [k for k in conditions.optional if not _is_seen_to_fail(conditions.without([k]))]
            waiting.append((rule, result, conditions, doubtful, list[int]()))
    while waiting := [entry for entry in waiting if entry[3]]:
        results = prove(
            [conditions.without([*gone, doubtful[-1]]) for _, _, conditions, doubtful, gone in waiting]
        )
        for (rule, before, conditions, doubtful, gone), after in zip(waiting, results, strict=True):
            position = doubtful.pop()
            if after.verdict == Verdict.PROVED and _rests_on_no_more(after, before):
                gone.append(position)
                text, line = conditions.optional[position]
                yield LintFinding(
                    LintKind.CONDITION, rule, f"the proof does not need `{text}`", condition=text, line=line
                )


def _rests_on_no_more(after: Result, before: Result) -> bool:
    return set(after.assumes) <= set(before.assumes) and len(after.hazards) <= len(before.hazards)


def _is_seen_to_fail(meaning: Meaning) -> bool:
    """Most conditions are needed, and the evaluator shows that far sooner than the prover."""
    try:
        instances = meaning.instances()
    except Unsupported:
        return True
    ends = dict.fromkeys([*instances[:1], *instances[-1:]])
    return any(not sample.right for instance in ends for sample in Sampler(0, instance).spread(_SAMPLES))


def _read(file: str) -> _File:
    source = read_source(Path(file))
    return source, tokenize(source), {syntax.name.text: syntax for syntax in parse(source).rules}


def _written(rule: Rule, read: Callable[[str], _File]) -> _Conditions:
    """Each operand of the `&&`s of each `when` line."""
    source, tokens, syntaxes = read(rule.file)
    lines = source.lines()
    statements = [_operands(statement_at(tokens, node.place)[1:]) for node in syntaxes[rule.id].when]
    optional: dict[int, tuple[str, int | None]] = {}
    for position, (statement, part) in enumerate((s, part) for s in statements for part in s):
        if not _KEEP.search(lines[statement[-1][-1].place.line - 1]):
            optional[position] = _text(part), part[0].place.line

    def reduced(instance: Instance, gone: Sequence[int]) -> Instance:
        implied = len(instance.lane_symbols)
        pairs = zip(instance.when[implied:], statements, strict=True)
        parts = [part for whole, statement in pairs for part in _split(whole, len(statement))]
        return instance._replace(
            when=(*instance.when[:implied], *(e for k, e in enumerate(parts) if k not in gone))
        )

    return _Conditions(
        optional, lambda gone: Instances(tuple(reduced(i, gone) for i in rule.meaning.instances()))
    )


def _operands(tokens: list[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    depth = 0
    whole = tokens
    # A condition of several lines stands in brackets.
    while whole[0].text == "(" and _closes_at_end(whole):
        whole = whole[1:-1]
    for token in whole:
        depth += (token.text in "([") - (token.text in ")]")
        if (depth, token.text) == (0, "||"):
            return [tokens]
        if (depth, token.text) == (0, "&&"):
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _closes_at_end(tokens: list[Token]) -> bool:
    depth = 0
    for token in tokens[:-1]:
        depth += (token.text == "(") - (token.text == ")")
        if not depth:
            return False
    return True


def _split(condition: Expr, count: int) -> list[Expr]:
    return [condition] if count == 1 else [*_split(condition.args[0], count - 1), condition.args[1]]


def _text(tokens: list[Token]) -> str:
    text = tokens[0].text
    for before, token in pairwise(tokens):
        touches = token.place[1:] == (before.place.line, before.place.column + len(before.text))
        text += token.text if touches else f" {token.text}"
    return text


def _guards(rule: Rule) -> _Conditions | None:
    if not (entry := rule.meaning.in_table()):
        return None
    optional = {k: (text, None) for k, text in enumerate(entry.own_guards(rule.text))}
    return _Conditions(optional, partial(entry.without, rule.text))
