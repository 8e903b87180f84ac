"""Finds PETSc, which is optional, through pkg-config.

@krait_petsc_library//:petsc links it. KRAIT_PETSC=on demands it and KRAIT_PETSC=off leaves it out;
otherwise it is used if it is of version 3.18 or later, and was built with the MPI of mpicc.
"""

_BUILD = """
cc_library(
    name = "petsc",
    hdrs = glob(["include*/**/*.h"]),
    includes = {includes},
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _flags(ctx):
    found = ctx.execute(["pkg-config", "--cflags", "--libs", "petsc >= 3.18"]) if ctx.which("pkg-config") else None
    flags = [flag for flag in found.stdout.strip().split(" ") if flag] if found else []
    ctx.file("probe.c", "#include <petsc/private/kspimpl.h>\n")
    wrapper = ctx.which(ctx.os.environ.get("MPICC", "mpicc"))
    return flags if flags and wrapper and ctx.execute([wrapper, "-fsyntax-only", "probe.c"] + flags).return_code == 0 else []

def _petsc_library_impl(ctx):
    wish = ctx.os.environ.get("KRAIT_PETSC", "")
    if wish not in ["", "on", "off"]:
        fail("KRAIT_PETSC is '%s'; it must be on or off" % wish)
    flags = _flags(ctx) if wish != "off" else []
    if wish == "on" and not flags:
        fail("pkg-config finds no PETSc 3.18 or later that has mpicc's MPI; install one, or set KRAIT_PETSC=off")
    folders = [flag[2:] for flag in flags if flag.startswith("-I")]
    includes = ["include%d" % k for k in range(len(folders))]
    for folder, name in zip(folders, includes):
        ctx.symlink(folder, name)
    linkopts = [flag for flag in flags if flag.startswith(("-L", "-l", "-Wl,"))]
    linkopts += ["-Wl,-rpath," + flag[2:] for flag in flags if flag.startswith("-L")]
    ctx.file("BUILD", _BUILD.format(includes = includes, linkopts = linkopts))
    ctx.file("found.bzl", "FOUND = %r\n" % bool(flags))

petsc_library = repository_rule(
    _petsc_library_impl,
    environ = ["KRAIT_PETSC", "KRAIT_PETSC_VERSION", "MPICC", "PKG_CONFIG_PATH"],
    local = True,
)
