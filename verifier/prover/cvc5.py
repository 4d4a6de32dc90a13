"""cvc5, which only gives second opinions."""

from collections.abc import Sequence
from importlib import import_module

from ..ir.expr import Expr
from ..semantics.smtlib import script
from .solver import UNKNOWN, Budget, SolverAnswer

# Its count of work grows about a fifth as fast as Z3's.
_WORK_PER_UNIT = 5
_OPTIONS = {
    # For f16 and bf16.
    "fp-exp": "true",
    # Cylindrical algebra heeds no limit.
    "nl-cov": "false",
    "nl-ext-tplanes": "true",
}


def check(facts: Sequence[Expr], work: int, budget: Budget) -> SolverAnswer:
    """It gives no model."""
    if budget.spent:
        return UNKNOWN
    library = import_module("cvc5")
    solver = library.Solver(library.TermManager())
    limits = {"rlimit": work // _WORK_PER_UNIT + 1, "tlimit-per": int(budget.seconds_left * 1000) + 1}
    for name, value in {**_OPTIONS, **limits}.items():
        solver.setOption(name, str(value))
    solver.setLogic("ALL")
    parser = library.InputParser(solver)
    parser.setStringInput(library.InputLanguage.SMT_LIB_2_6, script(facts, standard=True).text, "query")
    try:
        while not (command := parser.nextCommand()).isNull():
            # A command that succeeds says nothing.
            if command.invoke(solver, parser.getSymbolManager()):
                return UNKNOWN
        result = solver.checkSat()
    except RuntimeError:
        # It refuses what its theories lack.
        return UNKNOWN
    return SolverAnswer("unsat" if result.isUnsat() else "sat" if result.isSat() else "unknown")
