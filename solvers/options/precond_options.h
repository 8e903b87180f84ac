/* The options of a preconditioner, as values. Enums follow the choices in the table of options. */
#ifndef KRAIT_SOLVERS_OPTIONS_PRECOND_OPTIONS_H
#define KRAIT_SOLVERS_OPTIONS_PRECOND_OPTIONS_H
#include <stdbool.h>
#include <stdint.h>

enum {
  KR_PRECOND_AUTO,
  KR_PRECOND_NONE,
  KR_PRECOND_JACOBI,
  KR_PRECOND_EQUILIBRATE,
  KR_PRECOND_MATCHING,
  KR_PRECOND_BLOCK_JACOBI,
  KR_PRECOND_CHEBYSHEV,
  KR_PRECOND_IC0,
  KR_PRECOND_IC,
  KR_PRECOND_ILU0,
  KR_PRECOND_ILUT,
  KR_PRECOND_LU,
  KR_PRECOND_ILDL,
  KR_PRECOND_LDL,
  KR_PRECOND_AMG,
  KR_PRECOND_SADDLE
};
enum { KR_DEFINITE_AUTO, KR_DEFINITE_FALSE, KR_DEFINITE_TRUE };
enum { KR_ORDERING_AUTO, KR_ORDERING_NATURAL, KR_ORDERING_AMD };
enum { KR_SCHUR_AUTO, KR_SCHUR_DIAGONAL, KR_SCHUR_FULL };

typedef struct kr_precond_options {
  int kind, definite, ordering, schur;
  double drop_tolerance;      /* negative for the default */
  double fill;                /* 0 for the default */
  int64_t block_size, degree; /* likewise */
} kr_precond_options;

static inline bool kr_same_precond_options(const kr_precond_options *a,
                                           const kr_precond_options *b) {
  return a->kind == b->kind && a->definite == b->definite && a->ordering == b->ordering &&
         a->schur == b->schur && a->drop_tolerance == b->drop_tolerance && a->fill == b->fill &&
         a->block_size == b->block_size && a->degree == b->degree;
}

#endif
