"""Pairs the two sides of a pattern into instances."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...ir.expr import Expr, any_of, apply, conjuncts, literal, rebuilder, variables
from ...ir.rule import Instance, Meaning, ReadOptions, Unsupported
from ...ir.types import Type
from ...readers.definitions import assumptions
from ...readers.machines.ptx.values import Bits, lane_by_lane, total_bits
from ...semantics.evaluate import Evaluator, evaluate
from .emission import Emission
from .inference import is_constant, type_of, typings
from .matching import LeftSide
from .modes import Modes, every_mode
from .pattern import DagNode, Pattern, pattern_from_json
from .targets import Target


@dataclass(frozen=True)
class Patterns(Meaning):
    """The meaning of a rule. Its patterns are JSON, and are only worked out where they are proved."""

    texts: tuple[str, ...]
    types: frozenset[Type] | None
    target: Target

    def key(self) -> str:
        return repr((self.texts, self.types and sorted(self.types), self.target.name))

    def identity(self, text: str) -> Iterator[str]:
        """Both sides and the conditions, without the layout of the C++ in them."""
        return (re.sub(r"\s|\\[nt]", "", json.dumps(json.loads(each)[:3])) for each in self.texts)

    def constants(self, instance: Instance) -> frozenset[str]:
        """A variable that no pattern names is a constant too."""
        sources = [source for text in self.texts for source in pattern_from_json(json.loads(text)).sources]
        registers = {node.name for source in sources for node in source.walk() if not is_constant(node)}
        return frozenset(v.value for v in variables(instance.lhs)) - registers

    def instances(self) -> tuple[Instance, ...]:
        patterns = [pattern_from_json(json.loads(text)) for text in self.texts]
        return tuple(instance for pattern in patterns for instance in self._instances(pattern))

    def _instances(self, pattern: Pattern) -> Iterator[Instance]:
        for node in (node for side in (*pattern.sources, pattern.result) for node in side.walk()):
            if node.kind == "unknown":
                raise Unsupported(node.text)
        sources = [
            s for source in pattern.sources for s in typings(source, pattern.result, pattern.legal_types)
        ]
        for source in filter(self._admits, sources):
            built = [
                each for group in every_mode(partial(_build, self.target, pattern, source)) for each in group
            ]
            # Modes that a predicate rules out are dropped, unless the pattern is vacuous without them.
            for instance in [each for each in built if _may_hold(each)] or built[:1]:
                typed = (("types", _types(source)),) if len(sources) > 1 else ()
                yield instance._replace(bindings=(*typed, *instance.bindings))

    def _admits(self, source: DagNode) -> bool:
        """Whether any of its values has a type that was asked for. LLVM's integers have either sign."""
        types = [type_of(node) for node in source.walk()]
        signed = [Type("i", type.bits) for type in types if type.wraps]
        return any(map(ReadOptions(self.types).admits, types + signed))


def _types(source: DagNode) -> str:
    return " ".join(node.types[0] for node in source.walk() if node.types and type_of(node).bits)


def _may_hold(instance: Instance) -> bool:
    return all(variables(condition) or Evaluator({}).holds(condition) for condition in instance.when)


def _flushes(pattern: Pattern, modes: Modes) -> bool:
    """A pattern that does not ask is taken to be the one for when nothing is flushed."""
    if "useF32FTZ()" in pattern.conditions or "!useF32FTZ()" in pattern.conditions:
        return modes.flushes_to_zero(("on",) if "useF32FTZ()" in pattern.conditions else ("off",))
    nodes = [node for side in (*pattern.sources, pattern.result) for node in side.walk()]
    asks = any(
        "useF32FTZ" in text for node in nodes for text in (node.text, *(code for code, _ in node.checks))
    )
    return asks and modes.flushes_to_zero()


def _build(target: Target, pattern: Pattern, source: DagNode, modes: Modes) -> list[Instance]:
    bits = Bits()
    match = LeftSide(target, modes, bits, _flushes(pattern, modes))
    lhs, specified = match.root(source)
    emission = Emission(target, match.bindings, modes, bits)
    rhs = bits.view(emission.value(pattern.result), lhs.type)
    if specified:
        whole = Type("u", total_bits(lhs.type))
        lhs, rhs = (apply("bitand", bits.view(side, whole), specified) for side in (lhs, rhs))
    if match.ignores_zero_sign:
        unsigned_zero = partial(_unsigned_zero, any_of(match.ignores_zero_sign))
        lhs, rhs = lane_by_lane(unsigned_zero, lhs), lane_by_lane(unsigned_zero, rhs)
    lhs, rhs = map(rebuilder(lambda e: e, _pinned(match.when)), (lhs, rhs))
    assumes = (*match.assumes, *assumptions(target.code, lhs, rhs))
    instance = Instance(lhs, rhs, tuple(match.when), tuple(modes.made.items()), assumes=assumes)
    faults = [*match.faults, *((instance.when, fault) for fault in emission.faults)]
    faulty = [instance._replace(when=(*when, condition), fault=why) for when, (condition, why) in faults]
    if match.carry_out is None:
        return [instance, *faulty]
    carry = instance._replace(lhs=match.carry_out, rhs=emission.carry)
    return [instance, carry._replace(bindings=(*instance.bindings, ("result", "carry"))), *faulty]


def _pinned(when: list[Expr]) -> dict[Expr, Expr]:
    """The float constants that a predicate leaves one value. The solver is slow to divide by an unknown."""
    tests = [test for condition in when for test in conjuncts(condition) if test.op in ("eq", "same")]
    return {
        v: literal(value, v.type)
        for v, other in (test.args for test in tests)
        # Zero equals both zeros.
        if v.op == "var" and v.type.is_float and not variables(other) and (value := evaluate(other, {}))
    }


def _unsigned_zero(ignored: Expr, x: Expr) -> Expr:
    zero = literal(0, x.type)
    return apply("select", apply("and", ignored, apply("eq", x, zero)), zero, x)
