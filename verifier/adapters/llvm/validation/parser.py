"""Parses one function. No library does that for LLVM 18 to 22: each binding is tied to one release."""

import re
import struct
from collections.abc import Iterator
from itertools import count

from ....ir.rule import Unsupported
from ....ir.types import MAX_BITS, MAX_LANES, Lanes, Type
from ....semantics.floats import format_of
from .attributes import LINKAGE, function_attributes, skip_address_promises, value_promises
from .syntax import (
    BIT,
    FLOATS,
    POINTER,
    VOID,
    Aggregate,
    Function,
    Instruction,
    IrType,
    Operand,
    lane_types,
    type_text,
)
from .tokens import Cursor

FAST_MATH = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "fast")
_WRAPS = ("nuw", "nsw")
# With the flags that each may have.
BINARY = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), _WRAPS),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys(("urem", "srem", "and", "xor"), ()),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem"), FAST_MATH),
    "or": ("disjoint",),
}
CASTS = {
    **dict.fromkeys(("zext", "uitofp"), ("nneg",)),
    **dict.fromkeys(("fptrunc", "fpext"), FAST_MATH),
    **dict.fromkeys(("sext", "sitofp", "fptosi", "fptoui", "bitcast"), ()),
    "trunc": _WRAPS,
}
_FLAGS = {
    **BINARY,
    **CASTS,
    **dict.fromkeys(("fneg", "fcmp", "select", "phi", "call"), FAST_MATH),
    "icmp": ("samesign",),
}
INTEGER_TESTS = ("eq", "ne", *(sign + order for sign in "us" for order in ("lt", "le", "gt", "ge")))
FLOAT_TESTS = (
    *(nan + test for nan in "ou" for test in ("eq", "ne", "lt", "le", "gt", "ge")),
    *("ord", "uno", "true", "false"),
)
_OPERAND_COUNTS = {
    "fneg": 1,
    "freeze": 1,
    "select": 3,
    "extractelement": 2,
    "insertelement": 3,
    "shufflevector": 3,
}
TERMINATORS = ("ret", "br", "switch", "unreachable")
# A vector may be cast to one integer, so this is more than the rule language has.
_WIDEST = 8 * MAX_BITS
_DOUBLE = format_of(FLOATS["double"])


def parse_function(source: str) -> Function:
    """`source` is that of a `Definition`. Raises Unsupported."""
    return _Parser(source).function()


class _Parser:
    def __init__(self, source: str) -> None:
        self._cursor = Cursor(source)
        self._named_types: dict[str, Cursor] = {}
        self._source, self._float_modes = source, list[str]()
        self._numbers: Iterator[int] = count()

    def function(self) -> Function:
        cursor = self._cursor
        while not cursor.accept("define"):
            token = cursor.take()
            if token.kind == "local" and cursor.peek(1).text == "type":
                self._named_types[token.name] = Cursor(self._source[cursor.peek(1).end :])
        while cursor.accept(*LINKAGE):
            pass
        promises, type, name = value_promises(cursor), self._type(), cursor.take("global").name
        cursor.expect("(")
        parameters = tuple(cursor.listed(self._parameter, ")"))
        self._float_modes += function_attributes(cursor)
        cursor.expect("{")
        blocks: dict[str, list[Instruction]] = {}
        while not (blocks and cursor.accept("}")):
            label = self._name("label")
            if label in blocks:
                raise Unsupported(f"two blocks that are called %{label}")
            block = blocks[label] = [self._statement()]
            while block[-1].opcode not in TERMINATORS:
                block.append(self._statement())
        return Function(name, parameters, type, promises, blocks, tuple(self._float_modes))

    def _name(self, kind: str) -> str:
        """What has no name gets the next number."""
        if self._cursor.peek().kind != kind:
            return str(next(self._numbers))
        if (name := self._cursor.take().name).isdecimal():
            self._numbers = count(int(name) + 1)
        return name

    def _parameter(self) -> Operand:
        if self._cursor.peek().text == "...":
            raise Unsupported("a variable number of arguments")
        if (type := self._type()) == POINTER:
            raise Unsupported("an argument that is a pointer")
        promises = value_promises(self._cursor)
        return Operand(type, self._name("local"), promises)

    def _type(self) -> IrType:
        cursor = self._cursor
        token = cursor.take()
        type: IrType
        if token.text == "{":
            type = Aggregate(tuple(cursor.listed(self._type, "}")))
        elif token.text in ("<", "["):
            type = self._sequence(is_vector=token.text == "<")
        elif token.kind == "local" and token.name in self._named_types:
            type = self._named_type(token.name)
        elif re.fullmatch(r"i[1-9]\d{0,3}", token.text) and int(token.text[1:]) <= _WIDEST:
            type = Type("u", int(token.text[1:]))
        elif not (type := {**FLOATS, "void": VOID, "ptr": POINTER}.get(token.text)):  # type: ignore[assignment]
            raise Unsupported(f"the type `{token.text}`")
        if cursor.peek().text in ("*", "addrspace"):
            raise Unsupported("a pointer to memory")
        return type

    def _named_type(self, name: str) -> IrType:
        # It is out of the table meanwhile, so that a type which holds itself is refused.
        outer, inner = self._cursor, self._named_types.pop(name)
        self._cursor = inner.copy()
        type = self._type()
        self._cursor, self._named_types[name] = outer, inner
        return type

    def _sequence(self, is_vector: bool) -> IrType:
        cursor = self._cursor
        if kind := {"vscale": "a scalable vector", "{": "a packed struct"}.get(cursor.peek().text):
            raise Unsupported(kind)
        length = cursor.integer()
        cursor.expect("x")
        element = self._type()
        cursor.expect(">" if is_vector else "]")
        if not 0 < length * len(lane_types(element)) <= MAX_LANES:
            raise Unsupported(f"a type of {length} elements")
        if not is_vector:
            return Aggregate((element,) * length)
        if isinstance(element, Aggregate) or element.lanes or element == POINTER:
            raise Unsupported(f"a vector of {type_text(element)}")
        return element.with_lanes(Lanes(length))

    def _typed(self) -> Operand:
        if (type := self._type()) == POINTER:
            skip_address_promises(self._cursor)
        promises = value_promises(self._cursor)
        return self._operand(type)._replace(promises=promises)

    def _operand(self, type: IrType) -> Operand:
        cursor = self._cursor
        return Operand(type, cursor.take().name if cursor.peek().kind == "local" else self._constant(type))

    def _constant(self, type: IrType) -> tuple[int | str, ...]:
        cursor, lanes = self._cursor, lane_types(type)
        if POINTER in lanes:
            raise Unsupported("a pointer to memory")
        if word := cursor.accept("poison", "undef", "zeroinitializer"):
            return (0 if word == "zeroinitializer" else word,) * len(lanes)
        if opening := cursor.accept("<", "{", "[", "splat"):
            if opening == "splat":
                cursor.expect("(")
            parts = cursor.listed(self._element, {"<": ">", "{": "}", "[": "]", "splat": ")"}[opening])
            parts *= len(lanes) if opening == "splat" else 1
            if [lane for part in parts for lane in lane_types(part.type)] != lanes:
                raise Unsupported(f"a constant that is no {type_text(type)}")
            return tuple(lane for part in parts for lane in part.value)
        if cursor.peek().kind == "word" and cursor.peek().text not in ("true", "false"):
            raise Unsupported(f"the constant expression `{cursor.peek().text}`")
        if [type] != lanes:
            raise cursor.surprise()
        if word := cursor.accept("true", "false"):
            return (int(word == "true"),)
        return (self._float_bits(lanes[0]) if lanes[0].is_float else lanes[0].wrap(cursor.integer()),)

    def _element(self) -> Operand:
        type = self._type()
        return Operand(type, self._constant(type))

    def _float_bits(self, type: Type) -> int:
        text, format = self._cursor.peek().text, format_of(type)
        if not re.fullmatch(r"0x([HR][0-9A-Fa-f]{1,4}|[0-9A-Fa-f]{1,16})|[-+]?\d+\..*", text):
            raise self._cursor.surprise()
        self._cursor.take()
        if text[:3] in ("0xH", "0xR"):
            return int(text[3:], 16)
        # Any other is written as a double.
        bits = int(text, 16) if text.startswith("0x") else int.from_bytes(struct.pack(">d", float(text)))
        if (value := _DOUBLE.from_bits(bits)) == value:
            return format.to_bits(format.round(value))
        payload = (bits & _DOUBLE.fraction_mask) >> _DOUBLE.precision - format.precision
        return format.sign_bit * bool(bits & _DOUBLE.sign_bit) | format.exponent_mask | payload

    def _statement(self) -> Instruction:
        cursor, name = self._cursor, ""
        if cursor.peek().kind == "local":
            name = self._name("local")
            cursor.expect("=")
        cursor.accept("tail", "musttail", "notail")
        opcode, flags = cursor.take("word").text, set()
        while flag := cursor.accept(*_FLAGS.get(opcode, ())):
            flags |= set(FAST_MATH[:-1]) if flag == "fast" else {flag}
        instruction = self._instruction(opcode)
        while cursor.accept(","):
            instruction = self._with_metadata(instruction)
        if not name and instruction.type != VOID:
            name = str(next(self._numbers))
        return instruction._replace(name=name, flags=instruction.flags | flags)

    def _with_metadata(self, instruction: Instruction) -> Instruction:
        cursor, promises = self._cursor, instruction.promises
        if instruction.opcode in ("alloca", "load", "store") and cursor.accept("align"):
            cursor.integer()
            return instruction
        if (kind := cursor.take("metadata").text) not in ("!range", "!noundef", "!fpmath"):
            raise Unsupported(f"the metadata `{kind}`")
        cursor.expect("!", "{")
        numbers = [lane for item in cursor.listed(self._element, "}") for lane in item.value]
        if kind == "!fpmath":
            return instruction._replace(flags=instruction.flags | {kind})
        if kind == "!noundef":
            return instruction._replace(promises=promises._replace(noundef=True))
        ends = [number for number in numbers if isinstance(number, int)]
        intervals = tuple(zip(ends[::2], ends[1::2], strict=False))
        return instruction._replace(promises=promises._replace(ranges=(*promises.ranges, intervals)))

    def _instruction(self, opcode: str) -> Instruction:
        cursor = self._cursor
        if opcode in (*BINARY, "icmp", "fcmp"):
            tests = {"icmp": INTEGER_TESTS, "fcmp": FLOAT_TESTS}.get(opcode)
            if tests and not (test := cursor.accept(*tests)):
                raise cursor.surprise()
            first = self._typed()
            cursor.expect(",")
            operands: tuple[Operand, ...] = first, self._operand(first.type)
            if not tests:
                return Instruction(opcode, first.type, operands)
            return Instruction(opcode, BIT.with_lanes(_plain(first.type).lanes), operands, frozenset({test}))
        if opcode in CASTS:
            operand = self._typed()
            cursor.expect("to")
            return Instruction(opcode, self._type(), (operand,))
        if opcode in _OPERAND_COUNTS:
            operands = self._operands(_OPERAND_COUNTS[opcode])
            return Instruction(opcode, _result_type(opcode, operands), operands)
        if opcode in TERMINATORS:
            return self._terminator(opcode)
        match opcode:
            case "extractvalue" | "insertvalue":
                return self._field(opcode)
            case "phi":
                return self._phi()
            case "call":
                return self._call()
            case "alloca":
                # What the slot holds at first.
                type = self._type()
                return Instruction(opcode, POINTER, (Operand(type, ("undef",) * len(lane_types(type))),))
            case "load" | "store" if cursor.peek().text not in ("volatile", "atomic"):
                if opcode == "store":
                    return Instruction(opcode, VOID, self._operands(2))
                type = self._type()
                cursor.expect(",")
                return Instruction(opcode, type, self._operands(1))
        raise Unsupported(
            f"the instruction `{' '.join([opcode, cursor.accept('volatile', 'atomic')]).strip()}`"
        )

    def _operands(self, number: int) -> tuple[Operand, ...]:
        operands = [self._typed()]
        while len(operands) < number:
            self._cursor.expect(",")
            operands.append(self._typed())
        return tuple(operands)

    def _goes_on(self, following: str) -> bool:
        """Takes a comma unless metadata comes after it."""
        return following in self._cursor.peek(1)[:2] and bool(self._cursor.accept(","))

    def _field(self, opcode: str) -> Instruction:
        """Its one index is the position of the field's first lane."""
        operands = self._operands(1 if opcode == "extractvalue" else 2)
        field, offset = operands[0].type, 0
        while self._goes_on("number"):
            index = self._cursor.integer()
            if not isinstance(field, Aggregate) or not 0 <= index < len(field.fields):
                raise Unsupported(f"field {index} of {type_text(field)}")
            offset += len(lane_types(Aggregate(field.fields[:index])))
            field = field.fields[index]
        if operands[1:] and operands[1].type != field:
            raise Unsupported(f"a field that is no {type_text(field)}")
        return Instruction(opcode, operands[0].type if operands[1:] else field, operands, indices=(offset,))

    def _phi(self) -> Instruction:
        cursor, type = self._cursor, self._type()
        operands, labels = list[Operand](), []
        while not operands or self._goes_on("["):
            cursor.expect("[")
            operands.append(self._operand(type))
            cursor.expect(",")
            labels.append(cursor.take("local").name)
            cursor.expect("]")
        return Instruction("phi", type, tuple(operands), labels=tuple(labels))

    def _call(self) -> Instruction:
        cursor = self._cursor
        cursor.accept("ccc", "fastcc", "ptx_device")
        promises, type = value_promises(cursor), self._type()
        if cursor.peek().text == "(":
            cursor.skip_brackets()
        callee = cursor.take()
        if callee.kind != "global" or not callee.name.startswith("llvm."):
            raise Unsupported("inline assembly" if callee.text == "asm" else f"the call of {callee.text}")
        cursor.expect("(")
        operands = tuple(cursor.listed(self._typed, ")"))
        self._float_modes += function_attributes(cursor, callee.name)
        if cursor.peek().text == "[":
            raise Unsupported("an operand bundle")
        return Instruction(f"@{callee.name}", type, operands, promises=promises)

    def _label(self) -> str:
        self._cursor.expect("label")
        return self._cursor.take("local").name

    def _terminator(self, opcode: str) -> Instruction:
        cursor = self._cursor
        if opcode == "unreachable" or (opcode == "ret" and cursor.accept("void")):
            return Instruction(opcode, VOID)
        if opcode == "br" and cursor.peek().text == "label":
            return Instruction(opcode, VOID, labels=(self._label(),))
        operands, labels = [self._typed()], []
        for _ in range({"ret": 0, "switch": 1, "br": 2}[opcode]):
            cursor.expect(",")
            labels.append(self._label())
        if opcode == "br":
            # As a switch on whether the condition is true.
            operands, labels = [*operands, Operand(BIT, (1,))], labels[::-1]
        if opcode == "switch":
            cursor.expect("[")
            while not cursor.accept("]"):
                operands.append(self._element())
                cursor.expect(",")
                labels.append(self._label())
        return Instruction(opcode, VOID, tuple(operands), labels=tuple(labels))


def _plain(type: IrType) -> Type:
    if isinstance(type, Aggregate):
        raise Unsupported(f"{type_text(type)} in place of a scalar or a vector")
    return type


def _result_type(opcode: str, operands: tuple[Operand, ...]) -> IrType:
    match opcode:
        case "select":
            return operands[1].type
        case "extractelement":
            return _plain(operands[0].type).element
        case "shufflevector":
            return _plain(operands[0].type).with_lanes(_plain(operands[2].type).lanes)
    return operands[0].type
