"""What the calls of Halide's simplifier mean: visits of operands, what is known of them, and checks."""

from functools import partial

from ...ir.expr import TRUE, Expr, apply, literal
from ...ir.types import BOOL, Type
from ...readers.cpp import scalars
from ...readers.cpp.library import VOID, Call, Remark
from ...readers.cpp.logic import both, choose, either
from ...readers.cpp.scalars import I32
from ...readers.cpp.syntax import Function, Node, TypeName
from ...readers.cpp.values import Ambient, Cell, CType, Location, Pointer, Struct, Value, unknown
from ...readers.patterns.facts import SCOPED_FACT
from ...readers.patterns.rewriting import UNDEFINED
from ...readers.patterns.trees import (
    ROOT_TYPE,
    TREE,
    as_written,
    is_type,
    node,
    test,
)
from .bounds import BOUNDS, INFO, HalideBounds, is_analysed
from .matching import REWRITER

REMARKS = dict.fromkeys(("assert", "internal_assert", "user_assert"), Remark.ASSERTS)
REMARKS |= dict.fromkeys(("internal_error", "user_error"), Remark.STOPS)
REMARKS |= dict.fromkeys(("halide_abort_if_false", "debug", "user_warning"), Remark.LOGS)
_VISITS = frozenset({"mutate", "dispatch"})
_LEARNS = {"scoped_truth": True, "scoped_falsehood": False}
_FACTS = {"truths": True, "falsehoods": False}
_INFINITIES = {"pos_inf": "highest", "neg_inf": "lowest"}


class HalideLibrary(HalideBounds):
    FACTS = frozenset({"truths", "falsehoods", "bounds_and_alignment_info"})

    def owns(self, type: TypeName) -> bool:
        return type.name == "ScopedFact" or super().owns(type)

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
        if type.name == INFO.name and type.pointers == 1:
            return Pointer(
                Location(Cell("info", INFO, unknown(parameter)), (), INFO), self.flag(parameter.text)
            )
        return super().extra_argument(type, parameter)

    def name(self, name: TypeName, at: Node) -> Value:
        following = [token.text for token in at.everything[at.stop : at.stop + 2]]
        if name.name in _FACTS and following == [".", "count"]:
            return node("facts", name.name, type=Type("facts"))
        return super().name(name, at)

    def undeclared(self, name: TypeName, at: Node) -> Value:
        if name.parts in (("a",), ("b",)) and (operand := self.part(self.root, name.name)):
            # An excerpt of a visitor may leave out the lines that visit the operands.
            return Expr("simplified", TREE, (operand, TRUE), (name.name,))
        return self.flag(name.name) if name.name == "no_float_simplify" else super().undeclared(name, at)

    def convert(self, type: CType, value: Value, at: Node) -> Value:
        is_fact = isinstance(value, Expr) and value.type == SCOPED_FACT and not type.scalar
        return value if is_fact else super().convert(type, value, at)

    def intercept(self, call: Call) -> Value:
        owner, name, values, at = call.owner, call.name, call.values, call.node
        if name.startswith("learn_"):
            self.assume_anything(at)
            return VOID
        if name == "from_bits_known" and call.place:
            self.executor.forget(call.place, at)
            return VOID
        if isinstance(owner, Struct) and owner.type is INFO:
            return self.on_info(call)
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
                tell = partial(executor.write, info.target, self.info(result, call.node), call.node)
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
            return self.about_bounds(call) if is_analysed(owner) else self._method(call)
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
        if name == "constant_integer_bounds" and tree:
            self.stand_in(name)
            return node("bounds", tree, type=BOUNDS)
        if (
            name == "lossless_cast"
            and len(values) > 1
            and is_type(values[0])
            and (given := self.tree(values[1]))
        ):
            self.stand_in(name)
            return self._losslessly(values[0], given)
        if name == "lossless_negate" and tree and len(values) == 1:
            self.stand_in(name)
            return self.executor.flow.split(tree, self._negated)
        return self.on_analysed(call) if any(map(is_analysed, values)) else self.builder(call)

    def _losslessly(self, type: Expr, e: Expr) -> Expr:
        """The same number at another type, or else nothing."""
        if e.op == "either":
            found: Expr = self.executor.flow.split(e, partial(self._losslessly, type))
            return found
        if e is UNDEFINED:
            return e
        converted = node("lossless", type, e)
        return choose(self.proves(node("holds", type, converted)), self.equal_to(converted, None), UNDEFINED)

    def _negated(self, e: Expr) -> Expr:
        """Exactly the opposite number, or else nothing."""
        if e is UNDEFINED:
            return e
        type = self.type_of(e)
        is_exact = test("holds", type, node("neg", node("number", e)))
        fits = node("choice", test("is", "f bf", type), TRUE, is_exact)
        return choose(self.proves(fits), self.equal_to(node("neg", e), None), UNDEFINED)

    def _method(self, call: Call) -> Value:
        owner, values = call.owner, call.values
        if owner.op == "facts" and len(values) == 1 and (tree := self.tree(values[0])):
            self.stand_in(f"{owner.args[0].value}.count")
            fact = tree if _FACTS[owner.args[0].value] else node("not", tree)
            return self.proves(fact)
        if is_type(owner) and call.name == "can_represent" and is_analysed(values[0]):
            return self.can_represent(owner, values[0], call.node)
        return self.method(call)
