/* When "auto" switches to another preconditioner, and to which. */
#ifndef KRAIT_SOLVERS_AUTO_POLICY_H
#define KRAIT_SOLVERS_AUTO_POLICY_H

#include "krait/solver.h"
#include "solvers/auto/cost_model.h"

/* Work that is always allowed: some tenths of a second. */
static const double kr_free_work = 1e9;

typedef struct kr_candidate_history {
  int tries;
  double cost; /* of finishing with it, estimated when it was abandoned; infinite if it failed */
} kr_candidate_history;

/* The solves in a row that have succeeded with the same method and preconditioner options. */
typedef struct kr_series {
  int64_t solves;
  int64_t setups;  /* those of them that had new values of A, or another shift */
  int64_t version; /* of A, at the last */
  double complex shift;
  int64_t iterations;          /* of the last one's last attempt */
  double costs[KR_CANDIDATES]; /* of one column in the last solve that ended with each; or 0 */
} kr_series;

/* What one solve leaves for the next. */
typedef struct kr_policy_memory {
  bool keeps_choice; /* the last solve succeeded, and the next may start with its candidate */
  kr_series series;
  int64_t fresh_iterations; /* as in kr_solve_progress */
  int64_t needs_double_at;  /* the version of A for which mixed precision fell short, or 0 */

  /* After a stale preconditioner has cost more than a new one, so many new values get a new one at
     once. Each such loss in a row doubles the pause. */
  int renewals_left, pause;
} kr_policy_memory;

/* All of the policy's state. It starts zeroed. */
typedef struct kr_policy {
  kr_policy_memory memory;

  /* The present choice. */
  kr_candidate candidate;
  kr_precond_options options;
  double max_work; /* that its set-up may take, or 0 */
  char reason[sizeof((kr_attempt *)0)->reason];
  int64_t trial;       /* the iterations that it should need */
  int64_t next_review; /* the iteration after which to review it */

  /* The search so far. */
  bool is_closed;      /* no candidate is left */
  bool lacks_ordering; /* ordering A failed */
  kr_candidate_history past[KR_CANDIDATES];
  double plain_iterations;   /* as in kr_forecast_query */
  double spent, setup_spent; /* on iterations, and on set-ups */
  int64_t began, reviewed;   /* the iterations at which this attempt began, and was last reviewed */
  double first_residual, residual; /* at those two */
  double slowing; /* the mean rate of the attempt over its rate since the last review but one */
} kr_policy;

/* The `reductions` option, with auto resolved. */
int kr_policy_reductions(const kr_operator *a, const kr_settings *settings);

/* Whether Jacobi pays, for a diagonal with this ratio of its largest entry to its smallest. */
bool kr_jacobi_pays(double spread);

/* Starts a new search, with these options as the present choice. */
void kr_policy_reset(kr_policy *policy, kr_precond_options options, const char *reason);

/* Makes a solve's first choice: the last solve's, if `may_keep` and that solve succeeded, or else
   the cheapest. `hints` is null if the solve can take no preconditioner. */
void kr_policy_start(kr_policy *policy, const kr_settings *settings, const kr_host_hints *hints,
                     bool may_keep);

/* Changes a first choice of Jacobi where A's size and statistics show that it would lose. */
kr_status kr_policy_look_ahead(kr_policy *policy, const kr_solve_progress *now);

/* Called after a solve that succeeded, with the iterations of its last attempt. */
void kr_policy_record_solve(kr_policy *policy, const kr_solve_progress *now, int64_t iterations);

/* After 2, 4, 8, ... solves, changes the kept choice if another's set-up would pay over those to
   come. */
bool kr_policy_may_reconsider(const kr_policy *policy);
kr_status kr_policy_reconsider(kr_policy *policy, const kr_solve_progress *now);

/* Called when an attempt begins. */
void kr_policy_begin(kr_policy *policy, const kr_solve_progress *now);

/* Each sets `*moves` if it has chosen another candidate: while the attempt is running, or after it
   has failed with `outcome`, which is KR_FAILED if it could not be set up. */
kr_status kr_policy_review(kr_policy *policy, const kr_solve_progress *now, bool *moves);
kr_status kr_policy_recover(kr_policy *policy, const kr_solve_progress *now, kr_outcome outcome,
                            bool *moves);

/* Whether any preconditioner but Jacobi could be chosen. The analysis has been started. */
bool kr_policy_has_choice(const kr_analysis *analysis);

#endif
