load("//tools/bazel:c.bzl", "c_library")

# What back ends see. It has no code to link, so the CUDA plug-in can depend on it.
cc_library(
    name = "backend",
    hdrs = [
        "backend.h",
        "cg.h",
        "contraction.h",
        "course.h",
        "dtype.h",
        "error.h",
        "factoring.h",
        "fourier.h",
        "gemm.h",
        "inline.h",
        "join.h",
        "lanczos.h",
        "loop.h",
        "matrix.h",
        "matrix_entries.h",
        "matrix_packing.h",
        "minres.h",
        "operations.h",
        "precond.h",
        "program.h",
        "row_sizes.h",
        "set.h",
        "source.h",
        "stop.h",
        "sweep.h",
        "symbols.h",
        "traps.h",
        "vector.h",
    ],
    visibility = [":__subpackages__"],
    deps = ["//include:headers"],
)

# What libkrait_mpi sees.
cc_library(
    name = "transport",
    hdrs = ["transport.h"],
    visibility = ["//linalg:__pkg__"],
    deps = ["//include:headers"],
)

# The functions on elements, which the CPU's loops include and the CUDA plug-in embeds.
filegroup(
    name = "element_sources",
    srcs = glob(["elements/*"]),
    visibility = [":__subpackages__"],
)

cc_library(
    name = "elements",
    textual_hdrs = [":element_sources"],
    visibility = [
        ":__subpackages__",
        "//linalg:__pkg__",
    ],
)

c_library(
    name = "kernels",
    srcs = glob(["*.c"]) + ["plugin.h"],
    hdrs = [
        "context.h",
        "memory.h",
        "pool.h",
        "ranks.h",
    ],
    linkopts = [
        "-ldl",
        "-lm",
        "-lpthread",
    ],
    visibility = [
        "//linalg:__pkg__",
        "//solvers:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":backend",
        ":transport",
        "//kernels/cpu",
    ],
)
