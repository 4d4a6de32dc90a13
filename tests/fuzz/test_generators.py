"""What is generated is well typed, reaches its rule, and repeats by seed."""

from pathlib import Path
from random import Random

import pytest

from ruleproof.adapters.halide import constructors as halide_syntax
from ruleproof.adapters.halide.vocabulary import vocabulary as halide_vocabulary
from ruleproof.adapters.tvm import constructors as tvm_syntax
from ruleproof.adapters.tvm.vocabulary import vocabulary as tvm_vocabulary
from ruleproof.compiler import admission
from ruleproof.compiler.loader import load
from ruleproof.compiler.program import parse_program
from ruleproof.compiler.simplifier import simplify
from ruleproof.compiler.text import full_text
from ruleproof.fuzz.bench import Catalog, FuzzPlan
from ruleproof.fuzz.generators import draw_each, free, instances_of, mutants_of
from ruleproof.fuzz.generators.vocabulary import OURS
from ruleproof.fuzz.probe import defined_rows
from ruleproof.ir.expr import nodes
from ruleproof.ir.printer import shown_nodes
from ruleproof.semantics.arithmetic import same_value
from ruleproof.support import shipped
from ruleproof.support.targets import TARGETS

pytestmark = pytest.mark.slow
HALIDE, TVM = halide_vocabulary(["compilation"]), tvm_vocabulary(["simplify"])


def drawn(strategy, count, seed=0):
    return [probe for probe in draw_each([strategy] * count, Random(seed)) if probe]


def mixture(vocabulary):
    rules = Random(0).sample(list(Catalog(FuzzPlan(load())).rewrites.values()), 100)
    made = drawn(free(vocabulary), 150)
    made += filter(None, draw_each([instances_of(vocabulary, rule) for rule in rules], Random(0)))
    foreign = [probe.program for probe in drawn(free(OURS), 20)]
    return made + drawn(mutants_of(vocabulary, foreign + [probe.program for probe in made[::10]]), 150)


def test_the_language_reads_back_every_expression_with_its_type_and_value():
    probes = mixture(OURS)
    assert len(probes) > 390
    for program, rows in probes:
        text = full_text(program.expr, typed=True)
        again = parse_program(text, map(program.declaration, program.variables))
        assert again.expr.type == program.expr.type, text
        assert all(program.admits(v, row[v.value]) for row in rows for v in program.variables), text
        for row, value in defined_rows(program.expr, rows[:2]):
            assert same_value(again.value(row), value), text


@pytest.mark.parametrize(
    ("vocabulary", "spell"), [(TVM, tvm_syntax.spell), (HALIDE, halide_syntax.spell)], ids=["tvm", "halide"]
)
def test_another_compiler_gets_only_what_it_has_words_for(vocabulary, spell):
    probes = mixture(vocabulary)
    assert len(probes) > 300
    for e in (e for probe in probes for e in shown_nodes(probe.program.expr)):
        assert e.type.element in vocabulary.types
        assert e.op == "var" or spell(e)


def test_a_seed_repeats():
    def texts(seed):
        return [(full_text(p.program.expr), repr(p.rows)) for p in drawn(free(OURS), 20, seed)]

    assert texts(1) == texts(1) != texts(2)


def test_an_instance_meets_an_equation_and_a_bounds_precondition():
    Path("a.rules").write_text("""
    rule far_from_chance
      var x: int
      const c, d: int
      when c * 1009 == d + 77777 && d < x && x < d + 3
      min(x, d) + c => d + c
    """)
    rules = load([Path("a.rules")], shipped=False)
    results = [simplify(p.program, rules) for p in drawn(instances_of(OURS, rules.added[None]), 30)]
    assert sum(bool(result.steps) for result in results) > 15


def test_instances_reach_nearly_every_shipped_simplifier_rule():
    rules = load()
    catalog = Catalog(FuzzPlan(rules)).rewrites
    unfired, random = {name.id: rewrites for name, rewrites in catalog.items()}, Random(0)
    for _ in range(4):
        for probe in filter(None, draw_each([instances_of(OURS, rule) for rule in unfired.values()], random)):
            for step in simplify(probe.program, rules).steps:
                unfired.pop(step.rule, None)
    assert len(unfired) < 0.02 * len(catalog), list(unfired)


def test_mutants_keep_a_part_of_one_parent_and_splice_in_another():
    parents = [parse_program("popcount(x) + x", ["x: u8"]), parse_program("clz(y) * 3", ["y: u8"])]
    operators = [{e.op for e in nodes(p.program.expr)} for p in drawn(mutants_of(OURS, parents), 200)]
    assert sum(bool(ops & {"popcount", "clz"}) for ops in operators) > 100
    assert sum(ops >= {"popcount", "clz"} for ops in operators) > 3


def test_coverage_on_all_targets_counts_every_shipped_rule():
    counted = {name.id for name in Catalog(FuzzPlan(load(), TARGETS)).rewrites}
    assert counted == {rule.id for rule in admission.read([shipped.RULES])}
