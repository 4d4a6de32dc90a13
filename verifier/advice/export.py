"""Restates a proved rule for another compiler, unless it would mean something else there."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..compiler.terms import without_definitions
from ..ir.expr import COMPARISONS, TRUE, Expr, apply, between, literal, nodes, rebuilder, variable, variables
from ..ir.printer import show_value
from ..ir.rule import Instance, Instances, Meaning, ReadOptions, Rule, Unsupported
from ..ir.types import INT, Type
from ..prover.outcome import DEFAULT_TIMEOUT, Verdict
from ..prover.result import Result, show_assignment
from ..readers.discovery import discover
from ..semantics.evaluate import fold
from ..support.registry import adapter_named
from ..support.store import Store
from ..verification.results import ProofOptions, results_of
from .spelling import Code, Spelling, joined, repeats

# Simplifiers take arithmetic at these types to be exact.
_INDEX_TYPES = (Type("i", 32), Type("i", 64))


class _Line(NamedTuple):
    """A rule in the compiler's words, but for the test of its first variable's type."""

    lhs: Code
    rhs: Code
    tests: tuple[Code, ...]


def export_rule(
    rule: Rule, compiler: str, timeout: float = DEFAULT_TIMEOUT, accept: Collection[str] = ()
) -> str:
    """Source text that `verify` reads and proves. Raises Unsupported, with the reason for a refusal."""

    def decide(meaning: Meaning) -> Result:
        return results_of([(rule.id, meaning)], ProofOptions(timeout), Store())[0][0]

    syntax: type[Spelling] = adapter_named(compiler).part("spelling")
    if rule.target:
        raise Unsupported(f"it selects an instruction for {rule.target}, and is no simplifier rule")
    if rule.has_poison:
        raise Unsupported(f"it has poison or choices, which {syntax.COMPILER}'s rules cannot say")
    if (verdict := decide(rule.meaning).verdict) != Verdict.PROVED:
        raise Unsupported(f"it is {verdict}, not proved")
    text, spelled = _spelled(rule, syntax)
    obligations = {
        f"it does not carry over to {syntax.COMPILER}'s rounding": _same_divisions,
        f"it relies on wrapping, which {syntax.COMPILER} rules out at i32 and i64": _without_wrapping,
    }
    for failure, claims in obligations.items():
        claimed = tuple(claim for instance, words in spelled for claim in claims(instance, words))
        if claimed and (result := decide(Instances(claimed))).verdict != Verdict.PROVED:
            raise _refusal(failure, result)
    for meaning in _read_back(text, syntax):
        if (result := decide(meaning)).verdict != Verdict.PROVED and not result.is_accepted_by(accept):
            way = f" (it needs --accept {','.join(result.needs)})" if result.needs else ""
            raise _refusal(f"in {syntax.COMPILER}'s arithmetic it is {result.verdict}{way}", result)
    return text


def _spelled(rule: Rule, syntax: type[Spelling]) -> tuple[str, list[tuple[Instance, Spelling]]]:
    """The text, and the instances that it covers. Those that the compiler has no words for are left out."""
    lines: dict[_Line, tuple[Spelling, Expr | None, set[Type]]] = {}
    left_out: dict[str, list[str]] = {}
    spelled = []
    for given in rule.meaning.instances():
        instance, added = _literals_as_constants(_written_out(given), syntax)
        constants = rule.constants | added
        try:
            words = syntax(instance.lhs, constants, _names(instance, constants, syntax))
            line, first, types = _line(instance, words)
        except Unsupported as error:
            left_out.setdefault(str(error), []).append(", ".join(f"{n} = {v}" for n, v in instance.bindings))
            continue
        lines.setdefault(line, (words, first, set()))[2].update(types)
        spelled.append((instance, words))
    if not lines:
        raise Unsupported(next(iter(left_out), "it has no instance"))
    name = re.sub(r"[^A-Za-z0-9_]", "_", rule.id)
    texts = [f"// {name} is left out at {'; '.join(places)}: {why}." for why, places in left_out.items()]
    for number, (line, (words, first, chosen)) in enumerate(lines.items(), 1):
        tests = [*([words.type_test(first, chosen)] if first else []), *line.tests]
        guard = joined("&&", tests) if tests else None
        texts.append(words.rule(f"{name}_{number}" if len(lines) > 1 else name, line.lhs, line.rhs, guard))
    return "\n".join(texts), spelled


def _written_out(instance: Instance) -> Instance:
    """Without definitions, operators on literals alone, or what `lanes` says of itself."""
    folding = rebuilder(lambda e: e if e.has_vectors or e.op == "call" or variables(e) else fold(e), {})
    implied = [TRUE, *(apply("ge", variable(name, INT), literal(2)) for name in instance.lane_symbols)]
    lhs, rhs, *when = (folding(without_definitions(e)) for e in (instance.lhs, instance.rhs, *instance.when))
    return instance._replace(lhs=lhs, rhs=rhs, when=tuple(e for e in when if e not in implied))


def _literals_as_constants(instance: Instance, syntax: type[Spelling]) -> tuple[Instance, set[str]]:
    """Where a pattern cannot hold a literal, it gets a constant, and a condition gives that its value."""
    constants: dict[Expr, Expr] = {}

    def operand(e: Expr) -> Expr:
        if e.op != "lit" or not e.type.is_integer:
            return e
        return constants.setdefault(e, variable(f"literal {len(constants) + 1}", e.type))

    def step(e: Expr) -> Expr:
        return e.with_args(tuple(map(operand, e.args))) if e.op in syntax.NO_LITERAL_UNDER else e

    lhs = rebuilder(step, {})(instance.lhs)
    equations = [apply("eq", constant, number) for number, constant in constants.items()]
    return instance._replace(lhs=lhs, when=(*equations, *instance.when)), {
        c.value for c in constants.values()
    }


def _names(instance: Instance, constants: Collection[str], syntax: type[Spelling]) -> dict[str, str]:
    bound = [v.value for v in variables(instance.lhs) if v.value not in instance.lane_symbols]
    counts = [repeats(e) for e in nodes(instance.lhs) if e.op in ("ramp", "broadcast")]
    return syntax.usual_names(
        [name for name in bound if name not in constants],
        [name for name in bound if name in constants],
        list(dict.fromkeys(str(n) for n in counts if not n.symbols or str(n) in instance.lane_symbols)),
    )


def _line(instance: Instance, words: Spelling) -> tuple[_Line, Expr | None, tuple[Type, ...]]:
    if instance.lhs.op in ("var", "lit"):
        raise Unsupported("its left side has no operator")
    lhs = words.side(words.translated(instance.lhs), is_result=False)
    rhs = words.side(words.translated(instance.rhs), is_result=True)
    typed = [(v, _machine_types(v.type.element, words)) for v in _type_bearers(instance, words.constants)]
    tests = [
        *(words.type_test(*pair) for pair in typed[1:]),
        *words.lane_tests(),
        *words.guard(instance.when),
    ]
    first, types = typed[0] if typed else (None, ())
    return _Line(lhs, rhs, tuple(tests)), first, types


def _machine_types(type: Type, words: Spelling) -> tuple[Type, ...]:
    if type != INT and type not in words.DIALECT.types:
        raise Unsupported(f"{words.COMPILER}'s simplifier has no such type")
    return _INDEX_TYPES if type == INT else (type,)


def _type_bearers(instance: Instance, constants: Collection[str]) -> list[Expr]:
    """One variable for each choice of type that the pattern leaves open."""

    def alike(e: Expr) -> list[Expr]:
        if e.op == "var":
            return [] if e.value in instance.lane_symbols else [e]
        return [v for arg in e.args if arg.type.element == e.type.element for v in alike(arg)]

    groups = [] if instance.lhs.op in (*COMPARISONS, "and", "or", "not") else [alike(instance.lhs)]
    groups += [alike(e.args[0]) + alike(e.args[1]) for e in nodes(instance.lhs) if e.op in COMPARISONS]
    bearers: list[Expr] = []
    settled: set[Expr] = set()
    for group in groups:
        if group and settled.isdisjoint(group):
            bearers.append(min(group, key=lambda v: v.value in constants))
        settled.update(group)
    return bearers


def _same_divisions(instance: Instance, words: Spelling) -> Iterator[Instance]:
    for e in (instance.lhs, *instance.when):
        if (theirs := words.translated(e)) is not e:
            yield instance._replace(lhs=e, rhs=theirs)


def _without_wrapping(instance: Instance, words: Spelling) -> Iterator[Instance]:
    def exact(e: Expr) -> Expr:
        return (
            Expr(e.op, INT.with_lanes(e.type.lanes), e.args, e.value) if e.type.element in _INDEX_TYPES else e
        )

    lhs, rhs, *when = map(rebuilder(exact, {}), (instance.lhs, instance.rhs, *instance.when))
    if wrapping := [v for v in variables(instance.lhs) if v.type.element in _INDEX_TYPES]:
        in_range = [between(v.type.lowest, exact(v), v.type.highest) for v in wrapping]
        yield instance._replace(lhs=lhs, rhs=rhs, when=(*when, *in_range))


def _read_back(text: str, syntax: type[Spelling]) -> Iterator[Meaning]:
    """As the compiler's rules are judged, and over IEEE floats too."""
    types = frozenset(syntax.DIALECT.types)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "exported.cpp"
        path.write_text(text + "\n", encoding="utf-8")
        for strict in (False, True) if "float" in text.lower() else (False,):
            for unit in discover(path):
                yield from (rule.meaning for rule in unit.read(ReadOptions(types, strict_float=strict)).rules)


def _refusal(what: str, result: Result) -> Unsupported:
    if not (found := result.counterexample):
        return Unsupported(f"{what}: {result.reason or 'only some lane counts were decided'}")
    assert result.refuted
    _, left, right = result.refuted
    where = show_assignment(found["with"] | found["values"])
    return Unsupported(
        f"{what}: at {where}, {left} is {show_value(found['lhs'])} and {right} is {show_value(found['rhs'])}"
    )
