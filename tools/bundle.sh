#!/usr/bin/env bash
# ./dev bundle DIR
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

(($# == 1)) || die "usage: ./dev bundle DIR"
need_build_tools
need_fftw
need_mpi
need_packages libcriterion-dev gfortran bzip2 xz-utils zstd
build //...
mkdir -p "$1"/{bench,bin,cli,examples,lib,mpi,suitesparse,tests/{mpi,numpy}}
bundle=$(cd "$1" && pwd)

# Programs keep their places in the tree, where the tests look for them, and find the plug-in in ../lib.
# The tests come from a query, since bazel-bin keeps those of older commits.
mapfile -t tests < <(cd "$root" && bazel query 'kind("cc_(test|binary)", //tests:all)' 2>/dev/null | sed 's|//tests:|tests/|')
cd "$root/bazel-bin"
for program in libkrait.so cli/krait mpi/krait-mpi "${tests[@]}" bench/* examples/*; do
  if [[ -f $program && $program != */*.* && $(head -c 4 "$program") == $'\177ELF' ]]; then
    install --strip "$program" "$bundle/$program"
  fi
done
if has_cuda_toolkit; then
  install kernels/cuda/libkrait_cuda.so "$bundle/lib"
  ln -sf lib/libkrait_cuda.so "$bundle"
fi

# Criterion, gfortran's runtime, libarchive, the compressors and what they need, but not the libraries
# that every machine has.
install "$(gcc -print-file-name=libarchive.so.13)" "$bundle/lib"
install "$(command -v bzip2)" "$(command -v zstd)" "$bundle/bin"
ldd tests/kernels_test tests/fortran_arrays_test "$bundle"/{lib/libarchive.so.13,bin/*} |
  awk '$2 == "=>" { print $3 }' | sort -u |
  grep -vE '/lib(c|m|mvec|dl|rt|anl|pthread|resolv|stdc\+\+|gcc_s|gomp|z)\.so' |
  xargs -I{} install {} "$bundle/lib"
mv "$bundle"/lib/lib{amd,camd,suitesparseconfig}.so* "$bundle/suitesparse" # which the benchmarks need too

cd "$root"
cp --parents bench/*.py bench/*/*.py python/krait/*.py examples/*.py tests/python/*.* tests/interface/interface.txt "$bundle"
install tests/numpy/{run.sh,*.py} "$bundle/tests/numpy"
install -m 644 examples/laplacian.mtx "$bundle/examples"
install tests/mpi/mpirun.sh "$bundle/tests/mpi"
install tools/count_tests.sh "$bundle/tests"
install tools/bundle_run.sh "$bundle/run"

# Each program holds the whole library, so they travel packed, with a dictionary that spans two.
cd "$bundle"
XZ_OPT='--threads=1 --lzma2=preset=1,dict=32MiB' tar --create --xz --remove-files \
  --file programs.tar.xz libkrait.so cli bench tests examples python mpi bin lib
echo "dev: copy $bundle to the node, and there see ./run help" >&2
