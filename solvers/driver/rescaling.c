/* | A is                    | and                        | K is                                   |
   |-------------------------|----------------------------|----------------------------------------|
   | symmetric, stored       | Jacobi may be used         | A, since Jacobi does the same          |
   | symmetric               | fixed rows stand out       | A with those rows and columns scaled   |
   | symmetric, opaque       | its free rows differ       | equilibrated from both sides           |
   | not symmetric, entries  | some R makes it symmetric  | R A, without isolated rows' columns    |
   | not symmetric           | its rows differ            | A with rows of unit size               |
 */
#include "solvers/driver/rescaling.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/scaling/opaque_scaling.h"
#include "linalg/scaling/row_scaling.h"
#include "linalg/sparse/csr_transfer.h"

/* The spread of the row norms above which a nonsymmetric matrix is scaled by rows. That costs a
   copy of a stored matrix, or one more pass with the caller's preconditioner. */
static const double stored_spread = 16;
static const double preconditioned_spread = 1e4;

/* Without a preconditioner a method loses about as many digits as the rows' sizes span. */
bool kr_is_badly_scaled(const kr_row_norms *rows) {
  return kr_spread(kr_all_rows(&rows->statistics)) > 1 / sqrt(kr_epsilon(rows->sizes.dtype));
}

static bool fixed_rows_stand_out(const kr_row_statistics *s, double factor) {
  return kr_has_fixed_rows(s) &&
         (s->fixed.high > factor * s->free.high || factor * s->fixed.low < s->free.low);
}

static void release_scales(kr_rescaling *self) {
  kr_context *context = self->rows.context;
  kr_operator_destroy(self->m);
  kr_release(context, self->scales.right != self->scales.left ? self->scales.right : NULL);
  kr_release(context, self->scales.left);
  kr_release(context, self->inverse_left);
  free(self->row_sizes);
  self->row_sizes = NULL;
  self->m = NULL;
  self->inverse_left = NULL;
  self->scales = (kr_diagonal_scales){0};
}

static void discard_k(kr_rescaling *self) {
  release_scales(self);
  kr_operator_destroy(self->k);
  self->k = NULL;
  self->signature = 0;
}

void kr_rescaling_release(kr_rescaling *rescaling) {
  discard_k(rescaling);
  kr_row_norms_release(&rescaling->rows);
  *rescaling = (kr_rescaling){0};
}

/* R or C; null if it is the identity on all ranks. */
static kr_status upload_scales(const kr_row_scaling *s, kr_dtype dtype, bool is_left, void **out) {
  KR_SCOPED_ARENA(scratch, s->arena->budget);
  kr_context *context = s->entries.op->context;
  const int reals = kr_reals_per_entry(dtype);
  const int64_t count = (int64_t)s->entries.own * reals;
  double *each = NULL;
  bool is_needed = false;
  KR_TRY(KR_ARENA_ALLOC(&scratch, each, count));
  for (int64_t k = 0; k < count; k++) {
    each[k] = is_left ? s->rows[k / reals].left : s->rows[k / reals].right;
    is_needed |= each[k] != 1;
  }
  KR_TRY(kr_allreduce_or(context, &is_needed));
  return is_needed ? kr_upload_reals(&scratch, context, dtype, each, count, out) : KR_OK;
}

static kr_status keep_row_sizes(const kr_row_scaling *s, double **out) {
  KR_TRY(kr_host_allocate(s->entries.own, sizeof **out, (void **)out));
  for (int32_t row = 0; row < s->entries.own; row++) {
    (*out)[row] = 1 / s->rows[row].left;
  }
  return KR_OK;
}

static kr_status judge_regularity(kr_rescaling *self) {
  kr_row_norms of_k = {.has_scaled_penalties = self->scales.right != NULL};
  const kr_matvec k = kr_matvec_of(self->k, self->k->info.dtype);
  const kr_status status = kr_row_norms_refresh(&k, 0, &of_k);
  self->is_regular = of_k.statistics.is_regular;
  kr_row_norms_release(&of_k);
  return status;
}

static kr_status rescale_entries(kr_operator *a, kr_symmetry symmetry, kr_rescaling *self) {
  const kr_rescaling_request *request = &self->request;
  kr_budget budget = {.context = a->context};
  KR_SCOPED_ARENA(arena, &budget);
  kr_row_scaling s;
  KR_TRY(kr_row_scaling_start(&arena, a, request->shift, &s));
  s.symmetry = symmetry;
  KR_TRY(symmetry == KR_GENERAL ? kr_find_symmetric_scaling(&s) : KR_OK);
  if (s.symmetry != KR_GENERAL) {
    KR_TRY(kr_scale_fixed_rows(&s));
  } else if (request->needs_symmetry ||
             kr_spread(kr_all_rows(&self->rows.statistics)) <= stored_spread) {
    discard_k(self);
    return KR_OK;
  } else {
    kr_scale_rows_to_unit_size(&s);
  }

  release_scales(self);
  KR_TRY(upload_scales(&s, request->dtype, true, &self->scales.left));
  KR_TRY(upload_scales(&s, request->dtype, false, &self->scales.right));
  KR_TRY(s.symmetry == KR_GENERAL ? keep_row_sizes(&s, &self->row_sizes) : KR_OK);
  KR_TRY(kr_store_scaled_matrix(&s, &self->signature, &self->k));
  return judge_regularity(self);
}

static kr_status rescale_opaque(kr_operator *a, kr_opaque_scaling kind, kr_rescaling *self) {
  const kr_rescaling_request *request = &self->request;
  const bool is_two_sided = kind == KR_SCALE_FIXED_BOTH_SIDES || kind == KR_SCALE_ALL_BOTH_SIDES;
  discard_k(self);
  KR_TRY(kr_find_opaque_scales(a, &self->rows, kind, request->dtype, &self->scales.left));
  self->scales.right = is_two_sided ? self->scales.left : NULL;
  self->is_equilibrated = kind == KR_SCALE_ALL_BOTH_SIDES;
  return kr_scaled_operator(a, request->dtype, request->shift, self->scales, &self->k);
}

static bool is_stored(const kr_operator *a, const kr_rescaling *self) {
  return a->has_entries && self->rows.probes == 0;
}

static kr_status rescale_symmetric(kr_operator *a, kr_symmetry symmetry, kr_rescaling *self) {
  const kr_rescaling_request *request = &self->request;
  const kr_row_statistics *s = &self->rows.statistics;
  const double far = 1 / sqrt(kr_epsilon(request->dtype));
  const bool is_left_to_preconditioner =
      request->has_preconditioner || (request->may_precondition && is_stored(a, self));
  const bool is_uneven =
      s->free.high > 0 ? kr_spread(s->free) > kr_uneven_spread : kr_spread(s->fixed) > far;
  if (!is_left_to_preconditioner && request->may_precondition && is_uneven && !a->has_entries) {
    return rescale_opaque(a, KR_SCALE_ALL_BOTH_SIDES, self);
  }
  if (!is_left_to_preconditioner &&
      fixed_rows_stand_out(s,
                           request->may_precondition || s->is_regular ? kr_uneven_spread : far)) {
    const bool keeps_symmetry = symmetry == KR_SYMMETRIC || cimag(request->shift) == 0;
    return a->has_entries && keeps_symmetry ? rescale_entries(a, symmetry, self)
                                            : rescale_opaque(a, KR_SCALE_FIXED_BOTH_SIDES, self);
  }
  discard_k(self);
  return KR_OK;
}

static kr_status rescale_general(kr_operator *a, kr_rescaling *self) {
  const kr_rescaling_request *request = &self->request;
  const kr_row_statistics *s = &self->rows.statistics;
  const double spread = kr_spread(kr_all_rows(s));
  if (a->has_entries && !request->has_preconditioner &&
      (is_stored(a, self)
           ? kr_has_fixed_rows(s) || spread > kr_unit_spread
           : fixed_rows_stand_out(s, kr_uneven_spread) || kr_spread(s->free) > kr_uneven_spread)) {
    return rescale_entries(a, KR_GENERAL, self);
  }
  const double most = request->has_preconditioner ? preconditioned_spread : kr_uneven_spread;
  const bool is_uneven = kr_spread(s->free.high > 0 ? s->free : s->fixed) > most;
  if (!request->needs_symmetry && (is_uneven || fixed_rows_stand_out(s, most))) {
    return rescale_opaque(a, is_uneven ? KR_SCALE_ALL_ROWS : KR_SCALE_FIXED_ROWS, self);
  }
  discard_k(self);
  return KR_OK;
}

static kr_status choose(kr_operator *a, kr_rescaling *self) {
  const kr_row_statistics *s = &self->rows.statistics;
  self->is_regular = s->is_regular;
  self->is_equilibrated = false;
  self->relaxes = (self->request.may_precondition || self->request.has_preconditioner) &&
                  fixed_rows_stand_out(s, stored_spread);
  if (self->request.keeps_a || s->has_nan) {
    discard_k(self);
    return KR_OK;
  }
  kr_symmetry symmetry = KR_GENERAL;
  KR_TRY(kr_find_global_symmetry(a->context, a, &symmetry));
  if (cimag(self->request.shift) != 0 && !kr_is_complex(a->info.dtype) && symmetry != KR_GENERAL) {
    symmetry = KR_SYMMETRIC;
  }
  KR_TRY(symmetry == KR_GENERAL ? rescale_general(a, self) : rescale_symmetric(a, symmetry, self));
  self->relaxes |= self->k && kr_has_fixed_rows(s);
  return KR_OK;
}

static bool is_same_request(const kr_rescaling_request *a, const kr_rescaling_request *b) {
  return a->version == b->version && a->shift == b->shift && a->dtype == b->dtype &&
         a->keeps_a == b->keeps_a && a->may_precondition == b->may_precondition &&
         a->needs_symmetry == b->needs_symmetry && a->has_preconditioner == b->has_preconditioner;
}

kr_status kr_rescaling_refresh(kr_operator *a, const kr_rescaling_request *request,
                               kr_rescaling *rescaling) {
  bool is_current = is_same_request(request, &rescaling->request) && rescaling->rows.version != 0;
  KR_TRY(kr_allreduce_and(a->context, &is_current));
  if (is_current) {
    return KR_OK;
  }
  const kr_matvec matvec = kr_matvec_of(a, a->info.dtype);
  rescaling->request = *request;
  rescaling->rows.wants_concentration = request->chooses_preconditioner && a->is_square;
  kr_status status = kr_row_norms_refresh(&matvec, request->shift, &rescaling->rows);
  status = kr_sync_status(a->context, status ? status : choose(a, rescaling));
  if (status != KR_OK) {
    kr_rescaling_release(rescaling);
  }
  return status;
}

kr_status kr_rescale_preconditioner(kr_rescaling *self, kr_operator *m, kr_operator **out) {
  *out = m;
  if (!self->k) {
    return KR_OK;
  }
  const kr_dtype dtype = self->request.dtype;
  KR_TRY(self->inverse_left
             ? KR_OK
             : kr_invert_scales(self->k->context, (kr_space){dtype, self->k->info.rows},
                                self->scales.left, &self->inverse_left));
  if (!self->m || kr_unscaled_operator(self->m) != m) {
    const kr_diagonal_scales scales = {.right = self->inverse_left};
    kr_operator_destroy(self->m);
    self->m = NULL;
    KR_TRY(kr_operator_finish(kr_scaled_operator(m, dtype, 0, scales, &self->m), &self->m));
  }
  *out = self->m;
  return KR_OK;
}
