/* matrix_free DEVICE SIDE THREADS: times -div(k grad u) + V u on a cube as an expression, as a
   callback, which on a GPU is a row function, and as a stored matrix, and prints a row of a table
   for each. */
#include <krait/krait.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/stopwatch.h"

static const char diffusion[] =
    "v * x - diff(k0 * diff(x, axis=0, prepend=0, append=0), axis=0)"
    " - diff(k1 * diff(x, axis=1, prepend=0, append=0), axis=1)"
    " - diff(k2 * diff(x, axis=2, prepend=0, append=0), axis=2)";

static const char row_source[] =
    "__device__ double row(int at, const double *x, const double *k0, const double *k1,\n"
    "                      const double *k2, const double *v) {\n"
    "  const int i = at / (M * M), j = at / M % M, l = at % M;\n"
    "  const double *u = x + at;\n"
    "  k0 += at, k1 += at + i * M, k2 += at + at / M;\n"
    "  return v[at] * *u + k0[0] * (*u - (i > 0 ? u[-M * M] : 0)) +\n"
    "         k0[M * M] * (*u - (i + 1 < M ? u[M * M] : 0)) +\n"
    "         k1[0] * (*u - (j > 0 ? u[-M] : 0)) + k1[M] * (*u - (j + 1 < M ? u[M] : 0)) +\n"
    "         k2[0] * (*u - (l > 0 ? u[-1] : 0)) + k2[1] * (*u - (l + 1 < M ? u[1] : 0));\n"
    "}\n";

typedef struct cube {
  kr_context *context;
  int64_t m, n;
  int threads;
  kr_array operands[4]; /* on the host: k on the faces across each axis, and V */
  kr_array copies[4];   /* for a GPU's row function */
  double *zeros;        /* a line of them */
  kr_sparse stored;
  kr_array exact, b, x;
  kr_buffer *owners[20];
  int owner_count;
} cube;

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

static kr_array make(cube *c, kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape) {
  kr_array array;
  check(kr_array_zeros(context, dtype, ndim, shape, KR_C_ORDER, &array,
                       &c->owners[c->owner_count++]));
  return array;
}

static bool is_gpu(const cube *c) {
  return kr_context_stream(c->context) != NULL;
}

/* The loop that a careful user writes, with no test within a line. */
__attribute__((target_clones("avx512f", "avx2", "default"))) static void apply_to_line(
    const cube *c, int64_t i, int64_t j, const double *x, double *restrict y) {
  const int64_t m = c->m;
  const int64_t at = (i * m + j) * m;
  const double *u = x + at;
  const double *before = i > 0 ? u - m * m : c->zeros;
  const double *after = i + 1 < m ? u + m * m : c->zeros;
  const double *left = j > 0 ? u - m : c->zeros;
  const double *right = j + 1 < m ? u + m : c->zeros;
  const double *k0 = (const double *)c->operands[0].data + at;
  const double *k1 = (const double *)c->operands[1].data + at + i * m;
  const double *k2 = (const double *)c->operands[2].data + at + i * m + j;
  const double *v = (const double *)c->operands[3].data + at;
#define ROW(l, below, above)                                                               \
  (v[l] * u[l] + k0[l] * (u[l] - before[l]) + k0[(l) + m * m] * (u[l] - after[l]) +        \
   k1[l] * (u[l] - left[l]) + k1[(l) + m] * (u[l] - right[l]) + k2[l] * (u[l] - (below)) + \
   k2[(l) + 1] * (u[l] - (above)))
  y[at] = ROW(0, 0, u[1]);
#pragma omp simd
  for (int64_t l = 1; l < m - 1; l++) {
    y[at + l] = ROW(l, u[l - 1], u[l + 1]);
  }
  y[at + m - 1] = ROW(m - 1, u[m - 2], 0);
}

static kr_status apply_by_hand(void *user, const kr_array *x, const kr_array *y) {
  const cube *c = user;
#pragma omp parallel for num_threads(c->threads)
  for (int64_t line = 0; line < c->m * c->m; line++) {
    apply_to_line(c, line / c->m, line % c->m, x->data, y->data);
  }
  return KR_OK;
}

static void assemble(cube *c) {
  const int64_t m = c->m;
  const int64_t most = 7 * c->n;
  kr_sparse *a = &c->stored;
  *a = (kr_sparse){KR_CSR,
                   .rows = c->n,
                   .cols = c->n,
                   .row_index = make(c, NULL, KR_I32, 1, (int64_t[]){c->n + 1}),
                   .col_index = make(c, NULL, KR_I32, 1, &most),
                   .values = make(c, NULL, KR_F64, 1, &most)};
  int32_t *columns = a->col_index.data;
  double *values = a->values.data;
  int32_t count = 0;
  for (int64_t row = 0; row < c->n; row++) {
    const int64_t index[] = {row / (m * m), row / m % m, row % m};
    const int64_t strides[] = {m * m, m, 1};
    const int64_t faces[] = {row, row + index[0] * m, row + row / m};
    double *diagonal = NULL;
    double sum = ((const double *)c->operands[3].data)[row];
    for (int k = 0; k < 7; k++) {
      const int axis = k < 3 ? k : k == 3 ? 0 : 6 - k;
      const int step = (k > 3) - (k < 3);
      const double weight =
          ((const double *)c->operands[axis].data)[faces[axis] + (k > 3) * strides[axis]];
      sum += k == 3 ? 0 : weight;
      diagonal = k == 3 ? &values[count] : diagonal;
      if (index[axis] + step >= 0 && index[axis] + step < m) {
        columns[count] = (int32_t)(row + step * strides[axis]);
        values[count++] = -weight;
      }
    }
    *diagonal = sum;
    ((int32_t *)a->row_index.data)[row + 1] = count;
  }
  a->col_index.shape[0] = a->values.shape[0] = count;
}

/* k is random from 1 to 10, and V is that of an equation with unit coefficients on a unit cube. */
static void set_up(cube *c) {
  kr_random random = {.seed = 1};
  for (int k = 0; k < 4; k++) {
    c->operands[k] =
        make(c, NULL, KR_F64, 3, (int64_t[]){c->m + (k == 0), c->m + (k == 1), c->m + (k == 2)});
    const double unit = k < 3 ? 1 : 1 / (double)(c->m * c->m);
    check(kr_random_uniform(&random, unit, 10 * unit, &c->operands[k]));
    if (is_gpu(c)) {
      c->copies[k] = make(c, c->context, KR_F64, 3, c->operands[k].shape);
    }
  }
  c->zeros = make(c, NULL, KR_F64, 1, &c->m).data;
  assemble(c);

  const kr_array exact = make(c, NULL, KR_F64, 1, &c->n);
  const kr_array b = make(c, NULL, KR_F64, 1, &c->n);
  c->exact = make(c, c->context, KR_F64, 1, &c->n);
  c->b = make(c, c->context, KR_F64, 1, &c->n);
  c->x = make(c, c->context, KR_F64, 1, &c->n);
  check(kr_random_uniform(&random, 0, 1, &exact));
  check(apply_by_hand(c, &exact, &b));
  check(kr_array_copy(&exact, &c->exact));
  check(kr_array_copy(&b, &c->b));
}

typedef enum form { STORED, EXPRESSION, CALLBACK, FORMS } form;

/* Like the other forms, it starts from coefficients on the host. */
static kr_operator *create_row_function(const cube *c) {
  char source[sizeof row_source + 32];
  snprintf(source, sizeof source, "#define M %d\n%s", (int)c->m, row_source);
  for (int k = 0; k < 4; k++) {
    check(kr_array_copy(&c->operands[k], &c->copies[k]));
  }
  kr_operator *a = NULL;
  check(kr_operator_row_function(c->context, KR_F64, c->n, c->n, KR_SYMMETRIC, source, "row", 4,
                                 c->copies, &a));
  return a;
}

static kr_operator *create(cube *c, form f) {
  const int64_t shape[] = {c->m, c->m, c->m};
  kr_operator *a = NULL;
  if (f == STORED) {
    check(kr_operator_sparse(c->context, &c->stored, &a));
  } else if (f == EXPRESSION) {
    check(kr_operator_expression(c->context, KR_F64, 3, shape, KR_GENERAL, diffusion, 4,
                                 (const char *[]){"k0", "k1", "k2", "v"}, c->operands, &a));
  } else {
    if (is_gpu(c)) {
      a = create_row_function(c);
    } else {
      check(
          kr_operator_callback(c->context, KR_F64, c->n, c->n, KR_SYMMETRIC, apply_by_hand, c, &a));
    }
    check(kr_operator_set_grid(a, 3, shape, (int64_t[]){1, 1, 1}));
  }
  return a;
}

static void require_close(const kr_array *a, const kr_array *b, double tolerance) {
  double error = NAN;
  const kr_array out = kr_array_scalar(&error, KR_F64);
  check(
      kr_eval("norm(a - b) / norm(b)", 2, (const char *[]){"a", "b"}, (kr_array[]){*a, *b}, &out));
  if (!(error <= tolerance)) {
    fprintf(stderr, "an answer is off by %g\n", error);
    exit(1);
  }
}

typedef struct timing {
  double product, iteration, whole; /* the least of each */
  double first;                     /* whole solve, in which a GPU's kernels are compiled */
  kr_report report;
} timing;

static void measure(cube *c, form f, timing *best) {
  double began = seconds_now();
  kr_operator *a = create(c, f);
  check(kr_solve(a, &c->b, &c->x, NULL, &best->report));
  best->whole = fmin(best->whole, seconds_now() - began);
  best->first = best->first > 0 ? best->first : best->whole;
  require_close(&c->x, &c->exact, 1e-5);

  for (int k = 0; k < 20; k++) {
    began = seconds_now();
    check(kr_operator_apply(a, &c->exact, &c->x));
    check(kr_context_synchronize(c->context));
    best->product = fmin(best->product, seconds_now() - began);
  }
  require_close(&c->x, &c->b, 1e-13);

  kr_report plain;
  char options[80];
  snprintf(options, sizeof options, "precond=none convergence=residual rtol=0 max_iterations=%d",
           is_gpu(c) ? 200 : 60);
  const kr_status status = kr_solve(a, &c->b, &c->x, options, &plain);
  check(status == KR_NOT_SOLVED ? KR_OK : status);
  best->iteration = fmin(best->iteration, plain.solve_seconds / (double)plain.iterations);
  kr_operator_destroy(a);
}

int main(int argc, char **argv) {
  static const char *const names[] = {"stored", "expression", "callback with its grid"};
  cube c = {.m = argc == 4 ? strtol(argv[2], NULL, 10) : 0};
  if (c.m < 2) {
    fputs("usage: matrix_free DEVICE SIDE THREADS\n", stderr);
    return 2;
  }
  c.n = c.m * c.m * c.m;
  c.threads = (int)strtol(argv[3], NULL, 10);
  check(kr_context_create(argv[1], &c.context));
  check(kr_context_set_threads(c.context, c.threads));
  set_up(&c);

  timing times[FORMS];
  for (int run = 0; run < 3; run++) { /* by turns, since a shared machine's speed drifts */
    for (form f = STORED; f < FORMS; f++) {
      times[f] = run > 0 ? times[f] : (timing){INFINITY, INFINITY, .whole = INFINITY};
      measure(&c, f, &times[f]);
    }
  }
  for (form f = STORED; f < FORMS; f++) {
    const timing *t = &times[f];
    printf("| %d | %d | %s | %.4g | %.4g | %.3f (%.2f) | %.2f | %s, %d |\n", (int)c.m, c.threads,
           names[f], 1e3 * t->product, 1e3 * t->iteration, t->whole, t->whole / times[STORED].whole,
           t->first, t->report.precond, (int)t->report.iterations);
  }
  while (c.owner_count > 0) {
    kr_buffer_destroy(c.owners[--c.owner_count]);
  }
  kr_context_destroy(c.context);
  return 0;
}
