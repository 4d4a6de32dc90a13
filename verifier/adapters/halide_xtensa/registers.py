"""Cadence's registers and `IVP_*` operations, as the executor meets them in generated code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import NamedTuple, NoReturn

from ...ir.expr import Expr, apply, cast, literal
from ...ir.expr import call as named_call
from ...ir.paths import NoFit
from ...ir.rule import Unsupported
from ...ir.types import INT, Lanes, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import VOID, Call, Fit, Library
from ...readers.cpp.results import arms, first_unknown
from ...readers.cpp.scalars import is_scalar
from ...readers.cpp.syntax import Class, Function, TypeName
from ...readers.cpp.syntax import Node as Syntax
from ...readers.cpp.values import (
    Choice,
    CType,
    Items,
    Location,
    Pointer,
    Struct,
    Value,
    concrete,
    is_place,
    unknown,
)
from ...semantics import derived
from .compiler_library import cannot_read
from .vision import C_INT, Vision, part, reinterpret

# The code generator holds a vector of several registers in this class, and names this member.
_MULTIPLE, _PIECES = "MultipleOfNativeVector", "native_vector"
_LANE_WISE = {"+": "add", "-": "sub", "&": "bitand", "|": "bitor", "^": "bitxor"}
# `*` on registers gives an accumulator.
_PRODUCTS = {"i8": "IVP_MUL2NX8", "i16": "IVP_MULNX16", "i32": "IVP_MULN_2X32"}


class VectorRegister(NamedTuple):
    """A vector. It is no bare expression, so that the paths that give different ones stay apart."""

    lanes: Expr


class _Selection(NamedTuple):
    """The name of a pattern for IVP_SEL."""

    name: str


class _View(NamedTuple):
    """A pointer into an array of scalars, which may be of another type than its elements."""

    items: Expr


class Registers(Library):
    """It raises NoFit for what would not compile, and Unsupported for any code that is not understood."""

    def __init__(self, vision: Vision) -> None:
        self._vision = vision
        # The results of definitions, by the registers into which they were cut.
        self._uncut: dict[tuple[Expr, ...], Expr] = {}
        self._has_views = False

    def reached(self, value: Value, node: Syntax) -> None:
        raise cannot_read(node)

    def is_primitive(self, name: str) -> bool:
        return name.startswith("IVP_")

    def undeclared(self, name: TypeName, node: Syntax) -> Value:
        if not self.is_primitive(name.name):
            raise cannot_read(node)
        return _Selection(name.name)

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        """A misfit inside a definition is no matter of the widths at which it is called."""
        try:
            yield
        except NoFit as misfit:
            _, *running = [frame.function for frame in self.executor.frames if frame.function]
            if running:
                raise Unsupported(f"in `{running[-1].name}`, {misfit}") from None
            raise

    def _declared(self, type: CType) -> Type | None:
        """The type of what a variable holds, if it is Cadence's or a multiple of one."""
        if type.pointers or type.scalar:
            return None
        match type.name, type.arguments:
            case name, (CType() as piece, count) if name == _MULTIPLE and (n := concrete(count)):
                native = self._declared(piece)
                return native and native.with_lanes(native.lane_count.times(Lanes(n)))
        return self._vision.c_type(type.name)

    def _type_of(self, value: Value) -> Type | None:
        if isinstance(value, Struct):
            return self._declared(value.type)
        return (
            value.lanes.type
            if isinstance(value, VectorRegister)
            else value.type
            if is_scalar(value)
            else None
        )

    def held(self, x: Expr) -> Value:
        """As the generated code holds it."""
        lanes = self._vision.lanes(x.type)
        count = 1 if x.type.kind == "bool" else x.type.lane_count.factor // lanes
        if count <= 1:
            return VectorRegister(x) if x.type.lanes else x
        classes = [c for c in self.executor.frame.program.named(_MULTIPLE) if isinstance(c, Class)]
        if len(classes) != 1:
            raise Unsupported(f"`{_MULTIPLE}` has no definition in CodeGen_Xtensa*.cpp")
        if count * lanes != x.type.lane_count.factor:
            raise NoFit(f"{x.type} is no whole number of registers")
        pieces = tuple(part(x, k, lanes) for k in range(count))
        arguments = (CType(self._vision.c_name(x.type)), literal(count, C_INT))
        items = Items(CType("array", arguments=arguments), tuple(map(VectorRegister, pieces)))
        return Struct(CType(_MULTIPLE, None, classes[0], arguments), {_PIECES: items})

    def whole(self, value: Value, node: Syntax) -> Value:
        """A scalar or one register with all the lanes, or a choice among them."""
        if isinstance(value, Choice):
            if origin := first_unknown(value.condition):
                raise cannot_read(origin)
            return self.executor.flow.split(value, lambda arm: self.whole(arm, node))
        if isinstance(value, Struct) and isinstance(items := value.fields.get(_PIECES), Items):
            return self._joined((), items.items, node)
        x = self._expr(value, node)
        return VectorRegister(x) if x.type.lanes else x

    def _joined(self, done: tuple[Expr, ...], rest: tuple[Value, ...], node: Syntax) -> Value:
        if not rest:
            return VectorRegister(self._uncut.get(done) or derived.concat(list(done)))
        return self.executor.flow.split(
            self.whole(rest[0], node),
            lambda first: self._joined((*done, self._expr(first, node)), rest[1:], node),
        )

    def _expr(self, value: Value, node: Syntax) -> Expr:
        if isinstance(value, VectorRegister):
            return value.lanes
        if isinstance(value, Struct) and (type := self._type_of(value)):
            with self._compiling():
                raise NoFit(f"{type} does not convert to one register")
        if (origin := first_unknown(value)) or not is_scalar(value):
            raise cannot_read(origin or node)
        number: Expr = value
        return number

    def fit(self, type: CType, value: Value) -> Fit | None:
        source, target = self._type_of(value), self._declared(type)
        if not source or not (target or (source.lanes and (type.scalar or type.pointers))):
            return None
        if not target or not self._vision.converts(source, target):
            return Fit.NONE
        return Fit.EXACT if source == target else Fit.CONVERTED

    def convert(self, type: CType, value: Value, node: Syntax) -> Value:
        if type.pointers:
            return self._view(type, value, node)
        source, target = self._type_of(value), self._declared(type) or type.scalar
        if not (source and target):
            return None
        if source == target:
            return value
        with self._compiling():
            if not self._vision.converts(source, target):
                raise NoFit(f"{source} does not convert to {target}")
            return self.held(self._vision.convert(self._expr(value, node), target))

    def _view(self, type: CType, value: Value, node: Syntax) -> Value:
        """A pointer as one to another type. Xtensa is little-endian."""
        element = type.scalar or self._declared(type._replace(pointers=0))
        target = value.target if isinstance(value, Pointer) else None
        if target and self._type_of(self.executor.read(target)) not in (None, element):
            array = self.executor.read(replace(target, path=target.path[:-1]))
            if target.path[-1:] != (0,) or not (
                isinstance(array, Items) and all(map(is_scalar, array.items))
            ):
                raise cannot_read(node)
            self._has_views, value = True, _View(derived.concat([self._expr(x, node) for x in array.items]))
        if not isinstance(value, _View):
            return None
        bits = value.items.type.bits * value.items.type.lane_count.factor
        if type.pointers > 1 or not element or element.lanes or bits % element.bits:
            raise cannot_read(node)
        return _View(reinterpret(element.with_lanes(Lanes(bits // element.bits)), value.items))

    def construct(self, type: CType, values: list[Value], node: Syntax, name: str) -> Value:
        if not self._declared(type) or (type.name == _MULTIPLE and len(values) != 1):
            return None
        return self.convert(type, values[0], node) if len(values) == 1 else unknown(node)

    def stored(self, place: Location, value: Value, node: Syntax) -> Value:
        if self._has_views and place.path and is_scalar(value):
            # A view holds a copy of its array.
            raise cannot_read(node)
        old = self.executor.flow.get(place.cell)
        if place.type.name == "auto" and not place.path and isinstance(old, VectorRegister):
            return self.convert(CType(self._vision.c_name(old.lanes.type)), value, node) or value
        return value

    def operator(self, symbol: str, values: list[Value], node: Syntax) -> Value:
        match symbol, values:
            case "[]", [_View(items), index]:
                if concrete(index) in range(items.type.lane_count.factor):
                    return derived.lane(items, cast(INT, index))
            case "-" | "~", [VectorRegister(x)] if x.type.wraps:
                return VectorRegister(apply("neg" if symbol == "-" else "bitnot", x))
            case _, [VectorRegister(x), _] | [_, VectorRegister(x)]:
                with self._compiling():
                    return self._binary(symbol, x.type, [self._expr(value, node) for value in values])
        return None

    def _binary(self, symbol: str, type: Type, operands: list[Expr]) -> Value:
        product = _PRODUCTS.get(str(type.element))
        if symbol == "*" and product and all(x.type in (type, C_INT) for x in operands):
            return VectorRegister(self._vision.operate(product, operands))
        if symbol in _LANE_WISE and type.wraps:
            return VectorRegister(
                apply(_LANE_WISE[symbol], *(self._vision.convert(x, type) for x in operands))
            )
        return None

    def intercept(self, call: Call) -> Value:
        if call.name != "static_assert" or not call.values:
            return None
        self.executor.flow.require(self.executor.truth(call.values[0], call.node), call.node)
        return VOID

    def primitive(self, call: Call) -> Value:
        """No definition takes these arguments."""
        if call.owner is not None or call.qualifier:
            return None
        name, declared = call.name, self.executor.frame.program.named(call.name)
        source, _, target = name.partition("_rtor_")
        with self._compiling():
            if any(isinstance(each, Function) and each.result for each in declared):
                self._refuse_call(call)
            if self.is_primitive(name):
                return self._operation(call)
            if len(call.values) == 1 and all(types := [self._vision.c_type(n) for n in (source, target)]):
                x = self._expr(call.values[0], call.node)
                return self.held(reduce(self._vision.convert, filter(None, types), x))
        if (
            declared
            or name in self.executor.frame.names
            or self._vision.c_type(name)
            or scalars.named_type(name)
        ):
            return None
        raise Unsupported(f"`{name}` has no definition in CodeGen_Xtensa*.cpp")

    def _refuse_call(self, call: Call) -> NoReturn:
        types = [self._type_of(value) for value in call.values]
        found = [f for f in self.executor.frame.program.named(call.name) if isinstance(f, Function)]
        if None in types or not all(f.is_defined for f in found):
            raise cannot_read(first_unknown(*call.values) or call.node)
        raise NoFit(f"no definition of `{call.name}` takes ({', '.join(map(str, types))})")

    def _operation(self, call: Call) -> Value:
        """Its first operand may be updated, and extra ones ahead of its inputs are outputs."""
        outputs = max(0, len(call.values) - self._vision.arity(call.name))
        inputs = [
            x.name if isinstance(x, _Selection) else self._expr(x, call.node) for x in call.values[outputs:]
        ]
        result = self._vision.operate(call.name, inputs)
        places = call.operands[: outputs or self._vision.accumulates(call.name)]
        if not places:
            return self.held(result)
        if not all(is_place(place) and not getattr(place, "const", False) for place in places):
            raise Unsupported(f"`{call.node}` writes to an operand that is no variable")
        lanes = result.type.lane_count.factor // len(places)
        for k, place in enumerate(reversed(places)):
            self.executor.assign(place, "", self.held(part(result, k, lanes)), call.node)
        return VOID

    def called(self, function: Function, call: Call, result: Value) -> Value:
        """Its result is shown under its name."""
        if concrete(result) is not None or not all(map(self._type_of, arms(result))):
            return result
        given = [self.whole(value, call.node) for value in call.values if self._type_of(value)]
        operands = [self._expr(value, call.node) for value in given if not isinstance(value, Choice)]

        def named(value: Value) -> Value:
            x = named_call(function.name, self._expr(value, call.node), *operands)
            held = self.held(x)
            if isinstance(held, Struct):
                self._uncut[tuple(piece.lanes for piece in held.fields[_PIECES].items)] = x
            return held

        return self.executor.flow.split(self.whole(result, call.node), named)
