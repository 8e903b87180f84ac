/* y = D_c Q U^-1 D^-1 L^-1 P D_r x */
#include "solvers/precond/factor/triangular_solve.h"

#include "kernels/runtime/memory.h"
#include "linalg/operator/scratch.h"
#include "linalg/sparse/csr_transfer.h"

typedef struct substitution {
  kr_operator *gather, *inverse_pivots, *scatter;
  kr_triangular lower, upper; /* the first may share the second's arrays */
  kr_room room;
} substitution;

/* For two vectors. */
static int64_t room_bytes(const kr_operator *op) {
  return 2 * op->info.rows * kr_scalar_size(op->info.dtype);
}

/* Solves in place of `*x`, by way of `*other`. */
static kr_status solve(kr_context *context, const kr_triangular *t, void **x, void **other) {
  if (t->nonzeros == 0) {
    return KR_OK;
  }
  kr_swap(x, other);
  return KR_RUN(context, solve_triangle, t, *other, *x);
}

static kr_status substitute(const kr_operator *op, const void *x, void *y, void *room) {
  const substitution *self = op->data;
  kr_context *context = op->context;
  void *now = room;
  void *other = (char *)room + room_bytes(op) / 2;
  KR_TRY(KR_RUN(context, multiply, self->gather->matrix, x, now));
  KR_TRY(solve(context, &self->lower, &now, &other));
  KR_TRY(KR_RUN(context, multiply, self->inverse_pivots->matrix, now, other));
  KR_TRY(solve(context, &self->upper, &other, &now));
  return KR_RUN(context, multiply, self->scatter->matrix, other, y);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  substitution *self = op->data;
  kr_stay stay;
  KR_TRY(kr_room_enter(op->context, &self->room, room_bytes(op), &stay));
  return kr_room_leave(op->context, &stay, substitute(op, x->data, y->data, stay.block.data));
}

static void release(kr_context *context, kr_triangular *t) {
  if (t->plan) {
    KR_RUN(context, forget_triangle, t);
  }
  kr_release(context, t->buffer);
  if (t->form <= KR_UNIT_UPPER) { /* the other forms borrow their arrays */
    kr_release(context, t->csr.starts);
    kr_release(context, t->csr.columns);
    kr_release(context, t->csr.values);
  }
}

static void destroy(kr_operator *op) {
  substitution *self = op->data;
  release(op->context, &self->lower);
  release(op->context, &self->upper);
  kr_operator_destroy(self->gather);
  kr_operator_destroy(self->inverse_pivots);
  kr_operator_destroy(self->scatter);
  kr_pool_give(op->context, self->room.block);
}

static const kr_operator_type substitution_type = {
    .name = "a factorisation", .is_trusted = true, .apply = apply, .destroy = destroy};

/* The first call finds the size of the buffer, and the second fills it. */
static kr_status plan_with(kr_context *context, kr_triangular *t, char *vectors, kr_precond *out) {
  void *y = vectors + room_bytes(out->op) / 2;
  KR_TRY(KR_RUN(context, plan_triangle, t, vectors, y));
  KR_TRY(kr_arena_charge(&out->arena, (double)t->buffer_bytes));
  KR_TRY(kr_allocate(context, t->buffer_bytes, 1, &t->buffer));
  return KR_RUN(context, plan_triangle, t, vectors, y);
}

static kr_status plan(kr_context *context, kr_triangular *t, kr_precond *out) {
  out->work.calls++;
  out->work.triangular += (double)((t->nonzeros + t->rows) * kr_parts(t->dtype));
  if (!context->backend->plan_triangle || t->nonzeros == 0) {
    return KR_OK;
  }
  kr_stay stay;
  substitution *self = out->op->data;
  KR_TRY(kr_room_enter(context, &self->room, room_bytes(out->op), &stay));
  return kr_room_leave(context, &stay, plan_with(context, t, stay.block.data, out));
}

static kr_status place_triangle(const kr_study *study, kr_arena *arena, kr_rows *a,
                                kr_triangular *t, kr_precond *out) {
  t->dtype = study->dtype;
  t->rows = a->rows;
  t->nonzeros = kr_rows_count(a);
  out->info.entries += t->nonzeros;
  KR_TRY(kr_place_rows(&out->arena, study->context, study->dtype, a, &t->csr));
  kr_rows_drop(arena, a);
  return KR_OK;
}

/* The scaled permutation that takes a vector into the order of the steps, or with `side` 1 back. */
static kr_status place_permutation(const kr_study *study, const kr_factors *factors, int side,
                                   kr_precond *out) {
  KR_SCRATCH(scratch, study->budget);
  substitution *self = out->op->data;
  const int32_t n = study->entries.rows;
  int32_t *picks = NULL;
  KR_TRY(KR_TAKE(&scratch, picks, n));
  for (int32_t k = 0; k < n; k++) {
    picks[k] =
        side == 0 ? study->ordering.rows[factors->rows[k]] : study->ordering.cols[factors->cols[k]];
  }
  kr_rows forth;
  kr_rows back;
  KR_TRY(kr_rows_picker(&scratch, n, n, study->entries.parts, picks, study->scales[side], &forth));
  KR_TRY(side == 1 ? kr_rows_adjoint(&scratch, &forth, &back) : KR_OK);
  return side == 0 ? kr_precond_place(study, &forth, 1, out, &self->gather)
                   : kr_precond_place(study, &back, 1, out, &self->scatter);
}

/* Replaces `*out`, which may be `*a`, with the adjoint of `*a`. */
static kr_status turn_over(kr_arena *arena, kr_rows *a, kr_rows *out) {
  kr_rows turned;
  KR_TRY(kr_rows_adjoint(arena, a, &turned));
  kr_rows_drop(arena, out);
  *out = turned;
  return KR_OK;
}

/* Gives both triangles sorted rows of their own. Taking an adjoint sorts. */
static kr_status sort_triangles(const kr_study *study, kr_arena *arena, kr_factors *factors) {
  kr_rows *lower = &factors->lower;
  kr_rows *upper = &factors->upper;
  if (lower->starts) {
    for (int times = 0; times < 2; times++) {
      KR_TRY(turn_over(arena, lower, lower));
      KR_TRY(turn_over(arena, upper, upper));
    }
    return KR_OK;
  }
  KR_TRY(turn_over(arena, upper, lower));
  KR_TRY(turn_over(arena, lower, upper));
  for (int32_t k = 0; study->symmetry == KR_SYMMETRIC && k < kr_rows_count(lower); k++) {
    kr_put_entry(lower, k, lower->columns[k], conj(kr_value_at(lower, k)));
  }
  return KR_OK;
}

kr_status kr_place_factors(const kr_study *study, kr_arena *arena, kr_factors *factors,
                           kr_precond *out) {
  KR_TRY(kr_precond_create(study, &substitution_type, sizeof(substitution), out));
  substitution *self = out->op->data;
  KR_TRY(kr_arena_charge(&out->arena, (double)room_bytes(out->op)));
  KR_TRY(place_permutation(study, factors, 0, out));
  KR_TRY(place_permutation(study, factors, 1, out));
  KR_TRY(kr_precond_place(study, &factors->inverse_pivots, 1, out, &self->inverse_pivots));

  KR_TRY(study->context->backend->host_memory ? KR_OK : sort_triangles(study, arena, factors));
  self->upper.form = KR_UNIT_UPPER;
  KR_TRY(place_triangle(study, arena, &factors->upper, &self->upper, out));
  if (factors->lower.starts) {
    KR_TRY(place_triangle(study, arena, &factors->lower, &self->lower, out));
  } else {
    self->lower = self->upper;
    self->lower.form =
        study->symmetry == KR_HERMITIAN ? KR_UNIT_UPPER_ADJOINT : KR_UNIT_UPPER_TRANSPOSED;
  }
  KR_TRY(plan(study->context, &self->lower, out));
  return plan(study->context, &self->upper, out);
}
