"""What names mean, and the types and lane counts that are written with them."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...ir.source import InputError, Place
from ...ir.types import MAX_BITS, MAX_LANES, TYPE_NAMES, Lanes, Type, scalar_type
from .literals import Value, integer_value
from .parser import suggestion
from .syntax import Definition, SyntaxNode
from .tokens import Token


@dataclass(frozen=True)
class Member:
    """The operator or function that a name of a `for` line stands for."""

    text: str

    def __str__(self) -> str:
        return self.text


Meaning = Value | Type | Lanes | int | Member
TYPE_FUNCTIONS = ("widen", "narrow", "signed", "unsigned")


@dataclass(eq=False)
class Module:
    """The definitions that a file can call, each with the module that it was written in."""

    definitions: dict[str, tuple[Definition, Module]] = field(default_factory=dict)
    # What a proof takes for granted when it uses a definition that was written in this file.
    assumes: tuple[str, ...] = ()


def checked_lanes(lanes: Lanes, place: Place) -> Lanes:
    if not 1 <= lanes.factor <= MAX_LANES:
        raise InputError(
            f"{lanes} lanes is outside the limit of 1 to {MAX_LANES}", place, "use another lane count"
        )
    return lanes


@dataclass
class Scope:
    module: Module
    names: dict[str, Meaning] = field(default_factory=dict)

    def declare(self, name: Token, meaning: Meaning) -> None:
        if name.text in self.names:
            raise InputError(f"{name} is declared twice", name.place, "rename one of them")
        self.names[name.text] = meaning

    def type(self, node: SyntaxNode) -> Type:
        if node.kind == "index":
            element = self.type(node.args[0])
            if element.lanes:
                raise InputError(f"{element} is already a vector", node.place, "vectors hold scalars")
            return element.with_lanes(self.lanes(node.args[1]))
        if node.kind == "call" and node.text in TYPE_FUNCTIONS and len(node.args) == 1:
            return self._related_type(node, self.type(node.args[0]))
        if node.kind != "name":
            raise InputError(
                "expected a type", node.place, f"the types are {TYPE_NAMES}, and vectors such as u8[4]"
            )
        meaning = self.names.get(node.text)
        type = meaning if isinstance(meaning, Type) else scalar_type(node.text)
        if type is None:
            chosen = [name for name, meaning in self.names.items() if isinstance(meaning, Type)]
            hint = suggestion(node.text, chosen, f"the types are {TYPE_NAMES}")
            raise InputError(f"unknown type `{node.text}`", node.place, hint)
        return type

    def _related_type(self, node: SyntaxNode, type: Type) -> Type:
        bits = {"widen": type.bits * 2, "narrow": type.bits // 2}.get(node.text, type.bits)
        if not type.wraps or not 1 <= bits <= MAX_BITS:
            raise InputError(f"{node.text}({type}) is not a type", node.place, f"the types are {TYPE_NAMES}")
        return Type({"signed": "i", "unsigned": "u"}.get(node.text, type.kind), bits, type.lanes)

    def width(self, node: SyntaxNode) -> int:
        type = self.type(node)
        if not type.bits:
            raise InputError("int has no width", node.place, "use a type such as i64")
        return type.bits

    def lanes(self, node: SyntaxNode) -> Lanes:
        return checked_lanes(self.count(node), node.place)

    def count(self, node: SyntaxNode) -> Lanes:
        """A number that is known once the rule's lane counts are."""
        meaning = integer_value(node.text) if node.kind == "number" else self.names.get(node.text)
        if node.kind in ("number", "name") and isinstance(meaning, int | Lanes):
            return meaning if isinstance(meaning, Lanes) else Lanes(meaning)
        if node.kind == "call" and node.text == "width" and len(node.args) == 1:
            return Lanes(self.width(node.args[0]))
        if node.text in ("*", "+", "-", "floordiv") and len(node.args) == 2:
            a, b = map(self.count, node.args)
            if node.text == "*":
                product = a.times(b)
                # Far past any limit, and stopped before it grows too long to print.
                return product if abs(product.factor) < MAX_LANES**4 else checked_lanes(product, node.place)
            if node.text == "floordiv":
                if b.factor and (quotient := a.over(b)):
                    return quotient
            elif a.symbols == b.symbols:
                return Lanes(a.factor + b.factor * (1 if node.text == "+" else -1), a.symbols)
        hint = "a lane count is a number, a name from `lanes` or `for`, or a product of those"
        raise InputError("expected a lane count", node.place, hint)
