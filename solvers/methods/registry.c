#include "solvers/methods/method.h"

static const kr_method automatic = {.name = "auto", .precond = KR_TAKES_VARYING};

const kr_method *kr_method_of(int method) {
#define ROW(NAME, name) &kr_##name##_method,
  static const kr_method *const methods[] = {&automatic, KR_METHODS(ROW)};
  return methods[method];
}
