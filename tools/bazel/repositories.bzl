"""What a workspace that uses Krait must declare."""

load(":cuda_toolkit.bzl", "cuda_toolkit")
load(":fftw.bzl", "fftw")
load(":mpi_library.bzl", "mpi_library")
load(":petsc_library.bzl", "petsc_library")

# buildifier: disable=unnamed-macro
def krait_repositories():
    """Looks for the optional libraries on this machine. It downloads nothing."""
    cuda_toolkit(name = "krait_cuda_toolkit")
    fftw(name = "krait_fftw")
    mpi_library(name = "krait_mpi_library")
    petsc_library(name = "krait_petsc_library")
