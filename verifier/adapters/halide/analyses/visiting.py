"""What the executor is told while it runs a visitor for the sake of its `info`.

What form an expression has is left open. Its value is all that counts, and a result has that of the node.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, apply, literal, nodes, variable
from ....ir.types import BOOL, INT
from ....readers.analyses.domains import whole
from ....readers.cpp import scalars
from ....readers.cpp.executor import Executor
from ....readers.cpp.flow import STOP, Flow
from ....readers.cpp.library import Call, Fit
from ....readers.cpp.logic import both
from ....readers.cpp.program import Program
from ....readers.cpp.scalars import I32
from ....readers.cpp.syntax import Function, Node, TypeName
from ....readers.cpp.values import (
    NULL,
    Ambient,
    CType,
    Items,
    Location,
    Pointer,
    Value,
    constant,
    is_unknown,
    unknown,
    within,
)
from ....readers.patterns.trees import form
from ..expressions import SYMBOLS, UNARY
from .domains import Part, is_abstract, parts_of, says_nothing
from .library import Analysis, Summaries, Use
from .nodes import OPERATORS, REDUCTIONS, Operand, Shape, made
from .operators import operator_of
from .types import OpenType

ABOUT_FORM = "is about the form of an expression"
_TABLE = "bounds_and_alignment_info"
_TAGS = ("likely", "likely_if_innermost")


@dataclass(frozen=True)
class _Word:
    """An intrinsic, the table of what is known of variables, the name of the node, or a rewriter."""

    kind: str
    name: str = ""


class Told(NamedTuple):
    """That an expression lies in each part."""

    operand: Operand
    parts: list[Part]
    when: Expr = TRUE


class Visiting(Analysis):
    def __init__(self, is_sketch: bool, summaries: Summaries, shape: Shape, callee: str) -> None:
        super().__init__(is_sketch, summaries)
        self.is_visitor, self.shape, self._callee = True, shape, callee
        self.told: list[Told] = []
        # The intrinsics for which the code has looked.
        self.sought: dict[str, None] = {}
        self.info_type = CType("ExprInfo")
        # Where a visitor that is given no info leaves what it finds.
        self.result: Location | None = None
        # The visitor's own info, and the expressions of unknown value for which it has been given on.
        self.result_place: Location | None = None
        self.unread: list[tuple[Operand, Node]] = []
        # Code after which an info need not be true everywhere.
        self.changes_table: Node | None = None
        self._scope: Node | None = None
        self._flags: dict[object, Expr] = {}
        self._made = 0

    def flag(self, key: object) -> Expr:
        return self._flags.setdefault(key, variable(f"form {len(self._flags) + 1}", BOOL))

    def is_about_form(self, condition: Expr) -> bool:
        """Of a check: whether a visitor makes it, of anything but abstract values and types."""
        function, parts = self.executor.frame.function, nodes(condition)
        if not (function and function.name == "visit"):
            return False
        flags = set(self._flags.values())
        return self.fields.isdisjoint(parts) or any(
            e.op in ("unknown", "circumstance") or e in flags for e in parts
        )

    def _other(self) -> Operand:
        self._made += 1
        return Operand(name := f"other {self._made}", (variable(name, INT),))

    def is_about_others(self, condition: Expr) -> bool:
        """Whether it is about a number that is not understood, and about no abstract value."""
        parts = nodes(condition)
        return self.fields.isdisjoint(parts) and any(e.op == "unknown" for e in parts)

    def tell(self, e: Operand, when: Expr = TRUE) -> Value:
        """Any info that is true of the expression."""
        is_first = e in self.shape.operands and all(told.operand != e for told in self.told)
        info = self.fresh(self.info_type, e.name if is_first else f"info {len(self.told)}")
        self.told.append(Told(e, parts_of(info) or [], when))
        return info

    def name(self, name: TypeName, node: Node) -> Value:
        owner = name.parts[-2:-1]
        if owner == ("VectorReduce",) and name.name in REDUCTIONS:
            return literal(REDUCTIONS.index(name.name), I32)
        if owner == ("Call",) and name.name.islower() and not re.match("make|as_|get_", name.name):
            return _Word("intrinsic", name.name)
        if self.result and name.parts == ("result",):
            return self.result
        return _Word("table") if name.parts == ("scope" if self.result else _TABLE,) else None

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, Operand) and type.name != "auto":
            return Fit.EXACT if type.name == "Expr" else Fit.NONE
        return super().fit(type, value)

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        if type.name == "Expr" and not type.pointers:
            if isinstance(value, Pointer) and value.target:
                value = self.executor.read(value.target)
            return value if isinstance(value, Operand) else unknown(node)
        return super().convert(type, value, node)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        if owner == _Word("rewriter") and name == "result":
            return Operand("result", (variable("result", INT),))
        if not isinstance(owner, Operand):
            return None
        if name == "type":
            return owner.type
        if owner != self.shape.root:
            return None
        return _Word("name") if name == "name" else self.shape.members.get(name)

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        match form(symbol, values):
            case ("->", Operand() as owner):
                return owner
        if found := made(SYMBOLS.get(symbol, "") if len(values) == 2 else UNARY.get(symbol, ""), values):
            return found
        is_about_form = any(isinstance(value, Operand | _Word) for value in values)
        return unknown(node) if is_about_form else super().operator(symbol, values, node)

    def rewrites(self, key: Node, result: Value) -> Expr:
        """Whether a rule fires. Its record proves that the result is right."""
        is_truth = scalars.is_scalar(result) and result.op == "lit" and result.type == BOOL
        gives = apply("eq", variable("result", INT), literal(int(result.value))) if is_truth else TRUE
        return both(self.flag(key), gives)

    def repeat(self, once: Callable[[], None], node: Node) -> None:
        """A visitor's own loops are over expressions, and what they change need not be known."""
        function = self.executor.frame.function
        if not (function and function.name == "visit"):
            super().repeat(once, node)

    def intercept(self, call: Call) -> Value:
        owner, name = call.owner, call.name
        is_free = owner is None or isinstance(owner, Ambient)
        if name in ("scoped_truth", "scoped_falsehood"):
            self._scope = call.node
        match (owner, *form(name, call.values)):
            case (None | Ambient(), "mutate", e, Pointer() as place):
                return self._visited(e if isinstance(e, Operand) else self._other(), place, call.node)
            case (None, "analyze", Operand() as e) if self.result:
                found = self.tell(e)
                # At first it holds anything, and a write would make the order of two visits matter.
                if self.executor.flow.get(self.result.cell) is not self.result.cell.initial:
                    self.executor.write(self.result, found, call.node)
                return found
            case (None, "make_const", _, number, Pointer() as place) if self._is_open(number):
                return self._visited(self._other(), place, call.node)
            case (None, "make_const", OpenType() as type, number) if _is_integer(
                number
            ) and not self._is_open(number):
                return Operand("constant", (type.wrapped(whole(number)),), type)
            case (None, "make", *parts) if call.qualifier and (
                new := made(OPERATORS.get(call.qualifier[-1], ""), parts)
            ):
                return new
            case (None, "rewriter", *_):
                return _Word("rewriter")
            case (None, "as_tag", Pointer()) if (
                self.convert(CType("Expr"), call.values[0], call.node) == self.shape.root
            ):
                return (
                    call.values[0]
                    if self._calls(Items(CType(""), tuple(_Word("intrinsic", t) for t in _TAGS)))
                    else NULL
                )
            case (Operand() as e, "is_intrinsic", which) if e == self.shape.root:
                return literal(self._calls(which), BOOL)
            case (Operand(_, _, OpenType() as type), "type"):
                return type
            case (Operand() as e, "same_as", Operand() as other):
                return both(self.flag((e, other)), apply("eq", e.value, other.value))
            case (_Word("table"), "find" | "get" | "contains", key):
                return self._looked_up(call, key)
            case (_Word("table"), *_):
                self.changes_table = self.changes_table or call.node
        if (found := super().intercept(call)) is not None:
            return found
        if isinstance(owner, Operand | OpenType | _Word) or (is_free and self._is_on_expressions(call)):
            return self._on_expressions(call)
        return None

    def _is_open(self, number: Value) -> bool:
        return not scalars.is_scalar(number) or self.is_about_others(number)

    def _calls(self, which: Value) -> bool:
        listed = which.items if isinstance(which, Items) else (which,)
        names = [each.name for each in listed if isinstance(each, _Word)]
        self.sought |= dict.fromkeys(names)
        return self._callee in names

    def _looked_up(self, call: Call, key: Value) -> Value:
        self.assumes["variables: what the simplifier has noted of each is true"] = None
        if call.name == "contains":
            return self.flag(call.node)
        info = self.tell(self.shape.root if key == _Word("name") else self._other())
        return info if call.name == "get" else Pointer(constant(info, info.type), self.flag(call.node))

    def _visited(self, e: Operand, place: Pointer, node: Node) -> Operand:
        """A visitor may leave alone an info that it takes to be true already."""
        if place.target:
            self.changes_table = self.changes_table or self._scope
            flow = self.executor.flow
            is_replaced = e in self.shape.operands and self._is_unused(place.target)
            writes = place.present if is_replaced else both(place.present, self.flag(node))
            if e.type is None and place.target == self.result_place:
                self.unread.append((e, node))
            info = self.tell(e, TRUE if e in self.shape.operands else self.here())
            flow.branch(writes, partial(self.executor.write, place.target, info, node), lambda: None)
        return e

    def _is_unused(self, place: Location) -> bool:
        """Whether an info says nothing yet, or only what the visitor's caller left in it."""
        held = self.executor.read(place)
        if place == self.result_place and held is place.cell.initial:
            return True
        parts = parts_of(held)
        return parts is not None and all(map(says_nothing, parts))

    def _is_on_expressions(self, call: Call) -> bool:
        """Whether it is a call that has no abstract value in reach, and is given more than numbers."""
        if (
            self.is_in_transfer_function
            or call.name in ("swap", "move")
            or call.name in self.executor.frame.names
        ):
            return False
        reached = [
            self.executor.read(v.target) if isinstance(v, Pointer) and v.target else v for v in call.values
        ]
        if any(map(is_abstract, within(reached))):
            return False
        if any(isinstance(v, Operand | _Word | Items | str) or is_unknown(v) for v in reached):
            return call.name not in (
                "ModulusRemainder",
                "ConstantInterval",
                "single_point",
                "set_expr_info_to_constant",
            )
        if call.name == "make" and call.qualifier:
            return True
        found = self._declared(call)
        gives_expression = bool(found) and all(f.result and f.result.name == "Expr" for f in found)
        return gives_expression and call.name not in ("make_const", "const_true", "const_false")

    def _declared(self, call: Call) -> list[Function]:
        return [f for f in self.executor.frame.program.named(call.name) if isinstance(f, Function)]

    def _on_expressions(self, call: Call) -> Value:
        """It may change what it is given by pointer or by reference, and nothing else that matters here."""
        by_reference = {
            position
            for function in self._declared(call)
            for position, parameter in enumerate(function.parameters)
            if parameter.type and parameter.type.reference == "&" and not parameter.type.const
        }
        for position, (operand, value) in enumerate(zip(call.operands, call.values, strict=True)):
            place = (
                value.target if isinstance(value, Pointer) else operand if position in by_reference else None
            )
            if isinstance(place, Location) and not place.const:
                self.executor.write(place, self._anything(place, call.node), call.node)
        return unknown(call.node)

    def _anything(self, place: Location, node: Node) -> Expr:
        self._made += 1
        number = place.type.number
        return variable(f"number {self._made}", number) if number and number.wraps else unknown(node)

    def calling(
        self, function: Function, call: Call, this: Location | None, run: Callable[[Call], Value]
    ) -> Value:
        operator = operator_of(function, self.executor.frame.program)
        if not (operator and operator.op == "literal"):
            return super().calling(function, call, this, run)
        type, number, place = call.values
        if not (isinstance(type, OpenType) and _is_integer(number) and isinstance(place, Pointer)):
            return run(call)
        if self.is_sketch and place.target:
            info = self.fresh(self.info_type, f"result {len(self.uses) + 1}")
            self.use(Use(operator, [number], type, parts_of(info) or [], self.here()))
            write = partial(self.executor.write, place.target, info, call.node)
            self.executor.flow.branch(place.present, write, lambda: None)
        elif place.target:
            run(call)
        return Operand("constant", (type.wrapped(whole(number)),), type)


def _is_integer(value: Value) -> bool:
    return scalars.is_scalar(value) and not value.type.is_float


@dataclass(eq=False)
class _Flow(Flow):
    """What goes wrong with the forms of expressions is no fault of the analysis."""

    library: Visiting | None = None

    def require(self, condition: Expr, node: Node) -> None:
        if self.library and not self.probing and self.library.is_about_form(condition):
            self.branch(condition, lambda: None, partial(self.jump, STOP, node, ABOUT_FORM))
        else:
            super().require(condition, node)

    def fault(self, condition: Expr, why: str, node: Node) -> None:
        if self.library and self.library.is_about_others(condition):
            self.branch(condition, partial(self.jump, STOP, node, ABOUT_FORM), lambda: None)
        else:
            super().fault(condition, why, node)


class VisitorExecutor(Executor):
    """Leaves the patterns of rules to the records of those rules."""

    library: Visiting

    def __init__(self, program: Program, library: Visiting) -> None:
        super().__init__(program, library)
        self.flow = _Flow(library=library)
        self._test: Node | None = None

    def test(self, node: Node) -> Expr:
        """In a condition that only gains by a rule's firing, one truth stands for them all."""
        outer, self._test = self._test, node if _only_gains(node) else None
        try:
            return super().test(node)
        finally:
            self._test = outer

    def call(self, node: Node) -> Value:
        callee, *arguments = node.children
        named = self.frame.names.get(callee.text) if callee.kind == "name" else None
        if named is None or self.read(named) != _Word("rewriter") or any(map(_may_write, arguments)):
            return super().call(node)
        is_truth = (
            len(arguments) > 1 and arguments[1].kind == "name" and arguments[1].text in ("true", "false")
        )
        return self.library.rewrites(self._test or node, self.value(arguments[1]) if is_truth else None)


def _may_write(node: Node) -> bool:
    return any(
        each.kind in ("assign", "lambda", "opaque", "postfix")
        or (each.kind == "unary" and each.text in ("&", "++", "--"))
        for each in node.walk()
    )


def _only_gains(node: Node) -> bool:
    """Whether it joins its parts with `&&` and `||` alone, even inside a lambda that it calls at once."""
    if node.kind == "chain":
        return all(map(_only_gains, node.children))
    if node.kind == "call" and isinstance(function := node.children[0].definition, Function):
        statements = function.body.children
        return [each.kind for each in statements] == ["return"] and all(
            map(_only_gains, statements[0].children)
        )
    inner = node.tokens[1:] if node.kind == "call" else node.tokens
    return all(token.text != "rewrite" for token in inner)
