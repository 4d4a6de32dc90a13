"""Random well-typed expressions, as text."""

import re

DIVISIONS = ("floordiv", "floormod", "truncdiv", "truncmod", "eucdiv", "eucmod", "ceildiv")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_ALIKE = [
    DIVISIONS,
    COMPARISONS,
    ("min", "max"),
    ("+", "-"),
    ("&&", "||"),
    ("&", "|", "^"),
    ("<<", ">>"),
    ("cast", "satcast"),
    ("concat", "interleave"),
    ("reduce_add", "reduce_min", "reduce_max"),
    ("x", "y", "z"),
    ("v", "w"),
    ("0", "1", "2", "3"),
]


def written(element, lanes):
    return f"{element}[{lanes}]" if lanes else element


class Expressions:
    """`variables` gives each name its element type and its lane count, which is "" for a scalar."""

    def __init__(self, generator, variables):
        self.choose = generator.choice
        self.chance = lambda p: generator.random() < p
        self.variables = variables
        self.elements = [element for element, _ in variables.values()]
        self.counts = [lanes for _, lanes in variables.values() if lanes]

    def number(self, element):
        return str(
            self.choose({"u": (0, 1, 1, 2, 3), "i": (0, 1, 1, -1, -2)}.get(element[0], (0, 1, -1, 0.5)))
        )

    def operand(self, element, lanes, depth):
        """An expression, or a literal that takes its type from the operand beside it."""
        if element != "bool" and self.chance(0.3):
            return (
                str(self.choose((2, 3, 4, -3)))
                if element == "int" and self.chance(0.6)
                else self.number(element)
            )
        return self.of(element, lanes, depth)

    def of(self, element, lanes, depth):
        if depth <= 0 or self.chance(0.1):
            return self.leaf(element, lanes)
        if self.counts and self.chance(0.4 if lanes else 0.2):
            return self.across_lanes(element, lanes, depth - 1)
        if element == "bool":
            return self.truth(lanes, depth - 1)
        forms = ["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, {})"] * 2
        forms += ["(-{})", "abs({})", "select({c}, {}, {})", "select({c}, {}, {})"]
        forms += ["({} / {})", "floor({})"] if "f" in element else [f"{op}({{}}, {{}})" for op in DIVISIONS]
        if element[-1].isdigit() and "f" not in element:
            forms += ["({} & {})", "({} | {})", "({} ^ {})", "({} << {})", "({} >> {})", "(~{})"]
            forms += [f"{self.choose(('popcount', 'clz', 'ctz'))}({{}})"]
        if self.chance(0.12):
            inner = self.of(self.choose([*self.elements, "bool"]), lanes, depth - 1)
            return f"{self.choose(('cast', 'cast', 'satcast'))}({written(element, lanes)}, {inner})"
        form = self.choose([*forms, "require({c}, {})"])
        condition = self.of("bool", lanes, depth - 1) if "{c}" in form else ""
        return form.format(
            self.of(element, lanes, depth - 1), self.operand(element, lanes, depth - 1), c=condition
        )

    def leaf(self, element, lanes):
        if names := [name for name, type in self.variables.items() if type == (element, lanes)]:
            return self.choose(names)
        if element == "bool":
            return self.comparison(lanes, 0)
        if names := [name for name, type in self.variables.items() if type[1] == lanes]:
            return f"cast({written(element, lanes)}, {self.choose(names)})"
        return f"broadcast({self.leaf(element, '')}, {lanes})"

    def comparison(self, lanes, depth):
        element = self.choose(self.elements)
        left, right = self.of(element, lanes, depth), self.operand(element, lanes, depth)
        return f"({left} {self.choose(COMPARISONS)} {right})"

    def truth(self, lanes, depth):
        if self.chance(0.65):
            return self.comparison(lanes, depth)
        form = self.choose(("({} && {})", "({} || {})", "(!{})", "({} ^ {})", "({} == {})"))
        return form.format(self.of("bool", lanes, depth), self.of("bool", lanes, depth))

    def across_lanes(self, element, lanes, depth):
        """The lane counts are those of the variables, and twice those."""

        def part(count):
            return self.of(element, count, depth)

        count, index = self.choose(self.counts), self.choose(("0", "1", "(1 + 1)", self.leaf("int", "")))
        fold = self.choose(("and", "or") if element == "bool" else ("add", "min", "max"))
        if not lanes:
            return self.choose((f"lane({part(count)}, {index})", f"reduce_{fold}({part(count)})"))
        forms = [lambda: f"broadcast({part('')}, {lanes})"]
        ramps = [lambda: f"ramp({part('')}, {self.operand(element, '', depth)}, {lanes})"]
        if half := lanes.startswith("2 * ") and lanes.removeprefix("2 * "):
            forms += [
                lambda: f"{self.choose(('concat', 'interleave'))}({part(half)}, {part(half)})",
                lambda: f"broadcast({part(half)}, 2)",
                lambda: f"broadcast([{part('')}, {part('')}], {half})",
            ]
            ramps += [lambda: f"ramp({part(half)}, {part(half)}, 2)"]
        else:
            forms += [
                lambda: f"slice({part(f'2 * {lanes}')}, {index}, {self.choose((1, 2, 2, -1))}, {lanes})",
                lambda: f"reduce_{fold}({part(f'2 * {lanes}')}, {lanes})",
            ]
        return self.choose(forms if element == "bool" else forms + ramps)()


def mutated(generator, text):
    """`text` with one operator, name or number changed to a similar one. It may not type-check."""
    tokens = re.findall(r"\w+|[<>=!]=|<<|>>|&&|\|\||.", text)
    choices = [
        (k, new) for k, old in enumerate(tokens) for g in _ALIKE if old in g for new in g if new != old
    ]
    if choices:
        position, tokens[position] = generator.choice(choices)
    return "".join(tokens)
