/* The preconditioner that takes a fixed number of steps of Chebyshev's iteration, from zero. */
#include <inttypes.h>

#include "linalg/operator/scratch.h"
#include "solvers/precond/polynomial.h"
#include "solvers/precond/precond.h"
#include "solvers/spectral/extreme_eigenvalues.h"

enum {
  DEFAULT_DEGREE =
      5, /* an odd one stays positive definite if the spectrum reaches past the bound */
  MAX_DEGREE = 1000,
  LANCZOS_STEPS = 24, /* that find the interval */
  VECTORS = 3         /* two iterates and a product */
};

static int64_t degree_of(const kr_precond_options *options) {
  return options->degree > 0 ? options->degree : DEFAULT_DEGREE;
}

/* The work of one application, apart from its weights. */
static kr_work work_of(const kr_analysis *analysis, int64_t degree) {
  const double step = kr_work_of(analysis->a).streamed + (double)analysis->n;
  return (kr_work){.calls = (double)degree, .streamed = (double)degree * step};
}

typedef struct chebyshev {
  kr_polynomial polynomial;
  kr_scratch work;
} chebyshev;

static int64_t stride_of(const kr_operator *op) {
  return kr_aligned_bytes(op->info.rows * kr_scalar_size(op->info.dtype));
}

/* For a negative definite A this approximates -A^-1. */
static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  chebyshev *self = op->data;
  const kr_polynomial *p = &self->polynomial;
  const int64_t stride = stride_of(op);
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire_for(op, &self->work, VECTORS * stride, &lease));
  char *work = lease.block.data;
  kr_iterates v = {x->data, work, work + stride, work + 2 * stride};
  return kr_scratch_release(op->context, &lease,
                            kr_polynomial_run(p, true, copysign(1, p->high), &v, y->data));
}

static void destroy(kr_operator *op) {
  chebyshev *self = op->data;
  kr_polynomial_release(&self->polynomial);
  kr_pool_give(op->context, self->work.block);
}

static const kr_operator_type chebyshev_type = {
    .name = "a Chebyshev preconditioner", .apply = apply, .destroy = destroy};

/* Aiming at eigenvalues far under high / degree^2 would only spoil the fit to the others. */
static kr_status find_interval(kr_polynomial *p) {
  kr_spectrum s = {.lowest = 1, .highest = 1};
  KR_TRY(p->a->total_rows > 0 ? kr_spectrum_of(p->a, p->shift, p->weights, LANCZOS_STEPS, &s)
                              : KR_OK);
  const bool is_negative = -s.lowest > s.highest;
  const double far = is_negative ? s.lowest : s.highest;
  const double ratio = far != 0 ? (is_negative ? s.highest : s.lowest) / far : 1;
  KR_REQUIRE(ratio >= -sqrt(kr_epsilon(p->a->info.dtype)),
             "it needs a definite operator, but this one has eigenvalues of both signs; use "
             "precond=none, saddle or ildl");
  p->high = far != 0 ? kr_spectral_margin * far : 1;
  p->low = p->high * fmax(ratio / (kr_spectral_margin * kr_spectral_margin),
                          0.25 / (double)(p->degree * p->degree));
  return KR_OK;
}

static kr_status build_chebyshev(kr_analysis *analysis, kr_precond *out) {
  const int64_t degree = degree_of(&out->options);
  KR_REQUIRE(degree <= MAX_DEGREE, "degree is %" PRId64 "; the limit is %d", degree, MAX_DEGREE);
  KR_TRY(kr_precond_create(analysis, &chebyshev_type, sizeof(chebyshev), out));
  kr_polynomial *p = &((chebyshev *)out->op->data)->polynomial;
  *p = (kr_polynomial){kr_operator_retain(analysis->a), .shift = creal(analysis->shift),
                       .degree = degree};
  out->op->communicates = analysis->a->communicates;
  out->work = work_of(analysis, p->degree);
  if (analysis->a->has_entries || analysis->a->has_diagonal) {
    const kr_precond_options jacobi = {.kind = KR_PRECOND_JACOBI};
    KR_TRY(kr_precond_nest(analysis, &jacobi, out, &p->weights));
  }
  KR_TRY(kr_arena_charge(&out->arena, VECTORS * (double)stride_of(out->op)));
  return find_interval(p);
}

/* A polynomial saves all-reduces, but no products. The Krylov space starts afresh, so all the
   iterations that Jacobi needs are still to do. */
static bool forecast(const kr_forecast_query *query, kr_forecast *out) {
  const double worth = 0.8; /* the Jacobi iterations that each degree replaces */
  const int64_t degree = degree_of(&out->options);
  out->setup_iterations = LANCZOS_STEPS;
  out->iterations = kr_definite_rate_factor * query->plain_iterations / (worth * (double)degree);
  out->work = work_of(query->analysis, degree);
  out->halo_exchanges = (double)degree - 1;
  out->why = "a polynomial spares sums over the ranks";
  return query->ranks > 1 && kr_may_be_definite(query->analysis) && query->plain_iterations != 0;
}

const kr_precond_kind kr_chebyshev_precond = {
    .name = "chebyshev",
    .build = build_chebyshev,
    .form = KR_ALWAYS_DEFINITE,
    .needs = KR_HERMITIAN,
    .instead = "precond=none or ilut",
    .is_matrix_free = true,
    .applies_a = true,
    .spans_ranks = true,
    .forecast = forecast,
};
