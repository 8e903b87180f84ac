/* MINRES for A - shift I with a Hermitian A and any shift, and for many shifts at once: Freund,
   Numer. Math. 57 (1990).

   A shift does not change the Lanczos vectors, only the diagonal of the tridiagonal matrix. So one
   process serves all the runs that start from one right-hand side, and each has its own rotations
   and directions, which are complex if its shift is. A preconditioner would spoil that.

   If A and the right-hand side are real, so is that process, whatever the shifts are. */
#include "linalg/operator/operands.h"
#include "solvers/methods/batch.h"
#include "solvers/methods/lanczos.h"

typedef struct shifted {
  kr_run *leader;     /* the run that owns the Lanczos process; null before the first step */
  kr_lanczos lanczos; /* used only in the leader */
  bool is_real;       /* its right-hand side and A are, in a complex space */
  void *w_old, *w_older;
  kr_givens_qr qr;
} shifted;

static shifted *state_of(const kr_run *run) {
  return run->state;
}

static kr_needs needs(const kr_run *run) {
  return (kr_needs){.vectors = kr_lanczos_needs(run) + 2, .state_bytes = sizeof(shifted)};
}

/* Copies the real (0) or the imaginary (1) parts of `rhs` to the start of `scratch`. */
static kr_status take_parts(const kr_run *run, int part, kr_space real) {
  const int64_t size = kr_scalar_size(real.dtype);
  kr_array parts = kr_array_vector(run->system.context, run->rhs, real.dtype, real.length);
  parts.data = real.length > 0 ? (char *)run->rhs + part * size : NULL;
  parts.strides[0] = 2 * size;
  return kr_defer(run->system.context,
                  kr_copy_to_vector(&parts, run->system.context, real, run->scratch));
}

static kr_space operator_space(const kr_run *run) {
  return (kr_space){run->system.a.op->info.dtype, run->system.space.length};
}

/* It then leaves `rhs` as a real vector. */
static kr_status find_if_real(const kr_run *run, bool *out) {
  const kr_space real = operator_space(run);
  double norm = 1;
  if (real.dtype != run->system.space.dtype) {
    KR_TRY(take_parts(run, 1, real));
    KR_TRY(kr_vector_norm(run->system.context, real, run->scratch, &norm));
  }
  *out = norm == 0;
  KR_TRY(*out ? take_parts(run, 0, real) : KR_OK);
  return *out ? kr_vector_scale(run->system.context, real, 1, run->scratch, run->rhs) : KR_OK;
}

static kr_status start(kr_run *run) {
  shifted *s = state_of(run);
  *s = (shifted){.w_old = kr_vector_of(run, kr_lanczos_needs(run)),
                 .w_older = kr_vector_of(run, kr_lanczos_needs(run) + 1),
                 .qr = kr_givens_qr_start(run->estimate)};
  KR_TRY(find_if_real(run, &s->is_real));
  KR_TRY(kr_vector_clear(run->system.context, run->system.space, s->w_old));
  return kr_vector_clear(run->system.context, run->system.space, s->w_older);
}

/* A copy of the leader's run that drives the Lanczos process, in the space that it needs. */
static kr_run process_of(const kr_run *leader) {
  kr_run process = *leader;
  if (state_of(leader)->is_real) {
    process.system.space = process.system.range = operator_space(leader);
    process.system.a.dtype = process.system.space.dtype;
  }
  return process;
}

/* Replaces the latest Lanczos vector with a complex copy, where the product has just been. */
static kr_status make_complex(const kr_run *process, kr_space space, kr_lanczos *lanczos) {
  kr_context *context = process->system.context;
  const kr_array real = kr_array_vector(context, (void *)lanczos->v.vector,
                                        process->system.space.dtype, space.length);
  lanczos->v.vector = process->scratch;
  return kr_defer(context, kr_copy_to_vector(&real, context, space, process->scratch));
}

/* Gives the updates of the run's direction and of d. Returns false at a null vector. */
static bool rotate(kr_run *run, const kr_lanczos *lanczos, kr_lincomb lincombs[2]) {
  shifted *s = state_of(run);
  const kr_lanczos_scalars *shared = &lanczos->scalars;
  const double rescale = run->system.scale / shared->scale;
  const double complex alpha =
      rescale * shared->alpha + run->system.scale * (shared->shift - run->system.shift);
  const double beta = rescale * shared->beta;

  const kr_qr_column r = kr_givens_qr_step(&s->qr, kr_complex_of(alpha), beta, beta * beta, true);
  kr_estimates_grow(&run->estimates.growth, (const double[]){r.epsilon, r.delta, r.gamma});
  kr_estimates_update(&run->estimates, false);
  if (r.gamma <= kr_singular_ratio(run) * run->estimates.norm) {
    run->stop = KR_STOP_SINGULAR;
    return false;
  }

  lincombs[0] = (kr_lincomb){
      s->w_older,
      {kr_times(lanczos->v.factor.re / r.gamma, lanczos->v.vector),
       kr_times(-r.epsilon / r.gamma, s->w_older), kr_times(-r.delta / r.gamma, s->w_old)}};
  lincombs[1] = (kr_lincomb){run->d, {{r.phi, s->w_older}, kr_times(1, run->d)}};
  kr_swap(&s->w_old, &s->w_older);
  kr_end_iteration(run, s->qr.phi_bar);
  return true;
}

static kr_status follow(const kr_batch *group, const kr_lanczos *lanczos) {
  const kr_system *system = &group->runs[0]->system;
  kr_sweep_batch updates;
  updates.space = system->space;
  updates.count = 0;
  for (int64_t k = 0; k < group->count; k++) {
    updates.count += rotate(group->runs[k], lanczos, updates.lincombs[updates.count]);
    if (updates.count == KR_MAX_SWEEP_BATCH || (updates.count > 0 && k + 1 == group->count)) {
      KR_TRY(KR_BACKEND_DEFERRED(system->context, vectors.sweep_batch, &updates));
      updates.count = 0;
    }
  }
  return KR_OK;
}

/* The process takes the smallest shift, since a large one would round away the digits of A. */
static kr_status start_shift_group(const kr_batch *group) {
  kr_run *leader = group->runs[0];
  for (int64_t k = 1; k < group->count; k++) {
    kr_run *run = group->runs[k];
    leader = cabs(run->system.shift) < cabs(leader->system.shift) ? run : leader;
  }
  for (int64_t k = 0; k < group->count; k++) {
    state_of(group->runs[k])->leader = leader;
  }
  kr_lanczos *lanczos = &state_of(leader)->lanczos;
  kr_run process = process_of(leader);
  KR_TRY(kr_lanczos_start(&process, &lanczos->scalars, &lanczos->vectors, &(double){0}));
  leader->request = process.request;
  leader->stop = process.stop;
  return KR_OK;
}

/* The leader may converge before the others, so a copy of its run drives the Lanczos process. This
   returns when any run stops, since that run could not resume once the process had moved on. */
static kr_status advance_shift_group(kr_batch group) {
  KR_TRY(state_of(group.runs[0])->leader ? KR_OK : start_shift_group(&group));
  kr_run process = process_of(state_of(group.runs[0])->leader);
  kr_lanczos *lanczos = &state_of(&process)->lanczos;
  kr_lanczos_request(&process, &lanczos->vectors);
  for (const int64_t count = group.count; group.count == count; kr_batch_drop_stopped(&group)) {
    KR_TRY(kr_batch_multiply(&(kr_batch){.runs = &(kr_run *){&process}, .count = 1}));
    KR_TRY(kr_lanczos_step(&process, lanczos));
    KR_TRY(state_of(&process)->is_real
               ? make_complex(&process, group.runs[0]->system.space, lanczos)
               : KR_OK);
    for (int64_t k = 0; k < group.count; k++) {
      group.runs[k]->stop = process.stop;
    }
    KR_TRY(process.stop == KR_STOP_NONE ? follow(&group, lanczos) : KR_OK);
  }
  return KR_OK;
}

/* For a run that shares its Lanczos process with no other. */
static kr_status step(kr_run *run) {
  KR_TRY(kr_lanczos_step(run, &state_of(run)->lanczos));
  return run->stop == KR_STOP_NONE
             ? follow(&(kr_batch){.runs = &run, .count = 1}, &state_of(run)->lanczos)
             : KR_OK;
}

static kr_status advance(kr_batch batch) {
  if (batch.shares_rhs) {
    return advance_shift_group(batch);
  }
  for (int64_t k = 0; k < batch.count; k++) {
    const kr_batch alone = {.runs = batch.runs + k, .count = 1};
    const shifted *s = state_of(batch.runs[k]);
    KR_TRY(s->is_real ? advance_shift_group(alone) : s->leader ? KR_OK : start_shift_group(&alone));
  }
  kr_batch_drop_stopped(&batch);
  return kr_batch_step(batch, step);
}

const kr_method kr_minres_shifts_method = {
    .name = "minres",
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .resume = kr_resume_at_once,
    .advance = advance,
};
