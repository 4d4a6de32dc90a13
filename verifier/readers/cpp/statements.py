"""Parses C++ statements. One that it cannot parse is opaque."""

from .cursor import BUILT_IN_TYPES, Unparsed
from .expressions import ExpressionParser
from .syntax import BUILT_IN_ARRAY, Declarations, Function, Node, TypeName

_SPECIFIERS = frozenset({"constexpr", "inline", "register", "static", "thread_local"})
_MAX_DIMENSIONS = 8
AUTO = TypeName(("auto",))


class StatementParser(ExpressionParser):
    def local_types(self) -> Declarations | None:
        """The class, enumeration or alias that is declared here, if any."""
        raise NotImplementedError

    def block(self) -> Node:
        first, close = self.position, self.closing("{")
        self.position += 1
        statements = []
        while self.position < close:
            statements.append(self._statement(close))
        self.position = close + 1
        return self.node("block", "", tuple(statements), first)

    def parameters(self) -> tuple[Node, ...]:
        if self.texts[self.position + 1 : self.position + 3] == ["void", ")"]:
            self.position += 3
            return ()
        return self.listed(self._parameter)

    def _parameter(self) -> Node:
        self.skip_attributes()
        type, first = self.with_marks(self.type()), self.position
        if self.texts[first : first + 2] == ["(", "*"] and self.texts[first + 3 : first + 5] == [")", "("]:
            self.position += 4
            function = TypeName(("std", "function"), (self.signature(type),))
            return self.rest_of_declarator(self.texts[first + 2], function, first)
        declarator = self.declarator(type, is_parameter=True)
        if declarator.type and declarator.type.name == BUILT_IN_ARRAY:
            declarator.type = type._replace(pointers=type.pointers + 1)
        return declarator

    def declarator(self, type: TypeName, is_parameter: bool = False) -> Node:
        type, first = self.with_marks(type), self.position
        if type.name == "auto" and self.texts[first] == "[":
            names = self.items()
            return self.node(
                "binding", "", (*(self._initialiser() or (self._nothing(),)), *names), first, type
            )
        name = "" if is_parameter and self.texts[first] in (",", ")", "=") else self.identifier()
        self.skip_attributes()
        return self.rest_of_declarator(name, type, first)

    def rest_of_declarator(self, name: str, type: TypeName, first: int) -> Node:
        if self.texts[self.position] == "[":
            const = type.const and not type.pointers
            sizes = []
            while self.texts[self.position] == "[":
                sizes.append(self.items())
            if len(sizes) > _MAX_DIMENSIONS:
                raise Unparsed
            type = type._replace(const=type.const and not const)
            for size in reversed(sizes):
                type = TypeName((BUILT_IN_ARRAY,), (type, *size))
            type = type._replace(const=const)
        return self.node("declarator", name, self._initialiser(), first, type)

    def _initialiser(self) -> tuple[Node, ...]:
        first = self.position
        if self.accept("="):
            return (self.expression(),)
        if self.texts[first] == "(":
            return (self.node("parentheses", "", self.items(), first),)
        return (self.braces(first),) if self.texts[first] == "{" else ()

    def lambda_(self) -> Node:
        first = self.position
        captures = self.listed(self._capture)
        parameters = self.parameters() if self.texts[self.position] == "(" else ()
        marks, result = set(), AUTO
        while self.texts[self.position] != "{":
            self.skip_attributes()
            if self.accept("->"):
                result = self.with_marks(self.type())
            elif self.texts[self.position] != "{":
                marks.add(self.identifier())
        body = self.block()
        node = self.node("lambda", "", captures, first)
        node.definition = Function(
            "lambda", (), result, node, lambda: parameters, lambda: body, marks=frozenset(marks)
        )
        return node

    def _capture(self) -> Node:
        first = self.position
        type = AUTO._replace(reference="&" * self.accept("&"))
        if self.texts[self.position] in (",", "]") or self.accept("="):
            return self.node("capture", "&" if type.reference else "=", (), first, type)
        name = "this" if self.accept("this") else self.identifier()
        return self.node("capture", name, self._initialiser(), first, type)

    def _statement(self, limit: int) -> Node:
        first = self.position
        if node := self.attempt(lambda: self._understood_statement(limit)):
            return node
        stop = min(limit, self.find(";", first, limit) + 1)
        # `SOME_LOOP(...) { ... }` has no semicolon of its own.
        brace = self.find("{", first, stop)
        if brace < stop and self.texts[self.partners[brace] + 1] not in (";", "else"):
            stop = self.partners[brace] + 1
        return self.opaque(first, stop)

    def _understood_statement(self, limit: int) -> Node:
        depth = self.depth
        self.descend()
        self.skip_attributes()
        node = self._keyword_statement(limit) or self._simple_statement()
        if self.position > limit:
            raise Unparsed
        self.depth = depth
        return node

    def _body(self, limit: int) -> Node:
        """A label is a statement of its own, so the one that it labels makes a block with it."""
        first, statements = self.position, [self._statement(limit)]
        while statements[-1].kind in ("label", "case"):
            statements.append(self._statement(limit))
        return self.node("block", "", tuple(statements), first) if statements[1:] else statements[0]

    def _keyword_statement(self, limit: int) -> Node | None:
        first = self.position
        word = self.texts[first]
        if word == "{":
            return self.block()
        if declared := self.local_types():
            node = self.node("types", "", (), first)
            node.definition = declared
            return node
        self.position = first + 1
        match word:
            case ";":
                return self._nothing()
            case "static_assert" | "namespace":
                self.position = self.find(";", first, limit) + 1
                return self._nothing()
            case "if":
                self.accept("constexpr")
                header, then = self._header(), self._body(limit)
                otherwise = self._body(limit) if self.accept("else") else self._nothing()
                return self.node("if", "", (*header, then, otherwise), first)
            case "switch":
                return self.node("switch", "", (*self._header(), self._body(limit)), first)
            case "while":
                parts = (*self._header(), self._nothing(), self._body(limit))
                return self.node("for", "", parts, first)
            case "for":
                return self._for(first, limit)
            case "do":
                body = self._body(limit)
                self.expect("while")
                condition = self._header()[1]
                self.expect(";")
                return self.node("do", "", (body, condition), first)
            case "try":
                return self._try(first)
            case "goto":
                label = self.identifier()
                self.expect(";")
                return self.node("goto", label, (), first)
            case "case" | "default" | "return" | "break" | "continue":
                stop = self.find(":" if word in ("case", "default") else ";", self.position, limit)
                values = (self.up_to(stop, self.sequence),) if self.position < stop else ()
                self.position += 1
                return self.node({"default": "case"}.get(word, word), word, values, first)
        if self.tokens[first].kind == "name" and self.accept(":"):
            return self.node("label", word, (), first)
        self.position = first
        return None

    def _nothing(self) -> Node:
        return self.node("block", "", (), self.position)

    def _for(self, first: int, limit: int) -> Node:
        close = self.closing("(")
        self.position += 1
        if self.find(";", self.position, close) == close:
            declarator = self.declarator(self.type())
            self.expect(":")
            items = self.up_to(close, self.expression)
            self.position += 1
            return self.node("each", "", (declarator, items, self._body(limit)), first)
        parts = [self._nothing() if self.accept(";") else self._simple_statement()]
        for stop, parse in ((self.find(";", self.position, close), self._condition), (close, self.sequence)):
            parts.append(self.up_to(stop, parse) if self.position < stop else self._nothing())
            self.position += 1
        return self.node("for", "", (*parts, self._body(limit)), first)

    def _try(self, first: int) -> Node:
        parts = [self.block()]
        while self.accept("catch"):
            start = self.position
            self.closing("(")
            caught = "".join(parameter.text for parameter in self.parameters())
            parts.append(self.node("catch", caught, (self.block(),), start))
        return self.node("try", "", tuple(parts), first)

    def _header(self) -> tuple[Node, Node]:
        close = self.closing("(")
        self.position += 1
        setup = self._nothing()
        if self.find(";", self.position, close) < close:
            setup = self._simple_statement()
        condition = self.up_to(close, self._condition)
        self.position += 1
        return setup, condition

    def _condition(self) -> Node:
        return self.attempt(self._declared_condition) or self.sequence()

    def _declared_condition(self) -> Node:
        """`flags & mask` and `a * b` declare nothing."""
        declarator = self.declarator(self.type())
        initialisers = [child.kind for child in declarator.children]
        is_whole = self.texts[self.position] in (")", ";")
        if declarator.kind != "declarator" or initialisers in ([], ["parentheses"]) or not is_whole:
            raise Unparsed
        return declarator

    def _simple_statement(self) -> Node:
        return self.attempt(self._declaration) or self._effect()

    def _effect(self) -> Node:
        first, node = self.position, self.sequence()
        self.expect(";")
        return self.node("expression", "", (node,), first)

    def _declaration(self) -> Node:
        first, marks = self.position, set()
        while (word := self.texts[self.position]) in _SPECIFIERS:
            marks.add(word)
            self.position += 1
        type = self.type()
        type = type._replace(const=type.const or "constexpr" in marks)
        # `done && report(x);` is no reference, and `ok & check(x);` hardly one.
        is_operator = self.texts[self.position] in ("&&", "&", "*") and type.name not in BUILT_IN_TYPES
        if is_operator and not type.const and self.texts[self.position + 2] == "(":
            raise Unparsed
        declarators = [self.declarator(type)]
        while self.accept(","):
            declarators.append(self.declarator(type))
        self.expect(";")
        lasting = not marks.isdisjoint({"static", "thread_local"})
        return self.node("declaration", "static" * lasting, tuple(declarators), first)
