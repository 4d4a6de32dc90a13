"""Spells an expression as the Python that builds it in tinygrad."""

import math
from collections.abc import Callable

from ...ir.expr import Expr, nodes, rebuilder
from ...ir.printer import show
from ...ir.rule import Unsupported
from ...ir.types import BOOL, INT, Type
from ...replay.export.text import identifier, written
from ...replay.trials.plain import plain
from ...replay.trials.trial import Trial
from .operators import BITS, DIVISIONS, SHIFTS, TYPES, truncated

# A trial may ask that `x - 48` be `x + -48` at an unsigned type too, as tinygrad's own `-` makes it.
NEGATIVE = "negative-constants"
# And that a choice of the larger of two floats be `MAX`.
MAXIMUM = "maximum"
IMPORTS = "from tinygrad.dtype import dtypes\nfrom tinygrad.uop.ops import Ops, UOp"

_NAMES = {type: name for name, type in TYPES.items()}
_OPERATIONS = {op: name for name, op in (BITS | DIVISIONS | SHIFTS).items()}
_OPERATIONS |= {"add": "ADD", "mul": "MUL", "and": "AND", "or": "OR", "lt": "CMPLT", "ne": "CMPNE"}
_FORMS = {"sub": "({0} - {1})", "neg": "(-{0})", "not": "{0}.logical_not()", "select": "{0}.where({1}, {2})"}
_FORMS |= {"gt": "({0} > {1})", "le": "({0} <= {1})", "ge": "({0} >= {1})", "eq": "{0}.eq({1})"}
_ON_INTEGERS = {"max": "{0}.maximum({1})", "min": "{0}.minimum({1})"}


def dtype(type: Type) -> str:
    if type not in _NAMES:
        raise Unsupported(f"a value of type {type}")
    return f"dtypes.{_NAMES[type]}"


def in_tinygrad_words(trial: Trial) -> Trial:
    """Raises Unsupported."""
    trial = plain(trial, ("floor", "trunc"))
    building(trial)
    return trial


def number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def variable(v: Expr, trial: Trial) -> str:
    type = dtype(v.type)
    low, high = trial.ranges.get(v.value, (f"{type}.min", f"{type}.max"))
    return f'UOp.variable("{identifier(v)}", {low}, {high}, {type}, param=True)'


def building(trial: Trial) -> list[str]:
    """Statements that leave the node in `expr`. Each variable must be there already."""
    for v in trial.variables:
        dtype(v.type)
    parts, root = written(trial.expr, lambda e, text: _spelled(e, text, trial.options))
    return [*(f"{name} = {text}" for name, text in parts.items()), f"expr = {root}"]


def _constant(value: float, type: Type, options: tuple[str, ...]) -> str:
    is_negated = NEGATIVE in options and type.kind == "u"
    return (
        f"UOp.const({number(Type('i', type.bits).wrap(int(value)) if is_negated else value)}, {dtype(type)})"
    )


def _spelled(e: Expr, text: Callable[[Expr], str], options: tuple[str, ...]) -> str:
    type, args = dtype(e.type), e.args
    match e.op:
        case "lit":
            return _constant(e.value, e.type, options)
        case "cast" if args[0].op == "lit" and args[0].type == INT and e.type.wraps:
            # A constant need not fit its type.
            return _constant(args[0].value, e.type, ())
        case "cast":
            return f"{text(args[0])}.cast({type})"
        case "bits_float" | "float_bits":
            return f"{text(args[0])}.bitcast({type})"
        case "require":
            return text(args[1])
        case "div":
            inverse = f"{text(args[1])}.reciprocal()"
            return inverse if args[0].op == "lit" and args[0].value == 1 else f"({text(args[0])} * {inverse})"
        case "select" if args[1].op == "floor" and _is_truncation(e):
            return f"{text(args[1].args[0])}.trunc()"
        case "select" if MAXIMUM in options and is_maximum(e):
            return f"{text(args[2])}.maximum({text(args[1])})"
    if e.op in _OPERATIONS:
        return f"{text(args[0])}.alu(Ops.{_OPERATIONS[e.op]}, {text(args[1])})"
    forms = _FORMS | _ON_INTEGERS if e.type.is_integer or e.type == BOOL else _FORMS
    if e.op not in forms:
        raise Unsupported(f"`{show(e)}`")
    return forms[e.op].format(*map(text, args))


def _is_truncation(e: Expr) -> bool:
    any_float = Expr("var", e.type, (), "")
    return e is rebuilder(lambda part: part, {any_float: e.args[1].args[0]})(truncated(any_float))


def is_maximum(e: Expr) -> bool:
    return e.op == "select" and e.args[0].op == "lt" and e.args[0].args == e.args[:0:-1]


def helpful_options(trial: Trial) -> list[str]:
    """Those that would change what is built."""
    parts = nodes(trial.expr)
    is_large = any(e.op == "lit" and e.type.kind == "u" and 2 * e.value > e.type.highest for e in parts)
    return [NEGATIVE] * is_large + [MAXIMUM] * any(map(is_maximum, parts))
