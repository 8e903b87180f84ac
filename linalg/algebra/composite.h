/* Composite operators: sums, products, adjoints and embeddings of other operators, their parts. */
#ifndef KRAIT_LINALG_ALGEBRA_COMPOSITE_H
#define KRAIT_LINALG_ALGEBRA_COMPOSITE_H

#include "krait/algebra.h"
#include "linalg/csr/host_csr.h"
#include "linalg/operator/matvec.h"
#include "linalg/operator/scratch.h"
#include "linalg/operator/vector.h"

typedef struct kr_part {
  kr_operator *op;

  /* In a sum, factor * op is added to the block that starts at row offset[0] and column
     offset[1]. */
  double complex factor;
  int64_t offset[2];
  bool is_first[2]; /* no earlier part covers its rows [0], or its columns [1] */
} kr_part;

/* The arguments of y = A x or y = A^H x, where x and y have `width` columns in C order. */
typedef struct kr_application {
  kr_operator *op;
  bool is_adjoint;
  int64_t width;
  const char *x;
  char *y;
  char *spare[2]; /* temporary blocks, each large enough for any part's x or y */
  void *scratch;  /* for the parts' kr_matvecs */
} kr_application;

typedef struct kr_composite_kind {
  kr_operator_type type; /* first, so that an operator's type is also its kind */
  kr_status (*run)(const kr_application *application);
} kr_composite_kind;

extern const kr_composite_kind kr_identity_kind, kr_sum_kind, kr_product_kind, kr_adjoint_kind,
    kr_embedding_kind;

typedef struct kr_composite {
  int depth;           /* 1 more than that of its deepest part */
  int spares;          /* the blocks of `spare` that an application needs */
  kr_embedding layout; /* of an embedding */
  kr_scratch scratch;
  atomic_bool lacks_adjoint; /* at the last check, a part had none */
  int count;
  kr_part parts[];
} kr_composite;

static inline kr_composite *kr_composite_of(const kr_operator *op) {
  return op->data;
}

static inline bool kr_is_of_kind(const kr_operator *op, const kr_composite_kind *kind) {
  return op->type == &kind->type;
}

/* Checks that the parts share a precision and a context. `word` names them: "term 2 is null". */
kr_status kr_check_parts(int count, kr_operator *const *parts, const char *word, bool may_be_null);

/* The first MPI context among the parts, or null. Parts may be null. */
kr_context *kr_context_among(int count, kr_operator *const *parts);

/* Creates an empty composite that can hold `capacity` parts, with the context and precision of
   `like`. */
kr_status kr_composite_create(const kr_composite_kind *kind, const kr_operator *like,
                              const int64_t size[2], int capacity, kr_operator **out);

/* Appends and retains a part, and makes `op` complex or varying if the part is. Fails if the
   nesting would be too deep. */
kr_status kr_composite_add(kr_operator *op, kr_part part);

/* Applies a part to blocks of `dtype`, or its adjoint if application->is_adjoint. */
kr_status kr_apply_part(const kr_application *application, kr_operator *part, kr_dtype dtype,
                        const void *x, void *y);

/* For a matrix of 2 x 2 blocks, the rows of the first; for any other operator, 0. */
int64_t kr_first_block_rows(const kr_operator *op);

/* kr_callback_update_entries for any operator that is a callback, or for those among its parts. */
kr_status kr_update_entries(kr_operator *op);

/* The kr_operator_type functions that all kinds of composite share. */
kr_status kr_composite_apply(kr_operator *op, const kr_array *x, const kr_array *y);
bool kr_composite_takes_block(const kr_operator *op, const kr_array *x, const kr_array *y);
kr_status kr_composite_check_adjoint(kr_operator *op);
kr_status kr_composite_prove_symmetry(kr_operator *op, kr_symmetry symmetry, bool *out);
kr_status kr_composite_list_entries(kr_operator *op, kr_arena *arena, int parts, kr_host_csr *out);
int64_t kr_composite_count_changes(const kr_operator *op);
void kr_composite_destroy(kr_operator *op);

#define KR_COMPOSITE_TYPE(words)                                                                \
  {                                                                                             \
    .name = (words), .without_entries = " with such parts", .apply = kr_composite_apply,        \
    .destroy = kr_composite_destroy, .takes_block = kr_composite_takes_block,                   \
    .prove_symmetry = kr_composite_prove_symmetry, .check_adjoint = kr_composite_check_adjoint, \
    .list_entries = kr_composite_list_entries, .count_changes = kr_composite_count_changes      \
  }

#endif
