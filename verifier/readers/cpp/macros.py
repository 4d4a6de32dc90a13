"""The definition and expansion of macros."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ...ir.source import Source
from .tokens import Token, error_at, tokenize

MAX_EXPANDED_TOKENS = 3_000_000
_MAX_DEPTH = 64
_REST = "__VA_ARGS__"


@dataclass(eq=False)
class Macro:
    parameters: tuple[str, ...] | None
    body: list[Token]

    @staticmethod
    def defined_by(name: Token, rest: list[Token]) -> "Macro":
        texts = [token.text for token in rest]
        if texts[:1] != ["("] or rest[0].offset != name.end:
            return Macro(None, rest)
        if ")" not in texts:
            raise error_at(rest[0], "this `(` is never closed")
        close = texts.index(")")
        names, body = [text for text in texts[1:close] if text != ","], rest[close + 1 :]
        if texts[close - 1] == "..." and texts[close - 2] not in ("(", ","):
            # GNU's `rest...` gives the remaining arguments a name.
            own = names.pop(-2)
            body = [token._replace(text=_REST) if token.text == own else token for token in body]
        return Macro(tuple(_REST if name == "..." else name for name in names), body)

    @property
    def is_attribute(self) -> bool:
        """Whether it has no bearing on what code computes."""
        return bool(self.body) and self.body[0].text in ("__attribute__", "__declspec", "inline", "[")


class Expansion:
    """`used` is told of each use of a macro, and of the tokens that it spans."""

    def __init__(self, macros: Mapping[str, Macro], used: Callable[[Token, Token], None]) -> None:
        self._macros, self._used = macros, used
        self._produced = 0
        # The names that were met inside their own macro, and so are never expanded. By identity.
        self._spent: dict[int, Token] = {}

    def of(self, tokens: Sequence[Token], active: tuple[str, ...] = ()) -> list[Token]:
        macros, waiting = self._macros, list(tokens)
        result: list[Token] = []
        copied = 0
        for index in [k for k, token in enumerate(waiting) if token[1] in macros]:
            use = waiting[index]
            if use.text in active:
                self._spent[id(use)] = use
            if index < copied or id(use) in self._spent:
                continue
            result += waiting[copied:index]
            copied = index
            # What a macro gives may be the name of another, whose arguments follow.
            while (use := waiting[copied]).text in macros and id(use) not in self._spent:
                if not (call := _arguments(waiting, copied, macros[use.text].parameters)):
                    break
                arguments, last = call
                body = self._body(use, waiting[last], arguments, active)
                if not (body and body[-1].text in macros and macros[body[-1].text].parameters is not None):
                    result += body
                    copied = last + 1
                    break
                result += body[:-1]
                waiting[last], copied = body[-1], last
        return result + waiting[copied:]

    def _body(
        self, use: Token, last: Token, arguments: dict[str, list[Token]], active: tuple[str, ...]
    ) -> list[Token]:
        self._used(use, last)
        written, body = self._macros[use.text].body, list[Token]()
        end = last.end if last.source is use.source else use.end
        place = (use.offset, max(end, use.end), use.source, use.macro or use.text)
        glue = False
        for position, token in enumerate(written):
            if token.text in ("#", "##"):
                continue
            before = written[position - 1].text if position else ""
            pasted = before == "##" or [t.text for t in written[position + 1 : position + 2]] == ["##"]
            given = arguments.get(token.text)
            if given is None:
                part = [Token(token.kind, token.text, *place)]
            elif before == "#":
                text = " ".join(t.text for t in given).replace("\\", "\\\\").replace('"', '\\"')
                part = [Token("string", f'"{text}"', *place)]
            else:
                # A macro may be used again in its own argument.
                part = given if pasted else self.of(given, (*active, ""))
            if before == "##" and glue and part:
                joined = tokenize(Source(use.source.path, body.pop().text + part[0].text))
                part = [*(Token(t.kind, t.text, *place) for t in joined), *part[1:]]
            elif before == "##" and token.text == _REST and body and body[-1].text == ",":
                body.pop()
            glue = bool(part) or (glue and before == "##")
            body += part
        self._produced += len(body) + 1
        if self._produced > MAX_EXPANDED_TOKENS or len(active) > _MAX_DEPTH:
            raise error_at(use, f"the expansion of {use.text} is too large or too deep")
        return self.of(body, (*active, use.text))


def _arguments(
    tokens: Sequence[Token], index: int, parameters: tuple[str, ...] | None
) -> tuple[dict[str, list[Token]], int] | None:
    """The tokens for each parameter and the index of the last token, if this is a well-formed use."""
    if parameters is None:
        return {}, index
    if index + 1 == len(tokens) or tokens[index + 1].text != "(":
        return None
    found: list[list[Token]] = [[]]
    depth = 0
    for position in range(index + 2, len(tokens)):
        text = tokens[position].text
        if text == ")" and not depth:
            found += [[]] * (parameters[len(found) :] == (_REST,))
            fits = len(found) == len(parameters) or (not parameters and found == [[]])
            return (dict(zip(parameters, found, strict=False)), position) if fits else None
        depth += (text == "(") - (text == ")")
        if text == "," and not depth and parameters[len(found) - 1 :] != (_REST,):
            found.append([])
        else:
            found[-1].append(tokens[position])
    return None
