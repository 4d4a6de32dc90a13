"""Executes statements, and whole functions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from verifier.frontends.cpp.evaluation import is_macro_name
from verifier.frontends.cpp.flow import STOP, Gone, Jump
from verifier.frontends.cpp.invocation import TooLong
from verifier.frontends.cpp.library import VOID, Call, Library, Remark
from verifier.frontends.cpp.logic import either
from verifier.frontends.cpp.loops import Loops
from verifier.frontends.cpp.memory import Frame
from verifier.frontends.cpp.program import Program
from verifier.frontends.cpp.syntax import Declarations, Function, Node
from verifier.frontends.cpp.values import (
    AUTO,
    Ambient,
    Location,
    Value,
    circumstance,
    constant,
    unknown,
)
from verifier.ir.expr import FALSE, Expr
from verifier.ir.rule import Unsupported
from verifier.ir.types import BOOL


class Executor(Loops):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        library.executor = self

    def outcomes(
        self, function: Function, operands: Sequence[Value], names: dict[str, Value] | None = None
    ) -> list[Jump]:
        """Each way out of a function, in order. Its returns are not merged. Raises Unsupported."""
        program = self.frame.program
        this = None if program.is_namespace(function.scope) else constant(Ambient(function.scope))
        bound = {**dict.fromkeys(function.template or (), AUTO), **(names or {})}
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

    def result(self, function: Function, operands: list[Value]) -> Value:
        """What a call of the function gives. Raises Gone if it never returns, and Unsupported."""
        call = Call(function.name, operands, [self.read(each) for each in operands], function.span)
        this = constant(Ambient(function.scope))
        try:
            with self.inside(Frame(self.frame.program, function.scope, function)):
                value = self.call_best([function], call, this)
                return unknown(function.span) if value is None else self.read(value)
        except (TooLong, RecursionError):
            raise Unsupported(f"`{function.name}` is too long or too deep to follow") from None

    def run_body(self, function: Function) -> None:
        self.run(function.body)

    def run(self, node: Node) -> None:
        self.steps += 1
        if self.steps > self.step_limit:
            raise TooLong
        kind, children, flow = node.kind, node.children, self.flow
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
                self.frame.names.update(dict.fromkeys(declared.named, declared))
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

    def _sequence(self, statements: Sequence[Node]) -> None:
        labels = [k for k, statement in enumerate(statements) if statement.kind == "label"]
        self.frame.targets.update({statements[k].text: self.flow.target() for k in labels})
        self._labelled(statements, labels)

    def _labelled(self, statements: Sequence[Node], labels: list[int]) -> None:
        if not labels:
            self._each(statements)
            return
        *earlier, position = labels
        label, rest, targets = statements[position], statements[position + 1 :], self.frame.targets
        self.flow.until(targets[label.text], partial(self._labelled, statements[:position], earlier))
        del targets[label.text]
        self._each(rest)

    def _each(self, statements: Iterable[Node]) -> None:
        for statement in statements:
            self.run(statement)

    def test(self, node: Node) -> Expr:
        """The condition of an `if` or a loop, which may declare a variable."""
        if node.kind != "declarator":
            return self.condition(node)
        self.declaration(node)
        return self.truth(self.frame.names[node.text], node)

    def _if(self, setup: Node, test: Node, then: Node, otherwise: Node) -> None:
        self.run(setup)
        self.flow.branch(self.test(test), partial(self.body, then), partial(self.body, otherwise))

    def body(self, node: Node) -> None:
        if node.kind == "declaration":
            self.scoped(partial(self.run, node))
        else:
            self.run(node)

    def _returned(self, node: Node) -> Value:
        if not node.children:
            return VOID
        type, operand = self.frame.result, self.operand(node.children[0])
        if type.reference:
            return self.bind(type, operand, node)
        return (
            self.read(operand, node)
            if type.name == "void" and not type.pointers
            else self.convert(type, operand, node)
        )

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
            self.flow.branch(
                circumstance(head, BOOL), lambda: [self.operand(n) for n in acts] and None, lambda: None
            )

    def _unknown_statement(self, node: Node) -> None:
        """It may also leave, in any way that it names. A macro may return."""
        words = {token.text for token in node.tokens}
        result = self.not_understood(node)
        hides = any(is_macro_name(word) or word.startswith("#") for word in words)
        for word, target in list(self.frame.targets.items()):
            if word in words or hides:
                value = result if word == "return" else None
                leave = partial(self.flow.jump, target, node, value)
                self.flow.branch(unknown(node, result, type=BOOL), leave, lambda: None)
        # It may declare a variable that hides another.
        for name in words & self.frame.names.keys():
            if (
                (place := self.frame.names[name]).__class__ is Location
                and place.const
                and _declares(node, name)
            ):
                self.frame.names[name] = constant(unknown(node))

    def _switch(self, node: Node) -> None:
        setup, subject, body = node.children
        statements = body.children if body.kind == "block" else (body,)
        starts = [k for k, statement in enumerate(statements) if statement.kind == "case"]
        if subject.kind == "declarator" or sum(n.kind == "case" for n in _own_parts(body)) != len(starts):
            self._unknown_statement(node)
            return
        self.run(setup)
        operand = self.operand(subject)
        value = constant(self.read(operand, node), operand.type) if operand.__class__ is Location else operand
        # Labels in a row make one condition.
        entries: dict[int, Expr] = {}
        default = len(statements)
        for start in starts:
            first = next((k for k in range(start, len(statements)) if k not in starts), len(statements))
            if labels := statements[start].children:
                equal = self.truth(self.operate("==", [value, self.operand(labels[0])], node), node)
                entries[first] = either(entries.get(first, FALSE), equal)
            else:
                default = first

        def from_(start: int) -> None:
            self.scoped(partial(self._sequence, [s for s in statements[start:] if s.kind != "case"]))

        def choose(rest: list[tuple[int, Expr]]) -> None:
            if rest:
                self.flow.branch(rest[0][1], partial(from_, rest[0][0]), partial(choose, rest[1:]))
            else:
                from_(default)

        self.with_target("break", partial(choose, list(entries.items())))

    def _try(self, node: Node) -> None:
        """A handler may run after any part of the block."""
        block, *handlers = node.children
        effects, stops, throws = self.unknown_effects, len(self.flow.jumps), True
        with self.flow.trial() as changed:
            with suppress(Gone):
                self.run(block)
            throws = effects != self.unknown_effects or any(j.target is STOP for j in self.flow.jumps[stops:])

        def handle() -> None:
            self.forget_cells(changed, node)
            for handler in handlers:
                self.flow.branch(unknown(handler, type=BOOL), partial(self._handler, handler), lambda: None)
            self.flow.jump(STOP, node)

        if not (throws or self.library.may_throw):
            self.run(block)
            return
        self.with_target(
            "catch", lambda: self.flow.branch(circumstance(node, BOOL), handle, partial(self.run, block))
        )

    def _handler(self, handler: Node) -> None:
        self.run(handler.children[0])
        self.flow.jump(self.frame.targets["catch"], handler)


_INERT = frozenset({"name", "number", "string", "member", "binary", "chain"})


def _own_parts(node: Node) -> Iterable[Node]:
    """The statements inside, but for those of another switch."""
    for child in node.children:
        yield child
        if child.kind != "switch":
            yield from _own_parts(child)


def _declares(node: Node, name: str) -> bool:
    texts = [token.text for token in node.tokens]
    return any(
        text == name and after in ("=", "{", "(", ";") for text, after in zip(texts, texts[1:], strict=False)
    )
