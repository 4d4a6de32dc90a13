"""Makes what a path claims as short as it can be, and then an instance for the prover."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ....ir.expr import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    apply,
    conjuncts,
    literal,
    negation,
    nodes,
    rebuilder,
    variable,
    variables,
)
from ....ir.rule import Instance
from ....ir.types import BOOL, INT
from ....prover.passes.equalities import isolate
from ....semantics.evaluate import fold
from .forms import LOWER, UPPER, Factors, Model, by_cases, filled
from .path import INFINITY, Path, compared

BREAKS_INVARIANT = "it makes a split whose factors break the invariant that other code relies on"
# More choices than these are left to the prover, which seldom needs to make them.
_MAX_OPEN_CHOICES = 2
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "floordiv": 1, "truncdiv": 1}
_ZERO, _ONE = literal(0), literal(1)
# What may hold of all factors, besides what `Verify` says. Those that every function keeps are relied on.
CANDIDATES = {
    "lower_factor > 0": compared("gt", LOWER, _ZERO),
    "upper_factor > 0": compared("gt", UPPER, _ZERO),
    "lower_factor != -1": compared("ne", LOWER, literal(-1)),
    "upper_factor != 1": compared("ne", UPPER, _ONE),
    "upper_factor != -1": compared("ne", UPPER, literal(-1)),
}


class Case(NamedTuple):
    lhs: Expr
    rhs: Expr
    when: tuple[Expr, ...]
    given: tuple[Factors, ...]
    # If it is set, the claim is only that these keep the invariant.
    owed: Factors | None = None
    fault: str = ""

    def changed(self, values: dict[Expr, Expr]) -> "Case":
        rebuild = rebuilder(tidied, values)

        def both(factors: Factors) -> Factors:
            return rebuild(factors[0]), rebuild(factors[1])

        when = tuple(dict.fromkeys(part for fact in self.when for part in conjuncts(rebuild(fact))))
        given, owed = tuple(map(both, self.given)), self.owed and both(self.owed)
        return Case(rebuild(self.lhs), rebuild(self.rhs), when, given, owed, self.fault)

    @property
    def roots(self) -> tuple[Expr, ...]:
        return self.lhs, self.rhs, *self.when, *(self.owed or ())


def tidied(e: Expr) -> Expr:
    """Each of these keeps where the expression is defined."""
    if len(e.args) != 2:
        return fold(e)
    a, b = e.args
    if e.op in _NEUTRAL and b is literal(_NEUTRAL[e.op], e.type):
        return a
    if e.op in ("add", "mul") and a is literal(_NEUTRAL[e.op], e.type):
        return b
    if e.op in ("eq", "lt") and a is b and not any(x.op.endswith(("div", "mod")) for x in nodes(a)):
        return compared(e.op, a, b)
    return fold(e)


def shortened(case: Case, path: Path) -> Iterator[Case]:
    """Cases that cover this one."""
    case = _without_parts(case, path)
    flags = {test: literal(truth, BOOL) for test, truth in path.truths.items() if test.op == "var"}
    case = case.changed(flags)
    while solution := next(filter(None, map(_solution, case.when)), None):
        case = case.changed(dict([solution]))
    if FALSE in case.when:
        return
    literals = [v for v in variables(*case.roots) if v in path.constants and is_operand(v)]
    case = case.changed({v: variable(f"k{v.value[1:]}", INT) for v in literals}) if literals else case
    present = set(variables(*case.roots))
    case = case._replace(given=tuple(each for each in case.given if _matters(each, present)))
    choices = [v for v in variables(*case.roots) if v.type == BOOL]
    if not choices or len(choices) > _MAX_OPEN_CHOICES:
        yield case
        return
    for truths in product((FALSE, TRUE), repeat=len(choices)):
        yield case.changed(dict(zip(choices, truths, strict=True)))


def is_operand(e: Expr) -> bool:
    """Every other variable stands for a literal, or for what an analysis says."""
    return e.op == "var" and e.value.startswith("x")


def _matters(factors: Factors, present: set[Expr]) -> bool:
    return not present.isdisjoint(variables(*factors)) or not variables(factors[0])


def _without_parts(case: Case, path: Path) -> Case:
    """The largest first. A proof for any number covers all that the part could be."""
    replaced: dict[Expr, Expr] = {}
    present = set(nodes(*case.roots))
    for term, own, stand_in in reversed(path.parts):
        if term in present and own.isdisjoint(rest := nodes(*case.roots, outside={term, *replaced})):
            replaced[term], present = stand_in, set(rest)
    rebuild = rebuilder(lambda e: e, replaced)
    return case._replace(lhs=rebuild(case.lhs), rhs=rebuild(case.rhs), when=tuple(map(rebuild, case.when)))


def _solution(fact: Expr) -> tuple[Expr, Expr] | None:
    if fact.op == "eq" and fact.args[0].type == INT:
        left, right = fact.args
        if left.op == "sub" and all(map(is_operand, left.args)):
            return isolate(left, right)
        for v, value in (fact.args, fact.args[::-1]):
            # A constant stays one, and a division keeps saying that it is defined.
            is_free = v.op == "var" and (is_operand(v) or not value.args)
            if is_free and v not in variables(value):
                return v, value
    return None


def invariant(model: Model, kept: Collection[str], factors: Factors) -> Expr:
    lower, upper = factors
    always = [compared("ne", LOWER, _ZERO), compared("ne", UPPER, _ZERO)]
    conditions = [*always, *(CANDIDATES[name] for name in kept)]

    def at(factor: Expr) -> Expr:
        own = conditions if factor is INFINITY else [*conditions, model.verified]
        return filled(all_of(own), {LOWER: lower, UPPER: factor})

    return by_cases(upper, at)


def instance(case: Case, model: Model, kept: Sequence[str], only: str = "") -> Instance | None:
    """None if there is nothing to prove. With `only`, just that candidate is owed."""
    assumed = [invariant(model, kept, factors) for factors in case.given]
    when = [*case.when, *assumed]
    if case.owed:
        owed = invariant(model, kept, case.owed)
        if only:
            lower, upper = case.owed
            owed = by_cases(upper, lambda factor: filled(CANDIDATES[only], {LOWER: lower, UPPER: factor}))
        if owed is TRUE or owed in assumed:
            return None
        when.append(negation(owed))
    conditions = tuple(dict.fromkeys(part for fact in when for part in conjuncts(fact)))
    if FALSE in conditions:
        return None
    return Instance(case.lhs, case.rhs, conditions, fault=BREAKS_INVARIANT if case.owed else case.fault)


def as_written(e: Expr) -> Expr:
    """A negative factor is never written. It comes of a negative scale."""

    def step(e: Expr) -> Expr:
        if e.op.startswith(("floor", "trunc")) and e.args[1].op == "lit" and e.args[1].value < 0:
            minus = literal(-1, e.type)
            # A sum would take the scale into its terms, unless another visitor hands it on.
            index = apply("min", e.args[0], e.args[0]) if e.args[0].op == "add" else e.args[0]
            made = apply(e.op, apply("mul", index, minus), literal(-e.args[1].value, e.type))
            return made if e.op.endswith("div") else apply("mul", made, minus)
        return tidied(e) if e.op == "select" or variables(e) else e

    return rebuilder(step, {})(e)
