"""How a compiler tells the executor what its own types and primitives mean.

A hook returns None for what it does not know. No value that it is given is a `Choice`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import TYPE_CHECKING

from ...ir.expr import Expr
from .syntax import Function, Node, TypeName
from .values import CType, Location, Value

if TYPE_CHECKING:
    from .executor import Executor

# What a function without a result returns.
VOID = CType("void")


class Fit(IntEnum):
    """How well an argument suits a parameter. The lowest is the best."""

    EXACT = 0
    PROMOTED = 1
    CONVERTED = 2
    CONSTRUCTED = 3
    # It cannot be told.
    UNSURE = 4
    NONE = 5


class Remark(Enum):
    """A statement such as `CHECK(x) << "why"`, of which only the first call matters."""

    ASSERTS = "asserts"
    LOGS = "logs"
    STOPS = "stops"


@dataclass(slots=True)
class Call:
    name: str
    # As they were evaluated: a variable is still a Location. `values` are what they hold.
    operands: list[Value]
    values: list[Value]
    node: Node
    qualifier: tuple[str, ...] = ()
    # A CType or a value for each template argument.
    arguments: tuple[Value, ...] = ()
    # The object of a method, and where it is stored.
    owner: Value = None
    place: Location | None = None


class Library:
    # How often a loop runs on an open condition, before all that it changes becomes unknown.
    unrolled = 2
    # Whether its primitives may throw.
    may_throw = False
    # Whether a long function of another source runs, and how often one may call itself on an open condition.
    follows_long_functions = False
    recursions = 0
    executor: Executor

    def owns(self, type: TypeName) -> bool:
        """Whether the checkout's definition of the type is left unread."""
        return False

    def name(self, name: TypeName, node: Node) -> Value:
        """A constant whose definition in the checkout is left unread."""

    def undeclared(self, name: TypeName, node: Node) -> Value:
        """A variable that nothing declares."""

    def intercept(self, call: Call) -> Value:
        """A call whose meaning is given, wherever it is defined."""

    def primitive(self, call: Call) -> Value:
        """A call whose meaning is given, unless the source that is being read defines it, or its class."""

    def summary(self, function: Function) -> Value:
        """What a function returns whose body need not run. Its frame is the current one."""

    def calling(
        self, function: Function, call: Call, this: Location | None, run: Callable[[Call], Value]
    ) -> Value:
        """The result of a function that is about to be run."""
        return run(call)

    def called(self, function: Function, call: Call, result: Value) -> Value:
        """What to make of the result of a function that was run."""
        return result

    def computed(self, symbol: str, values: list[Expr], result: Expr, node: Node) -> Expr:
        """What to make of the result of an operator on numbers that may overflow."""
        return result

    def repeat(self, once: Callable[[], None], node: Node) -> None:
        """May take over a loop, and then ends in a jump. `once` runs one round with its test."""

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        """Also `()`, `[]`, and `->`, which gives the object whose member is wanted."""

    def overloads_logic(self, value: Value) -> bool:
        """Whether `&&` and `||` are overloaded for the value."""
        return False

    def may_overload_logic(self, operands: Sequence[Node]) -> bool:
        """False if these cannot give such a value, which saves a look at operands that are skipped."""
        return False

    def member(self, owner: Value, name: str, node: Node) -> Value:
        """A data member."""

    def with_member(self, owner: Value, name: str, value: Value, node: Node) -> Value:
        """The owner once a data member has been assigned. Without one, it becomes unknown."""

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        """A value of a type that it owns. `name` is that of the variable, if there is one."""

    def lasting(self, type: CType, declarator: Node) -> Value:
        """The value of a global or a member that never changes."""

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        """A conversion to one of its types, or of one of its values."""

    def fit(self, type: CType, value: Value) -> Fit | None:
        return None

    def truth(self, value: Value, node: Node) -> Expr | None:
        return None

    def items(self, value: Value) -> Iterable[Value] | None:
        """What a `for` loop finds in it. The next is taken after each round."""
        return None

    def any_item(self, value: Value) -> Value:
        """What may be any one of them, if they cannot be listed."""

    def remark(self, name: str, node: Node) -> tuple[Remark, str] | None:
        """For an assertion of two arguments, the string is the comparison between them."""
        return None

    def is_primitive(self, name: str) -> bool:
        """Whether a call of this name in capitals is its own, and no macro that may hide anything."""
        return False

    def stored(self, place: Location, value: Value, node: Node) -> Value:
        """What to put in a variable that is initialised or assigned."""
        return value

    def reached(self, value: Value, node: Node) -> None:
        """Code that is not understood has been given the value."""
