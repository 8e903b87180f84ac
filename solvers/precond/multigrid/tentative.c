/* Gram-Schmidt on each aggregate. Vectors that are dependent there give no coarse unknown. */
#include "solvers/precond/multigrid/coarsening.h"

/* The near-null vectors on one aggregate. */
typedef struct aggregate {
  const kr_host_level *fine;
  const int32_t *rows;
  int32_t count;
} aggregate;

static double complex *element(const aggregate *p, int32_t member, int vector) {
  return &p->fine->near_null.values[(int64_t)p->rows[member] * p->fine->near_null.count + vector];
}

static double complex dot(const aggregate *p, int left, int right) {
  double complex sum = 0;
  for (int32_t k = 0; k < p->count; k++) {
    sum += conj(*element(p, k, left)) * p->fine->diagonal[p->rows[k]] * *element(p, k, right);
  }
  return sum;
}

/* Leaves the basis in the first vectors, and returns its size. `coefficients` gets R, by rows. */
static int orthonormalize(const aggregate *p, double complex *coefficients) {
  const double dependent = 1e-8;
  const int vectors = p->fine->near_null.count;
  int rank = 0;
  for (int j = 0; j < vectors; j++) {
    const double before = sqrt(creal(dot(p, j, j)));
    for (int pass = 0; pass < 2 * rank; pass++) {
      const int i = pass % rank;
      const double complex along = dot(p, i, j);
      coefficients[i * vectors + j] += along;
      for (int32_t k = 0; k < p->count; k++) {
        *element(p, k, j) -= along * *element(p, k, i);
      }
    }
    const double norm = rank > 0 ? sqrt(creal(dot(p, j, j))) : before;
    if (norm > dependent * before) {
      for (int32_t k = 0; k < p->count; k++) {
        *element(p, k, rank) = *element(p, k, j) / norm;
      }
      coefficients[rank++ * vectors + j] = norm;
    }
  }
  return rank;
}

/* Row k of `out` lists, as its columns, the rows of aggregate k. */
static kr_status list_members(kr_arena *arena, int32_t n, const kr_aggregates *aggregates,
                              kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr belongs;
  KR_TRY(kr_csr_create(&scratch, n, aggregates->count, 1, n, &belongs));
  for (int32_t row = 0, count = 0; row < n; row++) {
    if (aggregates->of_row[row] >= 0) {
      belongs.col_idx[count++] = aggregates->of_row[row];
    }
    belongs.row_ptr[row + 1] = count;
  }
  return kr_csr_adjoint(arena, &belongs, out);
}

kr_status kr_tentative_prolongator(kr_arena *arena, kr_host_level *fine,
                                   const kr_aggregates *aggregates, kr_arena *coarse_arena,
                                   kr_host_level *coarse, kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int32_t n = fine->a.rows;
  const int vectors = fine->near_null.count;
  const int64_t most = (int64_t)aggregates->count * vectors;
  kr_host_csr members;
  int32_t *firsts = NULL; /* the first coarse unknown of each aggregate */
  *coarse = (kr_host_level){.near_null.count = vectors, .nodes = aggregates->count};
  KR_TRY(list_members(&scratch, n, aggregates, &members));
  KR_TRY(KR_ARENA_ALLOC(&scratch, firsts, aggregates->count + 1));
  KR_TRY(KR_ARENA_ALLOC(coarse_arena, coarse->near_null.values, most * vectors));
  KR_TRY(vectors > 1 ? KR_ARENA_ALLOC(coarse_arena, coarse->node_of, most) : KR_OK);
  for (int32_t k = 0; k < aggregates->count; k++) {
    const aggregate p = {fine, members.col_idx + members.row_ptr[k], kr_row_length(&members, k)};
    firsts[k + 1] =
        firsts[k] + orthonormalize(&p, coarse->near_null.values + (int64_t)firsts[k] * vectors);
    for (int32_t unknown = firsts[k]; coarse->node_of && unknown < firsts[k + 1]; unknown++) {
      coarse->node_of[unknown] = k;
    }
  }

  KR_TRY(kr_csr_create(arena, n, firsts[aggregates->count], fine->a.reals_per_entry,
                       (int64_t)n * vectors, out));
  for (int32_t row = 0, count = 0; row < n; row++) {
    const int32_t k = aggregates->of_row[row];
    for (int32_t j = 0; k >= 0 && j < firsts[k + 1] - firsts[k]; j++) {
      kr_put_entry(out, count++, firsts[k] + j, fine->near_null.values[(int64_t)row * vectors + j]);
    }
    out->row_ptr[row + 1] = count;
  }
  return KR_OK;
}
