/* One member's factorisation, by the routines whose names start with PREFIX. */

#define LAPACK(routine, ...) kr_blas->KR_JOIN(PREFIX, routine##_work)(LAPACK_COL_MAJOR, __VA_ARGS__)

static lapack_int KR_JOIN(qr_by_, PREFIX)(const kr_factoring *f, const workspace *w) {
  const lapack_int m = f->rows;
  const lapack_int k = (lapack_int)kr_min(m, f->cols);
  const lapack_int info =
      LAPACK(geqrf, m, f->cols, (void *)f->a, m, w->reals, w->numbers, w->number_count);
  if (f->width == 0 || !f->left) {
    return info;
  }
  memcpy(f->left, f->a, (size_t)(kr_dtype_size(f->dtype) * m * k));
#ifdef IS_COMPLEX
  return LAPACK(ungqr, m, f->width, k, (void *)f->left, m, w->reals, w->numbers, w->number_count);
#else
  return LAPACK(orgqr, m, f->width, k, (void *)f->left, m, w->reals, w->numbers, w->number_count);
#endif
}

static lapack_int KR_JOIN(factor_by_, PREFIX)(const kr_factoring *f, const workspace *w) {
  const lapack_int m = f->rows;
  const lapack_int n = f->cols;
  void *a = f->a;
  void *left = f->left;
  void *right = f->right;
  void *values = f->values;
  const char eigenvectors = f->width > 0 ? 'V' : 'N';
  const char singular_vectors = (char)(f->width == 0 ? 'N' : f->width == n ? 'S' : 'A');

  switch (f->kind) {
    case KR_FACTOR_AND_SOLVE:
      return LAPACK(gesv, n, f->width, a, n, w->integers, left, n);
    case KR_FACTOR_CHOLESKY:
      return LAPACK(potrf, 'L', n, a, n);
    case KR_FACTOR_QR:
      return KR_JOIN(qr_by_, PREFIX)(f, w);
#ifdef IS_COMPLEX
    case KR_FACTOR_EIGH:
      return LAPACK(heevd, eigenvectors, 'L', n, a, n, values, w->numbers, w->number_count,
                    w->reals, w->real_count, w->integers, w->integer_count);
    default:
      return LAPACK(gesdd, singular_vectors, m, n, a, m, values, left, m, right, n, w->numbers,
                    w->number_count, w->reals, w->integers);
#else
    case KR_FACTOR_EIGH:
      return LAPACK(syevd, eigenvectors, 'L', n, a, n, values, w->numbers, w->number_count,
                    w->integers, w->integer_count);
    default:
      return LAPACK(gesdd, singular_vectors, m, n, a, m, values, left, m, right, n, w->numbers,
                    w->number_count, w->integers);
#endif
  }
}

#undef PREFIX
