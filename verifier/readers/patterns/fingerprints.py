"""The text by which baselines know a case. A change here makes every known fault new."""

from typing import Any

from . import terms
from .case import Case
from .terms import MAYBE, VARIABLES, as_written


def case_text(case: Case) -> str:
    numbers: dict[Any, int] = {}

    def renamed(term: Any) -> Any:
        if term.__class__ is not tuple:
            return term
        if term[0] in VARIABLES:
            return term[0], numbers.setdefault(term, len(numbers))
        return tuple(map(renamed, term))

    sides = renamed(as_written(case.lhs)), renamed(as_written(case.rhs))
    parts = [part for guard in case.guards for part in terms.conjuncts(as_written(guard))]
    guards = {repr(renamed(part)) for part in parts}
    return repr((*sides, sorted(guards))) + case.code


def as_first_released(case: Case) -> Case:
    """It had a guard for the `case` of a reduction, and two negations in the `else` of `if (!flag)`."""
    guards = [("not", ("not", MAYBE)) if as_written(guard) == MAYBE else guard for guard in case.guards]
    return case._replace(guards=(*guards, *[("or", MAYBE)] * (case.lhs[0] == "reduce")))
