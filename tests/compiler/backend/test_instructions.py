"""Each instruction that an emitter prints computes what its `def` says."""

import itertools
import os
import random

import pytest

from ruleproof.compiler.backend import emitters
from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.program import Program
from ruleproof.executors import Job, executor_for, run_jobs
from ruleproof.ir.expr import literal, variable, variables
from ruleproof.ir.printer import show
from ruleproof.ir.rule import Unsupported
from ruleproof.ir.source import InputError
from ruleproof.ir.types import BOOL, Lanes
from ruleproof.readers.definitions import call_definition, instruction_set
from ruleproof.readers.language.scope import Scope
from ruleproof.replay.cases.instances import has_one_value
from ruleproof.semantics.arithmetic import same_value
from ruleproof.support.targets import TARGETS
from tests.compiler.backend.random_programs import MACHINE, random_row

TYPES_EACH = 100 if "RULEPROOF_SAMPLES" in os.environ else 1
# The positions of immediates.
IMMEDIATES = {"ptx_lop3": [3], "EXTUI": [1, 2]} | {
    name: [1] for name in ("ADDI", "SLLI", "SRLI", "SRAI", "SEXT", "CLAMPS")
}
# They trap on every core of QEMU.
CANNOT_RUN = {"MULSH", "MULUH"}


def calls(rng, target, name):
    library, scalars = target.library, [BOOL, *MACHINE, *target.floats]
    definition, home = instruction_set(library).definitions[name]
    types = scalars + [type.with_lanes(Lanes(4)) for type in scalars if library == "opencl"]
    names = [generic.text for generic in definition.generics]
    choices = list(itertools.product(*([Lanes(4)] if n in ("L", "N") else types for n in names)))
    rng.shuffle(choices)
    for choice in choices:
        scope = Scope(home, dict(zip(names, choice, strict=True)))
        try:
            operands = [variable(p.name.text, scope.type(p.type)) for p in definition.parameters]
            for position in IMMEDIATES.get(name, ()):
                operands[position] = literal(9, operands[position].type)
            call = call_definition(library, name, *operands)
        except (InputError, Unsupported):
            continue
        emitter = target.module_in(emitters.__name__)
        if emitter.prints(call) and not emitter.lacks(call):
            yield call


def defined_programs(rng, target, name):
    for call in calls(rng, target, name):
        program = Program(call, tuple(variables(*call.args[1:])), {})
        rows = (random_row(rng, program) for _ in range(30))
        if defined := list(itertools.islice((row for row in rows if has_one_value(call, row)), 8)):
            yield program, defined


@pytest.mark.slow
def test_instructions_compute_their_definitions(rules, target):
    rng, described = random.Random(0), TARGETS[target]
    names = [n for n in instruction_set(described.library).definitions if n not in CANNOT_RUN]
    cases = [
        case for n in names for case in itertools.islice(defined_programs(rng, described, n), TYPES_EACH)
    ]
    jobs = [Job(compile_program(program, rules, target, simplified=True), rows) for program, rows in cases]
    wrong = [
        (show(program.expr), str(program.variables[0].type), outcome.error)
        for (program, rows), outcome in zip(cases, run_jobs(executor_for(target), jobs), strict=True)
        if outcome.error or not all(map(same_value, outcome.values, map(program.value, rows)))
    ]
    assert len(cases) > 80
    assert wrong == []
