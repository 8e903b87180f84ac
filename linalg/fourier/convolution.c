#include "linalg/fourier/convolution.h"

#include <string.h>

#include "linalg/contraction/steps.h"
#include "linalg/fourier/transform.h"
#include "linalg/fourier/window.h"
#include "linalg/routines/assign.h"

static int first_axis(const kr_convolution *c) {
  return c->x.ndim - c->kernel.ndim;
}

static double count_of(int ndim, const int64_t *extents) {
  double count = 1;
  for (int axis = 0; axis < ndim; axis++) {
    count *= (double)extents[axis];
  }
  return count;
}

/* The shift of a kernel of `k` elements, and how much longer than x it makes y. */
static int64_t shift_of(kr_convolution_mode mode, int64_t k, int64_t *growth) {
  switch (mode) {
    case KR_CONVOLVE_FULL:
      *growth = k - 1;
      return 0;
    case KR_CONVOLVE_VALID:
      *growth = 1 - k;
      return k - 1;
    default:
      *growth = 0;
      return (k - 1) / 2;
  }
}

kr_status kr_convolution_describe(kr_context *context, const kr_array *kernel,
                                  kr_convolution_mode mode, const kr_shape *x,
                                  kr_convolution *out) {
  KR_REQUIRE((unsigned)mode <= KR_CONVOLVE_PERIODIC, "%d is not a kr_convolution_mode", (int)mode);
  KR_REQUIRE(
      kernel->ndim >= 1 && kernel->ndim <= KR_MAX_FOURIER_RANK && kernel->ndim <= x->ndim,
      "x has shape %s and the kernel has shape %s; a kernel has 1 to %d axes, and no more than x",
      kr_format_extents(x->ndim, x->extents).text, kr_format_shape(kernel).text,
      KR_MAX_FOURIER_RANK);
  *out = (kr_convolution){.context = context,
                          .kernel = *kernel,
                          .x = *x,
                          .y = *x,
                          .is_periodic = mode == KR_CONVOLVE_PERIODIC};
  for (int axis = 0; axis < kernel->ndim; axis++) {
    const int64_t k = kernel->shape[axis];
    int64_t *n = &out->y.extents[first_axis(out) + axis];
    KR_REQUIRE(k > 0 && *n > 0 && (mode != KR_CONVOLVE_VALID || k <= *n),
               "x has shape %s and the kernel has shape %s; %s",
               kr_format_extents(x->ndim, x->extents).text, kr_format_shape(kernel).text,
               k > 0 && *n > 0 ? "for KR_CONVOLVE_VALID it must fit in x"
                               : "an empty axis cannot be convolved");
    int64_t growth = 0;
    out->shift[axis] = shift_of(mode, k, &growth);
    *n += growth;
  }
  return KR_OK;
}

static kr_array reversed(const kr_array *kernel) {
  kr_array view = *kernel;
  for (int axis = 0; axis < view.ndim; axis++) {
    if (view.shape[axis] > 1) {
      view.data = (char *)view.data + (view.shape[axis] - 1) * view.strides[axis];
      view.strides[axis] *= -1;
    }
  }
  return view;
}

kr_convolution kr_convolution_adjoint(const kr_convolution *c) {
  kr_convolution adjoint = {.context = c->context,
                            .kernel = reversed(&c->kernel),
                            .x = c->y,
                            .y = c->x,
                            .is_periodic = c->is_periodic,
                            .conjugates = kr_is_complex(c->kernel.dtype)};
  for (int axis = 0; axis < c->kernel.ndim; axis++) {
    adjoint.shift[axis] = c->kernel.shape[axis] - 1 - c->shift[axis];
  }
  return adjoint;
}

/* The window of x that the direct route reads, and its shape. */
static kr_shape find_window(const kr_convolution *c, kr_window *window) {
  kr_shape shape = c->y;
  *window = (kr_window){.rank = c->kernel.ndim, .is_periodic = c->is_periodic};
  for (int axis = 0; axis < window->rank; axis++) {
    window->start[axis] = c->shift[axis] - (c->kernel.shape[axis] - 1);
    shape.extents[first_axis(c) + axis] += c->kernel.shape[axis] - 1;
  }
  return shape;
}

/* y[i] = sum over j of reversed[j] padded[i + j]: a contraction in which i and j have the same
   stride in `padded`. The step's slots are KR_A, KR_B and KR_C. */
static void make_step(const kr_convolution *c, const kr_array *padded, const kr_array *y,
                      kr_step *step) {
  const kr_array kernel = reversed(&c->kernel);
  kr_step_start(step, y->dtype, &(kr_tensor_place){.slot = KR_A}, &(kr_tensor_place){.slot = KR_B},
                &(kr_tensor_place){.slot = KR_C});
  step->contraction.conjugate[KR_B] = c->conjugates;
  for (int axis = 0; axis < y->ndim; axis++) {
    const int own = axis - first_axis(c);
    kr_add_axis(&step->contraction,
                (kr_axis){y->shape[axis], {padded->strides[axis], 0, y->strides[axis]}});
    if (own >= 0) {
      kr_add_axis(&step->contraction,
                  (kr_axis){kernel.shape[own], {padded->strides[axis], kernel.strides[own], 0}});
    }
  }
  kr_tidy_axes(&step->contraction);
}

static kr_status apply_directly(const kr_convolution *c, const kr_array *x, const kr_array *y) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_window window;
  const kr_shape shape = find_window(c, &window);
  kr_array padded = *x;
  if (!kr_has_shape(x, &shape)) {
    KR_TRY(kr_scope_array(&scope, c->context, x->dtype, shape.ndim, shape.extents, &padded));
    KR_TRY(kr_fill_window(&window, x, &padded));
  }
  kr_step step;
  make_step(c, &padded, y, &step);
  KR_SCOPED(kr_schedule_destroy) kr_schedule schedule = {.context = c->context};
  KR_TRY(kr_schedule_by_kernel(&schedule, &step));
  return kr_schedule_run_once(&schedule,
                              (void *const[]){padded.data, reversed(&c->kernel).data, y->data});
}

/* The next even length whose only prime factors are 2, 3 and 5. */
static int64_t smooth_length(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 2; fives / 5 < least; fives *= 5) {
    for (int64_t threes = fives; threes / 3 < least; threes *= 3) {
      int64_t length = threes;
      while (length < least) {
        length *= 2;
      }
      best = kr_min(best, length);
    }
  }
  return best;
}

/* Chooses transform lengths for which the cyclic convolution has no aliasing within y. */
static void choose_lengths(kr_convolution *c) {
  for (int axis = 0; axis < c->kernel.ndim; axis++) {
    const int64_t n = c->x.extents[first_axis(c) + axis];
    const int64_t reach = kr_max(n + c->kernel.shape[axis] - 1 - c->shift[axis],
                                 c->y.extents[first_axis(c) + axis] + c->shift[axis]);
    c->lengths[axis] = c->is_periodic ? n : smooth_length(reach);
  }
}

static kr_status is_fft_faster(const kr_convolution *c, bool *out) {
  const kr_dtype dtype = c->kernel.dtype;
  kr_window window;
  const kr_shape shape = find_window(c, &window);
  kr_array padded;
  kr_array y;
  KR_TRY(kr_array_describe(NULL, dtype, shape.ndim, shape.extents, KR_C_ORDER, &padded));
  KR_TRY(kr_array_describe(NULL, dtype, c->y.ndim, c->y.extents, KR_C_ORDER, &y));
  kr_step step;
  make_step(c, &padded, &y, &step);

  const kr_fourier_costs *costs = &c->context->backend->fourier_costs;
  const double points = count_of(c->kernel.ndim, c->lengths);
  const double butterflies = count_of(first_axis(c), c->x.extents) * points * log2(points);
  const double seconds = costs->fixed_seconds + costs->butterfly_seconds * butterflies *
                                                    (double)kr_dtype_size(dtype) / sizeof(double);
  *out = seconds < KR_BACKEND(c->context, dense.estimate, &step.contraction, KR_BY_KERNEL);
  return KR_OK;
}

/* Allocates an FFT grid, with x's batch axes if `has_batch`. Real data has half a spectrum. */
static kr_status make_grid(const kr_convolution *c, bool has_batch, bool is_spectrum,
                           kr_scope *scope, kr_array *out) {
  const kr_dtype dtype = c->kernel.dtype;
  kr_shape shape = c->x;
  shape.ndim = has_batch ? shape.ndim : c->kernel.ndim;
  memcpy(shape.extents + shape.ndim - c->kernel.ndim, c->lengths,
         (size_t)c->kernel.ndim * sizeof *c->lengths);
  if (is_spectrum && !kr_is_complex(dtype)) {
    shape.extents[shape.ndim - 1] = shape.extents[shape.ndim - 1] / 2 + 1;
  }
  return kr_scope_array(scope, c->context, is_spectrum ? kr_complex_type(dtype) : dtype, shape.ndim,
                        shape.extents, out);
}

kr_status kr_convolution_choose(kr_convolution *c, kr_convolution_route route, kr_scope *scope) {
  KR_REQUIRE((unsigned)route <= KR_ROUTE_FFT, "%d is not a kr_convolution_route", (int)route);
  choose_lengths(c);
  c->by_fft = route == KR_ROUTE_FFT;
  if (route == KR_ROUTE_AUTO && c->context->backend->dense.transform &&
      count_of(c->y.ndim, c->y.extents) > 0) {
    KR_TRY(is_fft_faster(c, &c->by_fft));
  }
  KR_TRY(c->by_fft ? kr_check_can_transform(c->context) : KR_OK);
  return c->by_fft ? make_grid(c, false, true, scope, &c->spectrum) : KR_OK;
}

static kr_status transform(const kr_convolution *c, bool is_inverse, const kr_array *from,
                           const kr_array *to) {
  static const kr_transform kinds[2][2] = {{KR_RFFT, KR_IRFFT}, {KR_FFT, KR_IFFT}};
  return kr_run_transform(c->context, kinds[kr_is_complex(c->kernel.dtype)][is_inverse],
                          c->kernel.ndim, from, to);
}

/* The kernel is wrapped around the grid with element `shift` at the origin, so y starts there. */
static kr_status find_spectrum(const kr_convolution *c) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_window window = {.rank = c->kernel.ndim, .is_periodic = true};
  for (int axis = 0; axis < window.rank; axis++) {
    window.start[axis] = -c->shift[axis];
  }
  kr_array grid;
  KR_TRY(make_grid(c, false, false, &scope, &grid));
  KR_TRY(kr_fold_window(&window, &c->kernel, &grid));
  KR_TRY(c->conjugates ? kr_conjugate(&grid, &grid) : KR_OK);
  KR_TRY(transform(c, false, &grid, &c->spectrum));
  return kr_scale(&c->spectrum, 1 / count_of(window.rank, c->lengths));
}

kr_status kr_convolution_refresh(const kr_convolution *c) {
  return c->by_fft ? find_spectrum(c) : KR_OK;
}

static kr_status apply_by_fft(const kr_convolution *c, const kr_array *x, const kr_array *y) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array grid = *y;
  kr_array spectrum;
  if (!c->is_periodic) {
    KR_TRY(make_grid(c, true, false, &scope, &grid));
    KR_TRY(kr_fill_window(&(kr_window){.rank = c->kernel.ndim}, x, &grid));
  }
  KR_TRY(make_grid(c, true, true, &scope, &spectrum));
  KR_TRY(transform(c, false, c->is_periodic ? x : &grid, &spectrum));
  KR_TRY(kr_update(KR_OP_multiply, &spectrum, &c->spectrum));
  KR_TRY(transform(c, true, &spectrum, &grid));
  memcpy(grid.shape, y->shape, sizeof grid.shape);
  return c->is_periodic ? KR_OK : kr_copy(&grid, y);
}

kr_status kr_convolution_apply(const kr_convolution *c, const kr_array *x, const kr_array *y) {
  if (kr_element_count(y) == 0) {
    return KR_OK;
  }
  return c->by_fft ? apply_by_fft(c, x, y) : apply_directly(c, x, y);
}
