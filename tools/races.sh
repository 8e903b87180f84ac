#!/usr/bin/env bash
# ./dev races
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_build_tools
need_fftw
need_mpi
need_packages clang libomp-dev
archer=$(find "$(dirname "$(readlink -f "$(command -v clang)")")/../lib" -name libarcher.so)
[[ -f $archer ]] || die "LLVM's libarcher.so was not found"
build --config=races //tests:races

# GCC's OpenMP hides its barriers from the sanitizer; LLVM's takes its place and reports them through
# Archer. GCC 12's sanitizer may also need addresses that are not randomised, which a container can refuse.
export OMP_TOOL_LIBRARIES=$archer OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive
export TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1
launcher=(setarch -R env)
"${launcher[@]}" true 2>/dev/null || launcher=(env)
exec "${launcher[@]}" LD_PRELOAD="${archer%/*}/libomp.so.5" "$root/bazel-bin/tests/races"
