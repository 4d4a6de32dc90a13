"""One way in which a rule of a compiler can fire, before it has types."""

from typing import NamedTuple

from .exits import Excluded
from .terms import Term


class RuleCase(NamedTuple):
    """The left side becomes the right where the guards hold, and nothing that is excluded does."""

    lhs: Term
    rhs: Term
    guards: tuple[Term, ...]
    excluded: tuple[Excluded, ...]
    # Why some guard could not be used, and a digest of the code that is not understood.
    doubt: str = ""
    code: str = ""
    # What the compiler does here in place of a rewrite.
    fault: str = ""
    # The built-in definitions that stood in for those of the checkout.
    assumes: tuple[str, ...] = ()
    # Whether it is a helper's case, which the rule takes for granted.
    is_borrowed: bool = False

    @property
    def whole(self) -> Term:
        return Term("and", (self.lhs, self.rhs, *self.guards))
