#!/usr/bin/env bash
# run.sh LIBRARY [PATTERN]: the Python package's tests, from the root of the tree or of a bundle.
set -euo pipefail
python=${KRAIT_PYTHON:-python3}

if ! "$python" -c 'import scipy' 2>/dev/null; then
  echo "ok - python # SKIP $python has no SciPy"
  exit
fi

# A library with AddressSanitizer needs that loaded first, and Python's own leaks are not Krait's.
sanitizer=$(ldd "$1" | awk '/libasan/ { print $3 }')
ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$sanitizer PYTHONPATH=python KRAIT_LIBRARY=$(realpath "$1") \
  exec "$python" -B tests/python/runner.py "${@:2}"
