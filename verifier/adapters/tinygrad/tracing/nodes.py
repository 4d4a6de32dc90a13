"""Operands whose shape is chosen only when the pattern or the function asks for it."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from ....ir.expr import Expr, literal, variable
from ....ir.paths import Choices
from ....ir.types import BOOL, INT, Type
from ..library import Library, UOp
from ..operators import ARITIES, CASTS, COMPARISONS, COUNTERS, SHAPED, SHIFTS, yields
from ..patterns import allowed_dtypes, transfer_signature
from ..terms import F64, compare, convert, make
from .numbers import Number, is_symbolic, lift, term
from .path import Path, running
from .unknowns import Unknown

# A function may open operands that cost this much in all. Sums of many terms multiply the paths most.
OPENED = 5
_NESTED_COST = 3
_MAX_COMPARISONS = 2000
_UNSET: Any = object()
# `-u` is `u * -1`, and `u - 1` is `u + -1`, at unsigned types too.
_WITH_NEGATIVES = ("ADD", "MUL")


class Domain(NamedTuple):
    """The nodes that a rule is run on."""

    library: Library
    # A subclass of `Operand` and of the checkout's `UOp`.
    node_class: Any
    types: tuple[Type, ...]
    # For each type, the operations that have results of it.
    ops: dict[Type, frozenset[Any]]
    constants_fit: bool
    # The signatures of the operations that an earlier rule always rewrites.
    rewritten: frozenset[str] = frozenset()
    bounds_overflow: bool = True


def operations(library: Library) -> dict[Type, frozenset[Any]]:
    scalar = {op: name for op, name in library.names.items() if name not in SHAPED}
    return {t: frozenset(op for op, name in scalar.items() if yields(name, t)) for t in library.dtypes}


class Graph(Path):
    """A path, with the nodes that it has made up."""

    def __init__(self, choices: Choices, domain: Domain) -> None:
        super().__init__(choices)
        self.domain, self.library = domain, domain.library
        self.operands: list[Operand] = []
        self.names: set[str] = set()
        # Each node whose bounds were asked for, with the variables that stand for them.
        self.bounds: list[tuple[UOp, Expr, Expr]] = []
        self.distinct: set[tuple[int, int]] = set()
        self.chosen: list[tuple[str, str]] = []
        self.opened = self.comparisons = 0
        self.has_weak_variable = False
        # Whether the function has opened a node, and whether it has returned.
        self.looks_inside = self.has_returned = False
        # What was left out, and what was taken for granted.
        self.limits: dict[str, None] = {}
        self.earlier: dict[str, None] = {}

    def fresh(self, name: str) -> str:
        while name in self.names:
            name += "_"
        self.names.add(name)
        return name

    def pick_type(self, fitting: Iterable[Type]) -> Type:
        if not (types := list(fitting)):
            self.abandon()
        type = self.choices.pick(types)
        self.chosen.append(("type", str(type)))
        return type

    def operand(self, name: str, type: Type, dtype: Any = None) -> "Operand":
        node: Operand = object.__new__(self.domain.node_class)
        node.start(self, self.fresh(name), type, dtype or self.library.dtypes[type])
        self.operands.append(node)
        return node

    def fresh_bounds(self, node: UOp) -> tuple[Any, Any]:
        if node.dtype not in self.library.types:
            self.escape(f"asks for the bounds of a value of type {node.dtype}")
        name = node.label if isinstance(node, Operand) else "part"
        type = self.library.type_of(node)
        low, high = (variable(self.fresh(f"{name}_{end}"), type) for end in ("min", "max"))
        self.bounds.append((node, low, high))
        if type.wraps and self.domain.bounds_overflow:
            for end, limit, op in ((low, type.lowest, "sub"), (high, type.highest, "add")):
                excess = convert(INT, variable(f"{end.value}_excess", Type("u", type.bits)))
                first = make(op, literal(limit), literal(1))
                self.clipped[convert(INT, end)] = literal(limit), make(op, first, excess)
        return lift(low), lift(high)


def graph(owner: Any = None) -> Graph:
    path = running(owner)
    assert isinstance(path, Graph)
    return path


class SomeOp:
    """The `op` of an operand that may still be one of several."""

    def __init__(self, node: "Operand") -> None:
        self.node = node

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SomeOp):
            return bool(self.node.real.is_among([other]))
        mine, theirs = self.node.real, other.node.real
        if mine is theirs or not (mine.ops & theirs.ops and graph().either()):
            return mine is theirs
        mine.twins.append(theirs)
        theirs.twins.append(mine)
        return True

    def __hash__(self) -> int:
        return hash(self.node.real.settle("looks up the operation of"))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.node.real.settle("asks for the operation of"), name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """`isinstance` asks for this."""
        return self.node.owner.library.module.Ops


class _SomeOrder:
    """Stands for a key by which operands are sorted."""

    def __lt__(self, other: object) -> bool:
        return graph().either()

    __gt__ = __le__ = __ge__ = __eq__ = __lt__


class Operand:
    """Any scalar node that is not `Invalid`, unless the pattern says that it is."""

    dtype: Any
    tuplize = _SomeOrder()

    def start(self, owner: Graph, label: str, type: Type, dtype: Any) -> None:
        self.owner, self.label, self.value_type, self.dtype = owner, label, type, dtype
        is_weak_constant = dtype is not owner.library.dtypes[type]
        self.ops = frozenset([owner.library.ops["CONST"]]) if is_weak_constant else owner.domain.ops[type]
        # Whether something has said what it is, and not only what it is not.
        self.is_narrowed = is_weak_constant
        self.is_in_pattern = False
        self.parent_name = ""
        # Operands that have turned out to have the same operation.
        self.twins: list[Operand] = []
        self.sources: tuple[UOp, ...] | None = None
        self.argument = _UNSET
        self.variable_type = type
        self.tag = Unknown("the tag of an operand")
        # The node that it has turned out to be.
        self.alias: UOp | None = None

    @property
    def real(self) -> UOp:
        graph(self.owner)
        return self if self.alias is None else real(self.alias)

    @property
    def is_open(self) -> bool:
        return self.sources is None and self.argument is _UNSET

    @property
    def op(self) -> Any:
        if (node := self.real) is not self:
            return node.op
        return next(iter(self.ops)) if len(self.ops) == 1 else SomeOp(self)

    @property
    def src(self) -> tuple[UOp, ...]:
        if (node := self.real) is not self:
            return tuple(node.src)
        if self.sources is None:
            name = self.owner.library.names[self.settle("walks the graph under")]
            if name != "CONST":
                self.owner.looks_inside = True
                self._pay(name)
            self.open([None] * ARITIES.get(name, 0))
        return tuple(self.sources or ())

    @property
    def arg(self) -> Any:
        if (node := self.real) is not self:
            return node.arg
        if self.argument is _UNSET:
            if not self.is_narrowed:
                return Unknown(
                    "the argument of an operand that may be any node", (self.owner.library.invalid,)
                )
            op = self.settle("reads the argument of")
            if (name := self.owner.library.names[op]) == "CONST":
                self._choose_sign()
                self.argument = lift(self.variable, is_constant=True)
            elif name in ARITIES and name not in COUNTERS:
                return self.owner.library.argument(name, self.dtype)
            else:
                self.owner.escape(f"reads the argument of Ops.{op.name}")
        return self.argument

    def _choose_sign(self) -> None:
        owner, type = self.owner, self.value_type
        is_as_written = owner.library.weak(type) is None or not self.has_own_type
        is_asked = owner.domain.constants_fit and not owner.has_returned
        may_be_negative = type.kind == "u" and self.parent_name in _WITH_NEGATIVES
        if may_be_negative and is_as_written and is_asked and owner.either():
            self.variable_type = Type("i", type.bits)
            owner.assume(compare("lt", self.variable, literal(0)))

    @property
    def base(self) -> UOp:
        return self

    @property
    def is_invalid(self) -> bool:
        return self.argument is self.owner.library.invalid

    @property
    def variable(self) -> Expr:
        is_constant = self.ops == {self.owner.library.ops["CONST"]}
        if is_constant and self.value_type.wraps and not self.owner.domain.constants_fit:
            return variable(self.label, INT)
        return variable(self.label, self.variable_type)

    def is_among(self, ops: Iterable[Any]) -> bool:
        asked = frozenset(op for op in ops if type(op) is self.owner.library.module.Ops)
        if not self.is_narrowed and any(self.owner.library.names[op] in SHAPED for op in asked):
            self.owner.limits["no operand is a vector or a tensor"] = None
        inside = self.ops & asked
        if not inside or inside == self.ops:
            return bool(inside)
        if holds := self.owner.either():
            for node in (self, *self.twins):
                node.narrow(inside)
        else:
            self.ops -= inside
        return holds

    def narrow(self, ops: Iterable[Any]) -> None:
        self.ops, self.is_narrowed = self.ops.intersection(ops), True
        if not self.ops:
            self.owner.abandon()

    def settle(self, doing: str) -> Any:
        """Chooses its operation."""
        if not self.is_narrowed:
            self.owner.escape(f"{doing} an operand that may be any node")
        op = next(iter(self.ops))
        if len(self.ops) > 1:
            self.ops = frozenset([op := self.owner.choices.pick(sorted(self.ops, key=lambda op: op.name))])
            self.owner.chosen.append(("op", op.name))
        return op

    def _pay(self, name: str) -> None:
        if not self.is_in_pattern:
            self.owner.opened += _NESTED_COST if name == self.parent_name else 1
        if self.owner.opened > OPENED:
            self.owner.limits[f"its function looks into at most {OPENED} nodes of the operands"] = None
            self.owner.abandon()

    def open(self, patterns: Sequence[Any], named: dict[str, "Operand"] | None = None) -> None:
        """Makes up its operands. Those that `named` has already are used again."""
        owner, op = self.owner, self.settle("walks the graph under")
        if (name := owner.library.names[op]) != "CONST" and name not in ARITIES:
            owner.escape(f"involves Ops.{op.name}, which is no operation on scalar values")
        if len(patterns) != ARITIES.get(name, 0):
            owner.abandon()
        sources: list[Operand] = []
        for position, (type, may_be_weak) in enumerate(self._operand_types(name, patterns)):
            pattern = patterns[position]
            if named is not None and pattern.name in named:
                if (source := named[pattern.name]).value_type != type:
                    owner.abandon()
            else:
                # A variable is no weak constant beside a constant, since the two would have been folded.
                is_folded = not (pattern and pattern.op) and any(map(self._is_constant, patterns))
                dtype = self._operand_dtype(type, pattern, may_be_weak and not is_folded)
                source = owner.operand(
                    getattr(pattern, "name", None) or f"{self.label}{position}", type, dtype
                )
                source.parent_name = name
                if named is not None and pattern.name:
                    named[pattern.name] = source
            sources.append(source)
        typed = sources[1:] if name == "WHERE" else sources[:1] if name in SHIFTS else sources
        if typed and name not in CASTS and not any(s.has_own_type for s in typed):
            # The node would be weak too, and that is another choice of types.
            owner.abandon()
        self.sources = tuple(sources)
        if owner.domain.rewritten and (signature := transfer_signature(self)) in owner.domain.rewritten:
            owner.earlier[signature] = None
            owner.abandon()

    def _is_constant(self, pattern: Any) -> bool:
        return bool(pattern) and pattern.op == (self.owner.library.ops["CONST"],)

    @property
    def has_own_type(self) -> bool:
        return self.dtype is self.owner.library.dtypes[self.value_type]

    def _operand_types(self, name: str, patterns: Sequence[Any]) -> list[tuple[Type, bool]]:
        """Each with whether it may be a weak constant."""
        own, owner = self.value_type, self.owner
        if name in COMPARISONS:
            return [(owner.pick_type(admitted(owner, patterns)), True)] * 2
        if name in CASTS:
            source = owner.pick_type(
                t for t in admitted(owner, patterns) if name == "CAST" or t.bits == own.bits
            )
            return [(source, name == "CAST" and source == F64)]
        if name in SHIFTS:
            count = owner.choices.pick(list(dict.fromkeys([own, *owner.library.counts])))
            return [(own, False), (count, count == own)]
        if name == "WHERE":
            return [(BOOL, False), (own, True), (own, True)]
        return [(own, True)] * len(patterns)

    def _operand_dtype(self, type: Type, pattern: Any, may_be_weak: bool) -> Any:
        owner = self.owner
        own, weak = owner.library.dtypes[type], owner.library.weak(type)
        if weak is None or not may_be_weak:
            return own
        ops = pattern and pattern.op
        if (pattern and pattern.arg is owner.library.invalid) or (
            ops and owner.library.ops["CONST"] not in ops
        ):
            return own
        dtypes = pattern and allowed_dtypes(pattern)
        if (dtypes and weak not in dtypes) or (not ops and owner.has_weak_variable) or not owner.either():
            return own
        owner.has_weak_variable |= not ops
        return weak


def admitted(owner: Graph, patterns: Iterable[Any]) -> tuple[Type, ...]:
    """The types at which each can match a value, or a weak constant beside one."""
    allowed = tuple(allowed_dtypes(pattern) for pattern in patterns if pattern is not None)
    return _admitted(owner.library, owner.domain.types, allowed)


@cache
def _admitted(library: Library, types: tuple[Type, ...], allowed: tuple[Any, ...]) -> tuple[Type, ...]:
    def fits(type: Type, dtypes: Any) -> bool:
        return dtypes is None or library.dtypes[type] in dtypes or library.weak(type) in dtypes

    return tuple(type for type in types if all(fits(type, dtypes) for dtypes in allowed))


def real(node: UOp) -> UOp:
    return node.real if isinstance(node, Operand) else node


def _is_open(node: UOp) -> bool:
    return isinstance(node, Operand) and node.is_open


def _holds(outer: UOp, inner: UOp) -> bool:
    outer = real(outer)
    sources = outer.sources or () if isinstance(outer, Operand) else outer.src
    return outer is inner or any(_holds(source, inner) for source in sources)


def is_same(a: UOp, b: UOp) -> bool:
    """Whether they are one node, as they would be if equal nodes were shared."""
    a, b, path = real(a), real(b), graph()
    path.comparisons += 1
    if path.comparisons > _MAX_COMPARISONS:
        path.escape("builds or searches too large a graph")
    if a is b or a.dtype is not b.dtype:
        return a is b
    if _is_open(a) or _is_open(b):
        return _unify(*((b, a) if _is_open(b) else (a, b)))
    if a.op != b.op or (Unknown not in (type(a.tag), type(b.tag)) and a.tag != b.tag):
        return False
    if graph().library.names[a.op] in COUNTERS:
        return graph().either() and _alias(a, b)
    if not _is_same_argument(a.arg, b.arg):
        return False
    return len(a.src) == len(b.src) and all(map(is_same, a.src, b.src))


def _is_same_argument(a: Any, b: Any) -> bool:
    if is_symbolic(a, b) and isinstance(a, float) and isinstance(b, float):
        return bool(Number(make("same", convert(F64, term(a)), convert(F64, term(b)))))
    return bool(a == b)


def _unify(open: Operand, other: UOp) -> bool:
    path, pair = graph(), (min(id(open), id(other)), max(id(open), id(other)))
    is_made_up = isinstance(other, Operand)
    ops = open.ops & (other.ops if is_made_up else {other.op})
    is_invalid = (other.argument if is_made_up else other.arg) is path.library.invalid
    if not ops or is_invalid or pair in path.distinct or _holds(other, open):
        return False
    if not path.either():
        if is_made_up:
            path.distinct.add(pair)
        return False
    if is_made_up:
        other.ops, other.is_narrowed = ops, other.is_narrowed or open.is_narrowed
    return _alias(open, other)


def _alias(node: Operand, other: UOp) -> bool:
    node.alias = other
    return True
