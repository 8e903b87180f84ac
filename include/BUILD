exports_files(["krait/krait.h"])

cc_library(
    name = "headers",
    hdrs = glob(["krait/*.h"]),
    strip_include_prefix = "/include",
    visibility = ["//:__subpackages__"],
)

filegroup(
    name = "header_files",
    srcs = glob(["krait/*.h"]),
    visibility = [
        "//fortran:__pkg__",
        "//tests:__pkg__",
    ],
)

# What kr_array's definition needs. The CUDA plug-in embeds them for NVRTC.
filegroup(
    name = "array_headers",
    srcs = [
        "krait/api.h",
        "krait/array.h",
        "krait/context.h",
        "krait/error.h",
    ],
    visibility = ["//kernels/cuda/jit:__pkg__"],
)
