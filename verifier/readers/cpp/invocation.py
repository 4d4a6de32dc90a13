"""Runs the function that a call has chosen, or stands for one that cannot be run."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from . import scalars, standard
from .flow import TooLong
from .library import VOID, Call, Library
from .memory import Frame, as_const
from .overloads import Candidate, Overloads
from .program import STAND_INS, Program
from .syntax import Class, Function, Node, TypeName
from .tokens import is_macro_name
from .values import (
    AUTO,
    UNDEDUCED,
    UNKNOWN,
    Closure,
    CType,
    Location,
    Pointer,
    Value,
    anywhere,
    constant,
    is_place,
    needs_a_place,
    type_argument,
    unknown,
)

MAX_CALL_DEPTH = 48

# A call that runs more statements than this counts as not understood.
MAX_STEPS_IN_CALL = 20_000
# So does a call into another source, of a function that is longer than this or calls itself.
MAX_TOKENS_ELSEWHERE = 300
# One that calls its own name may only hand on to another overload.
MAX_TOKENS_OF_A_FORWARDER = 40


class Invocation(Overloads):
    def __init__(self, program: Program, library: Library) -> None:
        super().__init__(program, library)
        # Each function that is running, with the number of open conditions at its call.
        self._running: list[tuple[Function, int]] = []
        self._too_long: set[Function] = set()
        # The functions that have run.
        self.visited: dict[Function, None] = {}

    def operand(self, node: Node) -> Value:
        raise NotImplementedError

    def run_body(self, function: Function) -> None:
        raise NotImplementedError

    def through(self, signature: CType, call: Call, run: Callable[[Call], Value]) -> Value:
        """Calls what a `std::function` holds."""
        result, *types = (type_argument(signature, k) for k in range(len(call.operands) + 1))
        operands = [
            self.convert(type, operand, call.node) if type.number and not type.reference else operand
            for type, operand in zip(types, call.operands, strict=True)
        ]
        value = run(
            replace(call, operands=operands, values=[self.read(each, call.node) for each in operands])
        )
        if result.reference or (result.name == "void" and not result.pointers):
            return value
        return self.typed(self.convert(result, value, call.node), result)

    def call_closure(self, closure: Closure, call: Call) -> Value:
        if closure.signature:
            return self.through(
                closure.signature, call, partial(self.call_closure, replace(closure, signature=None))
            )
        outer: Frame = closure.outer
        with self.inside(replace(outer, names=ChainMap(closure.names))):
            chosen = self.best([closure.function], call, None)
        if not chosen:
            return self.unknown_call(call, this=closure)
        frame = Frame(outer.program, outer.scope, closure.function, ChainMap({}, closure.names), outer.this)
        return self._invoke(frame, chosen[0], call, closure)

    def call_best(self, functions: list[Function], call: Call, this: Location | None) -> Value:
        chosen = self.best(functions, call, this) if functions else []
        return self._call_chosen(chosen, call, this) if chosen else None

    def _call_chosen(self, chosen: list[Candidate], call: Call, this: Location | None) -> Value:
        candidate, program = chosen[0], self.frame.program
        function = candidate.function
        if "static" in function.marks or program.is_namespace(function.scope):
            this = this if function.span.first.source.path == STAND_INS else None
        found = program.definition(function) if len(chosen) == 1 else None
        if not found and len(chosen) == 1 and function.span.first.source.path != STAND_INS:
            stand_ins = [each for each in program.stand_ins(function.name) if isinstance(each, Function)]
            if (result := self.call_best(stand_ins, call, this)) is not None:
                return result
        if not found:
            return self.unknown_call(call, chosen, this)
        definition, program = found
        names = dict(candidate.names)
        # The definition of a method lists the parameters of its class too, and may call them otherwise.
        owner = this.type.definition if this else None
        declared = [*(owner.template or () if isinstance(owner, Class) else ()), *(function.template or ())]
        if definition is not function:
            for own, defined in zip(declared[::-1], (definition.template or ())[::-1], strict=False):
                names[defined] = candidate.names.get(own, UNDEDUCED)
        if this and isinstance(owner, Class) and definition.scope[-1:] != owner.path[-1:]:
            base = (
                program.class_named(TypeName(definition.scope[-1:]), owner.path) if definition.scope else None
            )
            this = replace(this, type=CType(base.name, None, base)) if base and not base.template else this
        if not (
            program is self.frame.program or self.library.follows_long_functions or _is_small(definition)
        ):
            self._too_long.add(definition)

        def run(given: Call) -> Value:
            frame = Frame(program, definition.scope, definition, ChainMap(dict(names)), this)
            return self._invoke(frame, candidate, given, this)

        return self.library.called(definition, call, self.library.calling(definition, call, this, run))

    def _invoke(self, frame: Frame, candidate: Candidate, call: Call, this: Value) -> Value:
        function, flow = frame.function, self.flow
        assert function
        open_conditions = len(flow.guards) + len(flow.jumps)
        # Recursion is followed only while no condition is open.
        depth = sum(f is function and size != open_conditions for f, size in self._running)
        recurs = depth > self.library.recursions
        is_readable = len(candidate.types) == len(function.parameters) and function not in self._too_long
        if flow.probing:
            # The declared type says all that is needed of a number.
            is_number = function.result is not None and scalars.named_type(function.result.name) is not None
            is_readable = is_readable and not is_number and all(f is not function for f, _ in self._running)
        if is_readable and not (recurs or len(self._running) >= MAX_CALL_DEPTH):
            restore, limit = flow.snapshot(), flow.step_limit
            flow.step_limit = min(limit, flow.steps + MAX_STEPS_IN_CALL)
            self._running.append((function, open_conditions))
            try:
                return self._run(frame, candidate, call)
            except TooLong:
                if flow.step_limit == limit:
                    raise
                self._too_long.add(function)
                restore()
            finally:
                self._running.pop()
                flow.step_limit = limit
        return self.unknown_call(call, [candidate._replace(function=function)], this, frame)

    def _run(self, frame: Frame, candidate: Candidate, call: Call) -> Value:
        function, flow = frame.function, self.flow
        assert function
        frame.call = call.node
        defaults = candidate.function.parameters[len(call.operands) :]
        with self.inside(replace(frame, names=frame.names.new_child())):
            operands = [*call.operands, *(self.operand(parameter.children[0]) for parameter in defaults)]
        try:
            with self.inside(frame):
                self.enter(candidate.types, operands, call.node)
                end = frame.targets["return"]
                result = flow.until(end, lambda: self._to_end(function, call))
        finally:
            for cell in frame.cells:
                self.escaped.pop(cell, None)
        if result.__class__ is Location and result.cell in frame.cells:
            result = constant(self.read(result), result.type)
        for cell in frame.cells:
            flow.store.pop(cell, None)
        if result is None:
            is_void = frame.result.name in ("void", "auto") and not frame.result.pointers
            return VOID if is_void else self._unknown_result(frame.result, call)
        return self.typed(result, frame.result)

    def _to_end(self, function: Function, call: Call) -> Value:
        """A path that meets no `return` must not take the value of one that does."""
        self.run_body(function)
        type = self.frame.result
        return (
            None if type.name in ("void", "auto") and not type.pointers else self._unknown_result(type, call)
        )

    def enter(self, types: list[CType], operands: list[Value], node: Node) -> None:
        """Starts the function of the current frame."""
        frame = self.frame
        function = frame.function
        assert function
        self.visited[function] = None
        frame.program.used.add(function.span)
        frame.result = self.resolve(function.result) if function.result else VOID
        frame.targets["return"] = self.flow.target()
        for parameter, type, operand in zip(function.parameters, types, operands, strict=True):
            self.initialise(parameter, type, operand, node)
        definition = frame.this.type.definition if frame.this else None
        if (
            frame.this
            and function.result is None
            and isinstance(definition, Class)
            and function.name[0] != "~"
        ):
            given = {declarator.text: declarator for declarator in function.initialisers}
            if function.name in given:
                self.write(frame.this, self.initial_value(frame.this.type, given[function.name]), node)
            else:
                self.initialise_members(frame.this, definition, given, node)

    def initialise(self, declarator: Node, type: CType, operand: Value, node: Node) -> Value:
        """Declares a variable that is a copy of the operand or refers to it, and gives what it holds."""
        type = self.deduced(type, operand)
        value = (self.bind if type.reference else self.convert)(type, operand, node)
        self.declare(declarator.text, type, value, declarator)
        return value

    def declare(self, name: str, type: CType, value: Value, node: Node) -> None:
        """For a reference, the value is the place that it refers to."""
        if type.reference:
            self.frame.names[name] = value
            return
        if value is None and (type.number or type.pointers):
            value = unknown(node, type=type.number or UNKNOWN)
        place = self.new_cell(name, type.bare, value, type.const and not type.pointers)
        self.frame.names[name] = place
        if value is not None:
            self.flow.store[place.cell] = self.library.stored(place, value, node)

    @staticmethod
    def typed(value: Value, type: CType) -> Value:
        """A number cannot say that it is an enumerator, but its place can."""
        return constant(value, type.bare) if needs_a_place(type) and not is_place(value) else value

    def unknown_call(
        self,
        call: Call,
        candidates: list[Candidate] | None = None,
        this: Value = None,
        frame: Frame | None = None,
    ) -> Value:
        """It may write to whatever its possible declarations let it."""
        candidates = candidates or []
        reached = [*call.operands, this]
        if not candidates and call.owner is None and is_macro_name(call.name):
            # A macro may name any variable.
            reached[:0] = filter(is_place, self.frame.names.values())
        if candidates and all(len(c.types) >= len(call.operands) for c in candidates):
            for position, operand in enumerate(call.operands):
                types = [candidate.types[position] for candidate in candidates]
                value = self.decayed(operand, call.values[position])
                if all(map(_cannot_write, types)):
                    reached[position] = value if value is not call.values[position] else as_const(operand)
                if isinstance(value, Pointer) and all(type.const and type.pointers == 1 for type in types):
                    reached[position] = as_const(value.target)
            if all("const" in candidate.function.marks for candidate in candidates):
                reached[-1] = as_const(this)
        elif standard.only_looks(call):
            return unknown(call.node, call.owner, *call.values)
        elif standard.copies_arguments(call):
            reached[:-1] = map(as_const, call.operands)
        unread = tuple(candidate.function.span for candidate in candidates)
        if not self.flow.probing:
            self.forget_reachable(reached, call.node, unread)
        result = AUTO
        if len(candidates) == 1 and (function := candidates[0].function).result:
            names = ChainMap(candidates[0].names)
            with self.inside(frame or Frame(self.frame.program, function.scope, names=names)):
                result = self.resolve(function.result)
        return self._unknown_result(result, call, unread)

    def _unknown_result(self, type: CType, call: Call, unread: tuple[Node, ...] = ()) -> Value:
        if type.reference and not type.const:
            return anywhere()
        sources = (call.owner, *call.values)
        return self.typed(unknown(call.node, *sources, type=type.number or UNKNOWN, unread=unread), type)


def _cannot_write(parameter: CType) -> bool:
    """Whether the variable that is passed is safe, if not what it points to."""
    return not parameter.reference or (parameter.const and not parameter.pointers)


def _is_small(function: Function) -> bool:
    texts = [token.text for token in function.span.tokens]
    calls = [k for k, text in enumerate(texts) if text == function.name and texts[k - 1] not in (".", "->")]
    return len(texts) <= (MAX_TOKENS_ELSEWHERE if len(calls) <= 1 else MAX_TOKENS_OF_A_FORWARDER)
