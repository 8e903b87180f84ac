/* kernels/batch/solve.inc for a team of one thread, whose chunks are SIMD registers. The build
   compiles this file once for each dtype (KR_REAL, KR_COMPLEX) and instruction set, and names the
   function that results (KR_MEMBERS). */
#include "kernels/cpu/batch/members.h"

#include <complex.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/base/random.h"
#include "kernels/cpu/simd.h"
#include "kernels/krylov/fused.h"
#include "kernels/ops/sweep.h"

/* Structs are begun with their first members, in a way that C++ takes too. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

typedef KR_REAL real;
#include "kernels/cpu/pack.inc"

#ifdef KR_COMPLEX
enum { REALS = 2 };
#else
enum { REALS = 1 };
#endif
enum { CHUNK_ROWS = PACK_REALS / REALS };

#define KR_STEP_FN SPECIALIZED
#define OWN_ROWS(i, count) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (int i = 0, count_ = (count); (i) < count_; (i)++)

typedef real chunk __attribute__((vector_size(PACK_BYTES)));
typedef pack partial;
typedef void team;
typedef double complex kr_number;

SPECIALIZED kr_number kr_number_of(kr_complex z) {
  return __builtin_complex(z.re, z.im);
}

SPECIALIZED partial dot(chunk x, chunk y) {
  return x * y;
}

SPECIALIZED chunk times_number(kr_complex a, chunk x) {
  return REALS == 1 ? (real)a.re * x : (real)a.re * x + (real)a.im * times_i(x);
}

/* By halves, since the next pass waits for it. */
SPECIALIZED double team_sum(team *threads, partial own) {
  (void)threads;
  UNROLL for (int half = PACK_REALS / 2; half > 0; half /= 2) {
    pack other;
    UNROLL for (int k = 0; k < PACK_REALS; k++) {
      other[k] = own[k ^ half];
    }
    own += other;
  }
  return own[0];
}

#define team_sums(threads, values, count) (void)0
#define team_maxima(threads, values, count) (void)0
#define team_wait(threads) (void)0

SPECIALIZED pack gather(const real *x, const int32_t *columns) {
  pack value;
  UNROLL for (int k = 0; k < PACK_REALS; k++) {
    value[k] = x[(int64_t)columns[k / REALS] * REALS + k % REALS];
  }
  return value;
}

/* A dense row has several chains of additions, to hide their latency. */
SPECIALIZED chunk multiply_chunk(const kr_member_pattern *p, const real *k, int i, const chunk *x) {
  enum { CHAINS = 4 };
  const int row = i * CHUNK_ROWS;
  const int end = p->starts[row / KR_SLICE_ROWS + 1];
  int64_t slot = p->starts[row / KR_SLICE_ROWS] + row % KR_SLICE_ROWS;
  const real *next = (const real *)x;
  pack sums[CHAINS] = {0};
  for (; p->is_dense && slot + (CHAINS - 1L) * KR_SLICE_ROWS < end;) {
    UNROLL for (int c = 0; c < CHAINS; c++, slot += KR_SLICE_ROWS, next += REALS) {
      sums[c] += times(repeat(next, REALS), load(k + slot * REALS), REALS);
    }
  }
  pack sum = p->is_dense ? (sums[0] + sums[1]) + (sums[2] + sums[3]) : sums[0];
  for (; slot < end; slot += KR_SLICE_ROWS, next += REALS) {
    const pack own = p->is_dense ? repeat(next, REALS) : gather((const real *)x, p->columns + slot);
    sum += times(own, load(k + slot * REALS), REALS);
  }
  return sum;
}

#include "kernels/batch/solve.inc"

kr_members_fn KR_MEMBERS;

void KR_MEMBERS(const kr_member_solves *job, int64_t begin, int64_t end, char *work) {
  const kr_member_solves own = *job; /* which no store can change, so it may stay in registers */
  member m = open_member(NULL, &own, work, work + kr_hot_bytes(job));
  for (int64_t index = begin; index < end; index++) {
    job->reports[index] = solve_member(&m, index);
  }
}
