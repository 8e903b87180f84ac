/* GMRES on the host: its start, its restarts and its updates of d. The Arnoldi step is in the file
 included below. */
#include "solvers/methods/givens_triangle.h"
#include "solvers/methods/stage_bursts.h"

// clang-format off
#include "kernels/krylov/gmres.inc"
// clang-format on

/* A restart has stagnated if it leaves more than this fraction of the residual. */
static const double stagnation = 1 - 1e-4;

static int64_t length_of(const kr_run *run) {
  return kr_max(1, kr_min(run->restart, run->system.a.op->total_cols));
}

static kr_needs needs_with(const kr_run *run, int64_t z_count) {
  const int64_t m = length_of(run);
  return kr_needs_for_stages(m + 1 + (run->system.m.op ? z_count : 0), gmres_bytes(m));
}

/* From the residual in v_0. */
static kr_status start_arnoldi(kr_run *run, gmres *s, double norm) {
  s->j = 0;
  s->initial = norm;
  s->of[0] = (basis_scalars){.inverse_norm = 1 / norm, .g = norm};
  return request_next(run, s);
}

static kr_status start_with(kr_run *run, bool is_flexible) {
  gmres *s = run->state;
  const int64_t m = length_of(run);
  *s = (gmres){.m = m,
               .is_flexible = is_flexible && run->system.m.op,
               .v = kr_basis_part(&run->vectors, 0, m + 1),
               .z = kr_basis_part(&run->vectors, m + 1, m)};
  place_arrays(s, s);
  KR_TRY(kr_vector_scale(run->system.context, run->system.space, 1, run->rhs, s->v.first));
  return start_arnoldi(run, s, run->estimate);
}

/* Updates d to M^-1 V y. */
static kr_status add_steps(kr_run *run) {
  const kr_system *system = &run->system;
  gmres *s = run->state;
  if (s->j == 0) {
    return KR_OK;
  }
  for (int64_t i = 0; i < s->j; i++) {
    s->y[i] = s->of[i].g;
  }
  kr_givens_r_solve(s->r, s->j, s->y);
  kr_givens_r_estimate(s->r, s->j, s->y, s->t, &run->estimates);
  for (int64_t i = 0; i < s->j; i++) {
    s->t[i] = (s->y[i] - s->of[i].y_taken) * s->of[i].inverse_norm;
    s->of[i].y_taken = s->y[i];
  }
  const kr_basis steps = kr_basis_part(s->is_flexible ? &s->z : &s->v, 0, s->j);
  if (s->is_flexible || !system->m.op) {
    return kr_basis_maxpy(system->context, &steps, s->t, kr_times(1, run->d), run->d, NULL);
  }
  double norm = 0;
  KR_TRY(kr_basis_maxpy(system->context, &steps, s->t, kr_no_term(), run->scratch, NULL));
  KR_TRY(kr_precondition(system, run->scratch, run->rhs));
  KR_TRY(kr_vector_norm(system->context, system->space, run->rhs, &norm));
  run->stop = isfinite(norm) ? run->stop : KR_STOP_PRECONDITIONER_NOT_FINITE;
  return isfinite(norm) ? kr_vector_add(system->context, system->space, 1, run->rhs, run->d)
                        : KR_OK;
}

/* The residual is V Q^H (0, ..., 0, g_m), so a restart needs no product with A. */
static kr_status restart(kr_run *run, gmres *s) {
  KR_TRY(add_steps(run));
  double complex rest = s->of[s->m].g;
  for (int64_t i = s->m - 1; i >= 0; i--) {
    s->t[i] = conj(s->of[i].cosine) * rest * s->of[i + 1].inverse_norm;
    rest *= -s->of[i].sine;
  }
  const kr_basis later = kr_basis_part(&s->v, 1, s->m);
  const kr_term first = kr_times(rest * s->of[0].inverse_norm, s->v.first);
  double norm = 0;
  KR_TRY(kr_basis_maxpy(run->system.context, &later, s->t, first, s->v.first, &norm));
  if (!(norm < stagnation * s->initial && norm > 0) && kr_can_continue(run->stop)) {
    run->stop = KR_STOP_STAGNANT;
  }
  return start_arnoldi(run, s, norm > 0 ? norm : 1);
}

static kr_status resume(kr_run *run) {
  gmres *s = run->state;
  run->stop = KR_STOP_NONE;
  return s->j == s->m ? restart(run, s) : request_next(run, s);
}

static kr_status restart_if_full(kr_run *run) {
  gmres *s = run->state;
  place_arrays(s, s);
  return s->j == s->m && run->stop != KR_STOP_TARGET ? restart(run, s) : KR_OK;
}

static kr_status step(kr_run *run) {
  KR_TRY(gmres_stage(run, run->state));
  return restart_if_full(run);
}

/* After the first, each v_j comes in `rhs`, which is free once the run has started. */
static kr_stage_calls calls_of(const kr_run *run, int64_t ahead) {
  const gmres *s = run->state;
  const void *from = ahead == 0 || run->system.m.op ? run->request.from : run->rhs;
  return (kr_stage_calls){from, s->j + ahead + 1 < s->m ? run->rhs : NULL, s->z.first};
}

static int64_t steps_to_restart(const kr_run *run) {
  const gmres *s = run->state;
  return s->m - s->j;
}

static kr_status advance(kr_batch batch) {
  const gmres *s = batch.runs[0]->state;
  const kr_stages stages = {KR_STAGES_GMRES,
                            gmres_bytes(s->m),
                            1,
                            step,
                            .longest = 400000,
                            calls_of,
                            .copies_to_rhs = true,
                            steps_to_restart,
                            restart_if_full};
  return s->is_flexible ? kr_batch_step(batch, step) : kr_advance_by_stages(batch, &stages);
}

static kr_needs needs(const kr_run *run) {
  return needs_with(run, 1);
}

static kr_status start(kr_run *run) {
  return start_with(run, false);
}

static kr_needs needs_flexible(const kr_run *run) {
  return needs_with(run, length_of(run));
}

static kr_status start_flexible(kr_run *run) {
  return start_with(run, true);
}

#define COST \
  { .calls = 8, .allreduces = 2, .streams = {3, 3}, .streams_per_restart = 0.25 }

const kr_method kr_gmres_method = {
    .name = "gmres",
    .title = "GMRES",
    .precond = KR_TAKES_FIXED,
    .cost = COST,
    .needs = needs,
    .start = start,
    .advance = advance,
    .resume = resume,
    .finish = add_steps,
};

const kr_method kr_fgmres_method = {
    .name = "fgmres",
    .title = "flexible GMRES",
    .precond = KR_TAKES_VARYING,
    .cost = COST,
    .needs = needs_flexible,
    .start = start_flexible,
    .advance = advance,
    .resume = resume,
    .finish = add_steps,
};
