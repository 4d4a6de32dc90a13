"""The reader of Halide's rewrite rules."""
