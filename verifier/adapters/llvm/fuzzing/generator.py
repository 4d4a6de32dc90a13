"""Random terms, in the shapes that a back end matches: few instructions, at boundary constants."""

from collections.abc import Callable, Sequence
from itertools import count
from random import Random

from ....fuzz.generators.builder import variable_name
from ....fuzz.numbers import number
from ....ir.expr import Expr, bottom_up, literal, nodes, variable
from ....ir.types import Lanes, Type
from ....semantics.derived import concat
from ..lowering import LANE_NUMBER, conversion
from ..terms import EXTENSIONS, instruction, is_instruction
from ..validation.parser import BINARY, CASTS, FLOAT_TESTS, INTEGER_TESTS
from ..validation.syntax import BIT

# An entry that is listed twice is drawn twice as often.
WIDTHS = (*(32, 32, 32, 64, 64, 16, 16, 8, 8) * 4, 1, 1, 4, 12, 24, 48, 128)
_REGISTERS = (8, 16, 32, 64)
_LANES = (*(2, 2, 4) * 4, 3, 3, 8)
_SHIFTS = ("shl", "lshr", "ashr")
_ARITHMETIC = ("add", "sub", "mul", "and", "and", "or", "xor")
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
_BINARY_INTRINSICS = (
    *("smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat", "ushl.sat"),
    *(f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")),
)
_REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
_ON_FLOATS = {
    1: ("fneg", "@fabs", "@floor", "@ceil", "@trunc", "@rint"),
    2: ("fadd", "fsub", "fmul", "fdiv", "@minnum", "@maxnum", "@minimum", "@maximum", "@copysign"),
}
# The first release that has each. The others are in 18.
_SINCE = {"trunc nuw": 19, "trunc nsw": 19, "uitofp nneg": 19, "icmp samesign": 20, "scmp": 19, "ucmp": 19}
_INTEGER_FLAGS = {
    **{opcode: flags for opcode, flags in {**BINARY, **CASTS}.items() if opcode[0] != "f"},
    "icmp": ("samesign",),
}


class Generator:
    """One for each function."""

    def __init__(self, random: Random, release: int, widths: Sequence[int], floats: Sequence[Type]) -> None:
        self._random, self._release, self._widths, self._floats = random, release, widths, floats
        self._names = map(variable_name, count())
        self._made: list[Expr] = []

    def composition(self) -> Expr:
        """Each instruction takes the one before it."""
        if self._chance(0.5):
            return self._between_casts()
        lanes = Lanes(self._random.choice(_LANES)) if self._chance(0.25) else None
        element = (
            self._random.choice(self._floats) if self._floats and self._chance(0.06) else self._integer()
        )
        term = self._argument(element.with_lanes(lanes))
        for _ in range(self._random.choice((1, 2, 2, 2, 3, 3, 3, 4))):
            term = self._after(term)
        return self._extended(term)

    def _between_casts(self) -> Expr:
        """One operation at the widths of registers. A back end moves casts through it, or fuses them."""
        self._widths = [bits for bits in self._widths if bits in _REGISTERS] or self._widths
        term = self._argument(self._integer())
        term = self._cast(term) if self._chance(0.3) else term
        if term.type.wraps:
            steps = self._shift, self._shift, self._arithmetic, self._arithmetic, self._intrinsic
            term = self._random.choice(steps)(term)
        return self._cast(term) if self._chance(0.8) else self._after(term)

    def variant(self, shape: Expr) -> Expr:
        """The term with other flags and arguments, and now and then other constants."""

        def step(e: Expr, operands: list[Expr]) -> Expr:
            if e.op == "var":
                return self._argument(e.type)
            if not is_instruction(e):
                return e
            if e.value.split()[0] in (*BINARY, "icmp") and operands[1].op == "lit" and self._chance(0.3):
                operands[1] = self._constant(operands[1].type, is_count=e.value in _SHIFTS)
            return self._flagged(e.value, e.type, *operands)

        term = bottom_up(shape, step)
        return self._extended(self._after(term) if self._chance(0.3) else term)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _integer(self, lanes: Lanes | None = None) -> Type:
        return Type("u", self._random.choice(self._widths), lanes)

    def _extended(self, x: Expr) -> Expr:
        is_narrow = x.type.wraps and not x.type.lanes and x.type.bits < 32
        return (
            instruction(self._random.choice(EXTENSIONS), x.type, x) if is_narrow and self._chance(0.2) else x
        )

    def _flagged(self, spelling: str, type: Type, *operands: Expr) -> Expr:
        opcode, *rest = spelling.split()
        known = [f for f in _INTEGER_FLAGS.get(opcode, ()) if _SINCE.get(f"{opcode} {f}", 0) <= self._release]
        flags = self._random.choice([[], *([flag] for flag in known), *[known] * self._chance(0.4)])
        return instruction(" ".join([opcode, *flags, *rest]), type, *operands)

    def _variable(self, type: Type) -> Expr:
        return self._extended(variable(next(self._names), type))

    def _argument(self, type: Type) -> Expr:
        """What is done to a bare argument may fold into its load, and so hide a fault."""
        if type.is_float or self._chance(0.45):
            term = self._variable(type)
        else:
            wider = [bits for bits in self._widths if bits > type.bits] if self._chance(0.4) else []
            wide = type._replace(bits=self._random.choice(wider)) if wider else type
            opcode = self._random.choice(("add", "xor"))
            term = instruction(opcode, wide, self._variable(wide), self._variable(wide))
            term = term if wide == type else instruction("trunc", type, term)
        self._made.append(term)
        return term

    def _constant(self, type: Type, is_count: bool = False) -> Expr:
        if type.lanes and self._chance(0.3):
            return concat([self._constant(type.element, is_count) for _ in range(type.lanes.factor)])
        bits, pick = type.bits, self._random.choice
        if type.is_float or self._chance(0.2):
            value = number(self._random.randrange, type.element)
            return literal(value % bits if is_count else value, type)
        edge = pick((1, bits // 2, bits - 1, bits - 1, pick((bits // 2 - 1, bits - 2, 8)))) % bits
        # A bit, the bits below it, those from it up, or a run of bits.
        masks = 1 << edge, (1 << edge) - 1, -1 << edge, (1 << edge) - 1 << pick((1, 4, 8, 16)), -1, 0
        return literal(edge if is_count else type.wrap(pick(masks)), type)

    def _operand(self, type: Type, constant: float = 0.5, is_count: bool = False) -> Expr:
        if self._chance(constant):
            return self._constant(type, is_count)
        earlier = [e for e in nodes(*self._made) if e.type == type and (e.op == "var" or is_instruction(e))]
        return self._random.choice(earlier) if earlier and self._chance(0.35) else self._argument(type)

    def _pair(self, x: Expr) -> tuple[Expr, Expr]:
        """The other operand often comes the same way, as in a product of two extensions."""
        if is_instruction(x) and self._chance(0.25):
            other = x.with_args((self._argument(x.args[0].type), *x.args[1:]))
        else:
            other = self._operand(x.type)
        return (other, x) if self._chance(0.2) else (x, other)

    def _after(self, x: Expr) -> Expr:
        steps: dict[Callable[[Expr], Expr], float]
        if x.type.is_float:
            steps = {self._float: 5, self._cast: 3, self._compare: 2, self._choose: 1, self._bitcast: 1}
        else:
            steps = {self._cast: 9, self._shift: 6, self._arithmetic: 6, self._compare: 3, self._choose: 2}
            steps |= {self._intrinsic: 4, self._bitcast: 1, self._divide: 0.7}
            steps |= {self._choose: 12} if x.type.bits == 1 else {}
        steps[self._lanes] = 5 if x.type.lanes else 0.7
        (step,) = self._random.choices(list(steps), list(steps.values()))
        self._made.append(step(x))
        return self._made[-1]

    def _cast(self, x: Expr) -> Expr:
        """Most go to twice the width or to half."""
        type, pick = x.type, self._random.choice
        near = [bits for bits in (2 * type.bits, 2 * type.bits, type.bits // 2) if bits in self._widths]
        target = (
            Type("u", pick(near), type.lanes) if near and self._chance(0.7) else self._integer(type.lanes)
        )
        if self._floats and self._chance(0.4 if type.is_float else 0.04):
            target = pick(self._floats).with_lanes(type.lanes)
        if target.bits == type.bits and target.is_float == type.is_float:
            return instruction("freeze", type, x)
        source, result = (t._replace(kind=pick("iu")) if t.wraps else t for t in (type, target))
        opcode = conversion(source, result)
        is_saturating = opcode in ("fptosi", "fptoui") and self._chance(0.3)
        return self._flagged(f"@{opcode}.sat" if is_saturating else opcode, target, x)

    def _bitcast(self, x: Expr) -> Expr:
        total = x.type.bits * x.type.lane_count.factor
        elements = [*self._floats, *(Type("u", bits) for bits in self._widths)]
        fitting = [t for t in elements if total % t.bits == 0 and total <= 8 * t.bits and t != x.type.element]
        if not fitting:
            return x
        element = self._random.choice(fitting)
        return instruction(
            "bitcast", element.with_lanes(Lanes(n) if (n := total // element.bits) > 1 else None), x
        )

    def _shift(self, x: Expr) -> Expr:
        amount = self._operand(x.type, 0.75, is_count=True)
        return self._flagged(self._random.choice(("shl", *_SHIFTS)), x.type, x, amount)

    def _arithmetic(self, x: Expr) -> Expr:
        return self._flagged(self._random.choice(_ARITHMETIC), x.type, *self._pair(x))

    def _divide(self, x: Expr) -> Expr:
        return self._flagged(self._random.choice(_DIVISIONS), x.type, x, self._operand(x.type, 0.8))

    def _compare(self, x: Expr) -> Expr:
        opcode, tests = ("fcmp", FLOAT_TESTS) if x.type.is_float else ("icmp", INTEGER_TESTS)
        return self._flagged(
            f"{opcode} {self._random.choice(tests)}", BIT.with_lanes(x.type.lanes), *self._pair(x)
        )

    def _choose(self, x: Expr) -> Expr:
        if x.type.element == BIT:
            type = self._random.choice([*(e.type.element for e in self._made), self._integer()])
            condition, arms = x, self._pair(self._operand(type.with_lanes(x.type.lanes), 0.3))
        else:
            condition, arms = self._compare(x if self._chance(0.7) else self._argument(x.type)), self._pair(x)
        opcode = "phi" if not x.type.lanes and self._chance(0.2) else "select"
        return instruction(opcode, arms[0].type, condition, *arms)

    def _intrinsic(self, x: Expr) -> Expr:
        type, pick = x.type, self._random.choice
        match pick(("binary", "binary", "funnel", "unary")):
            case "funnel":
                low = x if self._chance(0.5) else self._operand(type, 0.1)
                return instruction(pick(("@fshl", "@fshr")), type, x, low, self._operand(type, is_count=True))
            case "unary":
                name = pick(
                    ("abs", "ctlz", "cttz", "ctpop", "bitreverse", *["bswap"] * (type.bits % 16 == 0))
                )
                mode = [literal(pick((0, 1)), BIT)] if name in ("abs", "ctlz", "cttz") else []
                return instruction(f"@{name}", type, x, *mode)
        name = pick([n for n in (*_BINARY_INTRINSICS, "scmp", "ucmp") if _SINCE.get(n, 0) <= self._release])
        if name.endswith("cmp"):
            type = type._replace(bits=max(8, type.bits))
        elif name.endswith("overflow") and self._chance(0.7):
            type = BIT.with_lanes(type.lanes)
        return instruction(f"@{name}", type, *self._pair(x))

    def _float(self, x: Expr) -> Expr:
        operands = self._pair(x) if self._chance(0.6) else (x,)
        return instruction(self._random.choice(_ON_FLOATS[len(operands)]), x.type, *operands)

    def _lanes(self, x: Expr) -> Expr:
        pick, type = self._random.choice, x.type
        lanes = type.lanes or Lanes(pick(_LANES))
        index = literal(self._random.randrange(lanes.factor), LANE_NUMBER)
        index = self._variable(LANE_NUMBER) if self._chance(0.2) else index
        match pick(("extract", "insert", "shuffle", "reduce")) if type.lanes else "insert":
            case "insert":
                whole = type.with_lanes(lanes)
                operands = (x, self._operand(type.element)) if type.lanes else (self._operand(whole), x)
                return instruction("insertelement", whole, *operands, index)
            case "shuffle":
                picked = self._random.choices(range(2 * lanes.factor), k=pick((lanes.factor, *_LANES[:4])))
                mask = concat([literal(k, LANE_NUMBER) for k in picked])
                return instruction("shufflevector", type.with_lanes(mask.type.lanes), *self._pair(x), mask)
            case "reduce" if type.wraps:
                return instruction(f"@vector.reduce.{pick(_REDUCTIONS)}", type.element, x)
        return instruction("extractelement", type.element, x, index)
