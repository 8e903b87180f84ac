/* The arguments and the totals of the passes in survey.inc. */
#ifndef KRAIT_KERNELS_SETUP_SURVEY_H
#define KRAIT_KERNELS_SETUP_SURVEY_H

#include "kernels/ops/device_csr.h"

typedef struct kr_survey {
  kr_device_csr a;
  double *units; /* 1 / sqrt|a_ii|, or 0 in a fixed row; for each column */
} kr_survey;

/* The sums of survey_diagonal. Its first maximum is the rows from the first zero on. */
enum {
  KR_POSITIVE_ROWS,
  KR_NEGATIVE_ROWS,
  KR_ZERO_ROWS,
  KR_NONREAL_ROWS,
  KR_FREE_ROWS,
  KR_FREE_TRACE,
  KR_ALL_MAGNITUDES,
  KR_PATTERN_HASH
};

/* The sums of survey_couplings, of the entries between free rows: as they are, in the units of the
   diagonal, and in those without their signs. The last counts the rows in which they cancel the
   diagonal. */
enum { KR_PLAIN_COUPLINGS, KR_SCALED_COUPLINGS, KR_SCALED_MAGNITUDES, KR_BALANCED_ROWS };

/* sample_nodes has so many items. Its sum number k counts those that show nodes of size k. */
enum { KR_NODE_SAMPLES = 61, KR_LARGEST_NODE = 6 };

KR_INLINE int32_t kr_count_node_samples(int32_t rows, int size) {
  return rows % size == 0 ? (int32_t)kr_min(rows / size, KR_NODE_SAMPLES) : 0;
}

#endif
