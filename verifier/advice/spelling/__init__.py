"""Prints patterns and conditions as the C++ of TVM's and Halide's simplifiers."""

from ...adapters.halide.spelling import Halide
from ...adapters.tvm.spelling import Tvm
from .common import Spelling

SPELLINGS: dict[str, type[Spelling]] = {"tvm": Tvm, "halide": Halide}
