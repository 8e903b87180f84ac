#!/usr/bin/env bash
# ./dev package [DIR]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

(($# <= 1)) || die "usage: ./dev package [DIR]"
mkdir -p "${1:-$root/dist}"
out=$(cd "${1:-$root/dist}" && pwd)
export KRAIT_FFTW=${KRAIT_FFTW:-off}
need_packages dpkg-dev

umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$root/tools/install.sh" tree/usr
version=$(tree/usr/bin/krait --version | cut -d' ' -f2)

binaries_in() {
  find "$1/usr" -type f \( -path '*/usr/bin/*' -o -name '*.so*' \)
}
binaries_in tree | xargs strip --strip-unneeded

name=krait-$version-linux-$(uname -m)
tar --create --gzip --owner=0 --group=0 --sort=name --transform="s,^usr,$name," --directory=tree \
  --file="$out/$name.tar.gz" usr
echo "$out/$name.tar.gz"

# auditwheel adds the libraries that Krait links.
need_venv wheels auditwheel patchelf
wheels=$root/.tools/wheels/bin
"$wheels/pip" wheel --quiet --no-deps --wheel-dir plain "$root" >&2
PATH=$wheels:$PATH auditwheel repair --wheel-dir repaired plain/*.whl 2>repair.log || die "$(cat repair.log)"
cp repaired/*.whl "$out"
echo "$out/$(ls repaired)"

command -v dpkg-deb >/dev/null || die "a Debian package needs dpkg-deb"

architecture=$(dpkg --print-architecture)
mkdir debian
touch debian/control

# make_package TREE NAME DEPENDS SUGGESTS DESCRIPTION
make_package() {
  local linked binaries
  mapfile -t binaries < <(binaries_in "$1")
  linked=$(dpkg-shlibdeps -O --ignore-missing-info -l"$work/tree/usr/lib" -l"$work/mpi/usr/lib" -xkrait -xkrait-mpi "${binaries[@]}" 2>/dev/null)
  mkdir "$1/DEBIAN"
  echo 'activate-noawait ldconfig' >"$1/DEBIAN/triggers"
  echo "lib${2/-/_} 0 $2 (>= $version)" >"$1/DEBIAN/shlibs"
  cat >"$1/DEBIAN/control" <<END
Package: $2
Version: $version
Architecture: $architecture
Maintainer: The Krait project
Section: math
Priority: optional
Installed-Size: $(du -sk "$1/usr" | cut -f1)
Depends: ${linked#shlibs:Depends=}, $3
Suggests: $4
Description: $5
END
  dpkg-deb --root-owner-group -Zgzip --build "$1" "$out/$2_${version}_$architecture.deb" >/dev/null
  echo "$out/$2_${version}_$architecture.deb"
}

# split_off TREE TEST...: what needs MPI or PETSc is a package of its own.
split_off() {
  local file
  while IFS= read -r file; do
    mkdir -p "$1/${file%/*}"
    mv "tree/$file" "$1/$file"
  done < <(cd tree && find usr -not -type d \( "${@:2}" \))
}
split_off mpi -name '*krait[-_]mpi*' -o -name mpi.h
split_off petsc -name 'libkrait_petsc*'
gzip -9n ./*/usr/share/man/man1/*.1

# OpenBLAS, LAPACKE, libarchive, matio and FFTW are opened at their first use, so no binary links them.
[[ $KRAIT_FFTW == off ]] || fftw=', libfftw3-double3, libfftw3-single3'
make_package tree krait "libopenblas0-openmp | libopenblas0, liblapacke, libarchive13 | libarchive13t64, libmatio11 | libmatio13${fftw:-}" \
  'gfortran, pkg-config, libsuitesparse-dev, zlib1g-dev' 'checked, fast Krylov solvers for CPUs and NVIDIA GPUs
 Krait solves large linear systems from the action of an operator alone. This
 package has its command, its C library and its Fortran module.'
if [[ -d petsc ]]; then
  make_package petsc krait-petsc "krait-mpi (= $version)" petsc-dev "Krait's solvers for PETSc
 With this plug-in, -ksp_type krait solves with Krait in a program that calls
 KSPSolve."
fi
if [[ -d mpi ]]; then
  make_package mpi krait-mpi "krait (= $version)" 'mpi-default-bin, mpi-default-dev' "Krait's solvers over MPI
 This package has the command krait-mpi, and the C library and the Fortran
 module that solve over the ranks of a communicator."
fi
