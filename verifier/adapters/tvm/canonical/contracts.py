"""What each helper must do. One text serves the proof of the helper, and its callers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....ir.expr import FALSE, TRUE, Expr, all_of, apply, between, literal
from ....ir.types import BOOL
from ....readers.cpp.library import VOID
from ....readers.cpp.syntax import Class, Function, TypeName
from ....readers.cpp.values import CType, Location, Pointer, Value
from .forms import SPLIT, SUM
from .library import VISITS, Simplifier
from .path import Dtype, as_int64, compared, exact
from .terms import EXPRESSIONS, TYPES, Term

PLAIN, LIST, NUMBER, MODE, TYPE, SLOT, ANALYSES = (
    "PrimExpr",
    "list",
    "number",
    "mode",
    "type",
    "slot",
    "analyses",
)
_SORTS = {
    SPLIT: SPLIT,
    SUM: SUM,
    "vector": LIST,
    "int64_t": NUMBER,
    "DivMode": MODE,
    "bool": "bool",
    "void": "void",
}
_SORTS |= dict.fromkeys(EXPRESSIONS, PLAIN) | dict.fromkeys(TYPES, TYPE)
_POINTED = dict.fromkeys(EXPRESSIONS, SLOT) | dict.fromkeys(("Analyzer", "AnalyzerObj"), ANALYSES)
_ZERO = literal(0)


class Claim(NamedTuple):
    wanted: Expr
    found: Expr


@dataclass
class Use:
    """One call. If the function is a method of a canonical form, the place of that is the first argument."""

    library: Simplifier
    arguments: list[Value]

    def __getitem__(self, position: int) -> Expr:
        return self.value(self.arguments[position])

    def value(self, given: Value) -> Expr:
        library = self.library
        match given:
            case Location():
                return library.meaning(library.stored_in(given))
            case Pointer(Location(type=CType(definition=Class())) as target):
                return self.value(target)
            case Pointer(target):
                return library.plain(library.executor.read(target)).value
            case Term():
                return library.value_of(given)
            case Expr():
                return exact(given)
        return library.total(given)

    def type_of(self, given: Value) -> Dtype | None:
        library = self.library
        match given:
            case Location() if not given.const:
                return library.node_type(library.stored_in(given))
            case Pointer(target) if isinstance(held := library.executor.read(target), Term):
                return self.type_of(held)
            case Term():
                return library.type_of(given)
            case Dtype():
                return given
            case Expr() | Pointer() | Location():
                return None
        return next(map(library.node_type, library.splits(given)), None)

    @property
    def type(self) -> Dtype:
        return next(filter(None, map(self.type_of, self.arguments)), Dtype("T", ()))

    def divided(self, op: str) -> Expr:
        """Before there were modes, all division truncated."""
        mode = (
            self.library.executor.flow.settle(self.library.executor.read(self.arguments[2]))
            if self.arguments[2:]
            else None
        )
        floors = mode is not None and mode is self.library.model.modes.get("kFloorDiv")
        return apply(f"floor{op}" if floors else f"trunc{op}", self[0], self[1])


@dataclass
class Contract:
    names: tuple[str, ...]
    # The sort of canonical form whose method it is, if any.
    owner: str | None
    parameters: tuple[str, ...]
    result: str

    def requires(self, use: Use) -> Expr:
        """What its callers must see to."""
        return TRUE

    def before(self, use: Use) -> Sequence[Expr]:
        """What must be remembered of the arguments."""
        return ()

    def claims(self, use: Use, before: Sequence[Expr], result: Value) -> list[Claim]:
        raise NotImplementedError

    def effect(self, use: Use) -> Value:
        """Does all that the contract allows, and gives the result."""
        raise NotImplementedError


@dataclass
class Computes(Contract):
    """It gives this value. If it returns nothing, its object takes that value."""

    wanted: Callable[[Use], Expr]

    def before(self, use: Use) -> Sequence[Expr]:
        return [self.wanted(use)]

    def claims(self, use: Use, before: Sequence[Expr], result: Value) -> list[Claim]:
        if self.result == PLAIN:
            use.library.plain(result)
        return [Claim(before[0], use.value(use.arguments[0] if self.result == "void" else result))]

    def effect(self, use: Use) -> Value:
        library, wanted, type = use.library, self.wanted(use), use.type
        if self.result == PLAIN:
            return Term(wanted, type)
        if self.result == NUMBER:
            return as_int64(wanted)
        if self.result == LIST:
            made = library.any_list(type)
        elif self.result == "void":
            made = use.arguments[0]
            library.executor.flow.store[made.cell] = library.any_form(self.owner or "", type)
        else:
            made = library.held(library.any_form(self.result, type))
        library.path.equate(use.value(made), wanted)
        return VOID if self.result == "void" else made


class Divides(Computes):
    def requires(self, use: Use) -> Expr:
        return compared("gt", use[1], _ZERO)


class TakesRemainder(Divides):
    """Its divisor becomes an upper factor, where the highest number means that there is none."""


class ComparesIndices(Contract):
    @staticmethod
    def _indices(use: Use) -> list[Term]:
        nodes = use.arguments[0], use.arguments[1].node
        return [use.library.plain(use.library.stored_in(node).fields["index"]) for node in nodes]

    def claims(self, use: Use, before: Sequence[Expr], result: Value) -> list[Claim]:
        a, b = self._indices(use)
        return [Claim(a.value, b.value if use.library.path.decide(result) else a.value)]

    def effect(self, use: Use) -> Value:
        a, b = self._indices(use)
        return literal(use.library.are_equal(a, b, "index"), BOOL)


class CancelsFactor(Contract):
    """If it says so, it has taken the third out of the first two. If not, it has changed neither."""

    def requires(self, use: Use) -> Expr:
        return compared("ne", use[1], _ZERO)

    def before(self, use: Use) -> Sequence[Expr]:
        return [use[0], use[1]]

    def claims(self, use: Use, before: Sequence[Expr], result: Value) -> list[Claim]:
        factor = use[2] if use.library.path.decide(result) else literal(1)
        return [Claim(before[k], apply("mul", use[k], factor)) for k in range(2)]

    def effect(self, use: Use) -> Value:
        path, type = use.library.path, use.type
        code = use.library.executor.current_code()
        values = [use[0], use[1], None]
        if succeeds := path.pick((False, True)):
            factor = path.fresh("x")
            values = [path.fresh("x"), path.fresh("x"), factor]
            for k in range(2):
                path.equate(use[k], apply("mul", values[k] or factor, factor))
        for slot, value in zip(use.arguments, values, strict=True):
            use.library.executor.write(slot.target, value and Term(value, type), code)
        return TRUE if succeeds else FALSE


class CastKeeps(Contract):
    """If it says so, the cast keeps the value of its subject, and of the index of a split that is not 0."""

    def _subjects(self, use: Use) -> list[Term]:
        library, first = use.library, use.arguments[0]
        if not self.owner:
            return [library.plain(use.arguments[1])]
        node = library.stored_in(first)
        if library.path.decide(compared("eq", exact(node.fields["scale"]), _ZERO)):
            return []
        return [library.plain(node.fields["index"]), Term(use[0], use.type)]

    @staticmethod
    def _target(use: Use) -> Dtype:
        return next(each for each in use.arguments if isinstance(each, Dtype))

    def claims(self, use: Use, before: Sequence[Expr], result: Value) -> list[Claim]:
        subjects = self._subjects(use) if use.library.path.decide(result) else []
        found = [Claim(use.library.converted(self._target(use), each).value, each.value) for each in subjects]
        return found or [Claim(_ZERO, _ZERO)]

    def effect(self, use: Use) -> Value:
        library, target = use.library, use.library.path.type(self._target(use))
        if not library.path.pick((False, True)):
            return FALSE
        subjects = self._subjects(use)
        library.fitting.update((target, each.value) for each in subjects)
        library.path.facts += [between(target.lowest, each.value, target.highest) for each in subjects[-1:]]
        return TRUE


class CommonDivisor(Contract):
    """Its proof is in `divisors`."""

    def effect(self, use: Use) -> Value:
        path = use.library.path
        numbers = [x.args[0] if x.op == "abs" else x for x in (use[1], use[0])]
        if path.decide(all_of(compared("eq", x, _ZERO) for x in numbers)):
            return as_int64(_ZERO)
        divisor = path.constant("gcd")
        path.assume(compared("gt", divisor, _ZERO))
        path.multiples[divisor] = [
            *numbers,
            *(x for number in numbers for x in path.multiples.get(number, ())),
        ]
        for x in path.multiples[divisor]:
            path.assume(compared("eq", apply("truncmod", x, divisor), _ZERO))
        return as_int64(divisor)


def _scaled_sum(use: Use) -> Expr:
    return apply("add", use[0], apply("mul", use[1], use[2]))


def _product(use: Use) -> Expr:
    return apply("mul", use[0], use[1])


CONTRACTS = (
    Computes(("Normalize",), SPLIT, (), PLAIN, lambda use: use[0]),
    Computes(("NormalizeWithScale",), SPLIT, (NUMBER,), PLAIN, _product),
    ComparesIndices(("IndexEqual",), SPLIT, (SPLIT,), "bool"),
    CastKeeps(("CanPushCastToChildren",), SPLIT, (TYPE, ANALYSES), "bool"),
    CastKeeps(("CastIsSafe",), None, (TYPE, PLAIN, ANALYSES), "bool"),
    Computes(("Normalize",), SUM, (), PLAIN, lambda use: use[0]),
    Computes(("Normalize_",), None, (TYPE, LIST, NUMBER), PLAIN, lambda use: apply("add", use[1], use[2])),
    Computes(("SimplifySplitExprs",), None, (LIST,), LIST, lambda use: use[0]),
    *(Computes(("AddToSelf",), SUM, (other, NUMBER), "void", _scaled_sum) for other in (SPLIT, SUM)),
    *(
        kind((name,), None, (SPLIT, NUMBER, *mode), SPLIT, wanted)
        for kind, name, wanted in (
            (Divides, "SplitDivConst", lambda use: use.divided("div")),
            (TakesRemainder, "SplitModConst", lambda use: use.divided("mod")),
        )
        for mode in ((), (MODE,))
    ),
    CancelsFactor(("ProdDivSimplify",), None, (SLOT, SLOT, SLOT), "bool"),
    Computes(("MulAndNormalize",), None, (PLAIN, PLAIN), PLAIN, _product),
    Computes((*VISITS, "CanonicalSimplify"), None, (PLAIN,), PLAIN, lambda use: use[0]),
    Computes(("floordiv",), None, (NUMBER, NUMBER), NUMBER, lambda use: apply("floordiv", use[0], use[1])),
    Computes(("floormod",), None, (NUMBER, NUMBER), NUMBER, lambda use: apply("floormod", use[0], use[1])),
    CommonDivisor(("ZeroAwareGCD",), None, (NUMBER, NUMBER), NUMBER),
)


def _sort(type: TypeName | None) -> str | None:
    """None for a reference through which the function could write."""
    if type is None or (type.reference and not type.const) or type.pointers > 1:
        return None
    return (_POINTED if type.pointers else _SORTS).get(type.name)


def contract_of(function: Function) -> Contract | None:
    """With another signature it has none, and its callers run it."""
    owner = function.scope[-1].removesuffix("Node") if function.scope else ""
    is_method = owner in (SPLIT, SUM) and "static" not in function.marks
    for contract in CONTRACTS:
        if function.name in contract.names and contract.owner == (owner if is_method else None):
            sorts = tuple(_sort(parameter.type) for parameter in function.parameters)
            keeps_object = not is_method or contract.result == "void" or "const" in function.marks
            if (sorts, _sort(function.result)) == (contract.parameters, contract.result) and keeps_object:
                return contract
    return None
