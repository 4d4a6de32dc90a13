"""Bridges to the real compilers: TVM, Halide and llc."""
