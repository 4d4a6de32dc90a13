"""Makes patterns of tblgen's records: `Pat`s, and the patterns of instructions."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .pattern import DagNode, Operand, Pattern
from .scope import OutOfScope, check_conditions, check_record
from .tblgen import Records

_MAX_ALTERNATIVES = 64
_OVERLOADED = {"iAny": "SDTCisInt", "fAny": "SDTCisFP"}


class FoundPattern(NamedTuple):
    # `file:line` of the `def`, and then of each `defm` that led to it.
    places: list[str]
    # Empty for an anonymous record.
    name: str
    text: str
    # A Pattern as JSON, or empty if it is out of scope.
    pattern: str
    out_of_scope: str = ""


def extract(records: Records) -> list[FoundPattern]:
    reader = _Reader(records)
    names = [name for kind in ("Pattern", "Instruction") for name in reader.instances_of(kind)]
    # Anonymous records are numbered in the order of the source.
    names.sort(key=lambda name: (len(name), name) if records[name]["!anonymous"] else (0, name))
    return [found for name in names for found in reader.patterns_of(records[name])]


class _Reader:
    def __init__(self, records: Records) -> None:
        self.records = records
        classes = [records[name] for name in self.instances_of("RegisterClass")]
        self.legal_types = tuple(sorted({type["def"] for each in classes for type in each["RegTypes"]}))

    def instances_of(self, kind: str) -> list[str]:
        return list(self.records["!instanceof"].get(kind, []))

    def patterns_of(self, record: Records) -> Iterator[FoundPattern]:
        is_pat = "PatternToMatch" in record
        dags = [record["PatternToMatch"]] if is_pat else record.get("Pattern")
        if not dags:
            return
        name = "" if record["!anonymous"] else record["!name"]
        conditions = tuple(self.records[p["def"]]["CondString"] for p in record.get("Predicates") or ())
        try:
            sources, result = self._pat(record) if is_pat else self._instruction_pattern(record, dags)
            check_conditions(conditions, sources)
        except OutOfScope as reason:
            yield FoundPattern(record["!locs"], name, "", "", str(reason))
            return
        right = _printed(record["ResultInstrs"]) if is_pat else " ".join(record["AsmString"].split())
        pattern = Pattern(tuple(sources), result, conditions, self.legal_types)
        yield FoundPattern(record["!locs"], name, f"{_printed(dags)} => {right}", json.dumps(pattern))

    def _pat(self, record: Records) -> tuple[list[DagNode], DagNode]:
        sources = self._source((record["PatternToMatch"], None), {})
        if len(record["ResultInstrs"]) != 1:
            return sources, DagNode("unknown", "a pattern without exactly one result")
        return sources, self._result(record["ResultInstrs"][0], None)

    def _instruction_pattern(self, record: Records, dags: list[Any]) -> tuple[list[DagNode], DagNode]:
        """`(set $dst, source)` says that `source` is the instruction, given its own operands."""
        sets = [dag for dag in dags if dag["operator"]["def"] == "set"]
        sources = [self._source(dag["args"][-1] if dag in sets else (dag, None), {}) for dag in dags]
        if len(sets) != len(dags) or len(dags) != 1 or len(dags[0]["args"]) != 2:
            return sources[0], DagNode("unknown", "an instruction pattern that does not set one value")
        (destination,) = self._source(dags[0]["args"][0], {})
        bound = {node.name for source in sources[0] for node in source.walk()}
        inputs = [
            DagNode("value", name=name)
            for operand, name in record["InOperandList"]["args"]
            if name in bound or "DefaultOps" not in self.records[operand["def"]]
        ]
        return [s.restricted(destination.types) for s in sources[0]], self._instruction(record, inputs)

    def _source(self, argument: Any, parameters: Mapping[str, list[DagNode]]) -> list[DagNode]:
        """The alternatives of a left side. `parameters` are those of the fragment that is being expanded."""
        item, name = argument
        if name in parameters:
            return [node.restricted(self._types_of(item)) for node in parameters[name]]
        found = self._unnamed_source(item, parameters)
        if len(found) > _MAX_ALTERNATIVES:
            return [DagNode("unknown", f"a pattern with over {_MAX_ALTERNATIVES} alternatives")]
        if name and any(node.name not in ("", name) for node in found):
            return [DagNode("unknown", f"a node with a second name, ${name}")]
        return [node._replace(name=name) for node in found] if name else found

    def _unnamed_source(self, item: Any, parameters: Mapping[str, list[DagNode]]) -> list[DagNode]:
        if not isinstance(item, dict):
            return [_plain(item)]
        is_dag = item["kind"] == "dag"
        record = self.records[(item["operator"] if is_dag else item)["def"]]
        check_record(record, self.records)
        classes = record["!superclasses"]
        operands = [self._source(arg, parameters) for arg in item["args"]] if is_dag else []
        if "ValueType" in classes and len(operands) == 1:
            return [node.restricted(self._types_of(item["operator"])) for node in operands[0]]
        if "PatFrags" in classes:
            return self._fragment(record, operands)
        if "SDNode" in classes or "Intrinsic" in classes:
            node = self._operator(record) if "SDNode" in classes else self._intrinsic(record)
            return [node._replace(children=children) for children in itertools.product(*operands)]
        if not is_dag and "CondCode" in classes:
            return [DagNode("condition", record["!name"])]
        if not is_dag and ({"ValueType", "RegisterClass"} & {*classes} or record["!name"] == "node"):
            return [
                DagNode(
                    "value", record["!name"] if "ValueType" in classes else "", types=self._types_of(item)
                )
            ]
        return [DagNode("unknown", f"`{record['!name']}` on the left side")]

    def _types_of(self, item: Any) -> tuple[str, ...] | None:
        """What a value type, a register class or an operand admits."""
        record = self.records[item["def"]] if isinstance(item, dict) and "def" in item else {}
        if "RegTypes" in record:
            return tuple(type["def"] for type in record["RegTypes"])
        if "Operand" in record.get("!superclasses", ()):
            return self._types_of(record["Type"])
        is_type = "ValueType" in record.get("!superclasses", ())
        return (record["!name"],) if is_type and not record["!name"].endswith("Any") else None

    def _fragment(self, record: Records, operands: list[list[DagNode]]) -> list[DagNode]:
        names = [name for _, name in record["Operands"]["args"]]
        if len(names) != len(operands):
            return [DagNode("unknown", f"`{record['!name']}` with {len(operands)} operands")]
        if record["OperandTransform"]["def"] != "NOOP_SDNodeXForm":
            return [DagNode("unknown", f"the operand transform of `{record['!name']}`")]
        kind = "APFloat" if record.get("IsAPFloat") else "APInt" if record.get("IsAPInt") else "int64_t"
        codes = [(record.get("PredicateCode"), ""), (record.get("ImmediateCode"), kind)]
        checks = tuple((code, imm) for code, imm in codes if code and code.strip())
        parameters = dict(zip(names, operands, strict=True))
        nodes = [node for dag in record["Fragments"] for node in self._source((dag, None), parameters)]
        if not nodes:
            raise OutOfScope("disabled")
        return [node._replace(checks=node.checks + checks) for node in nodes]

    def _operator(self, record: Records) -> DagNode:
        profile = self.records[record["TypeProfile"]["def"]]
        if profile["NumResults"] != 1:
            return DagNode("unknown", f"{record['Opcode']}, which has {profile['NumResults']} results")
        constraints = []
        for constraint in (self.records[item["def"]] for item in profile["Constraints"]):
            others = [
                value for field, value in constraint.items() if re.fullmatch(r"(Other|Big)Op\w*Num", field)
            ]
            other = constraint["VT"]["def"] if "VT" in constraint else next(iter(others), None)
            constraints.append((constraint["!superclasses"][1], constraint["OperandNum"], other))
        return DagNode("operator", record["Opcode"], constraints=tuple(constraints))

    def _intrinsic(self, record: Records) -> DagNode:
        if len(record["RetTypes"]) != 1:
            return DagNode("unknown", f"{record['!name']}, which has {len(record['RetTypes'])} results")
        types = [self.records[type["def"]] for type in record["RetTypes"] + record["ParamTypes"]]
        overloaded = [k for k, type in enumerate(types) if type["VT"]["def"].endswith("Any")]
        constraints: list[tuple[str, int, Any]] = []
        for k, type in enumerate(types):
            if type["!superclasses"][-1] == "LLVMMatchType":
                constraints.append(("SDTCisSameAs", k, overloaded[type["Number"]]))
            else:
                constraints.append((_OVERLOADED.get(type["VT"]["def"], "SDTCisVT"), k, type["VT"]["def"]))
        return DagNode("intrinsic", record["!name"], constraints=tuple(constraints))

    def _result(self, item: Any, name: str | None) -> DagNode:
        if not isinstance(item, dict):
            return _plain(item)._replace(name=name or "")
        if item["kind"] != "dag" and name:
            return DagNode("value", name=name)
        record = self.records[item.get("operator", item)["def"]]
        classes = record["!superclasses"]
        children = [self._result(*arg) for arg in item.get("args", ())]
        if "ValueType" in classes and len(children) == 1:
            return children[0].restricted(self._types_of(item["operator"]))
        if "Instruction" in classes:
            return self._instruction(record, children)
        if "SDNodeXForm" in classes and len(children) == 1:
            return DagNode("transform", record["XFormFunction"], tuple(children))
        if "PatFrags" in classes and not children and len(record["Fragments"]) == 1:
            return self._result(record["Fragments"][0], None)
        return DagNode("unknown", f"`{record['!name']}` on the right side")

    def _instruction(self, record: Records, given: list[DagNode]) -> DagNode:
        outputs, inputs = record["OutOperandList"]["args"], record["InOperandList"]["args"]
        if len(outputs) != 1:
            return DagNode("unknown", f"`{record['!name']}`, which has {len(outputs)} outputs")
        # An input that is tied to the output takes its name.
        tie = re.fullmatch(r"\s*\$(\w+)\s*=\s*\$(\w+)\s*", record.get("Constraints") or "")
        tied = dict.fromkeys(tie.groups(), outputs[0][1]) if tie and outputs[0][1] in tie.groups() else {}
        if record.get("Constraints") and not tied:
            return DagNode("unknown", f"the operand constraints of `{record['!name']}`")
        # Operands with defaults may be left out, from the last one back.
        defaults = [self.records[operand["def"]].get("DefaultOps") for operand, _ in inputs[len(given) :]]
        if len(given) > len(inputs) or not all(dag and len(dag["args"]) == 1 for dag in defaults):
            return DagNode("unknown", f"`{record['!name']}` with {len(given)} operands")
        operands = [
            Operand(
                tied.get(name, name),
                self._types_of(item),
                self.records[item["def"]].get("PrintMethod", "printOperand"),
            )
            for item, name in outputs + inputs
        ]
        children = (*given, *(self._result(*dag["args"][0]) for dag in defaults))
        return DagNode("instruction", record["AsmString"], children, operands=tuple(operands))


def _plain(item: Any) -> DagNode:
    if item is None:
        return DagNode("value")
    return (
        DagNode("integer", str(item))
        if isinstance(item, int)
        else DagNode("unknown", f"the operand {item!r}")
    )


def _printed(dags: list[Any]) -> str:
    return ", ".join(dag["printable"] for dag in dags).replace("?:$", "$")
