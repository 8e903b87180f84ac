#!/usr/bin/env bash
# ./dev fuzz [SECONDS [TARGET...]]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"
cd "$root"

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(basename -s .c tests/fuzz/*.c)
need_build_tools
need_packages git clang libclang-rt-dev libomp-dev bzip2 xz-utils zstd
need_numpy
work=$root/.tools/fuzz
rm -rf "$work/objects"
mkdir -p "$work/objects"

# The parsers, and what they hand their results to, are compiled with clang for libFuzzer. The rest
# comes from the ordinary build.
# Its archives come from a query, since bazel-bin keeps those of older commits.
query='kind(cc_library, deps(//:libkrait.so)) except filter("(?<!_complex|:scotch)$", //linalg:all)'
mapfile -t libraries < <(bazel query "$query" 2>/dev/null | grep '^//')
build //:libkrait.so "${libraries[@]}"
mapfile -t rest < <(bazel cquery "$query" --output=starlark 2>/dev/null \
  --starlark:expr='"\n".join([f.path for f in target.files.to_list()])' | grep '\.lo$')
((${#rest[@]} > 0)) || die "Bazel cannot list the library's archives"
flags=(-std=gnu11 -O1 -g -D_GNU_SOURCE "-I$root" "-I$root/include" '-fsanitize=address,undefined' -fno-sanitize-recover=all)
mapfile -t sources < <(find linalg -name '*.c')
printf '%s\n' "${sources[@]}" | awk -v to="$work/objects" '{ print $0, "-o", to "/" NR ".o" }' |
  xargs -L1 -P "$(nproc)" clang "${flags[@]}" -fsanitize=fuzzer-no-link -c

# seed_strings FOLDER PATTERN: the tests' strings that match, a file each.
seed_strings() {
  grep -rhoP '"\K[^"\\]*(?=")' tests --include='*_test.c' --include='*.py' | grep -E -- "$2" | sort -u |
    split --lines=1 --suffix-length=4 --filter="tr -d '\n' >\$FILE" - "$1/"
}

seed_files() {
  local compressor
  cp tests/fuzz/seeds/* "$1"
  iconv -t utf-16 tests/fuzz/seeds/vector.mtx >"$1/utf16"
  tar --create --blocking-factor=1 --transform='s,hermitian,a/a,;s,vector,a/a_b,' --directory=tests/fuzz/seeds \
    hermitian.mtx vector.mtx >"$1/tar"
  "$root/.tools/numpy/bin/python" tests/fuzz/binary_seeds.py "$1"
  for compressor in gzip bzip2 xz zstd; do
    "$compressor" <tests/fuzz/seeds/skew.mtx >"$1/$compressor"
  done
}

fuzz() {
  local corpus=$work/$1_corpus longest=200
  mkdir -p "$corpus"
  case $1 in
    files) seed_files "$corpus" && longest=4096 ;;
    options) seed_strings "$corpus" '^[a-z_]+=' ;;
    expressions) seed_strings "$corpus" '\b[abcxy]\b|:' ;;
    einsum) seed_strings "$corpus" '^[a-zA-Z., ]+(->|,[a-z])' ;;
    signatures) seed_strings "$corpus" '\)->' ;;
  esac
  clang "${flags[@]}" -fsanitize=fuzzer "tests/fuzz/$1.c" "$work"/objects/*.o -Wl,--start-group "${rest[@]}" \
    -Wl,--end-group -lamd -lcamd -lz -l:libgomp.so.1 -o "$work/$1"
  OMP_NUM_THREADS=1 ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=1000 \
    "$work/$1" -seed=1 -max_total_time="$seconds" -timeout=20 -max_len=$longest -malloc_limit_mb=2000000000 \
    -artifact_prefix="$work/$1_" "$corpus" >"$work/$1.log" 2>&1 || {
    tail -n 60 "$work/$1.log"
    return 1
  }
  echo "dev: $1: $(tail -n 1 "$work/$1.log")" >&2
}

failed=0
running=0
for target in "${targets[@]}"; do
  fuzz "$target" &
  ((++running < $(nproc))) || { wait -n || failed=1; ((running--)); }
done
for (( ; running > 0; running--)); do
  wait -n || failed=1
done
exit "$failed"
