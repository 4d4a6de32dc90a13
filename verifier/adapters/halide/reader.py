"""Finds Halide's rules: each call of a rewriter, and every other result of a visitor that has some."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from ...ir import expr
from ...ir.rule import Kind
from ...ir.source import Source
from ...ir.types import BOOL
from ...readers.cpp.parser import parse_expression
from ...readers.cpp.program import Program
from ...readers.cpp.syntax import Function, Node, Scope
from ...readers.cpp.tokens import Token
from ...readers.patterns import terms, trees
from ...readers.patterns.case import RuleCase
from ...readers.patterns.dialect import FLOATS, INTEGERS, Dialect, Intrinsics
from ...readers.patterns.elements import BITWISE
from ...readers.patterns.exits import EarlyExit
from ...readers.patterns.reader import Reader
from ...readers.patterns.results import Results
from ...readers.patterns.runs import FunctionRun
from ...readers.patterns.sites import RuleSite
from ...readers.patterns.snippets import Snippet
from ...readers.patterns.terms import FALSE, ROOT, TRUE, Op, Term, make
from . import intrinsics, is_simplifier_file
from .library import REMARKS, HalideLibrary


def _read_guard(text: str, names: Mapping[str, Term]) -> list[Term]:
    wildcards = {
        name: trees.variable(term.op, trees.Name(name), trees.PATTERN) for name, term in names.items()
    }
    predicate = Snippet(HalideReader).term(parse_expression(text), wildcards)
    return [make("predicate", part) for part in terms.conjuncts(predicate)]


def _is_own_guard(guard: Term, text: str) -> bool:
    return guard.op == "predicate"


SIMPLIFIER = Dialect(
    "halide",
    (*INTEGERS, *FLOATS, BOOL),
    nested_vectors=True,
    untyped_constants=True,
    read_guard=_read_guard,
    is_own_guard=_is_own_guard,
    fast_maths=True,
    checks_folds=True,
)
_MEANINGS = Intrinsics(intrinsics.signatures, intrinsics.meaning, intrinsics.float_type)
_CALLS = SIMPLIFIER._replace(name="halide calls", intrinsics=_MEANINGS)
# Intrinsics are sought only in vectors of integers.
_INTRINSICS = SIMPLIFIER._replace(
    name="halide intrinsics",
    types=INTEGERS,
    intrinsics=_MEANINGS._replace(in_vectors=True),
)
_STAND_INS = """
#define EVAL_IN_LAMBDA(x) (x)
#define HALIDE_NEVER_INLINE
#define HALIDE_ALWAYS_INLINE
bool no_overflow_int(Type type) { return type.bits() >= 32 && type.is_int(); }
bool no_overflow_scalar_int(Type type) { return no_overflow_int(type) && !type.is_vector(); }
bool no_overflow(Type type) { return no_overflow_int(type) || type.is_float(); }
bool may_simplify(Type type) { return !type.is_float() || !no_float_simplify; }
bool should_commute(Expr a, Expr b) { return a.node_type() < b.node_type(); }
void clear_expr_info(ExprInfo* info) { if (info) *info = ExprInfo(); }
void clear_bounds_info(ExprInfo* info) { if (info) *info = ExprInfo(); }
template <typename T> Expr make_const(Type type, T number, ExprInfo* info) {
  clear_expr_info(info);
  return make_const(type, number);
}
Expr const_true(int lanes, ExprInfo* info) { return make_const(Bool(lanes), 1, info); }
Expr const_false(int lanes, ExprInfo* info) { return make_const(Bool(lanes), 0, info); }
"""
_X = Term("var", name="x")
_INTEGER = (expr.TRUE, make("not", Term("is", (make("typeof", ROOT),), "f bf")))
# For a checkout that lacks an operator's visitor: the literal operands that every Halide folds away.
_USUALLY_FOLDED = [
    EarlyExit((_INTEGER,) * (op in ("totaldiv", "totalmod")), make(op, _X, number))
    for op in list[Op](["add", "sub", "mul", "totaldiv", "totalmod"])
    for number in ((FALSE,) if op in ("add", "sub") else (FALSE, TRUE))
]
_BROADCASTS = re.compile(r"(?s)struct BinOp\b(?:(?!\nstruct ).)*Broadcast::make")


class HalideReader(Reader):
    LIBRARY = HalideLibrary
    STAND_INS = _STAND_INS
    RESERVED = REMARKS.keys()
    LOOKS_LIKE_REWRITING = re.compile(
        rb"expr_match\(|vector<Pattern>|"
        rb"\bvisit\(const (?:Add|Sub|Mul|Div|Mod|Min|Max|LT|EQ|And|Select|Cast|Ramp|Call|IfThenElse) ?\*"
        rb"|\b(?:ConstantInterval|ModulusRemainder) operator|\bExpr lossless_"
        rb"|\nConstantInterval constant_integer_bounds\([^;]*\{"
    )
    SEES_THROUGH_BROADCASTS = True

    def written_rules(self, tokens: Sequence[Token]) -> Iterator[Token]:
        names = {"rewrite"}
        for position in [k for k, token in enumerate(tokens) if token[1] == "rewriter"]:
            before = [token.text for token in tokens[max(0, position - 8) : position]]
            names.update(before[k - 1] for k in range(1, len(before)) if before[k] == "=")
        for token, following in pairwise(tokens):
            if token[1] in names and following[1] == "(":
                yield token

    def is_visitor(self, function: Function) -> bool:
        gives_expression = function.result is not None and function.result.name == "Expr"
        return gives_expression and function.name in ("visit", "mutate") and bool(function.parameters)

    def analysis_in(self, function: Function) -> list[Node]:
        first = function.span.first
        if (first.source.path, first.source.place(first.offset).line) in self.analysed:
            return []
        told = {each.text for each in function.parameters if each.type and each.type.name == "ExprInfo"}
        return [
            statement
            for statement in function.body.walk()
            if statement.last.text == ";"
            and told & {token.text for token in statement.tokens[: 1 + (statement.first.text == "*")]}
        ]

    def is_simplifier(self, scope: Scope, source: Source) -> bool:
        return scope[-1:] == ("Simplify",) or is_simplifier_file(Path(source.path).name)

    def dialect_of(self, site: RuleSite, cases: Sequence[RuleCase], all_cases: Sequence[RuleCase]) -> Dialect:
        source = site.source
        if source not in self._dialects:
            finds_intrinsics = "Simplify::" not in source.text and any(
                terms.contains(c.lhs, "intrinsic") for c in all_cases
            )
            self._dialects[source] = _INTRINSICS if finds_intrinsics else SIMPLIFIER
        dialect = self._dialects[source] if site.kind is Kind.TABLE else SIMPLIFIER
        is_by_hand = site.kind is Kind.CODE
        on_bits = {"intrinsic", *(BITWISE | {"satcast"} if is_by_hand else ())}
        if dialect is SIMPLIFIER and any(p.op in on_bits for c in cases for p in terms.subterms(c.whole)):
            dialect = _CALLS
        return dialect._replace(broadcasts=self._broadcasts, is_by_hand=is_by_hand)

    def __init__(self, files: Sequence[Path]) -> None:
        super().__init__(files)
        # The file and line of each visitor whose info has records of its own.
        self.analysed: set[tuple[str, int]] = set()
        self._dialects: dict[Source, Dialect] = {}
        # Older versions let a pattern mix scalars and vectors.
        matchers = (self.checkout.source(path).text for path in files if path.name == "IRMatch.h")
        self._broadcasts = any(map(_BROADCASTS.search, matchers))

    def removals(
        self, simplifier: Sequence[tuple[FunctionRun, Results]], programs: Sequence[Program]
    ) -> Iterable[EarlyExit]:
        visited = {each.library.root.op for each, _ in simplifier}
        yield from (exit for _, results in simplifier for exit in results.exits.stack)
        yield from (exit for exit in _USUALLY_FOLDED if exit.pattern and exit.pattern.op not in visited)
