#!/usr/bin/env bash
# ./dev mpich: the MPI tests with MPICH in place of Open MPI.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_mpi # first, so that MPICH does not become the system's mpicc
need_packages libmpich-dev mpich

# MPICH's ranks spin while they wait, so the tests run one at a time.
MPICC=mpicc.mpich MPIFORT=mpifort.mpich exec "$root/tools/test.sh" --test_env=MPIRUN=mpirun.mpich \
  --local_test_jobs=1 //tests:mpi_{ranks_on_2,fortran_on_2,cli}_test
