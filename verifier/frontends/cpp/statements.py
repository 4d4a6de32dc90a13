"""Parses C++ statements. One that it cannot parse is opaque."""

from contextlib import suppress

from verifier.frontends.cpp.cursor import Unparsed
from verifier.frontends.cpp.expressions import ExpressionParser
from verifier.frontends.cpp.syntax import Declarations, Function, Node, TypeName

_SPECIFIERS = frozenset({"constexpr", "inline", "register", "static", "thread_local"})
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
        return self.declarator(self.type(), is_parameter=True)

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
            element = type._replace(const=False)
            type = TypeName(("std", "array"), (element, *self.items()), type.const)
        return self.node("declarator", name, self._initialiser(), first, type)

    def _initialiser(self) -> tuple[Node, ...]:
        first = self.position
        if self.accept("="):
            return (self.expression(),)
        if (bracket := self.texts[first]) in ("(", "{"):
            return (self.node("parentheses" if bracket == "(" else "braces", "", self.items(), first),)
        return ()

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
        first, depth = self.position, self.depth
        try:
            self.descend()
            self.skip_attributes()
            node = self._keyword_statement(limit) or self._simple_statement(limit)
            if self.position > limit:
                raise Unparsed
        except Unparsed:
            node = self.opaque(first, min(limit, self.find(";", first, limit) + 1))
            # `SOME_LOOP(...) { ... }` has no semicolon of its own.
            brace = self.find("{", first, self.position)
            if brace < self.position and self.texts[self.partners[brace] + 1] not in (";", "else"):
                node = self.opaque(first, self.partners[brace] + 1)
        self.depth = depth
        return node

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
            case "if":
                self.accept("constexpr")
                header, then = self._header(), self._statement(limit)
                otherwise = self._statement(limit) if self.accept("else") else self._nothing()
                return self.node("if", "", (*header, then, otherwise), first)
            case "switch":
                return self.node("switch", "", (*self._header(), self._statement(limit)), first)
            case "while":
                parts = (self._nothing(), self._header()[1], self._nothing(), self._statement(limit))
                return self.node("for", "", parts, first)
            case "for":
                return self._for(first, limit)
            case "do":
                body = self._statement(limit)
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
            return self.node("each", "", (declarator, items, self._statement(limit)), first)
        parts = [self._nothing() if self.accept(";") else self._simple_statement(close)]
        for stop, parse in ((self.find(";", self.position, close), self._condition), (close, self.sequence)):
            parts.append(self.up_to(stop, parse) if self.position < stop else self._nothing())
            self.position += 1
        return self.node("for", "", (*parts, self._statement(limit)), first)

    def _try(self, first: int) -> Node:
        parts = [self.block()]
        while self.accept("catch"):
            start, caught = self.position, self.texts[self.position + 1]
            self.position = self.closing("(") + 1
            parts.append(self.node("catch", "..." * (caught == "..."), (self.block(),), start))
        return self.node("try", "", tuple(parts), first)

    def _header(self) -> tuple[Node, Node]:
        close = self.closing("(")
        self.position += 1
        setup = self._nothing()
        if self.find(";", self.position, close) < close:
            setup = self._simple_statement(close)
        condition = self.up_to(close, self._condition)
        self.position += 1
        return setup, condition

    def _condition(self) -> Node:
        """An expression, or one declarator. `flags & mask` and `a * b` declare nothing."""
        first, depth = self.position, self.depth
        with suppress(Unparsed):
            declarator = self.declarator(self.type())
            if declarator.children and declarator.children[0].kind != "parentheses":
                return declarator
        self.position, self.depth = first, depth
        return self.sequence()

    def _simple_statement(self, limit: int) -> Node:
        first, depth = self.position, self.depth
        with suppress(Unparsed):
            return self._declaration()
        self.position, self.depth = first, depth
        node = self.sequence()
        self.expect(";")
        return self.node("expression", "", (node,), first)

    def _declaration(self) -> Node:
        first, marks = self.position, set()
        while (word := self.texts[self.position]) in _SPECIFIERS:
            marks.add(word)
            self.position += 1
        type = self.type()
        type = type._replace(const=type.const or "constexpr" in marks)
        # `done && report(x);` is no reference.
        if self.texts[self.position] == "&&" and self.texts[self.position + 2] == "(":
            raise Unparsed
        declarators = [self.declarator(type)]
        while self.accept(","):
            declarators.append(self.declarator(type))
        self.expect(";")
        lasting = not marks.isdisjoint({"static", "thread_local"})
        return self.node("declaration", "static" * lasting, tuple(declarators), first)
