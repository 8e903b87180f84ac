#!/usr/bin/env bash
# ./dev test [FLAGS...] [TARGETS...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"
cd "$root"

need_build_tools
need_fftw
need_petsc
need_packages libcriterion-dev gfortran python3 bzip2 xz-utils zstd
need_numpy

flags=() targets=()
for argument in "$@"; do
  [[ $argument == //* ]] && targets+=("$argument") || flags+=("$argument")
done
((${#targets[@]} > 0)) || targets=(//tests/...)
tests=$(bazel query "tests(set(${targets[*]}))" 2>/dev/null) || die "Bazel cannot read the build files"

# Bazel's status is 3 when tests ran and failed.
status=0
run_bazel test --build_tests_only --show_result=0 --show_progress_rate_limit=10 \
  --test_env=KRAIT_PYTHON="$root/.tools/numpy/bin/python" "${flags[@]}" "${targets[@]}" || status=$?
((status == 0 || status == 3)) || die "the build failed"

logs=()
for target in $tests; do
  target=${target#//}
  logs+=("bazel-testlogs/${target/://}/test.log")
done
SOME_FAILED=$status exec tools/count_tests.sh "${logs[@]}"
