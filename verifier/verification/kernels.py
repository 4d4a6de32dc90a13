"""Validates the kernels of a module that another compiler holds in this process."""

from math import prod
from typing import Any

from ..ir.expr import variables
from ..ir.rule import Rule
from ..ir.source import InputError
from ..prover.outcome import from_json, to_json
from ..prover.problem import zero_of
from ..prover.result import Result
from ..readers.machines.kernels.source import Array
from ..readers.machines.ptx.kernels import CompiledKernel
from ..report.record import Record, Report, Site
from ..semantics.evaluate import Evaluator
from ..support.registry import adapter_named, names_with
from ..support.store import Store
from .results import ProofOptions, results_of


def validate_module(module: object, target: object, code: str | None, options: ProofOptions) -> Report:
    for name in names_with("kernel reader"):
        if (rules := adapter_named(name).part("kernel reader")(module, target, code)) is not None:
            return validate_kernels(rules, options)
    raise InputError(f"cannot validate a {type(module).__name__}", hint="give a scheduled TVM module")


def validate_kernels(rules: list[Rule], options: ProofOptions) -> Report:
    results, proved_now = results_of([(rule.id, rule.meaning) for rule in rules], options, Store(True))
    pairs = zip(rules, results, strict=True)
    return Report(
        [Record(Site.of(rule), _told(rule, result), rule) for rule, result in pairs], [], 0, proved_now
    )


def _told(rule: Rule, result: Result) -> Result:
    """With its counterexample in terms of the thread and of the elements that it reads."""
    if not (result.refuted and result.counterexample and isinstance(rule.meaning, CompiledKernel)):
        return result
    comparison, source = rule.meaning.comparison(is_exact=True), rule.meaning.source
    instance, failure, access = comparison.claims()[result.refuted[0]]
    given, elements = result.counterexample["values"], comparison.contents.elements
    offsets = [element.offset for element in elements] + ([access.offset] if access else [])
    unknowns = variables(*offsets, *(element.variable for element in elements))
    at = Evaluator(
        {v.value: from_json(given.get(v.value, to_json(zero_of(v.type))), v.type) for v in unknowns}
    )
    values = {axis: given.get(axis, 0) for axis in source.launch}
    scalars = [each.value for each in source.arguments if not isinstance(each, Array)]
    values |= {name: given[name] for name in scalars if name in given}
    read = set(variables(instance.lhs, instance.rhs))
    for array, offset, held in elements:
        if held in read and (name := _element_name(array, at.value(offset))):
            values.setdefault(name, to_json(at.value(held)))
    if access:
        failure = failure.format(_element_name(access.array, at.value(access.offset)) or access.array.name)
    return result._replace(reason=failure, counterexample=result.counterexample | {"values": values})


def _element_name(array: Array, offset: Any) -> str | None:
    if offset is None or (flat := offset // array.element_size) >= prod(array.shape):
        return None
    indices = [flat // prod(array.shape[k + 1 :]) % extent for k, extent in enumerate(array.shape)]
    return f"{array.name}[{', '.join(map(str, indices))}]"
