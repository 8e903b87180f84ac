#!/usr/bin/env bash
# mpirun.sh RANKS PROGRAM [ARGUMENTS...]: runs it on this machine, whatever its cores.
# MPIRUN names the launcher. Any MPI but Open MPI ignores these settings, except the time limit.
set -euo pipefail

# Open MPI names its files after process ids, which sandboxes repeat.
private=$(mktemp -d /tmp/krait-mpi.XXXXXX)
trap 'rm -rf "$private"' EXIT

export HOME=$private TMPDIR=$private OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=${OMPI_MCA_btl:-self,vader} OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_btl_vader_backing_directory=$private OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_odls_base_sigkill_timeout=0       # or each failure takes two seconds
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 # Open MPI has leaks of its own
export OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_hwloc_base_binding_policy=none MPIEXEC_TIMEOUT=280
"${MPIRUN:-mpirun}" -n "$@"
