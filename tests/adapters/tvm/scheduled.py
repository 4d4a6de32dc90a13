"""Validates some scheduled modules, and prints the reports. It is run in a process of its own, with TVM."""

import dataclasses
import json
import re
from unittest import mock

import tvm
from tvm import te, tirx

import ruleproof
from ruleproof.adapters.tvm.kernels import reading
from ruleproof.readers.machines.ptx import read_functions


def scheduled(name, tensors, serial=1, lanes=1):
    schedule = tvm.s_tir.Schedule(te.create_prim_func(tensors).with_attr("global_symbol", name))
    for block in schedule.get_child_blocks(schedule.get_sblock("root")):
        axes = zip(schedule.get_loops(block), schedule.get(block).iter_vars, strict=True)
        spatial = schedule.fuse(*(loop for loop, axis in axes if axis.iter_type == axis.DataPar))
        blocks, threads, _, vector = schedule.split(spatial, [None, 64, serial, lanes])
        schedule.bind(blocks, "blockIdx.x")
        schedule.bind(threads, "threadIdx.x")
        schedule.vectorize(vector)
    return next(iter(schedule.mod.functions.values()))


def functions():
    a, b = te.placeholder((300, 37), name="A"), te.placeholder((37,), name="B")
    yield scheduled("transpose", [a, te.compute((37, 300), lambda i, j: a[j, i], name="C")])

    def padded(i, j):
        return tirx.if_then_else(tirx.all(i >= 2, i < 302, j >= 2, j < 39), a[i - 2, j - 2], 0.0) * 0.3

    yield scheduled("pad", [a, te.compute((304, 41), padded, name="C")])
    yield scheduled(
        "vector", [a, te.compute(a.shape, lambda i, j: a[i, j] * a[i, j] - 1.0, name="C")], lanes=4
    )
    shifted = te.compute(a.shape, lambda i, j: a[i, j] + b[j], name="T")
    yield scheduled("two", [a, b, te.compute((37, 300), lambda i, j: shifted[j, i], name="C")], serial=3)
    k = te.reduce_axis((0, 5), "k")
    yield scheduled("sum", [a, te.compute((300,), lambda i: te.sum(a[i, k], axis=k), name="C")])
    yield scheduled("exp", [b, te.compute(b.shape, lambda i: te.exp(b[i]), name="C")])
    x, y = (te.placeholder((100,), "uint8", name=name) for name in "AB")
    yield scheduled(
        "carry", [x, y, te.compute(x.shape, lambda i: (x[i] + y[i] < x[i]).astype("uint8"), name="C")]
    )
    n = te.placeholder((100,), "int32", name="A")
    yield scheduled("divide", [n, te.compute(n.shape, lambda i: n[i] // 7, name="C")])
    yield by_hand("racing", lambda out, thread: (thread, thread // 2))
    yield by_hand("overrun", lambda out, thread: (thread, thread + 1))
    yield by_hand("next", lambda out, thread: ((out[thread] + 1 > out[thread]).astype("int32"), thread))
    yield by_hand("thread_divides", lambda out, thread: (tirx.truncdiv(out[thread], thread), thread))
    yield by_hand("diagonal", lambda out, thread: (thread, thread), axes=["threadIdx.x"] * 2)
    yield by_hand("deep", lambda out, thread: (thread, thread), 128, ["threadIdx.z"])
    table, rows = te.placeholder((10, 8), "int32", name="A"), te.placeholder((8,), "int32", name="B")
    for name, element in {
        "gather": lambda i: table[rows[i], i],
        "next_column": lambda i: table[rows[i], i + 1],
        "loose_clamp": lambda i: table[te.max(te.min(rows[i], 10), 0), i],
    }.items():
        yield scheduled(name, [table, rows, te.compute(rows.shape, element, name="C")])


def by_hand(name, value_and_index, size=32, axes=("threadIdx.x",)):
    out, threads = tirx.decl_buffer((size,), "int32", name="C"), [tirx.Var("thread", "int32") for _ in axes]
    value, index = value_and_index(out, threads[0])
    body = tirx.BufferStore(out, value, [index])
    for thread, axis in zip(threads, axes, strict=True):
        binding = tirx.IterVar(None, thread, tirx.IterVar.ThreadIndex, axis)
        body = tirx.For(thread, 0, size, tirx.ForKind.THREAD_BINDING, body, binding)
    return tirx.PrimFunc([out], body).with_attr("global_symbol", name)


SPOILS = {
    "small blocks": ("next", r"\.maxntid\s+32", ".maxntid 16"),
    "no kernel": ("next", r"\.entry", ".func"),
    "wrong index": ("transpose", r"(mad\.lo\.s32\s+\S+ \S+) 37,", r"\1 36,"),
    "dropped guard": ("transpose", r"@%p\d+ bra\s+\S+;", ""),
    "missing store": ("transpose", r"st\.global[^;]*;", ""),
    "clobbered input": ("transpose", r"ld\.global\.nc\.f32\s+\S+ (\S+);", r"\g<0> st.global.b32 \1, 0;"),
    "last threads idle": ("vector", r"setp\.gt\.s32", "setp.ge.s32"),
    "swapped lanes": ("vector", r"(st\.global\.v4\.f32\s+\S+ \{)(%\w+), (%\w+)", r"\1\3, \2"),
    "other rounding": ("vector", r"fma\.rn", "fma.rp"),
    "other padding": ("pad", r"0f00000000", "0f80000000"),
}


def main():
    named = {str(function.attrs["global_symbol"]): function for function in functions()}
    with mock.patch.object(reading, "read_functions", wraps=read_functions) as reader:
        reports = {"whole": ruleproof.validate(tvm.IRModule(named), target="cuda", jobs=1)}
    code = read_functions(*reader.call_args.args)
    for spoil, (name, pattern, replacement) in SPOILS.items():
        spoiled, count = re.subn(pattern, replacement, code[f"{name}_kernel"].text, count=1)
        assert count, spoil
        reports[spoil] = ruleproof.validate(named[name], code=spoiled, jobs=1)
    reports["no code"] = ruleproof.validate(named["pad"], code="")
    found = {name: dataclasses.asdict(report) for name, report in reports.items()}
    a = te.placeholder((4,), name="A")
    unbound = te.create_prim_func([a, te.compute((4,), lambda i: a[i] + 1.0)])
    for name, arguments in {"unbound": (unbound,), "opencl": (named["pad"], "opencl")}.items():
        try:
            ruleproof.validate(*arguments)
        except ruleproof.InputError as error:
            found[name] = str(error)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
