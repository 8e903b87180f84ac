/* What "auto" does. */
#ifndef KRAIT_SOLVERS_AUTO_POLICY_H
#define KRAIT_SOLVERS_AUTO_POLICY_H
#include "krait/solver.h"
#include "solvers/auto/cost_model.h"

/* What became of a rung. */
typedef struct kr_candidate_history {
  int tries;
  double cost; /* of finishing with it, as it looked when it was left; infinite if it failed */
} kr_candidate_history;

/* It starts zeroed. */
typedef struct kr_policy {
  /* Its decision: */
  kr_candidate candidate;
  kr_precond_options options;
  double most_work; /* for its set-up */
  char reason[sizeof((kr_attempt *)0)->reason];
  int64_t trial;       /* the iterations that it should need */
  int64_t next_review; /* the iteration after which it wants a review */

  bool is_closed; /* it has nothing more to offer */
  kr_candidate_history past[KR_CANDIDATES];
  double plain_needs;        /* the iterations that the plain rung would take in all, or 0 */
  double spent, setup_spent; /* on iterations, and on set-ups */
  int64_t began, reviewed;   /* the iterations at which this attempt began, and was last reviewed */
  double first_residual, residual; /* as it was at those */
} kr_policy;

/* The option's value, or what it comes to for auto. */
int kr_policy_reductions(const kr_operator *a, const kr_settings *settings);

/* Whether the plain rung should have Jacobi, for a diagonal with this ratio of its extremes. */
bool kr_policy_scales(double spread);

/* The first decision. `hints` is null if the solve can take no preconditioner. */
kr_policy kr_policy_start(const kr_settings *settings, const kr_host_hints *hints);

/* An attempt begins. */
void kr_policy_begin(kr_policy *policy, const kr_solve_progress *now);

/* Each sets `*moves` if it has decided on another rung: while the attempt is running, or after it
   has failed with `outcome`, which is KR_FAILED if it could not be set up. */
kr_status kr_policy_review(kr_policy *policy, const kr_solve_progress *now, bool *moves);
kr_status kr_policy_recover(kr_policy *policy, const kr_solve_progress *now, kr_outcome outcome,
                            bool *moves);

#endif
