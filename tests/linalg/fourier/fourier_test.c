#include <dlfcn.h>

#include "kernels/runtime/context.h"
#include "tests/linalg/dense_reference.h"

static void skip_without_transforms(const kr_context *context) {
  if (!context->backend->dense.transform) {
    cr_skip_test("Krait was built without FFTW");
  }
}

/* From the definition, an axis at a time. `x` has one axis for its batch. */
static kr_array plain_transform(kr_array x, int sign) {
  static const char *const subscripts[][3] = {{"bi,pi->bp"},
                                              {"bij,pi->bpj", "bij,pj->bip"},
                                              {"bijk,pi->bpjk", "bijk,pj->bipk", "bijk,pk->bijp"}};
  for (int axis = 1; axis < x.ndim; axis++) {
    const int64_t n = x.shape[axis];
    wide *waves = scratch(n * n, sizeof *waves);
    for (int64_t k = 0; k < n * n; k++) {
      const int64_t turns = k / n * (k % n) % n;
      waves[k] = cexpl(sign * 2 * M_PIl * I * turns / n) / (sign > 0 ? n : 1);
    }
    x = tensor(NULL, KR_C128, x.ndim, x.shape,
               plain_einsum(subscripts[x.ndim - 2][axis - 1],
                            ARRAYS(x, tensor(NULL, KR_C128, SHAPE(n, n), waves))));
  }
  return x;
}

static void assert_near(const char *what, kr_array actual, kr_array expected) {
  cr_assert_arr_eq(actual.shape, expected.shape, sizeof actual.shape, "%s", what);
  assert_close(what, elements_of(actual), kr_element_count(&actual), elements_of(expected),
               40 * epsilon_of(actual.dtype));
}

DEVICE_TEST(fft, each_transform_follows_the_definition_in_any_layout) {
  skip_without_transforms(context);
  const int64_t lengths[] = {1, 2, 3, 4, 7, 8, 11, 12};
  for (int trial = 0; trial < 72; trial++) {
    const kr_dtype dtype = KR_F32 + trial % 4;
    const int rank = 1 + trial % 3;
    const int64_t shape[] = {1 + random_below(3), lengths[random_below(8)],
                             lengths[random_below(8)], lengths[random_below(8)]};
    const kr_array x = random_operand(context, dtype, rank + 1, shape);
    const wide *before = elements_of(x);
    const kr_array out = operand(context, kr_complex_type(dtype), rank + 1, shape);
    kr_array expected = plain_transform(x, -1);
    OK(kr_fft(KR_FFT, rank, &x, &out));
    assert_near("FFT", out, expected);
    OK(kr_fft(KR_IFFT, rank, &out, &out));
    assert_near("IFFT in place", out, x);
    assert_near("IFFT", MADE(kr_fft_new(KR_IFFT, rank, &x, RESULT)), plain_transform(x, 1));
    if (!is_complex(dtype)) {
      expected.shape[rank] = shape[rank] / 2 + 1;
      const kr_array half = operand(context, out.dtype, rank + 1, expected.shape);
      const kr_array back = operand(context, dtype, rank + 1, shape);
      OK(kr_fft(KR_RFFT, rank, &x, &half));
      OK(kr_fft(KR_IRFFT, rank, &half, &back));
      assert_near("RFFT", half, expected);
      assert_near("IRFFT", back, x);
    }
    EQUALS(x, before);
  }
}

CPU_TEST(fft, threads_share_a_batch_or_the_axes_of_one_transform) {
  skip_without_transforms(context);
  const int64_t shapes[][4] = {{1, 60, 66, 55}, {2, 1, 330, 331}, {50, 3, 40, 41}};
  for (int trial = 0; trial < 6; trial++) {
    const int64_t *shape = shapes[trial / 2];
    const kr_array x = random_operand(context, trial % 2 ? KR_F32 : KR_F64, 4, shape);
    OK(kr_context_set_threads(context, 1));
    const kr_array whole = MADE(kr_fft_new(KR_FFT, 3, &x, RESULT));
    const kr_array half = MADE(kr_fft_new(KR_RFFT, 3, &x, RESULT));
    const kr_array back = operand(context, x.dtype, 4, shape);
    OK(kr_context_set_threads(context, 3));
    assert_near("FFT", MADE(kr_fft_new(KR_FFT, 3, &x, RESULT)), whole);
    assert_near("RFFT", MADE(kr_fft_new(KR_RFFT, 3, &x, RESULT)), half);
    assert_near("IFFT", MADE(kr_fft_new(KR_IFFT, 3, &whole, RESULT)), x);
    OK(kr_fft(KR_IRFFT, 3, &half, &back));
    assert_near("IRFFT", back, x);
  }
}

/* As MKL has one. Krait must find FFTW's own. */
__attribute__((visibility("default"))) void *fftw_plan_guru64_dft(void) {
  return NULL;
}

CPU_TEST(fft, the_programs_own_wisdom_still_imports) {
  skip_without_transforms(context);
  void *fftw = dlopen("libfftw3.so.3", RTLD_NOW);
  cr_assert_not_null(fftw);
  char *wisdom = keep(((char *(*)(void))dlsym(fftw, "fftw_export_wisdom_to_string"))(), free);
  const kr_array x = VECTOR(context, KR_C128, 1, 2);
  HOLDS(MADE(kr_fft_new(KR_FFT, 1, &x, RESULT)), 3, -1);
  cr_assert(((int (*)(const char *))dlsym(fftw, "fftw_import_wisdom_from_string"))(wisdom));
}

DEVICE_TEST(fft, a_batch_may_have_any_axes_or_none) {
  skip_without_transforms(context);
  const kr_array x = VECTOR(context, KR_F64, 1, 2, 3, 4);
  const kr_array half = MADE(kr_fft_new(KR_RFFT, 1, &x, RESULT));
  HOLDS(half, 10, -2 + 2 * I, -2);
  HOLDS(MADE(kr_fft_new(KR_IRFFT, 1, &half, RESULT)), 1, 2, 3, 4);
  const kr_array pairs = view(tensor(context, KR_F32, SHAPE(2, 3, 2), NULL), ":, :2");
  HOLDS(MADE(kr_fft_new(KR_FFT, 1, &pairs, RESULT)), 3, -1, 7, -1, 15, -1, 19, -1);
  HAS_TYPE(MADE(kr_fft_new(KR_FFT, 1, (kr_array[]){view(pairs, ":0")}, RESULT)), KR_C64, 0, 2, 2);

  NOT_MADE(kr_fft_new(KR_FFT, 2, &x, RESULT), "the rank is 2 and x has shape (4)");
  NOT_MADE(kr_fft_new(KR_RFFT, 1, &half, RESULT), "KR_RFFT is for real data");
  NOT_MADE(kr_fft_new(KR_FFT, 1, (kr_array[]){view(x, ":0")}, RESULT), "no points");
  REFUSED(kr_fft(KR_FFT, 1, &x, &x), "the result is complex128, but out is float64");
  REFUSED(kr_fft(KR_FFT, 1, &x, &half), "the result has shape (4), but out has shape (3)");
}

DEVICE_TEST(fft, an_output_may_run_backward_on_any_axes) {
  skip_without_transforms(context);
  const kr_array x = tensor(context, KR_C128, SHAPE(1, 4, 4, 4), NULL);
  const kr_array expected = plain_transform(x, -1);
  for (int flips = 0; flips < 8; flips++) {
    kr_array out = tensor(context, KR_C128, SHAPE(1, 4, 4, 4), NULL);
    for (int axis = 0; axis < 3; axis++) {
      OK(kr_array_slice(&out, 1 + axis, KR_OPEN_END, KR_OPEN_END, flips >> axis & 1 ? -1 : 1,
                        &out));
    }
    OK(kr_fft(KR_FFT, 3, &x, &out));
    assert_near("FFT", out, expected);
  }
}

/* The definition in fourier.h, for x of shape (batch, n0, n1, n2). */
static wide *plain_convolution(kr_array x, kr_array w, kr_convolution_mode mode, int64_t shape[4]) {
  int64_t shift[3];
  shape[0] = x.shape[0];
  for (int a = 0; a < 3; a++) {
    const int64_t k = w.shape[a];
    shape[a + 1] = x.shape[a + 1] + (mode == KR_CONVOLVE_FULL    ? k - 1
                                     : mode == KR_CONVOLVE_VALID ? 1 - k
                                                                 : 0);
    shift[a] = mode == KR_CONVOLVE_FULL ? 0 : mode == KR_CONVOLVE_VALID ? k - 1 : (k - 1) / 2;
  }
  const int64_t points = shape[1] * shape[2] * shape[3];
  const wide *xs = elements_of(x);
  const wide *ws = elements_of(w);
  wide *out = scratch(shape[0] * points, sizeof *out);
  for (int64_t i = 0; i < shape[0] * points; i++) {
    const int64_t here[] = {i / shape[3] / shape[2] % shape[1], i / shape[3] % shape[2],
                            i % shape[3]};
    for (int64_t j = 0; j < kr_element_count(&w); j++) {
      const int64_t tap[] = {j / w.shape[2] / w.shape[1], j / w.shape[2] % w.shape[1],
                             j % w.shape[2]};
      int64_t at = i / points;
      bool is_inside = true;
      for (int a = 0; a < 3; a++) {
        const int64_t n = x.shape[a + 1];
        const int64_t there = here[a] + shift[a] - tap[a];
        is_inside &= mode == KR_CONVOLVE_PERIODIC || (there >= 0 && there < n);
        at = at * n + (there % n + n) % n;
      }
      out[i] += is_inside ? ws[j] * xs[at] : 0;
    }
  }
  return out;
}

static void check_convolution(kr_context *context, kr_dtype dtype, kr_convolution_mode mode,
                              kr_convolution_route route, const int64_t x_shape[4], int rank,
                              const int64_t w_shape[3]) {
  const kr_array x = operand(context, dtype, 4, x_shape);
  const kr_array w = operand(context, dtype, 3, w_shape);
  int64_t shape[4];
  const wide *expected = plain_convolution(x, w, mode, shape);
  const kr_array out = operand(context, dtype, 4, shape);
  const kr_array kernel = view(w, rank == 3 ? "..." : rank == 2 ? "0" : "0, 0");
  OK(kr_convolve(&x, &kernel, mode, route, &out));
  const wide *actual = elements_of(out);
  const double tolerance =
      route == KR_ROUTE_DIRECT ? 0 : 100 * epsilon_of(dtype) * sqrt((double)kr_element_count(&w));
  for (int64_t k = 0; k < kr_element_count(&out); k++) {
    if (!(cabsl(actual[k] - expected[k]) <= tolerance)) {
      cr_assert_fail("mode %d, rank %d: element %ld is off by %Lg", mode, rank, k,
                     cabsl(actual[k] - expected[k]));
    }
  }
}

/* Kernels may be longer than x. */
static void check_every_mode(kr_context *context, kr_convolution_route route) {
  for (int trial = 0; trial < 96; trial++) {
    const kr_convolution_mode mode = trial % 4;
    const int rank = 1 + trial % 3;
    int64_t x_shape[4] = {1 + random_below(2)};
    int64_t w_shape[3];
    for (int a = 0; a < 3; a++) {
      x_shape[a + 1] = 1 + random_below(a == 2 ? 20 : 4);
      w_shape[a] =
          a < 3 - rank ? 1 : 1 + random_below(mode == KR_CONVOLVE_VALID ? x_shape[a + 1] : 7);
    }
    check_convolution(context, KR_F32 + trial / 12 % 4, mode, route, x_shape, rank, w_shape);
  }
}

KERNEL_TEST(convolve, the_direct_route_follows_the_definition) {
  check_every_mode(context, KR_ROUTE_DIRECT);
}

DEVICE_TEST(convolve, the_fft_route_does_too) {
  skip_without_transforms(context);
  check_every_mode(context, KR_ROUTE_FFT);
}

DEVICE_TEST(convolve, large_arrays_and_long_kernels_are_right) {
  for (kr_convolution_route route = KR_ROUTE_AUTO; route <= KR_ROUTE_DIRECT; route++) {
    check_convolution(context, KR_F32, KR_CONVOLVE_SAME, route, (int64_t[]){1, 1, 251, 257}, 2,
                      (int64_t[]){1, 3, 3});
    check_convolution(context, KR_C128, KR_CONVOLVE_PERIODIC, route, (int64_t[]){2, 19, 21, 23}, 3,
                      (int64_t[]){4, 3, 3});
    check_convolution(context, KR_F64, KR_CONVOLVE_VALID, route, (int64_t[]){1, 1, 1, 9100}, 1,
                      (int64_t[]){1, 1, 9001});
  }
}

/* Transforms spread a NaN everywhere, which shows the route that was taken. */
static int64_t count_nans(kr_context *context, int64_t n, int64_t k) {
  const kr_array x = MADE(kr_array_zeros(context, KR_F64, SHAPE(n), KR_C_ORDER, RESULT));
  const kr_array w = MADE(kr_array_zeros(context, KR_F64, SHAPE(k), KR_C_ORDER, RESULT));
  OK(kr_array_assign((kr_array[]){scalar(KR_F64, NAN)}, (kr_array[]){view(x, "0")}));
  const kr_array out = MADE(kr_convolve_new(&x, &w, KR_CONVOLVE_FULL, KR_ROUTE_AUTO, RESULT));
  return (int64_t)creall(*elements_of(EVAL("sum(isnan(a))", out)));
}

DEVICE_TEST(convolve, the_route_is_chosen_by_size) {
  skip_without_transforms(context);
  cr_assert_eq(count_nans(context, 1 << 18, 5), 5);
  cr_assert_gt(count_nans(context, 1 << 18, 20000), 1 << 18);
}

CPU_TEST(convolve, it_works_without_fftw) {
  static kr_backend without;
  without = *context->backend;
  without.dense.transform = NULL;
  context->backend = &without;
  cr_assert_eq(count_nans(context, 4000, 3000), 3000);
  const kr_array x = VECTOR(context, KR_C64, 1, 2);
  FAILS(kr_fft(KR_FFT, 1, &x, &x), KR_UNSUPPORTED, "built without it");
  FAILS(kr_convolve(&x, &x, KR_CONVOLVE_SAME, KR_ROUTE_FFT, &x), KR_UNSUPPORTED, "need FFTW");
  HOLDS(x, 1, 2);
}

DEVICE_TEST(convolve, it_may_work_in_place_and_names_mistakes) {
  const kr_array x = VECTOR(context, KR_F64, 1, 2, 3);
  OK(kr_convolve(&x, &x, KR_CONVOLVE_SAME, KR_ROUTE_AUTO, &x));
  HOLDS(x, 4, 10, 12);
  const kr_array shorter = view(x, ":2");
  NOT_MADE(kr_convolve_new(&shorter, &x, KR_CONVOLVE_VALID, 0, RESULT),
           "x has shape (2) and the kernel has shape (3)");
  NOT_MADE(kr_convolve_new(&x, (kr_array[]){view(x, ":0")}, 0, 0, RESULT), "an empty axis");
  NOT_MADE(kr_convolve_new(&x, (kr_array[]){view(x, "None")}, 0, 0, RESULT), "no more than x");
  NOT_MADE(kr_convolve_new(&x, (kr_array[]){VECTOR(context, KR_F32, 1)}, 0, 0, RESULT),
           "x is float64 and the kernel is float32");
  REFUSED(kr_convolve(&x, &x, KR_CONVOLVE_FULL, 0, &x),
          "the result has shape (5), but out has shape (3)");
}
