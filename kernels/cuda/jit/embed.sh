#!/usr/bin/env bash
# embed.sh FILE...: prints C source that holds the files, under the names by which they are included.
set -euo pipefail

names=()
texts=()
number=0
echo '#include "kernels/cuda/jit/compiler.h"'
for file in "$@"; do
  echo "static const unsigned char text_${number}[] = {"
  od -An -v -tu1 "$file" | sed -E 's/([0-9]+)/\1,/g'
  echo '0};'
  case $file in
    */device/stdint.h) aliases=(stdint.h cstdint stdbool.h stddef.h float.h math.h string.h) ;;
    *include/krait/*) aliases=("krait/${file##*/}") ;;
    *) aliases=("kernels/${file#*kernels/}") ;;
  esac
  for name in "${aliases[@]}"; do
    names+=("\"$name\",")
    texts+=("(const char *)text_$number,")
  done
  number=$((number + 1))
done
echo "const int kr_embedded_count = ${#names[@]};"
echo "const char *const kr_embedded_names[] = {${names[*]}};"
echo "const char *const kr_embedded_texts[] = {${texts[*]}};"
