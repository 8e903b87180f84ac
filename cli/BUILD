load("//tools/bazel:c.bzl", "c_binary", "c_library")
load("//tools/bazel:cuda.bzl", "plugin_copy")

package(default_visibility = [
    "//bench:__pkg__",
    "//tests:__subpackages__",
])

c_library(
    name = "failure",
    srcs = ["failure.c"],
    hdrs = ["failure.h"],
    deps = ["//:krait"],
)

c_library(
    name = "gallery",
    srcs = glob(["gallery/*.c"]),
    hdrs = glob(["gallery/*.h"]),
    deps = [":failure"],
)

cc_library(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
)

plugin_copy(name = "plugin")

c_binary(
    name = "krait",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "failure.*",
            "stopwatch.h",
        ],
    ),
    data = [":plugin"],
    visibility = ["//visibility:public"],
    deps = [
        ":failure",
        ":gallery",
        ":stopwatch",
    ],
)
