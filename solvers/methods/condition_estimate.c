#include "solvers/methods/condition_estimate.h"

#include "kernels/base/inline.h"

typedef struct blend {
  double old, fresh;
} blend;

/* The unit coefficients that maximise the norm of a combination of two vectors, from their Gram
   matrix. `*old_squared` becomes that norm squared. */
static blend longest_blend(double *old_squared, double product, double fresh_squared) {
  const double half_gap = (*old_squared - fresh_squared) / 2;
  const double radius = sqrt(half_gap * half_gap + product * product);
  *old_squared = (*old_squared + fresh_squared) / 2 + radius;
  const double larger = radius + fabs(half_gap);
  const double unit = kr_inverse_root(2 * radius * larger);
  if (unit == 0) {
    return (blend){0, 1};
  }
  return half_gap > 0 ? (blend){larger * unit, product * unit}
                      : (blend){product * unit, larger * unit};
}

void kr_estimates_grow(kr_growth *g, const double column[3]) {
  const double *c = column;
  blend z = longest_blend(&g->image_squared, g->image_end[0] * c[0] + g->image_end[1] * c[1],
                          c[0] * c[0] + c[1] * c[1] + c[2] * c[2]);
  g->image_end[0] = z.old * g->image_end[1] + z.fresh * c[1];
  g->image_end[1] = z.fresh * c[2];

  /* The new column of R^-1 is w = (e - c[0] w_older - c[1] w_old) / c[2]. */
  const double inverse = c[2] != 0 ? 1 / c[2] : 0;
  const double older = -c[0] * inverse;
  const double old = -c[1] * inverse;
  const double w_dot_old = older * g->w_dot_w + old * g->w_squared[1];
  const double w_dot_older = older * g->w_squared[0] + old * g->w_dot_w;
  const double w_squared = inverse * inverse + kr_larger(0, older * w_dot_older + old * w_dot_old);
  const double u_dot_w = older * g->u_dot_w[0] + old * g->u_dot_w[1];

  z = longest_blend(&g->u_squared, u_dot_w, w_squared);
  g->u_dot_w[0] = z.old * g->u_dot_w[1] + z.fresh * w_dot_old;
  g->u_dot_w[1] = z.old * u_dot_w + z.fresh * w_squared;
  g->w_squared[0] = g->w_squared[1];
  g->w_squared[1] = w_squared;
  g->w_dot_w = w_dot_old;
}

void kr_estimates_update(kr_estimates *e, bool is_squared) {
  kr_growth *g = &e->growth;
  g->inverse_norm = is_squared ? g->u_squared : sqrt(g->u_squared);
  e->norm = kr_larger(e->norm, is_squared ? g->image_squared : sqrt(g->image_squared));
  e->inverse_norm = kr_larger(e->inverse_norm, g->inverse_norm);
}
