/* GEMM takes one axis each for rows, columns and sums. Extra row and column axes can go into its
   batch, and any of A, B and C can be copied into a layout whose axes merge. The back end estimates
   the time of each such route. */
#include "linalg/contraction/steps.h"

#include <stdlib.h>

#include "kernels/ops/gemm.h"

/* Below this time, choosing a route would take longer than the contraction. */
static const double trivial_seconds = 2e-7;

/* The two roles of each side's matrices. */
static const int roles_of[KR_SIDES][2] = {
    {KR_SUMS, KR_ROWS}, {KR_SUMS, KR_COLS}, {KR_COLS, KR_ROWS}};

typedef struct route {
  int copied; /* a bit for each side */
  kr_contraction gemm;
  kr_contraction copies[KR_SIDES]; /* to the new A and B, and from the new C */
  double seconds;
} route;

static bool copies(int copied, int side) {
  return (copied >> side & 1) != 0;
}

static int64_t shortest_stride(const kr_axes *axes, int side) {
  int64_t shortest = INT64_MAX;
  for (int k = 0; k < axes->count; k++) {
    shortest = kr_min(shortest, llabs(axes->at[k].strides[side]));
  }
  return shortest;
}

/* Sorts each role's axes by the strides of a side that is not copied, if there is one. */
static void sort_for(int copied, kr_contraction *c) {
  static const int sides_of[KR_ROLES][2] = {{KR_C, KR_A}, {KR_C, KR_A}, {KR_C, KR_B}, {KR_A, KR_B}};
  for (int role = 0; role < KR_ROLES; role++) {
    const int *sides = sides_of[role];
    kr_sort_axes(&c->axes[role], sides[copies(copied, sides[0]) && !copies(copied, sides[1])]);
  }
}

/* Gives a side a packed layout. Its fastest-varying role stays fastest, so the copy is cheap. */
static void move_side(kr_contraction *c, int side, kr_contraction *copy) {
  const int *roles = roles_of[side];
  const bool flips =
      shortest_stride(&c->axes[roles[1]], side) < shortest_stride(&c->axes[roles[0]], side);
  const int order[] = {roles[flips], roles[!flips], KR_BATCH};

  *copy = (kr_contraction){.dtype = c->dtype, .is_unary = true, .alpha = {1, 0}};
  int64_t stride = kr_dtype_size(c->dtype);
  for (int k = 0; k < 3; k++) {
    kr_axes *axes = &c->axes[order[k]];
    for (kr_axis *axis = axes->at; axis < axes->at + axes->count; axis++) {
      const int64_t old = axis->strides[side];
      kr_add_axis(copy, side == KR_C ? (kr_axis){axis->extent, {stride, 0, old}}
                                     : (kr_axis){axis->extent, {old, 0, stride}});
      axis->strides[side] = stride;
      stride *= axis->extent;
    }
  }
  kr_tidy_axes(copy);
  if (side == KR_C) {
    copy->beta = c->beta;
    c->beta = (kr_complex){0, 0};
  } else {
    copy->conjugate[KR_A] = c->conjugate[side];
    c->conjugate[side] = false;
  }
}

/* Leaves one axis in a role, and gives the others to the batch. */
static void keep_only(kr_contraction *c, int role, int kept) {
  kr_axes *batch = &c->axes[KR_BATCH];
  for (int k = c->axes[role].count - 1; k >= 0; k--) {
    if (k != kept) {
      batch->at[batch->count++] = kr_take_axis(&c->axes[role], k);
    }
  }
}

/* Tries each route that copies the sides in `copied`, and updates `*best` if one is faster. */
static void try_copying(kr_context *context, const kr_contraction *given, int copied, route *best) {
  route next = {.copied = copied};
  kr_contraction joined = *given;
  sort_for(copied, &joined);
  double copy_seconds = 0;
  for (int side = 0; side < KR_SIDES; side++) {
    if (copies(copied, side)) {
      move_side(&joined, side, &next.copies[side]);
      copy_seconds += KR_BACKEND(context, dense.estimate, &next.copies[side], KR_BY_KERNEL);
    }
  }
  for (int role = 0; role < KR_ROLES; role++) {
    kr_merge_axes(&joined.axes[role]);
  }
  const int rows = (int)kr_max(joined.axes[KR_ROWS].count, 1);
  const int cols = (int)kr_max(joined.axes[KR_COLS].count, 1);
  for (int k = 0; k < rows * cols && copy_seconds < best->seconds; k++) {
    next.gemm = joined;
    keep_only(&next.gemm, KR_ROWS, k % rows);
    keep_only(&next.gemm, KR_COLS, k / rows);
    kr_sort_axes(&next.gemm.axes[KR_BATCH], KR_C);
    kr_merge_axes(&next.gemm.axes[KR_BATCH]);
    kr_gemm_call call;
    if (kr_as_gemm(&next.gemm, &call)) {
      next.seconds = copy_seconds + KR_BACKEND(context, dense.estimate, &next.gemm, KR_BY_GEMM);
      if (next.seconds < best->seconds) {
        *best = next;
      }
    }
  }
}

static kr_status add_copy(kr_schedule *schedule, const kr_contraction *copy, kr_tensor_place from,
                          kr_tensor_place to) {
  return kr_schedule_add(schedule, &(kr_step){KR_STEP_KERNEL, {from, from, to}, *copy});
}

static kr_status add_route(kr_schedule *schedule, const kr_tensor_place *places, const route *w) {
  kr_step gemm = {KR_STEP_GEMM, {places[KR_A], places[KR_B], places[KR_C]}, w->gemm};
  for (int side = 0; side < KR_SIDES; side++) {
    if (copies(w->copied, side)) {
      KR_TRY(kr_schedule_borrow(schedule, w->gemm.dtype, kr_elements_of(&w->gemm, side),
                                &gemm.places[side]));
      KR_TRY(side == KR_C ? KR_OK
                          : add_copy(schedule, &w->copies[side], places[side], gemm.places[side]));
    }
  }
  KR_TRY(kr_schedule_add(schedule, &gemm));
  if (copies(w->copied, KR_C)) {
    KR_TRY(add_copy(schedule, &w->copies[KR_C], gemm.places[KR_C], places[KR_C]));
  }
  for (int side = 0; side < KR_SIDES; side++) {
    if (copies(w->copied, side)) {
      kr_schedule_give_back(schedule, gemm.places[side]);
    }
  }
  return KR_OK;
}

/* Nothing is copied if GEMM takes the contraction as it is. A contraction through pointer tables
   can be neither copied nor given more batch axes. */
static int count_routes(const kr_contraction *c) {
  kr_gemm_call call;
  if (kr_as_gemm(c, &call)) {
    return 1;
  }
  return c->is_unary || c->is_indirect ? 0 : 1 << KR_SIDES;
}

kr_status kr_schedule_fastest(kr_schedule *schedule, const kr_step *step) {
  const kr_contraction *c = &step->contraction;
  const double by_kernel = KR_BACKEND(schedule->context, dense.estimate, c, KR_BY_KERNEL);
  const int routes = by_kernel > trivial_seconds ? count_routes(c) : 0;
  if (routes == 0) {
    return kr_schedule_by_kernel(schedule, step);
  }
  route best = {.seconds = by_kernel};
  for (int copied = 0; copied < routes; copied++) {
    try_copying(schedule->context, c, copied, &best);
  }
  return best.seconds < by_kernel ? add_route(schedule, step->places, &best)
                                  : kr_schedule_by_kernel(schedule, step);
}
