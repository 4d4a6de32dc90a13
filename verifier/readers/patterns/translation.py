"""Turns the executor's values into terms, under what one case has settled."""

from collections import Counter
from collections.abc import Mapping
from typing import cast

from ...ir import expr
from ...ir.expr import COMPARISONS, Expr, nodes
from ...ir.rule import Unsupported
from ...ir.types import BOOL
from ..cpp.logic import Known, is_choice
from ..cpp.scalars import holds_all
from . import trees
from .elements import BITWISE
from .terms import FALSE, TRUE, VARIABLES, Op, Term, kinds_of_code, make, opaque
from .trees import Contents, Holds

MAX_TERM_SIZE = 20_000
_VARYING = int(Holds.CHOICE | Holds.PART | Holds.MATCH | Holds.UNKNOWN | Holds.CIRCUMSTANCE | Holds.BORROWS)
_WRAPPING = frozenset[Op]({"add", "sub", "mul", "neg", "abs", "shl", "div"})
# Lane counts and widths have 16 bits, so the product of two fits an `int`.
_SMALL = frozenset[Op]({"lanes", "bits", "code"})
_LANES = Term("const", name="lanes")


class Translator:
    """`fixed` keeps the terms that are the same in every case. `marks_host` is for Halide's patterns."""

    def __init__(
        self,
        known: Known,
        bindings: Mapping[Expr, Expr],
        contents: Contents,
        fixed: dict[Expr, Term],
        marks_host: bool,
    ) -> None:
        self._known, self._bindings, self._contents, self._marks_host = known, bindings, contents, marks_host
        self._fixed = {} if any(v.op in VARIABLES and not v.value.is_part for v in bindings) else fixed
        self._done: dict[Expr, Term] = {}
        self._names: dict[Expr, str] = {}
        self._taken: Counter[str] = Counter()
        self._size = 0
        # Trees that stand for the node or its operands.
        self.places: dict[Expr, Term] = {}
        self.typed_as: dict[Expr, Term] = {}
        # The conditions that decided a choice.
        self.decided: list[Expr] = []
        # The functions that were taken to keep a value.
        self.helpers: set[object] = set()
        self.unknowns: dict[Expr, None] = {}

    def settled(self, e: Expr) -> Expr:
        while (
            is_choice(e) and e not in self._bindings and (truth := self._known.truth(e.args[0])) is not None
        ):
            self.decided.append(e.args[0])
            e = e.args[1 if truth else 2]
        return e

    def forget(self) -> None:
        """The places have changed."""
        self._done.clear()

    def term(self, e: Expr) -> Term:
        memory = self._done if self._contents.of(e) & _VARYING else self._fixed
        found = memory.get(e)
        if found is None:
            memory[e] = opaque("a pattern that refers to itself")
            found = memory[e] = self._term(e)
        return found

    def bounded(self, e: Expr) -> Term:
        """Terms share nothing, so a value that shares its parts may be too large."""
        found = self.term(e)
        if e.depth > 12 and _size(found, {}) > MAX_TERM_SIZE:
            raise Unsupported(f"it is larger than the limit of {MAX_TERM_SIZE} operations")
        return found

    def _term(self, e: Expr) -> Term:
        op, args = e.op, e.args
        if e in self.places:
            return self.places[e]
        if e in self._bindings:
            return self.term(self._bindings[e])
        if op in VARIABLES:
            name = e.value.text if e.value.owner is None else self._fresh(e, e.value.text)
            return Term(op, name=name)
        if op == "lit":
            return Term("lit", number=int(e.value) if e.type == BOOL else e.value)
        if is_choice(e):
            if (chosen := self.settled(e)) is not e:
                return self.term(chosen)
            return make("choice", *map(self.term, args))
        tests_form = op in ("match", "is constant") and self._contents.of(e) & Holds.MATCH
        if tests_form and (truth := self._known.truth(e)) is not None:
            self.decided.append(e)
            return TRUE if truth else FALSE
        if (
            e.type == BOOL
            and op not in ("not", "as")
            and self._contents.of(e) & ~Holds.CHOICE == Holds.CIRCUMSTANCE
        ):
            return self._flag(e)
        match op:
            case "rests on" | "built":
                self.helpers.update([e.value] * (op == "rests on"))
                return self.term(args[0])
            case "typeof":
                subject = self.settled(args[0])
                place = self.typed_as.get(subject) or self.typed_as.get(trees.bare(subject))
                # A visit may give it another form, but keeps its type.
                subject = subject if trees.can_be_bound(subject) else trees.bare(subject)
                return make("typeof", place or self.term(subject))
            case "unknown":
                self.unknowns[e] = None
                return opaque(str(e.value.node))
            case "circumstance" | "match":
                return self._flag(e)
            case "simplified":
                self.helpers.update(e.value[1:])
                return self._under(args[1], args[0], e)
            case "number" if e.type.bits:
                return make("number", self.term(args[0]))
        found = self._compound(e)
        return (e.type.bits and self._host(e, found)) or found

    def _compound(self, e: Expr) -> Term:
        """An operator that terms do not list is kept too, for the builder to refuse."""
        op, name, number, args = e.op, "", 0, []
        for arg in e.args:
            word = self._bindings.get(arg, arg) if arg.type is trees.WORD and arg.op in VARIABLES else arg
            if word.op != "word":
                args.append(self._part(arg, e))
            elif not isinstance(word.value, str):
                number = word.value
            elif op == "with":
                op = f"with {word.value}"
            else:
                name = word.value
        return Term(cast(Op, op), tuple(args), name, number)

    def _part(self, arg: Expr, whole: Expr) -> Term:
        if arg.type is trees.WORD and arg.op in VARIABLES:
            return opaque("an operator that is not tested")
        found = self.term(arg)
        # A number that C++ computes is one literal to a pattern.
        is_computed = (
            self._marks_host
            and whole.type is trees.PATTERN
            and arg.type.bits
            and found.op in ("wrapped", "choice", "number")
        )
        return make("host", found) if is_computed else found

    def _fresh(self, e: Expr, label: str) -> str:
        if e not in self._names:
            self._names[e] = label + "'" * self._taken[label]
            self._taken[label] += 1
        return self._names[e]

    def _flag(self, e: Expr) -> Term:
        origin = next((part.value for part in nodes(e) if part.op == "circumstance"), None)
        label = self._fresh(
            e, origin if isinstance(origin, str) else str(origin.node) if origin else "has that form"
        )
        if e.type == BOOL:
            return Term("maybe", name=label)
        return Term("any number", (Term("type", (), e.type.kind, e.type.bits),), label)

    def _under(self, context: Expr, x: Expr, whole: Expr) -> Term:
        if context is expr.TRUE:
            return self.term(x)
        anything = Term("anything", name=self._fresh(whole, "elsewhere"), args=(self.term(x),))
        return make("if_then_else", self.term(context), self.term(x), anything)

    def _host(self, e: Expr, found: Term) -> Term | None:
        """An operator of C++ on numbers."""
        op, parts, type = found.op, found.args, e.type
        if op == "cast":
            source = e.args[0].type
            if source == BOOL:
                return make("choice", parts[0], TRUE, FALSE)
            exact = not type.is_float and (
                holds_all(type, source) or (_is_small(parts[0]) and type.bits >= 16)
            )
            return parts[0] if exact else Term("wrapped", parts[:1], type.kind, type.bits)
        if op in COMPARISONS:
            return _comparison(op, *parts)
        if op in ("truncdiv", "truncmod") and self._marks_host:
            return make("host", found)
        if op in ("popcount", "clz", "ctz"):
            return Term("wrapped", (found,), type.kind, type.bits)
        if op not in _WRAPPING and not (op in BITWISE and type.kind == "u"):
            return None
        if not (type.kind == "i" and op in ("add", "sub", "mul") and all(map(_is_small, parts))):
            found = Term("wrapped", (found,), type.kind, type.bits)
        return make("host", found) if self._marks_host else found


def _size(term: Term, sizes: dict[int, int]) -> int:
    if id(term) not in sizes:
        sizes[id(term)] = 1 + sum([_size(part, sizes) for part in term.args])
    return sizes[id(term)]


def term_of(e: Expr, marks_host: bool = False) -> Term:
    """Where nothing has been settled."""
    return Translator(Known(), {}, Contents(), {}, marks_host).bounded(e)


def _is_small(term: Term) -> bool:
    if term.op == "host" and term.args[0].op == "truncdiv":
        return all(map(_is_small, term.args[0].args))
    return term.op in _SMALL or term == _LANES or (term.op == "lit" and 0 <= term.number < 1 << 15)


def _comparison(op: Op, a: Term, b: Term) -> Term | None:
    if a.op == "lanes" and b == TRUE and op in ("eq", "ne", "gt"):
        return make("scalar", a.args[0]) if op == "eq" else make("not", make("scalar", a.args[0]))
    if a.op == "code" and b.op == "lit" and op in ("eq", "ne"):
        test = Term("is", a.args, kinds_of_code(a.name).get(cast(int, b.number), "other"))
        return test if op == "eq" else make("not", test)
    return None
