/* Kernels of the caller's. */
#include "tests/support/arrays.h"

static const char *const source =
    "#include <cuda_fp16.h>\n"
    "extern \"C\" __global__ void reverse(const float *x, __half *y, int n, double2 scale) {\n"
    "  extern __shared__ float copy[];\n"
    "  for (int i = threadIdx.x; i < n; i += blockDim.x) copy[i] = x[i];\n"
    "  __syncthreads();\n"
    "  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = float(scale.y) * copy[n - 1 - i];\n"
    "}\n";

static void destroy_kernel(void *kernel) {
  kr_kernel_destroy(kernel);
}

static kr_kernel *compile_reverse(kr_context *context) {
  kr_kernel *kernel = NULL;
  OK(kr_kernel_create(context, source, "reverse", &kernel));
  return keep(kernel, destroy_kernel);
}

CUDA_TEST(kernel, it_gets_arrays_scalars_and_shared_memory) {
  const kr_array y = tensor(context, KR_F16, SHAPE(3), NULL);
  const kr_launch launch = {.blocks = {1}, .threads = {32}, .shared_bytes = 60000};
  OK(kr_kernel_launch(
      compile_reverse(context), &launch,
      ARRAYS(VECTOR(context, KR_F32, 1, 2, 3), y, scalar(KR_I32, 3), scalar(KR_C128, 2 * I))));
  HOLDS(y, 6, 4, 2);
}

CUDA_TEST(kernel, a_wrong_argument_is_named_before_any_launch) {
  const kr_kernel *kernel = compile_reverse(context);
  const kr_launch launch = {.blocks = {1}, .threads = {32}, .shared_bytes = 12};
  const kr_array x = VECTOR(context, KR_F32, 1, 2, 3);
  const kr_array y = VECTOR(context, KR_F16, 7, 7, 7);
  const kr_array n = scalar(KR_I32, 3);
  const kr_array scale = scalar(KR_C128, I);
  REFUSED(kr_kernel_launch(kernel, &launch, ARRAYS(x, y, n)), "reverse takes 4 arguments, not 3");
  REFUSED(kr_kernel_launch(kernel, &launch, ARRAYS(y, y, n, scale)),
          "argument 0 (x) of reverse: it is declared as a pointer to float32");
  REFUSED(kr_kernel_launch(kernel, &launch, ARRAYS(x, y, scalar(KR_I64, 3), scale)),
          "argument 2 (n) of reverse: it is declared as int32");
  REFUSED(kr_kernel_launch(kernel, &launch, ARRAYS(VECTOR(NULL, KR_F32, 1), y, n, scale)),
          "float32 (1) on cpu");
  REFUSED(kr_kernel_launch(kernel, &launch, ARRAYS(x, view(y, "::2"), n, scale)), "not contiguous");
  REFUSED(kr_kernel_launch(kernel, &(kr_launch){.blocks = {1}}, ARRAYS(x, y, n, scale)),
          "no launch has");
  FAILS(kr_kernel_launch(kernel, &(kr_launch){.blocks = {1}, .threads = {5000}},
                         ARRAYS(x, y, n, scale)),
        KR_DEVICE_ERROR, "to launch");
  HOLDS(EVAL("a + 1", y), 8, 8, 8);
}
