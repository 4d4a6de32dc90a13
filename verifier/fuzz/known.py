"""The causes that another compiler is already known to have."""

from collections.abc import Mapping

from ..replay.cases.case import Case
from .bench import Bench, FuzzPlan
from .probe import Probe
from .rounds import Key


def known_causes(plan: FuzzPlan, bench: Bench, cases: Mapping[str, Case]) -> dict[Key, str]:
    """With where each is known from. A case counts only while it fails, so a cause that comes back is new."""
    known = {
        (place, f"rule {r.rule}"): "the baseline" for place in plan.places for r in plan.suspects.rewrites
    }
    waiting = {name: case for name, case in cases.items() if not case.source}
    for validator, _ in bench.function_checks:
        for name, case in cases.items():
            if case.source and case.adapter == plan.against and (cause := validator.cause_in(case)):
                known.setdefault((validator.where, cause), name)
    for check in bench.checks:
        outcomes = check.examine([Probe(case.program, [case.inputs]) for case in waiting.values()])
        for (name, case), outcome in zip(list(waiting.items()), outcomes, strict=True):
            if fault := outcome.fault:
                # A target would only show the fault of a pass again.
                if fault.stage in plan.passes:
                    del waiting[name]
                known.setdefault(fault.key, name)
                # The fuzzer may have named the cause before it had time to shrink the case.
                if case.origin and case.origin.detail.startswith(prefix := f"{fault.where}: "):
                    cause = case.origin.detail.removeprefix(prefix).rpartition(", with seed")[0]
                    known.setdefault((fault.where, cause), name)
    return known
