"""The claim that a function's code refines its IR."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from ....compiler.terms import constant
from ....ir.expr import TRUE, Expr, NanBits, apply, call, cast, literal, nodes, rebuilder, variable
from ....ir.rule import Compiled, Instance, Unsupported
from ....ir.types import Type
from ....readers.language.parser import is_name
from ....readers.machines import words
from ....semantics.derived import concat, lane
from ....semantics.poison import has_poison, poison, refinement
from . import floats, integers
from .conventions import CONVENTIONS, Convention
from .execution import behaviour, is_undef
from .parser import parse_function
from .syntax import Aggregate, Function, IrType, Promises, lane_types
from .tokens import tokens_of
from .values import Value


class _Argument(NamedTuple):
    # One for each scalar or vector in it.
    variables: list[Expr]
    bits: Value


@dataclass(frozen=True)
class Validation(Compiled):
    # As its target's machine reads it. None if llc made none.
    code: Any = None
    # Why there is no code.
    refusal: str = ""
    crash: str = ""
    # The values of some arguments, if the claim is only about those.
    inputs: tuple[tuple[str, Any], ...] = ()

    def key(self) -> str:
        return repr(self)

    def identity(self, text: str) -> Iterable[str]:
        return [" ".join(token.text for token in tokens_of(self.source))]

    def arguments(self) -> list[Expr]:
        return (
            []
            if self.crash
            else [v for each in _arguments(parse_function(self.source)) for v in each.variables]
        )

    def instances(self) -> tuple[Instance, ...]:
        if self.crash:
            return (Instance(TRUE, TRUE, fault=self.crash),)
        function = parse_function(self.source)
        if not lane_types(function.type):
            raise Unsupported("a function that returns nothing")
        arguments, target = _arguments(function), self.stage[0]
        convention, shown = CONVENTIONS[target], [v for each in arguments for v in each.variables]
        given = [
            [
                Expr("bits_float", t, (x,)) if t.is_float else x
                for t, x in zip(lane_types(p.type), a.bits, strict=True)
            ]
            for p, a in zip(function.parameters, arguments, strict=True)
        ]
        lanes, is_defined, approximations = behaviour(function, given)
        if self.code is None:
            raise Unsupported(self.refusal)
        lanes = _extended(lanes, function.promises, convention)
        fixed = _fixed(shown, dict(self.inputs))
        lhs = fixed(_one_value(function.type, lanes, is_defined))
        rhs = fixed(_returned(function, arguments, convention, self.code, [x.type for x in lanes]))
        parts = nodes(lhs)
        has_floats = any(e.type.is_float for e in parts)
        if has_floats and function.float_modes:
            raise Unsupported(f"the attribute {function.float_modes[0]}")
        assumes = [floats.ANY_NAN] * has_floats
        assumes += [floats.CONTRACTION] * any(e.op == "either" and e.value == "contraction" for e in parts)
        doubt = (
            f"other values than the exact ones, which `{approximations[0]}` allows" if approximations else ""
        )

        def claim(left: Expr, doubt: str, is_path: bool = False) -> list[Instance]:
            left = left if has_poison(left) else words.simplified(left)
            sides = call(f"@{function.name}", left, *map(fixed, shown)), call(target, rhs, *map(fixed, shown))
            fields = {"assumes": tuple(assumes), "doubt": doubt, "is_path": is_path}
            return [each._replace(**fields) for each in refinement(*sides)]  # type: ignore[arg-type]

        if not (undefs := {e: poison(e.type) for e in parts if is_undef(e)}):
            return (*claim(lhs, doubt),)
        # One value for an `undef` is enough for a proof. A refutation must hold even if it is poison.
        loosest = rebuilder(lambda e: e, undefs)(lhs)
        return *claim(loosest, doubt, is_path=True), *claim(
            lhs, doubt or "`undef`, which may differ at each use"
        )


def _arguments(function: Function) -> list[_Argument]:
    """The names are ones that a case can declare."""
    taken: set[str] = set()

    def declared(wish: str, type: IrType) -> list[Expr]:
        if isinstance(type, Aggregate):
            return [v for k, field in enumerate(type.fields) for v in declared(f"{wish}_{k}", field)]
        if not type.bits:
            raise Unsupported("an argument that holds a pointer")
        stem = re.sub(r"\W", "_", wish, flags=re.ASCII)
        stem = stem if is_name(stem) else f"arg{stem}"
        taken.add(name := next(name for k in count() if (name := stem + "_" * k) not in taken))
        return [variable(name, type)]

    groups = [declared(str(parameter.value), parameter.type) for parameter in function.parameters]
    return [_Argument(group, [bits for v in group for bits in _bits(v)]) for group in groups]


def _bits(v: Expr) -> Value:
    lanes = [lane(v, literal(k)) for k in range(v.type.lanes.factor)] if v.type.lanes else [v]
    if not v.type.is_float:
        return lanes
    type = Type("u", v.type.bits)
    names = [f"NaN bits of {v.value}" + f"[{k}]" * bool(v.type.lanes) for k in range(len(lanes))]
    return [
        Expr("float_bits", type, (x, variable(NanBits(n), type))) for x, n in zip(lanes, names, strict=True)
    ]


def _fixed(arguments: Sequence[Expr], inputs: Mapping[str, Any]) -> Any:
    """Puts in the inputs, and takes a float that was passed as bits for what it is."""
    known = {v: constant(inputs[v.value], v.type) for v in arguments if v.value in inputs}
    return rebuilder(lambda e: floats.from_bits(e.type, e.args[0]) if e.op == "bits_float" else e, known)


def _extended(lanes: Value, promises: Promises, convention: Convention) -> Value:
    if not promises.extension:
        return lanes
    if len(lanes) != 1 or not lanes[0].type.wraps:
        raise Unsupported(f"`{promises.extension}` on what is no integer")
    type = Type("u", convention.extended(lanes[0].type.bits))
    return [cast(type, integers.with_sign(promises.extension[0], lanes[0]))]


def _one_value(type: IrType, lanes: Value, is_defined: Expr) -> Expr:
    """Fields of different types become the lanes of a vector of the widest."""
    if len({x.type for x in lanes}) > 1:
        widest = Type("u", max(x.type.bits for x in lanes))
        lanes = [cast(widest, floats.to_bits(x, f"field {k}")) for k, x in enumerate(lanes)]
    first = lanes[0] if is_defined is TRUE else apply("require", is_defined, lanes[0])
    return concat([first, *lanes[1:]]) if isinstance(type, Aggregate) or type.lanes else first


def _returned(
    function: Function,
    arguments: Sequence[_Argument],
    convention: Convention,
    code: Any,
    types: Sequence[Type],
) -> Expr:
    passed = []
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        lanes = _extended(argument.bits, parameter.promises, convention)
        passed.append((lanes[0].type if parameter.promises.extension else parameter.type, lanes))
    bits, positions = convention.call(
        code, passed, types[0] if function.promises.extension else function.type
    )
    is_defined, bits = bits.args if bits.op == "require" else (TRUE, bits)
    lanes = [words.extract(bits, low, type.bits) for low, type in zip(positions, types, strict=True)]
    if len(set(types)) == 1:
        lanes = [words.from_bits(types[0], x) for x in lanes]
    return _one_value(function.type, lanes, is_defined)
