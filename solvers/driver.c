/* A solve is a series of cycles. Each starts the method afresh on the true residual, scaled to unit
   size, and lets it advance in legs of growing length. After every leg the driver recomputes the
   residual from the iterate, and keeps the iterate in x if it is the best so far. A cycle goes on
   while the method's estimate agrees with the truth; the solve goes on while cycles help. */
#include "solvers/driver.h"

#include "kernels/error.h"
#include "linalg/array.h"
#include "linalg/vector.h"

enum {
  FIRST_LEG = 256, /* iterations; each later leg doubles the cycle, so checks cost little */
  PATIENCE = 3     /* cycles in a row that may fail to help */
};

/* A method aims this far under the tolerance, lest the check fail by a hair: a little at first, and
   more once a check has failed. */
static const double first_margin = 0.95;
static const double later_margin = 0.5;

/* A true residual this many times the estimate is mostly rounding error, which the method cannot
   see. */
static const double drift = 2;

/* A cycle has helped if it leaves no more than this part of the best residual. */
static const double progress = 0.9;

typedef struct driver {
  kr_problem *problem;
  kr_run *run;
  const kr_system *system;
  kr_verdict *verdict;
  bool finished;

  const void *residual; /* of the current iterate; valid until the method next runs */
  double residual_norm;
  double rhs_scale;          /* of this cycle */
  double near_null_residual; /* the last good one that was close to a null vector, or 0 */
} driver;

static void finish(driver *d, kr_outcome outcome) {
  if (!d->finished) {
    d->verdict->outcome = outcome;
    d->finished = true;
  }
}

static void blame(driver *d, kr_culprit culprit) {
  if (!d->finished) {
    d->verdict->culprit = culprit;
  }
  finish(d, KR_NOT_FINITE);
}

/* The power of two that brings `norm` to between 1 and 2; scaling by it is exact. */
static double unit_scale(double norm) {
  const int largest_exponent = 1000;
  return norm > 0 ? ldexp(1, (int)kr_max(-largest_exponent, kr_min(-ilogb(norm), largest_exponent)))
                  : 1;
}

static kr_array iterate_as_array(const driver *d) {
  return kr_array_like(d->problem->x, d->system->context, d->problem->iterate,
                       d->system->space.dtype);
}

static kr_status keep_if_best(driver *d) {
  if (d->residual_norm < d->verdict->residual || isnan(d->verdict->residual)) {
    const kr_array iterate = iterate_as_array(d);
    KR_TRY(kr_copy(&iterate, d->problem->x));
    d->verdict->residual = d->residual_norm;
  }
  if (d->verdict->residual <= d->verdict->tolerance) {
    finish(d, KR_CONVERGED);
  }
  return KR_OK;
}

/* b - (A - shift I) x, as b - (A - shift I)(factor x) / factor. Even a shift of 0 takes part, so
   that a NaN in x cannot hide behind an empty column of A. */
static kr_status recompute_residual(driver *d, double factor, double *norm) {
  const kr_system *system = d->system;
  const void *x = d->problem->iterate;
  void *residual = d->run->scratch;
  if (factor != 1) {
    const kr_combination multiple = {system->space, {kr_times(factor, x)}, .out = d->run->d};
    KR_TRY(kr_vector_combine(system->context, &multiple));
  }
  KR_TRY(kr_act(&system->a, factor != 1 ? d->run->d : x, residual));
  const kr_combination difference = {
      system->space,
      {kr_times(-1 / factor, residual), {system->shift, x}, kr_times(1, d->problem->b)},
      .out = residual};
  d->residual = residual;
  return kr_vector_combine_norm(system->context, &difference, norm);
}

/* If x is so large that the rounding in A x rivals the residual, restarts can fit x to that
   rounding, and the residual then comes out small when it is not. The product with a multiple of x
   that is not a power of two rounds differently, and gives that away. Its residual counts instead
   if it is larger by more than the rounding that even an exact x shows. */
static kr_status confirm_residual(driver *d) {
  const double tolerance = d->verdict->tolerance;
  const double rounding = 4 * kr_epsilon(d->system->space.dtype) * d->verdict->b_norm;
  double second = 0;
  KR_TRY(recompute_residual(d, M_SQRT1_2, &second));
  const bool confirmed = second <= fmax(d->residual_norm, tolerance) + rounding;
  if (!confirmed) {
    d->residual_norm = second;
    return KR_OK;
  }
  /* If the solve goes on, it needs the first residual back. */
  return d->residual_norm > tolerance ? recompute_residual(d, 1, &d->residual_norm) : KR_OK;
}

/* The check. A residual needs confirming if it would end the solve, or if it would make x the best
   without the backing of the method's own `estimate`. */
static kr_status check_iterate(driver *d, double estimate) {
  KR_TRY(recompute_residual(d, 1, &d->residual_norm));
  const bool backed =
      d->verdict->restarts == 0 && fabs(d->residual_norm - estimate) <= 0.01 * estimate;
  if (d->residual_norm <= d->verdict->tolerance ||
      (d->residual_norm < d->verdict->residual && !backed)) {
    KR_TRY(confirm_residual(d));
  }
  if (isfinite(d->residual_norm)) {
    return keep_if_best(d);
  }

  double size = 0;
  KR_TRY(kr_vector_norm(d->system->context, d->system->space, d->problem->iterate, &size));
  blame(d, isfinite(size) ? KR_CULPRIT_OPERATOR : KR_CULPRIT_ITERATE);
  return KR_OK;
}

static kr_status start_from_zero(driver *d) {
  KR_TRY(kr_vector_clear(d->system->context, d->system->space, d->problem->iterate));
  d->residual = d->problem->b;
  d->residual_norm = d->verdict->b_norm;
  return keep_if_best(d);
}

static kr_status start_from_guess(driver *d) {
  const kr_array iterate = iterate_as_array(d);
  double norm = 0;
  KR_TRY(kr_copy(d->problem->x, &iterate));
  KR_TRY(kr_vector_norm(d->system->context, d->system->space, iterate.data, &norm));
  if (!isfinite(norm)) {
    blame(d, KR_CULPRIT_GUESS);
    return start_from_zero(d);
  }
  return check_iterate(d, NAN);
}

/* Chooses the scale that brings (A - shift I) M^-1 to about unit size, from its effect on rhs. */
static kr_status scale_operator(driver *d) {
  kr_run *run = d->run;
  const kr_system *system = d->system;
  const void *z = run->rhs;
  double norm = 0;
  if (system->m.op) {
    z = run->d;
    KR_TRY(kr_act(&system->m, run->rhs, run->d));
    KR_TRY(kr_vector_norm(system->context, system->space, z, &norm));
    if (!isfinite(norm)) {
      blame(d, KR_CULPRIT_PRECONDITIONER);
      return KR_OK;
    }
  }

  KR_TRY(kr_act(&system->a, z, run->scratch));
  const kr_combination image = {
      system->space, {kr_times(-1, run->scratch), {system->shift, z}}, .out = run->scratch};
  KR_TRY(kr_vector_combine_norm(system->context, &image, &norm));
  if (!isfinite(norm)) {
    blame(d, KR_CULPRIT_OPERATOR);
    return KR_OK;
  }
  run->system.scale = unit_scale(norm);
  return KR_OK;
}

static kr_status start_cycle(driver *d) {
  kr_run *run = d->run;
  const kr_system *system = d->system;
  const bool first = d->verdict->restarts == 0;
  d->rhs_scale = unit_scale(d->residual_norm);
  const kr_combination rhs = {
      system->space, {kr_times(d->rhs_scale, d->residual)}, .out = run->rhs};
  KR_TRY(kr_vector_combine(system->context, &rhs));
  if (first) {
    KR_TRY(scale_operator(d));
  }
  if (d->finished) {
    return KR_OK;
  }

  /* No cycle can gain more than the precision holds. */
  run->estimate = d->residual_norm * d->rhs_scale;
  run->target = fmax((first ? first_margin : later_margin) * d->verdict->tolerance * d->rhs_scale,
                     kr_epsilon(system->space.dtype) * run->estimate);
  run->monitor.to_relative = 1 / d->rhs_scale / d->verdict->b_norm;
  return d->problem->method->start(run);
}

/* The method sums its steps apart from the iterate, whose size would swamp their last digits. */
static kr_status run_leg(driver *d, int64_t length) {
  kr_run *run = d->run;
  const kr_system *system = d->system;
  run->last_iteration =
      run->iterations + kr_min(length, d->problem->max_iterations - run->iterations);
  KR_TRY(kr_vector_clear(system->context, system->space, run->d));
  KR_TRY(d->problem->method->advance(run));

  void *x = d->problem->iterate;
  const kr_combination step = {
      system->space, {kr_times(system->scale / d->rhs_scale, run->d), kr_times(1, x)}, .out = x};
  KR_TRY(kr_vector_combine(system->context, &step));
  return check_iterate(d, run->estimate / d->rhs_scale);
}

/* Ends the solve if the method, the monitor or the limit on iterations calls for that. */
static void heed_stop(driver *d) {
  const kr_run *run = d->run;
  if (run->stop == KR_STOP_OPERATOR_NOT_FINITE) {
    blame(d, KR_CULPRIT_OPERATOR);
  } else if (run->stop == KR_STOP_PRECONDITIONER_NOT_FINITE) {
    blame(d, KR_CULPRIT_PRECONDITIONER);
  } else if (run->stop == KR_STOP_INDEFINITE) {
    finish(d, KR_INDEFINITE_PRECONDITIONER);
  } else if (run->monitor.has_stopped) {
    finish(d, KR_STOPPED);
  } else if (run->iterations >= d->problem->max_iterations) {
    finish(d, KR_MAX_ITERATIONS);
  }
}

static kr_status run_cycle(driver *d) {
  kr_run *run = d->run;
  const int64_t first_iteration = run->iterations;
  KR_TRY(start_cycle(d));
  heed_stop(d);

  bool resumable = true;
  while (resumable && !d->finished) {
    KR_TRY(run_leg(d, kr_max(FIRST_LEG, run->iterations - first_iteration)));
    heed_stop(d);
    const bool near_null = run->stop == KR_STOP_NEAR_NULL || run->stop == KR_STOP_SINGULAR;
    if (near_null && d->residual_norm <= drift * d->verdict->residual) {
      d->near_null_residual = d->residual_norm;
    }
    resumable = (run->stop == KR_STOP_ITERATIONS || run->stop == KR_STOP_NEAR_NULL) &&
                d->residual_norm * d->rhs_scale <= drift * run->estimate;
  }
  return KR_OK;
}

/* Cycles no longer help. The best residual is the part of b outside the range of A if it was close
   to a null vector and is more than rounding error, or if it is so large that no other A could
   leave it. */
static void give_up(driver *d) {
  const double roundings = 1000;
  const double hardly_reduced = 0.01;
  const double best = d->verdict->residual / d->verdict->b_norm;
  const bool at_null_vector = d->near_null_residual > 0 &&
                              d->near_null_residual <= drift * d->verdict->residual &&
                              best > roundings * kr_epsilon(d->system->space.dtype);
  finish(d, at_null_vector || best > hardly_reduced ? KR_INCONSISTENT : KR_ACCURACY_LIMIT);
}

static kr_status run_cycles(driver *d) {
  kr_run *run = d->run;
  kr_verdict *verdict = d->verdict;
  for (int idle_cycles = 0; !d->finished;) {
    const double best_before = verdict->residual;
    const int64_t iterations_before = run->iterations;
    KR_TRY(run_cycle(d));

    /* A tolerance of zero asks for all the iterations, useful or not. */
    const bool helped = verdict->tolerance > 0 ? verdict->residual <= progress * best_before
                                               : run->iterations > iterations_before;
    idle_cycles = helped ? 0 : idle_cycles + 1;
    if (idle_cycles == PATIENCE) {
      give_up(d);
    }
    verdict->restarts += !d->finished && verdict->restarts < INT32_MAX;
  }
  return KR_OK;
}

kr_status kr_drive(kr_problem *problem, kr_verdict *verdict) {
  kr_run *run = &problem->run;
  driver d = {.problem = problem, .run = run, .system = &run->system, .verdict = verdict};
  *verdict = (kr_verdict){.outcome = KR_FAILED, .residual = NAN};

  KR_TRY(kr_vector_norm(d.system->context, d.system->space, problem->b, &verdict->b_norm));
  if (!isfinite(verdict->b_norm)) {
    blame(&d, KR_CULPRIT_B);
    return problem->guess ? KR_OK : start_from_zero(&d);
  }
  verdict->tolerance = fmax(problem->rtol * verdict->b_norm, problem->atol);
  KR_TRY(problem->guess && verdict->b_norm > 0 ? start_from_guess(&d) : start_from_zero(&d));

  run->monitor.to_relative = verdict->b_norm > 0 ? 1 / verdict->b_norm : 0;
  run->monitor.progress = (kr_progress){.max_iterations = problem->max_iterations,
                                        .tolerance = verdict->tolerance * run->monitor.to_relative};
  kr_observe(&run->monitor, 0, d.residual_norm);
  heed_stop(&d);
  return run_cycles(&d);
}
