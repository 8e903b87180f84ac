/* Solving (A - shift I) x = b.

   A solve returns KR_OK only if x passes three tests or, where least squares was asked for, that
   problem's check:

     - ||b - (A - shift I) x|| <= max(rtol ||b||, atol), in the 2-norm and recomputed from x;
     - the same relative test with every equation divided by the size of its row;
     - an estimate of ||x - x*|| / ||x|| is at most error_tolerance, unless the data do not
       determine x that well. The message then says how many digits are reliable.

   "convergence=residual" keeps only the first. If a solve falls short it returns KR_NOT_SOLVED, and
   x is the best iterate that was checked; the same holds for x when a callback fails. A call that
   is refused leaves x untouched.

   Options are words such as "method=minres rtol=1e-10", separated by spaces or commas.
   kr_option_at lists them.

   The tests are made in A's precision. So that rounding in A x cannot pass for a small residual,
   one that is near it is formed twice, with x and with x / sqrt(2). If an rtol as small as that
   rounding passes, the exact residual can exceed it by about the rounding.
   A solver's first solve with a callback finds the sizes of its rows from 4 random products, or
   from 32 or more if they differ. Later solves make one, to notice a change. */
#ifndef KRAIT_SOLVER_H
#define KRAIT_SOLVER_H

#include "krait/precond.h"

/* How a solve ended. Later versions may add outcomes. */
typedef enum kr_outcome {
  KR_FAILED = 0, /* the call was refused, or an error cut it short */
  KR_CONVERGED = 1,
  KR_MAX_ITERATIONS = 2,
  KR_ACCURACY_LIMIT = 3, /* rounding keeps the residual above the tolerance */
  KR_INCONSISTENT = 4,   /* A is singular to working precision, and b is not in its range */
  KR_INDEFINITE_PRECONDITIONER = 5,
  KR_NOT_FINITE = 6, /* a NaN or an infinity turned up; the message says where */
  KR_STOPPED = 7,    /* by the monitor */
  /* Solved, though the residual r is not small: a recomputed ||A^H r|| is at most rtol ||A|| ||r||,
     or as small as rounding allows. It takes pinv, damping, or an A that is not square. */
  KR_LEAST_SQUARES = 8,
  KR_INDEFINITE_OPERATOR = 9, /* CG found that A is not positive definite */
  KR_STAGNATED = 10,          /* the restarts of GMRES gain nothing */
  KR_BREAKDOWN = 11,          /* BiCGStab, IDR or SQMR broke down, also after a restart */
  /* Solved: rounding alone keeps the residual above the default rtol, and the error passes. An rtol
     that the caller gave is never relaxed. */
  KR_SOLVED_TO_ROUNDING = 12
} kr_outcome;

/* "converged", "max_iterations" and so on: the constant's name in lower case, without KR_. */
KR_API const char *kr_outcome_name(kr_outcome outcome);

typedef struct kr_report {
  kr_outcome outcome;
  int32_t restarts; /* times that the method went on afresh from the true residual */
  int64_t iterations;
  double residual;      /* recomputed from x and relative to ||b||; NaN if that was not possible */
  double residual_norm; /* the same, not divided by ||b|| */
  double setup_seconds; /* checking symmetry, and preparing the preconditioner and workspace */
  double solve_seconds;
  char method[32];                 /* those used, never "auto" */
  char precond[32];                /* "user" for one given to kr_solver_set_preconditioner */
  char message[384];               /* the outcome in words and, after a failure, what to try */
  int64_t columns, solved_columns; /* right-hand sides or shifts */
  double normal_residual; /* ||A^H r|| / (||A|| ||r||) in least squares, and otherwise NaN */
  double removed;         /* the part of b that was in the given null space, over ||b|| */

  /* Of A - shift I, in the 2-norm and from below, or NaN if there was no iteration. The condition
     number is also NaN where the solve does not show it, as after BiCGStab, SQMR or any
     preconditioner. The last is of the preconditioned operator, and NaN if there is none or the
     method does not yield it.

     They see only the part of the spectrum that b excites. The norm is usually within a fifth
     after MINRES, CG, LSMR or GMRES, and can be far too low after any other method or a
     preconditioner. GMRES's condition number is low unless `restart` is long. */
  double norm_estimate, condition_estimate, preconditioned_condition_estimate;
  int64_t attempts; /* how many kr_solver_get_attempt has; `method` and `precond` are the last's */

  /* Of ||x - x*|| / ||x||, for the nearest solution x*; the largest of any column. It is NaN with
     "convergence=residual", and where the solve gave no evidence of it. */
  double error_estimate;
  char unused_hints[64]; /* the members of kr_hints that nothing used, as in "near_null, fields" */

  /* Of eigenpairs: the products with A, and 1 if an inertia proved that none was missed. */
  int64_t products, is_proved;
  int64_t reserved[47];
} kr_report;

/* Solves in one call. `options` and `report` may be null.

   b has as many elements as A has rows, and x as A has columns, in any shape (taken in C order),
   with any strides, on any device; the work is done on A's. They have A's precision. x must be
   complex if any of A, b and the shift is. x's contents are ignored unless the options say
   "guess=true". b and x may be the same array. The work has finished when the call returns.

   For many right-hand sides, b and x are 2-D with one in each column. They are solved side by side,
   reading A once an iteration. The call returns KR_OK if all are solved. The report is then that of
   the worst column, with the most iterations that any took. */
KR_API kr_status kr_solve(kr_operator *a, const kr_array *b, const kr_array *x, const char *options,
                          kr_report *report);

/* A solver keeps its workspace, its preconditioner and what "auto" chose, so that a second solve
   starts from there and, unless it needs a new preconditioner, allocates nothing. It
   serves one thread at a time, and cannot be used or changed from its own callbacks. */
typedef struct kr_solver kr_solver;

KR_API kr_status kr_solver_create(kr_operator *a, const char *options, kr_solver **out);
KR_API void kr_solver_destroy(kr_solver *solver);

/* As kr_solve. */
KR_API kr_status kr_solver_solve(kr_solver *solver, const kr_array *b, const kr_array *x,
                                 kr_report *report);

/* Solves (A - shifts[k] I) x_k = b for each column k of x, in place of the shift option. b is one
   vector, or has a column for each shift. For one b and a Hermitian A, with MINRES and no guess,
   preconditioner or pinv, one product an iteration serves them all. Each is checked by itself; the
   status and the report are as for many right-hand sides. */
KR_API kr_status kr_solver_solve_shifts(kr_solver *solver, int64_t count, const kr_complex *shifts,
                                        const kr_array *b, const kr_array *x, kr_report *report);

/* The report on one column, counted from 0, of the last solve. */
KR_API kr_status kr_solver_get_report(const kr_solver *solver, int64_t column, kr_report *report);

/* The part of a solve that used one method and one preconditioner. Where either is "auto", or the
   precision is mixed, a solve can have several, each of which continues from the best x so far. */
typedef struct kr_attempt {
  char method[32];
  char reason[256]; /* why it was chosen or, if it could not be set up, why not */
  int64_t iterations;
  double residual; /* when it ended, as in the report */
  double setup_seconds;
  kr_preconditioner_info precond; /* with an inertia only if that is the present A's */
  int32_t is_stale;  /* the preconditioner was kept from earlier values, or another shift */
  int32_t is_single; /* its method and its preconditioner worked in single precision */
  int32_t reserved[48];
} kr_attempt;

/* An attempt of the last solve, counted from 0. */
KR_API kr_status kr_solver_get_attempt(const kr_solver *solver, int64_t index, kr_attempt *out);

/* Changes the options that are named. If any is wrong, none changes. */
KR_API kr_status kr_solver_set_options(kr_solver *solver, const char *options);

/* Typed forms of the options of the same names. */
KR_API kr_status kr_solver_set_tolerances(kr_solver *solver, double rtol, double atol);
KR_API kr_status kr_solver_set_max_iterations(kr_solver *solver, int64_t max_iterations);
KR_API kr_status kr_solver_set_shift(kr_solver *solver, double real, double imaginary);
KR_API kr_status kr_solver_set_guess(kr_solver *solver, int x_is_a_guess);
KR_API kr_status kr_solver_set_pinv(kr_solver *solver, int wants_pseudoinverse);

/* The shift that is set, for a caller that took its options as text and must form a residual. */
KR_API kr_status kr_solver_get_shift(const kr_solver *solver, double *real, double *imaginary);

/* `m` applies the inverse of the preconditioner, and takes the place of the precond option until it
   is replaced by null. It has A's context, size and precision, and may be real for a complex A.
   MINRES and CG need it Hermitian and positive definite, and SQMR as symmetric as A. In least
   squares, which takes one with damping or more rows than columns, it is positive definite and
   stands for the inverse of A^H A. */
KR_API kr_status kr_solver_set_preconditioner(kr_solver *solver, kr_operator *m);

/* For the preconditioners that the solver makes, until they are replaced by null. */
KR_API kr_status kr_solver_set_hints(kr_solver *solver, const kr_hints *hints);

/* Gives the null space of A - shift I, until it is replaced by null. `vectors` is one vector, as b
   would be, or has one in each column; they are copied, and need only be independent. Solves test
   them, and take them out of any guess and of x. If they are null for the adjoint too, they are
   also taken out of b: residuals are then those of the b that is left, and the report's `removed`
   is the part that was taken. If not, b must lie in the range of A.

   A vector is refused if its image is over 6e-6 of a random vector's, or 5e-3 in single
   precision. */
KR_API kr_status kr_solver_set_null_space(kr_solver *solver, const kr_array *vectors);

/* Has solves work in the complement of any independent vectors, given likewise: they solve
   P (A - shift I) x = P b for x = P x, where P projects off the vectors, as in Sternheimer's
   equation. The preconditioner is projected too. Residuals are those of that equation, and the
   report's `removed` is the part of b that P takes. It replaces a null space, and is replaced by
   one. */
KR_API kr_status kr_solver_set_projection(kr_solver *solver, const kr_array *vectors);

/* Gives vectors, likewise, whose span holds what slows the iteration, such as approximate
   eigenvectors for the eigenvalues nearest the shift. The solution stays the same. They become a
   second level of the preconditioner, so they are for one shift at a time.

   It takes a product for each whenever A or the shift has changed. With deflation or a
   projection A is not rescaled, and least squares and mixed precision are refused. */
KR_API kr_status kr_solver_set_deflation(kr_solver *solver, const kr_array *vectors);

/* The operator that applies the solver to its x, from zero, and keeps the solver alive. A solve
   that falls short is no error: it gives its last iterate. So the operator is KR_VARYING; as a
   preconditioner it needs flexible GMRES. */
KR_API kr_status kr_operator_inner_solve(kr_solver *solver, kr_operator **out);

typedef struct kr_progress {
  int64_t iteration; /* 0 before the first */
  int64_t max_iterations;
  double residual;       /* the method's estimate of ||b - A x|| / ||b||, which is not checked */
  double tolerance;      /* what that must reach; the tests of the error can take it further */
  int64_t column;        /* the right-hand side or shift, from 0 */
  int64_t is_setting_up; /* a preconditioner is being made; the other members have not changed */
  int64_t reserved[10];
} kr_progress;

/* Returns nonzero to stop the solve, and is then not called again. */
typedef int (*kr_monitor_fn)(void *user, const kr_progress *progress);

/* Has `monitor` called on the solving thread for each iteration of each column; null removes it.
   On a GPU, MINRES and CG report their iterations in bursts, so a stop takes effect at the end of
   the burst; the option "burst=1" makes it exact. On a CPU, and for the other methods, it is
   exact unless that option is larger. While a set-up lasts, the monitor is called four times a
   second, and can stop that too.

   Only one call of AMD cannot be stopped, which takes about a second for a million unknowns. */
KR_API kr_status kr_solver_set_monitor(kr_solver *solver, kr_monitor_fn monitor, void *user);

/* Estimates of a Hermitian operator's extreme eigenvalues. They lie within its spectrum, and move
   outward with more iterations. */
typedef struct kr_spectrum {
  double lowest, highest;
  int32_t lowest_has_settled, highest_has_settled; /* it has stopped moving, to four digits */
  int64_t iterations;
  int64_t reserved[12];
} kr_spectrum;

/* Runs the Lanczos process from a random vector until both have settled, with at most so many
   products. */
KR_API kr_status kr_operator_estimate_spectrum(kr_operator *a, int64_t max_iterations,
                                               kr_spectrum *out);

/* What a sparse matrix of that size would cost on a device, by the model that "auto" uses: `setup`
   to open the device and move the matrix there, and `iteration` for one of MINRES. The unit is one
   multiply-add on one core, so the figures serve to compare devices. It needs no GPU, and opens
   none. */
KR_API kr_status kr_device_estimate(const char *device, kr_dtype dtype, int64_t rows,
                                    int64_t nonzeros, double *setup, double *iteration);

typedef struct kr_option {
  const char *name;          /* "max_iterations" */
  const char *values;        /* "N", or the choices, as in "auto|none|jacobi" */
  const char *default_value; /* in words */
  const char *help;
} kr_option;

/* The solver's options, for front ends: index 0, 1, ... until it returns null. */
KR_API const kr_option *kr_option_at(int index);

/* Checks the names and values of solver options, before there is an operator. */
KR_API kr_status kr_options_check(const char *options);

#endif
