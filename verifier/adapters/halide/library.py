"""What the calls of Halide's simplifier mean: visits of operands, what is known of them, and checks."""

from collections.abc import Callable
from functools import partial

from ...ir.expr import FALSE, TRUE, Expr, apply, literal, negation
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import VOID, Call, Fit, Remark
from ...readers.cpp.logic import both, choose, either
from ...readers.cpp.scalars import I32, I64, OPERATOR_OF
from ...readers.cpp.syntax import Function, Node, TypeName
from ...readers.cpp.values import Ambient, Cell, CType, Location, Pointer, Struct, Value, unknown
from ...readers.patterns.facts import SCOPED_FACT
from ...readers.patterns.rewriting import UNDEFINED
from ...readers.patterns.trees import ROOT_TYPE, TREE, as_written, form, is_type, node, test
from .matching import REWRITER, HalidePatterns

REMARKS = dict.fromkeys(("internal_assert", "user_assert"), Remark.ASSERTS)
REMARKS |= dict.fromkeys(("internal_error", "user_error"), Remark.STOPS)
REMARKS |= dict.fromkeys(("halide_abort_if_false", "debug", "user_warning"), Remark.LOGS)
_INFO, _BOUNDS, _ALIGNMENT = CType("ExprInfo"), Type("bounds"), Type("alignment")
_ANALYSED = {"ConstantInterval": _BOUNDS, "ModulusRemainder": _ALIGNMENT}
_ENDS = ("min", "max", "min_defined", "max_defined")
_VISITS = frozenset({"mutate", "dispatch"})
_LEARNS = {"scoped_truth": True, "scoped_falsehood": False}
_INFINITIES = {"pos_inf": "highest", "neg_inf": "lowest"}


class HalideLibrary(HalidePatterns):
    FACTS = frozenset({"truths", "falsehoods", "bounds_and_alignment_info"})

    def owns(self, type: TypeName) -> bool:
        return type.name in (_INFO.name, *_ANALYSED, "ScopedFact") or super().owns(type)

    def remark(self, name: str, at: Node) -> tuple[Remark, str] | None:
        return (REMARKS[name], "") if name in REMARKS else None

    def why_it_rewrites_nothing(self) -> str:
        words = {token.text for token in self.entry.span.tokens}
        return (
            "it never reads the result of its rules" if "rewriter" in words and "result" not in words else ""
        )

    def finds_node_in_parameter(self, is_alone: bool) -> bool:
        """A function that stands alone rewrites the subject of its rewriter."""
        return not is_alone

    def extra_argument(self, type: CType, parameter: Node) -> Value:
        if type.name == _INFO.name and type.pointers == 1:
            return Pointer(
                Location(Cell("info", _INFO, unknown(parameter)), (), _INFO), self.flag(parameter.text)
            )
        return super().extra_argument(type, parameter)

    def undeclared(self, name: TypeName, at: Node) -> Value:
        if name.parts in (("a",), ("b",)) and (operand := self.part(self.root, name.name)):
            # An excerpt of a visitor may leave out the lines that visit the operands.
            return Expr("simplified", TREE, (operand, TRUE), (name.name,))
        return self.flag(name.name) if name.name == "no_float_simplify" else super().undeclared(name, at)

    def _info(self, e: Expr, at: Node) -> Struct:
        """Older versions keep the ends in it, and newer ones in its `bounds`."""
        bounds = node("bounds", e, type=_BOUNDS)
        ends = {name: self.member(bounds, name, at) for name in _ENDS}
        return Struct(_INFO, {"bounds": bounds, "alignment": node("alignment", e, type=_ALIGNMENT), **ends})

    def construct(self, type: CType, values: list[Value], at: Node, name: str) -> Value:
        if type.pointers or type.name not in (_INFO.name, *_ANALYSED):
            return super().construct(type, values, at, name)
        if not values:
            return (
                self._info(UNDEFINED, at)
                if type.name == _INFO.name
                else node("nothing", UNDEFINED, type=_ANALYSED[type.name])
            )
        return (len(values) == 1 and self.convert(type, values[0], at)) or unknown(at, *values)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        if isinstance(value, Expr) and not type.pointers and value.type == _ANALYSED.get(type.name):
            return value
        is_fact = isinstance(value, Expr) and value.type == SCOPED_FACT and not type.scalar
        return value if is_fact else super().convert(type, value, at)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, Expr) and value.type in _ANALYSED.values():
            return Fit.EXACT if value.type == _ANALYSED.get(type.name) else Fit.NONE
        return super().fit(type, value)

    def member(self, owner: Value, name: str, at: Node) -> Value:
        if not (isinstance(owner, Expr) and owner.type in _ANALYSED.values()) or owner.op == "unknown":
            return super().member(owner, name, at)
        if owner.op == "either":
            return self.executor.flow.split(owner, lambda arm: self.member(arm, name, at))
        (subject,) = owner.args
        if name in ("modulus", "remainder") and owner.type == _ALIGNMENT:
            if subject is UNDEFINED:
                return literal(name == "modulus", I64)
            return node("analysis", "coeff" if name == "modulus" else "base", subject, type=I64)
        if name not in _ENDS or owner.type != _BOUNDS:
            return None
        if subject is UNDEFINED:
            return FALSE if name.endswith("defined") else literal(0, I64)
        flag = self.flag(f"{name[:3]}_defined", subject)
        is_defined = as_written(flag, both(negation(test("is", "f bf", self.type_of(subject))), flag))
        if name.endswith("defined"):
            return is_defined
        return choose(
            is_defined,
            node("analysis", name, subject, type=I64),
            self.flag(f"undefined {name}", subject, type=I64),
        )

    def operator(self, symbol: str, values: list[Value], at: Node) -> Value:
        if not any(isinstance(value, Expr) and value.type == _BOUNDS for value in values):
            return super().operator(symbol, values, at)
        if symbol not in ("<", "<=", ">", ">="):
            return None
        answer = self._for_subjects(values, lambda a, b: self.proves(node(OPERATOR_OF[symbol], a, b)))
        if answer:
            self.stand_in(f"ConstantInterval operator{symbol}", answer)
        return answer

    def _for_subjects(self, values: list[Value], ask: Callable[..., Expr]) -> Value:
        """Asks of the values that some bounds are of. Nothing is known where they are of none."""
        for position, value in enumerate(values):
            if isinstance(value, Expr) and value.op == "either":
                return self.executor.split_operands(
                    values, position, lambda arms: self._for_subjects(arms, ask)
                )
        if not all(
            scalars.is_scalar(v) or (isinstance(v, Expr) and v.type == _BOUNDS and v.op != "unknown")
            for v in values
        ):
            return None
        if any(value.type == _BOUNDS and value.args[0] is UNDEFINED for value in values):
            return FALSE
        return ask(*[node("number", value.args[0]) if value.type == _BOUNDS else value for value in values])

    def intercept(self, call: Call) -> Value:
        owner, name, values, at = call.owner, call.name, call.values, call.node
        if name.startswith("learn_"):
            self.assume_anything(at)
            return VOID
        if isinstance(owner, Struct):
            return self.rewrite(call) if owner.type is REWRITER and name == "operator()" else None
        tree = (
            self.as_expression(values[0], at)
            if values and (owner is None or isinstance(owner, Ambient))
            else None
        )
        if not tree:
            return None
        if name in _VISITS and not (tree.op == "unknown" and self._is_statement(call.operands[0])):
            return self._visited(tree, call)
        if name == "visit" and call.qualifier and call.qualifier[-1] != self.entry.scope[-1]:
            return self.with_operands_simplified(tree)
        if name in _LEARNS:
            return self.assume(tree if _LEARNS[name] else node("not", tree))
        return None

    def _is_statement(self, operand: Value) -> bool:
        return isinstance(operand, Location) and operand.type.name == "Stmt"

    def _visited(self, tree: Expr, call: Call) -> Expr:
        result, executor = self.simplified(tree), self.executor
        for info in call.values[1:]:
            if isinstance(info, Pointer) and info.target:
                tell = partial(executor.write, info.target, self._info(result, call.node), call.node)
                executor.flow.branch(info.present, tell, lambda: None)
            elif not isinstance(info, Pointer):
                executor.forget_reachable([info], call.node)
        return result

    def called(self, function: Function, call: Call, result: Value) -> Value:
        result = super().called(function, call, result)
        usual = (
            self._usual(function.name, call.values[0])
            if len(call.values) == 1 and is_type(call.values[0])
            else None
        )
        return (
            as_written(usual, result)
            if usual and scalars.is_scalar(result) and result.type == BOOL and result.op != "lit"
            else result
        )

    def _usual(self, guard: str, type: Expr) -> Expr | None:
        is_wide = both(apply("ge", node("bits", type, type=I32), literal(32, I32)), test("is", "i", type))
        return {
            "no_overflow_int": is_wide,
            "no_overflow_scalar_int": both(is_wide, test("not", test("not", test("scalar", type)))),
            "no_overflow": either(is_wide, test("is", "f bf", type)),
        }.get(guard)

    def primitive(self, call: Call) -> Value:
        owner, name, values, _at = call.owner, call.name, call.values, call.node
        if isinstance(owner, Expr):
            return self._about_bounds(call) if owner.type == _BOUNDS else self._method(call)
        if owner is not None and not isinstance(owner, Ambient):
            return None
        if (found := self.on_patterns(call)) is not None:
            return found
        tree = self.tree(values[0]) if values else None
        if name in _INFINITIES and not values:
            # No value lies beyond it, which is all that a rule may use.
            self.stand_in(f"Interval::{name}")
            return node("host", node("limit", _INFINITIES[name], ROOT_TYPE))
        if name == "simplify" and tree and len(values) == 1:
            return self.equal_to(tree, None)
        if name == "can_prove" and tree and len(values) == 1:
            self.stand_in(name, answer := self.proves(tree))
            return answer
        if name == "constant_integer_bounds" and tree and len(values) == 1:
            return node("bounds", tree, type=_BOUNDS)
        return self.builder(call)

    def _method(self, call: Call) -> Value:
        owner, values = call.owner, call.values
        if (
            is_type(owner)
            and call.name == "can_represent"
            and isinstance(values[0], Expr)
            and values[0].type == _BOUNDS
        ):
            return self._for_subjects(
                values, lambda number: self.proves(node("holds", owner, number.args[0]))
            )
        return self.method(call)

    def _about_bounds(self, call: Call) -> Value:
        bounds, at = call.owner, call.node
        low, high, has_low, has_high = (self.member(bounds, name, at) for name in _ENDS)
        if low is None:
            return None
        match form(call.name, call.values):
            case ("contains", number) if scalars.is_scalar(number):
                excluded = self._for_subjects([bounds, number], lambda a, b: self.proves(node("ne", a, b)))
                return excluded and negation(excluded)
            case ("is_bounded",):
                return both(has_low, has_high)
            case ("is_single_point", *point) if all(map(scalars.is_scalar, point)):
                equal = (scalars.binary("==", low, other) or FALSE for other in (high, *point))
                found = both(has_low, has_high)
                for each in equal:
                    found = both(found, each)
                return found
        return None
