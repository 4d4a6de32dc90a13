"""Integer division and remainder, in each rounding."""

from collections.abc import Callable

from ..ir.expr import TRUE, Expr, any_of, apply, literal
from .operator import Operator, by_kind

Quotient = Callable[[int, int], int]


def _domain(e: Expr) -> Expr:
    a, b = e.args
    if b.op == "lit" and b.value not in (0, -1):
        return TRUE
    nonzero = apply("ne", b, literal(0, e.type))
    if e.type.kind != "i":
        return nonzero
    fits = any_of((apply("ne", a, literal(e.type.lowest, e.type)), apply("ne", b, literal(-1, e.type))))
    return apply("and", nonzero, fits)


def _partial(function: Quotient, templates: dict[str, str]) -> Operator:
    def concrete(e: Expr, a: int, b: int) -> int | None:
        if b == 0 or (b == -1 and e.type.kind == "i" and a == e.type.lowest):
            return None
        return function(a, b)

    return Operator(concrete, by_kind(**templates), _domain)


def _total(function: Quotient, templates: dict[str, str]) -> Operator:
    guarded = {kind: f"(ite (= {{1}} {{zero}}) {{zero}} {text})" for kind, text in templates.items()}
    return Operator(lambda e, a, b: function(a, b) if b else 0, by_kind(**guarded))


def _truncated(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _euclidean(a: int, b: int) -> int:
    return a // b if b > 0 else -(a // -b)


def _remainder(quotient: Quotient) -> Quotient:
    return lambda a, b: a - b * quotient(a, b)


# SMT-LIB's `div` and `mod` are Euclidean; `bvsdiv` and `bvsrem` truncate; `bvsmod` floors.
_Q, _R = "(bvsdiv {0} {1})", "(bvsrem {0} {1})"
_UDIV, _UREM = "(bvudiv {0} {1})", "(bvurem {0} {1})"
_UP, _DOWN = f"(bvadd {_Q} {{one}})", f"(bvsub {_Q} {{one}})"
_INEXACT = f"(distinct {_R} {{zero}})"
_NEGATIVE_DIVISOR = "(bvslt {1} {zero})"
_SAME_SIGN = f"(= (bvslt {{0}} {{zero}}) {_NEGATIVE_DIVISOR})"
_EUCDIV = {
    "int": "(div {0} {1})",
    "i": f"(ite (bvslt {_R} {{zero}}) (ite {_NEGATIVE_DIVISOR} {_UP} {_DOWN}) {_Q})",
    "u": _UDIV,
}
_EUCMOD = {
    "int": "(mod {0} {1})",
    "i": f"(ite (bvslt {_R} {{zero}}) (ite {_NEGATIVE_DIVISOR} (bvsub {_R} {{1}}) (bvadd {_R} {{1}})) {_R})",
    "u": _UREM,
}

OPERATORS = {
    "floordiv": _partial(
        lambda a, b: a // b,
        {
            "int": "(ite (> {1} 0) (div {0} {1}) (div (- {0}) (- {1})))",
            "i": f"(ite (and {_INEXACT} (not {_SAME_SIGN})) {_DOWN} {_Q})",
            "u": _UDIV,
        },
    ),
    "floormod": _partial(
        lambda a, b: a % b,
        {
            "int": "(ite (> {1} 0) (mod {0} {1}) (- (mod (- {0}) (- {1}))))",
            "i": "(bvsmod {0} {1})",
            "u": _UREM,
        },
    ),
    "truncdiv": _partial(
        _truncated, {"int": "(ite (>= {0} 0) (div {0} {1}) (- (div (- {0}) {1})))", "i": _Q, "u": _UDIV}
    ),
    "truncmod": _partial(
        _remainder(_truncated),
        {"int": "(ite (>= {0} 0) (mod {0} {1}) (- (mod (- {0}) {1})))", "i": _R, "u": _UREM},
    ),
    "ceildiv": _partial(
        lambda a, b: -(-a // b),
        {
            "int": "(- (ite (> {1} 0) (div (- {0}) {1}) (div {0} (- {1}))))",
            "i": f"(ite (and {_INEXACT} {_SAME_SIGN}) {_UP} {_Q})",
            "u": f"(ite (= {_UREM} {{zero}}) {_UDIV} (bvadd {_UDIV} {{one}}))",
        },
    ),
    "eucdiv": _partial(_euclidean, _EUCDIV),
    "eucmod": _partial(_remainder(_euclidean), _EUCMOD),
    # Euclidean, with 0 for a zero divisor and a quotient that wraps: Halide's division.
    "totaldiv": _total(_euclidean, _EUCDIV),
    "totalmod": _total(_remainder(_euclidean), _EUCMOD),
}

REMAINDERS = frozenset({"floormod", "truncmod", "eucmod", "totalmod"})
