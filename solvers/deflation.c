#include "solvers/deflation.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "krait/factor.h"
#include "linalg/array/buffer.h"

typedef struct two_levels {
  kr_basis v, images; /* V and K V; one more vector after those is work space */
  int64_t version;
  double complex shift;

  kr_operator *m;
  bool is_hermitian;
  double complex weight;

  /* On the host, in one block: E^-1 and |E|^-1 by rows, and three small vectors of work space. */
  double complex *inverse, *absolute, *factors, *update;
  double complex (*products)[2];
} two_levels;

static kr_array as_array(const kr_operator *op, const void *vector) {
  return kr_array_vector(op->context, (void *)vector, op->info.dtype, op->info.rows);
}

/* y = K x */
static kr_status multiply(const kr_operator *op, const kr_system *system, const void *x, void *y) {
  const kr_array from = as_array(op, x);
  const kr_array to = as_array(op, y);
  KR_TRY(kr_operator_apply(system->a.op, &from, &to));
  const kr_combination shifted = {
      system->space, {kr_times(1, y), kr_shift_term(system, false, 1, x)}, .out = y};
  return kr_vector_combine(op->context, &shifted);
}

static kr_status apply_inner(const kr_operator *op, const void *x, void *y) {
  const two_levels *self = op->data;
  const kr_array from = as_array(op, x);
  const kr_array to = as_array(op, y);
  return self->m ? kr_operator_apply(self->m, &from, &to)
                 : kr_vector_scale(op->context, self->v.space, 1, x, y);
}

/* out = keep out + factor times the small matrix times the products. */
static void add_product(const two_levels *self, double keep, double complex factor,
                        const double complex *matrix, double complex *out) {
  const int64_t k = self->v.count;
  for (int64_t i = 0; i < k; i++) {
    double complex sum = 0;
    for (int64_t j = 0; j < k; j++) {
      sum += matrix[i * k + j] * self->products[j][0];
    }
    out[i] = (keep != 0 ? keep * out[i] : 0) + factor * sum;
  }
}

/* Only its solver applies it, so the work space needs no lock. */
static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  const two_levels *self = op->data;
  void *rest = kr_basis_at(&self->images, self->images.count);
  KR_TRY(kr_basis_mdot(op->context, &self->v, x->data, x->data, self->products));
  add_product(self, 0, -1, self->inverse, self->factors);
  add_product(self, 0, self->weight, self->is_hermitian ? self->absolute : self->inverse,
              self->update);
  KR_TRY(
      kr_basis_maxpy(op->context, &self->images, self->factors, kr_times(1, x->data), rest, NULL));
  KR_TRY(apply_inner(op, rest, y->data));
  if (self->is_hermitian) {
    KR_TRY(kr_basis_mdot(op->context, &self->images, y->data, y->data, self->products));
    add_product(self, 1, -1, self->inverse, self->update);
  }
  return kr_basis_maxpy(op->context, &self->v, self->update, kr_times(1, y->data), y->data, NULL);
}

static void destroy(kr_operator *op) {
  two_levels *self = op->data;
  kr_release(op->context, self->images.first);
  free(self->inverse);
}

static const kr_operator_type two_levels_type = {
    .name = "a deflated preconditioner", .apply = apply, .destroy = destroy};

static kr_status create(kr_deflation *deflation, const kr_system *system) {
  const kr_operator *a = system->a.op;
  const kr_operator_info info = {
      .rows = a->info.rows, .cols = a->info.rows, .nonzeros = -1, .dtype = system->space.dtype};
  KR_TRY(
      kr_operator_create(&two_levels_type, a->context, &info, sizeof(two_levels), &deflation->op));
  deflation->op->total_rows = deflation->op->total_cols = a->total_rows;
  deflation->op->communicates = a->context->ranks != NULL;

  two_levels *self = deflation->op->data;
  KR_TRY(kr_null_space_basis(a->context, &deflation->vectors, info.dtype, &self->v));
  const int64_t k = self->v.count;
  self->images = (kr_basis){self->v.space, k, NULL, self->v.stride};
  KR_TRY(kr_allocate(a->context, k + 1, (size_t)self->v.stride, &self->images.first));
  KR_TRY(kr_host_allocate(2 * k * k + 4 * k, sizeof *self->inverse, (void **)&self->inverse));
  self->absolute = self->inverse + k * k;
  self->factors = self->absolute + k * k;
  self->update = self->factors + k;
  self->products = (double complex(*)[2])(self->update + k);
  return KR_OK;
}

/* E is in `inverse`. For E = U S W^H the results are W S^-1 U^H and W S^-1 W^H, without the
   singular values that are only rounding: those vectors are left to M. */
static kr_status invert(two_levels *self) {
  const int64_t k = self->v.count;
  KR_SCOPED_TEMPORARIES(scope);
  kr_array e;
  kr_array parts[3];
  KR_TRY(kr_array_wrap(NULL, self->inverse, KR_C128, 2, (int64_t[]){k, k}, NULL, &e));
  for (int part = 0; part < 3; part++) {
    KR_TRY(kr_scope_array(&scope, NULL, part == 1 ? KR_F64 : KR_C128, part == 1 ? 1 : 2, e.shape,
                          &parts[part]));
  }
  KR_TRY(kr_prefix_error("deflation", kr_svd(&e, KR_ECONOMY, &parts[0], &parts[1], &parts[2])));

  const double complex *u = parts[0].data;
  const double *s = parts[1].data;
  const double complex *wh = parts[2].data;
  for (int64_t at = 0; at < k * k; at++) {
    self->inverse[at] = self->absolute[at] = 0;
    for (int64_t l = 0; l < k && s[l] > 100 * kr_epsilon(self->v.space.dtype) * s[0]; l++) {
      const double complex left = conj(wh[l * k + at / k]) / s[l];
      self->inverse[at] += left * conj(u[at % k * k + l]);
      self->absolute[at] += left * wh[l * k + at % k];
    }
  }
  return KR_OK;
}

static kr_status find_coarse_matrix(kr_operator *op, const kr_system *system) {
  two_levels *self = op->data;
  const int64_t k = self->v.count;
  for (int64_t j = 0; j < k; j++) {
    void *image = kr_basis_at(&self->images, j);
    KR_TRY(multiply(op, system, kr_basis_at(&self->v, j), image));
    KR_TRY(kr_basis_mdot(op->context, &self->v, image, image, self->products));
    for (int64_t i = 0; i < k; i++) {
      self->inverse[i * k + j] = self->products[i][0];
    }
  }
  return kr_sync_status(op->context, invert(self));
}

/* ||M^-1 K u|| / ||u|| for a random u; without symmetry, with the phase of their inner product. */
static kr_status find_weight(kr_operator *op, const kr_system *system) {
  two_levels *self = op->data;
  kr_context *context = op->context;
  KR_SCOPED_TEMPORARIES(scope);
  void *u = NULL;
  void *z = NULL;
  void *image = kr_basis_at(&self->images, self->images.count);
  const size_t bytes = (size_t)self->v.stride;
  kr_status status = kr_scope_scratch(&scope, context, bytes, &u);
  KR_TRY(kr_sync_status(context, status ? status : kr_scope_scratch(&scope, context, bytes, &z)));

  double norms[2];
  double complex product = 0;
  KR_TRY(kr_vector_randomize(context, system->space, 1, u));
  KR_TRY(multiply(op, system, u, image));
  KR_TRY(apply_inner(op, image, z));
  KR_TRY(kr_vector_norm(context, system->space, u, &norms[0]));
  KR_TRY(kr_vector_norm(context, system->space, z, &norms[1]));
  KR_TRY(kr_vector_dot(context, system->space, (kr_dot_pair){u, z, KR_SESQUILINEAR}, &product));
  self->weight =
      norms[1] / norms[0] * (self->is_hermitian || product == 0 ? 1 : product / cabs(product));
  return KR_OK;
}

static kr_status choose_form(kr_operator *op, const kr_system *system, kr_operator *m) {
  two_levels *self = op->data;
  self->m = m;
  KR_TRY(kr_has_symmetry(system->a.op, KR_HERMITIAN, &self->is_hermitian));
  KR_TRY(self->is_hermitian && m ? kr_has_symmetry(m, KR_HERMITIAN, &self->is_hermitian) : KR_OK);
  self->is_hermitian &= cimag(system->shift) == 0;
  KR_TRY(kr_allreduce_and(op->context, &self->is_hermitian));
  op->info.symmetry = self->is_hermitian ? KR_HERMITIAN : KR_GENERAL;
  op->info.traits = m ? m->info.traits & KR_VARYING : 0;
  op->is_indefinite = m && m->is_indefinite;
  return find_weight(op, system);
}

static kr_status renew(kr_deflation *deflation, const kr_system *system, int64_t version) {
  kr_deflation_forget(deflation);
  KR_TRY(kr_sync_status(system->context, create(deflation, system)));
  KR_TRY(find_coarse_matrix(deflation->op, system));
  two_levels *self = deflation->op->data;
  self->version = version;
  self->shift = system->shift;
  return KR_OK;
}

kr_status kr_deflation_refresh(kr_deflation *deflation, const kr_system *system, int64_t version,
                               kr_operator *m) {
  const two_levels *old = deflation->op ? deflation->op->data : NULL;
  bool is_current = old && old->version == version && old->shift == system->shift &&
                    deflation->op->info.dtype == system->space.dtype;
  KR_TRY(kr_allreduce_and(system->context, &is_current));
  KR_TRY(old && is_current ? KR_OK : renew(deflation, system, version));
  return choose_form(deflation->op, system, m);
}

void kr_deflation_forget(kr_deflation *deflation) {
  kr_operator_destroy(deflation->op);
  deflation->op = NULL;
}
