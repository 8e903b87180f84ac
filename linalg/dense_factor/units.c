#include "linalg/dense_factor/units.h"

#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

kr_status kr_find_largest(kr_scope *scope, const kr_array *a, int axes, kr_array *out) {
  KR_NEW_GRAPH(g);
  const kr_over over = {.count = axes, .axes = {-1, -2}, .keepdims = true};
  const kr_terms terms = {KR_APPLY(g, absolute, kr_graph_load(g, a, NULL)), KR_NO_VALUE, &over};
  kr_target target;
  KR_TRY(kr_graph_reduce(g, KR_MAX, &terms, kr_target_in(scope, &target)));
  *out = *target.array;
  return KR_OK;
}

kr_status kr_find_units(kr_scope *scope, const kr_array *a, int axes, kr_array *units) {
  const double reach = kr_is_single(a->dtype) ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2;
  KR_TRY(kr_find_largest(scope, a, axes, units));
  KR_NEW_GRAPH(g);
  const kr_value exponent = KR_APPLY(g, floor, KR_APPLY(g, log2, kr_graph_load(g, units, NULL)));
  return kr_graph_store_in(
      g, KR_APPLY(g, exp2, KR_APPLY(g, clip, exponent, kr_real(-reach), kr_real(reach))), units);
}
