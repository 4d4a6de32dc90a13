"""All scalar operators by name."""

from verifier.semantics import arithmetic, bits, conversions, division

OPERATORS = {**arithmetic.OPERATORS, **division.OPERATORS, **bits.OPERATORS, **conversions.OPERATORS}
