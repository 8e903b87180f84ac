"""Local stand-ins for the repositories that Bazel would download, so that builds need no network."""

def _stand_in_impl(ctx):
    ctx.file("BUILD", "")
    for path, text in ctx.attr.files.items():
        ctx.file(path, text, executable = False)

_stand_in = repository_rule(_stand_in_impl, attrs = {"files": attr.string_dict()})

def _native_rules(*names):
    return "".join(["def %s(**kwargs):\n    native.%s(**kwargs)\n" % (n, n) for n in names])

def _empty_rules(*names):
    return "".join(["def %s(**kwargs):\n    pass\n" % n for n in names])

_JDK = """
package(default_visibility = ["//visibility:public"])
filegroup(name = "jdk")
toolchain_type(name = "none")
[
    toolchain(name = kind + "_toolchain_definition", toolchain = ":jdk", toolchain_type = ":none")
    for kind in ["runtime", "bootstrap_runtime"]
]
"""

_COVERAGE = """
[
    sh_binary(name = tool, srcs = ["absent.sh"], visibility = ["//visibility:public"])
    for tool in ["coverage_report_generator", "lcov_merger"]
]
"""

# buildifier: disable=unnamed-macro
def offline_repositories():
    """Declares the stand-ins. Call it first in WORKSPACE."""
    _stand_in(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _native_rules(
            "cc_binary",
            "cc_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ),
    })
    _stand_in(name = "local_jdk", files = {"BUILD": _JDK})
    _stand_in(name = "remote_coverage_tools", files = {
        "BUILD": _COVERAGE,
        "absent.sh": "#!/bin/sh\nexit 1\n",
    })

    # Bazel 4 asks for this one.
    _stand_in(name = "rules_java", files = {
        "java/BUILD": "",
        "java/defs.bzl": _native_rules("java_import", "java_runtime", "java_toolchain"),
    })

    # Bazel 7 asks for these.
    _stand_in(name = "bazel_skylib", files = {"bzl_library.bzl": _empty_rules("bzl_library")})
    _stand_in(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _empty_rules("py_binary", "py_library", "py_runtime_pair", "py_test"),
    })
