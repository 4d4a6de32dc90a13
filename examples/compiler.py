"""A small compiler for `ruleproof replay --compiler "python examples/compiler.py"`. It needs only Python.

It reads one question a line, rewrites the tree, and answers with an expression.
"""

import json
import sys
from typing import Any

Tree = dict[str, Any]

INFIX = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "shl": "<<", "shr": ">>", "and": "&&", "or": "||"},
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="},
    **{"bitand": "&", "bitor": "|", "bitxor": "^"},
}
PREFIX = {"neg": "-", "not": "!", "bitnot": "~"}
SHUFFLES = ("lane", "slice", "shuffle", "concat", "interleave", "reduce")
# What a division by a power of two becomes. A shift rounds down, so `truncdiv` must not be here.
SHIFTS = ("floordiv", "eucdiv")


def rewritten(tree: Tree) -> Tree:
    if "operands" not in tree:
        return tree
    op, operands = tree["op"], [rewritten(operand) for operand in tree["operands"]]
    constants = [operand.get("value") for operand in operands]
    if op == "shl" and constants[0] == 1 and constants[1] in range(7):
        return {**operands[0], "value": 1 << int(operands[1]["value"])}
    divisor = constants[-1]
    if op in SHIFTS and isinstance(divisor, int) and divisor > 0 and divisor.bit_count() == 1:
        op, operands = "shr", [operands[0], {**operands[1], "value": divisor.bit_length() - 1}]
    return {**tree, "op": op, "operands": operands}


def text(tree: Tree) -> str:
    op, type = tree["op"], tree["type"]
    lanes = type.partition("[")[2].rstrip("]")
    if op == "var":
        return str(tree["name"])
    if op == "lit":
        scalar = f"cast({type.partition('[')[0]}, {str(tree['value']).lower()})"
        return f"broadcast({scalar}, {lanes})" if lanes else scalar
    if op.startswith(SHUFFLES):
        raise NotImplementedError(f"it has no `{op}`")
    operands = [text(operand) for operand in tree["operands"]]
    if op in INFIX:
        return f"({f' {INFIX[op]} '.join(operands)})"
    if op in PREFIX:
        return f"{PREFIX[op]}({operands[0]})"
    arguments = (
        [type] * (op in ("cast", "satcast", "bitcast")) + operands + [lanes] * (op in ("broadcast", "ramp"))
    )
    return f"{op}({', '.join(arguments)})"


def answer(question: dict[str, Any]) -> dict[str, str]:
    try:
        return {"expression": text(rewritten(question["tree"]))}
    except NotImplementedError as error:
        return {"skip": str(error)}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"compiler": "example 1.0", **answer(json.loads(line))}), flush=True)
