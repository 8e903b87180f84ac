load("//tools/bazel:c.bzl", "c_library")

ISA_FLAGS = {
    "portable": [],
    "avx2": [
        "-mavx2",
        "-mfma",
    ],
    "avx512": [
        "-mavx512f",
        "-mavx512dq",
        "-mavx512vl",
        "-mfma",
        "-mprefer-vector-width=512",
    ],
}

REALS = [
    "float",
    "double",
]

# One source, compiled for each instruction set and precision.
[
    c_library(
        name = "loops_%s_%s" % (isa, real),
        srcs = [
            "loops.c",
            "loops.h",
            "parallel.h",
        ],
        copts = ["-O3"] + select({
            "//tools/bazel:x86_64": flags,
            "//conditions:default": [],
        }),
        local_defines = [
            "KR_REAL=" + real,
            "KR_LOOPS=kr_loops_%s_%s" % (isa, real),
        ],
        textual_hdrs = glob(["*.inc"]),
        deps = ["//kernels:backend"],
    )
    for isa, flags in ISA_FLAGS.items()
    for real in REALS
]

c_library(
    name = "cpu",
    srcs = [
        "backend.c",
        "isa.c",
        "loops.h",
        "matrix_setup.c",
        "matrix_setup.h",
        "memory.c",
        "memory.h",
        "parallel.c",
        "parallel.h",
    ],
    hdrs = ["cpu.h"],
    copts = ["-fopenmp"],
    linkopts = ["-fopenmp"],
    visibility = ["//kernels:__pkg__"],
    deps = ["//kernels:backend"] + [
        ":loops_%s_%s" % (isa, real)
        for isa in ISA_FLAGS
        for real in REALS
    ],
)
