/* kernels/krylov/device_run.inc on one thread, over the guarded back end's own operations. */
#include "tests/support/guarded_stages.h"

#include <complex.h>
#include <string.h>

#include "kernels/base/error.h"
#include "tests/support/guarded.h"

#define KR_STEP_FN static inline
#define kr_context kr_device
typedef double complex kr_number __attribute__((aligned(16)));

static kr_number kr_number_of(kr_complex z) {
  return __builtin_complex(z.re, z.im);
}

static bool kr_is_leader(void) {
  return true;
}

static bool is_first_thread(void) {
  return true;
}

static void kr_wait_for_leader(void) {
}

static void weigh_vector(kr_device *device, kr_space space, const void *weights, const void *x,
                         void *out) {
  guarded_backend.vectors.combine(device, &(kr_combination){space, {{{1, 0}, x}}, weights, out},
                                  NULL);
}

static kr_status kr_vector_sweep(kr_device *device, const kr_sweep *sweep, kr_number *dots) {
  kr_complex sums[KR_MAX_DOTS] = {{0}};
  KR_TRY(guarded_backend.vectors.sweep(device, sweep, sums));
  for (int k = 0; dots && k < KR_MAX_DOTS; k++) {
    dots[k] = kr_number_of(sums[k]);
  }
  return KR_OK;
}

static kr_status kr_arnoldi_mdot(kr_device *device, const kr_basis *basis, const void *x,
                                 const void *y, kr_number (*out)[2]) {
  for (int64_t k = 0; k < basis->count; k++) {
    kr_complex sums[1][2];
    KR_TRY(guarded_backend.vectors.mdot(device, &(kr_basis){basis->space, 1, kr_basis_at(basis, k)},
                                        x, y, sums));
    memcpy(out[k], sums, sizeof sums);
  }
  return KR_OK;
}

static kr_status kr_basis_maxpy(kr_device *device, const kr_basis *basis, const kr_number *factors,
                                kr_term term, void *out, double *norm) {
  kr_sums squares = {0};
  for (int64_t first = 0; first < basis->count; first += KR_MAX_BASIS) {
    kr_maxpy job = {{basis->space, kr_min(KR_MAX_BASIS, basis->count - first),
                     kr_basis_at(basis, first), basis->stride},
                    .term = first > 0 ? (kr_term){{1, 0}, out} : term,
                    .out = out};
    memcpy(job.factors, factors + first, (size_t)job.basis.count * sizeof *factors);
    KR_TRY(guarded_backend.vectors.maxpy(device, &job, &squares));
  }
  *norm = sqrt(squares.first);
  return KR_OK;
}

#include "kernels/krylov/device_run.inc"

kr_status guarded_take_stages(kr_device *device, const kr_stage_launch *launch) {
  if (launch->log->stop == KR_STOP_NONE) {
    take_stages(device, launch, launch->kind, launch->state);
  }
  return KR_OK;
}
