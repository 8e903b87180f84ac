#!/usr/bin/env bash
# ./dev install PREFIX
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

(($# == 1)) || die "usage: ./dev install PREFIX"
prefix=$1
built=$root/bazel-bin
[[ ${KRAIT_FFTW:-} != on ]] || need_fftw
[[ ${KRAIT_MPI:-} != on ]] || need_mpi
[[ ${KRAIT_PETSC:-} != on ]] || need_petsc
need_build_tools
need_packages gfortran
targets=(//cli:krait //:libkrait.so //:archive //fortran:source)
gfortran=$(gfortran -dumpversion 2>/dev/null | cut -d. -f1 || true)
mpi=
if has_target //mpi; then
  mpi=yes
  targets+=(//mpi:{krait-mpi,libkrait_mpi.so,archive} //fortran:mpi_source ${gfortran:+//fortran:mpi_archive})
fi
petsc=
! has_target //petsc:libkrait_petsc.so || petsc=//petsc:libkrait_petsc.so
build ${petsc:+"$petsc"} "${targets[@]}" ${gfortran:+//fortran:archive}
version=$("$built/cli/krait" --version)
version=${version#krait }

# mpi_flags START: those of the wrapper's flags that start so.
mpi_flags() {
  [[ ! $mpi ]] || "${MPICC:-mpicc}" -show | tr ' ' '\n' | sed -n "/^\($1\)/p" | xargs
}

# fill FOLDER FILE...: installs templates from package/.
fill() {
  local file
  for file in "${@:2}"; do
    sed "s/@VERSION@/$version/g; s/@GFORTRAN@/${gfortran:-none}/; s/@STATIC_LIBRARIES@/-lamd -lcamd -lz -lgomp -lm -ldl -lpthread/
      s|@MPI_CFLAGS@|$(mpi_flags -I)|; s|@MPI_LIBRARIES@|$(mpi_flags '-L\|-l\|-Wl,')|" \
      "$root/tools/package/$file.in" | install -D -m 644 /dev/stdin "$prefix/$1/$file"
  done
}

# install_library FOLDER NAME
install_library() {
  install -D -m 644 -t "$prefix/lib" "$1/static/$2.a"
  install -m 644 "$1/$2.so" "$prefix/lib/$2.so.$version"
  ln -sf "$2.so.$version" "$prefix/lib/$2.so.0"
  ln -sf "$2.so.0" "$prefix/lib/$2.so"
}

# install_module NAME BUILT_PREFIX
install_module() {
  install -D -m 644 -t "$prefix/share/krait" "$built/fortran/$1.f90"
  if [[ $gfortran ]]; then
    install -D -m 644 -t "$prefix/include/krait/fortran" "$built/fortran/$2object_modules/$1.mod"
    [[ $2 ]] || install -m 644 "$built/fortran/object_modules/krait_linalg.mod" "$prefix/include/krait/fortran"
    install -m 644 "$built/fortran/lib$1_fortran.a" "$prefix/lib"
    fill lib/pkgconfig "${1/_/-}-fortran.pc"
  else
    echo "dev: there is no gfortran, so of the module $1 only the source is installed" >&2
  fi
}

# install_command FOLDER NAME
install_command() {
  install -D -t "$prefix/bin" "$1/$2"
  "$root/tools/package/manual.sh" "$built/cli/krait" "$2" |
    install -D -m 644 /dev/stdin "$prefix/share/man/man1/$2.1"
  install -D -m 644 "$root/tools/package/completion.bash" "$prefix/share/bash-completion/completions/$2"
}

install_command "$built/cli" krait
install -D -m 644 -t "$prefix/include/krait" "$root"/include/krait/*.h
install_library "$built" libkrait
fill lib/pkgconfig krait.pc
fill lib/cmake/krait krait-config.cmake krait-config-version.cmake
install_module krait ''

if [[ $mpi ]]; then
  install_command "$built/mpi" krait-mpi
  install -m 644 -t "$prefix/include/krait" "$root/mpi/include/krait/mpi.h"
  install_library "$built/mpi" libkrait_mpi
  fill lib/pkgconfig krait-mpi.pc
  install_module krait_mpi mpi_
else
  echo "dev: this build has no MPI; KRAIT_MPI=on adds it" >&2
fi
[[ ! $petsc ]] || install -m 644 "$built/petsc/libkrait_petsc.so" "$prefix/lib"

for file in "$root"/{README.md,CHANGELOG.md,docs/*,examples/*.*,examples/{gpu,mpi}/*}; do
  install -D -m 644 "$file" "$prefix/share/doc/krait/${file#"$root"/}"
done
ln -sfn ../../../include "$prefix/share/doc/krait/include" # for its links to the headers

if grep -q libfftw3 "$built/libkrait.so"; then
  echo "dev: this build uses FFTW, which is under the GPL; KRAIT_FFTW=off leaves it out" >&2
else
  echo "dev: this build has no FFTW, and so no transforms on the CPU; KRAIT_FFTW=on adds them" >&2
fi
if has_cuda_toolkit; then
  install -m 644 "$built/kernels/cuda/libkrait_cuda.so" "$prefix/lib"
  echo "dev: installed Krait $version in $prefix, with its CUDA plug-in" >&2
else
  rm -f "$prefix/lib/libkrait_cuda.so" # an earlier version's
  echo "dev: installed Krait $version in $prefix, without CUDA, since there is no toolkit or KRAIT_CUDA is off" >&2
fi
