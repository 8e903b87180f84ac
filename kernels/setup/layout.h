/* The arguments of the passes in layout.inc. */
#ifndef KRAIT_KERNELS_SETUP_LAYOUT_H
#define KRAIT_KERNELS_SETUP_LAYOUT_H

#include "kernels/ops/sliced_matrix.h"

/* Bands are at least half full, so a slice has at most one for so many entries. */
enum { KR_ENTRIES_PER_BAND = KR_SLICE_ROWS / 2 };

typedef struct kr_slicing {
  kr_matrix a;
  bool tries_bands, allows_dense_columns, gathers;

  /* Each slice's own list of bands, from its first entry's position over KR_ENTRIES_PER_BAND. */
  kr_band *found;

  /* By the hash of a list: 1 + the last slice that has such a list. They start at zero. */
  uint64_t *owners;
  int32_t owner_count;

  /* By slice: what it takes of each array, which a scan turns into its place there. */
  int32_t *value_steps, *column_steps, *band_counts;
} kr_slicing;

/* The sums of choose_slice. Its first maximum is the longest row. */
enum { KR_ROWWISE_ENTRIES, KR_SLICES_WITH_SEGMENTS };

KR_INLINE uint64_t kr_hash_bands(const kr_band *bands, int64_t count) {
  const uint64_t golden = 0x9e3779b97f4a7c15; /* 2^64 / golden ratio, for Fibonacci hashing */
  uint64_t hash = 0;
  for (int64_t k = 0; k < count; k++) {
    hash = (hash + (uint64_t)bands[k].offset) * golden;
    hash = (hash + bands[k].lanes) * golden;
  }
  return hash >> 32;
}

KR_INLINE bool kr_same_bands(const kr_band *a, const kr_band *b, int64_t count) {
  bool are_same = true;
  for (int64_t k = 0; k < count; k++) {
    are_same &= a[k].offset == b[k].offset && a[k].lanes == b[k].lanes && a[k].step == b[k].step;
  }
  return are_same;
}

#endif
