"""Makes what a path claims as short as it can be, and then an instance for the prover."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ....ir.expr import FALSE, TRUE, Expr, all_of, apply, conjuncts, literal, negation, nodes, rebuilder, variables
from ....ir.rule import Instance
from ....ir.types import BOOL, INT
from ....prover.passes.equalities import isolate
from ....semantics.evaluate import fold
from .forms import LOWER, UPPER, Factors, Model, by_cases, filled
from .path import INFINITY, Path, compared

BREAKS_INVARIANT = "it makes a split whose factors break the invariant that other code relies on"
# More choices than these are left to the prover, which seldom needs to make them.
_MAX_OPEN_CHOICES = 2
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
    match e.op, *e.args:
        case ("mul" | "floordiv" | "truncdiv", a, b) if b is _ONE:
            return a
        case ("add" | "sub", a, b) if b is _ZERO:
            return a
        case ("add", a, b) if a is _ZERO:
            return b
        case ("mul", a, b) if a is _ONE:
            return b
        case ("eq" | "lt", a, b) if a is b and not any(x.op.endswith(("div", "mod")) for x in nodes(a)):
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
    present = set(variables(*case.roots))
    case = case._replace(given=tuple(each for each in case.given if _matters(each, present)))
    choices = [v for v in variables(*case.roots) if v.type == BOOL]
    if not choices or len(choices) > _MAX_OPEN_CHOICES:
        yield case
        return
    for truths in product((FALSE, TRUE), repeat=len(choices)):
        yield case.changed(dict(zip(choices, truths, strict=True)))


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
        if left.op == "sub" and all(x.op == "var" and x.value.startswith("x") for x in left.args):
            return isolate(left, right)
        for v, value in (fact.args, fact.args[::-1]):
            # A constant stays one, and a division keeps saying that it is defined.
            is_free = v.op == "var" and (v.value.startswith("x") or not value.args)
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
            owed = by_cases(case.owed[1], lambda u: filled(CANDIDATES[only], {LOWER: case.owed[0], UPPER: u}))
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
            made = apply(e.op, apply("mul", e.args[0], minus), literal(-e.args[1].value, e.type))
            return made if e.op.endswith("div") else apply("mul", made, minus)
        is_idle = e.op in ("mul", "floordiv", "truncdiv") and e.args[1] is literal(1, e.type)
        return e.args[0] if is_idle else fold(e) if e.op == "select" else e

    return rebuilder(step, {})(e)
