/* The scaling of a matrix's rows in which its columns sum to zero.

   Multigrid and Schur complements add equations together, which makes sense only in the units in
   which they balance fluxes. A solver may have divided those of a nonsymmetric A by their sizes. */
#ifndef KRAIT_SOLVERS_PRECOND_CONSERVATIVE_FORM_H
#define KRAIT_SOLVERS_PRECOND_CONSERVATIVE_FORM_H

#include "solvers/precond/precond.h"

typedef struct kr_conservative_form {
  kr_par_csr a;        /* S A on the host, which may share the analysis's arrays */
  const double *sizes; /* the diagonal of S, or null for I */
} kr_conservative_form;

/* Collective. It takes the caller's scaling if that is nearer to conservation than A's. */
kr_status kr_find_conservative_form(kr_arena *arena, kr_analysis *analysis,
                                    kr_conservative_form *out);

/* Turns a preconditioner that was built for S A into one for A. */
kr_status kr_leave_conservative_form(const kr_analysis *analysis, const double *sizes,
                                     kr_precond *precond);

#endif
