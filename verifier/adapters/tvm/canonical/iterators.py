"""The splits and sums of an iterator map, whose factors are expressions."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import ClassVar

from ....ir.expr import FALSE, TRUE, Expr, apply, literal, variable
from ....ir.rule import Unsupported
from ....ir.types import INT
from ....readers.cpp import scalars
from ....readers.cpp.library import Call, Fit
from ....readers.cpp.syntax import Function, Node, TypeName
from ....readers.cpp.values import Ambient, Cell, CType, Items, Location, Struct, Value, constant
from .forms import by_cases
from .library import Simplifier, Word
from .path import MAX_LENGTH, Dtype, Path, compared, exact
from .terms import LITERAL, UNDEFINED, Term

MARK, ITER_SPLIT, ITER_SUM = "IterMark", "IterSplitExpr", "IterSumExpr"
_ZERO, _ONE = literal(0), literal(1)
_LOG = Word("log")
_TESTS = {"is_zero": _ZERO, "is_one": _ONE}
_PADS = "it pads its dividend, which was followed only where no padding is needed"


def size_name(iterator: Expr) -> str:
    return f"size({iterator.value})"


class Iterators(Simplifier):
    KINDS: ClassVar[Mapping[str, tuple[str, ...]]] = {
        MARK: ("source", "extent"),
        ITER_SPLIT: ("source", "lower_factor", "extent", "scale"),
        ITER_SUM: ("args", "base"),
    }

    def start(self, path: Path) -> None:
        super().start(path)
        # Where each constructor that is running leaves its node.
        self._made: list[Location] = []

    def _positive(self, stem: str, type: Dtype) -> Term:
        self.path.assume(compared("gt", value := self.path.constant(stem), _ZERO))
        return Term(value, type)

    def any_split(self, type: Dtype) -> Struct:
        path = self.path
        source = Term(path.fresh("x"), type)
        size = Term(variable(size_name(source.value), INT), type)
        path.facts += [compared("ge", source.value, _ZERO), compared("lt", source.value, size.value)]
        mark = self.held(self.with_fields(MARK, type, source=source, extent=size))
        lower, extent = self._positive("lower", type), self._positive("extent", type)
        scale = Term(path.constant("scale"), type)
        return self.with_fields(ITER_SPLIT, type, source=mark, lower_factor=lower, extent=extent, scale=scale)

    def any_form(self, kind: str, type: Dtype) -> Struct:
        if kind == ITER_SPLIT:
            return self.any_split(type)
        self.path.is_bounded = True
        items = tuple(self.held(self.any_split(type)) for _ in range(self.path.pick(range(MAX_LENGTH + 1))))
        args = Items(self.blank(ITER_SUM).fields["args"].type, items)
        return self.with_fields(ITER_SUM, type, args=args, base=Term(self.path.constant("base"), type))

    def meaning(self, node: Struct) -> Expr:
        """As the header's comments define it. The code that converts one relies on analyses."""
        if "args" in node.fields:
            return apply("add", self.total(node.fields["args"]), self._field(node, "base"))
        if "scale" not in node.fields:
            return self._field(node, "source")
        source, lower, extent, scale = (self._field(node, name) for name in self.KINDS[ITER_SPLIT])
        return apply("mul", apply("floormod", apply("floordiv", source, lower), extent), scale)

    def total(self, listed: Value) -> Expr:
        def of(items: Value) -> Expr:
            if not isinstance(items, Items):
                raise Unsupported("the terms of a sum are not understood")
            return reduce(lambda a, b: apply("add", a, b), map(self._value, items.items), _ZERO)

        return by_cases(listed, of)

    def _field(self, node: Struct, name: str) -> Expr:
        return self._value(node.fields[name])

    def _value(self, term: Value) -> Expr:
        if not isinstance(term, Term):
            raise Unsupported("a field of an iterator is not understood")
        return self.value_of(term)

    def ranges(self, term: Value) -> Iterator[Expr]:
        """What must hold of each split and each mark that it is made of."""
        if not isinstance(term, Term) or not term.node:
            return
        node = self.stored_in(term.node)
        if term.kind == MARK:
            yield compared("ge", self.meaning(node), _ZERO)
            yield compared("lt", self.meaning(node), self._field(node, "extent"))
        elif term.kind == ITER_SPLIT:
            yield from (compared("gt", self._field(node, name), _ZERO) for name in ("lower_factor", "extent"))
        for part in node.fields["args"].items if term.kind == ITER_SUM else [node.fields["source"]]:
            yield from self.ranges(part)

    def is_canonical(self, term: Term) -> bool:
        return term.node is not None

    def owns(self, type: TypeName) -> bool:
        return type.name == "ErrorLogger" or super().owns(type)

    def name(self, name: TypeName, node: Node) -> Value:
        return self._made[-1] if name.parts == ("data_",) and self._made else super().name(name, node)

    def fit(self, type: CType, value: Value) -> Fit | None:
        return Fit.NONE if type.name in self.KINDS and isinstance(value, Items) else super().fit(type, value)

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        if type.name == "ErrorLogger":
            return _LOG
        if (made := super().construct(type, values, node, name)) is not None or type.name not in self.KINDS:
            return made
        executor = self.executor
        own = [f for f in executor.frame.program.named(type.name) if isinstance(f, Function) and f.is_defined]
        self._made.append(Location(Cell("data_", CType("ObjectPtr"), UNDEFINED), (), CType("ObjectPtr")))
        call = Call(type.name, values, values, node)
        is_run = own and executor.call_best(own, call, constant(Ambient(own[0].scope))) is not None
        made = executor.read(self._made.pop())
        return made if is_run else None

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        return _LOG if symbol == "<<" and values[0] is _LOG else super().operator(symbol, values, node)

    def intercept(self, call: Call) -> Value:
        match call.name, *call.values:
            case ("CanProveDivisible", Term() as a, Term() as b):
                self.promise("what CanProveDivisible says is true")
                return self._perhaps(_divides(self.plain(b).value, self.plain(a).value))
            case (
                "PadDividendToDivisor",
                Term(node=Location() as place) as split,
                Term() as base,
                Term() as by,
            ):
                return self._unpadded(split, self.stored_in(place), base.value, by.value)
        return super().intercept(call)

    def _perhaps(self, fact: Expr) -> Expr:
        if fact is FALSE or not self.path.pick((False, True)):
            return FALSE
        self.path.facts.append(fact)
        return TRUE

    def _unpadded(self, split: Term, node: Struct, base: Expr, divisor: Expr) -> Value:
        """Padding depends on every other use of the iterator. These paths can only refute."""
        if self.path.pick((False, True)):
            return Items(CType("pair"), (UNDEFINED, UNDEFINED))
        size = self._field(self.stored_in(node.fields["source"].node), "extent")
        step = apply("mul", self._field(node, "lower_factor"), divisor)
        self.path.facts += [compared("gt", divisor, _ZERO), _divides(divisor, base), _divides(step, size)]
        self.path.doubt = _PADS
        return Items(CType("pair"), (split, Term(_ZERO, self.type_of(split), LITERAL)))

    def primitive(self, call: Call) -> Value:
        parts: list[Value] = [call.owner, call.name, *call.values]
        match parts:
            case (None, name, Term() as term) if name in _TESTS:
                return self._perhaps(compared("eq", self.plain(term).value, _TESTS[name]))
            case (None, "is_const_int", Term() as term, number) if scalars.is_scalar(number):
                return self._perhaps(compared("eq", self.plain(term).value, exact(number)))
            case (None, "ceildiv", Term() as a, Term() as b):
                return self.built(
                    "floordiv", self.built("sub", self.built("add", a, b), literal(1, scalars.I32)), b
                )
            case (Word("analyzer"), "CanProveEqual", Term() as a, Term() as b):
                self.promise("what CanProveEqual says is true")
                return self._perhaps(compared("eq", self.plain(a).value, self.plain(b).value))
        return super().primitive(call)

    def are_equal(self, a: Term, b: Term, how: str) -> bool:
        is_equal = super().are_equal(a, b, how)
        if is_equal and a.kind == b.kind == MARK and a.node and b.node:
            self.path.equate(*(self._field(self.stored_in(node), "extent") for node in (b.node, a.node)))
        return is_equal


def _divides(divisor: Expr, multiple: Expr) -> Expr:
    return compared("eq", apply("floormod", multiple, divisor), _ZERO)
