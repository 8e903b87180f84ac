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

/* Negligible diagonal entries get their stand-ins from the level's D, and L D L^H deals with any
   other null vectors. LU can miss one that convection has pressed against a boundary, so without
   symmetry the diagonal grows a little instead. */
static void regularize(const kr_analysis *analysis, const double *diagonal, const kr_host_csr *a) {
  const bool is_hermitian = analysis->symmetry == KR_HERMITIAN;
  const double growth = is_hermitian ? 0 : sqrt(kr_epsilon(analysis->dtype));
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      if (a->col_idx[k] == row) {
        const bool is_negligible = kr_magnitude_at(a, k) < diagonal[row];
        kr_put_entry(a, k, row, is_negligible ? diagonal[row] : (1 + growth) * kr_value_at(a, k));
      }
    }
  }
}

static kr_status invert(kr_arena *arena, const kr_analysis *analysis, const kr_host_csr *a,
                        double null_tolerance, kr_host_csr *out) {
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
  return status == KR_OK ? kr_csr_adjoint(arena, &adjoint, out) : status;
}

kr_status kr_invert_coarsest(kr_arena *arena, const kr_analysis *analysis,
                             const kr_setup_level *level, double first_weight, kr_device_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int32_t n = level->a.rows;
  kr_device_csr copy;
  KR_TRY(kr_device_csr_copy(&scratch, arena->device, &level->a, &copy));
  const kr_host_csr a = kr_host_view(&copy);
  double own_weight = 0;
  if (first_weight > 0) {
    double diagonal[KR_SMALL_LEVEL];
    KR_TRY(KR_BACKEND(arena->device, memory.download, level->diagonal, (size_t)n * sizeof(double),
                      diagonal));
    KR_TRY(kr_near_null_weight(arena, level, &own_weight));
    regularize(analysis, diagonal, &a);
  }

  kr_host_csr inverse;
  KR_TRY(
      invert(&scratch, analysis, &a, null_pivot(analysis, n, first_weight, own_weight), &inverse));
  copy = kr_csr_view(&inverse);
  return kr_device_csr_copy(arena, NULL, &copy, out);
}
