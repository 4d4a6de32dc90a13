"""Parses the declarations of a file: namespaces, classes, templates, functions and variables."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from verifier.frontends.cpp.cursor import Unparsed
from verifier.frontends.cpp.statements import StatementParser
from verifier.frontends.cpp.syntax import (
    Alias,
    Class,
    Declarations,
    Enum,
    Enumerator,
    Function,
    Node,
    Scope,
    TypeName,
    Variable,
)
from verifier.frontends.cpp.tokens import tokenize
from verifier.ir.source import Source

Parsed = TypeVar("Parsed")
Template = tuple[str, ...] | None

_SPECIFIERS = frozenset(
    [
        "constexpr",
        "consteval",
        "explicit",
        "extern",
        "friend",
        "inline",
        "mutable",
        "static",
        "thread_local",
        "virtual",
    ]
)
_TYPE_DECLARATIONS = frozenset({"class", "enum", "struct", "typedef", "union", "using"})


class Parser(StatementParser):
    def file(self) -> Declarations:
        self._found = Declarations()
        self._members(len(self.tokens) - 3, (), None)
        return self._found

    def local_types(self) -> Declarations | None:
        if self.texts[self.position] not in _TYPE_DECLARATIONS:
            return None
        self._found = Declarations()
        return self._found if self._type_declaration((), None) and self.accept(";") else None

    def _members(self, stop: int, scope: Scope, owner: Class | None) -> None:
        while self.position < stop:
            first, depth = self.position, self.depth
            try:
                self.descend()
                self._member(scope, owner)
            except Unparsed:
                end = min(self.find(";", first, stop), self.find("{", first, stop))
                self.position = self.partners.get(end, end) + 1
                # A macro that nothing defines may declare anything, but so may a method's odd signature.
                if owner and self.find("(", first, end) == end:
                    owner.is_understood = False
            self.depth = depth

    def _inside(self, scope: Scope, owner: Class | None = None) -> None:
        close = self.closing("{")
        self.position += 1
        self._members(close, scope, owner)
        self.position = close + 1

    def _member(self, scope: Scope, owner: Class | None) -> None:
        first = self.position
        word, following, third = self.texts[first : first + 3]
        if word == ";" or (word, following) == ("inline", "namespace"):
            self.position += 1
        elif word in ("public", "protected", "private") and following == ":":
            self.position += 2
        elif word == "extern" and third == "{":
            self.position += 2
            self._inside(scope)
        elif self.accept("namespace"):
            names = () if following == "{" else self.name().parts
            self._found.namespaces.update(names)
            self._inside((*scope, *names))
        elif word == "friend" and following in _TYPE_DECLARATIONS:
            self.position = self.find(";", first, len(self.tokens) - 3)
        else:
            template = None
            while self.accept("template"):
                template = (*(template or ()), *self._template_parameters())
            start = self.position
            if not self._type_declaration(scope, template):
                self.position = start
                self._function_or_variable(first, scope, owner, template)
            elif self.texts[self.position] != ";":
                # It declares variables too.
                raise Unparsed

    def _template_parameters(self) -> list[str]:
        """The name of each is its last word before any default."""
        self.expect("<")
        names, depth, named = [""], 1, False
        while depth > 0:
            token = self.tokens[self.position]
            if token.kind == "end":
                raise Unparsed
            depth += {"<": 1, ">": -1, ">>": -2}.get(token.text, 0)
            if depth == 1 and token.text in (",", "="):
                named = token.text == "="
                names += [""] * (not named)
            elif depth == 1 and token.kind == "name" and not named:
                names[-1] = token.text
            self.position = self.partners.get(self.position, self.position) + 1
        return [name for name in names if name]

    def _type_declaration(self, scope: Scope, template: Template) -> bool:
        first = self.position
        word = self.texts[first]
        if word not in _TYPE_DECLARATIONS:
            return False
        self.position += 1
        if word == "using":
            if self.texts[first + 2] == "=":
                self.position += 2
                self._alias(self.texts[first + 1], self.with_marks(self.type()), scope, first, template)
            self.position = self.find(";", self.position, len(self.tokens) - 3)
        elif word == "typedef" and self.texts[self.position] in _TYPE_DECLARATIONS:
            brace = self.find("{", first, self.find(";", first, len(self.tokens) - 3))
            self.position += 1
            name = self.texts[self.partners.get(brace, brace) + 1]
            if not self._definition(self.texts[first + 1], scope, None, name):
                raise Unparsed
            self.identifier()
        elif word == "typedef":
            declarator = self.declarator(self.type())
            assert declarator.type
            self._alias(declarator.text, declarator.type, scope, first, template)
        else:
            return self._definition(word, scope, template)
        return True

    def _alias(self, name: str, type: TypeName, scope: Scope, first: int, template: Template) -> None:
        self._found.add(name, Alias(scope, type, self.node("types", name, (), first), template))

    def _definition(self, word: str, scope: Scope, template: Template, typedef: str = "") -> bool:
        is_scoped = word == "enum" and (self.accept("class") or self.accept("struct"))
        self.skip_attributes()
        if self._at_mark() and self.texts[self.position + 1] != "final":
            self.position += 1
        name = TypeName(("",)) if self.texts[self.position] in ("{", ":") else self.name(in_type=True)
        self.accept("final")
        bases: list[TypeName] = []
        while self.accept(":") or (bases and self.accept(",")):
            while self.texts[self.position] in ("public", "protected", "private", "virtual"):
                self.position += 1
            bases.append(self.type())
        if self.texts[self.position] != "{":
            return self.texts[self.position] == ";"
        scope, own = (*scope, *name.parts[:-1]), typedef or name.name
        if word == "enum":
            enum = Enum(own, scope, next(iter(bases), None), is_scoped, self.listed(self._enumerator))
            self._found.add(own, enum)
            for position, declarator in enumerate(enum.enumerators):
                self._found.add(declarator.text, Enumerator(scope, enum, position))
        else:
            defined = Class(own, scope, tuple(bases), template, name.arguments, [], word != "union")
            self._found.add(own, defined)
            # A specialisation keeps its members apart from those of the template.
            defined.name += f"<{self.tokens[self.position].offset}>" * (name.arguments is not None)
            self._inside(defined.path, defined)
        return True

    def _enumerator(self) -> Node:
        return self.declarator(TypeName(("int",)))

    def _at_mark(self) -> bool:
        """Whether this may be a macro such as TVM_DLL that the checkout does not define."""
        word = self.texts[self.position]
        return word.isupper() and "_" in word and self.tokens[self.position + 1].kind == "name"

    def _function_or_variable(
        self, first: int, scope: Scope, owner: Class | None, template: Template
    ) -> None:
        marks: set[str] = set()
        while True:
            self.skip_attributes()
            if (word := self.texts[self.position]) in _SPECIFIERS:
                marks.add(word)
                self.position += 1 + (self.tokens[self.position + 1].kind == "string")
            elif self._at_mark() and self._names_follow(owner):
                self.position += 1
            else:
                break
        base = self.type()
        self.skip_attributes()
        type: TypeName | None = None
        name = base
        if self.texts[self.position] != "(":
            type = self.with_marks(base)
            name = self.name(in_type=True)
        if self.texts[self.position] == "(" and self._opens_parameters():
            outer = scope[:-1] if "friend" in marks else scope
            self._function(first, (*outer, *name.parts[:-1]), name, type, template, marks)
        elif type:
            self._variables((*scope, *name.parts[:-1]), owner, base, type, name.name, frozenset(marks))
        else:
            raise Unparsed

    def _names_follow(self, owner: Class | None) -> bool:
        following, third = self.texts[self.position + 1 : self.position + 3]
        is_constructor = owner is not None and following == owner.name
        return is_constructor or third not in ("(", "=", ";", ",", "{", "[")

    def _opens_parameters(self) -> bool:
        return self.tokens[self.position + 1].kind not in ("number", "string")

    def _variables(
        self,
        scope: Scope,
        owner: Class | None,
        base: TypeName,
        type: TypeName,
        name: str,
        marks: frozenset[str],
    ) -> None:
        declarators = [self.rest_of_declarator(name, type, self.position - 1)]
        while self.accept(","):
            declarators.append(self.declarator(base))
        self.expect(";")
        for declarator in declarators:
            variable = Variable(scope, declarator, marks)
            self._found.add(declarator.text, variable)
            if owner and "static" not in marks:
                owner.fields.append(variable)

    def _function(
        self,
        first: int,
        scope: Scope,
        name: TypeName,
        result: TypeName | None,
        template: Template,
        marks: set[str],
    ) -> None:
        parameters = partial(self._at, self.position, self.parameters)
        self.position = self.closing("(") + 1
        initialisers: list[Node] = []
        while (word := self.texts[self.position]) not in ("{", ";"):
            self.position = self.partners.get(self.position, self.position) + 1
            if word == "->":
                result = self._trailing_type() or result
            elif word == ":" or (word == "," and initialisers):
                start = self.position
                initialisers.append(self.rest_of_declarator(self.name(in_type=True).name, name, start))
            elif word in ("", "}", "try"):
                raise Unparsed
            else:
                marks.add(word)
        body = partial(self._at, self.position, self.block) if word == "{" else None
        self.position = self.partners.get(self.position, self.position) + 1
        if name.name.startswith("operator "):
            result = TypeName((name.name.removeprefix("operator "),))
        special = name.arguments if len(name.parts) == 1 or template == () else None
        span = self.node("function", name.name, (), first)
        self._found.add(
            name.name,
            Function(
                name.name, scope, result, span, parameters, body, tuple(initialisers), template, special,
                frozenset(marks),
            ),
        )  # fmt: skip

    def _trailing_type(self) -> TypeName | None:
        first = self.position
        with suppress(Unparsed):
            return self.with_marks(self.type())
        self.position = first
        return None

    def _at(self, position: int, parse: Callable[[], Parsed]) -> Parsed:
        self.position, self.depth = position, 0
        return parse()


def parse_expression(text: str, path: str = "") -> Node:
    parser = Parser(tokenize(Source(path, text)))
    return parser.up_to(len(parser.tokens) - 3, parser.expression)
