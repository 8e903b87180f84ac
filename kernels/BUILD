load("//tools/bazel:c.bzl", "c_library")

# What back ends see. It has no code to link, so the CUDA plug-in can depend on it.
cc_library(
    name = "backend",
    hdrs = [
        "backend.h",
        "dtype.h",
        "error.h",
        "inline.h",
        "lanczos.h",
        "matrix.h",
        "matrix_entries.h",
        "matrix_packing.h",
        "minres.h",
        "vector.h",
    ],
    visibility = [":__subpackages__"],
    deps = ["//include:headers"],
)

c_library(
    name = "kernels",
    srcs = glob(["*.c"]) + ["plugin.h"],
    hdrs = [
        "context.h",
        "memory.h",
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
        "//kernels/cpu",
    ],
)
