/* d = K^+ rhs for a Hermitian K, by two runs of MINRES from zero:

     K y = K rhs    y is the part of rhs in the range of K
     K d = y

   Both systems are consistent, so both solutions stay in the range, and are the shortest. One run
   on K d = rhs would gather the part of rhs in the null space into d. */
#include "solvers/methods/loop.h"

typedef struct two_solves {
  kr_looping minres;
  bool is_projecting;
  void *rhs, *y;
  double target;  /* the driver's */
  double outside; /* ||rhs - y|| */
  double noise;   /* a residual up to this may be rounding that lies in the null space */
} two_solves;

static kr_needs needs(const kr_run *run) {
  const kr_needs minres = kr_minres_needs(run);
  return (kr_needs){minres.vectors + 2, sizeof(two_solves), minres.device_state_bytes};
}

/* On run->rhs, which has that norm, and so much rounding from the way that it was made. */
static kr_status start_minres(kr_run *run, double norm, double rounding, double target) {
  const double epsilon = kr_epsilon(run->system.space.dtype);
  const double roundings = 30;
  two_solves *s = run->state;
  s->noise = roundings * rounding;
  run->estimate = norm;
  run->target = target;
  run->estimates.growth = (kr_growth){0};
  KR_TRY(kr_minres_start(run));
  s->minres.scalars.minres.singular_ratio = epsilon; /* no step may magnify that rounding much */
  if (run->stop == KR_STOP_NONE) {
    run->stop = norm <= target ? KR_STOP_TARGET : KR_STOP_ITERATIONS;
  }
  return KR_OK;
}

static double rounding_in_product(const kr_run *run, const two_solves *s) {
  return kr_epsilon(run->system.space.dtype) * fmax(1, run->estimates.norm) * s->outside;
}

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  two_solves *s = run->state;
  const int64_t own = kr_minres_needs(run).vectors;
  *s = (two_solves){.is_projecting = true,
                    .rhs = kr_vector_of(run, own),
                    .y = kr_vector_of(run, own + 1),
                    .target = run->target,
                    .outside = run->estimate};
  double norm = 0;
  KR_TRY(kr_vector_clear(system->context, system->space, s->y));
  KR_TRY(kr_vector_scale(system->context, system->space, 1, run->rhs, s->rhs));
  KR_TRY(kr_system_apply(system, false, system->scale, s->rhs, run->rhs, &norm));

  /* The error in y is this residual over the least eigenvalue, so it aims well below the tolerance,
     but not below the rounding in K rhs, which lies partly in the null space. */
  const double head_start = 1e-3;
  return start_minres(
      run, norm, rounding_in_product(run, s),
      fmax(head_start * run->normal_target * s->outside, 2 * rounding_in_product(run, s)));
}

static kr_status start_second_solve(kr_run *run, two_solves *s) {
  const kr_system *system = &run->system;
  const kr_combination outside = {
      system->space, {kr_times(1, s->rhs), kr_times(-1, s->y)}, .out = s->rhs};
  const kr_combination inside = {system->space, {kr_times(1, s->y)}, .out = run->rhs};
  const double rounding = rounding_in_product(run, s) * run->estimates.inverse_norm;
  double norm = 0;
  KR_TRY(kr_vector_combine_norm(system->context, &outside, &s->outside));
  KR_TRY(kr_vector_combine_norm(system->context, &inside, &norm));
  s->is_projecting = false;

  /* Enough for the residual to pass, if it can, or else for the check of least squares. */
  const double target = s->outside < s->target / 2 ? s->target : run->normal_target * s->outside;
  return start_minres(run, norm, rounding,
                      fmax(target / 2, kr_epsilon(system->space.dtype) * norm));
}

/* A residual near a null vector belongs to a small eigenvalue while it is large. Once it is small
   it is rounding, which MINRES would magnify. */
static void judge_stop(kr_run *run, const two_solves *s) {
  const bool is_small = s->minres.scalars.course.latest.estimate <= s->noise;
  if (run->stop == KR_STOP_SINGULAR || run->stop == KR_STOP_NEAR_NULL) {
    run->stop = run->stop == KR_STOP_SINGULAR || is_small ? KR_STOP_TARGET : KR_STOP_ITERATIONS;
  }
}

/* While it projects, its steps go to y, and the driver sees none. */
static kr_status finish(kr_run *run) {
  const kr_system *system = &run->system;
  two_solves *s = run->state;
  const double inverse_norm = run->estimates.inverse_norm;
  KR_TRY(kr_minres_finish(run));
  if (!s->is_projecting) { /* y has enough rounding for the null space to show */
    run->estimates.inverse_norm = inverse_norm;
  }
  judge_stop(run, s);
  if (s->is_projecting) {
    KR_TRY(kr_vector_add(system->context, system->space, 1, run->d, s->y));
    KR_TRY(kr_vector_clear(system->context, system->space, run->d));
    KR_TRY(run->stop == KR_STOP_TARGET ? start_second_solve(run, s) : KR_OK);
  }
  const double inside = s->is_projecting ? 0 : s->minres.scalars.course.latest.estimate;
  run->estimate = hypot(s->outside, inside);
  return KR_OK;
}

const kr_method kr_minres_pinv_method = {
    .name = "minres",
    .needs = needs,
    .start = start,
    .advance = kr_loop_advance,
    .finish = finish,
};
