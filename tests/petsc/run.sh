#!/usr/bin/env bash
# run.sh RANKS: the program, with the libraries laid out as an installation has them.
set -euo pipefail
lib=$(mktemp -d)
trap 'rm -rf "$lib"' EXIT
cp libkrait.so "$lib/libkrait.so.0"
cp mpi/libkrait_mpi.so "$lib/libkrait_mpi.so.0"
cp petsc/libkrait_petsc.so "$lib"
tests/mpi/mpirun.sh "$1" tests/petsc_program -dll_append "$lib/libkrait_petsc.so" -ksp_type krait
