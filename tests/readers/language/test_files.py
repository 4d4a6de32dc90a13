"""Encodings, and files that use each other."""

import pytest

from ruleproof.ir.source import InputError
from ruleproof.readers.language.files import shipped_module
from ruleproof.semantics.evaluate import evaluate
from ruleproof.support import shipped
from tests.support.files import write_files
from tests.support.reading import rules_in, rules_of

RULE = "# Größe\nrule größe\n\tvar é: u8\n\té + 0\n\t\t=> é\n"


@pytest.fixture
def read(tmp_path):
    """Writes the files, and reads the rules of `main`. A `_` in a name is a folder."""

    def write_and_read(**files):
        write_files(tmp_path, {f"{name.replace('_', '/')}.rules": text for name, text in files.items()})
        return rules_in(tmp_path / "main.rules")

    return write_and_read


def only_instance(rules):
    ((instance,),) = [rule.meaning.instances() for rule in rules]
    return instance


@pytest.mark.parametrize("text", [RULE, RULE.replace("\n", "\r\n"), "\ufeff" + RULE, RULE.rstrip()])
def test_line_ends_and_byte_order_mark(read, text):
    (rule,) = read(main=text)
    assert (rule.id, rule.line, rule.last_line) == ("größe", 2, 5)
    assert rule.text == RULE.partition("\n")[2].rstrip()
    assert rule.meaning == rules_of(RULE)[0].meaning


@pytest.mark.parametrize(
    "text", ["rule r\n# é".encode("latin-1"), RULE.encode("utf-16"), RULE.encode("utf-16-le")]
)
def test_other_encodings_are_refused(read, text):
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(main=text)


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        rules_in(tmp_path / "missing.rules")
    with pytest.raises(InputError, match="not a regular file"):
        rules_in(tmp_path)


def test_use_brings_in_definitions_and_no_rules(read):
    rules = read(
        main='use "sub/a.rules"\nuse "sub/b.rules"\nrule r\ntwo() + one() => 3',
        sub_a='use "b.rules"\ndef two() -> int = one() + one()\nrule other\n0 => 1',
        sub_b="def one() -> int = 1",
    )
    assert evaluate(only_instance(rules).lhs, {}) == 3


def test_a_used_definition_calls_what_its_own_file_sees(read):
    rules = read(
        main='use "a.rules"\ndef clz(x: u8) -> u8 = 77\nrule r\nzeros(1) + clz(1) => 0',
        a="def zeros(x: u8) -> u8 = clz(x)",
    )
    assert evaluate(only_instance(rules).lhs, {}) == 7 + 77


def test_a_proof_assumes_what_the_definitions_that_it_uses_do(read):
    files = {
        "a": 'assume "A is right"\ndef a() -> int = 1',
        "b": 'use "a.rules"\nassume "B is right"\ndef b() -> int = a()',
    }
    for call, assumes in [("1", set()), ("a()", {"A is right"}), ("b()", {"A is right", "B is right"})]:
        instance = only_instance(read(main=f'use "b.rules"\nrule r\n{call} => {call}', **files))
        assert sorted(instance.assumes) == sorted(assumes)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"main": 'use "main.rules"'}, r"main.rules:1:5: error: `use` cycle: main.rules -> main.rules\n"),
        (
            {"main": 'use "a.rules"', "a": 'use "b.rules"', "b": '\nuse "./a.rules"'},
            r"b.rules:2:5: error: `use` cycle: a.rules -> b.rules -> a.rules\n",
        ),
        ({"main": 'use "a.rules"', "a": "def f() -> u8 = 256"}, r"a.rules:1:17: error: 256 does not fit u8"),
        (
            {"main": 'use "a.rules"\ndef f() -> u8 = 1', "a": "def f() -> u8 = 1"},
            r"main.rules:2:5: error: `f` is already defined at .*a.rules:1:5",
        ),
        ({"main": "use nothing"}, "no shipped instruction set is called `nothing`"),
    ],
)
def test_bad_use(read, files, message):
    with pytest.raises(InputError, match=message):
        read(**files)


@pytest.mark.slow
def test_every_shipped_instruction_set_can_be_used_by_name():
    names = [path.stem for path in shipped.RULES.glob("isa/*.rules")]
    assert names
    for name in names:
        assert shipped_module(name).definitions
        assert len(rules_of(f"use {name}\nrule r\n0 => 0")) == 1
