/* All the functions of passes.h. Each file may use those before it. */
// clang-format off
#include "kernels/setup/csr.inc"
#include "kernels/setup/pattern.inc"
#include "kernels/setup/bands.inc"
#include "kernels/setup/layout.inc"
#include "kernels/setup/probing.inc"
#include "kernels/setup/survey.inc"
#include "kernels/setup/level.inc"
#include "kernels/setup/strength.inc"
#include "kernels/setup/aggregation.inc"
#include "kernels/setup/prolongator.inc"
// clang-format on

KR_PASS_FN void randomize(const kr_random_vector *p, int32_t item) {
  for (int64_t k = item; k < p->length; k += p->stride) {
    kr_complex value = {kr_random_at(p->seed, p->first + k), 0};
    value.re /= p->weights ? sqrt(kr_load(p->weights, p->dtype, k).re * (double)p->length) : 1;
    kr_store(p->out, p->dtype, k, value);
  }
}
