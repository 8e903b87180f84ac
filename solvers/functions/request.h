/* What the functions of an operator share: their options, their start, and their verdict. */
#ifndef KRAIT_SOLVERS_FUNCTIONS_REQUEST_H
#define KRAIT_SOLVERS_FUNCTIONS_REQUEST_H

#include "krait/function.h"
#include "solvers/spectral/process.h"

typedef struct kr_function_request {
  kr_operator *a;
  double rtol, atol, memory_limit;
  int64_t max_iterations;
  bool may_relax_rtol;
  kr_process process;

  /* Over all the vectors so far. */
  kr_outcome outcome;
  int64_t iterations;
  double error, norm;      /* the largest relative error; of A, from below */
  bool magnifies_rounding; /* f may magnify parts of b that are at the level of rounding */
} kr_function_request;

/* Checks A and the options, and opens the process. */
kr_status kr_function_request_open(kr_function_request *r, kr_operator *a, const char *options);

static inline void kr_function_request_close(kr_function_request *r) {
  kr_process_close(&r->process);
}

/* A real A takes the real and the imaginary part of a complex b in turn, in real arithmetic. */
static inline int kr_parts_of(const kr_operator *a, const kr_array *b) {
  return kr_reals_per_entry(a->info.dtype) < kr_reals_per_entry(b->dtype) ? 2 : 1;
}

/* The real (0) or the imaginary (1) parts of a complex array. */
kr_array kr_part_of(const kr_array *array, int part);

/* Starts the process from a vector, and gives its norm. One that is 0 or not finite takes no step.
 */
kr_status kr_function_start(kr_function_request *r, const kr_array *b, double *norm);

/* Takes a step. `*is_last` is set if no more can follow. */
kr_status kr_function_advance(kr_function_request *r, bool *is_last);

/* Errors relative to the result. */
typedef struct kr_function_error {
  double truncation; /* which more steps would lower */
  double rounding;
  double tolerance;
} kr_function_error;

static inline bool kr_has_settled(kr_function_error e) {
  return e.truncation <= fmax(e.tolerance, e.rounding);
}

/* The first failure stands. */
void kr_note_outcome(kr_function_request *r, kr_outcome outcome);
void kr_note_error(kr_function_request *r, kr_function_error e);

/* Ends a public call whose work had this status. `began` is from kr_seconds_now. */
kr_status kr_function_conclude(const char *name, const kr_function_request *r, double began,
                               kr_status status, kr_report *report);

/* Whether the Krylov space is invariant. */
bool kr_has_ended(const kr_function_request *r);

#endif
