/* The band form of block Lanczos: Ruhe, Math. Comp. 33 (1979). Vector j + BLOCK is A times vector
   j, made orthogonal to all before it. */
#include "solvers/precond/nystrom_sketch.h"

#include <string.h>

#include "linalg/operator/vector.h"

enum { BLOCK = KR_SKETCH_BLOCK };

/* A pivot that is at most so many times the floor has reached it. */
static const double near_floor = 1.5;

typedef struct sketching {
  const kr_analysis *analysis;
  kr_sketch *out;
  int64_t capacity;
  char *images;                  /* of the latest block */
  double complex (*products)[2]; /* scratch for each vector of the basis */
  double complex *coefficients, *steps;
  double sign, largest; /* of the diagonal of T */
  uint64_t seed;
} sketching;

/* Subtracts the part of `x` in the basis, and adds its coefficients to `s->coefficients`. */
static kr_status project_out(const sketching *s, void *x, double *norm) {
  const kr_basis *basis = &s->out->basis;
  kr_context *context = s->analysis->context;
  if (basis->count == 0) {
    return kr_vector_norm(context, basis->space, x, norm);
  }
  KR_TRY(kr_basis_mdot(context, basis, x, x, s->products));
  for (int64_t k = 0; k < basis->count; k++) {
    s->coefficients[k] += s->products[k][0];
    s->steps[k] = -s->products[k][0];
  }
  return kr_basis_maxpy(context, basis, s->steps, kr_times(1, x), x, norm);
}

/* Gram-Schmidt, twice. `*norm` is 0 if nothing but rounding is left. */
static kr_status orthogonalize(const sketching *s, void *x, double *norm) {
  double first = 0;
  KR_TRY(project_out(s, x, &first));
  KR_TRY(project_out(s, x, norm));
  *norm = *norm > first / 2 ? *norm : 0;
  return KR_OK;
}

/* A random unit vector that is orthogonal to the basis, which must not be complete. */
static kr_status draw(sketching *s, void *x) {
  const kr_space space = s->out->basis.space;
  double norm = 0;
  KR_TRY(kr_vector_randomize(s->analysis->context, space, ++s->seed, x));
  KR_TRY(orthogonalize(s, x, &norm));
  return kr_vector_scale(s->analysis->context, space, 1 / norm, x, x);
}

static kr_array as_columns(const sketching *s, void *first, int64_t count) {
  const kr_basis *basis = &s->out->basis;
  return kr_basis_array(s->analysis->context,
                        &(kr_basis){basis->space, count, first, basis->stride});
}

static kr_status apply(const sketching *s, void *first, int64_t count, void *images) {
  const kr_array x = as_columns(s, first, count);
  const kr_array y = as_columns(s, images, count);
  return kr_operator_apply(s->analysis->a, &x, &y);
}

/* Column j of T, from the diagonal down. The image of vector j extends the basis if there is room.
   It is brought to unit size first, so that its square cannot overflow. */
static kr_status take_column(sketching *s, int64_t j, void *image, double complex *column) {
  kr_basis *basis = &s->out->basis;
  kr_context *context = s->analysis->context;
  double norm = 0;
  KR_TRY(kr_vector_norm(context, basis->space, image, &norm));
  KR_REQUIRE(isfinite(norm), "a product with A is not finite");
  const double unit = norm > 0 ? kr_unit_scale(norm) : 1;
  KR_TRY(kr_vector_scale(context, basis->space, unit, image, image));
  memset(s->coefficients, 0, (size_t)basis->count * sizeof *s->coefficients);
  KR_TRY(orthogonalize(s, image, &norm));
  for (int64_t k = j; k < basis->count; k++) {
    column[k - j] = s->coefficients[k] / unit;
  }
  column[0] = creal(column[0] - s->analysis->shift);
  if (basis->count == s->capacity) {
    return KR_OK;
  }

  void *next = kr_basis_at(basis, basis->count);
  column[BLOCK] = norm / unit;
  KR_TRY(norm > 0 ? kr_vector_scale(context, basis->space, 1 / norm, image, next) : draw(s, next));
  basis->count++;
  return KR_OK;
}

/* Below this, rounding could make M indefinite. */
static double least_pivot(const sketching *s) {
  return 100 * kr_epsilon(s->analysis->dtype) * s->largest;
}

/* Turns column j of T into that of L. A pivot that is lost in rounding ends its column. */
static kr_status eliminate(sketching *s, int64_t j, double *pivot) {
  double complex(*l)[BLOCK + 1] = s->out->factor;
  s->sign = s->largest == 0 ? copysign(1, creal(l[j][0])) : s->sign;
  s->largest = fmax(s->largest, fabs(creal(l[j][0])));
  for (int k = 0; k <= BLOCK; k++) {
    l[j][k] *= s->sign;
    for (int back = 1; back <= j && k + back <= BLOCK; back++) {
      l[j][k] -= l[j - back][k + back] * conj(l[j - back][back]);
    }
  }
  *pivot = creal(l[j][0]);
  KR_REQUIRE(*pivot > -sqrt(kr_epsilon(s->analysis->dtype)) * s->largest,
             "it needs a definite operator, but this one is zero or has eigenvalues of both signs");
  const bool is_lost = *pivot < least_pivot(s);
  l[j][0] = sqrt(fmax(*pivot, least_pivot(s)));
  for (int k = 1; k <= BLOCK; k++) {
    l[j][k] = is_lost ? 0 : l[j][k] / creal(l[j][0]);
  }
  return KR_OK;
}

/* The mean eigenvalue of A beyond the basis, from one random vector. */
static kr_status find_floor(sketching *s) {
  const kr_basis *basis = &s->out->basis;
  double complex quotient = 0;
  void *image = s->images + basis->stride;
  if (basis->count < s->analysis->a->total_rows) {
    KR_TRY(draw(s, s->images));
    KR_TRY(apply(s, s->images, 1, image));
    KR_TRY(kr_vector_dot(s->analysis->context, basis->space,
                         (kr_dot_pair){s->images, image, KR_REAL_PART}, &quotient));
    quotient -= s->analysis->shift;
  }
  s->out->floor = fmax(s->sign * creal(quotient), least_pivot(s));
  return KR_OK;
}

/* `*largest` is the block's largest pivot. */
static kr_status add_block(sketching *s, double *largest) {
  kr_sketch *out = s->out;
  const int64_t count = out->basis.count - out->rank;
  KR_TRY(apply(s, kr_basis_at(&out->basis, out->rank), count, s->images));
  *largest = 0;
  for (int64_t k = 0; k < count; k++, out->rank++) {
    double pivot = 0;
    KR_TRY(take_column(s, out->rank, s->images + k * out->basis.stride, out->factor[out->rank]));
    KR_TRY(eliminate(s, out->rank, &pivot));
    *largest = fmax(*largest, pivot);
  }
  return find_floor(s);
}

static void finish(kr_sketch *out) {
  const double well_above = 4;
  for (int64_t j = 0; j < out->basis.count; j++) {
    out->factor[j][0] = j < out->rank ? out->factor[j][0] : sqrt(out->floor);
    out->outliers += creal(out->factor[j][0]) > sqrt(well_above * out->floor);
  }
}

static kr_status allocate(kr_arena *on_host, kr_arena *on_device, sketching *s) {
  KR_TRY(KR_ARENA_ALLOC(on_device, s->images, BLOCK * s->out->basis.stride));
  KR_TRY(KR_ARENA_ALLOC(on_host, s->products, s->capacity));
  KR_TRY(KR_ARENA_ALLOC(on_host, s->coefficients, s->capacity));
  return KR_ARENA_ALLOC(on_host, s->steps, s->capacity);
}

/* The first block is random, so its pivots say nothing of the largest eigenvalues. */
kr_status kr_take_sketch(const kr_analysis *analysis, int64_t capacity, kr_sketch *out) {
  kr_context *context = analysis->context;
  KR_SCOPED_ARENA(on_host, analysis->budget);
  KR_SCOPED_DEVICE_ARENA(on_device, analysis->budget, context);
  sketching s = {analysis, out, .capacity = capacity};
  KR_TRY(kr_sync_status(context, allocate(&on_host, &on_device, &s)));
  for (; out->basis.count < kr_min(BLOCK, capacity); out->basis.count++) {
    KR_TRY(draw(&s, kr_basis_at(&out->basis, out->basis.count)));
  }

  const int64_t most = capacity == analysis->a->total_rows ? capacity : capacity - BLOCK;
  double largest = INFINITY;
  while (out->rank < most && (out->rank <= BLOCK || largest > near_floor * out->floor)) {
    KR_TRY(kr_sync_status(context, kr_check_interrupt(analysis->budget)));
    KR_TRY(add_block(&s, &largest));
  }
  out->floor = out->basis.count == analysis->a->total_rows ? fmax(out->floor, largest) : out->floor;
  finish(out);
  return KR_OK;
}
