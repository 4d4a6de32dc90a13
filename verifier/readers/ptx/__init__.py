"""Reads straight-line PTX into expressions, through the `def`s of `use ptx`."""
