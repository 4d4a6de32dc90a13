"""Whole PTX functions, run on expressions."""

import pickle

import pytest

from ruleproof.ir.expr import variable, variables
from ruleproof.ir.rule import Unsupported
from ruleproof.ir.types import Type
from ruleproof.readers.definitions import assumptions
from ruleproof.readers.machines.ptx import read_functions, returned
from ruleproof.semantics.evaluate import evaluate

A, V = variable("a", Type("u", 32)), variable("v", Type("u", 64))
TABLES = """
.const .align 2 .u16 table[4] = {7, 8, -1};
.extern .global .align 4 .b32 elsewhere;
.global .u64 unreadable = generic(table);
"""
ARBITRARY = "arbitrary"


def function(body, name="f"):
    return f""".visible .func (.param .b32 out) {name}(.param .b32 a, .param .align 8 .b8 v[8]) {{
        .local .align 8 .b8 stack[8]; .reg .pred p, q; .reg .b16 h, k; .reg .b32 x, r; .reg .b64 i, s, t;
        ld.param.b32 x, [a]; cvt.u64.u32 i, x; setp.eq.u32 p, x, 0; setp.lt.u32 q, x, 2;
        {body}
        end: st.param.b32 [out+0], r; ret; }}"""


def result(body):
    return returned(read_functions(TABLES + function(body))["f"], [A, V], 32)


def run(body, a):
    e = result(body)
    values = {
        evaluate(e, {v.value: filler for v in variables(e)} | {"a": a, "v": 0x8877665544332211})
        for filler in (0, 0x55)
    }
    return ARBITRARY if len(values) > 1 else values.pop()


@pytest.mark.parametrize(
    ("body", "at_0_1_2"),
    [
        ("T: .branchtargets no, end; mov.b32 r, 5; brx.idx x, T; no: mov.b32 r, 7;", [7, 5, None]),
        ("ld.param.s8 r, [v+7];", [0xFFFFFF88] * 3),
        ("ld.param.v2.b16 {h, k}, [v+4]; mov.b32 r, {k, h};", [0x66558877] * 3),
        ("mov.b64 s, a; mov.b64 t, v; selp.b64 s, s, t, q; ld.param.u8 r, [s];", [0, 1, 0x11]),
        ("mov.b64 s, v; mad.wide.u32 s, x, 4, s; ld.param.b32 r, [s];", [0x44332211, 0x88776655, None]),
        ("mov.b64 s, v; add.s64 s, i, s; ld.param.u16 r, [s];", [0x2211, None, 0x4433]),
        ("ld.local.b64 s, [stack+4]; mov.b32 r, 1;", [None] * 3),
        ("@q bra end; ld.local.b32 r, [stack+-4];", [ARBITRARY, ARBITRARY, None]),
        ("div.u32 r, 6, x;", [ARBITRARY, 6, 3]),
        ("mov.b64 s, table; mad.wide.u32 s, x, 2, s; ld.const.u16 r, [s+2];", [8, 0xFFFF, 0]),
        ("ld.const.b32 r, [table];", [None] * 3),
        ("st.local.b8 [stack+1], x; ld.local.u16 r, [stack];", [ARBITRARY] * 3),
        (
            "mov.u64 s, stack; cvta.local.u64 s, s; st.b32 [s], 0;"
            "or.b64 t, s, i; st.b8 [t], 1; ld.b32 r, [s];",
            [1, 0x100, 0x10000],
        ),
        ("mov.u64 s, stack; st.b32 [s], 0; mov.b32 r, 0;", [None] * 3),
        ("st.local.b32 [stack], 5; @p st.local.b8 [stack+1], 1; ld.local.b32 r, [stack];", [0x105, 5, 5]),
        ("mov.b32 r, 9; @!q bra end; mov.b32 r, 8; @p bra end; mov.b32 r, 7;", [8, 7, 9]),
        ("bra last; first: add.u32 r, r, 1; bra end; last: mov.b32 r, 4; @q bra first;", [5, 5, 4]),
        ("mov.b32 r, 1; @p trap;", [None, 1, 1]),
        ("st.param.b32 [out], 3; @p ret; mov.b32 r, 4;", [3, 4, 4]),
        ("or.b32 x, x, 0x7fc12340; selp.f32 r, x, 0f3F800000, q;", [0x7FC12340, 0x7FC12341, 0x3F800000]),
    ],
)
def test_results(body, at_0_1_2):
    assert [run(body, a) for a in range(3)] == at_0_1_2


def test_a_value_that_passes_through_memory_is_itself():
    assert result("st.local.b32 [stack], x; ld.local.v2.b16 {h, k}, [stack]; mov.b32 r, {h, k};") is A


def test_what_a_definition_assumes_is_kept():
    assert "sign of the dividend" in assumptions("ptx", result("rem.s32 r, x, 3;"))[0]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("again: add.u32 x, x, 1; @p bra again;", "a loop"),
        ("{ .param .b32 y; call.uni (y), g, (); }", "a call of `g`"),
        ("ld.param.b64 s, [a];", "does not fit the parameter"),
        ("mov.b64 s, v; ld.b32 r, [s];", "in another space"),
        ("add.s64 s, v, i;", "ptxas refuses"),
        ("ld.global.b32 r, [i];", "an address that is not"),
        ("mov.b64 s, a; mov.b64 t, v; add.s64 s, s, t; ld.param.b32 r, [s];", "an address that is not"),
        ("ld.global.b32 r, [elsewhere];", "defined elsewhere"),
        ("ld.global.b32 r, [unreadable];", "generic"),
        ("st.const.b16 [table], 1;", "a store to `table`"),
        ("mov.u32 r, %tid.x;", "outside a kernel"),
    ],
)
def test_what_is_not_understood_is_named(body, named):
    with pytest.raises(Unsupported, match=named):
        result(body)


def test_an_unreadable_function_spoils_no_other():
    text = function("{ what is this", "bad") + function("mov.b32 r, x;") + function("", "twice") * 2
    functions = pickle.loads(pickle.dumps(read_functions(text)))
    assert returned(functions["f"], [A, V], 32) is A
    for name in ("bad", "twice"):
        with pytest.raises(Unsupported):
            returned(functions[name], [A, V], 32)
