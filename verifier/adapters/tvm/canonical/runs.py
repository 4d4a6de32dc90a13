"""Runs a visitor, or a helper that has a contract, on each of its paths, and notes what each must prove."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, NamedTuple, TypeVar

from ....ir.expr import Expr, all_of, any_of, apply, literal, negation
from ....ir.paths import Choices, NoFit, explore, fitting
from ....ir.rule import Unsupported
from ....ir.types import BOOL
from ....readers.cpp.executor import Executor
from ....readers.cpp.flow import FAULT, STOP, Gone, Jump, Target, TooLong
from ....readers.cpp.library import Call
from ....readers.cpp.memory import Frame
from ....readers.cpp.program import Program
from ....readers.cpp.single_path import SinglePath
from ....readers.cpp.syntax import Enum, Function, Node, TypeName
from ....readers.cpp.values import Ambient, Cell, CType, Items, Location, Pointer, Value, constant
from . import contracts
from .cases import Case, shortened, tidied
from .contracts import Claim, Contract, Use, contract_of
from .forms import LOWER, OPERAND, SPLIT, UPPER, Factors, Model, filled
from .library import ANALYZER, VISITORS, Simplifier
from .path import ALL_TYPES, INDEX_TYPES, INFINITY, Dtype, Path, as_int64, wrapped
from .terms import BINARY, UNDEFINED, Term, kind_of

T = TypeVar("T")

MAX_PATHS = 4000
_LOOPS = ("for", "do", "each")
INDEX = Dtype("T", INDEX_TYPES)


@dataclass
class Found:
    """What all the paths to one result claim."""

    cases: dict[Case, None] = field(default_factory=dict)
    assumes: dict[str, None] = field(default_factory=dict)
    is_bounded: bool = False
    doubt: str = ""
    # Whether some path does more than hand the node to the base class.
    rewrites: bool = False


class _Owed(NamedTuple):
    factors: Factors
    # How many of the path's facts, and of the splits that it was given, came before.
    facts: int
    given: int


@dataclass
class Results:
    # By the `return`, or by the function for its end.
    found: dict[Node, Found] = field(default_factory=dict)
    why_not: str = ""


def visited_kind(function: Function) -> str | None:
    first = function.parameters[0].type if function.parameters else None
    return kind_of(first.name) if first and first.pointers else None


def returns_of(function: Function) -> list[Node]:
    return [node for node in function.body.walk() if node.kind == "return"]


class Runner:
    LIBRARY: ClassVar[type[Simplifier]] = Simplifier
    # The pass of the installed TVM that runs this code.
    STAGE = "canonical_simplify"
    WHY_UNREAD = "no visitor that is read calls it"

    def __init__(self, program: Program, admits_i64: bool) -> None:
        self._admits_i64 = admits_i64
        self.library = self.LIBRARY()
        self.executor = Executor(program, self.library)
        self.program = program
        # The functions whose contracts some path has relied on.
        self.relied_on: dict[Function, None] = {}
        self._contracts: dict[Function, Contract | None] = {}

    @property
    def model(self) -> Model:
        return self.library.model

    def invariant(self, kept: Sequence[str]) -> str:
        return (
            f"each split keeps the invariant that is proved of all results: {', '.join(['Verify()', *kept])}"
        )

    def is_entry(self, function: Function) -> bool:
        return function.name in VISITORS or self.contract(function) is not None

    def relies_on(self, function: Function) -> Contract | None:
        return self.contract(function)

    def contract(self, function: Function) -> Contract | None:
        if function not in self._contracts:
            self._contracts[function] = contract_of(function)
        return self._contracts[function]

    def _on_path(self, function: Function, run: Callable[[Path], T], choices: Choices) -> T:
        """Raises NoFit if a check fails on the way."""
        path, executor = Path(choices), self.executor
        self.library.start(path)
        self._exit: Node = function.span
        self._end: Target | None = None
        self._fault = ""
        self._owed: list[_Owed] = []
        executor.flow, executor.unknown_effects = SinglePath(path.decide, self._jumped), 0
        try:
            with executor.inside(Frame(self.program, function.scope, function)):
                return run(path)
        except Gone:
            raise NoFit from None
        except (TooLong, RecursionError):
            raise Unsupported(f"`{function.name}` is too long or too deep to follow") from None

    def _jumped(self, jump: Jump) -> None:
        if jump.target is self._end:
            self._exit = jump.node
        elif jump.target is FAULT:
            self._fault = jump.value
        elif jump.target is STOP and jump.node.kind not in _LOOPS:
            self._fault = "fails a check"
        # The code of the function itself that led here.
        calls = [frame.call for frame in self.executor.frames[3:4] if frame.call]
        self._last = calls[0] if calls else jump.node

    def _call(self, function: Function, arguments: Sequence[Value], this: Location | None) -> Value:
        executor = self.executor
        call = Call(
            function.name, list(arguments), [executor.read(each) for each in arguments], function.span
        )
        result = executor.call_best([function], call, this or constant(Ambient(function.scope)))
        if result is None or executor.unknown_effects:
            raise Unsupported(f"cannot read `{self.library.not_understood or function.name}`")
        return executor.read(result)

    def learn_model(self) -> None:
        """Raises Unsupported."""
        executor, library = self.executor, self.library
        normalize, verify = (self._method_of_split(name) for name in ("Normalize", "Verify"))
        if not normalize:
            raise Unsupported("cannot find what a split means, which its `Normalize` says")
        library.replacement = lambda function: None
        with executor.inside(Frame(self.program, normalize.scope)):
            enum = executor.resolve(TypeName(("DivMode",))).definition
            for each in enum.enumerators if isinstance(enum, Enum) else ():
                self.model.modes[each.text] = executor.read(executor.variable(TypeName((each.text,)), each))

        def run(function: Function, mode: Expr | None, upper: Expr, path: Path) -> tuple[Expr, Value]:
            numbers = {"lower_factor": LOWER, "upper_factor": upper, "scale": literal(1)}
            fields = {name: as_int64(number) for name, number in numbers.items()}
            node = library.with_fields(SPLIT, INDEX, index=Term(OPERAND, INDEX), div_mode=mode, **fields)
            result = self._call(function, [], library.held(node).node)
            return all_of(path.facts), result

        modes: list[Expr | None] = [*self.model.modes.values()]
        for mode in modes or [None]:
            for upper in (INFINITY, UPPER):
                paths = fitting(partial(self._on_path, normalize, partial(run, normalize, mode, upper)))
                values = [(test, library.plain(term).value) for test, term in paths]
                self.model.unscaled[mode, upper is INFINITY] = _one_value(values)
        if verify:
            paths = fitting(partial(self._on_path, verify, partial(run, verify, mode, UPPER)))
            self.model.verified = any_of(test for test, _ in paths)

    def _method_of_split(self, name: str) -> Function | None:
        own = [f for f in self.program.own.functions() if f.is_defined and f.scope[-1:] == (f"{SPLIT}Node",)]
        return next((f for f in own if f.name == name and not f.parameters), None)

    def results(self, function: Function) -> Results:
        results = Results()

        def attempt(choices: Choices) -> None:
            try:
                self._on_path(function, partial(self._check, function, results), choices)
            except Unsupported as error:
                results.why_not = results.why_not or str(error)

        try:
            for _ in explore(attempt, MAX_PATHS):
                pass
        except Unsupported as error:
            results.why_not = str(error)
        return results

    def _check(self, function: Function, results: Results, path: Path) -> None:
        contract, library = self.contract(function), self.library
        library.replacement = partial(self._replace, function)
        use = Use(library, self.arguments(contract) if contract else self._node(function, path))
        this = use.arguments[0] if contract and contract.owner else None
        before = contract.before(use) if contract else [self.executor.read(use.arguments[0].target).value]
        if contract:
            path.assume(contract.requires(use))
        shown = before[0] if before else literal(0)
        # What a cast gives depends on types that are still open.
        shown = shown.args[0] if shown.op == "conversion" else shown
        claims, is_delegated = [], False
        self._last = function.span
        with suppress(Gone):
            result = self._call(function, use.arguments[bool(this) :], this)
            self.owe([result, this])
            if contract:
                claims = contract.claims(use, before, result)
                self.check_type(use, result, contract)
                is_delegated = not claims
            else:
                is_delegated = library.delegated.get(result) is self.executor.read(use.arguments[0].target)
                claims = [] if is_delegated else [self._visit_claim(use, result, shown)]
        cases = [Case(*claim, tuple(path.facts), tuple(library.given)) for claim in claims]
        cases += [
            Case(shown, shown, tuple(path.facts[:facts]), tuple(library.given[:given]), factors)
            for factors, facts, given in dict.fromkeys(self._owed)
        ]
        if self._fault:
            why = f"the compiler {self._fault}"
            cases.append(Case(shown, shown, tuple(path.facts), tuple(library.given), fault=why))
        if cases or is_delegated:
            found = results.found.setdefault(self._exit if claims else self._next_exit(function), Found())
            found.rewrites |= bool(cases)
            found.cases |= dict.fromkeys(short for case in cases for short in shortened(case, path))
            found.assumes |= path.assumes
            found.doubt = found.doubt or path.doubt
            found.is_bounded |= path.is_bounded

    def _next_exit(self, function: Function) -> Node:
        """What goes wrong on the way belongs to the result that follows it."""
        if self._exit is not function.span:
            return self._exit
        exits = returns_of(function)
        return next((node for node in exits if node.stop > self._last.start), function.span)

    def _replace(self, checked: Function, function: Function) -> Value:
        executor = self.executor
        frame = executor.frame
        if function is checked and self._end is None:
            self._end = frame.targets["return"]
            return None
        if not (contract := self.relies_on(function)):
            return None
        self.relied_on[function] = None
        self.library.promise(f"{function.name} keeps its contract, as its own records must show")
        places = [frame.names[parameter.text] for parameter in function.parameters]
        arguments = [
            *([frame.this] if contract.owner else []),
            *(executor.flow.get(p.cell) if not p.path else executor.read(p) for p in places),
        ]
        self.owe(arguments)
        use = Use(self.library, arguments)
        why = f"gives {function.name} a number that it does not take"
        executor.flow.fault(negation(contract.requires(use)), why, function.span)
        return contract.effect(use)

    def owe(self, values: Sequence[Value]) -> None:
        library = self.library
        for value in values:
            form = library.stored_in(value) if isinstance(value, Location) else value
            if isinstance(value, Location | Items) or (isinstance(value, Term) and value.node):
                if not library.is_of_one_type(form):
                    self._fault = "makes a canonical form whose parts differ in type"
                for factors in map(library.factors, library.splits(form)):
                    if factors not in library.given:
                        self._owed.append(_Owed(factors, len(library.path.facts), len(library.given)))

    def arguments(self, contract: Contract) -> list[Value]:
        library, path = self.library, self.library.path

        def argument(sort: str, position: int) -> Value:
            match sort:
                case contracts.NUMBER:
                    return as_int64(INFINITY if self._takes_highest(contract) else path.constant("c"))
                case contracts.MODE:
                    return constant(library.any_mode(), self.executor.resolve(TypeName(("DivMode",))))
                case contracts.TYPE:
                    return (
                        INDEX
                        if contract.result != "bool"
                        else Dtype("U", INDEX_TYPES if contract.owner else ALL_TYPES)
                    )
                case contracts.ANALYSES:
                    return ANALYZER
                case contracts.LIST:
                    return library.any_list(INDEX)
                case contracts.SLOT:
                    held = Term(path.fresh("x"), INDEX) if position < 2 else UNDEFINED
                    return Pointer(Location(Cell("slot", CType("PrimExpr"), held), (), CType("PrimExpr")))
                case contracts.PLAIN:
                    return Term(path.fresh("x"), INDEX)
            return library.held(library.any_form(sort, INDEX))

        this = [argument(contract.owner, 0).node] if contract.owner else []
        return [*this, *(argument(sort, k) for k, sort in enumerate(contract.parameters))]

    def _takes_highest(self, contract: Contract) -> bool:
        """It is tried on splits that have no upper factor yet. On others it stalls the solver."""
        if not (self._admits_i64 and isinstance(contract, contracts.TakesRemainder)):
            return False
        _, upper = self.library.given[-1]
        return self.executor.flow.settle(upper) is INFINITY and self.library.path.pick((False, True))

    def _node(self, function: Function, path: Path) -> list[Value]:
        kind, type = visited_kind(function) or "", Dtype("T", ALL_TYPES)
        if kind == "Cast":
            value = Term(path.fresh("x"), Dtype("S", ALL_TYPES))
            node = Term(
                Expr("conversion", value.value.type, (value.value,)), type, kind, operands={"value": value}
            )
        elif kind in BINARY:
            a, b = (Term(path.fresh("x"), type) for _ in "ab")
            node = self.library.built(BINARY[kind], a, b)
            node.kind, node.operands = kind, {"a": a, "b": b}
        else:
            raise Unsupported(f"the meaning of a `{kind}` node is not modelled")
        return [Pointer(constant(node)), node][: len(function.parameters)]

    def _visit_claim(self, use: Use, result: Value, wanted: Expr) -> Claim:
        library, path = self.library, self.library.path
        node = self.executor.read(use.arguments[0].target)
        if not isinstance(result, Term):
            raise Unsupported("its result is not understood")
        types = [each.type for each in (node, *node.operands.values()) if each.value.type != BOOL]
        if not all(map(path.is_index, types)):
            raise Unsupported("it rewrites at a type that is no index, where arithmetic may wrap or round")
        if not path.are_alike(library.type_of(result), node.type):
            self._fault = "gives a result of another type"
        if node.kind == "Cast":
            operand = node.operands["value"]
            is_wider = path.type(node.type).bits >= path.type(operand.type).bits
            wanted = operand.value if is_wider else wrapped(path.type(node.type), operand.value)
        return Claim(wanted, library.value_of(result))

    def check_type(self, use: Use, result: Value, contract: Contract) -> None:
        types = [use.type_of(result)] if contract.result != "void" else []
        if contract.result != "bool" or contracts.SLOT in contract.parameters:
            types += [
                use.type_of(each)
                for each in use.arguments
                if getattr(each, "target", None) or isinstance(each, Location)
            ]
        if not all(
            self.library.path.are_alike(type, INDEX) for type in types if type and type is not UNDEFINED.type
        ):
            self._fault = "gives a result of another type"


def _one_value(paths: Sequence[tuple[Expr, Expr]]) -> Expr:
    """A test that only spares a division by 1 is left out."""
    if not paths:
        raise Unsupported("`Normalize` gives no result for some splits")
    *others, (_, value) = sorted(paths, key=lambda path: path[1].depth)
    for test, own in others:
        is_spared = (
            test is apply("eq", LOWER, literal(1)) and _tidy(filled(value, {LOWER: literal(1)})) is own
        )
        value = value if is_spared else apply("select", test, own, value)
    return value


def _tidy(e: Expr) -> Expr:
    return tidied(e.with_args(tuple(map(_tidy, e.args))))
