#include "solvers/functions/request.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernels/base/clock.h"
#include "linalg/operator/operands.h"
#include "linalg/text/options.h"
#include "solvers/driver/report.h"

#define OPTION(type, name, values) \
  { {#name, values, "", ""}, KR_OPTION_##type, offsetof(kr_function_request, name) }

static const kr_option_field table[] = {OPTION(TOLERANCE, rtol, "R"),
                                        OPTION(TOLERANCE, atol, "T"),
                                        OPTION(COUNT, max_iterations, "N"),
                                        OPTION(BYTES, memory_limit, "BYTES"),
                                        {.option = {.name = NULL}}};

kr_status kr_function_request_open(kr_function_request *r, kr_operator *a, const char *options) {
  const double default_memory = 1e9;
  KR_REQUIRE(a, "the operator is null");
  const kr_settings defaults = kr_default_settings(a->info.dtype, a->total_rows);
  *r = (kr_function_request){a, .rtol = -1, .memory_limit = default_memory,
                             .max_iterations = defaults.max_iterations, .outcome = KR_CONVERGED};
  KR_TRY(kr_parse_options(options, table, r));
  KR_REQUIRE(r->max_iterations > 0, "max_iterations is 0; it must be at least 1");
  const kr_named_value asked[] = {{"rtol", r->rtol},
                                  {"atol", r->atol},
                                  {"max_iterations", (double)r->max_iterations},
                                  {"memory_limit", r->memory_limit}};
  KR_TRY(kr_check_same_on_ranks(a->context, asked, sizeof asked / sizeof *asked));
  r->may_relax_rtol = r->rtol < 0;
  r->rtol = r->rtol < 0 ? defaults.rtol : r->rtol;
  KR_TRY(kr_require_hermitian(a, "A"));
  return kr_process_open(&r->process, a, 0, NULL);
}

kr_array kr_part_of(const kr_array *array, int part) {
  kr_array view = *array;
  view.dtype = kr_real_type(array->dtype);
  view.data = array->data ? (char *)array->data + part * kr_scalar_size(view.dtype) : NULL;
  return view;
}

kr_status kr_function_start(kr_function_request *r, const kr_array *b, double *norm) {
  kr_process *p = &r->process;
  const kr_system *system = &p->run.system;
  void *seed = kr_process_seed(p);
  KR_TRY(kr_defer(system->context, kr_copy_to_vector(b, system->context, system->space, seed)));
  KR_TRY(kr_vector_norm(system->context, system->space, seed, norm));
  if (!(*norm > 0 && isfinite(*norm))) {
    kr_note_outcome(r, *norm == 0 ? KR_CONVERGED : KR_NOT_FINITE);
    return KR_OK;
  }
  KR_TRY(kr_process_find_scale(p));
  return kr_process_start(p, &(double){0});
}

bool kr_has_ended(const kr_function_request *r) {
  const kr_process *p = &r->process;
  return r->magnifies_rounding ? p->lanczos.scalars.beta <= DBL_EPSILON * kr_process_rounding(p)
                               : kr_is_exhausted(p);
}

kr_status kr_function_advance(kr_function_request *r, bool *is_last) {
  kr_process *p = &r->process;
  KR_TRY(kr_process_step(p));
  KR_TRY(kr_sync_status(r->a->context, KR_OK));
  kr_note_outcome(r, p->run.stop == KR_STOP_NONE ? KR_CONVERGED : KR_NOT_FINITE);
  r->iterations++;
  r->norm = fmax(r->norm, fabs(p->lanczos.scalars.alpha) / p->scale);
  *is_last = p->run.stop != KR_STOP_NONE || kr_has_ended(r) || r->iterations >= r->max_iterations;
  return KR_OK;
}

void kr_note_outcome(kr_function_request *r, kr_outcome outcome) {
  r->outcome = kr_is_solved(r->outcome) && outcome != KR_CONVERGED ? outcome : r->outcome;
}

void kr_note_error(kr_function_request *r, kr_function_error e) {
  const double most_relaxed = 100; /* near rounding the estimate can be ten times too low */
  const double error = fmax(e.truncation, e.rounding);
  const bool is_relaxed = r->may_relax_rtol && error <= most_relaxed * e.tolerance;
  r->error = fmax(r->error, error);
  kr_note_outcome(r, !kr_has_settled(e)     ? KR_MAX_ITERATIONS
                     : error <= e.tolerance ? KR_CONVERGED
                     : is_relaxed           ? KR_SOLVED_TO_ROUNDING
                                            : KR_ACCURACY_LIMIT);
}

static const char *cause_of(kr_outcome outcome) {
  switch (outcome) {
    case KR_CONVERGED:
      return "converged";
    case KR_SOLVED_TO_ROUNDING:
      return "converged as far as rounding allows";
    case KR_ACCURACY_LIMIT:
      return "the result is so sensitive to rounding in A that it cannot meet rtol";
    case KR_MAX_ITERATIONS:
      return "the iterations ran out; a result near 0 needs an atol, and a function that changes "
             "quickly over the spectrum needs many";
    case KR_INDEFINITE_OPERATOR:
      return "A has an eigenvalue that is negative or, for the inverse, zero";
    default:
      return "b, a product with A or a value of the function has a NaN or an infinity, or the "
             "result overflowed";
  }
}

kr_status kr_function_conclude(const char *name, const kr_function_request *r, double began,
                               kr_status status, kr_report *report) {
  kr_report own = kr_blank_report();
  if (status == KR_OK) {
    own.outcome = r->outcome;
    own.iterations = r->iterations;
    own.norm_estimate = r->norm;
    own.solve_seconds = kr_seconds_now() - began;
    snprintf(own.method, sizeof own.method, "lanczos");
    snprintf(own.precond, sizeof own.precond, "none");
    kr_say(&own, "%s", cause_of(r->outcome));
  }
  if (status == KR_OK && r->outcome != KR_NOT_FINITE && r->outcome != KR_INDEFINITE_OPERATOR) {
    own.error_estimate = r->error;
    kr_say(&own, ": the relative error is about %.1g after %" PRId64 " iterations", r->error,
           r->iterations);
  }
  return kr_deliver_report(name, kr_prefix_error(name, status), &own, report);
}
