/* Whether an operator is symmetric or Hermitian, and if not, why not. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/error.h"
#include "linalg/operator/operator.h"
#include "linalg/text/numerals.h"

static const char *word_for(const kr_operator *op, kr_symmetry symmetry) {
  return symmetry == KR_HERMITIAN && kr_is_complex(op->info.dtype) ? "Hermitian" : "symmetric";
}

static bool is_declared(const kr_operator *op, kr_symmetry symmetry) {
  const bool real = !kr_is_complex(op->info.dtype);
  const bool definite = (op->info.traits & KR_POSITIVE_DEFINITE) != 0;
  return op->info.symmetry == symmetry || (real && op->info.symmetry != KR_GENERAL) ||
         (definite && (real || symmetry == KR_HERMITIAN));
}

static kr_status test_values(kr_operator *op, kr_symmetry symmetry, bool *out) {
  symmetry = kr_is_complex(op->info.dtype) ? symmetry : KR_HERMITIAN;
  const int64_t tested_version = op->tested_version[symmetry];
  if (llabs(tested_version) != op->version) {
    kr_asymmetry pair;
    KR_TRY(op->type->find_asymmetry(op, symmetry == KR_HERMITIAN, &pair));
    op->tested_version[symmetry] = pair.row < 0 ? op->version : -op->version;
  }
  *out = op->tested_version[symmetry] > 0;
  return KR_OK;
}

kr_status kr_has_symmetry(kr_operator *op, kr_symmetry symmetry, bool *out) {
  *out = false;
  if (!op->is_square) {
    return KR_OK;
  }
  if (op->type->find_asymmetry) {
    return test_values(op, symmetry, out);
  }
  *out = is_declared(op, symmetry);
  return *out || !op->type->prove_symmetry ? KR_OK : op->type->prove_symmetry(op, symmetry, out);
}

kr_status kr_find_symmetry(kr_operator *op, kr_symmetry *out) {
  for (*out = KR_HERMITIAN; *out > KR_GENERAL; (*out)--) {
    bool has_it = false;
    KR_TRY(kr_has_symmetry(op, *out, &has_it));
    if (has_it) {
      break;
    }
  }
  return KR_OK;
}

kr_status kr_find_global_symmetry(kr_context *context, kr_operator *op, kr_symmetry *out) {
  KR_TRY(kr_find_symmetry(op, out));
  if (!kr_ranks_of(context)) {
    return KR_OK;
  }
  bool is_hermitian = *out == KR_HERMITIAN;
  bool is_symmetric = false;
  KR_TRY(kr_allreduce_and(context, &is_hermitian));
  KR_TRY(is_hermitian ? KR_OK : kr_has_symmetry(op, KR_SYMMETRIC, &is_symmetric));
  KR_TRY(is_hermitian ? KR_OK : kr_allreduce_and(context, &is_symmetric));
  *out = is_hermitian ? KR_HERMITIAN : is_symmetric ? KR_SYMMETRIC : KR_GENERAL;
  return KR_OK;
}

/* Without the sign of a zero. */
static kr_numeral format_entry(const kr_operator *op, kr_complex value) {
  return kr_format_number((kr_complex){value.re + 0.0, value.im}, op->info.dtype);
}

static kr_status report_asymmetry(kr_operator *op, kr_symmetry symmetry) {
  kr_asymmetry pair;
  KR_TRY(op->type->find_asymmetry(op, symmetry == KR_HERMITIAN, &pair));
  const kr_numeral value = format_entry(op, pair.value);
  const kr_numeral mirror = format_entry(op, pair.mirror);
  const int64_t i = pair.row + 1;
  const int64_t j = pair.col + 1;
  KR_REQUIRE(i != j,
             "it is not Hermitian: A(%" PRId64 ",%" PRId64 ") = %s is not real (counting from 1)",
             i, j, value.text);
  return KR_FAIL(KR_INVALID_ARGUMENT,
                 "it is not %s: A(%" PRId64 ",%" PRId64 ") = %s but A(%" PRId64 ",%" PRId64
                 ") = %s (counting from 1)",
                 word_for(op, symmetry), i, j, value.text, j, i, mirror.text);
}

kr_status kr_require_symmetry(kr_operator *op, kr_symmetry symmetry) {
  KR_REQUIRE(op->is_square, "it is %" PRId64 "x%" PRId64 ", which is not square%s", op->total_rows,
             op->total_cols, op->total_rows == op->total_cols ? " on every rank" : "");
  bool has_it = false;
  KR_TRY(kr_has_symmetry(op, symmetry, &has_it));
  if (has_it || op->type->find_asymmetry) {
    return has_it ? KR_OK : report_asymmetry(op, symmetry);
  }
  KR_REQUIRE(!op->type->prove_symmetry,
             "its parts do not show it to be %s; if it is so, say so with kr_operator_set_symmetry",
             word_for(op, symmetry));
  const bool is_plain = !kr_is_complex(op->info.dtype) || symmetry == KR_SYMMETRIC;
  return KR_FAIL(KR_INVALID_ARGUMENT, "it is not declared %s; if it is so, create it with %s",
                 word_for(op, symmetry), is_plain ? "KR_SYMMETRIC" : "KR_HERMITIAN");
}

kr_status kr_operator_check_symmetry(kr_operator *op, kr_symmetry symmetry) {
  KR_REQUIRE(op, "kr_operator_check_symmetry: the operator is null");
  KR_REQUIRE((unsigned)symmetry <= KR_HERMITIAN,
             "kr_operator_check_symmetry: %d is not a kr_symmetry", (int)symmetry);
  const kr_status status = symmetry == KR_GENERAL ? KR_OK : kr_require_symmetry(op, symmetry);
  return kr_prefix_error(__func__, kr_context_agree(op->context, status));
}
