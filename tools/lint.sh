#!/usr/bin/env bash
# ./dev lint, and with --fix, ./dev format
# shellcheck disable=SC2317 # functions are called through lint()
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"
cd "$root"

need_build_tools
need_fftw
need_petsc
need_packages libcriterion-dev git clang-format clang-tidy libomp-dev shellcheck
need_conda linters buildifier=8.5 ruff=0.16 mypy=2.3
linters=$root/.tools/linters/bin

# over PATTERN... -- COMMAND...: runs the command on the project's files that match.
over() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 -r "${@:2}"
}

c_files=('*.c' '*.h' '*.inc' '*.cu' '*.cuh')
bazel_files=(WORKSPACE '*BUILD' '*.bzl')

if [[ ${1:-} == --fix ]]; then
  over "${c_files[@]}" -- clang-format -i
  over "${bazel_files[@]}" -- "$linters/buildifier" --lint=off
  "$linters/ruff" format --quiet
  exit
fi

# clang-tidy 14 cannot parse CUDA 13's C++, so nvcc's warnings, as errors, stand in for it on .cu files.
tidy() {
  local flag sources=('*.c') flags=(-std=gnu11 -fopenmp -D_GNU_SOURCE -I. -Iinclude)
  flags+=(-DKR_REAL=double -DKR_LOOPS=kr_loops_portable_double)
  flags+=(-DKR_REAL_BYTES=8 -DKR_TILES=kr_tiles_portable_double -DKR_WITH_FFTW)
  flags+=(-DKR_SUFFIX=f64 -DKR_IS_REAL -DKR_ELEMENT_LOOPS=kr_portable_f64 '-DKR_CUDA_LIBRARIES=""')
  flags+=(-Xclang -analyzer-config -Xclang "max-nodes=${KRAIT_LINT_NODES:-225000}")
  if has_cuda_toolkit; then
    flags+=(-isystem "$(bazel info output_base 2>/dev/null)/external/krait_cuda_toolkit/include")
  else
    sources+=(':!kernels/cuda' ':!tests/kernels/cuda' ':!bench/drivers/cuda.c')
  fi
  if has_target //mpi; then
    flags+=(-Impi/include)
    for flag in $("${MPICC:-mpicc}" -show); do
      [[ $flag != -I* ]] || flags+=(-isystem "${flag#-I}")
    done
  else
    sources+=(':!mpi' ':!*/mpi/*' ':!bench/drivers/*ranks.c')
  fi
  if has_target //petsc:libkrait_petsc.so; then
    for flag in $(pkg-config --cflags-only-I petsc); do
      flags+=(-isystem "${flag#-I}")
    done
  else
    sources+=(':!petsc' ':!tests/petsc')
  fi
  over "${sources[@]}" -- -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" 2>&1 |
    sed '/ generated\.$/d'
}

# Bazel lets a target see the headers of its dependencies' dependencies, so it cannot check these.
layers() {
  ! git grep --untracked -nE '#include "(kernels|linalg|solvers)/' -- cli mpi/cli petsc examples bench &&
    ! git grep --untracked -nE '#include <(krait/)?mpi' -- include kernels linalg solvers cli &&
    ! git grep --untracked -nE '#include <cu(da|blas|sparse|solver|fft)' -- include kernels linalg solvers cli ':!kernels/cuda'
}

# Each block of C or Fortran in the README is a passage of an example, but for its indentation.
readme() {
  local examples block
  examples=$(sed 's/^ *//' examples/*.c examples/*.f90 examples/*.py)
  while IFS= read -r -d '' block; do
    [[ $examples == *"$block"* ]] || { echo "README.md: no example has this: $block" && return 1; }
  done < <(awk '/^```/ { if (inside) printf "%c", 0; inside = /^```(c|fortran|python)$/; next }
    inside { sub(/^ +/, ""); print }' README.md)
}

failed=0
lint() {
  echo "dev: $1" >&2
  "${@:2}" || failed=1
}

lint clang-format over "${c_files[@]}" -- clang-format --dry-run --Werror
lint clang-tidy tidy
lint layers layers
lint readme readme
# Bazel 4 and 7 have the C++ and shell rules built in, and loading them would need a network.
lint buildifier over "${bazel_files[@]}" -- "$linters/buildifier" --mode=check --lint=warn \
  --warnings=-native-cc-binary,-native-cc-common,-native-cc-info,-native-cc-library,-native-cc-test,-native-sh-test
lint shellcheck over dev .ci/run '*.sh' '*.bash' -- shellcheck --external-sources
lint ruff "$linters/ruff" check --quiet
lint "ruff format" "$linters/ruff" format --check --quiet
lint mypy over '*.py' ':!tests' -- "$linters/mypy"
exit "$failed"
