#include "linalg/contraction/schedule.h"

#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

/* Views of A, B and C, over the summed axes and as many of C's axes as fit in KR_MAX_NDIM. */
typedef struct views {
  kr_array of[KR_SIDES];
  kr_over sums;
  kr_axes others; /* the remaining axes, with one array kernel for each element */
} views;

static void find_views(kr_context *context, const kr_step *step, views *v) {
  *v = (views){.sums.keepdims = true};
  for (int side = 0; side < KR_SIDES; side++) {
    v->of[side].dtype = step->places[side].dtype;
    v->of[side].context = step->places[side].is_host_scalar ? NULL : context;
  }
  int ndim = 0;
  for (int role = KR_SUMS; role >= 0; role--) {
    const kr_axes *axes = &step->contraction.axes[role];
    for (const kr_axis *axis = axes->at; axis < axes->at + axes->count; axis++) {
      if (ndim == KR_MAX_NDIM) {
        v->others.at[v->others.count++] = *axis;
        continue;
      }
      for (int side = 0; side < KR_SIDES; side++) {
        v->of[side].shape[ndim] = side == KR_C && role == KR_SUMS ? 1 : axis->extent;
        v->of[side].strides[ndim] = axis->strides[side];
      }
      if (role == KR_SUMS) {
        v->sums.axes[v->sums.count++] = ndim;
      }
      ndim++;
    }
  }
  for (int side = 0; side < KR_SIDES; side++) {
    v->of[side].ndim = ndim;
  }
}

/* A scalar on the host becomes a constant, for which it must have no axes. */
static kr_value load(kr_graph *g, const kr_step *step, views *v, int side) {
  const kr_contraction *c = &step->contraction;
  v->of[side].ndim = step->places[side].is_host_scalar ? 0 : v->of[side].ndim;
  const kr_value value = kr_graph_cast(g, kr_graph_load(g, &v->of[side], NULL), c->dtype);
  return c->conjugate[side] ? KR_APPLY(g, conjugate, value) : value;
}

static kr_value load_scaled(kr_graph *g, const kr_step *step, views *v, int side,
                            kr_complex factor) {
  const kr_value value = load(g, step, v, side);
  const kr_value number = {.instruction = KR_NONE, .dtype = KR_C128, .literal.number = factor};
  return kr_equals(factor, 1)
             ? value
             : KR_APPLY(g, multiply, factor.im == 0 ? kr_real(factor.re) : number, value);
}

static kr_status combine(kr_graph *g, const kr_step *step, views *v) {
  const kr_complex factors[] = {step->contraction.alpha, step->contraction.beta};
  kr_value sum = kr_integer(0);
  for (int side = KR_A; side <= KR_B; side++) {
    if (!kr_equals(factors[side], 0)) {
      const kr_value term = load_scaled(g, step, v, side, factors[side]);
      sum = sum.instruction == KR_NONE ? term : KR_APPLY(g, add, sum, term);
    }
  }
  return kr_graph_store_in(g, sum, &v->of[KR_C]);
}

/* Integers wrap around as they are stored. For booleans, the product is "and" and the sum "or". */
static kr_status sum_products(kr_graph *g, const kr_step *step, views *v) {
  kr_value term = load(g, step, v, KR_A);
  if (!step->contraction.is_unary) {
    term = KR_APPLY(g, multiply, term, load(g, step, v, KR_B));
  }
  if (v->sums.count == 0) {
    return kr_graph_store_in(g, term, &v->of[KR_C]);
  }
  if (step->places[KR_C].is_host_scalar) {
    v->of[KR_C].ndim = v->sums.keepdims = 0;
  }
  kr_target target;
  return kr_graph_reduce_by(g, term.dtype == KR_BOOL ? KR_REDUCER_bitwise_or : KR_REDUCER_add,
                            &(kr_terms){term, KR_NO_VALUE, &v->sums},
                            kr_target_at(&v->of[KR_C], &target));
}

kr_status kr_run_as_array_kernel(kr_context *context, const kr_step *step, kr_addresses addresses) {
  views v;
  find_views(context, step, &v);
  for (int64_t k = 0; k < kr_count_of(&v.others); k++) {
    const kr_addresses at = kr_locate(addresses, &v.others, k);
    for (int side = 0; side < KR_SIDES; side++) {
      v.of[side].data = at.of[side];
    }
    KR_NEW_GRAPH(g);
    KR_TRY(step->kind == KR_STEP_REDUCTION ? sum_products(g, step, &v) : combine(g, step, &v));
  }
  return KR_OK;
}
