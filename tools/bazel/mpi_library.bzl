"""Finds MPI, which is optional, through its compiler wrappers.

@krait_mpi_library//:c links it, and :fortran its Fortran bindings too. KRAIT_MPI=on demands it and
KRAIT_MPI=off leaves it out; otherwise it is used if there is an mpicc. MPICC and MPIFORT name other
wrappers.
"""

_BUILD = """
package(default_visibility = ["//visibility:public"])
cc_library(name = "c", hdrs = glob(["include*/**/*.h"]), includes = {includes}, linkopts = {c})
cc_library(name = "fortran", linkopts = {fortran})
"""

def _flags(ctx, variable, default):
    """The wrapper's flags. Intel's quotes its paths, and passes the linker's by -Xlinker."""
    wrapper = ctx.os.environ.get(variable, default)
    shown = ctx.execute(["sh", "-c", '"$0" -show | xargs printf "%s\\n"', wrapper])
    return shown.stdout.replace("-Xlinker\n", "-Wl,").splitlines()[1:]

def _only(flags, prefixes):
    return [flag for flag in flags if flag.startswith(prefixes)]

def _mpi_library_impl(ctx):
    wish = ctx.os.environ.get("KRAIT_MPI", "")
    if wish not in ["", "on", "off"]:
        fail("KRAIT_MPI is '%s'; it must be on or off" % wish)
    c = _flags(ctx, "MPICC", "mpicc") if wish != "off" else []
    folders = [flag[2:] for flag in _only(c, "-I")]
    found = any([ctx.path(folder + "/mpi.h").exists for folder in folders])
    if wish == "on" and not found:
        fail("mpicc, with its mpi.h, was not found; install an MPI, or set KRAIT_MPI=off")
    fortran = _flags(ctx, "MPIFORT", "mpifort") if found else []
    includes = ["include%d" % k for k in range(len(folders) if found else 0)]
    for folder, name in zip(folders, includes):
        ctx.symlink(folder, name)
    linking = ("-L", "-l", "-Wl,")
    ctx.file("BUILD", _BUILD.format(includes = includes, c = _only(c, linking), fortran = _only(fortran, linking)))
    ctx.file("found.bzl", "FOUND = %r\nFORTRAN_FLAGS = %r\n" % (found, _only(fortran, "-I")))

mpi_library = repository_rule(
    _mpi_library_impl,
    environ = ["KRAIT_MPI", "KRAIT_MPI_WRAPPER", "MPICC", "MPIFORT"],
    local = True,
)
