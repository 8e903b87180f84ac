/* What "auto" does. */
#ifndef KRAIT_SOLVERS_AUTO_POLICY_H
#define KRAIT_SOLVERS_AUTO_POLICY_H
#include "krait/solver.h"
#include "solvers/auto/cost_model.h"

/* What became of a rung. */
typedef struct kr_experience {
  int tries;
  double cost; /* of finishing with it, as it looked when it was left; infinite if it failed */
} kr_experience;

/* It starts zeroed. */
typedef struct kr_policy {
  /* Its decision: */
  kr_rung rung;
  kr_recipe recipe;
  double most_work; /* for its set-up */
  char reason[sizeof((kr_attempt *)0)->reason];
  int64_t trial;     /* the iterations that it should need */
  int64_t next_look; /* the iteration after which it wants a review */

  bool is_closed; /* it has nothing more to offer */
  kr_experience past[KR_RUNGS];
  double plain_needs;    /* the iterations that the plain rung would take in all, or 0 */
  double spent, staked;  /* on iterations, and on set-ups */
  int64_t began, looked; /* the iterations at which this attempt began, and was last reviewed */
  double first_residual, residual; /* as it was at those */
} kr_policy;

/* The option's value, or what it comes to for auto. */
int kr_policy_reductions(const kr_operator *a, const kr_settings *settings);

/* Whether the plain rung should have Jacobi, for a diagonal with this ratio of its extremes. */
bool kr_policy_scales(double spread);

/* The first decision. `known` is null if the solve can take no preconditioner. */
kr_policy kr_policy_start(const kr_settings *settings, const kr_known *known);

/* An attempt begins. */
void kr_policy_begin(kr_policy *policy, const kr_standing *now);

/* Each sets `*moves` if it has decided on another rung: while the attempt is running, or after it
   has failed with `outcome`, which is KR_FAILED if it could not be set up. */
kr_status kr_policy_review(kr_policy *policy, const kr_standing *now, bool *moves);
kr_status kr_policy_recover(kr_policy *policy, const kr_standing *now, kr_outcome outcome,
                            bool *moves);

#endif
