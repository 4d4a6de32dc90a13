"""What `<type_traits>` says of the arithmetic types."""

from collections.abc import Callable

from ...ir.expr import Expr, literal
from ...ir.types import BOOL, Type
from .syntax import Node, TypeName
from .values import CType

_TRAITS: dict[str, Callable[[Type], bool]] = {
    "is_integral": lambda type: not type.is_float,
    "is_floating_point": lambda type: type.is_float,
    "is_arithmetic": lambda type: True,
    "is_signed": lambda type: type.kind == "i" or type.is_float,
    "is_unsigned": lambda type: type.kind in ("u", "bool"),
}


def trait(written: TypeName, resolve: Callable[[TypeName], CType]) -> Expr | None:
    """For `std::is_signed_v<T>` or `std::is_signed<T>::value`."""
    match written.parts, written.arguments:
        case ("std", name, "value"), (TypeName() as argument,):
            pass
        case ("std", name), (TypeName() as argument,) if name.endswith("_v"):
            name = name.removesuffix("_v")
        case _:
            return None
    if name not in _TRAITS:
        return None
    type = resolve(argument)
    is_plain = not (type.definition or type.reference)
    return literal(_TRAITS[name](type.number), BOOL) if type.number and is_plain else None


def enabling_condition(written: TypeName | None) -> TypeName | Node | None:
    """That of `std::enable_if_t<condition>` or `std::enable_if<condition>::type`."""
    is_test = written and written.parts in (("std", "enable_if_t"), ("std", "enable_if", "type"))
    return written.arguments[0] if written and is_test and written.arguments else None
