/* The generated source, compiled by NVRTC. These tests need no GPU. */
#include "kernels/cuda/jit/compiler.h"
#include "linalg/operator/operator.h"
#include "tests/support/arrays.h"
#include "tests/support/guarded.h"
#include "tests/support/matrices.h"

static int architecture = 90;
static int skeletons_seen;

static kr_status compile(const kr_array_kernel *kernel) {
  const kr_variant variant = kr_choose_variant(kernel);
  kr_binary binary = {0};
  const kr_status status =
      kr_compile_array_kernel(kernel->program, &variant, architecture, &binary);
  kr_binary_free(&binary);
  skeletons_seen |= 1 << variant.skeleton;
  return status;
}

/* Each array kernel of the body is compiled for a GPU before the stand-in runs it. */
#define COMPILER_TEST(name)              \
  static void name(kr_context *context); \
  Test(compiler, name) {                 \
    guarded_inspector = compile;         \
    run_on("guarded", name);             \
    cr_assert_neq(skeletons_seen, 0);    \
  }                                      \
  static void name(kr_context *context)

#define NAME(name, ...) #name,

/* The calls are added up, so that one kernel has them all. */
COMPILER_TEST(every_function_compiles_for_every_dtype) {
  const char *names[] = {KR_FUNCTIONS(NAME)};
  const char *arguments[] = {"a", "a, b", "a, b, a"};
  FOR_EVERY_DTYPE(dtype) {
    char text[4096] = "a";
    for (int k = 0; k < 3 * KR_FUNCTION_COUNT; k++) {
      char call[64];
      snprintf(call, sizeof call, "%s(%s)", names[k / 3], arguments[k % 3]);
      const kr_array out = scalar(KR_C128, 0);
      if (EVAL_INTO(&out, call, scalar(dtype, 1), scalar(dtype, 1)) == KR_OK) {
        sprintf(text + strlen(text), " + %s", call);
      }
    }
    cr_assert_gt(strlen(text), 500);
    EVAL(text, tensor(context, dtype, SHAPE(4), NULL), tensor(context, dtype, SHAPE(3, 1), NULL));
  }
}

COMPILER_TEST(every_cast_compiles) {
  FOR_EVERY_DTYPE(from) {
    char text[512] = "0";
    FOR_EVERY_DTYPE(to) {
      sprintf(text + strlen(text), " + %s(a)", kr_dtype_name(to));
    }
    EVAL(text, tensor(context, from, SHAPE(1000), NULL));
  }
}

COMPILER_TEST(every_reducer_compiles_for_each_kind) {
  const kr_dtype dtypes[] = {KR_BOOL, KR_I16, KR_F16, KR_C128};
  for (int k = 0; k < 4; k++) {
    const kr_array a = tensor(context, dtypes[k], SHAPE(3, 512), NULL);
    EVAL("sum(a) + prod(a, axis=0) + norm(a, where=a != 0) + min(a) + argmax(a[:, ::3]) + any(a)",
         a);
  }
}

COMPILER_TEST(every_skeleton_compiles_for_the_oldest_gpu_and_one_yet_to_come) {
  const kr_array a = tensor(context, KR_C64, SHAPE(3, 512), NULL);
  const kr_array indices = VECTOR(context, KR_I32, 1, 1, 0);
  kr_ufunc *gcd = NULL;
  OK(kr_ufunc_builtin("gcd", &gcd));
  const int oldest_unlisted_and_newest[] = {75, 107, 975};
  for (int k = 0; k < 3; k++) {
    architecture = oldest_unlisted_and_newest[k];
    EVAL("cumsum(a, axis=0) + cumprod(a, axis=1)", a);
    OK(kr_scatter_add(&a, &indices, 0, KR_BOUNDS_CHECK, &a));
    MADE(kr_take_new(&a, &indices, 1, KR_BOUNDS_WRAP, RESULT));
    MADE(kr_nonzero_new(&a, RESULT));
    MADE(kr_ufunc_reduce_new(gcd, &indices, NULL, RESULT));
    MADE(kr_ufunc_reduce_new(gcd, (kr_array[]){view(indices, ":0")}, NULL, RESULT));
    OK(kr_random_normal(&(kr_random){0}, 0, 1, &a));
  }
  kr_ufunc_destroy(gcd);
  cr_assert_eq(skeletons_seen, 31);
}

static int tilings_seen;

static kr_status compile_tiling(const kr_contraction *c) {
  kr_tiling tiling;
  kr_tile_arguments arguments;
  kr_choose_tiling(c, &tiling, &arguments);
  kr_binary binary = {0};
  const kr_status status = kr_compile_tiling(&tiling, tilings_seen++ % 2 ? 75 : 90, &binary);
  kr_binary_free(&binary);
  return status;
}

static void contract_in_every_way(kr_context *context) {
  const kr_array a = tensor(context, KR_F64, SHAPE(1001, 3, 3), NULL);
  const kr_array z = tensor(context, KR_C64, SHAPE(301, 2, 2), NULL);
  const kr_array sum = tensor(context, KR_C64, SHAPE(2, 2), NULL);
  const kr_array corners = MADE(kr_array_zeros(NULL, KR_I32, SHAPE(1, 3), KR_C_ORDER, RESULT));
  const kr_complex one = {1, 0};
  MADE(kr_matmul_new(&a, &a, RESULT));
  OK(kr_gemm_sum(one, KR_ADJOINT, &z, KR_ADJOINT, &z, one, &sum));
  kr_array repeated;
  OK(kr_array_broadcast((kr_array[]){view(a, "0, 0, :1")}, SHAPE(101), &repeated));
  MADE(kr_dot_new(KR_TRANSPOSE, &repeated, &repeated, RESULT));
  kr_matrices m;
  kr_buffer *owner = NULL;
  OK(kr_matrices_select(&a, &corners, 1, 1, &m, &owner));
  keep_buffer(owner);
  OK(kr_gemm_pointers(one, KR_NO_TRANSPOSE, &m, KR_NO_TRANSPOSE, &m, one, &m));
}

Test(compiler, contractions_compile) {
  guarded_contraction_inspector = compile_tiling;
  run_on("guarded", contract_in_every_way);
  cr_assert_geq(tilings_seen, 4);
}

static kr_status compile_source(kr_source source, kr_compiled *kernel) {
  kr_binary binary = {0};
  *kernel = (kr_compiled){0};
  const kr_status status = kr_compile_source(&source, architecture, &binary, kernel);
  kr_binary_free(&binary);
  return status;
}

Test(compiler, a_kernels_parameters_are_found_through_typedefs_and_templates) {
  const char *text =
      "#include <cuda_fp16.h>\n"
      "typedef unsigned short count;\n"
      "namespace mine { template <class T> __global__ void f(const T *__restrict__ x, count n,\n"
      "                                                     void *y, double2 z, __half *h, int64_t "
      "k) {} }";
  kr_compiled kernel;
  OK(compile_source((kr_source){text, "mine::f<float>"}, &kernel));
  const kr_parameter expected[] = {{true, KR_F32, 4}, {false, KR_U16, 2}, {true, 0, 0},
                                   {false, 0, 16},    {true, 0, 2},       {false, KR_I64, 8}};
  cr_assert_eq(kernel.parameter_count, 6);
  for (int k = 0; k < 6; k++) {
    const kr_parameter *p = &kernel.parameters[k];
    cr_assert(p->is_pointer == expected[k].is_pointer && p->dtype == expected[k].dtype &&
                  p->size == expected[k].size,
              "parameter %d", k);
  }
  REFUSED(compile_source((kr_source){"\n__global__ void f() { oops; }", "f"}, &kernel),
          "(2): error: identifier \"oops\"");
  REFUSED(compile_source((kr_source){"__global__ void f() {}", "g"}, &kernel),
          "\"g\" is undefined");
}

Test(compiler, the_body_of_a_gufunc_must_fit_its_signature) {
  kr_source source = {.text =
                          "__device__ void f(kr_view<const kr_c64, 1> z, kr_view<bool, 0> out) {\n"
                          "  out() = z(z.shape[0] - 1).im > 0;\n}",
                      .name = "f",
                      .views = 2,
                      .inputs = 1,
                      .dtypes = (kr_dtype[]){KR_C64, KR_BOOL},
                      .ranks = (int[]){1, 0}};
  kr_compiled kernel;
  OK(compile_source(source, &kernel));
  source.ranks = (int[]){2, 0};
  REFUSED(compile_source(source, &kernel), "kr_view<const kr_c64, 2>");
}

static int row_kernels_seen;

/* Each kernel in turn, so that a few matrices reach them all. */
static kr_status compile_rows(const kr_matrix *a) {
  const int k = row_kernels_seen++;
  const kr_row_kernel kernel = {(k + k / 3) % 3, k / 3 % 2 ? KR_FUSED_CG : KR_FUSED_MINRES,
                                k / 6 % 2};
  kr_binary binary = {0};
  const kr_status status = kr_compile_row_kernel(a, kernel, k % 5 == 4 ? 75 : 90, &binary);
  kr_binary_free(&binary);
  return status;
}

static void apply_expressions(kr_context *context) {
  const char *const texts[] = {"a * x - diff(a[1] * diff(x, axis=0), axis=0, prepend=0, append=0)",
                               "(conj(a) * a) * roll(x, 1) + 2.5 * x[::-1] - x", "0 * x[:0]"};
  FOR_EACH_DTYPE(dtype) {
    const kr_array a = tensor(context, dtype, SHAPE(4, 5), NULL);
    for (int k = 0; k < 3; k++) {
      kr_operator *op = NULL;
      OK(kr_operator_expression(context, dtype, SHAPE(4, 5), KR_GENERAL, texts[k], 1, letters, &a,
                                &op));
      OK(compile_rows(keep_operator(op)->matrix));
    }
  }
}

Test(compiler, an_expression_compiles_into_every_kernel) {
  run_on("guarded", apply_expressions);
  cr_assert_eq(row_kernels_seen, 12);
}

Test(compiler, a_callers_row_compiles_into_every_kernel_whatever_its_names) {
  char text[] =
      "#include <cuda/std/complex>\n"
      "#include <krait/array.h>\n"
      "#define N 5\n"
      "struct Grid { float re, im; };\n"
      "using Number = cuda::std::complex<float>;\n"
      "__device__ Number dot(long i, const Number *__restrict__ x, Grid g,\n"
      "                      const int *next, const double &h) {\n"
      "  const kr_complex z = {h, 0};\n"
      "  return Number(g.re, g.im) * x[i] - float(z.re) * x[next[i % N]];\n"
      "}\n"
      "#define Rows 1\n#define Call 1\n#define Type 1\n#define relax 1\n#define run_steps 1\n"
      "#define run_shared_steps 1\n#define ByRows 1\n#define krait 1\n";
  kr_compiled declared;
  OK(compile_source((kr_source){text, "dot", .is_row = true}, &declared));
  cr_assert(declared.parameter_count == 5 && declared.parameters[4].dtype == KR_F64 &&
            declared.parameters[3].dtype == KR_I32 && declared.result.size == 8 &&
            !declared.result.is_pointer);
  const kr_row_function function = {text, "dot", .is_callers = true, .count = 3};
  for (int k = 0; k < 3; k++) {
    OK(compile_rows(&(kr_matrix){KR_C64, .function = &function}));
  }
  const char *writes = "__device__ float f(int i, const float *x, float &h) { return h = x[i]; }";
  REFUSED(compile_source((kr_source){writes, "f", .is_row = true}, &declared), "must be const");
}
