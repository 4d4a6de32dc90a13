"""What a finished path claims, as instances for the prover."""

import math
from collections.abc import Iterator
from typing import Any

from ....ir.expr import FALSE, TRUE, Expr, all_of, any_of, call, implies, literal, rebuilder, variables
from ....ir.rule import Instance, Line, MachineValue, Said, Setting
from ....ir.types import BOOL, INT, Type
from ....semantics.scalarize import Scalarizer
from ..library import UOp
from ..meaning import BOUNDS_HOLD, Case
from ..operators import ARITIES, CASTS, COUNTERS, required
from ..patterns import transfer_signature
from ..terms import I64, changed, compare, convert, holds, make, needs_bits, number, on_bits, refold
from ..translation import Translator, Value
from .nodes import Graph, Operand, SomeOp, real
from .numbers import is_symbolic, term

CONSTANTS_FIT = (
    "simplified operands: a constant fits the type at which it is used, but for its sign in + and *"
)
_FAR = 1 << 64
EXACT_INDICES = "no overflow: a weakint fits 64 bits"


class Claims(Translator):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.library)
        self._graph = graph
        graph.has_returned = True
        self._constants: set[str] = set()

    def translate(self, node: UOp) -> Value:
        if real(node) is not node:
            return self.value(real(node))
        if not isinstance(node, Operand):
            if type(node.op) is SomeOp:
                node.op = node.op.node.real.settle("builds a node with the operation of")
            return super().translate(node)
        name = self.library.names[node.op] if len(node.ops) == 1 else ""
        if name == "CONST":
            self._constants.add(node.label)
        elif name in COUNTERS and node.sources:
            end = convert(node.value_type, self.value(node.sources[0]).expr)
            self.facts += [compare("le", literal(0), node.variable), compare("lt", node.variable, end)]
        if name == "CONST" or (node.sources and name not in COUNTERS):
            return super().translate(node)
        return Value(node.variable)

    def constant(self, argument: object) -> Expr:
        return term(argument) if is_symbolic(argument) else super().constant(argument)

    def rewrite(self, root: UOp, result: UOp) -> Iterator[Case]:
        left, right = self.value(root), self.value(result)
        if left.is_valid is not TRUE:
            doubt = "it gives a value where the left side is Invalid"
            yield self._case(Instance(left.is_valid, any_of([left.is_valid, right.is_valid]), doubt=doubt))
        if left.is_valid is FALSE:
            return
        lhs, own = required(left.is_valid, left.expr), left.expr.type
        is_weak = (
            self.library.is_weak(result.dtype) and own != BOOL and own.is_float >= right.expr.type.is_float
        )
        if right.is_valid is FALSE or right.expr.type == own or (is_weak and self._is_constant(result)):
            # Nothing wraps a weak constant, so it must be the value itself.
            is_exact = is_weak and own.wraps and not _fits(own, right.expr)
            type = INT if is_exact else own
            rhs = required(right.is_valid, convert(type, right.expr))
            yield self._case(Instance(convert(type, lhs), rhs))
        else:
            fault = f"it makes a value of type {own} one of type {right.expr.type}"
            yield self._case(Instance(lhs, lhs, fault=fault))

    def _is_constant(self, node: UOp) -> bool:
        """Whether its value comes from constants alone, which take the type of what uses them."""
        node = real(node)
        if type(node.op) is SomeOp or (name := self.library.names[node.op]) in (*CASTS, *COUNTERS):
            return False
        sources = node.sources if isinstance(node, Operand) else node.src
        if name not in ARITIES or not sources:
            return name == "CONST"
        return all(map(self._is_constant, sources[name == "WHERE" :]))

    def failure(self, root: UOp, why: str, is_doubt: bool) -> Case:
        """The path must be one that no defined node takes."""
        lhs = self.value(root).expr
        return self._case(Instance(lhs, lhs, fault=why, doubt=why if is_doubt else ""))

    def transfer(self, root: Operand, low: Any, high: Any) -> Case:
        value, ends = self.value(root).expr, tuple(map(self.constant, (low, high)))
        is_inside = _inside(value, *ends)
        # Beyond these lie only the limits of `weakint`, which are too wide to compute with.
        ends = tuple(
            literal(max(-_FAR, min(e.value, _FAR))) if e.op == "lit" and e.type == INT else e for e in ends
        )
        own = [(node.variable, *rest) for node, *rest in self._graph.bounds if isinstance(node, Operand)]
        lines = [Line("given", f"{x.value} = {{}}, in [{{}}, {{}}]", (x, *rest)) for x, *rest in own]
        lines += [Line("claimed", "the result in [{}, {}]", ends), Line("but", "the result = {}", (value,))]
        given = tuple(Said(x, x, TRUE, *rest) for x, *rest in own)
        setting = Setting(given, (Said(value, value, TRUE, *ends),), tuple(sorted(self._constants)))
        rhs = call("claim", required(is_inside, value), value)
        return self._case(Instance(value, rhs, lines=tuple(lines), setting=setting))

    def _case(self, instance: Instance) -> Case:
        graph = self._graph
        bounded = [(self.value(node).expr, low, high) for node, low, high in graph.bounds]
        facts = [implies(Scalarizer().defined(x), _inside(x, low, high)) for x, low, high in bounded]
        pinned = [make("eq", *pair) for pair in graph.known.items()]
        instance = changed(instance._replace(when=(*graph.conditions, *facts, *self.facts)), self._pin)
        when = tuple(dict.fromkeys(each for each in (*pinned, *instance.when) if each is not TRUE))
        instance = instance._replace(when=when)
        roots = [instance.lhs, instance.rhs, *when]
        free = variables(*roots)
        constants = frozenset(v.value for v in free if v.value in self._constants)
        assumes = {
            BOUNDS_HOLD: bool(bounded),
            CONSTANTS_FIT: graph.domain.constants_fit
            and any(v.type not in (INT, BOOL) and v.value in constants for v in free),
            EXACT_INDICES: any(v.type == INT for v in free),
        }
        if self.opaque and not instance.doubt:
            instance = instance._replace(doubt=f"it needs the meaning of Ops.{next(iter(self.opaque))[0]}")
        if needs_bits(roots):
            instance = changed(instance, on_bits)
        else:
            exact = tuple(MachineValue(v, I64) for v in free if v.type == INT)
            instance = instance._replace(machine_values=exact)
        ranges = tuple((x.value, low.value, high.value) for x, low, high in bounded if x.op == "var")
        used = tuple(text for text, is_used in assumes.items() if is_used)
        built = tuple(transfer_signature(node) for node, *_ in graph.bounds if not isinstance(node, Operand))
        return Case(instance._replace(bindings=_bindings(graph), assumes=used), constants, ranges, built)

    def _pin(self, roots: list[Expr]) -> list[Expr]:
        """With the literal for each constant that the path has fixed."""
        if not self._graph.known:
            return roots
        return list(map(rebuilder(refold, self._graph.known), roots))


def _fits(type: Type, e: Expr) -> bool:
    return all(_fits(type, arg) for arg in e.args[1:]) if e.op == "select" else holds(type, e)


def _inside(x: Expr, low: Expr, high: Expr) -> Expr:
    """NaN lies only within bounds that say nothing."""
    ordered = all_of([compare("le", low, x), compare("le", x, high)])
    if not x.type.is_float:
        return ordered
    is_unbounded = all_of([compare("eq", low, number(-math.inf)), compare("eq", high, number(math.inf))])
    is_itself = all_of(compare("ne", each, each) for each in (x, low, high))
    return any_of([ordered, is_unbounded, is_itself])


def _bindings(graph: Graph) -> tuple[tuple[str, str], ...]:
    """The types and operations that were chosen. A comparison is told by its operands' type."""
    types = [value for what, value in graph.chosen if what == "type"]
    types = types[1:] if len(types) > 1 and types[0] == "bool" else types
    ops = [value for what, value in graph.chosen if what == "op"]
    return (*zip("TUVW", types, strict=False), *zip(("op", "inner"), ops, strict=False))
