"""The cases that a project expects to fail."""

from collections.abc import Iterable, Mapping, Sequence

from ..replay.cases.case import NOT_REPRODUCED, Case
from ..replay.cases.corpus import identity_of
from ..replay.cases.run import FAILED, FIXED, KNOWN, PASSED, Replayed
from ..support.registry import OURS, adapter_named
from ..support.targets import TARGETS
from .baseline import Baseline, CaseEntry

_Key = tuple[str, str, str]


class KnownCases:
    """A case is expected to fail while the baseline holds its rule, unless its own entry says otherwise."""

    def __init__(self, baseline: Baseline, cases: Mapping[str, Case]) -> None:
        self._cases = cases
        self._faults = {entry.fingerprint for entry in baseline.entries}
        self._entries: dict[_Key, CaseEntry] = {(e.identity, e.against, e.target): e for e in baseline.cases}
        self._guards = {key[:2] for key, entry in self._entries.items() if not entry.fails}

    def _key(self, result: Replayed) -> _Key:
        return identity_of(self._cases[result.id]), result.against, result.target or ""

    def _has_known_fault(self, result: Replayed) -> bool:
        case = self._cases[result.id]
        # Our compiler loads no rule that is in a baseline, and a command may stand for any compiler.
        if result.against == OURS or self._faults.isdisjoint(case.faults):
            return False
        return case.adapter == result.against or not adapter_named(result.against).units

    def judged(self, result: Replayed) -> Replayed:
        if not (self._entries or self._has_known_fault(result)):
            return result
        key, case = self._key(result), self._cases[result.id]
        is_recorded = key in self._entries and self._entries[key].fails
        is_implied = self._has_known_fault(result) and key[:2] not in self._guards
        if result.status == FAILED and (
            is_recorded or (is_implied and (case.wrong is None or not result.is_error))
        ):
            return result._replace(status=KNOWN)
        stage = next(iter(case.stage_in(result.against)), None)
        used_to_fail = not case.status.startswith(NOT_REPRODUCED) and (
            stage not in TARGETS or stage == result.target
        )
        if result.status == PASSED and (is_recorded or (is_implied and used_to_fail)):
            return result._replace(status=FIXED, message="it passes, and the baseline expects it to fail")
        return result

    def updated(self, results: Iterable[Replayed], prune: bool) -> Sequence[CaseEntry]:
        """The entries under which these judged results all pass. With `prune`, no failure is added."""
        entries = dict(self._entries)
        for result in results:
            key = self._key(result)
            if result.status == FIXED:
                entries.pop(key, None)
            if (result.status == FIXED and self._has_known_fault(result)) or (
                result.status == FAILED and not prune
            ):
                entries[key] = CaseEntry(result.id, *key, result.status == FAILED)
        return list(entries.values())
