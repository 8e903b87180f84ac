/* One member of a batch, as the team that solves it sees it. This folder is C that is also C++.

   Whoever includes it defines:
   - KR_STEP_FN, and kr_number with C's functions for it, as for kernels/krylov/device_run.inc;
   - `real` and REALS; a `chunk` of CHUNK_ROWS rows of a vector, with + and - and products with a
     real; and a `partial` sum, which dot() of two chunks gives;
   - times_number(), and multiply_chunk() for a chunk of K x;
   - a `team`, with OWN_ROWS() to share out a loop, and team_sum(), team_sums(), team_maxima() and
     team_wait(), each of which is a barrier. A thread has the same rows in every loop. */

/* The method solves K y = c, where K = R A C, c = R b / unit and x = unit C y. R and C are
 * diagonal.
 */
typedef struct member {
  team *threads;
  const kr_member_solves *job;
  int64_t index;
  int rows, chunks;

  real *k;
  chunk *d, *r, *work[KR_HOT_VECTORS - 2]; /* the method's step, its residual, and its own */
  chunk *c, *y, *trial;                    /* `y` is the best iterate, and `trial` the latest */

  /* For each row. The first two turn c - K y into multiples of b - A x and of that with rows of
     unit size. The third is a multiple of C. */
  double *to_plain, *to_scaled, *to_x;
  double x_unit, b_unit; /* x = x_unit to_x y, and b = b_unit to_plain c */

  bool is_finite, is_hermitian;
  double sign;      /* of the whole diagonal, or 0 */
  double dominance; /* the largest sum of a row's other magnitudes, over its diagonal's */
  double imbalance; /* the largest sum of a row, over that of its magnitudes */
} member;

KR_STEP_FN member open_member(team *threads, const kr_member_solves *job, char *hot, char *cold) {
  const int64_t length = kr_member_length(job);
  member m = {threads, job, 0, job->pattern.rows, (int)kr_divide_up(job->pattern.rows, CHUNK_ROWS)};
  m.k = (real *)hot;
  m.d = (chunk *)(m.k + (int64_t)job->pattern.slots * REALS);
  m.r = m.d + length / CHUNK_ROWS;
  for (int v = 0; v < KR_HOT_VECTORS - 2; v++) {
    m.work[v] = m.r + (v + 1) * (length / CHUNK_ROWS);
  }
  m.c = (chunk *)cold;
  m.y = m.c + length / CHUNK_ROWS;
  m.trial = m.y + length / CHUNK_ROWS;
  m.to_plain = (double *)(m.trial + length / CHUNK_ROWS);
  m.to_scaled = m.to_plain + length;
  m.to_x = m.to_scaled + length;
  return m;
}

KR_STEP_FN kr_complex element_of(const void *data, int64_t index) {
  const real *parts = (const real *)data + index * REALS;
  const kr_complex z = {parts[0], REALS == 2 ? parts[REALS - 1] : 0};
  return z;
}

KR_STEP_FN void set_element(void *data, int64_t index, kr_complex z) {
  real *parts = (real *)data + index * REALS;
  parts[REALS - 1] = (real)z.im;
  parts[0] = (real)z.re;
}

KR_STEP_FN kr_complex product_of(kr_complex a, kr_complex b) {
  const kr_complex z = {REALS == 2 ? a.re * b.re - a.im * b.im : a.re * b.re,
                        REALS == 2 ? a.re * b.im + a.im * b.re : 0};
  return z;
}

KR_STEP_FN kr_complex multiple_of(double factor, kr_complex a) {
  const kr_complex z = {factor * a.re, REALS == 2 ? factor * a.im : 0};
  return z;
}

KR_STEP_FN double squared_size(kr_complex z) {
  return REALS == 2 ? z.re * z.re + z.im * z.im : z.re * z.re;
}

KR_STEP_FN int64_t place_in(const member *m, const kr_member_array *vectors, int row) {
  return m->index * vectors->strides[0] + row * vectors->strides[1];
}

KR_STEP_FN void clear_vector(const member *m, chunk *v) {
  const chunk zero = {0};
  OWN_ROWS(i, m->chunks) {
    v[i] = zero;
  }
}

KR_STEP_FN void copy_vector(const member *m, const chunk *from, chunk *to) {
  OWN_ROWS(i, m->chunks) {
    to[i] = from[i];
  }
}

/* Declares `slot`. */
#define EACH_SLOT(slot, pattern, row) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (int slot = (pattern)->starts[(row) / KR_SLICE_ROWS] + (row) % KR_SLICE_ROWS,    \
           end_ = (pattern)->starts[(row) / KR_SLICE_ROWS + 1];                        \
       (slot) < end_; (slot) += KR_SLICE_ROWS)
