"""Hand-written rewrites, and how a file becomes records."""

import json

import pytest

from ruleproof.adapters.halide_xtensa import units
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import InputError
from ruleproof.readers.sources import Listing
from tests.adapters.halide_xtensa.checkout import entry, read, results, write
from tests.support.command_line import ruleproof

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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("handwritten", "verdict"),
    [
        (gap("gap"), "proved"),
        (gap("unsigned_gap"), "refuted"),
        (gap("unsigned_gap", "op->args[0].type() == UInt(16, op->type.lanes())"), "proved"),
        (gap("gap", "op->type.bits() >= 16"), "unsupported"),
        (gap("gap", "op->type.bits() == 7"), "unsupported"),
        (gap("gap", "op->type.bits() == 16 && is_cheap(op)"), "proved"),
        (gap("unsigned_gap", "op->type.bits() == 16 && is_cheap(op)"), "unsupported"),
        (gap("gap", "op->type.bits() / (op->type.bits() - 8) == 2"), "unsupported"),
        (gap("unsigned_gap", "uint8_t(op->type.bits() * 16) == 0 && op->type.bits() < 32"), "refuted"),
        (doubling(1), "proved"),
        (doubling(2), "refuted"),
    ],
)
def test_a_handwritten_call(tmp_path, handwritten, verdict):
    assert [result.verdict for result in results(write(tmp_path, handwritten=handwritten))] == [verdict]


@pytest.mark.slow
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


def test_what_is_no_rule_is_listed_as_unread(tmp_path):
    def unread(body):
        methods = f"Expr visit(const Load *op) override {{ return {body}; }}"
        return read(write(tmp_path, RIGHT, methods=methods)).unread

    loads, tidier = unread("widen_load(op)")
    assert (loads.function, tidier.function) == ("Selector::visit(Load)", "Tidier")
    assert unread("widen_load( op /* the same */ )") == [loads, tidier]
    assert [
        each.digest == old.digest for each, old in zip(unread("f(op)"), (loads, tidier), strict=True)
    ] == [False, True]


def test_patterns_and_handwritten_rewrites_are_of_two_kinds(tmp_path):
    assert [rule.kind for rule in read(write(tmp_path, RIGHT, handwritten=gap("gap"))).rules] == [
        "code",
        "table",
    ]


@pytest.mark.parametrize(
    ("body", "verdicts"),
    [
        ("Expr e = IRGraphMutator::visit(op); return e;", []),
        ("return same(op);", []),
        ("Expr e = op; Expr &alias = e; alias = op->a; return e;", ["unsupported"]),
        ("Expr e = IRGraphMutator::visit(op); tidy(e); return e;", ["unsupported"]),
    ],
)
def test_a_return_is_a_rewrite_unless_it_gives_the_node_itself(tmp_path, body, verdicts):
    methods = f"Expr same(const Expr &e) {{ return e; }} Expr visit(const Mod *op) override {{ {body} }}"
    assert [result.verdict for result in results(write(tmp_path, methods=methods))] == verdicts


def test_a_rewrite_through_a_reference(tmp_path):
    handwritten = "if (op->is_intrinsic(Call::halving_add)) { Expr e = op; shorten(e); return e; }"
    helper = "void shorten(Expr &e) { e = e.as<Call>()->args[0]; }"
    assert [
        result.verdict for result in results(write(tmp_path, handwritten=handwritten, methods=helper))
    ] == ["refuted"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "verdicts"),
    [
        ("(op, table, this)", "(op->args[0], table, this)", ["unsupported", "unsupported"]),
        ("return chosen;", "adjust(chosen); return chosen;", ["proved", "unsupported"]),
        ("if (op->type.is_vector())", "table.push_back(more()); if (true)", ["proved", "unsupported"]),
        ("(op, table, this)", "(op, other_table(), this)", ["unsupported", "unsupported"]),
        ("if (op->type.is_vector())", "table[0].flags = 2; if (true)", ["proved", "unsupported"]),
        ("class Tidier", "void set_up() { wild_u16x = wild_i16x; } class Tidier", ["unsupported"]),
        ("return IRGraphMutator::visit(op);", "RETURN_LOWERED(op);", ["proved", "unsupported"]),
        (
            "return IRGraphMutator::visit(op)",
            "return IRGraphMutator::visit(op->args[0])",
            ["proved", "unsupported"],
        ),
    ],
)
def test_a_table_that_is_used_in_another_way_does_not_pass(tmp_path, old, new, verdicts):
    path = write(tmp_path, RIGHT)
    path.write_text(path.read_text().replace(old, new))
    assert [result.verdict for result in results(path)] == verdicts


@pytest.mark.slow
def test_a_table_is_built_by_the_code_ahead_of_it(tmp_path):
    pattern = entry("mean", "halving_add(operand, operand)")
    code = (
        "Expr operand = wild_u16x; auto change = [{}]() mutable {{ operand = wild_i16x; }}; change();".format
    )
    found = [results(write(tmp_path, pattern, handwritten=code(capture)))[0] for capture in "=&"]
    assert [result.verdict for result in found] == ["proved", "refuted"]


@pytest.mark.slow
def test_patterns_from_macros_and_included_files(tmp_path):
    both = RIGHT.strip() + WRONG.strip()
    path = write(tmp_path, f'#define BOTH {both}\nBOTH\n#include "more.inc"\n')
    (tmp_path / "more.inc").write_text("\n" + entry("minus", "wild_i16x + wild_i16x"))
    assert [result.verdict for result in results(path)] == ["proved", "refuted", "refuted"]
    assert read(path).rules[-1].id == "more.inc:2"
    assert tmp_path / "more.inc" in units(Listing(path, [path]))[0].inputs


def test_the_patterns_are_found_in_a_file_of_any_name(tmp_path):
    path = write(tmp_path, WRONG).rename(tmp_path / "VisionSelect.cc")
    (unit,) = units(Listing(tmp_path, sorted(tmp_path.iterdir())))
    assert [rule.file for rule in unit.read(ReadOptions()).rules] == [str(path)]


@pytest.mark.parametrize(
    "name", ["XtensaOptimize.cpp", "CodeGen_Xtensa.cpp", "CodeGen_Xtensa_vectors.template.cpp"]
)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda text: text.encode("utf-16"), "not UTF-8"), (lambda text: f"{{{text}".encode(), "never closed")],
)
def test_a_file_that_cannot_be_parsed_is_an_error(tmp_path, name, spoil, message):
    path = write(tmp_path, RIGHT)
    (tmp_path / name).write_bytes(spoil((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=rf"{name}:\d.*{message}"):
        read(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "changes"),
    [
        ("XtensaOptimize.cpp", "i48(wild_i16x)", "i48(\n/* the same */ wild_i16x )", False),
        ("XtensaOptimize.cpp", "halving_add(wild_u16x", "halving_sub(wild_u16x", False),
        ("XtensaOptimize.cpp", "cast(Int(48,", "cast(UInt(48,", True),
        ("XtensaOptimize.cpp", "is_vector()", "is_scalar()", True),
        ("CodeGen_Xtensa.cpp", "IVP_SUBNX16", "IVP_ADDNX16", False),
        ("CodeGen_Xtensa.cpp", '<< ")";', '<< ") + 1";', True),
        ("CodeGen_Xtensa_vectors.template.cpp", "running = start", "running = 0", False),
        ("CodeGen_Xtensa_vectors.template.cpp", "IVP_FROB(v)", "IVP_FROB(-v)", True),
    ],
)
def test_an_unsupported_rule_is_known_by_the_code_that_decides_it(tmp_path, name, old, new, changes):
    definitions = (
        "sums inner(shorts v) { return IVP_FROB(v); } sums halide_xtensa_f(shorts v) { return inner(v); }"
    )
    path = write(tmp_path, entry("f", "i48(wild_i16x)") + RIGHT, definitions)
    before, text = read(path).rules[0].meaning.code, (tmp_path / name).read_text()
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new))
    assert (read(path).rules[0].meaning.code != before) == changes


@pytest.mark.slow
def test_dead_patterns_are_no_rules_and_conditional_ones_are(tmp_path):
    text = f"// {WRONG}/* {WRONG} */\n#if 0\n{WRONG}#endif\n#ifdef FAST\n{RIGHT}#else\n{WRONG}#endif\n"
    assert [result.verdict for result in results(write(tmp_path, text))] == ["proved", "refuted"]


def test_patterns_on_one_line_get_numbers(tmp_path):
    first, second = read(write(tmp_path, RIGHT.strip() + WRONG)).rules
    assert (first.id, second.id) == tuple(f"XtensaOptimize.cpp:{first.line}#{k}" for k in (1, 2))


def test_a_table_that_cannot_be_read_is_an_error(tmp_path):
    path = write(tmp_path, RIGHT)
    path.write_text("\nstd::vector<Pattern> shared = {};" + path.read_text())
    with pytest.raises(InputError, match=r"XtensaOptimize\.cpp:2:\d+: error: cannot read the table `shared`"):
        read(path)


def verify(path):
    result = ruleproof("verify", path, "--format", "json", "--jobs", 1)
    return result.exit_code, [(rule["line"], rule["verdict"]) for rule in json.loads(result.stdout)["rules"]]


@pytest.mark.slow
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
