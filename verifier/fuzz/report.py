"""What a run found and which rules it fired, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from ..compiler.text import full_text
from ..ir.printer import show_value
from ..prover.outcome import to_json
from ..prover.result import show_assignment
from .campaign import Campaign, SavedFault
from .rounds import Key

_NAMED_RULES = 12


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def coverage(campaign: Campaign) -> dict[str, tuple[int, list[str]]]:
    """For each stage its number of rules, and those that did not fire. Other compilers have no trace."""
    stages: dict[str, list[str]] = {}
    for rule in () if campaign.subject.against else campaign.rules:
        stages.setdefault(rule.stage, []).append(rule.id)
    fired = set(campaign.tally.fired)
    return {
        stage: (len(ids), [id for id in ids if (stage, id) not in fired]) for stage, ids in stages.items()
    }


def status(campaign: Campaign) -> str:
    tally = campaign.tally
    rules = [] if campaign.subject.against else [f"{len(tally.fired)} of {len(campaign.rules)} rules fired"]
    counts = _counted(tally.expressions, "expression"), *rules, _counted(len(campaign.findings), "finding")
    return ", ".join(counts)


def headline(finding: SavedFault) -> str:
    return f"{finding.fault.where}: {finding.fault.cause}"


def _finding_lines(finding: SavedFault, hits: int) -> Iterator[str]:
    fault, program = finding.fault, finding.fault.program
    rows = {
        "expr": full_text(program.expr, typed=True),
        "vars": ", ".join(map(program.declaration, program.variables)),
        "at": show_assignment(dict(fault.inputs)),
        "right": show_value(fault.right),
        **({"error": fault.error} if fault.error else {"wrong": show_value(fault.wrong)}),
        "step" if fault.rule and not fault.stage else "note": fault.detail,
        "case": str(finding.file or "saved by an earlier run"),
    }
    yield f"FOUND {headline(finding)} ({_counted(hits, 'time')})"
    if fault.source:
        yield from (f"  | {line}" for line in fault.source.splitlines())
        rows = {label: rows[label] for label in (("error", "case") if fault.error else list(rows)[2:])}
    yield from (f"  {label:<6}{text}" for label, text in rows.items() if text)
    yield ""


def _known(campaign: Campaign) -> list[tuple[Key, int, str]]:
    return [
        (key, hits, source) for key, source in campaign.known.items() if (hits := campaign.tally.hits[key])
    ]


def text_lines(campaign: Campaign) -> Iterator[str]:
    tally, subject = campaign.tally, campaign.subject
    for finding in campaign.findings:
        yield from _finding_lines(finding, tally.hits[finding.fault.key])
    for (where, cause), hits, source in _known(campaign):
        yield f"known {where}: {cause} ({_counted(hits, 'time')}), from {source}"
    yield f"compiler: {subject.version}"
    yield (
        f"seed {campaign.limits.seed}: {_counted(tally.expressions, 'expression')} in "
        f"{_counted(campaign.rounds, 'round')} and {campaign.seconds:.0f} s"
    )
    compared = [f"{tally.compared[place]:,} on {place}" for place in subject.places]
    yield f"compared: {', '.join(compared)}" + (f"; {tally.solved:,} at all inputs" if tally.solved else "")
    for place in subject.places:
        if not tally.compared[place]:
            yield f"NOT TESTED {place}: nothing was compared on it; give the run more --seconds"
    for number in campaign.lost:
        yield f"LOST round {number}: its process died or hung; --rounds {number + 1} repeats it"
    yield _counted(len(campaign.findings), "finding")
    stages = coverage(campaign)
    for stage, (_, unfired) in stages.items():
        if unfired:
            rest = f" and {len(unfired) - _NAMED_RULES} more" if len(unfired) > _NAMED_RULES else ""
            yield f"not fired in {stage}: {', '.join(unfired[:_NAMED_RULES])}{rest}"
    if stages:
        fired, total = len(tally.fired), len(campaign.rules)
        each = ", ".join(f"{stage} {n - len(unfired)} of {n}" for stage, (n, unfired) in stages.items())
        share = f"{1000 * fired // total / 10}%"
        yield f"rule coverage: {fired} of {total} ({share})" + (f"; {each}" if len(stages) > 1 else "")


def _finding_json(finding: SavedFault, hits: int) -> dict[str, Any]:
    fault, program = finding.fault, finding.fault.program
    return {
        "where": fault.where,
        "cause": fault.cause,
        "rule": fault.rule,
        "pass": fault.stage or None,
        "expr": full_text(program.expr, typed=True),
        "vars": list(map(program.declaration, program.variables)),
        "inputs": {name: to_json(value) for name, value in fault.inputs.items()},
        "right": to_json(fault.right),
        "wrong": to_json(fault.wrong),
        "error": fault.error,
        "detail": fault.detail,
        "source": fault.source or None,
        "count": hits,
        "seconds": round(finding.seconds, 1),
        "case": finding.file and str(finding.file),
    }


def as_json(campaign: Campaign) -> dict[str, Any]:
    tally = campaign.tally
    return {
        "version": 1,
        "compiler": campaign.subject.version,
        "seed": campaign.limits.seed,
        "rounds": campaign.rounds,
        "lost_rounds": campaign.lost,
        "seconds": round(campaign.seconds, 1),
        "expressions": tally.expressions,
        "compared": {place: tally.compared[place] for place in campaign.subject.places},
        "compared_at_all_inputs": tally.solved,
        "findings": [_finding_json(f, tally.hits[f.fault.key]) for f in campaign.findings],
        "known": [
            {"where": k[0], "cause": k[1], "count": hits, "from": source}
            for k, hits, source in _known(campaign)
        ],
        "coverage": {
            stage: {"rules": total, "fired": total - len(unfired), "not_fired": unfired}
            for stage, (total, unfired) in coverage(campaign).items()
        },
    }
