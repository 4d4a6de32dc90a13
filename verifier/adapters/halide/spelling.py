"""The words of Halide's IRMatch.h."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from ...advice.spelling import (
    Code,
    Spelling,
    as_simplified,
    function,
    infix,
    joined,
    negated,
    repeats,
    whole_number,
    widths,
)
from ...ir.expr import Expr, nodes, variables
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from .reader import SIMPLIFIER

_WILDCARDS = "xyzwuv"
_DIVISIONS = {"totaldiv": "/", "totalmod": "%"}
_COMMUTATIVE = frozenset({"add", "mul", "and", "or", "min", "max", "eq", "ne"})
# The order of IRNodeType. IRMatch.h compiles a commutative node only with the later one on the left.
_STRENGTH: tuple[str, ...] = (
    "broadcast",
    "add",
    "sub",
    "totalmod",
    "mul",
    "totaldiv",
    "div",
    "min",
    "max",
    "eq",
    "ne",
)
_STRENGTH += ("lt", "le", "and", "or", "not", "select", "ramp")


class HalideSpelling(Spelling):
    COMPILER = "Halide"
    DIALECT = SIMPLIFIER
    NEAREST_DIVISION: ClassVar[dict[str, str]] = {
        f"{rounding}{part}": f"total{part}"
        for rounding in ("floor", "trunc", "euc")
        for part in ("div", "mod")
    }

    @classmethod
    def usual_names(
        cls, expressions: Sequence[str], constants: Sequence[str], counts: Sequence[str]
    ) -> dict[str, str]:
        constants = [*constants, *(count for count in counts if not count.isdigit())]
        if max(len(expressions), len(constants)) > len(_WILDCARDS):
            raise Unsupported(f"Halide has only {len(_WILDCARDS)} wildcards of each kind")
        return dict(zip(expressions, _WILDCARDS, strict=False)) | {
            c: f"c{k}" for k, c in enumerate(constants)
        }

    def is_constant(self, e: Expr) -> bool:
        counts = {name for node in nodes(self.lhs) for name in node.type.lane_count.symbols}
        return all(v.value in self.constants or v.value in counts for v in variables(e))

    def side(self, e: Expr, is_result: bool) -> Code:
        if is_result and e.args and not e.has_vectors and self.is_constant(e):
            return function("fold", self._computed(e))
        e = as_simplified(e)
        if e.op in _COMMUTATIVE and self._goes_right(*e.args):
            e = e.with_args(e.args[::-1])
        return self._node(e, [self.side(arg, is_result) for arg in e.args])

    def _goes_right(self, a: Expr, b: Expr) -> bool:
        if self.is_constant(a) != self.is_constant(b):
            return self.is_constant(a)
        first, second = (as_simplified(e).op for e in (a, b))
        return first in _STRENGTH and second in _STRENGTH[_STRENGTH.index(first) + 1 :]

    def _node(self, e: Expr, operands: list[Code]) -> Code:
        if e.op == "var":
            return self.name(e.value)
        if e.op == "lit":
            return Code(str(e.value).lower()) if e.type == BOOL else whole_number(e, 32)
        if e.op == "call" and e.value == "width" and e.args[1].type == self.lhs.type.element:
            return Code("op->type.bits()")
        if e.op == "broadcast" and e.args[0].op == "lit":
            # A literal in a pattern has the lanes of what it meets.
            return operands[0]
        if e.op in ("ramp", "broadcast"):
            return function(e.op, *operands, self._count(repeats(e)))
        if e.op == "neg":
            return (
                Code(f"-{operands[0].inside()}")
                if e.args[0].op != "neg"
                else infix("*", operands[0], Code("-1"))
            )
        return infix(_DIVISIONS[e.op], *operands) if e.op in _DIVISIONS else self.operation(e, operands)

    def _count(self, lanes: Lanes) -> Code:
        return self.name(str(lanes)) if lanes.symbols else Code(str(lanes))

    def _computed(self, condition: Expr) -> Code:
        if condition.op == "select":
            raise Unsupported("Halide cannot fold a `select`")
        operands = [] if condition.op == "call" else [self._computed(arg) for arg in condition.args]
        return self._node(condition, operands)

    def _established(self, condition: Expr) -> Code:
        return function("can_prove", self.side(condition, True), Code("this"))

    def lane_tests(self) -> list[Code]:
        # A Halide ramp or broadcast also takes vectors.
        repeated = [e.args[0] for e in nodes(self.lhs) if e.op in ("ramp", "broadcast")]
        scalars = [v for e in repeated if not e.type.lanes for v in variables(e) if not self.is_constant(v)]
        return [function("is_scalar", self.name(v.value)) for v in scalars[:1]]

    def type_test(self, v: Expr, types: Collection[Type]) -> Code:
        name, tests = self.name(v.value), []
        floats = {type for type in SIMPLIFIER.types if type.is_float}
        if set(types) | {BOOL} == set(SIMPLIFIER.types) - floats and BOOL in types:
            return negated(function("is_float", name))
        for kind, test in (("i", "is_int"), ("u", "is_uint")):
            # A bool is an unsigned integer of one bit.
            wanted = [*(widths(types, "bool") if kind == "u" else ()), *widths(types, kind)]
            if wanted == [*([1] if kind == "u" else ()), *widths(SIMPLIFIER.types, kind)]:
                tests.append(function(test, name))
            else:
                tests += [function(test, name, Code(str(bits))) for bits in wanted]
        if not floats.isdisjoint(types):
            # It cannot tell the float types apart.
            tests.append(function("is_float", name))
        return joined("||", tests)

    def rule(self, name: str, lhs: Code, rhs: Code, guard: Code | None) -> str:
        return f"// {name}\n{function('rewrite', *filter(None, (lhs, rhs, guard))).text} ||"
