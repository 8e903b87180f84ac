/* The preconditioner of nystrom_sketch.h: M^-1 = I / floor + W ((L L^H)^-1 - I / floor) W^H. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/operator/scratch.h"
#include "linalg/operator/vector.h"
#include "solvers/precond/nystrom_sketch.h"
#include "solvers/precond/precond.h"

enum { BLOCK = KR_SKETCH_BLOCK, DEFAULT_RANK = 1024, MAX_RANK = 1 << 16 };

typedef struct nystrom {
  kr_sketch sketch;
  kr_scratch work; /* on the host */
} nystrom;

/* c = (L L^H)^-1 c */
static void solve_with_factor(const kr_sketch *s, double complex *c) {
  const int64_t n = s->basis.count;
  for (int64_t j = 0; j < n; j++) {
    c[j] /= creal(s->factor[j][0]);
    for (int64_t k = 1; k <= BLOCK && j + k < n; k++) {
      c[j + k] -= s->factor[j][k] * c[j];
    }
  }
  for (int64_t j = n - 1; j >= 0; j--) {
    for (int64_t k = 1; k <= BLOCK && j + k < n; k++) {
      c[j] -= conj(s->factor[j][k]) * c[j + k];
    }
    c[j] /= creal(s->factor[j][0]);
  }
}

static kr_status apply_with(kr_operator *op, double complex *work, const void *x, void *y) {
  const kr_sketch *s = &((const nystrom *)op->data)->sketch;
  const int64_t n = s->basis.count;
  double complex(*products)[2] = (double complex(*)[2])(work + n);
  KR_TRY(kr_basis_mdot(op->context, &s->basis, x, x, products));
  for (int64_t j = 0; j < n; j++) {
    work[j] = products[j][0];
  }
  solve_with_factor(s, work);
  for (int64_t j = 0; j < n; j++) {
    work[j] -= products[j][0] / s->floor;
  }
  return kr_basis_maxpy(op->context, &s->basis, work, kr_times(1 / s->floor, x), y, NULL);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  nystrom *self = op->data;
  kr_context *host = kr_context_resolve(NULL);
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire(
      host, &self->work, 3 * self->sketch.basis.count * (int64_t)sizeof(double complex), &lease));
  return kr_scratch_release(host, &lease, apply_with(op, lease.block.data, x->data, y->data));
}

static void destroy(kr_operator *op) {
  nystrom *self = op->data;
  kr_release(op->context, self->sketch.basis.first);
  free(self->sketch.factor);
  kr_pool_give(kr_context_resolve(NULL), self->work.block);
}

static const kr_operator_type nystrom_type = {
    .name = "a Nystrom preconditioner", .is_trusted = true, .apply = apply, .destroy = destroy};

static int64_t stride_of(const kr_analysis *analysis) {
  return kr_aligned_bytes(kr_max(analysis->n, 1) * kr_scalar_size(analysis->dtype));
}

/* Whole blocks, unless they are all the rows. Without a rank, it keeps within the memory: the
   sketch is copied once its size is known. */
static kr_status find_capacity(const kr_analysis *analysis, int64_t rank, int64_t *out) {
  const double default_bytes = 2e9;
  const kr_budget *budget = analysis->budget;
  KR_REQUIRE(rank <= MAX_RANK, "rank is %" PRId64 "; the limit is %d", rank, MAX_RANK);
  const double room = budget->limit > 0 ? budget->limit - budget->used : default_bytes;
  double fewer = -fmin(DEFAULT_RANK, room / (double)(2 * stride_of(analysis)) - 3 * BLOCK);
  KR_TRY(kr_allreduce_max(analysis->context, &fewer, 1));
  const int64_t blocks = kr_divide_up(kr_max(rank > 0 ? rank : (int64_t)-fewer, 1), BLOCK) + 1;
  *out = kr_min(blocks * BLOCK, analysis->a->total_rows);
  return KR_OK;
}

static kr_status keep_basis(kr_precond *out, const kr_basis *made, kr_basis *own) {
  kr_context *context = out->op->context;
  const int64_t bytes = made->count * made->stride;
  KR_TRY(kr_arena_charge(&out->arena, (double)bytes));
  *own = (kr_basis){made->space, made->count, NULL, made->stride};
  KR_TRY(kr_allocate(context, bytes, 1, &own->first));
  for (int64_t k = 0; k < made->count; k++) {
    KR_TRY(kr_vector_scale(context, made->space, 1, kr_basis_at(made, k), kr_basis_at(own, k)));
  }
  return KR_OK;
}

static kr_status allocate(kr_arena *scratch, int64_t capacity, kr_sketch *sketch, kr_precond *out) {
  kr_sketch *own = &((nystrom *)out->op->data)->sketch;
  KR_TRY(kr_host_allocate(capacity, sizeof *own->factor, (void **)&own->factor));
  sketch->factor = own->factor;
  return kr_arena_resize(scratch, capacity * sketch->basis.stride, 1, &sketch->basis.first);
}

static kr_work work_of(const kr_analysis *analysis, double vectors) {
  return (kr_work){.calls = 2 * ceil(vectors / KR_MAX_BASIS),
                   .streamed = KR_DENSE_ENTRY_WORK * 2 * vectors * (double)analysis->n *
                               kr_reals_per_entry(analysis->dtype)};
}

/* An iteration gets rid of a few outlying eigenvalues by itself, so "auto" then goes without. */
static kr_status build(kr_analysis *analysis, kr_precond *out) {
  kr_context *context = analysis->context;
  KR_SCOPED_DEVICE_ARENA(scratch, analysis->budget, context);
  kr_sketch sketch = {.basis = {{analysis->dtype, analysis->n}, .stride = stride_of(analysis)}};
  int64_t capacity = 0;
  KR_TRY(find_capacity(analysis, out->options.rank, &capacity));
  KR_TRY(kr_sync_status(context, kr_precond_create(analysis, &nystrom_type, sizeof(nystrom), out)));
  KR_TRY(kr_sync_status(context, allocate(&scratch, capacity, &sketch, out)));
  KR_TRY(kr_take_sketch(analysis, capacity, &sketch));
  KR_REQUIRE(analysis->max_work == 0 || sketch.outliers >= BLOCK / 2,
             "only %" PRId64 " eigenvalues stand out", sketch.outliers);

  kr_sketch *own = &((nystrom *)out->op->data)->sketch;
  const kr_basis made = sketch.basis;
  sketch.basis = own->basis;
  *own = sketch;
  out->op->communicates = context->ranks != NULL;
  out->info.entries = made.count * analysis->n;
  out->work = work_of(analysis, (double)made.count);
  out->setup_work = (double)sketch.rank * (kr_work_of(analysis->a).streamed + out->work.streamed);
  return keep_basis(out, &made, &own->basis);
}

static bool may_suit(const kr_analysis *analysis) {
  const double least = 2; /* the noise of the probes leaves a stencil under 1 */
  return analysis->symmetry == KR_HERMITIAN && analysis->concentration >= least;
}

/* Rounding makes a plain iteration find each large eigenvalue many times over, so it slows down and
   takes several times the products of the sketch, which finds each once. Its early rate does not
   show that. So the sketch is not charged for: it is taken unless the iteration is about to end. */
static bool forecast(const kr_forecast_query *query, kr_forecast *out) {
  (void)query;
  out->iterations = 20;
  out->why = "a few eigenvalues hold most of A";
  return true;
}

const kr_precond_kind kr_nystrom_precond = {
    .name = "nystrom",
    .build = build,
    .form = KR_ALWAYS_DEFINITE,
    .needs = KR_HERMITIAN,
    .instead = "precond=none",
    .is_matrix_free = true,
    .spans_ranks = true,
    .may_suit = may_suit,
    .forecast = forecast,
};
