"""All scalar operators by name."""

from . import arithmetic, bits, conversions, division, rounding

OPERATORS = {
    **arithmetic.OPERATORS,
    **division.OPERATORS,
    **bits.OPERATORS,
    **conversions.OPERATORS,
    **rounding.OPERATORS,
}
