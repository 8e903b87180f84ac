#!/usr/bin/env bash
# ./dev install PREFIX
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

(($# == 1)) || die "usage: ./dev install PREFIX"
prefix=$1
need_build_tools
build //cli:krait //:libkrait.so
version=$("$root/bazel-bin/cli/krait" --version)
version=${version#krait }

install -d "$prefix"/{bin,include/krait,lib/pkgconfig}
install "$root/bazel-bin/cli/krait" "$prefix/bin"
install -m 644 "$root"/include/krait/*.h "$prefix/include/krait"
install "$root/bazel-bin/libkrait.so" "$prefix/lib/libkrait.so.$version"
ln -sf "libkrait.so.$version" "$prefix/lib/libkrait.so.0"
ln -sf libkrait.so.0 "$prefix/lib/libkrait.so"
sed "s/@VERSION@/$version/" "$root/tools/krait.pc.in" >"$prefix/lib/pkgconfig/krait.pc"

if [[ $(readelf --dynamic "$prefix/lib/libkrait.so") == *libfftw3* ]]; then
  echo "dev: this build uses FFTW, which is under the GPL; KRAIT_FFTW=off leaves it out" >&2
else
  echo "dev: this build has no FFTW, and so no transforms on the CPU; libfftw3-dev would add them" >&2
fi
if has_cuda_toolkit; then
  install "$root/bazel-bin/kernels/cuda/libkrait_cuda.so" "$prefix/lib"
  echo "dev: installed Krait $version in $prefix, with its CUDA plug-in" >&2
else
  rm -f "$prefix/lib/libkrait_cuda.so" # an earlier version's
  echo "dev: installed Krait $version in $prefix, without CUDA, since there is no toolkit" >&2
fi
