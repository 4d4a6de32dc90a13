"""Finds TVM's rules: those of its macros, and every other result of a visitor that has some."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ...ir.rule import Kind
from ...ir.source import Source
from ...ir.types import BOOL
from ...readers.cpp.parser import parse_expression
from ...readers.cpp.program import Program
from ...readers.cpp.syntax import Function, Scope
from ...readers.cpp.tokens import Token
from ...readers.cpp.values import CType
from ...readers.patterns import terms, trees
from ...readers.patterns.case import RuleCase
from ...readers.patterns.dialect import FLOATS, INTEGERS, Dialect
from ...readers.patterns.exits import EarlyExit
from ...readers.patterns.reader import Reader
from ...readers.patterns.results import Results
from ...readers.patterns.runs import FunctionRun, run
from ...readers.patterns.sites import RuleSite
from ...readers.patterns.snippets import Snippet
from ...readers.patterns.terms import Term
from . import SIMPLIFIER_FILE, stand_ins
from .library import CHECK, VISITS, TvmLibrary, folded_node
from .matching import bound_variable


def _read_guard(text: str, names: Mapping[str, Term]) -> list[Term]:
    snippet = Snippet(TvmReader)
    bound = {name: bound_variable(name, term.op) for name, term in names.items()}
    return terms.conjuncts(snippet.term(parse_expression(text), {"ret": trees.ROOT, **bound}))


def _is_own_guard(guard: Term, text: str) -> bool:
    return "_REWRITE_IF" in text


TVM = Dialect(
    "tvm",
    (*INTEGERS, *FLOATS, BOOL),
    nested_vectors=False,
    untyped_constants=False,
    read_guard=_read_guard,
    is_own_guard=_is_own_guard,
    folded=stand_ins.FOLDED,
    is_strict=True,
)
_BY_HAND = TVM._replace(name="tvm by hand", is_by_hand=True)
_ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Mod", "FloorDiv", "FloorMod")


class _BuiltIn:
    def __contains__(self, name: object) -> bool:
        return name == "TVM_DEFINE_OBJECT_REF_COW_METHOD" or bool(CHECK.fullmatch(str(name)))


class TvmReader(Reader):
    LIBRARY = TvmLibrary
    STAND_INS = stand_ins.TEXT
    RESERVED = _BuiltIn()
    LOOKS_LIKE_REWRITING = re.compile(
        rb"\.Match\(|^[^;{}]*\bTryConstFold<|::CanProve\(|Visit\w*_\(const (?:\w+::)*"
        rb"(?:Add|Sub|Mul|(?:Floor)?(?:Div|Mod)|Min|Max|LT|EQ|And|Select|Cast|Ramp)Node"
    )
    SEES_THROUGH_BROADCASTS = False

    def written_rules(self, tokens: Sequence[Token]) -> Iterator[Token]:
        return (t for t in tokens if (t[1] == "Match" and t.macro) or t[1].startswith("TVM_TRY_"))

    def is_visitor(self, function: Function) -> bool:
        gives_expression = function.result is not None and function.result.name in TvmLibrary.EXPRESSIONS
        return (
            gives_expression
            and function.name in ("VisitExpr_", "operator()", *VISITS)
            and bool(function.parameters)
        )

    def is_simplifier(self, scope: Scope, source: Source) -> bool:
        return "RewriteSimplifier" in scope or Path(source.path).name == SIMPLIFIER_FILE

    def dialect_of(self, site: RuleSite, cases: Sequence[RuleCase], all_cases: Sequence[RuleCase]) -> Dialect:
        return TVM if site.kind is Kind.TABLE else _BY_HAND

    def stands_alone(self, function: Function) -> bool:
        return bool(folded_node(function))

    def removals(
        self, simplifier: Sequence[tuple[FunctionRun, Results]], programs: Sequence[Program]
    ) -> Iterable[EarlyExit]:
        """A pattern folds each node that it builds, so no result of a rule has these in it."""
        for program in {each.library.executor.frame.program: None for each, _ in simplifier[:1]}:
            (function,) = (f for f in program.stand_ins("as_patterns_build") if isinstance(f, Function))
            for name in _ARITHMETIC:
                folding = run(program, TvmLibrary(function, set()), False, {"Op": CType(name)})
                yield from self.results(folding, makes_cases=False).exits.stack
