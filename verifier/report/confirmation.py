"""How much of a run a second solver confirmed."""

from collections.abc import Sequence
from typing import NamedTuple

from ..prover.outcome import Verdict
from .record import Record

_NO_PROOF = (Verdict.REFUTED, Verdict.UNKNOWN, Verdict.UNSUPPORTED)


class Confirmation(NamedTuple):
    queries: int
    confirmed_queries: int
    # Those whose verdict rests on some `unsat`.
    rules: int
    confirmed_rules: int
    # Those that the passes alone proved.
    rules_without_solver: int

    def sentence(self) -> str:
        queries = _share(self.confirmed_queries, self.queries, "`unsat` answers")
        rules = _share(self.confirmed_rules, self.rules, "rules")
        rest = f"{self.rules_without_solver} more needed no solver"
        return f"cross-check: a second solver confirmed {queries}, and so {rules}; {rest}"


def confirmation(records: Sequence[Record]) -> Confirmation | None:
    """None without `--cross-check`."""
    checked = [(r.result.verdict, *r.result.confirmed) for r in records if r.result.confirmed]
    if not checked:
        return None
    return Confirmation(
        queries=sum(asked for _, _, asked in checked),
        confirmed_queries=sum(confirmed for _, confirmed, _ in checked),
        rules=sum(asked > 0 for _, _, asked in checked),
        confirmed_rules=sum(confirmed == asked > 0 for _, confirmed, asked in checked),
        rules_without_solver=sum(not asked and verdict not in _NO_PROOF for verdict, _, asked in checked),
    )


def _share(part: int, whole: int, noun: str) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{part} of {whole} {noun}" + (f" ({1000 * part // whole / 10:g}%)" if whole else "")
