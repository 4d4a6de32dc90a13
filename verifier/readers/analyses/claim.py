"""The claim of a transfer function, as instances for the prover."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from ...ir.expr import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    apply,
    call,
    implies,
    literal,
    negation,
    nodes,
    variable,
)
from ...ir.rule import Instance, Line, Meaning, Said, Setting, structure
from ...ir.types import Type
from ..cpp.logic import both
from ..patterns.digests import CodeDigests, digest_of_text
from .domains import Abstract, whole
from .integers import AsBits, AsIntegers
from .loops import Lemma
from .tracing import Trace

_NOT_KNOWN = "not known: "
# The order in which findings are sought.
_WRONG, _FAULT, _DOUBT = range(3)


class Fact(NamedTuple):
    """That a value lies in an abstract value, wherever `when` holds."""

    # The value, as a counterexample names it.
    name: str
    value: Expr
    abstract: Abstract
    # What every abstract value that can arise is like. It is assumed of inputs, and proved of results.
    invariant: Expr = TRUE
    when: Expr = TRUE
    # The value as an expression of machine types, from which a counterexample is reproduced. That of an
    # operand is a variable.
    subject: Expr | None = None


class Question(NamedTuple):
    """One run of a transfer function, at one choice of types."""

    bindings: tuple[tuple[str, str | int], ...]
    given: tuple[Fact, ...]
    claimed: tuple[Fact, ...]
    trace: Trace = Trace()
    # That the operator is defined on the values, and all else that is known of them.
    when: tuple[Expr, ...] = ()
    # Numbers for some variables of the run, such as the width of the type. One run then serves all types.
    chosen: tuple[tuple[Expr, Expr], ...] = ()
    assumes: tuple[str, ...] = ()
    # More to say in a counterexample.
    lines: tuple[Line, ...] = ()
    # Whether to keep the machine types, which suits only code that works on bits.
    on_bits: bool = False
    # What was not understood, if the question over-approximates it. A counterexample may then be spurious.
    doubt: str = ""
    # Why it cannot pass, if some code may have done anything, and a digest of that code.
    unread: tuple[str, str] | None = None
    # False if another question about the same run asks whether it goes wrong.
    asks_faults: bool = True
    # For reproduction: the variables of the subjects that stand for literals, and the constraint in force.
    literals: tuple[str, ...] = ()
    constraint: Expr | None = None
    # If it covers only so many lanes or items, its proof is `bounded`.
    longest_list: int = 0
    analysis: str = ""
    # Whether it takes other transfer functions at their word. If all such are proved, no other is asked.
    is_sketch: bool = False


class Unknowns:
    """Puts a variable for each value that the executor did not understand, so that a question can be sent."""

    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()
        self._done: dict[Expr, Expr] = {}
        # The questions at each type share their parts. Each is kept, so that its id stays its own.
        self._tuples: dict[int, tuple[object, object]] = {}
        # What the variables stand for.
        self.found: list[Expr] = []

    def _expr(self, e: Expr) -> Expr:
        if e not in self._done:
            if e.op in ("unknown", "circumstance"):
                self._taken[text := f"`{e.value.node}`"] += 1
                self.found.append(e)
                name = _NOT_KNOWN * (e.op == "unknown") + text + "'" * (self._taken[text] - 1)
                self._done[e] = variable(name, e.type if e.type.bits else Type("i", 64))
            else:
                self._done[e] = e.with_args(tuple([self._expr(arg) for arg in e.args]))
        return self._done[e]

    def replace(self, data: object) -> object:
        if isinstance(data, Expr):
            return self._expr(data)
        if not isinstance(data, tuple):
            return data
        if id(data) not in self._tuples:
            self._tuples[id(data)] = (
                data,
                getattr(data, "_make", tuple)([self.replace(part) for part in data]),
            )
        return self._tuples[id(data)][1]


@dataclass(frozen=True)
class Transfer(Meaning):
    """The first question that --types admits must be one that can arise."""

    questions: tuple[Question, ...]
    # A digest of the questions at all types, and of any code in them that was not understood.
    code: str

    @staticmethod
    def of(questions: Sequence[Question], admitted: Iterable[bool]) -> "Transfer":
        unknowns = Unknowns()
        sendable = [cast(Question, unknowns.replace(question)) for question in questions]
        said = structure(tuple(map(_without_words, sendable)))
        code = digest_of_text(said.encode()) + CodeDigests().of(unknowns.found)
        return Transfer(tuple(q for q, admits in zip(sendable, admitted, strict=True) if admits), code)

    def key(self) -> str:
        return structure(self.questions)

    def identity(self, text: str) -> Iterable[str]:
        return [self.code]

    def instances(self) -> tuple[Instance, ...]:
        return self._instances(of_sketches=False)

    def sketch(self) -> tuple[Instance, ...]:
        # With a doubt, no time goes on making a counterexample small.
        return tuple(each._replace(doubt="it is a sketch") for each in self._instances(of_sketches=True))

    def _instances(self, of_sketches: bool) -> tuple[Instance, ...]:
        ranks: dict[Instance, int] = {}
        for number, question in enumerate(q for q in self.questions if q.is_sketch == of_sketches):
            for rank, instance in _Instances(question).ranked(must_arise=not number):
                ranks.setdefault(instance, rank)
        return tuple(sorted(ranks, key=ranks.__getitem__))


def _without_words(question: Question) -> tuple[object, ...]:
    """The text of the code is only shown, and the names in it may change."""
    faults = tuple((fault.what, fault.condition) for fault in question.trace.faults)
    lemmas = tuple(lemma.claim for lemma in question.trace.lemmas)
    facts = question.given, question.claimed, question.when, question.chosen
    return *facts, faults, lemmas, question.unread and question.unread[1]


class _Instances:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._exact = (AsBits if question.on_bits else AsIntegers)(dict(question.chosen))
        facts = [implies(f.when, both(f.invariant, f.abstract.contains(f.value))) for f in question.given]
        self._given = [self._exact(fact) for fact in (*question.when, *facts)]
        first = next(iter((*question.claimed, *question.given)), None)
        self._subject = call(first.name, self._exact(whole(first.value))) if first else literal(0)

    def ranked(self, must_arise: bool) -> Iterator[tuple[int, Instance]]:
        question, exact = self._question, self._exact
        reached: dict[tuple[str, bool], list[tuple[str, Expr]]] = {}
        passed: list[Expr] = []
        for fault in question.trace.faults:
            if (condition := exact(fault.condition)) is not FALSE:
                first = all_of([*passed, condition])
                reached.setdefault((fault.what, fault.is_doubt), []).append((fault.code, first))
                passed.append(negation(condition))
        claims = [(f, exact(implies(f.when, f.abstract.contains(f.value)))) for f in question.claimed]
        lines = [line for fact, holds in claims for line in self._told(fact, negation(holds))]
        wrong = self._instance(passed, all_of(holds for _, holds in claims), lines)
        yield _WRONG, wrong._replace(is_corner=not must_arise)
        for (what, is_doubt), places in reached.items() if question.asks_faults else ():
            lines = [Line("at", _plain(f"`{code}`"), when=first) for code, first in places]
            instance = self._instance([any_of(first for _, first in places)], FALSE, lines)
            text = f"the analysis {what}"
            yield (
                _DOUBT if is_doubt else _FAULT,
                instance._replace(fault=text, doubt=text if is_doubt else instance.doubt),
            )
        if (is_kept := exact(all_of(implies(f.when, f.invariant) for f in question.claimed))) is not TRUE:
            doubt = "its result may break an invariant that the proofs of the other operators assume"
            yield (
                _DOUBT,
                self._instance([*passed, *(h for _, h in claims)], is_kept, [])._replace(doubt=doubt),
            )
        if question.unread:
            yield _DOUBT, self._instance([], FALSE, [])._replace(doubt=question.unread[0])
        yield from ((_DOUBT, _lemma(lemma)) for lemma in question.trace.lemmas)

    def _line(self, label: str, text: str, parts: Iterable[Expr], when: Expr) -> Line:
        return Line(label, text, tuple(map(self._exact, parts)), when)

    def _told(self, fact: Fact, when: Expr) -> Iterator[Line]:
        name, (text, parts) = _plain(fact.name), fact.abstract.text()
        yield self._line("claimed", f"{name} in {text}", parts, when)
        yield self._line("but", f"{name} = {{}}", [whole(fact.value)], when)

    def _instance(self, conditions: list[Expr], holds: Expr, lines: list[Line]) -> Instance:
        question, shown = self._question, []
        for fact in question.given:
            text, parts = fact.abstract.text()
            told = f"{_plain(fact.name)} = {{}}, in {text}"
            shown.append(self._line("given", told, (whole(fact.value), *parts), self._exact(fact.when)))
        shown += [self._line(*line[:3], self._exact(line.when)) for line in question.lines]
        when = tuple(condition for condition in (*self._given, *conditions) if condition is not TRUE)
        names = (e.value for e in nodes(*when, holds) if e.op == "var")
        doubt = next((name.removeprefix(_NOT_KNOWN) for name in names if name.startswith(_NOT_KNOWN)), "")
        return Instance(
            self._subject,
            call("claim", apply("require", holds, self._subject), self._subject),
            when,
            question.bindings,
            assumes=question.assumes,
            doubt=f"cannot read {doubt.rstrip(chr(39))}" if doubt else question.doubt,
            is_corner=True,
            longest_list=question.longest_list,
            lines=(*shown, *lines) or (Line("given", "nothing"),),
            setting=self._setting,
        )

    @cached_property
    def _setting(self) -> Setting | None:
        question = self._question
        given = tuple(self._said(fact.subject, fact) for fact in question.given if fact.subject)
        claimed = tuple(self._said(fact.subject, fact) for fact in question.claimed if fact.subject)
        return (
            Setting(given, claimed, question.literals, question.constraint, question.analysis)
            if claimed
            else None
        )

    def _said(self, subject: Expr, fact: Fact) -> Said:
        parts = {name: self._exact(part) for name, part in fact.abstract.parts().items()}
        return Said(subject, self._exact(whole(fact.value)), self._exact(fact.when), **parts)


def _lemma(lemma: Lemma) -> Instance:
    return Instance(TRUE, AsIntegers({})(lemma.claim), doubt=lemma.doubt, is_corner=True)


def _plain(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
