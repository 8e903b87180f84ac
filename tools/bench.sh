#!/usr/bin/env bash
# ./dev bench
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_build_tools
[[ " $* " != *" mpi"* ]] || need_mpi
command -v python3 >/dev/null || need_packages python3
build //bench:all //cli:krait //:all
if (($# == 0)); then
  set -- cpu threads ufuncs products
  if [[ $("$root/bazel-bin/cli/krait" devices 2>/dev/null) == *cuda:0* ]]; then
    set -- "$@" gpu
  fi
fi

python=python3
if [[ " $* " == *" direct "* || " $* " == *" auto "* ]]; then
  need_conda direct-peers scipy petsc4py 'scikit-sparse>=0.5' mkl 'libblas=*=*openblas'
  python=$root/.tools/direct-peers/bin/python
elif [[ " $* " =~ \ (cpu|commands|devices|mpi|mpi-multigrid|mpi-scaling|accuracy|accuracy-gpu|variants|large|mixed|direct-threads|direct-gpu|multigrid-threads|multigrid-gpu|methods-gpu|eigen|eigen-gpu|counts|pinv|many|many-gpu|python|reading)\  ]]; then
  need_conda peers scipy petsc4py
  python=$root/.tools/peers/bin/python
elif [[ " $* " == *" ufuncs "* || " $* " == *" products "* || " $* " == *" matrix-free"* ]]; then
  need_conda numpy-peer numpy # the latest, which Debian's Python is too old for
  python=$root/.tools/numpy-peer/bin/python
fi
exec "$python" "$root/bench/run.py" --programs "$root/bazel-bin/bench" "$@"
