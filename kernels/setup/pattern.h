/* The arguments of the passes in pattern.inc. */
#ifndef KRAIT_KERNELS_SETUP_PATTERN_H
#define KRAIT_KERNELS_SETUP_PATTERN_H

#include "kernels/ops/device_csr.h"
#include "kernels/ops/sliced_matrix.h"

/* An item of read_indices is a run of this many indices, which a CPU checks in vectors. */
enum { KR_INDEX_RUN = 16 };

/* A caller's indices, which become int32 and count from 0. The pass counts the faults. */
typedef struct kr_index_reading {
  const void *given;
  bool is_int64;
  bool are_starts; /* then they must rise from 0 to `largest` */
  int64_t length, base, largest;
  int32_t *out;
} kr_index_reading;

/* Between the starts of `lines` rows or columns, and the sorted line of each of `count` entries. */
typedef struct kr_index_conversion {
  int32_t lines, count;
  int32_t *starts, *indices;
} kr_index_conversion;

/* Entries in the caller's order. */
typedef struct kr_entry_list {
  const int32_t *rows, *cols;
  uint32_t mirror_flag; /* for the source of a mirror image */
  kr_device_csr out;
  uint32_t *sources;
} kr_entry_list;

/* The sums of compare_entries. */
enum { KR_OUT_OF_ORDER, KR_BELOW_DIAGONAL, KR_ABOVE_DIAGONAL };

/* `a` has sorted rows that repeat columns. Entry e of `out` stands for those from starts[e] on. */
typedef struct kr_merging {
  kr_device_csr a, out;
  int32_t *starts;
} kr_merging;

#endif
