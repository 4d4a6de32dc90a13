"""The proof of an instance whose left side may choose. A counterexample must beat every choice."""

from typing import Any

from ..ir.expr import Expr, literal, rebuilder, variables
from ..ir.rule import Assumption, Basis, Instance
from ..semantics.derived import concat
from ..semantics.evaluate import Evaluator, Values
from .instance import InstanceProof
from .outcome import Verdict
from .poisoned import completed
from .problem import Problem
from .search import SearchResult, search_at_shape
from .strategies import Decider

_MAX_CHOICES = 40
_EFFORT = 2


def _constant(value: Any, like: Expr) -> Expr:
    if not like.type.lanes:
        return literal(value, like.type)
    return concat([literal(lane, like.type.element) for lane in value])


class RefinementProof(InstanceProof):
    def __init__(self, instance: Instance, decider: Decider) -> None:
        super().__init__(instance, decider)
        assert instance.refinement
        self._claim = instance.refinement
        self._needs_witness = self._needs_witness and not self._claim.of_values

    def _escape(self, values: Values) -> SearchResult:
        """Choices of the left side at which these values are no counterexample."""
        claim = self._claim
        if not claim.choices:
            return SearchResult(impossible=True)
        values = completed(claim, values)
        inputs = {v: _constant(values[v.value], v) for v in variables(claim.wrong) if v not in claim.choices}
        wrong = rebuilder(lambda e: e, inputs)(claim.wrong)
        shape = {name: values[name] for name in self.instance.lane_symbols}
        problem = Problem((), literal(True, wrong.type), wrong, self.instance.lane_symbols)
        return search_at_shape(problem, shape, self.decider, _EFFORT)

    def _refutes(self, values: Values) -> bool:
        return super()._refutes(values) and self._escape(values).impossible

    def _consider(self, values: dict[str, Any], strategy: str) -> None:
        escape = self._escape(values)
        if escape.impossible:
            super()._consider(values, strategy)
            return
        witness = None
        if escape.values is not None and len(self.used) < _MAX_CHOICES:
            witness = self._generalized({**completed(self._claim, values), **escape.values})
        if witness:
            # To be wrong, the rule must be wrong at this choice too.
            self.used.append(
                Assumption(Basis.OTHER_CHOICE, "", rebuilder(lambda e: e, witness)(self._claim.wrong))
            )
        else:
            self.verdict, self.settled = Verdict.UNKNOWN, True
            self.reason = "no choice for the left side's `freeze` or `either` was found that always fits"

    def _generalized(self, values: dict[str, Any]) -> dict[Expr, Expr] | None:
        """For each choice, a part of the right side that serves as well as its value, or else that value."""
        witness = {}
        at_inputs = Evaluator(values)
        for choice in self._claim.choices:
            terms = [term for term in self._claim.terms if term.type == choice.type]
            value = values.get(choice.value)
            if value is not None and not choice.type.lane_count.symbols:
                terms.append(_constant(value, choice))
            terms += [literal(k, choice.type) for k in (0, choice.type.kind == "bool")]
            for term in terms:
                tried = values | {choice.value: at_inputs.value(term)}
                if not Evaluator(tried).holds(self._claim.wrong):
                    witness[choice], values = term, tried
                    break
            else:
                return None
        return witness
