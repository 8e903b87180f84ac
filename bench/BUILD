load("//tools/bazel:c.bzl", "c_binary", "c_library")
load("//tools/bazel:cuda.bzl", "plugin_copy", "with_cuda")
load("//tools/bazel:mpi.bzl", "with_mpi")

exports_files(["harness/binding.py"])

plugin_copy(name = "plugin")

c_library(
    name = "iteration",
    srcs = [
        "drivers/iteration.c",
        "drivers/krait_solvers.c",
        "drivers/problem.c",
    ],
    hdrs = [
        "drivers/problem.h",
        "drivers/solver.h",
    ],
    deps = [
        "//cli:gallery",
        "//cli:stopwatch",
    ],
)

c_binary(
    name = "iteration_cpu",
    srcs = ["drivers/cpu.c"],
    copts = ["-fopenmp"],
    deps = [":iteration"],
)

with_cuda(
    c_binary,
    name = "iteration_cuda",
    srcs = ["drivers/cuda.c"],
    data = [":plugin"],
    deps = [
        ":iteration",
        "@krait_cuda_toolkit//:cublas_and_cusparse",
    ],
)

c_binary(
    name = "matrix_free",
    srcs = ["drivers/matrix_free.c"],
    copts = ["-fopenmp"],
    data = [":plugin"],
    linkopts = ["-fopenmp"],
    deps = [
        "//:krait",
        "//cli:stopwatch",
    ],
)

c_binary(
    name = "batch",
    srcs = ["drivers/batch.c"],
    copts = [
        "-fopenmp",
        "-O3",
    ],
    data = [":plugin"],
    linkopts = ["-fopenmp"],
    deps = [
        "//:krait",
        "//cli:stopwatch",
    ],
)

c_binary(
    name = "small_calls",
    srcs = ["drivers/small_calls.c"],
    deps = [
        "//:krait",
        "//cli:stopwatch",
    ],
)

with_mpi(
    c_binary,
    name = "iteration_mpi",
    srcs = ["drivers/ranks.c"],
    data = [":plugin"],
    deps = [
        "//cli:stopwatch",
        "//mpi",
    ],
)

with_mpi(
    c_binary,
    name = "solve_mpi",
    srcs = ["drivers/solve_on_ranks.c"],
    data = [":plugin"],
    deps = [
        "//cli:stopwatch",
        "//mpi",
    ],
)
