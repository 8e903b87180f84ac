/* The search for the cheapest candidate, which analyses A only as far as that could pay. */
#ifndef KRAIT_SOLVERS_AUTO_SEARCH_H
#define KRAIT_SOLVERS_AUTO_SEARCH_H

#include "solvers/auto/policy.h"

/* The cost of a candidate that is taken only for want of another. Infinity would rule it out. */
static const double kr_last_resort = DBL_MAX / 2;

enum { KR_MAX_TRIES = 2 }; /* a candidate can be tried again, if its successors do worse */

typedef struct kr_search_limits {
  double continuing;   /* a candidate must cost less */
  double setup_budget; /* and need no larger a budget */
  bool is_running;     /* the present attempt can go on, which makes that budget grow */
} kr_search_limits;

typedef struct kr_search_result {
  kr_candidate candidate; /* KR_CANDIDATES if none is within the limits */
  kr_cost_estimate estimate;
} kr_search_result;

/* If the entries do not fit in memory, or hold a NaN, the solve continues without statistics. */
kr_status kr_search_stats(const kr_solve_progress *now, bool *has_stats);

/* Whether the kind can be priced. With `has_stats` false, only a matrix-free one can. */
bool kr_is_forecast_possible(const kr_analysis *analysis, int kind, bool has_stats);
bool kr_has_matrix_free_choice(const kr_analysis *analysis);

/* Finds the cheapest candidate but the present one. */
kr_status kr_search(kr_policy *policy, const kr_solve_progress *now, kr_search_limits limits,
                    kr_search_result *out);

/* Makes it the present choice. */
void kr_policy_move_to(kr_policy *policy, const kr_search_result *found);

#endif
