#include "kernels/cuda/dense/cublas.h"

#include <pthread.h>

/* They do not change after `once`. */
static kr_cublas_api api;
static bool is_open;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void open_library(void) {
  void *library = kr_open_from_toolkit("cublas", CUBLAS_VER_MAJOR);
  is_open = library KR_CUBLAS(KR_AND_FOUND);
}

kr_status kr_check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) {
    return KR_OK;
  }
  return KR_FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? KR_OUT_OF_MEMORY : KR_DEVICE_ERROR,
                 "cuBLAS failed: %s", api.cublasGetStatusString(status));
}

kr_status kr_cublas_of(kr_device *device, kr_cublas *out) {
  pthread_once(&once, open_library);
  if (!is_open) {
    return kr_lacks_library("large products and factorisations", "cublas", CUBLAS_VER_MAJOR);
  }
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
