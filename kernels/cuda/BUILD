load("//tools/bazel:c.bzl", "c_binary")
load("//tools/bazel:cuda.bzl", "cuda_folders", "with_cuda")

with_cuda(
    cc_library,
    name = "gpu",
    hdrs = [
        "gpu.h",
        "reduction_slots.h",
    ],
    deps = [
        "//kernels:setup",
        "//kernels/cuda/jit:compiler",
        "@krait_cuda_toolkit//:headers",
    ],
)

with_cuda(
    cuda_folders,
    name = "folders",
    # do not sort
    folders = [
        "runtime",
        "sparse",
        "setup",
        "vectors",
        "krylov",
        "arrays",
        "dense",
    ],
    deps = [":gpu"],
)

# The kernels that NVRTC compiles again, around a row function.
filegroup(
    name = "row_kernel_sources",
    srcs = [
        "krylov/fused_passes.cuh",
        "krylov/global_steps.cuh",
        "krylov/iterate.cuh",
        "krylov/row_partition.cuh",
        "krylov/shared_steps.cuh",
        "reduction_slots.h",
        "runtime/grid_reduce.cuh",
        "runtime/number.cuh",
        "sparse/relax.cuh",
        "sparse/row_product.cuh",
        "sparse/spmv.cuh",
        "sparse/spmv_shared.cuh",
    ],
    visibility = ["//kernels/cuda/jit:__pkg__"],
)

# The runtime is linked statically, so the plug-in loads with only NVIDIA's driver.
with_cuda(
    c_binary,
    name = "libkrait_cuda.so",
    srcs = ["plugin.c"],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    visibility = ["//:__subpackages__"],
    deps = [
        "exports.lds",
        ":folders",
        "@krait_cuda_toolkit//:runtime",
    ],
)
