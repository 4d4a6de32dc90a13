"""Reads the pattern file, which Halide calls XtensaOptimize.cpp, into rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...ir.expr import variables
from ...ir.paths import NoFit
from ...ir.rule import Instance, Instances, Kind, Reading, ReadOptions, Rule, Unread, Unreadable, Unsupported
from ...ir.source import InputError, Source
from ...readers.cpp.checkout import Checkout
from ...readers.cpp.program import Program
from ...readers.cpp.syntax import Function
from ...readers.cpp.syntax import Node as Syntax
from ...readers.cpp.tokens import error_at
from .compiler_library import REMARKS, cannot_read
from .digests import code_digest, deciding_code, with_definitions, without_tables
from .generator import PRINTER, Generator, printers
from .handwritten import Handwritten, returns, rewrites
from .passes import MutatorPass, passes, tables, visited_kind
from .runtime import Runtime, generated_file
from .tables import Tables, entries
from .vision import Vision
from .visiting import Visitors

Found = TypeVar("Found")

GENERATIONS = (Vision(7, n=32), Vision(8, n=64))


class _Site(NamedTuple):
    """A rule, for one generation and one way that the `#if`s can go."""

    syntax: Syntax
    kind: Kind
    cases: list[Instance | NoFit] | Unsupported
    # The texts of the code that decides it, given why it cannot be read.
    code: Callable[[str], list[str]]


def read(path: Path, beside: Sequence[Path], options: ReadOptions) -> Reading:
    checkout = Checkout((), reserved=REMARKS)
    unread: list[Unread] = []

    def read_program(program: Program) -> list[list[_Site]]:
        found = passes(program)
        _check_all_tables_found(program, found)
        selecting = [owner for owner in found if owner.selects()]
        unread.extend(_unread(program, found, selecting))
        try:
            return _for_each_generator(checkout, beside, partial(_sites, program, selecting, options))
        except Unsupported as lacking:
            return [list(_sites_without_generator(program, selecting, lacking))]

    sites: dict[tuple[str, int, int], list[_Site]] = defaultdict(list)
    for listed in _configurations(checkout, checkout.source(path), read_program):
        # What one macro expands to has one place.
        earlier: Counter[tuple[str, int]] = Counter()
        for site in listed:
            place = site.syntax.first.source.path, site.syntax.first.offset
            sites[(*place, earlier[place])].append(site)
            earlier[place] += 1
    rules = [_rule(sites[key], options) for key in sorted(sites)]
    return Reading(_numbered(rules), unread=list(dict.fromkeys(unread)))


def _configurations(
    checkout: Checkout, source: Source, read: Callable[[Program], list[Found]]
) -> list[Found]:
    found = checkout.configurations(source, read)
    if isinstance(found, str):
        raise InputError(f"{source.path}: {found}")
    return [each for listed in found for each in listed]


def _for_each_generator(
    checkout: Checkout, beside: Sequence[Path], read: Callable[[Generator], Found]
) -> list[Found]:
    """Raises Unsupported if the sources lack the code generator or its runtime."""
    templates = [path for path in beside if path.name.endswith(".template.cpp")]
    sources = [checkout.source(path) for path in beside if path not in templates]
    printing = [source for source in sources if PRINTER in source.text]
    printing = [source for source in printing if len(printing) == 1 or printers(checkout.program(source))]
    if len(printing) != 1:
        raise Unsupported(f"no CodeGen_Xtensa.cpp with `{PRINTER}` lies beside this file")
    if not any("vectors" in path.name for path in templates):
        raise Unsupported("no CodeGen_Xtensa_vectors.template.cpp lies beside this file")

    def with_runtime(program: Program, vision: Vision, runtime: Program) -> list[Found]:
        return [read(Generator(program, Runtime(runtime, vision)))]

    def with_printer(program: Program) -> list[Found]:
        files = {vision: generated_file(templates, vision) for vision in GENERATIONS}
        found = [_configurations(checkout, files[v], partial(with_runtime, program, v)) for v in files]
        return [each for listed in found for each in listed]

    return _configurations(checkout, printing[0], with_printer)


def _check_all_tables_found(program: Program, found: list[MutatorPass]) -> None:
    """A table that the parser passed over would otherwise be dropped without a word."""
    known = {table.start for owner in found for method in owner.methods for table in tables(method)}
    tokens = program.file.tokens
    texts = [*(token.text for token in tokens), "", "", ""]
    for k in (k for k, text in enumerate(texts) if text == "Pattern"):
        is_vector = texts[k + 1] == ">" and texts[k + 3] in ("=", "{")
        is_array = texts[k + 1].isidentifier() and texts[k + 2] == "["
        name = k + 2 if is_vector else k + 1
        if (is_vector or is_array) and name not in known:
            raise error_at(
                tokens[k],
                f"cannot read the table `{texts[name]}`",
                "declare it directly in a function's body",
            )


def _sites(
    program: Program, selecting: list[MutatorPass], options: ReadOptions, generator: Generator
) -> list[_Site]:
    visitors = Visitors(program, generator.runtime.vision)
    read = Tables(selecting, visitors, generator, options)

    def site(
        function: Function, syntax: Syntax, kind: Kind, cases: Callable[[], Iterable[Instance | NoFit]]
    ) -> _Site:
        code = partial(deciding_code, program, [e.syntax for e in read.entries], generator, function, syntax)
        try:
            return _Site(syntax, kind, list(cases()), code)
        except Unsupported as error:
            return _Site(syntax, kind, error, code)

    found = [
        site(e.function, e.syntax, Kind.TABLE, partial(read.instances, k)) for k, e in enumerate(read.entries)
    ]
    for function, stray, kind in read.strays():
        found.append(site(function, stray, kind, list)._replace(cases=cannot_read(stray)))
    for visitor in (visitor for owner in selecting for visitor in owner.visitors()):
        if statements := rewrites(visitor, read.surveys[visitor]):
            written = Handwritten(visitors, visitor, read.target)
            found += [site(visitor, s, Kind.CODE, partial(written.instances, s)) for s in statements]
    return found


def _sites_without_generator(
    program: Program, selecting: list[MutatorPass], why: Unsupported
) -> Iterator[_Site]:
    for owner in selecting:
        listed = [(entry.function, entry.syntax, Kind.TABLE) for entry in entries(owner)]
        listed += [(v, statement, Kind.CODE) for v in owner.visitors() for statement in returns(v).rewrites]
        for function, syntax, kind in listed:
            yield _Site(syntax, kind, why, partial(deciding_code, program, (), None, function, syntax))


def _meaning(sites: list[_Site], options: ReadOptions) -> Instances | Unreadable:
    cases = [case for site in sites if isinstance(site.cases, list) for case in site.cases]
    errors = [site.cases for site in sites if isinstance(site.cases, Unsupported)]
    instances = {(c.lhs, c.rhs, c.when, c.fault): c for c in reversed(cases) if isinstance(c, Instance)}
    if errors or not instances:
        reason = next(filter(None, map(str, errors or cases)), "it matches no vector of a native width")
        return Unreadable(reason, code_digest(text for site in sites for text in site.code(reason)))
    admitted = [
        instance
        for instance in reversed(instances.values())
        if any(options.admits(e.type) for e in (instance.lhs, *variables(instance.lhs)))
    ]
    return Instances(tuple(admitted))


def _rule(sites: list[_Site], options: ReadOptions) -> Rule:
    first, last = sites[0].syntax.first, sites[0].syntax.last
    source, meaning = first.source, _meaning(sites, options)
    line = source.place(first.offset).line
    last_line = max(line, source.place(last.end).line) if last.source is source else line
    listed = meaning.instances() if meaning.is_listed else ()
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
        kind=sites[0].kind,
    )


def _numbered(rules: list[Rule]) -> list[Rule]:
    """Rules that share a line get `#1`, `#2` and so on."""
    ids = [rule.id for rule in rules]
    return [
        replace(rule, id=f"{rule.id}#{ids[: k + 1].count(rule.id)}") if ids.count(rule.id) > 1 else rule
        for k, rule in enumerate(rules)
    ]


def _unread(program: Program, found: list[MutatorPass], selecting: list[MutatorPass]) -> Iterator[Unread]:
    def unread(name: str, functions: list[Function], why: str) -> Unread:
        code = code_digest(with_definitions(program, map(without_tables, functions)))
        return Unread(functions[0].span.first.source.path, name, why, code)

    for owner in found:
        if owner not in selecting and owner.visitors():
            yield unread(owner.name or "visit", owner.methods, "a pass that has no pattern table")
        for visitor in owner.visitors() if owner in selecting else ():
            if returns(visitor).others:
                name = f"{owner.name}::visit({visited_kind(visitor)})"
                yield unread(name, [visitor], "a general lowering, or a rewrite of a load or a statement")
