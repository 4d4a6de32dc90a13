"""The claim that a function's code refines its IR."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from ....compiler.terms import constant
from ....ir.expr import (
    FALSE,
    TRUE,
    Expr,
    NanBits,
    all_of,
    apply,
    call,
    cast,
    literal,
    negation,
    nodes,
    rebuilder,
    variable,
)
from ....ir.rule import Compiled, Instance, Unsupported
from ....ir.types import Type
from ....readers.definitions import assumptions
from ....readers.language.parser import is_name
from ....readers.machines import words
from ....readers.machines.state import Execution
from ....semantics.derived import concat, lane
from ....semantics.poison import has_poison, poison, refinement
from . import floats, integers
from .conventions import CONVENTIONS, Arguments, Convention
from .execution import behaviour, is_undef
from .parser import parse_function
from .syntax import Aggregate, Function, IrType, Promises, lane_types
from .tokens import tokens_of
from .values import Value

# From this release on, a caller leaves anything in the bits above an `i1` or an `i4`.
_LEAVES_BYTES_UNFILLED = 21
_FILLED_BYTES = "filled bytes: the last byte of an argument is filled with zeros, as llc did up to 20"
_MAY_NEED_FILLING = "code that is right only if its caller fills the last byte of an argument with zeros"


class _Argument(NamedTuple):
    # One for each scalar or vector in it.
    variables: list[Expr]
    bits: Value

    @property
    def lanes(self) -> Value:
        """A float is given as its bits, so that a `bitcast` gets those back even from a NaN."""
        types = [type for v in self.variables for type in lane_types(v.type)]
        return [
            Expr("bits_float", t, (x,)) if t.is_float else x for t, x in zip(types, self.bits, strict=True)
        ]


@dataclass(frozen=True)
class Validation(Compiled):
    # As its target's machine reads it. None if llc made none.
    code: Any = None
    # Why there is no code.
    refusal: str = ""
    crash: str = ""
    # That of the llc which made it, if one did.
    release: int = 0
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
        lanes, is_defined, approximations, traps = behaviour(function, [each.lanes for each in arguments])
        must_trap = _where_it_traps(is_defined, traps)
        is_defined = all_of([is_defined, negation(traps)])
        if self.code is None:
            raise Unsupported(self.refusal)
        lanes = _without_lone_choices(_extended(lanes, function.promises, CONVENTIONS[target]), is_defined)
        shown = [v for each in arguments for v in each.variables]
        fixed = _fixed(shown, dict(self.inputs))
        lhs = fixed(_one_value(function.type, lanes, is_defined))
        float_assumes = _of_floats(function, lhs)
        instances, given = [], list(map(fixed, shown))
        for passed, assumes, of_caller in self._callers(_passed(function, arguments, CONVENTIONS[target])):
            run = Execution()
            returned = fixed(self._returned(function, passed, [x.type for x in lanes], run))
            assumes = (*float_assumes, *assumes, *assumptions(target, returned))
            demands = tuple((fixed(condition), failure) for condition, failure in run.demands.items())
            claims = [("", lhs, returned)]
            if must_trap:
                claims.append((" traps", fixed(must_trap), fixed(run.traps())))
            instances += [
                each._replace(assumes=assumes, doubt=doubt or of_caller, is_path=is_partial, demands=demands)
                for verb, wanted, found in claims
                for left, doubt, is_partial in _readings(wanted, approximations)
                for each in refinement(
                    call(f"@{function.name}{verb}", left, *given), call(target + verb, found, *given)
                )
            ]
        return tuple(instances)

    def _callers(self, passed: Arguments) -> list[tuple[Arguments, tuple[str, ...], str]]:
        """What a caller may pass, what that assumes, and why a counterexample to it may be spurious."""
        is_whole = all(x.type.bits % 8 == 0 for _, bits in passed for x in bits)
        if is_whole or self.stage[0] != "ptx" or self.release >= _LEAVES_BYTES_UNFILLED:
            return [(passed, (), "")]
        filled = [(type, [*map(_in_whole_bytes, bits)]) for type, bits in passed]
        if self.release:
            return [(filled, (_FILLED_BYTES,), "")]
        # Nothing tells which kind of caller given code is meant for.
        return [(filled, (), ""), (passed, (), _MAY_NEED_FILLING)]

    def _returned(self, function: Function, passed: Arguments, types: Sequence[Type], run: Execution) -> Expr:
        """What the code gives, in lanes of these types."""
        result = types[0] if function.promises.extension else function.type
        bits, positions = CONVENTIONS[self.stage[0]].call(self.code, passed, result, run)
        is_defined, bits = bits.args if bits.op == "require" else (TRUE, bits)
        lanes = [words.extract(bits, low, type.bits) for low, type in zip(positions, types, strict=True)]
        if len(set(types)) == 1:
            lanes = [words.from_bits(types[0], x) for x in lanes]
        return _one_value(function.type, lanes, is_defined)


def _where_it_traps(is_defined: Expr, traps: Expr) -> Expr | None:
    """True there, and undefined elsewhere. As a claim of its own, it may share no choice."""
    if traps is FALSE:
        return None
    if any(e.op in ("freeze", "either") for e in nodes(is_defined, traps)):
        raise Unsupported("`llvm.trap`, where a choice such as `freeze` decides what happens")
    return apply("require", all_of([is_defined, traps]), TRUE)


def _without_lone_choices(lanes: Value, is_defined: Expr) -> Value:
    """A `freeze` that is only returned, with no extension, allows just what its poison would."""
    uses = Counter([*lanes, *(arg for e in nodes(is_defined, *lanes) for arg in e.args)])
    return [x.args[0] if x.op == "freeze" and (uses[x] == 1 or is_undef(x)) else x for x in lanes]


def _of_floats(function: Function, value: Expr) -> list[str]:
    """What is assumed of them. Raises Unsupported if an attribute changes what they do."""
    parts = nodes(value)
    if not any(e.type.is_float for e in parts):
        return []
    if function.float_modes:
        raise Unsupported(f"the attribute {function.float_modes[0]}")
    return [floats.ANY_NAN, *[floats.CONTRACTION] * any(map(floats.is_contraction, parts))]


def _readings(value: Expr, approximations: Sequence[str]) -> Iterator[tuple[Expr, str, bool]]:
    """Each with why a counterexample to it may be spurious, and whether it covers only some inputs."""
    doubt = f"values other than the exact ones, which `{approximations[0]}` allows" if approximations else ""
    if undefs := {e: poison(e.type) for e in nodes(value) if is_undef(e)}:
        # One value for an `undef` is enough for a proof. A refutation must hold even if it is poison.
        yield rebuilder(lambda e: e, undefs)(value), doubt, True
        doubt = doubt or "`undef`, which may differ at each use"
    # The code's own simplifications make many functions identical to it, but they would lose poison.
    yield value if has_poison(value) else words.simplified(value), doubt, False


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


def _fixed(arguments: Sequence[Expr], inputs: Mapping[str, Any]) -> Callable[[Expr], Expr]:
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


def _passed(function: Function, arguments: Sequence[_Argument], convention: Convention) -> Arguments:
    passed = []
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        lanes = _extended(argument.bits, parameter.promises, convention)
        passed.append((lanes[0].type if parameter.promises.extension else parameter.type, [*lanes]))
    return passed


def _in_whole_bytes(bits: Expr) -> Expr:
    return cast(Type("u", bits.type.bits + -bits.type.bits % 8), bits)
