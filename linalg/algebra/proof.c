/* Proves a composite's symmetry from its structure. Operator a "mirrors" b if a = b^H, for
   KR_HERMITIAN, or a = b^T, for KR_SYMMETRIC. Nothing is cached, since a part's values can
   change. */
#include "linalg/algebra/composite.h"

typedef struct proof {
  kr_symmetry symmetry;
  kr_status status; /* of the first kr_has_symmetry that failed */
} proof;

static bool has_symmetry(proof *p, kr_operator *op, kr_symmetry symmetry) {
  bool has_it = false;
  p->status = p->status == KR_OK ? kr_has_symmetry(op, symmetry, &has_it) : p->status;
  return has_it;
}

static bool is_adjoint_of(const kr_operator *a, const kr_operator *b) {
  return kr_is_of_kind(a, &kr_adjoint_kind) && kr_composite_of(a)->parts[0].op == b;
}

// NOLINTBEGIN(misc-no-recursion): it follows the operators, whose nesting is limited.

/* Counts the factors, with nested products flattened. */
static int64_t count_factors(const kr_operator *op) {
  if (!kr_is_of_kind(op, &kr_product_kind)) {
    return 1;
  }
  int64_t count = 0;
  for (int k = 0; k < kr_composite_of(op)->count; k++) {
    count += count_factors(kr_composite_of(op)->parts[k].op);
  }
  return count;
}

static kr_operator *factor_at(kr_operator *op, int64_t index) {
  while (kr_is_of_kind(op, &kr_product_kind)) {
    const kr_part *part = kr_composite_of(op)->parts;
    for (; index >= count_factors(part->op); part++) {
      index -= count_factors(part->op);
    }
    op = part->op;
  }
  return op;
}

static bool mirrors(proof *p, kr_operator *a, kr_operator *b);

/* Compares a's factors with b's in reverse order: first as nested, and then flattened. */
static bool products_mirror(proof *p, kr_operator *a, kr_operator *b) {
  const kr_composite *first = kr_composite_of(a);
  const kr_composite *second = kr_composite_of(b);
  bool holds = first->count == second->count;
  for (int k = 0; holds && k < first->count; k++) {
    holds = mirrors(p, first->parts[k].op, second->parts[first->count - 1 - k].op);
  }
  const int64_t count = count_factors(a);
  if (holds || count != count_factors(b)) {
    return holds;
  }
  for (int64_t k = 0; k < count; k++) {
    if (!mirrors(p, factor_at(a, k), factor_at(b, count - 1 - k))) {
      return false;
    }
  }
  return true;
}

static bool terms_mirror(proof *p, const kr_part *a, const kr_part *b) {
  return a->offset[0] == b->offset[1] && a->offset[1] == b->offset[0] &&
         a->factor == (p->symmetry == KR_HERMITIAN ? conj(b->factor) : b->factor) &&
         mirrors(p, a->op, b->op);
}

static bool is_same_term(const kr_part *a, const kr_part *b) {
  return a->op == b->op && a->factor == b->factor && a->offset[0] == b->offset[0] &&
         a->offset[1] == b->offset[1];
}

/* A sum mirrors itself if each term either mirrors itself, or occurs as often as its mirror
   image. */
static bool terms_pair_off(proof *p, const kr_composite *sum) {
  const kr_part *end = sum->parts + sum->count;
  for (const kr_part *term = sum->parts; term < end; term++) {
    if (terms_mirror(p, term, term)) {
      continue;
    }
    int excess = 0;
    for (const kr_part *other = sum->parts; other < end; other++) {
      excess += is_same_term(term, other) ? 1 : -terms_mirror(p, term, other);
    }
    if (excess != 0) {
      return false;
    }
  }
  return true;
}

static bool sums_mirror(proof *p, const kr_composite *a, const kr_composite *b) {
  bool holds = a->count == b->count;
  for (int k = 0; holds && k < a->count; k++) {
    holds = terms_mirror(p, &a->parts[k], &b->parts[k]);
  }
  return holds;
}

static bool mirrors(proof *p, kr_operator *a, kr_operator *b) {
  if (a == b) {
    return has_symmetry(p, a, p->symmetry);
  }
  if (is_adjoint_of(a, b) || is_adjoint_of(b, a)) {
    return p->symmetry == KR_HERMITIAN || !kr_is_complex(a->info.dtype);
  }
  if (a->type != b->type || a->info.rows != b->info.cols || a->info.cols != b->info.rows) {
    return false;
  }
  if (kr_is_of_kind(a, &kr_sum_kind)) {
    return sums_mirror(p, kr_composite_of(a), kr_composite_of(b));
  }
  return kr_is_of_kind(a, &kr_product_kind) ? products_mirror(p, a, b)
                                            : kr_is_of_kind(a, &kr_identity_kind);
}

// NOLINTEND(misc-no-recursion)

kr_status kr_composite_prove_symmetry(kr_operator *op, kr_symmetry symmetry, bool *out) {
  const kr_composite *self = kr_composite_of(op);
  proof p = {symmetry, KR_OK};
  if (kr_is_of_kind(op, &kr_sum_kind)) {
    *out = terms_pair_off(&p, self);
  } else if (kr_is_of_kind(op, &kr_product_kind)) {
    *out = products_mirror(&p, op, op);
  } else if (kr_is_of_kind(op, &kr_identity_kind)) {
    *out = true;
  } else {
    *out = has_symmetry(&p, self->parts[0].op,
                        kr_is_of_kind(op, &kr_embedding_kind) ? KR_HERMITIAN : symmetry);
  }
  return p.status;
}
