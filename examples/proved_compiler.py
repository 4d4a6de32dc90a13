"""A compiler of Python's integer expressions. It has its own trees and matcher, and loads only proved rules.

Try `python examples/proved_compiler.py "(x * 8 + y) // 8 % 4"`.
"""

import ast
import operator
import sys
from typing import Any

import ruleproof
from ruleproof import Rewrite, Rule, RuleText, Tree

# A name, a number, or an operator with its two operands.
Node = str | int | tuple[str, "Node", "Node"]

# Each operator as ruleproof names it, with its syntax and its meaning.
OPERATORS: dict[str, tuple[type, str, Any]] = {
    "add": (ast.Add, "+", operator.add),
    "sub": (ast.Sub, "-", operator.sub),
    "mul": (ast.Mult, "*", operator.mul),
    "floordiv": (ast.FloorDiv, "//", operator.floordiv),
    "floormod": (ast.Mod, "%", operator.mod),
    "bitand": (ast.BitAnd, "&", operator.and_),
    "bitor": (ast.BitOr, "|", operator.or_),
    "shr": (ast.RShift, ">>", operator.rshift),
}
TESTS = {"eq": operator.eq, "ne": operator.ne, "gt": operator.gt}

UNITS = """
rule unit
  for op, unit in (+, 0), (-, 0), (*, 1), (|, 0), (floordiv, 1)
  var x: int
  op(x, unit) => x
"""
RULES: list[Rule | RuleText] = [
    RuleText(UNITS),
    Rule(
        "join",
        "op(op(x, c), d)",
        "op(x, op(c, d))",
        "x: int",
        constants="c, d: int",
        each={"op": "+, *, &, |"},
    ),
    Rule("split", "floordiv(x * c + y, c)", "x + floordiv(y, c)", "x, y: int", constants="c: int"),
    Rule("cancel", "floormod(x * c, d)", "0", "x: int", constants="c, d: int", when="floormod(c, d) == 0"),
    # Wrong where x is odd, and so never loaded.
    Rule("undo", "floordiv(x, 2) * 2", "x", "x: int"),
    *(Rule(f"shift_{k}", f"floordiv(x, {1 << k})", f"x >> {k}", "x: int") for k in range(1, 5)),
    *(Rule(f"mask_{k}", f"floormod(x, {1 << k})", f"x & {(1 << k) - 1}", "x: int") for k in range(1, 5)),
]


def parsed(node: ast.expr) -> Node:
    match node:
        case ast.Name(name):
            return name
        case ast.Constant(int(number)):
            return number
        case ast.BinOp(a, op, b):
            for name, (kind, _, _) in OPERATORS.items():
                if isinstance(op, kind):
                    return name, parsed(a), parsed(b)
    raise SystemExit(f"cannot compile {ast.unparse(node)}")


def matches(pattern: Tree, node: Node, bound: dict[str, Node]) -> bool:
    """Every value here is an `int`, so a rule for another type matches nothing."""
    if pattern.type != "int" or (pattern.op == "const" and not isinstance(node, int)):
        return False
    if pattern.op in ("var", "const"):
        return bound.setdefault(pattern.value, node) == node
    if pattern.op == "lit":
        return bool(pattern.value == node)
    if not isinstance(node, tuple) or node[0] != pattern.op:
        return False
    return all(
        matches(part, operand, bound) for part, operand in zip(pattern.operands, node[1:], strict=True)
    )


def folded(op: str, a: Node, b: Node) -> Node:
    if isinstance(a, int) and isinstance(b, int) and (op not in ("floordiv", "floormod", "shr") or b > 0):
        return int((TESTS.get(op) or OPERATORS[op][2])(a, b))
    return op, a, b


def built(tree: Tree, bound: dict[str, Node]) -> Node:
    if not tree.operands:
        return int(tree.value) if tree.op == "lit" else bound[tree.value]
    return folded(tree.op, *(built(operand, bound) for operand in tree.operands))


def simplified(node: Node, rewrites: tuple[Rewrite, ...]) -> Node:
    if isinstance(node, tuple):
        node = folded(node[0], simplified(node[1], rewrites), simplified(node[2], rewrites))
    for rewrite in rewrites:
        bound: dict[str, Node] = {}
        # A precondition that does not fold to true is not known to hold.
        if matches(rewrite.left, node, bound) and all(built(test, bound) == 1 for test in rewrite.when):
            return simplified(built(rewrite.right, bound), rewrites)
    return node


def emitted(node: Node) -> str:
    if isinstance(node, tuple):
        return f"({emitted(node[1])} {OPERATORS[node[0]][1]} {emitted(node[2])})"
    return str(node)


if __name__ == "__main__":
    loaded = ruleproof.load_proved(*RULES, shipped=False)
    for rule in loaded.refused:
        print(f"not loaded: {rule.id} is {rule.verdict}", file=sys.stderr)
    proved = ruleproof.rewrites(loaded.rules)
    for source in sys.argv[1:]:
        print(emitted(simplified(parsed(ast.parse(source, mode="eval").body), proved)))
