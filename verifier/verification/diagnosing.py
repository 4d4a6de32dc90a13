"""Gets each refutation's diagnosis from the cache, or has it found."""

import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed

from ..ir.rule import Rule
from ..prover.outcome import InternalError, Verdict
from ..report.progress import progress_bar
from ..report.record import Diagnosis, Record, Site
from ..support.store import Store, digest
from .results import ProofOptions, open_pool


def diagnosed(
    records: Sequence[Record], rule_at: Callable[[Site], Rule], options: ProofOptions, store: Store
) -> list[Record]:
    """A refutation whose search fails gets none, since the verdicts must still be reported."""
    keys = {
        r.site: digest("diagnosis", r.site.state or rule_at(r.site).meaning.key(), _shown(r))
        for r in records
        if r.result.verdict == Verdict.REFUTED and r.result.counterexample
    }
    found = store.get(keys.values())
    if missing := {key: r for r in records if (key := keys.get(r.site)) and key not in found}:
        from ..prover.diagnosis import Inquiry

        rules = {key: rule_at(record.site) for key, record in missing.items()}
        # On a cluster each would start a process, which takes longer than the search.
        here = options._replace(scheduler=None)
        with open_pool(here, len(rules)) as pool, progress_bar(len(rules), "Finding causes") as advance:
            futures = {
                pool.submit(Inquiry(rule.meaning, rule.constants, missing[key].result)): key
                for key, rule in rules.items()
            }
            for future in as_completed(futures):
                key, error = futures[future], future.exception()
                if error and not isinstance(error, InternalError):
                    print(
                        f"warning: no cause is known for {missing[key].site.id}: {error!r}", file=sys.stderr
                    )
                    # To try again would slow every run.
                    found[key] = None
                else:
                    found[key] = future.result()
                store.put({key: found[key]})
                advance(1)
    diagnoses = {site: Diagnosis.of(found[key]) for site, key in keys.items() if found[key]}
    return [record._replace(diagnosis=diagnoses.get(record.site)) for record in records]


def _shown(record: Record) -> str:
    return json.dumps([record.result.refuted, record.result.counterexample])
