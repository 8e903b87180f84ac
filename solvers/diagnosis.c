#include "solvers/diagnosis.h"

#include <inttypes.h>
#include <stdio.h>

#include "linalg/probe.h"

/* A tolerance of zero is never meant to be met. */
bool kr_is_suspect(const kr_column *c) {
  const kr_outcome outcome = c->verdict.outcome;
  return outcome != KR_CONVERGED && outcome != KR_LEAST_SQUARES && outcome != KR_FAILED &&
         outcome != KR_NOT_FINITE && outcome != KR_STOPPED && c->verdict.tolerance > 0;
}

static kr_status probe(kr_column *c, const kr_action *action, const char *role, kr_diagnosis *out) {
  const kr_operator *op = action->op;
  if (*out->text || !op || op->matrix || op->weights || (op->info.traits & KR_VARYING)) {
    return KR_OK;
  }
  void *const vectors[] = {c->iterate, c->run.rhs, c->run.d, c->run.scratch};
  kr_defects defects;
  bool is_sound = false;
  KR_TRY(kr_probe(action, vectors, &defects, &is_sound));
  if (!is_sound) {
    snprintf(out->text, sizeof out->text, "the %s fails its check: %s", role, kr_last_error());
  }
  return KR_OK;
}

static kr_status probe_null_space(kr_column *c, kr_diagnosis *out) {
  const double roundings = 1000;
  const kr_system *system = &c->run.system;
  for (int64_t k = 0; k < system->null_space.count && !*out->text; k++) {
    double norm = 0;
    KR_TRY(kr_system_apply(system, false, 1, kr_basis_at(&system->null_space, k), c->run.d, &norm));
    if (c->verdict.norm > 0 &&
        norm > roundings * kr_epsilon(system->space.dtype) * c->verdict.norm) {
      snprintf(out->text, sizeof out->text,
               "vector %" PRId64
               " (counting from 0) of the given null space is not a null vector: "
               "|A v| is %.1e of |A| |v|",
               k, fmin(1, norm / c->verdict.norm));
    }
  }
  return KR_OK;
}

kr_status kr_diagnose(kr_column *c, kr_diagnosis *out) {
  *out->text = '\0';
  KR_TRY(probe(c, &c->run.system.a, "operator", out));
  KR_TRY(probe(c, &c->run.system.m, "preconditioner", out));
  return probe_null_space(c, out);
}
