"""Runs the definitions of intrinsics on symbolic values, down to operations of the Vision model."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import dataclass
from typing import NamedTuple

from verifier.frontends.cpp.syntax import Node as Syntax
from verifier.frontends.cpp.syntax import number_value
from verifier.frontends.xtensa.choices import Choices, NoFit
from verifier.frontends.xtensa.interpreter import MAX_CALL_DEPTH, not_understood
from verifier.frontends.xtensa.runtime import Definition, Runtime
from verifier.frontends.xtensa.vision import C_INT, Vision, part, reinterpret
from verifier.ir.expr import Expr, apply, call, cast, literal, negation, nodes
from verifier.ir.printer import BINARY_LEVELS
from verifier.ir.rule import Unsupported
from verifier.ir.source import Source
from verifier.ir.types import BOOL, Lanes, Type
from verifier.semantics import derived
from verifier.semantics.evaluate import fold

_OPERATORS = {symbol: op for level in BINARY_LEVELS[2:] for symbol, op in level.items() if op != "div"}
_LANE_WISE = frozenset({"add", "sub", "bitand", "bitor", "bitxor"})
# `*` on registers gives an accumulator.
_PRODUCTS = {"i8": "IVP_MUL2NX8", "i16": "IVP_MULNX16", "i32": "IVP_MULN_2X32"}


class _Array(NamedTuple):
    """A local array of scalars, or a pointer to one."""

    items: Expr


@dataclass
class _Variable:
    type: Type
    # One value for a scalar. None where nothing has been stored yet.
    registers: list[Expr | None]
    writable: bool = True


_Scope = ChainMap[str, _Variable | _Array]


class Execution:
    """One path through the code. `when` collects the conditions of the branches that it took."""

    def __init__(self, runtime: Runtime, vision: Vision, choices: Choices) -> None:
        self._runtime, self._vision, self._choices = runtime, vision, choices
        self._sources: list[Source] = []
        self.when: list[Expr] = []

    def printed(self, source: Source, syntax: Syntax, operands: dict[str, Expr]) -> Expr:
        """The value of an expression that the code generator prints. Raises NoFit if it would not compile."""
        self._sources = [source]
        return self._value(syntax, ChainMap({name: self._holding(x) for name, x in operands.items()}))

    def _refuse(self, syntax: Syntax) -> Unsupported:
        return not_understood(self._sources[-1], syntax)

    def _type(self, name: str) -> Type:
        type = self._runtime.type(name, self._vision)
        if type is None:
            raise Unsupported(f"cannot read the type `{name}`")
        return type

    def _register_count(self, type: Type) -> int:
        return max(1, type.lane_count.factor // self._vision.lanes(type)) if type.kind != "bool" else 1

    def _holding(self, x: Expr, writable: bool = False) -> _Variable:
        count = self._register_count(x.type)
        parts = [part(x, k, self._vision.lanes(x.type)) for k in range(count)] if count > 1 else [x]
        return _Variable(x.type, list(parts), writable)

    def _call(self, name: str, operands: list[Expr]) -> Expr:
        definition, types = self._overload(name, [x.type for x in operands])
        if len(self._sources) > MAX_CALL_DEPTH:
            raise Unsupported(f"`{name}` calls itself")
        names = [parameter.children[0].text for parameter in definition.function.parameters]
        values = map(self._vision.convert, operands, types)
        self._sources.append(definition.source)
        try:
            scope: _Scope = ChainMap(dict(zip(names, map(self._holding, values), strict=True)))
            result = self._execute(definition.function.body, scope)
            if result is None:
                raise Unsupported(f"`{name}` ends without a `return`")
            return call(name, self._vision.convert(result, self._type(definition.result)), *operands)
        except NoFit as misfit:
            raise Unsupported(f"in `{name}`, {misfit}") from None
        finally:
            self._sources.pop()

    def _overload(self, name: str, given: list[Type]) -> tuple[Definition, list[Type]]:
        """The definition that needs the fewest conversions."""
        definitions = self._runtime.definitions(name)
        if not definitions:
            raise Unsupported(f"`{name}` has no definition in CodeGen_Xtensa*.cpp")
        by_cost: dict[int, list[tuple[Definition, list[Type]]]] = {}
        for definition in (d for d in definitions if len(d.function.parameters) == len(given)):
            if any(parameter.kind != "declaration" for parameter in definition.function.parameters):
                raise Unsupported(f"cannot read the parameters of `{name}`")
            types = [self._type(parameter.text) for parameter in definition.function.parameters]
            if all(map(self._vision.converts, given, types)):
                cost = sum(a != b for a, b in zip(given, types, strict=True))
                by_cost.setdefault(cost, []).append((definition, types))
        shown = ", ".join(map(str, given))
        if not by_cost:
            raise NoFit(f"no definition of `{name}` takes ({shown})")
        best, *rivals = by_cost[min(by_cost)]
        if rivals:
            raise Unsupported(f"several definitions of `{name}` take ({shown})")
        return best

    def _execute(self, statement: Syntax, scope: _Scope) -> Expr | None:
        """The value that it returns, if it does."""
        match statement.kind, statement.children:
            case "block", statements:
                inner = scope.new_child()
                return next(filter(None, (self._execute(s, inner) for s in statements)), None)
            case "return", [value]:
                return self._value(value, scope)
            case "if", [setup, condition, then, otherwise] if not setup.children:
                return self._execute(then if self._branch(condition, scope) else otherwise, scope)
            case "declaration", declarators:
                for declarator in declarators:
                    scope[declarator.text] = self._declared(statement.text, declarator, scope)
            case "expression", [Syntax(kind="assign", text="=", children=[target, value])]:
                self._store(target, self._value(value, scope), scope)
            case "expression", [Syntax(kind="call", children=[callee, *operands])] if _is_operation(callee):
                self._update(callee.text, operands, scope)
            case _:
                raise self._refuse(statement)
        return None

    def _branch(self, syntax: Syntax, scope: _Scope) -> bool:
        condition = self._value(syntax, scope)
        # An undefined condition would drop the case from the proof, where it should refute it.
        if condition.type != BOOL or any(e.op in ("shl", "shr", "call") for e in nodes(condition)):
            raise self._refuse(syntax)
        if condition.op == "lit":
            return bool(condition.value)
        taken = self._choices.pick((True, False))
        self.when.append(condition if taken else negation(condition))
        return taken

    def _declared(self, type_name: str, declarator: Syntax, scope: _Scope) -> _Variable | _Array:
        match declarator.children:
            case []:
                type = self._type(type_name)
                return _Variable(type, [None] * self._register_count(type))
            case [Syntax(kind="braces", text="", children=items)] if (
                items and not self._type(type_name).lanes
            ):
                values = [self._vision.convert(self._value(x, scope), self._type(type_name)) for x in items]
                return _Array(derived.concat(values))
            case [Syntax(kind="cast", text=text, children=[array])] if text.endswith(f"{type_name} *"):
                return self._viewed_as(self._type(type_name), array, scope)
            case [Syntax(kind="braces", children=items)]:
                value = self._construct(self._type(type_name), list(items), scope)
            case _:
                value = self._value(declarator.children[0], scope)
        return self._holding(
            value if type_name == "auto" else self._vision.convert(value, self._type(type_name)), True
        )

    def _viewed_as(self, element: Type, array: Syntax, scope: _Scope) -> _Array:
        """Xtensa is little-endian."""
        found = scope.get(array.text)
        if not isinstance(found, _Array) or element.lanes:
            raise self._refuse(array)
        count, rest = divmod(found.items.type.bits * found.items.type.lane_count.factor, element.bits)
        if rest:
            raise self._refuse(array)
        return _Array(reinterpret(element.with_lanes(Lanes(count)), found.items))

    def _place(self, syntax: Syntax, scope: _Scope) -> tuple[_Variable, range]:
        """The variable that `x` or `x.native_vector[k]` names, and which of its registers."""
        match syntax:
            case Syntax("name", name) if isinstance(found := scope.get(name), _Variable):
                return found, range(len(found.registers))
            case Syntax("index", _, [Syntax("member", "native_vector", [owner]), index]):
                found, registers = self._place(owner, scope)
                position = self._value(index, scope)
                if position.op == "lit" and len(registers) > 1 and position.value in registers:
                    return found, range(position.value, position.value + 1)
        raise self._refuse(syntax)

    def _store(self, target: Syntax, x: Expr, scope: _Scope) -> None:
        variable, registers = self._place(target, scope)
        if not variable.writable:
            raise Unsupported("cannot read a definition that changes its parameter")
        type = (
            variable.type if len(registers) == len(variable.registers) else self._vision.native(variable.type)
        )
        stored = self._holding(self._vision.convert(x, type))
        variable.registers[registers.start : registers.stop] = stored.registers

    def _update(self, name: str, operands: list[Syntax], scope: _Scope) -> None:
        """An operation as a statement. Its first operand is updated, or else its extra ones are outputs."""
        outputs = max(0, len(operands) - self._vision.arity(name))
        result = self._operate(name, operands[outputs:], scope)
        if outputs <= 1:
            self._store(operands[0], result, scope)
            return
        for k, target in enumerate(reversed(operands[:outputs])):
            self._store(target, part(result, k, result.type.lane_count.factor // outputs), scope)

    def _operate(self, name: str, operands: list[Syntax], scope: _Scope) -> Expr:
        # A macro of the same name would replace the operation.
        if self._runtime.definitions(name):
            raise Unsupported(f"`{name}` is redefined")
        return self._vision.operate(
            name, [x.text if _is_operation(x) else self._value(x, scope) for x in operands]
        )

    def _value(self, syntax: Syntax, scope: _Scope) -> Expr:
        match syntax.kind, syntax.text, syntax.children:
            case "number", text, _ if isinstance(number := number_value(text), int) and number < 2**31:
                if "l" not in text.lower():
                    return literal(number, C_INT._replace(kind="u") if "u" in text.lower() else C_INT)
            case "index", _, [array, index] if isinstance(found := scope.get(array.text), _Array):
                return derived.lane(found.items, cast(Type("int"), self._value(index, scope)))
            case (("name" | "index"), _, _):
                variable, registers = self._place(syntax, scope)
                parts = [x for k in registers if (x := variable.registers[k])]
                if len(parts) == len(registers):
                    return derived.concat(parts) if len(parts) > 1 else parts[0]
            case "cast", name, [operand]:
                return self._construct(self._type(name), [operand], scope)
            case "call", _, [Syntax("name", name), *operands]:
                return self._called(name, operands, scope)
            case "unary", ("-" | "~") as symbol, [operand]:
                return fold(
                    apply("neg" if symbol == "-" else "bitnot", _promoted(self._value(operand, scope)))
                )
            case "binary", symbol, [left, right] if symbol in _OPERATORS:
                a, b = self._value(left, scope), self._value(right, scope)
                on = self._on_registers if a.type.lanes or b.type.lanes else self._on_scalars
                if result := on(_OPERATORS[symbol], a, b):
                    return result
        raise self._refuse(syntax)

    def _called(self, name: str, operands: list[Syntax], scope: _Scope) -> Expr:
        if name.startswith("IVP_"):
            return self._operate(name, operands, scope)
        if type := self._runtime.type(name, self._vision):
            return self._construct(type, operands, scope)
        values = [self._value(operand, scope) for operand in operands]
        source, is_conversion, target = name.partition("_rtor_")
        if is_conversion and len(values) == 1:
            return self._vision.convert(
                self._vision.convert(values[0], self._type(source)), self._type(target)
            )
        return self._call(name, values)

    def _construct(self, type: Type, operands: list[Syntax], scope: _Scope) -> Expr:
        if len(operands) == 1:
            return self._vision.convert(self._value(operands[0], scope), type)
        count = self._register_count(type)
        if len(operands) != count + 1 or not operands[0].text.endswith("::from_native_vector"):
            raise Unsupported(f"cannot read a constructor of {type} with {len(operands)} arguments")
        native = self._vision.native(type)
        return derived.concat([self._vision.convert(self._value(x, scope), native) for x in operands[1:]])

    def _on_registers(self, op: str, a: Expr, b: Expr) -> Expr | None:
        type = a.type if a.type.lanes else b.type
        if op == "mul" and str(type.element) in _PRODUCTS and all(x.type in (type, C_INT) for x in (a, b)):
            return self._vision.operate(_PRODUCTS[str(type.element)], [a, b])
        if op in _LANE_WISE and type.wraps:
            return apply(op, self._vision.convert(a, type), self._vision.convert(b, type))
        return None

    def _on_scalars(self, op: str, a: Expr, b: Expr) -> Expr | None:
        a, b = _promoted(a), _promoted(b)
        if not a.type.bits == b.type.bits == C_INT.bits or not (a.type.wraps and b.type.wraps):
            return None
        type = a.type if op in ("shl", "shr") or a.type.kind == "u" else b.type
        return fold(apply(op, self._vision.convert(a, type), self._vision.convert(b, type)))


def _is_operation(syntax: Syntax) -> bool:
    return syntax.kind == "name" and syntax.text.startswith("IVP_")


def _promoted(x: Expr) -> Expr:
    return fold(cast(C_INT, x)) if x.type.bits < C_INT.bits and not x.type.lanes else x
