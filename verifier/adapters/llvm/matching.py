"""The meaning of a left side: SelectionDAG's, with its undefined cases and unspecified bits."""

from functools import partial
from typing import NamedTuple

from ...ir.expr import FALSE, Expr, apply, cast, literal, negation, variable, variables
from ...ir.rule import Unsupported
from ...ir.types import BOOL, INT, Type
from ...readers.definitions import call_definition, instruction_set
from ...readers.machines.ptx.instructions import ptx
from ...readers.machines.ptx.values import Bits, lane_by_lane, total_bits
from ...semantics import derived
from ...semantics.evaluate import evaluate
from .code import CppSnippets, UndefinedCpp
from .conditions import FLOAT_CONDITIONS, INTEGER_CONDITIONS, compare
from .inference import is_constant, type_of, value_type
from .intrinsics import reinterpretation, spelled_instruction
from .modes import Modes
from .pattern import DagNode
from .printer import PERMUTE_MODES
from .selection_dag import MatchedNode
from .targets import Target

CARRY_IN = variable("carry in", BOOL)
_SIGNED_OPERAND = ("SIGN_EXTEND", "SINT_TO_FP")
_CONVERSIONS = (*_SIGNED_OPERAND, "ZERO_EXTEND", "UINT_TO_FP", "FP_TO_UINT", "FP_ROUND", "FP_EXTEND")
_CARRIES = {"ADDC": "ADDE", "SUBC": "SUBE", "ADDE": "ADDE", "SUBE": "SUBE"}
# Where the moment of flushing shows, it is that of PTX.
_ROUNDED_AND_FLUSHED = {"ISD_FMUL": "mul_rn_ftz", "ISD_FDIV": "div_rn_ftz", "ISD_FMA": "fma_rn_ftz"}
_FLUSH_NOTE = "when flushing to zero, float operations flush subnormal operands and results"
_FIELD_NOTE = "a BFE node's field lies inside its operand, and the bits above the field are unspecified"


class MaskedValue(NamedTuple):
    expr: Expr
    # A mask of the bits that are specified, unless they all are.
    specified: Expr | None = None


class Binding(NamedTuple):
    """What a name of the pattern stands for: an expression or a condition code."""

    value: Expr | str
    is_constant: bool


class LeftSide:
    """One reading of a typed left side."""

    def __init__(self, target: Target, modes: Modes, bits: Bits, flushes: bool) -> None:
        self.target, self.modes, self.bits, self.flushes = target, modes, bits, flushes
        self.bindings: dict[str, Binding] = {}
        self.when: list[Expr] = []
        # Each with the conditions that were checked before it.
        self.faults: list[tuple[tuple[Expr, ...], UndefinedCpp]] = []
        self.assumes: dict[str, None] = {}
        self.carry_out: Expr | None = None
        self.ignores_zero_sign: list[Expr] = []
        self._values: dict[int, MaskedValue] = {}

    def root(self, node: DagNode) -> MaskedValue:
        value = self._compute(node)
        self.ignores_zero_sign = self._finish(node, value)
        return value

    def _value(self, node: DagNode) -> MaskedValue:
        # By identity: two unnamed constants are equal as nodes, and need not have one value.
        if id(node) not in self._values:
            value = self._values[id(node)] = self._compute(node)
            if self._finish(node, value) or node.text.removeprefix("ISD::") in _CARRIES:
                raise Unsupported(f"{node.text} with a carry or with unsigned zeros, inside another node")
        return self._values[id(node)]

    def _whole(self, node: DagNode) -> Expr:
        value = self._value(node)
        if value.specified:
            raise Unsupported(f"a use of the unspecified bits of {node.text}")
        return value.expr

    def _finish(self, node: DagNode, value: MaskedValue) -> list[Expr]:
        """Binds the node's name and checks its predicates."""
        if node.name and value.specified:
            raise Unsupported(f"a name for {node.text}, which has unspecified bits")
        operands = tuple(self._whole(c) for c in node.children if node.checks and type_of(c).is_float)
        return self._bind(node, MatchedNode(value.expr, is_constant(node), operands))

    def _bind(self, node: DagNode, subject: MatchedNode) -> list[Expr]:
        if node.name:
            earlier = self.bindings.setdefault(node.name, Binding(subject.value, subject.is_constant)).value
            if isinstance(earlier, Expr) and isinstance(subject.value, Expr) and earlier is not subject.value:
                self.when.append(apply("same", earlier, subject.value))
        code = CppSnippets(subject, self.modes)
        for check in node.checks:
            holds = code.predicate(*check)
            self.faults += [(tuple(self.when), fault) for fault in code.faults]
            code.faults.clear()
            self.when.append(holds)
        return code.ignores_zero_sign

    def _compute(self, node: DagNode) -> MaskedValue:
        type = type_of(node)
        if type.kind == "other":
            raise Unsupported(f"`{node.text}` as a value")
        if node.kind == "integer":
            return MaskedValue(literal(type.wrap(int(node.text)), type))
        if node.kind == "value" or is_constant(node):
            return MaskedValue(
                variable(node.name, type) if node.name else self.modes.unknown("constant", type)
            )
        value = self._intrinsic(node) if node.kind == "intrinsic" else self._operator(node)
        if total_bits(value.expr.type) != total_bits(type):
            raise Unsupported(f"{node.text} with a result of type {type}")
        return value._replace(expr=self.bits.view(value.expr, type))

    def _intrinsic(self, node: DagNode) -> MaskedValue:
        operands = list(map(self._whole, node.children))
        if node.text in instruction_set("llvm").definitions:
            return MaskedValue(self._arithmetic(node.text, operands))
        if moved := reinterpretation(node.text, operands, self.bits):
            return MaskedValue(moved)
        opcode, result = spelled_instruction(node.text, operands, self.bits)
        self.assumes[f"{node.text} is the instruction that its name spells, {opcode}"] = None
        return MaskedValue(self.bits.named(node.text, result, *operands))

    def _flushed(self, x: Expr, widths: tuple[int, ...]) -> Expr:
        if not (self.flushes and x.type.kind == "f" and x.type.bits in widths):
            return x
        self.assumes[_FLUSH_NOTE] = None
        return ptx("ftz", x)

    def _arithmetic(self, name: str, operands: list[Expr]) -> Expr:
        def scalar(*lane: Expr) -> Expr:
            flushed = tuple(self._flushed(x, (16, 32)) for x in lane)
            if flushed != lane and name in _ROUNDED_AND_FLUSHED:
                return ptx(_ROUNDED_AND_FLUSHED[name], *flushed)
            return self._flushed(call_definition("llvm", name, *flushed), (16, 32))

        if len({operand.type.lanes for operand in operands}) != 1:
            raise Unsupported(f"{name} of {len(operands)} operands that do not share a lane count")
        return lane_by_lane(scalar, *operands)

    def _operator(self, node: DagNode) -> MaskedValue:
        opcode, type = node.text.removeprefix("ISD::"), type_of(node)
        match opcode, node.children:
            case "SETCC", (a, b, condition):
                return MaskedValue(self._compare(self._whole(a), self._whole(b), condition, type))
            case "NVPTXISD::PRMT", (*inputs, mode):
                return MaskedValue(self._permute(list(map(self._whole, inputs)), mode))
            case "TRUNCATE", (a,):
                x, mask = self._value(a)
                return _masked(cast(type.element, x), mask and cast(type, mask))
            case "SIGN_EXTEND_INREG", (a, narrow):
                x, mask = self._value(a)
                low = value_type(narrow.text).element
                if _masked(cast(low, x), mask and cast(low, mask)).specified:
                    raise Unsupported(f"a use of the unspecified bits of {a.text}")
                return MaskedValue(cast(type.element, cast(Type("i", low.bits), x)))
            case "AND", (a, b) if b.kind == "integer":
                (x, mask), constant = self._value(a), self._whole(b)
                cleared = apply("bitnot", constant)
                return _masked(apply("bitand", x, constant), mask and apply("bitor", mask, cleared))
        return self._on_whole_operands(opcode, list(map(self._whole, node.children)), type)

    def _on_whole_operands(self, opcode: str, operands: list[Expr], type: Type) -> MaskedValue:
        match opcode, operands:
            case "ANY_EXTEND" | "SCALAR_TO_VECTOR", [x] if not x.type.lanes:
                low = self.bits.view(x, Type("u", x.type.bits))
                whole = Type("u", total_bits(type))
                return MaskedValue(cast(whole, low), literal(low.type.highest, whole))
            case "NVPTXISD::BFE", [x, _, length]:
                self.assumes[_FIELD_NOTE] = None
                field = call_definition("llvm", "NVPTXISD_BFE", *operands)
                return _masked(field, ptx("ones", literal(0, x.type), length))
            case "BITCAST", [x]:
                return MaskedValue(self.bits.view(x, type))
            case "BUILD_VECTOR" | "NVPTXISD::BUILD_VECTOR", [x, *_] if all(
                y.type == x.type for y in operands
            ):
                return MaskedValue(derived.concat(operands))
            case "EXTRACT_VECTOR_ELT", [vector, index]:
                position = literal(index.value) if index.op == "lit" else cast(INT, index)
                return MaskedValue(derived.lane(vector, position))
            case "SELECT", [condition, a, b]:
                if not self.target.has_wide_truth:
                    condition = call_definition("llvm", "narrow_truth", condition)
                return MaskedValue(
                    lane_by_lane(partial(call_definition, "llvm", "ISD_SELECT", condition), a, b)
                )
            case _, [x] if opcode in _CONVERSIONS or opcode == "FP_TO_SINT":
                return MaskedValue(lane_by_lane(partial(self._convert, opcode, type.element), x))
            case _, [a, b] if opcode in _CARRIES:
                # In PTX's flag, a borrow is the absence of a carry.
                sense = negation if opcode.startswith("SUB") else lambda flag: flag
                name, carry = f"ISD_{_CARRIES[opcode]}", sense(CARRY_IN) if opcode.endswith("E") else FALSE
                self.carry_out = sense(call_definition("llvm", f"{name}_carry", a, b, carry))
                return MaskedValue(call_definition("llvm", name, a, b, carry))
        name = (opcode if "::" in opcode else f"ISD::{opcode}").replace("::", "_")
        if name not in instruction_set("llvm").definitions:
            raise Unsupported(f"the SelectionDAG node {name.replace('_', '::', 1)}")
        result = self._arithmetic(name, operands)
        # NVPTX counts the bits of an i64 into an i32.
        return MaskedValue(cast(type.element, result) if opcode in ("CTLZ", "CTPOP") else result)

    def _convert(self, opcode: str, type: Type, x: Expr) -> Expr:
        x = cast(Type("i", x.type.bits), x) if opcode in _SIGNED_OPERAND else self._flushed(x, (32,))
        if self.flushes and (x.type, type) == (Type("f", 64), Type("f", 32)):
            self.assumes[_FLUSH_NOTE] = None
            return ptx("cvt_rn_f32_ftz", x)
        result = cast(Type("i", type.bits) if opcode == "FP_TO_SINT" else type, x)
        return self._flushed(cast(type, result), (32,))

    def _compare(self, a: Expr, b: Expr, node: DagNode, type: Type) -> Expr:
        options = FLOAT_CONDITIONS if a.type.is_float else INTEGER_CONDITIONS
        code = node.text if node.kind == "condition" else self.modes.choose(node.name or "condition", options)
        self._bind(node, MatchedNode(code))

        def scalar(x: Expr, y: Expr) -> Expr:
            holds = compare(code, self._flushed(x, (16, 32)), self._flushed(y, (16, 32)))
            true = type.highest if self.target.has_wide_truth else 1
            return apply("select", holds, literal(true, type.element), literal(0, type.element))

        return lane_by_lane(scalar, a, b)

    def _permute(self, operands: list[Expr], node: DagNode) -> Expr:
        numbers = range(len(PERMUTE_MODES))
        mode = int(node.text) if node.kind == "integer" else self.modes.choose(node.name or "mode", numbers)
        if mode not in numbers or not is_constant(node):
            raise Unsupported("the mode of a PRMT node")
        self._bind(node, MatchedNode(literal(mode, type_of(node)), is_constant=True))
        return ptx(f"prmt{PERMUTE_MODES[mode].replace('.', '_')}", *operands)


def _masked(x: Expr, mask: Expr | None) -> MaskedValue:
    is_whole = mask is None or (not variables(mask) and evaluate(mask, {}) == mask.type.highest)
    return MaskedValue(x, None if is_whole else mask)
