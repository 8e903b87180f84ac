/* The public calls for eigenpairs: their checks, and the life of an eigenproblem. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/fp_traps.h"
#include "krait/algebra.h"
#include "krait/eigen.h"
#include "linalg/algebra/composite.h"
#include "linalg/operator/operands.h"
#include "solvers/driver/report.h"
#include "solvers/eigen/residuals.h"
#include "solvers/eigen/results.h"
#include "solvers/eigen/strategy.h"
#include "solvers/eigen/thick_restart.h"
#include "solvers/options/paced_monitor.h"
#include "solvers/precond/diagonal.h"
#include "solvers/preconditioner_operator.h"
#include "solvers/spectral/extreme_eigenvalues.h"

struct kr_eigensolver {
  kr_operator *a, *mass, *preconditioner;
  kr_eigen_settings settings;
  kr_host_hints hints;
  kr_monitor_fn monitor;
  void *monitor_user;
  bool is_solving;
};

void kr_eigensolver_destroy(kr_eigensolver *solver) {
  if (solver) {
    kr_operator_destroy(solver->a);
    kr_operator_destroy(solver->mass);
    kr_operator_destroy(solver->preconditioner);
    kr_host_hints_release(&solver->hints);
    free(solver);
  }
}

static kr_status check_like_a(const kr_operator *a, const kr_operator *other, const char *name) {
  KR_TRY(kr_check_compatible(a, other, name));
  KR_REQUIRE(other->info.rows == a->info.rows && other->info.cols == a->info.cols,
             "%s is %" PRId64 "x%" PRId64 ", but A is %" PRId64 "x%" PRId64, name, other->info.rows,
             other->info.cols, a->info.rows, a->info.cols);
  KR_REQUIRE(kr_is_complex(a->info.dtype) || !kr_is_complex(other->info.dtype),
             "%s is complex, so A must be too", name);
  return KR_OK;
}

static kr_status create(kr_operator *a, kr_operator *mass, const char *options,
                        kr_eigensolver **out) {
  KR_REQUIRE(a, "the operator is null");
  KR_TRY(mass ? check_like_a(a, mass, "the mass") : KR_OK);
  kr_eigen_settings settings;
  KR_TRY(kr_eigen_settings_parse(options, a->info.dtype, &settings));
  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  **out = (kr_eigensolver){kr_operator_retain(a), kr_operator_retain(mass), .settings = settings};
  return KR_OK;
}

static kr_status create_together(const char *name, kr_operator *a, kr_operator *mass,
                                 const char *options, kr_eigensolver **out) {
  KR_REQUIRE(out, "%s: out is null", name);
  *out = NULL;
  kr_enter(kr_context_of(a));
  const kr_status status = kr_sync_and_leave(kr_context_of(a), create(a, mass, options, out));
  if (status != KR_OK) {
    kr_eigensolver_destroy(*out);
    *out = NULL;
  }
  return kr_prefix_error(name, status);
}

kr_status kr_eigensolver_create(kr_operator *a, kr_operator *mass, const char *options,
                                kr_eigensolver **out) {
  return create_together(__func__, a, mass, options, out);
}

static kr_status check_idle(const char *name, const kr_eigensolver *solver) {
  KR_REQUIRE(solver, "%s: the solver is null", name);
  KR_REQUIRE(!solver->is_solving, "%s: the solver cannot be used from its own callbacks", name);
  return KR_OK;
}

kr_status kr_eigensolver_set_preconditioner(kr_eigensolver *solver, kr_operator *m) {
  KR_TRY(check_idle(__func__, solver));
  KR_TRY(m ? kr_prefix_error(__func__, check_like_a(solver->a, m, "the preconditioner")) : KR_OK);
  kr_operator_retain(m);
  kr_operator_destroy(solver->preconditioner);
  solver->preconditioner = m;
  return KR_OK;
}

kr_status kr_eigensolver_set_hints(kr_eigensolver *solver, const kr_hints *hints) {
  KR_TRY(check_idle(__func__, solver));
  return kr_prefix_error(__func__, kr_host_hints_set(&solver->hints, solver->a, hints));
}

kr_status kr_eigensolver_set_monitor(kr_eigensolver *solver, kr_monitor_fn monitor, void *user) {
  KR_TRY(check_idle(__func__, solver));
  solver->monitor = monitor;
  solver->monitor_user = user;
  return KR_OK;
}

static kr_status check_outputs(const kr_operator *a, const kr_array *values,
                               const kr_array *vectors) {
  const kr_dtype real = kr_real_type(a->info.dtype);
  KR_TRY(kr_array_check_output(values, "values"));
  KR_REQUIRE(values->ndim == 1 && values->dtype == real,
             "values is %s %s; for an A of %s it must be 1-D and %s", kr_dtype_name(values->dtype),
             kr_format_shape(values).text, kr_dtype_name(a->info.dtype), kr_dtype_name(real));
  const int64_t count = values->shape[0];
  KR_REQUIRE(count <= a->total_rows, "%" PRId64 " eigenvalues are wanted, but A has only %" PRId64,
             count, a->total_rows);
  if (!vectors) {
    return KR_OK;
  }
  KR_TRY(kr_array_check_output(vectors, "vectors"));
  const bool is_one = vectors->ndim == 1 && count == 1;
  KR_REQUIRE(vectors->dtype == a->info.dtype &&
                 (is_one || (vectors->ndim == 2 && vectors->shape[1] == count)) &&
                 vectors->shape[0] == a->info.rows,
             "vectors is %s %s, but it must be %s (%" PRId64 ", %" PRId64 ")",
             kr_dtype_name(vectors->dtype), kr_format_shape(vectors).text,
             kr_dtype_name(a->info.dtype), a->info.rows, count);
  KR_REQUIRE(!kr_may_overlap(values, vectors), "values and vectors overlap");
  return KR_OK;
}

static kr_status check_ranks_agree(const kr_eigensolver *solver, int64_t count) {
  const kr_eigen_settings *s = &solver->settings;
  const kr_named_value asked[] = {{"the number of pairs", (double)count},
                                  {"having a mass", solver->mass != NULL},
                                  {"having a preconditioner", solver->preconditioner != NULL},
                                  {"which", s->which},
                                  {"target", s->target.re},
                                  {"method", s->method},
                                  {"precond", s->precond},
                                  {"rtol", s->is_rtol_given ? s->rtol : -1},
                                  {"max_iterations", (double)s->max_iterations},
                                  {"basis_size", (double)s->basis_size}};
  return kr_check_same_on_ranks(solver->a->context, asked, sizeof asked / sizeof *asked);
}

/* Scaled by its diagonal, a mass matrix is well conditioned, so a few steps find its lowest
   eigenvalue. The methods also test every vector's length. */
static kr_status check_mass(kr_operator *mass) {
  const int64_t steps = 60;
  kr_operator *jacobi = NULL;
  kr_spectrum spectrum;
  bool has_jacobi = kr_has_jacobi(mass);
  KR_TRY(kr_require_hermitian(mass, "the mass"));
  KR_TRY(kr_allreduce_and(mass->context, &has_jacobi));
  kr_status status =
      has_jacobi ? kr_jacobi_refresh(mass, 0, mass->info.dtype, &jacobi, &(double){0}) : KR_OK;
  status = status ? status : kr_spectrum_of(mass, 0, jacobi, steps, &spectrum);
  kr_operator_destroy(jacobi);
  KR_TRY(kr_prefix_error("the mass", status));
  KR_REQUIRE(spectrum.lowest > 10 * kr_epsilon(mass->info.dtype) * spectrum.highest,
             "the mass is not positive definite");
  return KR_OK;
}

static bool poll_monitor(void *user) {
  kr_eigenproblem *e = user;
  kr_progress progress = e->progress;
  progress.is_setting_up = true;
  return e->monitor(e->monitor_user, &progress) != 0;
}

static double memory_limit_for(const kr_eigenproblem *e) {
  const double least_bytes = 4e9;
  const double copies = 40;
  const kr_eigen_settings *s = &e->settings;
  const bool is_automatic = s->method == KR_EIGEN_AUTO && s->precond == KR_PRECOND_AUTO;
  const double bytes = (double)e->a->info.nonzeros * (double)(kr_scalar_size(e->space.dtype) + 4);
  return s->memory_limit > 0 || !is_automatic ? s->memory_limit : fmax(least_bytes, copies * bytes);
}

static kr_status find(const kr_eigensolver *solver, kr_eigenproblem *e) {
  kr_interrupt interrupt = kr_interrupt_by(poll_monitor, e);
  e->budget = (kr_budget){e->context, .limit = memory_limit_for(e),
                          .interrupt = e->monitor && !kr_ranks_of(e->context) ? &interrupt : NULL};
  KR_SCOPED(kr_pencil_close) kr_pencil pencil = {0};
  kr_pencil_open(&pencil, e, &solver->hints);
  kr_operator *m = solver->preconditioner;
  KR_TRY(m ? kr_refresh_if_stale(m) : KR_OK);
  const kr_status status = kr_find_eigenpairs(&pencil, m);
  e->stop = interrupt.is_set ? KR_STOPPED : e->stop;
  return interrupt.is_set ? KR_OK : status;
}

/* A real mass for a complex A is multiplied by a complex identity, to have its dtype. */
static kr_status convert_mass(const kr_operator *a, kr_operator *mass, kr_operator **out) {
  if (mass->info.dtype == a->info.dtype) {
    *out = kr_operator_retain(mass);
    return KR_OK;
  }
  kr_operator *identity = NULL;
  KR_TRY(kr_operator_identity(a->context, a->info.dtype, a->info.rows, &identity));
  const kr_status status = kr_operator_product(2, (kr_operator *[]){identity, mass}, out);
  kr_operator_destroy(identity);
  return status ? status : kr_operator_set_symmetry(*out, KR_HERMITIAN);
}

static kr_status solve(const kr_eigensolver *solver, const kr_array *values,
                       const kr_array *vectors, kr_eigenproblem *e) {
  kr_operator *a = solver->a;
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(KR_RANK_LOCAL(a->context, kr_update_entries(a)));
  KR_TRY(solver->mass ? KR_RANK_LOCAL(a->context, kr_update_entries(solver->mass)) : KR_OK);
  KR_TRY(kr_require_hermitian(a, "A"));
  KR_TRY(check_outputs(a, values, vectors));
  e->count = values->shape[0];
  KR_TRY(check_ranks_agree(solver, e->count));
  if (e->count == 0) {
    return KR_OK;
  }
  KR_TRY(solver->mass ? check_mass(solver->mass) : KR_OK);
  KR_TRY(solver->mass ? convert_mass(a, solver->mass, &e->mass) : KR_OK);

  const int64_t size = kr_search_vectors(e->count, e->settings.basis_size, a->total_rows);
  KR_TRY(kr_host_allocate(e->count, sizeof *e->pairs, (void **)&e->pairs));
  KR_TRY(kr_scope_basis(&scope, e->context, e->space, size, &e->vectors));
  KR_TRY(kr_measure_operators(e));
  KR_TRY(find(solver, e));
  return kr_write_eigenpairs(e, values, vectors);
}

static kr_status run(const char *name, kr_eigensolver *solver, const kr_array *values,
                     const kr_array *vectors, kr_report *out) {
  KR_WITHOUT_TRAPS;
  const double began = kr_seconds_now();
  kr_report report = kr_blank_report();
  kr_status status = check_idle(name, solver);
  if (status != KR_OK) {
    return kr_deliver_report(name, status, &report, out);
  }
  kr_operator *a = solver->a;
  const kr_eigen_settings *settings = &solver->settings;
  kr_paced_monitor paced = {solver->monitor, solver->monitor_user,
                            .interval = settings->monitor_interval};
  kr_eigenproblem e = {
      a->context,
      {a->info.dtype, a->info.rows},
      a,
      .settings = *settings,
      .monitor = kr_start_pacing(&paced),
      .monitor_user = &paced,
      .progress = {.max_iterations = settings->max_iterations, 1, .tolerance = settings->rtol},
      .method = "lanczos",
      .precond = "none"};
  kr_enter(a->context);
  solver->is_solving = true;
  status = kr_sync_and_leave(a->context, solve(solver, values, vectors, &e));
  solver->is_solving = false;
  if (status == KR_OK) {
    kr_report_eigenpairs(&e, &report);
    report.solve_seconds = kr_seconds_now() - began;
  }
  kr_operator_destroy(e.mass);
  free(e.pairs);
  return kr_deliver_report(name, kr_prefix_error(name, status), &report, out);
}

kr_status kr_eigensolver_solve(kr_eigensolver *solver, const kr_array *values,
                               const kr_array *vectors, kr_report *report) {
  return run(__func__, solver, values, vectors, report);
}

kr_status kr_eigs(kr_operator *a, kr_operator *mass, const char *options, const kr_array *values,
                  const kr_array *vectors, kr_report *report) {
  kr_eigensolver *solver = NULL;
  const kr_report blank = kr_blank_report();
  kr_status status = create_together(__func__, a, mass, options, &solver);
  status = status ? kr_deliver_report(__func__, status, &blank, report)
                  : run(__func__, solver, values, vectors, report);
  kr_eigensolver_destroy(solver);
  return status;
}
