/* FFTs through cuFFT. A plan takes milliseconds to make, so a context keeps its last few. */
#include <cufft.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/toolkit.h"

// clang-format off
#define CUFFT(X)                                                                       \
  X(cufftCreate) X(cufftDestroy) X(cufftSetAutoAllocation) X(cufftMakePlanMany64)      \
  X(cufftSetStream) X(cufftSetWorkArea) X(cufftExecC2C) X(cufftExecR2C) X(cufftExecC2R) \
  X(cufftExecZ2Z) X(cufftExecD2Z) X(cufftExecZ2D)
// clang-format on

enum { MOST_PLANS = 16 };

static struct { CUFFT(KR_POINTER_TO) } api;

/* cuFFT's "advanced layout", in elements. */
typedef struct side {
  long long embedding[KR_MAX_FOURIER_RANK], stride, distance;
} side;

/* It has no padding, so that it can be compared as bytes. */
typedef struct problem {
  int rank, type;
  long long lengths[KR_MAX_FOURIER_RANK], count;
  side from, to;
} problem;

struct kr_fourier_plan {
  kr_fourier_plan *next;
  problem problem;
  cufftHandle handle;
  size_t work_bytes;
};

static bool find_functions(void *library) {
  return library CUFFT(KR_AND_FOUND);
}

static kr_toolkit_library cufft = {
    .name = "cufft", .major = CUFFT_VER_MAJOR, .find_functions = find_functions};

static kr_status check(cufftResult result) {
  if (result == CUFFT_SUCCESS) {
    return KR_OK;
  }
  if (result == CUFFT_INVALID_SIZE) {
    return KR_FAIL(KR_UNSUPPORTED, "cuFFT does not take a transform of this size");
  }
  return result == CUFFT_ALLOC_FAILED
             ? KR_FAIL(KR_OUT_OF_MEMORY, "cuFFT ran out of memory")
             : KR_FAIL(KR_DEVICE_ERROR, "cuFFT failed with status %d", (int)result);
}

/* The array has one axis for its batch. */
static side side_of(const kr_array *array) {
  const int64_t size = kr_scalar_size(array->dtype);
  side s = {.embedding = {array->shape[1]},
            .stride = array->strides[array->ndim - 1] / size,
            .distance = array->strides[0] / size};
  for (int axis = 2; axis < array->ndim; axis++) {
    s.embedding[axis - 1] = array->strides[axis - 1] / array->strides[axis];
  }
  return s;
}

static problem problem_of(const kr_fourier *f) {
  static const cufftType types[][2] = {[KR_FFT] = {CUFFT_Z2Z, CUFFT_C2C},
                                       [KR_IFFT] = {CUFFT_Z2Z, CUFFT_C2C},
                                       [KR_RFFT] = {CUFFT_D2Z, CUFFT_R2C},
                                       [KR_IRFFT] = {CUFFT_Z2D, CUFFT_C2R}};
  problem p = {.rank = f->rank,
               .type = (int)types[f->transform][kr_is_single(f->from.dtype)],
               .count = f->from.shape[0],
               .from = side_of(&f->from),
               .to = side_of(&f->to)};
  for (int axis = 0; axis < f->rank; axis++) {
    p.lengths[axis] = kr_full_length_array(f)->shape[1 + axis];
  }
  return p;
}

static kr_status make_plan(problem p, kr_fourier_plan *plan) {
  KR_TRY(check(api.cufftCreate(&plan->handle)));
  cufftResult result = api.cufftSetAutoAllocation(plan->handle, false);
  if (result == CUFFT_SUCCESS) {
    result = api.cufftMakePlanMany64(plan->handle, p.rank, p.lengths, p.from.embedding,
                                     p.from.stride, p.from.distance, p.to.embedding, p.to.stride,
                                     p.to.distance, (cufftType)p.type, p.count, &plan->work_bytes);
  }
  if (result != CUFFT_SUCCESS) {
    (void)api.cufftDestroy(plan->handle);
  }
  return check(result);
}

static void forget_from(kr_fourier_plan **link) {
  while (*link) {
    kr_fourier_plan *plan = *link;
    *link = plan->next;
    (void)api.cufftDestroy(plan->handle);
    free(plan);
  }
}

/* Moves the plan to the front of the context's list. */
static kr_status find_plan(kr_device *device, const problem *p) {
  kr_gpu *gpu = device->state;
  kr_fourier_plan **link = &gpu->fourier_plans;
  for (int rank = 1; *link && memcmp(&(*link)->problem, p, sizeof *p) != 0; rank++) {
    link = &(*link)->next;
    if (rank == MOST_PLANS) {
      KR_TRY(kr_cuda_synchronize(device));
      forget_from(link);
    }
  }
  kr_fourier_plan *plan = *link;
  if (plan) {
    *link = plan->next;
  } else {
    plan = malloc(sizeof *plan);
    const kr_status status =
        plan ? make_plan(*p, plan) : KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host");
    if (status != KR_OK) {
      free(plan);
      return status;
    }
    plan->problem = *p;
  }
  plan->next = gpu->fourier_plans;
  gpu->fourier_plans = plan;
  return KR_OK;
}

static cufftResult execute(const kr_fourier_plan *plan, const kr_fourier *f) {
  const int direction = f->transform == KR_FFT ? CUFFT_FORWARD : CUFFT_INVERSE;
  void *from = f->from.data;
  void *to = f->to.data;
  switch (plan->problem.type) {
    case CUFFT_C2C:
      return api.cufftExecC2C(plan->handle, from, to, direction);
    case CUFFT_Z2Z:
      return api.cufftExecZ2Z(plan->handle, from, to, direction);
    case CUFFT_R2C:
      return api.cufftExecR2C(plan->handle, from, to);
    case CUFFT_D2Z:
      return api.cufftExecD2Z(plan->handle, from, to);
    case CUFFT_C2R:
      return api.cufftExecC2R(plan->handle, from, to);
    default:
      return api.cufftExecZ2D(plan->handle, from, to);
  }
}

static kr_status transform(kr_device *device, kr_fourier *f) {
  const problem p = problem_of(f);
  KR_TRY(find_plan(device, &p));
  const kr_fourier_plan *plan = ((kr_gpu *)device->state)->fourier_plans;
  if (!f->scratch) {
    f->scratch_bytes = plan->work_bytes;
    return KR_OK;
  }
  KR_TRY(check(api.cufftSetStream(plan->handle, device->stream)));
  KR_TRY(check(api.cufftSetWorkArea(plan->handle, f->scratch)));
  return check(execute(plan, f));
}

kr_status kr_cuda_transform(kr_device *device, kr_fourier *f) {
  KR_TRY(kr_require_library(&cufft, "Fourier transforms"));
  return KR_WITH_DEVICE(device, transform(device, f));
}

void kr_cuda_close_cufft(kr_gpu *gpu) {
  forget_from(&gpu->fourier_plans);
}
