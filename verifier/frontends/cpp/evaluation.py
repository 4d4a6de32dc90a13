"""Evaluates expressions. An operand is a value, or the place of one if it is an lvalue."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from dataclasses import replace

from verifier.frontends.cpp import scalars
from verifier.frontends.cpp.flow import STOP
from verifier.frontends.cpp.library import VOID
from verifier.frontends.cpp.operators import Operators
from verifier.frontends.cpp.syntax import Function, Node
from verifier.frontends.cpp.values import (
    ANYWHERE,
    BRACES,
    Cell,
    Choice,
    Closure,
    CType,
    Items,
    Location,
    Pointer,
    Value,
    constant,
    is_place,
    is_unknown,
    merge,
    place_of,
    unknown,
)
from verifier.ir.expr import FALSE, TRUE, Expr, literal, negation

_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})


class Evaluation(Operators):
    def value(self, node: Node) -> Value:
        return self.read(self.operand(node), node)

    def condition(self, node: Node) -> Expr:
        return self.truth(self.operand(node), node)

    def probe(self, node: Node) -> Value:
        """A value of the type that the expression has. It is not evaluated."""
        outer, self.probing, found = self.probing, True, None
        try:
            with self.flow.trial():
                operand = self.operand(node)
                found = (
                    constant(self.read(operand, node), operand.type)
                    if operand.__class__ is Location
                    else operand
                )
        finally:
            self.probing = outer
        return found

    def operand(self, node: Node) -> Value:
        kind, text, children = node.kind, node.text, node.children
        if kind == "name":
            return self.name(node)
        if kind == "binary":
            return self._binary(node)
        if kind == "call":
            return self.call(node)
        if kind == "number":
            return scalars.number(text) or unknown(node)
        match kind:
            case "chain":
                return self._chain(text, children, node)
            case "member":
                return self.member(self.operand(children[0]), text, node)
            case "unary" | "postfix":
                return self._unary(node, self.operand(children[0]))
            case "assign":
                given = self.operand(children[1])
                given = constant(self.read(given, node), given.type) if given.__class__ is Location else given
                return self.assign(self.operand(children[0]), text[:-1], given, node)
            case "ternary":
                return self._ternary(node)
            case "cast":
                return self._cast(node)
            case "braces":
                operands = [self.operand(child) for child in children]
                if node.type:
                    type = self.resolve(node.type)
                    return self.typed(self.construct(type, operands, node, braces=True), type)
                return Items(BRACES, tuple(self.read(each, node) for each in operands))
            case "index" if len(children) == 2:
                return self._index(self.operand(children[0]), self.operand(children[1]), node)
            case "lambda":
                return self._closure(node)
            case "string":
                return _text(node)
            case "sizeof" if node.type and (number := self.resolve(node.type).number):
                return literal(max(1, number.bits // 8), scalars.U64)
            case "throw":
                self.flow.jump(STOP, node)
        return self.not_understood(node)

    def not_understood(self, node: Node) -> Value:
        """It may write to any variable that it names. A macro may name any."""
        words = {token.text for token in node.tokens if token.kind == "name"}
        hides_names = any(map(is_macro_name, words)) or any(t.text.startswith("#") for t in node.tokens)
        named = [
            place
            for name, place in self.frame.names.items()
            if is_place(place) and (hides_names or name in words)
        ]
        self.forget_reachable([*named, self.frame.this], node)
        return unknown(node, *(self.read(place, node) for place in named))

    def _binary(self, node: Node) -> Value:
        left, right = node.children
        first = self.operand(left)
        if node.text == ",":
            return self.operand(right)
        before = self.read(first, left)
        second = self.operand(right)
        if (
            first.__class__ is Location
            and right.kind not in ("name", "number")
            and node.text not in ("<<", ">>")
        ):
            after = self.read(first, left)
            # The order of the operands is not specified.
            if after is not before and scalars.is_scalar(after) and self.flow.settle(before) is not after:
                first = unknown(node, before, after, type=after.type)
        elif node.text in ("<<", ">>") and scalars.is_scalar(before):
            first = before
        return self.operate(node.text, [first, second], node)

    def _chain(self, symbol: str, operands: Sequence[Node], node: Node) -> Value:
        """In halves, so that a thousand rules in a row stay shallow."""
        if len(operands) == 1:
            return self.operand(operands[0])
        half = (len(operands) + 1) // 2
        first = self.read(self._chain(symbol, operands[:half], node), node)
        rest = operands[half:]
        if self._is_overloaded(first):
            for operand in rest:
                first = self.operate(symbol, [first, self.operand(operand)], node)
            return first
        condition = self.truth(first, operands[0])
        decided, found = FALSE if symbol == "&&" else TRUE, []

        def second() -> Value:
            found.append(self.read(self._chain(symbol, rest, node), node))
            return decided if self._is_overloaded(found[0]) else self.truth(found[0], rest[0])

        goes_on = condition if symbol == "&&" else negation(condition)
        if self.flow.known.truth(goes_on) is False:
            if self.library.may_overload_logic(rest) and self._is_overloaded(self.read(self.probe(rest[-1]))):
                found.append(self.read(self._chain(symbol, rest, node), node))
            result = decided
        else:
            result = self.flow.branch(goes_on, second, lambda: decided)
        return (
            self.operate(symbol, [first, found[0]], node)
            if found and self._is_overloaded(found[0])
            else result
        )

    def _is_overloaded(self, value: Value) -> bool:
        return value.__class__ is not Choice and self.library.overloads_logic(value)

    def _ternary(self, node: Node) -> Value:
        test, *arms = node.children
        condition = self.condition(test)
        found: dict[Node, Value] = {}

        def arm(each: Node) -> Value:
            found[each] = self.operand(each)
            return TRUE

        self.flow.branch(condition, lambda: arm(arms[0]), lambda: arm(arms[1]))
        if len(found) == 1:
            ((taken, operand),) = found.items()
            if scalars.is_scalar(self.read(operand, node)):
                other = self.probe(arms[taken is arms[0]])
                return self._balanced(operand, other, node)[0]
            return operand
        return merge(condition, *self._balanced(found[arms[0]], found[arms[1]], node))

    def _balanced(self, a: Value, b: Value, node: Node) -> tuple[Value, Value]:
        """The arms of `?:` at one type."""
        x, y = self.read(a, node), self.read(b, node)
        if scalars.is_scalar(x) and scalars.is_scalar(y) and x.type != y.type:
            type = scalars.common_type(x.type, y.type)
            return scalars.convert(type, x), scalars.convert(type, y)
        if (scalars.is_scalar(x) and is_unknown(y)) or (is_unknown(x) and scalars.is_scalar(y)):
            return (unknown(node, x, y),) * 2
        return (a, b) if is_place(a) and is_place(b) else (x, y)

    def _cast(self, node: Node) -> Value:
        assert node.type
        type, operand = self.resolve(node.type), self.operand(node.children[0])
        value = self.read(operand, node)
        if type.name == "void" and not type.pointers:
            return VOID
        if node.text == "reinterpret_cast" or (
            type.reference and scalars.is_scalar(value) and type.scalar != value.type
        ):
            self.forget_reachable([operand], node)
            return Location(Cell(ANYWHERE)) if type.reference else unknown(node, value)
        if node.text in ("const_cast", "") and not type.const:
            if type.reference and operand.__class__ is Location:
                return replace(operand, const=False)
            if type.pointers and isinstance(value, Pointer) and value.target:
                operand = replace(value, target=replace(value.target, const=False))
        return (
            self.bind(type, operand, node)
            if type.reference
            else self.typed(self.convert(type, operand, node), type)
        )

    def _closure(self, node: Node) -> Value:
        function, frame = node.definition, self.frame
        assert isinstance(function, Function)
        if any(capture.kind != "capture" for capture in node.children):
            return self.not_understood(node)
        explicit = {capture.text: capture for capture in node.children}
        names, copies = dict(frame.names), []
        used = {token.text for token in node.tokens} if "=" in explicit else ()
        for name in (*used, *explicit):
            capture = explicit.get(name) or explicit["="]
            assert capture.type
            given = self.operand(capture.children[0]) if capture.children else frame.names.get(name)
            if capture.type.reference and capture.children:
                names[name] = place_of(given)
            elif not capture.type.reference and (capture.children or is_place(given)):
                type, is_mutable = self.type_of(given) or CType("auto"), "mutable" in function.marks
                names[name] = Location(
                    Cell(name, type, self.convert(CType("auto"), given, node)), (), type, not is_mutable
                )
                copies += [name] * is_mutable
        return Closure(function, names, frame, tuple(copies))


def is_macro_name(word: str) -> bool:
    return word.isupper() and len(word) > 3


def _text(node: Node) -> Value:
    texts = [token.text for token in node.tokens]
    if any(text[0] not in "\"'" or not text.isascii() for text in texts):
        return unknown(node)
    try:
        text = "".join(codecs.decode(text[1:-1], "unicode_escape") for text in texts)
    except (UnicodeDecodeError, DeprecationWarning):
        return unknown(node)
    if texts[0][0] == '"':
        return text
    return literal(scalars.I8.wrap(ord(text)), scalars.I8) if len(text) == 1 else unknown(node)
