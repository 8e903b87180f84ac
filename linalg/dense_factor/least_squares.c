/* Least squares by the pseudoinverse A^+ = V diag(1 / s) U^H, over the s above rcond s_max. */
#include "krait/product.h"
#include "linalg/array/views.h"
#include "linalg/dense_factor/batch.h"
#include "linalg/dense_factor/units.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

/* Starts a graph that tests s > rcond s_max. The graph keeps pointers to `*s` and `*largest`. */
static kr_value counts(kr_graph *g, const kr_array *s, double rcond, kr_array *largest,
                       kr_value *value) {
  *largest = *s;
  largest->shape[s->ndim - 1] = kr_min(s->shape[s->ndim - 1], 1);
  kr_graph_start(g);
  *value = kr_graph_load(g, s, NULL);
  return KR_APPLY(g, greater, *value,
                  KR_APPLY(g, multiply, kr_real(rcond), kr_graph_load(g, largest, NULL)));
}

static kr_status divide_columns(const kr_singular *svd, double rcond) {
  kr_array s = svd->s;
  KR_TRY(kr_insert_axes(&s, s.ndim - 1, 1, NULL));
  kr_graph graph;
  kr_graph *g = &graph;
  kr_array largest;
  kr_value value;
  const kr_value is_kept = counts(g, &s, rcond, &largest, &value);
  const kr_value quotient = KR_APPLY(g, divide, kr_graph_load(g, &svd->u, NULL), value);
  return kr_graph_store_in(g, KR_APPLY(g, where, is_kept, quotient, kr_integer(0)), &svd->u);
}

static kr_status count_rank(const kr_array *s, double rcond, const kr_array *rank) {
  kr_graph graph;
  kr_array largest;
  kr_value value;
  const kr_terms terms = {counts(&graph, s, rcond, &largest, &value), KR_NO_VALUE,
                          &(kr_over){.count = 1, .axes = {-1}}};
  kr_target target;
  return kr_graph_reduce(&graph, KR_SUM, &terms, kr_target_at(rank, &target));
}

/* out = array / units, with broadcasting, in a new temporary. */
static kr_status in_units(kr_factor_call *call, const kr_array *array, const kr_array *units,
                          kr_array *out) {
  KR_NEW_GRAPH(g);
  kr_target target;
  const kr_value quotient =
      KR_APPLY(g, divide, kr_graph_load(g, array, NULL), kr_graph_load(g, units, NULL));
  KR_TRY(kr_graph_store(g, quotient, kr_target_in(&call->temporaries, &target)));
  *out = *target.array;
  return KR_OK;
}

/* out = A^+ B, or A^+ for null `b`. `rank` may be null. A is brought to unit size first, since s or
   1 / s can overflow where the result does not. */
static kr_status apply_pseudoinverse(kr_factor_call *call, const kr_array *a, const kr_array *b,
                                     double rcond, const kr_array *out, const kr_array *rank) {
  KR_REQUIRE(!isnan(rcond), "rcond is NaN");
  rcond = rcond < 0 ? (double)kr_max(call->rows, call->cols) * kr_epsilon(call->dtype) : rcond;
  kr_array units = kr_array_scalar(&(float){1}, KR_F32);
  KR_TRY(kr_element_count(a) > 0 ? kr_find_units(&call->temporaries, a, 2, &units) : KR_OK);
  kr_array factors[3];
  kr_singular svd;
  KR_TRY(in_units(call, a, &units, &factors[0]));
  call->is_unit_size = true;
  KR_TRY(kr_decompose(call, &factors[0], KR_ECONOMY, true, &svd));
  KR_TRY(divide_columns(&svd, rcond));

  factors[0] = svd.vh;
  factors[1] = svd.u;
  KR_TRY(b ? in_units(call, b, &units, &factors[2]) : KR_OK);
  KR_TRY(kr_matmul_chain(b ? 3 : 2, (const kr_transpose[]){KR_ADJOINT, KR_ADJOINT, KR_NO_TRANSPOSE},
                         factors, out));
  KR_TRY(b ? KR_OK : kr_update(KR_OP_divide, out, &units));
  return rank ? count_rank(&svd.s, rcond, rank) : KR_OK;
}

static kr_status lstsq(kr_factor_call *call, const kr_array *a, const kr_array *b, double rcond,
                       const kr_array *given_x, const kr_array *given_rank) {
  kr_array matrices;
  kr_shape shape;
  kr_array x;
  kr_array rank;
  KR_TRY(kr_factor_start(call, a, false));
  KR_TRY(kr_factor_take_b(call, b, &matrices, &shape));
  KR_TRY(kr_factor_output(call, given_x, "X", call->dtype, shape, &x));
  KR_TRY(kr_factor_optional_output(call, given_rank, "rank", KR_I64, call->batch, &rank));
  KR_TRY(b->ndim == 1 ? kr_insert_axes(&x, x.ndim, 1, NULL) : KR_OK);
  return apply_pseudoinverse(call, a, &matrices, rcond, &x, given_rank ? &rank : NULL);
}

static kr_status pinv(kr_factor_call *call, const kr_array *a, double rcond,
                      const kr_array *given) {
  kr_array out;
  KR_TRY(kr_factor_start(call, a, false));
  KR_TRY(kr_factor_output(call, given, "out", call->dtype,
                          kr_batch_of(call, 2, call->cols, call->rows), &out));
  return apply_pseudoinverse(call, a, NULL, rcond, &out, NULL);
}

kr_status kr_lstsq(const kr_array *a, const kr_array *b, double rcond, const kr_array *x,
                   const kr_array *rank) {
  KR_FACTOR_INTO(lstsq(&call, a, b, rcond, x, rank));
}

kr_status kr_lstsq_new(const kr_array *a, const kr_array *b, double rcond, kr_array *x,
                       kr_array *rank, kr_buffer **owner) {
  KR_FACTOR_NEW(owner, lstsq(&call, a, b, rcond, x, rank));
}

kr_status kr_pinv(const kr_array *a, double rcond, const kr_array *out) {
  KR_FACTOR_INTO(pinv(&call, a, rcond, out));
}

kr_status kr_pinv_new(const kr_array *a, double rcond, kr_array *out, kr_buffer **owner) {
  KR_FACTOR_NEW(owner, pinv(&call, a, rcond, out));
}
