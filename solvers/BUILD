load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "solvers",
    srcs = glob(["**/*.c"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//linalg"],
)
