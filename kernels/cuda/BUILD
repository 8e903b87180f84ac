load("//tools/bazel:c.bzl", "c_binary")
load("//tools/bazel:cuda.bzl", "cuda_objects", "with_cuda")

with_cuda(
    cc_library,
    name = "headers",
    hdrs = glob([
        "*.cuh",
        "*.h",
    ]),
    deps = ["//kernels:backend"],
)

cuda_objects(
    name = "kernels",
    srcs = glob(["*.cu"]),
    deps = [":headers"],
)

# The runtime is linked statically, so the plug-in needs only NVIDIA's driver, and NVRTC for ufuncs.
with_cuda(
    c_binary,
    name = "libkrait_cuda.so",
    srcs = glob(["*.c"]) + [":kernels"],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    visibility = ["//:__subpackages__"],
    deps = [
        "exports.lds",
        ":headers",
        "//kernels/cuda/jit:compiler",
        "@cuda_toolkit//:runtime",
    ],
)
