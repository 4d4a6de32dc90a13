"""The reader of `.rules` files."""
