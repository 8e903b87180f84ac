#!/usr/bin/env bash
# count_tests.sh LOG...: totals the tests in TAP logs. It fails if any did, or if a log has none.
set -euo pipefail

passed=0 failed=0 skipped=0
for log in "$@"; do
  ok=$(grep -c '^ok ' "$log" || true)
  not_ok=$(grep -c '^not ok ' "$log" || true)
  skips=$(grep -c '^ok .*# SKIP' "$log" || true)
  if ((ok + not_ok == 0)); then
    echo "$log holds no tests" >&2
    not_ok=1
  fi
  passed=$((passed + ok - skips)) failed=$((failed + not_ok)) skipped=$((skipped + skips))
done
# A program can also fail as a whole, as it does for a leak; the caller says so in SOME_FAILED.
if ((failed == 0 && ${SOME_FAILED:-0})); then
  failed=1
fi
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
