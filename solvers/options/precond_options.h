/* The options of a preconditioner, as values. Enums follow the choices in the table of options. */
#ifndef KRAIT_SOLVERS_OPTIONS_PRECOND_OPTIONS_H
#define KRAIT_SOLVERS_OPTIONS_PRECOND_OPTIONS_H
#include <stdbool.h>
#include <stdint.h>

#include "solvers/options/kinds.h"

enum { KR_DEFINITE_AUTO, KR_DEFINITE_FALSE, KR_DEFINITE_TRUE };
enum { KR_ORDERING_AUTO, KR_ORDERING_NATURAL, KR_ORDERING_AMD, KR_ORDERING_DISSECTION };
enum { KR_SCHUR_AUTO, KR_SCHUR_DIAGONAL, KR_SCHUR_FULL };

typedef struct kr_precond_options {
  int kind, definite, ordering, schur;
  double drop_tolerance;            /* negative for the default */
  double fill;                      /* 0 for the default */
  int64_t block_size, degree, rank; /* 0 for the defaults */
  int64_t overlap;
  int gather;
} kr_precond_options;

static inline bool kr_is_complete_kind(int kind) {
  return kind == KR_PRECOND_LDL || kind == KR_PRECOND_LU;
}

static inline bool kr_same_precond_options(const kr_precond_options *a,
                                           const kr_precond_options *b) {
  return a->kind == b->kind && a->definite == b->definite && a->ordering == b->ordering &&
         a->schur == b->schur && a->drop_tolerance == b->drop_tolerance && a->fill == b->fill &&
         a->block_size == b->block_size && a->degree == b->degree && a->rank == b->rank &&
         a->overlap == b->overlap && a->gather == b->gather;
}

/* Those that all ranks must share, as elements of an array of kr_named_value. */
// clang-format off
#define KR_SHARED_PRECOND_OPTIONS(o)                                                \
  {"precond", (o).kind}, {"degree", (double)(o).degree}, {"rank", (double)(o).rank}, \
  {"overlap", (double)(o).overlap}, {"gather", (o).gather},                         \
  {"block_size", (double)(o).block_size}, {"schur", (o).schur}
// clang-format on

#endif
