load("//tools/bazel:c.bzl", "c_binary")
load("//tools/bazel:cuda.bzl", "plugin_copy")

package(default_visibility = ["//tests:__pkg__"])

# Written by the command in its first comment.
exports_files(["laplacian.mtx"])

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
