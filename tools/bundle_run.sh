#!/usr/bin/env bash
# The entry point of a bundle, on a node that has a GPU.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${CUDA_HOME:-/usr/local/cuda}/lib64:$bundle/suitesparse
export PATH=$PATH:$bundle/bin
[[ -e $bundle/libkrait.so ]] || tar --extract --file "$bundle/programs.tar.xz" --directory "$bundle"

failed=0

# logged NAME COMMAND...: runs a test program, with a missing GPU counted as a failure.
logged() {
  KRAIT_TEST_NEEDS_GPU=1 OMP_WAIT_POLICY=passive "${@:2}" >"logs/$1.log" 2>&1 || {
    failed=1
    grep -v '^ok ' "logs/$1.log"
  }
}

# run_tests [WRAPPER...] -- FLAGS...: every test program. Those in Fortran ignore the flags.
run_tests() {
  local wrapper=() program
  while [[ $1 != -- ]]; do
    wrapper+=("$1")
    shift
  done
  cd "$bundle"
  rm -rf logs
  mkdir logs
  for program in tests/*_test; do
    logged "${program#tests/}" env LD_LIBRARY_PATH="$bundle/lib:$LD_LIBRARY_PATH" \
      "${wrapper[@]}" "$program" --tap --timeout=300 "${@:2}"
  done
}

# run_over_ranks NAME COMMAND...: on two ranks and on three, if the bundle was made with MPI.
run_over_ranks() {
  local ranks
  for ranks in 2 3; do
    [[ ! -e tests/mpi_ranks ]] || logged "$1_on_$ranks" \
      env LD_LIBRARY_PATH="$bundle/lib:$LD_LIBRARY_PATH" tests/mpi/mpirun.sh "$ranks" "${@:2}"
  done
}

case ${1:-} in
  test)
    run_tests -- "${@:2}"
    run_over_ranks mpi_ranks tests/mpi_ranks
    run_over_ranks mpi_fortran tests/mpi_fortran
    logged numpy_test tests/numpy/run.sh libkrait.so
    logged python_test env LD_LIBRARY_PATH="$bundle/lib:$LD_LIBRARY_PATH" tests/python/run.sh libkrait.so
    SOME_FAILED=$failed tests/count_tests.sh logs/*.log
    ;;
  sanitize)
    # Some tests make CUDA calls fail on purpose.
    sanitizer=(compute-sanitizer --tool "${2:-memcheck}" --target-processes all --error-exitcode 1
      --report-api-errors no)
    run_tests "${sanitizer[@]}" -- --filter '*/*_on_cuda' --timeout=900
    run_over_ranks mpi_ranks "${sanitizer[@]}" tests/mpi_ranks '*_on_cuda'
    SOME_FAILED=$failed tests/count_tests.sh logs/*.log
    ;;
  bench)
    exec python3 "$bundle/bench/run.py" "${@:2}"
    ;;
  *)
    cat <<'END'
usage: ./run test [CRITERION FLAGS...]   every test
       ./run sanitize [TOOL]             the GPU's tests under compute-sanitizer (default: memcheck)
       ./run bench SUITES...             the benchmarks: threads, reading, ufuncs, products, gpu,
                                         commands, devices, ufuncs-gpu, products-gpu, many-gpu,
                                         large-gpu, accuracy-gpu, mixed, mpi-cores, mpi-gpu,
                                         mpi-scaling,
                                         direct-threads, direct-gpu, multigrid-threads, multigrid-gpu,
                                         methods-gpu, matrix-free-gpu, eigen-gpu, batch-gpu
END
    ;;
esac
