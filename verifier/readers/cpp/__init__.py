"""The one C++ parser and the one symbolic executor. Neither needs a build.

A `checkout.Checkout` gives a `program.Program` for a source and what it includes. An `executor.Executor`
runs its functions. A `library.Library` tells the executor what a compiler's own types and primitives mean.
"""
