"""Seeded random expressions over every operator and type, and a check of their kernels."""

import math
import random
from typing import NamedTuple

from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.program import parse_program
from ruleproof.executors import Job, executor_for, run_jobs
from ruleproof.ir.printer import show_value
from ruleproof.ir.types import BOOL, INT, Lanes, Type, scalar_type
from ruleproof.semantics.arithmetic import same_value
from ruleproof.semantics.floats import format_of

MACHINE = [Type(kind, bits) for kind in "iu" for bits in (8, 16, 32, 64)]
ODD = [scalar_type(name) for name in ("u1", "i3", "u12", "i24", "i48", "u63", "i65", "u100", "i128", "u128")]
EVERY_WIDTH = [Type(kind, bits) for kind in "iu" for bits in range(1, 129)]
FLOATS = [Type("f", 32), Type("f", 64)]

DIVISIONS = ["floordiv", "floormod", "truncdiv", "truncmod", "eucdiv", "eucmod", "ceildiv"]
_NUMBERS = ["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, {})", "(-{})", "abs({})"]
_BITWISE = ["({} & {})", "({} | {})", "({} ^ {})"]
_QUOTIENTS = [f"{name}({{}}, {{}})" for name in DIVISIONS]
_BITS = [*_BITWISE, "({} << {})", "({} >> {})", "(~{})", "popcount({})", "clz({})", "ctz({})"]
OPERATORS = {
    "bool": [*_BITWISE, "({} && {})", "({} || {})", "(!{})", "({} == {})", "({} != {})"],
    "int": [*_NUMBERS, *_QUOTIENTS],
    "i": [*_NUMBERS, *_QUOTIENTS, *_BITS],
    "u": [*_NUMBERS, *_QUOTIENTS, *_BITS],
    "f": [*_NUMBERS, "({} / {})", "sqrt({})", "floor({})", "fma({}, {}, {})"],
}
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
# Every `int` of a generated expression then fits 64 bits, and some do not fit 32.
_INT_RANGES = [(-9, 9), (0, 64), (-200, 70), (1, 100)]
_INT_LIMIT = 200


def random_lane(rng, type, span=None):
    if type.kind == "bool":
        return rng.random() < 0.5
    if type.is_float:
        special = [0.0, -0.0, 1.0, -1.5, 3.0, 127.5, 2.0**31, 1e-40, math.inf, -math.inf, math.nan]
        return format_of(type).round(rng.choice([rng.choice(special), rng.uniform(-300, 300)]))
    low, high = span or (type.lowest, type.highest)
    near = [low, low + 1, high - 1, high, -1, 0, 1, 2, type.bits - 1, rng.randint(0, 7), rng.randint(-9, 9)]
    value = rng.choice([rng.choice(near), rng.randint(low, high) >> rng.choice([0, 0, type.bits // 2])])
    return min(max(value, low), high)


def random_row(rng, program):
    def value(v):
        lanes = [random_lane(rng, v.type, program.ranges.get(v)) for _ in range(v.type.lane_count.factor)]
        return tuple(lanes) if v.type.lanes else lanes[0]

    return {v.value: value(v) for v in program.variables}


class Generator:
    def __init__(self, rng, types, lane_counts):
        self.rng, self.lane_counts = rng, lane_counts
        self.types = [*rng.sample(types, 2), *rng.sample([BOOL, INT], rng.randint(0, 1))]
        self.declarations = {}

    def variable(self, type):
        name = f"{self.rng.choice('xy')}_{type.element}_{type.lanes or ''}"
        span = f" in {list(self.rng.choice(_INT_RANGES))}" if type.kind == "int" else ""
        self.declarations.setdefault(name, f"{name}: {type}{span}")
        return name

    def literal(self, type):
        span = (-9, 64) if type.kind == "int" else None
        lane = f"cast({type.element}, {show_value(random_lane(self.rng, type, span))})"
        return f"broadcast({lane}, {type.lanes})" if type.lanes else lane

    def expression(self, type, depth):
        rng = self.rng
        if depth == 0:
            return self.literal(type) if rng.random() < 0.2 else self.variable(type)
        forms = [self.operator] * 8 + [self.conversion] * 3 + [self.selection, self.rearrangement] * 2
        forms += [self.comparison] * 12 * (type.kind == "bool")
        return rng.choice(forms)(type, lambda part: self.expression(part, rng.randint(depth // 2, depth - 1)))

    def _other(self, type):
        return self.rng.choice(self.types).with_lanes(type.lanes)

    def operator(self, type, operand):
        form = self.rng.choice(OPERATORS[type.kind])
        operands = [operand(type) for _ in range(form.count("{}"))]
        # Mostly keep them defined, since one undefined lane spoils a vector.
        if ("<<" in form or ">>" in form) and self.rng.random() < 0.8:
            operands[1] = f"({operands[1]} & {(1 << type.bits.bit_length() - 1) - 1})"
        elif form in _QUOTIENTS and type.lanes and type.bits > 1:
            operands[1] = f"({operands[1]} | 1)"
        return form.format(*operands)

    def comparison(self, type, operand):
        other = self._other(type)
        symbol = self.rng.choice(COMPARISONS[: 2 if other.kind == "bool" else None])
        return f"({operand(other)} {symbol} {operand(other)})"

    def selection(self, type, operand):
        condition = BOOL.with_lanes(self.rng.choice([None, type.lanes, type.lanes]))
        return f"select({operand(condition)}, {operand(type)}, {operand(type)})"

    def conversion(self, type, operand):
        other, rng = self._other(type), self.rng
        if type.kind == "int":
            return f"cast({type}, cast({MACHINE[0].with_lanes(type.lanes)}, {operand(other)}))"
        if type.wraps and type.bits % 2 == 0 and rng.random() < 0.2:
            halves = Type(rng.choice("iu"), type.bits // 2, type.lane_count.times(Lanes(2)))
            return f"bitcast({type}, {operand(halves)})"
        if type.wraps and type.bits <= 64 and type.lanes and rng.random() < 0.2:
            whole = Type(rng.choice("iu"), type.bits * type.lanes.factor)
            if whole.bits <= 128:
                return f"bitcast({type}, {operand(whole)})"
        return f"{rng.choice(['cast', 'satcast'] if type.wraps else ['cast'])}({type}, {operand(other)})"

    def rearrangement(self, type, operand):
        rng, element = self.rng, type.element
        size = rng.choice(self.lane_counts)
        vector, count = element.with_lanes(Lanes(size)), type.lane_count.factor
        folds = {"bool": "and or xor", "int": "add min max", "f": "add mul min max"}
        fold = rng.choice(folds.get(type.kind, "add mul min max and or xor").split())
        forms = {
            "lane": lambda: f"lane({operand(vector)}, {rng.randrange(size)})",
            "any lane": lambda: f"lane({operand(vector)}, floormod({operand(INT)}, {size}))",
            "reduce": lambda: f"reduce_{fold}({operand(vector)})",
        }
        if type.lanes:
            twice, half = type.with_lanes(Lanes(2 * count)), type.with_lanes(Lanes(count // 2))
            picks = ", ".join(str(rng.randrange(size)) for _ in range(count))
            forms = {
                "broadcast": lambda: f"broadcast({operand(element)}, {count})",
                "list": lambda: f"[{', '.join(operand(element) for _ in range(count))}]",
                "shuffle": lambda: f"shuffle({operand(vector)}, {picks})",
                "slice": lambda: f"slice({operand(twice)}, {rng.randrange(2)}, 2, {count})",
                "reduce": lambda: f"reduce_{fold}({operand(twice)}, {count})",
            }
            if type.kind != "bool":
                forms["ramp"] = lambda: f"ramp({operand(element)}, {operand(element)}, {count})"
            if count % 2 == 0:
                name = rng.choice(["concat", "interleave"])
                forms["join"] = lambda: f"{name}({operand(half)}, {operand(half)})"
        return forms[rng.choice(sorted(forms))]()


class Sample(NamedTuple):
    text: str
    declarations: list
    rows: list

    @property
    def program(self):
        return parse_program(self.text, self.declarations)


def sample_of(rng, text, declarations, row_count=6):
    """With rows at which it is defined, or None if there are hardly any."""
    program = parse_program(text, declarations)
    rows = (random_row(rng, program) for _ in range(5 * row_count))
    defined = [row for row in rows if program.value(row) is not None][:row_count]
    return Sample(text, declarations, defined) if defined else None


def random_samples(seed, count, types, depth=3, lane_counts=(1, 2, 3, 4, 5)):
    rng, samples = random.Random(seed), []
    while len(samples) < count:
        generator = Generator(rng, types, lane_counts)
        lanes = rng.choice([None, Lanes(rng.choice(lane_counts))])
        text = generator.expression(rng.choice(generator.types).with_lanes(lanes), rng.randint(1, depth))
        samples += filter(None, [sample_of(rng, text, list(generator.declarations.values()))])
    return samples


def disagreements(samples, rules, target, **options):
    """A line for each sample whose kernel fails or does not give the evaluator's value."""
    jobs = [Job(compile_program(s.program, rules, target, **options), s.rows) for s in samples]
    return list(judged(samples, run_jobs(executor_for(target), jobs)))


def judged(samples, outcomes):
    for sample, outcome in zip(samples, outcomes, strict=True):
        if outcome.error:
            yield f"{sample.text} with {sample.declarations}: {outcome.error}"
            continue
        program = sample.program
        for row, value in zip(sample.rows, outcome.values, strict=True):
            if not same_value(value, program.value(row)):
                yield f"{sample.text} at {row} is {program.value(row)}, not {value}"
                break
