#include "linalg/expression/long_lines.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"

/* The axes from `first` on become axis `first`, whose index is `place`. */
typedef struct joining {
  const kr_linear_terms *a;
  int first;
  kr_affine place;
  kr_linear_terms *out;
  int *owners;     /* for each term of `a`, the one of `out` that it is a part of */
  bool *is_padded; /* for each of `out` */
} joining;

static int64_t extent_of(const kr_box *box, int axis) {
  return box->end[axis] - box->begin[axis];
}

static kr_box joined_box(const joining *j, const kr_box *box) {
  kr_box out = *box;
  out.begin[j->first] = kr_affine_at(&j->place, j->a->ndim, box->begin);
  out.end[j->first] = out.begin[j->first] + 1;
  for (int axis = j->first; axis < j->a->ndim; axis++) {
    out.end[j->first] += (extent_of(box, axis) - 1) * j->place.strides[axis];
  }
  return out;
}

/* Returns false if within the box it is no affine function of the joined index. */
static bool join_affine(const joining *j, const kr_box *box, kr_affine *at) {
  const int ndim = j->a->ndim;
  int64_t step = 1;
  for (int axis = j->first; axis < ndim; axis++) {
    step = extent_of(box, axis) > 1 ? at->strides[axis] / j->place.strides[axis] : step;
  }
  bool is_affine = true;
  for (int axis = j->first; axis < ndim; axis++) {
    const int64_t gap = at->strides[axis] - step * j->place.strides[axis];
    is_affine &= gap == 0 || extent_of(box, axis) == 1;
    at->offset += gap * box->begin[axis];
  }
  at->strides[j->first] = step;
  return is_affine;
}

static bool can_share(const joining *j, const kr_linear_term *a, const kr_linear_term *b) {
  bool can = a->source.offset == b->source.offset &&
             a->source.strides[j->first] == b->source.strides[j->first];
  for (int axis = 0; axis < j->first; axis++) {
    can &= a->source.strides[axis] == b->source.strides[axis] &&
           a->box.begin[axis] == b->box.begin[axis] && a->box.end[axis] == b->box.end[axis];
  }
  return can;
}

static bool join_term(const joining *j, int k) {
  const kr_linear_term *given = &j->a->terms[k];
  kr_linear_term term = *given;
  term.box = joined_box(j, &given->box);
  if (!join_affine(j, &given->box, &term.source)) {
    return false;
  }
  int64_t rows = 1;
  for (int axis = j->first; axis < j->a->ndim; axis++) {
    rows *= extent_of(&given->box, axis);
  }
  bool is_padded = rows < extent_of(&term.box, j->first);
  for (int f = 0; f < term.factor_count; f++) {
    is_padded |= !join_affine(j, &given->box, &term.factors[f].at);
  }

  int owner = is_padded ? 0 : j->out->count;
  while (owner < j->out->count &&
         !(j->is_padded[owner] && can_share(j, &j->out->terms[owner], &term))) {
    owner++;
  }
  if (owner == j->out->count) {
    j->out->terms[j->out->count++] = term;
  }
  kr_box *hull = &j->out->terms[owner].box;
  hull->begin[j->first] = kr_min(hull->begin[j->first], term.box.begin[j->first]);
  hull->end[j->first] = kr_max(hull->end[j->first], term.box.end[j->first]);
  j->owners[k] = owner;
  j->is_padded[owner] = is_padded;
  return true;
}

/* Finds the new terms, but for their coefficients. */
static bool join(joining *j, int first) {
  j->first = first;
  j->place = (kr_affine){0};
  int64_t length = 1;
  for (int axis = j->a->ndim - 1; axis >= first; length *= j->a->shape[axis--]) {
    j->place.strides[axis] = length;
  }
  *j->out = (kr_linear_terms){first + 1, .terms = j->out->terms};
  for (int axis = 0; axis <= first; axis++) {
    j->out->shape[axis] = axis < first ? j->a->shape[axis] : length;
  }
  bool can = true;
  for (int k = 0; can && k < j->a->count; k++) {
    can = join_term(j, k);
  }
  return can;
}

/* In elements of one term. */
static double cost_of(const kr_linear_terms *a) {
  const double of_a_line = 30;
  double cost = 0;
  for (const kr_linear_term *term = a->terms; term < a->terms + a->count; term++) {
    double own = of_a_line + (double)extent_of(&term->box, a->ndim - 1);
    for (int axis = 0; axis + 1 < a->ndim; axis++) {
      own *= (double)extent_of(&term->box, axis);
    }
    cost += own;
  }
  return cost;
}

static bool varies_along(const joining *j, int owner, int axis) {
  bool varies = false;
  for (int k = 0; k < j->a->count; k++) {
    for (int f = 0; j->owners[k] == owner && f < j->a->terms[k].factor_count; f++) {
      varies |= j->a->terms[k].factors[f].at.strides[axis] != 0;
    }
  }
  return varies;
}

/* The coefficient is stored only along the axes on which it varies. */
static kr_status pad(kr_coefficients *all, const joining *j, int owner) {
  kr_linear_term *term = &j->out->terms[owner];
  kr_affine at = {0};
  int64_t size = 1;
  for (int axis = j->first; axis >= 0; axis--) {
    at.strides[axis] = axis == j->first || varies_along(j, owner, axis) ? size : 0;
    at.offset -= at.strides[axis] * term->box.begin[axis];
    size *= at.strides[axis] > 0 ? extent_of(&term->box, axis) : 1;
  }
  kr_factor sum;
  KR_TRY(kr_add_factor(all, 1, &(kr_box){.end = {size}}, &sum));
  KR_TRY(kr_clear(&kr_coefficient_of(all, &sum)->array));
  sum.at = at;
  *term = (kr_linear_term){term->box, {1, 0}, term->source, 1, {sum}};

  for (int axis = j->first; axis < j->a->ndim; axis++) {
    sum.at.strides[axis] = j->place.strides[axis];
  }
  for (int k = 0; k < j->a->count; k++) {
    kr_linear_term part = j->a->terms[k];
    for (int axis = 0; axis < j->first; axis++) {
      part.box.end[axis] = at.strides[axis] > 0 ? part.box.end[axis] : part.box.begin[axis] + 1;
    }
    KR_TRY(j->owners[k] == owner ? kr_add_to_factor(all, j->a->ndim, &part, &sum) : KR_OK);
  }
  return KR_OK;
}

/* Each further axis must gain much, since the new coefficients take memory and its bandwidth. */
static kr_status lengthen(kr_coefficients *all, double cost, joining *j) {
  const double least_gain = 1.25;
  int best = KR_NONE;
  for (int first = j->a->ndim - 2; first >= 0 && join(j, first); first--) {
    if (least_gain * cost_of(j->out) < cost) {
      cost = cost_of(j->out);
      best = first;
    }
  }
  if (best == KR_NONE || !join(j, best)) {
    j->out->count = 0;
  }
  for (int k = 0; k < j->out->count; k++) {
    KR_TRY(j->is_padded[k] ? pad(all, j, k) : KR_OK);
  }
  return KR_OK;
}

/* A term that does not step through x along a short last axis, as where fields are coupled, could
   not be joined. It becomes one for each index. */
static kr_status split_terms(const kr_linear_terms *a, kr_list *out) {
  const int64_t most_fields = 16;
  const int last = a->ndim - 1;
  for (const kr_linear_term *term = a->terms; term < a->terms + a->count; term++) {
    const bool is_split = a->shape[last] <= most_fields && term->source.strides[last] != 1;
    kr_linear_term part = *term;
    for (; part.box.begin[last] < term->box.end[last]; part.box.begin[last] = part.box.end[last]) {
      part.box.end[last] = is_split ? part.box.begin[last] + 1 : term->box.end[last];
      KR_TRY(kr_list_append(out, &part, 1, sizeof part));
    }
  }
  return KR_OK;
}

kr_status kr_lengthen_lines(kr_coefficients *all, const kr_linear_terms *a, kr_linear_terms *out) {
  kr_list list = {0};
  kr_status status = split_terms(a, &list);
  kr_linear_terms parts = *a;
  parts.terms = list.items;
  parts.count = (int)list.count;
  joining j = {&parts, .out = out};
  status = status ? status : kr_host_allocate(list.count, sizeof *out->terms, (void **)&out->terms);
  status = status ? status : kr_host_allocate(list.count, sizeof *j.owners, (void **)&j.owners);
  status = status ? status : kr_host_allocate(list.count, sizeof(bool), (void **)&j.is_padded);
  status = status ? status : lengthen(all, cost_of(a), &j);
  free(j.owners);
  free(j.is_padded);
  free(list.items);
  return status;
}
