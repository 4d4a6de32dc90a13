"""Bad input is refused with its place, its source line and a way to mend it."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from ruleproof.ir.source import InputError
from ruleproof.support import shipped
from tests.support.reading import rules_of

HERE = Path(__file__).parent
# Each paragraph is a file, a line `---`, and the whole text of the error.
CASES = [case.strip().split("\n---\n") for case in (HERE / "errors.txt").read_text().split("\n\n")]


@pytest.mark.parametrize(("text", "expected"), CASES, ids=[text.splitlines()[-1] for text, _ in CASES])
def test_error_text(text, expected):
    with pytest.raises(InputError) as caught:
        rules_of(text)
    assert str(caught.value) == expected


def test_the_caret_stays_under_its_column_after_tabs_and_accents():
    with pytest.raises(InputError) as caught:
        rules_of("rule r\n\tvar é: int\n\té +\ty => 0")
    assert caught.value.place.excerpt() == "  3 | \té +\ty => 0\n    | \t   \t^"


def test_a_long_line_is_shown_around_the_error():
    with pytest.raises(InputError) as caught:
        rules_of("rule r\n1" + " " * 5000 + "+ y => 0")
    line, caret = caught.value.place.excerpt().split("\n")
    assert len(line) < 400
    assert line[caret.index("^")] == "y"


def damaged(generator, text, words):
    tokens = re.findall(r"\w+|\s+|=>|.", text)
    for _ in range(generator.choice((1, 1, 1, 2, 5))):
        start = generator.randrange(len(tokens) + 1)
        inserted = generator.choices(words, k=generator.choice((0, 1, 1, 1, 3)))
        tokens[start : start + generator.choice((0, 1, 1, 4))] = inserted
    return "".join(tokens)


def outcomes_of_damage(seed, count):
    generator, outcomes = random.Random(seed), Counter()
    files = [HERE.parents[1] / "cases" / "right.rules", shipped.RULES / "vectors.rules"]
    texts = [text for text, _ in CASES]
    texts += [
        f"types integers = int, u8\n{text}" for file in files for text in file.read_text().split("\n\n")
    ]
    words = sorted({word for text in texts for word in re.findall(r"\w+|=>|.", text)})
    words += [*"\n\r\t\0\f\u2028é٣²", "1e999", "0x", "-0", "9" * 300, "nan", "slice", "interleave", "shuffle"]
    for _ in range(count):
        text = damaged(generator, generator.choice(texts), words)
        try:
            outcomes["read"] += bool(rules_of(text))
        except InputError as error:
            assert str(error).startswith(f"a.rules:{error.place.line}:{error.place.column}: error: "), text
            outcomes["refused"] += 1
    return outcomes


@pytest.mark.slow
def test_any_text_gives_rules_or_an_input_error():
    outcomes = outcomes_of_damage(seed=0, count=8000)
    assert min(outcomes["read"], outcomes["refused"]) > 100
