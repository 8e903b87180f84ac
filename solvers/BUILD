load("//tools/bazel:c.bzl", "c_folders")

c_folders(
    name = "solvers",
    # do not sort
    folders = [
        "options",
        "methods",
        "eigen",
        "driver",
        "precond",
        "precond/factor",
        "precond/multigrid",
        "auto",
    ],
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//linalg"],
)
