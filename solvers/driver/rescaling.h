/* What a solve does about equations of very different sizes.

   The check always needs the sizes of A's rows. Where they differ, or where some rows only fix an
   unknown, the methods and the preconditioners get K = R (A - shift I) C in place of A, for
   diagonal R and C. A cycle then solves K d = R r, and adds C d to x. */
#ifndef KRAIT_SOLVERS_DRIVER_RESCALING_H
#define KRAIT_SOLVERS_DRIVER_RESCALING_H

#include "linalg/scaling/row_norms.h"
#include "linalg/scaling/scaled_operator.h"

/* The inputs to the choice of K. */
typedef struct kr_rescaling_request {
  int64_t version; /* of A's values */
  double complex shift;
  kr_dtype dtype;          /* of the vectors */
  bool keeps_a;            /* the request has no meaning for a rescaled matrix */
  bool may_precondition;   /* with a preconditioner that Krait chooses or builds */
  bool needs_symmetry;     /* if A lacks it, the refusal should quote A's own entries */
  bool has_preconditioner; /* the caller gave one, which was made for A */
  bool chooses_preconditioner;
} kr_rescaling_request;

/* It starts zeroed. */
typedef struct kr_rescaling {
  kr_row_norms rows; /* A's */
  kr_rescaling_request request;

  kr_operator *k; /* null if A is used as it is */
  kr_diagonal_scales scales;
  double *row_sizes;    /* R^-1 on the host, if K is stored and has no symmetry; or null */
  uint64_t signature;   /* of K's pattern, if it is stored */
  kr_operator *m;       /* the caller's preconditioner, made to suit K */
  void *inverse_left;   /* R^-1, for `m` */
  bool is_equilibrated; /* C changes free rows too, as a preconditioner would */
  bool relaxes;         /* a cycle begins by solving each fixed row for its own unknown */
  bool is_regular;      /* of K if it is stored, or else of A; see kr_row_statistics */
} kr_rescaling;

/* Finds the row norms and K, unless they are cached for this request. It is collective. */
kr_status kr_rescaling_refresh(kr_operator *a, const kr_rescaling_request *request,
                               kr_rescaling *rescaling);

/* Gives `m` itself if there is no K, or else M^-1 R^-1, which lives until the next call. */
kr_status kr_rescale_preconditioner(kr_rescaling *self, kr_operator *m, kr_operator **out);

void kr_rescaling_release(kr_rescaling *rescaling);

/* Whether the row norms differ so much that every method needs a preconditioner or K. */
bool kr_is_badly_scaled(const kr_row_norms *rows);

#endif
