load("//tools/bazel:c.bzl", "c_binary")
load("//tools/bazel:cuda.bzl", "cuda_objects", "if_cuda", "plugin_copy", "with_cuda")
load("//tools/bazel:fortran.bzl", "fortran_program", "strict_flags")
load("//tools/bazel:mpi.bzl", "mpi_fortran_program", "with_mpi")

package(default_visibility = ["//tests:__pkg__"])

# Written by the command in its first comment.
exports_files([
    "from_scipy.py",
    "laplacian.mtx",
])

plugin_copy(name = "plugin")

[
    c_binary(
        name = source[:-len(".c")],
        srcs = [source],
        data = [":plugin"],
        deps = ["//:krait"],
    )
    for source in glob(["*.c"])
]

[
    fortran_program(
        name = source[:-len(".f90")],
        src = source,
        data = [":plugin"],
        flags = strict_flags() + ["-ffpe-trap=invalid,zero,overflow"],
    )
    for source in glob(["*.f90"])
]

cuda_objects(
    name = "stream_callback_object",
    srcs = ["gpu/stream_callback.cu"],
    deps = ["//include:headers"],
)

with_cuda(
    c_binary,
    name = "stream_callback",
    srcs = [":stream_callback_object"],
    data = [":plugin"],
    deps = [
        "//:krait",
        "@krait_cuda_toolkit//:runtime",
    ],
)

filegroup(
    name = "programs",
    srcs = [source.split(".")[0] for source in glob([
        "*.c",
        "*.f90",
    ])] + if_cuda(["stream_callback"]),
)

[
    with_mpi(
        c_binary,
        name = "mpi_" + name,
        srcs = ["mpi/%s.c" % name],
        deps = ["//mpi"],
    )
    for name in ("halo", "rows")
]

mpi_fortran_program(
    name = "mpi_halo_fortran",
    src = "mpi/halo.f90",
    flags = strict_flags(),
)

with_mpi(
    filegroup,
    name = "mpi_programs",
    srcs = [
        "mpi_halo",
        "mpi_halo_fortran",
        "mpi_rows",
    ],
)
