load("//tools/bazel:c.bzl", "c_library")
load("//tools/bazel:cuda.bzl", "NVRTC_DEFINES", "with_cuda")

genrule(
    name = "embedded",
    srcs = glob(["device/*"]) + [
        "geometry.h",
        "tile_walk.h",
        "//include:array_headers",
        "//kernels:element_sources",
        "//kernels:fused_sources",
        "//kernels/cuda:row_kernel_sources",
    ],
    outs = ["embedded.c"],
    cmd = "$(location embed.sh) $(SRCS) > $@",
    tools = ["embed.sh"],
)

# It needs no GPU and does not call the CUDA runtime, so that tests can compile kernels anywhere.
with_cuda(
    c_library,
    name = "compiler",
    srcs = glob(["*.c"]) + [":embedded"],
    hdrs = glob(["*.h"]),
    linkopts = [
        "-ldl",
        "-lpthread",
    ],
    local_defines = NVRTC_DEFINES,
    visibility = [
        "//kernels/cuda:__pkg__",
        "//tests:__pkg__",
    ],
    deps = [
        "//kernels:backend",
        "@krait_cuda_toolkit//:headers",
    ],
)
