#!/usr/bin/env bash
# binaries.sh FOLDER: builds what the Python package holds, and puts it in FOLDER's bin/ and lib/.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

export KRAIT_FFTW=off
need_build_tools
# pip's checkout of a URL is thrown away, and so should its build be.
[[ -e $root/bazel-bin ]] || trap 'run_bazel clean --expunge' EXIT
build //cli:krait //:libkrait.so //:plugin
install -D --strip -t "$1/bin" "$root/bazel-bin/cli/krait"
install -D --strip -t "$1/lib" "$root/bazel-bin/libkrait.so"
if has_cuda_toolkit; then
  install --strip -t "$1/lib" "$root/bazel-bin/libkrait_cuda.so"
fi
