"""Random rules over so few values that evaluation can decide them. Most are true, or miss narrowly."""

from collections import Counter
from typing import NamedTuple

from ruleproof.ir.expr import variables
from ruleproof.ir.printer import show_value
from ruleproof.ir.source import InputError
from tests.prover.oracle import assignments, breaks
from tests.support.random_text import DIVISIONS, Expressions, mutated, written
from tests.support.reading import instances_of

# Shapes that the algebraic passes work on. Each holds for some roundings and under some conditions.
_NEAR_IDENTITIES = [
    "{d}({a} * {c} + {b}, {c}) => {a} + {d}({b}, {c})",
    "{d}({a} * {c} + {b}, {c}) => {d}({b}, {c})",
    "{d}({a} * {c}, {b} * {c}) => {d}({a}, {b})",
    "{d}({a} * {c}, {b} * {c}) => {d}({a}, {b}) * {c}",
    "{d}({e}({a}, {b}), {c}) => {d}({a}, {b} * {c})",
    "{d}({e}({a}, {b} * {c}), {c}) => {d}({a}, {c})",
    "{d}({a}, {c}) * {c} + {e}({a}, {c}) => {a}",
    "{d}(-{a}, {c}) => -{e}({a}, {c})",
    "{d}({a}, {c}) < {b} => {a} < {b} * {c}",
    "{a} * {c} <= {b} * {c} => {a} <= {b}",
    "min({a} * {c}, {b} * {c}) => min({a}, {b}) * {c}",
    "max({d}({a}, {c}), {d}({b}, {c})) => {d}(max({a}, {b}), {c})",
]
_MOST_EXCLUDED = 5


class Family(NamedTuple):
    variables: dict[str, tuple[str, str]]
    # The values of every `int`, and of `L`. A rule's `when` lines hold it to them.
    integers: range = range(0)
    lane_counts: tuple[int, ...] = ()


FAMILIES = {
    "signed": Family({"x": ("i3", ""), "y": ("i3", "")}),
    "unsigned": Family({"x": ("u3", ""), "y": ("u3", ""), "z": ("u2", "")}),
    "mixed widths": Family({"x": ("i5", ""), "y": ("u2", ""), "z": ("bool", "")}),
    "int": Family({"x": ("int", ""), "y": ("int", "")}, range(-5, 6)),
    "three ints": Family({"x": ("int", ""), "y": ("int", ""), "z": ("int", "")}, range(-2, 4)),
    "int and wrapping": Family({"x": ("int", ""), "y": ("i3", "")}, range(-9, 10)),
    "vectors": Family({"x": ("i2", ""), "v": ("i2", "2"), "i": ("int", "")}, range(3)),
    "lanes": Family({"x": ("u2", ""), "v": ("u2", "L")}, lane_counts=(2, 3)),
    "ramps": Family({"x": ("int", ""), "y": ("int", ""), "v": ("bool", "L")}, range(-1, 3), (2, 3)),
}


class RandomRule(NamedTuple):
    text: str
    fires: int
    wrong: int

    @property
    def verdict(self):
        return "refuted" if self.wrong else "proved" if self.fires else "vacuous"


def _rewrite(generator, family, expressions):
    element = generator.choice([element for element, _ in family.variables.values() if element != "bool"])
    lanes = generator.choice([lanes for _, lanes in family.variables.values()] + expressions.counts)
    if generator.random() < 0.4:
        parts = {name: expressions.of(element, lanes, generator.choice((0, 0, 1))) for name in "abc"}
        d, e = generator.choices(DIVISIONS, k=2)
        return generator.choice(_NEAR_IDENTITIES).format(d=d, e=generator.choice((d, e)), **parts)
    left = expressions.of(generator.choice((element, element, "bool")), lanes, generator.choice((2, 3)))
    return f"{left} => {mutated(generator, left)}"


def _declarations(family, names):
    lines = [f"lanes L; when L <= {family.lane_counts[-1]}"] if "L" in names else []
    for name, type in family.variables.items():
        if name in names:
            lines.append(f"var {name}: {written(*type)}")
            if type[0] == "int":
                lines.append(f"when {family.integers[0]} <= {name} && {name} <= {family.integers[-1]}")
    return lines


def _read(family, rewrite, conditions):
    """The rule's text, and whether it breaks at each assignment."""
    left = rewrite.split("=>")[0]
    names = {name for name in (*family.variables, "L") if name in set(_words(left))}
    names |= {family.variables[name][1] for name in names - {"L"}}
    text = "; ".join([*_declarations(family, names), *(f"when {c}" for c in conditions), rewrite])
    (instance,) = instances_of(text)
    unknowns = [v for v in variables(instance.lhs) if v.value != "L"]
    shapes = [{"L": count} for count in family.lane_counts] if "L" in names else [{}]
    points = [values for shape in shapes for values in assignments(unknowns, family.integers, shape)]
    return text, [(values, breaks(instance, values)) for values in points]


def _words(text):
    return "".join(c if c.isalnum() else " " for c in text).split()


def _excluding(values):
    tests = []
    for name, value in values.items():
        if isinstance(value, tuple):
            tests += [f"lane({name}, {k}) == {show_value(lane)}" for k, lane in enumerate(value)]
        else:
            tests.append(f"{name} == {show_value(value)}")
    return f"!({' && '.join(tests) or 'true'})"


def _attempt(generator, family):
    expressions = Expressions(generator, family.variables)
    rewrite, conditions = _rewrite(generator, family, expressions), []
    for _ in range(generator.choice((0, 1, 1, 2))):
        conditions.append(expressions.of("bool", generator.choice(["", *expressions.counts]), 2))
    text, results = _read(family, rewrite, conditions)
    failures = [values for values, broken in results if broken]
    if 0 < len(failures) <= _MOST_EXCLUDED:
        # Shutting out all the failures makes it true, and all but one makes it as nearly true as can be.
        generator.shuffle(failures)
        conditions += map(_excluding, failures[generator.randrange(2) :])
        text, results = _read(family, rewrite, conditions)
    counts = Counter(broken for _, broken in results)
    return RandomRule(text, counts[True] + counts[False], counts[True])


def random_rule(generator, family):
    while True:
        try:
            rule = _attempt(generator, family)
        except InputError:
            continue
        telling = rule.wrong == 1 or (rule.fires and not rule.wrong and generator.random() < 0.5)
        if telling or generator.random() < 0.05:
            return rule
