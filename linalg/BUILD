load("//tools/bazel:c.bzl", "c_folders")
load("//tools/bazel:scotch.bzl", "scotch_library")

# What libkrait_mpi sees.
cc_library(
    name = "mpi_entry",
    hdrs = ["mpi_entry.h"],
    visibility = ["//mpi:__pkg__"],
    deps = ["//kernels:transport"],
)

scotch_library(name = "scotch")

c_folders(
    name = "linalg",
    complex_srcs = [
        "sparse_factor/ildl.c",
        "sparse_factor/ilut.c",
    ],
    copts = ["-fopenmp-simd"],
    # do not sort
    folders = [
        "memory",
        "text",
        "array",
        "ufuncs",
        "routines",
        "operator",
        "csr",
        "sparse",
        "expression",
        "probing",
        "algebra",
        "dense_factor",
        "contraction",
        "fourier",
        "ordering",
        "sparse_factor",
        "distributed",
        "grids",
        "scaling",
        "files/bytes",
        "files/text",
        "files/contents",
        "files/formats",
        "files",
    ],
    linkopts = [
        "-lamd",
        "-lcamd",
        "-lz",
    ],
    visibility = [
        "//solvers:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":scotch",
        "//kernels:runtime",
    ],
)
