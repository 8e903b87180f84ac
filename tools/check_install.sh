#!/usr/bin/env bash
# Installs Krait, moves the tree, and uses it from outside the checkout as a user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

need_packages pkg-config
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$root/dev" install first
mv first prefix

prefix/bin/krait gallery magnetic 20x20 -o h.mtx.gz
prefix/bin/krait solve h.mtx.gz -o x.mtx

(ulimit -v 100000 && OMP_NUM_THREADS=1 timeout 20 prefix/bin/krait solve h.mtx.gz >/dev/null) ||
  die "a small solve does not fit in 100 MB of addresses"

read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs krait)
for example in "$root"/examples/*.c; do
  gcc -std=c11 -Wall -Wextra -Werror "$example" "${flags[@]}" -o example
  ./example
done
for header in prefix/include/krait/*.h; do
  printf '#include <krait/%s>\nint main(void);\n' "${header##*/}" >alone.c
  gcc -std=c11 -pedantic-errors -fsyntax-only -Iprefix/include alone.c
  g++ -x c++ -pedantic-errors -fsyntax-only -Iprefix/include alone.c
done

# The library exports what its headers declare, and nothing else.
declared=$(grep -hoP '^KR_API [^(]*\b\Kkr_\w+(?=\()' prefix/include/krait/*.h | sort)
exported=$(nm -D --defined-only prefix/lib/libkrait.so | awk '{ print $3 }' | sort)
diff <(echo "$declared") <(echo "$exported") || die "the exports differ from the headers"

# The command and the library both find the plug-in, whether or not there is then a GPU.
if [[ -e prefix/lib/libkrait_cuda.so ]]; then
  said=$(prefix/bin/krait devices 2>&1 && { ./example cuda 2>&1 || true; })
  [[ $said != *plug-in* && $said != *libkrait_cuda* ]] || die "the plug-in was not loaded: $said"
fi
echo "dev: the installed tree works" >&2
