"""A position in a list of tokens, and the names and types that can be read there."""

from collections.abc import Callable, Container, Sequence
from typing import TypeVar

from ...ir.source import Source
from .syntax import SIGNATURE, Node, TypeName
from .tokens import Token, partners, word_set

Parsed = TypeVar("Parsed")

MAX_NESTING = 200
TYPE_WORDS = word_set("auto bool char double float int long short signed unsigned void __int128")
_STANDARD_TYPES = frozenset(
    ["size_t", "ptrdiff_t", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64))]
)
BUILT_IN_TYPES = TYPE_WORDS | _STANDARD_TYPES
CASTS = frozenset({"static_cast", "const_cast", "reinterpret_cast", "dynamic_cast"})
KEYWORDS = word_set(
    """break case catch continue default delete do else false for goto if namespace new nullptr return sizeof
    switch this throw true try typedef using while"""
)
_ELABORATIONS = frozenset({"class", "enum", "struct", "typename", "union", "volatile"})
_ATTRIBUTES = frozenset({"__attribute__", "__declspec", "alignas"})
_IN_TEMPLATES = frozenset(["::", ",", "*", "&", "<", ">", ">>", "-"])


class Unparsed(Exception):
    pass


class Cursor:
    """`templates` are names that are known to be templates. It may grow until a body is parsed."""

    def __init__(self, tokens: Sequence[Token], templates: Container[str] = ()) -> None:
        last = tokens[-1] if tokens else Token("end", "", 0, 0, Source("", ""))
        self.partners = partners(tokens)
        self.tokens = [*tokens, *[last._replace(kind="end", text="")] * 3]
        self.texts = [token[1] for token in self.tokens]
        self.templates = templates
        self.position = 0
        self.depth = 0
        # Whether the first half of the `>>` here has closed a list of template arguments.
        self._half_closed = False
        # Where a `<` opens no such list. To try again at each level of nesting would take for ever.
        self._no_arguments: set[int] = set()

    def template_value(self) -> Node:
        raise NotImplementedError

    def items(self) -> tuple[Node, ...]:
        raise NotImplementedError

    def node(
        self, kind: str, text: str, children: tuple[Node, ...], first: int, type: TypeName | None = None
    ) -> Node:
        """A node from the token at `first` to the last one that was read."""
        return Node(kind, text, children, self.tokens, first, self.position, type)

    def opaque(self, first: int, stop: int) -> Node:
        self.position = stop
        return self.node("opaque", "", (), first)

    def accept(self, text: str) -> bool:
        found = self.texts[self.position] == text
        self.position += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise Unparsed

    def closing(self, bracket: str) -> int:
        if self.texts[self.position] != bracket:
            raise Unparsed
        return self.partners[self.position]

    def identifier(self) -> str:
        token = self.tokens[self.position]
        if token.kind != "name" or token.text in KEYWORDS:
            raise Unparsed
        self.position += 1
        return token.text

    def find(self, wanted: str, first: int, stop: int) -> int:
        """The first such token outside brackets, or `stop`."""
        while first < stop and self.texts[first] != wanted:
            first = self.partners.get(first, first) + 1
        return min(first, stop)

    def attempt(self, parse: Callable[[], Parsed]) -> Parsed | None:
        """None, with nothing read, if it does not parse."""
        first, depth = self.position, self.depth
        try:
            return parse()
        except Unparsed:
            self.position, self.depth, self._half_closed = first, depth, False
            return None

    def up_to(self, stop: int, parse: Callable[[], Node], separator: str = "") -> Node:
        """What `parse` makes of all the tokens before `stop` or the separator."""
        first, node = self.position, self.attempt(parse)
        is_separated = self.position < stop and self.texts[self.position] == separator
        if node and (self.position == stop or is_separated):
            return node
        self._half_closed = False
        return self.opaque(first, self.find(separator, first, stop))

    def listed(self, parse: Callable[[], Node]) -> tuple[Node, ...]:
        """What stands between the bracket here and its partner, with commas between."""
        close = self.partners[self.position]
        self.position += 1
        found = []
        while self.position < close:
            found.append(self.up_to(close, parse, ","))
            self.position += 1
        self.position = close + 1
        return tuple(found)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unparsed

    def skip_attributes(self) -> None:
        while True:
            text, following = self.texts[self.position : self.position + 2]
            if text == following == "[":
                self.position = self.partners[self.position] + 1
            elif text in _ATTRIBUTES and following == "(":
                self.position = self.partners[self.position + 1] + 1
            else:
                return

    def name(self, in_type: bool = False) -> TypeName:
        parts: list[str] = [""] * self.accept("::")
        arguments = owner_arguments = None
        while True:
            self.accept("template")
            word = self._operator() if self.accept("operator") else "~" * self.accept("~") + self.identifier()
            parts.append(word)
            if self.texts[self.position] == "<" and (
                in_type or self._opens_template(word, parts[0] == "std")
            ):
                arguments = self._template_arguments()
            if self._half_closed or not self.accept("::"):
                return TypeName(tuple(parts), arguments, owner_arguments=owner_arguments)
            owner_arguments = arguments

    def _operator(self) -> str:
        token = self.tokens[self.position]
        if token.kind != "symbol":
            type = self.with_marks(self.type())
            return f"operator {type.name}{'*' * type.pointers}{type.reference}"
        if token.text in (")", "]", "{", "}"):
            raise Unparsed
        self.position = self.partners.get(self.position, self.position) + 1
        return "operator" + {"(": "()", "[": "[]"}.get(token.text, token.text)

    def _opens_template(self, word: str, is_standard: bool) -> bool:
        """False for a comparison, as in `rewrite(a, x < y, c0 > (c1))`."""
        opening, texts, depth = self.position, self.texts, 0
        head = texts[opening + 1]
        if word in CASTS or (is_standard and word.endswith("_v")):
            return True
        like_a_type = head[:1].isupper() or head in BUILT_IN_TYPES or head in ("const", ">")
        like_a_template = is_standard or word[0].isupper() or word in self.templates
        if not (like_a_type or like_a_template or texts[opening + 2] == "::"):
            return False
        for position in range(opening, min(opening + 60, len(texts))):
            text = texts[position]
            if text not in _IN_TEMPLATES and self.tokens[position].kind not in ("name", "number"):
                break
            depth += {"<": 1, ">": -1, ">>": -2}.get(text, 0)
            if depth <= 0:
                return not depth and texts[position + 1] in ("(", "{", "::", ")", ",", ";")
        return False

    def _template_arguments(self) -> tuple[TypeName | Node, ...]:
        opening = self.position
        if opening in self._no_arguments:
            raise Unparsed
        self._no_arguments.add(opening)
        self.descend()
        self.position += 1
        found: list[TypeName | Node] = []
        while self.texts[self.position] not in (">", ">>"):
            is_condition = not found and self.texts[opening - 1].startswith("enable_if")
            if is_condition:
                is_trait = self.texts[self.position + 2].startswith("is_")
                trait = self.attempt(self._whole_type) if is_trait else None
                found.append(trait or self.skip_argument())
            else:
                found.append(self.template_argument())
            self.accept("...")
            if self.texts[self.position] not in (">", ">>"):
                self.expect(",")
        self._half_closed = self.texts[self.position] == ">>" and not self._half_closed
        self.position += not self._half_closed
        self.depth -= 1
        self._no_arguments.remove(opening)
        return tuple(found)

    def skip_argument(self) -> Node:
        """Any `<` in it is taken to open a template."""
        first, depth = self.position, 0
        while depth > 0 or self.texts[self.position] not in (",", ">", ">>"):
            text = self.texts[self.position]
            if text in ("", ";", "}"):
                raise Unparsed
            if text == ">>" and depth == 1:
                self._half_closed = True
                break
            depth += {"<": 1, ">": -1, ">>": -2}.get(text, 0)
            self.position = self.partners.get(self.position, self.position) + 1
        return self.opaque(first, self.position)

    def close_second_half(self) -> None:
        self._half_closed = False
        self.expect(">>")

    def template_argument(self) -> TypeName | Node:
        return self.attempt(self._whole_type) or self.template_value()

    def _whole_type(self) -> TypeName:
        type = self.with_marks(self.type())
        if self.texts[self.position] == "(":
            type = self.signature(type)
        if self.texts[self.position] not in (",", ">", ">>", "..."):
            raise Unparsed
        return type

    def signature(self, result: TypeName) -> TypeName:
        close, types = self.closing("("), [result]
        self.descend()
        self.position += 1
        while self.position < close:
            types.append(self.with_marks(self.type()))
            self.position += self.tokens[self.position].kind == "name"
            if self.position < close:
                self.expect(",")
        self.expect(")")
        self.depth -= 1
        return TypeName((SIGNATURE,), tuple(types))

    def type(self) -> TypeName:
        """Without the pointers and references, which belong to each declarator."""
        const, words = False, []
        type = None
        while True:
            text = self.texts[self.position]
            if text == "const" or text in _ELABORATIONS:
                const = const or text == "const"
            elif text in TYPE_WORDS and not type:
                words.append(text)
            elif type or words:
                break
            elif text == "decltype":
                self.position += 1
                self.closing("(")
                type = TypeName(("decltype",), self.items())
                continue
            else:
                type = self.name(in_type=True)
                continue
            self.position += 1
        type = type or TypeName((" ".join(words),))
        return type._replace(const=True) if const else type

    def with_marks(self, type: TypeName) -> TypeName:
        while (text := self.texts[self.position]) in ("*", "&", "&&", "const", "__restrict", "__restrict__"):
            self.position += 1
            if text == "*":
                type = type._replace(pointers=type.pointers + 1)
            elif text[0] == "&":
                type = type._replace(reference=text)
        return type
