"""How far a fault reaches, which a fingerprint does not say.

A fault grows when its rule fires at more types or under a wider guard, or when an earlier rule stops
hiding a part of it. So an extent has a word for each instance of the rule: its digest, and then the
digest of each fact of its context that keeps wrong inputs away, joined by `-`.
"""

from collections.abc import Sequence

from ..ir.expr import all_of, negation
from ..ir.rule import Assumption, Basis, Instance, Instances, Rule, Unsupported
from ..prover.outcome import Verdict
from ..report.record import Site
from ..support.store import digest
from ..verification.results import results_of
from ..verification.run import Run

_LENGTH = 8
# A fact that is not shown to be needless in this time counts as needed.
_SECONDS = 0.5


def extents(run: Run, sites: Sequence[Site]) -> dict[Site, str]:
    parts = [(site, instance) for site in sites for instance in _instances(run.rule(site))]
    # Most instances hide nothing, which one query shows.
    suspects = [(site, instance) for site, instance in parts if _facts(instance)]
    hiding = _faulty(run, [_hidden_by(instance, _facts(instance)) for _, instance in suspects], _SECONDS)
    asked = [
        (*part, f) for part, hides in zip(suspects, hiding, strict=True) if hides for f in _facts(part[1])
    ]
    answers = _faulty(run, [_hidden_by(instance, [fact]) for _, instance, fact in asked], _SECONDS)
    needed = {question for question, hides in zip(asked, answers, strict=True) if hides}
    words: dict[Site, set[str]] = {site: set() for site in sites}
    for site, instance in parts:
        rule = run.rule(site)
        shields = {
            _name(rule, instance, fact) for fact in _facts(instance) if (site, instance, fact) in needed
        }
        words[site].add("-".join([_name(rule, instance), *sorted(shields)]))
    return {site: " ".join(sorted(found)) for site, found in words.items()}


def is_within(run: Run, site: Site, extent: str) -> bool:
    """Whether the rule is right wherever it now reaches beyond the extent."""
    key = digest("within", site.state, extent)
    if run.store.get([key]):
        return True
    rule, recorded = run.rule(site), [set(word.split("-")) for word in extent.split()]

    def is_recorded(instance: Instance) -> bool:
        names = {_name(rule, instance), *(_name(rule, instance, fact) for fact in _facts(instance))}
        return any(word <= names for word in recorded)

    beyond = [instance for instance in _instances(rule) if not is_recorded(instance)]
    if any(_faulty(run, beyond, run.proving.timeout)):
        return False
    run.store.put({key: True})
    return True


def breadth(extent: str | None) -> tuple[int, int]:
    """Sorts the extents of one rule from narrow to wide."""
    return (extent or "").count(" "), -(extent or "").count("-")


def _instances(rule: Rule) -> tuple[Instance, ...]:
    try:
        return rule.meaning.instances()
    except Unsupported:
        return ()


def _facts(instance: Instance) -> list[Assumption]:
    return [fact for fact in instance.context if fact.basis is not Basis.NO_OVERFLOW]


def _hidden_by(instance: Instance, facts: Sequence[Assumption]) -> Instance:
    """The instance on the inputs that one of the facts keeps away."""
    kept = tuple(fact for fact in instance.context if fact.basis is Basis.NO_OVERFLOW)
    outside = negation(all_of(fact.condition for fact in facts))
    return instance._replace(when=(*instance.when, outside), context=kept)


def _faulty(run: Run, instances: Sequence[Instance], seconds: float) -> list[bool]:
    meanings = [("a part of a recorded fault", Instances((instance,))) for instance in instances]
    results, _ = results_of(meanings, run.proving._replace(timeout=seconds), run.store)
    return [result.verdict not in (Verdict.PROVED, Verdict.VACUOUS) for result in results]


def _name(rule: Rule, instance: Instance, fact: Assumption | None = None) -> str:
    from ..verification.fingerprint import instance_digest

    if fact:
        return digest("fact", instance_digest(instance._replace(when=(fact.condition,)), rule.constants))[
            :_LENGTH
        ]
    # Over the integers, only these tell one width from another.
    types = sorted({str(value.type) for value in instance.machine_values})
    return digest(instance_digest(instance, rule.constants), *types)[:_LENGTH]
