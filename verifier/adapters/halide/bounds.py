"""What the simplifier knows of its operands: their bounds and alignment, and what it derives from those.

A `ConstantInterval` or a `ModulusRemainder` is kept as the exact value that it is true of. Its operators are
analyses, which have records of their own, so here each is only taken to keep its promise.

bounds (x), alignment (x)    as the visit of x gave them
derived (type, *numbers)     true of each number. `type` is the operands', and `value` tells them apart.
altered (bounds, name, end)  with one member assigned
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise, product

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import VOID, Call, Fit
from ...readers.cpp.logic import both, choose, either
from ...readers.cpp.scalars import I32, I64, OPERATOR_OF, U64
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.values import CType, Struct, Value, concrete, unknown
from ...readers.patterns.rewriting import UNDEFINED
from ...readers.patterns.trees import ROOT_TYPE, as_written, form, is_type, node, test
from .expressions import SYMBOLS
from .matching import HalidePatterns

INFO, BOUNDS, _ALIGNMENT = CType("ExprInfo"), Type("bounds"), Type("alignment")
_ANALYSED = {"ConstantInterval": BOUNDS, "ModulusRemainder": _ALIGNMENT}
_BITS = _ANALYSED["BitsKnown"] = Type("known bits")
_CLASSES = {type: name for name, type in _ANALYSED.items()}
_ENDS = ("min", "max", "min_defined", "max_defined")
_REFINEMENTS = ("cast_to", "trim_bounds_using_alignment")


def is_analysed(value: Value) -> bool:
    return isinstance(value, Expr) and value.type in _CLASSES


def _numbers(known: Expr) -> tuple[Expr, ...]:
    """What it is true of. Nothing if it was never told of a value, or has been altered."""
    if scalars.is_scalar(known):
        return (known,)
    if known.op == "derived":
        return known.args[1:]
    is_given = known.op in ("bounds", "alignment") and known.args[0] is not UNDEFINED
    return (node("number", known.args[0]),) if is_given else ()


def _says_nothing(known: Expr) -> bool:
    return known.args[:1] == (UNDEFINED,) and known.op != "unknown"


class HalideBounds(HalidePatterns):
    def __init__(self, *arguments: Value) -> None:
        super().__init__(*arguments)
        self._derivations = 0

    def owns(self, type: TypeName) -> bool:
        return type.name in (INFO.name, *_ANALYSED) or super().owns(type)

    def info(self, e: Expr, at: Node) -> Struct:
        """Older versions keep the ends in it, and newer ones in its `bounds`."""
        bounds = node("bounds", e, type=BOUNDS)
        ends = {name: self.member(bounds, name, at) for name in _ENDS}
        return Struct(INFO, {"bounds": bounds, "alignment": node("alignment", e, type=_ALIGNMENT), **ends})

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        if type.pointers or type.name not in (INFO.name, *_ANALYSED):
            return super().construct(type, values, at, name)
        if not values:
            is_info = type.name == INFO.name
            return (
                self.info(UNDEFINED, at) if is_info else node("nothing", UNDEFINED, type=_ANALYSED[type.name])
            )
        if _ANALYSED.get(type.name) == _ALIGNMENT and len(values) == 2 and concrete(values[0]) == 0:
            return self._derived(_ALIGNMENT, node("type", "i", 64), values[1:])
        return (len(values) == 1 and self.convert(type, values[0], at)) or unknown(at, *values)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        if isinstance(value, Expr) and not type.pointers and value.type == _ANALYSED.get(type.name):
            return value
        return super().convert(type, value, at)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if is_analysed(value):
            return Fit.EXACT if value.type == _ANALYSED.get(type.name) else Fit.NONE
        return super().fit(type, value)

    def member(self, owner: Value, name: str, at: Node) -> Value:
        if not is_analysed(owner) or owner.op == "unknown":
            return super().member(owner, name, at)
        if owner.op == "either":
            return self.executor.flow.split(owner, lambda arm: self.member(arm, name, at))
        if owner.type == _BITS:
            field = {"mask": "mask", "value": "known bits"}.get(name)
            return field and node("analysis", field, owner.value, owner.args[1], type=U64)
        if name not in (_ENDS if owner.type == BOUNDS else ("modulus", "remainder")):
            return None
        if owner.op == "altered":
            return owner.args[2] if owner.args[1].value == name else self.member(owner.args[0], name, at)
        if _says_nothing(owner):
            return FALSE if name.endswith("defined") else literal(name == "modulus", I64)
        field = {"modulus": "coeff", "remainder": "base"}.get(name, name)
        return (self._derived_field if owner.op == "derived" else self._given_field)(owner, field)

    def _given_field(self, owner: Expr, field: str) -> Expr:
        (subject,) = owner.args
        if owner.type == _ALIGNMENT:
            return node("analysis", field, subject, type=I64)
        flag = self.flag(f"{field[:3]}_defined", subject)
        is_defined = as_written(flag, both(negation(test("is", "f bf", self.type_of(subject))), flag))
        if field.endswith("defined"):
            return is_defined
        return choose(
            is_defined,
            node("analysis", field, subject, type=I64),
            self.flag(f"undefined {field}", subject, type=I64),
        )

    def _derived_field(self, owner: Expr, field: str) -> Expr:
        is_flag = field.endswith("defined")
        found = node("analysis", field, owner.value, owner.args[1], type=BOOL if is_flag else I64)
        unknown_of_floats = FALSE if is_flag else literal(field == "coeff", I64)
        return choose(test("is", "f bf", owner.args[0]), unknown_of_floats, found)

    def with_member(self, owner: Value, name: str, value: Value, at: Node) -> Value:
        if not (is_analysed(owner) and owner.type == BOUNDS and name in _ENDS and scalars.is_scalar(value)):
            return None
        end = scalars.convert(BOOL if name.endswith("defined") else I64, value)
        return self.executor.flow.split(owner, lambda arm: node("altered", arm, name, end, type=BOUNDS))

    def _derived(self, kind: Type, source: Expr, numbers: list[Expr]) -> Expr:
        self._derivations += 1
        return Expr("derived", kind, (source, *numbers), self._derivations)

    def _source(self, values: list[Expr]) -> Expr:
        known = [each for each in values if is_analysed(each)]
        first = next((each for each in known if each.op != "derived"), known[0])
        return first.args[0] if first.op == "derived" else self.type_of(first.args[0])

    def _each_way(self, values: list[Value], run: Callable[[list[Expr]], Value], at: Node) -> Value:
        for position, value in enumerate(values):
            if isinstance(value, Expr) and value.op == "either":
                return self.executor.split_operands(
                    values, position, lambda arms: self._each_way(arms, run, at) or unknown(at, *arms)
                )
        is_whole = [scalars.is_scalar(v) and not v.type.is_float for v in values]
        is_known = all(
            whole or (is_analysed(v) and v.op != "unknown") for v, whole in zip(values, is_whole, strict=True)
        )
        return run(values) if is_known else None

    def ask(self, values: list[Value], claim: Callable[..., Expr], at: Node) -> Value:
        """Whether the bounds show it of their values. Nothing is known where they are of none."""

        def answer(given: list[Expr]) -> Value:
            if any(map(_says_nothing, given)):
                return FALSE
            numbers = [found[0] for found in map(_numbers, given) if found]
            return self.proves(claim(*numbers)) if len(numbers) == len(given) else None

        return self._each_way(values, answer, at)

    def can_represent(self, type: Expr, bounds: Expr, at: Node) -> Value:
        def answer(given: list[Expr]) -> Value:
            shown = self.ask(given, lambda n: node("holds", type, n.args[0] if n.op == "number" else n), at)
            if shown in (None, FALSE):
                return shown
            of_integers = both(negation(test("is", "f bf", self._source(given))), shown)
            return choose(test("is", "f bf", type), self.flag("can represent", type, *given), of_integers)

        return self._each_way([bounds], answer, at)

    def _computed(self, op: str, shown: str, values: list[Value], at: Node) -> Value:
        def result(given: list[Expr]) -> Value:
            kinds, each = {v.type for v in given if is_analysed(v)}, list(map(_numbers, given))
            if len(kinds) > 1 or not all(each):
                return None
            self.stand_in(f"{_CLASSES[(kind := kinds.pop())]} {shown}")
            joined = [number for numbers in each for number in numbers]
            numbers = joined if op == "unify" else [node(op, *operands) for operands in product(*each)]
            return self._derived(kind, self._source(given), numbers)

        return self._each_way(values, result, at)

    def operator(self, symbol: str, values: list[Value], at: Node) -> Value:
        if not any(map(is_analysed, values)):
            return super().operator(symbol, values, at)
        on_bits = all(is_analysed(value) and value.type == _BITS for value in values)
        if symbol in (("&", "|", "^") if on_bits else ("+", "-", "*", "/", "%")) and len(values) == 2:
            return self._computed(SYMBOLS[symbol], f"operator{symbol}", values, at)
        if symbol not in ("<", "<=", ">", ">=") or any(is_analysed(v) and v.type != BOUNDS for v in values):
            return None
        if answer := self.ask(values, partial(node, OPERATOR_OF[symbol]), at):
            self.stand_in(f"ConstantInterval operator{symbol}", answer)
        return answer

    def on_analysed(self, call: Call) -> Value:
        """A function of bounds or of alignments."""
        match form(call.name, [value.type if is_analysed(value) else None for value in call.values]):
            case ("min" | "max", first, _) | ("abs", first) if first == BOUNDS:
                return self._computed(call.name, call.name, call.values, call.node)
            case ("unify", first, _) if first == _ALIGNMENT:
                return self._computed(call.name, call.name, call.values, call.node)
        return None

    def on_info(self, call: Call) -> Value:
        if call.name != "to_bits_known":
            return self._refine(call)

        def known_bits(given: list[Expr]) -> Value:
            if not all(map(_numbers, given)):
                return None
            self.stand_in(f"ExprInfo::{call.name}")
            number = self._true_of_both(given[0], _numbers(given[0])[0], _numbers(given[1]), call.node)
            return self._derived(_BITS, self._source(given), [number])

        parts = [call.owner.fields["bounds"], call.owner.fields["alignment"]]
        is_of_node = call.values == [ROOT_TYPE]
        return self._each_way(parts, known_bits, call.node) if is_of_node else None

    def _refine(self, call: Call) -> Value:
        """A method of an `ExprInfo` that sharpens its bounds and its alignment, each by the other."""
        words = pairwise(token.text for token in self.entry.span.tokens)
        keeps_interval = any(dot in (".", "->") and name == "bounds" for dot, name in words)
        types = list(filter(is_type, call.values))
        fits = len(types) == len(call.values) == (call.name == "cast_to")
        if call.name not in _REFINEMENTS or not (fits and call.place and keeps_interval):
            return None

        def refined(given: list[Expr]) -> Value:
            bounds, alignment = given
            base = bounds
            while base.op == "altered":
                base = base.args[0]
            if not _numbers(base) or not (_numbers(alignment) or _says_nothing(alignment)):
                return None
            number = self._true_of_both(bounds, _numbers(base)[0], _numbers(alignment), call.node)
            number = _wrapped(types[0], number) if types else number
            source = self._source([base])
            found = {"bounds": self._derived(BOUNDS, source, [number])}
            found["alignment"] = self._derived(_ALIGNMENT, source, [number])
            return Struct(INFO, {**{name: unknown(call.node) for name in _ENDS}, **found})

        fields = call.owner.fields
        if (new := self._each_way([fields["bounds"], fields["alignment"]], refined, call.node)) is None:
            return None
        self.stand_in(f"ExprInfo::{call.name}")
        self.executor.write(call.place, new, call.node)
        return VOID

    def _true_of_both(self, bounds: Expr, number: Expr, aligned: tuple[Expr, ...], at: Node) -> Expr:
        """The number, unless one of the two was computed for another."""
        holds = TRUE
        if aligned and number not in aligned:
            holds = reduce(either, (test("eq", number, other) for other in aligned))
        if bounds.op == "altered":
            low, high, has_low, has_high = (self.member(bounds, name, at) for name in _ENDS)
            holds = both(holds, either(negation(has_low), test("ge", number, low)))
            holds = both(holds, either(negation(has_high), test("le", number, high)))
        other = node("anything", f"another value {self._derivations}", number)
        return number if holds is TRUE else node("choice", holds, number, other)

    def about_bounds(self, call: Call) -> Value:
        bounds, at = call.owner, call.node
        if bounds.type == _BITS:
            mask: Value = self.member(bounds, "mask", at) if call.name == "all_bits_known" else None
            return scalars.binary("==", mask, literal(U64.highest, U64)) if scalars.is_scalar(mask) else None
        low, high, has_low, has_high = (self.member(bounds, name, at) for name in _ENDS)
        if low is None:
            return None
        match form(call.name, call.values):
            case ("contains", number) if scalars.is_scalar(number):
                excluded = self.ask([bounds, number], partial(node, "ne"), at)
                return excluded and negation(self.executor.truth(excluded, at))
            case ("is_bounded",):
                return both(has_low, has_high)
            case ("is_single_point", *point) if all(map(scalars.is_scalar, point)):
                equal = (scalars.binary("==", low, other) or FALSE for other in (high, *point))
                return reduce(both, equal, both(has_low, has_high))
        return None


def _wrapped(type: Expr, number: Expr) -> Expr:
    """An integer, as a value of a type whose overflow is defined."""
    is_narrow = apply("lt", node("bits", type, type=I32), literal(32, I32))
    wraps = either(test("is", "u bool", type), both(test("is", "i", type), is_narrow))
    return node("choice", wraps, node("number", node("made", type, number)), number)
