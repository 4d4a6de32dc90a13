"""Input past a limit is refused before it costs much, and input just inside one works."""

import pytest

from ruleproof.ir.expr import MAX_DEPTH
from ruleproof.ir.printer import show
from ruleproof.ir.source import MAX_FILE_BYTES, InputError
from ruleproof.prover.prove import prove
from ruleproof.readers.language.files import MAX_USE_DEPTH
from tests.support.reading import instances_of, rules_in

NUMBERS = ", ".join(map(str, range(64)))
NESTED = {
    "brackets": lambda n: "(" * n + "x" + ")" * n,
    "prefixes": lambda n: "-" * n + "x",
    "sums": lambda n: "x" + " + 0" * n,
    "calls": lambda n: "min(x, " * n + "x" + ")" * n,
}


def doubling(count):
    """Definitions of which the last expands to 2 ** count calls."""
    steps = [f"def f{k + 1}(a: int) -> int = f{k}(a) + f{k}(a)" for k in range(count)]
    return ";".join(["def f0(a: int) -> int = a", *steps])


def chain(first, step, count):
    return ";".join([f"let a0 = {first}", *(f"let a{k + 1} = {step.format(f'a{k}')}" for k in range(count))])


@pytest.mark.parametrize("form", NESTED)
def test_nesting(form):
    instances = instances_of(f"var x: int; {NESTED[form](MAX_DEPTH - 2)} => x")
    assert prove(instances).verdict == "proved"
    assert "x" in show(instances[0].lhs)
    with pytest.raises(InputError, match="nested deeper than the limit of 500 levels"):
        instances_of(f"var x: int; {NESTED[form](10 * MAX_DEPTH)} => x")


@pytest.mark.slow
@pytest.mark.parametrize(("first", "step"), [("x", "{} + 1"), ("1", "{} + 1"), ("1", "broadcast({}, 1)")])
def test_nesting_through_let(first, step):
    with pytest.raises(InputError, match="nested deeper"):
        instances_of(f"var x: int; {chain(first, step, 10 * MAX_DEPTH)}; x => x")


def test_shared_parts_are_not_unfolded():
    instances = instances_of(f"var x: u8; {chain('x', '{0} + {0}', 200)}; a200 => 0")
    assert prove(instances).verdict == "proved"
    assert len(show(instances[0].lhs)) < 10_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("definitions", "body", "message"),
    [
        (
            "",
            f"for A in {NUMBERS}; for B in {NUMBERS}; for C in 0, 1; 0 => 0",
            "more instances than the limit",
        ),
        ("", ";".join(f"for N{k} in {NUMBERS}" for k in range(50)) + "; 0 => 0", "more instances"),
        (
            "types t0 = u8;" + ";".join(f"types t{k + 1} = t{k}, t{k}" for k in range(60)),
            "0 => 0",
            "longer than the limit of 4096 items",
        ),
        (doubling(60), "0 => 0", "expands past the limit of 200000 operations"),
        (doubling(10), f"for A in {NUMBERS}; for B in {NUMBERS}; f10(A) => B", "2000000 operations in all"),
        ("", f"{'9' * 401} => 0", "longer than the limit of 400 digits"),
        ("", "var v: u8[1025]; v => v", "1025 lanes is outside the limit"),
        ("", "var v: u8[1024]; concat(v, v) => 0", "2048 lanes is outside the limit"),
        ("", f"var v: u8[{' * '.join(['9' * 400] * 20)}]; v => v", "lanes is outside the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_refused(definitions, body, message):
    with pytest.raises(InputError, match=message):
        instances_of(body, definitions)


def test_the_most_instances():
    assert len(instances_of(f"for A in {NUMBERS}; for B in {NUMBERS}; A + B => B + A")) == 4096


def test_file_size(tmp_path):
    path = tmp_path / "big.rules"
    path.write_bytes(b"rule r\n0 => 0\n#".ljust(MAX_FILE_BYTES))
    assert len(rules_in(path)) == 1
    path.write_bytes(b"#" * (MAX_FILE_BYTES + 1))
    with pytest.raises(InputError, match="larger than the limit of 8 MiB"):
        rules_in(path)


def test_depth_of_use(tmp_path):
    for k in range(MAX_USE_DEPTH + 2):
        (tmp_path / f"{k}.rules").write_text(f'use "{k + 1}.rules"')
    with pytest.raises(InputError, match="deeper than the limit of 100 files"):
        rules_in(tmp_path / "0.rules")
