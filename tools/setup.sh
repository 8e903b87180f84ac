# shellcheck shell=bash
# Installing what the scripts need, and calling Bazel. The caller has set $root.
# Everything here prints to standard error, so that the output of `./dev run` is krait's own.
: "${root:?}"

die() {
  echo "dev: $*" >&2
  exit 3
}

# need_packages PACKAGE...: installs the Debian packages that are missing.
need_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    return 0 # not Debian; the README lists what to install
  fi
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return 0
  fi
  echo "dev: installing ${missing[*]} with apt-get" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

need_build_tools() {
  local packages=(gcc g++ zlib1g-dev libarchive-dev libmatio-dev libopenblas-openmp-dev liblapacke-dev libsuitesparse-dev libscotch-dev)
  command -v bazel >/dev/null || packages+=(bazel-bootstrap)
  need_packages "${packages[@]}"
  # Bazel looks for FFTW again when this changes, as it does if FFTW has been installed since.
  KRAIT_FFTW_HEADER=$(ls /usr/include/fftw3.h 2>/dev/null || true)
  export KRAIT_FFTW_HEADER
  look_for_mpi
}

# As for FFTW, and for PETSc with it.
look_for_mpi() {
  KRAIT_MPI_WRAPPER=$(command -v "${MPICC:-mpicc}" || true)
  KRAIT_PETSC_VERSION=$(pkg-config --modversion petsc 2>/dev/null || true)
  export KRAIT_MPI_WRAPPER KRAIT_PETSC_VERSION
}

# need_mpi: a plain build uses MPI only if it is there, but tests should have it.
need_mpi() {
  if [[ ${KRAIT_MPI:-on} == on ]] && ! command -v "${MPICC:-mpicc}" >/dev/null; then
    need_packages libopenmpi-dev openmpi-bin gfortran
  fi
  look_for_mpi
}

# need_petsc: likewise.
need_petsc() {
  need_mpi
  if [[ ${KRAIT_MPI:-on} == on && ${KRAIT_PETSC:-on} == on ]] && ! pkg-config --exists petsc 2>/dev/null; then
    need_packages libpetsc-real-dev pkg-config
  fi
  look_for_mpi
}

has_target() {
  (cd "$root" && bazel query "$1" >/dev/null 2>&1)
}

# need_fftw: a plain build uses FFTW only if it is there, but tests should have it.
need_fftw() {
  export KRAIT_FFTW=${KRAIT_FFTW:-on}
  if [[ $KRAIT_FFTW == on ]]; then
    need_packages libfftw3-dev
  fi
}

# need_conda NAME PACKAGE...: makes .tools/NAME hold these conda-forge packages, which Debian lacks.
need_conda() {
  local prefix=$root/.tools/$1
  shift
  if [[ $(cat "$prefix/packages" 2>/dev/null) != "$*" ]]; then
    command -v micromamba >/dev/null || die "install micromamba, which fetches $* from conda-forge"
    echo "dev: installing $* from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2 ||
      die "micromamba could not install $*"
    echo "$*" >"$prefix/packages"
  fi
}

# need_numpy: makes .tools/numpy a Python with NumPy 2, whose rules Krait follows. Debian 12 has 1.24.
need_numpy() {
  need_venv numpy 'numpy>=2.1,<3' scipy
}

# need_venv NAME REQUIREMENT...: a Python environment in .tools/NAME.
need_venv() {
  local prefix=$root/.tools/$1
  shift
  if [[ $(cat "$prefix/packages" 2>/dev/null) != "$*" ]]; then
    need_packages python3-venv
    echo "dev: installing $* with pip into $prefix" >&2
    python3 -m venv --clear "$prefix" >&2
    "$prefix/bin/pip" install --quiet "$@" >&2 || die "pip could not install $*"
    echo "$*" >"$prefix/packages"
  fi
}

# Bazel 4 warns at every start about the line in .bazelrc that is meant for Bazel 7.
run_bazel() {
  (cd "$root" && bazel "$1" ${KRAIT_BUILD_CACHE:+"--disk_cache=$KRAIT_BUILD_CACHE"} "${@:2}" 2>&1) |
    sed -u -e '/^WARNING: while reading option defaults file/d' -e "/invalid command name 'always'/d" >&2
}

build() {
  [[ -e $root/bazel-bin ]] || echo "dev: building; the first time takes a minute or two" >&2
  run_bazel build --noshow_progress --show_result=0 --ui_event_filters=-info "$@" ||
    die "the build failed"
}

has_cuda_toolkit() {
  has_target //kernels/cuda:libkrait_cuda.so
}

# code_in FILE TAG: the lines of the Markdown file's code blocks with that tag.
code_in() {
  awk -v opening="\`\`\`$2" '/^```/ { inside = $0 == opening; next } inside' "$root/$1"
}
