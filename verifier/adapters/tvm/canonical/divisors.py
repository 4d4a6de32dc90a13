"""The proof of a function that gives a greatest common divisor, whose loop no path can follow to its end."""

from ....ir.expr import TRUE, Expr, all_of, any_of, apply, between, negation, variable, variables
from ....ir.rule import Instance, Line, Unsupported
from ....ir.types import INT
from ....readers.analyses.integers import AsIntegers
from ....readers.analyses.tracing import Tracing
from ....readers.cpp.executor import Executor
from ....readers.cpp.flow import Gone
from ....readers.cpp.program import Program
from ....readers.cpp.results import first_unknown
from ....readers.cpp.scalars import I64, is_scalar
from ....readers.cpp.syntax import Function


def divisor_instances(program: Program, function: Function) -> list[Instance]:
    library, given = Tracing(), [variable(name, I64) for name in "ab"]
    try:
        result = Executor(program, library).result(function, list(given))
    except (Gone, Unsupported):
        result = None
    trace = library.trace()
    conditions = [fault.condition for fault in trace.faults]
    if not is_scalar(result) or first_unknown(result, *conditions):
        return [
            Instance(variable("x", INT), variable("y", INT), doubt=f"cannot read all of `{function.name}`")
        ]
    a, b = (variable(v.value, INT) for v in given)
    exact = AsIntegers(dict(zip(given, (a, b), strict=True)))
    fit = tuple(between(-I64.highest, x, I64.highest) for x in (a, b))
    wanted, found = apply("gcd", a, b), exact(result)
    lines = (Line("call", f"{function.name}({{}}, {{}}) gives {{}}, not {{}}", (a, b, found, wanted)),)
    instances = [Instance(wanted, found, (*fit, negation(exact(any_of(conditions)))), lines=lines)]
    earlier: list[Expr] = []
    for fault in trace.faults:
        when = (*fit, *earlier, exact(fault.condition))
        why = f"`{fault.code}` {fault.what}"
        instances.append(Instance(a, a, when, fault=why, doubt=why * fault.is_doubt))
        earlier.append(negation(when[-1]))
    for claim, doubt in trace.lemmas:
        state = {v: variable(v.value, INT) for v in variables(claim)}
        ranges = all_of(between(v.type.lowest, own, v.type.highest) for v, own in state.items())
        instances.append(Instance(TRUE, AsIntegers(state)(claim), (ranges,), doubt=doubt))
    return instances
