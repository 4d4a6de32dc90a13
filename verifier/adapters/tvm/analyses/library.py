"""What an analysis is told, and what it keeps: the visits of operands, and its tables of facts.

A visit gives any abstract value that contains the operand. That holds by induction, if the tables are right.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ....ir.expr import FALSE, TRUE, Expr, apply, cast, literal, negation, nodes, rebuilder, variable
from ....ir.types import BOOL, Type
from ....readers.cpp import scalars
from ....readers.cpp.library import VOID, Call, Fit
from ....readers.cpp.logic import both
from ....readers.cpp.results import first_unknown
from ....readers.cpp.scalars import I64, U64
from ....readers.cpp.syntax import Class, Node, TypeName
from ....readers.cpp.values import (
    NULL,
    Ambient,
    Cell,
    Choice,
    CType,
    Items,
    Location,
    Pointer,
    Struct,
    Value,
    concrete,
    constant,
    merge,
    type_argument,
    unknown,
)
from ....readers.patterns.trees import form
from ....semantics.evaluate import fold
from .domains import DOMAINS, INFINITY, Domain
from .expressions import Expressions, Word, is_expression_type
from .operands import Operand, Shapes

_QUERIES = {"CanProveGreaterEqual": "ge", "CanProveLess": "lt"}
# Enough to show a loop that mixes up two of them.
_EARLIER_FACTS = 2
# How many there are really, for code that asks.
_COUNT = variable("earlier facts", Type("u", 32))
# The label of an entry in the table of variables.
BOUND = "bound."
_ANALYZER, _TABLE, _END = Word("analyzer"), Word("table"), Word("end")


class Told(NamedTuple):
    """That an operand lies in an abstract value, where `when` holds, and the operand `scope` is true."""

    operand: Operand
    domain: Domain
    fields: Mapping[str, Expr]
    when: Expr = TRUE
    scope: Operand | None = None


class Answer(NamedTuple):
    """Where `proved` holds, the operand compares so with the number."""

    proved: Expr
    op: str
    operand: Operand
    number: Expr


@dataclass(frozen=True)
class Result:
    """A `ConstIntBound` or a `ModularSet`."""

    domain: Domain
    numbers: tuple[Expr, ...]


@dataclass(frozen=True)
class _Position:
    """An iterator into a vector."""

    items: tuple[Value, ...]
    index: int


class Analysis(Expressions):
    def __init__(self, shapes: Shapes, domain: Domain, owner: Class) -> None:
        super().__init__(shapes)
        self.domain, self._owner = domain, owner
        self.given: dict[tuple[Operand, str, str], Told] = {}
        self.answers: list[Answer] = []
        # What the tables held at each visit.
        self.at_visits: list[tuple[Operand, Told]] = []
        self.under_new_facts: list[Told] = []
        self.assumes: dict[str, None] = {}
        self.unread: Node | None = None
        self._members: dict[str, Value] = {}
        self._lists: list[Location] = []
        # For a variable: whether the table has it, and its entry.
        self.bindings: dict[Operand, tuple[Cell, Cell]] = {}

    def start(self) -> None:
        """Members are told apart by their types."""
        executor = self.executor
        executor.frame.scope = self._owner.path
        self.entry = executor.resolve(TypeName(("Entry",)))
        for field in self._owner.fields:
            assert field.declarator.type
            name, type = field.declarator.text, executor.resolve(field.declarator.type)
            if type.pointers and type.name in ("Analyzer", "AnalyzerObj"):
                self._members[name] = Pointer(constant(_ANALYZER))
            elif (type.pointers and type.name == "unordered_map") or type.name == "BoundMapType":
                self._members[name] = Word("memo")
            elif (
                type.name.endswith("map")
                and type_argument(type, 1) == self.entry
                and _TABLE not in self._members.values()
            ):
                self._members[name] = _TABLE
            elif (
                type.name == "vector"
                and not type.pointers
                and self._record(type_argument(type), "", None, True)
            ):
                self._members[name] = Location(Cell(name, type), (), type)
                self._lists.append(self._members[name])

    def _record(self, type: CType, name: str, scope: Operand | None, only_looks: bool = False) -> Value:
        """A struct of some expression and a fact about it."""
        declarators = (
            [f.declarator for f in type.definition.fields] if isinstance(type.definition, Class) else []
        )
        kinds = {d.text: d.type.name for d in declarators if d.type}
        if (
            sorted(kind == "Entry" for kind in kinds.values() if kind == "Entry" or is_expression_type(kind))
            != [False, True]
            or len(kinds) != 2
        ):
            return None
        if only_looks:
            return True
        e = Operand(name, "T")
        return Struct(
            type,
            {field: self.fresh(e, scope=scope) if kind == "Entry" else e for field, kind in kinds.items()},
        )

    def _numbers(
        self, e: Operand, domain: Domain, label: str = "", when: Expr = TRUE, scope: Operand | None = None
    ) -> dict[str, Expr]:
        fields = {field: variable(f"{e.name}.{label}{field}", I64) for field in domain.fields}
        self.given[e, domain.method, label] = Told(e, domain, fields, when, scope)
        return fields

    def fresh(self, e: Operand, label: str = "", when: Expr = TRUE, scope: Operand | None = None) -> Struct:
        """Any entry that contains the operand."""
        return Struct(self.entry, self._numbers(e, self.domain, label, when, scope))

    def asked(self, e: Operand, domain: Domain) -> Result:
        return Result(domain, tuple(self._numbers(e, domain).values()))

    def owns(self, type: TypeName) -> bool:
        others = ("Analyzer", "AnalyzerObj", "Range", "BoundMapType", *(domain.result for domain in DOMAINS))
        return type.name in others or super().owns(type)

    def name(self, name: TypeName, node: Node) -> Value:
        found = self._members.get(name.name) if len(name.parts) == 1 else None
        if isinstance(found, Location) and found.cell.initial is None:
            element = type_argument(found.type)
            earlier = (self._record(element, f"earlier{k + 1}", None) for k in range(_EARLIER_FACTS))
            found.cell.initial = Items(found.type, tuple(earlier))
            self.assumes[f"facts of constraints: {_EARLIER_FACTS} earlier ones stand for any number"] = None
        if found == Word("memo"):
            self.assumes["no memo: the caller gives no table in which to note bounds"] = None
            return NULL
        if name.parts == ("impl_",):
            return Pointer(constant(Ambient(self._owner.path)))
        return super().name(name, node) if found is None else found

    def undeclared(self, name: TypeName, node: Node) -> Value:
        number = {"kPosInf": INFINITY, "kNegInf": -INFINITY}.get(name.name)
        return number and literal(number, I64)

    def reached(self, value: Value, node: Node) -> None:
        if isinstance(value, Ambient) or value in (_TABLE, _ANALYZER) or isinstance(value, Items):
            self.unread = self.unread or node

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, Result) or (isinstance(value, Struct) and type.name == self.domain.result):
            return Fit.EXACT if isinstance(value, Result) and type.name == value.domain.result else Fit.NONE
        return super().fit(type, value)

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        if isinstance(value, Result):
            return value if type.name == value.domain.result else None
        return super().convert(type, value, node)

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        for domain in DOMAINS:
            if type.name == domain.result and len(values) == 2 and all(map(scalars.is_scalar, values)):
                self.assumes[f"built-in meaning: the constructor of {type.name} was not read"] = None
                return Result(domain, tuple(scalars.convert(I64, value) for value in values))
        return super().construct(type, values, node, name)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        match owner, name:
            case Result(domain, numbers), _ if name in domain.fields:
                return numbers[domain.fields.index(name)]
            case Word("found", _, Operand() as e), "second":
                has, entry = self._binding(e)
                self.executor.flow.fault(
                    negation(self.executor.flow.get(has)), "reads past the end of a table", node
                )
                return Location(entry, (), self.entry)
            case Word("range"), "min" | "extent":
                return Operand(name, "T")
        return super().member(owner, name, node)

    def _binding(self, e: Operand) -> tuple[Cell, Cell]:
        if e not in self.bindings:
            # Two variables may be one.
            self.unread = self.executor.current_code() if self.bindings else self.unread
            has = variable(f"{e.name} is bound", BOOL)
            self.bindings[e] = Cell("", initial=has), Cell("", self.entry, self.fresh(e, BOUND, has))
        return self.bindings[e]

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        flow = self.executor.flow
        match symbol, *values:
            case ("->", Result() as owner):
                return owner
            case ("==" | "!=", Word("found", _, Operand() as e), Word("end")) | (
                "==" | "!=",
                Word("end"),
                Word("found", _, Operand() as e),
            ):
                has = flow.get(self._binding(e)[0])
                return negation(has) if symbol == "==" else has
            case ("[]", Word("table"), Operand() as e):
                has, entry = self._binding(e)
                blank = Struct(self.entry, {name: unknown(node, type=I64) for name in self.domain.fields})
                flow.store[entry], flow.store[has] = merge(flow.get(has), flow.get(entry), blank), TRUE
                return Location(entry, (), self.entry)
        return super().operator(symbol, values, node)

    def intercept(self, call: Call) -> Value:
        flow = self.executor.flow
        match (call.owner, *form(call.name, call.values)):
            case (None | Ambient(), "VisitExpr", Operand() as e):
                self.at_visits += [(e, told) for told in self.kept(self.here())]
                # Under other facts, another visit may give another result.
                entry = self.fresh(e, label := "'" * len(self.at_visits))
                self.under_new_facts += [self.given[e, self.domain.method, label]] * bool(label)
                return entry
            case (None, "ExtractConstraints", Operand() as e, *_):
                self.assumes["built-in meaning: the checkout's own ExtractConstraints was not read"] = None
                return Word("constraints", of=e)
            case (None, name, Operand() as e) if self._gives_facts_again(name, e):
                type = self.executor.frame.result
                return Items(type, (self._record(type_argument(type), f"part of {e.name}", e),))
            case (None, "make", _, _) if call.qualifier[-1:] == (f"{self.domain.result}Node",):
                return self.construct(CType(self.domain.result), call.values, call.node, "")
            case (Word("analyzer"), name, Operand() as e) if found := [
                d for d in DOMAINS if d.method == name
            ]:
                return self.asked(e, found[0])
            case (Word("analyzer"), name, Operand() as e, number) if name in _QUERIES and scalars.is_scalar(
                number
            ):
                self.assumes[f"built-in meaning: the checkout's own {name} was not read"] = None
                self.answers.append(
                    Answer(variable(f"answer {len(self.answers) + 1}", BOOL), _QUERIES[name], e, number)
                )
                return self.answers[-1].proved
            case (Word("table"), "end"):
                return _END
            case (Word("table"), "find", Operand() as e):
                return Word("found", of=e)
            case (Word("table"), "count", Operand() as e):
                return scalars.convert(scalars.U64, flow.get(self._binding(e)[0]))
            case (Word("table"), "erase", Operand() as e):
                flow.store[self._binding(e)[0]] = FALSE
                return VOID
            case (Result(), "defined"):
                return TRUE
            case (Items(), _, *_) if call.place:
                return self._on_vector(call, call.owner, call.place)
        return super().intercept(call)

    def items(self, value: Value) -> Iterable[Value] | None:
        is_parts = isinstance(value, Word) and value.kind == "constraints"
        return self._any_part(value.of) if is_parts else None

    def _any_part(self, e: Operand) -> Iterator[Operand]:
        """One stands for all the parts of a constraint, if a round leaves the next nothing but its facts."""
        flow = self.executor.flow
        before = {cell: held for cell, held in flow.store.items() if cell.type.name != "vector"}
        yield e
        if any(flow.get(cell) is not held for cell, held in before.items()):
            self.unread = self.unread or self.executor.current_code()

    def _gives_facts_again(self, name: str, e: Operand) -> bool:
        """A function that finds the facts in a condition calls itself on a part, which is the induction."""
        frame = self.executor.frame
        is_again = frame.function is not None and frame.function.name == name and e.type == "bool"
        return (
            is_again
            and frame.result.name == "vector"
            and bool(self._record(type_argument(frame.result), "", None, True))
        )

    def _on_vector(self, call: Call, own: Items, place: Location) -> Value:
        is_list = any(place.cell is each.cell for each in self._lists)
        match form(call.name, call.values):
            case ("size" | "empty",) if is_list and "break" not in self.executor.frame.targets:
                size = apply(
                    "add", cast(U64, _COUNT), literal(U64.wrap(len(own.items) - _EARLIER_FACTS), U64)
                )
                return size if call.name == "size" else apply("eq", size, literal(0, U64))
            case ("begin" | "end",):
                return _Position(own.items, len(own.items) * (call.name == "end"))
            case ("insert", _Position(_, at) as where, _Position(items, start), _Position(same, stop)) if (
                where.items is own.items and items is same
            ):
                changed = (*own.items[:at], *items[start:stop], *own.items[at:])
            case ("resize", size) if (count := _as_followed(size)) is not None and count <= len(own.items):
                changed = own.items[:count]
            case _:
                return None
        self.executor.write(place, Items(own.type, changed), call.node)
        return VOID

    def kept(self, when: Expr = TRUE) -> Iterator[Told]:
        """The facts in the tables that were not there at the start."""
        flow = self.executor.flow
        for e, (has, entry) in self.bindings.items():
            if flow.get(entry) is not entry.initial and flow.get(has) is not FALSE:
                yield from self.told(e, flow.get(entry), both(when, flow.get(has)))
        for place in self._lists:
            if place.cell in flow.store:
                yield from self._listed(flow.get(place.cell), place.cell.initial.items, when)

    def _listed(self, value: Value, earlier: tuple[Value, ...], when: Expr) -> Iterator[Told]:
        match value:
            case Choice(condition, then, otherwise):
                yield from self._listed(then, earlier, both(when, condition))
                yield from self._listed(otherwise, earlier, both(when, negation(condition)))
            case Items(_, items):
                yield from (
                    told for item in items if item not in earlier for told in self._listed(item, (), when)
                )
            case Struct(_, fields):
                entry, e = sorted(fields.values(), key=lambda part: not isinstance(part, Struct))
                yield from self.told(e, entry, when)
            case _:
                self.unread = self.unread or self.executor.current_code()

    def told(self, e: Value, entry: Value, when: Expr = TRUE) -> Iterator[Told]:
        """What it is to say that the operand lies in the entry."""
        if isinstance(choice := e if isinstance(e, Choice) else entry, Choice):
            for condition, arm in (
                (choice.condition, choice.then),
                (negation(choice.condition), choice.otherwise),
            ):
                yield from self.told(*((arm, entry) if choice is e else (e, arm)), both(when, condition))
            return
        if isinstance(entry, Result) and entry.domain == self.domain:
            fields = dict(zip(self.domain.fields, entry.numbers, strict=True))
        else:
            fields = dict(entry.fields) if isinstance(entry, Struct) else {}
        if (
            isinstance(e, Operand)
            and fields.keys() == set(self.domain.fields)
            and all(map(scalars.is_scalar, fields.values()))
        ):
            yield Told(e, self.domain, {name: scalars.convert(I64, x) for name, x in fields.items()}, when)
        else:
            self.unread = self.unread or first_unknown(e, entry) or self.executor.current_code()


def _as_followed(size: Value) -> int | None:
    """A size of the list of facts, in the list that stands for it."""
    if not isinstance(size, Expr) or any(
        e.op not in ("add", "sub", "cast", "lit", "var") for e in nodes(size)
    ):
        return None
    return concrete(rebuilder(fold, {_COUNT: literal(_EARLIER_FACTS, _COUNT.type)})(size))
