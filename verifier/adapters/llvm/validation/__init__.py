"""Proves that the code which llc makes of a function refines the function's LLVM IR."""
