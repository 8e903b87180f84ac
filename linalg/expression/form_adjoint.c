/* The stages are undone from the last to the first. Each term then adds to what it had read. */
#include "linalg/array/views.h"
#include "linalg/expression/linear_form.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

typedef struct sweep {
  const kr_linear_form *form;
  bool of_magnitudes;
  kr_array results[KR_TOP_STAGE + 1], x; /* the adjoint of each, as a vector */
} sweep;

/* Adds a value to `to`, whose axes of length 1 are summed over. */
static kr_status add_to(kr_graph *g, kr_value value, const kr_array *from, const kr_array *to) {
  kr_over over = {.keepdims = true};
  for (int axis = 0; axis < to->ndim; axis++) {
    if (to->shape[axis] < from->shape[axis]) {
      over.axes[over.count++] = axis;
    }
  }
  if (over.count == 0) {
    return kr_graph_store_in(g, KR_APPLY(g, add, kr_graph_load(g, to, NULL), value), to);
  }
  KR_SCOPED_TEMPORARIES(scope);
  kr_target sums;
  KR_TRY(kr_graph_reduce(g, KR_SUM, &(kr_terms){value, KR_NO_VALUE, &over},
                         kr_target_in(&scope, &sums)));
  return kr_update(KR_OP_add, to, sums.array);
}

static kr_status undo_term(const sweep *s, int index, const kr_stage_term *own) {
  const kr_linear_stage *stage = &s->form->stages[index];
  const kr_linear_term *term = &own->term;
  const int ndim = stage->space.ndim;
  const kr_array from = kr_elements_in_box(&s->results[index], &stage->result, ndim, &term->box);
  const kr_array *source = own->reads == KR_NONE ? &s->x : &s->results[own->reads];
  kr_array to = kr_elements_in_box(source, &term->source, ndim, &term->box);
  for (int axis = 0; axis < ndim; axis++) {
    to.shape[axis] = to.strides[axis] == 0 ? 1 : to.shape[axis];
  }

  KR_NEW_GRAPH(g);
  kr_array views[KR_MAX_FACTORS];
  kr_value value = kr_graph_coefficient(g, &s->form->coefficients, ndim, term, views);
  value = kr_graph_apply(g, s->of_magnitudes ? KR_OP_absolute : KR_OP_conjugate, &value);
  value = KR_APPLY(g, multiply, value, kr_graph_load(g, &from, NULL));
  return add_to(g, own->conjugates_source ? KR_APPLY(g, conjugate, value) : value, &from, &to);
}

/* The adjoint of a running total is one that runs backward. */
static kr_status undo_accumulation(const kr_linear_stage *stage, const kr_array *result) {
  kr_array view = *result;
  int axis = 0;
  if (stage->axis != KR_FLAT && stage->space.ndim > 0) {
    const kr_box whole = kr_box_of(&stage->space);
    view = kr_elements_in_box(result, &stage->result, stage->space.ndim, &whole);
    axis = stage->axis;
    KR_TRY(kr_axis_of(&view, &axis));
  }
  KR_TRY(kr_slice_axis(&view, axis, KR_OPEN_END, KR_OPEN_END, -1));
  return kr_accumulate(KR_SUM, &view, axis, &view);
}

static kr_status undo_stages(const sweep *s) {
  for (int index = KR_TOP_STAGE; index >= 0; index--) {
    const kr_linear_stage *stage = &s->form->stages[index];
    KR_TRY(stage->accumulates ? undo_accumulation(stage, &s->results[index]) : KR_OK);
    for (int64_t k = 0; k < stage->terms.count; k++) {
      KR_TRY(undo_term(s, index, &kr_terms_of(stage)[k]));
    }
  }
  return KR_OK;
}

kr_status kr_linear_form_adjoint(const kr_linear_form *form, bool of_magnitudes, const kr_array *y,
                                 const kr_array *x) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_context *context = form->coefficients.context;
  const kr_dtype dtype = form->coefficients.dtype;
  sweep s = {form, of_magnitudes, .results[KR_TOP_STAGE] = *y, *x};
  if (dtype != x->dtype) {
    KR_TRY(kr_scope_convert(&scope, y, context, dtype, &s.results[KR_TOP_STAGE]));
    KR_TRY(kr_scope_array(&scope, context, dtype, 1, x->shape, &s.x));
  }
  KR_TRY(kr_clear(&s.x));
  for (int index = 0; index < KR_TOP_STAGE; index++) {
    if (form->stages[index].is_read) {
      KR_TRY(
          kr_scope_array(&scope, context, dtype, 1, &form->stages[index].size, &s.results[index]));
      KR_TRY(kr_clear(&s.results[index]));
    }
  }
  KR_TRY(undo_stages(&s));
  return dtype == x->dtype ? KR_OK : kr_assign(&s.x, x);
}
