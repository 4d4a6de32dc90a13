"""Finds each `rewrite(...)` in Halide's sources, with the guards and the rules that come before it."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from verifier.frontends.cpp.preprocessor import configurations
from verifier.frontends.cpp.statements import Function, functions
from verifier.frontends.cpp.syntax import Node, last_part
from verifier.frontends.cpp.tokens import Token, tokenize
from verifier.frontends.halide import INTRINSICS_FILE, intrinsics
from verifier.frontends.halide.vocabulary import SOME_TYPE, Vocabulary
from verifier.frontends.patterns import terms
from verifier.frontends.patterns.dialect import FLOATS, INTEGERS, Dialect, Intrinsics
from verifier.frontends.patterns.exits import Exit, Exits, earlier_rules, excludes_literal
from verifier.frontends.patterns.recipe import Case
from verifier.frontends.patterns.sites import Site, Sites
from verifier.frontends.patterns.terms import FALSE, ROOT, TRUE, Term
from verifier.ir.rule import Reading, ReadOptions
from verifier.ir.source import Source, read_source
from verifier.ir.types import BOOL

SIMPLIFIER = Dialect(
    "halide",
    (*INTEGERS, *FLOATS, BOOL),
    nested_vectors=True,
    untyped_constants=True,
    fast_maths=True,
    checks_folds=True,
)
# FindIntrinsics looks only at types of 8 bits and more.
INTRINSICS = SIMPLIFIER._replace(
    name="halide intrinsics", types=INTEGERS, intrinsics=Intrinsics(intrinsics.signatures, intrinsics.meaning)
)
_PRELUDE = "#define EVAL_IN_LAMBDA\n#define HALIDE_NEVER_INLINE\n#define HALIDE_ALWAYS_INLINE\n"
# For a checkout that lacks Simplify_Internal.h.
_GUARDS = """
bool no_overflow_int(Type type) { return type.bits() >= 32 && type.is_int(); }
bool no_overflow_scalar_int(Type type) { return no_overflow_int(type) && !type.is_vector(); }
bool no_overflow(Type type) { return no_overflow_int(type) || type.is_float(); }
"""
_WILDCARD = re.compile(r"\b(Wild|WildConst)<\d+>\s+(\w+)\s*;")
_X: Term = ("var", "x")
_ROOT_LANES: Term = ("lanes", ("typeof", ROOT))
_INTEGER: Term = ("not", ("is", "f bf", ("typeof", ROOT)))
# For a checkout that lacks an operator's visitor: the literal operands that every Halide folds away.
_USUALLY_FOLDED = [
    *(
        Exit((), (op, _X, literal))
        for op, literal in (("add", FALSE), ("sub", FALSE), ("mul", FALSE), ("mul", TRUE))
    ),
    *(Exit((_INTEGER,), (op, _X, literal)) for op in ("totaldiv", "totalmod") for literal in (FALSE, TRUE)),
]


def read(paths: list[Path], others: list[Path], options: ReadOptions) -> Reading:
    """The rules in `paths`. `others` are read only for what they say about those."""
    sources = [read_source(path, errors="replace") for path in (*paths, *others)]
    helpers = {function.name: function for function in functions(tokenize(_GUARDS))}
    wildcards: dict[str, Term] = {}
    for source in sources:
        wildcards |= {
            name: ("var" if kind == "Wild" else "const", name)
            for kind, name in _WILDCARD.findall(source.text)
        }
        if source.path.endswith(".h"):
            defined = functions(configurations(source, _PRELUDE)[0])
            helpers |= {
                function.name: function for function in defined if function.name.startswith("no_overflow")
            }
    found = []
    folded: list[Exit] = []
    visited = set()
    for source in sources:
        sites = Sites(source)
        found.append(sites)
        for visitor in _visitors(sites, helpers, wildcards):
            visited |= visitor.operators
            folded += filter(excludes_literal, visitor.exits.stack)
    index = Exits(
        [*folded, *(exit for exit in _USUALLY_FOLDED if exit.pattern and exit.pattern[0] not in visited)]
    )
    rules = []
    for path, sites in zip(paths, found, strict=False):
        on_bits = path.name == INTRINSICS_FILE
        rules += sites.rules(INTRINSICS if on_bits else SIMPLIFIER, options, Exits() if on_bits else index)
    return Reading(rules)


def _visitors(sites: Sites, helpers: dict[str, Function], wildcards: dict[str, Term]) -> Iterator["_Visitor"]:
    source: Source = sites.source
    if "rewrite" not in source.text:
        return
    for tokens in configurations(source, _PRELUDE):
        defined = list(functions(tokens))
        known = helpers | {f.name: f for f in defined if f.name.startswith("no_overflow")}
        for function in defined:
            if any(token.text.endswith("rewriter") for token in function.tokens):
                visitor = _Visitor(function, known, wildcards, sites)
                visitor.run(function.body)
                yield visitor
        placed = sites.offsets()
        for token in _uses(tokens):
            if token.offset not in placed:
                sites.add(Site(token.offset, token.end), "cannot read this rule, or the statement around it")


def _uses(tokens: list[Token]) -> Iterator[Token]:
    return (
        token for token, following in pairwise(tokens) if token.text == "rewrite" and following.text == "("
    )


def rule_parts(arguments: list[Term]) -> tuple[Term, Term, list[Term]]:
    """The two sides, and the predicate as guards."""
    lhs, rhs, *predicate = arguments
    return lhs, rhs, [("predicate", part) for given in predicate for part in terms.conjuncts(given)]


class _Visitor(Vocabulary):
    def __init__(
        self, function: Function, helpers: Mapping[str, Function], wildcards: dict[str, Term], sites: Sites
    ) -> None:
        super().__init__(sites.source.text, helpers)
        self._sites = sites
        self.names |= wildcards
        self.operators: set[str] = set()
        declared = [parameter for parameter in function.parameters if parameter.kind == "declaration"]
        self._node = last_part(declared[0].text) if declared else ""
        for position, parameter in enumerate(declared):
            self.names[parameter.children[0].text] = (
                (SOME_TYPE if parameter.text == "Type" else self.opaque(parameter)) if position else ROOT
            )
        if self._node == "VectorReduce":
            self.usual_lanes = ("lanes", ("typeof", ("operand", 0)))
        # The code that runs if a rule fires.
        self._then = function.body
        self._cached: tuple[Node | None, bool] = None, False
        self._last_rule = -1

    def short_circuits(self, chain: Node) -> bool:
        return chain.offset > self._last_rule

    def condition(self, node: Node, then: Node) -> Term:
        outer, self._then = self._then, then
        condition = super().condition(node, then)
        self._then = outer
        return condition

    def call(self, name: str, node: Node) -> Term | None:
        if last_part(name) == "rewriter" and len(node.children) > 1:
            subject, *types = self.arguments(node)
            if types and types[0][:2] == ("with", "lanes") and types[0][3][0] == "opaque":
                # The result has as many lanes as the node.
                self.names = {
                    key: terms.replaced(value, {types[0][3]: _ROOT_LANES})
                    for key, value in self.names.items()
                }
            return ("rewriter", subject)
        rewriter = self.names.get(name)
        if rewriter and rewriter[0] == "rewriter" and 3 <= len(node.children) <= 4:
            return self._rule(rewriter[1], node)
        return super().call(name, node)

    def declare(self, node: Node) -> None:
        # A `&&` in a local may be part of a predicate, where it must keep its shape.
        outer = self._last_rule
        if "rewrite(" not in self.text[node.offset : node.end]:
            self._last_rule = node.end
        super().declare(node)
        self._last_rule = outer

    def _rule(self, subject: Term, node: Node) -> Term:
        self._last_rule = node.end
        lhs, rhs, predicate = rule_parts(self.arguments(node))
        self.rules_met += 1
        if self._node == "Cast":
            subject, lhs, rhs = (
                ("cast", ("typeof", ROOT), subject),
                ("cast", ("typeof", ROOT), lhs),
                ("cast", ("typeof", ROOT), rhs),
            )
        site = Site(node.offset, node.end)
        if self._result_is_returned():
            self._sites.add(site, self._case(subject, lhs, rhs, predicate))
        elif constant := self._returned_constant():
            self._sites.add(site, self._case(subject, lhs, constant, predicate))
        else:
            self._sites.add(site, "the code below it goes on to change or drop its result")
        return ("and", ("match", subject, lhs, None, 0), *predicate)

    def _case(self, subject: Term, lhs: Term, rhs: Term, predicate: list[Term]) -> Case:
        self.operators.add(subject[0])
        given = terms.parts(subject)[subject[0] == "cast" :]
        operands = {part: ("operand", k) for k, part in enumerate(given) if part[0] in ("opaque", "select")}
        excluded = tuple(earlier_rules(self.exits.candidates(lhs), subject, lhs, operands))
        whole = terms.replaced(("and", lhs, rhs, *self.guards, *predicate), operands)
        guards = [part for guard in whole[3:] for part in terms.conjuncts(guard)]
        return Case(whole[1], whole[2], tuple(guards), excluded)

    def _returned_constant(self) -> Term | None:
        """What the rule really gives, where all that follows it is `return const_true(...)`."""
        only, *rest = (self._then.children if self._then.kind == "block" else ()) or [self._then]
        if rest or only.kind != "return" or not only.children:
            return None
        value = self.value(only.children[0])
        return value if value in (TRUE, FALSE) else None

    def _result_is_returned(self) -> bool:
        if self._cached[0] is not self._then:
            self._cached = self._then, any(map(_returns_result, self._then.walk()))
        return self._cached[1]


def _returns_result(statement: Node) -> bool:
    if statement.kind != "return" or not statement.children:
        return False
    value = statement.children[0]
    while (
        value.kind == "call"
        and last_part(value.children[0].text) in ("mutate", "move")
        and value.children[1:]
    ):
        value = value.children[1]
    return (value.kind, value.text) == ("member", "result")
