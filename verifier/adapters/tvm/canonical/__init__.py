"""Reads TVM's canonical simplifier, one path at a time.

A helper with a contract is proved alone, and its callers rely on that. Any other is run where it is called.
"""
