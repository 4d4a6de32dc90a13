"""Runs whole PTX kernels on the CPU, through the definitions that rules are proved against."""
