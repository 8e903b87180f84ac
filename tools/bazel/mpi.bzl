"""Targets that exist only where there is an MPI."""

load("@krait_mpi_library//:found.bzl", "FORTRAN_FLAGS", "FOUND")
load("@krait_petsc_library//:found.bzl", HAS_PETSC = "FOUND")
load(":fortran.bzl", "fortran_object")

def with_mpi(rule, **kwargs):
    """Declares a target only if there is one."""
    if FOUND:
        rule(**kwargs)

def with_petsc(rule, **kwargs):
    """Declares a target only if there is a PETSc too."""
    if HAS_PETSC:
        with_mpi(rule, **kwargs)

def mpi_fortran_program(name, src, flags = [], uses = [], **kwargs):
    """A program that uses krait_mpi, and MPI's own modules.

    Args:
      name: the program's.
      src: its one source file.
      flags: for the compiler.
      uses: other fortran_object targets whose modules it uses.
      **kwargs: for cc_binary.
    """
    if FORTRAN_FLAGS:
        modules = [Label("//fortran:object"), Label("//fortran:mpi_object")]
        fortran_object(name = name + "_object", src = src, flags = flags + FORTRAN_FLAGS, uses = uses + modules)
        native.cc_binary(name = name, srcs = uses + [name + "_object"], deps = [Label("//fortran:mpi")], **kwargs)
