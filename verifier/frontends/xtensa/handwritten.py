"""The rewrites that a visitor writes out by hand, found by running it on a range of expressions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

from verifier.frontends.cpp.statements import Function
from verifier.frontends.cpp.syntax import Node as Syntax
from verifier.frontends.cpp.syntax import last_part
from verifier.frontends.xtensa import halide_ir as ir
from verifier.frontends.xtensa.choices import Choices, NoFit, explore
from verifier.frontends.xtensa.halide_ir import Node
from verifier.frontends.xtensa.interpreter import not_understood
from verifier.frontends.xtensa.meaning import Target, Translation
from verifier.frontends.xtensa.passes import APPLY, APPLY_COMMUTED, Pass, Visit
from verifier.frontends.xtensa.vision import Vision
from verifier.ir.rule import Instance, Unsupported
from verifier.ir.types import Lanes, Type

_NOT_VALUES = frozenset({"Load", "Store", "For", "LetStmt", "Block", "Allocate", "IfThenElse", "Evaluate"})
_INTEGERS = [Type(kind, bits) for bits in (8, 16, 32) for kind in "iu"]
_COVERED = {
    "Call": "the operands are registers of 8-, 16- or 32-bit integers, or a shift count is a constant",
    "Shuffle": "the shuffle takes 2, 4 or 8 adjacent lanes of a register, or every n-th lane of n registers",
}


def visited_kind(method: Function) -> str:
    return last_part(method.parameters[0].text) if method.name == "visit" and method.parameters else ""


def returns(visitor: Function) -> tuple[list[Syntax], list[Syntax]]:
    """Its rewrites, and the `return`s of something else: a general lowering, a load or a statement."""
    nodes = list(visitor.body.walk())
    origins = defaultdict(list)
    for node in nodes:
        if node.children and node.kind in ("declarator", "assign"):
            origins[node.text if node.kind == "declarator" else node.children[0].text].append(
                node.children[-1]
            )
    rewrites: list[Syntax] = []
    others: list[Syntax] = []
    for statement in (node for node in nodes if node.kind == "return" and node.children):
        value = statement.children[0]
        while _callee(value) == "mutate" and len(value.children) == 2:
            value = value.children[1]
        if any(value.text == visited.text for visited in visitor.parameters[0].children):
            continue
        callees = {_callee(origin) for origin in origins.get(value.text) or [value]}
        if not callees <= {"visit", APPLY, APPLY_COMMUTED}:
            lowers = all(callee.startswith("lower_") for callee in callees)
            (others if lowers or visited_kind(visitor) in _NOT_VALUES else rewrites).append(statement)
    return rewrites, others


def _callee(syntax: Syntax) -> str:
    return last_part(syntax.children[0].text) if syntax.kind == "call" else ""


def _calls(visitor: Function, vision: Vision) -> Iterator[Node]:
    named = {last_part(node.text) for node in visitor.body.walk() if node.text.startswith("Call::")}
    for name, element in product(sorted(named & (ir.BINARY_INTRINSICS - ir.WIDEN_RIGHT)), _INTEGERS):
        type = vision.native(element)
        for other in [type] if name in ir.SAME_TYPES else [type._replace(kind=kind) for kind in "iu"]:
            counts = (
                range(-2 * type.bits if other.kind == "i" else 0, 2 * type.bits) if name in ir.SHIFTS else ()
            )
            for operand in (Node("var", other, value="x1"), *(ir.constant(other, n) for n in counts)):
                yield ir.binary_intrinsic(name, Node("var", type, value="x0"), operand)


def _shuffles(visitor: Function, vision: Vision) -> Iterator[Node]:
    for element in _INTEGERS:
        lanes = vision.lanes(element)
        short = [(1, range(k, k + size)) for size in (2, 4, 8) for k in range(lanes - size + 1)]
        strided = [(n, range(k, n * lanes, n)) for n in (2, 3, 4) for k in range(n)]
        for registers, indices in short + strided:
            yield ir.shuffle([Node("var", element.with_lanes(Lanes(registers * lanes)), value="x0")], indices)


class Handwritten:
    """What one visitor does, for one generation of the vector unit."""

    def __init__(self, owner: Pass, visitor: Function, target: Target) -> None:
        self._owner, self._target, self._kind = owner, target, visited_kind(visitor)
        self._reached: dict[int, list[tuple[Node, Visit]]] = defaultdict(list)
        self._error: Unsupported | None = None
        try:
            if self._kind not in _COVERED:
                raise Unsupported(f"cannot read a hand-written rewrite of {self._kind}")
            for e in (_calls if self._kind == "Call" else _shuffles)(visitor, target.vision):
                visit = owner.visit(visitor, e, target.vision)
                if visit.end:
                    self._reached[visit.end.statement.offset].append((e, visit))
        except Unsupported as error:
            self._error = error

    def instances(self, statement: Syntax) -> Iterator[Instance | NoFit]:
        if self._error:
            raise self._error
        if not self._reached[statement.offset]:
            yield NoFit(f"it is not reached where {_COVERED[self._kind]}")
        for e, visit in self._reached[statement.offset]:
            assert visit.end
            result = visit.interpreter.result(visit.end)
            if not isinstance(result, Node):
                raise not_understood(self._owner.source, statement)
            yield from explore(partial(self._instance, e, result))

    def _instance(self, before: Node, after: Node, choices: Choices) -> Instance:
        try:
            return Translation(self._target, choices).instance(before, after, [_COVERED[self._kind]])
        except NoFit as misfit:
            # The operands are whole registers, so no later pass will make the call fit.
            raise Unsupported(str(misfit)) from None
