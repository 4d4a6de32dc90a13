"""A plain model of a simplifier: syntactic matching, constant folding, operands first, first match wins."""

from functools import cache

from tests.language.reading import rules_in
from verifier.ir.expr import TRUE, Expr, all_of, literal, rebuilder, variables
from verifier.ir.printer import shown_operands
from verifier.ir.rule import Instance
from verifier.ir.types import INT, Lanes
from verifier.prover.prove import prove
from verifier.semantics.evaluate import Evaluator, evaluate

MAX_STEPS = 200


def folded(e):
    if e.type.lanes or not e.args or variables(e) or (value := evaluate(e, {})) is None:
        return e
    return literal(value, e.type)


def instantiate(pattern, bound):
    """`bound` gives an expression for each name. That of a lane count is a literal."""

    def step(e):
        if e.op == "var":
            return bound[e.value]
        lanes = e.type.lanes and Lanes(e.type.lanes.at({s: bound[s].value for s in e.type.lanes.symbols}))
        return folded(Expr(e.op, e.type.with_lanes(lanes), e.args, e.value))

    return rebuilder(step, {})(pattern)


def match(pattern, e, constants, bound):
    if pattern.type.element != e.type.element or bool(pattern.type.lanes) != bool(e.type.lanes):
        return False
    for symbol in pattern.type.lane_count.symbols:
        if bound.setdefault(symbol, literal(e.type.lanes.factor)).value != e.type.lanes.factor:
            return False
    if pattern.op == "var":
        return (e.op == "lit" or pattern.value not in constants) and bound.setdefault(pattern.value, e) is e
    if pattern.op == "lit" or (pattern.op, pattern.value) != (e.op, e.value):
        return pattern is e
    return all(match(p, arg, constants, bound) for p, arg in zip(pattern.args, e.args, strict=True))


class Rewriter:
    def __init__(self, paths):
        self.rules = [rule for path in paths for rule in rules_in(path)]
        self._by_root = {}
        for rule in self.rules:
            for instance in rule.meaning.instances():
                root = (instance.lhs.op, instance.lhs.type.element)
                self._by_root.setdefault(root, []).append((rule, instance))

    def first_match(self, e, facts):
        """The rule that fires at the root of `e`, and its result. The prover stands in for an analysis."""
        for rule, instance in self._by_root.get((e.op, e.type.element), ()):
            bound = {}
            if match(instance.lhs, e, rule.constants, bound):
                conditions = [instantiate(condition, bound) for condition in instance.when]
                if all(_follows(condition, facts) for condition in conditions):
                    return rule, instantiate(instance.rhs, bound)
        return None, e

    def simplify(self, e, facts=()):
        """The normal form, and the rules that fired."""
        fired = []

        @cache
        def rebuild(e):
            operands = {operand: rebuild(operand) for operand in shown_operands(e)}
            # The body of a call is not rewritten. It only takes in the new operands.
            rule, result = self.first_match(folded(rebuilder(lambda part: part, operands)(e)), facts)
            if rule is None:
                return result
            fired.append(rule.id)
            assert len(fired) < MAX_STEPS, f"a loop: {fired[-8:]}"
            return rebuild(result)

        return rebuild(e), fired


def _follows(condition, facts):
    unknowns = variables(condition, *facts)
    if not variables(condition):
        return Evaluator({}).holds(condition)
    # Most conditions fail at once on small values, which spares the prover.
    for number in (0, 1, -1):
        values = {v.value: number if v.type == INT else v.type.wrap(number) for v in unknowns}
        if all(map(Evaluator(values).holds, facts)) and not Evaluator(values).holds(condition):
            return False
    return prove([Instance(TRUE, condition, (all_of(facts),))], timeout=1).verdict == "proved"
