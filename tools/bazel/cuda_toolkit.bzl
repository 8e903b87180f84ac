"""Finds the CUDA toolkit, if the machine has one.

The repository's toolkit.bzl defines NVCC (empty without a toolkit), ARCHITECTURES, and LIBRARIES,
the folder of its libraries.
These environment variables steer it:

  KRAIT_CUDA=off            build as if there were no toolkit
  CUDA_HOME                 where to look, before nvcc on PATH and /usr/local/cuda
  KRAIT_CUDA_ARCHITECTURES  compute capabilities to compile for, such as "80,90"
"""

# Turing, Ampere, Hopper and the two Blackwell families. Each also serves its later minor versions.
_ARCHITECTURES = ["75", "80", "90", "100", "120"]

_BUILD = """
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "headers",
    hdrs = glob(["include/*.h", "include/*.hpp", "include/crt/*"]),
    includes = ["include"],
)

cc_library(
    name = "runtime",
    srcs = ["lib/libcudart_static.a"],
    linkopts = ["-ldl", "-lpthread", "-lrt"],
    deps = [":headers"],
)

cc_library(
    name = "cublas_and_cusparse",
    linkopts = ["-L{libraries}", "-Wl,-rpath,{libraries}", "-lcublas", "-lcusparse"],
    deps = [":runtime"],
)
"""

def _find_home(ctx):
    if ctx.os.environ.get("KRAIT_CUDA") == "off":
        return None
    homes = [ctx.os.environ.get("CUDA_HOME")]
    nvcc = ctx.which("nvcc")
    if nvcc:
        homes.append(str(nvcc.realpath.dirname.dirname))
    homes.append("/usr/local/cuda")
    for home in homes:
        if home and ctx.path(home + "/bin/nvcc").exists:
            return home
    return None

def _find_libraries(ctx, home):
    for folder in ["lib64", "lib", "lib/x86_64-linux-gnu"]:
        if ctx.path("%s/%s/libcudart_static.a" % (home, folder)).exists:
            return "%s/%s" % (home, folder)
    fail("%s has nvcc but no libcudart_static.a; set CUDA_HOME, or KRAIT_CUDA=off" % home)

def _choose_architectures(ctx, nvcc):
    chosen = ctx.os.environ.get("KRAIT_CUDA_ARCHITECTURES")
    if chosen:
        return chosen.split(",")
    known = ctx.execute([nvcc, "--list-gpu-arch"]).stdout.splitlines()
    return [a for a in _ARCHITECTURES if "compute_" + a in known]

def _cuda_toolkit_impl(ctx):
    home = _find_home(ctx)
    nvcc = home + "/bin/nvcc" if home else ""
    architectures = _choose_architectures(ctx, nvcc) if home else []
    libraries = _find_libraries(ctx, home) if home else ""
    ctx.file("toolkit.bzl", "NVCC = %r\nARCHITECTURES = %r\nLIBRARIES = %r\n" % (nvcc, architectures, libraries))
    if not home:
        ctx.file("BUILD", "")
        return
    ctx.symlink(home + "/include", "include")
    ctx.symlink(libraries + "/libcudart_static.a", "lib/libcudart_static.a")
    ctx.file("BUILD", _BUILD.format(libraries = libraries))

cuda_toolkit = repository_rule(
    _cuda_toolkit_impl,
    environ = ["CUDA_HOME", "KRAIT_CUDA", "KRAIT_CUDA_ARCHITECTURES", "PATH"],
    local = True,
)
