#include "solvers/precond/chebyshev.h"

#include <inttypes.h>

#include "linalg/operator/scratch.h"
#include "solvers/eigen/extreme_eigenvalues.h"
#include "solvers/precond/polynomial.h"

enum {
  USUAL_DEGREE = 5, /* an odd one stays positive definite if the spectrum reaches past the bound */
  HIGHEST_DEGREE = 1000,
  VECTORS = 3 /* two iterates and a product */
};

int64_t kr_chebyshev_degree(const kr_precond_options *options) {
  return options->degree > 0 ? options->degree : USUAL_DEGREE;
}

kr_work kr_chebyshev_work(const kr_matrix_analysis *analysis, int64_t degree) {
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

/* For a negative definite A it gives minus the inverse. */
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
  KR_TRY(p->a->total_rows > 0 ? kr_spectrum_of(p->a, p->shift, p->weights, KR_CHEBYSHEV_PROBES, &s)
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

kr_status kr_build_chebyshev(kr_matrix_analysis *analysis, const kr_precond_options *options,
                             kr_precond *out) {
  KR_REQUIRE(options->degree <= HIGHEST_DEGREE, "degree is %" PRId64 "; the limit is %d",
             options->degree, HIGHEST_DEGREE);
  KR_TRY(kr_precond_create(analysis, &chebyshev_type, sizeof(chebyshev), out));
  kr_polynomial *p = &((chebyshev *)out->op->data)->polynomial;
  *p = (kr_polynomial){kr_operator_retain(analysis->a), .shift = creal(analysis->shift),
                       .degree = kr_chebyshev_degree(options)};
  out->op->communicates = analysis->a->communicates;
  out->work = kr_chebyshev_work(analysis, p->degree);
  if (analysis->a->has_entries) {
    KR_TRY(kr_precond_nest(analysis, &(kr_precond_options){.kind = KR_PRECOND_JACOBI}, out,
                           &p->weights));
  }
  KR_TRY(kr_arena_charge(&out->arena, VECTORS * (double)stride_of(out->op)));
  return find_interval(p);
}
