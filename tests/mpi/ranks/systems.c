#include "tests/mpi/ranks/systems.h"

#include <stdlib.h>

#include "kernels/base/dtype.h"

matrix zeros(kr_dtype dtype, int rows, int cols) {
  return (matrix){rows, cols, dtype, scratch((size_t)rows * cols, sizeof(number))};
}

/* Multiples of 1/64 are exact in any precision. */
static double noise_at(int k) {
  return round(64 * sin((double)k * k)) / 64;
}

matrix noise(kr_dtype dtype, int rows, int cols, int seed) {
  const matrix a = zeros(dtype, rows, cols);
  for (int k = 0; k < rows * cols; k++) {
    a.at[k] = noise_at(1000 * seed + k + 1) + I * kr_is_complex(dtype) * noise_at(-k - 77 * seed);
  }
  return a;
}

matrix ring(kr_dtype dtype, int n, kr_symmetry symmetry, double excess) {
  const matrix a = zeros(dtype, n, n);
  for (int i = 0; i < n; i++) {
    const int others[] = {(i + 1) % n, (7 * i + 3) % n};
    for (int k = 0; k < 2 && others[k] != i; k++) {
      const number link = -1 - noise_at(2 * i + k) / 2 + I * kr_is_complex(dtype) * noise_at(i);
      AT(a, i, others[k]) += link;
      AT(a, others[k], i) += symmetry == KR_GENERAL     ? -0.25 * k
                             : symmetry == KR_HERMITIAN ? conj(link)
                                                        : link;
    }
  }
  for (int i = 0; i < n; i++) {
    double size = excess;
    for (int j = 0; j < n; j++) {
      size += fabs(creal(AT(a, i, j))) + fabs(cimag(AT(a, i, j)));
    }
    AT(a, i, i) = size;
  }
  return a;
}

matrix grid(int side) {
  const matrix a = zeros(KR_F64, side * side, side * side);
  for (int i = 0; i < a.rows; i++) {
    AT(a, i, i) = 4;
    if (i % side > 0) {
      AT(a, i, i - 1) = AT(a, i - 1, i) = -1;
    }
    if (i >= side) {
      AT(a, i, i - side) = AT(a, i - side, i) = -1;
    }
  }
  return a;
}

matrix scaled(matrix a, number factor, number shift) {
  const matrix out = zeros(a.dtype, a.rows, a.cols);
  for (int k = 0; k < a.rows * a.cols; k++) {
    out.at[k] = factor * a.at[k] - (k / a.cols == k % a.cols ? shift : 0);
  }
  return out;
}

matrix adjoint(matrix a) {
  const matrix out = zeros(a.dtype, a.cols, a.rows);
  for (int k = 0; k < a.rows * a.cols; k++) {
    AT(out, k % a.cols, k / a.cols) = conj(a.at[k]);
  }
  return out;
}

matrix product(matrix a, matrix x) {
  const matrix y = zeros(kr_is_complex(x.dtype) ? x.dtype : a.dtype, a.rows, x.cols);
  for (int k = 0; k < a.rows * a.cols; k++) {
    for (int c = 0; a.at[k] != 0 && c < x.cols; c++) {
      AT(y, k / a.cols, c) += a.at[k] * AT(x, k % a.cols, c);
    }
  }
  return y;
}

double distance(matrix found, matrix expected) {
  double gap = 0;
  double size = 0;
  for (int k = 0; k < expected.rows * expected.cols; k++) {
    gap = hypot(gap, cabs(found.at[k] - expected.at[k]));
    size = hypot(size, cabs(expected.at[k]));
  }
  return gap == 0 ? 0 : gap / size;
}

static void put(void *data, kr_dtype dtype, int64_t k, number z) {
  kr_store(data, dtype, k, (kr_complex){creal(z), cimag(z)});
}

kr_sparse sparse_of(matrix a, bool is_whole) {
  const share own = is_whole ? (share){0, a.rows} : share_of(rank, a.rows);
  int32_t *starts = scratch(own.count + 1, sizeof *starts);
  int32_t *columns = scratch((size_t)own.count * a.cols, sizeof *columns);
  void *values = scratch((size_t)own.count * a.cols, sizeof(number));
  int32_t count = 0;
  for (int i = 0; i < own.count; starts[++i] = count) {
    for (int j = 0; j < a.cols; j++) {
      if (AT(a, own.first + i, j) != 0) {
        put(values, a.dtype, count, AT(a, own.first + i, j));
        columns[count++] = j;
      }
    }
  }
  return (kr_sparse){KR_CSR,
                     .rows = own.count,
                     .cols = a.cols,
                     .row_index = kr_array_vector(NULL, starts, KR_I32, own.count + 1),
                     .col_index = kr_array_vector(NULL, columns, KR_I32, count),
                     .values = kr_array_vector(NULL, values, a.dtype, count)};
}

static void destroy_operator(void *op) {
  kr_operator_destroy(op);
}

static void destroy_solver(void *solver) {
  kr_solver_destroy(solver);
}

static void destroy_buffer(void *buffer) {
  kr_buffer_destroy(buffer);
}

kr_operator *keep_operator(kr_operator *op) {
  return keep(op, destroy_operator);
}

kr_operator *distributed(matrix a) {
  const kr_sparse rows = sparse_of(a, false);
  kr_operator *op = NULL;
  OK(kr_mpi_operator_sparse(context, &rows, share_of(rank, a.cols).count, &op));
  return keep_operator(op);
}

kr_operator *serial(matrix a) {
  const kr_sparse whole = sparse_of(a, true);
  kr_operator *op = NULL;
  OK(kr_operator_sparse(NULL, &whole, &op));
  return keep_operator(op);
}

kr_solver *solver_of(kr_operator *a, const char *options) {
  kr_solver *solver = NULL;
  OK(kr_solver_create(a, options, &solver));
  return keep(solver, destroy_solver);
}

static kr_array rows_on_host(matrix x, share own) {
  kr_array array;
  void *data = scratch((size_t)own.count * x.cols, sizeof(number));
  for (int k = 0; k < own.count * x.cols; k++) {
    put(data, x.dtype, k, x.at[own.first * x.cols + k]);
  }
  const int64_t shape[] = {own.count, x.cols};
  OK(kr_array_wrap(NULL, data, x.dtype, x.cols == 1 ? 1 : 2, shape, NULL, &array));
  return array;
}

kr_array on_host(matrix x) {
  return rows_on_host(x, (share){0, x.rows});
}

kr_array own_rows(matrix x) {
  const kr_array host = rows_on_host(x, share_of(rank, x.rows));
  kr_array array;
  kr_buffer *owner = NULL;
  OK(kr_array_empty(context, x.dtype, host.ndim, host.shape, KR_C_ORDER, &array, &owner));
  keep(owner, destroy_buffer);
  OK(kr_array_copy(&host, &array));
  return array;
}

matrix from_host(const kr_array *array) {
  const matrix x = zeros(array->dtype, array->shape[0], array->ndim == 2 ? array->shape[1] : 1);
  const kr_array copy = on_host(x);
  kr_array target;
  OK(kr_array_wrap(NULL, copy.data, x.dtype, array->ndim, array->shape, NULL, &target));
  OK(kr_array_copy(array, &target));
  for (int k = 0; k < x.rows * x.cols; k++) {
    const kr_complex z = kr_load(copy.data, x.dtype, k);
    x.at[k] = __builtin_complex(z.re, z.im);
  }
  return x;
}

matrix whole_of(const kr_array *own, int rows) {
  const matrix part = from_host(own);
  const matrix x = zeros(part.dtype, rows, part.cols);
  int first = 0;
  MPI_Exscan(&part.rows, &first, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  memcpy(&AT(x, rank > 0 ? first : 0, 0), part.at, sizeof(number) * part.rows * part.cols);
  MPI_Allreduce(MPI_IN_PLACE, x.at, 2 * rows * x.cols, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x;
}

static kr_status multiply(gathering *self, matrix a, const kr_array *x, const kr_array *y) {
  const matrix image = product(a, whole_of(x, a.cols));
  if (++self->calls == self->spoils_at && is_last()) {
    image.at[a.rows - 1] = NAN;
  }
  if (self->calls == self->fails_at && is_last()) {
    return kr_set_error(KR_CALLBACK_ERROR, "the mesh has no cells");
  }
  const kr_array own = rows_on_host(image, share_of(rank, a.rows));
  return kr_array_copy(&own, y);
}

static kr_status apply(void *user, const kr_array *x, const kr_array *y) {
  return multiply(user, ((gathering *)user)->a, x, y);
}

static kr_status apply_adjoint(void *user, const kr_array *x, const kr_array *y) {
  return multiply(user, ((gathering *)user)->adjoint, x, y);
}

kr_operator *callback(matrix a, kr_symmetry symmetry, gathering **state) {
  gathering *self = scratch(1, sizeof *self);
  *self = (gathering){a, adjoint(a)};
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, a.dtype, share_of(rank, a.rows).count,
                          share_of(rank, a.cols).count, symmetry, apply, self, &op));
  OK(kr_operator_set_adjoint(op, apply_adjoint));
  if (state) {
    *state = self;
  }
  return keep_operator(op);
}

solution solve_with(kr_solver *solver, int cols, matrix b) {
  const kr_array own_b = own_rows(b);
  const kr_array own_x = own_rows(zeros(b.dtype, cols, b.cols));
  solution s;
  s.status = kr_solver_solve(solver, &own_b, &own_x, &s.report);
  s.x = whole_of(&own_x, cols);
  return s;
}

solution solve_alone(matrix a, matrix b, const char *options) {
  const kr_array whole_b = on_host(b);
  const kr_array whole_x = on_host(zeros(b.dtype, a.cols, b.cols));
  solution s;
  s.status = kr_solve(serial(a), &whole_b, &whole_x, options, &s.report);
  s.x = from_host(&whole_x);
  return s;
}

void check_solved(matrix a, matrix b, const solution *s, const char *options) {
  const kr_report *r = &s->report;
  const double residual = distance(product(a, s->x), b);
  CHECK(s->status == KR_OK && r->outcome == KR_CONVERGED, "%s: %s", options, r->message);
  CHECK(residual <= (kr_is_single(a.dtype) ? 1.1e-5 : 1.001e-8), "%s: %g", options, residual);
  CHECK(is_same_everywhere(r->message, strlen(r->message)) &&
            is_same_everywhere(&r->residual, sizeof r->residual),
        "%s: the reports differ", options);
}
