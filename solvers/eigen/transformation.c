#include "solvers/eigen/transformation.h"

#include "solvers/precond/polynomial.h"

double kr_eigenvalue_for(const kr_eigenproblem *e, const kr_transformation *t, double theta) {
  switch (t->kind) {
    case KR_FILTERED:
      return theta > 1 ? t->shift - t->radius * cosh(acosh(theta) / (double)t->degree) : NAN;
    case KR_INVERTED:
      return e->settings.which == KR_NEAREST || kr_direction(e) * theta > 0 ? t->shift + 1 / theta
                                                                            : NAN;
    default:
      return theta;
  }
}

double kr_theta_for(const kr_transformation *t, double lambda) {
  switch (t->kind) {
    case KR_FILTERED:
      return cosh((double)t->degree * acosh(fmax(1, (t->shift - lambda) / t->radius)));
    case KR_INVERTED:
      return 1 / (lambda - t->shift);
    default:
      return lambda;
  }
}

/* A filter leaves an error of the residual over theta - 1, which A multiplies by up to its width.
   After an inverse, a step of inverse iteration divides the residual by theta^2. */
double kr_allowed_residual(const kr_eigenproblem *e, const kr_transformation *t, double theta) {
  const double margin = 0.4;
  const double fewest_digits = 1e-4;
  const double lambda = kr_eigenvalue_for(e, t, theta);
  const double allowed = margin * fmax(e->settings.rtol * fabs(lambda), e->rounding);
  switch (t->kind) {
    case KR_FILTERED:
      return allowed * (theta - 1) / (fabs(t->radius) + fabs(t->shift - lambda));
    case KR_INVERTED:
      return fmin(allowed * fabs(theta), fewest_digits) * fabs(theta);
    default:
      return allowed;
  }
}

typedef struct filter {
  kr_operator *a;
  kr_transformation t;
  kr_scope memory;
  kr_basis work; /* for every other iterate, and for a product that no pass can fuse */
} filter;

/* The three-term recurrence. The iterates of odd degree are in y. */
static kr_status apply_filter(kr_operator *op, const kr_array *x, const kr_array *y) {
  const filter *f = op->data;
  const void *older = NULL;
  const void *last = x->data;
  for (int64_t degree = 1; degree <= f->t.degree; degree++) {
    const kr_relaxation step = {
        f->work.space,       .source = last,
        .x = last,           .older = older,
        .keep_older = -1,    .step = (degree > 1 ? 2 : 1) / f->t.radius,
        .shift = f->t.shift, .out = degree % 2 ? y->data : kr_basis_at(&f->work, 0)};
    KR_TRY(kr_relax(f->a, step, kr_basis_at(&f->work, 1)));
    older = last;
    last = step.out;
  }
  return KR_OK;
}

static void destroy_filter(kr_operator *op) {
  kr_scope_end(&((filter *)op->data)->memory);
}

static const kr_operator_type filter_type = {
    .name = "a Chebyshev filter", .apply = apply_filter, .destroy = destroy_filter};

kr_status kr_chebyshev_filter(const kr_eigenproblem *e, double near, double far, int64_t degree,
                              kr_transformation *out) {
  const kr_operator_info info = {
      .rows = e->space.length, .cols = e->space.length, .nonzeros = -1, .dtype = e->space.dtype};
  *out = (kr_transformation){KR_FILTERED, NULL, near / 2 + far / 2, far / 2 - near / 2, degree};
  KR_TRY(kr_sync_status(
      e->context, kr_operator_create(&filter_type, e->context, &info, sizeof(filter), &out->op)));
  filter *f = out->op->data;
  *f = (filter){e->a, .t = *out};
  out->op->communicates = e->a->communicates;
  return kr_scope_basis(&f->memory, e->context, e->space, 2, &f->work);
}
