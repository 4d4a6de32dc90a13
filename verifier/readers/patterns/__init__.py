"""What the front ends for C++ pattern matchers share.

`execution` follows a function's paths and yields untyped terms. `exits` finds the earlier rules that
bear on a rule. A `recipe` holds the two, and makes an instance for each typing of the left side.
"""
