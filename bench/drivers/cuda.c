/* The GPU's solvers: Krait's own, Krait with cuSPARSE as a callback, and MINRES or CG from cuSPARSE
   and cuBLAS. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/drivers/solver.h"
#include "cli/stopwatch.h"

static void check_cuda(int status, const char *call) {
  if (status != 0) {
    fprintf(stderr, "%s failed with status %d\n", call, status);
    exit(1);
  }
}

#define CUDA(call) check_cuda((int)(call), #call)

/* A cuSPARSE product at its best: 32-bit CSR, preprocessed, with its descriptors and buffer
   kept. */
typedef struct spmv {
  cusparseHandle_t handle;
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t x, y;
  cudaDataType type;
  void *buffer;
} spmv;

/* Scalars are pairs, so that they serve as complex too. */
static const double one[2] = {1, 0};

static spmv *create_spmv(const problem *p) {
  spmv *s = calloc(1, sizeof *s);
  kr_sparse a;
  check(kr_operator_get_entries(p->a, &a));
  s->type = p->dtype == KR_C128 ? CUDA_C_64F : CUDA_R_64F;
  CUDA(cusparseCreate(&s->handle));
  CUDA(cusparseSetStream(s->handle, kr_context_stream(p->context)));
  CUDA(cusparseCreateCsr(&s->a, a.rows, a.cols, a.values.shape[0], a.row_index.data,
                         a.col_index.data, a.values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                         CUSPARSE_INDEX_BASE_ZERO, s->type));
  CUDA(cusparseCreateDnVec(&s->x, p->rows, p->b.data, s->type));
  CUDA(cusparseCreateDnVec(&s->y, p->rows, p->x.data, s->type));

  size_t bytes = 0;
  CUDA(cusparseSpMV_bufferSize(s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, one, s->a, s->x, one,
                               s->y, s->type, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
  CUDA(cudaMalloc(&s->buffer, bytes + 1));
  CUDA(cusparseSpMV_preprocess(s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, one, s->a, s->x, one,
                               s->y, s->type, CUSPARSE_SPMV_ALG_DEFAULT, s->buffer));
  return s;
}

/* y = A x + beta y */
static void multiply(const spmv *s, void *x, double beta, void *y) {
  const double factor[2] = {beta, 0};
  CUDA(cusparseDnVecSetValues(s->x, x));
  CUDA(cusparseDnVecSetValues(s->y, y));
  CUDA(cusparseSpMV(s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, one, s->a, s->x, factor, s->y,
                    s->type, CUSPARSE_SPMV_ALG_DEFAULT, s->buffer));
}

static kr_status apply_cusparse(void *user, const kr_array *x, const kr_array *y) {
  multiply(user, x->data, 0, y->data);
  return KR_OK;
}

static void *prepare_callback(const problem *p) {
  kr_operator *a = NULL;
  check(kr_operator_callback(p->context, p->dtype, p->rows, p->rows, KR_HERMITIAN, apply_cusparse,
                             create_spmv(p), &a));
  return prepare_krait(p, a, "precond=none");
}

typedef struct library_loop {
  spmv *a;
  cublasHandle_t blas;
  int n;
  double *v, *v_old, *w_old, *w_older;
} library_loop;

static void *prepare_library(const problem *p) {
  library_loop *loop = malloc(sizeof *loop);
  *loop = (library_loop){.a = create_spmv(p),
                         .n = (int)p->reals,
                         .v = new_vector(p, p->context).data,
                         .v_old = new_vector(p, p->context).data,
                         .w_old = new_vector(p, p->context).data,
                         .w_older = new_vector(p, p->context).data};
  CUDA(cublasCreate(&loop->blas));
  CUDA(cublasSetStream(loop->blas, kr_context_stream(p->context)));
  return loop;
}

static double dot(const library_loop *loop, const double *x, const double *y) {
  double result = 0;
  CUDA(cublasDdot(loop->blas, loop->n, x, 1, y, 1, &result));
  return result;
}

static void axpy(const library_loop *loop, double alpha, const double *x, double *y) {
  CUDA(cublasDaxpy(loop->blas, loop->n, &alpha, x, 1, y, 1));
}

static void scale(const library_loop *loop, double alpha, double *x) {
  CUDA(cublasDscal(loop->blas, loop->n, &alpha, x, 1));
}

static void swap(double **a, double **b) {
  double *old_a = *a;
  *a = *b;
  *b = old_a;
}

/* Paige and Saunders' algorithm with the scalars on the host, in as few calls as it allows: one
   product, two inner products (dot is quicker than nrm2), two scalings and four axpys. It copies no
   vector. */
static void run_minres(library_loop *l, const problem *p, int iterations) {
  double *x = p->x.data;
  double *cleared[] = {x, l->v_old, l->w_old, l->w_older};
  for (int k = 0; k < 4; k++) {
    CUDA(cudaMemsetAsync(cleared[k], 0, (size_t)l->n * sizeof(double),
                         kr_context_stream(p->context)));
  }
  CUDA(cublasDcopy(l->blas, l->n, p->b.data, 1, l->v, 1));

  double beta = sqrt(dot(l, l->v, l->v));
  double phi_bar = beta;
  double cosine = -1;
  double sine = 0;
  double delta_bar = 0;
  double epsilon = 0;
  for (int k = 0; k < iterations; k++) {
    scale(l, 1 / beta, l->v);
    multiply(l->a, l->v, -beta, l->v_old);
    const double alpha = dot(l, l->v, l->v_old);
    axpy(l, -alpha, l->v, l->v_old);
    beta = sqrt(dot(l, l->v_old, l->v_old));

    const double delta = cosine * delta_bar + sine * alpha;
    const double gamma_bar = sine * delta_bar - cosine * alpha;
    const double gamma = hypot(gamma_bar, beta);
    scale(l, -epsilon / gamma, l->w_older);
    axpy(l, -delta / gamma, l->w_old, l->w_older);
    axpy(l, 1 / gamma, l->v, l->w_older);

    epsilon = sine * beta;
    delta_bar = -cosine * beta;
    cosine = gamma_bar / gamma;
    sine = beta / gamma;
    axpy(l, cosine * phi_bar, l->w_older, x);
    phi_bar *= sine;
    swap(&l->v, &l->v_old);
    swap(&l->w_old, &l->w_older);
  }
}

/* Hestenes and Stiefel's, likewise: one product, two inner products, two axpys, and one GEAM for
   p = r + beta p, which would otherwise take two calls. */
static void run_cg(const library_loop *l, const problem *p, int iterations) {
  double *x = p->x.data;
  double *r = l->v;
  double *direction = l->w_old;
  double *q = l->v_old;
  CUDA(cudaMemsetAsync(x, 0, (size_t)l->n * sizeof(double), kr_context_stream(p->context)));
  CUDA(cublasDcopy(l->blas, l->n, p->b.data, 1, r, 1));
  CUDA(cublasDcopy(l->blas, l->n, p->b.data, 1, direction, 1));
  double rho = dot(l, r, r);
  for (int k = 0; k < iterations; k++) {
    multiply(l->a, direction, 0, q);
    const double alpha = rho / dot(l, direction, q);
    axpy(l, alpha, direction, x);
    axpy(l, -alpha, q, r);
    const double rho_old = rho;
    rho = dot(l, r, r);
    CUDA(cublasDgeam(l->blas, CUBLAS_OP_N, CUBLAS_OP_N, l->n, 1, &(double){rho / rho_old},
                     direction, l->n, one, r, l->n, direction, l->n));
  }
}

static void solve_with_libraries(void *state, const problem *p, int iterations) {
  if (strcmp(p->method, "cg") == 0) {
    run_cg(state, p, iterations);
  } else {
    run_minres(state, p, iterations);
  }
  check(kr_context_synchronize(p->context));
}

static const timed_solver callback_solver = {"callback", prepare_callback, solve_with_krait};
static const timed_solver library_solver = {"library", prepare_library, solve_with_libraries};

const char device_name[] = "cuda";
const timed_solver *const solvers[] = {&stored_solver,   &stencil_solver, &jacobi_solver,
                                       &callback_solver, &library_solver, NULL};

/* The bandwidth of a device-to-device copy. */
double memory_bandwidth(kr_context *context) {
  const size_t bytes = (size_t)1 << 30;
  char *memory = NULL;
  CUDA(cudaMalloc((void **)&memory, 2 * bytes));
  double fastest = INFINITY;
  for (int repeat = 0; repeat < 20; repeat++) {
    const double began = seconds_now();
    CUDA(cudaMemcpyAsync(memory + bytes, memory, bytes, cudaMemcpyDeviceToDevice,
                         kr_context_stream(context)));
    check(kr_context_synchronize(context));
    fastest = fmin(fastest, seconds_now() - began);
  }
  CUDA(cudaFree(memory));
  return 2 * (double)bytes / fastest;
}
