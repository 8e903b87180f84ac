/* Creating, describing, changing and destroying an operator. */
#include "linalg/operator/operator.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"

/* Far beyond any memory, and small enough for a workspace's size to fit in 64 bits. */
static const int64_t max_size = (int64_t)1 << 50;

static kr_status check_declared_symmetry(const kr_operator_info *info, kr_symmetry symmetry) {
  KR_REQUIRE((unsigned)symmetry <= KR_HERMITIAN, "%d is not a kr_symmetry", (int)symmetry);
  KR_REQUIRE(symmetry == KR_GENERAL || info->rows == info->cols,
             "the size is %" PRId64 "x%" PRId64
             ", but only a square operator can be symmetric or Hermitian",
             info->rows, info->cols);
  return KR_OK;
}

kr_status kr_operator_create(const kr_operator_type *type, kr_context *context,
                             const kr_operator_info *info, size_t data_bytes, kr_operator **out) {
  KR_REQUIRE(kr_is_scalar_type(info->dtype),
             "the dtype is %s; operators are float32, float64, complex64 or complex128",
             kr_dtype_name(info->dtype));
  KR_REQUIRE(info->rows >= 0 && info->cols >= 0 && info->rows <= max_size && info->cols <= max_size,
             "the size is %" PRId64 "x%" PRId64 "; each side must be from 0 to 2^50", info->rows,
             info->cols);
  KR_TRY(check_declared_symmetry(info, info->symmetry));

  kr_operator *op = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *op, (void **)&op));
  op->type = type;
  op->context = kr_context_retain(context);
  op->references = 1;
  op->info = *info;
  op->total_rows = info->rows;
  op->total_cols = info->cols;
  op->is_square = info->rows == info->cols;
  op->has_entries = type->list_entries != NULL;
  op->version = 1;
  *out = op;
  return kr_operator_finish(kr_host_allocate(1, data_bytes, &op->data), out);
}

kr_status kr_operator_finish(kr_status status, kr_operator **op) {
  if (status != KR_OK) {
    kr_operator_destroy(*op);
    *op = NULL;
  }
  return status;
}

/* A hash of the type's name, which all ranks must share. It is 0 for an operator that does not
   communicate, since those may differ in type between ranks. */
static double communicating_kind(const kr_operator *op) {
  uint32_t hash = 0;
  for (const char *c = op->type->name; op->communicates && *c; c++) {
    hash = 31 * hash + (unsigned char)*c;
  }
  return hash;
}

static kr_status find_totals(kr_context *context, kr_operator *op) {
  const kr_operator_info *own = &op->info;
  const kr_named_value identity[] = {{"the kind of operator", communicating_kind(op)},
                                     {"its dtype", own->dtype}};
  KR_TRY(kr_check_same_on_ranks(context, identity, 2));
  double sums[] = {(double)own->rows, (double)own->cols, own->rows != own->cols, !op->has_entries};
  KR_TRY(kr_allreduce_sum(context, sums, sizeof sums));
  op->total_rows = (int64_t)sums[0];
  op->total_cols = (int64_t)sums[1];
  op->is_square = sums[2] == 0;
  op->has_entries = sums[3] == 0;
  return KR_OK;
}

kr_status kr_operator_publish(kr_context *context, kr_status status, kr_operator **op) {
  status = status == KR_OK ? find_totals(context, *op) : status;
  return kr_operator_finish(kr_sync_and_leave(context, status), op);
}

kr_operator *kr_operator_retain(kr_operator *op) {
  if (op) {
    atomic_fetch_add(&op->references, 1);
  }
  return op;
}

void kr_operator_destroy(kr_operator *op) {
  if (!op || atomic_fetch_sub(&op->references, 1) > 1) {
    return;
  }
  if (op->data) {
    op->type->destroy(op);
  }
  kr_context_destroy(op->context);
  free(op->data);
  free(op);
}

kr_status kr_operator_describe(const kr_operator *op, kr_operator_info *out) {
  KR_REQUIRE(op && out, "kr_operator_describe: %s is null", op ? "out" : "the operator");
  *out = op->info;
  out->context = op->context;
  if ((op->type->prove_symmetry || op->type->shows_symmetry) && out->symmetry == KR_GENERAL) {
    kr_symmetry found = KR_GENERAL;
    KR_TRY(kr_prefix_error(__func__, kr_find_symmetry((kr_operator *)op, &found)));
    out->symmetry = found == KR_HERMITIAN && !kr_is_complex(out->dtype) ? KR_SYMMETRIC : found;
  }
  return KR_OK;
}

static kr_status check_values(const kr_operator *op, const kr_array *values) {
  KR_REQUIRE(op->type->set_values, "%s has no values to replace%s", op->type->name,
             op->type->without_values ? op->type->without_values : "");
  KR_TRY(kr_array_check(values, "values"));
  KR_REQUIRE(values->dtype == op->info.dtype, "the values are %s, but the operator is %s",
             kr_dtype_name(values->dtype), kr_dtype_name(op->info.dtype));
  return KR_OK;
}

kr_status kr_operator_set_values(kr_operator *op, const kr_array *values) {
  KR_REQUIRE(op, "kr_operator_set_values: the operator is null");
  kr_enter(op->context);
  kr_status status = kr_sync_status(op->context, check_values(op, values));
  if (status == KR_OK) {
    op->version++;
    status = op->type->set_values(op, values);
  }
  return kr_prefix_error(__func__, kr_sync_and_leave(op->context, status));
}

kr_status kr_operator_set_traits(kr_operator *op, int traits) {
  KR_REQUIRE(op, "kr_operator_set_traits: the operator is null");
  KR_REQUIRE((traits & ~(KR_POSITIVE_DEFINITE | KR_TAKES_BLOCKS | KR_VARYING)) == 0,
             "kr_operator_set_traits: %d is not made of kr_trait values", traits);
  KR_REQUIRE(!(traits & KR_POSITIVE_DEFINITE) || op->info.rows == op->info.cols,
             "kr_operator_set_traits: only a square operator can be positive definite");
  KR_REQUIRE(!(traits & KR_TAKES_BLOCKS) || op->type->is_callback,
             "kr_operator_set_traits: KR_TAKES_BLOCKS is for callbacks, and this is %s",
             op->type->name);
  KR_REQUIRE(!(traits & KR_TAKES_BLOCKS) || !op->matrix,
             "kr_operator_set_traits: a row function takes one vector at a time");
  op->info.traits = traits;
  return KR_OK;
}

kr_status kr_operator_set_symmetry(kr_operator *op, kr_symmetry symmetry) {
  KR_REQUIRE(op, "kr_operator_set_symmetry: the operator is null");
  KR_TRY(kr_prefix_error(__func__, check_declared_symmetry(&op->info, symmetry)));
  op->info.symmetry = symmetry;
  return KR_OK;
}
