"""Reads XtensaOptimize.cpp into rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from verifier.frontends.cpp.preprocessor import configurations
from verifier.frontends.cpp.syntax import Node as Syntax
from verifier.frontends.cpp.tokens import Token
from verifier.frontends.xtensa.choices import NoFit
from verifier.frontends.xtensa.generator import Generator
from verifier.frontends.xtensa.handwritten import Handwritten, returns, visited_kind
from verifier.frontends.xtensa.passes import Pass, passes
from verifier.frontends.xtensa.tables import Tables, entries
from verifier.frontends.xtensa.vision import Vision
from verifier.ir.expr import variables
from verifier.ir.rule import Instance, Instances, Reading, ReadOptions, Rule, Unreadable, Unsupported
from verifier.ir.source import InputError, Source, read_source

GENERATIONS = (Vision(7, n=32), Vision(8, n=64))

# One way to get a rule's instances, for one generation and one way that the `#if`s can go.
Cases = Callable[[], Iterable[Instance | NoFit]]


def read(path: Path, beside: Sequence[Path], options: ReadOptions) -> Reading:
    source = read_source(path, errors="replace")
    generator: Generator | Unsupported
    try:
        generator = Generator([read_source(file, errors="replace") for file in beside])
    except Unsupported as error:
        generator = error
    sites: dict[tuple[int, int], list[Cases]] = {}
    notes: list[str] = []
    for tokens in configurations(source):
        found = passes(source, tokens)
        _check_all_tables_found(source, tokens, found)
        selecting = [owner for owner in found if any(owner.tables())]
        for syntax, cases in _sites(selecting, generator, options):
            sites.setdefault((syntax.offset, syntax.end), []).append(cases)
        notes += _notes(source, found, selecting)
    rules = [_rule(source, span, _meaning(sites[span], options)) for span in sorted(sites)]
    return Reading(_numbered(rules), list(dict.fromkeys(notes)))


def _line(source: Source, offset: int) -> int:
    return source.text.count("\n", 0, offset) + 1


def _check_all_tables_found(source: Source, tokens: list[Token], found: list[Pass]) -> None:
    """A table that the parser passed over would otherwise be dropped without a word."""
    known = {table.offset for owner in found for _, table in owner.tables()}
    texts = [token.text for token in tokens]
    for k in (k for k, text in enumerate(texts) if text == "Pattern"):
        declares = texts[k + 1 : k + 2] == [">"] and texts[k + 3 : k + 4] in (["="], ["{"])
        if declares and tokens[k + 2].offset not in known:
            raise InputError(
                f"{source.path}:{_line(source, tokens[k].offset)}: cannot read the table `{texts[k + 2]}`",
                hint="a table must be declared in a function, with its brackets balanced",
            )


def _sites(
    selecting: list[Pass], generator: Generator | Unsupported, options: ReadOptions
) -> Iterator[tuple[Syntax, Cases]]:
    listed = [entry for owner in selecting for entry in entries(owner)]
    visitors = [(o, m, returns(m)[0]) for o in selecting for m in o.methods if visited_kind(m)]
    if isinstance(generator, Unsupported):
        statements = [statement for _, _, rewrites in visitors for statement in rewrites]
        for syntax in [*(entry.syntax for entry in listed), *statements]:
            yield syntax, lambda: [NoFit(str(generator))]
        return
    for vision in GENERATIONS:
        tables = Tables(listed, vision, generator, options)
        yield from ((entry.syntax, partial(tables.instances, k)) for k, entry in enumerate(listed))
        for owner, visitor, rewrites in visitors:
            if rewrites:
                written = Handwritten(owner, visitor, tables.target)
                yield from ((statement, partial(written.instances, statement)) for statement in rewrites)


def _meaning(ways: list[Cases], options: ReadOptions) -> Instances | Unreadable:
    try:
        cases = [case for way in ways for case in way()]
    except Unsupported as error:
        return Unreadable(str(error))
    instances = {(c.lhs, c.rhs, c.when): c for c in reversed(cases) if isinstance(c, Instance)}
    if not instances:
        reasons = [str(case) for case in cases if str(case)]
        return Unreadable(reasons[0] if reasons else "it matches no vector of a native width")
    admitted = [
        instance
        for instance in reversed(instances.values())
        if any(options.admits(e.type) for e in (instance.lhs, *variables(instance.lhs)))
    ]
    return Instances(tuple(admitted))


def _rule(source: Source, span: tuple[int, int], meaning: Instances | Unreadable) -> Rule:
    line, last_line = (_line(source, offset) for offset in span)
    listed = meaning.listed if isinstance(meaning, Instances) else ()
    names = {v.value for instance in listed for v in variables(instance.lhs)}
    return Rule(
        id=f"{Path(source.path).name}:{line}",
        file=source.path,
        line=line,
        last_line=last_line,
        text="\n".join(source.lines()[line - 1 : last_line]),
        meaning=meaning,
        constants=frozenset(name for name in names if name.startswith("log2_")),
        target="xtensa",
        origin="xtensa",
    )


def _numbered(rules: list[Rule]) -> list[Rule]:
    """Rules that share a line get `#1`, `#2` and so on."""
    lines = [rule.line for rule in rules]
    return [
        replace(rule, id=f"{rule.id}#{lines[: k + 1].count(rule.line)}")
        if lines.count(rule.line) > 1
        else rule
        for k, rule in enumerate(rules)
    ]


def _notes(source: Source, found: list[Pass], selecting: list[Pass]) -> Iterator[str]:
    name = Path(source.path).name
    others = [s for owner in selecting for m in owner.methods if visited_kind(m) for s in returns(m)[1]]
    if others:
        lines = ", ".join(str(_line(source, statement.offset)) for statement in others)
        yield f"{name}: out of scope, as general lowerings or rewrites of loads and statements: lines {lines}"
    unread = [
        owner.name for owner in found if owner not in selecting and any(map(visited_kind, owner.methods))
    ]
    if unread:
        yield f"{name}: not checked, as passes that have no pattern table: {', '.join(unread)}"
