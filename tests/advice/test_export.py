import json
from pathlib import Path

import pytest

from tests.support.command_line import ruleproof

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]


MIXED = """
    rule nested; var x: int; const c, d: int; when c > 0 && d > 0
      floordiv(floordiv(x, c), d) => floordiv(x, c * d)
    rule below; var x, y: int; when 0 <= x && x < y; floormod(x, y) => x
    rule cancel; for T in int, u8, i16, i48; var a, b: T; a + b - b => a
    rule nothing; var x: u8; x - x => 0
    rule always; var x, y: int; min(x, y) <= x => true
    rule choose; var p, q: u8; var a: int; select(p > q, a, a) => a
    rule twice; var a: bool; a && a => a
    rule shift; lanes L; var x, y, s: int; ramp(x, s, L) + broadcast(y, L) => ramp(x + y, s, L)
    rule four; var x, y: int; broadcast(x, 4) + broadcast(y, 4) => broadcast(x + y, 4)
    rule unit; lanes L; var x: int; ramp(x, 1, L) - broadcast(x, L) => ramp(0, 1, L)
    def double(x: int) -> int = x + x
    rule defined; var x: int; double(x) => x * 2
"""


@pytest.mark.parametrize("compiler", ["tvm", "halide"])
def test_the_output_is_proved_again(rules, compiler):
    result = ruleproof("export", rules(MIXED), "--as", compiler, "--accept", "overflow")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "// cancel is left out at T = i48" in result.stdout
    Path("out.cpp").write_text(result.stdout)
    verdicts = json.loads(ruleproof("verify", "out.cpp", "--format", "json", "--jobs", 1).stdout)["rules"]
    # TVM wraps the product of the two divisors.
    first = "conditional" if compiler == "tvm" else "proved"
    assert [rule["verdict"] for rule in verdicts] == [first, *["proved"] * 10]


@pytest.mark.parametrize(
    ("compiler", "rule", "text"),
    [
        (
            "halide",
            "var x: u8; const c, d: u8; d + (c + x) => x + (c + d)",
            "rewrite(x + c1 + c0, x + fold(c1 + c0), is_uint(x, 8))",
        ),
        ("halide", "var x, y: u8; x > y => !(x <= y)", "rewrite(y < x, !(x <= y), is_uint(x, 8))"),
        (
            "halide",
            "var x, y, z: u8; x + y + z * z => z * z + x + y",
            "rewrite(z * z + (x + y), z * z + x + y,",
        ),
        (
            "tvm",
            "var x: int; const c: int; when floormod(8, c) == 0; floormod(x * 8, c) => 0",
            "c1.Eval()->value != 0 && 8 % c1.Eval()->value == 0",
        ),
        ("tvm", "var x, y: int; x - (y - x) => x * 2 - y", "(x - (y - x),"),
    ],
)
def test_the_text_suits_the_compiler(rules, compiler, rule, text):
    assert text in ruleproof("export", rules(f"rule r; {rule}"), "--as", compiler).stdout


@pytest.mark.parametrize(
    ("compiler", "rule", "reason"),
    [
        ("tvm", "var x: i8; x + 1 > x => true", "it is refuted, not proved"),
        ("halide", "var x, y: int; floordiv(x * y, y) => x", "in Halide's arithmetic it is refuted"),
        ("halide", "var x: int; truncdiv(truncdiv(x, 2), 2) => truncdiv(x, 4)", "Halide's rounding"),
        ("tvm", "var x: int; const c: int; eucmod(eucmod(x, c), c) => eucmod(x, c)", "TVM's rounding"),
        ("tvm", "var x: i32; x * 65536 * 65536 => 0", "relies on wrapping"),
        ("halide", "var x, y: f16; min(x, y) => min(y, x)", "NaN"),
        ("halide", "var x: f16; x - 0.0 => x", "-0.0"),
        ("halide", "var x, y: int; x < y => x - y < 0", "it needs --accept overflow"),
        ("tvm", "var x: u8; x & x => x", "have no `_ & _`"),
        ("tvm", "var x: u24; x - x => 0", "no such type"),
        ("tvm", "var x: u8; const c: u8; when c + 1 == 0; x * c => -x", "where u8 would wrap"),
        ("tvm", "target ptx; var x: u8; x - x => 0", "selects an instruction"),
    ],
)
def test_a_change_of_meaning_is_refused(rules, compiler, rule, reason):
    result = ruleproof("export", rules(f"rule r; {rule}"), "--as", compiler)
    assert (result.exit_code, result.stdout) == (1, "")
    assert reason in result.stderr
