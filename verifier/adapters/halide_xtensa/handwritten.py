"""The rewrites that a visitor writes out by hand, found by running it on a range of expressions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

from ...ir.paths import Choices, NoFit, explore
from ...ir.rule import Instance, Unsupported
from ...ir.types import Lanes, Type
from ...readers.cpp.flow import FAULT, STOP
from ...readers.cpp.results import arms, first_unknown, where_taken
from ...readers.cpp.syntax import Function
from ...readers.cpp.syntax import Node as Syntax
from ...readers.cpp.values import Value
from . import halide_ir as ir
from .compiler_library import cannot_read
from .halide_api import UNDEFINED
from .halide_ir import HalideNode
from .meaning import Translation, XtensaTarget
from .passes import APPLY, APPLY_COMMUTED, visited_kind
from .vision import Vision
from .visiting import VISITED, Visit, Visitors

_NOT_VALUES = frozenset({"Load", "Store", "For", "LetStmt", "Block", "Allocate", "IfThenElse", "Evaluate"})
_INTEGERS = [Type(kind, bits) for bits in (8, 16, 32) for kind in "iu"]
_COVERED = {
    "Call": "the operands are registers of 8-, 16- or 32-bit integers, or a shift count is a constant",
    "Shuffle": "the shuffle takes 2, 4 or 8 adjacent lanes of a register, or every n-th lane of n registers",
}


class Returns(NamedTuple):
    """The `return` statements of a visitor."""

    rewrites: list[Syntax]
    # Of a general lowering, a load or a statement.
    others: list[Syntax]
    # Of the visited node, or of what a table or the base class makes of it.
    passing: list[Syntax]


@lru_cache(maxsize=64)
def returns(visitor: Function) -> Returns:
    nodes = list(visitor.body.walk())
    origins = defaultdict(list)
    for node in nodes:
        if node.children and node.kind in ("declarator", "assign"):
            name = node.text if node.kind == "declarator" else node.children[0].text
            origins[name].append(node if node.kind == "assign" and node.text != "=" else node.children[-1])

    def is_visited(value: Syntax) -> bool:
        return value.kind == "name" and value.text == visitor.parameters[0].text and value.text not in origins

    def passes(value: Syntax) -> bool:
        is_inherited = _callee(value) == "visit" and all(map(is_visited, value.children[1:]))
        return is_visited(value) or is_inherited or _callee(value) in (APPLY, APPLY_COMMUTED)

    found = Returns([], [], [])
    for statement in (node for node in nodes if node.kind == "return" and node.children):
        value = statement.children[0]
        while _callee(value) == "mutate" and len(value.children) == 2:
            value = value.children[1]
        values = origins[value.text] if value.kind == "name" and value.text in origins else [value]
        if all(map(passes, values)):
            found.passing.append(statement)
        elif visited_kind(visitor) in _NOT_VALUES or all(_callee(v).startswith("lower_") for v in values):
            found.others.append(statement)
        else:
            found.rewrites.append(statement)
    return found


def rewrites(visitor: Function, survey: Visit) -> list[Syntax]:
    """The `return`s that may give something new. Where a run of every path reaches one, that run decides."""
    written, _, passing = returns(visitor)
    if survey.error or visited_kind(visitor) in _NOT_VALUES:
        return written
    changes: dict[Syntax, bool] = defaultdict(bool)
    for end in survey.ends:
        changes[end.node] |= any(value is not VISITED for value in arms(end.value))
    return [statement for statement in (*written, *passing) if changes.get(statement, statement in written)]


def _callee(syntax: Syntax) -> str:
    return syntax.children[0].text if syntax.kind == "call" else ""


def _calls(visitor: Function, vision: Vision) -> Iterator[HalideNode]:
    named = {node.text for node in visitor.body.walk() if node.type and node.type.parts[-2:-1] == ("Call",)}
    for name, element in product(sorted(named & (ir.BINARY_INTRINSICS - ir.WIDEN_RIGHT)), _INTEGERS):
        type = vision.native(element)
        for other in [type] if name in ir.SAME_TYPES else [type._replace(kind=kind) for kind in "iu"]:
            counts = (
                range(-2 * type.bits if other.kind == "i" else 0, 2 * type.bits) if name in ir.SHIFTS else ()
            )
            for operand in (HalideNode("var", other, value="x1"), *(ir.constant(other, n) for n in counts)):
                yield ir.binary_intrinsic(name, HalideNode("var", type, value="x0"), operand)


def _shuffles(visitor: Function, vision: Vision) -> Iterator[HalideNode]:
    for element in _INTEGERS:
        lanes = vision.lanes(element)
        short = [(1, range(k, k + size)) for size in (2, 4, 8) for k in range(lanes - size + 1)]
        strided = [(n, range(k, n * lanes, n)) for n in (2, 3, 4) for k in range(n)]
        for registers, indices in short + strided:
            yield ir.shuffle(
                [HalideNode("var", element.with_lanes(Lanes(registers * lanes)), value="x0")], indices
            )


class _Rewrite(NamedTuple):
    before: HalideNode
    after: Value
    # A guard on the way to it that is not understood.
    doubt: Syntax | None


class Handwritten:
    """What one visitor does, for one generation of the vector unit."""

    def __init__(self, visitors: Visitors, visitor: Function, target: XtensaTarget) -> None:
        self._target, self._kind = target, visited_kind(visitor)
        self._reached: dict[Syntax, list[_Rewrite]] = defaultdict(list)
        self._error: Unsupported | None = None
        try:
            if self._kind not in _COVERED:
                raise Unsupported(f"cannot read a hand-written rewrite of {self._kind}")
            for e in (_calls if self._kind == "Call" else _shuffles)(visitor, target.vision):
                self._note(e, visitors.visit(visitor, e))
        except Unsupported as error:
            self._error = error

    def _note(self, e: HalideNode, visit: Visit) -> None:
        if visit.error:
            raise visit.error
        for end, condition in where_taken(each for each in visit.ends if each.target is not STOP):
            if end.target is FAULT:
                raise Unsupported(f"`{end.node}` {end.value}")
            doubt = first_unknown(condition, end.value)
            self._reached[end.node] += [
                _Rewrite(e, after, doubt) for after in arms(end.value) if after is not e
            ]

    def instances(self, statement: Syntax) -> Iterator[Instance | NoFit]:
        if self._error:
            raise self._error
        if not self._reached[statement]:
            yield NoFit(f"it is not reached where {_COVERED[self._kind]}")
        for rewrite in self._reached[statement]:
            if not isinstance(rewrite.after, HalideNode) or rewrite.after is UNDEFINED:
                raise cannot_read(first_unknown(rewrite.after) or statement)
            yield from explore(partial(self._instance, rewrite))

    def _instance(self, rewrite: _Rewrite, choices: Choices) -> Instance:
        before, after, doubt = rewrite
        try:
            instance = Translation(self._target, choices).instance(before, after, [_COVERED[self._kind]])
        except NoFit as misfit:
            # The operands are whole registers, so no later pass will make the call fit.
            raise (cannot_read(doubt) if doubt else Unsupported(str(misfit))) from None
        return instance._replace(doubt=str(cannot_read(doubt))) if doubt else instance
