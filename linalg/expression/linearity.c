#include "linalg/expression/linearity.h"

#include "linalg/ufuncs/literals.h"

typedef struct proof {
  const kr_tree *tree;
  bool is_complex; /* x is */
  const kr_dependence *of;
} proof;

static kr_status refuse(const proof *p, const kr_vertex *v, const char *reason) {
  return kr_blame(p->tree->syntax, v->at,
                  KR_FAIL(KR_INVALID_ARGUMENT, "the expression is not linear in x: %s", reason));
}

/* Two terms of a sum, or two alternatives, of which at least one varies. */
static kr_status join(const proof *p, const kr_vertex *v, const int terms[2], kr_dependence *out) {
  for (int k = 0; k < 2; k++) {
    if (p->of[terms[k]] == KR_CONSTANT) {
      return refuse(p, kr_vertex_at(p->tree, terms[k]),
                    "this term does not depend on x; move it to the right-hand side");
    }
  }
  *out = p->of[terms[kr_varies(p->of[terms[0]]) ? 0 : 1]];
  return !kr_varies(p->of[terms[1]]) || p->of[terms[1]] == *out
             ? KR_OK
             : refuse(p, v, "this joins a multiple of x and one of conj(x)");
}

static kr_status take_part(const proof *p, const kr_vertex *v) {
  return p->is_complex ? refuse(p, v, "this takes one part of a complex multiple of x") : KR_OK;
}

/* Some argument varies, and `*out` starts as the first argument's dependence. */
static kr_status judge_function(const proof *p, const kr_vertex *v, kr_dependence *out) {
  const int *arguments = v->arguments;
  const bool second_varies = v->count > 1 && kr_varies(p->of[arguments[1]]);
  switch (v->index) {
    case KR_OP_add:
    case KR_OP_subtract:
    case KR_OP_complex:
      return join(p, v, arguments, out);
    case KR_OP_where:
      return kr_varies(*out) ? refuse(p, v, "the condition depends on x")
                             : join(p, v, arguments + 1, out);
    case KR_OP_multiply:
      if (kr_varies(*out) && second_varies) {
        return refuse(p, v, "both factors depend on x");
      }
      *out = p->of[arguments[second_varies]];
      return KR_OK;
    case KR_OP_divide:
      return second_varies ? refuse(p, v, "the divisor depends on x") : KR_OK;
    case KR_OP_power:
      return kr_real_literal(&kr_vertex_at(p->tree, arguments[1])->type) == 1
                 ? KR_OK
                 : refuse(p, v, "this power depends on x");
    case KR_OP_conjugate:
      *out = p->is_complex && *out == KR_LINEAR ? KR_ANTILINEAR : KR_LINEAR;
      return KR_OK;
    case KR_OP_real:
    case KR_OP_imag:
      return take_part(p, v);
    case KR_OP_negative:
    case KR_OP_positive:
      return KR_OK;
    default:
      return refuse(p, v, "this function of x is not");
  }
}

static kr_status judge_reduction(const proof *p, const kr_vertex *v, kr_dependence *out) {
  const int *roots = p->tree->roots[v->index];
  const kr_reduction reduction = p->tree->syntax->stages[v->index].reduction;
  if (roots[1] != KR_NONE && kr_varies(p->of[roots[1]])) {
    return refuse(p, v, "the mask depends on x");
  }
  const bool is_linear = reduction == KR_SUM || reduction == KR_MEAN;
  *out = is_linear ? p->of[roots[0]] : KR_CONSTANT;
  return is_linear || !kr_varies(p->of[roots[0]])
             ? KR_OK
             : refuse(p, v, "of the reductions only sum, mean and cumsum are");
}

/* For a vertex whose arguments do not vary. */
static bool is_zero(const proof *p, const kr_vertex *v) {
  int zeros = 0; /* a bit for each argument */
  for (int a = 0; a < v->count; a++) {
    zeros |= (p->of[v->arguments[a]] == KR_WRITTEN_ZERO) << a;
  }
  switch (v->kind == KR_VERTEX_FUNCTION ? v->index : KR_OP_add) {
    case KR_OP_multiply:
      return zeros != 0;
    case KR_OP_divide:
      return zeros == 1;
    case KR_OP_where:
      return zeros >> 1 == 3;
    case KR_OP_add:
    case KR_OP_subtract:
    case KR_OP_negative:
    case KR_OP_conjugate:
    case KR_OP_real:
    case KR_OP_imag:
      return zeros == (1 << v->count) - 1;
    default:
      return false;
  }
}

static kr_status judge_operation(const proof *p, const kr_vertex *v, kr_dependence *out) {
  bool varies = false;
  for (int a = 0; a < v->count; a++) {
    varies |= kr_varies(p->of[v->arguments[a]]);
  }
  *out = varies ? p->of[v->arguments[0]] : is_zero(p, v) ? KR_WRITTEN_ZERO : KR_CONSTANT;
  if (!varies || v->kind == KR_VERTEX_VIEW) {
    return KR_OK;
  }
  if (v->kind != KR_VERTEX_CAST) {
    return v->kind == KR_VERTEX_SPLIT ? join(p, v, v->arguments, out) : judge_function(p, v, out);
  }
  if (!kr_is_scalar_type(v->type.dtype)) {
    return refuse(p, v, "this cast rounds it");
  }
  return kr_is_complex(v->type.dtype) ? KR_OK : take_part(p, v);
}

static kr_status judge(const proof *p, const kr_vertex *v, int x, kr_dependence *out) {
  switch (v->kind) {
    case KR_VERTEX_LITERAL:
      *out = kr_literal_number(&v->type).re == 0 && kr_literal_number(&v->type).im == 0
                 ? KR_WRITTEN_ZERO
                 : KR_CONSTANT;
      return KR_OK;
    case KR_VERTEX_OPERAND:
      *out = v->index == x ? KR_LINEAR : KR_CONSTANT;
      return KR_OK;
    case KR_VERTEX_RESULT:
      return judge_reduction(p, v, out);
    default:
      return judge_operation(p, v, out);
  }
}

/* The last conjugation of something that varies. */
static const kr_vertex *find_conjugation(const proof *p, int vertex) {
  const kr_vertex *v = kr_vertex_at(p->tree, vertex);
  while (
      !(v->kind == KR_VERTEX_FUNCTION && v->index == KR_OP_conjugate && kr_varies(p->of[vertex]))) {
    v = kr_vertex_at(p->tree, --vertex);
  }
  return v;
}

kr_status kr_prove_linearity(const kr_tree *tree, int root, int x, kr_dependence *out) {
  const proof p = {tree, kr_is_complex(tree->operands[x].dtype), out};
  bool uses_x = false;
  for (int vertex = 0; vertex <= root; vertex++) {
    KR_TRY(judge(&p, kr_vertex_at(tree, vertex), x, &out[vertex]));
    uses_x |= kr_varies(out[vertex]);
  }
  if (out[root] == KR_ANTILINEAR) {
    return refuse(&p, find_conjugation(&p, root), "this conjugates it");
  }
  KR_REQUIRE(out[root] != KR_CONSTANT && uses_x, "the expression does not use x");
  return KR_OK;
}
