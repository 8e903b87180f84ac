/* The three-term recurrence is that of Saad, Iterative Methods for Sparse Linear Systems (2003),
   section 12.3. */
#include "solvers/precond/polynomial.h"

#include "linalg/distributed/ghosted.h"
#include "linalg/operator/matvec.h"

kr_status kr_relax(kr_operator *a, kr_relaxation r, void *product) {
  KR_TRY(r.source && kr_ghosted_of(a) ? kr_ghosted_extend(a, true, &r.source) : KR_OK);
  a = kr_local_part(a);
  if (r.source && !a->matrix) {
    const kr_matvec matvec = kr_matvec_of(a, r.space.dtype);
    KR_TRY(kr_matvec_apply(&matvec, r.source, product));
    r.source = product;
  }
  r.matrix = r.source ? a->matrix : NULL;
  return KR_BACKEND_DEFERRED(a->context, sparse.relax, &r);
}

kr_status kr_polynomial_run(const kr_polynomial *p, bool is_from_zero, double factor,
                            kr_iterates *v, void *out) {
  const double centre = (p->high + p->low) / 2;
  const double radius = (p->high - p->low) / 2;
  double rho = radius / centre;
  for (int64_t k = 0; k < p->degree; k++) {
    const double next_rho = k == 0 ? rho : 1 / (2 * centre / radius - rho);
    const double momentum = k == 0 ? 0 : next_rho * rho;
    const bool is_last = k == p->degree - 1;
    const double scale = is_last ? factor : 1;
    const kr_relaxation step = {{p->a->info.dtype, p->a->info.rows},
                                .source = k >= is_from_zero ? v->x : NULL,
                                .b = v->b,
                                .x = k >= is_from_zero ? v->x : NULL,
                                .older = k > is_from_zero ? v->other : NULL,
                                .weights = p->weights ? p->weights->weights : NULL,
                                .keep = scale * (1 + momentum),
                                .keep_older = -scale * momentum,
                                .step = scale * (k == 0 ? 1 / centre : 2 * next_rho / radius),
                                .shift = p->shift,
                                .out = is_last && out ? out : v->other};
    KR_TRY(kr_relax(p->a, step, v->product));
    kr_swap(&v->x, &v->other);
    rho = next_rho;
  }
  return KR_OK;
}

void kr_polynomial_release(kr_polynomial *p) {
  kr_operator_destroy(p->a);
  kr_operator_destroy(p->weights);
}
