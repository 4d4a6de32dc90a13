"""Evaluates expressions. An operand is a value, or the place of one if it is an lvalue."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...ir.expr import FALSE, TRUE, Expr, literal, negation
from ...ir.types import BOOL
from . import scalars
from .flow import STOP
from .library import VOID, Library
from .memory import writes_of
from .operators import Operators
from .program import Program
from .syntax import Function, Node
from .tokens import is_macro_name
from .values import (
    AUTO,
    BRACES,
    NULL,
    UNKNOWN,
    Cell,
    Choice,
    Closure,
    Items,
    Location,
    Pointer,
    Struct,
    Value,
    anywhere,
    concrete,
    constant,
    declared_type,
    is_place,
    is_unknown,
    merge,
    place_of,
    places_in,
    scalar_ctype,
    unknown,
    with_places,
)

_PLAIN = frozenset({"name", "number", "string", "member"})
_JUMPS = frozenset({"return", "break", "continue", "goto"})
# Those that mean the same in Python.
_ESCAPE = re.compile(r"""\\(?:[abfnrtv\\'"]|[0-3]?[0-7]{1,2}(?![0-7])|x[\da-fA-F]{2}(?![\da-fA-F]))""")


class Evaluation(Operators):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        self._may_write: dict[Node, bool] = {}

    def value(self, node: Node) -> Value:
        return self.read(self.operand(node), node)

    def condition(self, node: Node) -> Expr:
        return self.truth(self.operand(node), node)

    def probe(self, node: Node) -> Value:
        """A value of the type that the expression has, or None if it only throws. It is not evaluated."""
        found = None
        with self.unevaluated(probing=True):
            found = self._frozen(self.operand(node), node)
        return found

    def _frozen(self, operand: Value, node: Node) -> Value:
        """As it is now, whatever is then assigned."""
        return constant(self.read(operand, node), declared_type(operand)) if is_place(operand) else operand

    def operands(self, nodes: Sequence[Node], node: Node) -> list[Value]:
        """C++ leaves their order open, so what depends on it is unknown."""
        if node not in self._may_write:
            self._may_write[node] = len(nodes) > 1 and not all(map(_only_reads, nodes))
        if not self._may_write[node]:
            return [self.operand(each) for each in nodes]
        writes = self.writes
        watched = self.watch([partial(self.operand, each) for each in nodes])
        found = [operand for operand, _ in watched]
        if writes == self.writes:
            return found
        written = [{access.cell for access in accesses if access.is_write} for _, accesses in watched]
        touched = [{access.cell for access in accesses} for _, accesses in watched]
        # A variable that is an operand is read only when it is used.
        named = [{place.cell for place in places_in(each)} if is_place(each) else set() for each in found]
        users = Counter(cell for own in map(set.union, touched, named) for cell in own)
        contested = {cell for own in written for cell in own if users[cell] > 1}
        for k, (operand, accesses) in enumerate(watched):
            if touched[k] & contested:
                value = self.read(operand, node)
                found[k] = self.lose(node, operand, type=value.type if scalars.is_scalar(value) else UNKNOWN)
                self.forget_cells(writes_of(accesses), node)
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
            return _number(node)
        match kind:
            case "chain":
                return self._chain(text, children, node)
            case "member":
                return self.member(self.operand(children[0]), text, node)
            case "unary" | "postfix":
                return self.unary(node, self.operand(children[0]))
            case "assign":
                return self._assignment(node)
            case "ternary":
                return self._ternary(node)
            case "cast":
                return self._cast(node)
            case "braces":
                return self._braces(node)
            case "index" if len(children) == 2:
                return self.index(self.operand(children[0]), self.operand(children[1]), node)
            case "lambda":
                return self._closure(node)
            case "string":
                return _text(node)
            case "sizeof":
                return self._size(node)
            case "throw":
                # Only a handler can see what the operand does.
                if children and self.flow.catcher:
                    self.operand(children[0])
                self.flow.jump(STOP, node)
        result = self.not_understood(node)
        if any(token.text in _JUMPS for token in node.tokens):
            self.may_leave(node, result)
        return result

    def may_leave(self, node: Node, result: Value) -> None:
        """Code that is not understood may jump in any way that it names. A macro may take any."""
        words = {token.text for token in node.tokens}
        for word, target in list(self.frame.targets.items()):
            if word != "catch" and (word in words or _hides_names(node)):
                leave = partial(self.flow.jump, target, node, result if word == "return" else None)
                self.flow.branch(unknown(node, result, type=BOOL), leave, lambda: None)

    def _assignment(self, node: Node) -> Value:
        target, source = node.children
        given = self.operand(source)
        if target.kind != "name" and isinstance(self.read(given, node), Expr | Pointer):
            given = self._frozen(given, node)
        place = self.operand(target)
        if not is_place(place) and not isinstance(place, Items | Struct):
            # It is a part of something, to which we have no path.
            self.not_understood(target)
        return self.assign(place, node.text[:-1], given, node)

    def _braces(self, node: Node) -> Value:
        operands = self.operands(node.children, node)
        if node.type:
            type = self.resolve(node.type)
            return self.typed(self.construct(type, operands, node, braces=True), type)
        return Items(BRACES, tuple(self.read(each, node) for each in operands), tuple(operands))

    def _size(self, node: Node) -> Value:
        variable = self.variable(node.type, node) if node.type else self.probe(node.children[0])
        type = self.resolve(node.type) if node.type and variable is None else self.type_of(variable)
        if type and type.number:
            return literal(max(1, type.number.bits // 8), scalars.U64)
        return unknown(node, type=scalars.U64)

    def not_understood(self, node: Node) -> Value:
        """It may write to any variable that it names. A macro may name any."""
        words = {token.text for token in node.tokens if token.kind == "name"}
        hides_names = _hides_names(node)
        named = [
            place
            for name, place in self.frame.names.items()
            if is_place(place) and (hides_names or name in words)
        ]
        self.forget_reachable([*named, self.frame.this], node)
        return unknown(node, *(self.read(place, node) for place in named))

    def _binary(self, node: Node) -> Value:
        symbol, (left, right) = node.text, node.children
        if symbol not in (",", "<<", ">>"):
            return self.operate(symbol, self.operands(node.children, node), node)
        first = self.operand(left)
        if symbol == ",":
            return self.operand(right)
        if scalars.is_scalar(self.read(first, left)):
            first = self._frozen(first, left)
        return self.operate(symbol, [first, self.operand(right)], node)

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
        if value.__class__ is Struct and not self.methods(value.type, "operator bool"):
            return True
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
                other = arms[taken is arms[0]]
                if other.kind != "throw":
                    probed = self.probe(other)
                    return self._balanced(operand, unknown(other) if probed is None else probed, node)[0]
            return operand
        return merge(condition, *self._balanced(found[arms[0]], found[arms[1]], node))

    def _balanced(self, a: Value, b: Value, node: Node) -> tuple[Value, Value]:
        """The arms of `?:` at one type."""
        x, y = self.read(a, node), self.read(b, node)
        if scalars.is_scalar(x) and scalars.is_scalar(y):
            if x.type == y.type and declared_type(a).definition is declared_type(b).definition:
                return (a, b) if is_place(a) and is_place(b) else (x, y)
            type = scalars.common_type(x.type, y.type)
            return scalars.convert(type, x), scalars.convert(type, y)
        if (scalars.is_scalar(x) and is_unknown(y)) or (is_unknown(x) and scalars.is_scalar(y)):
            # Both may be variables, of which the result is one.
            result = self.lose(node, *((a, b) if is_place(a) and is_place(b) else (x, y)))
            return result, result
        if isinstance(x, Pointer) != isinstance(y, Pointer):
            x, y = self.decayed(a, x), self.decayed(b, y)
            return NULL if concrete(x) == 0 else x, NULL if concrete(y) == 0 else y
        return (a, b) if is_place(a) and is_place(b) else (x, y)

    def _cast(self, node: Node) -> Value:
        assert node.type
        type, operand = self.resolve(node.type), self.operand(node.children[0])
        value = self.read(operand, node)
        if type.name == "void" and not type.pointers:
            return VOID
        is_punned = (
            type.reference == "&"
            and not type.const
            and scalars.is_scalar(value)
            and type.scalar != value.type
        )
        may_fail = node.text == "dynamic_cast" and isinstance(value, Pointer | Struct | Choice)
        if node.text == "reinterpret_cast" or is_punned or may_fail:
            lost = self.lose(node, operand if type.reference else self.decayed(operand, value))
            return anywhere(lost) if type.reference else lost
        if node.text in ("const_cast", "") and not type.const:
            if type.reference:
                operand = with_places(operand, lambda place: replace(place, const=False))
            elif type.pointers and isinstance(value, Pointer) and value.target:
                operand = replace(value, target=replace(value.target, const=False))
        if type.reference:
            return self.bind(type, operand, node)
        return self.typed(self.convert(type, operand, node), type)

    def _closure(self, node: Node) -> Value:
        function, frame = node.definition, self.frame
        assert isinstance(function, Function)
        if any(capture.kind != "capture" for capture in node.children):
            return self.not_understood(node)
        explicit = {capture.text: capture for capture in node.children}
        names, copies = dict(frame.names), []
        used = [token.text for token in node.tokens] if "=" in explicit else ()
        for name in dict.fromkeys((*explicit, *used)):
            capture = explicit.get(name) or explicit["="]
            assert capture.type
            if capture.children:
                given = self.source(capture.children[0])
            elif not is_place(given := frame.names.get(name)) or self.is_static(name, given):
                continue
            if capture.type.reference:
                names[name] = place_of(given)
                continue
            value = self.convert(AUTO, given, node) if capture.children else self.copy(self.read(given), node)
            type = AUTO if isinstance(value, Pointer) else self.type_of(given) or AUTO
            is_mutable = "mutable" in function.marks
            names[name] = Location(Cell(name, type, value), (), type, not is_mutable)
            copies += [name] * is_mutable
        return Closure(function, names, frame, tuple(copies))

    def source(self, initialiser: Node) -> Value:
        """What `auto` is deduced from. For `auto x(a)` or `auto x{a}`, that is `a`."""
        is_wrapped = initialiser.kind in ("parentheses", "braces") and not initialiser.type
        follows_sign = initialiser.everything[initialiser.start - 1].text == "="
        if is_wrapped and not follows_sign and len(initialiser.children) == 1:
            return self.operand(initialiser.children[0])
        return self.operand(initialiser)


def _only_reads(node: Node) -> bool:
    return node.kind in _PLAIN and all(map(_only_reads, node.children))


def _hides_names(node: Node) -> bool:
    """Whether it has a macro or a directive."""
    return any(is_macro_name(t.text) if t.kind == "name" else t.text.startswith("#") for t in node.tokens)


def _number(node: Node) -> Value:
    number = scalars.number(node.text)
    if number and node.text[-1] in "lLuU" and "ll" in node.text.lower():
        return constant(number, scalar_ctype(number.type, "long long"))
    return number or unknown(node)


def _text(node: Node) -> Value:
    texts = [token.text for token in node.tokens]
    if any(text[0] not in "\"'" or not text.isascii() or "\\" in _ESCAPE.sub("", text) for text in texts):
        return unknown(node)
    text = "".join(codecs.decode(text[1:-1], "unicode_escape") for text in texts)
    if texts[0][0] == '"':
        return unknown(node) if "\0" in text else text
    if len(text) != 1:
        return unknown(node)
    return constant(literal(scalars.I8.wrap(ord(text)), scalars.I8), scalar_ctype(scalars.I8, "char"))
