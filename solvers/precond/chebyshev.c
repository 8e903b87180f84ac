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

int64_t kr_chebyshev_degree(const kr_recipe *recipe) {
  return recipe->degree > 0 ? recipe->degree : USUAL_DEGREE;
}

kr_work kr_chebyshev_work(const kr_study *study, int64_t degree) {
  const double step = kr_work_of(study->a).streamed + (double)study->n;
  return (kr_work){.calls = (double)degree, .streamed = (double)degree * step};
}

typedef struct chebyshev {
  kr_polynomial polynomial;
  kr_room room;
} chebyshev;

static int64_t stride_of(const kr_operator *op) {
  return kr_aligned_bytes(op->info.rows * kr_scalar_size(op->info.dtype));
}

/* For a negative definite A it gives minus the inverse. */
static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  chebyshev *self = op->data;
  const kr_polynomial *p = &self->polynomial;
  const int64_t stride = stride_of(op);
  kr_stay stay;
  KR_TRY(kr_room_enter_for(op, &self->room, VECTORS * stride, &stay));
  char *room = stay.block.data;
  kr_iterates v = {x->data, room, room + stride, room + 2 * stride};
  return kr_room_leave(op->context, &stay,
                       kr_polynomial_run(p, true, copysign(1, p->high), &v, y->data));
}

static void destroy(kr_operator *op) {
  chebyshev *self = op->data;
  kr_polynomial_release(&self->polynomial);
  kr_pool_give(op->context, self->room.block);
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

kr_status kr_build_chebyshev(kr_study *study, const kr_recipe *recipe, kr_precond *out) {
  KR_REQUIRE(recipe->degree <= HIGHEST_DEGREE, "degree is %" PRId64 "; the limit is %d",
             recipe->degree, HIGHEST_DEGREE);
  KR_TRY(kr_precond_create(study, &chebyshev_type, sizeof(chebyshev), out));
  kr_polynomial *p = &((chebyshev *)out->op->data)->polynomial;
  *p = (kr_polynomial){kr_operator_retain(study->a), .shift = creal(study->shift),
                       .degree = kr_chebyshev_degree(recipe)};
  out->op->communicates = study->a->communicates;
  out->work = kr_chebyshev_work(study, p->degree);
  if (study->a->has_entries) {
    KR_TRY(kr_precond_nest(study, &(kr_recipe){.kind = KR_PRECOND_JACOBI}, out, &p->weights));
  }
  KR_TRY(kr_arena_charge(&out->arena, VECTORS * (double)stride_of(out->op)));
  return find_interval(p);
}
