"""Validates the CUDA kernels of a scheduled module. TVM is imported only by a caller who holds one."""
