"""Prints patterns and conditions as the C++ of TVM's and Halide's simplifiers."""

from verifier.advice.spelling.common import Spelling
from verifier.advice.spelling.halide import Halide
from verifier.advice.spelling.tvm import Tvm

SPELLINGS: dict[str, type[Spelling]] = {"tvm": Tvm, "halide": Halide}
