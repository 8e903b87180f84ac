#include "solvers/driver/targets.h"

#include "solvers/driver/restart.h"
#include "solvers/driver/stopping_test.h"

/* A target over the residual that is wanted: at first, after a failed check, after a restart. */
static const double first_margin = 0.99;
static const double second_margin = 0.9;
static const double later_margin = 0.5;

/* The error estimate needs an iterate from shortly before the target: the waypoint. */
static void set_waypoint(kr_column *c) {
  const double distance = 50;
  kr_run *run = &c->run;
  const double gain = run->estimate / run->target;
  const bool is_wanted = c->problem->rescaling && !c->problem->is_least_squares && gain > distance;
  run->waypoint = is_wanted ? run->target * fmin(distance, sqrt(gain)) : 0;
}

/* No cycle can gain more than the precision holds. */
static double least_target(const kr_column *c) {
  return kr_epsilon(c->run.system.space.dtype) * c->first_estimate;
}

/* The reduction for one cycle in single precision, if all cycles together must achieve `wanted`.
   Each restart loses the Krylov space, so the fewest cycles share the digits evenly. A cycle gains
   at most five, beyond which the method's estimate usually departs from the true residual. */
static double reduction_in_single(double wanted) {
  const double least = 1e-5;
  return wanted > 0 ? pow(wanted, 1 / fmax(1, ceil(log(wanted) / log(least)))) : least;
}

/* Mixed precision restarts anyway, so its targets include verification from the start. */
void kr_set_first_targets(kr_column *c) {
  const kr_problem *problem = c->problem;
  kr_run *run = &c->run;
  const double margin = c->cycles == 0 ? first_margin : later_margin;
  const kr_reduction wanted = kr_reduction_wanted(c, &c->now, margin, problem->is_mixed);
  const double reduction =
      problem->is_mixed ? reduction_in_single(fmin(wanted.residual, 1)) : wanted.residual;
  c->first_estimate = c->rhs_norm * c->rhs_scale;
  run->target = fmax(reduction * c->first_estimate, least_target(c));
  run->normal_target = 0;
  if (problem->is_least_squares) {
    const double aim = wanted.normal * c->now.scaled_normal / c->result.norm;
    run->normal_target =
        fmax(aim > 0 ? aim : margin * problem->rtol, kr_epsilon(c->original.space.dtype));
  }
  set_waypoint(c);
}

bool kr_lower_targets(kr_column *c) {
  kr_run *run = &c->run;
  const double least = least_target(c);
  if (!c->problem->rescaling || c->problem->is_mixed || run->estimate <= kr_drift * least ||
      (!c->problem->is_least_squares && kr_is_at_rounding(c, &c->now))) {
    return false;
  }
  const kr_reduction wanted = kr_reduction_wanted(c, &c->now, second_margin, false);
  run->target = fmax(fmin(wanted.residual, second_margin) * run->estimate, least);
  if (c->problem->is_least_squares) {
    run->normal_target = fmin(wanted.normal, later_margin) * run->normal_estimate;
  }
  set_waypoint(c);
  return true;
}

/* Rounding in large rows can keep ||r|| up while the method still gains on the small rows, and a
   restart would not remove it. In least squares, A^H r drifts from its estimate and r does not. */
bool kr_follows_estimate(const kr_column *c, const kr_measures *before) {
  const double gain = 0.9;
  const double roundings = 4;
  const kr_measures *now = &c->now;
  if (c->problem->is_least_squares && c->run.stop == KR_STOP_TARGET &&
      !(now->scaled_normal * now->damped_residual <=
        gain * before->scaled_normal * before->damped_residual)) {
    return false;
  }
  if (c->rhs_norm * c->rhs_scale <= kr_drift * c->run.estimate) {
    return true;
  }
  return now->residual <= roundings * now->rounding && now->scaled <= gain * before->scaled &&
         now->scaled > kr_large_gain * now->scaled_rounding;
}
