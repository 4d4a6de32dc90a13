"""The expressions that an analysis is given, and their values.

An operand is open until the code asks what it is. The answer is then no, and another run has it yes.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ....ir.expr import Expr, apply, between, cast, literal, negation, ramp, variable
from ....ir.printer import show
from ....ir.types import BOOL, INT, Lanes, Type, scalar_type
from ....readers.analyses.integers import masked, wrapped
from ....readers.cpp.scalars import I64
from ....semantics.division import OPERATORS as DIVISIONS
from ..nodes import NODES, ON_BITS

CALLS = ON_BITS | {"if_then_else": "select", "likely": "likely"}
LITERALS = ("IntImm", "UIntImm")
COMPARISONS = ("EQ", "NE", "LT", "LE", "GT", "GE")
TRUTHS = (*COMPARISONS, "And", "Or", "Not")
PARTS = {
    **dict.fromkeys(NODES, ("a", "b")),
    "Not": ("a",),
    "Select": ("condition", "true_value", "false_value"),
    "Cast": ("value",),
    "Broadcast": ("value", "lanes"),
    "Ramp": ("base", "stride", "lanes"),
    "Let": ("var", "value", "body"),
}
_ARGUMENTS = "abcdefgh"
_ARITY = {"select": 3, "bitnot": 1, "likely": 1}
ROOT = "e"
Forms = Mapping[str, str]


@dataclass(frozen=True)
class Operand:
    """`type` is a type's name, or a letter that stands for any."""

    name: str
    type: str
    # For one that the analysis makes: its class, and its operands or its number.
    made: tuple[str, tuple["Operand | Expr", ...]] | None = None


def kind_of(name: str) -> str:
    """The class of a node, by any of the names that it has had."""
    kind = name.removesuffix("Node")
    return {"Variable": "Var", "VarExpr": "Var", "PrimVar": "Var", "Integer": "IntImm"}.get(kind, kind)


class Shapes:
    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        # The answers that were no.
        self.asked: dict[tuple[str, str], None] = {}

    def kind(self, e: Operand) -> str | None:
        return e.made[0] if e.made else self.forms.get(e.name)

    def callee(self, e: Operand) -> str | None:
        return self.forms.get(f"{e.name}()")

    def is_a(self, e: Operand, kind: str) -> bool:
        own = self.kind(e)
        is_truth = kind in TRUTHS
        if own is None and (e.type == "bool" or not is_truth):
            self.asked[e.name, kind] = None
        return own == kind or (own, kind) == ("SizeVar", "Var")

    def calls(self, e: Operand, name: str) -> bool:
        if self.callee(e) is None:
            self.asked[f"{e.name}()", name] = None
        return self.callee(e) == name

    def part(self, e: Operand, field: str) -> Operand | None:
        kind = self.kind(e) or ""
        if field not in PARTS.get(kind, ()):
            return None
        if e.made:
            found = e.made[1][PARTS[kind].index(field)]
            return found if isinstance(found, Operand) else None
        if kind in COMPARISONS or kind == "Cast" or (kind == "Let" and field != "body"):
            return _child(e, field, "T" if e.type == "bool" else "U" if e.type == "T" else f"{e.type}'")
        return _child(e, field, {"condition": "bool", "lanes": "i32"}.get(field, e.type))

    def argument(self, e: Operand, position: int) -> Operand | None:
        op = CALLS.get(self.callee(e) or "", "")
        if not 0 <= position < (_ARITY.get(op, 2) if op else len(_ARGUMENTS)):
            return None
        return _child(e, _ARGUMENTS[position], "bool" if (op, position) == ("select", 0) else e.type)

    def operands(self, e: Operand) -> list[Operand]:
        if self.kind(e) == "Call":
            count = len(_ARGUMENTS) if self.callee(e) in CALLS else 0
            return [found for k in range(count) if (found := self.argument(e, k))]
        return [found for field in PARTS.get(self.kind(e) or "", ()) if (found := self.part(e, field))]


def _child(e: Operand, field: str, type: str) -> Operand:
    return Operand(field if e.name == ROOT else f"{e.name}.{field}", type)


def number_of(e: Operand, type: Type = I64) -> Expr:
    """What a literal holds, while its type is still open."""
    return variable(f"number {e.name}", type)


class Values:
    """The values of operands at one choice of types. `when` gathers what TVM takes to hold of them."""

    def __init__(self, shapes: Shapes, types: Mapping[str, Type], all_wrap: bool) -> None:
        self._shapes, self._types, self._all_wrap = shapes, types, all_wrap
        self.when: dict[Expr, None] = {}
        self.numbers: dict[Expr, Expr] = {}
        self.doubt = ""
        self.assumes: dict[str, None] = {}

    def type(self, e: Operand) -> Type:
        if e.made and e.type == "":
            types = [
                self.type(part)
                for part in self._shapes.operands(e)
                if not part.made or part.made[0] != "IntImm"
            ]
            return max(types, key=lambda type: (type.bits, type.kind == "u"))
        return scalar_type(e.type) or self._types[e.type]

    def tree(self, e: Operand) -> Expr:
        """As the rule language has it. A vector stands for any one of its lanes."""
        kind, type = self._shapes.kind(e), self.type(e)
        if e.made and kind == "IntImm":
            number = e.made[1][0]
            assert isinstance(number, Expr)
            return cast(type, number)
        parts = [self.tree(part) for part in self._shapes.operands(e)]
        op = CALLS.get(self._shapes.callee(e) or "") if kind == "Call" else NODES.get(kind or "")
        if kind == "Ramp":
            step = apply("mul", cast(type, variable(f"lane of {e.name}", Type("i", 32))), parts[1])
            return apply("add", parts[0], step)
        if kind in ("Broadcast", "Cast", "Let") or op == "likely":
            return cast(type, parts[-1 if kind == "Let" else 0])
        if op:
            return apply(op, *([cast(type, part) for part in parts] if e.made else parts))
        return variable(e.name, type)

    def written(self, e: Operand) -> Expr:
        """With a ramp as a vector."""
        if self._shapes.kind(e) != "Ramp":
            return self.tree(e)
        base, stride, lanes = self._shapes.operands(e)
        return ramp(self.tree(base), self.tree(stride), Lanes.symbol(lanes.name))

    def name(self, e: Operand) -> str:
        return show(self.tree(e))

    def value(self, e: Operand) -> Expr:
        """An `int`, or a truth."""
        self._note(e)
        return self._exact(self.tree(e))

    def _note(self, e: Operand) -> None:
        kind, type = self._shapes.kind(e), self.type(e)
        for part in self._shapes.operands(e):
            self._note(part)
        if e.made or kind is None:
            return
        own = cast(INT, variable(e.name, type))
        if kind in LITERALS:
            self.numbers |= {number_of(e): own, number_of(e, Type("u", 64)): own}
            self.when[
                between(0, own, 2**64) if kind == "UIntImm" else apply("le", own, literal(I64.highest))
            ] = None
        elif kind == "SizeVar":
            self.when[apply("ge", own, literal(0))] = None
        elif kind == "Ramp":
            lane = cast(INT, variable(f"lane of {e.name}", Type("i", 32)))
            lanes = self._exact(self.tree(self._shapes.operands(e)[2]))
            self.when |= dict.fromkeys([apply("le", literal(0), lane), apply("lt", lane, lanes)])
            self.when[between(2, lanes, 2**15 - 1)] = None
        elif kind == "Call" and self._shapes.callee(e) not in (None, *CALLS):
            self.doubt = f"a call of `{self._shapes.callee(e)}` has no meaning here"
        elif kind not in (*PARTS, "Var", "Call"):
            self.doubt = f"a `{kind}` node has no meaning here"

    def _exact(self, e: Expr) -> Expr:
        op, type = e.op, e.type
        if op in ("var", "lit") or (op == "cast" and e.args[0].op in ("lit", "exact")):
            return e if type == BOOL else cast(INT, e)
        args = [self._exact(arg) for arg in e.args]
        if op == "cast":
            if BOOL in (type, e.args[0].type):
                return cast(BOOL if type == BOOL else INT, args[0])
            source = e.args[0].type
            is_wider = type.lowest <= source.lowest and source.highest <= type.highest
            return args[0] if is_wider else wrapped(type, args[0])
        if op == "bitand" and type != BOOL:
            return masked(type, args[0], args[1], cast(INT, e))
        if op.startswith("bit"):
            return e if type == BOOL else cast(INT, e)
        if op in ("shl", "shr"):
            self.when[between(0, args[1], type.bits - 1)] = None
            op, args = "mul" if op == "shl" else "floordiv", [args[0], apply("pow2", args[1])]
        elif op in DIVISIONS:
            self.when[negation(apply("eq", args[1], literal(0)))] = None
            if type.kind == "i":
                overflows = apply(
                    "and", apply("eq", args[0], literal(type.lowest)), apply("eq", args[1], literal(-1))
                )
                self.when[negation(overflows)] = None
        result = apply(op, *args)
        if op not in ("add", "sub", "mul") or type == BOOL:
            return result
        if type.kind == "u" or type.bits < 32 or self._all_wrap:
            return wrapped(type, result)
        self.assumes["no overflow: TVM leaves signed overflow undefined at 32 and 64 bits"] = None
        self.when[between(type.lowest, result, type.highest)] = None
        return result
