/* The inverses of the blocks along the diagonal, from their singular value decompositions. With
   B = U S V^H that is V S^-1 U^H, and the definite form is |B|^-1 = V S^-1 V^H. A singular block
   has its zero singular values raised. */
#include <inttypes.h>

#include "krait/factor.h"
#include "linalg/array/array.h"
#include "linalg/operator/vector.h"
#include "linalg/ordering/scaling.h"
#include "solvers/precond/precond.h"

enum {
  DEFAULT_SIZE = 8,
  MAX_SIZE = 4096,
  BATCH_ELEMENTS = 1 << 18 /* of the blocks that are factored at once */
};

typedef struct batch {
  const kr_analysis *analysis;
  double *scales[2];
  int32_t size;
  bool is_definite;
  bool has_negative;    /* eigenvalues, if A is Hermitian */
  int32_t first, count; /* its first row, and its blocks */
  kr_array blocks, u, s, vh;
} batch;

static kr_status take_array(kr_arena *arena, kr_dtype dtype, int ndim, const int64_t *shape,
                            kr_array *out) {
  char *data = NULL;
  KR_TRY(kr_array_describe(NULL, dtype, ndim, shape, KR_C_ORDER, out));
  KR_TRY(KR_ARENA_ALLOC(arena, data, kr_element_count(out) * kr_dtype_size(dtype)));
  out->data = data;
  return KR_OK;
}

/* The last block is filled up with the identity. */
static void gather(const batch *b) {
  const kr_host_csr *a = &b->analysis->entries;
  for (int64_t i = 0; i < (int64_t)b->count * b->size; i++) {
    const int64_t row = b->first + i;
    const int64_t corner = row - i % b->size;
    if (row >= a->rows) {
      kr_store(b->blocks.data, b->blocks.dtype, i * b->size + i % b->size, (kr_complex){1, 0});
      continue;
    }
    KR_FOR_ROW(k, a, row) {
      const int32_t column = a->col_idx[k];
      const double complex value = b->scales[0][row] * kr_value_at(a, k) * b->scales[1][column];
      if (column >= corner && column < corner + b->size) {
        kr_store(b->blocks.data, b->blocks.dtype, i * b->size + column - corner,
                 kr_complex_of(value));
      }
    }
  }
}

static double complex element(const kr_array *array, int64_t block, int64_t i, int64_t j) {
  const int64_t size = array->shape[1];
  return kr_number_of(kr_load(array->data, array->dtype, (block * size + i) * size + j));
}

/* Returns 0 for a value at the level of rounding. */
static double singular_value(const batch *b, int64_t block, int64_t k) {
  const double value = ((const double *)b->s.data)[block * b->size + k];
  return value > b->size * kr_epsilon(b->analysis->dtype) ? value : 0;
}

static double complex inverse_at(const batch *b, int64_t block, int64_t i, int64_t j) {
  double complex sum = 0;
  for (int64_t k = 0; k < b->size; k++) {
    const double value = singular_value(b, block, k);
    const bool takes_v = b->is_definite || (value == 0 && b->analysis->symmetry == KR_HERMITIAN);
    const double complex right =
        takes_v ? element(&b->vh, block, k, j) : conj(element(&b->u, block, j, k));
    sum += conj(element(&b->vh, block, k, i)) * right / (value > 0 ? value : 1);
  }
  return sum;
}

/* For a Hermitian block, the trace of I - V^H U over the singular values that count is twice the
   number of negative eigenvalues. */
static bool has_negative_eigenvalues(const batch *b, int64_t block) {
  double trace = 0;
  for (int64_t k = 0; k < b->size && singular_value(b, block, k) > 0; k++) {
    trace += 1;
    for (int64_t i = 0; i < b->size; i++) {
      trace -= creal(element(&b->vh, block, k, i) * element(&b->u, block, i, k));
    }
  }
  return trace > 1;
}

/* Averaging makes the symmetry exact. */
static void scatter(const batch *b, kr_host_csr *m) {
  const kr_symmetry symmetry = b->is_definite ? KR_HERMITIAN : b->analysis->symmetry;
  const int32_t end = (int32_t)kr_min(m->rows, b->first + (int64_t)b->count * b->size);
  for (int32_t row = b->first; row < end; row++) {
    const int32_t block = (row - b->first) / b->size;
    const int32_t i = row % b->size;
    int32_t next = m->row_ptr[row];
    for (int32_t j = 0, column = row - i; j < b->size && column < m->rows; j++, column++) {
      double complex value = inverse_at(b, block, i, j);
      if (symmetry != KR_GENERAL) {
        const double complex mirror = inverse_at(b, block, j, i);
        value = (value + (symmetry == KR_HERMITIAN ? conj(mirror) : mirror)) / 2;
      }
      kr_put_entry(m, next++, column, b->scales[1][row] * b->scales[0][column] * value);
    }
    m->row_ptr[row + 1] = next;
  }
}

static kr_status invert(batch *b, kr_host_csr *m) {
  KR_SCOPED_ARENA(scratch, b->analysis->budget);
  const kr_dtype dtype = m->reals_per_entry == 1 ? KR_F64 : KR_C128;
  const int64_t shape[] = {b->count, b->size, b->size};
  KR_TRY(take_array(&scratch, dtype, 3, shape, &b->blocks));
  KR_TRY(take_array(&scratch, dtype, 3, shape, &b->u));
  KR_TRY(take_array(&scratch, dtype, 3, shape, &b->vh));
  KR_TRY(take_array(&scratch, KR_F64, 2, shape, &b->s));
  gather(b);
  KR_TRY(kr_svd(&b->blocks, KR_ECONOMY, &b->u, &b->s, &b->vh));
  scatter(b, m);
  for (int32_t block = 0; block < b->count; block++) {
    b->has_negative |= has_negative_eigenvalues(b, block);
  }
  return KR_OK;
}

static kr_status build_block_jacobi(kr_analysis *analysis, kr_precond *out) {
  const kr_precond_options *options = &out->options;
  KR_SCOPED_ARENA(scratch, analysis->budget);
  const int64_t size =
      kr_min(options->block_size > 0 ? options->block_size : DEFAULT_SIZE, kr_max(analysis->n, 1));
  KR_REQUIRE(size <= MAX_SIZE, "block_size is %" PRId64 "; the limit is %d", size, MAX_SIZE);
  batch b = {analysis, .size = (int32_t)size, .is_definite = options->definite == KR_DEFINITE_TRUE};
  KR_REQUIRE(!b.is_definite || analysis->symmetry == KR_HERMITIAN,
             "its definite form needs a symmetric or Hermitian matrix");
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(kr_analysis_equilibrate(analysis, b.scales));

  kr_host_csr m;
  KR_TRY(kr_csr_create(&scratch, analysis->n, analysis->n, analysis->entries.reals_per_entry,
                       analysis->n * size, &m));
  for (int64_t first = 0; first < analysis->n; first += b.count * size) {
    b.first = (int32_t)first;
    b.count = (int32_t)kr_min(kr_divide_up(analysis->n - first, size),
                              kr_divide_up(BATCH_ELEMENTS, size * size));
    KR_TRY(invert(&b, &m));
  }
  KR_TRY(kr_precond_upload(analysis, KR_OF_ONE_RANK(&m), 1, out, &out->op));
  kr_precond_declare(analysis, b.has_negative && !b.is_definite, out);
  return KR_OK;
}

const kr_precond_kind kr_block_jacobi_precond = {
    .name = "block_jacobi",
    .build = build_block_jacobi,
    .form = KR_DEFINITE_ON_REQUEST,
};
