"""Untyped pattern rules, as TVM and Halide write them, and their way to typed instances."""
