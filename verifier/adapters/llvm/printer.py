"""Fills in assembly strings, as NVPTX's instruction printer does in LLVM 18 to 21."""

import json
import re
from collections.abc import Callable

from ...ir.rule import Unsupported
from .pattern import DagNode, pattern_from_json

_PLACEHOLDER = re.compile(r"\$\$|\\[{}]|{{|}}|\$(\w+)|\${(\w+)(?::(\w+))?}")
_ROUNDINGS = ("", ".rni", ".rzi", ".rmi", ".rpi", ".rn", ".rz", ".rm", ".rp", ".rna")
_CONVERSION_FLAGS = {"ftz": 0x10, "sat": 0x20, "relu": 0x40}
PERMUTE_MODES = ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16")
_ORDERED = ("eq", "ne", "lt", "le", "gt", "ge")
COMPARISON_MODES = (*_ORDERED, *(f"{test}u" for test in _ORDERED), "num", "nan")
# Until LLVM 21, the unsigned comparisons had numbers of their own.
_OLDER_COMPARISON_MODES = (*_ORDERED, "lo", "ls", "hi", "hs", *COMPARISON_MODES[len(_ORDERED) :])
PLAIN_PRINTERS = ("printOperand", "printHexu32imm")


def fill(assembly: str, operand_text: Callable[[str, str], str]) -> str:
    """`operand_text` takes an operand's name and its modifier."""

    def replace(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return operand_text(name, match[3] or "") if name else match[0][-1]

    return _PLACEHOLDER.sub(replace, assembly)


def unprintable(instruction: DagNode) -> bool:
    """The printer has no case for a comparison or conversion mode that is given no modifier."""
    modes = [o.name for o in instruction.operands if o.printer in ("printCmpMode", "printCvtMode")]
    return any((m[1] or m[2]) in modes and not m[3] for m in _PLACEHOLDER.finditer(instruction.text))


def crashes_printer(pattern: str) -> bool:
    return any(map(unprintable, pattern_from_json(json.loads(pattern)).result.walk()))


def mode_text(printer: str, modifier: str, mode: int) -> str:
    match printer, modifier:
        case "printFTZFlag", "":
            return ".ftz" if mode else ""
        case "printPrmtMode", "" if mode < len(PERMUTE_MODES):
            return PERMUTE_MODES[mode]
        case "printCvtMode", "base" if mode & 0xF < len(_ROUNDINGS):
            return _ROUNDINGS[mode & 0xF]
        case "printCvtMode", _ if modifier in _CONVERSION_FLAGS:
            return f".{modifier}" if mode & _CONVERSION_FLAGS[modifier] else ""
        case "printCmpMode", "ftz":
            return ".ftz" if mode & 0x100 else ""
        case "printCmpMode", "base" if mode & 0xFF < len(_OLDER_COMPARISON_MODES):
            return f".{_OLDER_COMPARISON_MODES[mode & 0xFF]}"
        case "printCmpMode", "FCmp" if mode < len(COMPARISON_MODES):
            return COMPARISON_MODES[mode]
        case "printCmpMode", "ICmp" if mode < len(COMPARISON_MODES):
            return COMPARISON_MODES[mode].removesuffix("u")
        case "printCmpMode", "IType" if mode < len(COMPARISON_MODES):
            test = COMPARISON_MODES[mode]
            if test[:2] not in ("eq", "ne", "nu", "na"):
                return "u" if test.endswith("u") else "s"
            if test in ("eq", "ne"):
                return "b"
    raise Unsupported(
        f"mode {mode} of the operand printer {printer}{f' with `{modifier}`' if modifier else ''}"
    )
