/* Krait's own preconditioners. Each kind has a kr_precond_kind, and a row in options/kinds.h. */
#ifndef KRAIT_SOLVERS_PRECOND_PRECOND_H
#define KRAIT_SOLVERS_PRECOND_PRECOND_H

#include "solvers/precond/forecast.h"

/* It starts zeroed, and must not be moved. */
typedef struct kr_precond {
  kr_operator *op; /* null if there is none */
  kr_preconditioner_info info;
  int64_t own_entries; /* this rank's share of those in `info` */
  int32_t *perturbed;
  kr_arena arena;    /* charged for all that it holds */
  kr_work work;      /* of one application */
  double setup_work; /* of making it again */

  /* What it was built from. */
  kr_precond_options options;
  int64_t version;
  double complex shift;
} kr_precond;

/* The symmetry of a kind, which decides the methods that can use it. */
typedef enum kr_precond_form {
  KR_ALWAYS_DEFINITE,
  KR_DEFINITE_IF_HERMITIAN, /* and otherwise not symmetric */
  KR_DEFINITE_ON_REQUEST,   /* and otherwise as symmetric as A */
  KR_NEVER_SYMMETRIC
} kr_precond_form;

typedef struct kr_precond_kind {
  const char *name;

  /* Builds from `out->options`. It sets `op`, even if half-built, and adds to `info` and `work`. */
  kr_status (*build)(kr_analysis *analysis, kr_precond *out);

  kr_precond_form form;
  kr_symmetry needs;        /* KR_SYMMETRIC stands for either symmetry */
  const char *instead;      /* options to suggest if A lacks that, or the form does not suit */
  bool is_matrix_free;      /* it can do without A's entries */
  bool needs_only_diagonal; /* or with only its diagonal */
  bool applies_a;           /* at its present values, so it cannot be kept for new ones */
  bool splits_fields;       /* so a rescaling must not hide the blocks of A */
  bool spans_ranks;         /* under MPI it is for the global matrix, not for each rank's block */
  bool overlaps;            /* or else, whether those blocks overlap */

  /* Optional; "auto" skips a kind without it. It returns whether the kind suits A. */
  bool (*forecast)(const kr_forecast_query *query, kr_forecast *out);
  bool has_strengths; /* as KR_STRENGTHS describes */

  /* Optional, for a kind whose forecast needs no statistics: whether to ask for that. */
  bool (*may_suit)(const kr_analysis *analysis);

  /* Optional. Revises an optimistic forecast by a costlier analysis, if the kind could win. */
  bool (*confirm)(const kr_forecast_query *query, kr_forecast *out);

  /* Optional. Gives one that it built A's new values, at less cost than building another. Unless it
     sets `*is_renewed`, that one is then of no more use. */
  kr_status (*renew)(kr_analysis *analysis, kr_precond *precond, bool *is_renewed);
} kr_precond_kind;

const kr_precond_kind *kr_precond_kind_of(int kind);

/* Renews or replaces `*out`, or after a failure leaves it empty. Call kr_analysis_start first. */
kr_status kr_precond_make(kr_analysis *analysis, const kr_precond_options *options,
                          kr_precond *out);
void kr_precond_release(kr_precond *precond);

/* For the `build` functions. */

/* Creates `out->op` with the analysed matrix's size and dtype, and `data_bytes` of its own. */
kr_status kr_precond_create(const kr_analysis *analysis, const kr_operator_type *type,
                            size_t data_bytes, kr_precond *out);

/* Gives the operator the matrix's symmetry and, if Hermitian, says whether it is definite. */
void kr_precond_declare(const kr_analysis *analysis, bool is_indefinite, kr_precond *out);

/* Notes that each application of `precond` applies `op` so many times. */
void kr_precond_count_products(kr_precond *precond, const kr_operator *op, double times);

/* Uploads a matrix from the host as a part of `precond`, each application of which uses it `times`
 * times. */
kr_status kr_precond_upload(const kr_analysis *analysis, const kr_par_csr *a, int times,
                            kr_precond *precond, kr_operator **out);

/* Builds a preconditioner for the Hermitian matrix of `part`, as a part of `precond`. */
kr_status kr_precond_nest(kr_analysis *part, const kr_precond_options *options, kr_precond *precond,
                          kr_operator **out);

#endif
