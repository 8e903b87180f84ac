cc_library(
    name = "headers",
    hdrs = glob(["krait/*.h"]),
    strip_include_prefix = "/include",
    visibility = ["//:__subpackages__"],
)
