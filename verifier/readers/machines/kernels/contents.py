"""Gives each load of a trace its value: what the thread stored there, or else what the array held."""

from collections import defaultdict
from typing import NamedTuple

from ....ir.expr import FALSE, TRUE, Expr, all_of, any_of, implies, variable
from ..words import build, simplifier, word
from .samples import Samples
from .source import Array, Index, KernelSource
from .traces import Access, Trace, element_bits


class Element(NamedTuple):
    """`variable` is what the array held at `offset`, unless an earlier element has that offset too."""

    array: Array
    offset: Expr
    variable: Expr


class Contents:
    """What the arrays held at the launch, exactly."""

    def __init__(self) -> None:
        self.elements: list[Element] = []
        # What must be proved besides, for these contents to cover all real ones.
        self.lemmas: list[Expr] = []
        self._held: dict[tuple[Array, Expr], Expr] = {}

    def place(self, access: Access, is_source: bool) -> Expr:
        """An offset that equals that of the access, wherever it happens."""
        return access.offset

    def at(self, array: Array, offset: Expr) -> Expr:
        if (array, offset) not in self._held:
            own = variable(f"element {len(self.elements)}, of {array.name}", array.type)
            bits = element_bits(own, own.value)
            for _, other, held in reversed(self._may_alias(array)):
                bits = build("select", build("eq", offset, other), element_bits(held, held.value), bits)
            self.elements.append(Element(array, offset, own))
            self._held[array, offset] = bits
        return self._held[array, offset]

    def variables_of(self, array: Array) -> list[Expr]:
        return [element.variable for element in self.elements if element.array == array]

    def _may_alias(self, array: Array) -> list[Element]:
        return [element for element in self.elements if element.array == array]


class MatchedContents(Contents):
    """Offsets that agree in the samples are taken for one, by a lemma. Others hold unrelated values.

    So the two sides mostly become one expression, but a counterexample may be spurious.
    """

    def __init__(self, samples: Samples) -> None:
        super().__init__()
        self._samples = samples
        self._places: dict[Array, dict[Expr, list[int]]] = defaultdict(dict)

    def _may_alias(self, array: Array) -> list[Element]:
        return []

    def place(self, access: Access, is_source: bool) -> Expr:
        places = self._places[access.array]
        if access.offset in places:
            return access.offset
        offsets, happens = self._samples.of(access.offset), self._samples.of(access.condition)
        # Compiled code may compute another offset where it makes no access.
        matters = [True] * len(offsets) if is_source or not any(happens) else happens
        agreement = {}
        for place, others in places.items():
            agrees = [a == b for a, b in zip(offsets, others, strict=True)]
            if all(agree for agree, counts in zip(agrees, matters, strict=True) if counts):
                agreement[place] = sum(agrees)
        if not agreement:
            places[access.offset] = offsets
            return access.offset
        best = max(agreement, key=agreement.__getitem__)
        self.lemmas.append(implies(access.condition, build("eq", access.offset, best)))
        return best


class Effects:
    """A trace in terms of the thread and of what the arrays held."""

    def __init__(self, trace: Trace, contents: Contents, source: KernelSource, is_source: bool) -> None:
        self._contents = contents
        self.accesses: list[Access] = []
        # For each load from an array that is the thread's own, that the thread has written the element.
        self.initialised: list[Access] = []
        loaded: dict[Expr, Expr] = {}
        value = simplifier(loaded)
        for raw in trace.accesses:
            access = raw._replace(condition=value(raw.condition), offset=value(raw.offset))
            access = access._replace(offset=contents.place(access, is_source))
            if access.is_store:
                bits = value(raw.bits)
            elif source.is_shared(access.array):
                bits = loaded[raw.bits] = self.held(access)
            else:
                bits = loaded[raw.bits] = self.held(
                    access, build("require", FALSE, word(0, raw.bits.type.bits))
                )
                self.initialised.append(access._replace(bits=implies(access.condition, self.writes(access))))
            self.accesses.append(access._replace(bits=bits))
        self.conditions = {value(condition): text for condition, text in trace.conditions.items()}
        self.indices = [Index(value(condition), value(x), extent) for condition, x, extent in trace.indices]

    def stores(self, array: Array | None = None) -> list[Access]:
        return [each for each in self.accesses if each.is_store and array in (None, each.array)]

    def writes(self, access: Access) -> Expr:
        """Whether the thread stores to the element of `access`."""
        return any_of(_hits(store, access) for store in self.stores(access.array))

    def held(self, access: Access, unwritten: Expr | None = None) -> Expr:
        """The bits that the element of `access` holds now, in a thread that makes that access."""
        later = []
        for store in reversed(self.stores(access.array)):
            if (hits := _hits(store, access)) is TRUE:
                bits = store.bits
                break
            later.append((hits, store.bits))
        else:
            bits = unwritten or self._contents.at(access.array, access.offset)
        for hits, stored in reversed(later):
            bits = build("select", hits, stored, bits)
        return bits


def _hits(store: Access, access: Access) -> Expr:
    happens = TRUE if store.condition is access.condition else store.condition
    return all_of([happens, build("eq", store.offset, access.offset)])
