"""Writes an expression so that reading it back gives the same types and values."""

from ..ir.expr import COMPARISONS, Expr, apply, bottom_up, call, literal, rebuilder
from ..ir.printer import show, shown_operands
from ..ir.rule import Unsupported
from ..ir.source import InputError
from ..ir.types import BOOL, INT, Type
from ..semantics import derived
from ..semantics.evaluate import lanes_of
from .terms import BUILT_IN_CALLS, folded, is_literal, value_at, with_operands

MAX_LENGTH = 10**6
# What a literal is where its context asks for nothing.
_DEFAULT_TYPES = (INT, BOOL, Type("f", 64))
# These do not hand the type of their context on to their operands.
_CLOSED = frozenset({"var", "call", "lane", "slice", "reduce", "transpose", *COMPARISONS})


def full_text(root: Expr, typed: bool = False) -> str:
    """A literal gets a cast where nothing else gives its type. With `typed`, so does a result of literals."""
    marked: dict[Expr, Expr] = {}
    untyped: set[Expr] = set()

    def mark(e: Expr) -> Expr:
        if e not in marked:
            operands = [mark(arg) for arg in shown_operands(e)]
            shared = range(e.op in ("select", "require"), len(operands))
            closed = e.op in _CLOSED or e.op.startswith("cast")
            all_untyped = all(operands[k] in untyped for k in shared)
            if e.op == "call" or (all_untyped and closed) or (e.op == "neg" and e.args[0].op == "lit"):
                operands = [_pinned(arg) if arg in untyped else arg for arg in operands]
            elif e.op in ("lane", "slice") and operands[0] in untyped:
                operands[0] = _pinned(operands[0])
            if (e.value if e.op == "call" else e.op) in ("lane", "slice", "shuffle"):
                positions = slice(1, 2 if e.op == "slice" else None)
                operands[positions] = [_position(k, operands[0]) for k in operands[positions]]
            marked[e] = with_operands(e, operands)
            if not closed and all(operands[k] in untyped for k in shared):
                untyped.add(marked[e])
        return marked[e]

    result = mark(root)
    text = show(_pinned(result) if typed and result in untyped else result, MAX_LENGTH)
    if len(text) > MAX_LENGTH:
        raise InputError(f"the expression is longer than the limit of {MAX_LENGTH} characters")
    return text


def _position(index: Expr, vector: Expr) -> Expr:
    """A lane outside the vector is undefined, but as a literal it is an error."""
    outside = index.op == "lit" and not 0 <= index.value < vector.type.lane_count.factor
    return apply("add", index, literal(0)) if outside else index


def _pinned(e: Expr) -> Expr:
    """An expression of literals, with a cast on the last of them."""
    if e.type.element in _DEFAULT_TYPES:
        return e
    return Expr("cast", e.type, (e,)) if e.op == "lit" else e.with_args((*e.args[:-1], _pinned(e.args[-1])))


def same_form(a: Expr, b: Expr) -> bool:
    """Whether they differ at most in how their literals are written, as `cast(u8, 3)` and `3` do."""
    plain = rebuilder(lambda e: folded(e) if e.op in ("cast", "concat") else e, {})
    return plain(a) is plain(b)


def in_the_language(root: Expr) -> Expr:
    """`root` with only the built-in functions of the rule language. Raises Unsupported."""

    def is_foreign(e: Expr) -> bool:
        return e.op == "call" and not _is_built_in(e)

    def spell(e: Expr, operands: list[Expr]) -> Expr:
        return operands[0] if is_foreign(e) else _spelled(with_operands(e, operands))

    return bottom_up(root, spell, lambda e: e.args[:1] if is_foreign(e) else shown_operands(e))


def _is_built_in(e: Expr) -> bool:
    """Front ends also use these names for calls of their own, whose operands differ."""
    if e.value == "interleave":
        return e.args[0] is derived.interleave(e.args[1:])
    return e.value in BUILT_IN_CALLS


def _lanes(vector: Expr) -> list[Expr]:
    if not vector.type.lanes:
        return [vector]
    return [derived.lane(vector, literal(k)) for k in range(vector.type.lanes.factor)]


def _total_division(e: Expr) -> Expr:
    """Halide's division gives 0 for a zero divisor, and wraps."""
    (a, b), op = e.args, e.op.replace("total", "euc")
    zero, one = literal(0, e.type), literal(1, e.type)
    special = [(0, zero), *([(-1, apply("neg", a) if op == "eucdiv" else zero)] * (e.type.kind == "i"))]
    if is_literal(b):
        special = [(n, value) for n, value in special if n in lanes_of(value_at(b, {}))]
    divisor = b
    for n, _ in special:
        divisor = apply("select", apply("eq", b, literal(n, e.type)), one, divisor)
    result = apply(op, a, divisor)
    for n, value in special:
        result = apply("select", apply("eq", b, literal(n, e.type)), value, result)
    return result


def _spelled(e: Expr) -> Expr:
    if e.type.kind == "real" or e.op == "same" or (e.op == "pow2" and not e.type.wraps):
        raise Unsupported(f"the rule language has no words for `{show(e)}`")
    if e.op in ("totaldiv", "totalmod"):
        return _total_division(e)
    if e.op == "pow2" and e.type.wraps:
        return apply("shl", literal(1, e.type), e.args[0])
    if e.op in ("float_bits", "bits_float"):
        return call("bitcast", e, e.args[0])
    if e.op == "concat" and len({part.type for part in e.args}) > 1:
        return derived.concat([lane for part in e.args for lane in _lanes(part)])
    if e.op == "concat" and len(e.args) == 1 and e.args[0].type.lanes:
        return e.args[0]
    if e.op == "transpose":
        joined, columns = e.args[0], e.value.factor
        if joined.op == "concat" and all(part.type.lanes == e.value for part in joined.args):
            return call("interleave", e, *joined.args)
        positions = range(e.type.lane_count.factor)
        return call(
            "shuffle", e, joined, *(literal(k) for c in range(columns) for k in positions[c::columns])
        )
    return e
