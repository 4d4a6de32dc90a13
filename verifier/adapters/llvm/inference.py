"""Gives every node of a left side its value type, as TableGen does."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from ...ir.rule import Unsupported
from ...ir.types import Lanes, Type
from .pattern import DagNode

_MAX_TYPINGS = 64
_OTHER = "OtherVT"
_CONSTANTS = ("ISD::Constant", "ISD::TargetConstant", "ISD::ConstantFP", "ISD::TargetConstantFP")
Relation = Callable[[Type, Type], bool]


@cache
def value_type(name: str) -> Type:
    """LLVM's integers have no sign, and are read as unsigned. i1 is u1."""
    match = re.fullmatch(r"(?:v(\d+))?(i|f|bf)(1|8|16|32|64|128)", name)
    if not match:
        return Type("other")
    return Type(match[2].replace("i", "u"), int(match[3]), Lanes(int(match[1])) if match[1] else None)


def type_of(node: DagNode) -> Type:
    assert node.types
    return value_type(node.types[0])


def is_constant(node: DagNode) -> bool:
    return node.kind == "integer" or (node.kind == "operator" and node.text in _CONSTANTS)


def _is_narrower(a: Type, b: Type) -> bool:
    return a.is_float == b.is_float and a.lanes == b.lanes and a.bits < b.bits


_PROPERTIES: dict[str, Callable[[Type], bool]] = {
    "SDTCisInt": lambda type: type.wraps,
    "SDTCisFP": lambda type: type.is_float,
    "SDTCisVec": lambda type: type.lanes is not None,
    "SDTCisPtrTy": lambda type: type in (Type("u", 32), Type("u", 64)),
}
_RELATIONS: dict[str, Relation] = {
    "SDTCisSameAs": lambda a, b: a == b,
    "SDTCisOpSmallerThanOp": _is_narrower,
    "SDTCisEltOfVec": lambda a, b: b.lanes is not None and a == b.element,
    "SDTCisSameNumEltsAs": lambda a, b: a.lanes == b.lanes,
    "SDTCisSameSizeAs": lambda a, b: a.bits * a.lane_count.factor == b.bits * b.lane_count.factor,
}


class _Problem:
    """Nodes are numbered in the order of `walk`."""

    def __init__(self, legal_types: tuple[str, ...]) -> None:
        self.legal_types = legal_types
        self.domains: list[list[str]] = []
        self.relations: list[tuple[Relation, int, int]] = []
        self.named: dict[str, int] = {}

    def keep(self, number: int, wanted: Callable[[str], bool]) -> None:
        self.domains[number] = list(filter(wanted, self.domains[number]))

    def add(self, node: DagNode) -> int:
        number = len(self.domains)
        # The i8 of `(sext_inreg $a, i8)` is a type, and no value.
        is_other = node.kind == "condition" or node.text == "ISD::CONDCODE" or names_a_type(node)
        self.domains.append([_OTHER] if is_other else list(self.legal_types))
        if node.types is not None and not is_other:
            self.keep(number, node.types.__contains__)
        if is_constant(node):
            is_float = node.text.endswith("FP")
            self.keep(
                number, lambda name: not value_type(name).lanes and value_type(name).is_float == is_float
            )
        if node.name:
            self.relations.append(
                (_RELATIONS["SDTCisSameAs"], number, self.named.setdefault(node.name, number))
            )
        numbers = [number, *map(self.add, node.children)]
        for kind, operand, other in node.constraints:
            if max(operand, other if isinstance(other, int) else 0) >= len(numbers):
                raise Unsupported(f"{node.text} with {len(node.children)} operands")
            if kind in _RELATIONS:
                self.relations.append((_RELATIONS[kind], numbers[operand], numbers[other]))
            elif kind == "SDTCisVTSmallerThanOp":
                self._wider_than(numbers[other], value_type(node.children[operand - 1].text))
            else:
                self._require(numbers[operand], kind, other)
        return number

    def _wider_than(self, number: int, narrow: Type) -> None:
        self.keep(number, lambda name: _is_narrower(narrow, value_type(name)))

    def _require(self, number: int, kind: str, type_name: str) -> None:
        if kind == "SDTCisVT":
            self.keep(number, type_name.__eq__)
        elif kind in _PROPERTIES:
            self.keep(number, lambda name: _PROPERTIES[kind](value_type(name)))
        else:
            raise Unsupported(f"the type constraint {kind}")

    def add_result(self, node: DagNode) -> None:
        """An instruction limits the types of the names that it is given."""
        for child, operand in zip(node.children, node.operands[1:], strict=False):
            if child.kind == "value" and child.name in self.named and operand.types is not None:
                self.keep(self.named[child.name], operand.types.__contains__)
        for child in node.children:
            self.add_result(child)

    def solutions(self, domains: list[list[str]]) -> Iterator[list[str]]:
        before = None
        while before != domains:
            before, domains = domains, list(domains)
            for holds, a, b in self.relations:
                pairs = [
                    (x, y) for x in domains[a] for y in domains[b] if holds(value_type(x), value_type(y))
                ]
                domains[a], domains[b] = sorted({x for x, _ in pairs}), sorted({y for _, y in pairs})
        open_node = next((k for k, domain in enumerate(domains) if len(domain) != 1), None)
        if open_node is None:
            yield [domain[0] for domain in domains]
        elif all(domains):
            for choice in domains[open_node]:
                yield from self.solutions([*domains[:open_node], [choice], *domains[open_node + 1 :]])


def names_a_type(node: DagNode) -> bool:
    return node.kind == "value" and bool(node.text) and not node.name


def typings(source: DagNode, result: DagNode, legal_types: tuple[str, ...]) -> list[DagNode]:
    """`source` with one type on each node, in every way that its constraints and `result` allow."""
    problem = _Problem(legal_types)
    problem.add(source)
    problem.add_result(result)
    for types in (result.types, result.operands[0].types if result.operands else None):
        if types is not None:
            problem.keep(0, types.__contains__)
    found = []
    for solution in problem.solutions(problem.domains):
        found.append(_typed(source, iter(solution)))
        if len(found) > _MAX_TYPINGS:
            raise Unsupported(f"a pattern that can be typed in over {_MAX_TYPINGS} ways")
    if not found:
        raise Unsupported("a pattern whose types contradict each other")
    return found


def _typed(node: DagNode, types: Iterator[str]) -> DagNode:
    own = next(types)
    return node._replace(types=(own,), children=tuple([_typed(child, types) for child in node.children]))
