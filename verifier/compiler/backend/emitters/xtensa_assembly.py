"""Each scalar instruction of `use xtensa` as a C macro over inline assembly. GCC allocates the registers."""

# An operand is a register, except for the immediates n and m. The register `old` is also the destination.
_THREE_REGISTERS = "ADD ADDX2 ADDX4 ADDX8 SUB SUBX2 SUBX4 SUBX8 AND OR XOR MUL16S MUL16U MULL"
_ASSEMBLY = {
    **{name: ("a", f"{name} %0, %1") for name in ("NEG", "ABS", "NSA", "NSAU")},
    **{name: ("a, b", f"{name} %0, %1, %2") for name in _THREE_REGISTERS.split()},
    **{name: ("a, n", f"{name} %0, %1, %2") for name in ("ADDI", "SLLI", "SRLI", "SRAI")},
    **{name: ("old, a, b", f"{name} %0, %2, %3") for name in ("MOVEQZ", "MOVNEZ", "MOVLTZ", "MOVGEZ")},
    "EXTUI": ("a, n, m", "extui %0, %1, %2, %3"),
    "SLL": ("a, b", "ssl %2; sll %0, %1"),
    "SRL": ("a, b", "ssr %2; srl %0, %1"),
    "SRA": ("a, b", "ssr %2; sra %0, %1"),
    "SRC": ("a, b, c", "ssr %3; src %0, %1, %2"),
    "SRC_LEFT": ("a, b, c", "ssl %3; src %0, %1, %2"),
}
# The fields op2 and op1 of the optional instructions, which an assembler knows only if its core has them.
_ENCODED = {
    **{"SALTU": 0x62, "SALT": 0x72, "MULUH": 0xA2, "MULSH": 0xB2},
    **{"QUOU": 0xC2, "QUOS": 0xD2, "REMU": 0xE2, "REMS": 0xF2},
    **{"MIN": 0x43, "MAX": 0x53, "MINU": 0x63, "MAXU": 0x73},
}
_ENCODED_WITH_SIGN = {"SEXT": 0x23, "CLAMPS": 0x33}
_REGISTER_NUMBERS = (
    "// Optional instructions are written as bytes, so that the assembler of any core takes them.\n"
    r'asm(".irp k, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; .set .La\\k, \\k; .endr");'
)
_CONSTRAINTS = {"n": "i", "m": "i", "old": "0"}

INSTRUCTIONS = frozenset({*_ASSEMBLY, *_ENCODED, *_ENCODED_WITH_SIGN})


def _encoded(third_field: str, opcode: int) -> str:
    return f".byte ({third_field}) << 4, (.L%0 << 4) + .L%1, {opcode:#x}"


def definition(name: str) -> list[str]:
    """The pieces of a prelude that define the macro `name`."""
    if name in _ASSEMBLY:
        parameters, text = _ASSEMBLY[name][0], _ASSEMBLY[name][1].lower()
    elif name in _ENCODED:
        parameters, text = "a, b", _encoded(".L%2", _ENCODED[name])
    else:
        parameters, text = "a, n", _encoded("%2 - 7", _ENCODED_WITH_SIGN[name])
    inputs = ", ".join(f'"{_CONSTRAINTS.get(p, "r")}"({p})' for p in parameters.split(", "))
    macro = f'#define {name}({parameters}) \\\n    ({{ unsigned r; asm("{text}" : "=r"(r) : {inputs}); r; }})'
    return [macro] if name in _ASSEMBLY else [_REGISTER_NUMBERS, macro]
