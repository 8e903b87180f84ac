#!/usr/bin/env bash
# assemble.sh FOLDER MODULE: prints krait or krait_mpi as one file of standard Fortran 2008. That
# language has no arguments of any rank or type, so each template in native/ is written out for those
# that it serves.
set -euo pipefail
cd "$1"

# Each uses only earlier ones.
core=(c_api errors numbers contexts arrays vectors products operators matrices matrix_free algebra
  actions reports monitors options preconditioners solvers solving eigenpairs functions batches
  core)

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

expand_krait_mpi() {
  index=int32 expand rows 1 "${floating[@]}"
  index=int64 expand rows 1 "${floating[@]}"
}

native=$("expand_$2")
[[ $2 == krait ]] || core=(mpi)
for module in "${core[@]}"; do
  cat "$module.f90"
  echo
done
echo "$native"
echo
sed -n 's/^module /  use /p' <<<"$native" |
  sed -e '/@EACH_NATIVE_MODULE@/{r /dev/stdin' -e 'd}' "$2.f90.in"
