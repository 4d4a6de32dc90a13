"""Tells value rewrites from other patterns. Only the left side decides, so no wrong instruction escapes."""

import re
from collections.abc import Sequence

from .pattern import DagNode
from .tblgen import Records

_EFFECTS = "memory, addresses and control flow"
_MACHINE = "textures, warps and machine state"
_APPROXIMATE = "approximate float maths"

_EFFECTFUL = {"SDNPHasChain", "SDNPMayLoad", "SDNPMayStore", "SDNPSideEffect", "SDNPMemOperand"}
_OPCODES = {
    _EFFECTS: r"ISD::(Target)?(GlobalAddress|ExternalSymbol|FrameIndex|BasicBlock)"
    r"|NVPTXISD::(Wrapper|MoveParam)|XtensaISD::PCREL_WRAPPER",
    _MACHINE: r"NVPTXISD::CLUSTERLAUNCHCONTROL_\w+|XtensaISD::RUR",
    _APPROXIMATE: r"ISD::F(SIN|COS|TANH|EXP2|LOG2)",
}
_INTRINSICS = {
    _MACHINE: r"int_nvvm_(w?mma|tex|tld4|txq|suld|sust|suq|istypep|shfl|vote|match|redux|read_ptx_sreg)\w*",
    _APPROXIMATE: r"int_nvvm_\w*_(approx|full)(_\w+)?",
}
_ALLOWS_APPROXIMATION = re.compile(
    r"(?<!!)allowUnsafeFPMath\(\)|!usePrecSqrtF32\(|getDivF32Level\(\w*\)\s*==\s*([01]|[\w:]*::(Approx|Full))\b"
)


class OutOfScope(Exception):
    """The message is the kind of pattern."""


def check_record(record: Records, records: Records) -> None:
    """Raises OutOfScope for a record that no value rewrite has on its left side."""
    classes = record["!superclasses"]
    if record["!name"] == "null_frag":
        raise OutOfScope("disabled")
    if "ComplexPattern" in classes and re.search("addr", record["SelectFunc"], re.IGNORECASE):
        raise OutOfScope(_EFFECTS)
    if "SDNode" in classes:
        _check_name(record["Opcode"], _OPCODES)
        if _EFFECTFUL & _names(record["Properties"]):
            raise OutOfScope(_EFFECTS)
    if "Intrinsic" in classes:
        _check_name(record["!name"], _INTRINSICS)
        properties = _names(record["IntrProperties"])
        types = [records[name]["VT"]["def"] for name in _names(record["RetTypes"] + record["ParamTypes"])]
        if "IntrNoMem" not in properties or {"iPTR", "iPTRAny", "pAny"}.intersection(types):
            raise OutOfScope(_EFFECTS)
        if {"IntrHasSideEffects", "IntrConvergent"} & properties or not record["ParamTypes"]:
            raise OutOfScope(_MACHINE)


def check_conditions(conditions: Sequence[str], sources: Sequence[DagNode]) -> None:
    checks = [code for source in sources for node in source.walk() for code, _ in node.checks]
    if any(map(_ALLOWS_APPROXIMATION.search, [*conditions, *checks])):
        raise OutOfScope(_APPROXIMATE)


def _names(items: list[Records]) -> set[str]:
    return {item["def"] for item in items}


def _check_name(name: str, kinds: dict[str, str]) -> None:
    for kind, expression in kinds.items():
        if re.fullmatch(expression, name):
            raise OutOfScope(kind)
