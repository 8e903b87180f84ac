/* The estimates are the extreme eigenvalues of the tridiagonal matrix T of the Lanczos process. */
#include "solvers/eigen/extreme_eigenvalues.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/fp_traps.h"
#include "linalg/array/buffer.h"
#include "linalg/memory/list.h"
#include "linalg/operator/scratch.h"
#include "solvers/methods/batch.h"
#include "solvers/methods/lanczos.h"

enum {
  FIRST_TEST = 16, /* iterations; convergence is then tested whenever T has grown by a quarter */
  HALVINGS = DBL_MANT_DIG + 4 /* bisections that shrink an interval to rounding */
};

typedef struct entry {
  double alpha, beta; /* on the diagonal, and below it */
} entry;

/* Whether sign T - x I is positive definite: its pivots are all positive. */
static bool lies_below(const entry *t, int64_t n, double sign, double x) {
  double pivot = sign * t[0].alpha - x;
  for (int64_t k = 1; pivot > 0 && k < n; k++) {
    pivot = sign * t[k].alpha - x - t[k - 1].beta * t[k - 1].beta / pivot;
  }
  return pivot > 0;
}

/* The lowest eigenvalue of sign T, by bisection. */
static double lowest_of(const entry *t, int64_t n, double sign, double bound) {
  double ends[2] = {-bound, bound};
  for (int halvings = 0; halvings < HALVINGS; halvings++) {
    const double middle = (ends[0] + ends[1]) / 2;
    ends[!lies_below(t, n, sign, middle)] = middle;
  }
  return ends[1];
}

static double rounding_of(const kr_run *run, double bound) {
  return kr_singular_ratio(run) * bound;
}

/* A value has settled if it was the same, to four digits, with a third fewer iterations. */
static void take_values(const kr_list *matrix, const kr_run *run, double bound, kr_spectrum *out) {
  const double digits = 1e-4;
  const double rounding = rounding_of(run, bound);
  const bool is_exhausted = ((const entry *)matrix->items)[matrix->count - 1].beta <= rounding;
  double values[2];
  bool has_settled[2];
  for (int end = 0; end < 2; end++) {
    const double sign = end == 0 ? 1 : -1;
    const double now = lowest_of(matrix->items, matrix->count, sign, bound);
    const int64_t fewer = 2 * matrix->count / 3;
    has_settled[end] =
        is_exhausted || (fewer > 0 && lowest_of(matrix->items, fewer, sign, bound) - now <=
                                          digits * fabs(now) + rounding);
    values[end] = sign * now / run->system.scale;
  }
  *out = (kr_spectrum){values[0], values[1], has_settled[0], has_settled[1],
                       .iterations = matrix->count};
}

static kr_status iterate(kr_run *run, int64_t max_iterations, kr_list *matrix, kr_spectrum *out) {
  kr_lanczos lanczos;
  KR_TRY(kr_lanczos_start(run, &lanczos.scalars, &lanczos.vectors, &(double){0}));
  const kr_lanczos_scalars *s = &lanczos.scalars;
  double bound = 0; /* Gershgorin's bound */
  int64_t next_test = FIRST_TEST;
  while (!(out->lowest_has_settled && out->highest_has_settled) && matrix->count < max_iterations) {
    const double beta_old = matrix->count > 0 ? s->beta : 0;
    KR_TRY(kr_batch_multiply(&(kr_batch){.runs = &run, .count = 1}));
    KR_TRY(kr_lanczos_step(run, &lanczos));
    KR_REQUIRE(run->stop == KR_STOP_NONE, "the operator produced a NaN or an infinity");
    const kr_status noted = kr_list_append(matrix, &(entry){s->alpha, s->beta}, 1, sizeof(entry));
    KR_TRY(kr_sync_status(run->system.context, noted));
    bound = fmax(bound, beta_old + fabs(s->alpha) + s->beta);
    if (matrix->count == kr_min(next_test, max_iterations) || s->beta <= rounding_of(run, bound)) {
      take_values(matrix, run, bound, out);
      next_test += next_test / 4;
    }
  }
  return KR_OK;
}

/* Weights bring the operator to about unit size by themselves. */
static kr_status estimate(kr_run *run, int64_t max_iterations, kr_scope *scope, kr_list *matrix,
                          kr_spectrum *out) {
  kr_system *system = &run->system;
  const int64_t stride = kr_aligned_bytes(kr_space_bytes(system->space));
  const int64_t count = kr_lanczos_needs(run);
  kr_array work;
  KR_TRY(kr_scope_array(scope, system->context, KR_U8, 2, (int64_t[]){count + 2, stride}, &work));
  run->vectors = (kr_basis){system->space, count, work.data, stride};
  run->rhs = kr_basis_at(&run->vectors, count);
  run->scratch = kr_basis_at(&run->vectors, count + 1);

  double norm = 1;
  KR_TRY(
      kr_vector_randomize_for(system->context, system->space, 0, kr_weights_of(system), run->rhs));
  KR_TRY(kr_vector_norm(system->context, system->space, run->rhs, &run->estimate));
  KR_TRY(system->m.op ? KR_OK : kr_system_apply(system, false, 1, run->rhs, run->scratch, &norm));
  system->scale = isfinite(norm) ? kr_unit_scale(norm) : 1;
  *out = (kr_spectrum){.lowest = NAN, .highest = NAN};
  return iterate(run, max_iterations, matrix, out);
}

kr_status kr_spectrum_of(kr_operator *a, double shift, kr_operator *weights, int64_t max_iterations,
                         kr_spectrum *out) {
  const kr_space space = {a->info.dtype, a->info.rows};
  kr_run run = {.system = {a->context, space, space, .a = kr_matvec_of(a, space.dtype),
                           .m = kr_matvec_of(weights, space.dtype), .shift = shift}};
  KR_SCOPED_TEMPORARIES(scope);
  kr_list matrix = {0};
  const kr_status status = estimate(&run, max_iterations, &scope, &matrix, out);
  free(matrix.items);
  return status;
}

static kr_status check_and_estimate(kr_operator *a, int64_t max_iterations, kr_spectrum *out) {
  KR_REQUIRE(a && out, "%s is null", a ? "out" : "the operator");
  KR_REQUIRE(max_iterations >= 1, "max_iterations is %" PRId64 "; it must be at least 1",
             max_iterations);
  KR_TRY(kr_prefix_error("the operator must be real symmetric or complex Hermitian",
                         kr_require_symmetry(a, KR_HERMITIAN)));
  KR_REQUIRE(a->total_rows > 0, "the operator is empty, so it has no eigenvalues");
  KR_TRY(kr_check_same_on_ranks(a->context,
                                &(kr_named_value){"max_iterations", (double)max_iterations}, 1));
  return kr_spectrum_of(a, 0, NULL, max_iterations, out);
}

kr_status kr_operator_estimate_spectrum(kr_operator *a, int64_t max_iterations, kr_spectrum *out) {
  KR_WITHOUT_TRAPS;
  kr_enter(kr_context_of(a));
  const kr_status status = check_and_estimate(a, max_iterations, out);
  return kr_prefix_error(__func__, kr_sync_and_leave(kr_context_of(a), status));
}
