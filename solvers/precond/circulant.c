/* The circulant nearest to a convolution, which is its kernel wrapped around the grid: R. Chan,
   SIAM J. Matrix Anal. Appl. 10 (1989). An FFT diagonalises it, so its inverse is a periodic
   convolution. */
#include <stdlib.h>

#include "krait/dense.h"
#include "krait/ufunc.h"
#include "linalg/fourier/convolution.h"
#include "linalg/routines/assign.h"
#include "solvers/precond/precond.h"

/* Null unless A is a convolution whose result has the shape of x. */
static const kr_convolution *square_convolution(const kr_analysis *analysis) {
  const kr_convolution *c = kr_convolution_of(analysis->a);
  return c && kr_same_extents(&c->x, &c->y) ? c : NULL;
}

static const int64_t *grid_of(const kr_convolution *c) {
  return c->x.extents + c->x.ndim - c->kernel.ndim;
}

/* The first column of the circulant, minus the shift, on the host. */
static kr_status wrap_kernel(kr_scope *scope, const kr_convolution *c, double complex shift,
                             kr_array *out) {
  const int rank = c->kernel.ndim;
  const int64_t *grid = grid_of(c);
  kr_array kernel;
  KR_TRY(kr_scope_convert(scope, &c->kernel, NULL, KR_C128, &kernel));
  KR_TRY(kr_scope_array(scope, NULL, KR_C128, rank, grid, out));
  KR_TRY(kr_clear(out));
  double complex *column = out->data;
  column[0] = -shift;
  for (int64_t k = 0; k < kr_element_count(&kernel); k++) {
    int64_t index[KR_MAX_NDIM];
    int64_t at = 0;
    bool is_used = true;
    kr_unravel(rank, kernel.shape, k, index);
    for (int axis = 0; axis < rank; axis++) {
      const int64_t offset = index[axis] - c->shift[axis];
      is_used &= c->is_periodic || llabs(offset) < grid[axis];
      at = at * grid[axis] + (offset % grid[axis] + grid[axis]) % grid[axis];
    }
    column[at] += is_used ? ((double complex *)kernel.data)[k] : 0;
  }
  return KR_OK;
}

/* Replaces the eigenvalues `w` with those of M^-1. Where the symbol has a zero, as a Laplacian's
   does, a Toeplitz matrix has an eigenvalue of about a quarter of the next; so none may be far
   below all its neighbours. In a periodic one it is a null vector, or else it is exact. */
static kr_status invert_spectrum(const kr_analysis *analysis, bool is_periodic, const kr_array *w,
                                 const kr_array *least) {
  const double rounding = 64 * kr_epsilon(analysis->dtype);
  int64_t axis = 0;
  const char *const names[] = {"w", "least", "axis", "rounding", "periodic"};
  const kr_array operands[] = {*w, *least, kr_array_scalar(&axis, KR_I64),
                               kr_array_scalar((void *)&rounding, KR_F64),
                               kr_array_scalar(&is_periodic, KR_BOOL)};
  KR_TRY(kr_eval("+max(abs(w))", 5, names, operands, least));
  for (; axis < w->ndim; axis++) {
    KR_TRY(w->shape[axis] > 1
               ? kr_eval("minimum(least, abs(roll(w, 1, axis)) + abs(roll(w, -1, axis)))", 5, names,
                         operands, least)
               : KR_OK);
  }
  KR_TRY(kr_eval("where(periodic & (abs(w) > rounding * max(abs(w))), 0, least / 8)", 5, names,
                 operands, least));
  KR_TRY(kr_eval("maximum(maximum(abs(w), least), rounding * max(abs(w)))", 5, names, operands,
                 least));
  return kr_eval(analysis->symmetry == KR_HERMITIAN
                     ? "where(least > 0, 1 / least, 1)"
                     : "where(w != 0, conj(sign(w)), 1) / where(least > 0, least, 1)",
                 5, names, operands, w);
}

/* A periodic convolution has its kernel's origin at (n - 1) / 2. */
static kr_status centre(const kr_array *column) {
  for (int64_t axis = 0; axis < column->ndim; axis++) {
    int64_t shift = (column->shape[axis] - 1) / 2;
    KR_TRY(kr_eval(
        "roll(c, shift, axis)", 3, (const char *[]){"c", "shift", "axis"},
        (kr_array[]){*column, kr_array_scalar(&shift, KR_I64), kr_array_scalar(&axis, KR_I64)},
        column));
  }
  return KR_OK;
}

static kr_work work_of(const kr_analysis *analysis) {
  return (kr_work){.calls = 3, .streamed = kr_fft_work(analysis->dtype, (double)analysis->n)};
}

static kr_status build(kr_analysis *analysis, kr_precond *out) {
  const kr_convolution *c = square_convolution(analysis);
  KR_REQUIRE(c, "it is for a convolution that keeps the shape of x, and A is %s",
             kr_convolution_of(analysis->a) ? "another" : analysis->a->type->name);
  const int rank = c->kernel.ndim;
  KR_SCOPED_TEMPORARIES(scope);
  kr_array column;
  kr_array spectrum;
  kr_array least;
  KR_TRY(kr_arena_charge(&out->arena, 4 * (double)(analysis->n * kr_scalar_size(analysis->dtype))));
  KR_TRY(wrap_kernel(&scope, c, analysis->shift, &column));
  KR_TRY(kr_scope_copy(&scope, analysis->context, &column, &column));
  KR_TRY(kr_scope_array(&scope, analysis->context, KR_C128, rank, column.shape, &spectrum));
  KR_TRY(kr_scope_array(&scope, analysis->context, KR_F64, rank, column.shape, &least));

  KR_TRY(kr_fft(KR_FFT, rank, &column, &spectrum));
  KR_TRY(invert_spectrum(analysis, c->is_periodic, &spectrum, &least));
  KR_TRY(kr_fft(KR_IFFT, rank, &spectrum, &column));
  KR_TRY(centre(&column));
  KR_TRY(kr_scope_convert(&scope, &column, analysis->context, analysis->dtype, &column));
  out->info.entries = kr_element_count(&column);
  out->work = work_of(analysis);
  return kr_operator_convolution(analysis->context, &column, KR_CONVOLVE_PERIODIC, KR_ROUTE_FFT,
                                 c->x.ndim, c->x.extents, analysis->symmetry, &out->op);
}

static bool may_suit(const kr_analysis *analysis) {
  return square_convolution(analysis) != NULL;
}

/* It differs from A along the boundary, which in several dimensions grows with the grid. */
static bool forecast(const kr_forecast_query *query, kr_forecast *out) {
  const double in_a_line = 10;
  const kr_analysis *analysis = query->analysis;
  const kr_convolution *c = square_convolution(analysis);
  const double side = pow((double)analysis->n, 1.0 / c->kernel.ndim);
  out->work = work_of(analysis);
  out->setup = 10 * out->work.streamed * analysis->context->backend->unit_costs.streamed;
  out->iterations = c->is_periodic ? 1 : in_a_line + (c->kernel.ndim > 1 ? 2 * sqrt(side) : 0);
  out->needs_gmres = analysis->symmetry == KR_GENERAL;
  out->is_first_choice = c->by_fft; /* it then costs no more than a product */
  out->why = "an FFT nearly diagonalises A";
  return true;
}

const kr_precond_kind kr_circulant_precond = {
    .name = "circulant",
    .build = build,
    .form = KR_DEFINITE_IF_HERMITIAN,
    .is_matrix_free = true,
    .may_suit = may_suit,
    .forecast = forecast,
};
