#include "tests/support/matrices.h"

#include <stdlib.h>

static void destroy_matrix(void *object) {
  matrix *a = object;
  free(a->row);
  free(a->col);
  free(a->value);
  free(a);
}

matrix *matrix_new(int64_t rows, int64_t cols) {
  matrix *a = malloc(sizeof *a);
  *a = (matrix){.rows = rows, .cols = cols};
  return keep(a, destroy_matrix);
}

void add(matrix *a, int64_t row, int64_t col, number value) {
  if (a->count == a->capacity) {
    a->capacity = 2 * a->capacity + 16;
    a->row = reallocarray(a->row, a->capacity, sizeof *a->row);
    a->col = reallocarray(a->col, a->capacity, sizeof *a->col);
    a->value = reallocarray(a->value, a->capacity, sizeof *a->value);
  }
  a->row[a->count] = row;
  a->col[a->count] = col;
  a->value[a->count++] = value;
}

void add_hermitian(matrix *a, int64_t row, int64_t col, number value) {
  add(a, row, col, value);
  if (row != col) {
    add(a, col, row, conj(value));
  }
}

matrix *dense(int64_t n, const number *by_rows) {
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0; k < n * n; k++) {
    if (by_rows[k] != 0) {
      add(a, k / n, k % n, by_rows[k]);
    }
  }
  return a;
}

matrix *diagonal(int64_t n, const number *values) {
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0; k < n; k++) {
    add(a, k, k, values[k]);
  }
  return a;
}

matrix *matrix_scaled(double factor, const matrix *a) {
  matrix *result = matrix_new(a->rows, a->cols);
  for (int64_t k = 0; k < a->count; k++) {
    add(result, a->row[k], a->col[k], factor * a->value[k]);
  }
  return result;
}

matrix *matrix_t(void) {
  return dense(3, NUMBERS(4, 1, 0, 1, 3, 1, 0, 1, 2));
}

matrix *random_hermitian(kr_dtype dtype, int64_t n) {
  matrix *a = matrix_new(n, n);
  for (int64_t i = 0; i < n; i++) {
    add(a, i, i, (i % 3 == 0 ? -1 : 1) * (double)(8 + random_below(153)));
    if (i >= 2 && i < n / 2) {
      add_hermitian(a, i, i - 1, random_number(dtype));
      add_hermitian(a, i, i - 2, random_number(dtype));
    } else if (i > n / 2) {
      add_hermitian(a, i, n / 2 + random_below(i - n / 2), random_number(dtype) / 2);
      add_hermitian(a, i, 0, random_number(dtype) / 64);
    }
  }
  return a;
}

matrix *second_difference(int64_t n, bool neumann) {
  matrix *a = matrix_new(n, n);
  for (int64_t i = 0; i < n; i++) {
    add(a, i, i, neumann && (i == 0 || i == n - 1) ? 1 : 2);
    if (i > 0) {
      add_hermitian(a, i, i - 1, -1);
    }
  }
  return a;
}

matrix *adjoint_of(const matrix *a) {
  matrix *result = matrix_new(a->cols, a->rows);
  for (int64_t k = 0; k < a->count; k++) {
    add(result, a->col[k], a->row[k], conj(a->value[k]));
  }
  return result;
}

/* By rows: the product of three random reflections. */
static number *random_unitary(kr_dtype dtype, int64_t n) {
  number *q = scratch(n * n, sizeof *q);
  for (int64_t i = 0; i < n; i++) {
    q[i * n + i] = 1;
  }
  for (int reflection = 0; reflection < 3; reflection++) {
    const number *u = random_numbers(dtype, n);
    const double squares = pow(norm_of(n, u), 2);
    for (number *row = q; row < q + n * n; row += n) {
      number along = 0;
      for (int64_t j = 0; j < n; j++) {
        along += row[j] * u[j];
      }
      for (int64_t j = 0; j < n; j++) {
        row[j] -= 2 * along * conj(u[j]) / squares;
      }
    }
  }
  return q;
}

planted plant(kr_dtype dtype, planting kind, int64_t rows, int64_t cols, const number *values) {
  const number *u = random_unitary(dtype, rows);
  const number *v = kind == GENERAL ? random_unitary(dtype, cols) : u;
  const bool is_mirrored = kind == HERMITIAN || kind == COMPLEX_SYMMETRIC;
  const planted result = {matrix_new(rows, cols), matrix_new(cols, rows)};
  for (int64_t i = 0; i < rows; i++) {
    for (int64_t j = 0; j < cols; j++) {
      number entry = 0;
      number inverse = 0;
      for (int64_t k = 0; k < rows && k < cols; k++) {
        const number right = v[j * cols + k];
        const number outer = u[i * rows + k] * (kind == COMPLEX_SYMMETRIC ? right : conj(right));
        entry += values[k] * outer;
        inverse += values[k] != 0 ? conj(outer) / values[k] : 0;
      }
      entry = kind == HERMITIAN && i == j ? creal(entry) : entry;
      entry = is_single(dtype) ? (float complex)entry : entry;
      if (!is_mirrored || j <= i) {
        add(result.a, i, j, entry);
      }
      if (is_mirrored && j < i) {
        add(result.a, j, i, kind == HERMITIAN ? conj(entry) : entry);
      }
      add(result.inverse, j, i, inverse);
    }
  }
  return result;
}

number *spectrum_of(int64_t n, double condition, int64_t zeros, bool mixed) {
  number *values = scratch(n, sizeof *values);
  for (int64_t k = 0; k < n - zeros; k++) {
    values[k] = pow(condition, -(double)k / fmax(1, (double)(n - zeros - 1))) *
                (mixed && k % 3 == 1 ? -1 : 1);
  }
  return values;
}

number *product(const matrix *a, number shift, const number *x) {
  long double complex *sums = calloc(a->rows + 1, sizeof *sums);
  for (int64_t k = 0; k < a->count; k++) {
    sums[a->row[k]] += (long double complex)a->value[k] * x[a->col[k]];
  }
  number *y = scratch(a->rows, sizeof *y);
  for (int64_t i = 0; i < a->rows; i++) {
    y[i] = (number)(shift == 0 ? sums[i] : sums[i] - (long double complex)shift * x[i]);
  }
  free(sums);
  return y;
}

static void destroy_operator(void *op) {
  kr_operator_destroy(op);
}

kr_array as_dense(const matrix *a) {
  number *entries = scratch(a->rows * a->cols, sizeof *entries);
  for (int64_t k = 0; k < a->count; k++) {
    entries[a->row[k] * a->cols + a->col[k]] += a->value[k];
  }
  return block_of(NULL, KR_C128, a->rows, a->cols, entries);
}

kr_operator *keep_operator(kr_operator *op) {
  return keep(op, destroy_operator);
}

kr_sparse sparse_of(kr_dtype dtype, const matrix *a) {
  return (kr_sparse){.format = KR_COO,
                     .rows = a->rows,
                     .cols = a->cols,
                     .row_index = indices_of(NULL, KR_I64, a->count, a->row),
                     .col_index = indices_of(NULL, KR_I64, a->count, a->col),
                     .values = array_of(NULL, dtype, a->count, a->value)};
}

kr_operator *operator_from(kr_context *context, const kr_sparse *sparse) {
  kr_operator *op = NULL;
  OK(kr_operator_sparse(context, sparse, &op));
  return keep_operator(op);
}

kr_operator *stored(kr_context *context, kr_dtype dtype, const matrix *a) {
  const kr_sparse sparse = sparse_of(dtype, a);
  return operator_from(context, &sparse);
}

static void assert_plain_vector(const kr_array *v, kr_dtype dtype, int64_t length) {
  const kr_array plain = kr_array_vector(NULL, NULL, dtype, length);
  cr_assert(v->dtype == dtype && v->ndim == 1 && v->shape[0] == length);
  cr_assert(length < 2 || v->strides[0] == plain.strides[0]);
}

static kr_status multiply_on_host(void *user, const kr_array *x, const kr_array *y) {
  host_callback *self = user;
  assert_plain_vector(x, self->dtype, self->a->cols);
  assert_plain_vector(y, self->dtype, self->a->rows);
  if (++self->calls == self->fail_at) {
    return kr_set_error(KR_CALLBACK_ERROR, "the mesh has no cells");
  }
  fill(y, scratch(self->a->rows, sizeof(number)));
  number *result = product(self->a, 0, values_of(x));
  if (self->calls == self->nan_at) {
    result[self->a->rows / 2] = NAN;
  }
  fill(y, result);
  return KR_OK;
}

kr_operator *callback_with(kr_context *context, host_callback *user, kr_symmetry symmetry) {
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, user->dtype, user->a->rows, user->a->cols, symmetry,
                          multiply_on_host, user, &op));
  return keep_operator(op);
}

static kr_status multiply_by_adjoint(void *user, const kr_array *x, const kr_array *y) {
  const host_callback *self = user;
  return multiply_on_host(&(host_callback){self->adjoint, self->dtype}, x, y);
}

kr_operator *with_adjoint(kr_operator *op, host_callback *user, const matrix *adjoint) {
  user->adjoint = adjoint;
  OK(kr_operator_set_adjoint(op, multiply_by_adjoint));
  return op;
}

kr_operator *general_callback(kr_context *context, kr_dtype dtype, const matrix *a) {
  host_callback *user = scratch(1, sizeof *user);
  *user = (host_callback){.a = a, .dtype = dtype};
  return with_adjoint(callback_with(context, user, KR_GENERAL), user, adjoint_of(a));
}

kr_operator *callback(kr_context *context, kr_dtype dtype, const matrix *a) {
  host_callback *user = scratch(1, sizeof *user);
  *user = (host_callback){.a = a, .dtype = dtype};
  return callback_with(context, user, KR_HERMITIAN);
}

static kr_status apply_inner(void *inner, const kr_array *x, const kr_array *y) {
  return kr_operator_apply(inner, x, y);
}

kr_operator *wrapped(kr_context *context, kr_operator *inner) {
  kr_operator_info info;
  kr_operator *op = NULL;
  OK(kr_operator_describe(inner, &info));
  OK(kr_operator_callback(context, info.dtype, info.rows, info.cols, KR_HERMITIAN, apply_inner,
                          inner, &op));
  return keep_operator(op);
}

void assert_applies(kr_context *context, kr_operator *op, const matrix *a) {
  kr_operator_info info;
  OK(kr_operator_describe(op, &info));
  const number *values = random_numbers(info.dtype, a->cols);
  const kr_array x = array_of(context, info.dtype, a->cols, values);
  const kr_array y = array_of(context, info.dtype, a->rows, NULL);
  OK(kr_operator_apply(op, &x, &y));
  CLOSE(&y, a->rows, product(a, 0, values), by_precision(info.dtype, 1e-14, 2e-6));
}

void assert_applies_adjoint(kr_context *context, kr_operator *op, const matrix *a) {
  kr_operator *adjoint = NULL;
  OK(kr_operator_adjoint(op, &adjoint));
  assert_applies(context, keep_operator(adjoint), adjoint_of(a));
}
