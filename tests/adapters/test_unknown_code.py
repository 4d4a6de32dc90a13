"""Puts unknown code at each point of a visitor. No verdict that it could affect stays proved."""

from typing import NamedTuple

import pytest

from tests.support.verdicts import results

pytestmark = pytest.mark.slow


class Visitor(NamedTuple):
    file: str
    # Each variable is declared on its own line, and the last line returns the result that depends on them.
    lines: list[str]
    # For each variable: its type, and the positions before which a change of it reaches the result.
    variables: dict[str, tuple[str, range]]
    closing: str


TVM = Visitor(
    "rewrite_simplify.cc",
    [
        "PrimExpr RewriteSimplifier::Impl::VisitExpr_(const MaxNode* op) {",
        "PrimExpr ret = IRMutatorWithAnalyzer::VisitExpr_(op);",
        "PVar<PrimExpr> x; PVar<IntImm> c1;",
        "if (IsIndexType(ret.dtype()) && max(x + c1, x).Match(ret)) {",
        "int64_t offset = c1.Eval()->value;",
        "bool grows = offset > 0;",
        "PrimExpr larger = (x + c1).Eval();",
        "if (grows) return larger;",
    ],
    {"offset": ("int64_t", range(5, 6)), "grows": ("bool", range(6, 8)), "larger": ("PrimExpr", range(7, 8))},
    "} return ret; }",
)
HALIDE = Visitor(
    "Simplify_Max.cpp",
    [
        "Expr Simplify::visit(const Max *op, ExprInfo *info) {",
        "ExprInfo a_info;",
        "Expr a = mutate(op->a, &a_info);",
        "Expr b = mutate(op->b, nullptr);",
        "bool is_natural = a_info.bounds >= 0;",
        "auto rewrite = IRMatcher::rewriter(IRMatcher::max(a, b), op->type);",
        "if (is_natural && rewrite(max(x, 0), x)) return rewrite.result;",
    ],
    {
        "a_info": ("ExprInfo", range(3, 5)),
        "a": ("Expr", range(3, 6)),
        "b": ("Expr", range(4, 6)),
        "is_natural": ("bool", range(5, 7)),
        "rewrite": ("auto", range(6, 7)),
    },
    "return op; }",
)
CHANGES = {
    "call by reference": "Mystery({name});",
    "call by pointer": "Mystery(&{name});",
    "call in a declaration": "int ignored = Mystery({name});",
    "call in a condition": "if (Mystery(&{name})) {{}}",
    "reference": "{type}& alias = {name}; Mystery(alias);",
    "pointer": "auto* alias = &{name}; Mystery(alias);",
    "pointer in an object": "Holder holder{{&{name}}}; holder.Poke();",
    "lambda": "auto later = [&] {{ Mystery({name}); }}; Run(later);",
    "macro": "MYSTERY_MACRO(1);",
    "assembly": 'asm("" : "+m"({name}));',
    "unparsed": "{name} @ 1;",
}
POINTS = [
    pytest.param(visitor, name, position, id=f"{visitor.file}-{name}-{position}")
    for visitor in (TVM, HALIDE)
    for name, (_, positions) in visitor.variables.items()
    for position in positions
]


def verdicts(tmp_path, visitor, position, code):
    """Of the last rule, and of all."""
    lines = [*visitor.lines[:position], code, *visitor.lines[position:]]
    path = tmp_path / visitor.file
    path.write_text("\n".join([*lines, visitor.closing]))
    found = results(path, "i32")
    return {r.verdict for rule, r in found if rule.line == len(lines)}, {r.verdict for _, r in found}


@pytest.mark.parametrize(("visitor", "name", "position"), POINTS)
def test_what_unknown_code_can_reach_is_not_proved(tmp_path, visitor, name, position):
    for label, change in CHANGES.items():
        code = change.format(name=name, type=visitor.variables[name][0])
        own, _ = verdicts(tmp_path, visitor, position, code)
        assert own == {"unsupported"}, label


@pytest.mark.parametrize("visitor", [TVM, HALIDE], ids=lambda visitor: visitor.file)
def test_a_statement_that_may_return_is_a_record_wherever_it_stands(tmp_path, visitor):
    for position in range(1, len(visitor.lines)):
        for code in ("TRY_SOMETHING(1);", "if (Lucky()) return Something();", "for each (e) return e;"):
            assert "unsupported" in verdicts(tmp_path, visitor, position, code)[1], (position, code)


@pytest.mark.parametrize("visitor", [TVM, HALIDE], ids=lambda visitor: visitor.file)
def test_what_it_cannot_reach_stays_proved(tmp_path, visitor):
    for position in range(1, len(visitor.lines)):
        for code in ("", "Log(1);", "int other = 0; Mystery(&other);"):
            assert verdicts(tmp_path, visitor, position, code) == ({"proved"}, {"proved"}), (position, code)


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_the_node_itself_is_a_record(tmp_path, change):
    for position in range(2, 4):
        code = CHANGES[change].format(name="ret", type="PrimExpr")
        assert "unsupported" in verdicts(tmp_path, TVM, position, code)[1]
