/* Many small systems: batch DEVICE. On a CPU the peer is a plain CG loop, which checks nothing. On
   a GPU the peers are batched LU, and one solve with all the members on a diagonal: with no
   options, and with the quickest ones, which hold no member to the tolerance by itself. */
#include <krait/krait.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/stopwatch.h"

enum { MOST_ROWS = 1000, MOST_ARRAYS = 32, RUNS = 3 };

typedef struct batch {
  kr_context *context;
  int64_t count, height, width, n;
  double mass; /* on the diagonal of a sparse member; negative for dense members */
  kr_sparse a; /* on the host */
  kr_array exact, b, x;
  kr_buffer *owners[MOST_ARRAYS];
  int owner_count;
} batch;

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

static kr_array make(batch *s, kr_context *context, kr_dtype dtype, int ndim,
                     const int64_t *shape) {
  kr_array array;
  check(kr_array_zeros(context, dtype, ndim, shape, KR_C_ORDER, &array,
                       &s->owners[s->owner_count++]));
  return array;
}

static kr_array on_device(batch *s, kr_array array) {
  const kr_array copy = make(s, s->context, array.dtype, array.ndim, array.shape);
  check(kr_array_copy(&array, &copy));
  return copy;
}

static double *row_of(const kr_array *array, int64_t member) {
  return (double *)((char *)array->data + member * array->strides[0]);
}

static inline void multiply(const batch *s, const double *a, const double *x, double *restrict y) {
  const int32_t *starts = s->a.row_index.data;
  const int32_t *columns = s->a.col_index.data;
  for (int64_t i = 0; i < s->n; i++) {
    double sum = 0;
    for (int64_t j = 0; s->mass < 0 && j < s->n; j++) {
      sum += a[i * s->n + j] * x[j];
    }
    for (int32_t k = starts[i]; s->mass >= 0 && k < starts[i + 1]; k++) {
      sum += a[k] * x[columns[k]];
    }
    y[i] = sum;
  }
}

/* Between 1 and 10, and the same for (i, j) and (j, i). */
static double coefficient(int64_t member, int64_t i, int64_t j) {
  return 5.5 + 4.5 * sin((double)(member + 1) * 1.3 + (double)(i * j) * 0.71 + (double)(i + j));
}

/* Diffusion on a grid with fixed edges. */
static void assemble_sparse(batch *s, int64_t member) {
  const int64_t steps[] = {-s->width, -1, 0, 1, s->width};
  int32_t *starts = s->a.row_index.data;
  double *values = row_of(&s->a.values, member);
  for (int32_t row = 0, count = 0; row < s->n; starts[++row] = count) {
    double *diagonal = NULL;
    double sum = s->mass;
    for (int k = 0; k < 5; k++) {
      const int64_t col = row + steps[k];
      const double weight = coefficient(member, row, col);
      sum += k == 2 ? 0 : weight;
      diagonal = k == 2 ? &values[count] : diagonal;
      if (col >= 0 && col < s->n && (k % 4 == 0 || col / s->width == row / s->width)) {
        ((int32_t *)s->a.col_index.data)[count] = (int32_t)col;
        values[count++] = -weight;
      }
    }
    *diagonal = sum;
  }
}

/* A Cauchy kernel on scattered points, with noise. */
static void assemble_dense(batch *s, int64_t member) {
  double points[MOST_ROWS] = {0};
  double *values = row_of(&s->a.values, member);
  for (int64_t i = 0; i < s->n; i++) {
    points[i] = (double)i + coefficient(member, i, i) / 10;
  }
  for (int64_t k = 0; k < s->n * s->n; k++) {
    const double distance = points[k / s->n] - points[k % s->n];
    values[k] = 1 / (1 + distance * distance) + 0.1 * (distance == 0);
  }
}

static void set_up(batch *s) {
  s->n = s->height * s->width;
  const int64_t entries = 5 * s->n - 2 * (s->height + s->width);
  const int64_t shape[] = {s->count, s->n, s->n};
  s->a =
      (kr_sparse){KR_CSR,
                  .rows = s->n,
                  .cols = s->n,
                  .row_index = make(s, NULL, KR_I32, 1, (int64_t[]){s->n + 1}),
                  .col_index = make(s, NULL, KR_I32, 1, &entries),
                  .values = s->mass < 0 ? make(s, NULL, KR_F64, 3, shape)
                                        : make(s, NULL, KR_F64, 2, (int64_t[]){s->count, entries})};
  s->exact = make(s, NULL, KR_F64, 2, shape);
  s->b = make(s, NULL, KR_F64, 2, shape);
  s->x = make(s, NULL, KR_F64, 2, shape);
  check(kr_random_uniform(&(kr_random){.seed = 1}, -1, 1, &s->exact));
  for (int64_t member = 0; member < s->count; member++) {
    (s->mass < 0 ? assemble_dense : assemble_sparse)(s, member);
    multiply(s, row_of(&s->a.values, member), row_of(&s->exact, member), row_of(&s->b, member));
  }
}

/* The largest relative error of the members that x has. It clears x. */
static double worst_error(const batch *s, const kr_array *x) {
  kr_array own = s->x;
  own.shape[0] = x->shape[0];
  check(kr_array_copy(x, &own));
  double worst = 0;
  for (int64_t member = 0; member < own.shape[0]; member++) {
    double sums[2] = {0, 0};
    for (int64_t i = 0; i < s->n; i++) {
      const double exact = row_of(&s->exact, member)[i];
      sums[0] += pow(row_of(&own, member)[i] - exact, 2);
      sums[1] += exact * exact;
      row_of(&own, member)[i] = 0;
    }
    worst = sums[0] / sums[1] <= worst ? worst : sums[0] / sums[1];
  }
  if (!(sqrt(worst) <= 1e-4)) {
    fprintf(stderr, "an answer is off by %g\n", sqrt(worst));
    exit(1);
  }
  return sqrt(worst);
}

__attribute__((target_clones("avx512f", "avx2", "default"))) static void plain_cg(const batch *s,
                                                                                  int64_t member) {
  double r[MOST_ROWS];
  double p[MOST_ROWS];
  double q[MOST_ROWS];
  double *x = row_of(&s->x, member);
  double rho = 0;
  for (int64_t i = 0; i < s->n; i++) {
    x[i] = 0;
    p[i] = r[i] = row_of(&s->b, member)[i];
    rho += r[i] * r[i];
  }
  for (const double target = 1e-16 * rho; rho > target;) {
    multiply(s, row_of(&s->a.values, member), p, q);
    double curvature = 0;
    for (int64_t i = 0; i < s->n; i++) {
      curvature += p[i] * q[i];
    }
    const double alpha = rho / curvature;
    const double old_rho = rho;
    rho = 0;
    for (int64_t i = 0; i < s->n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      rho += r[i] * r[i];
    }
    for (int64_t i = 0; i < s->n; i++) {
      p[i] = r[i] + rho / old_rho * p[i];
    }
  }
}

typedef struct timing {
  double seconds, error;
} timing;

static void note(timing *best, double began, const batch *s, const kr_array *x) {
  check(kr_context_synchronize(s->context));
  const double seconds = seconds_now() - began;
  *best = (timing){best->seconds > 0 ? fmin(best->seconds, seconds) : seconds, worst_error(s, x)};
}

static void time_batch(const batch *s, const kr_sparse *a, const kr_array *b, const kr_array *x,
                       timing *best) {
  const double began = seconds_now();
  check(s->mass < 0 ? kr_solve_batch(&a->values, b, x, NULL, NULL, NULL)
                    : kr_solve_sparse_batch(a, b, x, NULL, NULL, NULL));
  note(best, began, s, x);
}

static void compare_on_cpu(batch *s, int threads) {
  timing ours = {0};
  timing plain = {0};
  omp_set_num_threads(threads);
  for (int run = 0; run < RUNS; run++) {
    time_batch(s, &s->a, &s->b, &s->x, &ours);
    const double began = seconds_now();
#pragma omp parallel for
    for (int64_t member = 0; member < s->count; member++) {
      plain_cg(s, member);
    }
    note(&plain, began, s, &s->x);
  }
  printf("%d | %.3f | %.3f | %.2f | %.0e, %.0e |\n", threads, ours.seconds, plain.seconds,
         ours.seconds / plain.seconds, ours.error, plain.error);
}

/* It takes as many members as fit in 2 GB, and scales the time up. */
static timing time_lu(batch *s, kr_array b, kr_array x) {
  const int64_t count = b.shape[0] = x.shape[0] =
      (int64_t)fmin((double)s->count, 2.5e8 / pow((double)s->n, 2));
  const int32_t *starts = s->a.row_index.data;
  kr_array a = make(s, NULL, KR_F64, 3, (int64_t[]){count, s->n, s->n});
  for (int64_t row = 0; row < count * s->n; row++) {
    for (int32_t k = starts[row % s->n]; k < starts[row % s->n + 1]; k++) {
      ((double *)a.data)[row * s->n + ((int32_t *)s->a.col_index.data)[k]] =
          row_of(&s->a.values, row / s->n)[k];
    }
  }
  a = on_device(s, a);
  kr_array columns[] = {b, x};
  columns[0].ndim = columns[1].ndim = 3;
  columns[0].shape[2] = columns[1].shape[2] = 1;
  timing best = {0};
  for (int run = 0; run < 2; run++) {
    const double began = seconds_now();
    check(kr_lu_solve(&a, &columns[0], &columns[1]));
    note(&best, began, s, &x);
  }
  best.seconds *= (double)s->count / (double)count;
  return best;
}

static timing time_block_diagonal(batch *s, const kr_array *values, const kr_array *b,
                                  const kr_array *x, const char *options) {
  const int64_t each = s->a.col_index.shape[0];
  const int64_t rows = s->count * s->n;
  const kr_array starts = make(s, NULL, KR_I32, 1, (int64_t[]){rows + 1});
  const kr_array columns = make(s, NULL, KR_I32, 1, (int64_t[]){s->count * each});
  for (int64_t row = 0; row <= rows; row++) {
    ((int32_t *)starts.data)[row] =
        (int32_t)(row / s->n * each + ((int32_t *)s->a.row_index.data)[row % s->n]);
  }
  for (int64_t k = 0; k < s->count * each; k++) {
    ((int32_t *)columns.data)[k] =
        (int32_t)(k / each * s->n + ((int32_t *)s->a.col_index.data)[k % each]);
  }
  const kr_sparse whole = {
      KR_CSR,
      .rows = rows,
      .cols = rows,
      .row_index = on_device(s, starts),
      .col_index = on_device(s, columns),
      .values = kr_array_vector(s->context, values->data, KR_F64, s->count * each)};
  timing best = {0};
  for (int run = 0; run < RUNS; run++) {
    const double began = seconds_now();
    kr_operator *a = NULL;
    check(kr_operator_sparse(s->context, &whole, &a));
    check(kr_solve(a, b, x, options, NULL));
    note(&best, began, s, x);
    kr_operator_destroy(a);
  }
  return best;
}

static void compare_on_gpu(batch *s) {
  kr_sparse a = s->a;
  a.values = on_device(s, a.values);
  const kr_array b = on_device(s, s->b);
  const kr_array x = on_device(s, s->x);
  timing ours = {0};
  for (int run = 0; run < RUNS; run++) {
    time_batch(s, &a, &b, &x, &ours);
  }
  const char *unchecked = "method=cg precond=jacobi convergence=residual";
  const timing peers[] = {time_block_diagonal(s, &a.values, &b, &x, NULL),
                          time_block_diagonal(s, &a.values, &b, &x, unchecked), time_lu(s, b, x)};
  printf("%.2f |", 1e3 * ours.seconds);
  for (int k = 0; k < 3; k++) {
    printf(" %.3g (%.1f) |", 1e3 * peers[k].seconds, peers[k].seconds / ours.seconds);
  }
  printf(" %.0e, %.0e, %.0e |\n", ours.error, peers[0].error, peers[1].error);
}

static void compare(batch s, bool is_gpu) {
  const int most_threads = omp_get_max_threads();
  set_up(&s);
  for (int threads = 1; threads <= most_threads; threads += (int)fmax(1, most_threads - 1)) {
    printf("| %d | %d | %s | ", (int)s.count, (int)s.n,
           s.mass < 0   ? "dense"
           : s.mass > 0 ? "a time step"
                        : "diffusion");
    if (is_gpu) {
      compare_on_gpu(&s);
      break;
    }
    compare_on_cpu(&s, threads);
  }
  while (s.owner_count > 0) {
    kr_buffer_destroy(s.owners[--s.owner_count]);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: batch DEVICE\n", stderr);
    return 2;
  }
  kr_context *context = NULL;
  check(kr_context_create(argv[1], &context));
  const bool is_gpu = kr_context_stream(context) != NULL;
  puts(is_gpu
           ? "| members | rows | kind | Krait, ms | block-diagonal | unchecked CG | LU | errors |"
           : "| members | rows | kind | threads | Krait, s | plain CG, s | ratio | errors |");
  puts("|---|---|---|---|---|---|---|---|");
  const double masses[] = {0, 1, -1};
  for (int kind = 0; kind < (is_gpu ? 2 : 3); kind++) {
    const batch on_cpu[] = {{context, 100000, 4, 5, .mass = masses[kind]},
                            {context, 10000, 10, 20, .mass = masses[kind]}};
    const batch on_gpu[] = {{context, 10000, 10, 10, .mass = masses[kind]},
                            {context, 10000, 15, 20, .mass = masses[kind]},
                            {context, 10000, 25, 40, .mass = masses[kind]}};
    for (int size = 0; size < (is_gpu ? 3 : 2); size++) {
      compare(is_gpu ? on_gpu[size] : on_cpu[size], is_gpu);
    }
  }
  kr_context_destroy(context);
  return 0;
}
