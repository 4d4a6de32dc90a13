"""An expression, values for its variables, and the value that it must have there."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...compiler.program import Program
from ...ir.expr import Expr
from ...support.registry import compiler_names

# The wrong value, where a faulty rule made the expression undefined.
UNDEFINED = "undefined"
REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"


class Firing(NamedTuple):
    rule: str
    # The one target on which the rule must fire, if it is not all.
    target: str | None = None


class CaseOrigin(NamedTuple):
    # The name of an adapter, `rules` or `fuzz`.
    source: str
    # Such as a rule's id and file.
    detail: str = ""

    @property
    def adapter(self) -> str:
        """The one whose compiler had the fault. The fuzzer starts its detail with that compiler."""
        found = re.split(r"[ :]", self.detail)[0] if self.source == "fuzz" else self.source
        return compiler_names().get(found, found)


class Case(NamedTuple):
    program: Program
    inputs: Mapping[str, Any]
    right: Any
    # What the fault gave: a value or UNDEFINED. None if the case shows no fault.
    wrong: Any = None
    origin: CaseOrigin | None = None
    fires: tuple[Firing, ...] = ()
    # The exact form that the simplifier must give.
    simplified: Expr | None = None
    # The pass or the target at fault in the origin's compiler, and then any options that it needs.
    stage: tuple[str, ...] = ()
    # Whether it was seen to fail on that compiler. It starts with REPRODUCED or NOT_REPRODUCED, or is empty.
    status: str = ""
    # The fingerprints of the rules whose counterexample it is.
    faults: tuple[str, ...] = ()
    # A function in the own language of the origin's compiler, which that is given in place of the expression.
    source: str = ""

    @property
    def adapter(self) -> str | None:
        return self.origin and self.origin.adapter

    def stage_in(self, adapter: str) -> tuple[str, ...]:
        return self.stage if self.adapter == adapter else ()
