"""What the instrumented code calls, and what stands in for tinygrad's sharing of nodes and its C calls."""

import builtins
import contextlib
import itertools
import math
import operator
import os
import sys
from collections.abc import Callable
from functools import partial, reduce
from types import BuiltinMethodType, SimpleNamespace
from typing import Any

from ....ir.types import BOOL
from ..library import Library, UOp
from ..sources import BOUNDS
from ..terms import F64
from . import numbers
from .importing import hook_name
from .nodes import Operand, SomeOp, graph, is_same, real
from .numbers import Number, among, as_type, is_symbolic, term
from .path import Path, running
from .unknowns import Unknown

_UNCHOSEN = (SomeOp, Unknown)
# Their bounds are those of the exact result, from which a rule can tell that nothing wraps.
_OVERFLOWING = ("ADD", "SUB", "MUL")
# They are for checks and statistics, and change no result.
_HARMLESS_SETTINGS = ("SPEC", "TRACK_MATCH_STATS", "REWRITE_STACK_LIMIT")
_TABLES = (dict, set, frozenset)
# `UOp`, once it is imported.
_node_classes: list[type] = []


def _if_symbolic(model: Callable[..., Any], function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values, **options: (model if is_symbolic(*values) else function)(*values, **options)


def _type(*arguments: Any, **options: Any) -> Any:
    if len(arguments) != 1:
        return type(*arguments, **options)
    (value,) = arguments
    if type(value) in _UNCHOSEN:
        running().escape("asks for the class of a symbolic value")
    return (
        _node_classes[0]
        if isinstance(value, Operand)
        else value.__class__
        if is_symbolic(value)
        else type(value)
    )


def _forbidden(function: Callable[..., Any], what: str) -> Callable[..., Any]:
    return lambda *values: running().escape(what) if Path.current else function(*values)


_ON_NUMBERS: dict[Callable[..., Any], Callable[..., Any]] = {
    int: numbers.as_int,
    math.trunc: numbers.as_int,
    float: as_type(F64),
    bool: as_type(BOOL),
    math.isnan: numbers.is_nan,
    math.isinf: numbers.is_infinite,
    math.isfinite: numbers.is_finite,
    math.gcd: numbers.common_divisor,
}


def _with_models(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a C function that calls one of its arguments."""
    return lambda *values, **options: function(
        *map(callee, values), **{name: callee(value) for name, value in options.items()}
    )


def identical(a: Any, b: Any) -> bool:
    if a is b or Path.current is None:
        return a is b
    if b is None:
        return type(a) is Unknown and bool(a)
    if type(a) in _UNCHOSEN or type(b) in _UNCHOSEN:
        return bool(a == b if type(a) in _UNCHOSEN else b == a)
    if type(a) is Number or type(b) is Number:
        if a.__class__ is not b.__class__ and not (isinstance(a, float) and isinstance(b, float)):
            return False
        return bool(a == b) if a.__class__ is bool else running().escape("tests a symbolic number with `is`")
    return isinstance(a, _node_classes[0]) and isinstance(b, _node_classes[0]) and is_same(a, b)


_MODELS: dict[int, Callable[..., Any]] = {
    **{id(function): _if_symbolic(model, function) for function, model in _ON_NUMBERS.items()},
    **{id(each): _with_models(numbers.extreme(each)) for each in (min, max)},
    **{
        id(each): _with_models(each)
        for each in (map, filter, sorted, reduce, partial, itertools.groupby, itertools.starmap)
    },
    id(type): _type,
    id(operator.is_): identical,
    id(operator.is_not): lambda a, b: not identical(a, b),
    id(id): _forbidden(id, "calls `id`"),
    id(hash): _forbidden(hash, "calls `hash`"),
    id(contextlib.suppress): _forbidden(contextlib.suppress, "suppresses exceptions"),
}


def callee(function: Any) -> Any:
    if Path.current is None:
        return function
    Path.current.step()
    if type(function) is BuiltinMethodType and function.__name__ == "get":
        return partial(_get, function) if isinstance(function.__self__, dict) else function
    return _MODELS.get(id(function), function)


def _get(method: Any, key: Any, default: Any = None) -> Any:
    if type(key) is not Number:
        return method(key, default)
    return method(found[0]) if (found := among(key, method.__self__)) else default


def within(item: Any, container: Any) -> bool:
    if type(item) is SomeOp and isinstance(container, (*_TABLES, tuple, list)):
        if not any(type(each) is SomeOp for each in container):
            return bool(item.node.real.is_among(container))
    elif type(item) is Number and isinstance(container, _TABLES):
        return bool(among(item, container))
    return item in container


def chained(value: Any) -> Any:
    return running().escape("chains `is` or `in` with another comparison") if Path.current else value


def caught() -> None:
    """Only a stand-in can cause these where a real value would not."""
    if Path.current and isinstance(sys.exc_info()[1], TypeError | RecursionError):
        running().escape("catches an exception that a symbolic value may have caused")


def looping() -> None:
    if Path.current:
        Path.current.step()


def stateful() -> None:
    if Path.current:
        running().escape("uses a global variable that changes")


class _Exactly:
    def __init__(self, value: bool | None) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        return identical(other, self._value)


def provide(**more: Callable[..., Any]) -> None:
    own = {each.__name__: each for each in (callee, identical, within, chained, caught, looping, stateful)}
    exactly = SimpleNamespace(true=_Exactly(True), false=_Exactly(False), none=_Exactly(None))
    for name, hook in {**own, **more, "exactly": exactly}.items():
        setattr(builtins, hook_name(name), hook)


class _NoSharing(dict[Any, Any]):
    """Nodes are compared by what they hold, so none need be shared."""

    def get(self, key: Any, default: Any = None) -> Any:
        return default

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


def _hash(node: UOp) -> int:
    """All nodes collide, so that a table has to ask whether two are the same."""
    if Path.current:
        Path.current.has_hashed = True
    return 0


def _equals(node: UOp, other: Any) -> Any:
    if not isinstance(other, _node_classes[0]):
        return NotImplemented
    return is_same(node, other) if Path.current else node is other


def adapt(library: Library) -> tuple[type, Callable[[UOp], Any]]:
    """Gives the class of made-up operands, and the checkout's own transfer function."""
    node_class = library.UOp
    _node_classes[:] = [node_class]
    descriptor = vars(node_class)[BOUNDS]
    transfer = getattr(descriptor, "func", None) or getattr(descriptor, "fxn", None) or descriptor.fget

    def computed(node: UOp) -> Any:
        name = "" if type(node.op) is SomeOp else library.names[node.op]
        if name == "CONST":
            return transfer(node)
        has_operands = not (isinstance(node, Operand) and node.is_open)
        if name in _OVERFLOWING and has_operands and library.types.get(node.dtype, BOOL).wraps:
            low, high = transfer(node)
            graph().bounds.append((node, term(low), term(high)))
            return low, high
        return graph().fresh_bounds(node)

    def bounds(node: UOp) -> Any:
        node = real(node)
        if BOUNDS not in node.__dict__:
            node.__dict__[BOUNDS] = computed(node)
        return node.__dict__[BOUNDS]

    type(node_class).ucache = _NoSharing()
    node_class.__hash__, node_class.__eq__, node_class.__del__ = _hash, _equals, lambda node: None
    setattr(node_class, BOUNDS, property(bounds))
    for name, value in {"_shape": (), "_device": None, "axis": None}.items():
        setattr(node_class, name, value)
    _adapt_numbers(library)
    _adapt_settings(sys.modules["tinygrad.helpers"])
    return type(node_class)("Operand", (Operand, node_class), {}), transfer


def _adapt_settings(helpers: Any) -> None:
    """A rule is run under the default settings alone, so it must not ask for one."""

    def read(setting: Any) -> Any:
        if Path.current and setting.key not in _HARMLESS_SETTINGS:
            running().escape(f"reads the setting {setting.key}")
        return vars(setting)["value"]

    helpers.ContextVar.value = property(read, lambda setting, value: vars(setting).update(value=value))
    for function in (helpers.getenv, os.getenv):
        _MODELS[id(function)] = _forbidden(function, "reads a setting from the environment")


def _adapt_numbers(library: Library) -> None:
    truncate = library.dtype_module.truncate
    for dtype, function in truncate.items():
        if dtype in library.types:
            truncate[dtype] = _if_symbolic(as_type(library.types[dtype]), function)
    if constant := getattr(library.dtype_module, "ConstFloat", None):
        Number.constant_class = constant
        _MODELS[id(constant)] = _if_symbolic(lambda value: Number(term(value), is_constant=True), constant)
