/* The factorisations by the routines whose names have the letter TYPE. */

#define OWN(name) KR_JOIN(name##_, TYPE)
#define BLAS(name, ...) \
  kr_check_cublas(j->blas.api->KR_JOIN(KR_JOIN(cublas, TYPE), name)(j->blas.handle, __VA_ARGS__))
#define SOLVER(name, ...) \
  kr_check_cusolver(      \
      j->solver->api->KR_JOIN(KR_JOIN(cusolverDn, TYPE), name)(j->solver->handle, __VA_ARGS__))
#define WHEN_READY(call) (f->scratch ? (call) : KR_OK)

static kr_status OWN(solve)(job *j) {
  const kr_factoring *f = &j->f;
  const int n = f->rows;
  void *a = f->a;
  int length = 0;
  KR_TRY(SOLVER(getrf_bufferSize, n, n, a, n, &length));
  void *work = cut_numbers(j, length);
  int *pivots = cut(j, n, sizeof *pivots);
  int *unused = cut(j, 1, sizeof *unused);
  KR_TRY(WHEN_READY(SOLVER(getrf, n, n, a, n, work, pivots, f->info)));
  return WHEN_READY(
      SOLVER(getrs, CUBLAS_OP_N, n, f->width, a, n, pivots, (void *)f->left, n, unused));
}

static kr_status OWN(solve_batch)(job *j) {
  const kr_factoring *f = &j->f;
  const int n = f->rows;
  void *a = NULL;
  void *b = NULL;
  KR_TRY(cut_table(j, f->a, (int64_t)n * n, &a));
  KR_TRY(cut_table(j, f->left, (int64_t)n * f->width, &b));
  int *pivots = cut(j, f->count * n, sizeof *pivots);
  int unused = 0;
  KR_TRY(WHEN_READY(BLAS(getrfBatched, n, a, n, pivots, f->info, (int)f->count)));
  return WHEN_READY(
      BLAS(getrsBatched, CUBLAS_OP_N, n, f->width, a, n, pivots, b, n, &unused, (int)f->count));
}

static kr_status OWN(cholesky)(job *j) {
  const kr_factoring *f = &j->f;
  const int n = f->rows;
  int length = 0;
  KR_TRY(SOLVER(potrf_bufferSize, CUBLAS_FILL_MODE_LOWER, n, (void *)f->a, n, &length));
  void *work = cut_numbers(j, length);
  return WHEN_READY(
      SOLVER(potrf, CUBLAS_FILL_MODE_LOWER, n, (void *)f->a, n, work, length, f->info));
}

static kr_status OWN(cholesky_batch)(job *j) {
  const kr_factoring *f = &j->f;
  const int n = f->rows;
  void *a = NULL;
  KR_TRY(cut_table(j, f->a, (int64_t)n * n, &a));
  return WHEN_READY(SOLVER(potrfBatched, CUBLAS_FILL_MODE_LOWER, n, a, n, f->info, (int)f->count));
}

static kr_status OWN(qr)(job *j) {
  const kr_factoring *f = &j->f;
  const int m = f->rows;
  const int k = (int)kr_min(m, f->cols);
  void *q = f->left;
  void *scalars = cut_numbers(j, k);
  int lengths[2] = {0, 0};
  KR_TRY(SOLVER(geqrf_bufferSize, m, f->cols, (void *)f->a, m, &lengths[0]));
  if (f->width > 0) {
    KR_TRY(SOLVER(KR_JOIN(UNITARY, gqr_bufferSize), m, f->width, k, q, m, scalars, &lengths[1]));
  }
  void *work = cut_numbers(j, kr_max(lengths[0], lengths[1]));
  KR_TRY(
      WHEN_READY(SOLVER(geqrf, m, f->cols, (void *)f->a, m, scalars, work, lengths[0], f->info)));
  if (!f->scratch || f->width == 0) {
    return KR_OK;
  }
  const size_t column_bytes = (size_t)(kr_dtype_size(f->dtype) * m);
  KR_TRY(kr_cuda_clear(j->device, q, column_bytes * (size_t)f->width));
  KR_TRY(kr_cuda_check(cudaMemcpyAsync(q, f->a, column_bytes * (size_t)k, cudaMemcpyDeviceToDevice,
                                       j->device->stream),
                       "in a copy"));
  return SOLVER(KR_JOIN(UNITARY, gqr), m, f->width, k, q, m, scalars, work, lengths[1], f->info);
}

static kr_status OWN(qr_batch)(job *j) {
  const kr_factoring *f = &j->f;
  const int64_t k = kr_min(f->rows, f->cols);
  void *scalars = cut_numbers(j, f->count * k);
  void *a = NULL;
  void *table = NULL;
  KR_TRY(cut_table(j, f->a, (int64_t)f->rows * f->cols, &a));
  KR_TRY(cut_table(j, scalars, k, &table));
  int unused = 0;
  KR_TRY(
      WHEN_READY(BLAS(geqrfBatched, f->rows, f->cols, a, f->rows, table, &unused, (int)f->count)));
  return WHEN_READY(kr_cuda_form_q(j->device, f, scalars));
}

#define VECTORS (f->width > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR)
#define EIGENPROBLEM \
  VECTORS, CUBLAS_FILL_MODE_LOWER, f->rows, (void *)f->a, f->rows, (void *)f->values

static kr_status OWN(eigh)(job *j) {
  const kr_factoring *f = &j->f;
  int length = 0;
  KR_TRY(SOLVER(KR_JOIN(HERMITIAN, evd_bufferSize), EIGENPROBLEM, &length));
  void *work = cut_numbers(j, length);
  return WHEN_READY(SOLVER(KR_JOIN(HERMITIAN, evd), EIGENPROBLEM, work, length, f->info));
}

static kr_status OWN(eigh_batch)(job *j) {
  const kr_factoring *f = &j->f;
  syevjInfo_t settings = j->solver->eigen_settings;
  int length = 0;
  KR_TRY(SOLVER(KR_JOIN(HERMITIAN, evjBatched_bufferSize), EIGENPROBLEM, &length, settings,
                (int)f->count));
  void *work = cut_numbers(j, length);
  return WHEN_READY(SOLVER(KR_JOIN(HERMITIAN, evjBatched), EIGENPROBLEM, work, length, f->info,
                           settings, (int)f->count));
}

#define SINGULAR_PROBLEM \
  f->rows, f->cols, (void *)f->a, f->rows, (void *)f->values, left, f->rows, right, f->cols

static kr_status OWN(svd)(job *j) {
  const kr_factoring *f = &j->f;
  const signed char vectors = (signed char)(f->width == 0 ? 'N' : f->width == f->cols ? 'S' : 'A');
  void *left = f->left;
  void *right = f->right;
  int length = 0;
  KR_TRY(SOLVER(gesvd_bufferSize, f->rows, f->cols, &length));
  void *work = cut_numbers(j, length);
  void *unconverged = cut_numbers(j, f->cols);
  return WHEN_READY(
      SOLVER(gesvd, vectors, vectors, SINGULAR_PROBLEM, work, length, unconverged, f->info));
}

/* gesvdjBatched needs arrays for the vectors even if they are not asked for. */
static kr_status OWN(svd_batch)(job *j) {
  const kr_factoring *f = &j->f;
  gesvdjInfo_t settings = j->solver->singular_settings;
  void *left = f->width > 0 ? f->left : cut_numbers(j, f->count * f->rows * f->rows);
  void *right = f->width > 0 ? f->right : cut_numbers(j, f->count * f->cols * f->cols);
  int length = 0;
  KR_TRY(SOLVER(gesvdjBatched_bufferSize, VECTORS, SINGULAR_PROBLEM, &length, settings,
                (int)f->count));
  void *work = cut_numbers(j, length);
  return WHEN_READY(SOLVER(gesvdjBatched, VECTORS, SINGULAR_PROBLEM, work, length, f->info,
                           settings, (int)f->count));
}

static const routines OWN(routines) = {
    [KR_FACTOR_AND_SOLVE] = {OWN(solve), OWN(solve_batch)},
    [KR_FACTOR_CHOLESKY] = {OWN(cholesky), OWN(cholesky_batch)},
    [KR_FACTOR_QR] = {OWN(qr), OWN(qr_batch)},
    [KR_FACTOR_EIGH] = {OWN(eigh), OWN(eigh_batch)},
    [KR_FACTOR_SVD] = {OWN(svd), OWN(svd_batch)},
};

#undef TYPE
