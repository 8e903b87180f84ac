#include "kernels/cuda/dense/cublas.h"

static kr_cublas_api api;

static bool find_functions(void *library) {
  return library KR_CUBLAS(KR_AND_FOUND);
}

static kr_toolkit_library cublas = {
    .name = "cublas", .major = CUBLAS_VER_MAJOR, .find_functions = find_functions};

kr_status kr_check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) {
    return KR_OK;
  }
  return KR_FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? KR_OUT_OF_MEMORY : KR_DEVICE_ERROR,
                 "cuBLAS failed: %s", api.cublasGetStatusString(status));
}

kr_status kr_cublas_of(kr_device *device, kr_cublas *out) {
  KR_TRY(kr_require_library(&cublas, "large products and factorisations"));
  kr_gpu *gpu = device->state;
  if (!gpu->cublas) {
    cublasHandle_t handle = NULL;
    KR_TRY(kr_check_cublas(api.cublasCreate(&handle)));
    gpu->cublas = handle;
  }
  *out = (kr_cublas){&api, gpu->cublas};
  return kr_check_cublas(api.cublasSetStream(out->handle, device->stream));
}

void kr_cuda_close_cublas(kr_gpu *gpu) {
  if (gpu->cublas) {
    (void)api.cublasDestroy(gpu->cublas);
  }
}
