"""The expressions that a pattern matches, and what its flags make of the operands."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...ir.paths import Choices, NoFit
from ...ir.rule import Unsupported
from ...ir.types import Lanes, Type
from . import halide_ir as ir
from .halide_ir import ANY_LANES, HalideNode
from .vision import Vision

SLICE, CONCAT = "halide_xtensa_slice_to_native", "halide_xtensa_concat_from_native"

_FLAG = re.compile(
    r"Narrow(Unsigned)?Op[0-4s]|ExactLog2Op[12]|PassOnlyOp[0-3]|PassOps|(Swap|Same)Ops?(01|12)"
    r"|AccumulatorOutput(24|48|64)"
)
_MOST_NARROWED = 5


class IntrinsicPattern(NamedTuple):
    intrinsic: str
    tree: HalideNode
    flags: frozenset[str]

    def wildcards(self) -> list[HalideNode]:
        return [node for node in self.tree.walk() if node.kind == "wild"]

    def narrowed(self, index: int) -> Type | None:
        """The type that lossless_cast must bring this operand to."""
        type = self.wildcards()[index].type
        for flag, kind in (("NarrowOp", type.kind), ("NarrowUnsignedOp", "u")):
            if self.flags & {f"{flag}{index}", f"{flag}s"}:
                if not type.wraps or len(self.wildcards()) > _MOST_NARROWED:
                    raise Unsupported(f"cannot read {flag} on these operands")
                return Type(kind, type.bits // 2)
        return None

    def is_power(self, index: int) -> bool:
        return f"ExactLog2Op{index}" in self.flags

    def call_type(self, matched: Type) -> Type:
        bits = [bits for bits in (24, 48, 64) if f"AccumulatorOutput{bits}" in self.flags]
        return Type("i", bits[0], matched.lanes) if bits else matched

    def passed(self) -> tuple[list[int], dict[int, int]]:
        """The wildcards that the intrinsic gets, in order, and each that must equal an earlier one."""
        if unknown := sorted(flag for flag in self.flags if not _FLAG.fullmatch(flag)):
            raise Unsupported(f"cannot read the flag {unknown[0]}")
        order = list(range(len(self.wildcards())))
        named = [int(flag[-1]) for flag in self.flags if flag[-1].isdigit() and "Op" in flag]
        if kept := [k for k in range(4) if self.flags & {f"PassOnlyOp{k}", "PassOps"}]:
            order = kept
        for flag, k in (("SwapOps01", 0), ("SwapOps12", 1)):
            if flag in self.flags:
                order[k : k + 2] = order[k : k + 2][::-1]
                named += [len(self.wildcards())] * (len(order) < k + 2)
        if max([*named, *order], default=-1) >= len(self.wildcards()):
            raise Unsupported("cannot read a flag for an operand that the pattern does not have")
        same = {}
        for flag, k in (("SameOp01", 0), ("SameOp12", 1)):
            if flag in self.flags:
                if len(order) != k + 2:
                    raise Unsupported(f"cannot read {flag} with {len(order)} operands")
                same[max(order[k:])] = min(order[k:])
                order.pop()
        return order, same


class PatternMatch(NamedTuple):
    """An expression that a pattern matches, and the call that replaces it before any cast back."""

    matched: HalideNode
    call: HalideNode


# The calls of an intermediate that patterns make, or None if the name is not that of an intermediate.
Produced = Callable[[str], Sequence[HalideNode] | None]


def lane_counts(vision: Vision) -> list[Lanes | None]:
    """Those of one, two or four registers of any element type, and a scalar."""
    return [*(Lanes(vision.n * halves // 2) for halves in (1, 2, 4, 8)), None]


def match(
    pattern: IntrinsicPattern, lanes: Lanes | None, vision: Vision, produced: Produced, choices: Choices
) -> PatternMatch:
    order, same = pattern.passed()
    matcher = _Matcher(pattern, same, vision, produced, choices)
    matched = matcher.instance(pattern.tree, lanes)
    operands = tuple(matcher.operands[k][1] for k in order)
    return PatternMatch(
        matched, HalideNode("extern", pattern.call_type(matched.type), operands, pattern.intrinsic)
    )


class _Matcher:
    def __init__(
        self,
        pattern: IntrinsicPattern,
        same: dict[int, int],
        vision: Vision,
        produced: Produced,
        choices: Choices,
    ) -> None:
        self._pattern, self._same, self._vision = pattern, same, vision
        self._produced, self._choices = produced, choices
        # For each wildcard: what it matched, and what is passed for it.
        self.operands: list[tuple[HalideNode, HalideNode]] = []

    def instance(self, node: HalideNode, lanes: Lanes | None) -> HalideNode:
        if node.type.lanes not in (ANY_LANES, lanes) or (node.kind == "broadcast" and not lanes):
            raise NoFit
        type = node.type.with_lanes(lanes)
        if node.kind == "wild":
            return self._operand(type)
        if (node.kind, node.value) == ("extern", SLICE) and len(node.args) == 4:
            return self._slice(node, type)
        counts = self._operand_lanes(node, type)
        return node._replace(type=type, args=tuple(map(self.instance, node.args, counts)))

    def _operand_lanes(self, node: HalideNode, type: Type) -> list[Lanes | None]:
        if node.kind == "reduce":
            wider = [
                n for n in lane_counts(self._vision) if n and n != type.lanes and n.over(type.lane_count)
            ]
            return [self._choices.pick(wider)]
        if (node.kind, node.value) == ("extern", CONCAT):
            if not (share := type.lane_count.over(Lanes(len(node.args) or 1))):
                raise NoFit
            return [share] * len(node.args)
        if node.kind == "extern" and (calls := self._produced(node.value)) is not None:
            alike = [call for call in calls if call.type == type and consumes(node, call)]
            if not alike:
                raise NoFit(f"no pattern produces the `{node.value}` that it matches")
            return [arg.type.lanes for arg in self._choices.pick(alike).args]
        return [type.lanes if arg.type.lanes == ANY_LANES else arg.type.lanes for arg in node.args]

    def _slice(self, node: HalideNode, type: Type) -> HalideNode:
        """The pass that makes these calls gives the vector, the index, the slice's lanes and the vector's."""
        lanes = type.lane_count.factor
        pieces = self._choices.pick(range(2, 5))
        vector = self.instance(node.args[0], Lanes(lanes * pieces))
        numbers = (self._choices.pick(range(pieces)), lanes, lanes * pieces)
        return node._replace(type=type, args=(vector, *map(self._number, node.args[1:], numbers)))

    def _number(self, node: HalideNode, value: int) -> HalideNode:
        number = ir.constant(ir.INT32, value)
        if node.kind == "wild" and ir.covers(node.type, ir.INT32):
            self.operands.append((number, number))
        elif node != number:
            raise NoFit
        return number

    def _operand(self, type: Type) -> HalideNode:
        index = len(self.operands)
        narrow = self._pattern.narrowed(index)
        if index in self._same:
            if narrow or self._pattern.is_power(index):
                raise Unsupported("cannot read an operand that is both compared and changed")
            matched, passed = self.operands[self._same[index]]
            if matched.type != type or matched != passed:
                raise NoFit
        elif self._pattern.is_power(index):
            if narrow or not type.wraps:
                raise Unsupported(f"cannot read ExactLog2Op{index} on this operand")
            passed = HalideNode("var", type.element, value=f"log2_x{index}")
            matched = HalideNode("power", type, (passed,))
        else:
            passed = HalideNode("var", (narrow or type).with_lanes(type.lanes), value=f"x{index}")
            matched = HalideNode("widened", type, (passed,)) if narrow else passed
        self.operands.append((matched, passed))
        return matched


def consumes(node: HalideNode, call: HalideNode) -> bool:
    """Whether this call in a pattern can match that one."""
    pairs = zip((node, *node.args), (call, *call.args), strict=False)
    alike = (node.kind, node.value, len(node.args)) == (call.kind, call.value, len(call.args))
    return alike and all(ir.covers(a.type, b.type) for a, b in pairs)


def certainly_fires(earlier: IntrinsicPattern, matched: HalideNode) -> bool:
    """Whether `earlier` matches by syntax, with no condition that depends on an operand's value."""
    found: list[HalideNode] = []

    def fits(node: HalideNode, e: HalideNode) -> bool:
        if node.kind == "wild":
            found.append(e)
            return ir.covers(node.type, e.type)
        return consumes(node, e) and all(map(fits, node.args, e.args))

    may_refuse = any(
        flag.startswith(("Narrow", "Same")) or not _FLAG.fullmatch(flag) for flag in earlier.flags
    )
    if may_refuse or not fits(earlier.tree, matched):
        return False
    return all(_is_power(e) for k, e in enumerate(found) if earlier.is_power(k))


def _is_power(e: HalideNode) -> bool:
    return _is_power(e.args[0]) if e.kind in ("broadcast", "cast") and e.type.wraps else e.kind == "power"
