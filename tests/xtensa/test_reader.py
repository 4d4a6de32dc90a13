"""Hand-written rewrites, and how a file becomes records."""

import json

import pytest
from click.testing import CliRunner

from tests.xtensa.checkout import entry, read, results, write
from verifier.commands import main
from verifier.ir.source import InputError

RIGHT = entry("mean", "halving_add(wild_u16x, wild_u16x)")
WRONG = entry("mean", "halving_add(wild_i16x, wild_i16x)")


def gap(intrinsic, condition="op->type.bits() == 16"):
    return f"""if (op->is_intrinsic(Call::absd) && {condition}) {{
        return Call::make(op->type, "halide_xtensa_{intrinsic}", op->args, Call::PureExtern);
    }}"""


def doubling(count):
    return f"""if (op->is_intrinsic(Call::shift_left)) {{
        const uint64_t *count = as_const_uint(op->args[1]);
        if (count && *count == {count}) {{
            return mutate(op->args[0] + op->args[0]);
        }}
    }}"""


@pytest.mark.parametrize(
    ("handwritten", "verdict"),
    [
        (gap("gap"), "proved"),
        (gap("unsigned_gap"), "refuted"),
        (gap("unsigned_gap", "op->args[0].type() == UInt(16, op->type.lanes())"), "proved"),
        (gap("gap", "op->type.bits() >= 16"), "unsupported"),
        (gap("gap", "op->type.bits() == 7"), "unsupported"),
        (gap("gap", "is_cheap(op)"), "unsupported"),
        (doubling(1), "proved"),
        (doubling(2), "refuted"),
    ],
)
def test_a_handwritten_call(tmp_path, handwritten, verdict):
    assert [result.verdict for result in results(write(tmp_path, handwritten=handwritten))] == [verdict]


@pytest.mark.parametrize(("alignment", "verdict"), [(32, "proved"), (30, "refuted")])
def test_a_handwritten_shuffle(tmp_path, alignment, verdict):
    visitor = f"""Expr visit(const Shuffle *op) override {{
        if (op->type == UInt(8, 4) && op->is_slice() && op->slice_begin() % {alignment} == 0) {{
            int word = op->slice_begin() / 4;
            return Call::make(op->type, "halide_xtensa_word", {{op->vectors[0], word}}, Call::PureExtern);
        }}
        return op;
    }}"""
    assert [result.verdict for result in results(write(tmp_path, methods=visitor))] == [verdict]


def test_a_rewrite_of_another_kind_is_unsupported(tmp_path):
    (result,) = results(write(tmp_path, methods="Expr visit(const Mod *op) override { return op->a; }"))
    assert (result.verdict, result.reason) == ("unsupported", "cannot read a hand-written rewrite of Mod")


def test_what_is_no_rule_is_noted(tmp_path):
    methods = "Expr visit(const Load *op) override { return widen_load(op); }"
    path = write(tmp_path, RIGHT, methods=methods)
    line = next(k for k, text in enumerate(path.read_text().split("\n"), 1) if "widen_load" in text)
    loads, passes = read(path).notes
    assert loads.endswith(f"lines {line}")
    assert passes.endswith("Tidier")


def test_dead_patterns_are_no_rules_and_conditional_ones_are(tmp_path):
    text = f"// {WRONG}/* {WRONG} */\n#if 0\n{WRONG}#endif\n#ifdef FAST\n{RIGHT}#else\n{WRONG}#endif\n"
    assert [result.verdict for result in results(write(tmp_path, text))] == ["proved", "refuted"]


def test_patterns_on_one_line_get_numbers(tmp_path):
    first, second = read(write(tmp_path, RIGHT.strip() + WRONG)).rules
    assert (first.id, second.id) == tuple(f"XtensaOptimize.cpp:{first.line}#{k}" for k in (1, 2))


def test_a_table_that_cannot_be_read_is_an_error(tmp_path):
    path = write(tmp_path, RIGHT)
    path.write_text("\nstd::vector<Pattern> shared = {};" + path.read_text())
    with pytest.raises(InputError, match=r"XtensaOptimize\.cpp:2: cannot read the table `shared`"):
        read(path)


def verify(path):
    result = CliRunner().invoke(main, ["verify", str(path), "--format", "json", "--jobs", "1"])
    return result.exit_code, [(rule["line"], rule["verdict"]) for rule in json.loads(result.stdout)["rules"]]


def test_a_checkout_with_windows_line_ends_and_a_changed_definition(tmp_path):
    path = write(tmp_path / "my halide é" / "src", RIGHT + WRONG)
    line = read(path).rules[0].line
    assert "wild_u16x, wild_u16x" in path.read_text().split("\n")[line - 1]
    for file in path.parent.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert verify(tmp_path) == (1, [(line, "proved"), (line + 1, "refuted")])

    generator = path.with_name("CodeGen_Xtensa.cpp")
    generator.write_bytes(generator.read_bytes().replace(b"IVP_AVGUNX16", b"IVP_AVGNX16"))
    assert verify(path) == (1, [(line, "refuted"), (line + 1, "proved")])
