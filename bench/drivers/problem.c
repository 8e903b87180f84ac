#include "bench/drivers/problem.h"

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/gallery/gallery.h"
#include "cli/stopwatch.h"

void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

kr_array new_vector(const problem *p, kr_context *context) {
  kr_array vector;
  kr_buffer *owner = NULL;
  check(kr_array_empty(context, p->dtype, 1, &p->rows, KR_C_ORDER, &vector, &owner));
  return vector;
}

static double complex at(const problem *p, const double *data, int64_t k) {
  return p->dtype == KR_C128 ? data[2 * k] + I * data[2 * k + 1] : data[k];
}

static void put(const problem *p, double *data, int64_t k, double complex value) {
  if (p->dtype == KR_C128) {
    data[2 * k] = creal(value);
    data[2 * k + 1] = cimag(value);
  } else {
    data[k] = creal(value);
  }
}

static double complex row_product(const problem *p, int64_t row, const double *x) {
  const int32_t *starts = p->on_host.row_index.data;
  const int32_t *columns = p->on_host.col_index.data;
  double complex sum = 0;
  for (int32_t k = starts[row]; k < starts[row + 1]; k++) {
    sum += at(p, p->on_host.values.data, k) * at(p, x, columns[k]);
  }
  return sum;
}

static void vary_coefficients(const kr_sparse *a) {
  const int32_t *starts = a->row_index.data;
  const int32_t *columns = a->col_index.data;
  double *values = a->values.data;
  for (int64_t row = 0; row < a->rows; row++) {
    for (int32_t k = starts[row]; k < starts[row + 1]; k++) {
      values[k] *= (1 + sin((double)row) / 4) * (1 + sin(columns[k]) / 4);
    }
  }
}

/* Copies into new allocations, as making an operator does. */
static double time_copy(const problem *p) {
  const kr_array arrays[] = {p->on_host.row_index, p->on_host.col_index, p->on_host.values};
  kr_buffer *owners[3];
  const double began = seconds_now();
  for (int k = 0; k < 3; k++) {
    kr_array copy;
    check(kr_array_empty(p->context, arrays[k].dtype, 1, arrays[k].shape, KR_C_ORDER, &copy,
                         &owners[k]));
    check(kr_array_copy(&arrays[k], &copy));
  }
  check(kr_context_synchronize(p->context));
  const double seconds = seconds_now() - began;
  for (int k = 0; k < 3; k++) {
    kr_buffer_destroy(owners[k]);
  }
  kr_context_trim(p->context);
  return seconds;
}

/* The first time also loads kernels, so it is the second that counts. */
static void make_operator(problem *p) {
  for (int k = 0; k < 2; k++) {
    kr_operator_destroy(p->a);
    p->copy_seconds = time_copy(p);
    const double began = seconds_now();
    check(kr_operator_sparse(p->context, &p->on_host, &p->a));
    check(kr_context_synchronize(p->context));
    p->setup_seconds = seconds_now() - began;
  }
}

static void load_matrix(problem *p, const char *name) {
  char *end = NULL;
  p->grid = strtol(name, &end, 10);
  gallery_matrix generated = {0};
  kr_file *file = NULL;
  kr_sparse entries;
  const bool is_square = strcmp(end, "^2") == 0;
  const bool varies = strcmp(end, "~") == 0;
  if (*end == '\0' || is_square || varies) {
    p->grid_shift = strcmp(p->method, "minres") == 0 ? 0.5 : 0;
    const gallery_request request = {
        is_square ? 2 : 3, {p->grid, p->grid, p->grid}, .shift = p->grid_shift};
    check(gallery_laplacian(&request, &generated));
    entries = generated.sparse;
  } else {
    p->grid = 0;
    check(kr_file_read(name, NULL, &file));
    check(kr_file_sparse(file, &entries));
  }

  kr_operator *on_host = NULL;
  check(kr_operator_sparse(NULL, &entries, &on_host));
  check(kr_operator_get_entries(on_host, &p->on_host));
  if (varies) {
    vary_coefficients(&p->on_host); /* their operator is never applied */
  }
  make_operator(p);
  gallery_destroy(&generated);
  kr_file_destroy(file);
}

problem load_problem(kr_context *context, const char *method, const char *name) {
  problem p = {.context = context, .method = method};
  load_matrix(&p, name);
  p.rows = p.on_host.rows;
  p.dtype = p.on_host.values.dtype;
  p.reals = p.rows * (p.dtype == KR_C128 ? 2 : 1);

  const kr_array known = new_vector(&p, NULL);
  const kr_array b = new_vector(&p, NULL);
  for (int64_t k = 0; k < p.rows; k++) {
    put(&p, known.data, k, 1 + sin((double)(k + 1) * (double)(k + 1)));
  }
  for (int64_t k = 0; k < p.rows; k++) {
    put(&p, b.data, k, row_product(&p, k, known.data));
  }
  p.b_on_host = b.data;
  p.b = new_vector(&p, context);
  p.x = new_vector(&p, context);
  check(kr_array_copy(&b, &p.b));
  return p;
}

double true_residual(const problem *p) {
  kr_array x;
  kr_buffer *owner = NULL;
  check(kr_array_empty(NULL, p->dtype, 1, &p->rows, KR_C_ORDER, &x, &owner));
  check(kr_array_copy(&p->x, &x));
  double residual = 0;
  double size = 0;
  for (int64_t k = 0; k < p->rows; k++) {
    const double complex b = at(p, p->b_on_host, k);
    const double complex r = b - row_product(p, k, x.data);
    residual += creal(r * conj(r));
    size += creal(b * conj(b));
  }
  kr_buffer_destroy(owner);
  return sqrt(residual / size);
}
