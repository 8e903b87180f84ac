load("//tools/bazel:c.bzl", "c_binary")
load("//tools/bazel:mpi.bzl", "with_petsc")

with_petsc(
    c_binary,
    name = "libkrait_petsc.so",
    srcs = glob([
        "*.c",
        "*.h",
    ]) + [
        "//:libkrait.so",
        "//mpi:libkrait_mpi.so",
    ],
    # PETSc's macros convert freely, and its names for reasons differ between versions.
    copts = [
        "-Wno-deprecated-declarations",
        "-Wno-sign-conversion",
    ],
    linkopts = [
        "-Wl,--no-undefined",
        "-Wl,-rpath,$$ORIGIN",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "//mpi:header",
        "@krait_petsc_library//:petsc",
    ],
)
