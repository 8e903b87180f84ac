load("//tools/bazel:c.bzl", "c_library")

package(default_visibility = [":__subpackages__"])

# The folders, from the bottom up. Those below the back ends have no code to link, so that the CUDA
# plug-in can depend on them; the sources in base/ go into the runtime.
cc_library(
    name = "base",
    hdrs = glob(["base/*.h"]),
    deps = ["//include:headers"],
)

cc_library(
    name = "ops",
    hdrs = glob(["ops/*.h"]),
    deps = [":base"],
)

# The CPU's loops include these, and the CUDA plug-in embeds them.
filegroup(
    name = "element_sources",
    srcs = glob(["elements/*"]),
)

cc_library(
    name = "elements",
    textual_hdrs = [":element_sources"],
)

cc_library(
    name = "krylov",
    hdrs = glob(["krylov/*.h"]),
    textual_hdrs = glob([
        "batch/*.inc",
        "krylov/*.inc",
    ]),
    deps = [":ops"],
)

# What the fused passes include. The CUDA plug-in embeds them too.
filegroup(
    name = "fused_sources",
    srcs = glob(["krylov/*.h"]) + [
        "base/dtype.h",
        "base/inline.h",
        "ops/linear_terms.h",
        "ops/relaxation.h",
        "ops/row_function.h",
        "ops/sliced_matrix.h",
        "ops/sweep.h",
        "ops/vector.h",
    ],
)

cc_library(
    name = "setup",
    hdrs = glob(["setup/*.h"]),
    textual_hdrs = glob(["setup/*.inc"]),
    deps = [":ops"],
)

cc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [":krylov"],
)

# What libkrait_mpi sees.
cc_library(
    name = "transport",
    hdrs = ["runtime/transport.h"],
    visibility = ["//linalg:__pkg__"],
    deps = ["//include:headers"],
)

c_library(
    name = "runtime",
    srcs = glob([
        "base/*.c",
        "runtime/*.c",
    ]),
    hdrs = glob(["runtime/*.h"]),
    linkopts = [
        "-ldl",
        "-lm",
        "-lpthread",
    ],
    visibility = [
        "//linalg:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":elements",
        "//kernels/cpu",
    ],
)
