"""Parses the tokens of a `.rules` file."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import TypeVar

from ...ir.expr import MAX_DEPTH
from ...ir.printer import BINARY_LEVELS, COMPARISON_LEVEL, UNARY
from ...ir.source import InputError, Place, Source
from ...ir.types import scalar_type
from ...support.targets import TARGETS
from .syntax import Declaration, Definition, FileSyntax, RewriteSyntax, RuleSyntax, SyntaxNode
from .tokens import Token, tokenize

T = TypeVar("T")

MAX_INSTANCES = 4096
DIVISIONS = "floordiv floormod truncdiv truncmod eucdiv eucmod ceildiv"
_TOP_LEVEL = ("rule", "def", "use")
_IN_RULE = ("for", "lanes", "var", "const", "let", "when", "target", "example", "waive")
_RESERVED = {*_TOP_LEVEL, "for", "in", "lanes", "var", "const", "let", "when", "true", "false"}
_LEVELS = {symbol: level for level, ops in enumerate(BINARY_LEVELS) for symbol in ops}
_LEVELS["%"] = _LEVELS["/"]


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    close = get_close_matches(word, list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else otherwise


def too_deep(place: Place) -> InputError:
    return InputError(
        f"nested deeper than the limit of {MAX_DEPTH} levels", place, "split it into smaller rules"
    )


def parse(source: Source) -> FileSyntax:
    return _Parser(tokenize(source)).file()


def parse_expression(source: Source, start: int = 0, stop: int | None = None) -> SyntaxNode:
    """One expression, which is all of the text from `start` to `stop`."""
    parser = _fragment(source, start, stop)
    return parser.whole(parser.expression)


def parse_declarations(source: Source, start: int = 0, stop: int | None = None) -> list[Declaration]:
    """Such as `x: u8, tx: int in [0, 64]`."""
    parser = _fragment(source, start, stop)
    return parser.whole(lambda: parser.commas(parser.bounded_declaration))


def _fragment(source: Source, start: int, stop: int | None) -> "_Parser":
    return _Parser([token for token in tokenize(source, start, stop) if token.kind != "newline"])


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0
        self.nesting = 0
        self.lists: dict[str, list[SyntaxNode]] = {}

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, text: str) -> bool:
        found = self.next.text == text
        self.position += found
        return found

    def unexpected(self, wanted: str, hint: str) -> InputError:
        return InputError(f"expected {wanted}, found {self.next}", self.next.place, hint)

    def expect(self, text: str, form: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"`{text}`", f"the form is `{form}`")

    def name(self) -> Token:
        if self.next.kind != "name" or self.next.text in _RESERVED:
            raise self.unexpected("a name", "a name has letters, digits and `_`, and is not a keyword")
        return self.take()

    def sentence(self, wanted: str, form: str) -> str:
        if self.next.kind != "string" or not self.next.text[1:-1].strip():
            raise self.unexpected(wanted, f"the form is `{form}`")
        return self.take().text[1:-1]

    def commas(self, item: Callable[[], T], closer: str | None = None) -> list[T]:
        items = [item()]
        while self.accept(",") and self.next.text != closer:
            items.append(item())
        if closer and not self.accept(closer):
            raise self.unexpected(f"`,` or `{closer}`", "add the missing comma or operator")
        return items

    def whole(self, item: Callable[[], T]) -> T:
        result = item()
        if self.next.kind != "end":
            raise self.unexpected("nothing more", "add the missing operator, or remove the rest")
        return result

    def file(self) -> FileSyntax:
        file, rule = FileSyntax(), None
        while self.next.kind != "end":
            if self.accept("\n"):
                continue
            if self.next.text == "assume" and (not rule or self.tokens[self.position + 1].kind == "string"):
                if rule:
                    hint = "put it above the rules; a rule's own conditions go in `when`"
                    raise InputError("`assume` is about a file's definitions", self.next.place, hint)
                self.take()
                file.assumes.append(self.sentence("an assumption", 'assume "what the definitions rest on"'))
            elif self.next.text == "types" and (not rule or self.tokens[self.position + 1].kind == "name"):
                self.type_list()
                rule = None
            elif self.next.text in _TOP_LEVEL:
                rule = self.top_level(file)
            elif rule:
                self.statement(rule)
                rule.last_line = self.tokens[self.position - 1].place.line
            else:
                hint = suggestion(self.next.text, _TOP_LEVEL, "start a rule with a line `rule NAME`")
                raise self.unexpected("`rule`, `def` or `use`", hint)
            if not self.accept("\n"):
                raise self.unexpected("the end of the line", "write one statement on each line")
        return file

    def top_level(self, file: FileSyntax) -> RuleSyntax | None:
        keyword = self.take()
        if keyword.text == "rule":
            file.rules.append(RuleSyntax(self.name(), keyword.place.line))
            return file.rules[-1]
        if keyword.text == "def":
            file.definitions.append(self.definition())
        elif self.next.kind in ("name", "string"):
            file.uses.append(self.take())
        else:
            raise self.unexpected("a name or a path", 'the form is `use NAME` or `use "other.rules"`')
        return None

    def type_list(self) -> None:
        self.take()
        name = self.name()
        if name.text in self.lists or scalar_type(name.text):
            raise InputError(
                f"{name} is already a type or a list of types", name.place, "choose another name"
            )
        self.expect("=", "types NAME = u8, u16")
        self.lists[name.text] = self.choices()

    def choices(self) -> list[SyntaxNode]:
        items: list[SyntaxNode] = []
        for item in self.commas(self.choice):
            items += self.lists.get(item.text, [item]) if item.kind == "name" else [item]
            if len(items) > MAX_INSTANCES:
                message = f"a list is longer than the limit of {MAX_INSTANCES} items"
                raise InputError(message, item.place, "shorten it")
        return items

    def choice(self) -> SyntaxNode:
        token = self.next
        is_operator = token.text in UNARY or (token.text in _LEVELS and token.text != "%")
        if is_operator and self.tokens[self.position + 1].text in (",", ")", "\n"):
            return self.node("symbol", self.take(), ())
        return self.unary()

    def for_line(self, rule: RuleSyntax) -> None:
        names = self.commas(self.name)
        if len(names) == 1:
            self.expect("in", "for T in u8, u16")
            rule.choices.append((names[0], self.choices()))
            return
        form = "for op, unit in (+, 0), (*, 1)"

        def row() -> list[SyntaxNode]:
            place = self.next.place
            self.expect("(", form)
            if len(items := self.commas(self.choice, ")")) != len(names):
                raise InputError(f"expected {len(names)} items", place, "give one for each name")
            return items

        self.expect("in", form)
        rows = self.commas(row)
        rule.choices += [(name, [items[k] for items in rows]) for k, name in enumerate(names)]
        rule.in_step.append([name.text for name in names])

    def definition(self) -> Definition:
        form = "def NAME(a: TYPE) -> TYPE = EXPRESSION"
        name = self.name()
        generics = self.commas(self.name, "]") if self.accept("[") else []
        self.expect("(", form)
        parameters = [] if self.accept(")") else self.commas(self.declaration, ")")
        self.expect("->", form)
        result = self.primary()
        self.expect("=", form)
        return Definition(name, generics, parameters, result, self.expression())

    def declaration(self) -> Declaration:
        name = self.name()
        self.expect(":", "NAME: TYPE")
        return Declaration(name, self.primary())

    def bounded_declaration(self) -> Declaration:
        declaration, form = self.declaration(), "NAME: TYPE in [LOW, HIGH]"
        if not self.accept("in"):
            return declaration
        self.expect("[", form)
        low = self.expression()
        self.expect(",", form)
        high = self.expression()
        self.expect("]", form)
        return declaration._replace(range=(low, high))

    def statement(self, rule: RuleSyntax) -> None:
        first, second = self.next, self.tokens[self.position + 1]
        # `target + 1 => ...` rewrites a variable that is called target.
        continues = second.text == "=>" or (
            second.text in _LEVELS and (first.text, second.text) != ("example", "-")
        )
        if first.text not in _IN_RULE or (first.text not in _RESERVED and continues):
            if first.kind == "name" and second.kind in ("name", "string"):
                hint = suggestion(
                    first.text, _IN_RULE + _TOP_LEVEL, f"a rule holds {', '.join(_IN_RULE)} and `=>`"
                )
                raise InputError(f"unknown statement {first}", first.place, hint)
            rewrite = self.rewrite()
            if rule.rewrite:
                raise InputError("a rule has one `=>`", rewrite.arrow, "start another rule with `rule NAME`")
            rule.rewrite = rewrite
            return
        match self.take().text:
            case "for":
                self.for_line(rule)
            case "lanes":
                rule.lanes += self.commas(self.name)
            case "var" | "const":
                names = self.commas(self.name)
                self.expect(":", f"{first.text} x, y: TYPE")
                type = self.primary()
                if may_be_poison := self.accept("or"):
                    self.expect("poison", f"{first.text} x: TYPE or poison")
                rule.declarations += [
                    Declaration(name, type, first.text == "const", None, may_be_poison) for name in names
                ]
            case "let":
                name = self.name()
                self.expect("=", "let NAME = EXPRESSION")
                rule.lets.append((name, self.expression()))
            case "when":
                rule.when.append(self.expression())
            case "example":
                rewrite = self.rewrite()
                rule.examples.append(
                    (rewrite, self.commas(self.bounded_declaration) if self.accept("where") else [])
                )
            case "target":
                if rule.target:
                    raise InputError("a rule has one target", first.place, "write one rule for each target")
                if self.next.text not in TARGETS:
                    raise self.unexpected("a target", f"the targets are {', '.join(TARGETS)}")
                rule.target = self.take().text
            case "waive":
                if rule.waiver:
                    raise InputError("a rule has one waiver", first.place, "put both reasons in one")
                rule.waiver = self.sentence("a reason", 'waive "why this rule may fail"')

    def rewrite(self) -> RewriteSyntax:
        lhs = self.expression()
        arrow = self.next.place
        self.expect("=>", "LEFT => RIGHT")
        return RewriteSyntax(lhs, arrow, self.expression())

    def node(self, kind: str, token: Token, args: Iterable[SyntaxNode]) -> SyntaxNode:
        operands = tuple(args)
        depth = 1 + max((arg.depth for arg in operands), default=0)
        if depth > MAX_DEPTH:
            raise too_deep(token.place)
        return SyntaxNode(kind, token.text, token.place, operands, depth)

    def expression(self, loosest: int = 0) -> SyntaxNode:
        left = self.unary()
        while (level := _LEVELS.get(self.next.text, -1)) >= loosest:
            operator = self.take()
            if operator.text == "%" or (operator.text == "/" and self.next.text == "/"):
                shown = "%" if operator.text == "%" else "//"
                raise InputError(f"there is no `{shown}`", operator.place, f"choose a rounding: {DIVISIONS}")
            left = self.node("operator", operator, (left, self.expression(level + 1)))
            if level == COMPARISON_LEVEL == _LEVELS.get(self.next.text):
                raise InputError("comparisons do not chain", self.next.place, "write `a < b && b < c`")
        return left

    def unary(self) -> SyntaxNode:
        self.nesting += 1
        if self.nesting > MAX_DEPTH:
            raise too_deep(self.next.place)
        if self.next.text not in UNARY:
            result = self.primary()
        elif (operator := self.take()).text == "-" and self.next.kind == "number":
            result = SyntaxNode("number", "-" + self.take().text, operator.place)
        else:
            result = self.node("operator", operator, [self.unary()])
        self.nesting -= 1
        return result

    def primary(self) -> SyntaxNode:
        token = self.next
        if self.accept("("):
            inner = self.expression()
            self.expect(")", "(EXPRESSION)")
            return inner
        if self.accept("["):
            return self.node("vector", token, self.commas(self.expression, "]"))
        if token.kind not in ("name", "number"):
            raise self.unexpected(
                "an expression", "to continue a statement on the next line, put it in brackets"
            )
        self.take()
        if token.kind == "name" and self.accept("("):
            result = self.node("call", token, [] if self.accept(")") else self.commas(self.expression, ")"))
        else:
            result = self.node(token.kind, token, ())
        if self.accept("["):
            result = self.node("index", token, (result, self.expression()))
            self.expect("]", "TYPE[LANES]")
        return result


def is_name(text: str) -> bool:
    """Whether a variable may be called so."""
    try:
        return [d.name.text for d in parse_declarations(Source("", f"{text}: int"))] == [text]
    except InputError:
        return False
