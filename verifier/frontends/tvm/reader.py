"""Finds the rules of rewrite_simplify.cc: one for each `return`, in a macro or written by hand."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from verifier.frontends.cpp.preprocessor import configurations
from verifier.frontends.cpp.statements import Function, functions
from verifier.frontends.cpp.syntax import Node, last_part
from verifier.frontends.cpp.tokens import Token
from verifier.frontends.patterns import terms
from verifier.frontends.patterns.dialect import FLOATS, INTEGERS, Dialect
from verifier.frontends.patterns.exits import Exit, Exits, earlier_rules, with_defaults
from verifier.frontends.patterns.recipe import Case
from verifier.frontends.patterns.sites import Site, Sites
from verifier.frontends.patterns.terms import ROOT, Term
from verifier.frontends.tvm import matches
from verifier.frontends.tvm.vocabulary import DELEGATED, FOLDED, NODES, Vocabulary
from verifier.ir.rule import Reading, ReadOptions, Unsupported
from verifier.ir.source import read_source
from verifier.ir.types import BOOL

TVM = Dialect("tvm", (*INTEGERS, *FLOATS, BOOL), nested_vectors=False, untyped_constants=False)
_MACRO = "TVM_TRY_"
_MAX_CASES = 256
# For a file that takes the macros from a header.
_PRELUDE = "".join(
    f"#define TVM_TRY_{kind}REWRITE(from, to) if ((from).Match(ret)) return (to);\n"
    f"#define TVM_TRY_{kind}REWRITE_IF(from, to, when) if ((from).Match(ret) && (when)) return (to);\n"
    for kind in ("", "RECURSIVE_")
)


def read(path: Path, options: ReadOptions) -> Reading:
    source = read_source(path, errors="replace")
    sites = Sites(source)
    unread: dict[str, None] = {}
    for tokens in configurations(source, _PRELUDE):
        defined = list(functions(tokens))
        # The simplifier's own methods are not followed: they visit operands and change its state.
        helpers = {function.name: function for function in defined if not function.name.startswith("Visit")}
        for function in defined:
            visitor = _Visitor(function, helpers, sites)
            if visitor.operator or _macro_uses(function.tokens, source.text):
                visitor.read()
            elif function.name == "VisitExpr_" or any(token.text == "Match" for token in function.tokens):
                unread[visitor.title] = None
        placed = sites.offsets()
        for use in _macro_uses(tokens, source.text):
            if use.offset not in placed:
                sites.add(Site(use.offset, use.end), "cannot read this macro, or the statement around it")
    folded = Exits(Exit((), (op, *operands)) for op, patterns in FOLDED.items() for operands in patterns)
    notes = [f"{path.name}: not checked, as they hold no rule table: {', '.join(unread)}"] if unread else []
    return Reading(sites.rules(TVM, options, folded), notes)


def _macro_uses(tokens: list[Token], text: str) -> list[Token]:
    """One token for each, expanded or not."""
    return list({token.offset: token for token in tokens if text.startswith(_MACRO, token.offset)}.values())


class _Visitor(Vocabulary):
    def __init__(self, function: Function, helpers: Mapping[str, Function], sites: Sites) -> None:
        super().__init__(sites.source.text, helpers)
        self._function, self._sites = function, sites
        # Where each `Match` that was followed to a `return` ends.
        self._followed: set[int] = set()
        self._opened: dict[int, int] = {}
        self.title = function.name
        first = function.parameters[0] if function.parameters else None
        if first and first.kind == "declaration":
            kind = last_part(first.text)
            self.operator = NODES.get(kind.removesuffix("Node"))
            if self.operator or kind.endswith("Node"):
                self.names[first.children[0].text] = ROOT
            if function.name == "VisitExpr_":
                self.title = f"the visitor of {kind}"
        if ROOT not in self.names.values():
            self.names["ret"] = ROOT

    def read(self) -> None:
        self.run(self._function.body)
        tokens = self._function.tokens
        for before, token in pairwise(tokens):
            by_hand = not self.text.startswith(_MACRO, token.offset)
            if (before.text, token.text) == (".", "Match") and by_hand and token.end not in self._followed:
                self._sites.add(Site(token.offset, token.end), "cannot follow this `Match` to a `return`")

    def condition(self, node: Node, then: Node) -> Term:
        condition = super().condition(node, then)
        for part in terms.subterms(condition):
            if part[0] == "match":
                self._opened[part[3]] = node.offset
        return condition

    def assign(self, name: str, value: Term, node: Node) -> None:
        if node.kind == "assign" and self.names.get(name) == ROOT and value != ROOT and self.operator:
            # The node is rewritten in place, and the rules below look at the result.
            self._rule(node, value)
            self.exits.cut(0)
        else:
            super().assign(name, value, node)

    def returns(self, node: Node) -> None:
        self._rule(node, self.value(node.children[0]))

    def _rule(self, node: Node, result: Term) -> None:
        guard = ("and", *self.guards)
        tried = [part[3] for part in terms.subterms(guard) if part[0] == "match" and part[3]]
        self._followed.update(tried)
        unchanged = result == ROOT and not self.text.startswith(_MACRO, node.offset)
        if unchanged or result == DELEGATED or result[0] == "folded" or not (self.operator or tried):
            return
        self.rules_met += 1
        site = Site(
            node.offset,
            node.end,
            shown_from=min((self._opened.get(at, node.offset) for at in tried), default=None),
        )
        any_node = matches.any_node(self.operator)
        try:
            for count, path in enumerate(matches.paths(matches.Path(any_node, result, guard), any_node)):
                if count == _MAX_CASES:
                    raise Unsupported(f"it has more than the limit of {_MAX_CASES} ways to match")
                alternative = path.matched[0][4] if path.matched else 0
                self._sites.add(site._replace(alternative=alternative), self._case(path))
        except Unsupported as error:
            self._sites.add(site, str(error))

    def _case(self, path: matches.Path) -> Case:
        bound = terms.variables(path.lhs)
        guards = terms.conjuncts(with_defaults(path.guard, bound))
        exits = [*self.exits.candidates(path.lhs), *path.missed]
        excluded = tuple(earlier_rules(exits, ROOT, path.lhs, {}))
        return Case(path.lhs, with_defaults(path.rhs, bound), tuple(guards), excluded)
