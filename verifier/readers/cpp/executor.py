"""Executes statements, and whole functions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from ...ir.expr import FALSE, Expr
from ...ir.rule import Unsupported
from ...ir.types import BOOL
from .cursor import KEYWORDS
from .flow import STOP, Gone, Jump, Target, TooLong
from .library import VOID, Call, Library, Remark
from .logic import either
from .loops import Loops
from .memory import Frame, writes_of
from .program import Program, is_scoped
from .syntax import Declarations, Function, Node
from .tokens import is_macro_name, word_set
from .values import AUTO, Ambient, Location, Value, anywhere, circumstance, constant, unknown

_INERT = frozenset({"name", "number", "string", "member", "binary", "chain"})
_ACTIONS = frozenset({"expression", "return", "break", "continue", "goto", "opaque"})
_BEFORE_NAMES, _AFTER_NAMES = word_set("* & && > >> , } ["), word_set("= { ( ) [ ] , ;")


class Executor(Loops):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        library.executor = self
        self.has_run: set[Node] = set()

    def outcomes(
        self, function: Function, operands: Sequence[Value], names: dict[str, Value] | None = None
    ) -> list[Jump]:
        """Each way out of a function, in order. Its returns are not merged. Raises Unsupported."""
        program = self.frame.program
        this = None if program.is_namespace(function.scope) else constant(Ambient(function.scope))
        bound: dict[str, Value] = dict.fromkeys(function.template or (), AUTO)
        bound.update(names or {})
        frame = Frame(program, function.scope, function, ChainMap(bound), this)
        try:
            with self.inside(frame), suppress(Gone):
                types = [self.resolve(p.type) if p.type else AUTO for p in function.parameters]
                self.enter(types, list(operands), function.span)
                self.run_body(function)
                self.flow.jump(frame.targets["return"], function.span, VOID if frame.result is VOID else None)
        except (TooLong, RecursionError):
            raise Unsupported(f"`{function.name}` is too long or too deep to follow") from None
        return self.flow.jumps

    def result(self, function: Function, operands: list[Value], this: Location | None = None) -> Value:
        """What a call of the function gives. Raises Gone if it never returns, and Unsupported."""
        call = Call(function.name, operands, [self.read(each) for each in operands], function.span)
        this = this or constant(Ambient(function.scope))
        try:
            with self.inside(Frame(self.frame.program, function.scope, function)):
                value = self.call_best([function], call, this)
                return unknown(function.span) if value is None else self.read(value)
        except (TooLong, RecursionError):
            raise Unsupported(f"`{function.name}` is too long or too deep to follow") from None

    def unreached(self, function: Function) -> Iterator[Node]:
        """The first of each stretch of statements that act, and that have never run."""
        follows_one = False
        for node in function.body.walk():
            if node.kind in _ACTIONS and not self.library.remark(node.first.text, node):
                if node not in self.has_run and not follows_one:
                    yield node
                follows_one = node not in self.has_run

    def run_body(self, function: Function) -> None:
        if (result := self.library.summary(function)) is not None:
            self.flow.jump(self.frame.targets["return"], function.span, result)
        self.run(function.body)

    def run(self, node: Node) -> None:
        kind, children, flow = node.kind, node.children, self.flow
        flow.count_step()
        self.has_run.add(node)
        match kind:
            case "expression":
                self._effect(children[0], node)
            case "block" if children:
                self.scoped(partial(self._sequence, children))
            case "block" | "label":
                pass
            case "if":
                self.scoped(partial(self._if, *children))
            case "declaration":
                for declarator in children:
                    self.declaration(declarator, is_static=bool(node.text))
            case "return":
                flow.jump(self.frame.targets["return"], node, self._returned(node))
            case "break" | "continue" | "goto" if node.text in self.frame.targets:
                flow.jump(self.frame.targets[node.text], node)
            case "goto":
                # It goes back, or into a block, so anything may follow.
                self.flow.jump(self.frame.targets["return"], node, self.not_understood(self.current_code()))
            case "switch":
                self.scoped(partial(self._switch, node))
            case "for" | "do" | "each":
                self.scoped(partial(self.loop, node))
            case "try":
                self._try(node)
            case "types" if isinstance(declared := node.definition, Declarations):
                self._local_types(declared)
            case _:
                self._unknown_statement(node)

    def scoped(self, run: Callable[[], object]) -> None:
        frame, flow = self.frame, self.flow
        names, size = frame.names, len(flow.cleanups)
        frame.names = names.new_child()
        try:
            run()
            flow.clean_up(size)
        finally:
            frame.names = names
            del flow.cleanups[size:]

    def _local_types(self, declared: Declarations) -> None:
        self.frame.names.update(declared.imported)
        for name, listed in declared.named.items():
            if any(not each.scope and not is_scoped(each) for each in listed):
                self.frame.names[name] = declared

    def _sequence(self, statements: Sequence[Node]) -> None:
        labels = [k for k, statement in enumerate(statements) if statement.kind == "label"]
        if not labels:
            for statement in statements:
                self.run(statement)
            return
        ahead = {statements[k].text: self.flow.target() for k in labels}
        self.frame.targets.update(ahead)
        try:
            self._labelled(statements, labels, ahead)
        finally:
            for name in ahead:
                self.frame.targets.pop(name, None)

    def _labelled(self, statements: Sequence[Node], labels: list[int], ahead: dict[str, Target]) -> None:
        if labels:
            *earlier, position = labels
            name = statements[position].text
            self.flow.until(ahead[name], partial(self._labelled, statements[:position], earlier, ahead))
            self.frame.targets.pop(name, None)
            self._declare_skipped(statements[:position])
            statements = statements[position + 1 :]
        for statement in statements:
            # A `goto` within a block leaves the objects of that block alive.
            for target in ahead.values():
                target.cleanups = len(self.flow.cleanups)
            self.run(statement)

    def _declare_skipped(self, statements: Sequence[Node]) -> None:
        """A jump may pass the declaration of a variable that has no initialiser."""
        for statement in statements:
            if statement.kind == "types":
                self.run(statement)
            for declarator in statement.children if statement.kind == "declaration" else ():
                if declarator.text not in self.frame.names.maps[0] and (
                    statement.text or not declarator.children
                ):
                    self.declaration(declarator, is_static=bool(statement.text))

    def test(self, node: Node) -> Expr:
        return self.truth(self._subject(node), node)

    def _subject(self, node: Node) -> Value:
        """What an `if`, a loop or a switch looks at, which may be a variable that it declares."""
        if node.kind != "declarator":
            return self.operand(node)
        self.declaration(node)
        return self.frame.names[node.text]

    def _if(self, setup: Node, test: Node, then: Node, otherwise: Node) -> None:
        self.run(setup)
        self.flow.branch(self.test(test), partial(self.body, then), partial(self.body, otherwise))

    def body(self, node: Node) -> None:
        if node.kind not in ("block", "return"):
            self.scoped(partial(self.run, node))
        else:
            self.run(node)

    def _returned(self, node: Node) -> Value:
        if not node.children:
            return VOID
        operand = self.operand(node.children[0])
        type = self.frame.result = self.deduced(self.frame.result, operand)
        if type.reference:
            return self.bind(type, operand, node)
        if type.name == "void" and not type.pointers:
            return self.read(operand, node)
        return self.convert(type, operand, node)

    def _effect(self, node: Node, statement: Node) -> None:
        head, streamed = node, list[Node]()
        while head.kind == "binary" and head.text == "<<":
            head, streamed = head.children[0], [head.children[1], *streamed]
        callee = head.children[0] if head.kind == "call" else head
        if callee.kind != "name":
            self.operand(node)
        elif found := self.library.remark(callee.text, head):
            self._remark(*found, head, streamed)
        elif (
            is_macro_name(callee.text)
            and not self.library.is_primitive(callee.text)
            and not self.frame.program.named(callee.text)
            and callee.text not in self.frame.names
        ):
            self._unknown_statement(statement)
        else:
            self.operand(node)

    def _remark(self, remark: Remark, symbol: str, head: Node, streamed: list[Node]) -> None:
        arguments = head.children[1:]
        if remark is Remark.STOPS:
            self.flow.jump(STOP, head)
        if remark is Remark.ASSERTS and len(arguments) == 1 + bool(symbol):
            operands = [self.operand(argument) for argument in arguments]
            holds = self.operate(symbol, operands, head) if symbol else operands[0]
            self.flow.require(self.truth(holds, head), head)
            return
        # A log line may be switched off, and so may an assertion for debugging.
        acts = [n for n in (*arguments, *streamed) if any(p.kind not in _INERT for p in n.walk())]
        if acts:
            self.flow.perhaps(circumstance(head, BOOL), lambda: [self.operand(n) for n in acts] and None)

    def _unknown_statement(self, node: Node) -> None:
        self.may_leave(node, self.not_understood(node))
        # A variable that it declares would hide another, and may be a reference to any that it names.
        for name in _declared_names(node):
            self.frame.names[name] = anywhere()

    def _switch(self, node: Node) -> None:
        setup, subject, body = node.children
        statements = body.children if body.kind == "block" else (body,)
        if _hides_a_case(statements):
            self._unknown_statement(node)
            return
        self.run(setup)
        entries, default = self._entries(self.read(self._subject(subject), node), statements, node)

        def from_(start: int) -> None:
            self._declare_skipped(statements[:start])
            self._sequence([statement for statement in statements[start:] if statement.kind != "case"])

        def choose(rest: list[tuple[int, Expr]]) -> None:
            if rest:
                start, condition = rest[0]
                enter = partial(self.scoped, partial(from_, start))
                self.flow.branch(condition, enter, partial(choose, rest[1:]))
            elif default is not None:
                self.scoped(partial(from_, default))

        self.with_target("break", partial(choose, list(entries.items())))

    def _entries(
        self, value: Value, statements: Sequence[Node], node: Node
    ) -> tuple[dict[int, Expr], int | None]:
        """When a switch starts at each statement, and where otherwise. Labels in a row make one condition."""
        entries: dict[int, Expr] = {}
        default = None
        for position, label in enumerate(statements):
            if label.kind != "case":
                continue
            later = range(position, len(statements))
            start = next((k for k in later if statements[k].kind != "case"), len(statements))
            if label.children:
                equal = self.truth(self.operate("==", [value, self.value(label.children[0])], node), node)
                entries[start] = either(entries.get(start, FALSE), equal)
            else:
                default = start
        return entries, default

    def _try(self, node: Node) -> None:
        self.with_target("catch", partial(self._tried, node))

    def _tried(self, node: Node) -> None:
        """A handler may run after any part of the block."""
        block, *handlers = node.children
        flow, effects, stops = self.flow, self.unknown_effects, len(self.flow.jumps)

        def attempt() -> None:
            outer, flow.catcher = flow.catcher, flow.target()
            try:
                with suppress(Gone):
                    self.run(block)
            finally:
                flow.catcher = outer

        with flow.trial() as changed:
            ((_, accesses),) = self.watch([attempt])
            throws = effects != self.unknown_effects or any(j.target is STOP for j in flow.jumps[stops:])

        def handle() -> None:
            self.forget_cells({**changed, **writes_of(accesses)}, node)
            for handler in handlers:
                caught = partial(self.scoped, partial(self._handler, handler))
                flow.branch(unknown(handler, type=BOOL), caught, lambda: None)
            flow.jump(STOP, node)

        if throws or self.library.may_throw:
            flow.branch(circumstance(node, BOOL), handle, partial(self.run, block))
        else:
            self.run(block)

    def _handler(self, handler: Node) -> None:
        self.frame.names[handler.text] = anywhere()
        self.run(handler.children[0])
        self.flow.jump(self.frame.targets["catch"], handler)


def _hides_a_case(statements: Sequence[Node]) -> bool:
    """Whether a label of the switch is inside one of its statements."""
    waiting = [each for each in statements if each.kind != "case"]
    while waiting:
        node = waiting.pop()
        is_hidden = node.kind == "opaque" and any(token.text in ("case", "default") for token in node.tokens)
        if is_hidden or node.kind == "case":
            return True
        waiting += () if node.kind == "switch" else node.children
    return False


def _declared_names(node: Node) -> Iterator[str]:
    """The names outside braces that stand where those of a declaration do."""
    tokens, depth = node.tokens, 0
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        depth += (before.text == "{") - (before.text == "}")
        follows_type = before.text in _BEFORE_NAMES or (before.kind == "name" and before.text not in KEYWORDS)
        if not depth and token.kind == "name" and follows_type and after.text in _AFTER_NAMES:
            yield token.text
