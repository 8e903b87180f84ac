/* Reducing the values of a graph, with NumPy's dtypes and identities. */
#ifndef KRAIT_LINALG_UFUNCS_REDUCTION_H
#define KRAIT_LINALG_UFUNCS_REDUCTION_H

#include "krait/reduce.h"
#include "linalg/ufuncs/run.h"

/* `mask` is KR_NO_VALUE for none. The mask in `over` is not looked at. */
typedef struct kr_terms {
  kr_value value, mask;
  const kr_over *over; /* or null */
} kr_terms;

/* Checks a caller's array and `over`, and starts a graph with them. */
kr_status kr_start_terms(const kr_array *array, const kr_over *over, kr_graph *graph,
                         kr_terms *out);

/* Gives a plan its axes and keepdims, and counts the steps of one lane. */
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

/* Integers whose sum or product goes into a real output are totalled as reals, so that they do not
   wrap. */
kr_value kr_terms_of_total(kr_graph *graph, kr_value value, const kr_target *target);

/* The number, in C order, of the first element where a condition holds, or -1. It waits for a
   GPU. */
kr_status kr_graph_find_first(kr_graph *graph, kr_value condition, int64_t *position);

#endif
