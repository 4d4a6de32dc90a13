"""GitHub's workflow commands, which put each finding on its line of a pull request."""

from ..prover.outcome import Verdict
from . import wording
from .items import items, repository_path
from .record import Report, Status

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_MESSAGE, _PROPERTY = str.maketrans(_IN_MESSAGE), str.maketrans(_IN_MESSAGE | {":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    lines = []
    for item in items(report):
        # GitHub shows few annotations, so known faults must not crowd out new ones.
        if item.status is Status.FAILED or item.outcome == Verdict.UNKNOWN:
            level = "error" if item.status is Status.FAILED else "warning"
            file = repository_path(item.file).as_posix()
            place = {"file": file, "line": str(item.line), "endLine": str(item.last_line)}
            lines.append(_command(level, item.body, **place, title=item.title))
    if report.stale:
        stale = [*map(wording.stale_text, report.stale), "Drop them with `ruleproof baseline --prune`."]
        lines.append(
            _command(
                "error" if report.stale_fails else "warning", "\n".join(stale), title="The baseline is stale"
            )
        )
    summary = "\n".join([wording.totals(report), *wording.notes(report)])
    return "\n".join([*lines, _command("notice", summary, title="ruleproof")])


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{name}={value.translate(_PROPERTY)}" for name, value in properties.items())
    return wording.printable(f"::{level} {listed}::{message.translate(_MESSAGE)}")
