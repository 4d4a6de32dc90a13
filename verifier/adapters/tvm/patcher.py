"""Puts a guard into TVM's source: into a rule macro, or beside the `Match` of a rule written by hand."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ...advice.repair import Repair
from ...advice.repair.cpp import Call, CppFile, Edit, GuardPlace, conjunction
from ...ir.rule import Kind, Rule

# As in its .clang-format.
_WIDTH = 100
_IF = "_IF"
# How releases before `PrimType` ask for a type.
_WITH_DTYPE = {
    r"IsIndexTypedExpr\((\w+\.Eval\(\))\)": r"IsIndexType(\1.dtype())",
    r"\.ty\(\)\.MatchesCode\(DLDataTypeCode::kDLInt\)": ".dtype().is_int()",
    r"\.ty\(\)\.bits\(\)": ".dtype().bits()",
}


def guard_place(file: CppFile, rule: Rule) -> GuardPlace | None:
    if rule.kind == Kind.TABLE:
        call = file.call_at(rule.offset)
        if call and (len(call.arguments) == 3 or (len(call.arguments) == 2 and _has_twin(file, call))):
            return GuardPlace(rule.offset, partial(_ways, file, partial(_in_macro, file, call)))
        return None
    for opening, close in file.conditions_around(rule.offset):
        parts = list(file.outermost(opening + 1, close - 1))
        matches = [k for k in parts if file.word(k) == "Match" and file.word(k + 1) == "("]
        if matches and not file.binds_loosely(opening + 1, close - 1):
            write = partial(file.with_tests_after, file.partners[matches[-1] + 1], opening, width=_WIDTH)
            return GuardPlace(file.tokens[opening].offset, partial(_ways, file, write))
    return None


def _has_twin(file: CppFile, call: Call) -> bool:
    """Whether the macro has a form that takes a condition. A file may define its own macros."""
    name = file.word(call.name)

    def is_defined(macro: str) -> bool:
        return bool(re.search(rf"#\s*define\s+{re.escape(macro)}\(", file.text))

    return is_defined(name + _IF) if is_defined(name) else name.startswith("TVM_TRY_")


def _in_macro(file: CppFile, call: Call, tests: Sequence[str]) -> list[Edit]:
    if len(call.arguments) == 3:
        return file.with_tests_first(call, tests, _WIDTH)
    end = file.tokens[call.name].end
    guard = file.with_argument(call, conjunction(tests), _WIDTH, len(_IF))
    return [Edit(end, end, _IF), *file.shifted(call, len(_IF)), *guard]


def _ways(file: CppFile, write: Callable[[Sequence[str]], list[Edit]], repair: Repair) -> list[list[Edit]]:
    tests = list(repair.tests)
    if "ty" not in file.words and "IsIndexTypedExpr" not in file.words and "dtype" in file.words:
        for new, old in _WITH_DTYPE.items():
            tests = [re.sub(new, old, test) for test in tests]
        if any(".ty()" in test for test in tests):
            return []
    # Only the simplifier has these as its own methods.
    if "RewriteSimplifier" not in file.words and any("CanProve" in test for test in tests):
        if not file.words & {"analyzer_", "IRMutatorWithAnalyzer"}:
            return []
        tests = [re.sub(r"\bCanProve", "analyzer_->CanProve", test) for test in tests]
    return [write(tests)]
