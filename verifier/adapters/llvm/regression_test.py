"""A lit test for llc's NVPTX back end."""

import re

from ...ir.printer import show_value
from ...replay.cases.case import Case
from ...replay.export.plain import plain_trial
from ...replay.export.text import heading
from ...replay.trials.trial import Trial
from ...semantics.arithmetic import same_value
from .driver import PROCESSORS, TRIPLE, Llc
from .kernels import ENTRY, kernel_text


def write_test(case: Case, program: str | None = None) -> str:
    """lit cannot run PTX. So that llc's code is run here, and if it is wrong the test rejects that code."""
    llc = Llc(program) if program else None
    trial = plain_trial(case, ("trunc",))._replace(options=PROCESSORS[0])
    checks = ["; CHECK: st.global"]
    if llc:
        answers = ((variant, llc.answer(variant).value) for variant in llc.variants(trial))
        if wrong := next((each for each in answers if not same_value(each[1], case.right)), None):
            trial, value = wrong
            said = f"; {llc.version} selects these instructions, which give {show_value(value)}."
            checks = [said, f"; CHECK-NOT: {_instructions(llc, trial)}", "; CHECK: ret;"]
        else:
            checks.insert(0, f"; The code of {llc.version} gives the right value.")
    run = f"; RUN: llc < %s {' '.join((TRIPLE, *trial.options))} | FileCheck %s"
    buffers = [f"%in{k} points to {v.value}" for k, v in enumerate(trial.variables)]
    lines = [run, "", heading(case, ";"), f"; {', '.join([*buffers, '%out points to the result'])}.", ""]
    return "\n".join([*lines, f"; CHECK-LABEL: .entry {ENTRY}(", *checks, kernel_text(trial)])


def _instructions(llc: Llc, trial: Trial) -> str:
    """A FileCheck pattern for just the code that was run. A brace there would start a regular expression."""
    body = llc.ptx(trial).rpartition("%bb.0:")[2].rpartition("ret;")[0]
    lines = [" ".join(re.sub("[{}]", "{{.}}", line).split()) for line in body.strip().splitlines()]
    return "{{[[:space:]]+}}".join(filter(None, lines))
