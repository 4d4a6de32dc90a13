"""Turns a program into a kernel."""

from ...ir.expr import variables
from ...ir.printer import show
from ...ir.source import InputError
from ...support.targets import TARGETS
from ..loader import RuleSet
from ..program import Program
from ..simplifier import Simplified, Step, simplify
from . import program as selected
from .context import Context
from .guards import guarded
from .integers import check_bounds
from .kernel import Kernel
from .memory import buffer_for, stored_words
from .selection import Selector
from .templates import require_proofs

_TITLE_CHARACTERS = 200


def compile_program(
    program: Program,
    rules: RuleSet,
    target: str,
    *,
    simplified: bool = False,
    trace: list[Step] | None = None,
) -> Kernel:
    """Simplifies `program`, unless that has been done, and makes a kernel of it. Adds each step to `trace`.

    Raises CannotCompile if an `int` needs bounds or the target lacks something, and RuleFailure.
    """
    if target not in TARGETS:
        raise InputError(f"unknown target `{target}`", hint=f"the targets are {', '.join(TARGETS)}")
    program, steps = (program, []) if simplified else simplify_for(program, rules, target)
    context = Context(TARGETS[target], rules, program.ranges)
    try:
        instructions = _select(program, context)
    except RecursionError:
        raise context.unsettled() from None
    require_proofs(context.specialized)
    prelude, code = context.emitter.emit(instructions)
    if trace is not None:
        trace += [*steps, *context.steps]
    fired = dict.fromkeys(step.rule for step in [*steps, *context.steps])
    return Kernel(target, instructions.inputs, instructions.output, tuple(prelude), code, tuple(fired))


def simplify_for(program: Program, rules: RuleSet, target: str) -> Simplified:
    """What an added selection rule of `target` matches keeps its form."""
    return simplify(program, rules, spared=rules.added_selection(TARGETS[target]))


def _select(program: Program, context: Context) -> selected.SelectedProgram:
    expr = guarded(program.expr, context)
    check_bounds(expr, context)
    # A variable that is not read gets no parameter, so it needs no bounds.
    used = set(variables(expr))
    inputs = {v: buffer_for(v.value, v, context) for v in program.variables if v in used}
    output = buffer_for("out", expr, context)._replace(range=None)
    selector = Selector(context, inputs)
    results = selector.select(stored_words(expr, output))
    return selected.SelectedProgram(
        _title(program), tuple(inputs.values()), output, selector.loads.words, results
    )


def _title(program: Program) -> str:
    text = show(program.expr)
    ranges = [program.declaration(v) for v in program.variables]
    title = text[:_TITLE_CHARACTERS] + "..." * (len(text) > _TITLE_CHARACTERS)
    title += f" where {', '.join(ranges)}" * bool(ranges)
    return title.encode("ascii", "replace").decode()
