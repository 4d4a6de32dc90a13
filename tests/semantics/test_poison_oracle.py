"""Verdicts on random rules with poison and choices, against an interpreter that tries every value."""

import random
from collections import Counter
from itertools import product

import pytest

from ruleproof.ir.expr import apply, literal, nodes, variable
from ruleproof.ir.printer import show
from ruleproof.ir.types import Lanes, Type
from ruleproof.prover.prove import prove
from ruleproof.semantics import derived
from ruleproof.semantics.poison import either, freeze, maybe_poison, poison, poison_if, refinement

POISON = None
I2 = Type("i", 2)
PAIR = I2.with_lanes(Lanes(2))
VALUES = (-2, -1, 0, 1)
OPERATIONS = (
    "add",
    "bitand",
    "shl",
    "truncdiv",
    "freeze",
    "freeze",
    "either",
    "poison_if",
    "select",
    "across",
)


class Trap(Exception):
    pass


def scalar(op, a, b):
    if op == "truncdiv" and (b in (0, POISON) or (b == -1 and a in (-2, POISON))):
        raise Trap
    if op == "shl" and b in (-2, -1):
        raise Trap
    if POISON in (a, b):
        return POISON
    if op == "lt":
        return a < b
    exact = {
        "add": lambda: a + b,
        "bitand": lambda: a & b,
        "shl": lambda: a << b,
        "truncdiv": lambda: int(a / b),
    }
    return I2.wrap(exact[op]())


def lanes(e, inputs, chosen):
    """A tuple, also for a scalar."""
    if e in inputs:
        return inputs[e]
    count = e.type.lane_count.factor
    if e.op in ("lit", "poison"):
        return (e.value,) * count
    if e.op == "select" and not e.type.lanes and (test := lanes(e.args[0], inputs, chosen)[0]) is not POISON:
        return lanes(e.args[1 if test else 2], inputs, chosen)
    xs = [lanes(arg, inputs, chosen) for arg in e.args]
    match e.op:
        case "broadcast" | "concat":
            return (xs[0][0], xs[-1][0])
        case "lane":
            return (xs[0][xs[1][0]],)
        case "freeze":
            return tuple(c if x is POISON else x for x, c in zip(*xs, chosen[e], strict=True))
        case "either":
            return tuple(a if c else b for a, b, c in zip(*xs, chosen[e], strict=True))
        case "poison_if":
            return tuple(x if c is False else POISON for c, x in zip(*xs, strict=True))
        case "select":
            return tuple(POISON if c is POISON else a if c else b for c, a, b in zip(*xs, strict=True))
    return tuple(scalar(e.op, *lane) for lane in zip(*xs, strict=True))


def options(side):
    return {
        e: list(product(VALUES if e.op == "freeze" else (0, 1), repeat=e.type.lane_count.factor))
        for e in nodes(side)
        if e.op in ("freeze", "either")
    }


def outcomes(side, inputs):
    found, ways = set(), options(side)
    for picked in product(*ways.values()):
        try:
            found.add(lanes(side, inputs, dict(zip(ways, picked, strict=True))))
        except Trap:
            found.add(Trap)
    return found


def refines(lhs, rhs, inputs):
    left = outcomes(lhs, inputs)
    return Trap in left or all(
        right is not Trap and any(all(a in (POISON, b) for a, b in zip(x, right, strict=True)) for x in left)
        for right in outcomes(rhs, inputs)
    )


def random_rule(generator, leaves):
    """The right side is the left with a few changes, so that many are right."""

    def made(type, depth):
        if depth == 0:
            own = [x for x in leaves if x.type == type] or [derived.concat(generator.choices(leaves, k=2))]
            return generator.choice([*own * 4, poison(type), literal(generator.choice(VALUES), type)])
        op = generator.choice(OPERATIONS)
        a, b, c = (made(type, generator.randrange(depth)) for _ in range(3))
        name = str(generator.random())
        if op == "across" and type.lanes:
            return derived.concat([made(I2, depth - 1), made(I2, 0)])
        return {
            "across": lambda: derived.lane(made(PAIR, depth - 1), literal(generator.randrange(2))),
            "freeze": lambda: freeze(a, name),
            "either": lambda: either(a, b, name),
            "poison_if": lambda: poison_if(apply("lt", b, c), a),
            "select": lambda: apply("select", apply("lt", made(type, 0), c), a, b),
        }.get(op, lambda: apply(op, a, b))()

    def changed(e):
        if e in leaves or e.type.element != I2:
            return e
        alike = [arg for arg in e.args if arg.type == e.type]
        if generator.random() < 0.3:
            return generator.choice([*alike, *alike, freeze(e, "new"), made(e.type, 1)])
        return e.with_args(tuple(map(changed, e.args)))

    lhs = made(generator.choice((I2, PAIR)), 3)
    return lhs, changed(lhs)


@pytest.mark.slow
def test_verdicts_agree_with_trying_everything():
    generator, seen = random.Random(0), Counter()
    x, y, v = (maybe_poison(variable(name, type)) for name, type in (("x", I2), ("y", I2), ("v", PAIR)))
    while seen.total() < 120:
        leaves = generator.choice(([x, y], [x, y], [x, v]))
        lhs, rhs = random_rule(generator, leaves)
        if lhs is rhs or any(sum(map(len, options(side).values())) > 20 for side in (lhs, rhs)):
            continue
        rows = product(*(product((*VALUES, POISON), repeat=e.type.lane_count.factor) for e in leaves))
        is_right = all(refines(lhs, rhs, dict(zip(leaves, row, strict=True))) for row in rows)
        verdict = prove(refinement(lhs, rhs), 5).verdict
        assert verdict in (("proved", "vacuous") if is_right else ("refuted",)), f"{show(lhs)} => {show(rhs)}"
        seen[verdict] += 1
    assert min(seen["proved"], seen["refuted"]) > 25
