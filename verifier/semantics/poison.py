"""Poison and "some value", as LLVM has them, and the ordinary instances that prove a refinement.

Poison stays in its lane. An undefined operation, such as a failed `require`, is a trap, and spoils all.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, product

from ..ir.expr import Expr, PoisonFlag, apply, conjuncts, literal, negation, nodes, rebuilder, variable
from ..ir.rule import Instance, Poisonable, Refinement, Unsupported
from ..ir.types import BOOL, Type
from .table import OPERATORS
from .unpoisoning import POISON_OPERATORS, Unpoisoner, body_operands, flag_type, is_defined

# How many choices of the left side are tried at first. The prover finds more as it needs them.
_MAX_WITNESSES = 16


def poison_if(condition: Expr, x: Expr) -> Expr:
    """`x`, and poison in the lanes where `condition` holds. Both have the same lanes, and either may trap."""
    return apply("poison_if", condition, x)


def poison(type: Type) -> Expr:
    return Expr("poison", type)


def maybe_poison(v: Expr) -> Expr:
    """The variable `v`, any lane of which may be poison."""
    return poison_if(variable(PoisonFlag.of(v.value), flag_type(v)), v)


def is_poison(x: Expr) -> Expr:
    return Expr("is_poison", flag_type(x), (x,))


def freeze(x: Expr, name: str) -> Expr:
    """`x`, with some value in each poison lane. Those of one `x` and one `name` choose alike on a side."""
    return Expr("freeze", x.type, (x,), name)


def either(a: Expr, b: Expr, name: str) -> Expr:
    """One of the two, in each lane. `name` is as for `freeze`."""
    return Expr("either", a.type, (a, b), name)


def has_poison(*roots: Expr) -> bool:
    return any(e.op in POISON_OPERATORS for e in nodes(*roots))


def refinement(
    lhs: Expr, rhs: Expr, when: Sequence[Expr] = (), lane_symbols: tuple[str, ...] = ()
) -> tuple[Instance, ...]:
    """Instances that all hold just if, whatever the right side chooses, the left can choose so that it traps,
    or else the right does not trap and is equal in each lane in which the left is not poison.

    A condition that is poison counts as true, as a fact of LLVM's analyses does. Raises Unsupported.
    """
    if not has_poison(lhs, rhs, *when):
        return (Instance(lhs, rhs, tuple(when), lane_symbols=lane_symbols),)
    given = tuple(_condition(part) for condition in when for part in conjuncts(condition))
    on_left, on_right = Unpoisoner(" on the left"), Unpoisoner()
    left, right = on_left(lhs), on_right(rhs)
    terms = [e for e in reversed(nodes(right.value)) if e.op != "lit" and not on_right.may_trap(e)]
    differs = _differs(left, right)
    defined = is_defined(left.value)
    others = [rebuilder(lambda e: e, each) for each in _witnesses(on_left, on_right, right.value, terms)]
    # The commonest choice, the value under the poison, is made by leaving the `freeze` out.
    chosen = Unpoisoner(chooses=False)(lhs) if on_left.choices else left
    claim = Refinement(lhs, rhs, tuple(when), chosen, right, tuple(on_left.choices), defined)
    if on_left.choices:
        claim = claim._replace(terms=tuple(terms))

    # One instance says that the right side does not trap, so the other may take that for granted.
    survives = (
        apply("require", is_defined(right.value), chosen.value)
        if on_right.may_trap(right.value)
        else chosen.value
    )
    traps = Instance(chosen.value, survives, given, lane_symbols=lane_symbols, refinement=claim)
    claim = claim._replace(wrong=_in_some_lane(differs), of_values=True)
    excuses = [chosen.poison] if chosen.poison else []
    if not lhs.type.lanes:
        given += (*map(negation, excuses), *(witness(differs) for witness in others))
        excuses = []
    elif _chooses_by_lane(lhs):
        excuses += [negation(witness(differs)) for witness in others]
        given += tuple(witness(defined) for witness in others if on_left.may_trap(left.value))
    else:
        given += tuple(witness(claim.wrong) for witness in others)
    excused = reduce(lambda a, b: apply("or", a, b), excuses) if excuses else None
    result = right.value
    if right.poison:
        is_fine = negation(right.poison)
        result = apply("require", apply("or", excused, is_fine) if excused else is_fine, result)
    if excused:
        result = apply("select", excused, chosen.value, result)
    return Instance(chosen.value, result, given, lane_symbols=lane_symbols, refinement=claim), traps


def _condition(condition: Expr) -> Expr:
    unpoisoner = Unpoisoner()
    value, poisoned = unpoisoner(condition)
    if unpoisoner.choices:
        raise Unsupported("a precondition holds `freeze` or `either`")
    return apply("or", value, poisoned) if poisoned else value


def _differs(left: Poisonable, right: Poisonable) -> Expr:
    """The lanes in which `right` does not refine `left`. It is undefined where either traps."""
    differs = negation(apply("same", left.value, right.value))
    if right.poison:
        differs = apply("or", differs, right.poison)
    return apply("and", differs, negation(left.poison)) if left.poison else differs


def _in_some_lane(condition: Expr) -> Expr:
    return Expr("reduce", BOOL, (condition,), "or") if condition.type.lanes else condition


def _chooses_by_lane(root: Expr) -> bool:
    """Whether each lane of a choice reaches only that lane of `root`, so that lanes may choose apart."""
    choosing: set[Expr] = set()
    for e in nodes(root, operands=body_operands):
        if e.op in ("freeze", "either") or not choosing.isdisjoint(body_operands(e)):
            if not (e.op in OPERATORS or e.op in POISON_OPERATORS or e.op == "call"):
                return False
            choosing.add(e)
    return True


def _witnesses(
    left: Unpoisoner, right: Unpoisoner, result: Expr, total: Sequence[Expr]
) -> Iterator[dict[Expr, Expr]]:
    """Likely choices for the left side. Each is defined wherever the right side is."""
    options: dict[Expr, list[Expr]] = {}
    for choice, made in left.choices.items():
        if made.op == "either":
            options[choice] = [literal(True, choice.type), literal(False, choice.type)]
        else:
            frozen = [right(e).value for e in right.choices.values() if e.op == "freeze"]
            likely = [result, *(e for e in frozen if e in total)]
            options[choice] = [e for e in dict.fromkeys(likely) if e.type == choice.type]
            options[choice].append(literal(0, choice.type))
    for picked in islice(product(*options.values()), _MAX_WITNESSES if options else 0):
        yield dict(zip(options, picked, strict=True))
