load("//tools/bazel:cuda.bzl", "plugin_copy", "with_cuda")
load(":criterion.bzl", "criterion_test")

plugin_copy(name = "plugin")

cc_library(
    name = "support",
    testonly = True,
    srcs = glob(["support/*.c"]),
    hdrs = glob(["support/*.h"]),
    copts = [
        "-D_GNU_SOURCE",
        "-Wall",
    ],
    linkopts = ["-lcriterion"],
    linkstatic = True,
    deps = [
        "//:krait",
        "//kernels",
    ],
)

criterion_test(
    name = "kernels_test",
    srcs = glob(["kernels/*.c"]),
)

criterion_test(
    name = "linalg_test",
    srcs = glob(["linalg/*.c"]),
)

criterion_test(
    name = "solvers_test",
    srcs = glob(["solvers/*.c"]),
)

criterion_test(
    name = "cli_test",
    srcs = glob(["cli/*"]),
    data = [
        "//cli:krait",
        "//examples:hermitian_callback",
        "//examples:laplacian.mtx",
        "//examples:stencil",
    ],
)

with_cuda(
    criterion_test,
    name = "cuda_test",
    srcs = glob(["cuda/*.c"]),
    deps = ["@cuda_toolkit//:runtime"],
)
