#include "solvers/driver/diagnosis.h"

#include <inttypes.h>
#include <stdio.h>

#include "linalg/operator/probe.h"

/* A tolerance of zero is never meant to be met. */
bool kr_is_suspect(const kr_column *c) {
  const kr_outcome outcome = c->result.outcome;
  return !kr_is_solved(outcome) && outcome != KR_FAILED && outcome != KR_NOT_FINITE &&
         outcome != KR_STOPPED && c->result.tolerance > 0;
}

static kr_status is_opaque(const kr_matvec *matvec, bool *out) {
  const kr_operator *op = matvec->op;
  *out = op && !op->type->find_asymmetry && !op->weights && !op->type->is_trusted &&
         !(op->info.traits & KR_VARYING);
  return op ? kr_allreduce_and(matvec->context, out) : KR_OK;
}

/* Only an opaque operator is probed; any other counts as sound. */
static kr_status probe(const kr_column *c, const kr_matvec *matvec, double allowance,
                       kr_defects *defects, bool *is_sound) {
  void *const vectors[] = {c->iterate, c->run.rhs, c->run.d, c->run.scratch};
  bool needs_probe = false;
  KR_TRY(is_opaque(matvec, &needs_probe));
  *is_sound = true;
  return needs_probe ? kr_probe(matvec, vectors, allowance, defects, is_sound) : KR_OK;
}

/* A merely noisy operator, such as a finite difference, fails linearity by as much, and passes. */
static kr_status verify_adjoint(const kr_column *c) {
  kr_defects defects;
  bool is_sound = true;
  KR_TRY(probe(c, &c->original.a, c->problem->rtol, &defects, &is_sound));
  KR_REQUIRE(is_sound ||
                 !(fmax(defects.symmetry, defects.adjoint) >
                   fmax(defects.tolerance, 10 * defects.linearity)) ||
                 isinf(fmax(defects.symmetry, defects.adjoint)),
             "least squares rests on the operator's claims, and %s", kr_last_error());
  return KR_OK;
}

static bool has_null_space(const kr_system *system) {
  return system->null_space.count > 0 && !system->is_projected;
}

/* Fails, with the reason, if ||A v|| > `allowed` ||A|| for a given null vector v. */
static kr_status check_null_space(const kr_column *c, double allowed) {
  const kr_system *system = &c->original;
  double sizes[2] = {0, 0};
  KR_TRY(kr_vector_randomize(system->context, system->space, 0, c->run.rhs));
  KR_TRY(kr_vector_norm(system->context, system->space, c->run.rhs, &sizes[0]));
  KR_TRY(kr_system_apply(system, false, 1, c->run.rhs, c->run.d, &sizes[1]));
  const double norm = sizes[1] / sizes[0] + cabs(system->shift);
  for (int64_t k = 0; k < system->null_space.count; k++) {
    double image = 0;
    KR_TRY(
        kr_system_apply(system, false, 1, kr_basis_at(&system->null_space, k), c->run.d, &image));
    KR_REQUIRE(!(image > allowed * norm) || isinf(image),
               "vector %" PRId64
               " (counting from %d) of the given null space is not a null vector%s: "
               "its image is %.1e of a random vector's",
               k + kr_origin(), kr_origin(), system->shift != 0 ? " of the shifted operator" : "",
               image / norm);
  }
  return KR_OK;
}

/* If v is a null vector of A^H too, then v . A y for a random y is about as small as ||A v||. That
   test needs no adjoint. */
static kr_status is_null_for_adjoint(const kr_column *c, bool *out) {
  const double roundings = 1000;
  const double slack = 100;
  const kr_system *system = &c->original;
  double image = 0;
  KR_TRY(kr_vector_randomize(system->context, system->space, 0, c->run.rhs));
  KR_TRY(kr_system_apply(system, false, 1, c->run.rhs, c->run.scratch, &image));
  const double element = image / sqrt((double)system->a.op->total_rows);
  *out = true;
  for (int64_t k = 0; k < system->null_space.count; k++) {
    const void *vector = kr_basis_at(&system->null_space, k);
    double own_image = 0;
    double complex overlap = 0;
    KR_TRY(kr_system_apply(system, false, 1, vector, c->run.d, &own_image));
    KR_TRY(kr_vector_dot(system->context, system->space,
                         (kr_dot_pair){vector, c->run.scratch, KR_SESQUILINEAR}, &overlap));
    *out &= !(cabs(overlap) >
              slack * own_image + roundings * kr_epsilon(system->space.dtype) * element);
  }
  return KR_OK;
}

static kr_status is_hermitian(kr_operator *op, bool *out) {
  KR_TRY(kr_has_symmetry(op, KR_HERMITIAN, out));
  return kr_allreduce_and(op->context, out);
}

/* A rescaled matrix has A's null space if its columns are not scaled. */
kr_status kr_assign_null_space(kr_problem *problem) {
  const kr_column *first = problem->columns;
  if (problem->count == 0 || first->original.null_space.count == 0) {
    return KR_OK;
  }
  bool *holds = &problem->is_null_for_adjoint;
  *holds = first->original.is_projected;
  KR_TRY(*holds ? KR_OK : is_hermitian(first->original.a.op, holds));
  KR_TRY(*holds ? KR_OK : is_null_for_adjoint(first, holds));

  bool holds_in_run = *holds;
  if (kr_is_rescaled(problem)) {
    KR_TRY(is_hermitian(first->run.system.a.op, &holds_in_run));
    holds_in_run &= !kr_scales_of(problem).right;
  }
  KR_FOR_EACH_COLUMN(c, problem) {
    c->run.system.null_space.count = holds_in_run ? c->run.system.null_space.count : 0;
  }
  return KR_OK;
}

kr_status kr_verify_properties(const kr_problem *problem) {
  for (int64_t k = 0; k < problem->count; k++) {
    const kr_column *c = &problem->columns[k];
    const kr_system *system = &c->original;
    if (k == 0 && problem->is_least_squares) {
      KR_TRY(verify_adjoint(c));
    }
    if (has_null_space(system) && (k == 0 || system->shift != c[-1].original.shift)) {
      KR_TRY(check_null_space(c, cbrt(kr_epsilon(system->space.dtype))));
    }
  }
  return KR_OK;
}

kr_status kr_diagnose(const kr_column *c, kr_diagnosis *out) {
  const kr_system *system = &c->original;
  const kr_matvec *matvecs[] = {&system->a, &c->run.system.m};
  for (int k = 0; k < 2; k++) {
    kr_defects defects;
    bool is_sound = true;
    KR_TRY(probe(c, matvecs[k], 0, &defects, &is_sound));
    if (!is_sound) {
      snprintf(out->text, sizeof out->text, "the %s fails its check: %s",
               k == 0 ? "operator" : "preconditioner", kr_last_error());
      return KR_OK;
    }
  }

  const double rounding = 1000 * kr_epsilon(system->space.dtype);
  const kr_status status = has_null_space(system) ? check_null_space(c, rounding) : KR_OK;
  const bool is_finding = status == KR_INVALID_ARGUMENT && !kr_callback_failed();
  snprintf(out->text, sizeof out->text, "%s", is_finding ? kr_last_error() : "");
  return is_finding ? KR_OK : status;
}
