load("@krait_fftw//:found.bzl", "FFTW_DEFINES")
load("//tools/bazel:cuda.bzl", "plugin_copy", "with_cuda")
load("//tools/bazel:fortran.bzl", "fortran_object", "fortran_program")
load("//tools/bazel:mpi.bzl", "mpi_fortran_program", "with_mpi", "with_petsc")
load(":criterion.bzl", "TEST_COPTS", "criterion_test")

plugin_copy(name = "plugin")

# The support that needs no Criterion.
PLAIN = [
    "support/guarded.c",
    "support/guarded_stages.c",
    "support/kept.c",
    "support/sliced_product.c",
    "support/slow_allocator.c",
]

cc_library(
    name = "plain_support",
    testonly = True,
    srcs = PLAIN,
    hdrs = [source[:-1] + "h" for source in PLAIN],
    copts = TEST_COPTS,
    linkstatic = True,
    local_defines = FFTW_DEFINES,
    deps = ["//kernels:runtime"],
)

cc_library(
    name = "allocator",
    testonly = True,
    srcs = ["faults/allocator.c"],
    hdrs = ["faults/allocator.h"],
    copts = TEST_COPTS,
    linkopts = ["-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free"],
    linkstatic = True,
    alwayslink = True,
)

cc_library(
    name = "support",
    testonly = True,
    srcs = glob(
        ["support/*.c"],
        exclude = PLAIN,
    ),
    hdrs = glob(["support/*.h"]),
    copts = TEST_COPTS,
    linkopts = ["-lcriterion"],
    linkstatic = True,
    local_defines = FFTW_DEFINES,
    deps = [
        ":plain_support",
        "//:krait",
    ],
)

criterion_test(
    name = "kernels_test",
    srcs = glob(
        ["kernels/*/*.c"],
        exclude = ["kernels/cuda/*"],
    ),
)

# The folders of linalg/ that each program tests.
[
    criterion_test(
        name = name,
        srcs = glob(["linalg/%s/*" % folder for folder in folders]) + support,
    )
    for name, folders, support in (
        (
            "arrays_test",
            ("array", "ufuncs", "routines"),
            [],
        ),
        (
            "operators_test",
            ("memory", "operator", "csr", "sparse", "expression", "probing", "algebra", "ordering", "scaling"),
            [],
        ),
        (
            "dense_test",
            ("dense_factor", "contraction", "fourier"),
            glob(["linalg/dense_reference.*"]),
        ),
        (
            "files_test",
            ("files",),
            [],
        ),
    )
]

criterion_test(
    name = "faults_test",
    srcs = glob(
        ["faults/*"],
        exclude = ["faults/allocator.*"],
    ),
    deps = [":allocator"],
)

# For ./dev races.
cc_binary(
    name = "races",
    testonly = True,
    srcs = ["races/setups.c"],
    copts = TEST_COPTS,
    deps = ["//:krait"],
)

# It skips unless KRAIT_PYTHON, or else python3, has NumPy 2.1 or later; ./dev test provides one.
sh_test(
    name = "numpy_test",
    srcs = ["numpy/run.sh"],
    args = ["$(location //:libkrait.so)"],
    data = glob(["numpy/*.py"]) + [
        "//:libkrait.so",
        "//:plugin",
        "//bench:harness/binding.py",
        "//python",
    ],
)

# It skips likewise without SciPy.
sh_test(
    name = "python_test",
    srcs = ["python/run.sh"],
    args = ["$(location //:libkrait.so)"],
    data = glob(["python/*.py"]) + [
        "interface/interface.txt",
        "//:libkrait.so",
        "//:plugin",
        "//cli:krait",
        "//examples:from_scipy.py",
        "//python",
    ],
)

criterion_test(
    name = "solvers_test",
    srcs = glob(["solvers/**/*.c"]),
)

criterion_test(
    name = "cli_test",
    srcs = glob(["cli/*"]),
    data = [
        "//cli:krait",
        "//examples:laplacian.mtx",
        "//examples:programs",
    ],
    deps = ["//cli:device_choice"],
)

with_cuda(
    criterion_test,
    name = "cuda_test",
    srcs = glob(["kernels/cuda/*.c"]),
    deps = [
        "//kernels/cuda/jit:compiler",
        "@krait_cuda_toolkit//:runtime",
    ],
)

fortran_object(
    name = "fortran_checks",
    src = "fortran/checks.f90",
    uses = ["//fortran:object"],
)

[
    fortran_program(
        name = "fortran_%s_test" % topic,
        src = "fortran/%s_test.f90" % topic,
        data = [
            ":plugin",
            "//examples:laplacian.mtx",
        ],
        flags = ["-std=f2008"],
        rule = cc_test,
        uses = [":fortran_checks"],
    )
    for topic in ("arrays", "errors", "grids", "legacy", "linalg", "operators", "solving", "spectral")
]

fortran_program(
    name = "fortran_kinds_test",
    src = "fortran/kinds_test.f90",
    flags = [
        "-fdefault-integer-8",
        "-fdefault-real-8",
    ],
    rule = cc_test,
)

sh_test(
    name = "fortran_drift_test",
    srcs = ["fortran/drift.py"],
    data = [
        "//fortran:mpi_source",
        "//fortran:source",
        "//include:header_files",
        "//mpi:include/krait/mpi.h",
    ],
)

sh_test(
    name = "interface_test",
    srcs = ["interface/check.py"],
    data = [
        "interface/interface.txt",
        "//cli:krait",
        "//fortran:krait.f90.in",
        "//fortran:krait_linalg.f90.in",
        "//include:header_files",
        "//mpi:include/krait/mpi.h",
    ],
)

with_mpi(
    cc_binary,
    name = "mpi_ranks",
    testonly = True,
    srcs = glob(["mpi/ranks/*"]),
    copts = TEST_COPTS,
    data = [":plugin"],
    deps = [
        ":allocator",
        ":plain_support",
        "//mpi",
    ],
)

mpi_fortran_program(
    name = "mpi_fortran",
    src = "mpi/ranks.f90",
    data = [":plugin"],
    flags = ["-std=f2008"],
    uses = [":fortran_checks"],
)

[
    with_mpi(
        sh_test,
        name = "%s_on_%d_test" % (program, ranks),
        srcs = ["mpi/mpirun.sh"],
        args = [
            str(ranks),
            "$(location %s)" % program,
        ],
        data = [program],
        # Ranks spin while they wait, so two tests at once would only slow each other down.
        tags = ["cpu:2"] if ranks > 1 else [],
    )
    for program in ("mpi_ranks", "mpi_fortran")
    for ranks in (1, 2, 3)
]

with_mpi(
    criterion_test,
    name = "mpi_cli_test",
    srcs = ["mpi/cli_test.c"],
    data = [
        "mpi/mpirun.sh",
        ":mpi_ranks",
        "//cli:krait",
        "//examples:mpi_programs",
        "//mpi:krait-mpi",
    ],
)

with_petsc(
    cc_binary,
    name = "petsc_program",
    testonly = True,
    srcs = ["petsc/program.c"],
    copts = TEST_COPTS,
    deps = [
        "@krait_mpi_library//:c",
        "@krait_petsc_library//:petsc",
    ],
)

[
    with_petsc(
        sh_test,
        name = "petsc_on_%d_test" % ranks,
        srcs = ["petsc/run.sh"],
        args = [str(ranks)],
        data = [
            "mpi/mpirun.sh",
            ":petsc_program",
            "//:libkrait.so",
            "//mpi:libkrait_mpi.so",
            "//petsc:libkrait_petsc.so",
        ],
        tags = ["cpu:2"] if ranks > 1 else [],
    )
    for ranks in (1, 2)
]
