load("//tools/bazel:c.bzl", "c_archive", "c_binary", "c_library")
load("//tools/bazel:cuda.bzl", "plugin_copy")
load("//tools/bazel:mpi.bzl", "with_mpi")

package(default_visibility = ["//visibility:public"])

exports_files(["include/krait/mpi.h"])

plugin_copy(name = "plugin")

with_mpi(
    cc_library,
    name = "header",
    hdrs = ["include/krait/mpi.h"],
    strip_include_prefix = "include",
    deps = [
        "//include:headers",
        "@krait_mpi_library//:c",
    ],
)

with_mpi(
    c_library,
    name = "own",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-fopenmp"],
    visibility = ["//visibility:private"],
    deps = [
        ":header",
        "//linalg:mpi_entry",
    ],
)

# The library, for programs that Bazel builds.
with_mpi(
    cc_library,
    name = "mpi",
    deps = [
        ":own",
        "//:krait",
    ],
)

with_mpi(
    c_binary,
    name = "libkrait_mpi.so",
    srcs = ["//:libkrait.so"],
    linkopts = [
        "-Wl,-soname,libkrait_mpi.so.0",
        "-Wl,--version-script=$(location //tools:exports.lds)",
        "-Wl,--no-undefined",
        "-Wl,-rpath,$$ORIGIN",
    ],
    linkshared = True,
    deps = [
        ":own",
        "//tools:exports.lds",
    ],
)

with_mpi(
    c_archive,
    name = "archive",
    out = "static/libkrait_mpi.a",
    library = ":own",
)

with_mpi(
    c_binary,
    name = "krait-mpi",
    srcs = glob(["cli/*"]),
    data = [":plugin"],
    deps = [
        ":mpi",
        "//cli:solving",
    ],
)
