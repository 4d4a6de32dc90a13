"""`ruleproof run`."""

import json
import sys
from pathlib import Path

import click

from ..ir.printer import show_value
from ..ir.source import InputError
from ..prover.outcome import to_json
from ..support.targets import TARGETS
from .compiling import (
    CompilerCommand,
    expression_options,
    format_option,
    load_rules,
    loader_options,
    printable,
)


@click.command(cls=CompilerCommand)
@expression_options
@click.option(
    "--input", "assignments", metavar="NAME=VALUE", multiple=True, help="Such as x=3 or 'v=[1,2,3,4]'."
)
@click.option(
    "--target",
    "targets",
    multiple=True,
    default=["ptx"],
    show_default=True,
    type=click.Choice(TARGETS),
    help="Where to run it. It may be repeated.",
)
@loader_options
@format_option
def run(
    expression: str,
    declarations: tuple[str, ...],
    assignments: tuple[str, ...],
    targets: tuple[str, ...],
    rule_paths: tuple[Path, ...],
    load_unproved: bool,
    form: str,
) -> None:
    """Compiles EXPR, runs the kernel on each target, and prints its value.

    The exit status is 1 if a kernel fails, or if one that was made with proved rules alone does not give
    the evaluator's value.

    \b
    Example:
      ruleproof run 'floordiv(v, 2)' --var 'v: i8[4]' --input 'v=[-3,-1,1,3]' --target ptx
    """
    from ..compiler.backend.compiling import compile_program
    from ..compiler.program import parse_inputs, parse_program
    from ..executors import Job, executor_for, run_jobs
    from ..replay.cases.instances import has_one_value
    from ..semantics.arithmetic import same_value

    executors = {target: executor_for(target) for target in targets}
    rules = load_rules(rule_paths, load_unproved)
    program = parse_program(expression, declarations, rules.module)
    inputs = parse_inputs(program, assignments)
    right = program.value(inputs)
    if right is None:
        hint = "look for a zero divisor, a shift count or lane out of range, or a float that does not fit"
        raise InputError("the expression is undefined at these inputs", hint=hint)
    kernels = {target: compile_program(program, rules, target) for target in executors}

    results, failed = [], False
    for target, kernel in kernels.items():
        (outcome,) = run_jobs(executors[target], [Job(kernel, [inputs])])
        value = None if outcome.error else outcome.values[0]
        result = {"target": target, "executor": outcome.executor, "value": to_json(value)}
        if outcome.error:
            failed, result["error"] = True, outcome.error
            click.echo(printable(f"error: {target}: {outcome.error}"), err=True)
        elif form == "text":
            click.echo(printable(f"{target} ({outcome.executor}): {show_value(value)}"))
        if not outcome.error and not same_value(value, right) and has_one_value(program.expr, inputs):
            failed = failed or not load_unproved
            severity = "warning" if load_unproved else "error"
            click.echo(f"{severity}: {target} differs from the evaluator's {show_value(right)}", err=True)
        results.append(result)
    if form == "json":
        click.echo(json.dumps({"version": 1, "results": results}))
    sys.exit(int(failed))
