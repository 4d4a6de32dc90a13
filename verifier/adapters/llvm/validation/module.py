"""Cuts a module into its functions. Each gets a text that stands alone, and spoils no other."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ....ir.rule import Unsupported
from .tokens import Token, after_brackets, tokens_of

# Metadata that says nothing of values.
_REMARKS = frozenset(
    "!dbg !prof !unpredictable !annotation !srcloc !nosanitize !pcsections !DIAssignID !llvm.loop !tbaa"  # noqa: SIM905
    " !alias.scope !noalias !llvm.access.group !kcfi_type !type".split()
)


class Definition(NamedTuple):
    name: str
    # Its place in the module's text, and where its body opens.
    start: int
    body: int
    end: int
    # A module of its own: with what it declares, with attributes and metadata in place, and without remarks.
    source: str


class Module:
    def __init__(self, text: str) -> None:
        self.text, self._tokens = text, tokens_of(text)
        # By the token that names each: the contents of attribute groups and metadata, and whole declarations.
        self._contents: dict[str, str] = {}
        self._declarations: dict[str, str] = {}
        self.triple = ""
        starts = []
        for position, token in enumerate(self._tokens):
            if token.text == "define":
                starts.append(position)
            else:
                self._note(position)
        self.definitions = [
            self._definition(self._tokens[start:stop])
            for start, stop in zip(starts, [*starts[1:], None], strict=False)
        ]

    def only(self, names: Collection[str]) -> str:
        """The module without the other functions. One that is still referred to loses only its body."""
        others = [each for each in self.definitions if each.name not in names]
        gone = {position for each in others for position in range(each.start, each.end)}
        used = {t.name for t in self._tokens if t.kind == "global" and t.start not in gone}
        parts, position = [], 0
        for name, start, body, end, _ in others:
            cut, stub = (body, "{ unreachable }") if name in used else (start, "")
            # llc's messages keep their line numbers.
            parts += [self.text[position:cut], stub, "\n" * self.text.count("\n", cut, end)]
            position = end
        return "".join([*parts, self.text[position:]])

    def _between(self, first: int, stop: int) -> str:
        return self.text[self._tokens[first].start : self._tokens[stop - 1].end]

    def _note(self, position: int) -> None:
        tokens = self._tokens
        match [token.text for token in tokens[position : position + 4]]:
            case ["target", "triple", "=", triple]:
                self.triple = triple.strip('"')
            case ["attributes", group, "=", "{"]:
                inner = self._between(position + 3, after_brackets(tokens, position + 3))[1:-1]
                self._contents[group] = re.sub(r"\b(align\w*)=(\d+)", r"\1(\2)", inner.strip())
            case [name, "=", "!", "{"]:
                self._contents[name] = self._between(position + 2, after_brackets(tokens, position + 3))
            case [name, "=", "type", _]:
                self._declarations[name] = self._between(position, after_brackets(tokens, position + 3))
            case ["declare", *_]:
                named = next((k for k in range(position, len(tokens) - 1) if tokens[k].kind == "global"), 0)
                if named:
                    text = self._between(position, after_brackets(tokens, named + 1))
                    self._declarations[tokens[named].text] = re.sub(r"!\w+ !\d+ ", "", text)

    def _definition(self, tokens: Sequence[Token]) -> Definition:
        named = next((k for k, token in enumerate(tokens) if token.kind == "global"), 0)
        signature = after_brackets(tokens, named + 1)
        body = next((k for k in range(signature, len(tokens)) if tokens[k].text == "{"), len(tokens) - 1)
        own = tokens[: after_brackets(tokens, body)]
        kept = list(_without_remarks(own))
        pieces = [own[0].text]
        for before, token in pairwise(kept):
            gap = self.text[before.end : token.start]
            space = (
                "\n" + "  " * (token.kind != "label" and token is not own[-1]) if "\n" in gap else gap and " "
            )
            pieces += [space, self._contents.get(token.text, token.text)]
        source = "\n".join([*self._declared(kept[:named] + kept[named + 1 :]), "".join(pieces)])
        name = tokens[named].name if named else "define"
        return Definition(name, own[0].start, tokens[body].start, own[-1].end, source)

    def _declared(self, tokens: Sequence[Token]) -> list[str]:
        """What the tokens name, and the types that those name in turn."""
        waiting, found = [token.text for token in tokens], {}
        for name in waiting:
            if name in self._declarations and name not in found:
                found[name] = self._declarations[name]
                waiting += [token.text for token in tokens_of(found[name])]
        return list(reversed(found.values()))


def one_function(source: str) -> Module:
    """Raises Unsupported."""
    if len((module := Module(source)).definitions) != 1:
        raise Unsupported("a `source` that is not one function")
    return module


def renamed(source: str, name: str) -> tuple[list[str], str]:
    """The declarations of a module of one function, and that function under another name."""
    text = one_function(source).definitions[0].source
    tokens = tokens_of(text)
    start = next(token.start for token in tokens if token.text == "define")
    old = next((token for token in tokens if token.kind == "global" and token.start > start), tokens[-1])
    return text[:start].splitlines(), f"{text[start : old.start]}@{name}{text[old.end :]}"


def _without_remarks(tokens: Sequence[Token]) -> Iterator[Token]:
    """Leaves out debug information, hints, and the function's place in the object file."""
    position = 0
    while position < len(tokens):
        texts = [token.text for token in tokens[position : position + 4]] + [""] * 3
        comma, tail = texts[0] == ",", texts[0] == "tail"
        if texts[comma] in _REMARKS and re.fullmatch(r"!\d+", texts[comma + 1]):
            position += comma + 2
        elif texts[comma] in _REMARKS and texts[comma + 1 : comma + 3] == ["!", "{"]:
            position = after_brackets(tokens, position + comma + 2)
        elif texts[0].startswith("#dbg_") or texts[:2] == ["comdat", "("]:
            position = after_brackets(tokens, position + 1)
        elif texts[tail : tail + 2] == ["call", "void"] and texts[tail + 2].startswith("@llvm.dbg."):
            position = after_brackets(tokens, position + tail + 3)
            position += position < len(tokens) and tokens[position].kind == "group"
        else:
            if texts[0] != "comdat":
                yield tokens[position]
            position += 1
