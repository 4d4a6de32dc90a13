"""The questions about what a visitor of the simplifier leaves in its `info`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product

from ....ir.expr import FALSE, TRUE, Expr, all_of, apply, literal, negation, nodes, variable
from ....ir.printer import BINARY_LEVELS, UNARY
from ....ir.rule import Line
from ....ir.types import BOOL, Type
from ....readers.analyses.claim import Fact, Question
from ....readers.analyses.domains import Bounds
from ....readers.analyses.integers import AsIntegers
from ....readers.analyses.tracing import Trace
from ....readers.cpp.flow import STOP, Gone
from ....readers.cpp.logic import both, choose
from ....readers.cpp.program import Program
from ....readers.cpp.results import first_unknown
from ....readers.cpp.scalars import I32, I64
from ....readers.cpp.syntax import Function, TypeName, Variable
from ....readers.cpp.values import Cell, Choice, Location, Pointer, Value, constant
from ....readers.patterns.digests import digest_of_code
from .domains import Alignment, Holds, Part, parts_of
from .library import Summaries
from .nodes import (
    CALLS,
    OPERATORS,
    REDUCED_LANES,
    REDUCTIONS,
    Operand,
    Shape,
    T,
    U,
    call_of,
    reduction,
    shape_of,
)
from .operators import needs_divisors, spelled
from .promises import Promises, promised
from .questions import Asked, remarks_on, with_faults_apart, with_forms_free
from .types import INTEGERS, OpenType
from .visiting import ABOUT_FORM, Visiting, VisitorExecutor

_SYMBOLS = {op: symbol for level in (*BINARY_LEVELS, UNARY) for symbol, op in level.items()}
_IS_ASKED = variable("info is asked for", BOOL)
_DOMAINS = {"bounds": Bounds, "alignment": Alignment}
_ZERO = literal(0, I64)
_NOTHING: dict[object, tuple[Expr, ...]] = {
    Bounds: (_ZERO, _ZERO, FALSE, FALSE),
    Alignment: (literal(1, I64), _ZERO),
}
_ASSUMES = (
    "results: the expression that it returns equals the node, which other records prove",
    "infos: one that is given to a visit holds nothing false yet",
    "integers: what is told of floats is not checked",
)
_INDICES = tuple(type for type in INTEGERS if type.is_wide_signed)
_OF_INDICES = ("indices: `modulus_remainder` is asked only of signed values of 32 and 64 bits",)
_NO_OVERFLOW = "no overflow: Halide takes signed values of 32 and 64 bits to fit their type"


def has_info(function: Function) -> bool:
    kinds = [(p.type.name, p.type.pointers) for p in function.parameters if p.type]
    return function.name == "visit" and kinds[1:] == [("ExprInfo", 1)] and kinds[0][1] == 1


def keeps_result(program: Program, function: Function) -> bool:
    """Whether it is a visitor that leaves an alignment in a member of its class."""
    if function.name != "visit" or len(function.parameters) != 1 or not function.is_defined:
        return False
    members = [each for each in program.named("result") if isinstance(each, Variable)]
    types = [each.declarator.type for each in members if each.scope[-1:] == function.scope[-1:]]
    is_kept = any(type and type.name == "ModulusRemainder" for type in types)
    only_stops = [statement.first.text for statement in function.body.children] == ["internal_error"]
    return is_kept and not only_stops


def _kind(function: Function) -> str:
    type = function.parameters[0].type
    return type.name if type else ""


def _spelled(op: str) -> str:
    return spelled(op) if op.startswith("total") else _SYMBOLS.get(op, op)


def operator_of(function: Function) -> str | None:
    return _spelled(OPERATORS[_kind(function)]) if _kind(function) in OPERATORS else None


@dataclass
class _Run:
    library: Visiting
    # What its info holds in the end, and that it has returned an expression of the node's value.
    parts: list[Part] = field(default_factory=list)
    is_right: Expr = FALSE
    trace: Trace = field(default_factory=Trace)
    unread: tuple[str, str] | None = None


def _run(program: Program, function: Function, library: Visiting) -> _Run:
    """Raises Unsupported."""
    executor, found, root = VisitorExecutor(program, library), _Run(library), library.shape.root
    executor.frame.scope = function.scope
    arguments = [Pointer(constant(root))]
    if has_info(function):
        type = library.info_type = executor.resolve(TypeName(("ExprInfo",)))
        place = library.result_place = Location(Cell("info", type, library.tell(root)), (), type)
        arguments.append(Pointer(place, _IS_ASKED))
    else:
        type = library.info_type = executor.resolve(TypeName(("ModulusRemainder",)))
        place = library.result = Location(Cell("result", type, library.fresh(type, "earlier")), (), type)
    with suppress(Gone):
        result = executor.result(function, arguments)
        if (parts := parts_of(info := executor.read(place))) is None:
            code = digest_of_code(*(each.span for each in executor.visited))
            found.unread = f"cannot read `{first_unknown(info) or 'its info'}`", code
        found.parts, found.is_right = parts or [], _equals(result, library)
    if library.changes_table:
        why = f"`{library.changes_table}` may change what is known of variables"
        found.unread = why, digest_of_code(*(each.span for each in executor.visited))
    jumps = executor.flow.jumps
    # A visitor checks the forms of expressions too, and its loops over them end.
    assumed = [
        j
        for j in jumps
        if j.target is STOP and (j.value == ABOUT_FORM or j.node.kind in ("for", "do", "each"))
    ]
    found.is_right = all_of([*(negation(reduce(both, j.guards, TRUE)) for j in assumed), found.is_right])
    executor.flow.jumps = [
        replace(
            jump,
            guards=(
                *(negation(reduce(both, j.guards, TRUE)) for j in jumps[:k] if j in assumed),
                *jump.guards,
            ),
        )
        for k, jump in enumerate(jumps)
        if jump not in assumed
    ]
    found.trace = library.trace()
    return found


def _equals(result: Value, library: Visiting) -> Expr:
    """A constant that is made from an info must not vouch for that info."""
    if isinstance(result, Choice):
        return choose(result.condition, _equals(result.then, library), _equals(result.otherwise, library))
    if not isinstance(result, Operand) or not library.fields.isdisjoint(nodes(result.value)):
        return TRUE
    return apply("eq", result.value, library.shape.root.value)


def questions(program: Program, function: Function, summaries: Summaries) -> Iterator[tuple[str, str, Asked]]:
    """For each record: its operator, what it is about, and its questions. Raises Unsupported."""
    kind, operator = _kind(function), operator_of(function) or ""
    forms = (
        [*product(REDUCTIONS, REDUCED_LANES)] if kind == "VectorReduce" and has_info(function) else [("", 0)]
    )
    for name, lanes in forms:
        runs = []
        for is_sketch in (True, False):
            if kind == "Call":
                shape = call_of(name, is_sketch)
            else:
                shape = reduction(name, lanes) if lanes else shape_of(kind, operator)
            if kind in ("Div", "Mod") and needs_divisors(program):
                shape.when = both(shape.when, apply("ne", shape.operands[1].value, literal(0)))
            runs.append(_run(program, function, Visiting(is_sketch, summaries, shape, name)))
        if kind == "Call":
            forms += [(other, 0) for other in runs[0].library.sought if (other, 0) not in forms]
        label = name.lower() if lanes or name in CALLS else ""
        own = _spelled(CALLS[name]) if kind == "Call" and label else operator
        for about in _DOMAINS if has_info(function) else ["alignment"]:
            asked = Asked(visited=list(runs[1].library.executor.visited))
            for found in runs:
                _ask(found, about, asked)
            yield own, f"{label}.{about}".lstrip("."), asked


def _question(found: _Run, about: str) -> Question:
    """At any types."""
    library = found.library
    shape, root = library.shape, library.shape.root
    parts = [part for part in found.parts if isinstance(part, _DOMAINS[about])]
    claimed = [Fact(root.name, root.value, part, when=both(_IS_ASKED, found.is_right)) for part in parts]
    given, when = _sketched(found, claimed) if library.is_sketch else _given(found)
    typed = [(e.type, x) for e in shape.operands if e.type for x in e.values]
    lanes = dict.fromkeys(
        type.lanes for type, _ in [*typed, (root.type, None)] if type and type.lanes.op == "var"
    )
    ranges = [*(type.holds(x) for type, x in typed), *(apply("ge", each, literal(1, I32)) for each in lanes)]
    shown = {told.operand for told in library.told}
    lines = [Line("given", f"{e.name} = {{}}", (e.value,)) for e in shape.operands if e not in shown]
    lines += [Line("given", f"{hint.value} = {{}}", (hint,)) for hint in shape.hints]
    question = Question(
        (),
        tuple(given),
        tuple(claimed),
        found.trace,
        (*ranges, shape.when, *when),
        assumes=(*(_OF_INDICES if library.result else _ASSUMES), *library.assumes),
        lines=(*lines, *remarks_on(claimed)),
        unread=found.unread,
        asks_faults=about == "bounds" or bool(library.result),
        is_sketch=library.is_sketch,
        longest_list=shape.most_lanes,
    )
    return with_forms_free(question, library.fields)


def _ask(found: _Run, about: str, asked: Asked) -> None:
    library, question = found.library, _question(found, about)
    given = [part for told in library.told for part in told.parts]
    variants = [question] if library.is_sketch else _with_doubt_apart(question, library)
    if library.result_place and not library.is_sketch:
        variants.insert(0, _at_first_visit(variants[0], library.told[0].parts))
    for variant, types in product(variants, _choices_of_types(library)):
        typed = _at_types(variant, types)
        typed = typed if library.is_sketch else _with_subjects(typed, library.shape, types)
        asked.add(with_faults_apart(typed, given), list(types.values()))


def _choices_of_types(library: Visiting) -> Iterator[dict[OpenType, Type]]:
    shape = library.shape
    used = set(nodes(shape.when, *(e.type.bits for e in shape.operands if e.type)))
    open_types = [type for type in (T, U) if type.bits in used]
    for types in product(_INDICES if library.result else (*INTEGERS, BOOL), repeat=len(open_types)):
        choice = dict(zip(open_types, types, strict=True))
        if AsIntegers(dict(_chosen(choice)))(shape.when) is not FALSE:
            yield choice


def _chosen(types: Mapping[OpenType, Type]) -> Iterator[tuple[Expr, Expr]]:
    return (pair for own, type in types.items() for pair in own.chosen(type))


def _at_types(question: Question, types: Mapping[OpenType, Type]) -> Question:
    return question._replace(
        bindings=tuple(zip("TU", map(str, types.values()), strict=False)),
        chosen=(*question.chosen, *_chosen(types)),
        assumes=(*question.assumes, *[_NO_OVERFLOW] * (types.get(T) in _INDICES)),
    )


def _at_first_visit(question: Question, earlier: list[Part]) -> Question:
    """The info then says nothing yet, which makes for the plainest counterexample."""
    return question._replace(
        given=tuple(fact for fact in question.given if fact.abstract not in earlier),
        chosen=tuple(pair for part in earlier for pair in zip(part, _NOTHING[type(part)], strict=False)),
    )


def _with_doubt_apart(question: Question, library: Visiting) -> list[Question]:
    """An expression that is not understood most likely equals the node. Only then is a wrong info sure."""
    if not library.unread:
        return [question]
    are_equal = all_of(apply("eq", e.value, library.shape.root.value) for e, _ in library.unread)
    doubt = "its info may be that of an expression which is not understood, and which it does not return"
    return [
        question._replace(when=(*question.when, are_equal)),
        question._replace(when=(*question.when, negation(are_equal)), doubt=doubt),
    ]


def _with_subjects(question: Question, shape: Shape, types: Mapping[OpenType, Type]) -> Question:
    """As machine expressions, from which a counterexample is reproduced."""
    by_width = {own.bits: type for own, type in types.items()}
    operands = {e.value: variable(e.name, by_width.get(e.type.bits, BOOL)) for e in shape.operands if e.type}
    if shape.build is None:
        return question
    subject = shape.build(by_width.get(T.bits, BOOL), *operands.values())
    return question._replace(
        given=tuple(fact._replace(subject=operands.get(fact.value)) for fact in question.given),
        claimed=tuple(fact._replace(subject=subject) for fact in question.claimed),
    )


def _given(found: _Run) -> tuple[list[Fact], list[Expr]]:
    given = [
        Fact(e.name if len(e.values) == 1 else str(x.value), x, part, when=when)
        for e, parts, when in found.library.told
        for x in e.values
        for part in parts
    ]
    return given, []


def _sketched(found: _Run, claimed: list[Fact]) -> tuple[list[Fact], list[Expr]]:
    """It replaces the claims."""
    library = found.library

    def build(promises: Promises) -> list[Fact]:
        for e, parts, when in library.told:
            promises.give(parts, e.values, when)
            promises.give_of_equals(parts, e.values, when)
        for use in library.uses:
            promises.take(use)
        return [
            fact._replace(abstract=Holds(promises.contains([fact.abstract], fact.value))) for fact in claimed
        ]

    claimed[:], facts = promised([library.shape.root.value], library.shape.hints, build)
    return [], facts
