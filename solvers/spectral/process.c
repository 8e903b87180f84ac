#include "solvers/spectral/process.h"

#include <stdlib.h>

#include "linalg/operator/probe.h"
#include "linalg/operator/scratch.h"
#include "solvers/methods/batch.h"

kr_status kr_scope_basis(kr_scope *scope, kr_context *context, kr_space space, int64_t count,
                         kr_basis *out) {
  const int64_t stride = kr_aligned_bytes(kr_max(kr_space_bytes(space), 1));
  kr_array memory = {0};
  const kr_status status =
      kr_scope_array(scope, context, KR_U8, 2, (int64_t[]){kr_max(count, 1), stride}, &memory);
  *out = (kr_basis){space, count, memory.data, stride};
  return kr_sync_status(context, status);
}

kr_status kr_require_hermitian(kr_operator *a, const char *name) {
  if (kr_sync_status(a->context, kr_require_symmetry(a, KR_HERMITIAN)) != KR_OK) {
    return KR_FAIL(KR_INVALID_ARGUMENT, "%s must be real symmetric or complex Hermitian, but %s",
                   name, kr_last_error());
  }
  bool has_shown_it = a->type->find_asymmetry != NULL;
  KR_TRY(kr_allreduce_and(a->context, &has_shown_it));
  if (has_shown_it) {
    return KR_OK;
  }

  KR_SCOPED_TEMPORARIES(scope);
  kr_basis work;
  KR_TRY(kr_scope_basis(&scope, a->context, (kr_space){a->info.dtype, a->info.rows},
                        KR_PROBE_VECTORS, &work));
  void *vectors[KR_PROBE_VECTORS];
  for (int k = 0; k < KR_PROBE_VECTORS; k++) {
    vectors[k] = kr_basis_at(&work, k);
  }
  const kr_matvec matvec = kr_matvec_of(a, a->info.dtype);
  bool is_sound = false;
  KR_TRY(kr_probe(&matvec, vectors, 0, &(kr_defects){0}, &is_sound));
  return is_sound ? KR_OK : kr_prefix_error(name, KR_INVALID_ARGUMENT);
}

kr_status kr_process_open(kr_process *p, kr_operator *a, double shift, kr_operator *metric) {
  const kr_space space = {a->info.dtype, a->info.rows};
  kr_run *run = &p->run;
  *run = (kr_run){.system = {a->context, space, space, .a = kr_matvec_of(a, space.dtype),
                             .m = kr_matvec_of(metric, space.dtype), .shift = shift}};
  const int64_t count = kr_lanczos_needs(run);
  KR_TRY(kr_scope_basis(&p->memory, a->context, space, count + 2, &run->vectors));
  run->rhs = kr_vector_of(run, count);
  run->scratch = kr_vector_of(run, count + 1);
  p->scale = 1;
  return KR_OK;
}

void kr_process_close(kr_process *p) {
  kr_scope_end(&p->memory);
  free(p->columns.items);
  *p = (kr_process){0};
}

static kr_status normalize_seed(kr_process *p, double *norm) {
  const kr_system *system = &p->run.system;
  KR_TRY(kr_vector_norm(system->context, system->space, p->run.rhs, norm));
  const double unit = isfinite(*norm) ? kr_unit_scale(*norm) : 1;
  p->run.estimate = unit * *norm;
  return kr_vector_scale(system->context, system->space, unit, p->run.rhs, p->run.rhs);
}

kr_status kr_process_find_scale(kr_process *p) {
  const kr_system *system = &p->run.system;
  void *z = system->m.op ? kr_vector_of(&p->run, 0) : p->run.rhs;
  double norm = 0;
  KR_TRY(normalize_seed(p, &norm));
  KR_TRY(system->m.op ? kr_precondition(system, p->run.rhs, z) : KR_OK);
  KR_TRY(kr_system_apply(system, false, 1, z, p->run.scratch, &norm));
  p->scale = isfinite(norm) ? kr_unit_scale(norm) : 1;
  return KR_OK;
}

kr_status kr_process_start(kr_process *p, double *norm) {
  p->run.system.scale = p->scale;
  p->columns.count = 0;
  p->norm = 0;
  KR_TRY(normalize_seed(p, norm));
  return kr_lanczos_start(&p->run, &p->lanczos.scalars, &p->lanczos.vectors, &(double){0});
}

kr_status kr_process_step(kr_process *p) {
  kr_run *run = &p->run;
  const kr_lanczos_scalars *s = &p->lanczos.scalars;
  const double beta_old = p->columns.count > 0 ? s->beta : 0;
  KR_TRY(kr_batch_multiply(&(kr_batch){.runs = &run, .count = 1}));
  KR_TRY(kr_lanczos_step(run, &p->lanczos));
  p->norm = fmax(p->norm, beta_old + fabs(s->alpha) + s->beta);
  const kr_lanczos_column column = {s->alpha, s->beta};
  return kr_defer(run->system.context, kr_list_append(&p->columns, &column, 1, sizeof column));
}

/* One pass of classical Gram-Schmidt. */
static kr_status remove_basis(kr_process *p, const kr_basis *basis, double *squared_norm) {
  enum { MOST = 4 * KR_MAX_BASIS };
  const kr_system *system = &p->run.system;
  const kr_lanczos_vectors *v = &p->lanczos.vectors;
  double norm = 0;
  for (int64_t first = 0; first < basis->count; first += MOST) {
    const kr_basis part = kr_basis_part(basis, first, kr_min(MOST, basis->count - first));
    double complex products[MOST][2];
    double complex factors[MOST];
    KR_TRY(kr_basis_mdot(system->context, &part, v->z, v->z, products));
    for (int64_t k = 0; k < part.count; k++) {
      factors[k] = -products[k][0];
    }
    KR_TRY(kr_basis_maxpy(system->context, &part, factors, kr_times(1, v->r), v->r, &norm));
  }

  double complex sum = norm * norm;
  if (system->m.op) {
    KR_TRY(kr_precondition(system, v->r, v->z));
    KR_TRY(kr_vector_dot(system->context, v->space, (kr_dot_pair){v->r, v->z, KR_REAL_PART}, &sum));
  }
  *squared_norm = creal(sum);
  return KR_OK;
}

/* A pass is repeated if it removed most of the vector: Daniel, Gragg, Kaufman and Stewart, Math.
   Comp. 30 (1976). If a third one does, only rounding was left. */
kr_status kr_process_reorthogonalize(kr_process *p, const kr_basis *basis) {
  const int most_passes = 3;
  kr_lanczos_scalars *s = &p->lanczos.scalars;
  if (basis->count == 0 || s->beta == 0 || p->run.stop != KR_STOP_NONE) {
    return KR_OK;
  }
  double after = s->beta * s->beta;
  double before = INFINITY;
  for (int pass = 0; pass < most_passes && after < before / 2; pass++) {
    before = after;
    KR_TRY(remove_basis(p, basis, &after));
  }

  s->inverse_beta *= s->beta_ratio; /* as it was before the step */
  p->run.stop = kr_lanczos_take_beta(s, after < before / 2 ? 0 : after, p->run.system.m.op != NULL);
  if (p->columns.count > 0) {
    ((kr_lanczos_column *)p->columns.items)[p->columns.count - 1].beta = s->beta;
  }
  return KR_OK;
}
