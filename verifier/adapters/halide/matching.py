"""What the patterns and the rewriter of IRMatch.h mean to the executor."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from ...ir.expr import COMPARISONS, TRUE, Expr
from ...ir.types import BOOL
from ...readers.cpp import scalars
from ...readers.cpp.library import Call, Fit
from ...readers.cpp.logic import both, choose, is_choice
from ...readers.cpp.scalars import I32, I64
from ...readers.cpp.syntax import Node, TypeName
from ...readers.cpp.values import CType, Location, Struct, Value, concrete, is_unknown, unknown
from ...readers.patterns import trees
from ...readers.patterns.rewriting import UNDEFINED
from ...readers.patterns.trees import (
    PATTERN,
    ROOT_TYPE,
    TREE,
    TYPE,
    Contents,
    Holds,
    MatchAttempt,
    Name,
    form,
    is_pattern,
    is_type,
    lanes_of,
    node,
)
from .expressions import KINDS, SHIFTS, SYMBOLS, UNARY, HalideExpressions, intrinsic, named_type

_CONSTRUCTORS = {name: name for name in ("add", "sub", "mul", "min", "max", "select", *COMPARISONS)}
_CONSTRUCTORS |= {name: name for name in ("slice", "transpose", "fold", "overflows")}
_CONSTRUCTORS |= {f"{op}_op": op for op in ("and", "or", "not")}
_CONSTRUCTORS |= {"div": "totaldiv", "mod": "totalmod", "negate": "neg"}
_ARITY = {"select": 3, "slice": 4, "not": 1, "neg": 1, "fold": 1, "overflows": 1}
_REDUCTIONS = ("h_add", "h_mul", "h_min", "h_max", "h_and", "h_or")
# No function on expressions has one of these names.
_ONLY_PATTERNS = frozenset(
    {"ramp", "broadcast", "fold", "overflows", "Overflow", "Indeterminate", *_REDUCTIONS}
)
_WILDCARDS = {"Wild": "var", "WildConst": "const"}
_USUAL_WILDCARD = re.compile(r"[xyzwuv]|c\d+")
REWRITER = CType("Rewriter")


def pattern(op: str, *parts: object) -> Expr:
    return node(op, *parts, type=PATTERN)


class HalidePatterns(HalideExpressions):
    def __init__(self, *arguments: Value) -> None:
        super().__init__(*arguments)
        # Two names for one number are one wildcard.
        self._wildcards: dict[tuple[str, int], Expr] = {}

    def owns(self, type: TypeName) -> bool:
        return type.name in (*_WILDCARDS, REWRITER.name, "Overflow") or super().owns(type)

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        if type.name == "Overflow":
            return pattern("overflow")
        if type.name in _WILDCARDS and type.arguments and (number := concrete(type.arguments[0])) is not None:
            kind = _WILDCARDS[type.name]
            taken = {each.value.text for each in self._wildcards.values()}
            name = name if name and name not in taken else f"{kind}{number}"
            return self._wildcards.setdefault((kind, number), trees.variable(kind, Name(name), PATTERN))
        return super().construct(type, values, at, name)

    def lasting(self, type: CType, declarator: Node) -> Value:
        return self.construct(type, [], declarator, declarator.text) if type.name in _WILDCARDS else None

    def undeclared(self, name: TypeName, at: Node) -> Value:
        if len(name.parts) > 1 or not _USUAL_WILDCARD.fullmatch(name.name):
            return None
        return trees.variable("const" if name.name[0] == "c" else "var", Name(name.name), PATTERN)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        is_own = is_pattern(value) or (isinstance(value, Struct) and value.type is REWRITER)
        return value if is_own and not type.scalar else super().convert(type, value, at)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if is_pattern(value):
            return Fit.EXACT if type.name in _WILDCARDS else Fit.NONE
        return super().fit(type, value)

    def stored(self, place: Location, value: Value, at: Node) -> Value:
        """A wildcard has no state that unknown code could change."""
        old = self.executor.flow.get(place.cell)
        return (
            old
            if is_pattern(old) and is_unknown(value) and not old.args
            else super().stored(place, value, at)
        )

    def may_overload_logic(self, operands: Sequence[Node]) -> bool:
        return operands[-1].kind == "name"

    def operator(self, symbol: str, values: list[Value], at: Node) -> Value:
        if not any(map(is_pattern, values)):
            return self.on_expressions(symbol, values, at)
        op = UNARY.get(symbol) if len(values) == 1 else SYMBOLS.get(symbol)
        if not op or not (parts := self._operands(values, at)):
            return None
        return pattern("intrinsic", SHIFTS[op], *parts) if op in SHIFTS else Expr(op, PATTERN, tuple(parts))

    def _operands(self, values: Sequence[Value], at: Node) -> list[Expr] | None:
        """A number in a pattern is an `int64_t`."""
        parts = []
        for value in values:
            if is_pattern(value):
                parts.append(value)
            elif scalars.is_scalar(value):
                is_kept = value.type in (BOOL, I32)
                parts.append(value if is_kept else self.executor.convert(CType("", I64), value, at))
            elif tree := self.as_expression(value, at):
                parts.append(tree)
            else:
                return None
        return parts

    def on_patterns(self, call: Call) -> Value:
        name, values, at = call.name, call.values, call.node
        if name == "rewriter" and len(values) in (2, 3) and is_type(values[1]):
            return self._rewriter(values[0], values[1], at)
        if not (name in _ONLY_PATTERNS or "IRMatcher" in call.qualifier or any(map(is_pattern, values))):
            return None
        match form(name, values):
            case ("Overflow" | "Indeterminate",):
                return pattern("overflow")
            case ("can_prove", condition, *_) if is_pattern(condition):
                context = self.context
                return pattern(
                    "proves",
                    condition if context is TRUE else pattern("if_then_else", context, condition, TRUE),
                )
            case ("cast" | "saturating_cast", type, value) if is_type(type) and (
                given := self._operands([value], at)
            ):
                return pattern("cast" if name == "cast" else "satcast", type, *given)
            case ("cast", value) if call.arguments and (type := named_type(call.arguments[0].name)):
                return pattern("cast", type, value)
            case ("intrin", Expr(op="built in") as which, *operands):
                return intrinsic(which.args[0].value, self._operands(operands, at) or [], PATTERN)
        parts = self._operands(values, at)
        if not parts:
            return None
        if (op := _CONSTRUCTORS.get(name)) and len(parts) == _ARITY.get(op, 2):
            return pattern(op, *parts)
        return self._vector(name, parts) or _predicate(name, parts) or intrinsic(name, parts, PATTERN)

    def _vector(self, name: str, parts: list[Expr]) -> Expr | None:
        """Halide 10 gives no lane counts: they are the node's, or those of a reduction's operand."""
        if name in _REDUCTIONS and len(parts) <= 2:
            return pattern("reduce", name[2:], *[*parts, lanes_of(ROOT_TYPE)][:2])
        needed = {"ramp": 3, "broadcast": 2}.get(name, 0)
        usual = lanes_of(self.type_of(self.root.args[1]) if self.root.op == "reduce" else ROOT_TYPE)
        return (
            pattern(name, *[*parts, usual][:needed])
            if needed and needed - 1 <= len(parts) <= needed
            else None
        )

    def _rewriter(self, given: Value, type: Expr, at: Node) -> Value:
        subject, flow = given if is_pattern(given) else self.as_expression(given, at), self.executor.flow
        if not subject:
            return None
        if subject.op == self.root.op == "reduce" and subject.args[2] is lanes_of(ROOT_TYPE):
            subject = subject.with_args((*subject.args[:2], self.root.args[2]))
        if subject.op == self.root.op == "reduce" and self._is_excerpt_for_one_operator():
            self.given[self.root.args[0]] = subject.args[0]
            self.stand_in("VectorReduce::op")
        current = flow.get(self.current)
        if not self.claims_its_results:
            flow.store[self.current] = Expr(subject.op, TREE, subject.args, subject.value)
        elif current.op == "cast" and is_choice(subject) and Contents().of(subject.args[0]) & Holds.MATCH:
            # Code above has rewritten the operand. That is one record, and the rules take any operand.
            flow.store[self.current] = changed = current.with_args((current.args[0], subject))
            self.step(current, changed, at)
            self.given[subject] = trees.variable("var", Name("value", at, True))
        return Struct(REWRITER, {"result": UNDEFINED, "subject": subject, "type": type})

    def _is_excerpt_for_one_operator(self) -> bool:
        """Apart from the IR, an excerpt may leave out the `switch` that leads to its rewriter."""
        words = [token.text for token in self.entry.span.tokens]
        has_ir = self.executor.frame.program.named("VectorReduce")
        return not has_ir and ("->", "op") not in pairwise(words)

    def rewrite(self, call: Call) -> Value:
        """One rule. Where it fires, it sets the rewriter's result."""
        executor, at, fields = self.executor, call.node, call.owner.fields
        parts = self._operands(call.values, at)
        if not parts or len(parts) not in (2, 3) or not call.place:
            return None
        lhs, rhs, *predicate = parts
        built = node("built", rhs)
        if rhs.type.bits and fields["type"] is not ROOT_TYPE:
            built = trees.as_written(built, node("made", fields["type"], rhs))
        elif self.root.op == "cast":
            built = trees.as_written(node("cast", ROOT_TYPE, rhs), built)
        first = at.first
        attempt = MatchAttempt(at, (first.source, first.offset, max(first.end, at.last.end)), result=built)
        self.attempts.append(attempt)
        is_read = lhs.op != "unknown" and not is_unknown(fields["subject"])
        fires = (
            Expr("match", BOOL, (fields["subject"], lhs), attempt) if is_read else unknown(at, lhs, type=BOOL)
        )
        fires = reduce(both, (Expr("predicate", BOOL, (each,), attempt) for each in predicate), fires)
        old = self.as_expression(executor.flow.settle(fields["result"]), at) or UNDEFINED
        executor.write(call.place.part("result"), choose(fires, built, old), at)
        return fires


def _predicate(name: str, parts: list[Expr]) -> Expr | None:
    type = node("typeof", parts[0], type=TYPE)
    match form(name, parts):
        case ("is_const", x):
            return pattern("is constant", x)
        case ("is_const", x, value):
            return pattern("proves", pattern("eq", x, value))
        case ("is_max_value" | "is_min_value", x):
            return pattern("at limit", "highest" if name == "is_max_value" else "lowest", x)
        case ("is_int" | "is_uint" | "is_float", _, *sizes) if len(sizes) <= 2:
            queries = zip(("bits", "lanes"), sizes, strict=False)
            tests = [
                pattern("eq", pattern(query, type), size) for query, size in queries if concrete(size) != 0
            ]
            return pattern("and", pattern("is", KINDS[name], type), *tests)
        case ("is_scalar", _):
            return pattern("scalar", type)
        case ("lanes_of", _):
            return pattern("lanes", type)
        case ("neg", x):
            return pattern("marked", "neg", pattern("not", x))
    return None
