"""The LLVM front end, on a small target of our own."""

import re
import shutil
from pathlib import Path

import pytest

from ruleproof.adapters.llvm.programs import TBLGEN
from ruleproof.ir.rule import ReadOptions
from ruleproof.ir.source import InputError
from ruleproof.ir.types import scalar_type
from ruleproof.prover.result import decide
from ruleproof.readers.discovery import discover

CHECKOUT = Path(__file__).parent / "checkout"
TARGET = Path("llvm/lib/Target/NVPTX")
EXPECTED = {
    (path.name, number): match.groups("")
    for path in sorted((CHECKOUT / TARGET).glob("*.td"))
    for number, line in enumerate(path.read_text().split("\n"), 1)
    if (match := re.search(r"// (proved|refuted|vacuous|unsupported)(?:: (.*))?$", line))
}


@pytest.fixture(scope="module", autouse=True)
def tblgen(toolchain):
    return toolchain(TBLGEN.find(), TBLGEN.package)


def read(path, **options):
    (unit,) = discover(path)
    return unit.read(ReadOptions(**options))


def site(rule):
    return Path(rule.file).name, rule.line


def summary(reading):
    return [(rule.id, rule.line, rule.last_line, rule.meaning.key()) for rule in reading.rules]


@pytest.fixture(scope="module")
def reading(tblgen):
    return read(CHECKOUT, use_cache=False, programs=(("llvm", tblgen),))


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(CHECKOUT, tmp_path / "-dépôt $(x); 2")


def find(reading, text):
    return next(rule for rule in reading.rules if text in rule.text)


@pytest.mark.slow
@pytest.mark.parametrize("place", EXPECTED, ids=lambda place: f"{place[0]}:{place[1]}")
def test_verdict(reading, place):
    verdict, named = EXPECTED[place]
    results = [decide(rule.meaning, 20) for rule in reading.rules if site(rule) == place]
    assert {result.verdict for result in results} == {verdict}
    assert all(named in result.reason for result in results)


def test_every_pattern_is_a_rule_or_is_counted(reading):
    assert set(map(site, reading.rules)) == set(EXPECTED)
    assert sorted(reading.notes) == [
        "NVPTX patterns out of scope, approximate float maths: 2",
        "NVPTX patterns out of scope, memory, addresses and control flow: 1",
        "NVPTX patterns out of scope, textures, warps and machine state: 1",
        "NVPTX patterns that crash LLVM's printer, reported with another of their def: 1",
    ]


def test_a_def_in_a_multiclass_gives_a_rule_for_each_defm(reading):
    assert [(rule.id, rule.line, rule.last_line) for rule in reading.rules[:4]] == [
        ("NVPTXInstrInfo.td:2#ADDrr", 2, 2),
        ("NVPTXInstrInfo.td:2#DIVrr", 2, 2),
        ("NVPTXInstrInfo.td:3#ADDri", 3, 5),
        ("NVPTXInstrInfo.td:3#DIVri", 3, 5),
    ]


def test_comparing_whole_registers_goes_wrong_above_the_byte(reading):
    found = decide(find(reading, "(SETP Int32Regs:$a").meaning, 20).counterexample
    a, b = (found["values"][name] for name in "ab")
    byte, word = scalar_type("i8").wrap, scalar_type("i32").wrap
    assert (found["lhs"], found["rhs"]) == (byte(a) > byte(b), word(a) > word(b))


def test_a_counterexample_names_the_choices(reading):
    assert decide(find(reading, "(addc i32:$a, i32:$b)) => add.s32").meaning, 20).counterexample["with"] == {
        "result": "carry"
    }
    assert decide(find(reading, "cond:$cc) => (SETP_U").meaning, 20).counterexample["with"] == {"cc": "SETGT"}


def test_assumptions_are_listed(reading):
    assert "mul.hi.u32" in decide(find(reading, "(MUL_HI $a, $b)").meaning, 20).assumes[0]
    assert "unspecified" in decide(find(reading, "(bfe i32:$a").meaning, 20).assumes[0]
    assert decide(reading.rules[0].meaning, 20).assumes == ()


def test_types_narrow_the_patterns():
    rules = read(CHECKOUT, types=frozenset({scalar_type("i64")})).rules[:4]
    assert [bool(rule.meaning.instances()) for rule in rules] == [False, False, True, True]


def test_one_file_gives_its_own_patterns(reading):
    found = read(CHECKOUT / TARGET / "NVPTXIntrinsics.td")
    assert set(map(site, found.rules)) == {place for place in EXPECTED if place[0] == "NVPTXIntrinsics.td"}
    assert len(found.notes) == 1
    assert summary(read(CHECKOUT / TARGET / "NVPTX.td")) == summary(reading)


def test_line_ends_marks_and_odd_paths_change_nothing(reading, copy, monkeypatch):
    for path in copy.rglob("*.td"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert summary(read(copy)) == summary(reading)
    monkeypatch.chdir(copy / TARGET)
    assert summary(read(Path("."), use_cache=False)) == summary(reading)


def test_tblgen_runs_again_only_when_a_file_changes(copy, tmp_path, tblgen):
    runs, wrapper = tmp_path / "runs", tmp_path / "counting tblgen"
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = --version ] || echo >> "{runs}"\nexec "{tblgen}" "$@"\n')
    wrapper.chmod(0o755)
    first = read(copy, programs=(("llvm", str(wrapper)),))
    assert summary(read(copy, programs=(("llvm", str(wrapper)),))) == summary(first)
    assert runs.read_text() == "\n"
    included = copy / "llvm/include/llvm/Target/Target.td"
    assert included in discover(copy)[0].inputs
    included.write_text(included.read_text().replace("ISD::SDIV", "ISD::UDIV"))
    assert (
        decide(find(read(copy, programs=(("llvm", str(wrapper)),)), "div.u16").meaning, 20).verdict
        == "proved"
    )


def test_an_error_of_tblgen_points_at_the_source(copy):
    path = copy / TARGET / "NVPTXIntrinsics.td"
    path.write_text("\ndef : Pat<(nonsense i32:$a), (ROTATE $a, $a)>;\n")
    with pytest.raises(InputError, match="nonsense") as caught:
        read(copy)
    assert str(caught.value.place) == f"{path}:2:12"


@pytest.mark.parametrize("missing", ["llvm/include/llvm/Target/Target.td", TARGET / "NVPTX.td"], ids=str)
def test_a_checkout_that_lacks_a_file(copy, missing):
    (copy / missing).unlink()
    with pytest.raises(InputError, match=Path(missing).name) as caught:
        read(copy)
    assert "llvm/include" in caught.value.hint


def test_classes_of_another_shape_are_an_input_error(copy):
    path = copy / "llvm/include/llvm/Target/Target.td"
    path.write_text(path.read_text().replace("RegTypes", "Kinds"))
    with pytest.raises(InputError, match="RegTypes"):
        read(copy)


@pytest.mark.parametrize("given", [None, "no such tblgen", "true"])
def test_a_missing_tblgen_names_its_package(monkeypatch, tmp_path, given):
    (tmp_path / "true").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"install Debian's llvm-\d+"):
        read(CHECKOUT, programs=(("llvm", given),) if given else ())
