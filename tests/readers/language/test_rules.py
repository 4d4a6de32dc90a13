"""The statements of a rule."""

import pytest

from ruleproof.ir.printer import show
from ruleproof.ir.types import scalar_type
from tests.support.reading import instances_of, rules_of

WHOLE = """
# Before.
rule whole   # Beside.
  target ptx
  waive "it is # wrong"
  for T in u8, i16
  for N in 2, 4
  var x: T
  const c: T
  let twice = x * N
  when c > 0
  when c < width(T)
  twice + c => x
  example i * 2 + 1 => i where i: u8 in [0, 9], j: int

# After.
rule next
  0 => 0
"""


def test_all_that_a_rule_holds():
    rule, following = rules_of(WHOLE)
    assert (rule.id, rule.file, rule.line, rule.last_line, following.line) == ("whole", "a.rules", 3, 14, 17)
    assert rule.text == "\n".join(WHOLE.splitlines()[2:14])
    assert (rule.target, rule.waiver, rule.constants) == ("ptx", "it is # wrong", {"c"})
    assert (following.target, following.waiver, following.examples) == (None, None, ())

    instances = rule.meaning.instances()
    assert [dict(i.bindings) for i in instances] == [{"T": t, "N": n} for t in ("u8", "i16") for n in (2, 4)]
    last = instances[-1]
    assert [show(e) for e in (last.lhs, last.rhs, *last.when)] == ["x * 4 + c", "x", "c > 0", "c < 16"]

    (example,) = rule.examples
    assert (example.line, show(example.given), show(example.expected)) == (14, "i * 2 + 1", "i")
    assert [tuple(map(show, range)) for range in example.ranges] == [("i", "0", "9")]


@pytest.mark.parametrize(
    "text",
    [
        "rule r\nvar x: int\nmin(x,   # why\n\n  1,\n) => x",
        "rule r\nvar x: int\nmin(x, 1)\n  # why\n\n  => x",
        "rule r\nvar x: int\nmin(x, 1) =>\n  x",
        "   rule r\nlet m =\n min(x, 1)\nm => x\n        var x: int",
    ],
)
def test_layout_does_not_change_the_meaning(text):
    (rule,) = rules_of(text)
    assert rule.meaning.instances() == instances_of("var x: int; min(x, 1) => x")


def test_a_file_may_hold_no_rule():
    assert rules_of("") == rules_of("# Nothing.\n\ndef f() -> int = 1") == []


def test_a_list_may_use_earlier_choices_and_named_lists():
    instances = instances_of(
        "for T in small, u32; for W in T, widen(T); var x: W; x => x",
        "types bytes = i8; types small = bytes, u16",
    )
    assert [str(instance.lhs.type) for instance in instances] == ["i8", "i16", "u16", "u32", "u32", "u64"]


def test_chosen_types_narrow_the_instances():
    text = "rule r\nfor T in u8, i32, i32[4]\nvar x: T\nx => x"
    for name, expected in [("i32", ["i32", "i32[4]"]), ("f32", [])]:
        (rule,) = rules_of(text, types=frozenset({scalar_type(name)}))
        assert [str(instance.lhs.type) for instance in rule.meaning.instances()] == expected


def test_a_lane_count_is_an_int_from_2_up():
    (instance,) = instances_of("lanes L; var v: int[L]; lane(v, L - 1) => L")
    assert instance.lane_symbols == ("L",)
    assert [show(condition) for condition in instance.when] == ["L >= 2"]


def test_a_left_side_of_literals_takes_the_type_of_the_right():
    (instance,) = instances_of("255 + 1 => minval(u8)")
    assert str(instance.lhs.type) == "u8"


@pytest.mark.parametrize("name", ["target", "example", "waive", "where", "types", "assume"])
def test_words_outside_the_core_are_free_as_names(name):
    for left in (name, f"{name} + 0"):
        (instance,) = instances_of(f"var {name}: int; {left} => {name}")
        assert (show(instance.lhs), show(instance.rhs)) == (left, name)


def test_the_cache_key_follows_the_meaning_alone():
    def key(text):
        return rules_of(text)[0].meaning.key()

    text = "def f(a: u8) -> u8 = a + 1\nrule r\nvar x: u8\nwhen x > 1\nf(x) => x"
    assert key(text) == key("# Moved.\n" + text.replace("rule r", "rule renamed"))
    edits = [
        ("a + 1", "a + 2"),
        ("u8", "i8"),
        ("x > 1", "x >= 1"),
        ("=> x", "=> -x"),
        ("def", 'assume "it"\ndef'),
    ]
    assert len({key(text), *(key(text.replace(*edit)) for edit in edits)}) == 1 + len(edits)
