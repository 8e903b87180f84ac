#!/usr/bin/env bash
# assemble.sh FOLDER MODULE KRAIT_H MPI_H: prints krait with krait_linalg, or krait_mpi, as one file of
# standard Fortran 2008. That language has no arguments of any rank or type, so each template in
# native/ is written out for those that it serves.
set -euo pipefail
krait_h=$(realpath --no-symlinks "$3")
mpi_h=$(realpath --no-symlinks "$4")
cd "$1"

# Each uses only earlier ones.
core=(messages errors numbers contexts arrays vectors products operators matrices grids matrix_free
  algebra externals actions reports monitors options preconditioners solvers solving reverse
  eigenpairs functions batches core)
linalg=(linalg/{factors,transforms,contractions,prepared,ufuncs,reductions,selection,creation,views})

# The name, the type and the dtype of each.
floating=("real_single real(real32) KR_F32" "real_double real(real64) KR_F64"
  "complex_single complex(real32) KR_C64" "complex_double complex(real64) KR_C128")
integers=("int32 integer(int32) KR_I32" "int64 integer(int64) KR_I64")

# subscripts RANK FORMAT: as in (:,:) or (i(1),i(2)), and nothing for a scalar.
subscripts() {
  (($1 == 0)) || echo "($(seq "$1" | sed "s/.*/$2/" | paste -sd,))"
}

# expand TEMPLATE RANKS TYPE...
expand() {
  local name type dtype kind rank
  for rank in $2; do
    for type in "${@:3}"; do
      read -r name type dtype <<<"$type"
      kind=${type#*(}
      echo
      sed -e "s/@NAME@/$name/g; s/@TYPE@/$type/g; s/@DTYPE@/$dtype/g; s/@KIND@/${kind%)}/g" \
        -e "s/@PRECISION@/${name#*_}/g; s/@INDEX@/${index:-}/g" \
        -e "s/@RANK@/$rank/g; s/@DIMS@/$(subscripts "$rank" :)/g" \
        -e "s/@NEXT_RANK@/$((rank + 1))/g; s/@NEXT_DIMS@/$(subscripts $((rank + 1)) :)/g" \
        -e "s/@AT_I@/$(subscripts "$rank" 'i(&)')/g" "native/$1.f90.in"
    done
  done
}

expand_krait() {
  expand view "$(seq 0 15)" "${floating[@]}"
  expand view "$(seq 0 7)" "${integers[@]}"
  expand solve "$(seq 15)" "${floating[@]}"
  expand vectors "$(seq 7)" "${floating[@]}"
  expand spectral "$(seq 7)" "${floating[@]}"
  expand eigenvalues 1 "${floating[@]:0:2}"
  expand batch 1 "${floating[@]}"
  index=int32 expand csr_batch 1 "${floating[@]}"
  index=int64 expand csr_batch 1 "${floating[@]}"
  expand results "$(seq 0 7)" "${floating[@]}" "${integers[@]}"
  expand matrices 1 "${floating[@]}"
  expand actions 1 "${floating[@]}"
  index=int32 expand sparse 1 "${floating[@]}"
  index=int64 expand sparse 1 "${floating[@]}"
}

expand_krait_linalg() {
  expand factors "1 2" "${floating[@]}"
  expand transforms "$(seq 4)" "${floating[@]:0:2}"
}

expand_krait_mpi() {
  index=int32 expand rows 1 "${floating[@]}"
  index=int64 expand rows 1 "${floating[@]}"
}

# bind NAME USES HEADER PART...
bind() {
  local parts=("${@:4}")
  awk -f bindings.awk -v module="$1" -v uses="$2" -v header="$3" -v folder="${krait_h%/*}" \
    "${parts[@]/%/.f90}"
}

# print_module NAME PART...
print_module() {
  local part native
  native=$("expand_$1")
  for part in "${@:2}"; do
    echo
    cat "$part.f90"
  done
  printf '%s\n\n' "$native"
  sed -n 's/^module /  use /p' <<<"$native" |
    sed -e '/@EACH_NATIVE_MODULE@/{r /dev/stdin' -e 'd}' "$1.f90.in"
}

if [[ $2 == krait ]]; then
  cat kinds.f90
  bind krait_c_api krait_kinds "$krait_h" "${core[@]}" "${linalg[@]}"
  print_module krait "${core[@]}"
  print_module krait_linalg "${linalg[@]}"
else
  bind krait_mpi_c_api krait_c_api "$mpi_h" mpi
  print_module krait_mpi mpi
fi
