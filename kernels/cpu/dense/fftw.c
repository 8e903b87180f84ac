/* Fourier transforms through FFTW, if the build has it.

   The program may use FFTW too, or MKL, which has the same names. So FFTW is opened by name, and
   Krait shares the work among threads itself: fftw_init_threads would change the planner, which
   then rejects the program's wisdom. */
#ifdef KR_WITH_FFTW

#include <fftw3.h>
#include <pthread.h>
#include <stdatomic.h>

#include "kernels/base/error.h"
#include "kernels/base/join.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/dense/libraries.h"
#include "kernels/cpu/threads/parallel.h"

/* Each thread makes a plan, so threads pay later than in a simple loop. */
enum { POINTS_FOR_WORK = 8 };

/* FFTW's planner is global, and serves one thread at a time. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

/* One call of FFTW: a transform along the last `rank` axes, repeated over the others. */
typedef struct pass {
  kr_transform transform;
  int ndim, rank;
  fftw_iodim64 axes[KR_MAX_NDIM];
  kr_dtype from_dtype, to_dtype;
  char *from, *to;
} pass;

#define PREFIX fftwf_
#define LIBRARY "libfftw3f.so.3"
#include "kernels/cpu/dense/fftw.inc"
#define PREFIX fftw_
#define LIBRARY "libfftw3.so.3"
#include "kernels/cpu/dense/fftw.inc"

typedef struct job {
  const pass *whole;
  int axis; /* which the threads divide */
  atomic_bool lacks_plan;
} job;

static void run_part(void *arguments, int64_t begin, int64_t end) {
  job *j = arguments;
  pass part = *j->whole;
  if (part.rank < part.ndim) {
    fftw_iodim64 *axis = &part.axes[j->axis];
    axis->n = end - begin;
    part.from += begin * axis->is * kr_scalar_size(part.from_dtype);
    part.to += begin * axis->os * kr_scalar_size(part.to_dtype);
  }
  if (!(kr_is_single(part.from_dtype) ? fftwf_run(&part) : fftw_run(&part))) {
    j->lacks_plan = true;
  }
}

/* The first of the batch's axes that is long enough for the team, or else the longest. */
static int64_t find_axis_to_divide(const pass *p, int team, int *out) {
  int64_t length = 1;
  *out = 0;
  for (int axis = 0; axis < p->ndim - p->rank && length < 2 * (int64_t)team; axis++) {
    if (p->axes[axis].n > length) {
      length = p->axes[axis].n;
      *out = axis;
    }
  }
  return length;
}

static kr_status run_pass(const kr_device *device, const pass *p, int64_t work) {
  job j = {.whole = p};
  const int64_t count = find_axis_to_divide(p, kr_team_size(device, work), &j.axis);
  kr_parallel_for(device, count, work, run_part, &j);
  return j.lacks_plan ? KR_FAIL(KR_UNSUPPORTED, "FFTW has no plan for this transform") : KR_OK;
}

/* The transform along the first of its axes alone, in place on its complex side. */
static pass first_axis_of(const pass *whole) {
  const bool is_on_input = whole->transform == KR_IRFFT;
  pass p = *whole;
  p.transform = is_on_input || whole->transform == KR_IFFT ? KR_IFFT : KR_FFT;
  p.rank = 1;
  p.from_dtype = p.to_dtype = kr_complex_type(whole->to_dtype);
  p.from = p.to = is_on_input ? whole->from : whole->to;
  for (fftw_iodim64 *axis = p.axes; axis < p.axes + p.ndim; axis++) {
    axis->is = axis->os = is_on_input ? axis->is : axis->os;
  }

  fftw_iodim64 last = p.axes[p.ndim - 1];
  last.n = whole->transform == p.transform ? last.n : last.n / 2 + 1;
  p.axes[p.ndim - 1] = p.axes[p.ndim - whole->rank];
  p.axes[p.ndim - whole->rank] = last;
  return p;
}

/* Without a batch to divide, each of two passes has the other's axes as its batch. */
static kr_status run_in_two_passes(const kr_device *device, const pass *whole, int64_t work) {
  const pass first_axis = first_axis_of(whole);
  pass other_axes = *whole;
  other_axes.rank--;
  const bool is_reversed = whole->transform == KR_IRFFT;
  KR_TRY(run_pass(device, is_reversed ? &first_axis : &other_axes, work));
  return run_pass(device, is_reversed ? &other_axes : &first_axis, work);
}

kr_status kr_cpu_transform(kr_device *device, kr_fourier *f) {
  if (!f->scratch) {
    return kr_is_single(f->from.dtype) ? fftwf_open() : fftw_open();
  }
  pass whole = {f->transform,
                f->from.ndim,
                f->rank,
                .from_dtype = f->from.dtype,
                .to_dtype = f->to.dtype,
                .from = f->from.data,
                .to = f->to.data};
  int64_t points = 1;
  for (int axis = 0; axis < whole.ndim; axis++) {
    whole.axes[axis] = (fftw_iodim64){.n = kr_full_length_array(f)->shape[axis],
                                      .is = f->from.strides[axis] / kr_scalar_size(f->from.dtype),
                                      .os = f->to.strides[axis] / kr_scalar_size(f->to.dtype)};
    points *= whole.axes[axis].n;
  }
  const int64_t work = points / POINTS_FOR_WORK;
  const int team = kr_team_size(device, work);
  return whole.rank > 1 && find_axis_to_divide(&whole, team, &(int){0}) < team
             ? run_in_two_passes(device, &whole, work)
             : run_pass(device, &whole, work);
}

#endif
