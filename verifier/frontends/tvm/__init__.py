"""The reader of TVM's rewrite_simplify.cc."""
