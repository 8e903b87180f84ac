/* A member's solve: cycles of its method, each followed by the three tests of krait/solver.h. It is
   the driver of solvers/driver/, cut down to what a team can do by itself. */

// clang-format off
#include "kernels/batch/member.inc"
#include "kernels/batch/run.inc"
#include "kernels/krylov/step_parts.inc"
#include "kernels/krylov/bicgstab.inc"
#include "kernels/batch/scaling.inc"
#include "kernels/batch/methods.inc"
// clang-format on

/* The 2-norms of a residual s of K y = c, by the member's three measures, and of y by two. */
typedef struct measures {
  double own, plain, scaled;
  double y, x;
} measures;

KR_STEP_FN measures measure(const member *m, const chunk *s, const chunk *y) {
  double sums[5] = {0};
  OWN_ROWS(row, m->rows) {
    const double of_s = squared_size(element_of(s, row));
    const double of_y = squared_size(element_of(y, row));
    sums[0] += of_s;
    sums[1] += of_s * m->to_plain[row] * m->to_plain[row];
    sums[2] += of_s * m->to_scaled[row] * m->to_scaled[row];
    sums[3] += of_y;
    sums[4] += of_y * m->to_x[row] * m->to_x[row];
  }
  team_sums(m->threads, sums, 5);
  const measures norms = {sqrt(sums[0]), sqrt(sums[1]), sqrt(sums[2]), sqrt(sums[3]),
                          sqrt(sums[4])};
  return norms;
}

/* Leaves the residual in `r`. */
KR_STEP_FN measures measure_trial(const member *m) {
  team_wait(m->threads);
  OWN_ROWS(i, m->chunks) {
    m->r[i] = m->c[i] - multiply_chunk(&m->job->pattern, m->k, i, m->trial);
  }
  return measure(m, m->r, m->trial);
}

typedef struct progress {
  measures first, best; /* of zero, and of y */
  double tolerance, error_tolerance;
  double inverse_bound; /* on ||K^-1||, where the diagonal dominates; or infinite */
} progress;

KR_STEP_FN double rounding_in(const member *m, const progress *p) {
  return kr_epsilon(m->job->dtype) * (p->first.own + p->best.y);
}

KR_STEP_FN bool is_at_rounding(const member *m, const progress *p) {
  const double usual_roundings = 4;
  return p->best.own <= usual_roundings * rounding_in(m, p);
}

KR_STEP_FN double error_for(const member *m, const progress *p, double inverse_norm) {
  return inverse_norm * (p->best.own + rounding_in(m, p) / 4) / p->best.x;
}

/* The factor by which the residuals exceed the tolerance. */
KR_STEP_FN double excess_of(const member *m, const progress *p) {
  const double scaled = m->job->is_checked ? kr_quotient(p->best.scaled, p->first.scaled) : 0;
  const double worst = kr_larger(p->best.plain / p->first.plain, scaled);
  return worst > 0 ? worst / p->tolerance : 0;
}

/* No run sees an eigenvalue until the residual is under that eigenvector's part of c. So without a
   bound that rules out tiny ones, the solve goes on to this residual, as the driver does. */
KR_STEP_FN double verified_residual(const progress *p) {
  return p->tolerance * sqrt(p->tolerance) * p->first.own;
}

KR_STEP_FN bool has_small_error(const member *m, const progress *p, const kr_run *run) {
  const bool is_verified = p->best.own <= verified_residual(p) || is_at_rounding(m, p);
  return !m->job->is_checked || p->error_tolerance >= 1 ||
         error_for(m, p, p->inverse_bound) <= p->error_tolerance ||
         (is_verified && run->inverse_norm > 0 &&
          error_for(m, p, run->inverse_norm) <= p->error_tolerance);
}

/* A later cycle gains two digits at least, to show the error, and none gains more than the
   precision holds. */
KR_STEP_FN double next_target(const member *m, const progress *p, bool is_first) {
  const double margin = 0.5;
  const double now = p->best.own;
  const double for_residuals = margin * now / excess_of(m, p);
  const bool has_bound = p->inverse_bound * p->tolerance <= p->error_tolerance;
  const bool needs_verifying =
      m->job->is_checked && p->error_tolerance < 1 && !(has_bound && is_first);
  const double target = fmin(for_residuals, needs_verifying ? margin * verified_residual(p) : now);
  return fmax(is_first ? target : fmin(target, now / 100), kr_epsilon(m->job->dtype) * now / 4);
}

KR_STEP_FN void run_cycle(const member *m, const progress *p, kr_member_method method,
                          kr_run *run) {
  const double norm = p->best.own;
  run->target = next_target(m, p, run->iterations == 0 && !m->job->has_guess);
  run->leg_start = norm;
  clear_vector(m, m->d);
  if (method == KR_MEMBER_CG) {
    run_cg(run, norm);
  } else if (method == KR_MEMBER_MINRES) {
    run_minres(run, norm);
  } else {
    run_bicgstab(run, norm);
  }
  end_leg(run, 0);
  run->has_met_null_vector |= run->stop == KR_STOP_SINGULAR;
}

/* Keeps the trial iterate if it is better, and otherwise returns to y. */
KR_STEP_FN void judge_trial(const member *m, progress *p) {
  const measures now = measure_trial(m);
  const double rounding = kr_epsilon(m->job->dtype);
  if (now.own + rounding * now.y < p->best.own + rounding * p->best.y) {
    p->best = now;
    copy_vector(m, m->trial, m->y);
  } else {
    copy_vector(m, m->y, m->trial);
    measure_trial(m);
  }
}

/* For a member whose cycles gain no more. */
KR_STEP_FN kr_outcome final_outcome(const member *m, const progress *p, const kr_run *run) {
  const double no_digits = 0.01;
  if (m->job->may_relax_rtol && is_at_rounding(m, p) && has_small_error(m, p, run)) {
    return KR_SOLVED_TO_ROUNDING;
  }
  const bool is_singular =
      run->has_met_null_vector || run->inverse_norm * kr_epsilon(m->job->dtype) > no_digits;
  return run->stop == KR_STOP_INDEFINITE_OPERATOR                      ? KR_INDEFINITE_OPERATOR
         : is_singular && excess_of(m, p) > 1 && !is_at_rounding(m, p) ? KR_INCONSISTENT
         : run->iterations >= m->job->max_iterations                   ? KR_MAX_ITERATIONS
         : run->stop == KR_STOP_BREAKDOWN                              ? KR_BREAKDOWN
                                                                       : KR_ACCURACY_LIMIT;
}

/* If it was left to choose, CG gives way to MINRES when it meets a direction that is not positive.
 */
KR_STEP_FN kr_outcome take_cycles(const member *m, progress *p, kr_run *run,
                                  kr_member_method *method) {
  const int most_retries = 2;
  for (int retries = 0;;) {
    if (excess_of(m, p) <= 1 && (p->best.own == 0 || has_small_error(m, p, run))) {
      return KR_CONVERGED;
    }
    if (retries > most_retries || run->iterations >= m->job->max_iterations || p->best.own == 0) {
      return final_outcome(m, p, run);
    }
    const double before = p->best.own;
    run_cycle(m, p, *method, run);
    judge_trial(m, p);

    const bool gives_way = !m->job->method && *method == KR_MEMBER_CG && run->stop > KR_STOP_TARGET;
    *method = gives_way ? KR_MEMBER_MINRES : *method;
    const bool has_gained = p->best.own < before / 2 && run->stop != KR_STOP_INDEFINITE_OPERATOR;
    retries += gives_way || has_gained ? 0 : run->stop == KR_STOP_BREAKDOWN ? 1 : most_retries + 1;
  }
}

KR_STEP_FN void solve_loaded(member *m, kr_member_report *report) {
  const double error_over_residual = 1000;
  const kr_member_solves *job = m->job;
  kr_run run = {{m, {job->dtype, m->rows}, 1, {false}}, m->d};
  progress p;
  p.first = p.best = measure(m, m->c, m->y);
  p.tolerance = kr_larger(job->rtol, job->atol / m->b_unit / p.first.plain);
  p.error_tolerance =
      job->error_tolerance >= 0 ? job->error_tolerance : error_over_residual * p.tolerance;
  p.inverse_bound = job->has_jacobi && m->dominance < 1 ? 1 / (1 - m->dominance) : INFINITY;
  /* Constants are often nearly a null vector, which b then hardly shows. */
  const bool is_nearly_null =
      m->imbalance > 4 * kr_epsilon(job->dtype) && m->imbalance < sqrt(p.tolerance);
  run.inverse_norm = is_nearly_null ? 0.5 / m->imbalance : 0;
  if (job->has_guess) {
    judge_trial(m, &p);
  } else {
    copy_vector(m, m->c, m->r);
    team_wait(m->threads);
  }

  report->outcome = take_cycles(m, &p, &run, &report->method);
  report->iterations = run.iterations;
  report->residual = p.best.plain / p.first.plain;
  if (job->is_checked && run.inverse_norm > 0 && p.best.x > 0) {
    report->error_estimate = error_for(m, &p, run.inverse_norm);
  }
}

KR_STEP_FN kr_member_report solve_member(member *m, int64_t index) {
  const kr_member_method named = m->job->method;
  kr_member_report report = {KR_FAILED, named, 0, NAN, NAN, {0, 0}};
  m->index = index;
  load_member(m);
  if (!named) {
    report.method = !m->is_hermitian ? KR_MEMBER_BICGSTAB
                    : m->sign != 0   ? KR_MEMBER_CG
                                     : KR_MEMBER_MINRES;
  }

  if (!m->is_finite) {
    report.outcome = KR_NOT_FINITE;
  } else if (m->b_unit == 0) {
    report.outcome = KR_CONVERGED;
    report.residual = report.error_estimate = 0;
  } else if (m->is_hermitian || report.method == KR_MEMBER_BICGSTAB) {
    solve_loaded(m, &report);
  }
  report.outcome = store_solution(m) ? report.outcome : KR_NOT_FINITE;
  return report;
}
