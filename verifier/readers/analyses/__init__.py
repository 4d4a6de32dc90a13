"""Transfer functions: if each operand lies in its abstract value, the result lies in the one returned.

A `Tracing` library runs the C++. An adapter turns each run into `Question`s, whose meaning is a `Transfer`.
"""
