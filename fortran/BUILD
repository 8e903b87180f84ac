load("//tools/bazel:fortran.bzl", "fortran_object", "strict_flags")
load("//tools/bazel:mpi.bzl", "with_mpi")

package(default_visibility = ["//visibility:public"])

exports_files([
    "krait.f90.in",
    "krait_linalg.f90.in",
])

[
    genrule(
        name = prefix + "source",
        srcs = glob(["**/*.f90*"]) + [
            "bindings.awk",
            "//include:header_files",
            "//include:krait/krait.h",
            "//mpi:include/krait/mpi.h",
        ],
        outs = [module + ".f90"],
        cmd = "$(location assemble.sh) $$(dirname $(location krait.f90.in)) %s " % module +
              "$(location //include:krait/krait.h) $(location //mpi:include/krait/mpi.h) > $@",
        tools = ["assemble.sh"],
    )
    for prefix, module in (
        ("", "krait"),
        ("mpi_", "krait_mpi"),
    )
]

# The default apply_adjoint looks at nothing. The module only passes arguments on, so optimising it
# would gain nothing, and take long.
FLAGS = strict_flags() + [
    "-Wno-unused-dummy-argument",
    "-O0",
]

fortran_object(
    name = "object",
    src = ":source",
    flags = FLAGS,
)

fortran_object(
    name = "mpi_object",
    src = ":mpi_source",
    flags = FLAGS,
    uses = [":object"],
)

cc_library(
    name = "fortran",
    srcs = [":object"],
    linkopts = ["-lgfortran"],
    linkstatic = True,
    deps = ["//:krait"],
)

with_mpi(
    cc_library,
    name = "mpi",
    srcs = [":mpi_object"],
    linkstatic = True,
    deps = [
        ":fortran",
        "//mpi",
        "@krait_mpi_library//:fortran",
    ],
)

[
    genrule(
        name = prefix + "archive",
        srcs = [prefix + "object"],
        outs = ["libkrait_%sfortran.a" % prefix],
        cmd = "ar rcsD $@ $<",
    )
    for prefix in ("", "mpi_")
]
