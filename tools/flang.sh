#!/usr/bin/env bash
# ./dev flang: the Fortran module and its tests with a second compiler.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_build_tools
need_fftw
need_conda flang flang=22
need_packages libflang-22-dev # conda-forge's compiler comes without its runtime
build //:libkrait.so //fortran:source

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$root/examples" examples
ln -s "$root/bazel-bin/libkrait.so" libkrait.so.0
flang=$root/.tools/flang/bin/flang
runtime=$(dpkg --listfiles libflang-22-dev | grep libflang_rt.runtime.a)
"$flang" -c "$root/bazel-bin/fortran/krait.f90" "$root/tests/fortran/checks.f90"

for source in "$root"/{tests/fortran/*_test,examples/*}.f90; do
  flags=()
  [[ $source != *kinds_test* ]] || flags=(-fdefault-{integer,real,double}-8) # it has no real(16)
  echo "dev: ${source#"$root"/}" >&2
  "$flang" -w -c "${flags[@]}" "$source" -o main.o
  gcc main.o checks.o krait.o "$runtime" libkrait.so.0 -Wl,-rpath,"$work" -lm -o main
  ./main
done
