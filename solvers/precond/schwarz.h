/* Additive Schwarz: each rank inverts a subdomain, which is its own rows and `overlap` layers of
   its neighbours'. With `gather`, the first rank's subdomain is the whole matrix, and no other has
   one. Both calls are collective. */
#ifndef KRAIT_SOLVERS_PRECOND_SCHWARZ_H
#define KRAIT_SOLVERS_PRECOND_SCHWARZ_H

#include "solvers/precond/precond.h"

/* Gives `analysis->subdomain` its entries, which last as long as the arena. `out` numbers them. */
kr_status kr_find_subdomain(kr_arena *arena, kr_analysis *analysis,
                            const kr_precond_options *options, kr_columns_map *out);

/* Turns the preconditioner of the subdomain into one of the whole matrix. */
kr_status kr_join_subdomains(const kr_analysis *analysis, const kr_columns_map *map,
                             kr_precond *precond);

#endif
