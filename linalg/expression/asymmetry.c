#include "linalg/expression/asymmetry.h"

#include "linalg/array/views.h"
#include "linalg/operator/vector.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

typedef struct probe {
  kr_operator *op;
  kr_operator_fn adjoint;
  bool conjugate;
  kr_array u;               /* whose elements are real */
  kr_array image, mirrored; /* A u and A^H u */
} probe;

static kr_status apply_both(const probe *p) {
  KR_TRY(p->op->type->apply(p->op, &p->u, &p->image));
  return p->adjoint(p->op, &p->u, &p->mirrored);
}

static kr_value gaps(const probe *p, kr_graph *g) {
  const kr_value mirrored = kr_graph_load(g, &p->mirrored, NULL);
  return KR_APPLY(g, absolute,
                  KR_APPLY(g, subtract, kr_graph_load(g, &p->image, NULL),
                           p->conjugate ? mirrored : KR_APPLY(g, conjugate, mirrored)));
}

/* The first row whose gap is more than `share` of its element of `sizes`, or -1. */
static kr_status find_row(const probe *p, double share, const kr_array *sizes, int64_t *row) {
  KR_NEW_GRAPH(g);
  const kr_value size = KR_APPLY(g, absolute, kr_graph_load(g, sizes, NULL));
  const kr_value allowed = KR_APPLY(g, multiply, kr_real(share), size);
  return kr_graph_find_first(g, KR_APPLY(g, greater, gaps(p, g), allowed), row);
}

static kr_status read_element(const kr_array *vector, int64_t index, kr_complex *out) {
  kr_array element = *vector;
  KR_TRY(kr_select_index(&element, 0, index));
  const kr_array number = kr_array_scalar(out, KR_C128);
  return kr_assign(&element, &number);
}

/* A unit vector gives the row and the column, which are compared. */
static kr_status find_pair(const probe *p, kr_asymmetry *pair) {
  const kr_array one = kr_array_scalar(&(double){1}, KR_F64);
  kr_array element = p->u;
  KR_TRY(kr_clear(&p->u));
  KR_TRY(kr_select_index(&element, 0, pair->row));
  KR_TRY(kr_assign(&one, &element));
  KR_TRY(apply_both(p));

  KR_NEW_GRAPH(g);
  const kr_array col = kr_array_scalar(&pair->col, KR_I64);
  kr_target target;
  KR_TRY(kr_graph_reduce(g, KR_ARGMAX, &(kr_terms){gaps(p, g), KR_NO_VALUE, NULL},
                         kr_target_at(&col, &target)));
  KR_TRY(read_element(&p->mirrored, pair->col, &pair->value));
  pair->value.im = -pair->value.im;
  return read_element(&p->image, pair->col, &pair->mirror);
}

kr_status kr_probe_asymmetry(kr_operator *op, kr_operator_fn adjoint, const kr_linear_form *form,
                             bool conjugate, kr_asymmetry *out) {
  KR_SCOPED_TEMPORARIES(scope);
  const kr_space space = {op->info.dtype, op->info.rows};
  probe p = {op, adjoint, .conjugate = conjugate};
  kr_array sizes;
  kr_array *const vectors[] = {&p.u, &p.image, &p.mirrored, &sizes};
  for (int k = 0; k < 4; k++) {
    KR_TRY(kr_scope_array(&scope, op->context, space.dtype, 1, &space.length, vectors[k]));
  }
  KR_TRY(kr_assign((kr_array[]){kr_array_scalar(&(double){1}, KR_F64)}, &p.u));
  KR_TRY(kr_linear_form_adjoint(form, true, &p.u, &sizes));

  KR_NEW_GRAPH(g);
  KR_TRY(kr_vector_randomize(op->context, space, 1, p.u.data));
  KR_TRY(kr_graph_store_in(g, KR_APPLY(g, real, kr_graph_load(g, &p.u, NULL)), &p.u));
  KR_TRY(apply_both(&p));
  KR_TRY(find_row(&p, KR_SYMMETRY_ROUNDINGS * form->epsilon, &sizes, &out->row));
  return out->row < 0 ? KR_OK : find_pair(&p, out);
}
