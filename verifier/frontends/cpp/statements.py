"""Parses C++ statements, and finds the functions of a file. A statement it cannot parse is opaque."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from verifier.frontends.cpp.expressions import BUILT_IN_TYPES, ExpressionParser, Unparsed
from verifier.frontends.cpp.syntax import Node, last_part
from verifier.frontends.cpp.tokens import Token

_QUALIFIERS = frozenset(["const", "constexpr", "inline", "static", "struct", "thread_local", "typename"])
_NOT_TYPES = frozenset(["delete", "else", "goto", "new", "throw", "typedef", "using"])
_SCOPES = frozenset(["class", "extern", "namespace", "struct"])


class Parser(ExpressionParser):
    def block(self) -> Node:
        first, close = self.position, self.closing(self.position)
        self.position += 1
        statements = []
        while self.position < close:
            statements.append(self._statement(close))
        self.position = close + 1
        return self.node("block", "", tuple(statements), first)

    def parameters(self, opening: int) -> tuple[Node, ...]:
        """A declaration for each, or an opaque node."""
        close = self.closing(opening)
        self.position = opening + 1
        found = []
        while self.position < close:
            found.append(self.up_to(close, lambda: self._declaration(several=False), ","))
            self.position += 1
        self.position = close + 1
        return tuple(found)

    def _statement(self, limit: int) -> Node:
        first, depth = self.position, self.depth
        try:
            self.descend()
            node = self._keyword_statement(limit) or self._simple_statement(limit)
            if self.position > limit:
                raise Unparsed
        except Unparsed:
            node = self.opaque(first, min(limit, self.find(";", first, limit) + 1))
        self.depth = depth
        return node

    def _keyword_statement(self, limit: int) -> Node | None:
        first = self.position
        word = self.texts[first]
        if word == "{":
            return self.block()
        self.position += 1
        if word == ";":
            return self._nothing()
        if word == "if":
            return self._if(first, limit)
        if word == "switch":
            return self.node("switch", "", (self._header()[1], self._statement(limit)), first)
        if word in ("for", "while"):
            header = self.opaque(self.position, self.closing(self.position) + 1)
            return self.node("loop", "", (header, self._statement(limit)), first)
        if word == "do":
            body = self._statement(limit)
            header = self.opaque(self.position, self.find(";", self.position, limit) + 1)
            once = header.text in ("while ( 0 ) ;", "while ( false ) ;")
            return (
                body
                if once and all(n.kind != "break" for n in body.walk())
                else self.node("loop", "", (header, body), first)
            )
        if word in ("case", "default", "return", "break", "continue"):
            stop = self.find(":" if word in ("case", "default") else ";", self.position, limit)
            values = (self.up_to(stop, self.expression),) if self.position < stop else ()
            self.position += 1
            return self.node({"default": "case", "continue": "break"}.get(word, word), word, values, first)
        self.position = first
        return None

    def _nothing(self) -> Node:
        return self.node("block", "", (), self.position - 1)

    def _if(self, first: int, limit: int) -> Node:
        self.accept("constexpr")
        setup, condition = self._header()
        then = self._statement(limit)
        otherwise = self._statement(limit) if self.accept("else") else self._nothing()
        return self.node("if", "", (setup, condition, then, otherwise), first)

    def _header(self) -> tuple[Node, Node]:
        close = self.closing(self.position)
        self.expect("(")
        setup = self._nothing()
        if self.find(";", self.position, close) < close:
            setup = self._simple_statement(close)
        condition = self.up_to(close, self._declaration_or_expression)
        self.position += 1
        if condition.kind == "declaration":
            declared = condition.children[0]._replace(kind="name", children=())
            return setup._replace(kind="block", text="", children=(setup, condition)), declared
        return setup, condition

    def _simple_statement(self, limit: int) -> Node:
        first = self.position
        node = self.up_to(self.find(";", first, limit), self._declaration_or_expression)
        self.expect(";")
        return node if node.kind in ("declaration", "opaque") else self.node("expression", "", (node,), first)

    def _declaration_or_expression(self) -> Node:
        first = self.position
        with suppress(Unparsed):
            node = self._declaration(several=True)
            # `flags & mask` and `a * b` in a condition declare nothing.
            if self.texts[self.position] == ";" or node.children[0].children:
                return node
        self.position = first
        return self.expression()

    def _declaration(self, several: bool) -> Node:
        first, texts = self.position, self.texts
        while texts[self.position] in _QUALIFIERS:
            self.position += 1
        type = self.name(in_type=True)
        while type.split()[-1] in BUILT_IN_TYPES and texts[self.position] in BUILT_IN_TYPES:
            type += f" {self.name()}"
        if type in _NOT_TYPES:
            raise Unparsed
        declarators = [self._declarator(type, may_move=type == "auto" or not several)]
        while several and self.accept(","):
            declarators.append(self._declarator(type))
        return self.node("declaration", type, tuple(declarators), first)

    def _declarator(self, type: str, may_move: bool = False) -> Node:
        marks = ("*", "&", "const", "__restrict", *(["&&"] if may_move else []))
        while self.texts[self.position] in marks:
            self.position += 1
        first = self.position
        if type == "auto" and self.texts[first] == "[":
            name = ",".join(item.text for item in self.items())
        elif self.tokens[first].kind == "name":
            name = self.texts[first]
            self.position += 1
        else:
            raise Unparsed
        if self.texts[self.position] == "[":
            self.position = self.closing(self.position) + 1
        value: tuple[Node, ...] = ()
        if self.accept("="):
            value = (self.expression(),)
        elif self.texts[self.position] in ("(", "{"):
            value = (self.node("braces", type, tuple(self.items()), first),)
        return self.node("declarator", name, value, first)


class Function:
    """`name` has no class or namespace. The parameters and the body are parsed on first use."""

    def __init__(self, parser: Parser, opening: int, brace: int) -> None:
        self._parser, self._opening, self._brace = parser, opening, brace
        self.name = last_part(parser.texts[opening - 1])
        self.tokens = parser.tokens[brace : parser.partners[brace] + 1]

    @cached_property
    def parameters(self) -> tuple[Node, ...]:
        return self._parser.parameters(self._opening)

    @cached_property
    def body(self) -> Node:
        self._parser.position = self._brace
        return self._parser.block()


def functions(tokens: list[Token]) -> Iterator[Function]:
    """Every function that is defined at file, namespace or class level."""
    parser = Parser(tokens)
    position, opening, scope = 0, None, False
    while position < len(tokens):
        text = parser.texts[position]
        following = parser.partners.get(position, position) + 1
        if text == "(" and position in parser.partners and tokens[position - 1].kind == "name":
            # The last pair of parentheses, since an attribute macro may come before the name.
            opening = position if parser.texts[position - 1] != "noexcept" else opening
        elif text == "{" and opening is not None and position in parser.partners:
            yield Function(parser, opening, position)
        elif text == "{" and scope:
            following = position + 1
        scope = scope or text in _SCOPES
        if text in (";", "{", "}"):
            opening, scope = None, False
        position = following


def parse_expression(tokens: list[Token]) -> Node:
    parser = Parser(tokens)
    return parser.up_to(len(tokens), parser.expression)
