/* Factorisations of dense matrices, alone and in batches.

   - The last two axes of an array are a matrix's, and any before them are a batch's. Arrays may
     have any strides, and outputs may overlap inputs, but not each other.
   - All arrays of a call are on one device and have one dtype of KR_F32, KR_F64, KR_C64 and
     KR_C128, but eigenvalues and singular values have its real type. A call waits for a GPU.
   - KR_NOT_FACTORED means that a member of A holds a NaN or an infinity or, if none does, that
     one is singular or not positive definite. The message gives the first such member's index,
     and kr_failed_member its number. After that or a refusal, the outputs are untouched,
     except as kr_lu_solve says.
   - The one `owner` of a `_new` form holds all its results.

   A matrix has up to 2^31 elements, or a sixth of that for eigenvalues and the SVD. Signs and
   phases of vectors differ between devices. On a GPU, SVDs larger than 32 x 32 are made one at a
   time. */
#ifndef KRAIT_FACTOR_H
#define KRAIT_FACTOR_H

#include "krait/array.h"

/* After this thread's last KR_NOT_FACTORED: the number of that member, counted in C order. */
KR_API int64_t kr_failed_member(void);

/* Solves A X = B by LU with partial pivoting. A 1-D `b` is a vector, and any other holds matrices.
   The batches broadcast. Singular means that a pivot is exactly 0. If members of a batch of A are
   singular, kr_lu_solve fails, but X has NaNs for those and the solutions of all others. */
KR_API kr_status kr_lu_solve(const kr_array *a, const kr_array *b, const kr_array *x);
KR_API kr_status kr_lu_solve_new(const kr_array *a, const kr_array *b, kr_array *x,
                                 kr_buffer **owner);

/* A = L L^H, from the lower triangle of A. */
KR_API kr_status kr_cholesky(const kr_array *a, const kr_array *l);
KR_API kr_status kr_cholesky_new(const kr_array *a, kr_array *l, kr_buffer **owner);

/* For an m x n matrix, with k = min(m, n). */
typedef enum kr_factor_size {
  KR_ECONOMY = 0, /* Q and U are m x k; R and V^H are k x n */
  KR_COMPLETE = 1 /* Q and U are m x m; R is m x n, and V^H is n x n */
} kr_factor_size;

/* A = Q R. `q` may be null. */
KR_API kr_status kr_qr(const kr_array *a, kr_factor_size size, const kr_array *q,
                       const kr_array *r);
KR_API kr_status kr_qr_new(const kr_array *a, kr_factor_size size, kr_array *q, kr_array *r,
                           kr_buffer **owner);

/* A = V diag(w) V^H, from the lower triangle of a Hermitian A, with `w` ascending. `v` may be
   null. */
KR_API kr_status kr_eigh(const kr_array *a, const kr_array *w, const kr_array *v);
KR_API kr_status kr_eigh_new(const kr_array *a, kr_array *w, kr_array *v, kr_buffer **owner);

/* A = U diag(s) V^H, with `s` descending. `u` and `vh` may be null. */
KR_API kr_status kr_svd(const kr_array *a, kr_factor_size size, const kr_array *u,
                        const kr_array *s, const kr_array *vh);
KR_API kr_status kr_svd_new(const kr_array *a, kr_factor_size size, kr_array *u, kr_array *s,
                            kr_array *vh, kr_buffer **owner);

/* For `rcond` below: max(m, n) times the dtype's epsilon. */
#define KR_DEFAULT_RCOND (-1.0)

/* X = A^+ B, the shortest least-squares solution, with `b` as in kr_lu_solve. Singular values of at
   most `rcond` times the largest count as 0. `rank` is null, or gets the KR_I64 rank of each A. */
KR_API kr_status kr_lstsq(const kr_array *a, const kr_array *b, double rcond, const kr_array *x,
                          const kr_array *rank);
KR_API kr_status kr_lstsq_new(const kr_array *a, const kr_array *b, double rcond, kr_array *x,
                              kr_array *rank, kr_buffer **owner);

/* The pseudoinverse A^+, likewise. */
KR_API kr_status kr_pinv(const kr_array *a, double rcond, const kr_array *out);
KR_API kr_status kr_pinv_new(const kr_array *a, double rcond, kr_array *out, kr_buffer **owner);

#endif
