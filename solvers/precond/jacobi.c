#include "solvers/precond/jacobi.h"

#include "kernels/error.h"
#include "kernels/memory.h"
#include "linalg/vector.h"

typedef struct jacobi {
  kr_jacobi request;
  int64_t version; /* of the operator's values, when the weights were computed */
  kr_range range;
} jacobi;

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  const kr_combination weighted = {
      {x->dtype, x->shape[0]}, {kr_times(1, x->data)}, .weights = op->weights, .out = y->data};
  return kr_vector_combine(op->context, &weighted);
}

static void destroy(kr_operator *op) {
  kr_release(op->context, ((jacobi *)op->data)->request.weights);
}

static const kr_operator_type jacobi_type = {
    .name = "a Jacobi preconditioner",
    .apply = apply,
    .destroy = destroy,
};

static kr_status create(const kr_operator *a, kr_dtype dtype, kr_operator **out) {
  const int64_t n = a->info.rows;
  const kr_operator_info info = {.rows = n,
                                 .cols = n,
                                 .nonzeros = n,
                                 .dtype = dtype,
                                 .symmetry = KR_HERMITIAN,
                                 .traits = KR_POSITIVE_DEFINITE};
  KR_TRY(kr_operator_create(&jacobi_type, a->context, &info, sizeof(jacobi), out));
  kr_jacobi *request = &((jacobi *)(*out)->data)->request;
  request->dtype = dtype;
  KR_TRY(kr_allocate(a->context, n, (size_t)kr_dtype_size(dtype), &request->weights));
  (*out)->weights = request->weights;
  return KR_OK;
}

kr_status kr_jacobi_refresh(kr_operator *a, double complex shift, kr_dtype dtype, kr_operator **m,
                            double *spread) {
  if (!*m || (*m)->info.dtype != dtype) {
    kr_operator_destroy(*m);
    *m = NULL;
    KR_TRY(kr_operator_finish(create(a, dtype, m), m));
  }
  jacobi *self = (*m)->data;
  if (self->version != a->version || kr_number_of(self->request.shift) != shift) {
    self->version = 0;
    self->request.shift = (kr_complex){creal(shift), cimag(shift)};
    KR_TRY(KR_RUN(a->context, jacobi, a->matrix, &self->request, &self->range));
    self->version = a->version;
  }
  *spread = self->range.high / self->range.low;
  return KR_OK;
}
