/* Reducing or scanning the values of a graph, with NumPy's dtypes and identities. */
#ifndef KRAIT_LINALG_UFUNCS_REDUCTION_H
#define KRAIT_LINALG_UFUNCS_REDUCTION_H

#include "krait/reduce.h"
#include "linalg/ufuncs/run.h"

/* `mask` is KR_NO_VALUE for none. `over->mask` is ignored. */
typedef struct kr_terms {
  kr_value value, mask;
  const kr_over *over; /* or null */
} kr_terms;

/* Checks a caller's array and `over`, and starts a graph with them. */
kr_status kr_start_terms(const kr_array *array, const kr_over *over, kr_graph *graph,
                         kr_terms *out);

/* The axes of `shape` that `over`, which may be null, reduces. */
kr_status kr_choose_axes(const kr_over *over, const kr_shape *shape, kr_axis_set *out);

/* Sets the plan's axes and keepdims, and `*steps` to the number of terms in each result. */
kr_status kr_plan_over(kr_graph *graph, const kr_over *over, kr_plan *plan, int64_t *steps);

/* Reduces with one of the back ends' reducers. */
kr_status kr_graph_reduce_by(kr_graph *graph, kr_reducer reducer, const kr_terms *terms,
                             kr_target *target);

kr_status kr_graph_reduce(kr_graph *graph, kr_reduction reduction, const kr_terms *terms,
                          kr_target *target);

/* The dtype of a sum or a product: integers become the widest of their kind. */
static inline kr_dtype kr_total_dtype(kr_dtype dtype) {
  return kr_is_inexact(dtype) ? dtype : kr_widest_of_kind(dtype);
}

/* Casts integers to float64 if their sum or product has a real output, so that they cannot wrap. */
kr_value kr_terms_of_total(kr_graph *graph, kr_value value, const kr_target *target);

/* The C-order index of the first element where `condition` holds, or -1. It synchronises a GPU. */
kr_status kr_graph_find_first(kr_graph *graph, kr_value condition, int64_t *position);

/* `axis` may be KR_FLAT. */
kr_status kr_graph_accumulate(kr_graph *graph, kr_reduction reduction, kr_value value, int axis,
                              kr_target *target);

#endif
