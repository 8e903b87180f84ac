#include "linalg/expression/term_matrix.h"

#include <stdlib.h>

#include "linalg/expression/like_terms.h"
#include "linalg/expression/long_lines.h"
#include "linalg/expression/term_function.h"
#include "linalg/routines/assign.h"

static bool is_local(const kr_linear_form *form) {
  const kr_linear_stage *top = &form->stages[KR_TOP_STAGE];
  bool holds = form->coefficients.dtype == form->x.dtype &&
               kr_max(kr_element_count(&form->x), top->size) <= KR_MAX_INDEX;
  for (int64_t k = 0; k < top->terms.count; k++) {
    holds &= kr_terms_of(top)[k].reads == KR_NONE;
  }
  return holds;
}

/* The source's function is number 0, and the factors' follow. */
static kr_affine *affine_of(kr_linear_term *term, int k) {
  return k == 0 ? &term->source : &term->factors[k - 1].at;
}

static void swap(int64_t *values, int a, int b) {
  const int64_t first = values[a];
  values[a] = values[b];
  values[b] = first;
}

static void swap_axes(kr_linear_terms *all, int a, int b) {
  swap(all->shape, a, b);
  for (kr_linear_term *term = all->terms; term < all->terms + all->count; term++) {
    swap(term->box.begin, a, b);
    swap(term->box.end, a, b);
    for (int k = 0; k <= term->factor_count; k++) {
      swap(affine_of(term, k)->strides, a, b);
    }
  }
}

static bool can_merge(const kr_linear_terms *all, int outer) {
  const int inner = outer + 1;
  const int64_t n = all->shape[inner];
  bool can = true;
  for (kr_linear_term *term = all->terms; term < all->terms + all->count; term++) {
    can &= term->box.begin[inner] == 0 && term->box.end[inner] == n;
    for (int k = 0; k <= term->factor_count; k++) {
      can &= affine_of(term, k)->strides[outer] == n * affine_of(term, k)->strides[inner];
    }
  }
  return can;
}

/* Lines grow longer, and so cheaper, where two axes can be walked as one. */
static void merge_axes(kr_linear_terms *all) {
  for (int outer = all->ndim - 2; outer >= 0; outer--) {
    const int64_t n = all->shape[outer + 1];
    const bool has_both = n > 1 && all->shape[outer] > 1;
    if (has_both && !can_merge(all, outer)) {
      continue;
    }
    for (kr_linear_term *term = all->terms; has_both && term < all->terms + all->count; term++) {
      term->box.begin[outer + 1] = term->box.begin[outer] * n;
      term->box.end[outer + 1] = term->box.end[outer] * n;
    }
    all->shape[outer + 1] *= has_both ? all->shape[outer] : 1;
    for (int axis = outer + (n == 1); axis + 1 < all->ndim; axis++) {
      swap_axes(all, axis, axis + 1);
    }
    all->ndim--;
  }
}

/* Gives the terms the shape of their result, with its fastest axis last. */
static void arrange(const kr_array *result, kr_order order, kr_linear_terms *all) {
  all->ndim = result->ndim;
  memcpy(all->shape, result->shape, sizeof all->shape);
  for (int axis = 0; order == KR_FORTRAN_ORDER && axis < all->ndim / 2; axis++) {
    swap_axes(all, axis, all->ndim - 1 - axis);
  }
  if (all->ndim == 0 || all->count == 0) {
    all->ndim = 1;
    all->shape[0] = kr_element_count(result);
    for (int k = 0; k < all->count; k++) {
      all->terms[k].box = (kr_box){.end = {1}};
    }
  }
  merge_axes(all);
}

/* The host's back end writes rows, with the context's threads if that is a CPU's. */
static kr_status write_rows(kr_context *context, const kr_matrix *a, const kr_csr *out) {
  context = kr_context_resolve(context);
  return KR_BACKEND(context->backend->host_memory ? context : kr_context_resolve(NULL),
                    sparse.write_rows, a, out);
}

/* Sets each row's length. It reads no coefficient. */
static kr_status count_rows(kr_arena *arena, const kr_term_matrix *a, int32_t *lengths) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_term_matrix pattern = *a;
  pattern.matrix.terms = &pattern.terms;
  KR_TRY(KR_ARENA_ALLOC(&scratch, pattern.terms.terms, a->terms.count));
  for (int k = 0; k < a->terms.count; k++) {
    pattern.terms.terms[k] = a->terms.terms[k];
    pattern.terms.terms[k].factor_count = 0;
  }
  return write_rows(arena->budget->context, &pattern.matrix, &(kr_csr){.row_ptr = lengths});
}

static kr_status count_entries(kr_context *context, kr_term_matrix *a) {
  kr_budget unlimited = {.context = context};
  KR_SCOPED_ARENA(scratch, &unlimited);
  int32_t *lengths = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, lengths, a->matrix.rows));
  KR_TRY(count_rows(&scratch, a, lengths));
  int64_t entries = 0;
  int32_t longest = 0;
  for (int64_t row = 0; row < a->matrix.rows; row++) {
    entries += lengths[row];
    longest = lengths[row] > longest ? lengths[row] : longest;
  }
  a->matrix.nonzeros = entries;
  a->matrix.longest_row = longest;
  return KR_OK;
}

/* The axis of x along which a step of so many elements is one index; or KR_NONE. */
static int axis_with_stride(const kr_array *x, int64_t elements) {
  for (int axis = 0; axis < x->ndim; axis++) {
    if (x->shape[axis] > 1 && x->strides[axis] == llabs(elements) * kr_dtype_size(x->dtype)) {
      return axis;
    }
  }
  return KR_NONE;
}

/* Finds the box of x that a term reads, and its own indices as functions of those of x. */
static bool invert_indices(const kr_linear_form *form, const kr_linear_term *term, kr_box *box,
                           kr_indices *indices) {
  const kr_array *x = &form->x;
  const int64_t first = kr_affine_at(&term->source, form->y.ndim, term->box.begin);
  for (int axis = 0; axis < x->ndim; axis++) {
    box->begin[axis] = first * kr_dtype_size(x->dtype) / x->strides[axis] % x->shape[axis];
    box->end[axis] = box->begin[axis] + 1;
  }
  for (int own = 0; own < form->y.ndim; own++) {
    const int64_t steps = term->box.end[own] - term->box.begin[own] - 1;
    const int64_t sign = term->source.strides[own] < 0 ? -1 : 1;
    const int axis = axis_with_stride(x, term->source.strides[own]);
    indices->of[own] = kr_fixed_index(term->box.begin[own]);
    if (steps == 0) {
      continue;
    }
    if (axis == KR_NONE) {
      return false;
    }
    indices->of[own] = (kr_index){axis, term->box.begin[own] - sign * box->begin[axis], sign};
    *(sign > 0 ? &box->end[axis] : &box->begin[axis]) += sign * steps;
  }
  return true;
}

static bool invert(const kr_linear_form *form, const kr_linear_term *term, kr_linear_term *out) {
  kr_indices indices;
  *out = *term;
  out->source = form->stages[KR_TOP_STAGE].result;
  out->scale.im = -term->scale.im;
  if (!invert_indices(form, term, &out->box, &indices)) {
    return false;
  }
  for (int k = 0; k <= out->factor_count; k++) {
    kr_affine *at = affine_of(out, k);
    const int64_t offset = at->offset;
    *at = kr_address_of(form->y.ndim, at->strides, &indices);
    at->offset += offset;
  }
  for (int f = 0; f < out->factor_count; f++) {
    out->factors[f].is_conjugate = !term->factors[f].is_conjugate;
  }
  return true;
}

static kr_status allocate(int count, kr_linear_terms *out) {
  out->count = count;
  return kr_host_allocate(count, sizeof *out->terms, (void **)&out->terms);
}

static kr_status make_applicable(kr_context *context, kr_term_matrix *a) {
  const bool needs_function = kr_context_resolve(context)->backend->compiles_rows;
  KR_TRY(needs_function ? kr_write_term_function(&a->matrix, &a->function) : KR_OK);
  a->matrix.function = a->function.text ? &a->function : NULL;
  a->is_applicable = !needs_function || a->matrix.function;
  return KR_OK;
}

static kr_status make_adjoint(const kr_linear_form *form, const kr_linear_terms *own,
                              kr_term_matrix *out) {
  KR_TRY(allocate(own->count, &out->terms));
  for (int k = 0; k < own->count; k++) {
    if (!invert(form, &own->terms[k], &out->terms.terms[k])) {
      kr_term_matrix_end(out);
      return KR_OK;
    }
  }
  arrange(&form->x, form->coefficients.order, &out->terms);
  const int64_t rows = kr_element_count(&form->x);
  out->matrix = (kr_matrix){form->x.dtype, rows, kr_element_count(&form->y), rows * own->count,
                            .terms = &out->terms};
  return make_applicable(form->coefficients.context, out);
}

kr_status kr_term_matrices_of(kr_linear_form *form, kr_term_matrix *own, kr_term_matrix *adjoint) {
  const kr_linear_stage *top = &form->stages[KR_TOP_STAGE];
  if (!is_local(form)) {
    return KR_OK;
  }
  KR_TRY(allocate((int)top->terms.count, &own->terms));
  own->terms.ndim = form->y.ndim;
  for (int k = 0; k < own->terms.count; k++) {
    own->terms.terms[k] = kr_terms_of(top)[k].term;
  }
  KR_TRY(kr_collect_like_terms(&form->coefficients, &own->terms));
  KR_TRY(make_adjoint(form, &own->terms, adjoint));
  arrange(&form->y, form->coefficients.order, &own->terms);
  own->matrix =
      (kr_matrix){form->x.dtype, top->size, kr_element_count(&form->x), .terms = &own->terms};
  KR_TRY(make_applicable(form->coefficients.context, own));
  if (own->is_applicable && !own->matrix.function) {
    KR_TRY(kr_lengthen_lines(&form->coefficients, &own->terms, &own->padded));
    own->terms.padded = own->padded.count > 0 ? &own->padded : NULL;
  }
  return count_entries(form->coefficients.context, own);
}

void kr_term_matrix_end(kr_term_matrix *a) {
  free(a->terms.terms);
  free(a->padded.terms);
  free(a->function.text);
  *a = (kr_term_matrix){0};
}

/* Points the factors at copies of the coefficients that are on the host and of the matrix's dtype.
 */
static kr_status fetch_factors(const kr_coefficients *all, kr_arena *arena, kr_term_matrix *a) {
  const kr_coefficient *known = all->known.items;
  void **copies = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, copies, all->known.count));
  for (kr_linear_term *term = a->terms.terms; term < a->terms.terms + a->terms.count; term++) {
    for (kr_factor *f = term->factors; f < term->factors + term->factor_count; f++) {
      const kr_coefficient *c = kr_coefficient_of(all, f);
      void **copy = &copies[c - known];
      if (!*copy) {
        const int64_t count = kr_element_count(&c->array);
        KR_TRY(kr_arena_resize(arena, count, (size_t)kr_dtype_size(a->matrix.dtype), copy));
        const kr_array from = kr_array_vector(all->context, c->array.data, all->dtype, count);
        const kr_array to = kr_array_vector(NULL, *copy, a->matrix.dtype, count);
        KR_TRY(kr_assign(&from, &to));
      }
      f->data = *copy;
    }
  }
  return KR_OK;
}

kr_status kr_term_matrix_entries(const kr_linear_form *form, const kr_term_matrix *a,
                                 kr_arena *arena, int reals, kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_term_matrix wide = *a;
  wide.matrix.terms = &wide.terms;
  wide.matrix.dtype = reals == 1 ? KR_F64 : KR_C128;
  if (wide.matrix.dtype != a->matrix.dtype ||
      !kr_context_resolve(form->coefficients.context)->backend->host_memory) {
    KR_TRY(KR_ARENA_ALLOC(&scratch, wide.terms.terms, a->terms.count));
    memcpy(wide.terms.terms, a->terms.terms, (size_t)a->terms.count * sizeof *a->terms.terms);
    KR_TRY(fetch_factors(&form->coefficients, &scratch, &wide));
  }

  KR_TRY(kr_csr_create(arena, a->matrix.rows, a->matrix.cols, reals, a->matrix.nonzeros, out));
  KR_TRY(count_rows(arena, a, out->row_ptr + 1));
  for (int32_t row = 0; row < out->rows; row++) {
    out->row_ptr[row + 1] += out->row_ptr[row];
  }
  return write_rows(arena->budget->context, &wide.matrix,
                    &(kr_csr){out->row_ptr, out->col_idx, out->values});
}
