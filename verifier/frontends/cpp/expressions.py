"""Parses C++ expressions. What it cannot parse inside a pair of brackets becomes one opaque node."""

from collections.abc import Callable

from verifier.frontends.cpp.syntax import Node
from verifier.frontends.cpp.tokens import Token, partners

MAX_NESTING = 200
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_PREFIXES = frozenset(["-", "+", "!", "~", "*", "&", "++", "--"])
_SUFFIXES = frozenset(["(", ".", "->", "[", "++", "--"])
_WIDTHS = ("", "8_t", "16_t", "32_t", "64_t")
BUILT_IN_TYPES = frozenset(
    [f"{sign}int{width}" for sign in ("", "u") for width in _WIDTHS]
    + [
        "auto",
        "bool",
        "char",
        "const",
        "double",
        "float",
        "long",
        "short",
        "signed",
        "size_t",
        "unsigned",
        "void",
    ]
)
_IN_TEMPLATES = frozenset(["::", ",", "*", "&", "<", ">", ">>"])


class Unparsed(Exception):
    pass


class ExpressionParser:
    def __init__(self, tokens: list[Token]) -> None:
        last = tokens[-1].end if tokens else 0
        self.tokens = [*tokens, *[Token("end", "", last, last)] * 3]
        self.texts = [token.text for token in self.tokens]
        self.partners = partners(tokens)
        self.position = 0
        self.depth = 0

    def block(self) -> Node:
        raise NotImplementedError

    def parameters(self, opening: int) -> tuple[Node, ...]:
        raise NotImplementedError

    def node(self, kind: str, text: str, children: tuple[Node, ...], first: int) -> Node:
        """A node from the token at `first` to the last one that was read."""
        tokens = self.tokens
        return tuple.__new__(
            Node, (kind, text, children, tokens[first].offset, tokens[self.position - 1].end)
        )

    def opaque(self, first: int, stop: int) -> Node:
        self.position = stop
        return self.node("opaque", " ".join(self.texts[first:stop]), (), first)

    def accept(self, text: str) -> bool:
        found = self.texts[self.position] == text
        self.position += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise Unparsed

    def closing(self, opening: int) -> int:
        if opening not in self.partners:
            raise Unparsed
        return self.partners[opening]

    def find(self, wanted: str, first: int, stop: int) -> int:
        """The first such token outside brackets, or `stop`."""
        while first < stop and self.texts[first] != wanted:
            first = self.partners.get(first, first) + 1
        return min(first, stop)

    def up_to(self, stop: int, parse: Callable[[], Node], separator: str = "") -> Node:
        """What `parse` makes of all the tokens before `stop` or the separator."""
        first, depth = self.position, self.depth
        try:
            node = parse()
            if self.position == stop or (self.position < stop and self.texts[self.position] == separator):
                return node
        except Unparsed:
            self.depth = depth
        return self.opaque(first, self.find(separator, first, stop))

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unparsed

    def expression(self) -> Node:
        first = self.position
        self.descend()
        left = self._binary(0)
        symbol = self.texts[self.position]
        if symbol == "?":
            self.position += 1
            then = self.expression()
            self.expect(":")
            left = self.node("ternary", "", (left, then, self.expression()), first)
        elif symbol in _ASSIGNMENTS:
            self.position += 1
            left = self.node("assign", symbol, (left, self.expression()), first)
        self.depth -= 1
        return left

    def _binary(self, lowest: int) -> Node:
        first, depth, texts = self.position, self.depth, self.texts
        left = self._unary()
        while (level := _PRECEDENCE.get(symbol := texts[self.position], -1)) >= lowest:
            operands = [left]
            while texts[self.position] == symbol and (level < 2 or len(operands) < 2):
                self.position += 1
                operands.append(self._binary(level + 1))
            left = self.node("chain" if level < 2 else "binary", symbol, tuple(operands), first)
            self.descend()
        self.depth = depth
        return left

    def _unary(self) -> Node:
        first, depth, texts = self.position, self.depth, self.texts
        symbol = texts[first]
        if symbol in _PREFIXES or (symbol == "(" and self._is_cast(first)):
            self.descend()
            self.position = self.partners.get(first, first) + 1
            kind, text = (
                ("cast", " ".join(texts[first + 1 : self.position - 1]))
                if symbol == "("
                else ("unary", symbol)
            )
            node = self.node(kind, text, (self._unary(),), first)
        else:
            node = self._primary()
            while texts[self.position] in _SUFFIXES:
                self.descend()
                node = self._suffix(node, first)
        self.depth = depth
        return node

    def _is_cast(self, opening: int) -> bool:
        close = self.partners.get(opening, opening)
        if not 1 < close - opening < 8:
            return False
        inside = self.texts[opening + 1 : close]
        if inside[-1] in ("*", "&") or BUILT_IN_TYPES.issuperset(inside):
            return True
        return len(inside) == 1 and self.tokens[close + 1].kind in ("name", "number")

    def _suffix(self, node: Node, first: int) -> Node:
        symbol = self.texts[self.position]
        if symbol in ("(", "["):
            return self.node("call" if symbol == "(" else "index", "", (node, *self.items()), first)
        self.position += 1
        if symbol in ("++", "--"):
            return self.node("postfix", symbol, (node,), first)
        self.accept("template")
        return self.node("member", self.name(), (node,), first)

    def items(self) -> list[Node]:
        """The expressions between the bracket here and its partner."""
        close = self.closing(self.position)
        self.position += 1
        found = []
        while self.position < close:
            found.append(self.up_to(close, self.expression, ","))
            self.position += 1
        self.position = close + 1
        return found

    def _primary(self) -> Node:
        first = self.position
        kind, text, _, _ = self.tokens[first]
        if kind == "name" or text == "::":
            name = self.name()
            if self.texts[self.position] == "{":
                return self.node("braces", name, tuple(self.items()), first)
            return self.node("name", name, (), first)
        if text == "(":
            close = self.closing(first)
            self.position += 1
            inner = self.up_to(close, self.expression)
            self.position += 1
            return inner
        if kind in ("number", "string"):
            self.position += 1
            while kind == self.tokens[self.position].kind == "string":
                text += self.texts[self.position]
                self.position += 1
            return self.node(kind, text, (), first)
        if text == "{":
            return self.node("braces", "", tuple(self.items()), first)
        if text == "[":
            return self._lambda()
        raise Unparsed

    def _lambda(self) -> Node:
        first = self.position
        self.position = self.closing(first) + 1
        parameters = self.parameters(self.position) if self.texts[self.position] == "(" else ()
        while self.texts[self.position] != "{":
            if self.texts[self.position] in ("", ";", ")"):
                raise Unparsed
            self.position += 1
        return self.node("lambda", "", (*parameters, self.block()), first)

    def name(self, in_type: bool = False) -> str:
        first, texts = self.position, self.texts
        position = first + (texts[first] == "::")
        while self.tokens[position].kind == "name":
            position += 1
            if texts[position] == "<":
                position = self._after_template(position, in_type)
            if texts[position] != "::":
                self.position = position
                return "".join(texts[first:position])
            position += 1
        raise Unparsed

    def _after_template(self, opening: int, in_type: bool) -> int:
        """`opening` itself if this `<` is a comparison, as in `rewrite(a, x < y, c0 > (c1))`."""
        texts, depth = self.texts, 0
        head = texts[opening + 1]
        if not (in_type or head[:1].isupper() or head in BUILT_IN_TYPES or texts[opening + 2] == "::"):
            return opening
        for position in range(opening, min(opening + 60, len(texts))):
            text = texts[position]
            if text not in _IN_TEMPLATES and self.tokens[position].kind not in ("name", "number"):
                break
            depth += {"<": 1, ">": -1, ">>": -2}.get(text, 0)
            if depth <= 0:
                follows = in_type or texts[position + 1] in ("(", "{", "::")
                return position + 1 if follows and not depth else opening
        return opening
