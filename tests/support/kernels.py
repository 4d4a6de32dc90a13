"""Compiles and runs one expression."""

from ruleproof.compiler.backend.compiling import compile_program
from ruleproof.compiler.program import parse_program
from ruleproof.executors import Job, executor_for, run_jobs


def kernel_of(rules, text, variables, target="ptx", **options):
    return compile_program(parse_program(text, [variables], rules.module), rules, target, **options)


def value_of(kernel, **inputs):
    (outcome,) = run_jobs(executor_for(kernel.target), [Job(kernel, [inputs])])
    assert outcome.error is None
    return outcome.values[0]
