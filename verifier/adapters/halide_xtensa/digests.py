"""A digest of all the code that a piece of the back end may depend on, without its layout."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...readers.cpp.program import Program
from ...readers.cpp.syntax import Alias, Declared, Enumerator, Function, Variable
from ...readers.cpp.syntax import Node as Syntax
from ...support.store import digest
from .generator import Generator, printers
from .passes import tables

_WORD = re.compile(r"[A-Za-z_]\w*")
# Every visitor has the one name, and the enumerators of flags are known by theirs.
_NOT_FOLLOWED = frozenset({"visit", "Pattern"})


def _text(syntax: Syntax) -> str:
    return " ".join(token.text for token in syntax.tokens)


def without_tables(function: Function) -> str:
    """So that a change to one pattern is none to its neighbours."""
    span = function.span
    skipped = {k for table in tables(function) for k in range(table.start, table.stop)}
    return " ".join(token.text for k, token in enumerate(span.tokens, span.start) if k not in skipped)


def with_definitions(program: Program, texts: Iterable[str]) -> list[str]:
    """The texts, and each definition in the program's source that they name, at any remove."""
    found = dict.fromkeys(texts)
    waiting, seen = list(found), set(_NOT_FOLLOWED)
    while waiting:
        words = set(_WORD.findall(waiting.pop())) - seen
        seen |= words
        named = (each for word in words for each in program.own.named.get(word, ()))
        new = {text for declared in named for text in _texts(declared)} - found.keys()
        found.update(dict.fromkeys(new))
        waiting += new
    return list(found)


def _texts(declared: Declared) -> Iterator[str]:
    match declared:
        # A constructor is named wherever its class is, and the code generator's lists every intrinsic.
        case Function() if declared.is_defined and not (declared.initialisers and not declared.result):
            yield without_tables(declared)
        case Variable(_, declarator):
            yield f"{declarator.type and declarator.type.parts} {_text(declarator)}"
        case Alias(span=span):
            yield _text(span)
        case Enumerator(enum=enum):
            yield from map(_text, enum.enumerators)


def deciding_code(
    program: Program,
    entries: Sequence[Syntax],
    generator: Generator | None,
    function: Function,
    syntax: Syntax,
    reason: str,
) -> list[str]:
    """That of a rule which stands in the function, and which cannot be read for this reason."""
    named = with_definitions(program, [_text(syntax)])
    guards = with_definitions(program, [without_tables(function)])
    if not generator:
        return named + guards
    # The name of an intrinsic may come from a variable, or be put together from pieces.
    named += [] if syntax in entries else guards
    named += re.findall(r"`(\w+)`", reason)
    producers = [entry for entry in entries if not generator.mentions(_key(entry))]
    named += with_definitions(program, _named_among(producers, named))
    functions = list(generator.program.own.functions())
    initialisers = [
        node for each in functions for declarator in each.initialisers for node in declarator.walk()
    ]
    named += _named_among(
        [node for node in initialisers if node.kind == "braces" and not node.children[2:]], named
    )
    printing = with_definitions(generator.program, [_text(each.span) for each in printers(generator.program)])
    return [*guards, *printing, *with_definitions(generator.runtime.program, named)]


def _key(entry: Syntax) -> str:
    return next((token.text[1:-1] for token in entry.tokens if token.kind == "string"), "")


def _named_among(listed: Iterable[Syntax], texts: Sequence[str]) -> list[str]:
    """The entries of a table or a map whose first string the texts hold."""
    words = set(_WORD.findall(" ".join(texts)))
    return [_text(entry) for entry in listed if _key(entry) in words]


def code_digest(texts: Iterable[str]) -> str:
    return digest(*sorted(set(texts)))
