"""Changes one instruction in each function of llc's PTX or Xtensa code."""

import random
import re
from collections.abc import Mapping
from typing import NamedTuple

_BEGIN = re.compile(r"-- Begin function (\S+)")
_INSTRUCTION = re.compile(r"\t(@!?%\w+ )?([a-z][\w.]*)\s*([^#/]*)")
_REGISTER = re.compile(r"(%[a-z]+|\ba)\d+\b")
_NUMBER = re.compile(r"(?<![\w.])-?(0x[\da-fA-F]+|\d+)")


class Spoiled(NamedTuple):
    # The index of the line.
    line: int
    was: str
    now: str


def applied(code: str, changes: Mapping[str, Spoiled]) -> str:
    lines = code.split("\n")
    for change in changes.values():
        lines[change.line] = change.now
    return "\n".join(lines)


def _shape(operands: str) -> str:
    return _NUMBER.sub(
        "0", _REGISTER.sub(r"\1", re.sub(r"[\w$.]*(BB|CPI|_param_)\w+", "name", operands))
    ).strip()


def spoil(code: str, names: set[str], chance: random.Random) -> dict[str, Spoiled]:
    bodies: dict[str, dict[int, re.Match[str]]] = {}
    opcodes: dict[str, set[str]] = {}
    body: dict[int, re.Match[str]] = {}
    for number, line in enumerate(code.split("\n")):
        if begin := _BEGIN.search(line):
            body = bodies.setdefault(begin[1], {})
        elif instruction := _INSTRUCTION.match(line):
            body[number] = instruction
            opcodes.setdefault(_shape(instruction[3]), set()).add(instruction[2])
    changes = {}
    for name in sorted(names):
        registers = sorted({r[0] for each in bodies[name].values() for r in _REGISTER.finditer(each[3])})
        number, instruction = chance.choice(list(bodies[name].items()))
        kinds = _changes(instruction, sorted(opcodes[_shape(instruction[3])]), registers)
        changes[name] = Spoiled(number, instruction[0], chance.choice(chance.choice(kinds)))
    return changes


def _changes(instruction: re.Match[str], opcodes: list[str], registers: list[str]) -> list[list[str]]:
    """By kind: another opcode, register or number, two operands exchanged, or nothing in its place."""
    guard, opcode, operands = instruction.groups("")

    def replaced(old: re.Match[str], new: object) -> str:
        return f"\t{guard}{opcode} {operands[: old.start()]}{new}{operands[old.end() :]}"

    used = list(_REGISTER.finditer(operands))
    kinds = [
        [f"\t{guard}{other} {operands}" for other in opcodes if other != opcode],
        [
            replaced(r, new)
            for r in used
            for new in registers
            if new != r[0] and new.rstrip("0123456789") == r[1]
        ],
        [replaced(n, int(n[0], 0) + step) for n in _NUMBER.finditer(operands) for step in (-1, 1, 4)],
        [""],
    ]
    if len(used) > 1 and used[-1][0] != used[-2][0]:
        a, b = used[-2:]
        between = operands[a.end() : b.start()]
        kinds.append([f"\t{guard}{opcode} {operands[: a.start()]}{b[0]}{between}{a[0]}{operands[b.end() :]}"])
    return list(filter(None, kinds))
