/* A walk from the root down. It carries one term, which gathers the factors that it passes, and
   whose box shrinks wherever a view folds or a split cuts. A sum sends it down both ways. */
#include "linalg/expression/linear_form.h"

#include <stdlib.h>

#include "linalg/expression/linearity.h"
#include "linalg/operator/vector.h"
#include "linalg/ufuncs/reduction.h"

enum {
  SHORT_SUM = 16, /* enough for the fields at a node, such as a Dirac spinor's 12 */
  MAX_TERMS = 4096,
  MAX_VISITS = 1 << 20,
  MAX_NESTING = 400 /* which bounds the stack */
};

typedef struct expansion {
  kr_tree *tree;
  kr_linear_form *form;
  const kr_dependence *dependence;
  int64_t short_sum;
  int terms, visits, nesting;
  bool is_too_large;

  kr_linear_stage *stage;
  kr_linear_term term;
} expansion;

/* A list of the factors that the term still lacks. The last is the one that depends on x. */
typedef struct pending {
  int vertex;
  kr_coefficient_role role;
  bool is_conjugate;
  int ndim;
  const kr_indices *indices; /* of a shape of `ndim` axes, to which the vertex broadcasts */
  const struct pending *next;
} pending;

/* A pending factor, opened. */
typedef struct visit {
  const pending *p;
  kr_indices own;
  int ndim, index, arguments[3];
} visit;

static pending argument(const visit *v, int k, kr_coefficient_role role, const pending *next) {
  return (pending){v->arguments[k], role, v->p->is_conjugate, v->ndim, &v->own, next};
}

static const kr_vertex *vertex_of(const expansion *e, const visit *v) {
  return kr_vertex_at(e->tree, v->p->vertex);
}

static kr_status refuse_size(expansion *e) {
  e->is_too_large = true;
  return KR_FAIL(KR_UNSUPPORTED,
                 "the expression has too many terms once it is multiplied out; make two operators, "
                 "and join them with kr_operator_sum or kr_operator_product");
}

static kr_status add_term(expansion *e, const visit *v, int reads, const kr_array *source) {
  if (e->terms++ == MAX_TERMS) {
    return refuse_size(e);
  }
  const bool is_complex = reads != KR_NONE || kr_is_complex(source->dtype);
  kr_stage_term added = {e->term, reads, v->p->is_conjugate && is_complex};
  added.term.source = kr_element_at(source, &v->own);
  KR_TRY(kr_apply_masks(&e->form->coefficients, e->stage->space.ndim, &added.term));
  return kr_list_append(&e->stage->terms, &added, 1, sizeof added);
}

// NOLINTBEGIN(misc-no-recursion): to a depth of MAX_NESTING.
static kr_status expand(expansion *e, const pending *p);

static kr_status expand_scaled(expansion *e, double complex factor, bool is_conjugate,
                               const pending *p) {
  const kr_complex before = e->term.scale;
  e->term.scale = kr_complex_of(kr_number_of(before) * (is_conjugate ? conj(factor) : factor));
  const kr_status status = expand(e, p);
  e->term.scale = before;
  return status;
}

static kr_status expand_argument(expansion *e, const visit *v, int k, double complex factor) {
  const pending own = argument(v, k, KR_ITS_VALUE, v->p->next);
  return expand_scaled(e, factor, own.is_conjugate, &own);
}

/* Takes the pending factor as it is. */
__attribute__((noinline)) static kr_status expand_coefficient(expansion *e, const visit *v) {
  const pending *p = v->p;
  kr_coefficients *all = &e->form->coefficients;
  kr_coefficient c;
  KR_TRY(kr_find_coefficient(all, e->tree, p->vertex, p->role, &c));
  if (v->ndim == 0) {
    return c.is_mask && c.scalar == 0 ? KR_OK
                                      : expand_scaled(e, c.scalar, p->is_conjugate, p->next);
  }

  kr_linear_term *term = &e->term;
  const kr_linear_term before = *term;
  if (term->factor_count == KR_MAX_FACTORS) {
    KR_TRY(kr_multiply_factors(all, e->stage->space.ndim, term));
  }
  term->factors[term->factor_count++] =
      (kr_factor){c.array.data, p->is_conjugate, kr_element_at(&c.array, &v->own)};
  const kr_status status = expand(e, p->next);
  *term = before;
  return status;
}

/* Visits the vertex again for the piece, and for the rest of the box. */
static kr_status expand_pieces(expansion *e, const pending *p, kr_piece piece) {
  kr_box *box = &e->term.box;
  const int64_t begin = box->begin[piece.axis];
  const int64_t end = box->end[piece.axis];
  box->end[piece.axis] = piece.end;
  KR_TRY(expand(e, p));
  box->begin[piece.axis] = piece.end;
  box->end[piece.axis] = end;
  KR_TRY(expand(e, p));
  box->begin[piece.axis] = begin;
  return KR_OK;
}

__attribute__((noinline)) static kr_status expand_view(expansion *e, const visit *v) {
  const kr_vertex *view = vertex_of(e, v);
  const kr_shape *shape = &kr_vertex_at(e->tree, v->arguments[0])->shape;
  kr_indices inner;
  for (int axis = 0; axis < shape->ndim; axis++) {
    inner.of[axis] = kr_compose_index(view->map.of[axis], &v->own);
    const kr_piece piece =
        kr_fold_index(&inner.of[axis], view->fold, shape->extents[axis], &e->term.box);
    if (piece.axis != KR_NONE) {
      return expand_pieces(e, v->p, piece);
    }
  }
  return expand(e, &(pending){v->arguments[0], KR_ITS_VALUE, v->p->is_conjugate, shape->ndim,
                              &inner, v->p->next});
}

static kr_status expand_split(expansion *e, const visit *v) {
  int side = 0;
  const kr_piece piece =
      kr_find_side(v->own.of[v->index], vertex_of(e, v)->cut, &e->term.box, &side);
  return piece.axis == KR_NONE ? expand_argument(e, v, side, 1) : expand_pieces(e, v->p, piece);
}

/* `factor` times z, plus the conjugate of that. */
static kr_status expand_part(expansion *e, const visit *v, double complex factor) {
  if (!kr_is_complex(kr_vertex_at(e->tree, v->arguments[0])->type.dtype)) {
    return creal(factor) == 0 ? KR_OK : expand_argument(e, v, 0, 1);
  }
  KR_TRY(expand_argument(e, v, 0, factor));
  pending conjugate = argument(v, 0, KR_ITS_VALUE, v->p->next);
  conjugate.is_conjugate = !conjugate.is_conjugate;
  return expand_scaled(e, factor, conjugate.is_conjugate, &conjugate);
}

/* Argument `k` in a role, times the value of argument `last`. */
static kr_status expand_product(expansion *e, const visit *v, int k, kr_coefficient_role role,
                                int last) {
  const pending second = argument(v, last, KR_ITS_VALUE, v->p->next);
  const pending first = argument(v, k, role, &second);
  return e->dependence[second.vertex] == KR_WRITTEN_ZERO && !second.next ? KR_OK
                                                                         : expand(e, &first);
}

static kr_status expand_function(expansion *e, const visit *v) {
  switch (v->index) {
    case KR_OP_add:
    case KR_OP_subtract:
    case KR_OP_complex:
      KR_TRY(expand_argument(e, v, 0, 1));
      return expand_argument(e, v, 1,
                             v->index == KR_OP_add       ? 1
                             : v->index == KR_OP_complex ? I
                                                         : -1);
    case KR_OP_multiply: {
      const int last = !kr_varies(e->dependence[v->arguments[0]]);
      return expand_product(e, v, !last, KR_ITS_VALUE, last);
    }
    case KR_OP_divide:
      return expand_product(e, v, 1, KR_ITS_RECIPROCAL, 0);
    case KR_OP_where:
      KR_TRY(expand_product(e, v, 0, KR_WHERE_TRUE, 1));
      return expand_product(e, v, 0, KR_WHERE_FALSE, 2);
    case KR_OP_conjugate: {
      pending conjugate = argument(v, 0, KR_ITS_VALUE, v->p->next);
      conjugate.is_conjugate = !conjugate.is_conjugate;
      return expand(e, &conjugate);
    }
    case KR_OP_real:
    case KR_OP_imag:
      return expand_part(e, v, v->index == KR_OP_real ? 0.5 : -0.5 * I);
    default:
      return expand_argument(e, v, 0, v->index == KR_OP_negative ? -1 : 1);
  }
}

/* A stage's value, times its mask. `at` has the indices. */
static kr_status expand_stage(expansion *e, int stage, pending at) {
  pending mask = at;
  at.vertex = e->tree->roots[stage][0];
  mask.vertex = e->tree->roots[stage][1];
  mask.role = KR_WHERE_TRUE;
  mask.next = &at;
  return expand(e, mask.vertex == KR_NONE ? &at : &mask);
}

/* The number of positions that each element of a stage's result sums. */
static int64_t count_steps(const kr_shape *space, kr_axis_set axes) {
  int64_t steps = 1;
  for (int axis = 0; axis < space->ndim; axis++) {
    steps *= axes >> axis & 1 ? space->extents[axis] : 1;
  }
  return steps;
}

__attribute__((noinline)) static kr_status expand_sum(expansion *e, const visit *v) {
  const kr_stage *stage = &e->tree->syntax->stages[v->index];
  const kr_shape space = kr_stage_space(e->tree, v->index);
  kr_axis_set axes = 0;
  KR_TRY(kr_choose_axes(&stage->over, &space, &axes));
  const int64_t steps = count_steps(&space, axes);
  if (stage->accumulates || steps > e->short_sum) {
    e->form->stages[v->index].is_read = true;
    return add_term(e, v, v->index, &e->tree->results[v->index]);
  }

  for (int64_t step = 0; step < steps; step++) {
    kr_indices indices;
    int64_t rest = step;
    for (int axis = 0, own = 0; axis < space.ndim; axis++) {
      const bool is_summed = axes >> axis & 1;
      indices.of[axis] = is_summed ? kr_fixed_index(rest % space.extents[axis]) : v->own.of[own];
      rest /= is_summed ? space.extents[axis] : 1;
      own += !is_summed || stage->over.keepdims;
    }
    KR_TRY(expand_stage(e, v->index,
                        (pending){.is_conjugate = v->p->is_conjugate, space.ndim, &indices, NULL}));
  }
  return KR_OK;
}

/* A mean is visited twice: for its weights, and then with KR_AS_SUM. */
static kr_status expand_result(expansion *e, const visit *v) {
  if (e->tree->syntax->stages[v->index].reduction != KR_MEAN || v->p->role == KR_AS_SUM) {
    return expand_sum(e, v);
  }
  pending sum = *v->p;
  pending weights = *v->p;
  sum.role = KR_AS_SUM;
  weights.role = KR_MEAN_WEIGHTS;
  weights.next = &sum;
  if (e->tree->roots[v->index][1] != KR_NONE) {
    return expand(e, &weights);
  }
  const kr_shape space = kr_stage_space(e->tree, v->index);
  const double share =
      (double)kr_shape_size(&vertex_of(e, v)->shape) / (double)kr_shape_size(&space);
  return expand_scaled(e, share, false, &sum);
}

/* Whether a constant is better taken apart than computed: then its arrays need no copies. That must
   not change how it is rounded. */
static bool is_taken_apart(const expansion *e, const kr_vertex *v) {
  const kr_dtype dtype = v->type.dtype;
  const bool is_precise =
      kr_is_scalar_type(dtype) && kr_epsilon(dtype) <= kr_epsilon(e->form->coefficients.dtype);
  if (v->shape.ndim == 0 || v->kind != KR_VERTEX_FUNCTION) {
    return v->kind == KR_VERTEX_VIEW;
  }
  return is_precise &&
         (v->index == KR_OP_multiply || v->index == KR_OP_negative || v->index == KR_OP_conjugate ||
          (v->index == KR_OP_divide && kr_vertex_at(e->tree, v->arguments[1])->shape.ndim == 0));
}

static kr_status expand_vertex(expansion *e, const visit *v) {
  const kr_vertex *vertex = vertex_of(e, v);
  const pending *p = v->p;
  if (!p->next && !kr_varies(e->dependence[p->vertex])) {
    return KR_OK; /* a zero */
  }
  if (p->next && (p->role != KR_ITS_VALUE || !is_taken_apart(e, vertex))) {
    return expand_coefficient(e, v);
  }
  switch (vertex->kind) {
    case KR_VERTEX_OPERAND:
      return add_term(e, v, KR_NONE, kr_array_of(e->tree, vertex));
    case KR_VERTEX_RESULT:
      return expand_result(e, v);
    case KR_VERTEX_VIEW:
      return expand_view(e, v);
    case KR_VERTEX_SPLIT:
      return expand_split(e, v);
    case KR_VERTEX_CAST:
      return kr_is_complex(vertex->type.dtype) ? expand_argument(e, v, 0, 1)
                                               : expand_part(e, v, 0.5);
    default:
      return expand_function(e, v);
  }
}

static kr_status expand(expansion *e, const pending *p) {
  if (e->visits++ == MAX_VISITS || e->nesting == MAX_NESTING) {
    return refuse_size(e);
  }
  const kr_vertex *vertex = kr_vertex_at(e->tree, p->vertex);
  const visit v = {p,
                   kr_broadcast_indices(p->indices, p->ndim, &vertex->shape),
                   vertex->shape.ndim,
                   vertex->index,
                   {vertex->arguments[0], vertex->arguments[1], vertex->arguments[2]}};
  e->nesting++;
  const kr_status status = expand_vertex(e, &v);
  e->nesting--;
  return status;
}
// NOLINTEND(misc-no-recursion)

static kr_status describe_reduction(const kr_tree *tree, int index, kr_linear_stage *out) {
  const kr_stage *stage = &tree->syntax->stages[index];
  kr_axis_set axes = 0;
  out->space = kr_stage_space(tree, index);
  out->accumulates = stage->accumulates;
  out->axis = stage->over.count > 0 ? stage->over.axes[0] : KR_FLAT;
  KR_TRY(stage->accumulates ? KR_OK : kr_choose_axes(&stage->over, &out->space, &axes));
  out->size = 1;
  for (int axis = out->space.ndim - 1; axis >= 0; axis--) {
    out->result.strides[axis] = axes >> axis & 1 ? 0 : out->size;
    out->size *= axes >> axis & 1 ? 1 : out->space.extents[axis];
  }
  return KR_OK;
}

static void end_stages(kr_linear_form *form) {
  for (kr_linear_stage *stage = form->stages; stage <= form->stages + KR_TOP_STAGE; stage++) {
    free(stage->terms.items);
    *stage = (kr_linear_stage){0};
  }
}

static kr_status expand_stages(expansion *e, int root) {
  kr_linear_form *form = e->form;
  const kr_indices own = kr_own_indices(KR_MAX_NDIM);
  end_stages(form);
  form->stages[KR_TOP_STAGE] =
      (kr_linear_stage){true, kr_shape_of(&form->y), kr_element_count(&form->y),
                        .result = kr_element_at(&form->y, &own)};
  for (int index = KR_TOP_STAGE; index >= 0; index--) {
    e->stage = &form->stages[index];
    KR_TRY(e->stage->is_read && index < KR_TOP_STAGE ? describe_reduction(e->tree, index, e->stage)
                                                     : KR_OK);
    if (e->stage->is_read && kr_shape_size(&e->stage->space) > 0) {
      const pending whole = {root, .ndim = e->stage->space.ndim, &own};
      e->term = (kr_linear_term){kr_box_of(&e->stage->space), .scale = {1, 0}};
      KR_TRY(index == KR_TOP_STAGE ? expand(e, &whole) : expand_stage(e, index, whole));
    }
  }
  return KR_OK;
}

/* A real operator may take a part of something complex. */
static void choose_precision(const expansion *e, int root) {
  kr_dtype *dtype = &e->form->coefficients.dtype;
  for (int vertex = 0; vertex <= root; vertex++) {
    const kr_dtype own = kr_vertex_at(e->tree, vertex)->type.dtype;
    if (kr_varies(e->dependence[vertex])) {
      *dtype = kr_is_complex(own) ? kr_complex_type(*dtype) : *dtype;
      e->form->epsilon = fmax(e->form->epsilon, kr_epsilon(own));
    }
  }
}

static kr_status prove_and_expand(expansion start, int root, int x, kr_dependence *dependence) {
  KR_TRY(kr_prove_linearity(start.tree, root, x, dependence));
  start.dependence = dependence;
  choose_precision(&start, root);
  expansion e = start;
  e.short_sum = SHORT_SUM;
  const kr_status status = expand_stages(&e, root);
  return e.is_too_large ? expand_stages(&start, root) : status;
}

kr_status kr_find_linear_form(kr_tree *tree, int root, int x, kr_order order, kr_linear_form *out) {
  const kr_shape shape = kr_vertex_at(tree, root)->shape;
  out->x = tree->operands[x];
  out->x.data = NULL;
  out->coefficients = (kr_coefficients){out->x.context, out->x.dtype, .order = order};
  KR_TRY(
      kr_array_describe(out->x.context, out->x.dtype, shape.ndim, shape.extents, order, &out->y));

  kr_dependence *dependence = NULL;
  KR_TRY(kr_host_allocate(root + 1, sizeof *dependence, (void **)&dependence));
  const kr_status status = prove_and_expand((expansion){tree, .form = out}, root, x, dependence);
  free(dependence);
  return status;
}

void kr_linear_form_end(kr_linear_form *form) {
  end_stages(form);
  kr_coefficients_end(&form->coefficients);
}
