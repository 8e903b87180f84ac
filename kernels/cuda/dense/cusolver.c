#include "kernels/cuda/dense/cusolver.h"

#include <stdlib.h>

static kr_cusolver_api api;

static bool find_functions(void *library) {
  return library KR_CUSOLVER(KR_AND_FOUND);
}

static kr_toolkit_library cusolver = {
    .name = "cusolver", .major = CUSOLVER_VER_MAJOR, .find_functions = find_functions};

kr_status kr_check_cusolver(cusolverStatus_t status) {
  switch (status) {
    case CUSOLVER_STATUS_SUCCESS:
      return KR_OK;
    case CUSOLVER_STATUS_ALLOC_FAILED:
      return KR_FAIL(KR_OUT_OF_MEMORY, "cuSOLVER ran out of memory");
    case CUSOLVER_STATUS_INVALID_VALUE:
    case CUSOLVER_STATUS_NOT_SUPPORTED:
      return KR_FAIL(KR_UNSUPPORTED, "cuSOLVER does not take matrices of this size");
    default:
      return KR_FAIL(KR_DEVICE_ERROR, "cuSOLVER failed with status %d", (int)status);
  }
}

static kr_status create(kr_cusolver *solver) {
  solver->api = &api;
  KR_TRY(kr_check_cusolver(api.cusolverDnCreate(&solver->handle)));
  KR_TRY(kr_check_cusolver(api.cusolverDnCreateParams(&solver->settings)));
  KR_TRY(kr_check_cusolver(api.cusolverDnCreateSyevjInfo(&solver->eigen_settings)));
  return kr_check_cusolver(api.cusolverDnCreateGesvdjInfo(&solver->singular_settings));
}

kr_status kr_cusolver_of(kr_device *device, const kr_cusolver **out) {
  KR_TRY(kr_require_library(&cusolver, "factorisations"));
  kr_gpu *gpu = device->state;
  if (!gpu->cusolver) {
    gpu->cusolver = calloc(1, sizeof *gpu->cusolver);
    const kr_status status = gpu->cusolver ? create(gpu->cusolver)
                                           : KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host");
    if (status != KR_OK) {
      kr_cuda_close_cusolver(gpu);
      return status;
    }
  }
  *out = gpu->cusolver;
  return kr_check_cusolver(api.cusolverDnSetStream(gpu->cusolver->handle, device->stream));
}

void kr_cuda_close_cusolver(kr_gpu *gpu) {
  kr_cusolver *solver = gpu->cusolver;
  if (solver && solver->singular_settings) {
    (void)api.cusolverDnDestroyGesvdjInfo(solver->singular_settings);
  }
  if (solver && solver->eigen_settings) {
    (void)api.cusolverDnDestroySyevjInfo(solver->eigen_settings);
  }
  if (solver && solver->settings) {
    (void)api.cusolverDnDestroyParams(solver->settings);
  }
  if (solver && solver->handle) {
    (void)api.cusolverDnDestroy(solver->handle);
  }
  free(solver);
  gpu->cusolver = NULL;
}
