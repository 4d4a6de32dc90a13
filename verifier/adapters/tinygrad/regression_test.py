"""A test file for `unittest`, in the style of tinygrad's own."""

from collections.abc import Mapping
from textwrap import indent

from ...ir.rule import Unsupported
from ...replay.cases.against import case_trial
from ...replay.cases.case import Case
from ...replay.export.text import heading, identifier, named
from .constructors import IMPORTS, building, in_tinygrad_words, number, variable
from .driver import for_stage
from .passes import PASSES, PTX, SYMBOLIC

_START = f'''\
import unittest
{IMPORTS}, exec_alu
from tinygrad.dtype import bitcast, least_upper_dtype, truncate

def held(x, dtype): return truncate.get(dtype, lambda x: x)(dtype.const(x))

def run(u:UOp, inputs:dict):
  """The value of a node, where every operation wraps or rounds to its type."""
  if u in inputs: return inputs[u]
  if u.op is Ops.CONST: return held(u.arg, u.dtype)
  if u.op is Ops.WHERE: return held(run(u.src[1 if run(u.src[0], inputs) else 2], inputs), u.dtype)
  values = [run(s, inputs) for s in u.src]
  if u.op is Ops.CAST: return held(values[0], u.dtype)
  if u.op is Ops.BITCAST: return bitcast(values[0], u.src[0].dtype, u.dtype)
  common = least_upper_dtype(*(s.dtype for s in u.src))
  return held(exec_alu(u.op, u.dtype, [truncate.get(common, lambda x: x)(x) for x in values]), u.dtype)

class TestRewrites(unittest.TestCase):'''
_END = '\nif __name__ == "__main__":\n  unittest.main()\n'


def write_tests(cases: Mapping[str, Case], program: str | None = None) -> str:
    tests = (f"  def {name}(self):\n{indent(_body(case), '    ')}\n" for name, case in named(cases).items())
    return "\n".join([_START, *tests]) + _END


def _body(case: Case) -> str:
    trial = in_tinygrad_words(case_trial(case, "tinygrad"))
    if (stage := trial.stage or SYMBOLIC) not in PASSES:
        raise Unsupported(f"a test of its {stage}" + ", which needs a GPU" * (stage == PTX))
    trial = for_stage(trial, stage)
    inputs = ", ".join(f"{identifier(v)}: {number(trial.inputs[v.value])}" for v in trial.variables)
    # As text, NaN equals itself and the two zeros differ.
    check = f'self.assertEqual(str(held(run(rewritten, {{{inputs}}}), expr.dtype)), "{case.right}")'
    declared = (f"{identifier(v)} = {variable(v, trial)}" for v in trial.variables)
    return "\n".join([heading(case, "#"), *declared, *building(trial), PASSES[stage], check])
