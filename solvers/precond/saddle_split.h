/* Telling the two fields of a saddle point [[F, B^H], [B, -C]] apart. On several ranks the
   calls that return a status are collective. */
#ifndef KRAIT_SOLVERS_PRECOND_SADDLE_SPLIT_H
#define KRAIT_SOLVERS_PRECOND_SADDLE_SPLIT_H
#include "solvers/precond/forecast.h"

/* Selects the unknowns of F and of C, by the hints, or else by A's blocks, or else by the signs of
   its diagonal. It refuses if either field is empty. */
kr_status kr_split_saddle(kr_arena *arena, kr_analysis *analysis, int32_t **fields,
                          kr_selection parts[2]);

/* Finds the analysis's `first_block`, if A may be a saddle point. */
kr_status kr_survey_saddle(kr_analysis *analysis);

static inline bool kr_has_saddle_hints(const kr_host_hints *hints) {
  return hints->fields || hints->inverses[0] || hints->inverses[1];
}

/* Whether its statistics or the hints suggest that. */
bool kr_may_be_saddle(const kr_analysis *analysis);

/* The rows of any near-null vectors that belong to the first field. */
kr_status kr_first_block_near_null(kr_arena *arena, const kr_analysis *analysis, kr_selection first,
                                   kr_near_null *out);

/* Those that also serve the Schur complement. The block size and the ordering are meant for F. */
static inline kr_precond_options kr_schur_options(const kr_precond_options *given) {
  return (kr_precond_options){.drop_tolerance = given->drop_tolerance,
                              .fill = given->fill,
                              .degree = given->degree,
                              .overlap = given->overlap};
}

/* Whether A is a saddle point whose first block is like a Laplacian. On one rank it surveys that
   block, if need be; on several that was done with the whole. */
bool kr_is_flow(const kr_forecast_query *query);

#endif
