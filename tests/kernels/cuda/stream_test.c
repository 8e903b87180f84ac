/* Working beside the caller's own CUDA code. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

#define CUDA(call) cr_assert_eq(call, cudaSuccess)

static void destroy_stream(void *stream) {
  cudaStreamDestroy(stream);
}

static kr_context *sibling_on_callers_stream(kr_context *context) {
  cudaStream_t stream = NULL;
  CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  keep(stream, destroy_stream);
  kr_context *own = sibling_of(context);
  OK(kr_context_set_stream(own, stream));
  cr_assert_eq(kr_context_stream(own), stream);
  return own;
}

static void sleep_50_ms(void *unused) {
  usleep(50000);
}

CUDA_TEST(stream, work_is_ordered_on_the_callers_non_blocking_stream) {
  kr_context *own = sibling_on_callers_stream(context);
  cudaStream_t stream = kr_context_stream(own);

  kr_operator *op = stored(own, KR_F64, matrix_t());
  kr_solver *solver = solver_for(op, NULL);
  const kr_array source = array_of(own, KR_F64, 3, NUMBERS(1, 2, 3));
  const kr_array x = array_of(own, KR_F64, 3, NUMBERS(5, 5, 5));
  const kr_array b = array_of(own, KR_F64, 3, NUMBERS(0, 0, 0));
  const kr_array solution = empty_array(own, KR_F64, 3);
  OK(kr_operator_apply(op, &x, &b));
  OK(kr_solver_solve(solver, &b, &solution, NULL)); /* loading kernels and allocating would wait */

  /* On any other stream, Krait would read x before it arrives. */
  CUDA(cudaLaunchHostFunc(stream, sleep_50_ms, NULL));
  CUDA(cudaMemcpyAsync(x.data, source.data, 3 * sizeof(double), cudaMemcpyDeviceToDevice, stream));
  OK(kr_operator_apply(op, &x, &b));
  OK(kr_solver_solve(solver, &b, &solution, NULL));
  CUDA(cudaStreamQuery(stream));
  CLOSE(&solution, 3, NUMBERS(1, 2, 3), 1e-12);
}

CUDA_TEST(stream, expressions_are_ordered_on_the_callers_stream) {
  kr_context *own = sibling_on_callers_stream(context);
  cudaStream_t stream = kr_context_stream(own);
  const kr_array source = VECTOR(own, KR_F64, 1, 2, 6);
  const kr_array x = VECTOR(own, KR_F64, 5, 5, 5);
  OK(EVAL_INTO(&x, "a - mean(a)", x)); /* compiling and allocating would wait */

  CUDA(cudaLaunchHostFunc(stream, sleep_50_ms, NULL));
  CUDA(cudaMemcpyAsync(x.data, source.data, 3 * sizeof(double), cudaMemcpyDeviceToDevice, stream));
  OK(EVAL_INTO(&x, "a - mean(a)", x));
  HOLDS(x, -2, -1, 3);
}

static void run_library(int which, kr_array x, kr_array out) {
  const kr_array row = view(x, "0");
  const kr_array one = view(x, ":1, :1");
  const kr_array first = view(out, ":1, :1");
  if (which == 0) {
    OK(kr_matmul(&x, &x, &out));
  } else if (which == 1) {
    OK(kr_fft(KR_FFT, 1, &row, (kr_array[]){view(out, "0")}));
  } else {
    OK(kr_cholesky(&one, &first));
  }
}

CUDA_TEST(stream, cublas_cufft_and_cusolver_are_ordered_on_the_callers_stream) {
  kr_context *own = sibling_on_callers_stream(context);
  cudaStream_t stream = kr_context_stream(own);
  const kr_array x = tensor(own, KR_C128, SHAPE(256, 256), NULL);
  const kr_array out = tensor(own, KR_C128, SHAPE(256, 256), NULL);
  const kr_array fours = EVAL("0 * a + 4", x);
  const wide expected[] = {16 * 256, 4 * 256, 2};
  for (int which = 0; which < 3; which++) {
    OK(kr_array_assign((kr_array[]){scalar(KR_F64, 1)}, &x));
    run_library(which, x, out); /* loading it would wait */
    CUDA(cudaLaunchHostFunc(stream, sleep_50_ms, NULL));
    CUDA(cudaMemcpyAsync(x.data, fours.data, sizeof(number) << 16, cudaMemcpyDeviceToDevice,
                         stream));
    run_library(which, x, out);
    HOLDS(view(out, "0, 0"), expected[which]);
  }
}

static kr_status reverse_on_stream(void *user, const kr_array *x, const kr_array *y) {
  const int64_t n = x->shape[0];
  for (int64_t k = 0; k < n; k++) {
    CUDA(cudaMemcpyAsync((double *)y->data + k, (double *)x->data + n - 1 - k, sizeof(double),
                         cudaMemcpyDeviceToDevice, kr_context_stream(x->context)));
  }
  return KR_OK;
}

CUDA_TEST(stream, a_callback_only_enqueues_and_the_memory_may_be_the_callers) {
  void *memory = NULL;
  CUDA(cudaMalloc(&memory, 4 * sizeof(double)));
  const kr_array x = kr_array_vector(context, memory, KR_F64, 4);
  const kr_array b = array_of(NULL, KR_F64, 4, NUMBERS(1, 2, 3, 4));
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, KR_F64, 4, 4, KR_SYMMETRIC, reverse_on_stream, NULL, &op));
  OK(kr_solve(keep_operator(op), &b, &x, NULL, NULL));
  CLOSE(&x, 4, NUMBERS(4, 3, 2, 1), 1e-14);
  CUDA(cudaFree(memory));
}

/* Each persistent kernel needs a block on every multiprocessor, and must not starve the other. */
CUDA_TEST(stream, two_contexts_solve_at_once) {
  enum { N = 200000 };
  const matrix *a = random_hermitian(KR_F64, N);
  const kr_array b = array_of(NULL, KR_F64, N, random_numbers(KR_F64, N));
  kr_operator *ops[] = {stored(context, KR_F64, a), stored(sibling_of(context), KR_F64, a)};
  const kr_array x[] = {empty_array(NULL, KR_F64, N), empty_array(NULL, KR_F64, N)};
  kr_status statuses[2];
#pragma omp parallel for num_threads(2)
  for (int k = 0; k < 2; k++) {
    statuses[k] = kr_solve(ops[k], &b, &x[k], "precond=none", NULL);
  }
  cr_assert(statuses[0] == KR_OK && statuses[1] == KR_OK);
  CLOSE(&x[0], N, values_of(&x[1]), 0);
}

/* A stream that is being captured cannot launch a graph. */
CUDA_TEST(stream, multigrid_runs_on_the_default_stream_and_in_the_callers_graph) {
  const matrix *a = grid_laplacian(2, 60, false, 0);
  const number *r = random_numbers(KR_F64, a->rows);
  kr_context *contexts[] = {sibling_of(context), sibling_on_callers_stream(context)};
  OK(kr_context_set_stream(contexts[0], NULL));
  kr_operator *m[2];
  kr_array b[2];
  kr_array y[2];
  for (int k = 0; k < 2; k++) {
    m[k] = preconditioner_for(stored(contexts[k], KR_F64, a), "precond=amg", NULL);
    b[k] = array_of(contexts[k], KR_F64, a->rows, r);
    y[k] = empty_array(contexts[k], KR_F64, a->rows);
    OK(kr_operator_apply(m[k], &b[k], &y[k]));
  }

  cudaStream_t stream = kr_context_stream(contexts[1]);
  cudaGraph_t graph = NULL;
  cudaGraphExec_t runnable = NULL;
  CUDA(cudaMemsetAsync(y[1].data, 0, (size_t)a->rows * sizeof(double), stream));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(kr_operator_apply(m[1], &b[1], &y[1]));
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  CUDA(cudaGraphLaunch(runnable, stream));
  CLOSE(&y[1], a->rows, values_of(&y[0]), 0);
  CUDA(cudaGraphExecDestroy(runnable));
  CUDA(cudaGraphDestroy(graph));
}

static void *driver_function(const char *name) {
  void *function = NULL;
  CUDA(cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault, NULL));
  cr_assert_not_null(function, "the driver has no %s", name);
  return function;
}

#define DRIVER(name, ...) \
  cr_assert_eq(((__typeof__(name) *)driver_function(#name))(__VA_ARGS__), CUDA_SUCCESS)

CUDA_TEST(stream, a_green_contexts_stream_has_only_some_multiprocessors) {
  CUdevResource all;
  CUdevResource few;
  CUdevResourceDesc description = NULL;
  CUgreenCtx green = NULL;
  CUstream stream = NULL;
  DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, &few, &(unsigned){1}, &all, NULL, 0, 8);
  DRIVER(cuDevResourceGenerateDesc, &description, &few, 1);
  DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
  kr_context *own = sibling_of(context);
  OK(kr_context_set_stream(own, stream));

  const matrix *a = grid_laplacian(2, 400, false, -1);
  const number *x = random_numbers(KR_F64, a->rows);
  const char *const options[] = {"precond=none", "precond=amg", "method=gmres precond=jacobi"};
  for (int k = 0; k < 3; k++) {
    const result r = solve(own, (task){a, product(a, 0, x), KR_F64, .options = options[k]});
    CLOSE(&r.x, a->rows, x, 1e-6);
  }
}
