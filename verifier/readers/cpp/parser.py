"""Parses the declarations of a file: namespaces, classes, templates, functions and variables."""

from collections.abc import Callable, Container, Sequence
from functools import partial

from ...ir.source import Source
from .cursor import KEYWORDS, Parsed, Unparsed
from .statements import AUTO, StatementParser
from .syntax import (
    Alias,
    Class,
    Declarations,
    Enum,
    Enumerator,
    Function,
    Node,
    Scope,
    Template,
    TemplateParameter,
    TypeName,
    Variable,
)
from .tokens import Token, tokenize, word_set

_SPECIFIERS = word_set(
    "constexpr consteval explicit extern friend inline mutable static thread_local virtual"
)
_TYPE_DECLARATIONS = frozenset({"class", "enum", "struct", "typedef", "union", "using"})


_UNREAD = TypeName(("<not understood>",))
_CONSTRAINTS = frozenset({"decltype", "enable_if", "enable_if_t", "requires", "void_t"})


class Parser(StatementParser):
    def __init__(self, tokens: Sequence[Token], templates: Container[str] = ()) -> None:
        super().__init__(tokens, templates)
        self._found = Declarations()

    def file(self) -> Declarations:
        self._members(len(self.tokens) - 3, (), None)
        return self._found

    def local_types(self) -> Declarations | None:
        if self.texts[self.position] not in _TYPE_DECLARATIONS:
            return None
        # A lambda may stand among the declarations of a file.
        outer, found = self._found, Declarations()
        self._found = found
        try:
            is_whole = self._type_declaration((), None, None) and self.accept(";")
        finally:
            self._found = outer
        # Only what is declared outside functions can be looked up, which leaves out these methods.
        has_methods = any(found.functions())
        for each in (each for listed in found.named.values() for each in listed):
            if isinstance(each, Class):
                each.is_understood = each.is_understood and not has_methods
                each.name += "<local>"
        return found if is_whole else None

    def _members(self, stop: int, scope: Scope, owner: Class | None) -> None:
        while self.position < stop:
            if not self.attempt(lambda: self._member(scope, owner)):
                self._skip_member(stop, scope, owner)

    def _skip_member(self, stop: int, scope: Scope, owner: Class | None) -> None:
        """What it may declare is kept as unreadable, so that nothing else of that name is taken for it."""
        first = self.position
        end = min(self.find(";", first, stop), self.find("{", first, stop))
        span = self.opaque(first, min(stop, self.partners.get(end, end) + 1))
        self.position = max(self.position, first + 1)
        bracket = self.find("(", first, min(end, self.find("=", first, end)))
        is_function = self.texts[bracket] == "(" and self.texts[bracket + 1] not in ("*", "&")
        if is_function and bracket > first:
            name = self.texts[bracket - 1]
            is_constructor = owner is not None and name == owner.name
            self._found.add(
                name, Function(name, scope, None if is_constructor else AUTO, span, lambda: (span,))
            )
        elif owner:
            owner.is_understood = False

    def _inside(self, scope: Scope, owner: Class | None = None) -> None:
        close = self.closing("{")
        self.position += 1
        self._members(close, scope, owner)
        self.position = close + 1

    def _member(self, scope: Scope, owner: Class | None) -> bool:
        first, depth = self.position, self.depth
        self.descend()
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
        elif word == "static_assert" or (word == "friend" and following in _TYPE_DECLARATIONS):
            self.position = self.find(";", first, len(self.tokens) - 3)
        else:
            template: Template = None
            while self.accept("template"):
                template = (*(template or ()), *self._template_parameters())
            start = self.position
            if not self._type_declaration(scope, owner, template):
                self.position = start
                self._function_or_variable(first, scope, owner, template)
            elif self.texts[self.position] != ";":
                # It declares variables too.
                raise Unparsed
        self.depth = depth
        return True

    def _template_parameters(self) -> list[TemplateParameter]:
        self.expect("<")
        found = []
        while not self.accept(">"):
            found.append(self._template_parameter())
            if self.texts[self.position] == ">>":
                self.close_second_half()
                break
            self.accept(",")
        return found

    def _template_parameter(self) -> TemplateParameter:
        if self.accept("template"):
            self.descend()
            self._template_parameters()
        word, _, third = self.texts[self.position : self.position + 3]
        is_type = word in ("class", "typename") and third not in ("::", "<")
        self.position += is_type
        type = None if is_type else self.with_marks(self.type())
        self.accept("...")
        parameter = TemplateParameter(self.attempt(self.identifier) or "")
        parameter.type = type
        if self.accept("="):
            parameter.default = self.attempt(self._default) or self.skip_argument()
        return parameter

    def _default(self) -> TypeName | Node:
        found = self.template_argument()
        if self.texts[self.position] not in (",", ">", ">>"):
            raise Unparsed
        return found

    def _type_declaration(self, scope: Scope, owner: Class | None, template: Template) -> bool:
        first = self.position
        word = self.texts[first]
        if word not in _TYPE_DECLARATIONS:
            return False
        self.position += 1
        if word == "using":
            if self.texts[first + 2] == "=":
                self.position += 2
                self._alias(self.texts[first + 1], self.attempt(self._aliased), scope, first, template)
            elif imported := self.attempt(lambda: self.name(in_type=True)):
                self._import(imported, owner)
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

    def _aliased(self) -> TypeName:
        type = self.with_marks(self.type())
        if self.texts[self.position] != ";":
            raise Unparsed
        return type

    def _alias(self, name: str, type: TypeName | None, scope: Scope, first: int, template: Template) -> None:
        span = self.node("types", name, (), first)
        self._found.add(name, Alias(scope, type or _UNREAD, span, template))

    def _import(self, name: TypeName, owner: Class | None) -> None:
        if owner is None:
            self._found.imported[name.name] = name
            return
        owner.inherited.add(name.name)
        if name.parts[-2:] == (name.name, name.name):
            # It takes over the constructors of a base.
            owner.is_understood = False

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
        if not type and self._is_bare_macro(name, owner):
            self.position = self.closing("(") + 1
        elif self.texts[self.position] == "(" and self._opens_parameters():
            outer = scope[:-1] if "friend" in marks else scope
            self._function(first, (*outer, *name.parts[:-1]), name, type, template, marks)
        elif type:
            # Only a static member is defined outside its class.
            marks.update(["static"] * (len(name.parts) > 1))
            self._variables((*scope, *name.parts[:-1]), owner, base, type, name.name, frozenset(marks))
        else:
            raise Unparsed

    def _names_follow(self, owner: Class | None) -> bool:
        following, third = self.texts[self.position + 1 : self.position + 3]
        is_constructor = owner is not None and following == owner.name
        return is_constructor or third not in ("(", "=", ";", ",", "{", "[")

    def _is_bare_macro(self, name: TypeName, owner: Class | None) -> bool:
        """One without a semicolon, which must not swallow the declaration after it."""
        following = self.tokens[self.closing("(") + 1]
        is_constructor = name.name == (owner and owner.name) or len(name.parts) > 1
        return name.name.isupper() and not is_constructor and following.text not in ("{", ";")

    def _opens_parameters(self) -> bool:
        token = self.tokens[self.position + 1]
        if token.text in ("*", "&"):
            # It is a pointer to a function.
            raise Unparsed
        return token.kind not in ("number", "string") and token.text not in KEYWORDS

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
                result = self.attempt(lambda: self.with_marks(self.type())) or _UNREAD
            elif word == ":" or (word == "," and initialisers):
                start = self.position
                initialisers.append(self.rest_of_declarator(self.name(in_type=True).name, name, start))
            elif word in ("", "}", "try"):
                raise Unparsed
            else:
                marks.add(word)
        if not _CONSTRAINTS.isdisjoint(self.texts[first : self.position]):
            marks.add("constrained")
        body = partial(self._at, self.position, self.block) if word == "{" else None
        self.position = self.partners.get(self.position, self.position) + 1
        if name.name.startswith("operator "):
            target = name.name.removeprefix("operator ")
            result = TypeName(
                (target.rstrip("*&"),), pointers=target.count("*"), reference="&" * ("&" in target)
            )
        special = name.arguments if len(name.parts) == 1 or template == () else None
        span = self.node("function", name.name, (), first)
        function = Function(name.name, scope, result, span, parameters, body, tuple(initialisers), template)
        function.specialises, function.marks = special, frozenset(marks)
        self._found.add(name.name, function)

    def _at(self, position: int, parse: Callable[[], Parsed]) -> Parsed:
        self.position, self.depth = position, 0
        return parse()


def parse_expression(text: str, path: str = "") -> Node:
    parser = Parser(tokenize(Source(path, text)))
    return parser.up_to(len(parser.tokens) - 3, parser.expression)
