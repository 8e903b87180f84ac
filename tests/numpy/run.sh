#!/usr/bin/env bash
# run.sh LIBRARY: the conformance test, from the root of the tree or of a bundle.
set -euo pipefail
python=${KRAIT_PYTHON:-python3}

if ! "$python" -c 'import numpy; assert numpy.lib.NumpyVersion(numpy.__version__) >= "2.1.0"' 2>/dev/null; then
  echo "ok - conformance # SKIP $python has no NumPy 2.1 or later"
  exit
fi

# A library with AddressSanitizer needs that loaded first, and Python's own leaks are not Krait's.
sanitizer=$(ldd "$1" | awk '/libasan/ { print $3 }')
ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$sanitizer PYTHONPATH=bench:python KRAIT_LIBRARY=$(realpath "$1") \
  exec "$python" -B tests/numpy/conformance.py
