"""Parses C++ expressions. What it cannot parse inside a pair of brackets becomes one opaque node."""

from .cursor import BUILT_IN_TYPES, CASTS, TYPE_WORDS, Cursor, Unparsed
from .syntax import Node, TypeName

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_PREFIXES = frozenset(["-", "+", "!", "~", "*", "&", "++", "--"])
_SUFFIXES = frozenset(["(", ".", "->", "[", "++", "--"])
_VALUE_WORDS = frozenset({"true", "false", "nullptr", "this"})


class ExpressionParser(Cursor):
    def lambda_(self) -> Node:
        raise NotImplementedError

    def template_value(self) -> Node:
        """Weaker operators are left out: `a < b && c > d` is no template."""
        return self._binary(_PRECEDENCE["+"])

    def items(self) -> tuple[Node, ...]:
        return self.listed(self.expression)

    def sequence(self) -> Node:
        """An expression in which a comma is an operator."""
        first = self.position
        node = self.expression()
        while self.accept(","):
            node = self.node("binary", ",", (node, self.expression()), first)
        return node

    def expression(self) -> Node:
        first = self.position
        if self.accept("throw"):
            thrown = () if self.texts[self.position] == ";" else (self.expression(),)
            return self.node("throw", "", thrown, first)
        self.descend()
        left = self._binary(0)
        symbol = self.texts[self.position]
        if symbol == "?":
            self.position += 1
            then = self.sequence()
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
        if symbol in _PREFIXES:
            self.descend()
            self.position += 1
            node = self.node("unary", symbol, (self._unary(),), first)
        elif symbol == "(" and (type := self._cast_type()):
            self.descend()
            node = self.node("cast", "", (self._unary(),), first, type)
        else:
            node = self._primary()
            while texts[self.position] in _SUFFIXES:
                self.descend()
                node = self._suffix(node, first)
        self.depth = depth
        return node

    def _cast_type(self) -> TypeName | None:
        """`(T) - x` is a difference, and `(T)(x)` a call, unless T can only be a type."""
        close = self.partners[self.position]
        last, following = self.texts[close - 1], self.tokens[close + 1]
        starts_operand = following.kind in ("name", "number", "string") or following.text in ("!", "~")
        if last in BUILT_IN_TYPES or last in ("*", "&") or starts_operand:
            return self.attempt(self._type_in_brackets)
        return None

    def _type_in_brackets(self) -> TypeName:
        self.expect("(")
        type = self.with_marks(self.type())
        self.expect(")")
        return type

    def _suffix(self, node: Node, first: int) -> Node:
        symbol = self.texts[self.position]
        if symbol in ("(", "["):
            return self.node("call" if symbol == "(" else "index", "", (node, *self.items()), first)
        self.position += 1
        if symbol in ("++", "--"):
            return self.node("postfix", symbol, (node,), first)
        if symbol == "->":
            node = self.node("unary", "->", (node,), first)
        name = self.name()
        return self.node("member", name.name, (node,), first, name)

    def _primary(self) -> Node:
        first = self.position
        kind, text = self.tokens[first][:2]
        if kind == "name" or text == "::":
            return self._named(text)
        if text == "(":
            self.position += 1
            inner = self.up_to(self.partners[first], self.sequence)
            self.position += 1
            return inner
        if kind in ("number", "string"):
            self.position += 1
            while kind == self.tokens[self.position].kind == "string":
                self.position += 1
            return self.node(kind, text, (), first)
        if text == "{":
            return self.braces(first)
        if text == "[":
            return self.lambda_()
        raise Unparsed

    def braces(self, first: int, type: TypeName | None = None) -> Node:
        """An item that is not understood, such as `.b = 1`, leaves the places of the others open."""
        items = self.items()
        if any(item.kind == "opaque" and item.first.text in (".", "[") for item in items):
            return self.opaque(first, self.position)
        return self.node("braces", type.name if type else "", items, first, type)

    def _allocation(self) -> Node:
        """`new` and `delete` are not modelled, but the code around them is."""
        first = self.position
        if self.accept("new"):
            self.with_marks(self.type())
        else:
            self.position += 1
            self.descend()
            self.position += 2 * (self.texts[self.position] == "[")
            self._unary()
        while self.texts[self.position] in ("(", "[", "{"):
            self.position = self.partners[self.position] + 1
        return self.opaque(first, self.position)

    def _named(self, word: str) -> Node:
        first = self.position
        if word in _VALUE_WORDS:
            self.position += 1
            return self.node("name", word, (), first, TypeName((word,)))
        if word in ("new", "delete"):
            return self._allocation()
        if self.accept("sizeof"):
            self.descend()
            type = self.attempt(self._type_in_brackets)
            return self.node("sizeof", "", () if type else (self._unary(),), first, type)
        name = self.type() if word in TYPE_WORDS else self.name()
        if word in CASTS:
            self.closing("(")
            match name.arguments, self.items():
                case (TypeName() as type,), (operand,):
                    return self.node("cast", word, (operand,), first, type)
            raise Unparsed
        if self.texts[self.position] == "{":
            return self.braces(first, name)
        return self.node("name", name.name, (), first, name)
