"""Which NVIDIA architecture a kernel needs, and how its source says so."""

import re

from ....ir.expr import Expr, nodes
from ..program import INSTRUCTION, SelectedProgram
from .opcodes import opcode

# The oldest that NVRTC 13 knows. Only halves can need a newer one.
OLDEST = 75
_NEWER_MODIFIERS = frozenset({"x2", "relu", "NaN", "xorsign"})
_OF_SM_80 = re.compile(r"(min|max)\.b?f16|(fma\.rn|neg|abs)\.bf16|cvt\.r[nz]\.bf16\.f32|cvt\.f32\.bf16")
_STATED = re.compile(r'^(?:\.target|#error "This kernel needs) sm_(\d+)', re.MULTILINE)


def has_newer_modifier(call: Expr) -> bool:
    return not _NEWER_MODIFIERS.isdisjoint(call.value.split("_"))


def needed_by(program: SelectedProgram) -> int:
    opcodes = (str(opcode(e)) for e in nodes(*program.results) if e.op == INSTRUCTION)
    return max(map(_first_with, opcodes), default=OLDEST)


def _first_with(opcode: str) -> int:
    return 80 if _OF_SM_80.fullmatch(opcode) else 90 if "bf16" in opcode else OLDEST


def ptx_header(architecture: int = OLDEST) -> str:
    return f".version 7.8\n.target sm_{architecture}\n.address_size 64"


def cuda_guard(architecture: int) -> str:
    is_older = f"defined(__CUDA_ARCH__) && __CUDA_ARCH__ < {architecture}0"
    return f'#if {is_older}\n#error "This kernel needs sm_{architecture} or newer."\n#endif'


def stated_in(source: str) -> int:
    """The newest that a header or a guard asks for."""
    return max(map(int, _STATED.findall(source)), default=OLDEST)
