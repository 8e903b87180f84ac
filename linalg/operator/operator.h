/* The internals of an operator. Each kind has a kr_operator_type, and its own struct in `data`. */
#ifndef KRAIT_LINALG_OPERATOR_OPERATOR_H
#define KRAIT_LINALG_OPERATOR_OPERATOR_H

#include "kernels/runtime/collectives.h"
#include "krait/operator.h"

/* x and y have been checked, are of the operator's dtype and on its device, and are contiguous and
   1-D unless the operator takes them as a block. */
typedef kr_status (*kr_operator_fn)(kr_operator *op, const kr_array *x, const kr_array *y);

struct kr_arena;
struct kr_host_csr;
struct kr_solver;

typedef struct kr_operator_type {
  const char *name;            /* "a stencil", for messages */
  const char *without_entries; /* follows the name, if one of this type has none; optional */
  const char *without_values;  /* what serves in place of `set_values`; optional */
  bool is_callback;
  bool is_trusted;     /* Krait's own preconditioner, which kr_probe need not test */
  bool shows_symmetry; /* kr_operator_describe gives what `find_asymmetry` finds */
  kr_operator_fn apply;
  void (*destroy)(kr_operator *op); /* releases what `data` holds, even if half-built */

  /* The rest are optional. */
  kr_status (*set_values)(kr_operator *op, const kr_array *values);

  /* Whether these 2-D arrays should be given whole, rather than a column at a time. */
  bool (*takes_block)(const kr_operator *op, const kr_array *x, const kr_array *y);

  /* For an operator whose entries are stored, or can be derived. */
  kr_status (*find_asymmetry)(kr_operator *op, bool conjugate, kr_asymmetry *out);
  kr_status (*list_entries)(kr_operator *op, struct kr_arena *arena, int parts,
                            struct kr_host_csr *out);

  /* For one that `has_diagonal`. `out` is a contiguous vector on its device. */
  kr_status (*find_diagonal)(kr_operator *op, const kr_array *out);

  /* For an operator that stores its adjoint as another operator, which it owns. */
  kr_status (*find_adjoint)(kr_operator *op, kr_operator **out);

  /* For a composite: whether a symmetry follows from its parts, and whether they have the adjoints
     that `apply_adjoint` needs. */
  kr_status (*prove_symmetry)(kr_operator *op, kr_symmetry symmetry, bool *out);
  kr_status (*check_adjoint)(kr_operator *op);
  int64_t (*count_changes)(const kr_operator *op); /* the sum of the parts' versions */

  /* For an inner solve. */
  const struct kr_solver *(*inner_solver)(const kr_operator *op);
} kr_operator_type;

struct kr_operator {
  const kr_operator_type *type;
  kr_context *context; /* resolved */
  atomic_long references;
  kr_operator_info info;
  void *data;                   /* the type's own struct */
  kr_operator_fn apply_adjoint; /* optional */
  bool is_indefinite;           /* it is known to be Hermitian, and not positive definite */
  bool has_entries;             /* which `list_entries` gives */
  bool has_diagonal;            /* which `find_diagonal` gives */
  double product_work;          /* in entries of a sparse matrix; 0 if it is stored, or unknown */

  /* Over all ranks, where `info` has the sizes of this rank's share. */
  int64_t total_rows, total_cols;
  bool is_square;    /* on every rank */
  bool communicates; /* so all ranks must apply it together, even those with no rows */

  /* Where one of these is set, the fused kernels use it directly, without calling `apply`. */
  const kr_matrix *matrix;
  const void *weights;         /* a real diagonal, over the real view */
  const kr_matrix *diag_block; /* of a distributed matrix, to which its halo must be added */

  /* The sparse operator that stores what `list_entries` gives, on this device; or null. */
  kr_operator *sparse_entries;

  _Atomic int64_t version; /* counts the changes of its values, from 1 */

  /* Caches find_asymmetry, for each kr_symmetry: the version that was last tested, negated if its
     values lacked that symmetry. */
  _Atomic int64_t tested_version[KR_HERMITIAN + 1];
};

/* Checks `info`, and makes an operator with `data_bytes` of zeroed `data`. */
kr_status kr_operator_create(const kr_operator_type *type, kr_context *context,
                             const kr_operator_info *info, size_t data_bytes, kr_operator **out);

/* A constructor's last step: keeps `*op` if `status` is KR_OK, and otherwise destroys and clears
   it. */
kr_status kr_operator_finish(kr_status status, kr_operator **op);

/* The collective form: it also all-reduces the total sizes, and calls kr_sync_and_leave. */
kr_status kr_operator_publish(kr_context *context, kr_status status, kr_operator **op);

/* The body of a public constructor. `build` makes `*out`, and may leave it half-built. */
#define KR_RETURN_JOINT_OPERATOR(context, out, build) \
  KR_REQUIRE(out, "%s: out is null", __func__);       \
  *(out) = NULL;                                      \
  kr_enter(context);                                  \
  return kr_prefix_error(__func__, kr_operator_publish(context, build, out))

/* The same, for a `build` that does not communicate. */
#define KR_RETURN_OPERATOR(context, out, build) \
  KR_RETURN_JOINT_OPERATOR(context, out, KR_RANK_LOCAL(context, build))

/* The stored matrix, or this rank's diagonal block of a distributed one, or null. */
static inline const kr_matrix *kr_stored_part(const kr_operator *op) {
  return kr_has_rows(op->matrix) ? op->matrix : op->diag_block;
}

/* That, or else the matrix in which its entries are kept; or null. */
static inline const kr_matrix *kr_readable_part(const kr_operator *op) {
  return kr_stored_part(op) || !op->sparse_entries ? kr_stored_part(op)
                                                   : op->sparse_entries->matrix;
}

static inline kr_context *kr_context_of(const kr_operator *op) {
  return op ? op->context : NULL;
}

/* Keeps it alive until a matching kr_operator_destroy. Null stays null. */
kr_operator *kr_operator_retain(kr_operator *op);

/* It grows whenever its values, or those of a part, are replaced. */
static inline int64_t kr_version_of(const kr_operator *op) {
  return op->version + (op->type->count_changes ? op->type->count_changes(op) : 0);
}

/* Whether it passes kr_operator_check_symmetry on this rank. */
kr_status kr_has_symmetry(kr_operator *op, kr_symmetry symmetry, bool *out);

/* KR_HERMITIAN if it has that, or else KR_SYMMETRIC if it has that, or else KR_GENERAL. */
kr_status kr_find_symmetry(kr_operator *op, kr_symmetry *out);

/* Collective: the symmetry that the operator has on all ranks. */
kr_status kr_find_global_symmetry(kr_context *context, kr_operator *op, kr_symmetry *out);

/* kr_operator_check_symmetry, without the name of the call in its message. */
kr_status kr_require_symmetry(kr_operator *op, kr_symmetry symmetry);

#endif
