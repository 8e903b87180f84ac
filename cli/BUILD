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

c_library(
    name = "device_choice",
    srcs = ["device_choice.c"],
    hdrs = ["device_choice.h"],
    deps = [":failure"],
)

cc_library(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
)

plugin_copy(name = "plugin")

SERIAL = [
    "alone.c",
    "convert.c",
    "devices.c",
    "extremes.c",
    "extremes.h",
    "gallery_command.c",
    "info.c",
    "main.c",
    "plot/pattern.c",
]

# What krait and krait-mpi share. Each defines the functions of processes.h.
c_library(
    name = "solving",
    srcs = glob(
        [
            "*.c",
            "plot/*.c",
        ],
        exclude = SERIAL + [
            "device_choice.c",
            "failure.c",
        ],
    ),
    hdrs = glob(
        [
            "*.h",
            "plot/*.h",
        ],
        exclude = SERIAL,
    ),
    copts = ["-fopenmp"],
    visibility = ["//mpi:__pkg__"],
    deps = [
        ":device_choice",
        ":failure",
    ],
)

c_binary(
    name = "krait",
    srcs = SERIAL,
    data = [":plugin"],
    visibility = ["//visibility:public"],
    deps = [
        ":gallery",
        ":solving",
    ],
)
