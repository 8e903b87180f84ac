#include "solvers/preconditioner_operator.h"

#include <pthread.h>

#include "kernels/base/fp_traps.h"
#include "linalg/algebra/composite.h"
#include "linalg/operator/vector.h"
#include "solvers/auto/method_choice.h"

typedef struct standalone {
  kr_budget budget;
  kr_analysis analysis;
  kr_precond_options options;
  double complex shift;
  kr_precond precond;
  pthread_mutex_t lock; /* for concurrent solves that all find it out of date */
} standalone;

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  kr_operator *inner = ((standalone *)op->data)->precond.op;
  KR_REQUIRE(inner, "the preconditioner cannot be applied, since its last refresh failed");
  return kr_operator_apply(inner, x, y);
}

static bool takes_block(const kr_operator *op, const kr_array *x, const kr_array *y) {
  const kr_operator *inner = ((const standalone *)op->data)->precond.op;
  return inner && inner->type->takes_block && inner->type->takes_block(inner, x, y);
}

static void destroy(kr_operator *op) {
  standalone *self = op->data;
  kr_precond_release(&self->precond);
  kr_analysis_end(&self->analysis);
  kr_host_hints_release(&self->analysis.hints);
  kr_operator_destroy(self->analysis.a);
  pthread_mutex_destroy(&self->lock);
}

static const kr_operator_type standalone_type = {.name = "a preconditioner",
                                                 .is_trusted = true,
                                                 .apply = apply,
                                                 .destroy = destroy,
                                                 .takes_block = takes_block};

static kr_status refresh(kr_operator *op) {
  KR_WITHOUT_TRAPS;
  standalone *self = op->data;
  op->weights = NULL;
  kr_status status = KR_RANK_LOCAL(op->context, kr_update_entries(self->analysis.a));
  status = status ? status : kr_analysis_start(&self->analysis, self->shift);
  status = status ? status : kr_precond_make(&self->analysis, &self->options, &self->precond);
  kr_analysis_forget_values(&self->analysis);
  if (status != KR_OK) {
    kr_precond_release(&self->precond);
    return status;
  }

  kr_operator *inner = self->precond.op;
  op->info.traits = inner->info.traits;
  op->is_indefinite = inner->is_indefinite;
  op->weights = inner->weights;
  op->communicates = inner->communicates;
  op->version++;
  return kr_find_symmetry(inner, &op->info.symmetry);
}

static kr_status build(kr_operator *a, const char *options, const kr_hints *hints,
                       kr_operator **out) {
  KR_REQUIRE(a, "the operator is null");
  kr_settings settings = kr_default_settings(a->info.dtype, a->info.rows);
  KR_TRY(kr_settings_parse(options, &settings));
  KR_REQUIRE(
      settings.precond.kind > KR_PRECOND_NONE,
      "the options must name a preconditioner, as in precond=ildl; only a solver can choose one");
  const kr_named_value asked[] = {KR_SHARED_PRECOND_OPTIONS(settings.precond),
                                  {"shift", settings.shift.re},
                                  {"shift", settings.shift.im}};
  KR_TRY(kr_check_same_on_ranks(a->context, asked, sizeof asked / sizeof *asked));

  const kr_dtype dtype = settings.shift.im != 0 ? kr_complex_type(a->info.dtype) : a->info.dtype;
  const kr_operator_info info = {
      .rows = a->info.cols, .cols = a->info.rows, .nonzeros = -1, .dtype = dtype};
  KR_TRY(kr_operator_create(&standalone_type, a->context, &info, sizeof(standalone), out));
  standalone *self = (*out)->data;
  pthread_mutex_init(&self->lock, NULL);
  self->budget = (kr_budget){a->context, .limit = settings.memory_limit};
  self->analysis = kr_analysis_of(kr_operator_retain(a), &self->budget);
  self->options = kr_precond_options_for(&settings, settings.precond.kind);
  self->shift = kr_number_of(settings.shift);
  KR_TRY(kr_host_hints_set(&self->analysis.hints, a, hints));
  return refresh(*out);
}

kr_status kr_operator_preconditioner(kr_operator *a, const char *options, const kr_hints *hints,
                                     kr_operator **out) {
  KR_RETURN_JOINT_OPERATOR(kr_context_of(a), out, build(a, options, hints, out));
}

const kr_precond *kr_precond_inside(const kr_operator *op) {
  return op->type == &standalone_type ? &((const standalone *)op->data)->precond : NULL;
}

kr_status kr_refresh_if_stale(kr_operator *op) {
  if (!kr_precond_inside(op)) {
    return KR_OK;
  }
  standalone *self = op->data;
  pthread_mutex_lock(&self->lock);
  bool is_current = self->precond.version == kr_version_of(self->analysis.a);
  kr_status status = kr_allreduce_and(op->context, &is_current);
  status = status || is_current ? status : refresh(op);
  pthread_mutex_unlock(&self->lock);
  return status;
}

static kr_status check_own(const char *name, const kr_operator *m, const void *out) {
  KR_REQUIRE(m && out, "%s: %s is null", name, m ? "out" : "the operator");
  KR_REQUIRE(kr_precond_inside(m), "%s: this is %s, which kr_operator_preconditioner did not make",
             name, m->type->name);
  return KR_OK;
}

kr_status kr_preconditioner_refresh(kr_operator *m) {
  KR_TRY(check_own(__func__, m, m));
  kr_enter(m->context);
  return kr_prefix_error(__func__, kr_sync_and_leave(m->context, refresh(m)));
}

kr_status kr_preconditioner_describe(const kr_operator *m, kr_preconditioner_info *out) {
  KR_TRY(check_own(__func__, m, out));
  *out = kr_precond_inside(m)->info;
  return KR_OK;
}

kr_status kr_preconditioner_perturbed_rows(const kr_operator *m, kr_array *out) {
  KR_TRY(check_own(__func__, m, out));
  const kr_precond *precond = kr_precond_inside(m);
  *out = kr_array_vector(NULL, precond->perturbed, KR_I32, precond->info.perturbed);
  return KR_OK;
}
