"""A forgiving reader of C++ source that needs no build.

`preprocessor.configurations(source)` gives tokens, `statements.functions(tokens)` the functions, and
each function's `body` a tree of `syntax.Node`.
"""
