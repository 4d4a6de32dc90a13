"""Types, expressions and rules. Immutable, and knows no solver."""
