#include "solvers/precond/multigrid/coarsest.h"

#include "linalg/operator/matvec.h"
#include "linalg/sparse/csr_transfer.h"

/* The entries of the adjoint of an operator on the host: each row is the conjugate of a column. */
static kr_status apply_to_identity(kr_arena *arena, kr_operator *m, kr_host_csr *out) {
  const int32_t n = (int32_t)m->info.rows;
  const int reals = kr_reals_per_entry(m->info.dtype);
  const kr_matvec matvec = kr_matvec_of(m, m->info.dtype);
  double *unit = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, unit, (int64_t)n * reals));
  KR_TRY(kr_csr_create(arena, n, n, reals, (int64_t)n * n, out));
  for (int64_t k = 0; k < n; k++) {
    unit[k * reals] = 1;
    KR_TRY(kr_matvec_apply(&matvec, unit, out->values + k * n * reals));
    unit[k * reals] = 0;
    out->row_ptr[k + 1] = out->row_ptr[k] + n;
  }
  for (int32_t k = 0; k < n * n; k++) {
    kr_put_entry(out, k, k % n, conj(kr_value_at(out, k)));
  }
  return KR_OK;
}

/* The pivot of a null vector v holds the rounding errors of v^H A v on the first level, whose
   diagonal weighs v far more than a coarse level's does. Taken for an eigenvalue, such a pivot
   would magnify every error along v. */
static double null_pivot(const kr_analysis *analysis, int32_t rows, double first_weight,
                         double own_weight) {
  const double roundings = 10;
  const double most = 1e-6;
  const double growth = first_weight / fmax(own_weight, DBL_MIN);
  return fmax(kr_null_quotient(analysis), fmin(most, roundings * DBL_EPSILON * rows * growth));
}

/* Multiplies the diagonal by `factor`. Its negligible entries first get their stand-ins from D. */
static void scale_diagonal(const double *d, double factor, const kr_host_csr *a) {
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      if (a->col_idx[k] == row) {
        kr_put_entry(a, k, row,
                     factor * (kr_magnitude_at(a, k) < d[row] ? d[row] : kr_value_at(a, k)));
      }
    }
  }
}

static kr_status invert(kr_arena *arena, const kr_analysis *analysis, const kr_host_csr *a,
                        double null_tolerance, kr_device_csr *out) {
  const bool is_hermitian = analysis->symmetry == KR_HERMITIAN;
  KR_SCOPED_ANALYSIS(part) = kr_analysis_part(analysis, a);
  part.context = kr_context_resolve(NULL);
  part.dtype = a->reals_per_entry == 1 ? KR_F64 : KR_C128;
  part.symmetry = is_hermitian ? KR_HERMITIAN : KR_GENERAL;
  part.null_tolerance = null_tolerance;

  const kr_precond_options options =
      is_hermitian ? (kr_precond_options){KR_PRECOND_LDL, .definite = KR_DEFINITE_TRUE}
                   : (kr_precond_options){.kind = KR_PRECOND_LU};
  kr_precond factors = {.arena.budget = analysis->budget};
  kr_host_csr adjoint;
  kr_status status = kr_precond_nest(&part, &options, &factors, &factors.op);
  status = status == KR_OK ? apply_to_identity(arena, factors.op, &adjoint) : status;
  kr_precond_release(&factors);
  KR_TRY(status);
  const kr_device_csr turned = kr_csr_view(&adjoint);
  return kr_device_csr_adjoint(arena, &turned, out);
}

/* L D L^H finds null vectors, but LU can miss one that convection has pressed against a boundary.
   So without symmetry B inverts A with a slightly larger diagonal, by delta. B A B then has the
   eigenvalues lambda / (lambda + delta)^2, where B alone would magnify a null vector. */
static kr_status invert_singular(kr_arena *arena, const kr_analysis *analysis, const double *d,
                                 double null_tolerance, const kr_host_csr *a, kr_device_csr *out) {
  const bool is_hermitian = analysis->symmetry == KR_HERMITIAN;
  scale_diagonal(d, 1, a);
  kr_device_csr exact = kr_csr_view(a);
  if (is_hermitian) {
    return invert(arena, analysis, a, null_tolerance, out);
  }
  KR_TRY(kr_device_csr_copy(arena, NULL, &exact, &exact));
  scale_diagonal(d, 1 + sqrt(kr_epsilon(analysis->dtype)), a);
  KR_TRY(invert(arena, analysis, a, null_tolerance, out));
  return kr_device_spgemm(arena, &(kr_csr_product){3, {*out, exact, *out}}, INFINITY, out);
}

kr_status kr_invert_coarsest(kr_arena *arena, const kr_analysis *analysis,
                             const kr_setup_level *level, double first_weight, kr_device_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int32_t n = level->a.rows;
  kr_device_csr copy;
  kr_device_csr inverse;
  KR_TRY(kr_device_csr_copy(&scratch, arena->device, &level->a, &copy));
  const kr_host_csr a = kr_host_view(&copy);
  if (first_weight > 0) {
    double d[KR_SMALL_LEVEL];
    double own_weight = 0;
    KR_TRY(KR_BACKEND(arena->device, memory.download, level->diagonal, (size_t)n * sizeof *d, d));
    KR_TRY(kr_near_null_weight(arena, level, &own_weight));
    const double tolerance = null_pivot(analysis, n, first_weight, own_weight);
    KR_TRY(invert_singular(&scratch, analysis, d, tolerance, &a, &inverse));
  } else {
    KR_TRY(invert(&scratch, analysis, &a, kr_null_quotient(analysis), &inverse));
  }
  return kr_device_csr_copy(arena, NULL, &inverse, out);
}
