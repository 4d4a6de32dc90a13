"""Cadence's C types and their conversions, and calls of `IVP_*` operations on the shipped model."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.expr import Expr, broadcast, call, cast, literal
from ...ir.paths import NoFit
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Lanes, Type
from ...readers.definitions import call_definition, instruction_set
from ...readers.language.scope import Scope
from ...semantics import derived

MODEL = "xtensa"
C_INT = Type("i", 32)

_SCALARS = {"int": C_INT, "unsigned": Type("u", 32), "bool": BOOL, "xb_int32pr": C_INT}
_SCALAR = re.compile(
    r"(?P<sign>u?)int(?P<bits>8|16|32|64)(?:_t)?|xb_int(?P<xb_bits>16|24|32|48)(?P<xb_sign>U?)v?"
)
_VECTOR = re.compile(r"xb_vec(?P<count>2N|N|N_2)x(?P<float>f?)(?P<bits>\d+)(?P<sign>U?)[vw]?")
_SELECT = re.compile(r"IVP_D?SEL(?:2NX|NX|N_2X)(?P<bits>8|16|32)(?P<sign>U?)I")


def part(vector: Expr, index: int, lanes: int) -> Expr:
    """Piece number `index` of a vector that is cut into pieces of `lanes` lanes."""
    if vector.op == "concat" and all(arg.type.lanes == Lanes(lanes) for arg in vector.args):
        return vector.args[index]
    if vector.type.lanes == Lanes(lanes):
        return vector
    return derived.slice_of(vector, literal(index * lanes), literal(1), Lanes(lanes))


def reinterpret(target: Type, x: Expr) -> Expr:
    def refuse(operand: Expr, type: Type) -> Expr:
        raise Unsupported("the bits of a float are reinterpreted")

    return x if x.type == target else call("bitcast", derived.bitcast(target, x, refuse), x)


class Vision(NamedTuple):
    """One generation of the vector unit."""

    generation: int
    # Cadence's N: how many 16-bit lanes a register has.
    n: int

    def __str__(self) -> str:
        return f"Q{self.generation}"

    def lanes(self, type: Type) -> int:
        """How many lanes of this element type fill a register or an accumulator."""
        return self.n * 16 // {24: 8, 48: 16, 64: 32}.get(type.bits, type.bits)

    def native(self, type: Type) -> Type:
        return type.with_lanes(Lanes(self.lanes(type)))

    def c_type(self, name: str) -> Type | None:
        """A type that C or Cadence's headers declare."""
        counts = {"2N": 2 * self.n, "N": self.n, "N_2": self.n // 2}
        if found := _VECTOR.fullmatch(name):
            kind = "f" if found["float"] else "u" if found["sign"] else "i"
            return Type(kind, int(found["bits"]), Lanes(counts[found["count"]]))
        if found := _SCALAR.fullmatch(name):
            return Type(
                "u" if found["sign"] or found["xb_sign"] else "i", int(found["bits"] or found["xb_bits"])
            )
        if name.startswith("vbool") and name[5:] in counts:
            return BOOL.with_lanes(Lanes(counts[name[5:]]))
        return _SCALARS.get(name)

    def c_name(self, type: Type) -> str:
        """A name of Cadence's for one register of this element type."""
        lanes = type.lane_count.factor if type.kind == "bool" else self.lanes(type)
        count = {2 * self.n: "2N", self.n: "N"}.get(lanes, "N_2")
        if type.kind == "bool":
            return f"vbool{count}"
        suffix = "" if type.is_float else {32: "v", 64: "w"}.get(type.bits, "")
        return f"xb_vec{count}x{'f' * type.is_float}{type.bits}{'U' * (type.kind == 'u')}{suffix}"

    def converts(self, source: Type, target: Type) -> bool:
        """Whether C++ does it unasked: between scalars, from one to a register, or between signs."""
        if source == target:
            return True
        if not (source.wraps and target.wraps) or target.lanes not in (None, self.native(target).lanes):
            return False
        return not source.lanes or (source.bits, source.lanes) == (target.bits, target.lanes)

    def convert(self, x: Expr, target: Type) -> Expr:
        if not self.converts(x.type, target):
            raise NoFit(f"{x.type} does not convert to {target}")
        converted = (
            literal(target.wrap(x.value), target.element) if x.op == "lit" else cast(target.element, x)
        )
        return broadcast(converted, target.lanes) if target.lanes and not x.type.lanes else converted

    def arity(self, name: str) -> int:
        return 3 if _SELECT.fullmatch(name) else len(self.parameters(_modelled_as(name)))

    def accumulates(self, name: str) -> bool:
        """Whether the operation updates its first operand, which the model then calls `sum`."""
        if _SELECT.fullmatch(name):
            return False
        definition, _ = instruction_set(MODEL).definitions[_modelled_as(name)]
        return any(first.name.text == "sum" for first in definition.parameters[:1])

    def operate(self, name: str, operands: Sequence[Expr | str]) -> Expr:
        """An operand that is text is the name of a selection pattern."""
        values = [x for x in operands if isinstance(x, Expr)]
        if (found := _SELECT.fullmatch(name)) and len(values) == 2 and isinstance(operands[-1], str):
            register = self.native(Type("u" if found["sign"] else "i", int(found["bits"])))
            return self._select(operands[-1], register, [self.convert(x, register) for x in values])
        name = _modelled_as(name)
        parameters = self.parameters(name)
        if not len(operands) == len(values) == len(parameters):
            raise NoFit(f"{name} takes {len(parameters)} values")
        return call_definition(MODEL, name, *map(self.convert, values, parameters))

    def _select(self, pattern: str, register: Type, pair: list[Expr]) -> Expr:
        viewed_as = self.parameters(_modelled_as(pattern))[0]
        selected = call_definition(MODEL, pattern, *(reinterpret(viewed_as, x) for x in pair))
        lanes = selected.type.lane_count.factor * viewed_as.bits // register.bits
        return reinterpret(register.with_lanes(Lanes(lanes)), selected)

    def parameters(self, name: str) -> list[Type]:
        """The model takes any lane count, and the C prototype exactly one register."""
        definition, home = instruction_set(MODEL).definitions[name]
        written = [parameter.type for parameter in definition.parameters]
        scope = Scope(home)
        types = [self.native(scope.type(t.args[0])) if t.kind == "index" else scope.type(t) for t in written]
        # A mask has a bit for each lane of the first operand.
        return [type.with_lanes(types[0].lanes) if type.kind == "bool" else type for type in types]


def _modelled_as(name: str) -> str:
    """A last U often only gives an operation's prototype unsigned types."""
    known = instruction_set(MODEL).definitions
    if name in known:
        return name
    base = name.removesuffix("U")
    if base in known and re.match(r"IVP_(MOV|S[LR]L|\w+U(A?2?NX|N_2X))", base):
        return base
    raise Unsupported(f"the Vision model has no {name}")
