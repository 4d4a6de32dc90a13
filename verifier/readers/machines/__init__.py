"""Runs whole functions of machine code on expressions. Each folder is one machine; the files are shared."""
