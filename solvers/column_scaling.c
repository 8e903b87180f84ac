#include "solvers/column_scaling.h"

#include "kernels/runtime/memory.h"
#include "solvers/precond/diagonal.h"
#include "solvers/solver.h"

static void release_findings(kr_column_scaling *self) {
  kr_operator_destroy(self->m);
  kr_release(self->norms.context, self->null_space.first);
  *self = (kr_column_scaling){.version = self->version, .norms = self->norms};
}

void kr_column_scaling_release(kr_column_scaling *scaling) {
  release_findings(scaling);
  kr_row_norms_release(&scaling->norms);
  scaling->version = 0;
}

kr_status kr_column_scaling_refresh(kr_operator *a, double complex shift, double damping,
                                    kr_dtype dtype, kr_column_scaling *scaling) {
  const int64_t version = kr_version_of(a);
  bool is_current = scaling->version == version && scaling->shift == shift &&
                    scaling->damping == damping && scaling->dtype == dtype;
  KR_TRY(kr_allreduce_and(a->context, &is_current));
  if (is_current) {
    return KR_OK;
  }
  release_findings(scaling);
  scaling->norms.version = scaling->version == version ? scaling->norms.version : 0;
  scaling->norms.is_euclidean = true;
  scaling->version = 0;

  kr_matvec adjoint;
  KR_TRY(kr_sync_status(a->context, kr_adjoint_of(a, a->info.dtype, &adjoint)));
  KR_TRY(kr_row_norms_refresh(&adjoint, conj(shift), &scaling->norms));
  scaling->version = scaling->norms.statistics.has_nan ? 0 : version;
  scaling->shift = shift;
  scaling->damping = damping;
  scaling->dtype = dtype;
  return KR_OK;
}

static kr_range range_of(const kr_column_scaling *self) {
  const kr_range plain = kr_all_rows(&self->norms.statistics);
  return (kr_range){hypot(plain.low, self->damping), hypot(plain.high, self->damping)};
}

double kr_spread_of_columns(const kr_column_scaling *scaling) {
  return scaling->norms.statistics.has_nan ? 1 : fmax(1, kr_spread(range_of(scaling)));
}

/* out = v middle / norm, or v norm / middle, where middle = sqrt(least norm * largest norm). */
static kr_status weigh(const kr_column_scaling *self, kr_row_step step, const void *v, void *out) {
  const kr_range range = range_of(self);
  const double middle = isfinite(range.low) ? sqrt(range.low) * sqrt(range.high) : 1;
  const kr_row_task task = {step,
                            .shift = {creal(self->shift), -cimag(self->shift)},
                            .damping = self->damping,
                            .dtype = self->dtype,
                            .factor = step == KR_ROWS_DIVIDE ? middle : 1 / middle,
                            .in = v,
                            .out = out};
  return kr_row_norms_apply(&self->norms, task);
}

kr_status kr_make_column_preconditioner(kr_column_scaling *scaling) {
  if (scaling->m) {
    return KR_OK;
  }
  kr_context *context = scaling->norms.context;
  const kr_space space = {scaling->dtype, scaling->norms.sizes.rows};
  void *weights = NULL;
  KR_TRY(kr_operator_finish(kr_create_weights(context, space, &weights, &scaling->m), &scaling->m));
  KR_TRY(kr_vector_fill(context, space, 1, weights));
  KR_TRY(weigh(scaling, KR_ROWS_DIVIDE, weights, weights));
  return weigh(scaling, KR_ROWS_DIVIDE, weights, weights);
}

/* A random v is its part in the null space plus the solution of A y = A v. */
typedef struct search {
  kr_column_scaling *scaling;
  kr_solver *solver;
  kr_system system;
  void *v, *y, *image;
} search;

/* ||v|| and ||A v||, both as if the columns had unit norms. */
static kr_status measure(const search *s, double *size, double *image) {
  const kr_range range = range_of(s->scaling);
  KR_TRY(weigh(s->scaling, KR_ROWS_MULTIPLY, s->v, s->y));
  KR_TRY(kr_vector_norm(s->system.context, s->system.space, s->y, size));
  KR_TRY(kr_system_apply(&s->system, false, 1, s->v, s->image, image));
  *image /= sqrt(range.low) * sqrt(range.high);
  return KR_OK;
}

/* Projects v towards the null space, until ||A v|| has fallen by the factor `reduction`. */
static kr_status project(const search *s, double reduction) {
  const kr_system *system = &s->system;
  const kr_array b =
      kr_array_vector(system->context, s->image, system->range.dtype, system->range.length);
  const kr_array y =
      kr_array_vector(system->context, s->y, system->space.dtype, system->space.length);
  double norm = 0;
  KR_TRY(kr_vector_norm(system->context, system->range, s->image, &norm));
  s->solver->settings.atol = reduction * norm;
  const kr_solve_call call = {&b, &y, .is_inner = true};
  KR_TRY(kr_solver_run("the search for null vectors", s->solver, call, NULL));
  KR_TRY(kr_vector_add(system->context, system->space, -1, s->y, s->v));
  KR_TRY(kr_basis_remove(system->context, &s->scaling->null_space, s->v));
  return kr_basis_remove(system->context, &s->scaling->null_space, s->v);
}

typedef enum finding { NO_MORE, NULL_VECTOR, UNDECIDED } finding;

/* The elements of v start at about 1, and so does its part along any null vector. So a null vector
   is missed with a probability of about `vanished`. */
static kr_status try_random_vector(const search *s, finding *out) {
  enum { MAX_PROJECTIONS = 4 };
  const double epsilon = kr_epsilon(s->system.space.dtype);
  const double vanished = cbrt(epsilon) / 10;
  const double null_image = 30 * epsilon;
  const kr_row_task draw = {KR_ROWS_RANDOMIZE, .seed = 100 + (uint64_t)s->scaling->null_space.count,
                            .dtype = s->system.space.dtype, .factor = 1, .out = s->v};
  KR_TRY(kr_row_norms_apply(&s->scaling->norms, draw));
  KR_TRY(weigh(s->scaling, KR_ROWS_DIVIDE, s->v, s->v));
  for (int k = 0; k <= MAX_PROJECTIONS; k++) {
    double size = 0;
    double image = 0;
    KR_TRY(measure(s, &size, &image));
    *out = size <= vanished                      ? NO_MORE
           : k > 0 && image <= null_image * size ? NULL_VECTOR
                                                 : UNDECIDED;
    if (*out != UNDECIDED || k == MAX_PROJECTIONS || !isfinite(image)) {
      return KR_OK;
    }
    KR_TRY(project(s, fmax(pow(epsilon, 0.6), null_image / 8 * size / image)));
  }
  return KR_OK;
}

static kr_status find_null_vectors(const search *s) {
  kr_column_scaling *self = s->scaling;
  kr_basis *basis = &self->null_space;
  kr_context *context = s->system.context;
  for (;;) {
    finding found = UNDECIDED;
    KR_TRY(try_random_vector(s, &found));
    self->has_null_space = found == NO_MORE;
    if (found != NULL_VECTOR || basis->count == KR_MAX_NULL_VECTORS) {
      return KR_OK;
    }
    double norm = 0;
    KR_TRY(basis->first
               ? KR_OK
               : kr_allocate(context, KR_MAX_NULL_VECTORS, (size_t)basis->stride, &basis->first));
    KR_TRY(kr_vector_norm(context, basis->space, s->v, &norm));
    KR_TRY(
        kr_vector_scale(context, basis->space, 1 / norm, s->v, kr_basis_at(basis, basis->count++)));
  }
}

static kr_status prepare(kr_operator *a, kr_operator *m, const kr_settings *settings, search *s) {
  const kr_column_scaling *self = s->scaling;
  const size_t size = (size_t)kr_scalar_size(self->dtype);
  KR_TRY(kr_solver_make(a, "method=lsmr pinv=true convergence=residual rtol=0", &s->solver));
  s->solver->settings.shift = kr_complex_of(self->shift);
  s->solver->settings.max_iterations = settings->max_iterations;
  s->solver->user_preconditioner = kr_operator_retain(m);
  KR_TRY(kr_allocate(a->context, a->info.cols, size, &s->v));
  KR_TRY(kr_allocate(a->context, a->info.cols, size, &s->y));
  KR_TRY(kr_allocate(a->context, a->info.rows, size, &s->image));
  return kr_allocate(a->context, kr_matvec_scratch_bytes(a, self->dtype, 1), 1,
                     &s->system.a.scratch);
}

kr_status kr_search_null_space(kr_operator *a, kr_operator *m, const kr_settings *settings,
                               kr_column_scaling *scaling) {
  const kr_space space = {scaling->dtype, a->info.cols};
  if (scaling->has_searched || scaling->damping > 0 ||
      a->total_cols - a->total_rows > KR_MAX_NULL_VECTORS) {
    scaling->has_null_space |= scaling->damping > 0;
    return KR_OK;
  }
  search s = {scaling, .system = {a->context,
                                  space,
                                  {scaling->dtype, a->info.rows},
                                  kr_matvec_of(a, scaling->dtype),
                                  .shift = scaling->shift}};
  scaling->null_space = (kr_basis){space, 0, scaling->null_space.first, kr_space_bytes(space)};
  kr_status status = kr_sync_status(a->context, prepare(a, m, settings, &s));
  status = status ? status : find_null_vectors(&s);
  scaling->has_searched = status == KR_OK;

  kr_solver_destroy(s.solver);
  void *const vectors[] = {s.v, s.y, s.image, s.system.a.scratch};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) {
    kr_release(a->context, vectors[k]);
  }
  return status;
}
