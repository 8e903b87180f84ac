#include "solvers/precond/precond.h"

#define DECLARE(NAME, name) extern const kr_precond_kind kr_##name##_precond;
KR_PRECONDS(DECLARE)

static const kr_precond_kind automatic = {.name = "auto"};
const kr_precond_kind kr_none_precond = {.name = "none"};

const kr_precond_kind *kr_precond_kind_of(int kind) {
#define ROW(NAME, name) &kr_##name##_precond,
  static const kr_precond_kind *const kinds[] = {&automatic, KR_PRECONDS(ROW)};
  return kinds[kind];
}
