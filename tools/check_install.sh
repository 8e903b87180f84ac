#!/usr/bin/env bash
# Makes the packages, and uses them from outside the checkout as a user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_petsc
need_packages pkg-config cmake make groff-base libblis4-openmp
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$root/dev" package . >/dev/null

# The two hold one tree, which works wherever it is put.
dpkg-deb --extract krait_*.deb unpacked
dpkg-deb --extract krait-mpi_*.deb unpacked
dpkg-deb --extract krait-petsc_*.deb unpacked
mv unpacked/usr prefix
tar --extract --file krait-*.tar.gz
diff --recursive --exclude='krait*.1*' krait-*/ prefix || die "the packages differ"
apt-get install --simulate --quiet ./krait*.deb >/dev/null || die "apt cannot meet its dependencies"
[[ $(dpkg-deb --field krait_*.deb Depends) == *libamd*libgomp*zlib*openblas*lapacke*libarchive* ]] ||
  die "a dependency is missing"
! grep -q 'libfftw\|libmpi' prefix/lib/libkrait.so prefix/bin/krait || die "it uses FFTW or MPI"
export PATH=$work/prefix/bin:$PATH PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
examples=$work/prefix/share/doc/krait/examples

echo "dev: the command" >&2
krait gallery magnetic 20x20 -o h.mtx.gz
krait solve h.mtx.gz -o x.mtx
(ulimit -v 100000 && OMP_NUM_THREADS=1 timeout 20 krait solve h.mtx.gz >/dev/null) ||
  die "a small solve does not fit in 100 MB of addresses"
for name in krait krait-mpi; do
  page=$(groff -man -ww -Tascii -P-cbou krait-*/share/man/man1/$name.1 2>warnings)
  [[ $page == *"$name solve"*'--rtol R'* && ! -s warnings ]] || die "$name's man page is faulty: $(cat warnings)"
done

# completes EXPECTED COMMAND WORD...
completes() (
  # shellcheck source=tools/package/completion.bash
  source "prefix/share/bash-completion/completions/$2"
  COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
  _krait "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  [[ ${COMPREPLY[*]} == "$1" ]] || die "'${*:2}' completes to '${COMPREPLY[*]}'"
)
completes solve krait so
completes '--precision --precond' krait solve a.mtx --prec
completes 'ilu0 ilut ildl' krait solve a.mtx --precond il
completes stokes krait gallery st
completes '' krait-mpi ga
completes --overlap krait-mpi solve a.mtx --overl

echo "dev: Python" >&2
python3 -m venv clean
for source in krait-*.whl "$root" "git+file://$root"; do
  clean/bin/pip uninstall --quiet --yes krait 2>/dev/null
  clean/bin/pip install --quiet --disable-pip-version-check "$source"
  clean/bin/python "$examples/from_scipy.py" >/dev/null
  clean/bin/krait solve h.mtx.gz -o x.npy >/dev/null
  clean/bin/python -c 'import importlib.metadata as m, krait; assert m.version("krait") == krait.__version__'
  ! grep -q libfftw clean/lib/*/site-packages/krait/lib/libkrait.so || die "$source has FFTW"
done

echo "dev: pkg-config" >&2
read -ra flags < <(pkg-config --cflags --libs krait-fortran)
for example in "$examples"/*.f90; do
  gfortran -std=f2008 "$example" "${flags[@]}" -o example
  ./example >/dev/null
done
wide=(gfortran -fdefault-integer-8 -fdefault-real-8)
"${wide[@]}" "$root/tests/fortran/kinds_test.f90" "${flags[@]}" -o wide
./wide >/dev/null
read -ra flags < <(pkg-config --cflags --libs krait)
mkdir modules
"${wide[@]}" -Jmodules prefix/share/krait/krait.f90 "$root/tests/fortran/kinds_test.f90" "${flags[@]}" -o wide
./wide >/dev/null
for example in "$examples"/*.c; do
  gcc -std=c11 -Wall -Wextra -Werror "$example" "${flags[@]}" -lm -o example
  ./example >/dev/null
done
read -ra flags < <(pkg-config --static --cflags --libs krait)
gcc "$examples/stokes.c" "${flags[@]/#-lkrait/-l:libkrait.a}" -o static
./static >/dev/null

echo "dev: another BLAS, and a program that has its own" >&2
krait gallery laplacian 32x32x32 -o cube.mtx >/dev/null
KRAIT_BLAS=libblis.so.4 LD_DEBUG=files krait solve cube.mtx --precond ldl >/dev/null 2>loaded
grep -q libblis loaded || die "BLIS was not used"
read -ra flags < <(pkg-config --cflags --libs krait)
gcc -rdynamic "$root/tests/interface/own_blas.c" "${flags[@]}" -lm -o own_blas
./own_blas || die "the program's own BLAS was called"

echo "dev: MPI" >&2
mpirun=("$root/tests/mpi/mpirun.sh" 2)
"${mpirun[@]}" krait-mpi solve h.mtx.gz >/dev/null
read -ra flags < <(pkg-config --cflags --libs krait-mpi)
gcc -std=c11 -Wall -Wextra -Werror "$examples/mpi/rows.c" "${flags[@]}" -lm -o in_mpi
"${mpirun[@]}" ./in_mpi
read -ra flags < <(pkg-config --cflags --libs krait-mpi-fortran)
mpifort "$examples/mpi/halo.f90" "${flags[@]}" -o in_mpi
"${mpirun[@]}" ./in_mpi

echo "dev: PETSc" >&2
read -ra flags < <(pkg-config --cflags --libs petsc)
mpicc "$root/tests/petsc/program.c" "${flags[@]}" -lm -o in_petsc
"${mpirun[@]}" ./in_petsc -dll_append prefix/lib/libkrait_petsc.so -ksp_type krait >/dev/null

echo "dev: CMake" >&2
mkdir project
cp "$examples/stokes.c" project/main.c
cp "$examples/csr.f90" project/main.f90
code_in docs/installing.md cmake >project/CMakeLists.txt
printf '%s\n' 'add_executable(in_static main.c)' 'target_link_libraries(in_static krait::static)' \
  >>project/CMakeLists.txt
cp "$examples"/mpi/halo.* project
code_in docs/mpi.md cmake >>project/CMakeLists.txt
cmake -S project -B build -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build build >/dev/null
for program in in_c in_fortran in_static; do
  "build/$program" >/dev/null
done
"${mpirun[@]}" build/halo_in_c
"${mpirun[@]}" build/halo_in_fortran

echo "dev: headers and exports" >&2
for header in prefix/include/krait/*.h; do
  printf '#include <krait/%s>\nint main(void);\n' "${header##*/}" >alone.c
  mpicc -std=c11 -pedantic-errors -fsyntax-only -Iprefix/include alone.c
  mpicxx -x c++ -DOMPI_SKIP_MPICXX -pedantic-errors -fsyntax-only -Iprefix/include alone.c
done

# libkrait_mpi reaches the library through one more.
{ grep -hoP '^KR_API [^(]*\b\Kkr_\w+(?=\()' prefix/include/krait/*.h && echo kr_private_mpi_entry; } | sort >declared
for exports in "$(nm --dynamic --defined-only prefix/lib/libkrait{,_mpi}.so)" \
  "$(nm --extern-only --defined-only prefix/lib/libkrait{,_mpi}.a)"; do
  awk 'NF == 3 { print $3 }' <<<"$exports" | sort | diff declared - || die "the exports differ from the headers"
done

# The command and the library both find the plug-in, whether or not there is then a GPU.
if [[ -e prefix/lib/libkrait_cuda.so ]]; then
  said=$(krait devices 2>&1 && { ./example cuda 2>&1 || true; })
  [[ $said != *plug-in* && $said != *libkrait_cuda* ]] || die "the plug-in was not loaded: $said"
fi
echo "dev: the packages work" >&2
