"""The element types at which a pattern can match."""

from collections.abc import Callable, Iterator, Sequence

from ...ir.expr import COMPARISONS
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ...semantics.division import OPERATORS as DIVISIONS
from . import terms
from .dialect import Dialect
from .terms import ROOT, Op, Term

# The types of a pattern's variables, of the root, of its operands and of each free choice.
Typing = dict[Term, Type]

LOGIC = frozenset[Op]({"and", "or", "not"})
BITWISE = frozenset[Op]({"bitand", "bitor", "bitxor", "bitnot"})
ON_BITS = frozenset[Op]({*BITWISE, "shl", "shr"})
ARITHMETIC = frozenset(
    {"add", "sub", "mul", "neg", "abs", "min", "max", "ceil", "leading zeros", *DIVISIONS, *ON_BITS}
)
ON_INTEGERS = frozenset[Op]({"floordiv", "floormod", "truncmod", "leading zeros", *ON_BITS})
_SELECTS: tuple[Op, ...] = ("select", "if_then_else")
# How many leading parts have the node's own type. The others are counts.
_SAME_TYPE: dict[Op, int] = {"ramp": 2, "broadcast": 1, "slice": 1, "transpose": 1, "reduce": 1, "marked": 1}


def fits(number: int | float, type: Type) -> bool:
    """Whether a literal in a pattern can match at this type."""
    if type.is_float:
        return True
    # A matcher compares an unsigned literal with the pattern's, converted to 64 bits.
    lowest = -(1 << 63) if type.bits == 64 else type.lowest
    return lowest <= number <= type.highest and number == int(number)


def _settled(term: Term, typing: Typing) -> Type | None:
    """The term's type, if it has no choice."""
    op, operands = term.op, term.args
    if op in LOGIC or op in COMPARISONS or (op == "reduce" and term.name in LOGIC):
        return BOOL
    if op == "cast" and term.args[0].op == "type":
        return term.args[0].type
    if op in ARITHMETIC or op in _SAME_TYPE or op in _SELECTS:
        alike = operands[1:] if op in _SELECTS else operands[: _SAME_TYPE.get(op)]
        return next(filter(None, (_settled(operand, typing) for operand in alike)), None)
    return typing.get(term)


def type_value(term: Term, type_of: Callable[[Term], Type]) -> Type:
    """The element type that a type term stands for."""
    match term:
        case Term("typeof", (x,)):
            return type_of(x)
        case Term("type"):
            return term.type
        case Term("choice", (Term("is", (asked,), kinds), then, otherwise)):
            return type_value(
                then if type_value(asked, type_of).kind in kinds.split() else otherwise, type_of
            )
    if term.op not in terms.TYPES:
        raise unsupported(term)
    type = type_value(term.args[0], type_of)
    if term.op in ("with kind", "with kind of"):
        kind = term.name or type_value(term.args[1], type_of).kind
        kind = "u" if kind == "bool" else kind
        return BOOL if (kind, type.bits) == ("u", 1) else Type(kind, type.bits)
    return Type(type.kind, int(type.bits * term.number)) if term.op == "with bits" else type


def unsupported(term: Term) -> Unsupported:
    unread = next((part for part in terms.subterms(term) if part.op == "opaque"), None)
    return Unsupported(f"cannot read `{unread.name if unread else terms.show(term)}`")


class Typings:
    """`choices` are the types to try where the pattern leaves a choice, and `allowed` all that exist."""

    def __init__(self, choices: Sequence[Type], allowed: Sequence[Type], dialect: Dialect) -> None:
        self._choices, self._allowed, self._bool_arithmetic = choices, allowed, dialect.untyped_constants
        self._on_integers = ON_INTEGERS - {"floordiv"} if dialect.is_by_hand else ON_INTEGERS
        self._signatures = dialect.intrinsics and dialect.intrinsics.signatures
        # No cast of a type to itself is left by the time that intrinsics are sought.
        self._casts_to_itself = not (dialect.intrinsics and dialect.intrinsics.in_vectors)

    def of(self, lhs: Term) -> Iterator[Typing]:
        for type, typing in self._choose([lhs], {}):
            yield from self._assign(lhs, type, {**typing, ROOT: type}, at_root=True)

    def _choose(self, operands: Sequence[Term], typing: Typing) -> Iterator[tuple[Type, Typing]]:
        """The types that operands of one type can have."""
        for operand in operands:
            if known := _settled(operand, typing):
                yield known, typing
                return
        choice = Term("chosen", number=sum(key.op == "chosen" for key in typing))
        for type in self._choices:
            yield type, {**typing, choice: type}

    def _assign(self, term: Term, type: Type, typing: Typing, at_root: bool = False) -> list[Typing]:
        op = term.op
        if op in terms.VARIABLES:
            if (op == "fconst") != type.is_float and (
                op == "fconst" or (op == "const" and not self._bool_arithmetic)
            ):
                return []
            return [{**typing, term: type}] if term not in typing else [typing] * (typing[term] == type)
        if op in ("lit", "host", "overflow", "made", "like"):
            # Unless constants are untyped, a literal matches only an integer.
            matches = op != "lit" or (
                fits(term.number, type) and (self._bool_arithmetic or not type.is_float)
            )
            return [typing] * matches
        operands = term.operands
        found = []
        for types, chosen in self._operand_types(term, operands, type, typing):
            if at_root:
                chosen = chosen | terms.by_operand(types)
            partial = [chosen]
            pairs = list(zip(operands, types, strict=False))
            # The arms of a select come first, as they may leave its condition no choice.
            for operand, operand_type in reversed(pairs) if op in _SELECTS else pairs:
                partial = [done for so_far in partial for done in self._assign(operand, operand_type, so_far)]
            found += partial
        return found

    def _operand_types(
        self, term: Term, operands: Sequence[Term], type: Type, typing: Typing
    ) -> list[tuple[Sequence[Type], Typing]]:
        op = term.op
        if op in ARITHMETIC or op == "ramp" or (op == "reduce" and term.name not in LOGIC):
            if (type == BOOL and (op not in ARITHMETIC or not (self._bool_arithmetic or op in BITWISE))) or (
                type.is_float and op in self._on_integers
            ):
                return []
        elif (op in LOGIC or op in COMPARISONS or op == "reduce") and type != BOOL:
            return []
        if op in ARITHMETIC or op in LOGIC or op in _SAME_TYPE:
            return [([type] * _SAME_TYPE.get(op, len(operands)), typing)]
        if op in COMPARISONS:
            return [((chosen, chosen), more) for chosen, more in self._choose(operands, typing)]
        if op in _SELECTS:
            return [((BOOL, type, type), typing)]
        if op in terms.CONVERSIONS:
            if term.args[0].op == "typeof" and term.args[0].args[0].op == "type of":
                typing = {**typing, term.args[0].args[0]: type}
            if operands[0].op == "leading zeros" and not type.wraps:
                return []
            if type_value(term.args[0], lambda of: _known(typing, of)) != type:
                return []
            return [
                ((source,), typing)
                for source in self._allowed
                if source != type or self._casts_to_itself or op != "cast" or term.args[0].op == "type"
            ]
        if op == "intrinsic" and self._signatures:
            return [
                (types, typing) for types in self._signatures(term.name, type) if len(types) == len(operands)
            ]
        raise unsupported(term)


def _known(typing: Typing, term: Term) -> Type:
    if term not in typing:
        raise unsupported(term)
    return typing[term]
