"""What the libraries of TVM and Halide share: nodes and their parts, types, and the node being rewritten."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from ...ir.expr import FALSE, TRUE, Expr
from ...ir.rule import Unsupported
from ...ir.types import BOOL, Type
from ..cpp import scalars
from ..cpp.flow import Jump, Target
from ..cpp.library import Call, Fit
from ..cpp.logic import choose
from ..cpp.program import STAND_INS
from ..cpp.syntax import Function, Node, TypeName
from ..cpp.values import (
    NULL,
    UNKNOWN,
    Cell,
    CType,
    Location,
    Origin,
    Pointer,
    Value,
    concrete,
    constant,
    is_unknown,
    unknown,
)
from . import trees
from .facts import Facts
from .trees import ROOT_TYPE, TREE, TYPE, MatchAttempt, Name, bare, is_tree, node, test

UNDEFINED = Expr("undefined", TREE)
_FIELDS = {"not": ("a",), "select": ("condition", "true_value", "false_value"), "cast": ("type", "value")}
_FIELDS |= {
    "ramp": ("base", "stride", "lanes"),
    "reinterpret": ("type", "value"),
    "broadcast": ("value", "lanes"),
    "reduce": ("op", "value", "count"),
}
_LOOPS = frozenset({"for", "do", "each"})
# The objects that a pointer to a node of these kinds leads to.
_VIEWS = frozenset({"literal node", "call node", "other node"})


class Reassignment(NamedTuple):
    """An event: the variable that holds the node is given another value."""

    jump: Jump
    current: Expr
    statement: Node


class Rewriting(Facts):
    # The operator of each class of node, and the kind of constant and the C++ type of each class of literal.
    NODES: ClassVar[Mapping[str, str]]
    LITERALS: ClassVar[Mapping[str, tuple[str, Type]]]
    # Classes of node that have no operator here, and those that may have any value.
    OTHER_NODES: ClassVar[frozenset[str]]
    VARIABLE_NODES: ClassVar[frozenset[str]]
    EXPRESSIONS: ClassVar[frozenset[str]]
    TYPES: ClassVar[frozenset[str]]
    may_throw = True

    def __init__(self, entry: Function, summarised: set[Function]) -> None:
        """Each of the `summarised` keeps the value of its argument, as its own records show."""
        super().__init__()
        self.entry, self.summarised = entry, summarised
        self.root = trees.variable("var", Name("op", None, True))
        self.claims_its_results = False
        self.attempts: list[MatchAttempt] = []
        # The functions that were run on the node itself, and those whose summary was used.
        self.inlined: set[Function] = set()
        self.relied_on: set[Function] = set()
        # Values that stand for plain variables from some point on.
        self.given: dict[Expr, Expr] = {}
        self._returned = {
            n.children[0].text
            for n in entry.body.walk()
            if n.kind == "return" and n.children and n.children[0].kind == "name"
        }
        self._holder: Cell | None = None
        self._visited_operands = False
        self.current = Cell("")

    def kind_of(self, type: CType) -> str:
        """The class of node that a C++ type names."""
        return type.name.removesuffix("Node")

    def owns(self, type: TypeName) -> bool:
        return type.name in self.EXPRESSIONS | self.TYPES or self.is_node_type(CType(type.name))

    def overloads_logic(self, value: Value) -> bool:
        return trees.is_pattern(value) or is_tree(value)

    def is_node_type(self, type: CType) -> bool:
        kind = self.kind_of(type)
        return kind in self.NODES or kind in self.LITERALS or kind in self.OTHER_NODES | self.VARIABLE_NODES

    def why_it_rewrites_nothing(self) -> str:
        """Of a function that has rules, and that no visitor calls."""
        return ""

    def arguments(self, types: Sequence[CType], is_alone: bool) -> list[Value]:
        """The node goes to the parameter that rules are tried on, or else to the first that can take it."""
        parameters = self.entry.parameters
        order = sorted(range(len(types)), key=lambda k: parameters[k].text != "ret")
        found: dict[int, Value] = {}
        for position in order if self.finds_node_in_parameter(is_alone) else ():
            if (given := self._node_as(types[position], is_alone)) is not None:
                found[position] = given
                break
        self.claims_its_results = bool(found)
        return [found.get(k) or self.extra_argument(type, parameters[k]) for k, type in enumerate(types)]

    def finds_node_in_parameter(self, is_alone: bool) -> bool:
        return True

    def extra_argument(self, type: CType, parameter: Node) -> Value:
        if type.name in self.EXPRESSIONS and not type.pointers:
            return trees.variable("var", Name(parameter.text, None, True))
        return unknown(parameter, type=type.number or UNKNOWN)

    def returned(self, jump: Jump) -> Expr | None:
        """The expression that a `return` gives. A null pointer gives an undefined one."""
        return self.as_expression(jump.value, jump.node) if isinstance(jump.value, Expr) else None

    def _node_as(self, type: CType, is_alone: bool) -> Value:
        """The node that a function is given, as a parameter of that type. None if the type is no node's."""
        kind = self.kind_of(type)
        if kind in self.NODES:
            self.root = self.shape(self.NODES[kind], None)
        elif kind in self.LITERALS:
            self.root = trees.variable(self.LITERALS[kind][0], Name("op", None, True))
        elif self.is_node_type(type) or (
            type.pointers and not is_alone and type.name not in self.EXPRESSIONS
        ):
            self.root = trees.variable("var", Name("op", kind, True))
        elif type.name not in self.EXPRESSIONS or type.pointers:
            return None
        self.current.initial = self.root
        if not type.pointers:
            return self.root
        return self._pointer(self._view(kind, self.root), type.name, TRUE)

    def shape(self, op: str, owner: Expr | None) -> Expr:
        """A node whose parts are variables."""

        def part(field: str, kind: str = "var", type: Type = TREE) -> Expr:
            if owner:
                return trees.part_of(owner, field, kind, type)
            return trees.variable(
                kind, Name("lanes" if field == "lanes" else f"op.{field}", None, True), type
            )

        special: dict[str, Callable[[], Expr]] = {
            "type": lambda: (
                node("typeof", node("type of", part("type").value.text), type=TYPE) if owner else ROOT_TYPE
            ),
            "lanes": lambda: self.count(part),
            "count": lambda: part("lanes", "const", scalars.I32),
            "op": lambda: part("op", "var", trees.WORD),
        }
        return node(op, *[special[f]() if f in special else part(f) for f in _FIELDS.get(op, ("a", "b"))])

    def count(self, part: Callable[..., Expr]) -> Expr:
        """The last part of a ramp or a broadcast."""
        raise NotImplementedError

    def _view(self, kind: str, subject: Expr) -> Expr:
        if kind in self.NODES:
            return subject
        return node(
            "literal node" if kind in self.LITERALS else "call node" if kind == "Call" else "other node",
            subject,
            kind,
        )

    @staticmethod
    def _pointer(target: Expr, name: str, present: Expr) -> Pointer:
        return Pointer(constant(target, CType(name)), present)

    def tree(self, value: Value) -> Expr | None:
        """The expression that a value is, or points to."""
        if isinstance(value, Pointer) and value.target:
            inner = self.tree(self.executor.read(value.target))
            return inner and self.executor.flow.settle(choose(value.present, inner, UNDEFINED))
        if not is_tree(value):
            return None
        found: Expr = value.args[0] if value.op in _VIEWS else value
        return found

    def narrowed(self, subject: Expr, type: CType, at: Node) -> Value:
        """`subject.as<type>()`"""
        kind, subject = self.kind_of(type), self.executor.flow.settle(subject)
        if subject.op == "either" and self.is_plain(subject) and subject not in self.given:
            return self.executor.flow.split(subject, lambda arm: self.narrowed(arm, type, at))
        if subject is UNDEFINED:
            return NULL
        if kind in self.NODES and subject.op in self.NODES.values():
            return self._pointer(subject, type.name, TRUE) if subject.op == self.NODES[kind] else NULL
        if subject.op == "unknown":
            return unknown(at, subject)
        if kind in self.NODES:
            shape = self.shape(self.NODES[kind], subject)
            return self._pointer(shape, type.name, test("match", subject, shape))
        if subject.op in self.NODES.values():
            return NULL
        if kind in self.LITERALS:
            present = self.is_literal(subject, kind)
        elif kind == "Call" or kind in self.VARIABLE_NODES:
            present = self.flag(f"is a {kind}", subject)
            # It is the test of which function is called that says something.
            present = trees.as_written(TRUE, present) if kind == "Call" else present
        else:
            present = self.is_other(subject, f"a {kind} node")
        return self._pointer(self._view(kind, subject), type.name, present)

    @staticmethod
    def is_other(subject: Expr, what: str) -> Expr:
        """Whether it has a form that has no meaning here."""
        return test("match", subject, node("opaque", what))

    def is_plain(self, e: Expr) -> bool:
        """Whether it chooses among nodes whose operators are known."""
        return all(map(self.is_plain, e.args[1:])) if e.op == "either" else e.op in self.NODES.values()

    def is_literal(self, subject: Expr, kind: str) -> Expr:
        raise NotImplementedError

    def part(self, owner: Expr, name: str) -> Value:
        """A data member of a node."""
        if owner.op == "either":
            return self.executor.flow.split(owner, lambda arm: self.part(arm, name))
        if owner.op == "literal node" and name == "value":
            return node("number", owner.args[0], type=self.LITERALS[owner.args[1].value][1])
        if owner.op == "call node" and name == "args":
            return node("arguments", owner.args[0], type=Type("arguments"))
        fields = _FIELDS.get(owner.op, ("a", "b")) if owner.op in self.NODES.values() else ()
        return owner.args[fields.index(name)] if name in fields else None

    def call_operand(self, call: Expr, position: int) -> Expr:
        return trees.part_of(call, f"args[{position}]")

    def indexed(self, symbol: str, values: list[Value]) -> Value:
        """`call->args[k]`"""
        is_operand = symbol == "[]" and isinstance(values[0], Expr) and values[0].op == "arguments"
        position = concrete(values[1]) if is_operand else None
        return None if position is None else self.call_operand(values[0].args[0], position)

    def type_of(self, e: Expr) -> Expr:
        e = self.tree(e) or e
        is_node = (
            e.op == self.root.op and tuple(map(bare, e.args)) == self.root.args and e.value == self.root.value
        )
        if is_node or bare(e) is self.root or e is self.executor.flow.get(self.current):
            return ROOT_TYPE if self.current.initial else node("typeof", e, type=TYPE)
        return e.args[0] if e.op in ("cast", "reinterpret") else node("typeof", e, type=TYPE)

    def with_operands_simplified(self, e: Expr) -> Expr:
        """What the base class's visitor gives."""
        self._visited_operands = True
        if e.op not in self.NODES.values():
            return self.simplified(e)
        if e.op == "select":
            # Its arms are simplified under its condition, so only the whole keeps its value.
            return self.simplified(e)
        return e.with_args(
            tuple(self.simplified(arg) if is_tree(arg) and arg.op != "const" else arg for arg in e.args)
        )

    def is_defined(self, e: Expr, at: Node) -> Expr:
        if e.op == "either":
            return choose(e.args[0], *(self.is_defined(arm, at) for arm in e.args[1:]))
        return unknown(at, e, type=BOOL) if e.op == "unknown" else FALSE if e is UNDEFINED else TRUE

    def as_expression(self, value: Value, at: Node) -> Expr | None:
        if is_unknown(value):
            return Expr("unknown", TREE, (value,), value.value or Origin(at))
        return UNDEFINED if value is NULL else self.tree(value)

    def fit(self, type: CType, value: Value) -> Fit | None:
        is_expression = type.name in self.EXPRESSIONS or self.is_node_type(type)
        if is_tree(value):
            if type.pointers or not is_expression:
                return (
                    Fit.NONE
                    if type.pointers or type.scalar or type.definition or type.name in self.TYPES
                    else None
                )
            if type.name in self.EXPRESSIONS:
                return Fit.EXACT if value.op not in self.NODES.values() else Fit.CONVERTED
            return (
                Fit.EXACT
                if self.NODES.get(self.kind_of(type)) == value.op
                else Fit.UNSURE
                if bare(value).op not in self.NODES.values()
                else Fit.NONE
            )
        if trees.is_type(value):
            return Fit.EXACT if type.name in self.TYPES else Fit.NONE
        if isinstance(value, Pointer) and value.target and self.is_node_type(value.target.type):
            if not type.pointers:
                return Fit.CONSTRUCTED if type.name in self.EXPRESSIONS else None
            return (
                Fit.EXACT
                if type.name in ("auto", value.target.type.name)
                else Fit.NONE
                if self.is_node_type(type)
                else Fit.CONVERTED
            )
        if scalars.is_scalar(value) and (is_expression or type.name in self.TYPES):
            return Fit.CONSTRUCTED if type.name in self.EXPRESSIONS and not type.pointers else Fit.NONE
        return None

    def called(self, function: Function, call: Call, result: Value) -> Value:
        flow = self.executor.flow
        if function.span.first.source.path == STAND_INS:
            self.stand_in(function.name, result if isinstance(result, Expr) and result.type == BOOL else None)
        if "virtual" in function.marks and (overrides := self._overrides(function)):
            self.executor.forget_reachable(call.operands, call.node)
            return unknown(call.node, result, unread=overrides)
        return flow.settle(result)

    def _overrides(self, function: Function) -> tuple[Node, ...]:
        """The visitor may belong to an object of any subclass."""
        program = self.executor.frame.program
        if function.scope not in program.lineage(self.entry.scope):
            return ()
        others = (
            f for f in program.named(function.name) if isinstance(f, Function) and f.scope != function.scope
        )
        return tuple(f.span for f in others if self.entry.scope in program.lineage(f.scope)[1:])

    def stored(self, place: Location, value: Value, at: Node) -> Value:
        """To change the variable that holds the node is a rewrite, after which its value is the node."""
        flow = self.executor.flow
        if place.path and is_tree(flow.get(place.cell)):
            raise Unsupported(f"cannot read `{at}`, which changes a node in place")
        if isinstance(value, Expr) and value.op == "scope" and at.kind == "declarator":
            self._end_with_scope(place.cell.name, value)
        is_first = self._holder is None and self._may_hold_node(place, value)
        if is_first:
            self._holder = place.cell
        if place.cell is not self._holder or place.path:
            return value
        current, new = flow.get(self.current), self.as_expression(value, at) or unknown(at, value, type=TREE)
        if at.kind not in _LOOPS and new is not current and not self._is_node(new):
            self.step(current, new, self._statement(at))
        if new.op == "unknown" or (is_first and new.op == "either"):
            owner = trees.variable("var", Name("op", next(self._serials), True))
            is_like_root = (
                new.op == "either" and self.is_plain(new) and {e.op for e in _arms(new)} == {self.root.op}
            )
            new = self.shape(self.root.op, owner) if is_like_root else trees.part_of(owner, "value")
        flow.store[self.current] = new
        return new

    def step(self, current: Expr, new: Expr, statement: Node) -> None:
        flow = self.executor.flow
        flow.events.append(Reassignment(flow.here(new, statement, Target()), current, statement))

    def _may_hold_node(self, place: Location, value: Value) -> bool:
        is_own = len(self.executor.frames) == 2 and place.cell.name in self._returned
        if not (is_own and is_tree(value) and self.current.initial):
            return False
        built = value.args[0] if value.op == "loosely" else value
        return self._is_node(built) or (
            self._visited_operands and self.is_plain(value) and value.op == "either"
        )

    def _is_node(self, e: Expr) -> bool:
        return bare(e) is self.root or (
            e.op == self.root.op and e.args != () and tuple(map(bare, e.args)) == self.root.args
        )

    def is_in_entry(self, at: Node) -> bool:
        span = self.entry.span
        return at.everything is span.everything and span.start <= at.start < span.stop

    def _statement(self, at: Node) -> Node:
        """The code itself if it is in the function that is read, or else the call that led to it."""
        if self.is_in_entry(at):
            return at
        return next((frame.call for frame in self.executor.frames[2:] if frame.call), at)


def _arms(e: Expr) -> list[Expr]:
    return [arm for part in e.args[1:] for arm in _arms(part)] if e.op == "either" else [e]
