"""What TVM's names mean: its patterns, its types and its analyses."""

import re
from typing import ClassVar

from verifier.frontends.cpp.syntax import Node, last_part, template_argument
from verifier.frontends.patterns import terms
from verifier.frontends.patterns.execution import Execution
from verifier.frontends.patterns.terms import FALSE, MAYBE, NO_WRAP, ROOT, TRUE, Term
from verifier.frontends.patterns.values import unwrapped

_PLAIN_NODES = ("Add", "Sub", "Mul", "FloorDiv", "FloorMod", "Min", "Max", "And", "Or", "Not", "Select")
NODES = {name: name.lower() for name in (*_PLAIN_NODES, "EQ", "NE", "LT", "LE", "GT", "GE")}
NODES |= {"Div": "truncdiv", "Mod": "truncmod"}
# A result that another part of TVM computes. It is not a rule of this file.
DELEGATED: Term = ("delegated",)

_FUNCTIONS = {
    **{
        name: name
        for name in (
            "min",
            "max",
            "floordiv",
            "floormod",
            "truncdiv",
            "truncmod",
            "ramp",
            "broadcast",
            "select",
        )
    },
    **{name.capitalize(): name for name in ("ramp", "broadcast")},
    **NODES,
    "div": "truncdiv",
    "indexdiv": "floordiv",
    "indexmod": "floormod",
    "ZeroAwareGCD": "common divisor",
}
_LITERAL_NODES = {"IntImmNode": "const", "FloatImmNode": "fconst"}
_ARITY = {"not": 1, "select": 3, "ramp": 3}
_OPERANDS = {"a": 0, "b": 1, "condition": 0, "true_value": 1, "false_value": 2}
_FIELDS = {
    "const_int_bound": {"min_value": "min", "max_value": "max"},
    "modular_set": {"coeff": "coeff", "base": "base"},
}
_SIMPLIFY_AGAIN = (
    "ApplyRewriteRules",
    "RecursiveRewrite",
    "VisitExpr",
    "VisitExpr_",
    "VisitPrimExpr",
    "Simplify",
)
_SAME_VALUE = frozenset({*_SIMPLIFY_AGAIN, "PConst", "PrimExpr", "Downcast", "GetRef"})
_SAME_OWNER = frozenset({"Eval", "get", "as_or_throw"})
_EITHER_WAY = frozenset({"SideEffect", "ContainsVscaleCall", "ExtractVscaleFactor", "TargetHasSVE"})
_FLAGS = frozenset({"enabled_extensions_", "recursively_visiting_boolean_"})
_KINDS = {
    **{"is_int": "i", "is_uint": "u", "is_float": "f", "is_bfloat16": "bf", "is_bool": "bool"},
    **{"kDLInt": "i", "kDLUInt": "u", "kDLFloat": "f", "kDLBfloat": "bf", "kDLBool": "bool"},
}
_COMPARISONS = {f"k{op.upper()}": op for op in ("eq", "ne", "lt", "le", "gt", "ge")}
_X, _C, _D = ("var", "x"), ("const", "c1"), ("const", "c2")
# What TryConstFold takes, besides an operator on literals alone. A zero divisor stops the compiler.
_BY_ZERO_OR_ONE = ((_X, FALSE), (_X, TRUE), (FALSE, _X))
FOLDED: dict[str, tuple[tuple[Term, Term], ...]] = {
    "add": ((_X, FALSE), (FALSE, _X)),
    "sub": ((_X, FALSE),),
    "mul": (*_BY_ZERO_OR_ONE, (TRUE, _X)),
    **dict.fromkeys(("truncdiv", "truncmod", "floordiv", "floormod"), _BY_ZERO_OR_ONE),
}


class Vocabulary(Execution):
    DIVISION: ClassVar[dict[str, str]] = {"/": "truncdiv", "%": "truncmod"}
    # The operator of the node that the function simplifies, if it is one that has rules.
    operator: str | None = None

    def uninitialised(self, type: str, name: str) -> Term | None:
        if last_part(type) != "PVar":
            return None
        kinds = {"PrimExpr": "var", "int": "var", "IntImm": "const", "Integer": "const", "FloatImm": "fconst"}
        kind = kinds.get(template_argument(type))
        return (kind, name + self.suffix) if kind else None

    def unbound(self, name: str, node: Node) -> Term | None:
        short = last_part(name)
        if short in _COMPARISONS or short in _KINDS:
            return ("enumerator", short)
        return MAYBE if short in _FLAGS else None

    def binary(self, op: str, a: Term, b: Term) -> Term:
        a, b = (b, a) if a[0] == "enumerator" and op in ("eq", "ne") else (a, b)
        if op in ("eq", "ne") and b[0] == "enumerator":
            if a[0] == "comparison" and b[1] in _COMPARISONS:
                test: Term = ("proves", (_COMPARISONS[b[1]], a[1], a[2]))
            elif a[0] == "code" and b[1] in _KINDS:
                test = ("is", _KINDS[b[1]], a[1])
            else:
                return super().binary(op, a, b)
            return test if op == "eq" else ("not", test)
        return super().binary(op, a, b)

    def truth(self, term: Term) -> Term:
        if term[0] == "folded":
            return self._folds(term[1])
        if term[0] == "if literal":
            return ("match", term[1], term[2], None, 0)
        return MAYBE if term in (ROOT, DELEGATED) or term[0] == "literal" else super().truth(term)

    def _folds(self, op: str) -> Term:
        operands = ((_C,),) if op == "not" else ((_C, _D), *FOLDED.get(op, ()))
        return ("or", *[("match", ROOT, (op, *pair), None, 0) for pair in operands])

    def member(self, owner: Term, name: str) -> Term | None:
        if owner == ROOT and name in _OPERANDS and self.operator:
            return ("operand", _OPERANDS[name])
        if owner[0] in _FIELDS:
            field = _FIELDS[owner[0]].get(name)
            return ("analysis", field, owner[1]) if field else None
        if name in ("dtype", "ty"):
            return ("typeof", owner)
        if name == "value" and owner[0] in ("const", "fconst", "literal", "if literal"):
            return ("number", owner[-1] if owner[0].endswith("literal") else owner)
        return None

    def method(self, owner: Term, name: str, node: Node) -> Term | None:
        short = last_part(name)
        if short == "Match":
            return self._match(owner, node)
        if short == "as":
            return self._narrowed(owner, template_argument(name), node.children[0].children[0])
        if short in _SAME_OWNER:
            return owner
        if owner[0] == "opaque":
            return self.call(name, node)
        arguments = self.arguments(node)
        if owner[0] == "typeof":
            return _about_type(owner, short, arguments)
        if short in ("dtype", "ty"):
            return ("typeof", owner)
        if short == "value":
            return DELEGATED if owner[0] == "folded" else unwrapped(owner)
        if short in ("defined", "has_value"):
            return TRUE if owner[0] in _FIELDS else self.truth(owner)
        return ("or else", owner, *arguments) if short == "EvalOr" and len(arguments) == 1 else None

    def _narrowed(self, owner: Term, kind: str, owner_node: Node) -> Term | None:
        if kind == "IntImmNode" and (owner[0] == "const" or owner in self._lane_counts()):
            return ("literal", owner)
        if owner[0] == "operand" and kind in _LITERAL_NODES:
            return ("if literal", owner, (_LITERAL_NODES[kind], f"op.{'abc'[owner[1]]}.value"))
        if self.operator and NODES.get(kind.removesuffix("Node")) == self.operator:
            if owner[0] == "opaque" and owner_node.kind == "name":
                # However it was made, this is the node that the rules below look at.
                owner = self.names[owner_node.text] = ROOT
            return owner if owner == ROOT else None
        return None

    def _lane_counts(self) -> list[Term]:
        return [t[-1] for t in terms.subterms(("and", *self.guards)) if t[0] in ("ramp", "broadcast")]

    def _match(self, pattern: Term, node: Node) -> Term | None:
        subject, *checks = self.arguments(node) or [self.opaque(node)]
        conditions = []
        for check in checks:
            if check[0] != "lambda":
                return None
            *parameters, body = self.lambdas[check[1]].children
            conditions.append(self.truth(self.inline(parameters, body, [], self.names) or self.opaque(body)))
        place = node.children[0].end
        if pattern[0] != "one of":
            return ("and", ("match", subject, pattern, place, 0), *conditions)
        return (
            "or",
            *[("and", ("match", subject, p, place, k), *conditions) for k, p in enumerate(pattern[1:])],
        )

    def call(self, name: str, node: Node) -> Term | None:
        # Older versions build a node with `AddNode::make`.
        short = last_part(name.removesuffix("Node::make"))
        if short in _EITHER_WAY:
            return MAYBE
        if name.endswith("uint_as_index::Enabled"):
            return NO_WRAP
        if short in ("TryMatchLiteralConstraint", "SimplifyAsAndOfOrs"):
            return DELEGATED
        arguments = self.arguments(node)
        if short == "TryConstFold":
            op = NODES.get(template_argument(name).removesuffix("Node"))
            return (
                ("folded", op)
                if op and arguments == [("operand", k) for k in range(len(arguments))]
                else None
            )
        if short in ("matches_one_of", "PMatchesOneOf"):
            return ("one of", *arguments)
        if short in _FUNCTIONS and len(arguments) == _ARITY.get(_FUNCTIONS[short], 2):
            return (_FUNCTIONS[short], *arguments)
        if len(arguments) == 1 and short in _SAME_VALUE:
            return arguments[0]
        return _analysis(short, arguments) or _constant(name, arguments)

    def asserts(self, name: str, node: Node) -> Term | None:
        found = re.fullmatch(r"(?:TVM_FFI_)?I?CHECK(?:_(EQ|NE|LT|LE|GT|GE))?", name)
        arguments = self.arguments(node) if found else []
        if found and len(arguments) == 1 + bool(found[1]):
            return self.binary(found[1].lower(), *arguments) if found[1] else self.truth(arguments[0])
        return TRUE if name in ("LOG", "VLOG", "DLOG") else None


def _about_type(type: Term, name: str, arguments: list[Term]) -> Term | None:
    if name in _KINDS:
        return ("is", _KINDS[name], type)
    if name in ("bits", "lanes", "code"):
        return (name, type)
    if name == "MatchesCode" and all(a[0] == "enumerator" and a[1] in _KINDS for a in arguments):
        return ("is", " ".join(_KINDS[a[1]] for a in arguments), type)
    vector = ("not", ("scalar", type))
    if name in ("is_vector", "is_scalable_or_fixed_length_vector"):
        return vector
    if name in ("is_scalable_vector", "is_fixed_length_vector", "IsScalableVector", "IsFixedLengthVector"):
        return ("and", vector, MAYBE)
    return ("scalar", type) if name in ("is_scalar", "IsScalar") else None


def _analysis(name: str, arguments: list[Term]) -> Term | None:
    match name, *arguments:
        case ("const_int_bound" | "modular_set", x):
            return (name, x)
        case ("CanProve", condition, *_):
            return ("proves", condition)
        case ("CanProveEqual" | "CanProveGreaterEqual" | "CanProveLess", a, b):
            return (
                "proves",
                ({"CanProveEqual": "eq", "CanProveLess": "lt"}.get(name, "ge"), ("number", a), ("number", b)),
            )
        case ("TryCompare", a, b):
            return ("comparison", a, b)
        case ("IsVectorExpr", x):
            return ("not", ("scalar", ("typeof", x)))
        case ("IsIndexType" | "IsIndexTypedExpr", x):
            type = x if x[0] == "typeof" else ("typeof", x)
            return ("and", ("is", "i", type), ("ge", ("bits", type), ("lit", 32)), ("scalar", type))
    return None


def _constant(name: str, arguments: list[Term]) -> Term | None:
    match last_part(name), *arguments:
        case ("ZeroWithTypeLike" | "OneWithTypeLike" as which, x):
            return ("like", FALSE if which.startswith("Zero") else TRUE, x)
        case ("IntImm" | "make_const" | "MakeConst", ("typeof", x), value):
            return ("like", value, x)
        case ("make_zero", ("typeof", x)):
            return ("like", FALSE, x)
        case ("const_true" | "const_false" as which, *_):
            return TRUE if which == "const_true" else FALSE
        # TVM widens a 32-bit literal to the type of the operand that it meets.
        case ("Int32" | "Int64" | "Integer", _) | ("IntImm" | "make_const", ("index type",), _):
            return arguments[-1]
        case ("Int", ("lit", 32 | 64)):
            return ("index type",)
    return None
