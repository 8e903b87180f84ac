/* Whether an operator is symmetric or Hermitian, and if not, why not. */
#include <inttypes.h>

#include "kernels/error.h"
#include "linalg/numerals.h"
#include "linalg/operator.h"

static const char *word_for(const kr_operator *op, kr_symmetry symmetry) {
  return symmetry == KR_HERMITIAN && kr_is_complex(op->info.dtype) ? "Hermitian" : "symmetric";
}

static kr_status check_claim(const kr_operator *op, kr_symmetry symmetry) {
  const bool real = !kr_is_complex(op->info.dtype);
  const bool definite = (op->info.traits & KR_POSITIVE_DEFINITE) != 0;
  const bool claimed = op->info.symmetry == symmetry || (real && op->info.symmetry != KR_GENERAL) ||
                       (definite && (real || symmetry == KR_HERMITIAN));
  KR_REQUIRE(claimed, "it is not declared %s; if it is so, create it with %s",
             word_for(op, symmetry),
             real || symmetry == KR_SYMMETRIC ? "KR_SYMMETRIC" : "KR_HERMITIAN");
  return KR_OK;
}

static kr_status check_values(kr_operator *op, kr_symmetry symmetry) {
  kr_asymmetry pair;
  KR_TRY(op->type->find_asymmetry(op, symmetry == KR_HERMITIAN, &pair));
  if (pair.row < 0) {
    return KR_OK;
  }
  const kr_numeral value = kr_format_number(pair.value, op->info.dtype);
  const kr_numeral mirror = kr_format_number(pair.mirror, op->info.dtype);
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
  KR_REQUIRE(op->info.rows == op->info.cols, "it is %" PRId64 "x%" PRId64 ", which is not square",
             op->info.rows, op->info.cols);
  if (!op->type->find_asymmetry) {
    return check_claim(op, symmetry);
  }
  if (symmetry == KR_SYMMETRIC && kr_is_complex(op->info.dtype)) {
    return check_values(op, symmetry);
  }
  if (op->hermitian_version != op->version) {
    KR_TRY(check_values(op, symmetry));
    op->hermitian_version = op->version;
  }
  return KR_OK;
}

kr_status kr_operator_check_symmetry(kr_operator *op, kr_symmetry symmetry) {
  KR_REQUIRE(op, "kr_operator_check_symmetry: the operator is null");
  KR_REQUIRE((unsigned)symmetry <= KR_HERMITIAN,
             "kr_operator_check_symmetry: %d is not a kr_symmetry", (int)symmetry);
  return symmetry == KR_GENERAL ? KR_OK : kr_blame(__func__, kr_require_symmetry(op, symmetry));
}
