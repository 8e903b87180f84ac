/* Fourier transforms through FFTW, if the build has it. */
#ifdef KR_WITH_FFTW

#include <fftw3.h>
#include <pthread.h>

#include "kernels/base/error.h"
#include "kernels/base/join.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads/parallel.h"

/* FFTW's planner is global, and serves one thread at a time. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

/* The batch's axes, and then the transform's. */
typedef struct layout {
  int batch_rank;
  fftw_iodim64 axes[KR_MAX_NDIM];
} layout;

#define PREFIX fftwf_
#include "kernels/cpu/dense/fftw.inc"
#define PREFIX fftw_
#include "kernels/cpu/dense/fftw.inc"

kr_status kr_cpu_transform(kr_device *device, kr_fourier *f) {
  /* Each of FFTW's passes starts a team, so threads pay later than in a simple loop. */
  enum { POINTS_FOR_WORK = 4 };
  if (!f->scratch) {
    return KR_OK;
  }
  layout l = {.batch_rank = f->from.ndim - f->rank};
  int64_t points = 1;
  for (int axis = 0; axis < f->from.ndim; axis++) {
    l.axes[axis] = (fftw_iodim64){.n = kr_full_length_array(f)->shape[axis],
                                  .is = f->from.strides[axis] / kr_scalar_size(f->from.dtype),
                                  .os = f->to.strides[axis] / kr_scalar_size(f->to.dtype)};
    points *= l.axes[axis].n;
  }
  const int threads = kr_team_size(device, points / POINTS_FOR_WORK);
  const bool done = kr_is_single(f->from.dtype) ? fftwf_transform(f, &l, threads)
                                                : fftw_transform(f, &l, threads);
  return done ? KR_OK : KR_FAIL(KR_UNSUPPORTED, "FFTW has no plan for this transform");
}

#endif
