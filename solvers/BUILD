load("//tools/bazel:c.bzl", "c_folders")

c_folders(
    name = "solve",
    # do not sort
    folders = [
        "options",
        "methods",
        "spectral",
        "driver",
        "precond",
        "precond/factor",
        "precond/multigrid",
        "auto",
    ],
    deps = ["//linalg"],
)

# What is built on solves.
c_folders(
    name = "solvers",
    exclude = ["*.c"],
    # do not sort
    folders = [
        "functions",
        "eigen",
        "batch",
    ],
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [":solve"],
)
