/* f(A) b = ||b|| V f(T) e_1, for the Lanczos vectors V of b: Druskin and Knizhnerman, USSR Comput.
   Math. Math. Phys. 29 (1989). That converges even though V loses its orthogonality.

   The vectors are kept up to the memory limit. Beyond it the process runs a second time. */
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/fp_traps.h"
#include "linalg/operator/operands.h"
#include "solvers/driver/report.h"
#include "solvers/functions/coefficients.h"

enum {
  GROUP = 16,        /* vectors that are allocated together */
  MOST_STEPS = 6000, /* whose rotations take some 700 MB */
  EXP_STEPS = 400    /* after which exp(t A) is split into time steps */
};

typedef struct application {
  kr_function_request request;
  kr_coefficients_of_f coefficients;
  kr_scope memory;
  kr_basis groups[MOST_STEPS / GROUP];
  int64_t group_count, most_groups;

  /* The result's real and imaginary parts for a real A, and otherwise the result. */
  kr_basis sums;
} application;

static void end_application(application *self) {
  kr_function_request_close(&self->request);
  kr_release_coefficients(&self->coefficients);
  kr_scope_end(&self->memory);
}

static kr_status keep_vector(application *self) {
  const kr_process *p = &self->request.process;
  const kr_system *system = &p->run.system;
  const int64_t group = p->columns.count / GROUP;
  if (group >= self->most_groups) {
    return KR_OK;
  }
  if (group == self->group_count) {
    KR_TRY(kr_scope_basis(&self->memory, system->context, system->space, GROUP,
                          &self->groups[self->group_count++]));
  }
  void *slot = kr_basis_at(&self->groups[group], p->columns.count % GROUP);
  return kr_vector_combine(system->context,
                           &(kr_combination){system->space, {kr_process_vector(p)}, .out = slot});
}

static kr_status test(application *self, int64_t count, const kr_scalar_function *f) {
  const kr_function_request *r = &self->request;
  return kr_sync_status(r->a->context,
                        kr_update_coefficients(&self->coefficients, &r->process, count, f));
}

/* atol as a relative tolerance takes the result's norm, so it waits until that is known. */
static double usable_atol(const application *self) {
  const bool is_known = kr_has_ended(&self->request) || kr_is_norm_known(&self->coefficients);
  return is_known ? self->request.atol : 0;
}

static kr_function_error error_of(const application *self, double norm) {
  const kr_function_request *r = &self->request;
  const kr_coefficients_of_f *c = &self->coefficients;
  const double truncation = kr_has_ended(r) ? 0 : kr_truncation_of(c);
  return (kr_function_error){truncation, c->rounding,
                             fmax(r->rtol, usable_atol(self) / fmax(norm * c->norm, DBL_MIN))};
}

static int64_t next_test_after(int64_t count) {
  return count + 2 + count / 16;
}

/* Runs the process until the error is `share` of the tolerance, or for so many steps. */
static kr_status converge(application *self, const kr_scalar_function *f, double norm, double share,
                          int64_t most_steps, kr_function_error *error) {
  kr_function_request *r = &self->request;
  const kr_process *p = &r->process;
  self->coefficients.count = 0;
  bool is_last = false;
  for (int64_t next_test = 1; !is_last;) {
    KR_TRY(keep_vector(self));
    KR_TRY(kr_function_advance(r, &is_last));
    is_last |= p->columns.count == most_steps;
    if (r->outcome != KR_NOT_FINITE && (is_last || p->columns.count == next_test)) {
      KR_TRY(test(self, p->columns.count, f));
      *error = error_of(self, norm);
      error->tolerance *= share;
      if (f->kind == KR_CALLERS && kr_has_settled(*error) && !kr_has_ended(r)) {
        error->truncation = fmax(error->truncation, kr_unseen_error(&self->coefficients, p, f));
      }
      is_last |= kr_has_settled(*error) || self->coefficients.fault != KR_FAILED;
      next_test = next_test_after(next_test);
    }
  }
  kr_note_outcome(r,
                  self->coefficients.fault == KR_FAILED ? KR_CONVERGED : self->coefficients.fault);
  return KR_OK;
}

/* Adds factor times the combination of `basis`, whose first vector is number `first`, to `sums`. */
static kr_status add_vectors(application *self, const kr_basis *basis, int64_t first,
                             double complex factor, const kr_basis *sums) {
  const bool is_complex = kr_is_complex(basis->space.dtype);
  for (int part = 0; part < sums->count; part++) {
    double complex factors[GROUP];
    bool is_needed = false;
    for (int64_t k = 0; k < basis->count; k++) {
      const double complex own = factor * self->coefficients.values[first + k];
      factors[k] = is_complex ? own : part == 0 ? creal(own) : cimag(own);
      is_needed |= factors[k] != 0;
    }
    void *sum = kr_basis_at(sums, part);
    KR_TRY(is_needed ? kr_basis_maxpy(self->request.a->context, basis, factors, kr_times(1, sum),
                                      sum, NULL)
                     : KR_OK);
  }
  return KR_OK;
}

/* The vectors that were not kept. A callback that rounds differently the second time soon gives
   other vectors, and another last column of T. */
static kr_status add_by_second_pass(application *self, const kr_array *b, double complex factor) {
  kr_function_request *r = &self->request;
  kr_process *p = &r->process;
  const int64_t count = self->coefficients.count;
  const kr_lanczos_column last = kr_columns_of(p)[count - 1];
  KR_TRY(kr_function_start(r, b, &(double){0}));
  for (int64_t k = 0; k < count; k++) {
    const kr_term vector = kr_process_vector(p);
    const kr_basis one = {self->sums.space, 1, (void *)vector.vector, 0};
    KR_TRY(k >= GROUP * self->most_groups
               ? add_vectors(self, &one, k, factor * vector.factor.re, &self->sums)
               : KR_OK);
    KR_TRY(kr_process_step(p));
  }
  KR_REQUIRE(fabs(p->lanczos.scalars.alpha - last.alpha) <= r->rtol * p->norm,
             "the operator's products do not repeat, so all its Lanczos vectors must be kept; "
             "raise memory_limit");
  return KR_OK;
}

/* Adds factor f(A) b / ||b|| to the sums. */
static kr_status add_result(application *self, const kr_array *b, double complex factor) {
  const int64_t count = self->coefficients.count;
  for (int64_t first = 0; first < kr_min(count, GROUP * self->most_groups); first += GROUP) {
    const kr_basis group =
        kr_basis_part(&self->groups[first / GROUP], 0, kr_min(GROUP, count - first));
    KR_TRY(add_vectors(self, &group, first, factor, &self->sums));
  }
  return count > GROUP * self->most_groups ? add_by_second_pass(self, b, factor) : KR_OK;
}

/* Shrinks the time, and `*done` with it, until the steps that were taken are enough. */
static kr_status shorten(application *self, kr_scalar_function *f, double norm, double *done,
                         kr_function_error *error) {
  const double shrinking = 0.7;
  const int64_t last = self->coefficients.count;
  const int64_t gap = next_test_after(last) - last;
  const double share = error->tolerance / error_of(self, norm).tolerance;
  for (double part = 1; !kr_has_settled(*error) && *done > DBL_EPSILON;) {
    part *= shrinking;
    *done *= shrinking;
    f->t *= shrinking;
    self->coefficients.count = 0;
    for (int64_t count = last - 2 * gap; count <= last; count += gap) {
      KR_TRY(test(self, count, f));
    }
    *error = error_of(self, norm);
    error->tolerance *= share * part;
  }
  return KR_OK;
}

/* One time step of exp(t A), or the whole of any other function. */
typedef struct stage {
  kr_scalar_function f;
  double share;  /* of the tolerance */
  double done;   /* the part of `f.t` that it covered */
  double weight; /* the norm of the result so far */
  double atol;   /* 0 unless it is usable for each part */
  kr_function_error error;
} stage;

/* The second part of b has steps to spare, so that it seldom shortens the time again. */
static kr_status add_part(application *self, const kr_array *b, double complex factor, stage *s) {
  kr_function_request *r = &self->request;
  const bool may_split = s->f.kind == KR_EXP;
  const int64_t most_steps = !may_split ? MOST_STEPS : s->weight == 0 ? EXP_STEPS : 2 * EXP_STEPS;
  kr_function_error error = {0};
  double norm = 0;
  KR_TRY(kr_function_start(r, b, &norm));
  KR_TRY(norm > 0 && kr_is_solved(r->outcome)
             ? converge(self, &s->f, norm, s->share * s->done, most_steps, &error)
             : KR_OK);
  if (norm == 0 || !kr_is_solved(r->outcome)) {
    return KR_OK;
  }
  if (may_split && r->process.columns.count == most_steps && r->iterations < r->max_iterations) {
    KR_TRY(shorten(self, &s->f, norm, &s->done, &error));
  }

  const double own = norm * self->coefficients.norm;
  const double weight = fmax(hypot(s->weight, own), DBL_MIN);
  s->error.truncation = hypot(s->error.truncation * (s->weight / weight),
                              error.truncation * (own > 0 ? own / weight : 1));
  s->error.rounding =
      hypot(s->error.rounding * (s->weight / weight), error.rounding * (own / weight));
  s->weight = weight;
  s->atol = fmin(s->atol, usable_atol(self));
  return add_result(self, b, factor * norm);
}

/* Sets `*is_mismatched` if the second part of b has shortened the time that the first was for. */
static kr_status sum_parts(application *self, const kr_array *b, stage *s, bool *is_mismatched) {
  const kr_basis *sums = &self->sums;
  for (int part = 0; part < sums->count; part++) {
    KR_TRY(kr_vector_clear(self->request.a->context, sums->space, kr_basis_at(sums, part)));
  }
  *s = (stage){s->f, s->share, s->done, .atol = self->request.atol};

  const int parts = kr_parts_of(self->request.a, b);
  for (int part = 0; part < parts; part++) {
    const kr_array own = parts > 1 ? kr_part_of(b, part) : *b;
    const stage before = *s;
    KR_TRY(add_part(self, &own, part == 0 ? 1 : I, s));
    *is_mismatched = before.weight > 0 && s->done < before.done;
  }
  return KR_OK;
}

/* Copies the sums to x, which may be b. */
static kr_status take_stage(application *self, const kr_array *b, const kr_array *x, stage *s) {
  kr_context *context = self->request.a->context;
  const kr_basis *sums = &self->sums;
  for (bool is_mismatched = true; is_mismatched;) {
    KR_TRY(sum_parts(self, b, s, &is_mismatched));
  }

  for (int part = 0; part < sums->count; part++) {
    const kr_array to = sums->count > 1 ? kr_part_of(x, part) : *x;
    const kr_array from = kr_array_like(x, context, kr_basis_at(sums, part), to.dtype);
    double norm = 0;
    KR_TRY(kr_vector_norm(context, sums->space, from.data, &norm));
    kr_note_outcome(&self->request, isfinite(norm) ? KR_CONVERGED : KR_NOT_FINITE);
    KR_TRY(kr_sync_status(context, kr_copy(&from, &to)));
  }
  return KR_OK;
}

/* The errors of the stages add up. */
static kr_status apply_to_vector(application *self, kr_scalar_function f, const kr_array *b,
                                 const kr_array *x) {
  kr_function_request *r = &self->request;
  const kr_outcome before = r->outcome;
  const int64_t iterations = r->iterations;
  kr_function_error total = {0};
  r->outcome = KR_CONVERGED;
  r->iterations = 0;
  for (double left = 1; left > 0 && kr_is_solved(r->outcome); b = x) {
    stage s = {f, .share = left, .done = 1};
    s.f.t *= left;
    KR_TRY(take_stage(self, b, x, &s));
    total.truncation += s.error.truncation;
    total.rounding += s.error.rounding;
    total.tolerance = fmax(r->rtol, s.atol / fmax(s.weight, DBL_MIN));
    left *= 1 - s.done;
  }
  total.truncation =
      total.truncation <= 2 * total.rounding ? total.truncation / 2 : total.truncation;
  kr_note_error(r, total);

  const kr_outcome own = r->outcome;
  r->outcome = before;
  r->iterations = kr_max(r->iterations, iterations);
  kr_note_outcome(r, own);
  return KR_OK;
}

static kr_status check_vectors(const kr_operator *a, const kr_scalar_function *f, const kr_array *b,
                               const kr_array *x, int64_t *columns) {
  KR_TRY(kr_array_check(b, "b"));
  KR_TRY(kr_array_check_output(x, "x"));
  bool has_many = kr_has_columns(b, a->info.rows);
  KR_TRY(kr_allreduce_and(a->context, &has_many));
  *columns = has_many ? b->shape[1] : -1;
  KR_TRY(kr_check_vectors(a, b, "b", a->info.rows, *columns));
  KR_TRY(kr_check_vectors(a, x, "x", a->info.rows, *columns));
  KR_REQUIRE(isfinite(cabs(f->t)), "t is %g%+gi, which is not finite", creal(f->t), cimag(f->t));
  KR_REQUIRE(f->kind != KR_CALLERS || f->callers, "the function is null");
  const char *complex_one = kr_is_complex(a->info.dtype) ? "A"
                            : kr_is_complex(b->dtype)    ? "b"
                            : cimag(f->t) != 0           ? "t"
                                                         : NULL;
  KR_REQUIRE(kr_is_complex(x->dtype) || !complex_one, "x is real, but %s is complex", complex_one);
  const kr_named_value asked[] = {{"the number of vectors", (double)*columns},
                                  {"b's dtype", b->dtype},
                                  {"x's dtype", x->dtype},
                                  {"t", creal(f->t)},
                                  {"t", cimag(f->t)}};
  return kr_check_same_on_ranks(a->context, asked, sizeof asked / sizeof *asked);
}

static kr_status apply_to_all(application *self, kr_scalar_function f, const kr_array *given,
                              const kr_array *x) {
  kr_operator *a = self->request.a;
  const kr_space space = {a->info.dtype, a->info.rows};
  int64_t columns = 0;
  KR_TRY(check_vectors(a, &f, given, x, &columns));
  kr_array b = *given;
  KR_TRY(columns > 1 && !kr_coincides(&b, x) ? kr_scope_detach(&self->memory, x, &b) : KR_OK);
  KR_TRY(kr_scope_basis(&self->memory, a->context, space, kr_parts_of(a, x), &self->sums));

  const double group_bytes =
      GROUP * (double)(a->total_rows * kr_scalar_size(space.dtype) + 1) / kr_rank_count(a->context);
  self->most_groups =
      (int64_t)fmin((double)MOST_STEPS / GROUP, self->request.memory_limit / group_bytes);
  f.is_real = !kr_is_complex(x->dtype);
  self->request.magnifies_rounding = creal(f.t) != 0;
  for (int64_t k = 0; k < (columns < 0 ? 1 : columns); k++) {
    const kr_array from = columns < 0 ? b : kr_column_of(&b, k);
    const kr_array to = columns < 0 ? *x : kr_column_of(x, k);
    KR_TRY(apply_to_vector(self, f, &from, &to));
  }
  return kr_context_synchronize(a->context);
}

static kr_status apply(const char *name, kr_operator *a, kr_scalar_function f, const kr_array *b,
                       const kr_array *x, const char *options, kr_report *report) {
  KR_WITHOUT_TRAPS;
  const double began = kr_seconds_now();
  KR_SCOPED(end_application) application self = {0};
  kr_enter(kr_context_of(a));
  kr_status status = kr_function_request_open(&self.request, a, options);
  status = status ? status : apply_to_all(&self, f, b, x);
  status = kr_sync_and_leave(kr_context_of(a), status);
  return kr_function_conclude(name, &self.request, began, status, report);
}

kr_status kr_operator_apply_exp(kr_operator *a, kr_complex t, const kr_array *b, const kr_array *x,
                                const char *options, kr_report *report) {
  const kr_scalar_function f = {KR_EXP, .t = kr_number_of(t)};
  return apply(__func__, a, f, b, x, options, report);
}

kr_status kr_operator_apply_sqrt(kr_operator *a, const kr_array *b, const kr_array *x,
                                 const char *options, kr_report *report) {
  return apply(__func__, a, (kr_scalar_function){.kind = KR_SQRT}, b, x, options, report);
}

kr_status kr_operator_apply_inverse_sqrt(kr_operator *a, const kr_array *b, const kr_array *x,
                                         const char *options, kr_report *report) {
  return apply(__func__, a, (kr_scalar_function){.kind = KR_INVERSE_SQRT}, b, x, options, report);
}

kr_status kr_operator_apply_function(kr_operator *a, kr_scalar_fn f, void *user, const kr_array *b,
                                     const kr_array *x, const char *options, kr_report *report) {
  const kr_scalar_function callers = {KR_CALLERS, .callers = f, .user = user};
  return apply(__func__, a, callers, b, x, options, report);
}
