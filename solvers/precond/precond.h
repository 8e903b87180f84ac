/* A preconditioner of Krait's own. A kind of them is a function that builds it, and a row of the
   table in kinds.c. */
#ifndef KRAIT_SOLVERS_PRECOND_PRECOND_H
#define KRAIT_SOLVERS_PRECOND_PRECOND_H
#include "solvers/options/precond_options.h"
#include "solvers/precond/analysis.h"

/* In the terms of kr_unit_costs. */
typedef struct kr_work {
  double calls, streamed, triangular;
} kr_work;

/* What an operator whose entries cannot be seen is taken to have in a row. */
enum { KR_GUESSED_ROW_LENGTH = 10 };

/* The work of a product with it. */
kr_work kr_work_of(const kr_operator *op);

/* It starts zeroed, and stays where it is. */
typedef struct kr_precond {
  kr_operator *op; /* null if there is none */
  kr_preconditioner_info info;
  int32_t *perturbed;
  kr_arena arena; /* charged for all that it holds */
  kr_work work;   /* of one application */
  double setup_work;

  /* What it was made from. */
  kr_precond_options options;
  int64_t version;
  double complex shift;
} kr_precond;

/* It sets `op`, which may be left half-built, and adds to `info` and the work. */
typedef kr_status kr_build_fn(kr_matrix_analysis *analysis, const kr_precond_options *options,
                              kr_precond *out);
kr_build_fn kr_build_jacobi, kr_build_equilibration, kr_build_matching, kr_build_block_jacobi,
    kr_build_chebyshev, kr_build_cholesky, kr_build_lu, kr_build_ldl, kr_build_multigrid,
    kr_build_saddle;

/* Where a kind can serve. */
typedef enum kr_precond_form {
  KR_ALWAYS_DEFINITE,
  KR_DEFINITE_ON_REQUEST, /* and otherwise as symmetric as A */
  KR_NEVER_SYMMETRIC
} kr_precond_form;

typedef struct kr_precond_kind {
  const char *name;
  kr_build_fn *build;
  kr_precond_form form;
  kr_symmetry needs;   /* KR_SYMMETRIC stands for either symmetry */
  const char *instead; /* the options to use where A lacks that */
  bool is_matrix_free; /* it can do without entries, and then applies A itself */
} kr_precond_kind;

const kr_precond_kind *kr_precond_kind_of(int kind);

/* Replaces what `out` holds, or after a failure leaves it empty. The study has been started. */
kr_status kr_precond_make(kr_matrix_analysis *analysis, const kr_precond_options *options,
                          kr_precond *out);
void kr_precond_release(kr_precond *precond);

/* For builders. */

/* An operator with the study's size and dtype, and `data_bytes` of its own. */
kr_status kr_precond_create(const kr_matrix_analysis *analysis, const kr_operator_type *type,
                            size_t data_bytes, kr_precond *out);

/* Gives its operator the study's symmetry and, if Hermitian, says whether it is definite. */
void kr_precond_declare(const kr_matrix_analysis *analysis, bool is_indefinite,
                        kr_precond *precond);

/* Puts a matrix on the study's device, as a part of `precond` that is applied so many `times`. */
kr_status kr_precond_upload(const kr_matrix_analysis *analysis, const kr_host_csr *a, int times,
                            kr_precond *precond, kr_operator **out);

/* Builds a kind for `part`, the study of a Hermitian matrix, as a part of `precond`. */
kr_status kr_precond_nest(kr_matrix_analysis *part, const kr_precond_options *options,
                          kr_precond *precond, kr_operator **out);

#endif
