"""Puts a guard into a `rewrite` call of Halide's source."""

from collections.abc import Sequence
from functools import partial

from ...advice.repair import Repair
from ...advice.repair.cpp import Call, CppFile, Edit, GuardPlace, conjunction
from ...ir.expr import COMPARISONS, variables
from ...ir.rule import Kind, Rule
from ...ir.types import INDEX_TYPES

# Halide's style has no limit.
_WIDTH = 400


def guard_place(file: CppFile, rule: Rule) -> GuardPlace | None:
    call = file.call_at(rule.offset) if rule.kind == Kind.TABLE else None
    if not call or len(call.arguments) not in (2, 3):
        return None
    return GuardPlace(rule.offset, partial(_ways, file, call, rule))


def _ways(file: CppFile, call: Call, rule: Rule, repair: Repair) -> list[list[Edit]]:
    # It is the simplifier that proves, and that has `no_overflow`.
    if "Simplify::" not in file.text:
        is_plain = "rewriter" not in file.words
        asks = any("can_prove" in test for test in repair.tests)
        return [] if asks and not is_plain else [_predicate(file, call, repair.tests)]
    ways = [_predicate(file, call, repair.tests)]
    if usual := _usual_type_test(rule, repair):
        start, end = file.tokens[call.name].offset, file.tokens[call.close].end
        before = f"({usual} && "
        inside = [*file.shifted(call, len(before)), *_predicate(file, call, repair.tests[1:], len(before))]
        ways.insert(0, [Edit(start, start, before), *inside, Edit(end, end, ")")])
    return ways


def _predicate(file: CppFile, call: Call, tests: Sequence[str], shift: int = 0) -> list[Edit]:
    if not tests:
        return []
    if len(call.arguments) == 3:
        return file.with_tests_first(call, tests, _WIDTH)
    return file.with_argument(call, conjunction(tests), _WIDTH, shift)


def _usual_type_test(rule: Rule, repair: Repair) -> str | None:
    """The test with which Halide's own rules keep to the types that do not wrap."""
    integers = {name for name in repair.types if name[0] in "iu" or name == "bool"}
    if not integers or not integers <= set(INDEX_TYPES):
        return None
    function = "no_overflow" if "is_float" in repair.tests[0] else "no_overflow_int"
    typed = [
        (instance.lhs, v.type.element)
        for instance in rule.meaning.instances()
        for v in variables(instance.lhs)
        if v.value == repair.types_of
    ]
    if all(lhs.type.element == type for lhs, type in typed):
        return f"{function}(op->type)"
    if all(lhs.op in COMPARISONS and lhs.args[0].type.element == type for lhs, type in typed):
        return f"{function}(op->a.type())"
    return None
