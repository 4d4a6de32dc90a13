"""A built-in that is used where OpenCL lacks it, or means something else by it, proves nothing."""

import pytest

from ruleproof.ir.source import InputError
from tests.support.verdicts import results


def verdict(tmp_path, declaration, rewrite):
    path = tmp_path / "a.rules"
    path.write_text(f"use opencl\nrule r\nvar {declaration}\n{rewrite}\n")
    try:
        return results(path)[0][1].verdict
    except InputError:
        return "refused"


@pytest.mark.parametrize(
    ("right", "wrong", "rewrite", "fate"),
    [
        ("x: u8[4]", "x: bool[4]", "cast(i32[4], x) => convert_intn(x)", "refuted"),
        ("x: i32", "x: i32[4]", "select(x != 0, x, -x) => cl_select(-x, x, x)", "refused"),
        ("x: i8[4]", "x: u8[4]", "cast(i32, reduce_or(cast(i8[4], x) < 0)) => cl_any(x)", "refuted"),
        ("x, y: i32", "x, y: f32", "min(x, y) => cl_min(x, y)", "refused"),
    ],
)
def test_misuse(tmp_path, right, wrong, rewrite, fate):
    assert (verdict(tmp_path, right, rewrite), verdict(tmp_path, wrong, rewrite)) == ("proved", fate)
