#include "solvers/precond/diagonal.h"

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"
#include "krait/algebra.h"
#include "linalg/array/buffer.h"
#include "linalg/distributed/matrix.h"
#include "linalg/operator/vector.h"
#include "linalg/ordering/scaling.h"
#include "linalg/sparse/csr_transfer.h"

typedef struct diagonal {
  kr_jacobi request; /* only `weights` is used, unless this is Jacobi */
  int64_t version;   /* of the operator's values, when the weights were computed */
  kr_range range;
} diagonal;

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  const kr_combination weighted = {
      {x->dtype, x->shape[0]}, {kr_times(1, x->data)}, .weights = op->weights, .out = y->data};
  return kr_vector_combine(op->context, &weighted);
}

static void destroy(kr_operator *op) {
  kr_release(op->context, ((diagonal *)op->data)->request.weights);
}

static const kr_operator_type diagonal_type = {
    .name = "a diagonal preconditioner",
    .apply = apply,
    .destroy = destroy,
};

static kr_status create(kr_context *context, kr_dtype dtype, int64_t n, kr_operator **out) {
  const kr_operator_info info = {.rows = n,
                                 .cols = n,
                                 .nonzeros = n,
                                 .dtype = dtype,
                                 .symmetry = KR_HERMITIAN,
                                 .traits = KR_POSITIVE_DEFINITE};
  return kr_operator_create(&diagonal_type, context, &info, sizeof(diagonal), out);
}

kr_status kr_create_weights(kr_context *context, kr_space space, void **weights,
                            kr_operator **out) {
  KR_TRY(create(context, space.dtype, space.length, out));
  kr_jacobi *request = &((diagonal *)(*out)->data)->request;
  request->dtype = space.dtype;
  KR_TRY(kr_allocate(context, kr_space_bytes(space), 1, &request->weights));
  (*out)->weights = *weights = request->weights;
  return KR_OK;
}

static kr_status weigh_diagonal(kr_operator *a, const kr_jacobi *request, kr_range *out) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array values;
  kr_operator *stored = NULL;
  KR_TRY(kr_scope_array(&scope, a->context, a->info.dtype, 1, &a->info.rows, &values));
  KR_TRY(a->type->find_diagonal(a, &values));
  KR_TRY(kr_operator_diagonal(a->context, &values, &stored));
  const kr_status status = KR_BACKEND(a->context, sparse.jacobi, stored->matrix, request, out);
  kr_operator_destroy(stored);
  return status;
}

static kr_status weigh(kr_operator *a, const kr_jacobi *request, kr_range *out) {
  const kr_matrix *matrix = kr_readable_part(a);
  KR_TRY(a->diag_block ? kr_distributed_jacobi(a, request, out)
         : matrix      ? KR_BACKEND(a->context, sparse.jacobi, matrix, request, out)
                       : KR_RANK_LOCAL(a->context, weigh_diagonal(a, request, out)));
  double extremes[] = {-out->low, out->high};
  KR_TRY(kr_allreduce_max(a->context, extremes, 2));
  *out = (kr_range){-extremes[0], extremes[1]};
  return KR_OK;
}

kr_status kr_jacobi_refresh(kr_operator *a, double complex shift, kr_dtype dtype, kr_operator **m,
                            double *spread) {
  if (!*m || (*m)->info.dtype != dtype) {
    kr_operator_destroy(*m);
    *m = NULL;
    const kr_space space = {dtype, a->info.rows};
    KR_TRY(kr_operator_finish(kr_create_weights(a->context, space, &(void *){NULL}, m), m));
  }
  diagonal *self = (*m)->data;
  if (self->version != a->version || kr_number_of(self->request.shift) != shift) {
    self->version = 0;
    self->request.shift = kr_complex_of(shift);
    KR_TRY(weigh(a, &self->request, &self->range));
    self->version = a->version;
  }
  *spread = self->range.high / self->range.low;
  return KR_OK;
}

static kr_status charge_weights(const kr_analysis *analysis, int64_t n, kr_precond *out) {
  out->info.entries += n;
  out->work.streamed += (double)n;
  return kr_arena_charge(&out->arena, (double)(n * kr_scalar_size(analysis->dtype)));
}

kr_status kr_precond_add_weights(const kr_analysis *analysis, int64_t n, kr_precond *precond,
                                 kr_operator **out) {
  KR_TRY(charge_weights(analysis, n, precond));
  return kr_create_weights(analysis->context, (kr_space){analysis->dtype, n}, &(void *){NULL}, out);
}

static kr_status build_jacobi(kr_analysis *analysis, kr_precond *out) {
  KR_TRY(charge_weights(analysis, analysis->n, out));
  if (analysis->a && kr_has_jacobi(analysis->a)) {
    return kr_jacobi_refresh(analysis->a, analysis->shift, analysis->dtype, &out->op, &(double){0});
  }
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_operator *stored = NULL;
  KR_TRY(kr_analysis_entries(analysis));
  kr_status status = kr_operator_from_csr(&scratch, analysis->context, analysis->dtype,
                                          &analysis->entries, &stored);
  status = status ? status : kr_jacobi_refresh(stored, 0, analysis->dtype, &out->op, &(double){0});
  kr_operator_destroy(stored);
  return status;
}

kr_status kr_upload_weights(const kr_analysis *analysis, const double *weights, kr_precond *precond,
                            kr_operator **out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  const int reals = kr_reals_per_entry(analysis->dtype);
  double *each = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, each, analysis->n * reals));
  for (int64_t k = 0; k < analysis->n; k++) {
    for (int part = 0; part < reals; part++) {
      each[k * reals + part] = weights[k];
    }
  }
  KR_TRY(create(analysis->context, analysis->dtype, analysis->n, out));
  void **on_device = &((diagonal *)(*out)->data)->request.weights;
  KR_TRY(kr_upload_reals(&scratch, analysis->context, analysis->dtype, each, analysis->n * reals,
                         on_device));
  (*out)->weights = *on_device;
  kr_arena_end(&scratch); /* or the weights would be charged twice */
  return charge_weights(analysis, analysis->n, precond);
}

/* Solving with D_r A D_c is like preconditioning with M^-1 = D_c D_r. */
static kr_status build_equilibration(kr_analysis *analysis, kr_precond *out) {
  double *scales[2];
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(kr_analysis_equilibrate(analysis, scales));
  for (int64_t k = 0; k < analysis->n; k++) {
    scales[0][k] *= scales[1][k];
  }
  return kr_upload_weights(analysis, scales[0], out, &out->op);
}

const kr_precond_kind kr_jacobi_precond = {
    .name = "jacobi",
    .build = build_jacobi,
    .needs_only_diagonal = true,
    .form = KR_ALWAYS_DEFINITE,
    .spans_ranks = true,
};

const kr_precond_kind kr_equilibrate_precond = {
    .name = "equilibrate",
    .build = build_equilibration,
    .form = KR_ALWAYS_DEFINITE,
};
