"""`verify --save-cases`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...compiler import admission
from ...compiler.loader import RuleSet, is_shipped
from ...ir.rule import Compiled, Unsupported
from ...ir.source import InputError, Source
from ...readers.language.scope import Module
from ...report.progress import progress_bar
from ...report.record import Record
from ..reproduce import Reproducer
from .case import Case
from .corpus import add_cases
from .edges import edge_cases
from .failing import imported_case
from .functions import function_case, with_status
from .reader import parse_case
from .refutations import origin_of, refutation_case
from .writer import case_text

_NAMED = 10


def save_cases(records: Sequence[Record], folder: Path, reproducer: Reproducer) -> list[Path]:
    """Writes a case for each refuted rule, and edge cases for each loadable one. Returns the new files."""
    return add_cases(folder, _cases(records, reproducer))


def _cases(records: Sequence[Record], reproducer: Reproducer) -> Iterator[tuple[str, Case]]:
    loadable = [
        r
        for r in records
        if r.rule and admission.is_loadable(r.rule) and r.holds and not (r.rule.waiver or r.rule.has_poison)
    ]
    # What `replay --rules` loads, given the same paths.
    added = admission.proved_by_target(r for r in loadable if not is_shipped(r.site.file))
    rules = RuleSet(added, Module(), shipped=True)
    refuted = [record for record in records if record.result.refuted]
    unreached: list[str] = []
    with progress_bar(len(refuted) + len(loadable), "Making cases") as advance:
        for record in refuted:
            yield from _refutation(record, reproducer)
            advance(1)
        for record in loadable:
            assert record.rule
            edges = [(f"{record.site.id}_edge", case) for case in edge_cases(record.rule, rules)]
            unreached += [] if edges else [record.site.id]
            yield from edges
            advance(1)
    if unreached:
        names = ", ".join(unreached[:_NAMED]) + f" and {len(unreached) - _NAMED} more" * (
            len(unreached) > _NAMED
        )
        print(f"note: no edge case reaches {names}: other rules come first, or loop", file=sys.stderr)


def _refutation(record: Record, reproducer: Reproducer) -> Iterator[tuple[str, Case]]:
    assert record.rule
    try:
        if record.rule.has_poison:
            raise Unsupported("a case cannot hold poison or choices")
        if isinstance(meaning := record.rule.meaning, Compiled):
            case: Case | None = function_case(meaning, record.result)._replace(origin=origin_of(record.rule))
            case = case and with_status(case, reproducer)
        elif record.rule.origin:
            case = imported_case(record, reproducer)
        else:
            case = refutation_case(record.rule, record.result)
        if case is None:
            raise Unsupported("no counterexample has one right value on a machine")
        # One that cannot be read back would stop every replay of its folder.
        parse_case(Source("", case_text(case)))
    except (Unsupported, InputError) as error:
        reason = getattr(error, "message", error)
        print(f"warning: no case is saved for {record.site.id}: {reason}", file=sys.stderr)
    else:
        yield record.site.id, case._replace(faults=(record.site.fingerprint,))
