"""The text by which baselines know a case. A change here makes every known fault new."""

from .case import RuleCase
from .terms import MAYBE, VARIABLES, Term, as_written, conjuncts, make

_NAME_FIRST = frozenset(
    {"reduce", "intrinsic", "marked", "anything", "type", "type of", "is", "limit", "at limit", "analysis"}
)
_NUMBERED = frozenset({"lit", "operand", "type", "with bits"})


def case_text(case: RuleCase) -> str:
    """Variables are numbered as they appear, and the order of the guards is left out."""
    numbers: dict[Term, int] = {}
    sides = [_text(as_written(side), numbers) for side in (case.lhs, case.rhs)]
    guards = {_text(part, numbers) for guard in case.guards for part in conjuncts(as_written(guard))}
    return f"({', '.join(sides)}, [{', '.join(map(_quoted, sorted(guards)))}]){case.code}"


def _text(term: Term, numbers: dict[Term, int]) -> str:
    op, args, name, number = term
    if op in VARIABLES:
        return f"('{op}', {numbers.setdefault(term, len(numbers))})"
    parts = [_text(arg, numbers) for arg in args]
    if name or op == "is":
        parts.insert(0 if op in _NAME_FIRST else len(parts), _quoted(name))
    if op in _NUMBERED:
        parts.append(str(number))
    words = op.split() if op in ("with kind", "with bits", "with lanes") else [op]
    parts[:0] = map(_quoted, words)
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"


def _quoted(text: str) -> str:
    text = text.replace("\\", "\\\\")
    return f'"{text}"' if "'" in text and '"' not in text else "'" + text.replace("'", "\\'") + "'"


def as_first_released(case: RuleCase) -> RuleCase:
    """It had a guard for the `case` of a reduction, and two negations in the `else` of `if (!flag)`."""
    guards = [
        make("not", make("not", MAYBE)) if as_written(guard) == MAYBE else guard for guard in case.guards
    ]
    return case._replace(guards=(*guards, *[make("or", MAYBE)] * (case.lhs.op == "reduce")))
