"""Makes of a refuted rule a case that is seen to fail on its compiler."""

from contextlib import suppress
from itertools import islice

from ...ir.rule import Kind, Unsupported
from ...ir.source import InputError, Source
from ...report.record import Record
from ..reproduce import Reproducer, not_reproduced
from .against import replay_against
from .case import REPRODUCED, UNDEFINED, Case
from .reader import parse_case
from .refutations import origin_of, refutation_case, trial_case
from .run import FAILED
from .writer import case_text

_TRIALS = 6


def imported_case(record: Record, reproducer: Reproducer) -> Case | None:
    """If none fails, or the compiler is not at hand, a case whose status says so."""
    rule = record.rule
    assert rule
    try:
        entry, failing = reproducer.attempt(record)
    except InputError as error:
        entry, failing = not_reproduced(None, 0, error.message), ()
    for trial in islice(failing, _TRIALS):
        compiler = reproducer.compiler(rule.origin)
        analyses = compiler.analyses if rule.kind == Kind.ANALYSIS else ()
        for stage in (trial.stage or compiler.usual_stages[0], *analyses):
            with suppress(Unsupported, InputError):
                case = trial_case(trial)._replace(origin=origin_of(rule), stage=(stage, *trial.options))
                # Its text has no calls, so the compiler may take another way through it.
                case = parse_case(Source("", case_text(case)))
                (result,) = replay_against({"": case._replace(status=REPRODUCED)}, (), rule.origin, compiler)
                if result.status == FAILED:
                    wrong = UNDEFINED if result.value is None else result.value
                    remark = "" if entry["status"] == REPRODUCED else ", though other code may be the cause"
                    status = f"{REPRODUCED} on {compiler.version}{remark}"
                    return case._replace(
                        wrong=None if result.is_error or stage in analyses else wrong, status=status
                    )
    if entry["status"] == REPRODUCED:
        entry = not_reproduced(entry["compiler"], 0, "a case cannot say all that the fault needs")
    found = refutation_case(rule, record.result)
    return found and found._replace(status=entry["text"], stage=(rule.stage,) * bool(rule.stage))
