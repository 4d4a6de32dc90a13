"""Symbolic stand-ins for Python's `bool`, `int` and `float`.

They are no subclasses, so a C function cannot read a value from one: it has to ask, and that ends the path.
"""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from typing import Any, NoReturn

from ....ir.expr import FALSE, TRUE, Expr, all_of, any_of, apply, cast, literal, negation, nodes, rebuilder
from ....ir.rule import Unsupported
from ....ir.types import BOOL, INT, Type
from ....semantics.conversions import float_fits
from ..terms import BITWISE, F64, MAX_SHIFT, TRUNCATED, bare, compare, convert, interval, make, number, refold
from .path import Path, running

# Squaring in a loop doubles the width each time.
_MAX_WIDTH = 4096


def _binary(function: Callable[[Expr, Expr], Expr], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Number", other: Any) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        a, b = term(self), term(other)
        try:
            return lift(function(b, a) if is_reflected else function(a, b))
        except Unsupported as error:
            running().escape(str(error))

    return method


def _both(function: Callable[[Expr, Expr], Expr]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _binary(function), _binary(function, is_reflected=True)


def _width(e: Expr) -> int:
    return max(end.bit_length() for end in interval(e))


def _arithmetic(op: str) -> Callable[[Expr, Expr], Expr]:
    def compute(a: Expr, b: Expr) -> Expr:
        type = F64 if op == "div" or a.type.is_float or b.type.is_float else INT
        if op == "div" and not (a.type.is_float or b.type.is_float):
            if max(*map(abs, (*interval(a), *interval(b)))) > 2**53:
                raise Unsupported("divides wide integers as floats")
        elif type == F64 and op not in ("add", "sub", "mul", "div"):
            raise Unsupported(f"takes {op} of a float")
        if op in ("div", "floordiv", "floormod") and running().decide(compare("eq", b, literal(0))):
            raise ZeroDivisionError("division by zero")
        if op == "mul" and type == INT and sum(_width(each) for each in (a, b)) > _MAX_WIDTH:
            raise Unsupported(f"computes with integers of over {_MAX_WIDTH} bits")
        if op in BITWISE and a.type == b.type == BOOL:
            type = BOOL
        return make(op, convert(type, a), convert(type, b))

    return compute


def _shift(op: str) -> Callable[[Expr, Expr], Expr]:
    def compute(a: Expr, count: Expr) -> Expr:
        if a.type.is_float or count.type.is_float:
            raise Unsupported("shifts a float")
        if running().decide(compare("lt", count, literal(0))):
            raise ValueError("negative shift count")
        if running().decide(compare("lt", literal(MAX_SHIFT), count)):
            raise Unsupported(f"shifts by more than {MAX_SHIFT}")
        return make(op, convert(INT, a), make("pow2", convert(INT, count)))

    return compute


def _comparison(op: str) -> Callable[[Expr, Expr], Expr]:
    """Where only its type answers a question about a bound, the bound may also lie beyond the type."""

    def compute(a: Expr, b: Expr) -> Expr:
        result, path = compare(op, a, b), running()
        ends = [e for e in nodes(a, b) if e in path.clipped] if result.op == "lit" and path.clipped else []
        for end in ends:
            limit, beyond = path.clipped[end]
            moved = list(map(rebuilder(refold, {end: beyond}), (a, b)))
            if compare(op, *moved) is not result:
                del path.clipped[end]
                if path.either():
                    path.assume(compare("eq", end, limit))
                    path.beyond[end] = beyond
                    return compute(*moved)
        return result

    return compute


def _power(base: Expr, exponent: Expr) -> Expr:
    if base is literal(2) and not exponent.type.is_float:
        if not running().decide(compare("lt", exponent, literal(0))):
            return _shift("mul")(literal(1), exponent)
    elif (
        exponent.op == "lit"
        and not (base.type.is_float or exponent.type.is_float)
        and 0 <= exponent.value <= 4
    ):
        return reduce(_arithmetic("mul"), [base] * exponent.value, literal(1))
    raise Unsupported("raises a symbolic number to a power")


def _escapes(what: str) -> Callable[..., NoReturn]:
    def method(self: "Number", *_: Any) -> NoReturn:
        running().escape(f"{what} a symbolic number")

    return method


class Number:
    __slots__ = ("_is_constant", "_path", "_term")
    # `ConstFloat`, if the checkout has it.
    constant_class: type = float

    def __init__(self, term: Expr, is_constant: bool = False) -> None:
        """A float that `is_constant` is a `ConstFloat`, for which NaN equals NaN."""
        self._term, self._is_constant, self._path = term, is_constant, Path.current

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this."""
        if self._term.type.is_float:
            return Number.constant_class if self._is_constant else float
        return bool if self._term.type == BOOL else int

    __add__, __radd__ = _both(_arithmetic("add"))
    __sub__, __rsub__ = _both(_arithmetic("sub"))
    __mul__, __rmul__ = _both(_arithmetic("mul"))
    __truediv__, __rtruediv__ = _both(_arithmetic("div"))
    __floordiv__, __rfloordiv__ = _both(_arithmetic("floordiv"))
    __mod__, __rmod__ = _both(_arithmetic("floormod"))
    __and__, __rand__ = _both(_arithmetic("bitand"))
    __or__, __ror__ = _both(_arithmetic("bitor"))
    __xor__, __rxor__ = _both(_arithmetic("bitxor"))
    __lshift__, __rlshift__ = _both(_shift("mul"))
    __rshift__, __rrshift__ = _both(_shift("floordiv"))
    __pow__, __rpow__ = _both(_power)
    __lt__, __gt__ = _both(_comparison("lt"))
    __le__, __ge__ = _both(_comparison("le"))
    _equals = _binary(_comparison("eq"))
    __float__ = __round__ = __floor__ = __ceil__ = __trunc__ = _escapes("calls a C function on")
    __repr__ = __str__ = __format__ = __reduce_ex__ = _escapes("makes text of")

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        if type(other) is int and other == 0 and (power := _tested_for_one_bit(term(self))):
            bits = max(interval(power)[1], 0).bit_length()
            return bool(among(Number(power), [0, *(1 << k for k in range(bits))]))
        equal = term(self._equals(other))
        classes = self.__class__, other.__class__
        if (
            Number.constant_class in classes
            and Number.constant_class is not float
            and isinstance(self, float)
            and isinstance(other, float)
        ):
            equal = any_of([equal, all_of([term(is_nan(self)), term(is_nan(other))])])
        return lift(equal)

    def __ne__(self, other: object) -> Any:
        return (
            NotImplemented if (equal := self.__eq__(other)) is NotImplemented else lift(negation(term(equal)))
        )

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __neg__(self) -> Any:
        return lift(make("neg", _widened(self)))

    def __pos__(self) -> Any:
        return lift(_widened(self))

    def __abs__(self) -> Any:
        return lift(make("abs", _widened(self)))

    def __invert__(self) -> Any:
        return -1 - self

    def __bool__(self) -> bool:
        return running().decide(convert(BOOL, term(self)))

    def __index__(self) -> int:
        return self._concrete("uses a symbolic number as an index, or calls a C function on it")

    def __hash__(self) -> int:
        return hash(self._concrete("hashes a symbolic number, as a cache or a table does"))

    def _concrete(self, otherwise: str) -> int:
        if self._term.type == BOOL:
            return int(bool(self))
        if (e := term(self)).op != "lit":
            running().escape(otherwise)
        return int(e.value)

    def __getattr__(self, name: str) -> Any:
        if hasattr(self.__class__, name) or name == "bits":
            running().escape(f"asks a symbolic number for `{name}`")
        raise AttributeError(name)


def _tested_for_one_bit(e: Expr) -> Expr | None:
    """The `c` of `c & (c - 1)`. A path for each power of two is far quicker to prove."""
    if e.op == "bitand" and e.type == INT:
        for own, other in (e.args, e.args[::-1]):
            if other is apply("sub", own, literal(1)):
                return own
    return None


def is_symbolic(*values: Any) -> bool:
    return any(type(value) is Number for value in values)


def term(value: Any) -> Expr:
    if type(value) is not Number:
        return number(value)
    path = running(value._path)
    path.step()
    e: Expr = rebuilder(refold, path.beyond)(value._term) if path.beyond else value._term
    return convert(e.type, known) if (known := path.known.get(bare(e))) else e


def lift(e: Expr, is_constant: bool = False) -> Any:
    return e.value if e.op == "lit" else Number(convert(INT, e) if e.type.wraps else e, is_constant)


def _widened(value: Any) -> Expr:
    return e if (e := term(value)).type.is_float else convert(INT, e)


def is_nan(value: Any) -> Any:
    return lift(compare("ne", term(value), term(value)))


def is_infinite(value: Any) -> Any:
    return isinstance(value, float) and lift(compare("eq", make("abs", term(value)), number(math.inf)))


def is_finite(value: Any) -> Any:
    return not isinstance(value, float) or lift(compare("lt", make("abs", term(value)), number(math.inf)))


def as_int(value: Any) -> Any:
    if not isinstance(value, float):
        return +value
    if is_nan(value):
        raise ValueError("cannot convert float NaN to integer")
    if is_infinite(value):
        raise OverflowError("cannot convert float infinity to integer")
    if not running().decide(float_fits(e := bare(term(value)), TRUNCATED)):
        running().escape(f"makes an integer of over {TRUNCATED.bits} bits from a float")
    return lift(cast(TRUNCATED, e))


def as_type(type: Type) -> Callable[[Any], Any]:
    """What is left of a number when a value of the type holds it."""

    def held(value: Any) -> Any:
        if type.is_integer and isinstance(value, float):
            running().escape("stores a float as an integer")
        return lift(convert(type, convert(F64, term(value)) if type.is_float else term(value)))

    return held


def extreme(builtin: Callable[..., Any]) -> Callable[..., Any]:
    """`min` or `max`, in one path where that is exact."""

    def choose(*arguments: Any, **options: Any) -> Any:
        if len(arguments) == 1 and not options:
            arguments = (items := tuple(arguments[0]),)
        else:
            items = arguments
        if options or not is_symbolic(*items) or any(item.__class__ is not int for item in items):
            return builtin(*arguments, **options)
        return lift(reduce(either, map(term, items)))

    def either(a: Expr, b: Expr) -> Expr:
        for low, high in ((a, b), (b, a)):
            if _comparison("le")(low, high) is TRUE:
                return low if builtin is min else high
        return make(builtin.__name__, a, b)

    return choose


def common_divisor(*values: Any) -> Any:
    if any(type(value) is int and abs(value) == 1 for value in values):
        return 1
    return running().escape("takes the greatest common divisor of symbolic numbers")


def among(value: Number, keys: Iterable[Any]) -> list[Any]:
    """The key that it equals on this path, if there is one."""
    numbers, path = tuple(key for key in keys if isinstance(key, int | float)), running()
    if Number.constant_class is not float and Number.constant_class in (value.__class__, *map(type, numbers)):
        path.escape("hashes a `ConstFloat`, which a table does not find by its value")
    possible, is_none = _tests(term(value), numbers)
    if certain := [key for key, test in possible if test is TRUE or test in path.conditions]:
        return certain[:1]
    if not (chosen := path.choices.pick([None, *possible])):
        path.assume(is_none)
        return []
    path.assume(chosen[1])
    return [chosen[0]]


@lru_cache(256)
def _tests(e: Expr, keys: tuple[Any, ...]) -> tuple[list[tuple[Any, Expr]], Expr]:
    if any(key != key for key in keys):
        running().escape("looks a symbolic number up among keys that hold NaN")
    tests = ((key, compare("eq", e, number(key))) for key in sorted(keys))
    possible = [(key, test) for key, test in tests if test is not FALSE]
    return possible, all_of(negation(test) for _, test in possible)
