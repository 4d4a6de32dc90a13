"""A lit test for llc."""

import re
from collections.abc import Mapping

from ...ir.printer import show_value
from ...ir.rule import Unsupported
from ...replay.cases.against import case_trial
from ...replay.cases.case import Case
from ...replay.export.text import heading, named
from ...replay.trials.trial import Trial
from ...semantics.arithmetic import same_value
from .driver import Llc, in_llvm_words
from .kernels import module_text
from .programs import PROCESSORS, TRIPLE


def write_tests(cases: Mapping[str, Case], program: str | None = None) -> str:
    """lit cannot run PTX. So that llc's code is run here, and if it is wrong the test rejects that code."""
    llc = Llc(program) if program else None
    trials, lines = {}, []
    prefixes: dict[tuple[str, ...], str] = {}
    for name, case in named(cases).items():
        trials[name], remark, checks = _checks(name, case, llc)
        prefix = prefixes.setdefault(trials[name].options, f"CHECK{len(prefixes) or ''}")
        buffers = [f"%in{k} points to {v.value}" for k, v in enumerate(trials[name].variables)]
        operands = [] if trials[name].source else [f"; {', '.join([*buffers, '%out points to the result'])}."]
        label = f"-LABEL: {')' if trials[name].source else '.entry'} {name}("
        lines += ["", heading(case, ";"), *operands, *remark]
        lines += [f"; {prefix}{check}" for check in (label, *checks)]
    runs = [
        f"; RUN: llc < %s {' '.join((TRIPLE, *options))} | FileCheck %s"
        + f" --check-prefix={prefix}" * (prefix != "CHECK")
        for options, prefix in prefixes.items()
    ]
    return "\n".join([*runs, *lines, "", module_text(trials)])


def _checks(name: str, case: Case, llc: Llc | None) -> tuple[Trial, list[str], list[str]]:
    trial = in_llvm_words(case_trial(case, "llvm"))
    # lit obeys its keywords wherever they stand.
    if re.search(r"[A-Z]{3}:|END\.", trial.source):
        raise Unsupported("a `source` that lit would read as its own commands")
    stores = [": st.param" if trial.source else ": st.global"]
    if trial.stage not in ("", "ptx"):
        raise Unsupported(f"code for {trial.stage}")
    trial = trial._replace(options=trial.options or PROCESSORS[0])
    if not llc:
        return trial, ["; Only that it compiles is checked."], stores
    for variant in (trial, *llc.variants(trial)):
        if (answer := llc.answer(variant)).error:
            return variant, [f"; {llc.version} fails on this."], stores
        if not same_value(value := answer.value, case.right):
            said = f"; {llc.version} selects these instructions, which give {show_value(value)}."
            return variant, [said], [f"-NOT: {_instructions(llc, name, variant)}", ": ret;"]
    return trial, [f"; The code of {llc.version} gives the right value."], stores


def _instructions(llc: Llc, name: str, trial: Trial) -> str:
    """A FileCheck pattern for just the code that was run. A brace there would start a regular expression."""
    code = llc.code({name: trial}, "ptx", trial.options).decode(errors="replace")
    body = code.rpartition("%bb.0:")[2].rpartition("ret;")[0]
    lines = [" ".join(re.sub("[{}]", "{{.}}", line).split()) for line in body.strip().splitlines()]
    # A label has the number of its function in the file.
    return re.sub(r"BB0_", "BB{{[0-9]+}}_", "{{[[:space:]]+}}".join(filter(None, lines)))
