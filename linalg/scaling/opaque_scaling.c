#include "linalg/scaling/opaque_scaling.h"

#include "kernels/runtime/memory.h"
#include "linalg/scaling/scaled_operator.h"

/* Early sweeps need only orders of magnitude, but the last sweep's noise stays in the scales. */
enum { PROBES_IN_A_SWEEP = 4, PROBES_IN_THE_LAST = 32 };

/* Applies the task to the scales in place. */
static kr_status rescale(const kr_row_norms *rows, kr_row_task task, kr_dtype dtype, void *scales) {
  task.shift = kr_complex_of(rows->shift);
  task.dtype = dtype;
  task.in = task.out = scales;
  return kr_row_norms_apply(rows, task);
}

static kr_status sweep(kr_operator *k, int probes, void *scales, kr_row_norms *of_k) {
  const kr_matvec matvec = kr_matvec_of(k, k->info.dtype);
  const kr_row_task task = {KR_ROWS_RESCALE_ALL, .factor = 1, .is_two_sided = true};
  KR_TRY(kr_row_norms_probe(&matvec, probes, of_k));
  return rescale(of_k, task, k->info.dtype, scales);
}

/* Each sweep halves the logarithm of the spread: Ruiz, report RAL-TR-2001-034, with probes as by
   Bradley and Murray, arXiv:1110.2805. */
static kr_status equilibrate(kr_operator *a, const kr_row_norms *rows, kr_dtype dtype,
                             void *scales) {
  const double spread = fmin(kr_spread(kr_all_rows(&rows->statistics)), DBL_MAX);
  const int sweeps = (int)ceil(log2(log2(spread)));
  kr_operator *k = NULL;
  kr_row_norms of_k = {0};
  kr_status status =
      kr_scaled_operator(a, dtype, rows->shift, (kr_diagonal_scales){scales, scales}, &k);
  status = kr_sync_status(a->context, status);
  for (int done = 0; status == KR_OK && done <= sweeps; done++) {
    status = sweep(k, done < sweeps ? PROBES_IN_A_SWEEP : PROBES_IN_THE_LAST, scales, &of_k);
  }
  kr_row_norms_release(&of_k);
  kr_operator_destroy(k);
  return status;
}

kr_status kr_find_opaque_scales(kr_operator *a, const kr_row_norms *rows, kr_opaque_scaling kind,
                                kr_dtype dtype, void **out) {
  /* With noisy probes, the free rows' largest norm is a better estimate than their smallest. */
  const double typical = rows->statistics.free.high / 3;
  const bool is_of_all = kind == KR_SCALE_ALL_ROWS || kind == KR_SCALE_ALL_BOTH_SIDES;
  const kr_row_task task = {is_of_all ? KR_ROWS_RESCALE_ALL : KR_ROWS_RESCALE_FIXED,
                            .factor = is_of_all ? 1 : typical,
                            .is_two_sided = kind >= KR_SCALE_FIXED_BOTH_SIDES};
  const kr_space space = {dtype, a->info.rows};
  KR_TRY(kr_allocate(a->context, kr_space_bytes(space), 1, out));
  KR_TRY(kr_vector_fill(a->context, space, 1, *out));
  KR_TRY(rescale(rows, task, dtype, *out));
  return kind == KR_SCALE_ALL_BOTH_SIDES ? equilibrate(a, rows, dtype, *out) : KR_OK;
}

/* Treats the scales as the row norms of a diagonal matrix, and divides 1 by each. */
kr_status kr_invert_scales(kr_context *context, kr_space space, const void *scales, void **out) {
  const kr_space reals = kr_real_view(space);
  const kr_row_norms diagonal = {
      .context = context, .sizes = {reals.dtype, reals.length, .off_diagonal = (void *)scales}};
  KR_TRY(kr_allocate(context, kr_space_bytes(space), 1, out));
  return kr_row_norms_apply(&diagonal, (kr_row_task){KR_ROWS_DIVIDE, .factor = 1, .out = *out});
}
