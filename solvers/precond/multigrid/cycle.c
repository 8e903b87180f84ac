#include "solvers/precond/multigrid/cycle.h"

#include "kernels/runtime/memory.h"
#include "linalg/distributed/ghosted.h"
#include "linalg/operator/matvec.h"

static kr_space space_of(const kr_level *level) {
  const kr_operator *op = level->inverse ? level->inverse : level->smoother.a;
  return (kr_space){op->info.dtype, op->info.rows};
}

/* The iterates have room for their ghosts. */
static int64_t stride_of(const kr_level *level) {
  const kr_operator *op = kr_local_part(level->inverse ? level->inverse : level->smoother.a);
  return kr_aligned_bytes(kr_space_bytes((kr_space){op->info.dtype, op->info.cols + 1}));
}

static bool is_stored(const kr_level *level) {
  return level->inverse ? level->inverse->matrix != NULL
                        : kr_local_part(level->smoother.a)->matrix &&
                              (!level->prolongator || (kr_local_part(level->prolongator)->matrix &&
                                                       kr_local_part(level->restrictor)->matrix));
}

/* A level has two iterates, and perhaps a product. Below the first, b and x come before those. */
static int64_t own_bytes(const kr_level *level) {
  return (is_stored(level) ? 2 : 3) * stride_of(level);
}

int64_t kr_cycle_bytes(const kr_hierarchy *h) {
  int64_t bytes = 0;
  for (int k = 0; k < h->count; k++) {
    bytes += own_bytes(&h->levels[k]) + (k > 0 ? 2 * stride_of(&h->levels[k]) : 0);
  }
  return bytes;
}

static kr_status multiply(kr_operator *op, const void *x, void *y) {
  const kr_matvec matvec = kr_matvec_of(op, op->info.dtype);
  return kr_matvec_apply(&matvec, x, y);
}

/* The cycle from one level down. */
typedef struct descent {
  kr_hierarchy *h;
  const kr_level *level;
  const void *b;
  void *x;
  char *work;
} descent;

static kr_status descend(const void *arguments);

/* Below the first level the addresses never change, and a GPU's kernels are short. So the levels
   that exchange no halo are recorded. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static kr_status solve_coarse(kr_context *context, const descent *coarse) {
  kr_hierarchy *h = coarse->h;
  const kr_level *first = coarse->level;
  bool is_recorded = context->backend->graphs.replay && !kr_ghosted_of(first->smoother.a) &&
                     (first == h->levels + 1 || kr_ghosted_of(first[-1].smoother.a));
  for (const kr_level *level = first; is_recorded && level < h->levels + h->count; level++) {
    is_recorded = is_stored(level);
  }
  return is_recorded ? KR_BACKEND_DEFERRED(context, graphs.replay, descend, coarse, &h->graph)
                     : descend(coarse);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static kr_status correct(const descent *d, const kr_iterates *v) {
  const kr_level *level = d->level;
  const kr_space space = space_of(level);
  const bool has_coarse_rows = level + 1 < d->h->levels + d->h->count;
  char *below = d->work + own_bytes(level);
  const int64_t stride = has_coarse_rows ? stride_of(level + 1) : 0;
  const descent coarse = {d->h, level + 1, below, below + stride, below + 2 * stride};
  const kr_relaxation residual = {space, .source = v->x, .b = d->b, .step = 1, .out = v->other};
  kr_relaxation correction = {space,     .source = coarse.x, .x = v->x,
                              .keep = 1, .step = -1,         .out = v->x};
  KR_TRY(kr_relax(level->smoother.a, residual, v->product));
  KR_TRY(multiply(level->restrictor, v->other, below));
  KR_TRY(has_coarse_rows ? solve_coarse(level->smoother.a->context, &coarse) : KR_OK);
  KR_TRY(kr_ghosted_of(level->prolongator)
             ? kr_ghosted_extend(level->prolongator, false, &correction.source)
             : KR_OK);
  return kr_relax(kr_local_part(level->prolongator), correction, v->product);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static kr_status descend(const void *arguments) {
  const descent *d = arguments;
  const kr_level *level = d->level;
  if (level->inverse) {
    return multiply(level->inverse, d->b, d->x);
  }
  const kr_polynomial *smoother = &level->smoother;
  kr_iterates v = {d->b, d->work, d->work + stride_of(level), d->work + 2 * stride_of(level)};
  KR_TRY(kr_polynomial_run(smoother, true, 1, &v, NULL));
  KR_TRY(level->prolongator ? correct(d, &v) : KR_OK);
  return kr_polynomial_run(smoother, false, 1, &v, d->x);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  kr_hierarchy *h = op->data;
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire(op->context, &h->work, kr_cycle_bytes(h), &lease));
  const descent whole = {h, h->levels, x->data, y->data, lease.block.data};
  return kr_scratch_release(op->context, &lease, descend(&whole));
}

void kr_forget_graph(kr_context *context, kr_hierarchy *h) {
  if (h->graph) {
    KR_BACKEND(context, graphs.release, h->graph);
    h->graph = NULL;
  }
}

static void destroy(kr_operator *op) {
  kr_hierarchy *h = op->data;
  kr_forget_graph(op->context, h);
  for (kr_level *level = h->levels; level < h->levels + h->count; level++) {
    kr_polynomial_release(&level->smoother);
    kr_operator_destroy(level->prolongator);
    kr_operator_destroy(level->restrictor);
    kr_operator_destroy(level->inverse);
    kr_release(op->context, level->kept.diagonal);
    kr_release(op->context, level->kept.near_null);
  }
  kr_pool_give(op->context, h->work.block);
}

const kr_operator_type kr_multigrid_type = {
    .name = "a multigrid preconditioner", .is_trusted = true, .apply = apply, .destroy = destroy};
