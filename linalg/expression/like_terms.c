#include "linalg/expression/like_terms.h"

static bool is_within(const kr_box *inner, const kr_box *outer, int ndim) {
  bool holds = true;
  for (int axis = 0; axis < ndim; axis++) {
    holds &= inner->begin[axis] >= outer->begin[axis] && inner->end[axis] <= outer->end[axis];
  }
  return holds;
}

static bool agree_on(const kr_affine *a, const kr_affine *b, const kr_box *box, int ndim) {
  bool holds = kr_affine_at(a, ndim, box->begin) == kr_affine_at(b, ndim, box->begin);
  for (int axis = 0; axis < ndim; axis++) {
    holds &= a->strides[axis] == b->strides[axis] || box->end[axis] == box->begin[axis] + 1;
  }
  return holds;
}

/* Whether `leader` reads the same elements as `term` does, and perhaps more. */
static bool is_like(const kr_linear_term *term, const kr_linear_term *leader, int ndim) {
  return is_within(&term->box, &leader->box, ndim) &&
         agree_on(&term->source, &leader->source, &term->box, ndim);
}

static bool is_multiple(const kr_linear_term *a, const kr_linear_term *b, int ndim) {
  bool holds = a->factor_count == b->factor_count && is_like(a, b, ndim) && is_like(b, a, ndim);
  for (int f = 0; holds && f < a->factor_count; f++) {
    const kr_factor *own = &a->factors[f];
    const kr_factor *other = &b->factors[f];
    holds = own->data == other->data && own->is_conjugate == other->is_conjugate &&
            agree_on(&own->at, &other->at, &a->box, ndim);
  }
  return holds;
}

static void add_multiples(kr_linear_terms *all) {
  kr_linear_term *end = all->terms;
  for (const kr_linear_term *term = all->terms; term < all->terms + all->count; term++) {
    kr_linear_term *first = all->terms;
    while (first < end && !is_multiple(first, term, all->ndim)) {
      first++;
    }
    if (first == end) {
      *end++ = *term;
    } else {
      first->scale =
          (kr_complex){first->scale.re + term->scale.re, first->scale.im + term->scale.im};
    }
  }
  all->count = (int)(end - all->terms);
}

/* The term with the most like it; or KR_NONE if they are too few to pay for an array. */
static int find_leader(const kr_linear_terms *all) {
  const int too_few = 3;
  int most = too_few;
  int leader = KR_NONE;
  for (int k = 0; k < all->count; k++) {
    int count = 0;
    for (const kr_linear_term *term = all->terms; term < all->terms + all->count; term++) {
      count += term->factor_count > 0 && is_like(term, &all->terms[k], all->ndim);
    }
    leader = count > most ? k : leader;
    most = count > most ? count : most;
  }
  return leader;
}

kr_status kr_collect_like_terms(kr_coefficients *all, kr_linear_terms *terms) {
  add_multiples(terms);
  const int index = find_leader(terms);
  if (index == KR_NONE) {
    return KR_OK;
  }
  kr_linear_term sum = {
      terms->terms[index].box, {1, 0}, terms->terms[index].source, .factor_count = 1};
  KR_TRY(kr_add_factor(all, terms->ndim, &sum.box, sum.factors));
  KR_TRY(kr_clear(&kr_coefficient_of(all, sum.factors)->array));

  kr_linear_term *end = terms->terms;
  for (const kr_linear_term *term = terms->terms; term < terms->terms + terms->count; term++) {
    if (is_like(term, &sum, terms->ndim)) {
      KR_TRY(kr_add_to_factor(all, terms->ndim, term, sum.factors));
    } else {
      *end++ = *term;
    }
  }
  *end++ = sum;
  terms->count = (int)(end - terms->terms);
  return KR_OK;
}
