"""Seeded random functions of integers, in LLVM IR. Each step uses the one before, so that none is dead."""

import random
from collections.abc import Callable
from typing import NamedTuple

_WIDTHS = {8: 16, 16: 16, 32: 32, 64: 18, 128: 2, 1: 2, 3: 1, 7: 2, 12: 2, 17: 1, 24: 3, 33: 2, 48: 3}
_VECTORS = ((2, 8), (4, 8), (4, 8), (8, 8), (2, 16), (2, 16), (3, 16), (4, 16), (2, 32), (4, 32), (2, 64))
_WRAP_FLAGS = ("", "", "nsw", "nuw", "nuw nsw")
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), _WRAP_FLAGS),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("", "", "exact")),
    **{"or": ("", "", "disjoint"), "zext": ("", "", "nneg")},
}
_TESTS = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
# Each with its number of operands. A `?` is followed by the flag that makes an extreme operand poison.
_INTRINSICS = {
    **dict.fromkeys(("ctpop", "bitreverse", "bswap", "abs?", "ctlz?", "cttz?"), 1),
    **dict.fromkeys(("smin", "smax", "umin", "umax", "scmp", "ucmp"), 2),
    **{f"{sign}{op}.sat": 2 for sign in "su" for op in ("add", "sub", "shl")},
    **dict.fromkeys(("fshl", "fshr"), 3),
}
_REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")


class IrType(NamedTuple):
    bits: int
    # 0 for a scalar.
    lanes: int = 0

    def __str__(self) -> str:
        return f"<{self.lanes} x i{self.bits}>" if self.lanes else f"i{self.bits}"

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}i{self.bits}" if self.lanes else f"i{self.bits}"


class Value(NamedTuple):
    type: IrType
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


class Function(NamedTuple):
    name: str
    parameters: tuple[Value, ...]
    type: IrType
    text: str
    declarations: tuple[str, ...]


def functions(count: int, seed: int, with_vectors: bool) -> list[Function]:
    """The first of a longer list are those of a shorter one."""
    return [_Writer(random.Random(f"{seed} {k}"), with_vectors).function(f"f{k}") for k in range(count)]


def module_text(some: list[Function]) -> str:
    declarations = dict.fromkeys(line for function in some for line in function.declarations)
    return "\n".join([*(function.text for function in some), *declarations, ""])


def number(chance: random.Random, bits: int) -> int:
    """Small, near a power of two, or any."""
    near_power = (1 << chance.randrange(bits)) + chance.choice((-1, 0, 0, 1))
    size = chance.choice((chance.randrange(12), near_power, chance.getrandbits(bits)))
    return chance.choice((size, size, -size)) % (1 << bits)


class _Writer:
    def __init__(self, chance: random.Random, with_vectors: bool) -> None:
        self._chance = chance
        self._lines: list[str] = []
        self._declarations: list[str] = []
        lanes, bits = (
            chance.choice(_VECTORS) if with_vectors and chance.random() < 0.3 else (0, self._width())
        )
        count = chance.randint(1, 3)
        self._parameters = [Value(IrType(bits, lanes), f"%{name}") for name in "abc"[:count]]
        # Those that the present block may use.
        self._values = list(self._parameters)

    def function(self, name: str) -> Function:
        result = self._steps(self._parameters[0], self._chance.randint(2, 6), may_branch=True)
        header = f"define {result.type} @{name}({', '.join(map(str, self._parameters))}) {{"
        text = "\n".join([header, "entry:", *self._lines, f"  ret {result}", "}"])
        return Function(name, tuple(self._parameters), result.type, text, tuple(self._declarations))

    def _steps(self, x: Value, count: int, may_branch: bool = False) -> Value:
        weights: dict[Callable[[Value], Value], float] = {
            lambda x: self._binary(x, "add", "sub", "and", "or", "xor"): 25,
            lambda x: self._binary(x, "shl", "lshr", "ashr"): 13,
            lambda x: self._binary(x, "mul"): 9,
            lambda x: self._binary(x, "udiv", "sdiv", "urem", "srem"): 8,
            self._choice: 11,
            lambda x: self._resized(x, self._width(x.type.lanes)): 10,
            self._intrinsic: 15,
            self._with_overflow: 3,
            lambda x: self._emit(x.type, f"freeze {x}"): 1,
            self._branch: 5 * may_branch,
            self._across_lanes: 0,
        }
        for _ in range(count):
            weights[self._across_lanes] = 15 * bool(x.type.lanes)
            x = self._chance.choices(list(weights), list(weights.values()))[0](x)
            self._values.append(x)
        return x

    def _width(self, lanes: int = 0) -> int:
        if lanes:
            return self._chance.choice((8, 16, 32, 64))
        return self._chance.choices(list(_WIDTHS), list(_WIDTHS.values()))[0]

    def _emit(self, type: IrType, text: str) -> Value:
        self._lines.append(f"  %v{len(self._lines)} = {' '.join(text.split())}")
        return Value(type, f"%v{len(self._lines) - 1}")

    def _flagged(self, opcode: str) -> str:
        return f"{opcode} {self._chance.choice(_FLAGS.get(opcode, ('',)))}"

    def _constant(self, type: IrType, draw: Callable[[], int]) -> Value:
        if not type.lanes:
            return Value(type, str(draw()))
        lanes = [draw()] * type.lanes if self._chance.random() < 0.6 else [draw() for _ in range(type.lanes)]
        return Value(type, f"<{', '.join(f'i{type.bits} {lane}' for lane in lanes)}>")

    def _operand(self, x: Value, draw: Callable[[], int] | None = None) -> Value:
        """Another value of the type of `x`."""
        others = [each for each in self._values if each.type.lanes == x.type.lanes and each != x]
        if not others or self._chance.random() < 0.35:
            return self._constant(x.type, draw or (lambda: number(self._chance, x.type.bits)))
        return self._resized(self._chance.choice(others), x.type.bits)

    def _resized(self, x: Value, bits: int) -> Value:
        if bits == x.type.bits:
            return x
        opcode = "trunc" if bits < x.type.bits else self._chance.choice(("zext", "sext"))
        return self._emit(
            x.type._replace(bits=bits), f"{self._flagged(opcode)} {x} to {x.type._replace(bits=bits)}"
        )

    def _count(self, x: Value) -> Value:
        return self._operand(x, lambda: self._chance.randrange(x.type.bits))

    def _binary(self, x: Value, *opcodes: str) -> Value:
        opcode = self._chance.choice(opcodes)
        if "sh" in opcode:
            pair = [x, self._count(x)]
        elif opcode[1:] in ("div", "rem"):
            pair = [x, self._operand(x, lambda: number(self._chance, x.type.bits) or 1)]
        else:
            pair = self._chance.sample([x, self._operand(x)], 2)
        return self._emit(x.type, f"{self._flagged(opcode)} {pair[0]}, {pair[1].text}")

    def _test(self, x: Value) -> Value:
        other = self._operand(x)
        return self._emit(x.type._replace(bits=1), f"icmp {self._chance.choice(_TESTS)} {x}, {other.text}")

    def _choice(self, x: Value) -> Value:
        test, arms = self._test(x), self._chance.sample([x, self._operand(x), self._operand(x)], 2)
        return self._emit(x.type, f"select {test}, {arms[0]}, {arms[1]}")

    def _call(self, result: str, type: IrType, name: str, *operands: Value) -> Value:
        self._declarations.append(
            f"declare {result} @llvm.{name}({', '.join(str(x.type) for x in operands)})"
        )
        return self._emit(type, f"call {result} @llvm.{name}({', '.join(map(str, operands))})")

    def _intrinsic(self, x: Value) -> Value:
        unfit = {"bswap"} if x.type.bits % 16 else set()
        unfit |= {"scmp", "ucmp"} if x.type.bits == 1 else set()
        name = self._chance.choice([name for name in _INTRINSICS if name not in unfit])
        operands = [x, *(self._operand(x) for _ in range(_INTRINSICS[name] - 1))]
        if "sh" in name:
            operands[-1] = self._count(x)
        if name.endswith("?"):
            operands.append(Value(IrType(1), self._chance.choice(("true", "false"))))
        suffix = f".{x.type.suffix}" * (2 if name.endswith("cmp") else 1)
        return self._call(str(x.type), x.type, name.removesuffix("?") + suffix, *operands)

    def _with_overflow(self, x: Value) -> Value:
        name = self._chance.choice("su") + self._chance.choice(("add", "sub", "mul"))
        flag = x.type._replace(bits=1)
        fields = f"{{{x.type}, {flag}}}"
        pair = self._call(fields, x.type, f"{name}.with.overflow.{x.type.suffix}", x, self._operand(x))
        value, overflows = (
            self._emit(type, f"extractvalue {fields} {pair.text}, {k}")
            for k, type in enumerate((x.type, flag))
        )
        return self._emit(x.type, f"select {overflows}, {self._operand(x)}, {value}")

    def _across_lanes(self, x: Value) -> Value:
        chance, (bits, lanes), element = self._chance, x.type, IrType(x.type.bits)
        match chance.randrange(6):
            case 0 | 1:
                mask = ", ".join(f"i32 {chance.randrange(2 * lanes)}" for _ in range(lanes))
                return self._emit(x.type, f"shufflevector {x}, {self._operand(x)}, <{lanes} x i32> <{mask}>")
            case 2 | 3:
                lane = self._emit(
                    element, f"extractelement {self._operand(x)}, i32 {chance.randrange(lanes)}"
                )
                index = lane if chance.random() < 0.25 else f"i32 {chance.randrange(lanes)}"
                return self._emit(x.type, f"insertelement {x}, {lane}, {index}")
            case 4 if bits * lanes <= 128:
                return self._emit(IrType(bits * lanes), f"bitcast {x} to i{bits * lanes}")
        name = f"vector.reduce.{chance.choice(_REDUCTIONS)}.{x.type.suffix}"
        return self._call(str(element), element, name, x)

    def _branch(self, x: Value) -> Value:
        """A diamond or a switch, whose arms meet in a `phi`."""
        subject = self._emit(IrType(x.type.bits), f"extractelement {x}, i32 0") if x.type.lanes else x
        stem, known = f"b{len(self._lines)}", len(self._values)
        is_switch = subject.type.bits > 2 and self._chance.random() < 0.3
        arms = [f"{stem}_{k}" for k in range(self._chance.randint(3, 5) if is_switch else 2)]
        if is_switch:
            keys = self._chance.sample(range(7), len(arms) - 1)
            cases = " ".join(
                f"{subject.type} {key}, label %{arm}" for key, arm in zip(keys, arms[1:], strict=True)
            )
            self._lines.append(f"  switch {subject}, label %{arms[0]} [{cases}]")
        else:
            self._lines.append(f"  br {self._test(subject)}, label %{arms[0]}, label %{arms[1]}")
        incoming = []
        for arm in arms:
            self._lines.append(f"{arm}:")
            value = self._steps(x, self._chance.randint(0, 2))
            value = self._resized(value, x.type.bits) if value.type.lanes == x.type.lanes else x
            incoming.append(f"[{value.text}, %{arm}]")
            self._lines.append(f"  br label %{stem}")
            del self._values[known:]
        self._lines.append(f"{stem}:")
        return self._emit(x.type, f"phi {x.type} {', '.join(incoming)}")
