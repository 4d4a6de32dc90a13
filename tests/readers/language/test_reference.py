"""docs/language.md says what the language does."""

import re

import pytest

from ruleproof.ir.expr import MAX_DEPTH
from ruleproof.ir.source import MAX_FILE_BYTES, InputError
from ruleproof.ir.types import MAX_LANES
from ruleproof.prover.prove import prove
from ruleproof.readers.language.expressions import MAX_EXPANSION
from ruleproof.readers.language.files import MAX_USE_DEPTH
from ruleproof.readers.language.functions import FUNCTIONS
from ruleproof.readers.language.parser import MAX_INSTANCES
from ruleproof.readers.language.rules import MAX_TOTAL_EXPANSION
from ruleproof.readers.language.scope import TYPE_FUNCTIONS
from ruleproof.readers.language.tokens import MAX_NUMBER_LENGTH
from ruleproof.semantics.bits import LONGEST_SHIFT
from tests.support.files import REPOSITORY
from tests.support.reading import rules_of

PAGE = (REPOSITORY / "docs" / "language.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```rules\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: re.search(r"rule (\w+)", block)[1])
def test_each_rule_gets_the_verdict_beside_its_name(block):
    verdicts = {rule.id: prove(rule.meaning.instances()).verdict for rule in rules_of(block)}
    assert verdicts == dict(re.findall(r"rule (\w+) +# (\w+)", block))


def test_the_error_is_shown_as_it_is_printed():
    with pytest.raises(InputError) as caught:
        rules_of("rule r\nvar x: i8\nx / 2 => 0")
    assert f"```text\n{caught.value}\n```" in PAGE


def test_every_function_is_listed():
    names = [name for name in (*FUNCTIONS, *TYPE_FUNCTIONS) if name.isidentifier()]
    assert [name for name in names if f"`{name}(" not in PAGE] == []


def test_the_limits():
    listed = re.findall(r"\| ([\d,]+) \|\n", PAGE.partition("| Limit |")[2])
    assert [int(number.replace(",", "")) for number in listed] == [
        MAX_FILE_BYTES // 2**20,
        MAX_DEPTH,
        MAX_INSTANCES,
        MAX_EXPANSION,
        MAX_TOTAL_EXPANSION,
        MAX_LANES,
        LONGEST_SHIFT,
        MAX_NUMBER_LENGTH,
        MAX_USE_DEPTH,
    ]
