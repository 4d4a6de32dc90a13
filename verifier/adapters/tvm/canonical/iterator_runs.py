"""What the arithmetic on the splits and sums of an iterator map must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ....ir.expr import TRUE, Expr, all_of, any_of, apply, literal
from ....readers.cpp.library import VOID
from ....readers.cpp.scalars import I32
from ....readers.cpp.syntax import Function
from ....readers.cpp.values import Pointer, Value
from .contracts import Claim, Contract, Use
from .iterators import ITER_SPLIT, ITER_SUM, Iterators
from .path import compared
from .runs import INDEX, Runner
from .terms import UNDEFINED, Term

_SUM_NODE = f"{ITER_SUM}Node"


@dataclass
class _Arithmetic(Contract):
    """It gives this value, or leaves it in its first argument. An undefined result says that it gave up."""

    wanted: Callable[[Use], Expr]

    def requires(self, use: Use) -> Expr:
        if self.result != "void":
            return compared("gt", use[2], literal(0))
        return (
            any_of(compared("eq", use[2], literal(sign)) for sign in (1, -1)) if use.arguments[2:] else TRUE
        )

    def before(self, use: Use) -> Sequence[Expr]:
        return [self.wanted(use)]

    def claims(self, use: Use, before: Sequence[Expr], result: Value) -> list[Claim]:
        library = use.library
        assert isinstance(library, Iterators)
        if self.result == "void":
            result = library.held(library.stored_in(use.arguments[0].target))
        if result is UNDEFINED:
            return []
        return [Claim(before[0], use.value(result)), Claim(TRUE, all_of(library.ranges(result)))]

    def effect(self, use: Use) -> Value:
        library, wanted, place = use.library, self.wanted(use), use.arguments[0].target
        library.executor.flow.store[place.cell] = library.any_form(ITER_SUM, INDEX)
        library.path.equate(use[0], wanted)
        return VOID


def _added(use: Use) -> Expr:
    return apply("add", use[0], apply("mul", use[1], use[2]))


def _divided(op: str) -> Callable[[Use], Expr]:
    return lambda use: apply(op, apply("add", use[0], use[1]), use[2])


_DIVISION = (ITER_SPLIT, "PrimExpr", "PrimExpr")
_CONTRACTS = (
    *(
        _Arithmetic(("AddToLhs",), None, (_SUM_NODE, other, "int"), "void", _added)
        for other in (ITER_SPLIT, ITER_SUM)
    ),
    _Arithmetic(
        ("MulToLhs",), None, (_SUM_NODE, "PrimExpr"), "void", lambda use: apply("mul", use[0], use[1])
    ),
    _Arithmetic(("SplitFloorDivConst",), None, _DIVISION, "PrimExpr", _divided("floordiv")),
    _Arithmetic(("SplitFloorModConst",), None, _DIVISION, "PrimExpr", _divided("floormod")),
)


class IteratorRunner(Runner):
    """The visitors, which call these functions, are not read."""

    LIBRARY = Iterators
    STAGE = "iter_map_simplify"
    WHY_UNREAD = "of an iterator map, only the arithmetic on splits and sums is read"

    def invariant(self, kept: Sequence[str]) -> str:
        return "a divisor, a lower factor and an extent are positive, and an iterator is within its extent"

    def is_entry(self, function: Function) -> bool:
        return self.contract(function) is not None

    def contract(self, function: Function) -> Contract | None:
        named = [each for each in _CONTRACTS if function.name in each.names]
        sorts = tuple(each.type and each.type.name for each in function.parameters) if named else ()
        return next((each for each in named if each.parameters == sorts), None)

    def learn_model(self) -> None:
        pass

    def relies_on(self, function: Function) -> Contract | None:
        contract = self.contract(function)
        return contract if contract and contract.result == "void" else None

    def owe(self, values: Sequence[Value]) -> None:
        pass

    def check_type(self, use: Use, result: Value, contract: Contract) -> None:
        pass

    def arguments(self, contract: Contract) -> list[Value]:
        library, path = self.library, self.library.path

        def argument(sort: str) -> Value:
            if sort == "int":
                return literal(path.pick((1, -1)), I32)
            if sort == "PrimExpr":
                return Term(path.constant("c"), INDEX)
            made = library.held(library.any_form(sort.removesuffix("Node"), INDEX))
            return Pointer(made.node) if sort == _SUM_NODE else made

        return list(map(argument, contract.parameters))
