filegroup(
    name = "python",
    srcs = glob(["krait/*.py"]),
    visibility = ["//tests:__pkg__"],
)
