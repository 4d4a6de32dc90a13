"""Makes functions of LLVM IR for the fuzzer to validate."""
