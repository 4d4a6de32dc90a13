"""What Halide's structs say of a value. They are known by their fields, since these have moved."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ....ir.expr import FALSE, TRUE, Expr, all_of, any_of, apply, cast, implies, literal
from ....ir.types import BOOL, INT, Type
from ....readers.analyses.domains import Bits, Bounds, Congruence, Text, whole
from ....readers.cpp import scalars
from ....readers.cpp.logic import both, choose, either
from ....readers.cpp.scalars import I64, U64
from ....readers.cpp.values import Struct, Value

STRUCTS = ("ConstantInterval", "ModulusRemainder", "ExprInfo", "BitsKnown")
# It holds every 64-bit value, and the difference of any two.
WIDE = Type("i", 66)
_ZERO = literal(0)


class Alignment(NamedTuple):
    """The simplifier takes a remainder other than zero to rule out zero, so it must be below the modulus."""

    modulus: Expr
    remainder: Expr

    def is_reduced(self) -> Expr:
        modulus, remainder = (apply("abs", whole(part)) for part in self)
        return implies(apply("ne", whole(self.modulus), _ZERO), apply("lt", remainder, modulus))

    def contains(self, x: Expr) -> Expr:
        def said(own: Part) -> Expr:
            return all_of([Alignment(*own).is_reduced(), Congruence(*own).contains(x)])

        return on_each_path(self, said)

    def text(self) -> Text:
        return Congruence(*self).text()

    def parts(self) -> dict[str, Expr]:
        return Congruence(*self).parts()


Part = Bounds | Alignment | Bits
_FIELDS: dict[type[Part], dict[str, Type]] = {
    Bounds: {"min": I64, "max": I64, "min_defined": BOOL, "max_defined": BOOL},
    Alignment: {"modulus": I64, "remainder": I64},
    Bits: {"mask": U64, "value": U64},
}


def is_abstract(value: Value) -> bool:
    return isinstance(value, Struct) and value.type.name in STRUCTS


def parts_of(value: Value) -> list[Part] | None:
    """None if a field is not understood."""
    if not is_abstract(value):
        return None
    found: list[Part] = []
    left = dict(value.fields)
    for domain, fields in _FIELDS.items():
        if all(scalars.is_scalar(left.get(name)) for name in fields):
            found.append(domain(*(scalars.convert(type, left.pop(name)) for name, type in fields.items())))
    nested = [parts_of(field) for field in left.values()]
    return None if None in nested else [*found, *(part for each in nested for part in each or ())]


def on_each_path(part: Part, say: Callable[[Part], Expr]) -> Expr:
    """Takes apart the choices in the fields, so that `say` sees what each path has made."""
    done: dict[Part, Expr] = {}

    def said(each: Part) -> Expr:
        if each not in done:
            test = _shared_choice(each)
            done[each] = (
                choose(test, said(_arm(each, test, 1)), said(_arm(each, test, 2))) if test else say(each)
            )
        return done[each]

    return said(part)


def _shared_choice(part: Part) -> Expr | None:
    choices = [field for field in part[:2] if field.op == "select"]
    return max(choices, key=lambda field: field.depth).args[0] if choices else None


def _arm(part: Part, test: Expr, position: int) -> Part:
    def arm(field: Expr) -> Expr:
        return field.args[position] if field.op == "select" and field.args[0] is test else field

    return type(part)(*map(arm, part))


def has_no_top_one(parts: Iterable[Part]) -> Expr:
    """Nothing can tell the analysis that the top bit of an unsigned value is set."""
    top = literal(1 << 63, U64)
    return all_of(
        any_of(apply("lt", field, top) for field in part) for part in parts if isinstance(part, Bits)
    )


def is_about_low_bits(part: Part) -> Expr:
    """Whether its modulus, if it has one, is zero or a power of two."""
    if not isinstance(part, Alignment):
        return TRUE
    size = apply("abs", cast(WIDE, part.modulus))
    return apply("eq", apply("bitand", size, apply("neg", size)), size)


def consequences(part: Alignment | Bits, x: Expr) -> Expr:
    """What is linear, of all that follows if the part contains the `int` x."""
    if isinstance(part, Bits):
        is_all = apply("eq", part.mask, literal(U64.highest, U64))
        pattern = apply("select", apply("lt", x, _ZERO), apply("add", x, literal(1 << 64)), x)
        fits = all_of([apply("le", literal(I64.lowest), x), apply("le", x, literal(U64.highest))])
        return implies(both(is_all, fits), apply("eq", whole(part.value), pattern))
    modulus, remainder = map(whole, part)
    is_fixed = either(apply("eq", modulus, _ZERO), apply("eq", x, _ZERO))
    return all_of([part.is_reduced(), implies(is_fixed, apply("eq", x, remainder))])


class OnBits(NamedTuple):
    """A part, said of a `WIDE` value with no `int` in it."""

    fields: tuple[Expr, ...]
    domain: str
    # Whether to say of an alignment only what it says of the low bits.
    keeps_low_bits: bool

    def _part(self) -> Part:
        return next(d for d in _FIELDS if d.__name__ == self.domain)(*self.fields)

    def contains(self, x: Expr) -> Expr:
        part = self._part()
        if isinstance(part, Bits):
            return part.contains(x)
        first, second = (cast(WIDE, field) for field in part[:2])
        if isinstance(part, Bounds):
            ends = (
                implies(part.has_low, apply("le", first, x)),
                implies(part.has_high, apply("le", x, second)),
            )
            return all_of(ends)
        zero, size, offset = literal(0, WIDE), apply("abs", first), apply("sub", x, second)
        if self.keeps_low_bits:
            lowest_bit = apply("bitand", size, apply("neg", size))
            divides = apply("eq", apply("bitand", offset, apply("sub", lowest_bit, literal(1, WIDE))), zero)
        else:
            divides = apply("eq", apply("truncmod", offset, size), zero)
        is_reduced = apply("lt", apply("abs", second), size)
        return choose(apply("eq", size, zero), apply("eq", offset, zero), both(is_reduced, divides))

    def text(self) -> Text:
        return self._part().text()

    def parts(self) -> dict[str, Expr]:
        return self._part().parts()


class Holds(NamedTuple):
    """Stands for an abstract value, by the condition under which it contains the value."""

    condition: Expr

    def contains(self, x: Expr) -> Expr:
        return self.condition

    def text(self) -> Text:
        return "what was said", ()

    def parts(self) -> dict[str, Expr]:
        return {}


def only_if(answer: Expr) -> Bounds:
    """What it says of a truth, as a number, that a test of abstract values gives this answer."""
    return Bounds(cast(INT, answer), literal(1))


def says_nothing(part: Part) -> bool:
    if isinstance(part, Bounds):
        return part.has_low is FALSE and part.has_high is FALSE
    return isinstance(part, Alignment) and part.modulus.op == "lit" and part.modulus.value == 1
