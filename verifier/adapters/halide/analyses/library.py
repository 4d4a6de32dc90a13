"""What the executor is told while it runs one of Halide's transfer functions."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from ....ir.expr import TRUE, Expr, apply, between, literal, negation, variable
from ....ir.rule import Unsupported
from ....ir.types import INT
from ....readers.analyses.integers import EXACT, UNWRAPPED
from ....readers.analyses.loops import Doubt, Lemma
from ....readers.analyses.tracing import Tracing
from ....readers.cpp import scalars
from ....readers.cpp.flow import FAULT, Gone
from ....readers.cpp.library import VOID, Call, Fit, Remark
from ....readers.cpp.logic import both, choose
from ....readers.cpp.scalars import I32, I64, U64
from ....readers.cpp.syntax import Class, Function, Node, TypeName
from ....readers.cpp.values import Ambient, CType, Location, Pointer, Struct, Value, constant
from ..library import REMARKS
from .arithmetic import OPERANDS, SUMMARIES, is_at, lemma_for
from .domains import Part, is_abstract, parts_of
from .operators import Operator, Role, operator_of
from .types import OpenType, fixed

_CHECKED = re.compile(r"__builtin_s?(add|sub|mul)l{0,2}_overflow")
_COUNTS = {"__builtin_clzll": "clz", "__builtin_ctzll": "ctz", "__builtin_popcountll": "popcount"}
_MAX_RECURSIONS = 2
# For each helper on numbers: the lemmas that let its summary stand in for it, or None if it is to be run.
Summaries = dict[Function, list[Lemma] | None]


class Use(NamedTuple):
    """A call of another transfer function, which is taken at its word."""

    operator: Operator
    # For each, its parts or its number.
    operands: list[list[Part] | Expr]
    type: OpenType | None
    result: list[Part]
    when: Expr


class Analysis(Tracing):
    follows_long_functions = True
    has_negative_divisors = True
    recursions = _MAX_RECURSIONS

    def __init__(self, is_sketch: bool, summaries: Summaries) -> None:
        super().__init__()
        self.is_sketch, self._summaries = is_sketch, summaries
        self.uses: list[Use] = []
        self.assumes: dict[str, None] = {}
        # The transfer functions that are running, and the types whose methods are.
        self._running: list[Function] = []
        self._types: list[OpenType] = []
        self.is_visitor = False
        # The variables that stand for the fields of abstract values.
        self.fields: set[Expr] = set()

    @property
    def is_in_transfer_function(self) -> bool:
        return bool(self._running)

    def fresh(self, type: CType, name: str) -> Struct:
        """Any value of a struct. Raises Unsupported."""
        executor, fields = self.executor, {}
        if not isinstance(type.definition, Class) or not type.definition.is_understood:
            raise Unsupported(f"cannot read the struct `{type.name}`")
        with executor.inside(replace(executor.frame, scope=type.definition.path)):
            for each in type.definition.fields:
                if "static" not in each.marks and (declarator := each.declarator).type:
                    own, path = executor.resolve(declarator.type), f"{name}.{declarator.text}"
                    fields[declarator.text] = (
                        variable(path, own.number) if own.number else self.fresh(own, path)
                    )
        made = Struct(type.bare, fields)
        self.fields.update(field for field in fields.values() if isinstance(field, Expr))
        if parts_of(made) is None:
            raise Unsupported(f"the fields of `{type.name}` have no meaning here")
        return made

    def owns(self, type: TypeName) -> bool:
        return type.name in ("Type", "Expr")

    def remark(self, name: str, node: Node) -> tuple[Remark, str] | None:
        return (REMARKS[name], "") if name in REMARKS else None

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, OpenType):
            return None if type.name == "auto" else Fit.EXACT if type.name == "Type" else Fit.NONE
        if type.name == "Expr" and is_abstract(value):
            return Fit.NONE
        return Fit.NONE if type.name == "Type" and (is_abstract(value) or scalars.is_scalar(value)) else None

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        return value if isinstance(value, OpenType) and type.name == "Type" else None

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        return self.convert(type, values[0], node) if len(values) == 1 else None

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        if symbol in ("==", "!=") and all(isinstance(value, OpenType) for value in values):
            same = values[0].equals(values[1])
            return same if symbol == "==" else negation(same)
        return None

    def computed(self, symbol: str, values: list[Expr], result: Expr, node: Node) -> Expr:
        """Halide counts on a shift left to wrap, as it does from C++20 on."""
        return result if symbol == "<<" else super().computed(symbol, values, result, node)

    def intercept(self, call: Call) -> Value:
        owner, name, values = call.owner, call.name, call.values
        is_in_type = self._types and self.executor.frame.scope[-1:] == ("Type",) and not call.qualifier
        if owner is None and is_in_type and (found := self._on_type(self._types[-1], call)) is not None:
            return found
        if isinstance(owner, OpenType):
            return self._on_type(owner, call)
        if owner is None and name == "type_of" and not values and call.arguments:
            number = call.arguments[0].number if isinstance(call.arguments[0], CType) else None
            return fixed(number) if number and number.wraps else None
        if owner is None and name in ("Int", "UInt") and values and all(map(scalars.is_scalar, values)):
            return OpenType(
                TRUE if name == "Int" else negation(TRUE), *(scalars.convert(I32, v) for v in values)
            )
        if name in _COUNTS and len(values) == 1 and scalars.is_scalar(values[0]):
            x = scalars.convert(U64, values[0])
            if _COUNTS[name] != "popcount":
                self.executor.flow.fault(
                    apply("eq", x, literal(0, U64)), "counts the zeros of zero", call.node
                )
            return scalars.convert(I32, apply(_COUNTS[name], x))
        if (checked := _CHECKED.fullmatch(name)) and len(values) == 3:
            return self._with_overflow(checked[1], call)
        return super().intercept(call)

    def _on_type(self, type: OpenType, call: Call) -> Value:
        if call.name != "can_represent":
            return type.method(call.name, call.values)
        if not all(is_abstract(value) or scalars.is_scalar(value) for value in call.values):
            return None
        executor = self.executor
        found = [f for f in executor.frame.program.named(call.name) if isinstance(f, Function)]
        found = [f for f in found if f.scope[-1:] == ("Type",)]
        found = [f for f in found if not f.is_defined] or found
        self._types.append(type)
        try:
            return executor.call_best(found, call, constant(Ambient(found[0].scope))) if found else None
        finally:
            self._types.pop()

    def _with_overflow(self, op: str, call: Call) -> Value:
        """What is stored is the exact result wherever the caller goes on to use it."""
        a, b, place = call.values
        if not (isinstance(place, Pointer) and place.target and place.target.type.number == I64):
            return None
        if not all(scalars.is_scalar(x) and x.type == I64 for x in (a, b)):
            return None
        operation = apply(op, a, b)
        fits = between(I64.lowest, Expr(UNWRAPPED, INT, (operation,)), I64.highest)
        self.executor.write(place.target, choose(fits, Expr(EXACT, I64, (operation,)), operation), call.node)
        return negation(fits)

    def calling(
        self, function: Function, call: Call, this: Location | None, run: Callable[[Call], Value]
    ) -> Value:
        flow = self.executor.flow
        if flow.probing:
            return run(call)
        if function.name in SUMMARIES and [getattr(v, "type", None) for v in call.values] == [I64, I64]:
            return self._summarised(function, call, run)
        operator = operator_of(function, self.executor.frame.program)
        if operator is None or operator.role is Role.TESTS:
            return run(call)
        if self._running.count(function) == _MAX_RECURSIONS:
            flow.jump(FAULT, call.node, Doubt("may call itself more often than was followed"))
        # A function that calls itself, even through another, has no other record to rest on.
        is_other = self.is_visitor or (bool(self._running) and not _calls_back(function, self._running[0]))
        if self.is_sketch and is_other and (found := self._used(operator, function, call, this)) is not None:
            return found
        self._running.append(function)
        try:
            return run(call)
        finally:
            self._running.pop()

    def _used(self, operator: Operator, function: Function, call: Call, this: Location | None) -> Value:
        executor = self.executor
        with executor.inside(replace(executor.frame, scope=function.scope)):
            wanted = [executor.resolve(p.type) for p in function.parameters if p.type]
            result = executor.resolve(function.result) if function.result else VOID
        values: list[Value] = [executor.read(this)] * bool(operator.owner) + [
            scalars.convert(type.number, value) if type.number and scalars.is_scalar(value) else value
            for type, value in zip(wanted, call.values, strict=False)
        ]
        types = [value for value in values if isinstance(value, OpenType)]
        rest = [value for value in values if not isinstance(value, OpenType | Pointer)]
        operands = [value if scalars.is_scalar(value) else parts_of(value) for value in rest]
        if None in operands or len(types) != operator.has_type or operator.op == "literal":
            return None
        is_update = result.name == "void"
        if is_update and not this:
            return None
        made = self.fresh(values[0].type if is_update else result, f"result {len(self.uses) + 1}")
        self.use(
            Use(
                operator,
                [each for each in operands if each],
                next(iter(types), None),
                parts_of(made) or [],
                self.here(),
            )
        )
        if not is_update:
            return made
        executor.write(this, made, call.node)
        return VOID

    def use(self, use: Use) -> None:
        self.uses.append(use)
        self.assumes["transfer functions: those that it calls keep the promises of their own records"] = None

    def _summarised(self, function: Function, call: Call, run: Callable[[Call], Value]) -> Value:
        if function not in self._summaries:
            self._summaries[function] = self._lemmas_of(function, call, run)
        if (lemmas := self._summaries[function]) is None or all(value.op == "lit" for value in call.values):
            return run(call)
        self.lemmas += lemmas
        self.executor.visited[function] = None
        summary = SUMMARIES[function.name]

        def from_corner(position: int) -> Value:
            if position == len(summary.corners):
                return summary.compute(*call.values)
            corner = summary.corners[position]
            values = [x if n is None else literal(n, I64) for x, n in zip(call.values, corner, strict=True)]
            there = partial(run, replace(call, operands=values, values=values))
            return self.executor.flow.branch(
                is_at(corner, call.values), there, partial(from_corner, position + 1)
            )

        return from_corner(0)

    def _lemmas_of(self, function: Function, call: Call, run: Callable[[Call], Value]) -> list[Lemma] | None:
        flow, outer, lemma = self.executor.flow, self.lemmas, None
        own = self.lemmas = []
        start, depth = len(flow.jumps), len(flow.guards)
        with self.executor.unevaluated(probing=False), suppress(Gone):
            result = self.executor.read(run(replace(call, operands=list(OPERANDS), values=list(OPERANDS))))
            faults = [reduce(both, jump.guards[depth:], TRUE) for jump in flow.jumps[start:]]
            lemma = lemma_for(function.name, result, faults) if scalars.is_scalar(result) else None
        self.lemmas = outer
        return lemma and [*own, lemma]


def _calls_back(function: Function, first: Function) -> bool:
    """Overloads may call one another in a ring, so one with a number may rest only on one without."""
    if function.name != first.name or function.scope != first.scope:
        return False
    return function is first or any(p.type and scalars.named_type(p.type.name) for p in function.parameters)
