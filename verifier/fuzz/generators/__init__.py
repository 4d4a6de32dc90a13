"""Hypothesis strategies for well-typed programs: free ones, instances of rules, and mutants of cases."""

from collections.abc import Sequence
from random import Random
from typing import Any

from hypothesis import given, settings, strategies

from ...compiler.matching import Rewrite
from ...compiler.program import Program
from ..numbers import Item
from ..probe import Probe
from .builder import RandomBuilder
from .instances import instance
from .mutants import mutant
from .vocabulary import Vocabulary

_ENTROPY_BYTES = 4096


@strategies.composite
def free(draw: strategies.DrawFn, vocabulary: Vocabulary) -> Probe:
    builder = RandomBuilder(draw, vocabulary)
    return builder.probe(builder.free())


@strategies.composite
def instances_of(draw: strategies.DrawFn, vocabulary: Vocabulary, rule: Sequence[Rewrite]) -> Probe:
    builder = RandomBuilder(draw, vocabulary)
    return builder.probe(instance(builder, builder.pick(rule)))


@strategies.composite
def mutants_of(draw: strategies.DrawFn, vocabulary: Vocabulary, parents: Sequence[Program]) -> Probe:
    builder = RandomBuilder(draw, vocabulary)
    return builder.probe(mutant(builder, parents))


def draw_each(wanted: Sequence[strategies.SearchStrategy[Item]], random: Random) -> list[Item | None]:
    """One example of each strategy, or None where it rejected its draws.

    Hypothesis is driven as a fuzz target. Its own engine mixes in constants from whichever modules
    happen to be loaded, so there a seed would not repeat from one worker to the next.
    """
    made: list[Item | None] = []

    @settings(database=None)
    @given(strategies.none().flatmap(lambda _: wanted[len(made) - 1]))
    def keep(example: Item) -> None:
        made[-1] = example

    target: Any = keep
    for _ in wanted:
        made.append(None)
        target.hypothesis.fuzz_one_input(random.randbytes(_ENTROPY_BYTES))
    return made
