"""Follows the statements of a C++ function, keeping what is known on the way to each of them."""

from collections.abc import Sequence

from verifier.frontends.cpp.syntax import Node, last_part
from verifier.frontends.patterns import terms
from verifier.frontends.patterns.exits import Exit, both, ways
from verifier.frontends.patterns.terms import MAYBE, VARIABLES, Term
from verifier.frontends.patterns.values import Values, base_name, changed


class Execution(Values):
    rules_met = 0

    def returns(self, node: Node) -> None:
        """Called at each `return` of a value."""
        self.value(node.children[0])

    def asserts(self, name: str, node: Node) -> Term | None:
        """What is true after this call, if it is an assertion."""
        return None

    def condition(self, node: Node, then: Node) -> Term:
        return self.truth(self.value(node))

    def run(self, statement: Node) -> bool:
        """Whether control never reaches the next statement."""
        kind, children = statement.kind, statement.children
        if kind == "block":
            return self._scope(children)
        if kind == "if":
            return self._scope([children[0], statement._replace(kind="branches")], flatten=True)
        if kind == "branches":
            return self._branches(*children[1:])
        if kind == "declaration":
            self.declare(statement)
        elif kind == "expression":
            self._effect(children[0])
        elif kind == "switch":
            self._switch(*children)
        elif kind in ("loop", "opaque"):
            self._uncertain(statement, children[1:], self.opaque(children[0] if children else statement))
        elif kind == "return":
            if children:
                self.returns(statement)
            self.exits.extend([Exit()])
        return kind == "return"

    def _scope(self, statements: Sequence[Node], flatten: bool = False) -> bool:
        if flatten:
            statements = [n for n in statements[0].walk() if n.kind in ("declaration", "expression")] + [
                statements[1]
            ]
        hidden: dict[str, Term | None] = {}
        ended = False
        for position, statement in enumerate(statements):
            if statement.kind == "declaration":
                for declarator in statement.children:
                    for name in declarator.text.split(","):
                        hidden.setdefault(name, self.names.get(name))
            ended = self.run(statement) or ended
            if _may_break(statement):
                # What follows may be skipped, so its returns show nothing afterwards.
                self._uncertain(statement, statements[position + 1 :], MAYBE)
                break
        for name, value in hidden.items():
            self.names.pop(name, None)
            self.names.update({name: value} if value else {})
        return ended

    def _uncertain(self, statement: Node, body: Sequence[Node], guard: Term) -> None:
        """Runs code that may run any number of times."""
        touched = [name for node in (statement, *body) for name in changed(node)]
        touched = [name for name in touched if self.names.get(name, MAYBE)[0] not in VARIABLES]
        if statement.kind in ("loop", "opaque"):
            self.forget(statement, touched)
        with self.branch():
            self.guards.append(guard)
            self._scope(body)
        self.forget(statement, touched)

    def _branches(self, test: Node, then: Node, otherwise: Node) -> bool:
        condition = self.condition(test, then)
        taken, before = ways(condition), dict(self.names)
        met = self.rules_met
        then_ends, then_exits = self._arm(then, [condition], [])
        gives_up = self.rules_met == met
        after_then, self.names = self.names, before
        else_ends, else_exits = False, list[Exit]()
        if otherwise.children or otherwise.kind != "block":
            # The else of a test that is not understood is as good as no else, if the first arm returns.
            loose = terms.contains(condition, "match") or (then_ends and terms.contains(condition, "opaque"))
            else_ends, else_exits = self._arm(
                otherwise, [] if loose else [("not", condition)], taken if loose else []
            )
        if then_ends:
            # Either way control has left, so the first arm's condition no longer matters.
            self.exits.extend([*taken, *else_exits])
            if gives_up and _is_requirement(condition):
                self.guards.append(condition[1] if condition[0] == "not" else ("not", condition))
        else:
            self.exits.extend(both(taken, then_exits) + both(ways(("not", condition)), else_exits))
            for name, value in after_then.items():
                if name in self.names and value != self.names[name]:
                    self.assign(
                        name, value if else_ends else ("select", condition, value, self.names[name]), test
                    )
        return then_ends and else_ends

    def _arm(self, statement: Node, guards: list[Term], missed: list[Exit]) -> tuple[bool, list[Exit]]:
        with self.branch():
            self.guards += guards
            self.exits.extend(missed)
            start, guarded = len(self.exits.stack), len(self.guards)
            if self._scope([statement]):
                return True, [Exit()]
            matches = [guard for guard in self.guards[guarded:] if terms.contains(guard, "match")]
            return False, both(ways(("and", *matches)), self.exits.cut(start))

    def _switch(self, test: Node, body: Node) -> None:
        value, statements = self.value(test), body.children
        labels = {
            k: self.binary("eq", value, self.value(s.children[0]))
            for k, s in enumerate(statements)
            if s.kind == "case" and s.children
        }
        starts = [k for k, statement in enumerate(statements) if statement.kind == "case"]
        entered: list[Term] = []
        for start, stop in zip(starts, [*starts[1:], len(statements)], strict=False):
            entered.append(labels.get(start) or ("not", ("or", terms.FALSE, *labels.values())))
            group = statements[start + 1 : stop]
            self._uncertain(body._replace(children=tuple(group)), group, ("or", *entered))
            if group and _jumps(group[-1]):
                entered = []

    def _effect(self, node: Node) -> None:
        # An assertion or a log line may be followed by `<< message`.
        while node.kind == "binary" and node.text == "<<":
            node = node.children[0]
        if node.kind != "call":
            self.value(node)
            return
        callee, *arguments = node.children
        if fact := self.asserts(callee.text, node):
            self.guards += [] if terms.contains(fact, "opaque") else [fact]
        elif last_part(callee.text) == "swap" and [a.kind for a in arguments] == ["name", "name"]:
            first, second = self.arguments(node)
            self.names.update({arguments[0].text: second, arguments[1].text: first})
        elif self.value(node)[0] == "opaque":
            # The call is made for its effect, which may be on its object or on any argument.
            touched = [
                base_name(callee),
                *(argument.text for argument in arguments if argument.kind == "name"),
            ]
            self.forget(node, touched)


def _is_requirement(condition: Term) -> bool:
    """Whether `if (condition) return` asks for a match or a proof, as in `if (!CanProve(p)) return ret`."""
    ops = {part[0] for part in terms.subterms(condition)}
    return "opaque" not in ops and (
        condition[0] == "not" if "match" in ops else bool(ops & {"proves", "analysis"})
    )


def _may_break(statement: Node) -> bool:
    if statement.kind in ("block", "if", "branches"):
        return any(map(_may_break, statement.children))
    return statement.kind == "break" or (statement.kind == "opaque" and "goto" in statement.text.split())


def _jumps(statement: Node) -> bool:
    if statement.kind == "block" and statement.children:
        return _jumps(statement.children[-1])
    return statement.kind in ("break", "return")
