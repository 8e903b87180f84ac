/* d = K^+ rhs for a Hermitian K, by two runs of MINRES from zero:

     K y = K rhs    y is the part of rhs in the range of K
     K d = y

   Both systems are consistent, so both solutions stay in the range, and are the shortest. One run
   on K d = rhs would gather the part of rhs in the null space into d. Lifting, which subtracts from
   that d its part along the residual, is less accurate; `./dev bench pinv` compares the routes.

   MINRES-QLP can take the place of the first. Its own solution can keep a part in the null space
   that no residual shows, so only its image serves, as y. */
#include "solvers/methods/fused_run.h"

/* Stored after the state of MINRES or MINRES-QLP. */
typedef struct two_solves {
  bool is_projecting, uses_qlp;
  void *rhs, *y;
  double target;  /* the driver's */
  double outside; /* ||rhs - y|| */
  double noise;   /* a residual up to this may be rounding that lies in the null space */
} two_solves;

static int64_t offset_of_state(const kr_run *run) {
  return kr_max(kr_minres_method.needs(run).state_bytes,
                kr_minres_qlp_method.needs(run).state_bytes);
}

static two_solves *state_of(const kr_run *run) {
  return (two_solves *)((char *)run->state + offset_of_state(run));
}

/* The number of vectors that come before `rhs` and `y`. */
static int64_t vectors_before(const kr_run *run, bool uses_qlp) {
  return kr_max(kr_minres_method.needs(run).vectors,
                uses_qlp ? kr_minres_qlp_method.needs(run).vectors : 0);
}

static bool is_in_qlp(const kr_run *run) {
  return state_of(run)->is_projecting && state_of(run)->uses_qlp;
}

static double minres_estimate(const kr_run *run) {
  return kr_fused_run_of(run)->scalars.common.latest.estimate;
}

static kr_needs needs_with(const kr_run *run, bool uses_qlp) {
  return (kr_needs){vectors_before(run, uses_qlp) + 2,
                    offset_of_state(run) + (int64_t)sizeof(two_solves),
                    kr_minres_method.needs(run).device_state_bytes};
}

static kr_needs needs(const kr_run *run) {
  return needs_with(run, false);
}

static kr_needs needs_with_qlp(const kr_run *run) {
  return needs_with(run, true);
}

/* Starts MINRES on run->rhs, which has the given norm and carries the given rounding error. */
static kr_status start_minres(kr_run *run, double norm, double rounding, double target) {
  const double epsilon = kr_epsilon(run->system.space.dtype);
  const double roundings = 30;
  two_solves *s = state_of(run);
  s->noise = roundings * rounding;
  run->estimate = norm;
  run->target = target;
  run->estimates.growth = (kr_growth){0};
  KR_TRY(kr_minres_method.start(run));
  /* No step may magnify that rounding much. */
  kr_fused_run_of(run)->scalars.minres.singular_ratio = epsilon;
  if (run->stop == KR_STOP_NONE) {
    run->stop = norm <= target ? KR_STOP_TARGET : KR_STOP_ITERATIONS;
  }
  return KR_OK;
}

static double rounding_in_product(const kr_run *run, const two_solves *s) {
  return kr_epsilon(run->system.space.dtype) * fmax(1, run->estimates.norm) * s->outside;
}

static kr_status start_with(kr_run *run, bool uses_qlp) {
  const kr_system *system = &run->system;
  two_solves *s = state_of(run);
  const int64_t own = vectors_before(run, uses_qlp);
  *s = (two_solves){.is_projecting = true,
                    .uses_qlp = uses_qlp,
                    .rhs = kr_vector_of(run, own),
                    .y = kr_vector_of(run, own + 1),
                    .target = run->target,
                    .outside = run->estimate};
  double norm = 0;
  KR_TRY(kr_vector_clear(system->context, system->space, s->y));
  KR_TRY(kr_vector_scale(system->context, system->space, 1, run->rhs, s->rhs));
  if (uses_qlp) {
    return kr_minres_qlp_method.start(run);
  }
  KR_TRY(kr_system_apply(system, false, system->scale, s->rhs, run->rhs, &norm));

  /* The error in y is this residual over the least eigenvalue, so the target is well below the
     tolerance, but not below the rounding in K rhs, which lies partly in the null space. */
  const double head_start = 1e-3;
  return start_minres(
      run, norm, rounding_in_product(run, s),
      fmax(head_start * run->normal_target * s->outside, 2 * rounding_in_product(run, s)));
}

static kr_status start(kr_run *run) {
  return start_with(run, false);
}

static kr_status start_with_qlp(kr_run *run) {
  return start_with(run, true);
}

static kr_status take_image(kr_run *run, const two_solves *s) {
  const kr_system *system = &run->system;
  KR_TRY(kr_system_apply(system, false, system->scale, s->y, run->rhs, &(double){0}));
  return kr_vector_scale(system->context, system->space, 1, run->rhs, s->y);
}

static kr_status start_second_solve(kr_run *run, two_solves *s) {
  const kr_system *system = &run->system;
  KR_TRY(s->uses_qlp ? take_image(run, s) : KR_OK);
  const kr_combination outside = {
      system->space, {kr_times(1, s->rhs), kr_times(-1, s->y)}, .out = s->rhs};
  const kr_combination inside = {system->space, {kr_times(1, s->y)}, .out = run->rhs};
  const double rounding = rounding_in_product(run, s) * run->estimates.inverse_norm;
  double norm = 0;
  KR_TRY(kr_vector_combine_norm(system->context, &outside, &s->outside));
  KR_TRY(kr_vector_combine_norm(system->context, &inside, &norm));
  s->is_projecting = false;

  /* Small enough to pass the residual test if that is possible, or else the least-squares test. */
  const double target = s->outside < s->target / 2 ? s->target : run->normal_target * s->outside;
  return start_minres(run, norm, rounding,
                      fmax(target / 2, kr_epsilon(system->space.dtype) * norm));
}

/* A large residual near a null vector belongs to a small eigenvalue, so the run continues. A small
   one is rounding error, which MINRES would magnify, so the run stops. */
static void judge_stop(kr_run *run, const two_solves *s) {
  const bool is_small = !is_in_qlp(run) && minres_estimate(run) <= s->noise;
  if (run->stop == KR_STOP_SINGULAR || run->stop == KR_STOP_NEAR_NULL) {
    run->stop = run->stop == KR_STOP_SINGULAR || is_small ? KR_STOP_TARGET : KR_STOP_ITERATIONS;
  }
}

/* During the first solve the updates go to y, and the driver sees d = 0. */
static kr_status finish(kr_run *run) {
  const kr_system *system = &run->system;
  two_solves *s = state_of(run);
  const double inverse_norm = run->estimates.inverse_norm;
  KR_TRY(is_in_qlp(run) ? kr_minres_qlp_method.finish(run) : kr_minres_method.finish(run));
  if (!s->is_projecting) { /* the rounding in y excites the null space, so ignore the estimate */
    run->estimates.inverse_norm = inverse_norm;
  }
  judge_stop(run, s);
  if (s->is_projecting) {
    KR_TRY(kr_vector_add(system->context, system->space, 1, run->d, s->y));
    KR_TRY(kr_vector_clear(system->context, system->space, run->d));
    KR_TRY(run->stop == KR_STOP_TARGET ? start_second_solve(run, s) : KR_OK);
  }
  const double inside = s->is_projecting ? 0 : minres_estimate(run);
  run->estimate = hypot(s->outside, inside);
  return KR_OK;
}

/* Runs that are still in MINRES-QLP go first; the driver then calls again for the rest. */
static kr_status advance(kr_batch batch) {
  int64_t count = 0;
  for (int64_t k = 0; k < batch.count; k++) {
    if (is_in_qlp(batch.runs[k])) {
      kr_swap((void **)&batch.runs[count++], (void **)&batch.runs[k]);
    }
  }
  batch.count = count > 0 ? count : batch.count;
  return count > 0 ? kr_batch_step(batch, kr_minres_qlp_method.step)
                   : kr_minres_method.advance(batch);
}

const kr_method kr_minres_pinv_method = {
    .name = "minres",
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .advance = advance,
    .finish = finish,
};

const kr_method kr_qlp_pinv_method = {
    .name = "minres_qlp",
    .cost = KR_SHORT_RECURRENCE_COST,
    .for_restarts = &kr_minres_pinv_method, /* QLP cannot bring A r below sqrt(epsilon) */
    .needs = needs_with_qlp,
    .start = start_with_qlp,
    .advance = advance,
    .finish = finish,
};
