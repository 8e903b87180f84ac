#include "solvers/precond/multigrid/cycle.h"

static kr_space space_of(const kr_level *level) {
  const kr_operator *op = level->inverse ? level->inverse : level->smoother.a;
  return (kr_space){op->info.dtype, op->info.rows};
}

static int64_t stride_of(const kr_level *level) {
  return kr_aligned_bytes(kr_space_bytes(space_of(level)));
}

/* Each level has two iterates and, below the first, its right-hand side and its solution. */
int64_t kr_cycle_bytes(const kr_hierarchy *h) {
  int64_t bytes = 0;
  for (int k = 0; k < h->count; k++) {
    bytes += (k == 0 ? 2 : 4) * stride_of(&h->levels[k]);
  }
  return bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static kr_status cycle(kr_context *context, const kr_level *level, const void *b, void *x,
                       char *work) {
  if (level->inverse) {
    return KR_BACKEND(context, sparse.spmv, level->inverse->matrix, b, x);
  }
  const kr_space space = space_of(level);
  const kr_polynomial *smoother = &level->smoother;
  kr_iterates v = {b, work, work + stride_of(level), NULL};
  KR_TRY(kr_polynomial_run(smoother, true, 1, &v, NULL));

  if (level->prolongator) {
    char *coarse_b = work + 2 * stride_of(level);
    char *coarse_x = coarse_b + stride_of(level + 1);
    const kr_relaxation residual = {space, smoother->a->matrix, v.x, b, .step = 1, .out = v.other};
    const kr_relaxation correction = {
        space, level->prolongator->matrix, coarse_x, .x = v.x, .keep = 1, .step = -1, .out = v.x};
    KR_TRY(KR_BACKEND(context, sparse.relax, &residual));
    KR_TRY(KR_BACKEND(context, sparse.spmv, level->restrictor->matrix, v.other, coarse_b));
    KR_TRY(cycle(context, level + 1, coarse_b, coarse_x, coarse_x + stride_of(level + 1)));
    KR_TRY(KR_BACKEND(context, sparse.relax, &correction));
  }
  return kr_polynomial_run(smoother, false, 1, &v, x);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  kr_hierarchy *h = op->data;
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire(op->context, &h->work, kr_cycle_bytes(h), &lease));
  return kr_scratch_release(op->context, &lease,
                            cycle(op->context, h->levels, x->data, y->data, lease.block.data));
}

static void destroy(kr_operator *op) {
  kr_hierarchy *h = op->data;
  for (kr_level *level = h->levels; level < h->levels + h->count; level++) {
    kr_polynomial_release(&level->smoother);
    kr_operator_destroy(level->prolongator);
    kr_operator_destroy(level->restrictor);
    kr_operator_destroy(level->inverse);
  }
  kr_pool_give(op->context, h->work.block);
}

const kr_operator_type kr_multigrid_type = {
    .name = "a multigrid preconditioner", .is_trusted = true, .apply = apply, .destroy = destroy};
