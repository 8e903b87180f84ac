/* Chooses the method for a request, or says why none can serve it. */
#ifndef KRAIT_SOLVERS_AUTO_METHOD_CHOICE_H
#define KRAIT_SOLVERS_AUTO_METHOD_CHOICE_H
#include "solvers/methods/method.h"

typedef struct kr_method_query {
  kr_operator *a;
  kr_operator *m; /* null for none, and for Jacobi, which suits any method that takes one */
  const kr_settings *settings;
  kr_dtype dtype;                                  /* of the vectors */
  bool is_preconditioned;                          /* also before there is an `m` */
  bool is_varying, is_indefinite, is_nearly_exact; /* of the preconditioner */
  bool is_exact;    /* it is the complete factors of this very matrix, with no pivot perturbed */
  bool is_deflated; /* `m` is the two levels of a deflation */
  bool has_complex_shift, has_many_shifts, has_many_b, has_complex_projection;
  const char *least_squares; /* the reason for least squares, for messages; or null */
  bool may_scale_columns;    /* least squares may be preconditioned, which scales the columns */
} kr_method_query;

typedef struct kr_choice {
  const kr_method *method, *later_method; /* as in kr_problem */
  bool shares_rhs;
  bool takes_preconditioner;
  kr_pairing pairing;
  kr_matvec adjoint;
} kr_choice;

/* Whether the method that the options name, or "auto", could take a preconditioner. */
bool kr_takes_preconditioner(const kr_method_query *query);

/* Refuses a kind of preconditioner that the request cannot use, before it is made. */
kr_status kr_check_kind(const kr_method_query *query, int kind);

kr_status kr_choose(const kr_method_query *query, kr_choice *out);

/* The caller's options for that kind, with the definite form if the method needs it. */
kr_precond_options kr_precond_options_for(const kr_settings *settings, int kind);

#endif
