"""`SplitExpr` and `SumExpr`: how they are stored, shared and made, and what they mean."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import ClassVar

from ....ir.expr import Expr, apply, literal, rebuilder, variable, variables
from ....ir.rule import Unsupported
from ....ir.types import BOOL, INT
from ....readers.cpp.library import VOID, Call, Fit
from ....readers.cpp.syntax import Class, Node, TypeName
from ....readers.cpp.values import (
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
    is_variable,
    places_in,
    type_argument,
    unknown,
)
from ....semantics.evaluate import fold
from .path import INFINITY, MAX_LENGTH, Dtype, Part, Path, as_int64, exact
from .terms import TYPE_FIELDS, UNDEFINED, Term, Terms

SPLIT, SUM = "SplitExpr", "SumExpr"
OPERAND, LOWER, UPPER = (variable(name, INT) for name in ("index", "lower", "upper"))
_SPLIT_FIELDS = ("index", "lower_factor", "upper_factor", "scale", "div_mode")
_POINTERS = ("ObjectPtr", "NodePtr")
Factors = tuple[Expr, Expr]


@dataclass
class Model:
    """What the checkout's own classes say."""

    # A new node of each kind.
    blank: dict[str, Struct] = field(default_factory=dict)
    # The value of each division mode, by its name.
    modes: dict[str, Expr] = field(default_factory=dict)
    # What `Normalize` makes of a split at scale 1, for each mode and for whether it has no upper factor.
    unscaled: dict[tuple[Expr | None, bool], Expr] = field(default_factory=dict)
    # What `Verify` asks of a finite upper factor.
    verified: Expr = field(default_factory=lambda: literal(True, BOOL))


@dataclass(frozen=True)
class _Position:
    """An iterator into a vector."""

    vector: Location
    index: int


def by_cases(value: Value, meaning: Callable[[Value], Expr]) -> Expr:
    """Leaves open the choices that no code has made."""
    if isinstance(value, Choice):
        test, arms = value.condition, (value.then, value.otherwise)
    elif isinstance(value, Expr) and value.op == "select":
        test, arms = value.args[0], (value.args[1], value.args[2])
    else:
        return meaning(value)
    then, otherwise = (by_cases(arm, meaning) for arm in arms)
    return then if then is otherwise else apply("select", exact(test), then, otherwise)


def filled(template: Expr, values: Mapping[Expr, Expr]) -> Expr:
    return _filled(template, tuple(values.items()))


@lru_cache(maxsize=4096)
def _filled(template: Expr, values: tuple[tuple[Expr, Expr], ...]) -> Expr:
    return rebuilder(fold, dict(values))(template)


def _number(value: Value) -> Expr:
    if not isinstance(value, Expr):
        raise Unsupported("a field of a canonical form is not understood")
    return exact(value)


class Forms(Terms):
    # Each kind of form, with the fields that it must have.
    KINDS: ClassVar[Mapping[str, tuple[str, ...]]] = {SPLIT: _SPLIT_FIELDS[:-1], SUM: ("args", "base")}

    def __init__(self) -> None:
        self.model = Model()

    def start(self, path: Path) -> None:
        super().start(path)
        # Those of each split that the path was given, which keep the invariant.
        self.given: list[Factors] = []
        self._cells: dict[Cell, Term] = {}

    def blank(self, kind: str) -> Struct:
        if kind not in self.model.blank:
            executor = self.executor
            type = executor.resolve(TypeName((f"{kind}Node",)))
            if not isinstance(type.definition, Class):
                raise Unsupported(f"cannot read the class of `{kind}`")
            fields: dict[str, Value] = dict.fromkeys(TYPE_FIELDS)
            with executor.inside(executor.frame_of(constant(None, type))):
                for declarator in (each.declarator for each in type.definition.fields):
                    assert declarator.type
                    fields[declarator.text] = executor.initial_value(
                        executor.resolve(declarator.type), declarator
                    )
            if not fields.keys() >= set(self.KINDS[kind]):
                raise Unsupported(f"`{kind}` lacks a field that it is known by")
            self.model.blank[kind] = Struct(type, fields)
        return self.model.blank[kind]

    def with_fields(self, kind: str, type: Dtype, **given: Value) -> Struct:
        """A field of which we know nothing is unknown."""
        blank = self.blank(kind)
        given |= dict.fromkeys(TYPE_FIELDS, type)
        code = self.executor.current_code()
        return Struct(
            blank.type, {name: given[name] if name in given else unknown(code) for name in blank.fields}
        )

    def held(self, node: Struct, term: Term | None = None) -> Term:
        term = term or replace(UNDEFINED)
        term.kind = node.type.name.removesuffix("Node")
        term.node = Location(Cell(term.kind, node.type, node), (), node.type)
        self._cells[term.node.cell] = term
        return term

    def any_mode(self) -> Expr | None:
        modes = list(self.model.modes.values())
        if not modes:
            return None
        return reduce(lambda a, b: apply("select", self.path.constant("mode", BOOL), b, a), modes)

    def any_split(self, type: Dtype) -> Struct:
        path = self.path
        index, lower, upper, scale = path.fresh("x"), *map(path.constant, ("lower", "upper", "scale"))
        factor = apply("select", path.constant("endless", BOOL), as_int64(INFINITY), as_int64(upper))
        numbers = {"lower_factor": as_int64(lower), "upper_factor": factor, "scale": as_int64(scale)}
        node = self.with_fields(SPLIT, type, index=Term(index, type), div_mode=self.any_mode(), **numbers)
        self.given.append((lower, exact(factor)))
        self._may_be_anything(self._unscaled(node), index)
        self._may_be_anything(self.meaning(node), index)
        return node

    def any_list(self, type: Dtype) -> Value:
        vector = self.blank(SUM).fields["args"].type
        items = tuple(self.held(self.any_split(type)) for _ in range(MAX_LENGTH))
        found: Value = Items(vector, items)
        for size in reversed(range(MAX_LENGTH)):
            found = Choice(self.path.constant("longer", BOOL), found, Items(vector, items[:size]))
        self.path.is_bounded = True
        self._may_be_anything(self.total(found), self.path.fresh("x"))
        return found

    def any_sum(self, type: Dtype) -> Struct:
        node = self.with_fields(
            SUM, type, args=self.any_list(type), base=as_int64(self.path.constant("base"))
        )
        self._may_be_anything(self.meaning(node), self.path.fresh("x"))
        return node

    def any_form(self, kind: str, type: Dtype) -> Struct:
        return self.any_split(type) if kind == SPLIT else self.any_sum(type)

    def _may_be_anything(self, term: Expr, stand_in: Expr) -> None:
        self.path.parts.append(Part(term, frozenset(variables(term)), stand_in))

    def stored_in(self, place: Location) -> Struct:
        """Without making the choices that are in it."""
        node = self.executor.flow.get(place.cell)
        if place.path or not isinstance(node, Struct):
            raise Unsupported("a canonical form is changed in a way that is not understood")
        return node

    def _unscaled(self, node: Struct) -> Expr:
        index, lower, upper, _, mode = map(node.fields.get, _SPLIT_FIELDS)
        known = {OPERAND: self.plain(index).value, LOWER: _number(lower)}

        def at(mode: Value, upper: Expr) -> Expr:
            if (mode, upper is INFINITY) not in self.model.unscaled:
                raise Unsupported("a split has a division mode that is not known")
            return filled(self.model.unscaled[mode, upper is INFINITY], {**known, UPPER: upper})

        return by_cases(mode, lambda own: by_cases(_number(upper), lambda factor: at(own, factor)))

    def meaning(self, node: Struct) -> Expr:
        if "args" in node.fields:
            return apply("add", self.total(node.fields["args"]), _number(node.fields["base"]))
        return apply("mul", self._unscaled(node), _number(node.fields["scale"]))

    def total(self, listed: Value) -> Expr:
        def of(items: Value) -> Expr:
            values = [self.meaning(node) for node in self.splits(items)]
            return reduce(lambda a, b: apply("add", a, b), values) if values else literal(0)

        return by_cases(listed, of)

    def splits(self, value: Value) -> Iterator[Struct]:
        """Each that a canonical form or a list holds."""
        match value:
            case Choice(test, then, otherwise) if test in self.path.truths:
                yield from self.splits(then if self.path.truths[test] else otherwise)
            case Choice(_, then, otherwise):
                yield from (*self.splits(then), *self.splits(otherwise))
            case Items(_, items):
                yield from (node for item in items for node in self.splits(item))
            case Term(node=Location() as place):
                yield from self.splits(self.stored_in(place))
            case Struct(_, fields):
                yield from self.splits(fields["args"]) if "args" in fields else [value]
            case _:
                raise Unsupported("the terms of a sum are not understood")

    def is_of_one_type(self, form: Value) -> bool:
        """A split has the type of its index, and a sum that of its splits."""
        node = self.stored_in(form.node) if isinstance(form, Term) and form.node else form
        types = [self.node_type(node)] if isinstance(node, Struct) else []
        for split in self.splits(node):
            types += [self.node_type(split), self.plain(split.fields["index"]).type]
        return all(self.path.are_alike(types[0], type) for type in types)

    def factors(self, split: Struct) -> Factors:
        return _number(split.fields["lower_factor"]), _number(split.fields["upper_factor"])

    def value_of(self, term: Term) -> Expr:
        if term is UNDEFINED:
            raise Unsupported("it uses an expression that is not defined")
        return self.meaning(self.stored_in(term.node)) if term.node else term.value

    def type_of(self, term: Term) -> Dtype:
        return self.node_type(self.stored_in(term.node)) if term.node else term.type

    def node_type(self, node: Struct) -> Dtype:
        """The field has had three names. The one that the code writes differs from the other two."""
        found = [node.fields[name] for name in TYPE_FIELDS]
        type = min(found, key=found.count)
        if not isinstance(type, Dtype):
            raise Unsupported("a canonical form has no type")
        return type

    def is_canonical(self, term: Term) -> bool:
        return self.is_a(term, SPLIT) or self.is_a(term, SUM)

    def is_a(self, term: Term, kind: str) -> bool:
        if kind == "CanonicalExpr":
            return self.is_canonical(term)
        if kind not in self.KINDS:
            return super().is_a(term, kind)
        if term.may_be_canonical and term.kind is None and kind not in term.is_not:
            if self.path.is_index(term.type) and self.path.pick((False, True)):
                self.held(self.any_form(kind, term.type), term)
                self.path.equate(term.value, self.value_of(term))
            else:
                term.is_not.add(kind)
        return term.kind == kind

    def owns(self, type: TypeName) -> bool:
        return type.name in (*self.KINDS, *_POINTERS) or super().owns(type)

    def fit(self, type: CType, value: Value) -> Fit | None:
        if isinstance(value, Term) and type.name in self.KINDS and not type.pointers:
            return Fit.EXACT if value.kind == type.name else Fit.NONE
        return Fit.NONE if type.name in self.KINDS and isinstance(value, Expr) else super().fit(type, value)

    def convert(self, type: CType, value: Value, node: Node) -> Value:
        if isinstance(value, Pointer) and value.target and value.target.cell in self._cells and type.pointers:
            return value
        return super().convert(type, value, node)

    def construct(self, type: CType, values: list[Value], node: Node, name: str) -> Value:
        match values:
            case [] if type.name in self.KINDS:
                return UNDEFINED
            case [Term() as term] if type.name == term.kind and term.node:
                return term
        return super().construct(type, values, node, name)

    def member(self, owner: Value, name: str, node: Node) -> Value:
        return owner if isinstance(owner, Term) and name == "node_" else super().member(owner, name, node)

    def operator(self, symbol: str, values: list[Value], node: Node) -> Value:
        match symbol, *values:
            case ("+", _Position(vector, index), offset) if (steps := concrete(offset)) is not None:
                return _Position(vector, index + steps)
        return super().operator(symbol, values, node)

    def primitive(self, call: Call) -> Value:
        asked = type_argument(CType("", arguments=call.arguments)).name.removesuffix("Node")
        match call.owner, call.name, *call.values:
            case (None, "make_object" | "make_node") if asked in self.KINDS:
                return self.held(self.blank(asked))
            case (None, "GetRef", Pointer(Location() as target)) if target.cell in self._cells:
                return self._cells[target.cell]
            case (Term(node=Location() as place), "CopyOnWrite") if is_variable(call.place):
                return self._writable(place, call)
            case (None, "stable_sort" | "sort", _Position(vector, 0), _Position(same, size), _) if (
                vector == same
            ):
                return self._shuffle(vector, size, call)
            case (Items(), _, *_) if call.place:
                return self._on_vector(call, call.owner, call.place)
        return super().primitive(call)

    def _writable(self, old: Location, call: Call) -> Pointer:
        """A copy. Pointers to the old node are lost: they would see the change if nothing shared it."""
        executor = self.executor
        for frame in executor.frames:
            for place in (each for each in (frame.this, *frame.names.values()) if isinstance(each, Location)):
                if place.cell is old.cell:
                    raise Unsupported(f"cannot tell what a reference sees after `{call.node}`")
                if any(each.cell is old.cell for each in places_in(executor.flow.get(place.cell))):
                    executor.flow.store[place.cell] = unknown(call.node)
        copy = self.held(self.stored_in(old))
        executor.write(call.place, copy, call.node)
        return Pointer(copy.node)

    def _shuffle(self, vector: Location, size: int, call: Call) -> Value:
        """Any order, whatever the comparison says. That must have nothing which it could change."""
        own, comparison = self.executor.read(vector), call.values[-1]
        written = (
            [token.text for token in comparison.function.span.tokens]
            if hasattr(comparison, "function")
            else []
        )
        if size != len(own.items) or written[:2] != ["[", "]"] or "CopyOnWrite" in written:
            return None
        left = list(own.items)
        order = tuple(left.pop(self.path.pick(range(len(left)))) for _ in own.items)
        self.executor.write(vector, Items(own.type, order), call.node)
        return VOID

    def _on_vector(self, call: Call, own: Items, place: Location) -> Value:
        match call.name, *call.values:
            case ("begin" | "end",):
                return _Position(place, len(own.items) * (call.name == "end"))
            case ("insert", _Position(vector, at), Term() as item) if vector == place and at <= len(
                own.items
            ):
                changed = (*own.items[:at], item, *own.items[at:])
            case ("Set", index, item) if (k := concrete(index)) is not None and 0 <= k < len(own.items):
                item = self.executor.convert(type_argument(own.type), item, call.node)
                changed = (*own.items[:k], item, *own.items[k + 1 :])
            case _:
                return None
        self.executor.write(place, Items(own.type, changed), call.node)
        return VOID
