"""Makes the cases of rules from the ways out of a function, in the order in which it takes them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.expr import Expr, any_of, negation, nodes
from ...ir.rule import Kind, Unsupported
from ..cpp.flow import FAULT, NULL_POINTER, STOP, Jump
from ..cpp.logic import Known, is_choice
from ..cpp.syntax import Node
from . import terms, trees
from .case import RuleCase
from .digests import CodeDigests
from .exits import EarlyExit, Excluded, Exits, MatchedNode, earlier_rules
from .sites import RuleSite, unreadable
from .splitting import Path, Requirement, Splitter
from .terms import ROOT, VARIABLES, Term, make, opaque
from .translation import Translator
from .trees import COMMUTATIVE, Contents, Holds, MatchAttempt, bare

# Of one `return` that is written by hand.
MAX_CODE_CASES = 400
# That a deeper test of an analysis failed is not worth its cost to the prover.
_MAX_CONTEXT_DEPTH = 10
_UNBOUND = "which the left side does not bind"
_UNUSABLE = opaque("")


class WayOut(NamedTuple):
    """The code replaces `current` by `result`, or leaves in another way if there is none."""

    jump: Jump
    current: Expr
    result: Expr | None
    # The `return` or the assignment that it is told of.
    statement: Node
    # False for an assignment, after which the function goes on.
    leaves: bool = True
    # The built-in definitions that ran, each with its answer if it is a test.
    assumes: tuple[tuple[str, Expr | None], ...] = ()


@dataclass
class _Found:
    """A case that may arise under several decisions. It keeps what they have in common."""

    case: RuleCase
    decisions: list[tuple[Expr, Term]]
    excluded: list[Excluded]


@dataclass
class Results:
    """`given` makes some values stand for plain variables."""

    contents: Contents
    fixed: dict[Expr, Term]
    sees_through_broadcasts: bool
    given: Mapping[Expr, Expr]
    root: Expr
    # False if only the exits are wanted.
    makes_cases: bool = True
    found: list[tuple[RuleSite, RuleCase]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.exits = Exits((), self.sees_through_broadcasts)
        self._waiting: list[EarlyExit] = []
        self._begin_way(0)
        self.splitter = Splitter(self.contents, self.sees_through_broadcasts)
        self._digests = CodeDigests()
        self._gives_up: set[Jump] = set()
        # The helpers whose own records a site's cases take for granted.
        self.rests_on: dict[RuleSite, set[object]] = {}

    def add(self, outcome: WayOut) -> None:
        """What looks behind a value that is `given` is judged again, on the node as it first was."""
        start = len(self.found)
        self._add(outcome, self.given, None)
        kept = {value: name for value, name in self.given.items() if value.type is not trees.TREE}
        again = {site for site, case in self.found[start:] if _looks_behind(case)}
        if again and len(kept) < len(self.given):
            self.found[start:] = [each for each in self.found[start:] if each[0] not in again]
            self._add(outcome._replace(current=self.root), kept, again)

    def _add(self, outcome: WayOut, given: Mapping[Expr, Expr], only: set[RuleSite] | None) -> None:
        jump = outcome.jump
        if jump.target is STOP and self._holds(jump.guards) & (Holds.UNKNOWN | Holds.RULE):
            return
        if jump.target is FAULT and not self._can_show(jump):
            return
        if outcome.result is self.root and self._holds(jump.guards) & Holds.UNKNOWN:
            self._gives_up.add(jump)
            return
        if (
            outcome.result
            and (unread := _unknown_in(outcome.result))
            and not self._holds(jump.guards) & Holds.RULE
        ):
            code = self._digests.of([*jump.guards, outcome.result])
            self.splitter.tried.update(e.value for e in nodes(*jump.guards) if e.op == "match")
            self.found.append((_site(outcome, ()), unreadable(f"cannot read `{unread.value.node}`", code)))
            return
        found: dict[tuple[RuleSite, object], _Found] = {}
        earlier, doubted = self._requirements(outcome)
        values = [outcome.current, *([outcome.result] if outcome.result else [])]
        is_identity, count = only is None, 0
        try:
            paths = self.splitter.cases(jump.guards, values, earlier, given)
            for path in paths:
                if path.way != self._way:
                    self._begin_way(path.way)
                last = _site(outcome, path.matched)
                if only is not None and last not in only:
                    continue
                is_identity &= self._add_path(outcome, path, doubted, last, found)
                if last.kind is Kind.CODE and (count := count + 1) > MAX_CODE_CASES:
                    found = {key: each for key, each in found.items() if key[0] != last}
                    raise Unsupported(f"it has more than the limit of {MAX_CODE_CASES} cases")
        except Unsupported as error:
            if jump.target is STOP:
                return
            case = unreadable(str(error), self._digests.of([*jump.guards, *values]))
            self.found += [(site, case) for site in self._sites_in(outcome)]
            is_identity = False
        finally:
            self._begin_way(0)
        if is_identity and outcome.result:
            self._gives_up.add(jump)
        self.found += [(site, self._finished(each)) for (site, _), each in found.items()]

    def _begin_way(self, way: int) -> None:
        """Control leaves whichever value is chosen, but one choice says nothing of the others beside it."""
        for exit in self._waiting:
            self.exits.add(exit)
        self._way, self._waiting, self._choices = way, [], Exits((), self.sees_through_broadcasts)

    def _can_show(self, fault: Jump) -> bool:
        """Whether the condition of the fault is modelled. Which class a leaf is of is only a flag."""
        vague = Holds.UNKNOWN | (Holds.CIRCUMSTANCE if fault.value == NULL_POINTER else 0)
        return not (self._holds(fault.guards[-1:]) & vague or _needs_no_lanes(fault))

    def _sites_in(self, outcome: WayOut) -> list[RuleSite]:
        atoms = [e for e in nodes(*outcome.jump.guards) if e.op == "match" and e.value and e.value.rule]
        return [_site(outcome, [atom]) for atom in atoms] or [_site(outcome, ())]

    def _holds(self, conditions: Sequence[Expr]) -> int:
        found = 0
        for condition in conditions:
            found |= self.contents.of(condition)
        return found

    def _is_flag(self, decision: Expr) -> bool:
        """Whether the same case may well arise when it goes the other way."""
        holds = self.contents.of(decision)
        return bool(holds & (Holds.CIRCUMSTANCE | Holds.UNKNOWN)) and not holds & (
            Holds.MATCH | Holds.ANALYSIS
        )

    def _requirements(self, outcome: WayOut) -> tuple[list[Requirement], list[Expr]]:
        """What the earlier exits show, and the conditions of those that give up and are not understood."""
        guards, found, doubted = outcome.jump.guards, [], list[Expr]()
        in_table = self._holds(guards) & Holds.RULE and outcome.jump.target is not FAULT
        for jump in outcome.jump.earlier:
            shared = next(
                (k for k, (a, b) in enumerate(zip(jump.guards, guards, strict=False)) if a is not b), None
            )
            if shared is not None and negation(guards[shared]) is jump.guards[shared]:
                continue
            own = jump.guards[min(len(guards), len(jump.guards)) if shared is None else shared :]
            holds, gives_up = self._holds(own), jump in self._gives_up
            if not own or (jump.target is FAULT and not holds & Holds.MATCH):
                continue
            if gives_up and holds & Holds.UNKNOWN:
                doubted += own
            if holds & Holds.MATCH:
                if self.splitter.needs_match(own[-1], False) and (
                    gives_up or jump.target in (STOP, FAULT) or not (in_table or self._is_idle(own))
                ):
                    found.append(Requirement(own, True))
            elif holds & Holds.NODE and not holds & Holds.UNKNOWN:
                is_stated = jump.target is STOP or bool(gives_up and holds & Holds.ANALYSIS)
                is_simple = not holds & Holds.ANALYSIS or (
                    not in_table and own[-1].depth <= _MAX_CONTEXT_DEPTH
                )
                if is_stated or is_simple:
                    found.append(Requirement(own, is_stated))
        return found, doubted

    def _is_idle(self, conditions: Sequence[Expr]) -> bool:
        """Whether an exit only multiplies the cases: it is not understood, or only takes broadcasts."""
        if self._holds(conditions[-1:]) & Holds.UNKNOWN:
            return True
        patterns = {e.args[1].op for e in nodes(conditions[-1]) if e.op == "match"}
        return self.sees_through_broadcasts and patterns == {"broadcast"}

    def _add_path(
        self,
        outcome: WayOut,
        path: Path,
        doubted: list[Expr],
        site: RuleSite,
        found: dict[tuple[RuleSite, object], _Found],
    ) -> bool:
        """Returns whether the result is the node as it was."""
        if site.kind is Kind.CODE:
            self.splitter.rule_out_other_forms()
        bindings = dict(path.bindings)
        translator = Translator(path.known, bindings, self.contents, self.fixed, self.sees_through_broadcasts)
        lhs, subject = _left_side(outcome.current, path, bindings, translator)
        jump, result = outcome.jump, outcome.result and translator.settled(outcome.result)
        is_identity = result is not None and (
            result is self.root or _is_same(translator.bounded(result), lhs)
        )
        if is_identity and site.kind is Kind.TABLE:
            own = _rule_of(path.matched).result
            is_identity = own is not None and not _is_same(translator.bounded(own), lhs)
        translator.places = translator.typed_as
        translator.forget()
        translator.decided.clear()
        flags = [e for e in path.decisions if self._is_flag(e)]
        stated = [e for e in (*path.guards, *path.equal, *path.decisions) if e not in flags]
        if site.kind is Kind.CODE:
            stated = [_what_is_left(e, path.known) for e in stated]
        guards = _conditions(stated, translator)
        in_guards = set(translator.unknowns)
        decisions = _conditions(flags, translator)
        in_decisions = translator.unknowns.keys() - in_guards
        is_wanted = self.makes_cases and not is_identity and jump.target is not STOP
        above = (self.exits, self._choices) if is_wanted else ()
        excluded = [fact for exits in above for fact in earlier_rules(exits, subject, lhs, path.known)]
        if outcome.leaves and jump.target is not FAULT and (site.kind is Kind.TABLE or not in_guards):
            self._note_exit(jump, path, lhs, subject, [*guards, *decisions], translator)
        if not is_wanted:
            return is_identity
        settled = [e for e in path.missed if site.kind is Kind.CODE and _is_settled(e, path.known)]
        context = _conditions([*path.context, *settled], translator)
        rhs = translator.bounded(result) if result else lhs
        kept, doubt = _understood(
            [*(term for _, term in guards), *(make("as", terms.TRUE, term) for _, term in context)], lhs
        )
        if doubted and not doubt:
            doubt = _understood([term for _, term in _conditions(doubted, translator)], lhs)[1]
        if lhs.op == "var" and not doubt and self.root.op == "var" and isinstance(self.root.value.owner, str):
            doubt = f"it does not know what a {self.root.value.owner} node means"
        unknowns = [e for e in translator.unknowns if e not in in_decisions]
        fault = f"the compiler {jump.value}, in `{jump.node}`" if jump.target is FAULT else ""
        assumes = [
            text for text, answer in outcome.assumes if not answer or path.known.truth(answer, 0) is not None
        ]
        case = RuleCase(
            lhs,
            rhs,
            kept,
            (),
            doubt,
            self._digests.of(unknowns) if unknowns else "",
            fault,
            tuple(dict.fromkeys(assumes)),
        )
        case = _with_any_reduction(case)
        self.found += [(site, each) for each in translator.helpers if isinstance(each, RuleCase)]
        if translator.helpers:
            self.rests_on.setdefault(site, set()).update(translator.helpers)
        if known := found.get((site, case)):
            known.decisions = [each for each in known.decisions if each in decisions]
            known.excluded = [each for each in known.excluded if each in excluded]
        else:
            found[site, case] = _Found(case, decisions, excluded)
        return False

    def _finished(self, found: _Found) -> RuleCase:
        case = found.case._replace(excluded=tuple(dict.fromkeys(found.excluded)))
        if not found.decisions:
            return case
        kept, doubt = _understood([term for _, term in found.decisions], case.lhs)
        code = case.code + (self._digests.of(e for e, _ in found.decisions) if doubt else "")
        return case._replace(guards=(*case.guards, *kept), doubt=case.doubt or doubt, code=code)

    def _note_exit(
        self,
        jump: Jump,
        path: Path,
        lhs: Term,
        subject: MatchedNode,
        conditions: list[tuple[Expr, Term]],
        translator: Translator,
    ) -> None:
        # An earlier alternative leaves too, unless what comes after it turns on which one matched.
        decided = {*translator.decided, *map(negation, translator.decided)}
        needed = [negation(e) for e in path.alternatives if e in decided]
        needed += [e for e in path.missed if not _is_taken_earlier(e, jump)]
        idle = {e for e, matches in path.afterthoughts if matches == len(path.matched)} - decided
        meant = [(e, terms.as_meant(term)) for e, term in conditions]
        unusable = [(e, _UNUSABLE) for e in needed]
        exit = EarlyExit((*meant, *unusable), lhs if path.matched else None, subject)
        self._choices.add(exit)
        self._waiting.append(exit._replace(conditions=(*(p for p in meant if p[0] not in idle), *unusable)))


def _needs_no_lanes(fault: Jump) -> bool:
    """Whether it takes a lane count of zero or less, which no type has."""
    known = Known()
    for e in nodes(*fault.guards[-1:]):
        if (
            e.op in ("eq", "ne")
            and e.args[0].op == "lanes"
            and e.args[1].op == "lit"
            and e.args[1].value <= 0
        ):
            known.learn(e, e.op == "ne")
    return any(known.truth(guard) is False for guard in fault.guards[-1:])


def _unknown_in(e: Expr) -> Expr | None:
    """A part that is not understood, and that the value has on every path."""
    if e.op == "unknown":
        return e
    if is_choice(e):
        return _unknown_in(e.args[1]) and _unknown_in(e.args[2])
    return (
        next(filter(None, map(_unknown_in, e.args)), None)
        if e.depth < _MAX_CONTEXT_DEPTH or e.type is trees.TREE
        else None
    )


def _what_is_left(condition: Expr, known: Known) -> Expr:
    """Without the alternatives that failed. That an analysis failed cannot be said in a term."""
    if condition.op != "or":
        return condition
    left = [_what_is_left(part, known) for part in condition.args if known.truth(part) is not False]
    return any_of(left) if left else condition


def _is_settled(missed: Expr, known: Known) -> bool:
    """Whether later tests have shown the forms that it asks about, so that the rest of it is what failed."""
    truths = [known.truth(e) for e in nodes(missed) if e.op in ("match", "is constant")]
    return True in truths and None not in truths


def _is_taken_earlier(missed: Expr, jump: Jump) -> bool:
    """Whether the other arm of the branch on this condition always leaves."""
    if missed not in jump.guards:
        return False
    other_arm = (*jump.guards[: jump.guards.index(missed)], negation(missed))
    return any(earlier.guards == other_arm and earlier.target is jump.target for earlier in jump.earlier)


def _rule_of(matched: Sequence[Expr]) -> MatchAttempt:
    return next(a for atom in reversed(matched) if isinstance(a := atom.value, MatchAttempt) and a.rule)


def _site(outcome: WayOut, matched: Sequence[Expr]) -> RuleSite:
    attempts = [atom.value for atom in matched if atom.op == "match" and atom.value]
    if rule := next((attempt for attempt in reversed(attempts) if attempt.rule), None):
        return RuleSite.of_rule(rule)
    first, end = outcome.statement.first, outcome.statement.last.end
    above = [a.node.first.offset for a in attempts if a.node.first.source is first.source]
    return RuleSite(first.source, first.offset, max(first.end, end), 0, Kind.CODE, min(above, default=None))


def _left_side(
    current: Expr, path: Path, bindings: dict[Expr, Expr], translator: Translator
) -> tuple[Term, MatchedNode]:
    """A match of a simplified operand gives the form of a value that equals the operand."""
    current = translator.settled(current)
    while current.op in ("loosely", "built") and current not in bindings:
        current = translator.settled(current.args[0])
    for atom in path.matched[:1]:
        tried = translator.settled(atom.args[0])
        if tried.op == current.op and current.op in COMMUTATIVE:
            operands = tuple(map(translator.settled, tried.args))
            if list(map(bare, operands)) == list(map(bare, reversed(current.args))):
                current = current.with_args(operands)
    seen_as: dict[Expr, Expr] = {}
    for value in [e for e in bindings if e.op == "simplified"]:
        if (base := translator.settled(bare(value))).op == "var" and base not in bindings:
            bindings[base] = seen_as[base] = value
    is_whole = current in bindings or current.op in (*VARIABLES, "simplified")
    operands = (
        (current,) if is_whole else tuple(translator.settled(e) for e in current.args if e.type is trees.TREE)
    )
    forms = []
    for position, operand in enumerate(operands):
        form = operand if operand in path.bindings else seen_as.get(bare(operand))
        forms.append(form)
        place = ROOT if is_whole else Term("operand", number=position)
        translator.typed_as.update(dict.fromkeys(filter(None, (operand, bare(operand), form)), place))
    translator.typed_as[current] = ROOT
    # The form of a part that was simplified again is not that of the node.
    is_exact = all(form in forms for form in seen_as.values())
    subject = MatchedNode(current.op if is_exact else "", tuple(map(bare, operands)), tuple(forms))
    return translator.bounded(current), subject


def _with_any_reduction(case: RuleCase) -> RuleCase:
    """An operand that is only known to be some reduction, and is not taken apart, may be any value."""
    used = terms.variables(make("and", case.rhs, *case.guards))
    vague = [
        part
        for part in case.lhs.args
        if part.op == "reduce" and part.args[0].op == "opaque" and set(terms.variables(part)).isdisjoint(used)
    ]
    names = {part: Term("var", name=f"reduction {number}") for number, part in enumerate(vague, 1)}
    return case._replace(lhs=terms.replaced(case.lhs, names)) if names else case


def _looks_behind(case: RuleCase) -> bool:
    """Whether it mentions a variable that its left side lacks."""
    return _UNBOUND in case.doubt or not set(terms.variables(case.rhs)) <= set(terms.variables(case.lhs))


def _is_same(result: Term, lhs: Term) -> bool:
    return result == lhs or (lhs.op in COMMUTATIVE and result == lhs.with_args(lhs.args[::-1]))


def _conditions(conditions: Sequence[Expr], translator: Translator) -> list[tuple[Expr, Term]]:
    found = []
    for condition in conditions:
        term = translator.bounded(condition)
        if term.op == "predicate":
            found += [(condition, make("predicate", part)) for part in terms.conjuncts(term.args[0])]
        else:
            found.append((condition, term))
    return found


def _understood(guards: list[Term], lhs: Term) -> tuple[tuple[Term, ...], str]:
    """The guards that can be used, and why any other cannot."""
    bound, kept, doubt = set(terms.variables(lhs)), [], ""
    for guard in guards:
        unread = next(_unread_parts(guard, bound), "")
        kept += [] if unread else [guard]
        doubt = doubt or unread
    return tuple(dict.fromkeys(kept)), doubt


def _unread_parts(term: Term, bound: set[Term]) -> Iterator[str]:
    for part in terms.subterms(term):
        if part.op == "opaque":
            yield f"cannot read `{part.name}`"
        elif part.op in VARIABLES and part not in bound:
            yield f"cannot read `{part.name}, {_UNBOUND}`"
